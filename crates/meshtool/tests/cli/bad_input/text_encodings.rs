//! Every text format is read in the encodings and line endings that editors save.

use super::with_seeds;
use crate::support::{Scratch, assert_contains};

/// Sample files, each with the main file that refers to it if it is a side file.
const SAMPLES: [(&str, Option<&str>); 14] = [
    ("props/crate.obj", None),
    ("features.urdf", None),
    ("props/crate.mtl", Some("props/crate.obj")),
    ("characters/arm.gltf", None),
    ("features.ply", None),
    ("text.stl", None),
    ("fbx/crane.fbx", None),
    ("collada/cart.dae", None),
    ("tets/blocks.msh", None),
    ("tets/blocks_22.msh", None),
    ("tets/blocks.mesh", None),
    ("tets/blocks.vtk", None),
    ("tets/blocks.ele", None),
    ("tets/blocks.node", Some("tets/blocks.ele")),
];

const FOLDER: &str = "Modèles d’été";

/// Puts `bytes` in place of `sample` under an awkward path, and returns the command that converts it.
fn saved(scratch: &Scratch, (sample, through): (&str, Option<&str>), bytes: &[u8]) -> String {
    let shouted = |name: &str| format!("{FOLDER}/{}", name.to_uppercase());
    let folder = sample.rsplit_once('/').map_or("", |(folder, _)| folder);
    for file in scratch.listing(folder).iter().filter(|_| !folder.is_empty()) {
        scratch.write(shouted(&format!("{folder}/{file}")), scratch.read(format!("{folder}/{file}")));
    }
    scratch.write(shouted(sample), bytes);
    let command = if folder == "tets" { "boundary --regions" } else { "convert" };
    format!("{command} '{}' -o out.glb", shouted(through.unwrap_or(sample)))
}

fn scratch() -> Scratch {
    let scratch = with_seeds();
    scratch.ok("convert props/crate.obj --encoding text -o text.stl");
    scratch
}

#[test]
fn marks_line_ends_tabs_and_paths_change_nothing() {
    let saves: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{feff}{}", text.replace('\n', " \r\n")).into_bytes(),
        |text| text.trim_end().replace('\n', "\r").into_bytes(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| {
            let tabbed =
                |line: &str| if line.contains(['"', '#', ';']) { line.to_owned() } else { line.replace(' ', "\t") };
            text.lines().flat_map(|line| [tabbed(line), "\n".to_owned()]).collect::<String>().into_bytes()
        },
    ];
    let scratch = scratch();
    for sample in SAMPLES {
        let text = scratch.text(sample.0);
        scratch.ok(&saved(&scratch, sample, text.as_bytes()));
        let expected = scratch.read("out.glb");
        for (number, save) in saves.iter().enumerate() {
            scratch.ok(&saved(&scratch, sample, &save(&text)));
            assert!(scratch.read("out.glb") == expected, "{} differs after save {number}", sample.0);
        }
    }
}

#[test]
fn decimal_commas_are_read_or_named() {
    let scratch = scratch();
    for sample in SAMPLES {
        let mut bytes = scratch.read(sample.0);
        scratch.ok(&saved(&scratch, sample, &bytes));
        let expected = scratch.read("out.glb");
        // The first lines hold versions, which no locale touches.
        for at in 40..bytes.len() - 1 {
            if bytes[at] == b'.' && bytes[at - 1].is_ascii_digit() && bytes[at + 1].is_ascii_digit() {
                bytes[at] = b',';
            }
        }
        let run = scratch.run(&saved(&scratch, sample, &bytes));
        match run.code {
            0 => assert!(scratch.read("out.glb") == expected, "{} is misread", sample.0),
            _ => assert_contains(&run.stderr, "decimal comma"),
        }
    }
}

#[test]
fn utf16_without_its_mark_is_named() {
    let bytes: Vec<u8> = crate::support::TRIANGLE.encode_utf16().flat_map(u16::to_le_bytes).collect();
    crate::support::assert_contains(&Scratch::with("a.obj", bytes).error("info a.obj"), "without a byte-order mark");
}
