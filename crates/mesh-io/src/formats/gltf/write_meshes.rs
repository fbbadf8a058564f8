//! Meshes: each surface becomes a primitive.

use bytemuck::Pod;
use mesh_core::glam::{Vec2, Vec3, Vec4};
use mesh_core::{Attribute, Code, Component, Mesh, Morph, Stream, Surface, Warnings, Weights};
use mesh_geom::unit_codes;
use serde_json::Value;

use super::accessors::Kind;
use super::carried::{Original, Primitive, patchable, set_user_properties};
use super::extensions::{self, NGONS};
use super::json::{Object, Patch, number};
use super::modes::{self, Mode};
use super::pack::{Packer, Usage};
use super::read_meshes::target_names;
use super::variants;

pub fn mesh(mesh: &Mesh, packer: &mut Packer, warnings: &mut Warnings) -> Object {
    let old = &*Original::json(&mesh.carried);
    let mut json = patchable(old);
    json.set_name(&mesh.name);
    set_user_properties(&mut json, &mesh.carried);
    // Every primitive of a mesh must have the same number of targets.
    let morphs = mesh.morphs();
    let primitives = mesh.surfaces.iter().map(|surface| primitive(surface, mesh, morphs.len(), packer, warnings));
    json.set_list("primitives", primitives);

    let weight_count = if mesh.morph_weights.is_empty() { 0 } else { morphs.len() };
    let weights = (0..weight_count).map(|morph| number(mesh.morph_weights.get(morph).copied().unwrap_or(0.0)));
    json.set_list("weights", weights);
    let old_names = target_names(old, &old["primitives"][0]);
    let old_name = |morph: usize| old_names.get(morph).and_then(Value::as_str).unwrap_or_default();
    if old_names.len() > morphs.len() || morphs.iter().enumerate().any(|(index, morph)| morph.name != old_name(index)) {
        json.within_extras(|extras| extras.set_list("targetNames", morphs.iter().map(|morph| &morph.name[..])));
    }
    json
}

fn primitive(
    surface: &Surface,
    mesh: &Mesh,
    morph_count: usize,
    packer: &mut Packer,
    warnings: &mut Warnings,
) -> Object {
    let original = surface.carried.get::<Primitive>();
    let old = &*original.map(|original| original.json.value()).unwrap_or_default();
    let mut json = patchable(old);
    json.set("attributes", attributes(surface, &old["attributes"], packer));

    // A strip, or a list without indices, is written as it came while it still says the same.
    let unchanged = original.filter(|it| {
        modes::topology(it.mode) == surface.topology && modes::to_list(it.mode, &it.indices) == surface.position_indices
    });
    let (mode, indices) = match unchanged.filter(|it| it.indices.len() <= surface.position_indices.len()) {
        Some(original) => (original.mode, &original.indices),
        None => (modes::list_mode(surface.topology), &surface.position_indices),
    };
    let came_without_indices = original.is_some() && old.get("indices").is_none();
    let implied =
        (came_without_indices || packer.compact) && indices.iter().copied().eq(0..surface.positions.len() as u32);
    json.set_or_remove(
        "indices",
        (!implied).then(|| index_accessor(indices, mode, surface.positions.len(), &old["indices"], packer)),
    );
    json.set_or_remove("mode", (mode != Mode::Triangles || old.get("mode").is_some()).then(|| mode.as_gl_enum()));
    json.set_id("material", surface.material);
    variants::put_mappings(&mut json, &surface.variants);

    let no_morph = Morph::default();
    let target =
        |index: usize| morph(surface.morphs.get(index).unwrap_or(&no_morph), surface, &old["targets"][index], packer);
    json.set_list("targets", (0..morph_count).map(target));

    json.within("extensions", |all| {
        all.retain(|name, _| !extensions::is_encoding(name) && (name != NGONS || unchanged.is_some()))
    });
    if let Some(positions) = original.and_then(|original| original.positions.as_ref())
        && (unchanged.is_none() || *positions != surface.positions)
    {
        let message = "its geometry changed, and an extension on it that is not understood may no longer fit";
        warnings.add_at(Code::Suspicious, format!("surface '{}'", surface.name), message);
    }
    // Primitives have no names of their own.
    let default_name = match original {
        Some(original) if mesh.name.is_empty() => &original.default_name,
        _ => &mesh.name,
    };
    if surface.name != *default_name || old["extras"]["name"].is_string() {
        json.within_extras(|extras| extras.set_name(&surface.name));
    }
    json
}

fn index_accessor(indices: &Stream<u32>, mode: Mode, vertex_count: usize, old: &Value, packer: &mut Packer) -> usize {
    let usage = if mode == Mode::Triangles { Usage::Triangles } else { Usage::Indices };
    // The largest value of a type restarts a strip, so it may not be an index.
    if vertex_count <= usize::from(u16::MAX) {
        packer.accessor(&indices.map(|index| index as u16), Kind::plain(Component::U16, 1), usage, old)
    } else {
        packer.accessor(indices, Kind::plain(Component::U32, 1), usage, old)
    }
}

