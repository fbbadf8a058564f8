use mesh_core::{MaterialId, Scene, Surface, TextureRole, Topology, counted};
use serde::Serialize;

use super::tree::{self, NodeInfo};
use super::{Entry, Operation, Summary, Writes};
use crate::job::Job;
use crate::terminal::table;
use crate::values;

pub const ENTRY: Entry = Entry::of::<Info>(
    "info",
    Writes::Never,
    "Describe the inputs: surfaces, attributes, morph targets, bones, clips and materials",
    "meshtool info art/ --json",
);

#[derive(clap::Args)]
struct Info {
    /// Also show the nodes, each with its local and world transform and the direction that it faces
    #[arg(long)]
    tree: bool,
    /// The axis of a node that is its front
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
    /// That of the tets.
    volume: f64,
    inverted_tets: usize,
    flat_tets: usize,
    positions: usize,
    vertices: usize,
    nodes: usize,
    meshes: usize,
    surfaces: Vec<SurfaceInfo<'a>>,
    bones: Vec<BoneInfo<'a>>,
    animations: Vec<ClipInfo<'a>>,
    materials: Vec<MaterialInfo<'a>>,
    shapes: &'a [serde_json::Value],
    compounds: &'a [serde_json::Value],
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
}

impl Operation for Info {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let scene = &job.scene;
        let surfaces =
            scene.meshes.iter().enumerate().flat_map(|(mesh, it)| it.surfaces.iter().map(move |it| surface(it, mesh)));
        let surfaces: Vec<SurfaceInfo> = surfaces.collect();
        let total = |count: fn(&SurfaceInfo) -> usize| surfaces.iter().map(count).sum();
        let clips = scene.clips.iter().map(|clip| ClipInfo {
            name: &clip.name,
            duration: clip.duration(),
            frames: clip.frame_count(job.settings.read.fps),
            channels: clip.channels.len(),
        });
        let materials = scene.materials.iter().map(|material| {
            let file = |image: usize| Some(&scene.images[image].reference[..]).filter(|file| !file.is_empty());
            let textures =
                material.textures.iter().map(|it| TextureInfo { role: it.role, file: file(it.image.index()) });
            MaterialInfo { name: &material.name, textures: textures.collect() }
        });
        let tets = mesh_ops::volume::tets::measure(scene);
        let report = Report {
            format: job.from.name(),
            version: mesh_io::Format::version_of(scene),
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
            bones: bones(scene),
            animations: clips.collect(),
            materials: materials.collect(),
            shapes: &job.loaded_shapes.shapes,
            compounds: &job.loaded_shapes.compounds,
            tree: self.tree.then(|| tree::nodes(scene, self.forward)),
            surfaces,
        };
        let lines = match report.shapes {
            _ if job.settings.report.json => Vec::new(),
            [] => report.lines(job.settings.report.verbose),
            shapes => [format!("{}: {}", report.format, counted(shapes.len(), "shape"))]
                .into_iter()
                .chain(job.loaded_shapes.lines.iter().cloned())
                .collect(),
        };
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
    let (mut own, mut above) = (vec![None; scene.nodes.len()], vec![None; scene.nodes.len()]);
    bones.iter().enumerate().for_each(|(bone, &node)| own[node] = Some(bone));
    for node in scene.descend(&scene.roots()) {
        scene.nodes[node].children.iter().for_each(|&child| above[child] = own[node].or(above[node]));
    }
    bones.into_iter().map(|node| BoneInfo { name: &scene.nodes[node].name, parent: above[node] }).collect()
}

fn or_dash(name: &str) -> String {
    if name.is_empty() { "-".to_owned() } else { name.to_owned() }
}

/// Names with commas between them; only the first few unless `all`.
fn listing<'a>(names: impl ExactSizeIterator<Item = &'a str>, all: bool) -> String {
    let shown = if all { usize::MAX } else { 8 };
    let more = (names.len() > shown).then(|| format!("and {} more (-v lists all)", names.len() - shown));
    names.take(shown).map(or_dash).chain(more).collect::<Vec<_>>().join(", ")
}

impl Report<'_> {
    fn lines(&self, verbose: bool) -> Vec<String> {
        let counts = [
            (self.triangles, "triangle"),
            (self.lines, "line"),
            (self.points, "point"),
            (self.positions, "position"),
            (self.vertices, "vertex"),
            (self.meshes, "mesh"),
            (self.nodes, "node"),
        ];
        let counts = counts
            .into_iter()
            .filter(|&(count, noun)| count > 0 || noun == "triangle")
            .map(|(count, noun)| counted(count, noun));
        let format =
            self.version.as_ref().map_or(self.format.to_owned(), |version| format!("{} ({version})", self.format));
        let mut lines = vec![format!("{format}: {}", counts.collect::<Vec<_>>().join(", "))];
        if self.tets > 0 {
            let (tets, volume) = (counted(self.tets, "tet"), self.volume as f32);
            lines.push(format!("{tets} of volume {volume}, {} inverted, {} flat", self.inverted_tets, self.flat_tets));
        }

        if !self.surfaces.is_empty() {
            let heading = ["#", "surface", "triangles", "positions", "vertices", "material", "attributes"]
                .map(str::to_owned)
                .to_vec();
            let rows = self.surfaces.iter().enumerate().map(|(number, surface)| {
                let others = [
                    (surface.lines, "line"),
                    (surface.points, "point"),
                    (surface.tets, "tet"),
                    (surface.morphs.len(), "morph"),
                ];
                let others = others
                    .into_iter()
                    .filter(|&(count, _)| count > 0)
                    .map(|(count, noun)| format!("({})", counted(count, noun)));
                vec![
                    number.to_string(),
                    or_dash(surface.name),
                    surface.triangles.to_string(),
                    surface.positions.to_string(),
                    surface.vertices.to_string(),
                    or_dash(surface.material.map_or("", |material| self.materials[material].name)),
                    surface.attributes.iter().cloned().chain(others).collect::<Vec<_>>().join(" "),
                ]
            });
            lines.extend(table(&[heading].into_iter().chain(rows).collect::<Vec<_>>()));
        }
        let mut morphs: Vec<&[&str]> =
            self.surfaces.iter().map(|it| &it.morphs[..]).filter(|it| !it.is_empty()).collect();
        morphs.dedup();
        for names in morphs {
            lines.push(format!(
                "{}: {}",
                counted(names.len(), "morph target"),
                listing(names.iter().copied(), verbose)
            ));
        }
        if !self.bones.is_empty() {
            lines.push(format!(
                "{}: {}",
                counted(self.bones.len(), "bone"),
                listing(self.bones.iter().map(|it| it.name), verbose)
            ));
        }
        for clip in &self.animations {
            let sizes = format!("{}, {}", counted(clip.frames, "frame"), counted(clip.channels, "channel"));
            lines.push(format!("clip {}: {:.2} s, {sizes}", or_dash(clip.name), clip.duration));
        }
        for material in &self.materials {
            let files = listing(material.textures.iter().map(|texture| texture.file.unwrap_or("(embedded)")), verbose);
            lines.push(format!(
                "material {}{}{files}",
                or_dash(material.name),
                if files.is_empty() { "" } else { ": " }
            ));
        }
        lines.extend(self.tree.iter().flatten().flat_map(NodeInfo::lines));
        lines
    }
}
