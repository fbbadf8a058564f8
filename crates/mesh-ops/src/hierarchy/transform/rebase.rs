//! Pushes a change of coordinates down the hierarchy.
//!
//! A node with the local transform `T`, whose parent's space changes by `P`, chooses the change `C` of its own space
//! and becomes `P T C⁻¹`. Its geometry is multiplied by `C`, which is also its children's `P`. Any `C` shows the same;
//! the choice keeps `P T C⁻¹` free of shear at every key, and puts the change where the [`Goal`] wants it.

use glam::{DAffine3, DMat3, DQuat, DVec3, Quat, Vec3};
use mesh_core::{Channel, LocalTransform, Node, NodeId, Property, Scene, SkinId, Trs};
use mesh_geom::parallel::Jobs;

use super::steps::frame;
use crate::hierarchy::lengths::{self, Factors};
use crate::hierarchy::placing::{self, matrix_key};
use crate::hierarchy::similarity::Similarity;
use crate::{Result, Selection, posed};

/// Settling one shared mesh can unsettle those under it. What is left after this many rounds is copied.
const MOST_ROUNDS: usize = 32;

/// Scale factors that differ by less than this share of the largest are one uniform scale.
const UNIFORM_TOLERANCE: f64 = 1e-6;

/// A relative difference below this comes from rounding in 64 bits.
const ROUNDING: f64 = 1e-12;

/// A matrix this close to the identity is not applied to the geometry.
const NEGLIGIBLE_CHANGE: f64 = 1e-14;

/// Where a change of coordinates should end up.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// The geometry takes as much as it can of this change to the whole world.
    Geometry(DAffine3),
    /// The nodes take all that they can hold.
    Nodes,
    /// Static nodes become the identity. The meshes of each skin are multiplied by its matrix.
    World(&'a [DAffine3]),
}

/// How much of the change stays in a node instead of going into its mesh, so that it can go on sharing the mesh. Each
/// level includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum KeptInNode {
    Nothing,
    Translation,
    Rotation,
}

/// What becomes of one node.
#[derive(Clone, Copy)]
struct Choice {
    /// A new parent, for the non-uniform scale that a rotating node cannot hold.
    stretch: Option<DAffine3>,
    /// `P`, less any stretch.
    outer: DAffine3,
    /// `C`, the change of the node's own coordinates.
    inner: DAffine3,
    /// The new local transform, `P T C⁻¹`.
    local: DAffine3,
}

/// Chooses `C` for each node, from the roots down.
struct Planner<'a> {
    scene: &'a Scene,
    goal: Goal<'a>,
    is_bone: Vec<bool>,
    /// Bones, and nodes that are animated or instanced: no one `C` fits all their transforms unless it is a
    /// similarity.
    is_rigid: Vec<bool>,
    has_non_uniform_keys: Vec<bool>,
    kept_in_node: Vec<KeptInNode>,
}

fn is_similarity(matrix: &DAffine3) -> bool {
    Similarity::of(matrix).is_some()
}

fn is_uniform_scale(scale: DVec3) -> bool {
    scale.max_element() - scale.min_element() <= UNIFORM_TOLERANCE * scale.abs().max_element()
}

fn linear_part(matrix: &DAffine3) -> DAffine3 {
    DAffine3::from_mat3(matrix.matrix3)
}

/// The uniform scale of `matrix` without its rotation. A mirror is along X, which keeps a camera's line of sight.
fn uniform_scale(matrix: &DAffine3) -> DAffine3 {
    let determinant = matrix.matrix3.determinant();
    let size = libm::cbrt(determinant.abs());
    let size = if (size - 1.0).abs() < ROUNDING || size == 0.0 { 1.0 } else { size };
    DAffine3::from_scale(DVec3::new(size.copysign(determinant), size, size))
}

/// Splits `matrix` into one without shear and, applied before it, `uniform` times a rotation.
fn split_off_stretch(matrix: &DAffine3, uniform: &DAffine3) -> (DAffine3, DAffine3) {
    let (columns, turned) = mesh_core::orthogonalize(&matrix.matrix3);
    let stretch = DAffine3::from_mat3_translation(columns, matrix.translation);
    let rotation = turned.transpose();
    (stretch * uniform.inverse(), *uniform * DAffine3::from_mat3(rotation))
}

