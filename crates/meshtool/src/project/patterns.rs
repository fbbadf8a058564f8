//! Picks among the files of a rule, for `exclude` and for overrides.

use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use mesh_pipeline::files::without_dots;

use super::file::{Mistake, Pattern, mistake};

/// Lists of patterns. A pattern matches a path or a folder above it; without a slash, it matches at any depth.
pub struct Matcher {
    globs: GlobSet,
    /// For each glob, the index of its list.
    lists: Vec<usize>,
}

impl Matcher {
    pub fn new<'a>(lists: impl IntoIterator<Item = &'a [Pattern]>) -> Result<Self, Mistake> {
        let mut builder = GlobSetBuilder::new();
        let mut numbers = Vec::new();
        let mut last_line = 1;
        for (number, patterns) in lists.into_iter().enumerate() {
            for Pattern { text, line } in patterns {
                let name = text.trim_start_matches("./").trim_end_matches('/');
                let mut glob = if Path::new(name).exists() { globset::escape(name) } else { name.to_owned() };
                if !text.trim_end_matches('/').contains('/') {
                    glob.insert_str(0, "**/");
                }
                match GlobBuilder::new(&glob).literal_separator(true).build() {
                    Ok(glob) => builder.add(glob),
                    Err(error) => return mistake(*line, format!("'{text}' is no glob: {}", error.kind())),
                };
                numbers.push(number);
                last_line = *line;
            }
        }
        builder
            .build()
            .map(|globs| Self { globs, lists: numbers })
            .or_else(|error| mistake(last_line, error.to_string()))
    }

    /// The indices of the lists that match, in order.
    pub fn matches(&self, path: &Path) -> Vec<usize> {
        if self.lists.is_empty() {
            return Vec::new();
        }
        let path = without_dots(path);
        let globs = path.ancestors().filter(|it| *it != Path::new("")).flat_map(|path| self.globs.matches(path));
        let mut lists: Vec<usize> = globs.map(|glob| self.lists[glob]).collect();
        lists.sort_unstable();
        lists.dedup();
        lists
    }
}
