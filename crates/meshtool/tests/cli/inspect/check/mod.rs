//! `check` and `repair`.

mod baseline;
mod budgets;
mod corpus;
mod detectors;
mod profiles;
mod repair;
mod reporting;
mod rules;
mod solids;

use std::process::Command;

use serde_json::Value;

use crate::support::Scratch;

/// The faces of a unit cube, which face outward.
const FACES: [[usize; 4]; 6] = [[1, 4, 3, 2], [5, 6, 7, 8], [1, 2, 6, 5], [2, 3, 7, 6], [3, 4, 8, 7], [4, 1, 5, 8]];

/// A cube as OBJ, with indices that count back. `face` spells each face, given its number and its corners.
fn cube_with(low: f32, high: f32, face: impl Fn(usize, [String; 4]) -> String) -> String {
    let corners = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]];
    let positions = corners.map(|it| it.map(|at| [low, high][at])).map(|[x, y, z]| format!("v {x} {y} {z}\n"));
    let faces = FACES.iter().enumerate().map(|(at, it)| face(at, it.map(|corner| format!("-{}", 9 - corner))));
    positions.into_iter().chain(faces).collect()
}

fn face(mut corners: [String; 4], is_reversed: bool) -> String {
    if is_reversed {
        corners.reverse();
    }
    format!("f {}\n", corners.join(" "))
}

fn cube(low: f32, high: f32, is_inside_out: bool) -> String {
    cube_with(low, high, |_, corners| face(corners, is_inside_out))
}

fn open_cube() -> String {
    cube_with(0.0, 1.0, |at, corners| if at == 1 { String::new() } else { face(corners, false) })
}

/// A cube whose top is two quads, so that two of its sides have a T-junction.
fn cube_with_t_junctions() -> String {
    open_cube() + "v 0.25 0 1\nv 0.25 1 1\nf 5 9 10 8\nf 9 6 7 10\n"
}

/// Such as "open-edges 4, winding 2".
fn finding_counts(report: &Value) -> String {
    let counts = report["counts"].as_object().unwrap_or_else(|| panic!("{report}"));
    counts.iter().map(|(rule, count)| format!("{rule} {count}")).collect::<Vec<_>>().join(", ")
}

/// Runs a suggested command, in a real shell where there is one, and returns the file that it says it wrote.
fn run_fix(scratch: &Scratch, command: &str) -> String {
    let output = if cfg!(unix) {
        let script = format!("meshtool() {{ \"$MESHTOOL\" \"$@\"; }}; {command} --json");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).env("MESHTOOL", env!("CARGO_BIN_EXE_meshtool")).current_dir(scratch.path(""));
        shell.output().unwrap()
    } else {
        scratch.command("").args(&shlex::split(command).unwrap()[1..]).arg("--json").output().unwrap()
    };
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["outputs"][0].as_str().unwrap().to_owned()
}
