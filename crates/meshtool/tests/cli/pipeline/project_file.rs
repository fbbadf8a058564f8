//! The keys of `meshtool.toml`, and its errors.

use super::{NO_ASSETS, project, stale_assets};
use crate::support::{Scratch, assert_contains};

#[test]
fn a_mistake_gets_its_line_and_a_way_out_and_nothing_is_done() {
    let rule = "[[rule]]\ninputs = 'props'\nout-dir = 'out'\n";
    for (rest, line, words) in [
        ("stpes = []", 4, "'stpes' is no key here; did you mean 'steps'?"),
        ("match_axes = true", 4, "did you mean 'match-axes'?"),
        ("zzzzzz = 1", 4, "the keys here are name, inputs,"),
        ("steps = [\n'weld',\n'optimise',\n]", 6, "'optimise' is no step; did you mean 'optimize'?"),
        ("steps = ['weld --tolerence 1']", 4, "a similar argument exists: '--tolerance'"),
        ("steps = ['weld --tolerance far']", 4, "'far' is not a number"),
        (r"steps = ['boundary --tetuv out\a.tetuv']", 4, "a backslash would be lost"),
        ("steps = ['cook', 'weld']", 1, "weld works on meshes"),
        ("to = 'gbl'", 4, "did you mean 'glb'?"),
        ("to = ['glb']", 4, "to takes one value"),
        ("to = 'cooked'", 1, "`meshtool cook` makes them"),
        ("textures = 'refrence'", 4, "a similar value exists: 'reference'"),
        ("strict = 'yes'", 4, "strict is true or false"),
        ("fps = -1", 4, "it must be from"),
        ("output = 'a.glb'", 4, "keep one of them"),
        ("exclude = 'a['", 4, "is no glob"),
        ("exclude = \"art\\wip\"", 4, "write a path with /"),
        ("exclude = \"art\\new\"", 4, "write a path with /"),
        ("to = glb", 4, "quote"),
        ("inputs = 'levels'", 4, "duplicate key"),
        ("[[override]]\ninputs = 'a'", 4, "an override is written [[rule.override]]"),
        ("[rule.override]\ninputs = 'a'", 4, "write [[rule.override]]"),
        ("[[rule.override]]\nto = 'glb'", 4, "add inputs"),
        ("[[rules]]", 4, "did you mean 'rule'?"),
        ("[[rule]]\ninputs = 'levels'", 4, "add out-dir"),
        ("[[rule]]\nout-dir = 'more'", 4, "add inputs"),
        (
            "[[rule]]\ninputs = 'levels'\noutput = 'a.glb'",
            4,
            "`output` takes one input, and there are 2; use `out-dir`",
        ),
        ("[[rule]]\ninputs = 'out/*.obj'\nout-dir = 'more'", 5, "is an output of this build"),
    ] {
        let scratch = project(&format!("{rule}{rest}\n"));
        let run = scratch.run("build");
        assert_eq!((run.code, run.stderr.lines().count()), (2, 1), "{rest}: {}", run.stderr);
        assert_contains(&run.stderr, &format!("meshtool.toml: line {line}: "));
        assert_contains(&run.stderr, words);
        assert!(!scratch.path("out").exists());
    }
    assert_contains(&project("version = 2\nfuture = 1").run("build").stderr, "line 1: this meshtool reads version 1");
    assert_contains(&project("").run("build").stderr, "there is no rule");
    assert_contains(&project("inputs = 'props'").run("build").stderr, "it belongs below a [[rule]]");
}

#[test]
fn a_pattern_that_matches_nothing_is_named_with_its_line() {
    let scratch = project(
        "[[rule]]\nout-dir = 'out'\ninputs = [\n'prosp/*.obj',\n'levels']\n[[rule.override]]\ninputs = 'stair.obj'",
    );
    let run = scratch.run("build");
    assert_eq!(run.code, 1);
    assert_contains(
        &run.stderr,
        "prosp/*.obj: meshtool.toml line 4: no mesh file was found there; did you mean 'props'?",
    );
    assert_contains(
        &run.stderr,
        "line 7: the override applies to none of the rule's inputs; did you mean 'stairs.obj'?",
    );
    assert!(scratch.path("out/stairs.obj").exists());
    assert_eq!(scratch.run("build --strict").code, 2);
}

#[test]
fn the_file_reads_as_windows_saves_it() {
    let text = "[[rule]]\r\n\tinputs = 'props\\*.obj'\r\n\tout-dir = 'out\\é à'\r\n\tto = 'GLB'\r\n";
    let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let scratch = Scratch::with("meshtool.toml", format!("\u{feff}{text}"));
    assert_eq!(scratch.json("build")["outputs"][0], "out/é à/crate.glb");
    scratch.write("meshtool.toml", wide);
    assert_eq!(stale_assets(&scratch, ""), NO_ASSETS);
}
