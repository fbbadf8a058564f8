//! Ninja, Make, shells and man on what meshtool writes for them.

use std::process::Command;

use super::{contents, project};
use crate::support::{Scratch, TRIANGLE, assert_contains};

#[track_caller]
fn tool(scratch: &Scratch, program: &str, arguments: &[&str]) -> String {
    // Make and Ninja compare modification times, whose clock advances in ticks.
    std::thread::sleep(std::time::Duration::from_millis(20));
    let output = Command::new(program).args(arguments).current_dir(scratch.path(".")).output().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(20));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{program}: {text}");
    text
}

const AWKWARD: &str = r#"
[[rule]]
inputs = ["my $art", "props"]
steps = ["weld", "rename --surface \"0=it's $HOME; `id`\""]
out-dir = "out/a $b"
to = "gltf"

[[rule]]
inputs = "levels"
steps = "cook --per-node"
out-dir = "out/é #1"
to = "physx"
"#;

fn awkward() -> Scratch {
    let scratch = project(AWKWARD);
    scratch.write("my $art/-x $(y): z.obj", format!("mtllib the $lib.mtl\nusemtl a\n{TRIANGLE}"));
    scratch.write("my $art/the $lib.mtl", "newmtl a\nKd 1 0 0\n");
    scratch
}

#[test]
#[ignore = "needs the judges"]
fn ninja_builds_the_same_bytes_and_then_only_what_changed() {
    let (scratch, own) = (awkward(), awkward());
    own.ok("build");
    scratch.write("build.ninja", scratch.ok("build --emit ninja").stdout);
    let commands = || tool(&scratch, "ninja", &[]).lines().filter(|line| line.starts_with('[')).count();
    assert_eq!(commands(), 4);
    assert!(contents(&scratch, "out") == contents(&own, "out"));
    assert_eq!(commands(), 0);
    for changed in ["my $art/the $lib.mtl", "props/planks.png", "levels/yard.gltf"] {
        scratch.write(changed, scratch.read(changed));
        assert_eq!([commands(), commands()], [1, 0], "{changed}");
    }
    for deleted in ["out/a $b/crate.gltf", "out/a $b/crate.bin", "out/é #1/yard.1.physx", "out/é #1/stairs.physx"] {
        std::fs::remove_file(scratch.path(deleted)).unwrap();
        assert_eq!([commands(), commands()], [1, 0], "{deleted}");
    }
    assert!(contents(&scratch, "out") == contents(&own, "out"));
}

#[test]
#[ignore = "needs the judges"]
fn a_ninja_file_renews_itself() {
    let scratch = awkward();
    scratch.ok("build --emit ninja -o build.ninja");
    tool(&scratch, "ninja", &[]);
    scratch.write("props/new/it's.obj", TRIANGLE);
    std::fs::remove_file(scratch.path("props/crate.obj")).unwrap();
    tool(&scratch, "ninja", &[]);
    assert!(scratch.path("out/a $b/new/it's.gltf").exists());
    std::fs::remove_dir_all(scratch.path("props/new")).unwrap();
    scratch.write("props/b.obj", TRIANGLE);
    scratch.write("meshtool.toml", AWKWARD.replace("gltf", "stl"));
    tool(&scratch, "ninja", &[]);
    assert!(scratch.path("out/a $b/b.stl").exists());
    assert_contains(&tool(&scratch, "ninja", &[]), "no work to do");
}

#[test]
#[ignore = "needs the judges"]
fn make_follows_a_depfile() {
    let scratch = awkward();
    let command = format!("'{}' convert my*/*.obj -o a.glb --depfile a.d", env!("CARGO_BIN_EXE_meshtool"));
    scratch.write("Makefile", format!("a.glb:\n\t{command}\n-include a.d\n"));
    let runs = || tool(&scratch, "make", &[]).contains("convert");
    assert_eq!([runs(), runs()], [true, false]);
    scratch.write("my $art/the $lib.mtl", "newmtl a\n");
    assert_eq!([runs(), runs()], [true, false]);
    std::fs::remove_file(scratch.path("my $art/the $lib.mtl")).unwrap();
    assert_eq!([runs(), runs()], [true, false]);
}

