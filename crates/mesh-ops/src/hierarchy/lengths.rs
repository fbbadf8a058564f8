//! Scales the lengths that materials, cameras and lights hold, and the keys that animate them.
//!
//! A volume's thickness is in the coordinates of its mesh, so it changes when a scale is baked into the positions. The
//! other lengths are in scene units and ignore node transforms, so they change when a thing gets larger in the world.
//! An object whose users are scaled differently is copied.

use foldhash::{HashMap, HashSet};
use glam::DAffine3;
use mesh_core::{
    Id, LengthKind, List, Material, MaterialId, MeshId, NodeId, Projection, Reference, Scene, Surface, orthogonalize,
};

use crate::Result;
use crate::hierarchy::placing;

/// Scale factors that differ by less than this share differ by the rounding of 32-bit transforms alone.
const ROUNDING: f64 = 1e-5;

/// What each kind of length is multiplied by.
#[derive(Clone, Copy, PartialEq)]
pub struct Factors {
    thickness: f64,
    attenuation: f64,
    near: f64,
    reach: f64,
}

/// The least, the geometric mean and the greatest of the factors by which `matrix` scales a direction.
fn scales(matrix: &DAffine3) -> [f64; 3] {
    let (columns, _) = orthogonalize(&matrix.matrix3);
    let mut lengths = [0, 1, 2].map(|axis| columns.col(axis).length());
    lengths.sort_by(f64::total_cmp);
    let [least, middle, most] = lengths;
    let mean = if is_same_scale(least, most) { middle } else { libm::cbrt(least * middle * most) };
    [least, mean, most].map(|scale| if is_same_scale(scale, 1.0) || !scale.is_finite() { 1.0 } else { scale })
}

/// The factor by which `matrix` scales a length that has no direction.
pub fn mean_scale(matrix: &DAffine3) -> f64 {
    scales(matrix)[1]
}

pub fn is_same_scale(a: f64, b: f64) -> bool {
    (a - b).abs() <= ROUNDING * a.max(b)
}

impl Factors {
    pub const ONE: Self = Self { thickness: 1.0, attenuation: 1.0, near: 1.0, reach: 1.0 };

    /// For positions that are multiplied by `scale`, whatever becomes of their size in the world.
    pub fn of_positions(scale: f64) -> Self {
        Self { thickness: scale, ..Self::ONE }
    }

    /// For positions into which the `matrices` of a skin are baked. The median bone speaks for all.
    pub fn of_skin(matrices: &[DAffine3]) -> Self {
        let mut scales: Vec<f64> = matrices.iter().map(mean_scale).collect();
        scales.sort_by(f64::total_cmp);
        Self::of_positions(scales.get(scales.len() / 2).copied().unwrap_or(1.0))
    }

    /// For things that `matrix` transforms in the world. Under a non-uniform scale, what a camera saw and what a light
    /// reached stay within their bounds.
    pub fn of_world(matrix: &DAffine3) -> Self {
        let [least, mean, most] = scales(matrix);
        Self { thickness: 1.0, attenuation: mean, near: least, reach: most }
    }

    /// Both changes together.
    pub fn and(self, other: Self) -> Self {
        Self {
            thickness: self.thickness * other.thickness,
            attenuation: self.attenuation * other.attenuation,
            near: self.near * other.near,
            reach: self.reach * other.reach,
        }
    }

    fn of(self, kind: LengthKind) -> f64 {
        match kind {
            LengthKind::Thickness => self.thickness,
            LengthKind::Attenuation => self.attenuation,
            LengthKind::Near => self.near,
            LengthKind::Reach => self.reach,
        }
    }

    /// A hash key that is equal for factors which differ by rounding alone.
    fn key(self) -> [i64; 4] {
        let factors = [self.thickness, self.attenuation, self.near, self.reach];
        factors.map(|factor| (libm::log(factor) / ROUNDING).round() as i64)
    }
}

