//! Reads a stream, and checks the rules that PhysX relies on without checking them itself.

use glam::Vec3;
use mesh_shapes::{Geometry, Shape};

use super::{read_convex, read_trimesh};
use crate::binary::Reader;
use crate::{Error, ErrorKind, Result};

/// The shape in a triangle or convex stream, with its mass at the default density. A stream holds no names.
pub fn read_stream(bytes: &[u8]) -> Result<Shape<'static>> {
    read_shape(bytes).map_err(|mut error| {
        // An offset into a stream tells the user nothing to fix, so it is a detail of the message and not a place.
        if let Some(place) = error.place.take() {
            error.message = format!("the stream is damaged at {place}: {}", error.message);
        }
        error
    })
}

fn read_shape(bytes: &[u8]) -> Result<Shape<'static>> {
    let input = &mut Reader::new(bytes);
    let (geometry, mass) = match bytes.get(..8) {
        Some(b"NXS\x01MESH") => read_trimesh::read(input)?,
        Some(b"NXS\x01CVXM") => read_convex::read(input)?,
        _ => {
            let message = "this is not a little-endian PhysX triangle or convex stream";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
    };
    input.require(input.left() == 0, "bytes follow its end")?;
    let last_material = if let Geometry::TriangleMesh(mesh) = &geometry { mesh.materials.iter().max() } else { None };
    let materials = match last_material {
        Some(&last) => (0..=last).map(|number| format!("material_{number}").into()).collect(),
        None => vec!["".into()],
    };
    Ok(Shape { name: "".into(), translation: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0], materials, mass, geometry })
}

/// Reads a chunk header that must start with `expected`, and returns the chunk's version.
pub(super) fn read_header(input: &mut Reader, expected: &[u8; 8]) -> Result<u32> {
    let tag: [u8; 8] = input.value("a header")?;
    input.require(tag == *expected, "a header is missing")?;
    input.value("a version")
}

pub(super) fn read_vertices(input: &mut Reader, count: u32) -> Result<Vec<Vec3>> {
    let vertices: Vec<Vec3> = input.array(count as usize, "the vertex list")?;
    input.require(vertices.iter().all(|vertex| vertex.is_finite()), "a vertex is not finite")?;
    Ok(vertices)
}