#[test]
#[ignore = "needs the judges"]
fn make_and_ninja_follow_names_with_their_own_special_characters() {
    let for_make = ["a;b;c", "a|b", "100%", "%20", "a[1]%b", "SHELL=x", "a=b=c", "rock&"].map(|name| ("make", name));
    for (program, name) in for_make.into_iter().chain(["%20", "a=b"].map(|name| ("ninja", name))) {
        let (input, library) = (format!("{name}.obj"), format!("{name}.mtl"));
        let scratch = Scratch::with(&input, format!("mtllib {library}\n{TRIANGLE}"));
        scratch.write(&library, "newmtl a\n");
        let meshtool = env!("CARGO_BIN_EXE_meshtool");
        let command = format!("'{meshtool}' convert '{input}' -o a.glb --depfile a.d --depfile-format {program}");
        scratch.write("Makefile", format!("a.glb:\n\t{command}\n-include a.d\n"));
        scratch.write("build.ninja", format!("rule r\n  command = {command}\n  depfile = a.d\nbuild a.glb: r\n"));
        let runs = || tool(&scratch, program, &[]).contains("convert");
        assert_eq!([runs(), runs()], [true, false], "{program} {name}");
        scratch.write(&library, "newmtl b\n");
        assert_eq!([runs(), runs()], [true, false], "{program} {name}");
        std::fs::remove_file(scratch.path(&library)).unwrap();
        assert_eq!([runs(), runs()], [true, false], "{program} {name}");

        // As the name of an output.
        scratch.ok(&format!("convert levels/stairs.obj -o '{name}.glb' --depfile b.d"));
        scratch.write("b.mk", "include b.d\n%.glb:\n\t@echo convert\n");
        // Make takes no target with a % for its default goal, and an argument with a = for an assignment.
        let goal = format!("{name}.glb");
        let arguments = ["-f", "b.mk", &goal];
        let is_due =
            || tool(&scratch, "make", &arguments[..if name.contains('%') { 3 } else { 2 }]).contains("convert");
        assert!(!is_due(), "{name}");
        scratch.write("levels/stairs.obj", TRIANGLE);
        assert!(is_due(), "{name}");
    }
}

#[test]
#[ignore = "needs the judges"]
fn groff_reads_every_man_page() {
    let scratch = Scratch::new();
    scratch.ok("man --out-dir man");
    for page in scratch.listing("man") {
        let text = tool(&scratch, "groff", &["-man", "-Tutf8", "-Kutf8", "-P-cbou", &format!("man/{page}")]);
        assert!(text.contains("SYNOPSIS") && !text.contains("troff:"), "{page}: {text}");
    }
}

#[test]
#[ignore = "needs the judges"]
fn bash_completes_commands_flags_and_values() {
    let scratch = Scratch::new();
    scratch.write("complete.bash", scratch.ok("completions bash").stdout);
    for (words, completion) in
        [("gen-t", "gen-tangents"), ("weld --tol", "--tolerance"), ("cook --shape dec", "decompose")]
    {
        let call =
            r#"COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _meshtool meshtool "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}""#;
        let script = format!(". ./complete.bash; COMP_WORDS=(meshtool {words}); {call}; echo \"${{COMPREPLY[@]}}\"");
        assert_eq!(tool(&scratch, "bash", &["-c", &script]).trim(), completion);
    }
}

/// Whether `line` was killed on entering its `number`th system call of the kind `call`.
#[cfg(target_os = "linux")]
fn is_killed_at(scratch: &Scratch, line: &str, call: &str, number: usize) -> bool {
    use std::os::unix::process::ExitStatusExt;
    let mut strace = Command::new("strace");
    strace.args(["-f", "-e", &format!("inject=/^{call}:signal=KILL:when={number}"), env!("CARGO_BIN_EXE_meshtool")]);
    let output = strace.args(line.split(' ')).current_dir(scratch.path(".")).output().unwrap();
    let is_killed = output.status.signal() == Some(9);
    assert!(is_killed || output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    is_killed
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the judges"]
fn an_input_is_old_or_new_wherever_its_edit_is_killed() {
    // After either edit, the old main file does not fit the new part.
    for (input, edit) in [("art/a.gltf", "gen-tangents"), ("art/a.obj", "rename --material wood=oak")] {
        let fresh = || {
            let scratch = Scratch::new();
            scratch.ok(&format!("convert props/crate.obj -o {input}"));
            scratch
        };
        let dump = |scratch: &Scratch| scratch.ok(&format!("dump {input} --strict")).text();
        let (edit, edited) = (format!("{edit} {input} --in-place"), fresh());
        let (old, names) = (dump(&edited), edited.listing("art"));
        edited.ok(&edit);
        let new = dump(&edited);
        assert!(old != new && edited.listing("art") == names);

        for call in ["link", "rename", "unlink"] {
            for number in 1.. {
                let scratch = fresh();
                if !is_killed_at(&scratch, &edit, call, number) {
                    assert!(number > 1 || call == "unlink", "{input}: no {call}");
                    break;
                }
                let left = dump(&scratch);
                assert!(left == old || left == new, "{input}, at {call} {number}: {left}");
                scratch.ok(&format!("convert {input} --in-place"));
                let healed = scratch.listing("art").into_iter().filter(|name| !name.ends_with(".tmp"));
                assert_eq!((dump(&scratch), healed.collect()), (left, names.clone()), "{input}, at {call} {number}");
            }
        }
    }
}
