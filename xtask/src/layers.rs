//! Tests that the crates keep to the rules of the code map: imports point one way, and libraries name no flags.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// The search for textures asks the registry whether a folder holds models, and the readers use that search.
const ALLOWED_IMPORTS: [(&str, &str, &str); 1] = [("mesh-io", "assets", "formats")];

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn crates() -> Vec<PathBuf> {
    entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates"))
}

fn name_of(path: &Path) -> String {
    path.file_stem().unwrap().to_string_lossy().into_owned()
}

/// The code in the file or folder at `path`, without comments and unit tests.
fn code_in(path: &Path) -> String {
    if path.is_dir() {
        return entries(path).iter().map(|entry| code_in(entry)).collect();
    }
    if ["tests", "testing"].contains(&&name_of(path)[..]) || path.extension().is_none_or(|it| it != "rs") {
        return String::new();
    }
    let text = std::fs::read_to_string(path).unwrap();
    let before_tests = text.split("#[cfg(test)]\nmod tests").next().unwrap();
    before_tests.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect()
}

/// The first name in `text`, or in each item of the `{...}` list that it starts with.
fn leading_names(text: &str) -> Vec<&str> {
    let is_in_name = |character: char| character.is_alphanumeric() || character == '_';
    let name_at = |at: usize| text[at..].trim_start().split(|character| !is_in_name(character)).next().unwrap();
    let (mut names, mut depth) = (Vec::new(), 0);
    for (at, character) in text.char_indices() {
        match character {
            '{' => depth += 1,
            '}' => depth -= 1,
            _ if at == 0 => return vec![name_at(0)],
            _ => {}
        }
        if depth == 0 {
            break;
        } else if at == 0 || (depth == 1 && character == ',') {
            names.push(name_at(at + 1));
        }
    }
    names
}

/// For each top-level module of the crate at `root`, the others that it imports from.
fn imports(root: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let (roots, modules): (Vec<_>, Vec<_>) =
        entries(&root.join("src")).into_iter().partition(|path| ["lib", "main"].contains(&&name_of(path)[..]));
    let root_code = code_in(&roots[0]);
    let mut module_of_item = BTreeMap::new();
    for export in root_code.split("pub use ").skip(1).filter_map(|rest| rest.split(';').next()) {
        if let Some((path, items)) = export.rsplit_once("::") {
            module_of_item.extend(leading_names(items).into_iter().map(|item| (item, leading_names(path)[0])));
        }
    }
    let mut imports = BTreeMap::new();
    for module in modules {
        let (name, code) = (name_of(&module), code_in(&module));
        let items = code.split("crate::").skip(1).flat_map(leading_names);
        let mut used: BTreeSet<String> =
            items.map(|item| module_of_item.get(item).unwrap_or(&item).to_string()).collect();
        used.retain(|other| *other != name && !ALLOWED_IMPORTS.contains(&(&name_of(root), &name, other)));
        imports.insert(name, used);
    }
    imports
}

#[test]
fn no_folder_imports_from_one_that_imports_from_it() {
    let mut folder_count = 0;
    for root in crates() {
        let imports = imports(&root);
        for folder in imports.keys().filter(|name| root.join("src").join(name).is_dir()) {
            folder_count += usize::from(!imports[folder].is_empty());
            let mut reached = BTreeSet::new();
            let mut pending = vec![folder];
            while let Some(module) = pending.pop() {
                for other in imports.get(module).into_iter().flatten() {
                    assert_ne!(other, folder, "{}: {folder} and {module} import from each other", name_of(&root));
                    if reached.insert(other) {
                        pending.push(other);
                    }
                }
            }
        }
    }
    assert!(folder_count > 20, "the imports of only {folder_count} folders were found");
}

#[test]
fn no_library_names_a_flag() {
    for root in crates().into_iter().filter(|root| name_of(root) != "meshtool") {
        for line in code_in(&root.join("src")).lines() {
            let has_flag =
                line.split("--").skip(1).any(|rest| rest.starts_with(|next: char| next.is_ascii_lowercase()));
            assert!(!has_flag && !line.contains("`meshtool "), "{}: {line}", name_of(&root));
        }
    }
}
