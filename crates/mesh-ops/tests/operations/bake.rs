use glam::{DAffine3, DVec3, DVec4, Vec2, Vec3, Vec4};
use mesh_core::{AlphaMode, ColorSpace, Material, Node, NodeId, RootSet, Scene, Surface, TextureRole, Warnings};
use mesh_geom::{interpolate, nearest_in_triangle};
use mesh_image::{Mipmaps, Picture};
use mesh_ops::Selection;
use mesh_ops::lod::{BakeOptions, Options, Target, simplify};

use crate::shapes::{deformable, grid, plane, sphere};

fn baked(mut scene: Scene, triangles: usize) -> Scene {
    let options = with!(Options::default(), bake: Some(with!(BakeOptions::default(), size: Some(96))));
    let mut warnings = Warnings::default();
    simplify(&mut scene, &Selection::ALL, Target::Triangles(triangles), &options, &mut warnings).unwrap();
    scene.validate().unwrap();
    assert!(warnings.is_empty(), "{warnings:?}");
    assert_eq!((scene.surfaces().count(), scene.materials.len()), (1, 1));
    scene
}

fn with_materials(parts: impl IntoIterator<Item = (Surface, Material)>) -> Scene {
    let (surfaces, materials): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let mut scene = Scene::from_surfaces(surfaces);
    for (mesh, material) in materials.into_iter().enumerate() {
        scene.meshes[mesh].surfaces[0].material = Some(scene.materials.add(material));
    }
    scene
}

fn colored(color: [f64; 4]) -> Material {
    Material { base_color: DVec4::from(color), ..Material::named("paint") }
}

fn map(scene: &Scene, role: TextureRole) -> Picture {
    let texture = scene.texture_of(&scene.materials[0], role).unwrap();
    mesh_image::decode(&scene.images[texture.image].data, "", role.color_space().unwrap()).unwrap()
}

/// The vertices of the triangle that is nearest to `point`, and the weight of each.
fn nearest(surface: &Surface, point: Vec3) -> ([usize; 3], Vec3) {
    let to = |it: &[u32; 3]| nearest_in_triangle(point, it.map(|at| surface.positions[at as usize]));
    let all = surface.triangles().iter().map(to).enumerate();
    let (triangle, found) = all.min_by(|a, b| a.1.distance_squared.total_cmp(&b.1.distance_squared)).unwrap();
    ([0, 1, 2].map(|corner| surface.corner_vertices()[3 * triangle + corner] as usize), found.weights)
}

/// What a viewer reads from `picture` where the baked surface is nearest to `point`.
fn texel(scene: &Scene, picture: &Picture, point: Vec3) -> Vec4 {
    let surface = &scene.meshes[0].surfaces[0];
    let (vertices, weights) = nearest(surface, point);
    Mipmaps::new(picture).unwrap().sample(interpolate(vertices.map(|it| surface.uv_sets[0][it]), weights), 0, false)
}

fn spots() -> impl Iterator<Item = Vec2> {
    let mut random = fastrand::Rng::with_seed(5);
    (0..100).map(move |_| Vec2::new(random.f32(), random.f32()) * 0.9 + 0.05)
}

#[test]
fn vertex_colours_become_a_texture_with_no_empty_texel() {
    let mut scan = sphere(32);
    let color = |position: Vec3| (position * 0.3 + 0.5).extend(1.0);
    scan.color_sets = vec![scan.positions.map(color)];
    scan.color_space = Some(ColorSpace::Linear);
    let scene = baked(Scene::from_surfaces([scan.clone()]), 200);
    assert!(!scene.meshes[0].surfaces[0].has_colors());
    let picture = map(&scene, TextureRole::BaseColor);
    for &position in scan.positions.iter().step_by(7) {
        assert!(texel(&scene, &picture, position).abs_diff_eq(color(position), 0.03), "{position}");
    }
    assert!(picture.pixels.iter().all(|pixel| pixel.iter().all(|&value| value > 100)));
}

