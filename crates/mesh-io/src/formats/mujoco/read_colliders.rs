//! Reads the colliding geoms of a model that meshtool wrote, to draw them over their source.

use foldhash::HashMap;
use glam::{DAffine3, DQuat, DVec3, DVec4};
use mesh_core::{Scene, Warnings};
use mesh_shapes::Geometry;

use crate::budget::Budget;
use crate::formats::overlay::{add_collider, numbers, triangle_mesh};
use crate::xml::{Document, Element};
use crate::{Assets, Error, ErrorKind, Format, ReadOptions, Result, Source, decode_text};

/// Attributes by which a model that was written by hand could mean something else than what is read here.
const FOREIGN_ATTRIBUTES: [&str; 7] = ["class", "childclass", "euler", "axisangle", "xyaxes", "zaxis", "fromto"];

pub fn read(source: &Source, assets: &Assets, options: &ReadOptions, _: &mut Warnings) -> Result<Scene> {
    let bytes = source.all()?;
    let text = decode_text(&bytes);
    let document = Document::parse(&text, &options.limits)?;
    let budget = Budget::for_stored(source.size(), &options.limits);
    let foreign = |element: &Element| {
        Error::new(ErrorKind::Unsupported, "only MJCF as meshtool writes it can be drawn").at(document.place(element))
    };
    let listed = document.root.children_named("asset").flat_map(|asset| asset.children_named("mesh"));
    let listed: HashMap<_, _> = listed.map(|mesh| (mesh.attribute("name"), mesh)).collect();

    let mut scene = Scene::default();
    let mut stack = Vec::from_iter(document.root.children_named("worldbody").map(|it| (it, DAffine3::IDENTITY)));
    while let Some((element, above)) = stack.pop() {
        let mut world = above * pose(element).ok_or_else(|| foreign(element))?;
        let is_placed = |child: &&Element| matches!(child.name, "body" | "geom");
        stack.extend(element.children.iter().rev().filter(is_placed).map(|child| (child, world)));
        if element.name != "geom" || ["contype", "conaffinity"].iter().all(|key| element.attribute(key) == Some("0")) {
            continue;
        }
        let size = numbers(element.attribute("size").unwrap_or("")).ok_or_else(|| foreign(element))?;
        let size = Vec::from_iter(size.into_iter().map(|number| number.abs() as f32));
        let geometry = match (element.attribute("type"), &size[..]) {
            (Some("box"), &[x, y, z]) => Some(Geometry::Box { half_extents: [x, y, z] }),
            (Some("sphere"), &[radius]) => Some(Geometry::Sphere { radius }),
            (Some(kind @ ("capsule" | "cylinder")), &[radius, half_height]) => {
                // MuJoCo's run along Z, and ours along Y.
                world *= DAffine3::from_rotation_x(std::f64::consts::FRAC_PI_2);
                let capsule = Geometry::Capsule { radius, half_height };
                Some(if kind == "capsule" { capsule } else { Geometry::Cylinder { radius, half_height } })
            }
            (Some("mesh"), _) => {
                let mesh = listed.get(&element.attribute("mesh")).ok_or_else(|| foreign(element))?;
                world *= DAffine3::from_scale(vector(mesh, "scale", DVec3::ONE).ok_or_else(|| foreign(mesh))?);
                read_mesh(mesh.attribute("file").unwrap_or(""), assets, &budget, options)?
            }
            _ => None,
        };
        geometry.and_then(|it| add_collider(&mut scene, it, world)).ok_or_else(|| foreign(element))?;
    }
    Ok(scene)
}

fn vector(element: &Element, key: &str, default: DVec3) -> Option<DVec3> {
    element.attribute(key).map_or(Some(default), |text| Some(DVec3::from_array(numbers(text)?.try_into().ok()?)))
}

fn pose(element: &Element) -> Option<DAffine3> {
    if FOREIGN_ATTRIBUTES.iter().any(|key| element.attribute(key).is_some()) {
        return None;
    }
    let [w, x, y, z] = numbers(element.attribute("quat").unwrap_or("1 0 0 0"))?.try_into().ok()?;
    let rotation = DQuat::from_vec4(DVec4::new(x, y, z, w).try_normalize()?);
    Some(DAffine3::from_rotation_translation(rotation, vector(element, "pos", DVec3::ZERO)?))
}

fn read_mesh(file: &str, assets: &Assets, budget: &Budget, options: &ReadOptions) -> Result<Option<Geometry<'static>>> {
    let path = assets.find_data(file)?;
    budget.add_file(&path)?;
    let source = Source::open(&path)?;
    let scene = Format::detect(&source, &path)?.read(&source, &Assets::none(), options, &mut Warnings::default())?;
    let first = scene.surfaces().next();
    Ok(first.and_then(|surface| triangle_mesh(&surface.positions, surface.triangles().as_flattened())))
}
