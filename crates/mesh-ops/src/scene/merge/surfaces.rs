//! Joins surfaces, leaving what a viewer shows as it is, in every clip.
//!
//! Surfaces of one mesh are joined where they are. Those of several are baked into world space, once for each time
//! that they appear, and whatever moved them becomes a bone of the result's skin.

use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use mesh_core::{
    Channel, Code, LocalTransform, MaterialId, Mesh, Morph, Node, NodeId, Placement, Remedy, Scene, Setting, Skin,
    SkinId, Surface, Trs, Warnings, WorldView,
};

use super::groups::{Address, Grouping, groups, variant_materials};
use crate::geometry::{gen_normals, gen_tangents, weights};
use crate::hierarchy::lengths::{self, Factors};
use crate::hierarchy::{flatten, placing, transform};
use crate::{Error, Result, Selection, posed};

/// Widens the tolerance within which two inverse bind matrices of one bone count as the same.
const BIND_SLACK: f64 = 10.0;

/// Surfaces in world space that one node can show.
#[derive(Default)]
struct Batch {
    parts: Vec<Surface>,
    skin: Skin,
    /// The place of each node among the skin's bones.
    bone_numbers: HashMap<NodeId, usize>,
    /// The node whose weights and channels drive the morph targets; `Some(None)` if there are targets and all rest.
    driver: Option<Option<NodeId>>,
    /// The scale that was baked into the parts, if their material has a thickness, which must follow it.
    thickness_scale: Option<f64>,
}

/// Joins the selected surfaces that `grouping` puts together.
///
/// The results get `name`, if one is given; else that of their material or their first surface.
pub fn join_surfaces(
    scene: &mut Scene,
    selection: &Selection,
    grouping: Grouping,
    name: Option<&str>,
    warnings: &mut Warnings,
) -> Result<()> {
    scene.place_meshes();
    selection.unshare(scene);
    let groups = groups(scene, selection, grouping, warnings);
    let had_material = scene.used::<MaterialId>();
    let had_skin = scene.used::<SkinId>();
    let mut replaced = HashMap::<Address, Option<Surface>>::default();
    let mut batches = Vec::new();
    let baker = Baker::new(scene);
    let mut placements = None;
    for group in groups.iter().filter(|group| group.len() > 1) {
        replaced.extend(group.iter().map(|&address| (address, None)));
        if group.iter().all(|&(mesh, _)| mesh == group[0].0) {
            let parts = group.iter().map(|&(mesh, at)| scene.meshes[mesh].surfaces[at].clone()).collect();
            replaced.insert(group[0], Some(join(scene, parts, grouping, name, warnings)?));
        } else {
            let placements = match &mut placements {
                Some(known) => known,
                empty => empty.insert(Placements::of(&baker.view)?),
            };
            let found = baker.batches(group, placements, grouping)?;
            if found.len() > 1 && grouping == Grouping::Single {
                warnings.add(Code::Skipped, "surfaces stay apart where their morph weights or bind poses differ");
            }
            batches.extend(found);
        }
    }
    let origin = baker.origin;
    let thickness_scales: Vec<f64> = batches.iter().map(|batch| batch.thickness_scale.unwrap_or(1.0)).collect();
    for batch in batches {
        let surface = join(scene, batch.parts, grouping, name, warnings)?;
        add(scene, surface, batch.skin, batch.driver.flatten(), origin);
    }
    for (index, mesh) in scene.meshes.entries_mut() {
        let surfaces = std::mem::take(&mut mesh.surfaces).into_iter().enumerate();
        mesh.surfaces = surfaces.filter_map(|(at, it)| replaced.remove(&(index, at)).unwrap_or(Some(it))).collect();
    }
    let emptied = placing::remove_empty_meshes(scene);
    let has_skin = scene.used::<SkinId>();
    let has_material = scene.used::<MaterialId>();
    scene.retain_skins(|skin, _| has_skin[skin] || had_skin.get(skin.index()) == Some(&false));
    scene.retain_materials(&had_material.iter().zip(has_material).map(|(had, has)| has || !had).collect::<Vec<_>>());
    let first_new_mesh = scene.meshes.len() - thickness_scales.len();
    lengths::scale_volumes(scene, |mesh, _, _| match mesh.index().checked_sub(first_new_mesh) {
        Some(batch) => Factors::of_positions(thickness_scales[batch]),
        None => Factors::ONE,
    });
    placing::remove_unused_nodes(scene, &emptied);
    scene.stored_bounds = None;
    scene.rebuilt = true;
    Ok(())
}

