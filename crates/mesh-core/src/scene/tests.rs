//! The edits that rest on the visitor, on a scene that has every kind of reference.

use glam::Vec3;

use crate::{CameraId, ImageId, LightId, MaterialId, MeshId, NodeId, SkinId, TextureSlot, *};

/// Two of everything, with the objects of each half referring only to each other. Names end in the half's letter.
fn two_halves() -> Scene {
    let mut scene = Scene::default();
    for half in ["a", "b"] {
        let name = half.to_owned();
        let mut add_image = |kind: &str| {
            scene.images.add(Image {
                name: name.clone(),
                data: format!("{kind} {half}").into_bytes().into(),
                ..Image::default()
            })
        };
        let (image, webp) = (add_image("png"), add_image("webp"));
        let sampler =
            scene.samplers.add(Sampler { name: name.clone(), wrap: [Wrap::ClampToEdge; 2], ..Sampler::default() });
        let texture = scene.textures.add(Texture {
            image: Some(image),
            alternatives: vec![AlternativeImage { extension: "EXT_texture_webp".into(), image: webp }],
            sampler: Some(sampler),
            ..Texture::default()
        });
        let textures = vec![TextureSlot::new(TextureRole::BaseColor, texture)];
        let material = scene.materials.add(Material { textures, ..Material::named(half) });
        let replacement = scene.materials.add(Material::named(format!("variant {half}")));
        let variant = scene.variants.add(Variant { name: name.clone(), ..Variant::default() });
        let surface = Surface {
            material: Some(material),
            variants: vec![VariantMapping {
                material: replacement,
                variants: vec![variant],
                carried: Carried::default(),
            }],
            ..Surface::from_triangles(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![0, 1, 2])
        };
        let root = scene.add_mesh(Mesh { name: name.clone(), surfaces: vec![surface], ..Mesh::default() });
        let camera = Some(scene.cameras.add(Camera { name: name.clone(), ..Camera::default() }));
        let light = Some(scene.lights.add(Light { name: name.clone(), ..Light::default() }));
        let child = scene.add_node(Some(root), Node { name: name.clone(), camera, light, ..Node::default() });
        let skin = Skin::bound_at(vec![child], &scene.world_transforms());
        scene.nodes[root].skin = Some(scene.skins.add(skin));
        scene.default_root_set = Some(scene.root_sets.add(RootSet { nodes: vec![root], ..RootSet::default() }));
        let channel = Channel::linear(child, Property::Scale, vec![0.0].into(), vec![1.0; 3].into());
        scene.clips.push(Clip { name: name.clone(), channels: vec![channel], ..Clip::default() });
        scene.joints.push(Joint { name, ..Joint::new(JointKind::Revolute, root, child) });
    }
    scene.validate().unwrap();
    scene
}

fn references(scene: &Scene) -> Vec<Reference> {
    let mut all = Vec::new();
    scene.visit_references(|reference| all.push(reference));
    all
}

fn remove_first_half(scene: &mut Scene) {
    let before = Usage::of(scene);
    scene.retain_meshes(|mesh, _| mesh == MeshId(1));
    scene.retain_skins(|skin, _| skin == SkinId(1));
    scene.retain_nodes(&[false, false, true, true]);
    scene.remove_orphans(&before);
    scene.validate().unwrap();
}

struct UnknownExtension;

impl Carry for UnknownExtension {
    fn family(&self) -> &'static str {
        "test"
    }

    fn opaque(&self) -> Vec<String> {
        vec!["VENDOR_unknown".to_owned()]
    }
}

#[test]
fn the_visitor_finds_every_id_in_the_scene() {
    // The debug text shows each stored id, whether or not the visitor knows its field.
    let scene = two_halves();
    let text = format!("{scene:?}");
    assert_eq!(references(&scene).len(), text.matches("Id(").count());
    for reference in references(&scene) {
        assert!(text.contains(&format!("{:?}Id({})", reference.kind, reference.index)), "{reference:?}");
    }
}

#[test]
fn validation_catches_each_dangling_reference() {
    for broken in 0..references(&two_halves()).len() {
        let (mut scene, visited) = (two_halves(), std::cell::Cell::new(0));
        scene.remap_references(|it| Some(if visited.replace(visited.get() + 1) == broken { 99 } else { it.index }));
        assert!(scene.validate().unwrap_err().contains(" 99,"), "reference {broken}");
    }
}

