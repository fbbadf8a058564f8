//! Seeded random meshes through each format and back.

use glam::{Vec2, Vec3, Vec4};
use mesh_core::{Scene, Surface, Warnings};
use mesh_io::{Assets, Format, ReadOptions, Source, StreamSink, WriteOptions};

fn random_surface(random: &mut fastrand::Rng) -> Surface {
    // The sizes straddle 256, where a `.mesh` index grows.
    let [positions, vertices] = [0; 2].map(|_| *random.choice(&[3, 20, 255, 256, 257]).unwrap());
    let corners = 3 * random.usize(1..40);
    let number = |random: &mut fastrand::Rng| (random.f32() - 0.5) * 10f32.powi(random.i32(-12..8));
    let direction =
        |random: &mut fastrand::Rng| (Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5).normalize();
    let normals: Vec<Vec3> = (0..vertices).map(|_| direction(random)).collect();
    Surface {
        name: format!("part {}", random.u32(..)),
        positions: (0..positions).map(|_| Vec3::from([0; 3].map(|_| number(random)))).collect(),
        position_indices: (0..corners).map(|_| random.u32(..positions)).collect(),
        tangents: normals
            .iter()
            .map(|it| it.cross(direction(random)).normalize().extend(if random.bool() { 1.0 } else { -1.0 }))
            .collect(),
        normals: normals.into(),
        uv_sets: vec![(0..vertices).map(|_| Vec2::new(number(random), number(random))).collect()],
        color_sets: vec![
            (0..vertices).map(|_| (Vec3::from([0; 3].map(|_| f32::from(random.u8(..)))) / 255.0).extend(1.0)).collect(),
        ],
        vertex_indices: Some((0..corners).map(|_| random.u32(..vertices)).collect()),
        ..Surface::default()
    }
}

fn round_trip(format: Format, mesh_version: Option<u8>, mut scene: Scene) -> (Scene, Vec<u8>) {
    let (mut options, warnings) = (WriteOptions::default(), &mut Warnings::default());
    options.mesh_version = mesh_version;
    let capabilities = format.capabilities(&scene, &options);
    mesh_ops::conform::conform(&mut scene, &capabilities.unwrap(), warnings).unwrap();
    let mut sink = StreamSink::default();
    format.write(&scene, &mut sink, &options, warnings).unwrap();
    (
        format.read(&Source::from(sink.bytes.clone()), &Assets::none(), &ReadOptions::default(), warnings).unwrap(),
        sink.bytes,
    )
}

#[test]
fn every_corner_comes_back_and_a_second_trip_changes_nothing() {
    let meshes = (10..=15).map(|version| (Format::Mesh, Some(version)));
    for (format, version) in
        [Format::Glb, Format::Gltf, Format::Obj].map(|format| (format, None)).into_iter().chain(meshes)
    {
        let mut random = fastrand::Rng::with_seed(8);
        // Only frames are quantised; ms10 stores no `w`, which makes it coarse near a half turn.
        let tolerance = version.map_or(0.0, |version| if version == 10 { 2e-2 } else { 3e-3 });
        for _ in 0..15 {
            let scene = Scene::from_surfaces((0..random.usize(1..4)).map(|_| random_surface(&mut random)));
            let (back, bytes) = round_trip(format, version, scene.clone());
            assert_eq!(back.surfaces().count(), scene.surfaces().count());
            for (before, after) in scene.surfaces().zip(back.surfaces()) {
                assert_eq!((&before.name, before.position_indices.len()), (&after.name, after.position_indices.len()));
                for corner in 0..before.position_indices.len() {
                    let [exact, frame] =
                        [corner_values, corner_frame].map(|values| [before, after].map(|it| values(it, corner)));
                    assert_eq!(exact[0], exact[1], "{format:?}");
                    let compared = if format == Format::Obj { 3 } else { 7 };
                    assert!(
                        (0..compared).all(|at| (frame[0][at] - frame[1][at]).abs() <= tolerance),
                        "{format:?}: {frame:?}"
                    );
                }
            }
            // OBJ may spell a V in another way once it has been read from one.
            let (back, bytes) = if format == Format::Obj { round_trip(format, version, back) } else { (back, bytes) };
            assert!(round_trip(format, version, back).1 == bytes, "{format:?}");
        }
    }
}

fn corner_values(surface: &Surface, corner: usize) -> Vec<f32> {
    let (position, vertex) = (surface.position_indices[corner] as usize, surface.corner_vertices()[corner] as usize);
    [
        &surface.positions[position].to_array()[..],
        &surface.uv_sets[0][vertex].to_array(),
        &surface.color_sets[0][vertex].to_array(),
    ]
    .concat()
}

fn corner_frame(surface: &Surface, corner: usize) -> Vec<f32> {
    let vertex = surface.corner_vertices()[corner] as usize;
    [&surface.normals[vertex].to_array()[..], &surface.tangents.get(vertex).unwrap_or(&Vec4::ZERO).to_array()].concat()
}