/// Every appearance of a mesh, and the numbers of those of each mesh.
struct Placements<'a> {
    all: Vec<Placement<'a>>,
    of_mesh: Vec<Vec<usize>>,
}

impl<'a> Placements<'a> {
    fn of(view: &WorldView<'a>) -> Result<Self> {
        let all = posed::placements(view)?;
        let mut of_mesh = vec![Vec::new(); view.scene().meshes.len()];
        for (number, placement) in all.iter().enumerate() {
            of_mesh[placement.mesh].push(number);
        }
        Ok(Self { all, of_mesh })
    }
}

struct Baker<'a> {
    scene: &'a Scene,
    /// The point of the world that baked positions are measured from.
    origin: DVec3,
    has_far_part: bool,
    view: WorldView<'a>,
    /// For each skin, where its topmost bone puts the mesh in the world.
    frames: Vec<DAffine3>,
    /// The bone or animated node that each node moves with.
    carriers: Vec<Option<NodeId>>,
    has_morph_channel: Vec<bool>,
    /// For each material, whether it has a thickness.
    is_thick: Vec<bool>,
    /// Whether each node, or one above it, is stored at a scale near 0 from which a clip grows it.
    is_collapsed: Vec<bool>,
}

impl<'a> Baker<'a> {
    fn new(scene: &'a Scene) -> Self {
        let is_bone = scene.mark(scene.bones());
        let is_moved = scene.moved_by_clips();
        let mut carriers = vec![None; scene.nodes.len()];
        let is_collapsed = scene.mark(scene.descend(&Vec::from_iter(flatten::collapsed_axes(scene).into_keys())));
        for node in scene.descend(&scene.roots()) {
            carriers[node] = (is_bone[node] || is_moved[node]).then_some(node).or(carriers[node]);
            for &child in &scene.nodes[node].children {
                carriers[child] = carriers[node];
            }
        }
        let morphed = scene.channels().filter_map(Channel::morphed_node);
        let view = scene.world();
        let frames = transform::skin_frames(scene);
        Self {
            scene,
            origin: scene.far_origin(),
            has_far_part: scene.has_far_part(),
            view,
            frames,
            carriers,
            has_morph_channel: scene.mark(morphed),
            is_thick: lengths::thick_materials(scene),
            is_collapsed,
        }
    }

    /// The surface in world space, and the bones that its weights name.
    fn bake(&self, source: &Surface, placement: &Placement) -> Result<(Surface, Vec<(NodeId, DAffine3)>)> {
        let mut surface = source.clone();
        let to_origin = |world: DAffine3| DAffine3 { translation: world.translation - self.origin, ..world };
        if self.has_far_part {
            surface.widen_positions();
        }
        let bones = match placement.skin {
            Some(number) if source.weights.is_some() => {
                let frame = to_origin(self.frames[number]);
                let skin = &self.scene.skins[number];
                let undone = frame.inverse();
                surface.transform(&frame);
                skin.bones.iter().zip(&skin.inverse_binds).map(|(&bone, bind)| (bone, *bind * undone)).collect()
            }
            _ => {
                let carrier = placement
                    .node
                    .and_then(|node| self.carriers[node])
                    .map(|it| (it, to_origin(self.view.transforms()[it]).inverse()));
                if carrier.is_some_and(|(carrier, bind)| !bind.is_finite() || self.is_collapsed[carrier]) {
                    let cause = format!("surface '{}' is stored at a scale of 0 and animated", source.name);
                    return Err(Error::refused(cause).with_remedy(Remedy::Use(Setting::Surface)));
                }
                surface.transform(&to_origin(placement.world));
                surface.weights = carrier.map(|_| weights::rigid(0, surface.positions.len()));
                Vec::from_iter(carrier)
            }
        };
        posed::require_finite(&surface)?;
        Ok((surface, bones))
    }

