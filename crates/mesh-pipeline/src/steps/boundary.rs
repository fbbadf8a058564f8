//! The step that makes the surface of a tetrahedral mesh.

use std::path::{Path, PathBuf};

use mesh_core::{ErrorContext, Topology};
use mesh_ops::texture::gen_uv;
use mesh_ops::volume::boundary::{self, FaceOrder, Options};
use mesh_ops::{Length, Selection};

use crate::files::PathText;
use crate::{Asset, Context, Error, Needs, Result, Step};

/// Replaces the tetrahedra of a scene by their boundary triangles.
#[derive(Clone, Debug, Default)]
pub struct Boundary {
    /// How far a particle may move to meet another.
    pub weld: Length,
    /// Whether to drop the surfaces of inner cavities.
    pub outer_only: bool,
    /// Whether each region tag gets a surface of its own.
    pub regions: bool,
    /// Whether each triangle gets three vertices of its own. [`TetUvs`] imply it.
    pub split: bool,
    /// A text file of the indices of the tetrahedra to leave out.
    pub without_tets: Option<PathBuf>,
    /// The corners of a tetrahedron's four faces, which number its wedges.
    pub face_order: FaceOrder,
    /// Where the UVs come from, if there are to be any.
    pub uvs: Option<TetUvs>,
}

/// The UVs of a [`Boundary`], which a `.tetuv` file holds as 12 pairs for each tetrahedron.
#[derive(Clone, Debug)]
pub enum TetUvs {
    /// Unwrap the surface with these options, and write the UVs to this file.
    Unwrap(PathBuf, gen_uv::Options),
    /// Read the UVs from this file into this UV set.
    Read(PathBuf, usize),
}

/// What [`Boundary`] made.
#[derive(Debug, serde::Serialize)]
pub struct BoundaryReport {
    /// The counts and volumes.
    #[serde(flatten)]
    pub boundary: boundary::Report,
    /// The atlas, if the surface was unwrapped.
    pub uv: Option<gen_uv::Report>,
}

impl Step for Boundary {
    const NAME: &'static str = "boundary";
    type Report = BoundaryReport;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<BoundaryReport> {
        let scene = &mut asset.scene;
        let reading = |path: &Path| format!("reading '{}'", path.shown());
        let solid = scene.surfaces().find(|surface| surface.topology == Topology::Tetrahedra);
        let without_tets = match self.without_tets.as_ref().zip(solid) {
            Some((path, solid)) => read_tet_list(path, solid.element_count()).with_context(|| reading(path))?,
            None => Vec::new(),
        };

        let mut options = Options::default();
        options.weld = self.weld;
        options.outer_only = self.outer_only;
        options.split = self.split || self.uvs.is_some();
        options.regions = self.regions;
        options.without_tets = &without_tets;
        options.face_order = self.face_order;
        let mut report = BoundaryReport { boundary: boundary::boundary(scene, &options, context.warnings)?, uv: None };

        let tets = report.boundary.tets;
        match &self.uvs {
            Some(TetUvs::Unwrap(path, atlas)) => {
                let uv = gen_uv::gen_uv(scene, &Selection::ALL, atlas, context.warnings, context.progress)?;
                asset.sidecars.push((path.clone(), boundary::write_uvs(scene, tets, uv.uv_set)));
                report.uv = Some(uv);
            }
            Some(TetUvs::Read(path, uv_set)) => {
                let bytes = std::fs::read(path).with_context(|| reading(path))?;
                boundary::apply_uvs(scene, tets, *uv_set, &bytes, context.warnings).with_context(|| reading(path))?;
            }
            None => {}
        }
        Ok(report)
    }

    fn needs(&self) -> Needs {
        let mut needs = Needs { files: Vec::from_iter(self.without_tets.clone()), ..Needs::default() };
        match &self.uvs {
            Some(TetUvs::Unwrap(..)) => needs.writes_fixed_file = true,
            Some(TetUvs::Read(path, _)) => needs.files.push(path.clone()),
            None => {}
        }
        needs
    }
}

/// For each of `count` tetrahedra, whether the file lists its index.
fn read_tet_list(path: &Path, count: usize) -> Result<Vec<bool>> {
    /// How much of a wrong word the error quotes.
    const QUOTED_LENGTH: usize = 24;
    let mut is_listed = vec![false; count];
    for (line_number, line) in (1..).zip(mesh_io::decode_text(&std::fs::read(path)?).lines()) {
        let before_comment = line.split('#').next().unwrap_or_default();
        let words = before_comment.split(|character: char| character == ',' || character.is_whitespace());
        for word in words.filter(|word| !word.is_empty()) {
            let Some(entry) = word.parse().ok().and_then(|tet: usize| is_listed.get_mut(tet)) else {
                let word: String = word.chars().take(QUOTED_LENGTH).collect();
                let message = format!("'{word}' is no tet; their numbers run from 0 to {}", count - 1);
                return Err(Error::invalid(message).at(format!("line {line_number}")));
            };
            *entry = true;
        }
    }
    Ok(is_listed)
}
