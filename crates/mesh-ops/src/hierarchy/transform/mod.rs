//! Moves, turns, scales and bends a scene or part of one. Skins, morph targets and clips follow.
//!
//! Whatever a viewer showed at some point of a clip, it shows transformed afterwards.

mod bake;
mod geodetic;
mod rebase;
mod steps;
mod surfaces;

use glam::{DAffine3, DVec3};
use mesh_core::far::{COARSE_DISTANCE, Extent};
use mesh_core::{Code, MeshId, Node, NodeId, Remedy, Scene, Setting, Warnings};

use crate::hierarchy::lengths::{self, Factors};
use crate::hierarchy::recenter;
use crate::posed::{self, Placed};
use crate::{Error, Result, Selection};
pub(crate) use bake::{bake, skin_frames};
pub use geodetic::{Ellipsoid, Geodetic};
use rebase::Goal;
use steps::Subject;
pub(crate) use steps::sin_cos_degrees;
pub use steps::{LookAt, Origin, Steps, Target, rotation_from_degrees};

/// The coordinates that the steps are given in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Space {
    /// As a viewer shows the scene.
    #[default]
    World,
    /// Those of a node's parent.
    Parent,
    /// Those of each mesh or node itself.
    Object,
}

/// What is transformed.
#[derive(Clone, Debug)]
pub enum Part {
    /// The geometry of these surfaces; with morph targets, chosen for each mesh, only the shapes that they reach.
    Surfaces(Selection, Option<Vec<Selection>>),
    /// These nodes, with their descendants.
    Nodes(Selection),
}

/// What moves, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The surfaces or the nodes to transform.
    pub part: Part,
    /// The coordinates that the steps are given in.
    pub space: Space,
    /// The scale, rotation, translation and so on to apply.
    pub steps: Steps,
    /// Bends the surfaces over an ellipsoid, after the steps.
    pub geodetic: Option<Geodetic>,
    /// Bakes the hierarchy into world space at the end.
    pub flatten: bool,
}

impl Default for Options {
    fn default() -> Self {
        let part = Part::Surfaces(Selection::ALL, None);
        Self { part, space: Space::World, steps: Steps::default(), geodetic: None, flatten: false }
    }
}

/// What a transform did.
#[derive(Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The steps as one matrix, row by row; that of the first node, where there are several.
    pub matrix: [f64; 16],
    /// Copies made of meshes whose nodes could no longer share them.
    pub meshes_copied: usize,
}

/// The 16 numbers of `matrix`, row by row, with -0 as 0.
pub fn rows(matrix: &DAffine3) -> [f64; 16] {
    glam::DMat4::from(*matrix).transpose().to_cols_array().map(|number| number + 0.0)
}

/// Moves the scene or part of it, with every stream, bind pose, clip and level of detail. A scale also applies to the
/// lengths that materials, cameras and lights hold, but not to a light's intensity.
pub fn transform(scene: &mut Scene, options: &Options, warnings: &mut Warnings) -> Result<Report> {
    scene.with_levels_attached(|scene| transform_attached(scene, options, warnings))
}

fn transform_attached(scene: &mut Scene, options: &Options, warnings: &mut Warnings) -> Result<Report> {
    let meshes = scene.meshes.len();
    if scene.has_far_part() {
        recenter::widen_positions(scene);
    }
    let matrix = match &options.part {
        Part::Nodes(nodes) => move_nodes(scene, nodes, options, warnings)?,
        Part::Surfaces(selection, morphs) => move_geometry(scene, selection, morphs.as_deref(), options, warnings)?,
    };
    if options.flatten {
        if scene.has_far_part() {
            recenter::widen_positions(scene);
        }
        let origin = scene.far_origin();
        scene.measure_from(origin);
        bake(scene, warnings)?;
        shift_roots(scene, origin)?;
    }
    recenter::recenter_meshes(scene);
    scene.stored_bounds = None;
    Ok(Report { matrix: rows(&matrix), meshes_copied: scene.meshes.len() - meshes })
}

/// Whether `matrix` takes the scene far from the origin, or shifts some mesh far from its own.
fn leads_far(scene: &Scene, matrix: &DAffine3) -> bool {
    let is_shifted_far = |mesh| Extent::of_mesh(mesh).transformed(matrix).is_far();
    matrix.translation.abs().max_element() >= COARSE_DISTANCE && scene.meshes.iter().any(is_shifted_far)
        || scene.extent().transformed(matrix).is_far()
}

