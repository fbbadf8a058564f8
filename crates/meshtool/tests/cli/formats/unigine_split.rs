//! `.mesh_skinned`, `.skeleton` and an12, against bytes that are put together here from the layout in the docs.

use glam::Vec3;
use serde_json::json;

use super::float_bytes;
use crate::support::viewer::{Viewer, assert_same};
use crate::support::{Scratch, assert_contains, column};

const HALF: f32 = std::f32::consts::FRAC_1_SQRT_2;

/// A root, and a tip one unit along X.
const BONES: &[u8] = b"\x02\0\0\0\x05root\0\xff\xff\x04tip\0\0\0";
const LINK: &[u8] = b"\x04\0\0\0a1f\0\x0d\0\0\0rig.skeleton\0";

/// With the tip turned by the quaternion (0, 0, z, w).
fn poses(z: f32, w: f32) -> Vec<u8> {
    float_bytes(
        &[[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0], [1.0, 0.0, 0.0, 0.0, 0.0, z, w, 1.0, 1.0, 1.0]].concat(),
    )
}

/// A triangle with a corner on each bone and one between them. It is bound straight, and rests bent by a right angle.
pub fn mesh_skinned() -> Vec<u8> {
    let bounds = float_bytes(&[-9.0, -9.0, -9.0, 9.0, 9.0, 9.0, 0.0, 0.0, 0.0, 20.0]);
    let geometry = [
        &float_bytes(&[0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 1.0, 1.0, 0.0])[..],
        b"\x01\0\0\0\0\0\0\x01\x80",
        b"\x03\x01\0\0\xff\xff\x01\x01\0\xff\xff\x02\0\0\0\x80\x01\0\xff\x7f",
        &[0, 0, 0],
        &[0, 1, 2, 0, 0, 0],
    ]
    .concat();
    let (two, size) = (2i32.to_le_bytes(), (geometry.len() as i64).to_le_bytes());
    let skeleton = [BONES, &two, &poses(0.0, 1.0), &two, &poses(HALF, HALF), LINK].concat();
    let surfaces = [&b"\x01\x04fin\0\x03\x03"[..], &bounds, b"\x01\x01\0\x03", &777i64.to_le_bytes()].concat();
    let header = [&b"sk10\x04"[..], &bounds, &skeleton, &surfaces, b"sk10"].concat();
    [&header[..], &size, &size, &geometry, b"sk10", &(header.len() as i64).to_le_bytes(), b"sk10"].concat()
}

pub fn skeleton() -> Vec<u8> {
    let mask = [&b"\x01\0\0\0\x04\0\0\0top\0\x02\0\0\0"[..], &float_bytes(&[0.0, 1.0])].concat();
    let retargeting =
        [&b"\x02\0\0\0\x01\0\0\0"[..], &float_bytes(&[0.0]), b"\x02\0\0\0", &float_bytes(&[1.0])].concat();
    [b"sn10", BONES, &poses(HALF, HALF), b"sn10", &mask, &[0; 8], &retargeting, b"sn10"].concat()
}

/// Two frames at 4 a second, which turn the tip from straight to a right angle clockwise.
pub fn an12() -> Vec<u8> {
    let frames = [
        &[2, 0b001][..],
        &float_bytes(&[1.0, 0.0, 0.0]),
        &[0b011],
        &float_bytes(&[1.0, 0.0, 0.0, 0.0, 0.0, -HALF, HALF]),
    ];
    [b"an12", BONES, LINK, b"\x01\x01\0", &4i32.to_le_bytes(), &[1], b"an12", &frames.concat(), b"an12"].concat()
}

fn scratch() -> Scratch {
    let scratch = Scratch::with("rig/fin.mesh_skinned", mesh_skinned());
    scratch.write("rig/rig.skeleton", skeleton());
    scratch.write("rig/wave.anim", an12());
    scratch
}

#[test]
fn unedited_files_come_back_byte_for_byte() {
    let scratch = scratch();
    let names = ["fin.mesh_skinned", "rig.skeleton", "wave.anim"];
    for name in names {
        scratch.ok(&format!("convert rig/{name} --out-dir out --strict"));
        assert_eq!(scratch.read(format!("out/{name}")), scratch.read(format!("rig/{name}")), "{name}");
    }
    assert_eq!(scratch.listing("out"), names);
    assert_eq!(scratch.ok("info rig --json").lines().len(), 1);
}

