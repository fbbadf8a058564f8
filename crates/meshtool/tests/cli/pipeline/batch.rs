//! The command-line contract: inputs, outputs, order, exit codes.

use serde_json::json;

use crate::support::{Scratch, TRIANGLE, assert_contains};

fn paths(scratch: &Scratch, arguments: &str) -> Vec<String> {
    let lines = scratch.ok(&format!("info --json {arguments}")).lines();
    lines.iter().map(|line| line["path"].as_str().unwrap().replace('\\', "/")).collect()
}

#[test]
fn folders_are_mirrored_without_clips_other_files_or_earlier_outputs() {
    let scratch = Scratch::with("props/deep/B.OBJ", TRIANGLE);
    scratch.write("props/walk.anim", "an11");
    for _ in 0..2 {
        scratch.ok("convert props --out-dir props/out --to glb");
        assert_eq!(scratch.listing("props/out"), ["crate.glb", "deep/B.glb"]);
    }
}

#[test]
fn globs_and_lists_are_expanded_in_order() {
    let scratch = Scratch::with("list.txt", "\u{feff}# props\r\nprops\\crate.obj\r\n\r\n\"levels/*.gltf\"\r\n");
    scratch.write("a[1].obj", TRIANGLE);
    assert_eq!(paths(&scratch, "**/*.gltf"), ["characters/arm.gltf", "levels/yard.gltf"]);
    assert_eq!(paths(&scratch, "props/* a[1].obj pro*"), ["props/crate.obj", "a[1].obj", "props/crate.obj"]);
    assert_eq!(paths(&scratch, "@list.txt"), ["props/crate.obj", "levels/yard.gltf"]);
    scratch.ok("convert */*.obj props/crate.obj --out-dir out --to glb");
    assert_eq!(scratch.listing("out"), ["collision/proxies.glb", "crate.glb", "levels/stairs.glb", "props/crate.glb"]);
    assert_contains(&scratch.error("info *.fbx"), "no-match");
}

#[test]
fn content_decides_the_format_and_pipes_work() {
    let scratch = Scratch::new();
    let glb = scratch.pipe("convert - -o -", TRIANGLE.as_bytes()).stdout;
    assert_eq!(scratch.pipe("convert - -o - --to obj", &glb).text(), TRIANGLE);
    scratch.write("wrong.obj", &glb);
    assert_eq!(scratch.json("info wrong.obj")["format"], "glb");
    assert_contains(&scratch.error("info wrong.obj --from mesh"), "not a UNIGINE file");
    let text = scratch.ok("convert props/crate.obj -o - --to gltf").stdout;
    assert_eq!(scratch.pipe("info - --json", &text).lines()[0]["warnings"], json!([]));
}

#[test]
fn a_bad_file_fails_alone_and_lines_keep_their_order() {
    let scratch = Scratch::with("in/00.obj", "v 0 0 0\n".repeat(200_000) + "f 1 2 3\n");
    for number in 1..30 {
        scratch.write(format!("in/{number:02}.obj"), if number == 7 { "v x" } else { TRIANGLE });
    }
    let run = scratch.run("convert in --out-dir out --to glb --json -j 4");
    assert_eq!((run.code, scratch.listing("out").len()), (1, 29));
    let lines = run.lines();
    assert!(lines.iter().map(|line| line["path"].as_str().unwrap()).is_sorted() && lines.len() == 30);
    let error = json!({"code": "invalid-input", "message": "'x' is not a number", "place": "line 1"});
    assert_eq!([&lines[7]["status"], &lines[7]["outputs"], &lines[7]["error"]], [&json!("error"), &json!([]), &error]);
    assert_contains(&run.stderr, "07.obj: line 1: 'x' is not a number");
}

#[test]
fn a_mistaken_output_is_told_how_to_be_given() {
    let scratch = Scratch::new();
    assert_contains(&scratch.run("convert props/crate.obj a.glb").stderr, "to write 'a.glb', put -o before it");
    assert!(!scratch.run("convert props/crate.obj levels/stairs.obj").stderr.contains("put -o"));
    let unknown = scratch.run("convert props/crate.obj -o a.3mf").stderr;
    assert!(unknown.contains("glb, obj") && !unknown.contains("fbx"), "{unknown}");
}

#[test]
fn wrong_usage_exits_with_2_and_writes_nothing() {
    let scratch = Scratch::new();
    let before = scratch.listing("");
    for arguments in [
        "convert props",
        "convert props -o - --json",
        "convert levels -o a.glb",
        "convert props -o a.txt",
        "convert props -o a.glb --to obj",
        "convert props -o a.glb --in-place",
        "convert props -o a.cooked",
        "convert props --in-place --to glb",
        "convert props -o a.glb --allow nonsense",
        "convert props -o a.mesh --mesh-version 9",
        "convert - --in-place",
        "cook props --in-place",
    ] {
        assert_eq!(scratch.run(arguments).code, 2, "{arguments}");
    }
    assert_eq!(scratch.listing(""), before);
}

#[test]
fn colliding_outputs_are_refused_and_the_others_finish() {
    let scratch = Scratch::with("levels/yard.obj", TRIANGLE);
    let run = scratch.run("convert levels --out-dir out --to glb");
    assert_eq!((run.code, scratch.listing("out")), (1, vec!["stairs.glb".to_owned()]));
    assert_contains(&run.stderr, "would also be written to");
}