impl<'a> Planner<'a> {
    fn new(scene: &'a Scene, goal: Goal<'a>) -> Self {
        let is_bone = scene.mark(scene.bones());
        let is_moved = scene.moved_by_clips();
        let is_rigid = |node: NodeId| is_bone[node] || is_moved[node] || scene.nodes[node].instances.is_some();
        let channels = scene.clips.iter().flat_map(|clip| &clip.channels);
        let non_uniform = channels.filter(|channel| {
            let mut keys = channel.values.as_chunks().0.iter();
            channel.property == Property::Scale && keys.any(|&key| !is_uniform_scale(Vec3::from(key).as_dvec3()))
        });
        Self {
            scene,
            goal,
            is_rigid: scene.nodes.ids().map(is_rigid).collect(),
            is_bone,
            has_non_uniform_keys: scene.mark(non_uniform.filter_map(|channel| channel.node)),
            kept_in_node: vec![KeptInNode::Nothing; scene.nodes.len()],
        }
    }

    /// `None` for a node that stays as it is.
    fn plan(&self, moves: &[Option<DAffine3>]) -> Vec<Option<Choice>> {
        let parents = self.scene.parents();
        let mut choices = vec![None::<Choice>; self.scene.nodes.len()];
        for node in self.scene.descend(&self.scene.roots()) {
            let above = parents[node].and_then(|parent| choices[parent]).map_or(DAffine3::IDENTITY, |it| it.inner);
            let outer = moves.get(node.index()).copied().flatten().map_or(above, |change| above * change);
            if outer != DAffine3::IDENTITY || (matches!(self.goal, Goal::World(_)) && !self.is_rigid[node]) {
                choices[node] = Some(self.choose(node, outer));
            }
        }
        choices
    }

    /// The part of `outer` that reaches even the nodes that keep all they can to themselves.
    fn handed_down(&self, outer: &DAffine3) -> DAffine3 {
        if matches!(self.goal, Goal::Geometry(_)) { uniform_scale(outer) } else { DAffine3::IDENTITY }
    }

    fn choose(&self, index: NodeId, outer: DAffine3) -> Choice {
        if self.is_rigid[index] {
            return self.choose_for_rigid(index, outer);
        }
        let node = &self.scene.nodes[index];
        let old = node.transform.matrix();
        let uniform = self.handed_down(&outer);
        let whole = outer * old;
        let with_local = |local: DAffine3| Choice { stretch: None, outer, inner: local.inverse() * whole, local };
        let with_inner = |inner: DAffine3| Choice { stretch: None, outer, inner, local: whole * inner.inverse() };
        let if_unsheared = |inner: DAffine3| Some(with_inner(inner)).filter(|it| Trs::exactly(&it.local).is_some());

        let is_marker = node.relies_on_own_axes() || (node.mesh.is_none() && node.children.is_empty());
        if is_marker {
            let axes = frame(whole.matrix3.z_axis, whole.matrix3.y_axis).unwrap_or(DMat3::IDENTITY);
            let own = Some(node.transform.trs().scale.abs()).filter(|scale| scale.min_element() > 0.0);
            let axes = axes * DMat3::from_diagonal(own.unwrap_or(DVec3::ONE));
            let unscaled = || with_local(DAffine3::from_mat3_translation(axes, whole.translation));
            let may_scale =
                is_similarity(&outer) || !(node.relies_on_own_axes() || matches!(self.goal, Goal::Geometry(_)));
            return if may_scale { if_unsheared(uniform).unwrap_or_else(unscaled) } else { unscaled() };
        }
        let non_uniform = if matches!(self.goal, Goal::World(_)) { &whole } else { &outer };
        if node.mesh.is_none() && !is_similarity(non_uniform) && node.children.iter().any(|&child| self.is_rigid[child])
        {
            // Taking the stretch here spares its children a new parent.
            let (local, inner) = split_off_stretch(&whole, &uniform);
            return Choice { stretch: None, outer, inner, local };
        }
        let unchanged = || Some(with_local(DAffine3 { translation: whole.translation, ..old }));
        let chosen = match self.goal {
            Goal::World(_) => return with_local(DAffine3::IDENTITY),
            Goal::Nodes => if_unsheared(DAffine3::IDENTITY).or_else(unchanged),
            Goal::Geometry(_) if is_similarity(&outer) => {
                let may_turn = self.kept_in_node[index] < KeptInNode::Rotation;
                let turned = if may_turn { if_unsheared(linear_part(&outer)) } else { None };
                Some(turned.unwrap_or_else(|| with_inner(uniform)))
            }
            Goal::Geometry(_) => if_unsheared(linear_part(&outer)).or_else(unchanged),
        };
        let Some(chosen) = chosen.filter(|it| it.inner.is_finite()) else { return self.choose_for_rigid(index, outer) };
        let shift = chosen.local.matrix3.inverse() * outer.translation;
        if matches!(self.goal, Goal::Geometry(_))
            && self.kept_in_node[index] == KeptInNode::Nothing
            && shift.is_finite()
        {
            let local = DAffine3 { translation: outer.transform_vector3(old.translation), ..chosen.local };
            return Choice { local, inner: DAffine3 { translation: shift, ..chosen.inner }, ..chosen };
        }
        Choice { inner: linear_part(&chosen.inner), ..chosen }
    }

