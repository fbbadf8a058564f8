//! Geometry without area, size or finite numbers goes through every command.

use mesh_io::{Assets, Format, ReadOptions};
use serde_json::json;

use super::{assert_outputs_readable, run_without_crash};
use crate::support::{Builder, Scratch};

/// Command lines that each run on all the files under `in`, with `OUT` replaced by a folder of its own.
const SWEEP: &[&str] = &[
    "convert OUT --to glb",
    "convert OUT --to obj --recenter",
    "convert OUT --to ply",
    "convert OUT --to stl",
    "convert OUT --to mesh --match-axes",
    "convert OUT --to mesh --mesh-version 14",
    "convert OUT --to mesh_skinned",
    "convert OUT --to anim",
    "info --tree",
    "bounds --per-surface OUT --to mesh",
    "bounds --animation *",
    "raycast --start 0.2,0.2,9 --end 0.2,0.2,-9",
    "flip-yz OUT",
    "transform --fit 1 --origin bottom --mirror x OUT",
    "transform --scale 1e-20,1,1e20 --rotate 10,20,30 OUT --to glb",
    "transform --look-at 1,2,3 --geodetic 45,10,0 OUT --to glb",
    "transform --flatten OUT --to glb",
    "pose --time 0.5 OUT",
    "skin --rebind --keep-shape --max-influences 1 --prune-bones --max-bones 3 OUT",
    "merge --single OUT",
    "merge --by-material OUT --to mesh",
    "extract --each OUT",
    "rename --sort OUT",
    "weld --tolerance 1% --normal-angle 20 --uv-tolerance 0.1 OUT",
    "weld --split OUT",
    "gen-normals --angle 30 OUT",
    "gen-normals --flat OUT",
    "gen-tangents --angle 30 OUT --to glb",
    "gen-uv --resolution 64 OUT",
    "gen-uv --resolution 64 --mode box OUT",
    "optimize --stats --quantize --compress OUT --to glb",
    "optimize --order back-to-front OUT",
    "textures --max-texture 2 OUT --to glb",
    "pack OUT",
    "quantize --for plain --tolerance 5% OUT",
    "prune --drop-unused-uvs OUT",
    "join OUT --to glb",
    "clip --trim 0,0.7 --root-motion remove --speed 3 --reduce 1% OUT --to glb",
    "simplify --ratio 0.3 OUT",
    "simplify --tolerance 5% --lock-border OUT",
    "cook OUT",
    "cook --as-is OUT --to physx",
    "cook --shape convex OUT --to physx",
    "cook --shape convex --per-node --max-vertices 4 OUT --to xml",
    "cook --shape decompose --max-hulls 2 --tolerance 30% OUT",
    "cook --shape box --engine godot OUT",
    "cook --shape sphere OUT",
    "cook --shape capsule OUT",
    "cook --shape cloth OUT",
    "boundary --weld 1% --outer-only --regions OUT --to glb",
    "check",
    "dump",
    "diff --exact in",
    "repair OUT",
    "repair OUT --to glb",
    "preview --size 32 --mark OUT",
    "preview --size 32 --mode wireframe --overlay in/huge-faces.obj OUT",
    "preview --size 32 --mode uv OUT",
    "run --step weld --step gen-tangents --step 'simplify --ratio 0.5' --step optimize OUT --to mesh",
];

/// Commands left out of `SWEEP`: those that read no geometry, and `build`, which has its own test here.
const NOT_SWEPT: &[&str] = &["build", "completions", "help", "make", "man"];

/// The corner numbered `i` of a box has the bits of `i` as its coordinates.
const BOX: [u32; 36] =
    [0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6, 0, 1, 4, 1, 5, 4, 2, 6, 3, 3, 6, 7, 0, 4, 2, 2, 4, 6, 1, 3, 5, 3, 7, 5];

type Squash = fn([f32; 3]) -> [f32; 3];

