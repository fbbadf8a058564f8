//! A prim for each surface: a `Mesh`, `BasisCurves` or `Points`, with its attributes as primvars.

use glam::{Vec3, Vec4};
use mesh_core::{Aabb, Mesh, Surface, Topology, UniqueNames};

use super::materials::{Materials, uv_primvar};
use super::text::{Layer, Value, api_schemas, display_name, prim_name};

/// Points and lines have a width in USD. It is this fraction of the diagonal.
const RELATIVE_WIDTH: f64 = 1e-3;

/// Writes the surfaces of `mesh` under names that their `siblings` do not have.
pub fn write(layer: &mut Layer, mesh: &Mesh, materials: &Materials, siblings: &mut UniqueNames) {
    for surface in mesh.surfaces.iter().filter(|surface| surface.element_count() > 0) {
        let name = prim_name(&surface.name, "mesh", siblings);
        let mut metadata = api_schemas(if surface.material.is_some() { &["MaterialBindingAPI"] } else { &[] });
        metadata.extend(display_name(&surface.name, &name));
        if surface.topology == Topology::Triangles {
            layer.open("def Mesh", &name, &metadata);
            write_triangles(layer, &surface.positions, &surface.position_indices);
            if materials.is_double_sided(surface) {
                layer.set("uniform bool doubleSided", "true");
            }
        } else {
            let is_lines = surface.topology == Topology::Lines;
            layer.open(if is_lines { "def BasisCurves" } else { "def Points" }, &name, &metadata);
            write_lines_or_points(layer, surface);
        }
        write_primvars(layer, surface, materials.tint_of(surface));
        if let Some(material) = surface.material {
            layer.set_target("rel material:binding", materials.path(material));
        }
        layer.close();
    }
}

pub fn write_extent(layer: &mut Layer, low: Vec3, high: Vec3) {
    layer.set_array("float3[] extent", [low, high].map(|corner| corner.to_array()).into_iter(), None);
}

/// The attributes of a `Mesh` prim that is drawn as its triangles are.
pub fn write_triangles(layer: &mut Layer, positions: &[Vec3], indices: &[u32]) {
    let bounds = Aabb::of(positions);
    write_extent(layer, bounds.min, bounds.max);
    layer.set_array("int[] faceVertexCounts", std::iter::repeat_n(3, indices.len() / 3), None);
    layer.set_array("int[] faceVertexIndices", indices.iter().copied(), None);
    layer.set_array("point3f[] points", positions.iter().map(Vec3::to_array), None);
    layer.set_text("uniform token subdivisionScheme", "none");
}

/// These prims have no indices, so each corner has a point of its own.
fn write_lines_or_points(layer: &mut Layer, surface: &Surface) {
    let points = Vec::from_iter(surface.position_indices.iter().map(|&index| surface.positions[index as usize]));
    let bounds = Aabb::of(&points);
    let width = (RELATIVE_WIDTH * bounds.diagonal()) as f32;
    write_extent(layer, bounds.min - width / 2.0, bounds.max + width / 2.0);
    if surface.topology == Topology::Lines {
        layer.set_text("uniform token type", "linear");
        layer.set_array("int[] curveVertexCounts", std::iter::repeat_n(2, surface.element_count()), None);
    }
    layer.set_array("point3f[] points", points.iter().map(Vec3::to_array), None);
    layer.set_array("float[] widths", [width].into_iter(), Some("constant"));
}

/// `tint` multiplies the vertex colours.
fn write_primvars(layer: &mut Layer, surface: &Surface, tint: Vec4) {
    primvar(layer, surface, "normal3f", "normals", surface.normals.iter().map(Vec3::to_array));
    primvar(layer, surface, "float4", "tangents", surface.tangents.iter().map(Vec4::to_array));
    for (set, uvs) in surface.uv_sets.iter().enumerate() {
        // V runs upward in USD.
        primvar(layer, surface, "texCoord2f", &uv_primvar(set), uvs.iter().map(|uv| [uv.x, 1.0 - uv.y]));
    }
    if let Some(colors) = surface.color_sets.first() {
        let tinted = colors.iter().map(|&color| color * tint);
        primvar(layer, surface, "color3f", "displayColor", tinted.clone().map(|color| color.truncate().to_array()));
        if surface.has_vertex_alpha() {
            primvar(layer, surface, "float", "displayOpacity", tinted.map(|color| color.w));
        }
    }
}

/// Writes a primvar with one of `values` for each vertex, unless there are none.
fn primvar<T: Value>(
    layer: &mut Layer,
    surface: &Surface,
    kind: &str,
    name: &str,
    values: impl ExactSizeIterator<Item = T>,
) {
    if values.len() == 0 {
        return;
    }
    let is_mesh = surface.topology == Topology::Triangles;
    let has_own_indices = surface.vertex_indices.is_some();
    let interpolation = if is_mesh && has_own_indices { "faceVarying" } else { "vertex" };
    layer.set_array(&format!("{kind}[] primvars:{name}"), values, Some(interpolation));
    if has_own_indices || !is_mesh {
        layer.set_array(&format!("int[] primvars:{name}:indices"), surface.corner_vertices().iter().copied(), None);
    }
}
