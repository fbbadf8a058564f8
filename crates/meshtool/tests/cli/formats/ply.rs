//! PLY, as text and in both byte orders.

use glam::{Vec2, Vec3, Vec4};
use mesh_core::{MaterialId, Topology};

use super::float_bytes;
use crate::support::viewer::{Viewer, area, assert_same};
use crate::support::{Scratch, TRIANGLE, assert_contains};

const POSITION: &str = "property float x\nproperty float y\nproperty float z\n";
const INDICES: &str = "property list uchar int vertex_indices\n";

fn file(header: &str, body: &str) -> String {
    format!("ply\nformat ascii 1.0\n{header}end_header\n{body}")
}

/// A concave quad of area 1, with every kind of vertex property.
pub fn concave_quad() -> String {
    let properties = "property float nx\nproperty float ny\nproperty float nz\nproperty float s\nproperty float t\n\
                      property uchar red\nproperty uchar green\nproperty uchar blue\nproperty short label\n";
    file(
        &format!("comment by us\nelement vertex 4\n{POSITION}{properties}element face 1\n{INDICES}"),
        "2 0 0 0 0 1 1 0.1 255 0 51 -7\n0.5 0.5 0 0 0 1 0 0 0 0 0 1\n0 2 0 0 0 1 0 1 0 0 0 2\n0 0 0 0 0 1 0 0 0 0 0 3\n\
         4 0 1 2 3\n",
    )
}

/// Two triangles, each with its own texture and its own UVs.
fn textured() -> String {
    let header = format!(
        "comment TextureFile props/planks.png\ncomment TextureFile gone.png\nelement vertex 4\n{POSITION}\
         element face 2\n{INDICES}property list uchar float texcoord\nproperty int texnumber\n"
    );
    file(&header, "0 0 0\n1 0 0\n1 1 0\n0 1 0\n3 0 1 2 6 0 0 1 0 1 1 0\n3 0 2 3 6 0.5 0.25 1 1 0 1 1\n")
}

pub fn big_endian() -> Vec<u8> {
    let header = "ply\nformat binary_big_endian 1.0\nelement vertex 4\nproperty float64 x\nproperty int16 y\n\
                  property uint8 z\nproperty int id\nelement tristrips 1\nproperty list int int vertex_indices\nend_header\n";
    let vertex =
        |(x, y): (f64, i16)| [&x.to_be_bytes()[..], &y.to_be_bytes(), &[10], &70_000i32.to_be_bytes()].concat();
    let vertices = [(0.0, 0), (1.5, 0), (0.0, -2), (1.5, -2)].map(vertex).concat();
    [header.as_bytes(), &vertices, [8, 0, 1, 2, 3, -1, 3, 1, 0].map(i32::to_be_bytes).as_flattened()].concat()
}

#[test]
fn every_vertex_property_is_read_and_comes_back() {
    let scratch = Scratch::with("a.ply", concave_quad());
    let surface = scratch.scene("a.ply").meshes.remove(0).surfaces.remove(0);
    assert_eq!((surface.normals[0], surface.uv_sets[0][0]), (Vec3::Z, Vec2::new(1.0, 0.9)));
    assert_eq!(surface.color_sets[0][0], Vec4::new(1.0, 0.0, 0.2, 1.0));
    assert_eq!((&surface.custom[0].name[..], &surface.custom[0].data[..2]), ("_label", &(-7i16).to_le_bytes()[..]));
    let triangles: Vec<_> = surface.triangles().iter().map(|it| it.map(|at| surface.positions[at as usize])).collect();
    assert_eq!(area(&triangles), 1.0);
    assert_eq!(scratch.ok("convert a.ply -o - --to ply --strict").text(), concave_quad());
}

#[test]
fn binary_is_written_to_the_byte() {
    let header = format!(
        "ply\nformat binary_little_endian 1.0\nelement vertex 3\n{POSITION}element face 1\n{INDICES}end_header\n"
    );
    let body =
        [float_bytes(&[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]), vec![3, 0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0]];
    let written = Scratch::with("a.obj", TRIANGLE).ok("convert a.obj -o - --to ply").stdout;
    assert_eq!(written, [header.as_bytes(), &body.concat()].concat());
}