#[test]
fn the_normal_map_gives_the_slopes_of_the_source() {
    const HEIGHT: f32 = 0.008;
    let ripples = grid(64, |uv| Vec3::new(uv.x, -uv.y, HEIGHT * ((uv.x * 20.0).sin() + (uv.y * 25.0).sin()) / 2.0));
    let scene = baked(Scene::from_surfaces([ripples]), 2);
    let surface = &scene.meshes[0].surfaces[0];
    let picture = map(&scene, TextureRole::Normal);
    for uv in spots() {
        let point = Vec3::new(uv.x, -uv.y, 0.0);
        let expected =
            Vec3::new(-10.0 * HEIGHT * (uv.x * 20.0).cos(), 12.5 * HEIGHT * (uv.y * 25.0).cos(), 1.0).normalize();
        // As the glTF specification has it.
        let (vertices, weights) = nearest(surface, point);
        let normal = interpolate(vertices.map(|it| surface.normals[it]), weights);
        let tangent = interpolate(vertices.map(|it| surface.tangents[it]), weights);
        let local = texel(&scene, &picture, point).truncate() * 2.0 - 1.0;
        let shaded =
            tangent.truncate() * local.x + normal.cross(tangent.truncate()) * tangent.w * local.y + normal * local.z;
        assert!(shaded.normalize().abs_diff_eq(expected, 0.02), "{shaded} for {expected}");
    }
}

#[test]
fn each_side_of_a_thin_wall_keeps_its_own_material() {
    // The wall is thinner than its ripples are high, so a flat level crosses both its sides.
    let side = |offset: f32| grid(32, move |uv| Vec3::new(uv.x, -uv.y, offset + 0.01 * (uv.x * 30.0).sin()));
    let mut back = side(-0.002);
    back.reverse_winding();
    let glowing = Material {
        metallic: 1.0,
        roughness: 0.2,
        emissive: DVec3::new(0.0, 3.0, 0.0),
        ..colored([0.0, 0.0, 1.0, 1.0])
    };
    let mut scene = with_materials([(side(0.0), colored([1.0, 0.0, 0.0, 1.0])), (back, glowing)]);
    scene = baked(scene, 8);
    let surface = &scene.meshes[0].surfaces[0];
    let maps =
        [TextureRole::BaseColor, TextureRole::MetallicRoughness, TextureRole::Emissive].map(|role| map(&scene, role));
    let mut seen = [false; 2];
    for vertices in surface.corner_vertices().as_chunks::<3>().0 {
        let is_front = surface.normals[vertices[0] as usize].z > 0.0;
        seen[usize::from(is_front)] = true;
        for spot in spots().filter(|spot| spot.x + spot.y < 1.0) {
            let uv =
                interpolate(vertices.map(|it| surface.uv_sets[0][it as usize]), spot.extend(1.0 - spot.x - spot.y));
            let [color, finish, glow] = maps.each_ref().map(|it| Mipmaps::new(it).unwrap().sample(uv, 0, false));
            let glow = glow.y * scene.materials[0].emissive.y as f32;
            let expected = if is_front { [1.0, 1.0, 0.0, 0.0] } else { [0.0, 0.2, 1.0, 3.0] };
            assert!(Vec4::new(color.x, finish.y, finish.z, glow).abs_diff_eq(expected.into(), 0.01));
        }
    }
    assert_eq!(seen, [true; 2]);
}

#[test]
fn a_plate_that_goes_is_painted_onto_its_wall() {
    let mut plate = plane(1);
    plate.transform(
        &(DAffine3::from_translation(DVec3::new(0.4, -0.4, 0.005)) * DAffine3::from_scale(DVec3::splat(0.2))),
    );
    let scene =
        baked(with_materials([(plane(4), colored([0.0, 1.0, 0.0, 1.0])), (plate, colored([1.0, 0.0, 0.0, 1.0]))]), 2);
    assert_eq!(scene.triangle_count(), 2);
    let picture = map(&scene, TextureRole::BaseColor);
    assert_eq!(texel(&scene, &picture, Vec3::new(0.5, -0.5, 0.0)).truncate(), Vec3::X);
    assert_eq!(texel(&scene, &picture, Vec3::new(0.2, -0.5, 0.0)).truncate(), Vec3::Y);
}

