//! Runs the examples in the README and the manual, and follows their links.

use std::path::PathBuf;

use crate::support::{Scratch, files, testdata};

fn pages() -> Vec<PathBuf> {
    let root = testdata().join("..");
    [vec![root.join("README.md")], files(&root.join("docs"), &["md"])].concat()
}

/// The language and the text of each fenced block.
#[cfg(unix)]
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// A page's blocks run in order in one folder. A TOML block is the project's file, and of a workflow the `run` lines
/// count. `cargo run` stands for the binary; the other `cargo` lines are what CI itself does.
#[cfg(unix)]
#[test]
fn every_example_runs() {
    let binary = PathBuf::from(env!("CARGO_BIN_EXE_meshtool"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut count = 0;
    for page in pages() {
        let scratch = Scratch::new();
        let root = scratch.path("clone");
        for file in files(&testdata(), &[]) {
            scratch.write(
                root.join("testdata").join(file.strip_prefix(testdata()).unwrap()),
                std::fs::read(&file).unwrap(),
            );
        }
        for (language, text) in blocks(&std::fs::read_to_string(&page).unwrap()) {
            let script = match language {
                "sh" => text.replace("cargo run --release --", "meshtool"),
                "yaml" => {
                    let lines =
                        text.lines().filter_map(|line| line.trim().trim_start_matches("- ").strip_prefix("run: "));
                    lines.collect::<Vec<_>>().join("\n").replace("${{ matrix.shard }}", "1")
                }
                "toml" if text.starts_with("# meshtool.toml") => {
                    scratch.write(root.join("meshtool.toml"), text);
                    continue;
                }
                _ => {
                    assert!(
                        !text.lines().any(|line| line.starts_with("meshtool ")),
                        "{page:?} has an untested example:\n{text}"
                    );
                    continue;
                }
            };
            let mut shell = std::process::Command::new("bash");
            shell.args(["-euo", "pipefail", "-c", &format!("cargo() {{ :; }}\n{script}")]).current_dir(&root);
            let output = shell.env("PATH", &path).env("HOME", scratch.path("home")).output().unwrap();
            assert!(output.status.success(), "{page:?}:\n{script}\n{}", String::from_utf8_lossy(&output.stderr));
            count += 1;
        }
    }
    assert!(count >= 10, "only {count} examples were found");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept =
            heading.trim_start_matches('#').trim().chars().filter(|it| it.is_alphanumeric() || "- _".contains(*it));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        for link in text.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|it| !it.contains("://"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            let bytes = std::fs::read(&target).unwrap_or_else(|_| panic!("{page:?} links to {link}"));
            let has_heading =
                String::from_utf8_lossy(&bytes).lines().any(|it| it.starts_with('#') && anchor(it) == heading);
            assert!(heading.is_empty() || has_heading, "{page:?} links to {link}");
        }
    }
}

#[test]
fn every_command_is_in_the_manual() {
    let manual: String = pages().iter().map(|page| std::fs::read_to_string(page).unwrap()).collect();
    for name in Scratch::new().commands() {
        assert!(
            manual.contains(&format!("meshtool {name} ")) || manual.contains(&format!("meshtool {name}\n")),
            "{name} has no example"
        );
    }
}
