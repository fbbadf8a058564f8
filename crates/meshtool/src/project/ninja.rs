//! Writes the build as a file for Ninja, with one plain meshtool command for each asset.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use mesh_pipeline::files::{PathText, without_dots};
use mesh_pipeline::incremental::Recipe;
use mesh_pipeline::inputs::Task;
use mesh_pipeline::{Format, Inputs, Parts};

use super::rules::Assets;

/// With `restat`, Ninja goes by when an output was written, and not by when its command began.
const HEAD: &str = "\
# Written by `meshtool build --emit ninja`. Run Ninja in the folder of the project's file.
ninja_required_version = 1.10

rule meshtool
  command = $meshtool $arguments
  description = meshtool $in
  restat = 1
";

/// The command that writes the Ninja file again when the project changes.
pub struct Regeneration<'a> {
    pub output: &'a Path,
    pub project: &'a Path,
    pub arguments: Vec<OsString>,
}

/// `stamps` is a folder for the files that stand for assets whose outputs are known only once they are built.
pub fn write(assets: &Assets, chosen: &[usize], stamps: &Path, regeneration: Option<Regeneration>) -> Result<String> {
    let tool = std::env::current_exe().context("the path of meshtool is unknown")?;
    let mut text = format!("{HEAD}\nmeshtool = {}\n", command_line([tool.clone().into()])?);
    for &index in chosen {
        text += &edge(&assets.targets.tasks()[index], assets.targets.recipe(index), &tool, stamps)?;
    }
    if let Some(Regeneration { output, project, arguments }) = regeneration {
        // A folder changes when a file is added to it or removed.
        let folders =
            BTreeSet::from_iter(assets.folders.iter().map(|folder| Path::new(".").join(without_dots(folder))));
        let folders = paths(folders.iter().map(PathBuf::as_path))?;
        writeln!(
            text,
            "\nbuild {}: meshtool {} | {} {folders}",
            paths([output])?,
            paths([project])?,
            paths([&*tool])?
        )?;
        writeln!(text, "  arguments = {}\n  generator = 1", command_line(arguments)?)?;
        if !folders.is_empty() {
            writeln!(text, "build {folders}: phony")?;
        }
    }
    Ok(text)
}

/// The build statement of one asset.
fn edge(task: &Task, Recipe { pipeline, words }: &Recipe, tool: &Path, stamps: &Path) -> Result<String> {
    let output = without_dots(task.output.as_ref().expect("a task without an error has an output"));
    let depfile = stamps.join(format!("{:016x}.d", xxhash_rust::xxh3::xxh3_64(output.as_os_str().as_encoded_bytes())));
    let has_known_name =
        !pipeline.output.format.is_some_and(Format::may_omit_main_file) && pipeline.parts() != Parts::Instead;
    let target = if has_known_name { &output } else { &depfile };
    let mut inputs = Vec::from_iter([&task.input].into_iter().chain(&task.others));
    if matches!(pipeline.inputs(), Inputs::None { .. }) {
        inputs.clear();
    }

    let mut arguments = Vec::from_iter(words.iter().map(OsString::from));
    let mut add = |flag: &str, path: &Path| arguments.push(OsString::from_iter([flag.as_ref(), path.as_os_str()]));
    let roots = BTreeSet::from_iter(inputs.iter().filter_map(|input| input.found_in.as_deref()));
    for root in roots.into_iter().filter(|root| root.is_dir()) {
        add("--found-in=", root);
    }
    add("--output=", &output);
    add("--depfile=", &depfile);
    add("--depfile-target=", target);
    arguments.extend(["--depfile-format=ninja".into(), "--".into()]);
    arguments.extend(inputs.iter().map(|input| input.path.clone().into()));

    let inputs = paths(inputs.iter().map(|input| input.path.as_path()))?;
    let mut text = format!("\nbuild {}: meshtool {inputs} | {}\n", paths([target.as_path()])?, paths([tool])?);
    writeln!(text, "  arguments = {}\n  depfile = {}", command_line(arguments)?, paths([depfile.as_path()])?)?;
    // Ninja then reads the depfile once and deletes it, which will not do where that is the target.
    Ok(if has_known_name { text + "  deps = gcc\n" } else { text })
}

fn paths<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Result<String> {
    let escape = |path: &Path| match path.to_str().filter(|text| !text.contains(['\n', '\r', '|'])) {
        Some(text) => Ok(text.replace('$', "$$").replace(' ', "$ ").replace(':', "$:")),
        None => bail!("Ninja cannot name '{}'", path.shown()),
    };
    Ok(paths.into_iter().map(escape).collect::<Result<Vec<_>>>()?.join(" "))
}

fn command_line(words: impl IntoIterator<Item = OsString>) -> Result<String> {
    let quote = |word: OsString| match word.to_str().filter(|text| !text.contains(['\n', '\r'])) {
        Some(text) if cfg!(windows) => Ok(quote_for_windows(text)),
        Some(text) => Ok(shlex::try_quote(text)?.into_owned()),
        None => bail!("Ninja cannot pass '{}' to a command", word.display()),
    };
    Ok(words.into_iter().map(quote).collect::<Result<Vec<_>>>()?.join(" ").replace('$', "$$"))
}

/// There Ninja uses no shell, and the program splits its own command line: backslashes are special only before a quote.
fn quote_for_windows(word: &str) -> String {
    let mut quoted = String::from('"');
    let mut backslashes = 0;
    for character in word.chars() {
        if character == '"' {
            quoted.extend(std::iter::repeat_n('\\', backslashes + 1));
        }
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
        quoted.push(character);
    }
    quoted + &"\\".repeat(backslashes) + "\""
}

#[test]
fn windows_words_keep_their_backslashes_and_quotes() {
    assert_eq!(quote_for_windows(r"C:\a b\"), r#""C:\a b\\""#);
    assert_eq!(quote_for_windows(r#"say \"hi""#), r#""say \\\"hi\"""#);
}