/// An object of attribute names and accessor numbers.
struct AttributeList<'l, 'p> {
    json: Object,
    old: &'l Value,
    /// Whether the attributes are those of a morph target.
    are_offsets: bool,
    packer: &'l mut Packer<'p>,
}

impl AttributeList<'_, '_> {
    fn usage(&self, name: &str) -> Usage {
        match (name, self.are_offsets && self.packer.compact) {
            ("POSITION", false) => Usage::Positions,
            ("POSITION", true) => Usage::PositionOffsets,
            (_, false) => Usage::Attribute,
            (_, true) => Usage::Offsets,
        }
    }

    /// Adds rows of `width` floats as normalised 8-bit or 16-bit integers, if the file is to be compact and one of
    /// those holds them all. Returns whether it did.
    fn as_fractions(&mut self, name: &str, floats: &[f32], width: usize) -> bool {
        /// Dividing weights by their sum moves them by less than this.
        const ROUNDING: f32 = 3.0 * f32::EPSILON;
        if !self.packer.compact {
            return false;
        }
        let fits = |steps: f32| {
            floats.iter().all(|&it| ((it * steps).round().clamp(0.0, steps) / steps - it).abs() <= ROUNDING)
        };
        let kind = |component| Kind { normalized: true, ..Kind::plain(component, width) };
        // A row is padded to four bytes, so two bytes would save nothing.
        if width > 2 && fits(255.0) {
            self.add(name, &floats.iter().map(|it| (it * 255.0).round() as u8).collect(), kind(Component::U8));
        } else if fits(65535.0) {
            self.add(name, &floats.iter().map(|it| (it * 65535.0).round() as u16).collect(), kind(Component::U16));
        } else {
            return false;
        }
        true
    }

    fn add<T: Pod>(&mut self, name: &str, values: &Stream<T>, kind: Kind) {
        if !values.is_empty() {
            let usage = self.usage(name);
            self.json.set(name, self.packer.accessor(values, kind, usage, &self.old[name]));
        }
    }

    fn floats<T: Pod>(&mut self, name: &str, values: &Stream<T>) {
        self.add(name, values, Kind::plain(Component::F32, size_of::<T>() / 4));
    }

    /// Adds floats in the integer type that the attribute had, if that is to be kept, and returns whether it did.
    fn in_old_type<T: Pod>(&mut self, name: &str, values: &Stream<T>, unit_lanes: usize) -> bool {
        let kind = Kind::plain(Component::F32, size_of::<T>() / 4);
        let usage = self.usage(name);
        let number = if values.is_empty() {
            None
        } else {
            self.packer.in_old_type(values, kind, usage, &self.old[name], unit_lanes)
        };
        self.json.set_or_remove(name, number);
        number.is_some()
    }

    fn positions(&mut self, positions: &Stream<Vec3>) {
        if self.in_old_type("POSITION", positions, 0) {
            return;
        }
        let narrow = |position: Vec3| position.to_array().map(|it| it as i16);
        let was_quantized = self.packer.was_quantized(&self.old["POSITION"]);
        if (self.packer.quantize || was_quantized)
            && positions.iter().all(|&it| narrow(it).map(f32::from) == it.to_array())
        {
            self.add("POSITION", &positions.map(narrow), Kind::plain(Component::I16, 3));
        } else {
            self.floats("POSITION", positions);
        }
    }

    fn directions<T: Pod + Send + Sync, const N: usize>(
        &mut self,
        name: &str,
        values: &Stream<T>,
        parts: fn(&T) -> [f32; N],
    ) {
        if !self.packer.quantize && self.in_old_type(name, values, 3) {
            return;
        }
        if self.packer.uses_filters()
            && let Some(narrow) = rounded_directions(values.map(|value| parts(&value)))
        {
            self.packer.needs_quantization |= !narrow.is_empty();
            self.add(name, &narrow, Kind { normalized: true, ..Kind::plain(Component::I8, N) });
        } else if self.packer.quantize {
            let narrow = values.map(|value| parts(&value).map(|part| (part * 127.0).round() as i8));
            self.add(name, &narrow, Kind { normalized: true, ..Kind::plain(Component::I8, N) });
        } else {
            self.floats(name, values);
        }
    }

    /// Tiled UVs stay floats.
    fn uvs(&mut self, name: &str, uvs: &Stream<Vec2>) {
        if self.packer.quantize && uvs.iter().all(|uv| uv.clamp(Vec2::ZERO, Vec2::ONE) == *uv) {
            let narrow = uvs.map(|uv| (uv * 65535.0).round().to_array().map(|it| it as u16));
            self.add(name, &narrow, Kind { normalized: true, ..Kind::plain(Component::U16, 2) });
        } else if self.packer.uses_filters() || !self.as_fractions(name, bytemuck::cast_slice(uvs), 2) {
            self.floats(name, uvs);
        }
    }