    /// The scale that [`bake`](Self::bake) applies to `source`, if it has a material with a thickness.
    fn thickness_scale(&self, source: &Surface, placement: &Placement) -> Option<f64> {
        let matrix = match placement.skin {
            Some(skin) if source.weights.is_some() => &self.frames[skin],
            _ => &placement.world,
        };
        lengths::uses_any(self.scene, source, &self.is_thick).then(|| lengths::mean_scale(matrix))
    }

    fn batches(&self, group: &[Address], placements: &Placements, grouping: Grouping) -> Result<Vec<Batch>> {
        let mut batches: Vec<Batch> = Vec::new();
        let mut appearances = Vec::new();
        for &(mesh, at) in group {
            appearances.extend(placements.of_mesh[mesh].iter().map(|&number| (number, at)));
        }
        appearances.sort_unstable();
        for (number, at) in appearances {
            let placement = &placements.all[number];
            let source = &self.scene.meshes[placement.mesh].surfaces[at];
            let (mut surface, bones) = self.bake(source, placement)?;
            let thickness_scale = self.thickness_scale(source, placement);
            let is_driven =
                |&node: &NodeId| self.has_morph_channel[node] || placement.morph_weights.iter().any(|&it| it != 0.0);
            let driver = (!surface.morphs.is_empty()).then(|| placement.node.filter(is_driven));
            let reach = posed::largest_coordinate(&surface);
            let takes = |batch: &Batch| {
                // Skinning what stands still costs time at every frame, so it is done only on request.
                (grouping == Grouping::Single || batch.skin.bones.is_empty() == bones.is_empty())
                    && batch.driver.zip(driver).is_none_or(|(a, b)| a == b)
                    && batch.agrees_with(&bones, reach)
                    && (grouping == Grouping::Single
                        || batch.thickness_scale.zip(thickness_scale).is_none_or(|(a, b)| lengths::is_same_scale(a, b)))
            };
            let number = batches.iter().position(takes).unwrap_or(batches.len());
            batches.resize_with(batches.len().max(number + 1), Batch::default);
            let batch = &mut batches[number];
            let numbers: Vec<u16> = bones.iter().map(|bone| batch.bone_number(bone)).collect();
            if let Some(weights) = &mut surface.weights {
                weights::renumber(weights, &numbers);
            }
            batch.driver = batch.driver.or(driver);
            batch.thickness_scale = batch.thickness_scale.or(thickness_scale);
            batch.parts.push(surface);
        }
        for batch in batches.iter_mut().filter(|batch| batch.driver == Some(None)) {
            match_morphs(&mut batch.parts);
        }
        Ok(batches)
    }
}

impl Batch {
    fn agrees_with(&self, bones: &[(NodeId, DAffine3)], reach: f64) -> bool {
        let agrees = |(bone, bind): &(NodeId, DAffine3)| {
            let known = self.bone_numbers.get(bone).map(|&at| &self.skin.inverse_binds[at]);
            let scale = bind.translation.length() / bind.matrix3.x_axis.length();
            known.is_none_or(|known| posed::same_matrix(known, bind, BIND_SLACK * reach.max(scale)))
        };
        self.skin.bones.len() + bones.len() < usize::from(u16::MAX) && bones.iter().all(agrees)
    }

    fn bone_number(&mut self, &(bone, inverse_bind): &(NodeId, DAffine3)) -> u16 {
        *self.bone_numbers.entry(bone).or_insert_with(|| {
            self.skin.bones.push(bone);
            self.skin.inverse_binds.push(inverse_bind);
            self.skin.bones.len() - 1
        }) as u16
    }
}

