//! `--depfile`.

use crate::support::{Scratch, TRIANGLE};

#[test]
fn a_depfile_lists_what_was_read_for_each_output() {
    let scratch = Scratch::new();
    scratch.write("props/a $b #c:d.obj", format!("mtllib gone.mtl\n{TRIANGLE}"));
    scratch.ok("convert props --out-dir out --to gltf --depfile deps/all.d");
    let expected = "\
out/a\\ $$b\\ \\#c\\:d.gltf: props/a\\ $$b\\ \\#c\\:d.obj
out/crate.gltf: props/crate.obj props/crate.mtl props/planks.png
props/a\\ $$b\\ \\#c\\:d.obj:
props/crate.mtl:
props/crate.obj:
props/planks.png:
";
    assert_eq!(scratch.text("deps/all.d"), expected);
}

#[test]
fn it_has_the_other_inputs_too_and_a_named_target_needs_the_outputs() {
    let scratch = Scratch::new();
    let first_line = |line: &str| {
        scratch.ok(&format!("{line} --depfile a.d"));
        scratch.text("a.d").lines().next().unwrap().to_owned()
    };
    assert_eq!(
        first_line("merge levels/stairs.obj characters/arm.gltf -o a.glb"),
        "a.glb: levels/stairs.obj characters/arm.gltf"
    );
    assert_eq!(first_line("preview levels/stairs.obj --overlay a.glb -o a.png"), "a.png: levels/stairs.obj a.glb");
    assert_eq!(first_line("make box -o box.gltf --depfile-target done"), "done: box.gltf box.bin");
}

#[test]
fn it_never_replaces_an_input_or_an_output() {
    let scratch = Scratch::new();
    for name in ["props/crate.obj", "./props/crate.mtl", "a.glb"] {
        assert_eq!(scratch.run(&format!("convert props/crate.obj -o a.glb --depfile {name}")).code, 1);
        assert!(!scratch.read(name).starts_with(b"a.glb:"));
    }
}

#[test]
fn makes_special_characters_are_defused_for_make_alone() {
    let scratch = Scratch::with("a;b=c%d.obj", TRIANGLE);
    let first_line = |flags: &str| {
        scratch.ok(&format!("convert a;b=c%d.obj -o 5%.glb --depfile a.d {flags}"));
        scratch.text("a.d").lines().next().unwrap().to_owned()
    };
    assert_eq!(first_line(""), r"5\%.glb: a\\\;b$(strip =)c?d.obj");
    assert_eq!(first_line("--depfile-format ninja"), "5%.glb: a;b=c%d.obj");
}