#[test]
fn a_flat_map_is_a_factor_and_glass_stays_see_through() {
    let glass =
        Material { alpha_mode: AlphaMode::Blend, double_sided: true, roughness: 0.4, ..colored([1.0, 1.0, 0.0, 0.6]) };
    let scene = baked(with_materials([(plane(4), glass)]), 2);
    let material = &scene.materials[0];
    assert!(scene.images.is_empty() && material.double_sided && material.alpha_mode == AlphaMode::Blend);
    assert!(material.base_color.abs_diff_eq(DVec4::new(1.0, 1.0, 0.0, 0.6), 0.003) && material.roughness == 0.4);
}

#[test]
fn skin_weights_and_morph_targets_come_along() {
    let scene = baked(Scene::from_surfaces([deformable(sphere(24))]), 300);
    let surface = &scene.meshes[0].surfaces[0];
    for (row, position) in surface.positions.iter().enumerate() {
        let first_weight = surface.weights.as_ref().unwrap().values[2 * row];
        assert!(
            (first_weight - position.y.abs()).abs() < 0.1
                && (surface.morphs[0].positions[row].x - position.y).abs() < 0.1
        );
    }
}

#[test]
fn the_two_sides_of_one_sheet_keep_their_colours() {
    let front = grid(12, |uv| Vec3::new(uv.x, -uv.y, 0.1 * (uv.x * 4.0).sin() * (uv.y * 3.0).cos()));
    let mut back = front.clone();
    back.reverse_winding();
    let scene =
        baked(with_materials([(front, colored([1.0, 0.0, 0.0, 1.0])), (back, colored([0.0, 0.0, 1.0, 1.0]))]), 60);
    let surface = &scene.meshes[0].surfaces[0];
    let picture = map(&scene, TextureRole::BaseColor);
    let picture = Mipmaps::new(&picture).unwrap();
    for vertices in surface.corner_vertices().as_chunks::<3>().0 {
        let is_front = surface.normals[vertices[0] as usize].z > 0.0;
        for spot in spots().filter(|spot| spot.x + spot.y < 1.0) {
            let uv =
                interpolate(vertices.map(|it| surface.uv_sets[0][it as usize]), spot.extend(1.0 - spot.x - spot.y));
            assert!((picture.sample(uv, 0, false).x - f32::from(is_front)).abs() < 0.01);
        }
    }
}

#[test]
fn many_instances_and_other_scenes_keep_their_meshes_and_losses_are_told() {
    let mut scene = Scene::from_surfaces([sphere(12), plane(4), plane(3), plane(2)]);
    for _ in 0..10 {
        scene.add_root(Node { mesh: scene.nodes[0].mesh, ..Node::default() });
    }
    for nodes in [scene.roots(), vec![NodeId(1)]] {
        scene.root_sets.push(RootSet { nodes, ..RootSet::default() });
    }
    let surface = &mut scene.meshes[3].surfaces[0];
    surface.uv_sets.push(surface.uv_sets[0].clone());
    let options = with!(Options::default(), bake: Some(with!(BakeOptions::default(), size: Some(128))));
    let mut warnings = Warnings::default();
    simplify(&mut scene, &Selection::ALL, Target::Ratio(0.5), &options, &mut warnings).unwrap();
    assert_eq!((scene.meshes.len(), scene.materials.len()), (3, 1));
    assert!(scene.nodes[scene.root_sets[1].nodes[0]].mesh.is_some());
    assert!(warnings.iter().any(|warning| warning.message.contains("attribute uv1")), "{warnings:?}");
}
