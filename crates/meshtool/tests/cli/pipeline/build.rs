//! `build`, and when it finds an asset out of date.

use super::{NO_ASSETS, contents, project, stale_assets};
use crate::support::{Scratch, TRIANGLE, assert_contains};

const PROPS: &str = "[[rule]]\ninputs = 'props'\nout-dir = 'out'\nto = 'gltf'\n";

fn built(text: &str) -> Scratch {
    let scratch = project(text);
    scratch.ok("build");
    scratch
}

#[test]
fn rules_and_overrides_write_what_the_same_commands_do() {
    let scratch = built(
        r#"
        [defaults]
        to = "glb"
        match-axes = true

        [[rule]]
        inputs = ["props", "levels/*.{obj,gltf}", "characters"]
        exclude = "arm.gltf"
        steps = ["weld", "gen-normals --angle 40"]
        out-dir = "out/render"

        [[rule.override]]
        inputs = "levels"
        to = "mesh"
        mesh-version = 14

        [[rule.override]]
        inputs = "yard.*"
        steps = []
        match-axes = false

        [[rule]]
        inputs = ["props/crate.obj", "levels/stairs.obj"]
        steps = "merge"
        output = "out/all.glb"

        [[rule]]
        steps = ["make box", "cook --shape convex"]
        to = "cooked"
        output = "out/box.cooked"
        "#,
    );
    let steps = "run --step weld --step 'gen-normals --angle 40' --match-axes --out-dir same/render";
    scratch.ok(&format!("{steps} props characters/arm_z_up.mesh --to glb"));
    scratch.ok(&format!("{steps} levels/stairs.obj --to mesh --mesh-version 14"));
    scratch.ok("convert levels/yard.gltf -o same/render/yard.mesh --mesh-version 14");
    scratch.ok("merge props/crate.obj levels/stairs.obj -o same/all.glb --match-axes");
    scratch.ok("run --step 'make box' --step 'cook --shape convex' -o same/box.cooked");
    assert_eq!(scratch.listing("out"), scratch.listing("same"));
    assert!(contents(&scratch, "out") == contents(&scratch, "same"));
    assert_eq!(stale_assets(&scratch, ""), NO_ASSETS);
}

#[test]
fn only_a_change_of_content_rebuilds() {
    let scratch = built(PROPS);
    let modified = || scratch.path("out/crate.gltf").metadata().unwrap().modified().unwrap();
    let before = modified();
    for name in ["props/crate.obj", "props/crate.mtl", "props/planks.png", "out/crate.bin"] {
        scratch.write(name, scratch.read(name));
    }
    scratch.write("meshtool.toml", format!("# A comment.\n{PROPS}"));
    assert_eq!(stale_assets(&scratch, ""), NO_ASSETS);
    assert_eq!(modified(), before);

    for name in ["props/crate.obj", "props/crate.mtl", "props/planks.png"] {
        scratch.write(name, [scratch.read(name), b"\n".to_vec()].concat());
        assert_eq!(stale_assets(&scratch, ""), [format!("props/crate.obj: '{name}' has changed")]);
    }
    assert_eq!(scratch.read("out/crate.planks.png"), scratch.read("props/planks.png"));
    scratch.write("meshtool.toml", format!("{PROPS}steps = 'weld'"));
    assert_eq!(stale_assets(&scratch, ""), ["props/crate.obj: its rule has changed"]);
    let journal = ".meshtool/meshtool.toml.journal";
    scratch.write(journal, scratch.text(journal).replace(env!("CARGO_PKG_VERSION"), "0.0.1"));
    assert_eq!(stale_assets(&scratch, ""), ["props/crate.obj: it was built by meshtool 0.0.1"]);
}

