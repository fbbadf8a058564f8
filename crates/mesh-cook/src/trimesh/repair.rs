//! Merges vertices, and fixes the faults that would trip a physics engine.

use mesh_core::{Remedy, Setting};
use mesh_geom::Edges;
use mesh_geom::faults::{self, Mesh, orient};

use crate::source::{Soup, Source};
use crate::{Error, Options, Repair, Report, Result};

/// The source's triangles as the options ask for them, with their edges; `None` if none is left.
pub fn prepare(source: &Source, weld: f64, options: &Options, report: &mut Report) -> Result<Option<(Mesh, Edges)>> {
    let Soup { mut positions, indices } = source.soup();
    let (mut mesh, mut edges);
    if options.repair == Repair::Skip {
        mesh = Mesh::new(positions.to_vec(), &indices);
        edges = mesh.edges();
    } else {
        if weld > 0.0 {
            mesh_geom::snap(positions.edit(), &[], weld);
        }
        mesh = Mesh::merged(&positions, &indices);
        report.merged_vertices = positions.len() - mesh.vertices.len();
        let found;
        (edges, found) = faults::repair(&mut mesh, weld);
        report.degenerate_triangles = found.degenerate.len();
        report.duplicate_triangles = found.duplicates.len() + found.later_duplicates;
        report.t_junctions = found.junctions.len();
        report.turned_triangles = found.flipped.len();
    }
    if options.repair == Repair::Refuse && !report.repairs().is_empty() {
        let message = format!("'{}' needs repairs, which are not allowed: {}", source.name, report.repairs());
        return Err(Error::refused(message).with_remedy(Remedy::Omit(Setting::NoRepair)));
    }
    let inward = if options.orient_outward { orient::facing_inward(&mesh, &edges) } else { Vec::new() };
    orient::reverse(&mut mesh.triangles, &inward);
    if options.flip_normals {
        for triangle in mesh.triangles.iter_mut() {
            triangle.swap(1, 2);
        }
    }
    if options.flip_normals || !inward.is_empty() {
        edges = mesh.edges();
    }
    Ok((!mesh.triangles.is_empty()).then_some((mesh, edges)))
}

/// As [`prepare`], for a mesh that only tells inside from outside and reaches no output. All repairs are made, and
/// none is reported.
pub fn prepare_silently(source: &Source, weld: f64) -> Result<Option<(Mesh, Edges)>> {
    prepare(source, weld, &Options::default(), &mut Report::default())
}
