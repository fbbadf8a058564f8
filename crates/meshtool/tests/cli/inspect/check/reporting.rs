//! Levels, exit codes and the three forms of output.

use super::{cube_with, face, open_cube};
#[cfg(unix)]
use super::{finding_counts, run_fix};
use crate::support::Scratch;
#[cfg(unix)]
use crate::support::assert_contains;

/// It has findings of open-edges and winding.
fn scratch_with_faults() -> String {
    cube_with(0.0, 1.0, |at, corners| if at == 1 { String::new() } else { face(corners, at == 0) })
}

#[test]
fn a_named_rule_beats_all_and_the_strictest_flag_wins() {
    let scratch = Scratch::with("in.obj", scratch_with_faults());
    let cases = [
        ("", 0, "warning"),
        ("--profile solid", 0, "warning warning"),
        ("--warn all", 0, "warning warning"),
        ("--warn open-edges --deny winding", 1, "warning error"),
        ("--deny t-junctions", 0, "warning"),
        ("--deny all", 1, "error error"),
        ("--deny all --warn winding --allow open-edges", 0, "warning"),
        ("--allow all", 0, ""),
        ("--allow all --deny winding", 1, "error"),
        ("--allow winding --deny winding", 1, "error"),
        ("--strict", 1, "warning"),
        ("--strict --allow winding,open-edges", 0, ""),
        ("--max-triangles 9", 1, "warning error"),
        ("--max-triangles 9 --warn max-triangles", 0, "warning warning"),
    ];
    for (flags, code, levels) in cases {
        let run = scratch.run(&format!("check in.obj {flags} --max-findings 1 --json"));
        let report = &run.lines()[0];
        let found: Vec<_> =
            report["findings"].as_array().unwrap().iter().map(|it| it["level"].as_str().unwrap()).collect();
        assert_eq!((run.code, &found.join(" ")[..]), (code, levels), "{flags}");
        assert_eq!(report["status"], ["ok", "error"][code as usize]);
    }
    assert_eq!(scratch.error("check in.obj --deny all"), "denied | - | it fails for 6 findings of open-edges, winding");
    for wrong in ["--deny windings", "--warn lost-skin", "--deny max-bones", "--max-findings some"] {
        assert_eq!(scratch.run(&format!("check in.obj {wrong}")).code, 2, "{wrong}");
    }
}

#[test]
fn text_counts_every_finding_and_shows_the_first() {
    let scratch = Scratch::with("in.obj", format!("o box\n{}", scratch_with_faults()));
    let run = scratch.run("check in.obj --profile solid --deny winding --max-findings 2");
    let expected = "in.obj
  warning: open-edges: 4 findings, the first 2 here
    surface 0 'box', an edge of triangle 3, at (0.5, 0, 1): no other triangle shares it
    surface 0 'box', an edge of triangle 5, at (1, 0.5, 1): no other triangle shares it
    no command fixes this; if it is intended, use --allow open-edges
  error: winding: 2 findings
    surface 0 'box', triangle 0, at (0.66667, 0.66667, 0): its winding is opposite to most of its connected part
    surface 0 'box', triangle 1, at (0.33333, 0.33333, 0): its winding is opposite to most of its connected part
    fix: meshtool repair in.obj --in-place
  --max-findings N shows more
";
    assert_eq!(run.text(), expected);

    assert_eq!(scratch.ok("check in.obj --allow all").text(), "in.obj\n  no findings\n");
    assert_eq!(scratch.ok("check in.obj --allow all -q").text(), "");

    let apart = |at: usize| format!("v {at} 0 0\nv {at} 1 0\nv {at} 0 1\nf -3 -2 -1\n");
    scratch.write("many.obj", (0..5000).map(apart).collect::<String>());
    assert_eq!(scratch.ok("check many.obj --warn open-edges").text().lines().count(), 9);
    let listed = |flags: &str| {
        scratch.json(&format!("check many.obj --warn open-edges {flags}"))["findings"].as_array().unwrap().len()
    };
    assert_eq!([listed(""), listed("--max-findings 0"), listed("--max-findings all")], [100, 0, 15000]);
    assert_eq!(
        scratch.ok("check many.obj --warn open-edges --json -j1").stdout,
        scratch.ok("check many.obj --warn open-edges --json -j3").stdout
    );
}

#[test]
fn a_batch_ends_with_one_summary_by_rule() {
    let scratch = Scratch::with("art/a.obj", scratch_with_faults());
    scratch.write("art/b.obj", open_cube());
    scratch.write("art/c.obj", cube_with(0.0, 1.0, |_, corners| face(corners, false)));
    let expected = "checked 3 inputs: 2 with findings
  rule        level    inputs  findings
  open-edges  warning       2         8
  winding     error         1         2
1 of 3 inputs failed
";
    let notes = scratch.run("check art --profile solid --deny winding").stderr;
    assert!(notes.ends_with(expected), "{notes}");
    assert_eq!(scratch.ok("check art/a.obj").stderr, "");
}

#[test]
fn json_is_also_a_format() {
    let scratch = Scratch::with("in.obj", open_cube());
    let line = "check in.obj absent.obj";
    assert_eq!(scratch.run(&format!("{line} --format json")).lines(), scratch.run(&format!("{line} --json")).lines());
}

#[test]
#[cfg(unix)]
fn annotations_are_escaped() {
    let scratch = Scratch::with("50%,a:b\n.obj", format!("o \x1b%\n{}", scratch_with_faults()));
    let run = scratch.run("check '50%,a:b\n.obj' --format github --warn open-edges --deny winding --max-findings 1");
    let lines: Vec<String> = run.text().lines().map(str::to_owned).collect();
    assert_eq!((run.code, lines.len()), (1, 4), "{lines:?}");
    assert_eq!(
        lines[1],
        "::warning file=50%25%2Ca%3Ab%0A.obj,title=open-edges::50%25,a:b%0A.obj: open-edges: 3 more findings"
    );
    assert!(lines[2].starts_with("::error file=50%25%2Ca%3Ab%0A.obj,title=winding::"));
    assert_contains(&lines[2], "surface 0 '\\u{1b}%25', triangle 0");
    assert_contains(&lines[2], "%0Afix: meshtool repair ");
    assert_eq!(scratch.ok("check props/crate.obj --allow all --format github").text(), "");
    scratch.write("bad.obj", "f 1 2 3");
    assert_contains(
        &scratch.run("check bad.obj --format github").text(),
        "::error file=bad.obj,title=invalid-input::bad.obj: invalid-input: line 1: ",
    );
}

#[test]
#[cfg(unix)]
fn commands_are_quoted_for_a_shell() {
    let points = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvn 0 0 1\nvn 0 0 -1\n";
    let obj = format!("{points}o 1\nf 1//1 2//1 3//1\no $(touch x) \"it's\"\nf 1//2 2//2 3//2\n");
    for name in ["-a b; $(touch x) `touch x` \"it's\" é.obj", "@[a]*.obj"] {
        let scratch = Scratch::with(name, &obj);
        let check = || {
            let output = scratch.command("check --allow open-edges --json --").arg(name).output().unwrap();
            serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()
        };
        let report = check();
        assert_eq!(finding_counts(&report), "normals 3");
        run_fix(&scratch, report["findings"][0]["fix"].as_str().unwrap());
        assert_eq!(finding_counts(&check()), "");
        assert!(!scratch.path("x").exists());
    }
}