#[cfg(unix)]
#[test]
fn an_edit_that_keeps_size_and_time_is_seen_and_so_is_a_moved_link() {
    let scratch = built(PROPS);
    for name in ["props/crate.mtl", "out/crate.gltf"] {
        let time = scratch.path(name).metadata().unwrap().modified().unwrap();
        scratch.write(name, scratch.text(name).replace("0.8", "0.7").replace("paint", "paind"));
        std::fs::File::open(scratch.path(name)).unwrap().set_modified(time).unwrap();
        assert_contains(&stale_assets(&scratch, "--dry-run")[0], name);
        scratch.write("props/crate.mtl", Scratch::new().read("props/crate.mtl"));
    }
    scratch.write("props/a.txt", "newmtl wood\nKd 1 0 0\n");
    scratch.write("props/b.txt", "newmtl wood\nKd 0 1 0\n");
    for target in ["a.txt", "b.txt"] {
        std::fs::remove_file(scratch.path("props/crate.mtl")).unwrap();
        std::os::unix::fs::symlink(target, scratch.path("props/crate.mtl")).unwrap();
        assert_eq!(stale_assets(&scratch, ""), ["props/crate.obj: 'props/crate.mtl' has changed"]);
    }
}

#[test]
fn a_deleted_or_altered_output_is_made_again() {
    let scratch = built(PROPS);
    let whole = contents(&scratch, "out");
    std::fs::remove_file(scratch.path("out/crate.bin")).unwrap();
    assert_eq!(stale_assets(&scratch, ""), ["props/crate.obj: the output 'out/crate.bin' was deleted"]);
    scratch.write("out/crate.planks.png", "other");
    assert_eq!(stale_assets(&scratch, ""), ["props/crate.obj: the output 'out/crate.planks.png' has changed"]);
    assert!(contents(&scratch, "out") == whole);
}

#[test]
fn a_texture_that_goes_or_comes_in_any_letter_case_rebuilds_and_its_copy_follows() {
    let scratch = built(PROPS);
    let texture = scratch.read("props/planks.png");
    std::fs::remove_file(scratch.path("props/planks.png")).unwrap();
    assert_eq!(stale_assets(&scratch, ""), ["props/crate.obj: 'props/planks.png' was deleted"]);
    assert_eq!(scratch.listing("out"), ["crate.bin", "crate.gltf"]);
    assert_eq!(stale_assets(&scratch, ""), NO_ASSETS);
    assert_eq!(scratch.warnings("build"), ["missing-texture"], "a warning outlives its build");
    assert_eq!(scratch.run("build --strict").code, 1);
    scratch.write("props/Planks.PNG", texture);
    assert_eq!(stale_assets(&scratch, ""), ["props/crate.obj: 'props/planks.png' has appeared"]);
    assert_eq!(stale_assets(&scratch, ""), NO_ASSETS);
}

#[test]
fn files_that_options_name_count_as_inputs() {
    let scratch = Scratch::new();
    scratch.ok("convert characters/arm.gltf -o clips/wave.anim");
    scratch.write(
        "meshtool.toml",
        "[[rule]]\ninputs = 'characters/arm.gltf'\nattach-anim = 'clips/*.anim'\noutput = 'a.glb'",
    );
    scratch.ok("build");
    scratch.ok("convert characters/arm.gltf -o clips/wave.anim --fps 10");
    assert_eq!(stale_assets(&scratch, ""), ["characters/arm.gltf: 'clips/wave.bend.anim' has changed"]);
    scratch.write("clips/more.anim", scratch.read("clips/wave.bend.anim"));
    assert_eq!(stale_assets(&scratch, "").len(), 1);
}

#[test]
fn a_copy_of_the_project_is_up_to_date_and_follows_its_own_files() {
    let (scratch, copy) = (built(PROPS), Scratch::new());
    for (name, bytes) in contents(&scratch, ".") {
        copy.write(name, bytes);
    }
    assert_eq!(stale_assets(&copy, ""), NO_ASSETS);
    copy.write("props/planks.png", [copy.read("props/planks.png"), vec![0]].concat());
    assert_eq!(stale_assets(&copy, "").len(), 1);
}

#[test]
fn a_dry_run_and_a_check_write_nothing() {
    let scratch = project(PROPS);
    let before = contents(&scratch, ".");
    assert_eq!(scratch.ok("build --dry-run").text(), "props/crate.obj -> out/crate.gltf\n  it is new\n");
    assert_eq!(scratch.run("build --check").code, 1);
    assert!(contents(&scratch, ".") == before && !scratch.path("out").exists());

    scratch.ok("convert props --out-dir out --to gltf");
    scratch.ok("build --check");
    assert!(!scratch.path(".meshtool").exists());
}

