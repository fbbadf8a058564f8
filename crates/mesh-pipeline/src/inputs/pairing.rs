//! Pairs the inputs of a comparison: two files, or the files of two folders by their paths.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mesh_io::{Contents, Format};

use super::find::{self, Wanted, is_metadata_file};
use super::{Input, InputsError, Task};
use crate::files::PathText;
use crate::{Error, ErrorKind};

/// Each task has the first argument's file as its input and the second's as its other, or a file that is on one side
/// only and no other.
pub fn pair(arguments: &[PathBuf]) -> Result<Vec<Task>, InputsError> {
    let [first, second] = arguments else {
        return Err(InputsError::NotTwoSides(arguments.len()));
    };
    if arguments.iter().all(|argument| argument == Path::new("-") || argument == Path::new("@-")) {
        return Err(InputsError::StandardInputTwice);
    }
    // One folder may lie in the other, as a build's output often does.
    let expand =
        |argument: &PathBuf, other: &PathBuf| find::expand(std::slice::from_ref(argument), Some(other), Wanted::All);
    let mut sides = [expand(first, second), expand(second, first)];
    let is_file = |side: usize| {
        let argument = &arguments[side];
        !argument.is_dir() && matches!(&sides[side][..], [only] if only.path == *argument)
    };
    match [0, 1].map(is_file) {
        [true, true] => {
            let [mut ours, theirs] = sides;
            return Ok(vec![Task { input: ours.remove(0), others: theirs, output: None }]);
        }
        [false, false] => add_companions(&mut sides, [first, second]),
        [first_is_file, _] => {
            let (file, folder) = if first_is_file { (0, 1) } else { (1, 0) };
            if sides[file][0].is_standard_input() {
                return Err(InputsError::StandardInputAgainstFolder);
            }
            if !arguments[file].exists() {
                return Ok(sides[file].drain(..).map(|input| task(input, None)).collect());
            }
            let wanted = sides[file][0].relative.clone();
            sides[folder].retain(|input| input.relative.with_extension("") == wanted.with_extension(""));
            if sides[folder].iter().any(|input| input.relative == wanted) {
                sides[folder].retain(|input| input.relative == wanted);
            }
        }
    }

    // That one folder is empty shows in what the other has.
    let is_empty = |input: &Input| {
        input.error.as_ref().is_some_and(|error| error.kind == ErrorKind::NoMatch) && input.path.is_dir()
    };
    if sides.iter().flatten().any(|input| input.error.is_none()) {
        for side in &mut sides {
            side.retain(|input| !is_empty(input));
        }
    }
    let mut tasks = Vec::new();
    let mut by_stem = BTreeMap::<PathBuf, [Vec<Input>; 2]>::new();
    for (side, inputs) in sides.into_iter().enumerate() {
        for input in inputs {
            match input.error {
                Some(_) => tasks.push(task(input, None)),
                None => by_stem.entry(input.relative.with_extension("")).or_default()[side].push(input),
            }
        }
    }
    for same_stem in by_stem.into_values() {
        pair_same_stem(same_stem, &mut tasks);
    }
    Ok(tasks)
}

/// Which of the two `arguments` of a comparison lacks a counterpart of `input`.
pub fn side_without<'a>(input: &Input, arguments: &'a [PathBuf]) -> &'a Path {
    let nearness = |argument: &Path| match &input.found_in {
        Some(root) => (argument.starts_with(root), argument == root),
        None => (argument == input.path, false),
    };
    &arguments[usize::from(nearness(&arguments[0]) >= nearness(&arguments[1]))]
}

fn task(input: Input, other: Option<Input>) -> Task {
    Task { input, others: other.into_iter().collect(), output: None }
}

fn companion_format(path: &Path) -> Option<Format> {
    Format::of_path(path).filter(|format| format.contents() == Contents::Companion)
}

/// Adds the clips and skeletons of two folders. Converting a folder skips them and may make them, so a kind counts
/// only where both folders have it.
fn add_companions(sides: &mut [Vec<Input>; 2], folders: [&PathBuf; 2]) {
    let found = [0, 1].map(|side| {
        let folder = folders[side];
        let other = folders[1 - side].canonicalize().ok();
        let is_other =
            |entry: &walkdir::DirEntry| entry.file_type().is_dir() && entry.path().canonicalize().ok() == other;
        let entries = walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
        let paths = entries.filter_entry(|entry| !is_other(entry)).flatten().map(walkdir::DirEntry::into_path);
        paths
            .filter(|path| companion_format(path).is_some() && path.is_file() && !is_metadata_file(path))
            .collect::<Vec<_>>()
    });
    for &format in Format::ALL {
        let [ours, theirs] =
            found.each_ref().map(|paths| paths.iter().filter(|it| companion_format(it) == Some(format)));
        if ours.clone().next().is_some() && theirs.clone().next().is_some() {
            for (side, paths) in [ours, theirs].into_iter().enumerate() {
                sides[side].extend(paths.map(|path| Input {
                    path: path.clone(),
                    relative: path.strip_prefix(folders[side]).unwrap_or(path).to_owned(),
                    found_in: Some(folders[side].clone()),
                    error: None,
                }));
            }
        }
    }
}

/// Pairs files whose paths differ in their extension at most.
fn pair_same_stem([mut ours, mut theirs]: [Vec<Input>; 2], tasks: &mut Vec<Task>) {
    for input in std::mem::take(&mut ours) {
        match theirs.iter().position(|other| other.relative == input.relative) {
            Some(at) => tasks.push(task(input, Some(theirs.remove(at)))),
            None => ours.push(input),
        }
    }
    // A clip is not a conversion of the mesh that it is named after.
    for side in [&mut ours, &mut theirs] {
        tasks.extend(side.extract_if(.., |it| companion_format(&it.path).is_some()).map(|input| task(input, None)));
    }
    match (ours.len(), theirs.len()) {
        (0, _) | (_, 0) => tasks.extend(ours.into_iter().chain(theirs).map(|input| task(input, None))),
        // One source may have been converted to several formats.
        (1, _) | (_, 1) => {
            tasks.extend(ours.iter().flat_map(|a| theirs.iter().map(|b| task(a.clone(), Some(b.clone())))))
        }
        _ => {
            let names: Vec<String> = theirs.iter().map(|other| format!("'{}'", other.path.shown())).collect();
            let message = format!("its counterpart may be {}; compare such files by name", names.join(" or "));
            let error = Some(Error::new(ErrorKind::Ambiguous, message));
            tasks.extend(ours.into_iter().map(|input| task(Input { error: error.clone(), ..input }, None)));
        }
    }
}