/// Gives the targets of one name the same number in every part. Those that share a name go by their order.
fn match_morphs(parts: &mut [Surface]) {
    let mut names: Vec<String> = Vec::new();
    for part in parts {
        let mut placed: Vec<Option<Morph>> = vec![None; names.len()];
        for morph in std::mem::take(&mut part.morphs) {
            match (0..names.len()).find(|&at| names[at] == morph.name && placed[at].is_none()) {
                Some(at) => placed[at] = Some(morph),
                None => {
                    names.push(morph.name.clone());
                    placed.push(Some(morph));
                }
            }
        }
        let or_blank =
            |(morph, name): (Option<Morph>, &String)| morph.unwrap_or(Morph { name: name.clone(), ..Morph::default() });
        part.morphs = placed.into_iter().zip(&names).map(or_blank).collect();
    }
}

fn join(
    scene: &Scene,
    mut parts: Vec<Surface>,
    grouping: Grouping,
    name: Option<&str>,
    warnings: &mut Warnings,
) -> Result<Surface> {
    let rows: usize = parts.iter().map(|part| part.positions.len().max(part.vertex_count())).sum();
    if rows >= u32::MAX as usize {
        return Err(Error::too_large(format!("{rows} vertices are more than one surface can have")));
    }
    if parts.iter().any(|part| !part.normals.is_empty()) {
        for part in &mut parts {
            gen_normals::supply_missing(vec![part], scene.flat_without_normals);
        }
    }
    if parts.iter().any(|part| !part.tangents.is_empty()) {
        for part in parts.iter_mut().filter(|part| !part.normals.is_empty()) {
            gen_tangents::supply_missing(part, &scene.materials);
        }
    }
    let mut joined = Surface::joined(&parts);
    for attribute in parts.iter().flat_map(|part| &part.custom) {
        if joined.custom.iter().any(|kept| kept.name == attribute.name && !kept.is_typed_as(attribute)) {
            let message =
                format!("attribute {} has several types, and is 0 where it had another than the first", attribute.name);
            warnings.add(Code::LostAttribute, message);
        }
    }
    for lost in parts.iter().filter_map(|part| part.material).filter(|&material| Some(material) != joined.material) {
        warnings.add(
            Code::LostMaterial,
            format!("one surface has one material, so '{}' is lost", scene.materials[lost].name),
        );
    }
    if parts.iter().any(|part| variant_materials(part) != variant_materials(&joined)) {
        warnings
            .add(Code::LostMaterial, "one surface has one material in each variant, so those of the first are used");
    }
    let material = match grouping {
        Grouping::ByMaterial => joined.material.map(|it| &scene.materials[it].name[..]),
        Grouping::Single => None,
    };
    let names_differ = parts.iter().any(|part| part.name != joined.name);
    if let Some(name) = name.or(material.filter(|name| names_differ && !name.is_empty())) {
        joined.name = name.to_owned();
    }
    Ok(joined)
}

/// Shows `surface`, whose positions are measured from `origin`.
fn add(scene: &mut Scene, mut surface: Surface, mut skin: Skin, driver: Option<NodeId>, origin: DVec3) {
    let morph_weights = driver.map_or(Vec::new(), |node| scene.morph_weights_of(node).to_vec());
    let mut node = Node { name: surface.name.clone(), mesh: Some(scene.meshes.next_id()), ..Node::default() };
    let at_origin = LocalTransform::Trs(Trs { translation: origin, ..Trs::IDENTITY });
    if skin.bones.is_empty() {
        node.transform = at_origin;
    } else {
        // A skin ignores its node, so the positions that no bone moves need a bone at the origin.
        if origin != DVec3::ZERO
            && let Some(weights) = &mut surface.weights
            && weights::tie_unweighted(weights, skin.bones.len() as u16)
        {
            skin.bones.push(scene.add_root(Node {
                name: "origin".to_owned(),
                transform: at_origin,
                ..Node::default()
            }));
            skin.inverse_binds.push(DAffine3::IDENTITY);
        }
        node.skin = Some(scene.skins.add(skin));
    }
    scene.meshes.push(Mesh { name: surface.name.clone(), surfaces: vec![surface], morph_weights, ..Mesh::default() });
    let node = scene.add_root(node);
    if let Some(driver) = driver {
        placing::copy_morph_channels(scene, driver, &[node]);
    }
}
