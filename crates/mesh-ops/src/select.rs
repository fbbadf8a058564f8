//! Selects surfaces, nodes, clips, bones or morph targets by name, glob or number.

use mesh_core::{ErrorKind, Id, List, NodeId, Scene, Surface};
use mesh_geom::parallel::Jobs;

use crate::{Error, Result};

/// How many similar names an error suggests.
const MAX_SUGGESTIONS: usize = 5;

/// Which of a numbered list of things, such as a scene's surfaces, an operation applies to.
#[derive(Clone, Debug)]
pub struct Selection(Option<Vec<bool>>);

impl Selection {
    /// Everything.
    pub const ALL: Self = Self(None);

    /// What `patterns` choose from `names`; everything if there is no pattern.
    ///
    /// A pattern is a name, or else a number from 0, or else a glob. One that matches nothing is an error, in which
    /// `kind` says what was looked for.
    pub fn by_patterns(patterns: &[String], names: &[&str], kind: &'static str) -> Result<Self> {
        let mut chosen = vec![false; names.len()];
        for pattern in patterns {
            let found = matches(pattern, names);
            if found.is_empty() {
                return Err(no_match(kind, pattern, names));
            }
            for index in found {
                chosen[index] = true;
            }
        }
        Ok(Self((!patterns.is_empty()).then_some(chosen)))
    }

    /// The things whose flag is set.
    pub(crate) fn from_flags(chosen: Vec<bool>) -> Self {
        Self(Some(chosen))
    }

    /// The one thing with this number.
    pub fn only(number: usize) -> Self {
        Self::from_flags((0..=number).map(|other| other == number).collect())
    }

    /// The things with these numbers.
    pub fn range(numbers: std::ops::Range<usize>) -> Self {
        Self::from_flags((0..numbers.end).map(|number| numbers.contains(&number)).collect())
    }

    /// The surfaces of `scene` that `patterns` choose.
    pub fn of_surfaces(scene: &Scene, patterns: &[String]) -> Result<Self> {
        Self::by_patterns(patterns, &scene.surfaces().map(|surface| &surface.name[..]).collect::<Vec<_>>(), "surface")
    }

    /// The nodes of `scene` that `patterns` choose.
    pub fn of_nodes(scene: &Scene, patterns: &[String]) -> Result<Self> {
        Self::by_patterns(patterns, &scene.nodes.iter().map(|node| &node.name[..]).collect::<Vec<_>>(), "node")
    }

    /// The clips of `scene` that `patterns` choose.
    pub fn of_clips(scene: &Scene, patterns: &[String]) -> Result<Self> {
        Self::by_patterns(patterns, &scene.clips.iter().map(|clip| &clip.name[..]).collect::<Vec<_>>(), "clip")
    }

    /// For each mesh, the morph targets that `patterns` choose. A pattern must match in some mesh.
    pub fn of_morphs(scene: &Scene, patterns: &[String]) -> Result<Vec<Self>> {
        let names: Vec<Vec<&str>> =
            scene.meshes.iter().map(|mesh| mesh.morphs().iter().map(|morph| &morph.name[..]).collect()).collect();
        let mut chosen: Vec<Vec<bool>> = names.iter().map(|names| vec![patterns.is_empty(); names.len()]).collect();
        let all = names.concat();
        for pattern in patterns {
            let is_name = all.contains(&&pattern[..]);
            let meshes = names.iter().zip(&mut chosen).filter(|(names, _)| !is_name || names.contains(&&pattern[..]));
            let mut found = false;
            for (names, chosen) in meshes {
                for target in matches(pattern, names) {
                    chosen[target] = true;
                    found = true;
                }
            }
            if !found {
                return Err(no_match("morph target", pattern, &all));
            }
        }
        Ok(chosen.into_iter().map(|chosen| Self(Some(chosen))).collect())
    }

