//! Reads the colliders of a layer that meshtool wrote, to draw them over their source. It relies on the writer's
//! layout, with one property or brace on each line, and is no parser of USD.

use foldhash::HashMap;
use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use mesh_core::{Axis, Scene, Space, Warnings};
use mesh_shapes::Geometry;

use crate::formats::authored::positive;
use crate::formats::overlay::{add_collider, numbers, triangle_mesh};
use crate::{Assets, Error, ErrorKind, ReadOptions, Result, Source};

#[derive(Default)]
struct Prim<'a> {
    kind: &'a str,
    parent: Option<usize>,
    /// The text of each property and of each entry of the metadata, by name.
    values: HashMap<&'a str, &'a str>,
}

pub fn read(source: &Source, _: &Assets, _: &ReadOptions, _: &mut Warnings) -> Result<Scene> {
    // A package stores its layer first, and uncompressed.
    let bytes = source.all()?;
    let layer = memchr::memmem::find(&bytes, b"#usda ").and_then(|start| bytes[start..].utf8_chunks().next());
    let scene = layer.and_then(|layer| colliders(&prims(layer.valid())?));
    scene.ok_or_else(|| Error::new(ErrorKind::Unsupported, "only USD as meshtool writes it can be drawn"))
}

/// The layer itself, and then its first prim with all that is in it.
fn prims(text: &str) -> Option<Vec<Prim<'_>>> {
    let mut prims = vec![Prim::default()];
    let mut current = 0;
    for line in text.lines().map(str::trim) {
        if let Some(rest) = line.strip_prefix("def ").or(line.strip_prefix("class ")) {
            prims.push(Prim { kind: rest.split(' ').next()?, parent: Some(current), values: HashMap::default() });
            current = prims.len() - 1;
        } else if line == "}" {
            current = prims[current].parent?;
            if current == 0 {
                return Some(prims);
            }
        } else if let Some((declaration, value)) = line.split_once(" = ") {
            prims[current].values.insert(declaration.rsplit(' ').next()?, value);
        }
    }
    None
}

fn colliders(prims: &[Prim]) -> Option<Scene> {
    let up = match *prims[0].values.get("upAxis")? {
        "\"Y\"" => Axis::Y,
        "\"Z\"" => Axis::Z,
        _ => return None,
    };
    let [unit] = prims[0].array("metersPerUnit")?;
    let mut scene = Scene { space: Space { up: Some(up), meters_per_unit: Some(positive(unit)?) }, ..Scene::default() };
    let mut worlds = Vec::new();
    for prim in prims {
        let world = prim.parent.map_or(DAffine3::IDENTITY, |parent| worlds[parent]) * prim.transform()?;
        worlds.push(world);
        if prim.values.get("apiSchemas").is_some_and(|schemas| schemas.contains("\"PhysicsCollisionAPI\"")) {
            add_collider(&mut scene, prim.geometry()?, world)?;
        }
    }
    Some(scene)
}

impl Prim<'_> {
    fn array<const N: usize>(&self, name: &str) -> Option<[f64; N]> {
        numbers(self.values.get(name)?)?.try_into().ok()
    }

    fn transform(&self) -> Option<DAffine3> {
        let mut product = DAffine3::IDENTITY;
        for name in self.values.get("xformOpOrder").unwrap_or(&"").split('"').skip(1).step_by(2) {
            product *= match name {
                "xformOp:transform" => DAffine3::from_mat4(DMat4::from_cols_array(&self.array(name)?)),
                "xformOp:translate" => DAffine3::from_translation(self.array(name)?.into()),
                "xformOp:scale" => DAffine3::from_scale(self.array(name)?.into()),
                "xformOp:orient" => {
                    let [w, x, y, z] = self.array(name)?;
                    DAffine3::from_quat(DQuat::from_vec4(DVec4::new(x, y, z, w).try_normalize()?))
                }
                _ => return None,
            };
        }
        Some(product)
    }

    fn geometry(&self) -> Option<Geometry<'static>> {
        let length = |name| self.array(name).map(|[length]| length.abs() as f32);
        let half_height = || length("height").filter(|_| self.values.get("axis") == Some(&"\"Y\"")).map(|it| it / 2.0);
        Some(match self.kind {
            "Cube" => Geometry::Box { half_extents: [length("size")? / 2.0; 3] },
            "Sphere" => Geometry::Sphere { radius: length("radius")? },
            "Capsule" => Geometry::Capsule { radius: length("radius")?, half_height: half_height()? },
            "Cylinder" => Geometry::Cylinder { radius: length("radius")?, half_height: half_height()? },
            "Mesh" => {
                let [points, indices, counts] =
                    ["points", "faceVertexIndices", "faceVertexCounts"].map(|name| numbers(self.values.get(name)?));
                counts?.iter().all(|&count| count == 3.0).then_some(())?;
                let points = Vec::from_iter(points?.as_chunks().0.iter().map(|&it| DVec3::from_array(it).as_vec3()));
                triangle_mesh(&points, &Vec::from_iter(indices?.into_iter().map(|index| index as u32)))?
            }
            _ => return None,
        })
    }
}
