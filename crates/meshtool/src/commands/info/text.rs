//! The report of `info` as text.

use mesh_core::counted;

use super::Report;
use super::storage::image_table;
use super::tree::NodeInfo;
use crate::text::robots::robot_lines;
use crate::text::shapes::{body_line, compound_line, shape_line};
use crate::text::terminal::table;
use crate::text::wording::nonzero_counts;

/// Without `--verbose`, a list shows this many names.
const SHOWN_NAMES: usize = 8;

fn or_dash(name: &str) -> String {
    if name.is_empty() { "-".to_owned() } else { name.to_owned() }
}

/// Names with commas between them; only the first few unless `all`.
fn listing<'a>(names: impl ExactSizeIterator<Item = &'a str>, all: bool) -> String {
    let count = names.len();
    let mut shown: Vec<String> = names.take(if all { count } else { SHOWN_NAMES }).map(or_dash).collect();
    if shown.len() < count {
        shown.push(format!("and {} more (-v lists all)", count - shown.len()));
    }
    shown.join(", ")
}

impl Report<'_> {
    pub fn lines(&self, verbose: bool) -> Vec<String> {
        let mut lines = if self.is_collision_alone {
            let totals = format!("{}: {}", self.format, counted(self.shapes.len(), "shape"));
            [totals].into_iter().chain(self.size_line()).collect()
        } else {
            self.scene_lines(verbose)
        };
        if !self.joints.is_empty() {
            lines.extend(robot_lines(self.bodies, self.joints, self.shapes, verbose));
            return lines;
        }
        lines.extend(self.shapes.iter().map(shape_line));
        lines.extend(self.compounds.iter().map(|it| compound_line(it, &mesh_core::counted(it.shapes.len(), "hull"))));
        lines.extend(self.bodies.iter().map(body_line));
        lines
    }

    fn scene_lines(&self, verbose: bool) -> Vec<String> {
        let mut lines = vec![self.totals()];
        lines.extend(self.size_line());
        lines.push(self.bytes.line());
        if self.tets > 0 {
            let tets = counted(self.tets, "tet");
            let volume = self.volume as f32;
            lines.push(format!("{tets} of volume {volume}, {} inverted, {} flat", self.inverted_tets, self.flat_tets));
        }
        if !self.surfaces.is_empty() {
            lines.extend(self.surface_table());
        }
        let mut morph_lists: Vec<&[&str]> = self.surfaces.iter().map(|surface| &surface.morphs[..]).collect();
        morph_lists.retain(|names| !names.is_empty());
        morph_lists.dedup();
        for names in morph_lists {
            lines.push(format!(
                "{}: {}",
                counted(names.len(), "morph target"),
                listing(names.iter().copied(), verbose)
            ));
        }
        if !self.bones.is_empty() {
            let names = listing(self.bones.iter().map(|bone| bone.name), verbose);
            lines.push(format!("{}: {names}", counted(self.bones.len(), "bone")));
        }
        for clip in &self.animations {
            let sizes = format!("{}, {}", counted(clip.frames, "frame"), counted(clip.channels, "channel"));
            lines.push(format!("clip {}: {:.2} s, {sizes}", or_dash(clip.name), clip.duration));
        }
        for material in &self.materials {
            let slots = material.textures.iter().map(|texture| format!("{} #{}", texture.exact_role, texture.image));
            let files = Vec::from_iter(slots).join(", ");
            let separator = if files.is_empty() { "" } else { ": " };
            lines.push(format!("material {}{separator}{files}", or_dash(material.name)));
        }
        if !self.images.is_empty() {
            lines.extend(image_table(&self.images));
        }
        lines.extend(self.tree.iter().flatten().flat_map(NodeInfo::lines));
        lines
    }

    fn totals(&self) -> String {
        let mut counts = vec![counted(self.triangles, "triangle")];
        counts.extend(nonzero_counts([
            (self.lines, "line"),
            (self.points, "point"),
            (self.positions, "position"),
            (self.vertices, "vertex"),
            (self.meshes, "mesh"),
            (self.nodes, "node"),
            (self.draw_calls, "draw call"),
        ]));
        let version = self.version.as_ref().map_or(String::new(), |version| format!(" ({version})"));
        format!("{}{version}: {}", self.format, counts.join(", "))
    }

    fn size_line(&self) -> Option<String> {
        let four_digits = |number: f64| format!("{number:.3e}").parse().unwrap_or(number).to_string();
        let sides = self.size?.map(|side| four_digits(side.into())).join(" x ");
        let unit = match self.meters_per_unit {
            Some(1.0) => "m".to_owned(),
            Some(unit) => format!("m, in units of {} m", four_digits(unit)),
            None => "in a unit that the file does not state".to_owned(),
        };
        let up = self.up.as_ref().map_or(String::new(), |axis| format!(", with {} up", axis.to_uppercase()));
        Some(format!("size: {sides} {unit}{up}"))
    }

    fn surface_table(&self) -> Vec<String> {
        let heading = ["#", "surface", "triangles", "positions", "vertices", "material", "attributes"];
        let mut rows = vec![heading.map(str::to_owned).to_vec()];
        for (index, surface) in self.surfaces.iter().enumerate() {
            let counts = [
                (surface.lines, "line"),
                (surface.points, "point"),
                (surface.tets, "tet"),
                (surface.morphs.len(), "morph"),
            ];
            let mut attributes = surface.attributes.clone();
            attributes.extend(nonzero_counts(counts).map(|count| format!("({count})")));
            rows.push(vec![
                index.to_string(),
                or_dash(surface.name),
                surface.triangles.to_string(),
                surface.positions.to_string(),
                surface.vertices.to_string(),
                or_dash(surface.material.map_or("", |material| self.materials[material].name)),
                attributes.join(" "),
            ]);
        }
        table(&rows)
    }
}
