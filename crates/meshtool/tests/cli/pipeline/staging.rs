//! Outputs stay whole through signals, concurrent runs and write errors.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::{NO_ASSETS, contents, project, stale_assets};
use crate::support::{Scratch, assert_contains};

fn start(scratch: &Scratch, line: &str) -> Child {
    scratch.command(line).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

/// Waits for `condition`, or for the end of `child`.
fn wait_for(child: &mut Child, condition: impl Fn() -> bool) {
    while !condition() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(200));
    }
}

fn spheres() -> Scratch {
    let scratch = project("[[rule]]\ninputs = 'art'\nout-dir = 'out'\nto = 'gltf'\nsteps = 'gen-tangents'");
    let sphere = scratch.ok("make sphere -o - --to obj").stdout;
    for number in 0..40 {
        scratch.write(format!("art/{number}.obj"), &sphere);
    }
    scratch
}

#[test]
fn a_killed_build_leaves_whole_outputs_and_a_cache_that_knows_them() {
    let (reference, scratch) = (spheres(), spheres());
    reference.ok("build");
    let (whole, sources) = (contents(&reference, "out"), contents(&scratch, "."));
    for count in [1, 5, 14, 27, 41, 60] {
        let mut child = start(&scratch, "build -q");
        wait_for(&mut child, || scratch.listing("out").len() >= count);
        drop(child.kill());
        child.wait().unwrap();
        let left = contents(&scratch, "out");
        for (name, bytes) in left.iter().filter(|(name, _)| !name.starts_with(".meshtool-")) {
            assert!(whole[name] == *bytes && left.contains_key(&name.replace("gltf", "bin")), "{name}");
        }
        if count == 14 {
            scratch.ok("build --clean");
            assert!(contents(&scratch, ".") == sources);
        }
    }
    assert!(stale_assets(&scratch, "").len() < 20);
    assert!(contents(&scratch, "out") == whole);
    assert_eq!(stale_assets(&scratch, ""), NO_ASSETS);
}

#[test]
fn builds_at_once_build_each_asset_once() {
    let scratch = spheres();
    let children = [(); 3].map(|()| start(&scratch, "build"));
    let outputs =
        children.map(|child| std::thread::spawn(|| child.wait_with_output().unwrap())).map(|it| it.join().unwrap());
    assert!(outputs.iter().all(|output| output.status.success()));
    assert_eq!(
        outputs.iter().map(|output| String::from_utf8_lossy(&output.stdout).matches(" -> ").count()).sum::<usize>(),
        40
    );
    assert_eq!(stale_assets(&scratch, ""), NO_ASSETS);
}

#[test]
fn ctrl_c_removes_the_temporary_files_and_ends_by_the_signal() {
    let scratch = Scratch::new();
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        let mut child =
            start(&scratch, "pose characters/arm.gltf --animation 0 --all-frames --fps 9000 -o out/arm.obj");
        wait_for(&mut child, || !scratch.listing("out").is_empty());
        Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert_eq!(scratch.listing("out"), NO_ASSETS);
    }
}

/// A limit on the size of files fails a write as a full disk does, or with the signal left on kills the process.
#[test]
fn a_full_disk_or_a_kill_in_mid_write_changes_nothing() {
    let scratch = Scratch::new();
    scratch.ok("make sphere -o art/ball.gltf");
    scratch.ok("convert art/ball.gltf -o art/copy.obj");
    let before = contents(&scratch, ".");
    let traps: &[&str] = if cfg!(target_os = "linux") { &["trap '' XFSZ;", ""] } else { &["trap '' XFSZ;"] };
    for trap in traps {
        for line in [
            "flip-yz art/ball.gltf --in-place",
            "flip-yz art/ball.gltf -o art/copy.obj",
            "cook art/ball.gltf -o art/new.cooked",
        ] {
            let script = format!("{trap} ulimit -c 0; ulimit -f 4; exec \"$0\" {line}");
            let mut shell = Command::new("sh");
            let output = shell
                .args(["-c", &script, env!("CARGO_BIN_EXE_meshtool")])
                .current_dir(scratch.path("."))
                .output()
                .unwrap();
            assert_eq!(output.status.code(), (!trap.is_empty()).then_some(1), "{script}");
            assert_eq!(String::from_utf8_lossy(&output.stderr).contains("cannot be written"), !trap.is_empty());
            assert_eq!(scratch.listing("."), Vec::from_iter(before.keys().cloned()), "{script}");
            assert!(contents(&scratch, ".") == before, "{script}");
        }
    }
}

#[test]
fn a_read_only_folder_is_a_clear_error() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    let scratch = project("[[rule]]\ninputs = 'props'\nout-dir = 'levels'\nto = 'glb'");
    // The build folder may be closed to the user below.
    let binary = scratch.path("meshtool");
    let copied = Command::new("cp").arg(env!("CARGO_BIN_EXE_meshtool")).arg(&binary).status().unwrap();
    assert!(copied.success());
    let set_mode = |mode| {
        for folder in [".", "props", "levels"] {
            std::fs::set_permissions(scratch.path(folder), PermissionsExt::from_mode(mode)).unwrap();
        }
    };
    set_mode(0o555);
    let before = contents(&scratch, "props");
    for (line, words) in [
        ("weld props --in-place", "cannot be written"),
        ("weld props -o new/a.glb", "cannot be written"),
        ("build", "`cache-dir` moves it"),
    ] {
        let mut command = Command::new(&binary);
        // Nothing is read-only to root.
        if binary.metadata().unwrap().uid() == 0 {
            command.uid(65534).gid(65534);
        }
        let output = command.args(line.split(' ')).current_dir(scratch.path(".")).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_contains(&String::from_utf8_lossy(&output.stderr), words);
    }
    set_mode(0o755);
    assert!(contents(&scratch, "props") == before);
}