/// Which objects are scaled by what.
#[derive(Default)]
struct Plan {
    /// For each original object, the indices of itself and of its copies, each with its factors.
    versions: HashMap<Reference, Vec<(usize, Factors)>>,
    /// The index of the version for an original and a key of factors.
    indices: HashMap<(Reference, [i64; 4]), usize>,
}

impl Plan {
    /// The version of `original` for a user that is scaled by `factors`. The first user gets the original itself.
    fn version<I: Id, T: Clone>(&mut self, list: &mut List<I, T>, original: I, factors: Factors) -> I {
        let reference = Reference::to(original);
        let index = self.indices.entry((reference, factors.key())).or_insert_with(|| {
            let versions = self.versions.entry(reference).or_default();
            let id = if versions.is_empty() { original } else { list.add(list[original].clone()) };
            versions.push((id.index(), factors));
            id.index()
        });
        I::new(*index)
    }

    fn apply(&self, scene: &mut Scene) {
        for (original, versions) in &self.versions {
            for &(index, factors) in versions {
                scale_object(scene, Reference { index, ..*original }, factors);
            }
        }
        for clip in &mut scene.clips {
            for channel in std::mem::take(&mut clip.channels) {
                let Some(versions) = channel.pointer.as_ref().and_then(|it| self.versions.get(&it.object)) else {
                    clip.channels.push(channel);
                    continue;
                };
                for &(index, factors) in versions {
                    let mut copy = channel.clone();
                    if let Some(pointer) = &mut copy.pointer {
                        pointer.object.index = index;
                        let factor = pointer.length.map_or(1.0, |kind| factors.of(kind));
                        if factor != 1.0 {
                            copy.values.update(|_, value| (f64::from(value) * factor) as f32);
                        }
                    }
                    clip.channels.push(copy);
                }
            }
        }
    }
}

fn scale_object(scene: &mut Scene, object: Reference, factors: Factors) {
    if let Some(id) = object.id::<MaterialId>() {
        let material = &mut scene.materials[id];
        material.thickness *= factors.thickness;
        material.attenuation_distance = material.attenuation_distance.map(|distance| distance * factors.attenuation);
    } else if let Some(id) = object.id::<mesh_core::LightId>() {
        scene.lights[id].range = scene.lights[id].range.map(|range| range * factors.reach);
    } else if let Some(id) = object.id::<mesh_core::CameraId>() {
        match &mut scene.cameras[id].projection {
            Projection::Perspective { near, far, .. } => {
                *near *= factors.near;
                *far = far.map(|far| far * factors.reach);
            }
            Projection::Orthographic { half_width, half_height, near, far } => {
                *near *= factors.near;
                for length in [half_width, half_height, far] {
                    *length *= factors.reach;
                }
            }
        }
    }
}

/// For each material, whether it or one of its levels of detail has a volume with a length that `is_wanted`.
fn materials_with(scene: &Scene, is_wanted: impl Fn(LengthKind) -> bool) -> Vec<bool> {
    let pointers = scene.channels().filter_map(|channel| channel.pointer.as_ref());
    let animated = pointers.filter(|pointer| pointer.length.is_some_and(&is_wanted));
    let mut has_own = scene.materials.mark(animated.filter_map(|pointer| pointer.object.id()));
    for (id, material) in scene.materials.entries() {
        has_own[id] |= (is_wanted(LengthKind::Thickness) && material.thickness > 0.0)
            || (is_wanted(LengthKind::Attenuation) && material.attenuation_distance.is_some());
    }
    let has_any =
        |(id, material): (MaterialId, &Material)| has_own[id] || material.levels.iter().any(|&it| has_own[it]);
    scene.materials.entries().map(has_any).collect()
}

/// For each material, whether it has a thickness, which ties it to the scale of a mesh's positions.
pub fn thick_materials(scene: &Scene) -> Vec<bool> {
    materials_with(scene, |kind| kind == LengthKind::Thickness)
}

