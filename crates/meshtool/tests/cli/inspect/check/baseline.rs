//! A baseline accepts the findings of today, and nothing worse.

use super::{cube, cube_with, face, finding_counts};
use crate::support::{Scratch, assert_contains};

fn with_reversed(faces: &[usize]) -> String {
    cube_with(0.0, 1.0, |at, corners| face(corners, faces.contains(&at)))
}

fn entries(scratch: &Scratch) -> Vec<String> {
    scratch.text("ci/accepted.txt").lines().filter(|line| !line.starts_with('#')).map(str::to_owned).collect()
}

const GATE: &str = "check art --strict --max-size 2";

fn recorded() -> Scratch {
    let scratch = Scratch::with("art/a: b.obj", with_reversed(&[0]));
    scratch.write("art/big.obj", format!("mtllib gone.mtl\n{}", cube(0.0, 3.0, false)));
    scratch.write("art/good.obj", cube(0.0, 1.0, false));
    assert_eq!(scratch.run(GATE).code, 1);
    scratch.ok(&format!("{GATE} --write-baseline ci/accepted.txt"));
    scratch
}

#[test]
fn the_file_is_sorted_text_that_holds_from_any_folder() {
    let scratch = recorded();
    let expected =
        ["../art/a: b.obj: winding 2", "../art/big.obj: max-size 1 at 3", "../art/big.obj: missing-material 1"];
    assert_eq!(entries(&scratch), expected);
    let run = scratch.ok(&format!("{GATE} --baseline ci/accepted.txt"));
    assert_eq!(run.stderr, "checked 3 inputs: 0 with new findings\n");

    let as_windows_saves_it = format!("\u{feff}{}", scratch.text("ci/accepted.txt").replace('\n', "\r\n"));
    scratch.write("ci/accepted.txt", as_windows_saves_it);
    let mut elsewhere = scratch.command("check . --strict --baseline ../ci/accepted.txt");
    assert!(elsewhere.current_dir(scratch.path("art")).output().unwrap().status.success());
    scratch.ok("run art --step 'check --deny winding --baseline ci/accepted.txt' --out-dir out");
}

#[test]
fn a_new_or_a_worse_finding_fails() {
    for (name, contents, expected) in [
        ("art/a: b.obj", with_reversed(&[0, 1]), "winding 4"),
        ("art/big.obj", cube(0.0, 3.5, false), "max-size 1"),
        ("art/good.obj", with_reversed(&[0]), "winding 2"),
    ] {
        let scratch = recorded();
        scratch.write(name, contents);
        let mut lines = scratch.run(&format!("{GATE} --baseline ci/accepted.txt --json")).lines();
        lines.retain(|line| line["status"] == "error");
        assert_eq!(Vec::from_iter(lines.iter().map(finding_counts)), [expected], "{name}");
    }
}

#[test]
fn writing_again_renews_only_what_was_checked() {
    let scratch = recorded();
    scratch.write("art/a: b.obj", with_reversed(&[]));
    assert_contains(&scratch.ok(&format!("{GATE} --baseline ci/accepted.txt")).stderr, "1 line for what is gone");
    scratch.ok("check art/good.obj --write-baseline ci/accepted.txt");
    assert_eq!(entries(&scratch).len(), 3);
    // Without the budget, its line stays.
    scratch.ok("check art --write-baseline ci/accepted.txt");
    assert_eq!(entries(&scratch), ["../art/big.obj: max-size 1 at 3", "../art/big.obj: missing-material 1"]);
    std::fs::remove_file(scratch.path("art/big.obj")).unwrap();
    scratch.ok("check art --write-baseline ci/accepted.txt");
    assert!(entries(&scratch).is_empty());
}

#[test]
fn no_other_file_is_taken_for_a_baseline() {
    let scratch = recorded();
    for flags in ["--write-baseline art/good.obj", "--baseline art/good.obj", "--baseline absent.txt"] {
        assert_eq!(scratch.run(&format!("check art {flags}")).code, 2, "{flags}");
    }
    assert_eq!(scratch.text("art/good.obj"), cube(0.0, 1.0, false));
    assert_eq!(scratch.run("run art --step 'check --write-baseline a.txt' --out-dir out").code, 2);
}