#[test]
fn clean_removes_only_what_was_built_and_not_edited_since() {
    let scratch = project("[[rule]]\ninputs = ['props', 'levels']\nout-dir = 'out/deep/er'\nto = 'gltf'\n");
    let before = contents(&scratch, ".");
    scratch.ok("build");
    let listing = scratch.listing("out");
    assert_eq!(scratch.ok("build --clean --dry-run").text().lines().count(), listing.len());
    assert_eq!(scratch.listing("out"), listing);
    scratch.ok("build --clean");
    assert!(contents(&scratch, ".") == before && !scratch.path("out").exists() && !scratch.path(".meshtool").exists());

    std::fs::create_dir_all(scratch.path("out/deep/empty")).unwrap();
    scratch.ok("build");
    scratch.write("out/deep/er/notes.txt", "mine");
    scratch.write("out/deep/er/crate.gltf", "edited");
    assert_contains(&scratch.ok("build --clean").stderr, "crate.gltf: it was changed after it was built");
    assert_eq!(scratch.listing("out"), ["deep/er/crate.gltf", "deep/er/notes.txt"]);
    assert!(scratch.path("out/deep/empty").exists());
}

#[test]
fn outputs_of_a_deleted_asset_stay_until_pruned_and_stale_parts_go_at_once() {
    let rule =
        |ratios| format!("[[rule]]\ninputs = 'art'\nout-dir = 'out'\nto = 'glb'\nsteps = 'simplify --lods {ratios}'");
    let scratch = project(&rule("0.5,0.25"));
    for name in ["a", "b"] {
        scratch.ok(&format!("make sphere -o art/{name}.obj"));
    }
    scratch.ok("build");
    scratch.write("meshtool.toml", rule("0.5"));
    std::fs::remove_file(scratch.path("art/b.obj")).unwrap();
    assert_contains(&scratch.ok("build").stderr, "--prune would remove 3 outputs");
    assert_eq!(scratch.listing("out"), ["a.glb", "a.lod1.glb", "b.glb", "b.lod1.glb", "b.lod2.glb"]);
    scratch.ok("build --prune --shard 1/2");
    scratch.ok("build --prune --shard 2/2");
    assert_eq!(scratch.listing("out"), ["a.glb", "a.lod1.glb"]);
}

#[test]
fn a_bad_asset_fails_alone_and_is_tried_again() {
    let scratch = project(PROPS);
    scratch.write("props/bad.obj", "v 0 0 0\nf 1 2 3\n");
    for _ in 0..2 {
        let run = scratch.run("build --json");
        assert_eq!((run.code, run.lines()[0]["status"].as_str()), (1, Some("error")));
        assert_eq!(run.lines()[1]["outputs"][0], "out/crate.gltf");
    }
    scratch.write("props/bad.obj", TRIANGLE);
    assert_eq!(stale_assets(&scratch, ""), ["props/bad.obj: it is new"]);
}

#[test]
fn a_step_that_checks_keeps_a_flawed_asset_from_being_written() {
    let scratch = project(&format!("{PROPS}steps = ['check --deny open-edges', 'optimize']"));
    scratch.write("props/open.obj", TRIANGLE);
    let run = scratch.run("build --json");
    assert_eq!((run.code, &run.lines()[1]["error"]["code"]), (1, &"denied".into()));
    assert_eq!(run.lines()[1]["steps"][0]["counts"]["open-edges"], 3);
    assert_eq!(scratch.listing("out"), ["crate.bin", "crate.gltf", "crate.planks.png"]);
}

#[test]
fn outputs_beside_their_sources_are_not_taken_for_inputs() {
    let scratch = built(
        "[[rule]]\ninputs = 'props'\nout-dir = 'props'\nto = 'glb'\n[[rule]]\ninputs = 'levels'\nout-dir = 'levels/out'",
    );
    assert_eq!(scratch.ok("build --json").lines().len(), 3);
    assert_eq!(stale_assets(&scratch, ""), NO_ASSETS);
}

#[test]
fn rules_that_collide_both_fail_and_spare_the_output() {
    let scratch = built(PROPS);
    let before = contents(&scratch, "out");
    scratch
        .write("meshtool.toml", format!("{PROPS}[[rule]]\ninputs = 'levels/stairs.obj'\noutput = './out/crate.gltf'"));
    let run = scratch.run("build --json");
    assert_eq!(Vec::from_iter(run.lines().iter().map(|line| line["error"]["code"].clone())), ["output-collision"; 2]);
    assert!(contents(&scratch, "out") == before);
}

