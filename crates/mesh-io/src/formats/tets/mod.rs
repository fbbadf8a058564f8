//! Tetrahedral meshes: TetGen, Gmsh, Medit and legacy VTK, which are read and not written.
//!
//! A file becomes one surface with every node and every tetrahedron in the file's order, so an element's index is its
//! number in the file.

pub mod gmsh;
pub mod medit;
mod node_numbers;
pub mod tetgen;
pub mod vtk;

use glam::DVec3;
use mesh_core::{Capabilities, Code, Preparation, Remedy, Scene, Surface, Topology, Warnings, counted};

use crate::cursor::{self, Cursor, Scalar};
use crate::formats::description::Description;
use crate::formats::detect::Confidence;
use crate::text::excerpt;
use crate::{Error, ErrorKind, Format, ReadOptions, Result, far};

pub const FAMILY: &str = "tets";
/// The fewest bytes that a node takes: four numbers in text, each a digit and a separator.
const MIN_NODE_BYTES: usize = 8;

/// What the tetrahedral formats have in common. They are read and not written.
const fn description(name: &'static str, extensions: &'static [&'static str]) -> Description {
    Description {
        capabilities: Some(|_, _| Capabilities {
            tetrahedra: true,
            ..Capabilities::triangles_only("a tetrahedral mesh", FAMILY)
        }),
        write: Err(const { &[Remedy::Run(Preparation::Boundary)] }),
        ..Description::new(name, extensions)
    }
}

pub const TETGEN: Description = Description {
    // Its files have no signature, and may open with any length of comment.
    recognize: |head| {
        Confidence::Plausible.when(head.by_extension == Some(Format::Tetgen) && head.first_statement().is_empty())
    },
    read: Some(|source, assets, options, warnings| tetgen::read(source, assets)?.into_scene(options, warnings)),
    follow_references: Some(|_, assets| drop(tetgen::partner(assets))),
    ..description("tetgen", &["node", "ele"])
};

pub const GMSH: Description = Description {
    recognize: |head| Confidence::Keyword.when(head.starts_with_keyword("$MeshFormat")),
    read: Some(|source, _, options, warnings| {
        gmsh::read(&cursor::load(source)?, warnings)?.into_scene(options, warnings)
    }),
    ..description("gmsh", &["msh"])
};

pub const MEDIT: Description = Description {
    recognize: |head| Confidence::Keyword.when(head.starts_with_keyword("MeshVersionFormatted")),
    read: Some(|source, _, options, warnings| medit::read(&cursor::load(source)?)?.into_scene(options, warnings)),
    // The extension `.mesh` stands for UNIGINE's format.
    ..description("medit", &[])
};

pub const VTK: Description = Description {
    recognize: |head| Confidence::Signature.when(head.text.to_ascii_lowercase().starts_with("# vtk datafile")),
    read: Some(|source, _, options, warnings| vtk::read(&cursor::load(source)?)?.into_scene(options, warnings)),
    ..description("vtk", &["vtk"])
};

/// A tetrahedral mesh as a reader found it.
#[derive(Default)]
pub struct Volume {
    nodes: Vec<DVec3>,
    /// Four indices into `nodes` for each tetrahedron.
    corners: Vec<u32>,
    /// The region of each tetrahedron, or empty.
    regions: Vec<i32>,
    region_names: Vec<(i32, String)>,
    /// Cells that are not tetrahedra: each kind's name and count.
    other_cells: Vec<(&'static str, usize)>,
    /// The names of simulation results and other data on the mesh.
    fields: Vec<String>,
}

/// Reads the number of a region, a physical group or an entity.
fn tag(cursor: &mut Cursor, what: &str) -> Result<i32> {
    let tag = cursor.integer(Scalar::I32, what)?;
    i32::try_from(tag).map_err(|_| cursor.invalid(format!("{what} is {tag}, which does not fit in 32 bits")))
}

impl Volume {
    fn read_node(&mut self, cursor: &mut Cursor, scalar: Scalar) -> Result<()> {
        self.nodes.push(cursor.position(scalar)?);
        Ok(())
    }

    fn count_others(&mut self, kind: &'static str, count: usize) {
        match self.other_cells.iter_mut().find(|(known, _)| *known == kind) {
            Some((_, total)) => *total += count,
            None if count > 0 => self.other_cells.push((kind, count)),
            None => {}
        }
    }

    /// Sets the regions from real numbers. If any is not an integer, the distinct values are
    /// numbered from 1 and named by value.
    fn set_regions(&mut self, values: &[f64]) {
        self.regions = values.iter().map(|&value| value as i32).collect();
        if values.iter().zip(&self.regions).any(|(&value, &tag)| value != f64::from(tag)) {
            let mut distinct = values.to_vec();
            distinct.sort_by(f64::total_cmp);
            distinct.dedup_by_key(|value| value.to_bits());
            let rank = |value: &f64| distinct.partition_point(|other| other.total_cmp(value).is_le()) as i32;
            self.regions = values.iter().map(rank).collect();
            self.region_names = (1..).zip(distinct.iter().map(|value| format!("region_{value:?}"))).collect();
        }
    }

    pub fn into_scene(mut self, options: &ReadOptions, warnings: &mut Warnings) -> Result<Scene> {
        let described = |&(kind, count): &(&str, usize)| match kind.strip_suffix("hedron") {
            Some(stem) if count > 1 => format!("{count} {stem}hedra"),
            _ => counted(count, kind),
        };
        let others = self.other_cells.iter().map(described).collect::<Vec<_>>().join(", ");
        if self.corners.is_empty() {
            let only = if others.is_empty() { others } else { format!(", only {others}; mesh the volume in 3D") };
            return Err(Error::new(ErrorKind::Unsupported, format!("it has no tetrahedra{only}")));
        }
        if !others.is_empty() {
            warnings.add(Code::IgnoredInput, format!("cells other than tetrahedra are left out: {others}"));
        }
        if !self.fields.is_empty() {
            self.fields.sort();
            self.fields.dedup();
            let names = excerpt(&self.fields.join(", "));
            warnings.add(Code::IgnoredInput, format!("data on the nodes and cells is left out: {names}"));
        }
        if self.regions.iter().all(|&tag| tag == 0) {
            self.regions.clear();
        }
        let far::Narrowed { positions, precise, origin } = far::narrow(self.nodes, far::Stored::Binary, options);
        let mut scene = Scene::from_surfaces([Surface {
            topology: Topology::Tetrahedra,
            positions,
            precise_positions: precise,
            position_indices: self.corners.into(),
            regions: self.regions.into(),
            region_names: self.region_names,
            ..Surface::default()
        }]);

        far::place_at(&mut scene, origin);
        Ok(scene)
    }
}