/// Moves the whole scene by its roots' translations. An animated root gets a parent for that, which spares its keys.
fn shift_roots(scene: &mut Scene, shift: DVec3) -> Result<()> {
    if shift == DVec3::ZERO {
        return Ok(());
    }
    scene.place_meshes();
    let is_animated = scene.moved_by_clips();
    let animated_roots = scene.roots().into_iter().filter(|&root| is_animated[root]);
    let parent_of =
        |root: NodeId| (root, Node { name: format!("{}_offset", scene.nodes[root].name), ..Node::default() });
    scene.insert_parents(animated_roots.map(parent_of).collect::<Vec<_>>());

    let mut moves = vec![None; scene.nodes.len()];
    let is_bone = scene.mark(scene.bones());
    for root in scene.roots() {
        // A skin places its mesh, and glTF asks that the mesh's node has no transform then.
        let node = &scene.nodes[root];
        let is_skinned = |mesh: MeshId| scene.meshes[mesh].surfaces.iter().all(|surface| surface.weights.is_some());
        let is_idle = node.skin.is_some()
            && node.mesh.is_some_and(is_skinned)
            && node.children.is_empty()
            && !node.relies_on_own_axes();
        moves[root] = (!is_idle || is_bone[root]).then(|| DAffine3::from_translation(shift));
    }
    rebase::rebase(scene, Goal::Nodes, &moves)
}

/// The points that the steps measure; none if they measure nothing.
fn measured(scene: &Scene, selection: &Selection, space: posed::Space, steps: &Steps) -> Result<Vec<Placed>> {
    if steps.measures() { posed::surfaces(scene, selection, space) } else { Ok(Vec::new()) }
}