#[test]
fn a_damaged_cache_only_costs_a_rebuild() {
    let (scratch, journal) = (built(PROPS), ".meshtool/meshtool.toml.journal");
    let whole = scratch.read(journal);
    for damaged in [&whole[..whole.len() - 9], b"\xff\x00{[", b""] {
        scratch.write(journal, damaged);
        assert_eq!(stale_assets(&scratch, ""), ["props/crate.obj: it is new"]);
        assert_eq!(stale_assets(&scratch, ""), NO_ASSETS);
    }
}

#[test]
fn the_file_is_found_from_below_or_named_from_elsewhere() {
    let scratch = project(&format!("{PROPS}name = 'props'\n[[rule]]\ninputs = 'levels'\nout-dir = 'other'"));
    let status = scratch.command("build -q --rule props").current_dir(scratch.path("levels")).status().unwrap();
    assert!(status.success() && scratch.path("out/crate.gltf").exists() && !scratch.path("other").exists());
    assert_contains(&scratch.run("build --rule prop").stderr, "did you mean 'props'?");

    scratch.write("sub/game.toml", "[[rule]]\ninputs = '../props'\nout-dir = 'out'\nto = 'stl'");
    scratch.ok("build sub/game.toml --depfile all.d");
    assert_contains(&scratch.text("all.d"), "sub/out/crate.stl: sub/../props/crate.obj sub/../props/crate.mtl");
}

#[test]
fn shards_share_out_every_input_once_and_a_new_file_moves_no_other() {
    let scratch = project("[[rule]]\ninputs = 'art'\nout-dir = 'out'\nto = 'glb'");
    for number in 0..60 {
        scratch.write(format!("art/{number}.obj"), TRIANGLE);
    }
    let paths = |line: &str| Vec::from_iter(scratch.ok(line).lines().iter().map(|it| it["path"].to_string()));
    let shares = |command: &str| [1, 2, 3].map(|index| paths(&format!("{command} --json --shard {index}/3")));
    let before = shares("build");
    let (mut all, mut whole) = (before.concat(), paths("info art --json"));
    all.sort();
    whole.sort();
    assert_eq!(all, whole);
    assert!(before.iter().all(|share| share.len() >= 10), "{before:?}");
    assert_eq!(stale_assets(&scratch, ""), NO_ASSETS);
    scratch.write("art/00.obj", TRIANGLE);
    assert_eq!(shares("info ./art").map(|share| share.len()).iter().sum::<usize>(), 61);
    assert_eq!(
        shares("info art").map(|share| Vec::from_iter(share.into_iter().filter(|it| !it.contains("/00")))),
        before
    );
    assert_eq!(scratch.run("build --shard 0/3").code, 2);
}

#[test]
fn shards_do_not_wait_for_each_other_and_a_whole_build_takes_over_what_they_made() {
    let scratch = project("[[rule]]\ninputs = 'art'\nout-dir = 'out'\nto = 'glb'");
    for number in 0..12 {
        scratch.write(format!("art/{number}.obj"), TRIANGLE);
    }
    let built = |flags: &str| {
        scratch.ok(&format!("build {flags} --json")).lines().iter().filter(|it| it["built"] == true).count()
    };
    let first = built("--shard 1/2");
    // The locks of a first shard that is still at work.
    let [whole, own] = ["", ".shard-1-of-2"]
        .map(|name| std::fs::File::open(scratch.path(format!(".meshtool/meshtool.toml{name}.lock"))).unwrap());
    whole.lock_shared().unwrap();
    own.lock().unwrap();
    assert_eq!((first + built("--shard 2/2"), built("--shard 2/2")), (12, 0));
    drop((whole, own));

    assert_eq!(built(""), 0);
    assert_eq!(scratch.listing(".meshtool"), [".gitignore", "meshtool.toml.journal", "meshtool.toml.lock"]);
    scratch.write("art/0.obj", TRIANGLE.repeat(2));
    scratch.write("art/new.obj", TRIANGLE);
    let again = || (1..=3).map(|shard| built(&format!("--shard {shard}/3"))).sum::<usize>();
    assert_eq!([again(), again()], [2, 0]);
    scratch.ok("build --clean");
    assert!(!scratch.path("out").exists() && !scratch.path(".meshtool").exists());
}
