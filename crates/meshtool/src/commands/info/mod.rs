//! `meshtool info`

mod storage;
mod text;
mod tree;

use mesh_core::{BodyInfo, CompoundInfo, MaterialId, Scene, ShapeInfo, Surface, TextureRole, Topology};
use mesh_ops::inspect::extent;
use mesh_ops::scene::join::draw_calls;
use mesh_pipeline::steps::Inspected;
use mesh_pipeline::{Asset, ColliderUse, Context, Needs, Stage, Summary};
use serde::Serialize;
use storage::{Bytes, ImageInfo};
use tree::NodeInfo;

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::{ReportFlags, values};

pub const ENTRY: Entry = Entry::of::<Info>(
    "info",
    Writes::Never,
    "Describe the inputs: size, draw calls, bytes, surfaces, bones, animations, materials, textures and colliders",
    "meshtool info art/ --json",
);

#[derive(Clone, clap::Args)]
struct Info {
    /// Also show the node hierarchy, each node with its local and world transform and the direction that it faces
    #[arg(long)]
    tree: bool,
    /// A node's forward axis
    #[arg(long, value_name = "AXIS", default_value = "z", value_parser = values::direction, allow_hyphen_values = true, requires = "tree")]
    forward: glam::DVec3,
}

#[derive(Serialize)]
struct Report<'a> {
    format: &'static str,
    version: Option<String>,
    triangles: usize,
    lines: usize,
    points: usize,
    tets: usize,
    /// The volume of the tetrahedra.
    volume: f64,
    inverted_tets: usize,
    flat_tets: usize,
    positions: usize,
    vertices: usize,
    nodes: usize,
    meshes: usize,
    /// The sides of the bounding box: in metres, or in the file's own numbers if it states no unit.
    size: Option<[f32; 3]>,
    meters_per_unit: Option<f64>,
    up: Option<String>,
    draw_calls: usize,
    bytes: Bytes,
    surfaces: Vec<SurfaceInfo<'a>>,
    bones: Vec<BoneInfo<'a>>,
    animations: Vec<ClipInfo<'a>>,
    materials: Vec<MaterialInfo<'a>>,
    images: Vec<ImageInfo<'a>>,
    shapes: &'a [ShapeInfo],
    compounds: &'a [CompoundInfo],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    bodies: &'a [BodyInfo],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    joints: &'a [mesh_core::JointInfo],
    /// Whether the surfaces only stand for the shapes.
    #[serde(skip)]
    is_collision_alone: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    tree: Option<Vec<NodeInfo<'a>>>,
}

#[derive(Serialize)]
struct SurfaceInfo<'a> {
    name: &'a str,
    mesh: usize,
    material: Option<usize>,
    triangles: usize,
    lines: usize,
    points: usize,
    tets: usize,
    positions: usize,
    vertices: usize,
    attributes: Vec<String>,
    morphs: Vec<&'a str>,
}

#[derive(Serialize)]
struct BoneInfo<'a> {
    name: &'a str,
    /// The nearest bone above it.
    parent: Option<usize>,
}

#[derive(Serialize)]
struct ClipInfo<'a> {
    name: &'a str,
    duration: f32,
    frames: usize,
    channels: usize,
}

#[derive(Serialize)]
struct MaterialInfo<'a> {
    name: &'a str,
    textures: Vec<TextureInfo<'a>>,
}

#[derive(Serialize)]
struct TextureInfo<'a> {
    role: TextureRole,
    /// `None` for an embedded image.
    file: Option<&'a str>,
    /// Index into the images.
    image: usize,
    #[serde(skip)]
    exact_role: &'static str,
}

impl Command for Info {
    fn request(&self, shared: &Shared) -> Result<Request, String> {
        let flags = self.clone();
        let report_flags = shared.report.clone();
        let needs = Needs { colliders: ColliderUse::Inspects, images: true, ..Needs::default() };
        Ok(Stage::from_fn(ENTRY.name, needs, move |asset, context| flags.describe(asset, context, &report_flags))
            .into())
    }
}

