//! The whole command line: every command with its flags, and the help that lists them.

use clap::{Args, Command};

use crate::commands::{self, GROUPS};
use crate::{help, manuals, project};

/// A command that runs no pipeline of its own.
struct Tool {
    name: &'static str,
    about: &'static str,
    example: &'static str,
    add_flags: fn(Command) -> Command,
}

const TOOLS_HEADING: &str = "Projects and set-up";

const TOOLS: &[Tool] = &[
    Tool {
        name: "build",
        about: "Build the assets of a meshtool.toml, skipping those that are up to date",
        example: "meshtool build --dry-run",
        add_flags: project::BuildFlags::augment_args,
    },
    Tool {
        name: "completions",
        about: "Print a shell completion script",
        example: "meshtool completions bash > ~/.local/share/bash-completion/completions/meshtool",
        add_flags: manuals::Completions::augment_args,
    },
    Tool {
        name: "man",
        about: "Print or write man pages",
        example: "meshtool man --out-dir ~/.local/share/man/man1",
        add_flags: manuals::Man::augment_args,
    },
];

pub fn command() -> Command {
    let pipelines = commands::all().map(|entry| (entry.name, entry.about));
    let named = pipelines.chain(TOOLS.iter().map(|tool| (tool.name, tool.about)));
    Command::new("meshtool")
        .bin_name("meshtool")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .help_template(overview())
        .after_help(
            "`meshtool COMMAND -h` lists a command's options, and --help adds its details and JSON fields.\n\
             Exit status: 0 done, 1 an input or a check failed (the others still finish), 2 wrong usage.",
        )
        .subcommand_required(true)
        .arg_required_else_help(true)
        // Only the command that is run has its flags built, which keeps the start quick.
        .subcommands(named.map(|(name, about)| Command::new(name).about(about).defer(with_flags)))
}

fn with_flags(command: Command) -> Command {
    let (command, about, example) = match TOOLS.iter().find(|tool| tool.name == command.get_name()) {
        Some(tool) => ((tool.add_flags)(command), tool.about, tool.example),
        None => {
            let entry = commands::find(command.get_name()).expect("every command is a tool or has an entry");
            (entry.with_all_flags(command), entry.about, entry.example)
        }
    };
    let example = format!("Example:\n  {example}");
    let command = match help::details(command.get_name()) {
        Some(details) => command.after_long_help(format!("Details:{details}\n\n{example}")),
        None => command,
    };
    command.about(about).long_about(None).after_help(example)
}

/// The template of the top-level help. clap itself has only one list of commands.
fn overview() -> String {
    let line = |name: &str, about: &str| format!("  {name:13} {about}\n");
    let groups = GROUPS.iter().map(|(heading, entries)| {
        (*heading, entries.iter().map(|entry| line(entry.name, entry.about)).collect::<String>())
    });
    let tools = (TOOLS_HEADING, TOOLS.iter().map(|tool| line(tool.name, tool.about)).collect());
    let style = *clap::builder::Styles::default().get_header();
    let lists: String =
        groups.chain([tools]).map(|(heading, lines)| format!("{style}{heading}:{style:#}\n{lines}\n")).collect();
    format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{lists}{style}Options:{style:#}\n{{options}}{{after-help}}")
}
