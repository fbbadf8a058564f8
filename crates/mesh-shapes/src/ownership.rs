//! Turns the arrays of a shape from borrowed to owned and back, without copying more than it must.

use std::borrow::Cow;

use crate::{Cloth, Geometry, Hull, Indices, Shape, TriangleMesh};

/// The same geometry with `$convert` applied to each of its arrays.
macro_rules! convert_arrays {
    ($geometry:expr, $convert:ident) => {
        match $geometry {
            Geometry::TriangleMesh(TriangleMesh { vertices, triangles, materials, sources, active_edges, nodes }) => {
                Geometry::TriangleMesh(TriangleMesh {
                    vertices: $convert(vertices),
                    triangles: match triangles {
                        Indices::U8(all) => Indices::U8($convert(all)),
                        Indices::U16(all) => Indices::U16($convert(all)),
                        Indices::U32(all) => Indices::U32($convert(all)),
                    },
                    materials: $convert(materials),
                    sources: $convert(sources),
                    active_edges: $convert(active_edges),
                    nodes: $convert(nodes),
                })
            }
            Geometry::Convex(Hull { vertices, polygons, corners }) => Geometry::Convex(Hull {
                vertices: $convert(vertices),
                polygons: $convert(polygons),
                corners: $convert(corners),
            }),
            Geometry::Cloth(Cloth { particles, triangles, masses, pins, constraints, groups }) => {
                Geometry::Cloth(Cloth {
                    particles: $convert(particles),
                    triangles: $convert(triangles),
                    masses: $convert(masses),
                    pins: $convert(pins),
                    constraints: $convert(constraints),
                    groups: $convert(groups),
                })
            }
            Geometry::Box { half_extents } => Geometry::Box { half_extents: half_extents.to_owned() },
            Geometry::Sphere { radius } => Geometry::Sphere { radius: radius.to_owned() },
            Geometry::Cylinder { radius, half_height } => {
                Geometry::Cylinder { radius: radius.to_owned(), half_height: half_height.to_owned() }
            }
            Geometry::Capsule { radius, half_height } => {
                Geometry::Capsule { radius: radius.to_owned(), half_height: half_height.to_owned() }
            }
        }
    };
}

fn borrowed<T: Clone>(array: &[T]) -> Cow<'_, [T]> {
    Cow::Borrowed(array)
}

fn owned<T: Clone>(array: Cow<[T]>) -> Cow<'static, [T]> {
    Cow::Owned(array.into_owned())
}

impl Geometry<'_> {
    /// The same geometry, with its arrays borrowed from this one.
    pub fn as_borrowed(&self) -> Geometry<'_> {
        convert_arrays!(self, borrowed)
    }

    /// The same geometry, no longer tied to the bytes of a file.
    pub fn into_owned(self) -> Geometry<'static> {
        convert_arrays!(self, owned)
    }
}

impl Shape<'_> {
    /// The same shape, with its names and arrays borrowed from this one.
    pub fn as_borrowed(&self) -> Shape<'_> {
        Shape {
            name: Cow::Borrowed(&self.name),
            materials: self.materials.iter().map(|name| Cow::Borrowed(&name[..])).collect(),
            geometry: self.geometry.as_borrowed(),
            ..*self
        }
    }
}