const SQUASHES: [(&str, Squash); 14] = [
    ("whole", |corner| corner),
    ("coincident", |_| [1.0; 3]),
    ("collinear", |[x, y, z]| [x + 2.0 * y + 4.0 * z; 3]),
    ("coplanar", |[x, y, z]| [x + 0.5 * z, y + 0.25 * z, 0.0]),
    ("slanted", |[x, y, _]| [x, y, 0.1 * x + 0.7 * y]),
    ("thin", |[x, y, z]| [x, y, 1e-30 * z]),
    ("huge", |corner| corner.map(|it| it * 1e30)),
    ("largest", |corner| corner.map(|it| (2.0 * it - 1.0) * f32::MAX)),
    ("tiny", |corner| corner.map(|it| it * 1e-30)),
    ("smallest", |corner| corner.map(|it| it * 1e-45)),
    ("far", |[x, y, z]| [x + 1e30, y, z]),
    ("spike", |[x, y, z]| [x, y, z + x * y * z * 1e30]),
    ("needle", |[x, y, z]| [x * 1e11, y * 1e-11, z * 1e-11]),
    ("nan", |[x, y, z]| [x, y, if x * y * z > 0.0 { f32::NAN } else { z }]),
];

fn corners(squash: Squash) -> Vec<[f32; 3]> {
    (0..8).map(|corner| squash([1, 2, 4].map(|bit| f32::from(corner & bit != 0)))).collect()
}

fn obj(points: &[[f32; 3]]) -> String {
    let positions = points.iter().map(|[x, y, z]| format!("v {x:e} {y:e} {z:e}\n"));
    let faces = BOX.chunks(3).map(|it| format!("f {} {} {}\n", it[0] + 1, it[1] + 1, it[2] + 1));
    positions.chain(faces).collect::<String>() + "f 1 2 4 8 7 5\n"
}

fn tets(points: &[[f32; 3]]) -> String {
    let vertices = String::from_iter(points.iter().map(|[x, y, z]| format!("{x:e} {y:e} {z:e} 0\n")));
    format!("MeshVersionFormatted 1\nDimension 3\nVertices 8\n{vertices}Tetrahedra 2\n1 2 3 5 1\n2 3 5 8 2\nEnd\n")
}

/// A box with a skin, a morph target and a clip, and a rigid copy. `values` fill all its other streams.
fn rig(points: &[[f32; 3]], values: &[[f32; 3]], scale: f64) -> String {
    let mut builder = Builder::default();
    let finite = Vec::from_iter(values.iter().map(|it| it.map(|it| if it.is_nan() { 0.0 } else { it })));
    let attributes = json!({
        "POSITION": builder.floats(points),
        "NORMAL": builder.floats(values),
        "TANGENT": builder.floats(&Vec::from_iter(values.iter().map(|&[x, y, z]| [z, x, y, z]))),
        "TEXCOORD_0": builder.floats(&Vec::from_iter(values.iter().map(|&[x, _, z]| [x, z]))),
        "COLOR_0": builder.floats(values),
        "JOINTS_0": builder.accessor(&[[0u8, 1, 0, 0]; 8], 5121, "VEC4"),
        "WEIGHTS_0": builder.floats(&Vec::from_iter(finite.iter().map(|&[x, y, _]| [x, y, 0.0, 0.0]))),
    });
    let (indices, offsets) = (builder.accessor(&BOX, 5125, "SCALAR"), builder.floats(&finite));
    let (times, keys) = (builder.floats(&[[0.0], [0.0], [1.0]]), builder.floats(&finite[5..]));
    let rest = json!({
        "nodes": [
            {"name": "skinned", "mesh": 0, "skin": 0, "weights": [0.5]},
            {"name": "root", "children": [2], "scale": [scale, scale, 1.0]},
            {"name": "tip", "mesh": 0, "translation": [scale, 0, 0], "rotation": [0, 0, 0, scale], "scale": [1.0, scale, scale]},
        ],
        "skins": [{"joints": [1, 2]}],
        "animations": [{
            "name": "move",
            "samplers": [{"input": times, "output": keys}],
            "channels": [
                {"sampler": 0, "target": {"node": 2, "path": "translation"}},
                {"sampler": 0, "target": {"node": 1, "path": "scale"}},
            ],
        }],
    });
    builder.finish(json!({"attributes": attributes, "indices": indices, "targets": [{"POSITION": offsets}]}), rest)
}