fn move_geometry(
    scene: &mut Scene,
    selection: &Selection,
    morphs: Option<&[Selection]>,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<DAffine3> {
    let space = if options.space == Space::Object { posed::Space::Object } else { posed::Space::World };
    let placed = measured(scene, selection, space, &options.steps)?;
    let subject = Subject { placed: placed.iter().collect(), from_world: DAffine3::IDENTITY };
    let mut matrix = options.steps.matrix(&subject)?;
    drop(placed);
    if let Some(look_at) = &options.steps.look_at {
        matrix =
            look_at.turn(&DAffine3::from_translation(matrix.translation), &DAffine3::IDENTITY, &DAffine3::IDENTITY)?
                * matrix;
    }
    if leads_far(scene, &matrix) {
        recenter::widen_positions(scene);
    }
    let is_whole = selection.is_all() && morphs.is_none() && space == posed::Space::World;
    let mut narrowed = DAffine3::IDENTITY;
    if !is_whole {
        narrowed = matrix;
    } else if matrix != DAffine3::IDENTITY {
        // Positions, keys and bind matrices have 32 bits, so a shift to or from a far place goes into the nodes.
        let extent = scene.extent();
        let is_far = extent.is_far() || extent.transformed(&matrix).is_far();
        let for_nodes = if is_far { matrix.translation } else { DVec3::ZERO };
        let rest = DAffine3 { translation: matrix.translation - for_nodes, ..matrix };
        if rest != DAffine3::IDENTITY {
            let moves: Vec<_> = scene.parents().iter().map(|parent| parent.is_none().then_some(rest)).collect();
            rebase::rebase(scene, Goal::Geometry(rest), &moves)?;
        }
        shift_roots(scene, for_nodes)?;
        lengths::scale_all(scene, Factors::of_world(&matrix));
    }
    if narrowed != DAffine3::IDENTITY || options.geodetic.is_some() {
        let change = surfaces::Change { matrix: narrowed, geodetic: options.geodetic.as_ref(), shifts_tiles: is_whole };
        surfaces::change(scene, selection, morphs, space, &change, warnings)?;
    }
    if is_whole && let Some(geodetic) = &options.geodetic {
        carry_leaves(scene, geodetic)?;
    }
    Ok(matrix)
}

/// Takes tiles, cameras, lights and sockets along with the bent ground.
fn carry_leaves(scene: &mut Scene, geodetic: &Geodetic) -> Result<()> {
    let parents = scene.parents();
    let worlds = scene.world_transforms();
    let is_bone = scene.mark(scene.bones());
    let moves = scene.nodes.iter().enumerate().map(|(index, node)| {
        let parent = parents[index].map_or(DAffine3::IDENTITY, |parent| worlds[parent]);
        let is_marker = node.mesh.is_none() && node.children.is_empty() && !is_bone[index];
        let moved = match surfaces::tile_shift(node, &worlds[index], geodetic) {
            Some(shift) => Some(DAffine3::from_translation(parent.matrix3.inverse() * shift)),
            None => is_marker.then(|| parent.inverse() * geodetic.rigid_at(worlds[index].translation) * parent),
        };
        moved.filter(DAffine3::is_finite)
    });
    let moves: Vec<_> = moves.collect();
    rebase::rebase(scene, Goal::Nodes, &moves)
}

fn move_nodes(scene: &mut Scene, nodes: &Selection, options: &Options, warnings: &mut Warnings) -> Result<DAffine3> {
    let placed = measured(scene, &Selection::ALL, posed::Space::World, &options.steps)?;
    let parents = scene.parents();
    let old_worlds = scene.world_transforms();
    let mut worlds = old_worlds.clone();
    let mut first = None;
    let mut moves = vec![None; worlds.len()];
    let mut follows = vec![false; worlds.len()];
    for node in scene.descend(&scene.roots()) {
        let above = |worlds: &[DAffine3]| parents[node].map_or(DAffine3::IDENTITY, |parent| worlds[parent]);
        let parent = above(&worlds);
        let mut local = scene.nodes[node].transform.matrix();
        let is_carried = parents[node].is_some_and(|parent| follows[parent]);
        follows[node] = is_carried || nodes.contains(node.index());
        if nodes.contains(node.index()) {
            let to_parent = match options.space {
                Space::World => parent.inverse(),
                Space::Parent => DAffine3::IDENTITY,
                Space::Object => local,
            };
            let below = if placed.is_empty() { Vec::new() } else { scene.mark(scene.descend(&[node])) };
            let subject = Subject {
                placed: placed.iter().filter(|it| it.node.is_some_and(|node| below[node])).collect(),
                from_world: (above(&old_worlds) * to_parent).inverse(),
            };
            // In the world, an ancestor has brought it there already.
            let is_done = is_carried && options.space == Space::World;
            let matrix = if is_done { DAffine3::IDENTITY } else { options.steps.matrix(&subject)? };
            let mut change = to_parent * matrix * to_parent.inverse();
            if !change.is_finite() {
                let name = &scene.nodes[node].name;
                let error = Error::refused(format!("node '{name}' has a scale of 0 in that space"));
                return Err(error.with_remedy(Remedy::Set(Setting::Space, "parent".to_owned())));
            }
            if let Some(look_at) = &options.steps.look_at {
                change = look_at.turn(&(change * local), &to_parent, &parent.inverse())? * change;
            }
            first.get_or_insert(to_parent.inverse() * change * to_parent);
            moves[node] = Some(change);
            local = change * local;
        }
        worlds[node] = parent * local;
    }
    for (node, _) in scene.nodes.iter().zip(&follows).filter(|(_, follows)| **follows) {
        if node.skin.is_some_and(|skin| !scene.skins[skin].bones.iter().any(|&bone| follows[bone])) {
            let message = "its bones place its mesh, which therefore stays; move the node above them";
            warnings.add_at(Code::Skipped, format!("node '{}'", node.name), message);
        }
    }
    for (owner, node) in scene.nodes.entries() {
        for &level in &node.levels {
            moves[level] = moves[level].or(moves[owner]);
        }
    }
    let mut factors = vec![Factors::ONE; moves.len()];
    for node in scene.descend(&scene.roots()) {
        let above = parents[node].map_or(Factors::ONE, |parent| factors[parent]);
        factors[node] = moves[node].map_or(above, |change| above.and(Factors::of_world(&change)));
    }
    lengths::scale_nodes(scene, &factors)?;
    rebase::rebase(scene, Goal::Nodes, &moves)?;
    for surface in scene.surfaces_mut() {
        surface.stored_bounds = None;
    }
    Ok(first.unwrap_or(DAffine3::IDENTITY))
}

fn require_invertible(matrix: &DAffine3) -> Result<()> {
    /// The least volume that the three axes may span, at unit length.
    const MIN_VOLUME: f64 = 1e-9;
    let [x, y, z] = DVec3::AXES.map(|axis| (matrix.matrix3 * axis).normalize_or_zero());
    if matrix.is_finite() && matrix.inverse().is_finite() && x.dot(y.cross(z)).abs() > MIN_VOLUME {
        return Ok(());
    }
    Err(Error::refused("the matrix is singular, and would flatten the model beyond repair"))
}
