use super::*;
use crate::testing::{cuboid, merged};

fn cube() -> Mesh {
    cuboid(-Vec3::ONE, Vec3::ONE)
}

fn area(mesh: &Mesh) -> f64 {
    (0..mesh.triangles.len()).map(|triangle| mesh.cross(triangle).length() / 2.0).sum()
}

#[test]
fn t_junctions_on_an_edge_of_a_cube_are_closed_without_changing_its_area() {
    for count in 1..6 {
        // One triangle is split along its first side, and its neighbour there is not.
        let Mesh { mut vertices, mut triangles, .. } = cube();
        let corners = triangles.remove(0);
        let [from, to] = [0, 1].map(|corner| vertices[corners[corner] as usize]);
        vertices.extend((1..=count).map(|step| from.lerp(to, step as f32 / (count + 1) as f32)));
        split_triangle(corners, [&Vec::from_iter(8..8 + count), &[], &[]], &mut triangles);
        let mut mesh = Mesh::new(vertices, triangles.as_flattened());
        assert_eq!(mesh.open_sides(&mesh.edges()).len(), count as usize + 2);

        let (edges, faults) = repair(&mut mesh, 0.0);
        assert_eq!(faults.junctions.len(), count as usize);
        assert!(mesh.open_sides(&edges).is_empty() && faults.flipped.is_empty());
        assert!((area(&mesh) - 24.0).abs() < 1e-5);
    }
}

#[test]
fn a_vertex_beside_an_edge_is_a_t_junction_only_within_the_weld_distance() {
    let points = [[0.0, 0.0], [2.0, 0.0], [1.0, 1.0], [1.0, -0.01], [0.0, -1.0], [2.0, -1.0]];
    let mesh = Mesh::new(points.map(|[x, y]| Vec3::new(x, y, 0.0)).into(), &[0, 1, 2, 3, 4, 5]);
    assert_eq!([0.005, 0.02].map(|weld| repair(&mut mesh.clone(), weld).1.junctions.len()), [0, 1]);
}

#[test]
fn a_degenerate_a_duplicate_and_a_flipped_triangle_are_named_and_fixed() {
    let mut triangles = cube().triangles;
    let [a, b, c] = triangles[2];
    triangles.extend([[0, 0, 1], [b, c, a]]);
    orient::reverse(&mut triangles, &[9]);
    let mut mesh = Mesh::new(cube().vertices, triangles.as_flattened());
    let (_, faults) = repair(&mut mesh, 0.0);
    assert_eq!((faults.degenerate, faults.duplicates, faults.flipped), (vec![12], vec![[13, 2]], vec![9]));
    assert_eq!(mesh.triangles, cube().triangles);
}

#[test]
fn a_box_that_faces_inward_is_inside_out_unless_it_is_a_cavity() {
    for (center, expected) in [(Vec3::ZERO, 0..0), (Vec3::X * 5.0, 12..24)] {
        let mut mesh = merged(&[cube(), cuboid(center - 0.5, center + 0.5)]);
        orient::reverse(&mut mesh.triangles, &Vec::from_iter(12..24));
        let mut found = orient::inside_out(&mesh, &mesh.edges());
        found.sort_unstable();
        assert_eq!(found, Vec::from_iter(expected));
    }
}
