//! Meshes: each primitive becomes a surface.

use std::cell::LazyCell;

use bytemuck::Pod;
use foldhash::HashMap;
use mesh_core::glam::{Vec3, Vec4};
use mesh_core::{
    Attribute, Carried, Code, Component, Material, MaterialId, Mesh, Morph, Shape, Stream, Surface, Warnings, Weights,
};
use serde_json::Value;

use super::accessors::Accessors;
use super::carried::{Original, Primitive};
use super::extensions::ExtensionScan;
use super::json::{At, index_in, items_of};
use super::modes::{self, MODES};
use super::packed::{Json, Packed};
use super::{draco, extensions, variants};
use crate::{Error, ErrorKind, ReadOptions, Result};

/// An attribute with a higher set number is taken for a custom one.
const MOST_SETS: usize = 64;

/// The `mode` of a primitive that states none: a list of triangles.
const DEFAULT_MODE: usize = 4;

/// The size of a bone index and its weight.
const BYTES_PER_INFLUENCE: usize = size_of::<u16>() + size_of::<f32>();

pub fn meshes(
    file: &Json,
    materials: &[Material],
    accessors: &mut Accessors,
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Result<Vec<Mesh>> {
    let node_names = LazyCell::new(|| {
        let mut names = HashMap::default();
        for node in file.list("nodes").items.iter().rev().map(Packed::value) {
            names.extend(index_in(&node, "mesh").zip(node["name"].as_str().map(str::to_owned)));
        }
        names
    });
    let root = &At::root(&file.root);
    let mut reader = Reader { root, accessors, options, warnings, weights: HashMap::default() };
    let list = file.list("meshes");
    let mut meshes = Vec::with_capacity(list.len());
    for number in 0..list.len() {
        let item = list.get(number);
        let json = item.at();
        json.object()?;
        let mut surfaces = Vec::with_capacity(json.count("primitives"));
        for primitive in json.items("primitives")? {
            let material = primitive.index_at("material", materials.len())?;
            let is_given = |name: &&str| !name.is_empty();
            let default_name = (json.value["name"].as_str().filter(is_given))
                .or_else(|| node_names.get(&number).map(String::as_str).filter(is_given))
                .unwrap_or_else(|| material.map_or("", |it| &materials[it].name));
            let mut surface =
                Surface { material: material.map(MaterialId), ..reader.surface(&primitive, default_name)? };
            for (morph, name) in surface.morphs.iter_mut().zip(target_names(json.value, primitive.value)) {
                morph.name = name.as_str().unwrap_or_default().to_owned();
            }
            // One long name may be repeated for any number of primitives.
            let morph_names: usize = surface.morphs.iter().map(|morph| morph.name.len()).sum();
            reader.spend(&primitive, 2 * default_name.len() + morph_names, 1)?;
            surfaces.push(surface);
        }
        let carried = Original::carry(number, json.value);
        meshes.push(Mesh { name: json.name(), surfaces, morph_weights: json.numbers("weights")?, carried });
    }
    Ok(meshes)
}

/// By convention the names are in the mesh's extras, or else the primitive's.
pub fn target_names<'a>(mesh: &'a Value, primitive: &'a Value) -> &'a [Value] {
    items_of(mesh["extras"].get("targetNames").unwrap_or(&primitive["extras"]["targetNames"]))
}

/// The number in a name such as `TEXCOORD_1`.
fn set_number(name: &str, prefix: &str) -> Option<usize> {
    name.strip_prefix(prefix)?.parse().ok().filter(|&set| set < MOST_SETS)
}

fn put_set<T>(sets: &mut Vec<Stream<T>>, set: usize, values: Stream<T>) {
    sets.reserve_exact((set + 1).saturating_sub(sets.len()));
    sets.resize(sets.len().max(set + 1), Stream::default());
    sets[set] = values;
}

struct Reader<'r, 'a> {
    root: &'r At<'r>,
    accessors: &'r mut Accessors<'a>,
    options: &'r ReadOptions,
    warnings: &'r mut Warnings,
    /// By the accessors that they were made from, so that primitives go on sharing them.
    weights: HashMap<Vec<usize>, Weights>,
}

impl Reader<'_, '_> {
    fn surface(&mut self, primitive: &At, default_name: &str) -> Result<Surface> {
        let attributes = primitive.need("attributes")?;
        let mut mode = MODES[primitive.index_at("mode", MODES.len())?.unwrap_or(DEFAULT_MODE)];
        if primitive.extension(extensions::DRACO).is_some() {
            self.decompress(primitive, &attributes)?;
            mode = modes::list_mode(modes::topology(mode));
        } else if let Some(positions) = attributes.get("POSITION") {
            self.require_stored(&positions)?;
            for reference in [Some(positions), primitive.get("indices")].iter().flatten() {
                self.spend_on_unstored(reference)?;
            }
        }

        let name = primitive.value["extras"]["name"].as_str().unwrap_or(default_name).to_owned();
        let mut surface = Surface { name, topology: modes::topology(mode), ..Surface::default() };
        let mut indices = Stream::default();
        if attributes.get("POSITION").is_some() {
            let stored = primitive.get("indices").map(|reference| self.accessors.indices(&reference)).transpose()?;
            self.accessors.rows_needed = stored.as_ref().map_or(usize::MAX, |indices| indices.len());
            self.attributes(&attributes, &mut surface)?;
            for target in primitive.items("targets")? {
                surface.morphs.push(self.morph(&target)?);
            }
            self.accessors.rows_needed = usize::MAX;
            let count = surface.positions.len();
            indices = match stored {
                Some(indices) => indices,
                None => self.spend(primitive, count, size_of::<u32>()).map(|()| (0..count as u32).collect())?,
            };
        }
        if mode != modes::list_mode(surface.topology) {
            self.spend(primitive, indices.len(), surface.topology.corners() * size_of::<u32>())?;
        }
        surface.position_indices = modes::to_list(mode, &indices);
        if surface.position_indices.len() < indices.len() {
            self.warnings.add_at(
                Code::IgnoredInput,
                &primitive.path,
                "the last indices make no whole line or triangle",
            );
        }
        surface.validate().map_err(|cause| primitive.error(cause))?;

        let watched = !ExtensionScan::of(primitive.value).extensions.iter().all(|name| extensions::is_understood(name));
        let positions = watched.then(|| surface.positions.clone());
        let mut json = primitive.value.clone();
        surface.variants = variants::take_mappings(&mut json, self.root.value);
        surface.carried = Carried::new(Primitive {
            json: json.into(),
            default_name: default_name.to_owned(),
            mode,
            indices,
            positions,
        });
        Ok(surface)
    }

    fn finite<T: Pod + Sync>(&mut self, reference: &At, narrower: &[usize]) -> Result<Stream<T>> {
        if self.options.keep_non_finite {
            self.accessors.floats(reference, narrower, 0.0)
        } else {
            self.accessors.finite(reference, narrower)
        }
    }

    fn spend(&self, user: &At, count: usize, size: usize) -> Result<()> {
        self.accessors.buffers.budget.spend(count, size).map(drop).map_err(|error| error.at(&user.path))
    }

    /// Positions or indices that are nearly all zeros make no real mesh, so they count as what operations take for
    /// them.
    fn spend_on_unstored(&self, reference: &At) -> Result<()> {
        const BYTES_PER_ROW: usize = 256;
        match self.accessors.json(reference)?.at() {
            accessor if accessor.get("bufferView").is_some() || self.accessors.is_read(reference)? => Ok(()),
            accessor => self.spend(&accessor, accessor.need("count")?.size()?, BYTES_PER_ROW),
        }
    }

    /// An accessor with no data means zeros, unless an unknown compression was meant to fill it.
    fn require_stored(&self, reference: &At) -> Result<()> {
        let accessor = self.accessors.json(reference)?;
        let accessor = accessor.at();
        let mut required = items_of(&self.root.value["extensionsRequired"]).iter().filter_map(Value::as_str);
        match required.find(|name| !extensions::is_understood(name)) {
            Some(name) if accessor.get("bufferView").is_none() && accessor.get("sparse").is_none() => {
                Err(Error::new(ErrorKind::Unsupported, format!("the positions need {name}, which is not read"))
                    .at(&accessor.path))
            }
            _ => Ok(()),
        }
    }

    fn decompress(&mut self, primitive: &At, attributes: &At) -> Result<()> {
        let extension = primitive.need("extensions")?.need(extensions::DRACO)?;
        let buffers = &self.accessors.buffers;
        let view = buffers.view(extension.need("bufferView")?.index(buffers.view_count())?)?;
        let decoded = draco::Decoded::new(extension, &view.bytes()?, &buffers.budget)?;
        for (name, reference) in attributes.members()? {
            let normalized = self.accessors.json(&reference)?.value["normalized"] == true;
            if let Some(rows) = decoded.attribute(name, normalized, &self.accessors.buffers.budget)? {
                self.accessors.supply(&reference, rows)?;
            }
        }
        if let Some(reference) = primitive.get("indices") {
            let data = bytemuck::cast_slice(&decoded.indices()).to_vec().into();
            let rows = Attribute {
                name: String::new(),
                component: Component::U32,
                shape: Shape::Vector(1),
                normalized: false,
                data,
            };
            self.accessors.supply(&reference, rows)?;
        }
        self.weights.clear();
        Ok(())
    }

    fn attributes(&mut self, attributes: &At, surface: &mut Surface) -> Result<()> {
        let mut weight_sets = Vec::new();
        for (name, reference) in attributes.members()? {
            // As floats, directions must have unit length, which quantised ones only come near.
            let quantized = self.accessors.kind(&reference)?.component != Component::F32;
            let partner = |set: Option<usize>, prefix: &str| attributes.get(&format!("{prefix}{}", set?));
            if name == "POSITION" {
                surface.positions = self.finite(&reference, &[])?;
            } else if name == "NORMAL" {
                surface.normals = self.accessors.floats(&reference, &[], 0.0)?;
                if quantized {
                    self.spend(&reference, surface.normals.len(), size_of::<Vec3>())?;
                    surface.normals.update(|_, normal| normal.normalize_or(Vec3::Z));
                }
            } else if name == "TANGENT" {
                surface.tangents = self.accessors.floats(&reference, &[3], 1.0)?;
                if quantized {
                    self.spend(&reference, surface.tangents.len(), size_of::<Vec4>())?;
                    surface.tangents.update(|_, it| it.truncate().normalize_or(Vec3::X).extend(it.w.signum()));
                }
            } else if let Some(set) = set_number(name, "TEXCOORD_") {
                put_set(&mut surface.uv_sets, set, self.accessors.floats(&reference, &[], 0.0)?);
            } else if let Some(set) = set_number(name, "COLOR_") {
                put_set(&mut surface.color_sets, set, self.accessors.floats(&reference, &[3], 1.0)?);
            } else if let Some(joints) = partner(set_number(name, "WEIGHTS_"), "JOINTS_") {
                weight_sets.push((set_number(name, "WEIGHTS_"), [joints, reference]));
            } else if partner(set_number(name, "JOINTS_"), "WEIGHTS_").is_none() {
                surface.custom.push(self.accessors.attribute(&reference, name)?);
            }
        }
        if !weight_sets.is_empty() {
            weight_sets.sort_by_key(|(set, _)| *set);
            let sets: Vec<[At; 2]> = weight_sets.into_iter().map(|(_, pair)| pair).collect();
            surface.weights = Some(self.weights(&sets, surface.positions.len())?);
        }
        Ok(())
    }

    fn weights(&mut self, sets: &[[At; 2]], count: usize) -> Result<Weights> {
        let key = sets.iter().flatten().map(At::size).collect::<Result<Vec<_>>>()?;
        let per_position = 4 * sets.len();
        if let Some(known) = self.weights.get(&key) {
            let shared = self.accessors.spend_on_sharing(count * BYTES_PER_INFLUENCE * per_position, count);
            return shared.map(|()| known.clone()).map_err(|error| error.at(&sets[0][0].path));
        }
        self.spend(&sets[0][0], count, BYTES_PER_INFLUENCE * per_position)?;
        let mut joints = vec![0; count * per_position];
        let mut values = vec![0.0; count * per_position];
        for (set, [joint_reference, weight_reference]) in sets.iter().enumerate() {
            let set_joints = self.accessors.finite::<Vec4>(joint_reference, &[1, 2, 3])?;
            let set_values = self.finite::<Vec4>(weight_reference, &[1, 2, 3])?;
            if set_joints.len() != count || set_values.len() != count {
                return Err(weight_reference.error("the joints or weights do not match the positions in number"));
            }
            for (position, (four_joints, four_values)) in set_joints.iter().zip(set_values.iter()).enumerate() {
                if four_joints.min_element() < 0.0 || four_joints.max_element() > f32::from(u16::MAX) {
                    return Err(joint_reference.error(format!("vertex {position} names a joint outside 0 to 65535")));
                }
                let slots = position * per_position + 4 * set;
                joints[slots..][..4].copy_from_slice(&four_joints.to_array().map(|joint| joint as u16));
                four_values.write_to_slice(&mut values[slots..]);
            }
        }
        let weights = Weights { per_position, bones: joints.into(), values: values.into() };
        Ok(self.weights.entry(key).or_insert(weights).clone())
    }

    fn morph(&mut self, target: &At) -> Result<Morph> {
        let mut morph = Morph::default();
        for (name, reference) in target.members()? {
            match name {
                "POSITION" => morph.positions = self.finite(&reference, &[])?,
                "NORMAL" => morph.normals = self.accessors.floats(&reference, &[], 0.0)?,
                "TANGENT" => morph.tangents = self.accessors.floats(&reference, &[], 0.0)?,
                // Their base is floats now, whatever it was.
                _ if name.starts_with("TEXCOORD_") || name.starts_with("COLOR_") => {
                    let shape = Shape::Vector(self.accessors.kind(&reference)?.shape.width().min(4));
                    let numbers = self.accessors.floats::<f32>(&reference, &[], 0.0)?;
                    self.spend(&reference, numbers.len(), size_of::<f32>())?;
                    let data = numbers.bytes().to_vec().into();
                    morph.custom.push(Attribute {
                        name: name.to_owned(),
                        component: Component::F32,
                        shape,
                        normalized: false,
                        data,
                    });
                }
                _ => morph.custom.push(self.accessors.attribute(&reference, name)?),
            }
        }
        Ok(morph)
    }
}
