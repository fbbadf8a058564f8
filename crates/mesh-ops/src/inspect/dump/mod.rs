//! A scene as stable, rounded lines of text, for snapshots and for version control.
//!
//! Objects and rows keep the order of their file. `docs/comparing.md` has the grammar.

mod materials;
mod meshes;
mod nodes;
pub(crate) mod rounding;
mod text;

use mesh_core::{Carried, Scene};
use mesh_geom::parallel::Jobs;

pub use materials::forget_side_files;
pub use text::quoted;

use text::{Spread, Text};

/// How much to print.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Significant digits of a row's size, from 1 to 9.
    pub digits: u8,
    /// Whether each stream is one line, with a checksum of the lines that it would have had.
    pub summary: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { digits: 6, summary: false }
    }
}

/// What a collision shape has besides the triangles that show it.
#[derive(Clone, Debug)]
pub struct Shape {
    /// Such as `convex`.
    pub kind: &'static str,
    /// What it is called; empty if nothing.
    pub name: String,
    /// Its sizes and mass properties, each with its label.
    pub properties: Vec<(&'static str, Vec<f64>)>,
}

/// Names what only the source's format understands.
fn extras(text: &mut Text, depth: usize, carried: &Carried) {
    carried.lost_in("").iter().for_each(|extra| text.line(depth, format_args!("extra: {}", quoted(extra))));
}

/// The text of `scene`, and of the collision `shapes` that it shows, in pieces of whole lines.
pub fn dump(scene: &Scene, shapes: &[Shape], options: &Options) -> Vec<String> {
    let mut text = Text::new(options);
    let surfaces: Vec<_> = scene.surfaces().collect();
    let spreads: Vec<Spread> = surfaces.iter().par_map(|surface| Spread::of(&surface.positions)).collect();
    let (sizes, firsts) = (nodes::Sizes::of(scene, &spreads), scene.first_surfaces());

    let (nodes, triangles) = (scene.nodes.len(), scene.triangle_count());
    text.line(0, format_args!("model: nodes {nodes} surfaces {} triangles {triangles}", surfaces.len()));
    extras(&mut text, 1, &scene.carried);
    for (number, set) in scene.root_sets.entries() {
        let shown = if Some(number) == scene.shown_root_set() { " shown" } else { "" };
        text.line(0, format_args!("scene {number} {}{shown}", quoted(&set.name)));
        set.nodes.iter().for_each(|node| text.line(1, format_args!("root: {node}")));
    }
    for (number, shape) in shapes.iter().enumerate() {
        text.line(0, format_args!("shape {number} {} {}", quoted(&shape.name), shape.kind));
        for (label, row) in &shape.properties {
            // A centre is rounded as the positions are.
            let size = firsts.get(number).and_then(|&first| spreads.get(first)).filter(|_| *label == "center-of-mass");
            text.numbers(1, label, row, size.map_or(0.0, |spread| spread.size));
        }
    }
    scene
        .parents()
        .into_iter()
        .enumerate()
        .for_each(|(node, parent)| nodes::node(&mut text, scene, node, parent, &sizes));
    scene.materials.iter().enumerate().for_each(|(number, it)| materials::material(&mut text, scene, number, it));
    scene.images.iter().enumerate().for_each(|(number, image)| materials::image(&mut text, number, image));
    scene.skins.iter().enumerate().for_each(|(number, skin)| nodes::skin(&mut text, scene, number, skin, &sizes));
    for (number, (mesh, &first)) in scene.meshes.iter().zip(&firsts).enumerate() {
        meshes::mesh(&mut text, number, mesh, first, &spreads[first..]);
    }
    scene.clips.iter().enumerate().for_each(|(number, clip)| nodes::clip(&mut text, scene, number, clip, &sizes));
    text.pieces
}