impl Info {
    fn describe(&self, asset: &mut Asset, context: &Context, flags: &ReportFlags) -> mesh_pipeline::Result<Summary> {
        let bytes = Bytes::of(&asset.scene, context.stored_bytes);
        let is_collision_alone =
            asset.scene.has_colliders() && asset.scene.meshes.is_empty() && asset.scene.joints.is_empty();
        let file = Inspected::new(std::mem::take(&mut asset.scene))?;
        let scene = &file.scene;
        let surfaces =
            scene.meshes.iter().enumerate().flat_map(|(mesh, it)| it.surfaces.iter().map(move |it| surface(it, mesh)));
        let surfaces: Vec<SurfaceInfo> = surfaces.collect();
        let total = |count: fn(&SurfaceInfo) -> usize| surfaces.iter().map(count).sum();
        let clips = scene.clips.iter().map(|clip| ClipInfo {
            name: &clip.name,
            duration: clip.duration(),
            frames: clip.frame_count(context.input.read.fps),
            channels: clip.channels.len(),
        });
        let materials = scene.materials.iter().map(|material| {
            let file = |image: usize| Some(&scene.images[image].reference[..]).filter(|file| !file.is_empty());
            let textures = scene.textures_of(material).map(|it| {
                let image = it.image.index();
                TextureInfo { role: it.role, file: file(image), image, exact_role: it.role.name() }
            });
            MaterialInfo { name: &material.name, textures: textures.collect() }
        });
        let tets = mesh_ops::volume::tets::measure(scene);
        let report = Report {
            format: context.source_format.name(),
            version: mesh_io::unigine_version(scene),
            triangles: total(|it| it.triangles),
            lines: total(|it| it.lines),
            points: total(|it| it.points),
            tets: tets.tets,
            volume: tets.volume,
            inverted_tets: tets.inverted,
            flat_tets: tets.flat,
            positions: total(|it| it.positions),
            vertices: total(|it| it.vertices),
            nodes: scene.nodes.len(),
            meshes: scene.meshes.len(),
            size: extent(scene).map(|sides| (sides * scene.space.meters_per_unit.unwrap_or(1.0)).as_vec3().to_array()),
            meters_per_unit: scene.space.meters_per_unit,
            up: scene.space.up.map(|axis| axis.to_string().to_lowercase()),
            draw_calls: if is_collision_alone { 0 } else { draw_calls(scene) },
            bytes,
            images: storage::images(scene),
            bones: bones(scene),
            animations: clips.collect(),
            materials: materials.collect(),
            shapes: &file.shapes,
            compounds: &file.compounds,
            bodies: &file.bodies,
            joints: &file.joints,
            is_collision_alone,
            tree: self.tree.then(|| tree::nodes(scene, self.forward)),
            surfaces,
        };
        let lines = if flags.json { Vec::new() } else { report.lines(flags.verbose) };
        Summary::new(&report, lines)
    }
}

fn surface(surface: &Surface, mesh: usize) -> SurfaceInfo<'_> {
    let count = |topology| if surface.topology == topology { surface.element_count() } else { 0 };
    SurfaceInfo {
        name: &surface.name,
        mesh,
        material: surface.material.map(MaterialId::index),
        triangles: count(Topology::Triangles),
        lines: count(Topology::Lines),
        points: count(Topology::Points),
        tets: count(Topology::Tetrahedra),
        positions: surface.positions.len(),
        vertices: surface.vertex_count(),
        attributes: surface.attribute_names(),
        morphs: surface.morphs.iter().map(|morph| &morph.name[..]).collect(),
    }
}

fn bones(scene: &Scene) -> Vec<BoneInfo<'_>> {
    let bones = scene.bones();
    let mut own = vec![None; scene.nodes.len()];
    let mut above = vec![None; scene.nodes.len()];
    bones.iter().enumerate().for_each(|(bone, &node)| own[node] = Some(bone));
    for node in scene.descend(&scene.roots()) {
        scene.nodes[node].children.iter().for_each(|&child| above[child] = own[node].or(above[node]));
    }
    bones.into_iter().map(|node| BoneInfo { name: &scene.nodes[node].name, parent: above[node] }).collect()
}
