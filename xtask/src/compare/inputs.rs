//! Copies `testdata` and the corpus into the folders that the cases name, and fills in the cases' placeholders.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::record::checksum;
use crate::shell;

/// The folder of inputs, as seen from the folder in which a case runs.
const FROM_CASE: &str = "../../inputs";

/// The files that one placeholder stands for.
struct Selection {
    name: &'static str,
    /// The bytes that it takes of each extension in each top-level folder, smallest files first.
    budget: u64,
    /// Empty for any file.
    extensions: &'static [&'static str],
}

const SELECTIONS: [Selection; 5] = [
    Selection { name: "all", budget: u64::MAX, extensions: &[] },
    Selection { name: "medium", budget: 400_000, extensions: &[] },
    Selection { name: "small", budget: 100_000, extensions: &[] },
    Selection { name: "rigged", budget: 2_500_000, extensions: &["gltf", "bin", "glb", "fbx", "mesh", "anim"] },
    Selection { name: "tets", budget: u64::MAX, extensions: &["msh", "vtk", "node", "ele"] },
];

/// The extensions of files that no other file refers to, so that they can be renamed.
const SELF_CONTAINED: [&str; 8] = ["anim", "fbx", "glb", "mesh", "msh", "ply", "stl", "vtk"];

/// A small model of the corpus whose instances make millions of triangles. Only selections without a budget take it.
const HUGE_WHEN_FLATTENED: &str = "gltf/24_gpu_instancing";

pub struct Case {
    /// The line as the list has it, after the name of its source of inputs.
    pub title: String,
    /// The line with paths in place of its placeholders.
    pub line: String,
    /// A checksum of the line and its inputs, which names the case's folders and its cached record.
    pub key: String,
}

/// `testdata` or the corpus.
struct Source {
    name: &'static str,
    checksum: String,
}

pub struct Inputs {
    /// `testdata` comes first.
    sources: Vec<Source>,
}

impl Inputs {
    /// Fills `folder`. The binaries only see copies, so a faulty one cannot damage the originals.
    pub fn prepare(folder: &Path) -> Result<Self> {
        let project = fs::read(shell::workspace().join("crates/meshtool/tests/cli/formats/stored/meshtool.toml"))?;
        fs::write(folder.join("meshtool.toml"), project)?;
        fs::write(folder.join("tet_numbers.txt"), "0 1 5\n")?;

        let testdata = shell::workspace().join("testdata");
        shell::copy(&testdata, &folder.join("testdata/whole"))?;
        let mut sources = vec![copy_source("testdata", &testdata, folder)?];
        match std::env::var_os("MESHTOOL_CORPUS") {
            Some(corpus) => sources.push(copy_source("corpus", &PathBuf::from(corpus), folder)?),
            None => println!("MESHTOOL_CORPUS is not set, so only testdata is compared."),
        }
        Ok(Self { sources })
    }

    /// One case for each source if the line names a selection, else one on `testdata`.
    pub fn expand(&self, template: &str) -> Vec<Case> {
        let has_selection = SELECTIONS.iter().any(|selection| template.contains(&format!("{{{}}}", selection.name)));
        let sources = if has_selection { &self.sources[..] } else { &self.sources[..1] };
        let mut cases = Vec::new();
        for source in sources {
            let mut line = template.replace("{testdata}", &format!("{FROM_CASE}/testdata/whole"));
            for Selection { name, .. } in SELECTIONS {
                line = line.replace(&format!("{{{name}}}"), &format!("{FROM_CASE}/{}/{name}", source.name));
            }
            let key = checksum(format!("{line} {} {}", source.checksum, self.sources[0].checksum).as_bytes());
            cases.push(Case { title: format!("[{}] {template}", source.name), line, key });
        }
        cases
    }
}

fn copy_source(name: &'static str, from: &Path, folder: &Path) -> Result<Source> {
    let mut listing = String::new();
    let mut files = shell::files_under(from)?;
    files.sort_by_cached_key(|file| from.join(file).metadata().map_or(0, |metadata| metadata.len()));
    let mut spent = HashMap::new();
    for file in &files {
        let bytes = fs::read(from.join(file))?;
        let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        // Two inputs that differ only in their extension would have the same output, and neither would be converted.
        let has_namesake =
            files.iter().any(|other| other != file && other.with_extension("") == file.with_extension(""));
        let new_name = if has_namesake && SELF_CONTAINED.contains(&extension.as_str()) {
            file.with_extension(format!("{extension}.{extension}"))
        } else {
            file.clone()
        };
        let total: &mut u64 = spent.entry((file.components().next(), extension.clone())).or_default();
        *total += bytes.len() as u64;
        for selection in SELECTIONS {
            let has_format = selection.extensions.is_empty() || selection.extensions.contains(&extension.as_str());
            let cost = if file.starts_with(HUGE_WHEN_FLATTENED) { u64::MAX } else { *total };
            if has_format && cost <= selection.budget {
                let copy = Path::new(name).join(selection.name).join(&new_name);
                fs::create_dir_all(folder.join(&copy).with_file_name(""))?;
                fs::write(folder.join(&copy), &bytes)?;
                listing += &format!("{} {}\n", copy.display(), checksum(&bytes));
            }
        }
    }
    Ok(Source { name, checksum: checksum(listing.as_bytes()) })
}