#[test]
fn only_in_place_replaces_an_input_or_what_it_refers_to() {
    let scratch = Scratch::new();
    let before = [scratch.read("props/crate.obj"), scratch.read("props/crate.mtl")];
    scratch.write("props/other.obj", &before[0]);
    assert_contains(&scratch.error("flip-yz props/crate.obj -o props/../props/crate.obj"), "replaces-input");
    assert_contains(&scratch.error("flip-yz props/crate.obj --out-dir props"), "replaces-input");
    assert_contains(&scratch.error("flip-yz props/other.obj -o props/crate.obj"), "crate.mtl' would replace an input");
    assert_eq!([scratch.read("props/crate.obj"), scratch.read("props/crate.mtl")], before);
    scratch.ok("flip-yz props/crate.obj --in-place");
    assert_eq!(scratch.listing("props"), ["crate.mtl", "crate.obj", "other.obj", "planks.png"]);
}

#[test]
fn in_place_spares_a_buffer_that_another_file_shares() {
    let scratch = Scratch::new();
    scratch.ok("convert levels/stairs.obj -o a.gltf");
    scratch.write("b.gltf", scratch.read("a.gltf"));
    assert_contains(&scratch.error("flip-yz a.gltf --in-place"), "not this input's alone");
    scratch.ok("flip-yz b.gltf --in-place");
    scratch.ok("flip-yz a.gltf --in-place");
    assert_eq!(scratch.read("a.bin"), scratch.read("b.bin"));
}

#[test]
fn strict_fails_on_a_warning_and_keeps_the_old_output() {
    let scratch = Scratch::with("out/a.mesh", "old");
    assert_contains(&scratch.error("convert props/crate.obj -o out/a.mesh --strict"), "strict");
    assert_eq!((scratch.listing("out").len(), scratch.text("out/a.mesh")), (1, "old".to_owned()));
    scratch.ok("convert props/crate.obj -o out/a.mesh --strict --allow lost-material");
    assert!(scratch.read("out/a.mesh").starts_with(b"ms12"));
}

#[test]
fn a_failed_write_leaves_no_part_behind() {
    let scratch = Scratch::with("out/crate.gltf/in the way", "");
    assert_contains(&scratch.error("convert props --out-dir out --to gltf"), "is in the way");
    assert_eq!(scratch.listing("out"), ["crate.gltf/in the way"]);
}

#[test]
fn axes_move_only_on_request_with_one_hint() {
    let scratch = Scratch::new();
    let top = |flags: &str| {
        let hints = scratch
            .ok(&format!("convert props levels --out-dir out --to mesh {flags}"))
            .stderr
            .matches("hint:")
            .count();
        (scratch.json("bounds out/crate.mesh")["max"].clone(), hints)
    };
    assert_eq!(top(""), (json!([0.5, 1.0, 0.5]), 1));
    assert_eq!(top("--match-axes"), (json!([0.5, 0.5, 1.0]), 0));
    assert_eq!(top("--match-axes --up-in z"), (json!([0.5, 1.0, 0.5]), 0));
    assert_eq!(top("--up-out x"), (json!([1.0, 0.5, 0.5]), 0));
    let quiet = scratch.ok("convert props --out-dir out --to mesh -q");
    assert_eq!(quiet.text() + &quiet.stderr, "");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let scratch = Scratch::new();
    for line in ["info props levels", "convert props -o -"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = scratch.command(line).stdout(writer).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[cfg(unix)]
#[test]
fn links_lead_neither_reads_nor_writes_out_of_bounds() {
    let (scratch, outside) = (Scratch::with("in/sub/a.obj", TRIANGLE), Scratch::new());
    scratch.write("out/keep", "");
    std::os::unix::fs::symlink(outside.path("levels"), scratch.path("out/sub")).unwrap();
    assert_contains(&scratch.error("convert in --out-dir out --to glb"), "outside-output");

    std::fs::remove_file(scratch.path("props/planks.png")).unwrap();
    std::os::unix::fs::symlink(outside.path("props/planks.png"), scratch.path("props/planks.png")).unwrap();
    assert_eq!(scratch.warnings("convert props -o a.glb"), ["missing-texture"]);
}

#[test]
fn a_part_never_replaces_what_a_later_input_refers_to() {
    let scratch = Scratch::new();
    scratch.ok("convert levels/yard.gltf -o crate.glb");
    let before = scratch.read("props/crate.mtl");
    std::fs::rename(scratch.path("props/crate.obj"), scratch.path("props/z.obj")).unwrap();
    let run = scratch.run("convert crate.glb props/z.obj --out-dir props --to obj -j 1");
    assert_contains(&run.stderr, "crate.mtl' would replace an input");
    assert_eq!(scratch.read("props/crate.mtl"), before);
}

#[test]
fn the_main_output_does_not_replace_a_file_that_its_input_refers_to() {
    let scratch = Scratch::new();
    for (command, name) in [("preview", "props/planks.png"), ("convert --to glb", "props/crate.mtl")] {
        let before = scratch.read(name);
        assert_contains(&scratch.error(&format!("{command} props/crate.obj -o {name}")), "replaces-input");
        assert_eq!(scratch.read(name), before);
    }
}

#[test]
fn a_list_has_comments_after_names_and_names_with_hashes() {
    let names = ["a.obj", "Wall #2.obj", "c#.obj", "d.obj", "e.obj"];
    let scratch = Scratch::with(
        "list.txt",
        "# props\na.obj # the first\nWall #2.obj\t# a name with a hash\nc#.obj\n\"d.obj\" # quoted\ne.obj#close\n  #\nlevels/st*.obj # a glob\n",
    );
    for name in names {
        scratch.write(name, TRIANGLE);
    }
    let lines = scratch.ok("info @list.txt --json").lines();
    let paths = Vec::from_iter(lines.iter().map(|line| line["path"].as_str().unwrap()));
    assert_eq!(paths, [&names[..], &["levels/stairs.obj"]].concat());
}