/// Whether `surface` may be shown with a material whose flag is set.
pub fn uses_any(scene: &Scene, surface: &Surface, flags: &[bool]) -> bool {
    surface.possible_materials(&scene.materials).any(|material| flags[material])
}

/// Scales the lengths of every material, camera and light.
pub fn scale_all(scene: &mut Scene, factors: Factors) {
    if factors == Factors::ONE {
        return;
    }
    let objects = (scene.materials.ids().map(Reference::to))
        .chain(scene.cameras.ids().map(Reference::to))
        .chain(scene.lights.ids().map(Reference::to));
    let versions = objects.map(|object| (object, vec![(object.index, factors)])).collect();
    Plan { versions, ..Plan::default() }.apply(scene);
}

/// Scales the volumes of the materials of each surface. `factors_of` gets a mesh, the place of a surface in it, and
/// that surface.
pub fn scale_volumes(scene: &mut Scene, factors_of: impl Fn(MeshId, usize, &Surface) -> Factors) {
    let has_volume = materials_with(scene, |_| true);
    if !has_volume.contains(&true) {
        return;
    }
    let old_levels: Vec<Vec<MaterialId>> = scene.materials.iter().map(|material| material.levels.clone()).collect();
    let mut plan = Plan::default();
    let mut has_new_levels = HashSet::default();
    for (mesh_id, mesh) in scene.meshes.entries_mut() {
        for (place, surface) in mesh.surfaces.iter_mut().enumerate() {
            if !surface.possible_materials(&scene.materials).any(|it| has_volume.get(it.index()) == Some(&true)) {
                continue;
            }
            let factors = Factors { near: 1.0, reach: 1.0, ..factors_of(mesh_id, place, surface) };
            let of_variants = surface.variants.iter_mut().map(|mapping| &mut mapping.material);
            for material in surface.material.iter_mut().chain(of_variants).filter(|material| has_volume[**material]) {
                let levels = &old_levels[*material];
                *material = plan.version(&mut scene.materials, *material, factors);
                if has_new_levels.insert(*material) {
                    let levels =
                        levels.iter().map(|&level| plan.version(&mut scene.materials, level, factors)).collect();
                    scene.materials[*material].levels = levels;
                }
            }
        }
    }
    plan.apply(scene);
}

/// Scales the camera, the light and the volumes of each node by its `factors`.
pub fn scale_nodes(scene: &mut Scene, factors: &[Factors]) -> Result<()> {
    if factors.iter().all(|&factors| factors == Factors::ONE) {
        return Ok(());
    }
    let mut plan = Plan::default();
    for (node, &factors) in scene.nodes.iter_mut().zip(factors) {
        node.camera = node.camera.map(|camera| plan.version(&mut scene.cameras, camera, factors));
        if let Some(light) = node.light.filter(|&light| scene.lights[light].range.is_some()) {
            node.light = Some(plan.version(&mut scene.lights, light, factors));
        }
    }
    plan.apply(scene);

    let attenuates = materials_with(scene, |kind| kind == LengthKind::Attenuation);
    let is_tinted = |mesh: &mesh_core::Mesh| mesh.surfaces.iter().any(|surface| uses_any(scene, surface, &attenuates));
    let is_tinted: Vec<bool> = scene.meshes.iter().map(is_tinted).collect();
    let of_node = |scene: &Scene, id: NodeId| {
        let node = &scene.nodes[id];
        // The bones of a skinned mesh give it its size.
        let placer = node.skin.and_then(|skin| scene.skins[skin].bones.first()).unwrap_or(&id);
        if node.mesh.is_some_and(|mesh| is_tinted[mesh]) { factors[*placer] } else { Factors::ONE }
    };
    let of_nodes: Vec<Factors> = scene.nodes.ids().map(|node| of_node(scene, node)).collect();
    let users = placing::split_shared_meshes(scene, |_, node| of_nodes[node].key())?;
    scale_volumes(scene, |mesh, _, _| users[mesh].1.map_or(Factors::ONE, |node| of_nodes[node]));
    Ok(())
}
