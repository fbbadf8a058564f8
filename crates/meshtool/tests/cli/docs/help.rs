//! The help, the man pages and the shell completions.

use crate::support::{Scratch, assert_contains};

#[test]
fn the_help_groups_the_commands() {
    insta::assert_snapshot!(Scratch::new().ok("--help").text());
}

#[test]
fn each_command_has_a_man_page_a_completion_and_an_example_that_parses() {
    let scratch = Scratch::new();
    scratch.ok("man --out-dir man");
    let names = scratch.commands();
    assert_eq!(scratch.listing("man").len(), names.len() + 1);
    let scripts =
        ["bash", "zsh", "fish", "powershell", "elvish"].map(|it| scratch.ok(&format!("completions {it}")).text());
    scratch.write("meshtool.toml", "[[rule]]\ninputs = 'props'\nout-dir = 'out'");
    for name in &names {
        assert_eq!(scratch.ok(&format!("man {name}")).text(), scratch.text(&format!("man/meshtool-{name}.1")));
        for script in &scripts {
            assert_contains(script, name);
        }
        let help = scratch.ok(&format!("{name} --help")).text();
        let example = help.split_once("Example:").unwrap().1.split_whitespace().collect::<Vec<_>>().join(" ");
        let line = example.strip_prefix("meshtool ").unwrap().split(" > ").next().unwrap();
        assert!(line.starts_with(name.as_str()), "{line}");
        // The example's inputs are missing, which is an error but not wrong usage.
        let run = scratch.run(line);
        assert!(run.code < 2, "{line}: {}", run.stderr);
    }
    assert_contains(&scratch.text("man/meshtool-weld.1"), r"\-\-tolerance");
    for script in &scripts {
        assert_contains(script, "max-hulls");
    }
}
