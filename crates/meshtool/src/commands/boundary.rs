//! `meshtool boundary`

use std::path::{Path, PathBuf};

use mesh_core::counted;
use mesh_ops::Length;
use mesh_ops::volume::boundary::FaceOrder;
use mesh_pipeline::steps::{self, BoundaryReport, TetUvs};
use mesh_pipeline::{Stage, files};

use super::gen_uv::{AtlasFlags, Mode, atlas_line};
use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::values;

pub const ENTRY: Entry = Entry::of::<Boundary>(
    "boundary",
    Writes::Always,
    "Extract the boundary surface of a tetrahedral mesh, for soft bodies",
    "meshtool boundary jelly.msh --tetuv jelly.tetuv -o jelly.glb",
);

#[derive(clap::Args)]
struct Boundary {
    /// Merge particles within this distance: scene units, or a percentage of the bounding-box diagonal such as 0.01%
    #[arg(long, value_name = "LENGTH", default_value = "0", value_parser = values::length)]
    weld: Length,
    /// Drop inner cavities
    #[arg(long)]
    outer_only: bool,
    /// Make a separate surface for each region tag
    #[arg(long)]
    regions: bool,
    /// Give each triangle three vertices of its own, each with its _WEDGE_KEY
    #[arg(long)]
    split: bool,
    /// Leave out the tets whose indices, from 0, are listed in this text file
    #[arg(long, value_name = "FILE")]
    without_tets: Option<PathBuf>,
    /// The corners of a tet's four faces, which number its wedges
    #[arg(long, value_name = "TRIPLES", default_value_t)]
    face_order: FaceOrder,
    /// Imply --split, unwrap, and write 12 UV pairs for each tet to this file
    #[arg(long, value_name = "FILE")]
    tetuv: Option<PathBuf>,
    /// Imply --split, and read the UVs from a file that --tetuv wrote
    #[arg(long, value_name = "FILE", conflicts_with = "tetuv")]
    apply_tetuv: Option<PathBuf>,
    /// How --tetuv groups triangles into charts [default: box]
    #[arg(long, value_enum, requires = "tetuv")]
    mode: Option<Mode>,
    #[command(flatten)]
    atlas: AtlasFlags,
}

impl Boundary {
    fn uvs(&self) -> Result<Option<TetUvs>, String> {
        if let Some(path) = &self.tetuv {
            if self.without_tets.as_ref().is_some_and(|list| files::key(list) == files::key(path)) {
                return Err("--tetuv would replace the file of --without-tets".to_owned());
            }
            if path == Path::new("-") {
                return Err("--tetuv takes a file".to_owned());
            }
            return Ok(Some(TetUvs::Unwrap(path.clone(), self.atlas.options(self.mode.unwrap_or(Mode::Box))?)));
        }
        if self.atlas.has_layout_flags() {
            return Err("the options of an atlas need --tetuv".to_owned());
        }
        if self.atlas.uv_set() > 0 && self.apply_tetuv.is_none() {
            return Err("--uv-set needs --tetuv or --apply-tetuv".to_owned());
        }
        Ok(self.apply_tetuv.clone().map(|path| TetUvs::Read(path, self.atlas.uv_set())))
    }
}

impl Command for Boundary {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let step = steps::Boundary {
            weld: self.weld,
            outer_only: self.outer_only,
            regions: self.regions,
            split: self.split,
            without_tets: self.without_tets.clone(),
            face_order: self.face_order,
            uvs: self.uvs()?,
        };
        Ok(Stage::described(step, describe).into())
    }
}

fn describe(BoundaryReport { boundary: report, uv }: &BoundaryReport) -> Vec<String> {
    let cavities = match report.cavities {
        0 => String::new(),
        1 => "; 1 cavity".to_owned(),
        count => format!("; {count} cavities"),
    };
    let mut lines = vec![format!(
        "{} of volume {} -> {} that enclose {}{cavities}",
        counted(report.tets - report.left_out - report.collapsed, "tet"),
        report.volume as f32,
        counted(report.triangles, "triangle"),
        report.enclosed_volume as f32,
    )];
    if report.welded > 0 {
        lines.push(format!("welded {}", counted(report.welded, "particle")));
    }
    lines.extend(uv.as_ref().map(atlas_line));
    lines
}