    fn choose_for_rigid(&self, index: NodeId, outer: DAffine3) -> Choice {
        let node = &self.scene.nodes[index];
        let uniform = self.handed_down(&outer);
        let parts = (!is_similarity(&outer)).then(|| split_off_stretch(&outer, &uniform));
        let stretch = parts.map(|parts| parts.0);
        let outer = parts.map_or(outer, |parts| parts.1);
        // Bones keep their own axes, so that a mesh and a file of clips that are transformed apart still fit.
        let turns_geometry = matches!(self.goal, Goal::Geometry(_))
            && !(self.is_bone[index]
                || node.relies_on_own_axes()
                || node.instances.is_some()
                || self.has_non_uniform_keys[index])
            && is_uniform_scale(node.transform.trs().scale)
            && self.kept_in_node[index] < KeptInNode::Rotation;
        let inner = if turns_geometry { linear_part(&outer) } else { uniform };
        Choice { stretch, outer, inner, local: outer * node.transform.matrix() * inner.inverse() }
    }

    /// Where the nodes of one mesh would change it differently, makes each keep more of the change to itself. Returns
    /// whether any could.
    fn keep_more_in_nodes(&mut self, choices: &[Option<Choice>]) -> bool {
        let mut keys = vec![None; self.scene.meshes.len()];
        let mut disputed = vec![false; self.scene.meshes.len()];
        let nodes = || self.scene.nodes.entries().filter_map(|(node, it)| Some((node, it.mesh?)));
        for (node, mesh) in nodes() {
            let key = key(self.scene, self.goal, choices, node);
            disputed[mesh] |= *keys[mesh].get_or_insert(key) != key;
        }
        let mut has_changed = false;
        for (node, _) in nodes().filter(|&(_, mesh)| disputed[mesh]) {
            let more = if self.kept_in_node[node] == KeptInNode::Nothing {
                KeptInNode::Translation
            } else {
                KeptInNode::Rotation
            };
            has_changed |= std::mem::replace(&mut self.kept_in_node[node], more) != more;
        }
        has_changed
    }
}

/// The matrix that the meshes of `skin` are multiplied by.
fn for_skin(goal: Goal, skin: SkinId) -> DAffine3 {
    match goal {
        Goal::Geometry(matrix) => matrix,
        Goal::Nodes => DAffine3::IDENTITY,
        Goal::World(matrices) => matrices[skin],
    }
}

/// What the node's surfaces are multiplied by: those without weights, and those with.
fn for_surfaces(scene: &Scene, goal: Goal, choices: &[Option<Choice>], node: NodeId) -> [DAffine3; 2] {
    let inner = choices[node].map_or(DAffine3::IDENTITY, |choice| choice.inner);
    let Node { mesh: Some(mesh), skin: Some(skin), .. } = scene.nodes[node] else { return [inner; 2] };
    let is_all_skinned = scene.meshes[mesh].surfaces.iter().all(|surface| surface.weights.is_some());
    [if is_all_skinned { for_skin(goal, skin) } else { inner }, for_skin(goal, skin)]
}

