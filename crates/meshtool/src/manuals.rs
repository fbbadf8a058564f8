//! Shell completions and man pages, from the definitions that parse the command line.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Command;
use mesh_pipeline::files::{self, PathText};

use crate::cli;
use crate::text::terminal;

#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(&self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut cli::command(), "meshtool", &mut script);
        print(&script)
    }
}

#[derive(clap::Args)]
pub struct Man {
    /// The command whose page to print [default: the page of meshtool itself]
    command: Option<String>,
    /// Write every page to this folder instead
    #[arg(long, value_name = "DIR", conflicts_with = "command")]
    out_dir: Option<PathBuf>,
}

impl Man {
    pub fn run(&self) -> Result<()> {
        let mut root = cli::command().disable_help_subcommand(true);
        root.build();
        let Some(folder) = &self.out_dir else {
            return match self.command.as_ref().map(|name| root.find_subcommand(name).ok_or(name)) {
                Some(Err(name)) => bail!("there is no command '{name}'; `meshtool --help` lists them"),
                found => print(&page(found.and_then(Result::ok).unwrap_or(&root))?.1),
            };
        };
        for command in root.get_subcommands().chain([&root]) {
            let (name, text) = page(command)?;
            let path = folder.join(name);
            files::write_file(&path, &text).with_context(|| format!("'{}' cannot be written", path.shown()))?;
        }
        Ok(())
    }
}

/// The file name and the text of a command's man page.
fn page(command: &Command) -> io::Result<(String, Vec<u8>)> {
    let page = clap_mangen::Man::new(command.clone()).source(concat!("meshtool ", env!("CARGO_PKG_VERSION")));
    let mut text = Vec::new();
    page.render(&mut text)?;
    // A long group of options has no spaces that could stretch to the right margin.
    let text = String::from_utf8_lossy(&text).replacen(".SH SYNOPSIS\n", ".SH SYNOPSIS\n.ad l\n", 1);
    Ok((page.get_filename(), text.into_bytes()))
}

fn print(bytes: &[u8]) -> Result<()> {
    terminal::print(bytes).context("standard output cannot be written")
}
