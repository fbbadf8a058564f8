//! A scene as stable, rounded lines of text, for snapshots and for version control.
//!
//! Objects and rows keep the order of their file. The command's help has the grammar.

mod materials;
mod meshes;
mod nodes;
pub(crate) mod rounding;
mod text;

use mesh_core::{Carried, Scene};
use mesh_geom::parallel::Jobs;

pub use materials::forget_side_files;
pub use text::quoted;

use crate::inspect::robot::{PLACES, Part};
use text::{Spread, Text};

/// How much to print.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Significant digits, from 1 to 9, counted from the largest number in a row.
    pub digits: u8,
    /// Whether to print each attribute as one line, with a checksum of its rows.
    pub summary: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { digits: 6, summary: false }
    }
}

/// The data of a collision shape, apart from the triangles that display it.
#[derive(Clone, Debug)]
pub struct Shape {
    /// The kind of shape, such as `convex`.
    pub kind: &'static str,
    /// The shape's name; may be empty.
    pub name: String,
    /// Its sizes and mass properties, each with its label.
    pub properties: Vec<(&'static str, Vec<f64>)>,
}

/// Lists the format-specific data that an object carries.
fn extras(text: &mut Text, depth: usize, carried: &Carried) {
    for extra in carried.lost_in("") {
        text.line(depth, format_args!("extra: {}", quoted(&extra)));
    }
}

/// The dump of `scene`, its collision `shapes` and the parts of its `robot`, as pieces of text that each hold whole lines.
pub fn dump(scene: &Scene, shapes: &[Shape], robot: &[Part], options: &Options) -> Vec<String> {
    let mut text = Text::new(options);
    let surfaces: Vec<_> = scene.surfaces().collect();
    let spreads: Vec<Spread> = surfaces.iter().par_map(|surface| Spread::of(&surface.positions)).collect();
    let sizes = nodes::Sizes::of(scene, &spreads);
    let firsts = scene.first_surfaces();

    let nodes = scene.nodes.len();
    let triangles = scene.triangle_count();
    text.line(0, format_args!("model: nodes {nodes} surfaces {} triangles {triangles}", surfaces.len()));
    extras(&mut text, 1, &scene.carried);
    for (number, set) in scene.root_sets.entries() {
        let shown = if Some(number) == scene.shown_root_set() { " shown" } else { "" };
        text.line(0, format_args!("scene {number} {}{shown}", quoted(&set.name)));
        for node in &set.nodes {
            text.line(1, format_args!("root: {node}"));
        }
    }
    for (number, shape) in shapes.iter().enumerate() {
        text.line(0, format_args!("shape {number} {} {}", quoted(&shape.name), shape.kind));
        for (label, row) in &shape.properties {
            // A centre of mass is rounded like the shape's positions.
            let spread = firsts.get(number).and_then(|&first| spreads.get(first));
            let size = match spread {
                Some(spread) if *label == "center-of-mass" => spread.size,
                _ => 0.0,
            };
            text.numbers(1, label, row, size);
        }
    }
    let origins = robot.iter().flat_map(|part| &part.numbers).filter(|(label, _)| *label == "origin");
    let robot_size = rounding::magnitude(origins.flat_map(|(_, origin)| origin.iter().copied()));
    for part in robot {
        text.line(0, format_args!("{} {}", part.noun, quoted(&part.name)));
        for (label, word) in &part.words {
            text.line(1, format_args!("{label}: {}", quoted(word)));
        }
        for (label, row) in &part.numbers {
            text.numbers(1, label, row, if PLACES.contains(label) { robot_size } else { 0.0 });
        }
    }
    for (node, parent) in scene.parents().into_iter().enumerate() {
        nodes::node(&mut text, scene, node, parent, &sizes);
    }
    for (number, material) in scene.materials.iter().enumerate() {
        materials::material(&mut text, scene, number, material);
    }
    for (number, image) in scene.images.iter().enumerate() {
        materials::image(&mut text, number, image);
    }
    for (number, skin) in scene.skins.iter().enumerate() {
        nodes::skin(&mut text, scene, number, skin, &sizes);
    }
    for (number, (mesh, &first)) in scene.meshes.iter().zip(&firsts).enumerate() {
        meshes::mesh(&mut text, number, mesh, first, &spreads[first..]);
    }
    for (number, clip) in scene.clips.iter().enumerate() {
        nodes::clip(&mut text, scene, number, clip, &sizes);
    }
    text.pieces
}