/// A key that is equal for nodes that can go on sharing a mesh.
fn key(scene: &Scene, goal: Goal, choices: &[Option<Choice>], node: NodeId) -> [[i64; 14]; 2] {
    for_surfaces(scene, goal, choices, node).map(|matrix| matrix_key(&matrix))
}

/// `P T C⁻¹` part by part, for a `P` and a `C` that are similarities. Each part is linear, so it suits spline tangents
/// too.
struct Fold {
    outer: DAffine3,
    mirrors: bool,
    before: DQuat,
    after: DQuat,
    factors: DVec3,
}

impl Fold {
    fn new(outer: &DAffine3, inner: &DAffine3) -> Self {
        let [of_outer, of_inner] = [outer, inner].map(Trs::nearest_to);
        let factors = of_outer.scale / of_inner.scale;
        Self {
            outer: *outer,
            mirrors: of_outer.scale.x < 0.0,
            before: of_outer.rotation,
            after: of_inner.rotation.inverse(),
            factors: if factors.abs_diff_eq(DVec3::ONE, ROUNDING) { DVec3::ONE } else { factors },
        }
    }

    fn rotation(&self, it: DQuat) -> DQuat {
        self.before * if self.mirrors { DQuat::from_xyzw(it.x, -it.y, -it.z, it.w) } else { it } * self.after
    }

    fn trs(&self, trs: &Trs) -> Trs {
        let translation = self.outer.transform_point3(trs.translation);
        Trs { translation, rotation: self.rotation(trs.unit_rotation()), scale: trs.scale * self.factors }
    }

    fn keys(&self, channel: &mut Channel) {
        let per_key = channel.values_per_key();
        let width = channel.width();
        for (index, value) in channel.values.edit().chunks_exact_mut(width).enumerate() {
            let vector = Vec3::from_slice(value).as_dvec3();
            match channel.property {
                Property::Rotation => {
                    let rotation = self.rotation(Quat::from_slice(value).as_dquat());
                    rotation.as_quat().write_to_slice(value);
                }
                Property::Scale => (vector * self.factors).as_vec3().write_to_slice(value),
                _ if index % per_key == per_key / 2 => {
                    self.outer.transform_point3(vector).as_vec3().write_to_slice(value)
                }
                _ => self.outer.transform_vector3(vector).as_vec3().write_to_slice(value),
            }
        }
    }
}

/// `new` with the parts of `old` that differ from its own by rounding alone.
fn without_rounding_noise(new: Trs, old: &Trs) -> Trs {
    let near = |a: DVec3, b: DVec3| a.abs_diff_eq(b, ROUNDING * b.abs().max_element());
    let is_unturned = [new.rotation, -new.rotation].iter().any(|it| it.abs_diff_eq(old.unit_rotation(), ROUNDING));
    Trs {
        // Adding zero turns -0 into 0.
        translation: if near(new.translation, old.translation) { old.translation } else { new.translation + 0.0 },
        rotation: if is_unturned { old.rotation } else { new.rotation },
        scale: if near(new.scale, old.scale) { old.scale } else { new.scale },
    }
}

/// The parts of `matrix`, with the signs of the scale as in `old` where that is possible.
fn parts_like(matrix: &DAffine3, old: &Trs) -> Trs {
    let signs = old.scale.signum();
    let parts = Trs::nearest_to(&(*matrix * DAffine3::from_scale(signs)));
    if parts.scale.x < 0.0 { Trs::nearest_to(matrix) } else { Trs { scale: parts.scale * signs, ..parts } }
}

/// Gives `node` and its instances the transforms that `choice` asks for.
fn set_node(node: &mut Node, choice: &Choice, is_rigid: bool) {
    node.transform = match node.transform {
        _ if !is_rigid && choice.local == DAffine3::IDENTITY => LocalTransform::default(),
        LocalTransform::Matrix(_) => LocalTransform::Matrix(choice.local),
        LocalTransform::Trs(old) if is_rigid => {
            LocalTransform::Trs(without_rounding_noise(Fold::new(&choice.outer, &choice.inner).trs(&old), &old))
        }
        LocalTransform::Trs(old) => LocalTransform::Trs(without_rounding_noise(parts_like(&choice.local, &old), &old)),
    };
    if let Some(instances) = &mut node.instances
        && choice.inner != DAffine3::IDENTITY
    {
        let fold = Fold::new(&choice.inner, &choice.inner);
        instances.translations.update(|_, it| fold.outer.transform_point3(it.as_dvec3()).as_vec3());
        instances.rotations.update(|_, it| fold.rotation(it.as_dquat()).as_quat());
    }
}

