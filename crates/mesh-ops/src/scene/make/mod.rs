//! Simple shapes with normals, tangents and UVs, centred on the origin with Y up.
//!
//! Faces that meet share their positions exactly, so every solid is closed.

mod flat;
mod round;

use glam::{DVec2, DVec3};
use mesh_core::Surface;

use crate::geometry::{dedupe, gen_tangents};
use crate::{Error, Result};

const MOST_TRIANGLES: f64 = (1 << 26) as f64;

/// Lengths are above 0 unless they say otherwise. `slices` go round Y and are at least 3; `stacks` go along it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the fields are told of with their variant")]
pub enum Shape {
    /// With a `step`, no cell of a face is wider.
    Box { size: DVec3, step: Option<f64> },
    /// In X and Z, facing up.
    Plane { size: DVec2, step: Option<f64> },
    /// With at least 2 stacks.
    Sphere { radius: f64, stacks: u32, slices: u32 },
    /// `height` is between the centres of the caps, which get half of the stacks each, rounded up.
    Capsule { radius: f64, height: f64, stacks: u32, slices: u32 },
    /// Shaded as round. `radii` are those of the bottom and the top, of which one may be 0.
    Cylinder { radii: [f64; 2], height: f64, stacks: u32, slices: u32 },
    /// As a cylinder, with flat sides.
    Prism { radii: [f64; 2], height: f64, stacks: u32, sides: u32 },
    /// `radius` reaches the corners.
    Icosahedron { radius: f64 },
    /// `radius` reaches the corners.
    Dodecahedron { radius: f64 },
}

#[derive(Clone, Copy)]
struct Vertex {
    position: DVec3,
    normal: DVec3,
    uv: DVec2,
}

#[derive(Default)]
struct Builder {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
}

impl Builder {
    /// Cells whose columns run to the right and whose rows run down, as seen from the front. The triangles that
    /// have no area, at a pole, are left out.
    fn grid(&mut self, [columns, rows]: [u32; 2], vertex: impl Fn(u32, u32) -> Vertex) {
        let first = self.vertices.len() as u32;
        self.vertices
            .extend((0..=rows).flat_map(|row| (0..=columns).map(move |it| (it, row))).map(|(x, y)| vertex(x, y)));
        for at in (0..rows).flat_map(|row| (0..columns).map(move |column| first + row * (columns + 1) + column)) {
            let below = at + columns + 1;
            for triangle in [[at, below, below + 1], [at, below + 1, at + 1]] {
                let [a, b, c] = triangle.map(|corner| self.vertices[corner as usize].position);
                if a != b && b != c && c != a {
                    self.indices.extend(triangle);
                }
            }
        }
    }

    /// A convex, counter-clockwise face.
    fn polygon(&mut self, corners: impl IntoIterator<Item = Vertex>) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(corners);
        self.indices.extend((first + 2..self.vertices.len() as u32).flat_map(|last| [first, last - 1, last]));
    }

    fn finish(self) -> Surface {
        let positions = self.vertices.iter().map(|vertex| vertex.position.as_vec3() + 0.0).collect();
        let mut surface = Surface {
            normals: self.vertices.iter().map(|vertex| vertex.normal.as_vec3() + 0.0).collect(),
            uv_sets: vec![self.vertices.iter().map(|vertex| vertex.uv.as_vec2()).collect()],
            ..Surface::from_triangles(positions, self.indices)
        };
        gen_tangents::supply_missing(&mut surface, &[]);
        dedupe::separately(&mut surface);
        surface.drop_unused();
        surface
    }
}

fn require_room(triangles: f64) -> Result<()> {
    if triangles > MOST_TRIANGLES {
        return Err(Error::too_large(format!(
            "it would have {triangles:.0} triangles, and the most is {MOST_TRIANGLES}"
        )));
    }
    Ok(())
}

/// The shape, with normals and UVs.
pub fn make(shape: Shape) -> Result<Surface> {
    let mut builder = Builder::default();
    match shape {
        Shape::Box { size, step } => flat::cuboid(&mut builder, size, step)?,
        Shape::Plane { size, step } => flat::plane(&mut builder, size, step)?,
        Shape::Sphere { radius, stacks, slices } => round::capsule(&mut builder, radius, 0.0, stacks, slices)?,
        Shape::Capsule { radius, height, stacks, slices } => {
            round::capsule(&mut builder, radius, height, stacks.saturating_add(stacks % 2), slices)?;
        }
        Shape::Cylinder { radii, height, stacks, slices } => {
            round::frustum(&mut builder, radii, height, [slices, stacks], true)?
        }
        Shape::Prism { radii, height, stacks, sides } => {
            round::frustum(&mut builder, radii, height, [sides, stacks], false)?
        }
        Shape::Icosahedron { radius } => {
            flat::regular(&mut builder, radius, &flat::icosahedron(), &flat::dodecahedron())
        }
        Shape::Dodecahedron { radius } => {
            flat::regular(&mut builder, radius, &flat::dodecahedron(), &flat::icosahedron())
        }
    }
    let surface = builder.finish();
    crate::posed::require_finite(&surface)?;
    if surface.element_count() == 0 || surface.triangles().iter().any(|&[a, b, c]| a == b || b == c || c == a) {
        return Err(Error::refused("its sizes are too small, or too unlike, for 32-bit numbers"));
    }
    Ok(surface)
}

/// The area of a surface's triangles, and the volume that they enclose if they are closed.
pub fn measure(surface: &Surface) -> (f64, f64) {
    surface.triangles().iter().fold((0.0, 0.0), |(area, volume), corners| {
        let [a, b, c] = corners.map(|corner| surface.positions[corner as usize].as_dvec3());
        (area + (b - a).cross(c - a).length() / 2.0, volume + a.dot(b.cross(c)) / 6.0)
    })
}