#[test]
fn big_endian_strips_of_mixed_types() {
    let scratch = Scratch::with("a.ply", big_endian());
    let surface = scratch.scene("a.ply").meshes.remove(0).surfaces.remove(0);
    assert_eq!(surface.positions[3], Vec3::new(1.5, -2.0, 10.0));
    assert_eq!(surface.triangles(), [[0, 1, 2], [2, 1, 3], [3, 1, 0]]);
    // glTF has no attribute of 32-bit integers.
    scratch.ok("convert a.ply -o a.glb --strict");
    assert_eq!(scratch.scene("a.glb").meshes[0].surfaces[0].custom[0].data[..4], 70_000f32.to_le_bytes());
}

#[test]
fn faces_keep_their_own_uvs_and_textures() {
    let scratch = Scratch::with("a.ply", textured());
    assert_eq!(scratch.warnings("convert a.ply -o out/b.ply"), ["missing-texture"]);
    assert_eq!(scratch.read("out/b.planks.png"), scratch.read("props/planks.png"));
    for name in ["a.ply", "out/b.ply"] {
        let scene = scratch.scene(name);
        let firsts = scene.surfaces().map(|it| (it.material, it.uv_sets[0][it.corner_vertices()[0] as usize]));
        assert_eq!(
            firsts.collect::<Vec<_>>(),
            [(Some(MaterialId(0)), Vec2::Y), (Some(MaterialId(1)), Vec2::new(0.5, 0.75))]
        );
    }
    let path = scratch.path("a.ply");
    let references = mesh_io::Format::references(&path, &mesh_io::Assets::new(&path, Default::default()));
    assert_eq!(references, [scratch.path("props/planks.png").canonicalize().unwrap()]);
}

#[test]
fn clouds_edges_and_far_coordinates() {
    let cloud = file(&format!("element vertex 3\n{POSITION}"), "4500000.125 0 0\nnan nan nan\n4500001.125 0 0\n");
    let scratch = Scratch::with("a.ply", cloud);
    assert_eq!(scratch.warnings("info a.ply"), ["ignored-input"]);
    scratch.ok("convert a.ply -o a.glb");
    let scene = scratch.scene("a.glb");
    let (points, offset) = (&scene.meshes[0].surfaces[0], scene.world_transforms()[0].translation.x);
    assert_eq!(points.topology, Topology::Points);
    assert_eq!(
        points.positions.iter().map(|it| offset + f64::from(it.x)).collect::<Vec<_>>(),
        [4500000.125, 4500001.125]
    );

    let header = format!("element vertex 2\n{POSITION}element edge 1\nproperty int vertex1\nproperty int vertex2\n");
    scratch.write("b.ply", file(&header, "0 0 0\n1 0 0\n1 0\n"));
    assert_contains(&scratch.ok("convert b.ply -o - --to obj").text(), "l 2 1");
    assert_eq!(scratch.ok("convert b.ply -o - --to ply").stdout, scratch.read("b.ply"));
}

#[test]
fn surfaces_are_baked_and_joined() {
    let scratch = Scratch::new();
    for encoding in ["text", "binary"] {
        assert!(
            scratch
                .warnings(&format!("convert levels/yard.gltf -o a.ply --encoding {encoding}"))
                .contains(&"lost-data".into())
        );
        scratch.ok("convert a.ply -o a.glb");
        let [theirs, ours] =
            ["levels/yard.gltf", "a.glb"].map(|name| Viewer::open(&scratch.path(name)).triangles(None));
        assert_same(&ours, &theirs, 1e-6, encoding);
    }
}

#[test]
fn faults_are_named_with_their_place() {
    let cases = [
        ("4 0 1 2 3", "4 0 1 2 4", "line 24 | 'face' names vertex 4, and there are 4"),
        ("4 0 1 2 3", "3 0 1 2 3", "line 24 | the line has more values"),
        ("0.5 0.5", "0,5 0,5", "decimal comma"),
        ("0.5 0.5", "inf 0.5", "vertex 1 | a position is not a finite"),
        ("vertex 4", "vertex 2000000000", "too short for its 2000000000 'vertex' elements"),
        ("float nx", "real nx", "line 8 | expected a number type, but found 'real'"),
        ("float x", "float w", "no 'vertex' element with x, y and z"),
    ];
    let scratch = Scratch::new();
    for (right, wrong, cause) in cases {
        scratch.write("a.ply", concave_quad().replace(right, wrong));
        assert_contains(&scratch.error("info a.ply"), cause);
    }
}