    /// The numbers below `count` that are chosen.
    pub fn numbers(&self, count: usize) -> impl Iterator<Item = usize> + '_ {
        (0..count).filter(|&number| self.contains(number))
    }

    /// The ids of the chosen objects of `list`.
    pub fn ids<'a, I: Id + 'a, T>(&'a self, list: &List<I, T>) -> impl Iterator<Item = I> + use<'a, I, T> {
        self.numbers(list.len()).map(I::new)
    }

    /// Whether this is [`ALL`](Self::ALL), as when no pattern was given.
    pub fn is_all(&self) -> bool {
        self.0.is_none()
    }

    /// Whether the thing with this number is chosen.
    pub fn contains(&self, number: usize) -> bool {
        self.0.as_ref().is_none_or(|chosen| chosen.get(number) == Some(&true))
    }

    /// The chosen surfaces, mesh by mesh.
    pub(crate) fn by_mesh<'a>(&self, scene: &'a mut Scene) -> Vec<Vec<&'a mut Surface>> {
        let mut numbers = 0..;
        let mut is_chosen = || numbers.next().is_some_and(|number| self.contains(number));
        scene.meshes.iter_mut().map(|mesh| mesh.surfaces.iter_mut().filter(|_| is_chosen()).collect()).collect()
    }

    /// Trims each chosen surface that shares its positions with another down to what it uses. An edit gives it a
    /// copy of its own, and many copies of one large array would be quadratic.
    pub(crate) fn unshare(&self, scene: &mut Scene) {
        let mut users = foldhash::HashMap::<usize, usize>::default();
        for surface in scene.surfaces() {
            *users.entry(surface.positions.identity()).or_default() += 1;
        }
        let mut sharing = self.surfaces(scene);
        sharing.retain(|surface| users[&surface.positions.identity()] > 1);
        sharing.into_iter().par_each(Surface::drop_unused);
    }

    /// The chosen surfaces.
    pub(crate) fn surfaces<'a>(&self, scene: &'a mut Scene) -> Vec<&'a mut Surface> {
        self.by_mesh(scene).into_iter().flatten().collect()
    }
}

/// The nodes of the bones that `pattern` chooses.
pub(crate) fn bones(scene: &Scene, pattern: &str) -> Result<Vec<NodeId>> {
    let bones = scene.bones();
    let names: Vec<&str> = bones.iter().map(|&bone| &scene.nodes[bone].name[..]).collect();
    let chosen = Selection::by_patterns(&[pattern.to_owned()], &names, "bone")?;
    Ok(chosen.numbers(bones.len()).map(|bone| bones[bone]).collect())
}

/// The indices of the names that `pattern` selects: as a name, or else as a number, or else as a glob.
fn matches(pattern: &str, names: &[&str]) -> Vec<usize> {
    let indices_where =
        |test: &dyn Fn(&str) -> bool| (0..names.len()).filter(|&it| test(names[it])).collect::<Vec<_>>();
    let mut found = indices_where(&|name| name == pattern);
    if found.is_empty() {
        found.extend(pattern.parse::<usize>().ok().filter(|&number| number < names.len()));
    }
    if found.is_empty()
        && let Ok(glob) = globset::Glob::new(pattern)
    {
        let matcher = glob.compile_matcher();
        found = indices_where(&|name| matcher.is_match(name));
    }
    found
}

fn no_match(kind: &'static str, pattern: &str, names: &[&str]) -> Error {
    let near = similar_names(pattern, names);
    let hint = if near.is_empty() {
        "none has a name".to_owned()
    } else {
        format!("the nearest names are '{}'", near.join("', '"))
    };
    Error::new(ErrorKind::NoMatch, format!("no {kind} matches '{pattern}'; {hint}"))
}

/// The names with the smallest edit distance to `pattern`.
fn similar_names(pattern: &str, names: &[&str]) -> Vec<String> {
    let mut names: Vec<&str> = names.iter().copied().filter(|name| !name.is_empty()).collect();
    names.sort_by_cached_key(|name| (strsim::levenshtein(&name.to_lowercase(), &pattern.to_lowercase()), *name));
    names.dedup();
    names.into_iter().take(MAX_SUGGESTIONS).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(pattern: &str) -> Result<Vec<usize>> {
        let selection =
            Selection::by_patterns(&[pattern.to_owned()], &["2", "door[a]", "wall", "wall/low"], "surface")?;
        Ok((0..4).filter(|&number| selection.contains(number)).collect())
    }

    #[test]
    fn a_name_wins_over_a_number_or_a_glob() {
        assert_eq!(["2", "3", "door[a]", "wall*"].map(|it| chosen(it).unwrap()), [&[0][..], &[3], &[1], &[2, 3]]);
    }

    #[test]
    fn a_miss_lists_the_nearest_name_first() {
        assert!(chosen("Wal").unwrap_err().message.contains("the nearest names are 'wall'"));
    }
}