/// Applies each of `moves` to its node, in the space of the node's parent.
pub fn rebase(scene: &mut Scene, goal: Goal, moves: &[Option<DAffine3>]) -> Result<()> {
    let mut planner = Planner::new(scene, goal);
    let mut choices = planner.plan(moves);
    for _ in 0..MOST_ROUNDS {
        if !(matches!(goal, Goal::Geometry(_)) && planner.keep_more_in_nodes(&choices)) {
            break;
        }
        choices = planner.plan(moves);
    }
    let is_rigid = planner.is_rigid;

    let users = placing::split_shared_meshes(scene, |scene, node| key(scene, goal, &choices, node))?;
    let unplaced = [if let Goal::Geometry(matrix) = goal { matrix } else { DAffine3::IDENTITY }; 2];
    let for_mesh =
        |&(_, node): &(_, Option<NodeId>)| node.map_or(unplaced, |it| for_surfaces(scene, goal, &choices, it));
    let matrices: Vec<[DAffine3; 2]> = users.iter().map(for_mesh).collect();
    transform_meshes(scene, &matrices)?;

    for (index, skin) in scene.skins.entries_mut() {
        let undone = for_skin(goal, index).inverse();
        for (&bone, inverse_bind) in skin.bones.iter().zip(&mut skin.inverse_binds) {
            *inverse_bind = choices[bone].map_or(DAffine3::IDENTITY, |it| it.inner) * *inverse_bind * undone;
        }
    }
    for channel in scene.clips.iter_mut().flat_map(|clip| &mut clip.channels) {
        if let Some(choice) = channel.moved_node().and_then(|node| choices[node]) {
            Fold::new(&choice.outer, &choice.inner).keys(channel);
        }
    }
    scene.transform_joints(&Vec::from_iter(choices.iter().map(|choice| choice.map(|it| it.inner.matrix3))));
    let mut stretches = Vec::new();
    for (index, choice) in scene.nodes.ids().zip(&choices).filter_map(|(index, it)| Some((index, it.as_ref()?))) {
        let node = &mut scene.nodes[index];
        set_node(node, choice, is_rigid[index]);
        for collider in &mut node.colliders {
            collider.transform(&choice.inner.matrix3)?;
        }
        if let Some(body) = &mut node.body {
            body.transform(&choice.inner.matrix3);
        }
        if let Some(stretch) = &choice.stretch {
            let transform = LocalTransform::Trs(Trs::nearest_to(stretch));
            stretches.push((index, Node { name: format!("{}_stretch", node.name), transform, ..Node::default() }));
        }
    }
    scene.insert_parents(stretches);
    Ok(())
}

/// Each mesh has a matrix for its surfaces without weights, and one for those with.
pub fn transform_meshes(scene: &mut Scene, matrices: &[[DAffine3; 2]]) -> Result<()> {
    lengths::scale_volumes(scene, |mesh, _, surface| {
        Factors::of_positions(lengths::mean_scale(&matrices[mesh][usize::from(surface.weights.is_some())]))
    });
    let moves = |matrix: &DAffine3| !matrix.abs_diff_eq(DAffine3::IDENTITY, NEGLIGIBLE_CHANGE);
    let each = scene.meshes.iter().zip(matrices).flat_map(|(mesh, matrices)| {
        mesh.surfaces.iter().map(|surface| matrices[usize::from(surface.weights.is_some())])
    });
    let each: Vec<DAffine3> = each.collect();
    let moved = Selection::from_flags(each.iter().map(moves).collect());
    moved.unshare(scene);
    let work: Vec<_> = moved.surfaces(scene).into_iter().zip(each.into_iter().filter(moves)).collect();
    let results = work.into_iter().par_map(|(surface, matrix)| {
        posed::require_known_splats(surface, &matrix)?;
        surface.transform(&matrix);
        surface.stored_bounds = None;
        posed::require_finite(surface)
    });
    results.collect()
}