#[test]
fn the_mesh_rests_bent_and_plays_at_the_clips_own_rate() {
    let scratch = scratch();
    let line = "convert rig/fin.mesh_skinned --attach-anim rig/wave.anim -o a.glb --keep-axes";
    assert_contains(&scratch.ok(line).stderr, "the link to a skeleton file");
    let viewer = Viewer::open(&scratch.path("a.glb"));
    let shapes = [
        (None, [[1.0, 1.0], [0.5, 0.5]]),
        (Some((0, 0.0)), [[2.0, 0.0], [1.0, 1.0]]),
        (Some((0, 0.25)), [[1.0, -1.0], [1.5, 0.5]]),
    ];
    for (at, corners) in shapes {
        let [end, middle] = corners.map(|[x, y]| Vec3::new(x, y, 0.0));
        assert_same(&viewer.triangles(at), &[[Vec3::ZERO, end, middle]], 1e-4, at);
    }

    // Back from glTF, the stored pose and the bind pose are still apart.
    scratch.ok("convert a.glb -o out/b.mesh_skinned");
    scratch.ok("convert a.glb -o out/b.anim --anim-version 12 --fps 8");
    scratch.ok("convert out/b.mesh_skinned --attach-anim out/b.anim -o b.glb");
    for (at, _) in shapes {
        assert_same(&Viewer::open(&scratch.path("b.glb")).triangles(at), &viewer.triangles(at), 1e-4, at);
    }
}

#[test]
fn new_files_have_the_layout() {
    let scratch = scratch();
    let bare = [b"sn10", BONES, &poses(HALF, HALF), b"sn10", &[0; 16], b"sn10"].concat();
    assert_eq!(scratch.ok("convert rig/fin.mesh_skinned -o - --to skeleton").stdout, bare);

    scratch.ok("convert rig/wave.anim -o a.anim --anim-version 11 --fps 4");
    let unlinked =
        [b"an12", BONES, b"\x01\0\0\0\0\x01\0\0\0\0\x01\x01\0", &25i32.to_le_bytes(), &[0], b"an12\x02"].concat();
    let written = scratch.ok("convert a.anim -o - --to anim --anim-version 12 --fps 25").stdout;
    assert_eq!(written[..unlinked.len()], unlinked);

    let outputs = scratch.json("convert characters/arm.gltf -o out/arm.mesh_skinned")["outputs"].clone();
    assert_eq!(outputs, json!(["out/arm.mesh_skinned", "out/arm.skeleton"]));
    let link = b"\x01\0\0\0\0\x0d\0\0\0arm.skeleton\0";
    assert!(scratch.read("out/arm.mesh_skinned").windows(link.len()).any(|window| window == link));
    let [mesh, skeleton] = ["mesh_skinned", "skeleton"].map(|it| scratch.json(&format!("info out/arm.{it}")));
    assert_eq!(column(&mesh["bones"], "name"), column(&skeleton["bones"], "name"));
}

#[test]
fn a_character_moves_as_it_did() {
    let scratch = Scratch::new();
    scratch.ok("convert characters/arm.gltf -o a.mesh_skinned");
    let clips = scratch.json("convert characters/arm.gltf -o a.anim --anim-version 12")["outputs"].clone();
    scratch.ok(&format!("convert a.mesh_skinned --attach-anim {} -o a.glb", clips[0].as_str().unwrap()));
    let [before, after] = ["characters/arm.gltf", "a.glb"].map(|name| Viewer::open(&scratch.path(name)));
    for at in [None, Some((0, 0.0)), Some((0, 0.5))] {
        assert_same(&after.triangles(at), &before.triangles(at), 1e-3, at);
    }
}

#[test]
fn losses_and_faults_are_named() {
    let scratch = scratch();
    assert_contains(&scratch.ok("convert rig/rig.skeleton -o a.glb").stderr, "blend masks, retargeting modes");
    assert_contains(&scratch.ok("convert rig/wave.anim -o a.anim --anim-version 11").stderr, "root motion");
    assert_contains(&scratch.error("convert props/crate.obj -o a.skeleton"), "no bones");
    let mut bytes = mesh_skinned();
    bytes[45 + BONES.len()] = 1;
    scratch.write("a.mesh_skinned", bytes);
    assert_contains(&scratch.error("info a.mesh_skinned"), "there are 1 bind poses for 2 bones");
    scratch.write("a.skeleton", b"\x00\x10[Serializer_v1.10]\n");
    assert_contains(&scratch.error("info a.skeleton"), "OGRE");
}
