//! Writes binary and text STL.

use glam::{DVec3, Vec3};
use mesh_core::{Code, Remedy, Scene, Setting, Surface, Warning, Warnings};

use super::{HEADER_SIZE, Origin, is_written_as_text};
use crate::sink::write_rows;
use crate::text::on_one_line;
use crate::{Error, ErrorKind, Result, Sink, WriteOptions, number};

pub fn write(scene: &Scene, sink: &mut dyn Sink, options: &WriteOptions, warnings: &mut Warnings) -> Result<()> {
    let out = sink.main()?;
    if is_written_as_text(scene, options) {
        for surface in scene.surfaces() {
            let name = on_one_line(&surface.name);
            writeln!(out, "{}", format!("solid {name}").trim_end())?;
            write_rows(out, surface.triangles().len(), |text, triangle| text_facet(text, surface, triangle))?;
            writeln!(out, "{}", format!("endsolid {name}").trim_end())?;
        }
        return Ok(());
    }
    let count = u32::try_from(scene.triangle_count())
        .map_err(|_| Error::new(ErrorKind::TooLarge, format!("binary STL holds {} triangles", u32::MAX)))?;
    if let surfaces @ 2.. = scene.surfaces().count() {
        let warning = Warning::new(Code::LostData, format!("binary STL joins the {surfaces} surfaces"));
        warnings.push(warning.with_remedy(Remedy::Set(Setting::Encoding, "text".to_owned())));
    }
    let new = Origin::default();
    let origin = scene.carried.get::<Origin>().unwrap_or(&new);
    // Some programs take a file for text if its header starts with "solid".
    match origin
        .header
        .filter(|header| options.replaces_source || origin.colors.is_some() || !header.starts_with(b"solid"))
    {
        Some(header) => out.write_all(&header)?,
        None => write!(out, "{:HEADER_SIZE$}", "binary STL")?,
    }
    out.write_all(&count.to_le_bytes())?;
    for surface in scene.surfaces() {
        let colors = origin.colors.zip(surface.color_sets.first().filter(|colors| !colors.is_empty()));
        write_rows(out, surface.triangles().len(), |bytes, triangle| {
            let corners = surface.triangles()[triangle].map(|index| surface.positions[index as usize]);
            bytes.extend_from_slice(bytemuck::bytes_of(&normal(corners.map(DVec3::from))));
            bytes.extend_from_slice(bytemuck::bytes_of(&corners));
            let attribute = match colors {
                Some((convention, colors)) => {
                    convention.encode(colors[surface.corner_vertices()[3 * triangle] as usize])
                }
                None => origin.attribute,
            };
            bytes.extend(attribute.to_le_bytes());
        })?;
    }
    Ok(())
}

/// The unit normal of a triangle, or zero if it has no area.
fn normal([a, b, c]: [DVec3; 3]) -> Vec3 {
    // Adding zero turns -0 into 0.
    (b - a).cross(c - a).normalize_or_zero().as_vec3() + 0.0
}

fn text_facet(text: &mut Vec<u8>, surface: &Surface, triangle: usize) {
    let corners = surface.triangles()[triangle].map(|index| surface.position(index as usize));
    text.extend_from_slice(b"  facet normal");
    number::write_each(text, normal(corners).to_array());
    text.extend_from_slice(b"\n    outer loop");
    for corner in corners {
        text.extend_from_slice(b"\n      vertex");
        if surface.has_precise_positions() {
            number::write_each(text, corner.to_array());
        } else {
            number::write_each(text, corner.as_vec3().to_array());
        }
    }
    text.extend_from_slice(b"\n    endloop\n  endfacet\n");
}
