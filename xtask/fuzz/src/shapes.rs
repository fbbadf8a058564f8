use mesh_cook::cooked::{AlignedBytes, Cooked, OrientedBox, Ray, Shape};
use mesh_io::physx;

/// A `.cooked` file whose checksum is mended, as it would be in one that was made to harm.
pub fn cooked(bytes: &[u8]) {
    let mut bytes = bytes.to_vec();
    if let Some((head, rest)) = bytes.split_at_mut_checked(16) {
        head[12..].copy_from_slice(&crc32fast::hash(rest).to_le_bytes());
    }
    if let Ok(file) = Cooked::load(&AlignedBytes::from(&bytes[..])) {
        exercise(&file.shapes, crc32fast::hash(&bytes));
    }
}

/// A triangle or convex stream.
pub fn physx(bytes: &[u8]) {
    crate::stay_on_this_thread();
    if let Ok(shape) = physx::read_stream(bytes) {
        exercise(&[shape], crc32fast::hash(bytes));
    }
}

fn exercise(shapes: &[Shape], choice: u32) {
    crate::stay_on_this_thread();
    for shape in shapes {
        for (origin, direction) in
            [([0.1, 9.0, 0.2], [0.0, -1.0, 0.0]), ([0.0; 3], [0.3, 0.5, -0.8]), ([1e30; 3], [0.0; 3])]
        {
            shape.raycast(&Ray { origin, direction, reach: f32::INFINITY, both_sides: true });
            shape.closest_point(origin);
            shape.overlaps_box(&OrientedBox { center: origin, half_extents: [0.7; 3], rotation: [0.0, 0.6, 0.0, 0.8] });
        }
    }
    mesh_core::CompoundInfo::all(shapes);
    let mut scene = mesh_core::Scene::from_shapes(shapes);
    mesh_cook::colliders_to_meshes(&mut scene, Default::default()).unwrap();
    scene.validate().unwrap();
    crate::scenes::write(scene, choice as usize);
}
