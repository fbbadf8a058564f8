use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use mesh_core::{Topology, counted};
use mesh_ops::volume::boundary::{self, FaceOrder, Options};
use mesh_ops::{Length, Selection};

use super::gen_uv::{self, AtlasFlags, Mode};
use super::{Entry, Operation, Summary, Writes};
use crate::job::Job;
use crate::path_text::PathText;
use crate::problem::Problem;
use crate::{ledger, values};

pub const ENTRY: Entry = Entry::of::<Boundary>(
    "boundary",
    Writes::Always,
    "Rebuild the surface of a tetrahedral mesh",
    "meshtool boundary jelly.msh --tetuv jelly.tetuv -o jelly.glb",
);

#[derive(clap::Args)]
struct Boundary {
    /// How far a particle may move to meet another: scene units, or a share of the diagonal such as 0.01%
    #[arg(long, value_name = "LENGTH", default_value = "0", value_parser = values::length)]
    weld: Length,
    /// Drop inner cavities
    #[arg(long)]
    outer_only: bool,
    /// Make a surface of each region tag
    #[arg(long)]
    regions: bool,
    /// Give each triangle three vertices of its own, each with its _WEDGE_KEY
    #[arg(long)]
    split: bool,
    /// Leave out the tets whose numbers, from 0, are in this text file
    #[arg(long, value_name = "FILE")]
    without_tets: Option<PathBuf>,
    /// The corners of a tet's four faces, which number its wedges
    #[arg(long, value_name = "TRIPLES", default_value_t)]
    face_order: FaceOrder,
    /// Split, unwrap, and write 12 UV pairs for each tet to this file
    #[arg(long, value_name = "FILE")]
    tetuv: Option<PathBuf>,
    /// Split, and take the UVs from such a file
    #[arg(long, value_name = "FILE", conflicts_with = "tetuv")]
    apply_tetuv: Option<PathBuf>,
    /// How --tetuv gathers triangles into charts [default: box]
    #[arg(long, value_enum, requires = "tetuv")]
    mode: Option<Mode>,
    #[command(flatten)]
    atlas: AtlasFlags,
}

#[derive(serde::Serialize)]
struct Report {
    #[serde(flatten)]
    boundary: boundary::Report,
    uv: Option<mesh_ops::texture::gen_uv::Report>,
}

impl Boundary {
    fn mode(&self) -> Mode {
        self.mode.unwrap_or(Mode::Box)
    }
}

/// For each of `count` tets, whether the file lists it.
fn read_tet_list(path: &Path, count: usize) -> anyhow::Result<Vec<bool>> {
    let mut listed = vec![false; count];
    for (number, line) in (1..).zip(mesh_io::decode_text(&std::fs::read(path)?).lines()) {
        let words = line.split('#').next().unwrap_or_default().split(|it: char| it == ',' || it.is_whitespace());
        for word in words.filter(|word| !word.is_empty()) {
            let Some(entry) = word.parse().ok().and_then(|tet: usize| listed.get_mut(tet)) else {
                let word: String = word.chars().take(24).collect();
                let message = format!("'{word}' is no tet; their numbers run from 0 to {}", count - 1);
                bail!(Problem { place: Some(format!("line {number}")), ..Problem::new("invalid-input", message) });
            };
            *entry = true;
        }
    }
    Ok(listed)
}

fn lines(Report { boundary: report, uv }: &Report) -> Vec<String> {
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
    lines.extend((report.welded > 0).then(|| format!("welded {}", counted(report.welded, "particle"))));
    lines.extend(uv.as_ref().map(gen_uv::line));
    lines
}

impl Operation for Boundary {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let reading = |path: &Path| format!("reading '{}'", path.shown());
        let solid = job.scene.surfaces().find(|surface| surface.topology == Topology::Tetrahedra);
        let without_tets = match self.without_tets.as_ref().zip(solid) {
            Some((path, solid)) => read_tet_list(path, solid.element_count()).with_context(|| reading(path))?,
            None => Vec::new(),
        };
        let region_names = mesh_io::Format::region_names(&job.scene);
        let mut options = Options::default();
        options.weld = self.weld;
        options.outer_only = self.outer_only;
        options.split = self.split || self.tetuv.is_some() || self.apply_tetuv.is_some();
        options.regions = self.regions.then_some(&region_names);
        options.without_tets = &without_tets;
        options.face_order = self.face_order;
        let mut report = Report { boundary: boundary::boundary(&mut job.scene, &options, job.warnings)?, uv: None };
        let (tets, uv_set) = (report.boundary.tets, self.atlas.uv_set());
        if let Some(path) = &self.tetuv {
            report.uv = Some(self.atlas.unwrap(self.mode(), job, &Selection::ALL)?);
            job.sidecars.push((path.clone(), boundary::write_uvs(&job.scene, tets, uv_set)));
        }
        if let Some(path) = &self.apply_tetuv {
            let bytes = std::fs::read(path).with_context(|| reading(path))?;
            boundary::apply_uvs(&mut job.scene, tets, uv_set, &bytes, job.warnings).with_context(|| reading(path))?;
        }
        Summary::new(&report, lines(&report))
    }

    fn flag_for_one_input(&self) -> Option<&'static str> {
        self.tetuv.as_ref().map(|_| "--tetuv")
    }

    fn other_inputs(&self) -> Vec<PathBuf> {
        self.without_tets.iter().chain(&self.apply_tetuv).cloned().collect()
    }

    fn check(&self) -> Result<(), String> {
        match (&self.tetuv, &self.without_tets) {
            (Some(sidecar), Some(list)) if ledger::key(sidecar) == ledger::key(list) => {
                Err("--tetuv would replace the file of --without-tets".to_owned())
            }
            (Some(sidecar), _) if sidecar == Path::new("-") => Err("--tetuv takes a file".to_owned()),
            (Some(_), _) => self.atlas.check(self.mode()),
            (None, _) if self.atlas.shape_an_atlas() => Err("the options of an atlas need --tetuv".to_owned()),
            (None, _) if self.atlas.uv_set() > 0 && self.apply_tetuv.is_none() => {
                Err("--uv-set needs --tetuv or --apply-tetuv".to_owned())
            }
            (None, _) => Ok(()),
        }
    }
}
