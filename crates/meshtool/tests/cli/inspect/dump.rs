//! `dump`.

use std::process::Command;

use insta::assert_snapshot;

use crate::support::{Scratch, TRIANGLE, assert_contains};

#[test]
fn a_character() {
    assert_snapshot!(Scratch::new().ok("dump characters/arm.gltf").text());
}

#[test]
fn a_textured_prop() {
    assert_snapshot!(Scratch::new().ok("dump props/crate.obj").text());
}

#[test]
fn several_inputs_in_short() {
    let scratch = Scratch::new();
    scratch.ok("cook props/crate.obj --shape box -o crate.cooked");
    assert_snapshot!(scratch.ok("dump levels/yard.gltf tets/blocks.msh crate.cooked --summary").text());
}

fn strip(count: usize, position: impl Fn(usize) -> String) -> String {
    let positions = (0..count).map(|at| format!("v {}\n", position(at)));
    positions.chain((1..count - 1).map(|at| format!("f {at} {} {}\n", at + 1, at + 2))).collect()
}

#[test]
fn one_changed_vertex_changes_its_line_and_the_box() {
    let position = |at: usize| format!("{} {} 0.123456789", at as f32 / 7.0, at % 2);
    let scratch = Scratch::with("a.obj", strip(50, position));
    scratch.write("b.obj", strip(50, |at| if at == 49 { "1e9 0 0".to_owned() } else { position(at) }));
    let [a, b] = ["a.obj", "b.obj"].map(|name| scratch.pipe("dump -", &scratch.read(name)).text());
    assert_eq!(a.lines().zip(b.lines()).filter(|(a, b)| a != b).count(), 2, "{a}{b}");
}

#[test]
fn noise_goes_and_detail_stays_at_any_size() {
    let scratch = Scratch::new();
    let dump = |obj: &str| scratch.pipe("dump - --digits 4", format!("{obj}f 1 2 3\n").as_bytes()).text();
    assert_eq!(dump("v -1e-9 -0 1e-17\nv 0.99999994 0 0\nv 0 1 -1e-8\n"), dump("v 0 0 0\nv 1 0 0\nv 0 1 0\n"));
    assert_contains(&dump("v 0 0 1e-30\nv 1.23456e-20 0 0\nv 0 1e-20 0\n"), "position 1: 1.235e-20 0 0\n");
    assert_contains(&dump("v 5000 0 0\nv 5001.125 0 0\nv 5000 1 0\n"), "position 1: 5001.125 0 0\n");
}

#[test]
fn a_checksum_is_that_of_the_lines_it_stands_for() {
    let scratch = Scratch::with("a.obj", strip(40_000, |at| format!("{} {} 0", at / 2, at % 2)));
    let whole = scratch.ok("dump a.obj -j 3").text();
    assert!(whole == scratch.ok("dump a.obj -j 1").text());
    let rows: String = whole.split_inclusive('\n').filter(|line| line.starts_with("    position ")).collect();
    let line = format!("position: rows 40000 crc32 {:08x}\n", crc32fast::hash(rows.as_bytes()));
    assert_contains(&scratch.ok("dump a.obj --summary").text(), &line);
}

#[test]
fn a_name_stays_text() {
    let scratch = Scratch::new();
    scratch.write("a.gltf", scratch.text("characters/arm.gltf").replace("elbow", r#"é\"\\\n\u001b[2J\u202e"#));
    assert_contains(&scratch.ok("dump a.gltf").text(), r#"node 2 "é\"\\\n\u{1b}[2J\u{202e}""#);
    assert_eq!(scratch.json("dump a.gltf")["dump"], scratch.ok("dump a.gltf").text());
}

#[test]
fn missing_side_files() {
    let scratch = Scratch::new();
    scratch.write("elsewhere/Xq3b", scratch.read("props/crate.obj"));
    assert_eq!(scratch.warnings("dump elsewhere/Xq3b"), ["missing-material"]);
    let [alone, whole] =
        ["elsewhere/Xq3b", "props/crate.obj"].map(|it| scratch.ok(&format!("dump {it} --no-side-files")));
    assert_eq!((alone.text(), &alone.stderr[..]), (whole.text(), ""));
}

#[test]
fn git_shows_a_change_in_a_binary_file() {
    let scratch = Scratch::with("repo/.gitattributes", "*.glb diff=mesh\n*.obj diff=mesh\n");
    let textconv = format!("diff.mesh.textconv='{}' dump --no-side-files", env!("CARGO_BIN_EXE_meshtool"));
    let git = |arguments: &str| {
        let mut command = Command::new("git");
        // When a git hook runs the tests, these variables point at the project's own repository.
        for name in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"] {
            command.env_remove(name);
        }
        let output = command.args(["-c", &textconv]).args(arguments.split(' ')).current_dir(scratch.path("repo"));
        let output = output.output().expect("git is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let convert = |obj: &str| scratch.pipe("convert - -o repo/a.glb", obj.as_bytes());
    convert(TRIANGLE);
    scratch.ok("convert props/crate.obj -o repo/crate.obj");
    git("init -q");
    git("add .");
    convert(&TRIANGLE.replace("v 0 0 0", "v 0.25 0 0"));
    scratch.write("repo/crate.obj", scratch.text("repo/crate.obj") + "# a comment\n");
    let shown = git("diff --no-color --no-ext-diff -U0");
    let changed: Vec<&str> = shown.lines().filter(|line| line.starts_with("- ") || line.starts_with("+ ")).collect();
    assert_eq!(changed, ["-    position 0: 0 0 0", "+    position 0: 0.25 0 0"]);
}
