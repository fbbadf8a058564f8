//! A file of each version of `.cooked`, which every later release must open whole. Never write these again.

use mesh_cook::cooked::{AlignedBytes, Cooked, Geometry};

#[test]
fn version_1() {
    let bytes = AlignedBytes::from(&include_bytes!("golden/version1.cooked")[..]);
    let shapes = Cooked::load(&bytes).unwrap().shapes;
    let kinds: Vec<&str> = shapes.iter().map(|shape| shape.geometry.kind()).collect();
    assert_eq!(kinds, ["trimesh", "convex", "box", "sphere", "capsule", "cloth"]);
    assert!(shapes.iter().all(|shape| shape.name == "stairs" && shape.materials == ["stone"]));
    assert_eq!(shapes[..3].iter().map(|shape| shape.mass.unwrap().volume as f32).collect::<Vec<_>>(), [6.0, 7.0, 9.0]);
    assert_eq!((shapes[2].translation, shapes[2].closest_point([9.0; 3])), ([1.5, 0.75, 0.0], [3.0, 1.5, 1.0]));
    let (Geometry::TriangleMesh(mesh), Geometry::Cloth(cloth)) = (&shapes[0].geometry, &shapes[5].geometry) else {
        panic!()
    };
    assert_eq!((mesh.triangles.count(), mesh.sources.iter().sum::<u32>(), cloth.particles.len()), (28, 378, 16));
    assert_eq!(cloth.masses.iter().sum::<f32>().round(), 24.0);
}
