//! Dumps meshes, with every attribute of their surfaces.

use mesh_core::{Aabb, Attribute, Mesh, Surface};

use super::rounding::magnitude;
use super::text::{Spread, Text, median, quoted};

fn integer(out: &mut String, number: impl itoa::Integer) {
    out.extend([" ", itoa::Buffer::new().format(number)]);
}

pub fn attributes(text: &mut Text, prefix: &str, attributes: &[Attribute]) {
    let rounding = text.rounding;
    for attribute in attributes {
        let sizes = (0..attribute.count()).map(|row| magnitude(attribute.row(row)));
        let usual = median(sizes.filter(|&size| size > 0.0).collect());
        text.rows(&format!("{prefix}attribute {}", quoted(&attribute.name)), attribute.count(), true, |out, row| {
            let size = magnitude(attribute.row(row)).max(usual);
            for value in attribute.row(row) {
                match value as i64 {
                    // An integer may be an identifier, so it is not rounded.
                    whole if whole as f64 == value && whole.unsigned_abs() <= u32::MAX.into() => integer(out, whole),
                    _ => rounding.write(out, &[value], size),
                }
            }
        });
    }
}

/// `spreads` has an entry for each of the mesh's surfaces. `first` is the scene-wide index of its
/// first surface.
pub fn mesh(text: &mut Text, number: usize, mesh: &Mesh, first: usize, spreads: &[Spread]) {
    text.line(0, format_args!("mesh {number} {}", quoted(&mesh.name)));
    if mesh.morph_weights.iter().any(|&weight| weight != 0.0) {
        text.numbers(1, "morph-weights", &mesh.morph_weights, 1.0);
    }
    for (number, (source, &spread)) in (first..).zip(mesh.surfaces.iter().zip(spreads)) {
        text.line(1, format_args!("surface {number} {}", quoted(&source.name)));
        surface(text, source, spread);
    }
}

fn surface(text: &mut Text, surface: &Surface, spread: Spread) {
    let rounding = text.rounding;
    if let Some(material) = surface.material {
        text.line(2, format_args!("material: {material}"));
    }
    let bounds = Aabb::around(surface.positions.iter().copied().filter(|position| position.is_finite()));
    if !bounds.is_empty() {
        let mut corners = String::new();
        for corner in [bounds.min, bounds.max] {
            rounding.write(
                &mut corners,
                &corner.as_dvec3().to_array(),
                (bounds.max.as_dvec3() - bounds.min.as_dvec3()).max_element(),
            );
        }
        text.line(2, format_args!("box:{corners}"));
    }
    text.vectors("position", &surface.positions, spread);
    if let Some(weights) = surface.weights.as_ref().map(crate::geometry::weights::sorted) {
        text.rows("weights", weights.count(), true, |out, position| {
            for (bone, weight) in weights.of(position) {
                integer(out, bone);
                out.push_str(" *");
                rounding.write(out, &[weight.into()], 1.0);
            }
        });
    }
    text.vectors("normal", &surface.normals, Spread::UNIT);
    text.vectors("tangent", &surface.tangents, Spread::UNIT);
    for (set, uvs) in surface.uv_sets.iter().enumerate() {
        text.vectors(&format!("uv{set}"), uvs, Spread::UNIT);
    }
    for (set, colors) in surface.color_sets.iter().enumerate() {
        text.vectors(&format!("color{set}"), colors, Spread::UNIT);
    }
    attributes(text, "", &surface.custom);
    elements(text, surface);
    for (target, morph) in surface.morphs.iter().enumerate() {
        text.line(2, format_args!("morph {target} {}", quoted(&morph.name)));
        text.vectors(&format!("morph {target} position"), &morph.positions, Spread::around_zero(spread.size));
        text.vectors(&format!("morph {target} normal"), &morph.normals, Spread::UNIT);
        text.vectors(&format!("morph {target} tangent"), &morph.tangents, Spread::UNIT);
        attributes(text, &format!("morph {target} "), &morph.custom);
    }
}

fn elements(text: &mut Text, surface: &Surface) {
    let label = crate::inspect::diff::noun(surface.topology);
    let corners = surface.topology.corners();
    let vertices = surface
        .vertex_indices
        .as_ref()
        .filter(|indices| **indices != surface.position_indices && !surface.vertex_rows().is_empty());
    text.rows(label, surface.element_count(), false, |out, element| {
        for corner in element * corners..(element + 1) * corners {
            integer(out, surface.position_indices[corner]);
            if let Some(vertices) = vertices {
                out.extend(["/", itoa::Buffer::new().format(vertices[corner])]);
            }
        }
        if let Some(&region) = surface.regions.get(element) {
            out.push_str(" region");
            integer(out, region);
        }
        if let Some(&group) = surface.smoothing_groups.get(element) {
            out.push_str(" smoothing");
            integer(out, group);
        }
        if element > 0 && surface.polygons.get(element).is_some_and(|&polygon| polygon == surface.polygons[element - 1])
        {
            out.push_str(" joined");
        }
    });
}