#[test]
fn removing_one_half_takes_all_that_only_it_used() {
    let mut scene = two_halves();
    remove_first_half(&mut scene);
    let lengths =
        [scene.textures.len(), scene.samplers.len(), scene.variants.len(), scene.cameras.len(), scene.lights.len()];
    assert_eq!(lengths, [1; 5]);
    assert_eq!([scene.images.len(), scene.materials.len(), scene.joints.len(), scene.clips.len()], [2, 2, 1, 1]);
    assert!(!format!("{scene:?}").contains("\"a\""));
    let texture = scene.texture_of(&scene.materials[0], TextureRole::BaseColor).unwrap();
    assert_eq!((&scene.images[texture.image].data[..], texture.clamp), (&b"png b"[..], true));
    assert_eq!((scene.joints[0].parent, scene.joints[0].child), (NodeId(0), NodeId(1)));
}

#[test]
fn pinned_indices_leave_blanks() {
    let mut scene = Scene { carried: Carried::new(UnknownExtension), ..two_halves() };
    remove_first_half(&mut scene);
    assert_eq!(scene.nodes[3].camera, Some(CameraId(1)));
    assert_eq!(scene.textures[1].image, Some(ImageId(2)));
    assert!(scene.images[0].data.is_empty() && scene.textures[0].image.is_none());
    assert!(!format!("{scene:?}").contains("\"a\""));
}

#[test]
fn what_never_had_a_user_stays_unless_it_is_included() {
    let mut scene = two_halves();
    scene.cameras.push(Camera::default());
    let mut before = Usage::of(&scene);
    scene.remove_orphans(&before);
    assert_eq!(scene.cameras.len(), 3);
    before.include_all();
    scene.remove_orphans(&before);
    assert_eq!(scene.cameras.len(), 2);
}

#[test]
fn a_texture_falls_back_to_its_alternative_image() {
    let mut scene = two_halves();
    scene.retain_images(&[false, true, false, false]);
    let shown =
        |material: usize| scene.texture_of(&scene.materials[material], TextureRole::BaseColor).map(|it| it.image);
    assert_eq!([shown(0), shown(2)], [Some(ImageId(0)), None]);
}

#[test]
fn appending_shares_equal_materials_and_shifts_the_rest() {
    let (mut scene, mut other) = (two_halves(), two_halves());
    other.images[2].data = b"another picture".to_vec().into();
    Appender::new(&scene).append(&mut scene, other);
    scene.validate().unwrap();
    let lengths =
        [scene.images.len(), scene.samplers.len(), scene.textures.len(), scene.materials.len(), scene.variants.len()];
    assert_eq!(lengths, [5, 2, 3, 5, 2]);
    let materials = Vec::from_iter(scene.surfaces().filter_map(|surface| surface.material).map(MaterialId::index));
    assert_eq!(materials, [0, 2, 0, 4]);
    assert_eq!((scene.nodes[7].camera, scene.nodes[7].light), (Some(CameraId(3)), Some(LightId(3))));
    assert_eq!((scene.joints[3].child, scene.clips[3].channels[0].node), (NodeId(7), Some(NodeId(7))));
}

#[test]
fn a_body_keeps_its_node_and_its_mass_and_joints_turn_with_the_scene() {
    let mut scene = two_halves();
    let mass = mesh_geom::mass::of_box(glam::Vec3::new(1.0, 2.0, 3.0), 1.0);
    scene.nodes[0].body = Some(Box::new(RigidBody { motion: Motion::Dynamic, mass: Some(mass), is_link: false }));
    scene.joints[0].axis = glam::DVec3::Y;
    scene.turn(AxisTurn::between(Axis::Y, Axis::Z));
    let Joint { parent, axis, .. } = scene.joints[0];
    assert_eq!((parent, axis), (NodeId(0), glam::DVec3::Z));
    let turned = scene.nodes[0].body.as_ref().unwrap().mass.unwrap();
    assert!((turned.inertia[2][2] - mass.inertia[1][1]).abs() < 1e-9);
    scene.validate().unwrap();
}

#[test]
fn the_world_view_places_each_instance_and_finds_hidden_meshes() {
    let mut scene = two_halves();
    scene.nodes[2].transform = LocalTransform::Trs(Trs { translation: glam::DVec3::Y, ..Trs::IDENTITY });
    let translations = vec![Vec3::X, Vec3::Z].into();
    scene.nodes[2].instances = Some(Instances { count: 2, translations, ..Instances::default() });
    let view = scene.world_about(glam::DVec3::ONE);
    let corner =
        |it: Placement| (it.mesh.index(), view.position(&it, &scene.meshes[it.mesh].surfaces[0], 1).to_array());
    assert_eq!(Vec::from_iter(view.placements().map(corner)), [(1, [1.0, 0.0, -1.0]), (1, [0.0, 0.0, 0.0])]);
    assert_eq!(
        Vec::from_iter(view.first_placements().into_iter().map(corner)),
        [(0, [0.0, -1.0, -1.0]), (1, [1.0, 0.0, -1.0])]
    );
}