    fn custom(&mut self, attributes: &[Attribute]) {
        for rows in attributes {
            self.add(&rows.name, &rows.data, Kind::of(rows));
        }
    }

    /// In the smallest type that holds every value exactly.
    fn colors(&mut self, name: &str, colors: &Stream<Vec4>, morphed_width: Option<usize>) {
        let fits = |steps: f32| {
            colors.iter().all(|&color| (color * steps).round().clamp(Vec4::ZERO, Vec4::splat(steps)) / steps == color)
        };
        let fractions = |component| Kind { normalized: true, ..Kind::plain(component, 4) };
        let width = morphed_width.unwrap_or(if colors.iter().all(|color| color.w == 1.0) { 3 } else { 4 });
        if morphed_width.is_none() && fits(255.0) {
            self.add(
                name,
                &colors.map(|color| (color * 255.0).round().to_array().map(|it| it as u8)),
                fractions(Component::U8),
            );
        } else if morphed_width.is_none() && fits(65535.0) {
            self.add(
                name,
                &colors.map(|color| (color * 65535.0).round().to_array().map(|it| it as u16)),
                fractions(Component::U16),
            );
        } else if width == 3 {
            self.floats(name, &colors.map(Vec4::truncate));
        } else {
            self.floats(name, colors);
        }
    }

    fn weights(&mut self, weights: &Weights) {
        fn four<T: Copy + Default>(rows: &[T], width: usize, set: usize) -> Stream<[T; 4]> {
            rows.chunks_exact(width)
                .map(|row| [0, 1, 2, 3].map(|slot| row.get(4 * set + slot).copied().unwrap_or_default()))
                .collect()
        }
        for set in 0..weights.per_position.div_ceil(4) {
            let name = format!("JOINTS_{set}");
            let joints = four(&weights.bones, weights.per_position, set);
            if joints.as_flattened().iter().all(|&joint| joint <= u8::MAX.into()) {
                self.add(&name, &joints.map(|four| four.map(|joint| joint as u8)), Kind::plain(Component::U8, 4));
            } else {
                self.add(&name, &joints, Kind::plain(Component::U16, 4));
            }
            let name = format!("WEIGHTS_{set}");
            let values = four(&weights.values, weights.per_position, set);
            if !self.as_fractions(&name, values.as_flattened(), 4) {
                self.floats(&name, &values);
            }
        }
    }
}

/// Normals or tangents as the 8-bit integers that the octahedral filter makes, if they were rounded to those.
fn rounded_directions<const N: usize>(rows: Stream<[f32; N]>) -> Option<Stream<[i8; N]>> {
    /// Scaling to unit length moves a direction by less than this.
    const ROUNDING: f64 = 1e-6;
    let narrow = rows.map(|row| {
        let direction = Vec3::from_slice(&row).as_dvec3();
        let (_, decoded) = unit_codes::encode_direction(direction);
        let narrow = |lane: usize| if lane < 3 { decoded[lane] as i8 } else { (row[lane].signum() * 127.0) as i8 };
        unit_codes::unit_direction(decoded).abs_diff_eq(direction, ROUNDING).then(|| std::array::from_fn(narrow))
    });
    narrow.iter().copied().collect()
}

fn attributes(surface: &Surface, old: &Value, packer: &mut Packer) -> Object {
    let mut list = AttributeList { json: Object::new(), old, are_offsets: false, packer };
    list.positions(&surface.positions);
    list.directions("NORMAL", &surface.normals, Vec3::to_array);
    list.directions("TANGENT", &surface.tangents, Vec4::to_array);
    for (set, uvs) in surface.uv_sets.iter().enumerate() {
        list.uvs(&format!("TEXCOORD_{set}"), uvs);
    }
    for (set, colors) in surface.color_sets.iter().enumerate() {
        let name = format!("COLOR_{set}");
        let offsets = surface.morphs.iter().flat_map(|morph| &morph.custom).find(|offsets| offsets.name == name);
        list.colors(&name, colors, offsets.map(|offsets| offsets.shape.width()));
    }
    if let Some(weights) = &surface.weights {
        list.weights(weights);
    }
    list.custom(&surface.custom);
    list.json
}

fn morph(morph: &Morph, surface: &Surface, old: &Value, packer: &mut Packer) -> Object {
    let mut list = AttributeList { json: Object::new(), old, are_offsets: true, packer };
    list.positions(&morph.positions);
    list.floats("NORMAL", &morph.normals);
    list.floats("TANGENT", &morph.tangents);
    list.custom(&morph.custom);
    if list.json.is_empty() {
        list.floats("POSITION", &vec![Vec3::ZERO; surface.positions.len()].into());
    }
    list.json
}