fn degenerate_files() -> Scratch {
    let (scratch, whole) = (Scratch::new(), corners(|corner| corner));
    for (name, squash) in SQUASHES {
        let points = corners(squash);
        scratch.write(format!("in/{name}-faces.obj"), obj(&points));
        scratch.write(format!("in/{name}-tets.mesh"), tets(&points));
        scratch.write(format!("in/{name}-positions.gltf"), rig(&points, &whole, 1.0));
        scratch.write(format!("in/{name}-attributes.gltf"), rig(&whole, &points, 1.0));
    }
    for scale in [0.0, -1.0, 1e-300, 1e-30, 1e30, 1e300] {
        scratch.write(format!("in/nodes{scale:e}.gltf"), rig(&whole, &whole, scale));
    }
    let mut builder = Builder::default();
    let no_rows = json!({"attributes": {"POSITION": builder.floats::<3>(&[])}});
    scratch.write("in/no-rows.gltf", builder.finish(no_rows, json!({})));
    for (name, text) in [
        ("empty.obj", ""),
        ("no-facets.stl", "solid a\nendsolid a\n"),
        ("point.obj", "v 0 0 0\n"),
        ("line.obj", "v 0 0 0\nv 1 1 1\nl 1 2\n"),
        ("one-corner.obj", "v 0 0 0\nf 1 1 1\n"),
        ("both-sides.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 1 2 3\nf 3 2 1\n"),
    ] {
        scratch.write(format!("in/{name}"), text);
    }
    scratch
}

#[test]
fn every_command_survives() {
    let scratch = degenerate_files();
    for (number, command) in SWEEP.iter().enumerate() {
        run_without_crash(&scratch, &format!("{} in", command.replace("OUT", &format!("--out-dir out/{number}"))));
    }
    // A file never differs from itself, so each is also compared with another model.
    for name in scratch.listing("in") {
        scratch.write(format!("other/{name}"), rig(&corners(|[x, y, z]| [x, y + z, z]), &corners(|it| it), 2.0));
    }
    run_without_crash(&scratch, "diff in other");
    assert_outputs_readable(&scratch);
}

#[test]
fn a_build_survives() {
    let scratch = degenerate_files();
    scratch.write(
        "meshtool.toml",
        "[[rule]]\ninputs = 'in'\nsteps = ['repair', 'optimize']\nout-dir = 'out'\nto = 'glb'\n",
    );
    assert_eq!(run_without_crash(&scratch, "build").len(), scratch.listing("in").len());
    assert_outputs_readable(&scratch);
}

#[test]
fn a_library_may_ask_for_positions_that_are_not_finite() {
    let (scratch, mut options) = (degenerate_files(), ReadOptions::default());
    options.keep_non_finite = true;
    let stl = "solid\nfacet\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 nan\nendloop\nendfacet\nendsolid\n";
    let ply = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\n\
               element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 nan\n4 0 0 0 0\n";
    let (obj, gltf) = (scratch.read("in/nan-faces.obj"), scratch.read("in/nan-positions.gltf"));
    for (format, bytes) in
        [(Format::Obj, obj), (Format::Gltf, gltf), (Format::Stl, stl.into()), (Format::Ply, ply.into())]
    {
        let read = |options: &ReadOptions| {
            format.read(&bytes.clone().into(), &Assets::none(), options, &mut Default::default())
        };
        assert!(read(&options).unwrap().meshes[0].surfaces[0].positions.last().unwrap().z.is_nan());
        assert!(read(&ReadOptions::default()).unwrap_err().message.contains("finite"));
    }
}

#[test]
fn no_command_is_left_out() {
    for command in Scratch::new().commands().iter().map(String::as_str) {
        let is_swept = SWEEP.iter().any(|line| line.split(' ').next() == Some(command));
        assert!(is_swept || NOT_SWEPT.contains(&command), "add `{command}` to the sweep");
    }
}
