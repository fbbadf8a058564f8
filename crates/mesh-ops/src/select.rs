//! Chooses things by name, glob or number.

use mesh_core::{Scene, Surface};
use rayon::prelude::*;

use crate::{Error, Result};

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
            let those =
                |test: &dyn Fn(&str) -> bool| (0..names.len()).filter(|&it| test(names[it])).collect::<Vec<_>>();
            let mut found = those(&|name| name == pattern);
            if found.is_empty() {
                found.extend(pattern.parse::<usize>().ok().filter(|&number| number < names.len()));
            }
            if let (true, Ok(glob)) = (found.is_empty(), globset::Glob::new(pattern)) {
                let matcher = glob.compile_matcher();
                found = those(&|name| matcher.is_match(name));
            }
            if found.is_empty() {
                return Err(Error::NoMatch { kind, pattern: pattern.clone(), near: nearest(pattern, names) });
            }
            found.into_iter().for_each(|index| chosen[index] = true);
        }
        Ok(Self((!patterns.is_empty()).then_some(chosen)))
    }

    /// The surfaces of `scene` that `patterns` choose.
    pub fn of_surfaces(scene: &Scene, patterns: &[String]) -> Result<Self> {
        Self::by_patterns(patterns, &scene.surfaces().map(|surface| &surface.name[..]).collect::<Vec<_>>(), "surface")
    }

    /// Whether no choice was made.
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
        scene.surfaces().for_each(|surface| *users.entry(surface.positions.identity()).or_default() += 1);
        let mut sharing = self.surfaces(scene);
        sharing.retain(|surface| users[&surface.positions.identity()] > 1);
        sharing.into_par_iter().for_each(Surface::drop_unused);
    }

    /// The chosen surfaces.
    pub(crate) fn surfaces<'a>(&self, scene: &'a mut Scene) -> Vec<&'a mut Surface> {
        self.by_mesh(scene).into_iter().flatten().collect()
    }
}

fn nearest(pattern: &str, names: &[&str]) -> Vec<String> {
    let mut names: Vec<&str> = names.iter().copied().filter(|name| !name.is_empty()).collect();
    names.sort_by_cached_key(|name| (strsim::levenshtein(&name.to_lowercase(), &pattern.to_lowercase()), *name));
    names.dedup();
    names.into_iter().take(5).map(str::to_owned).collect()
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
        assert!(matches!(chosen("Wal"), Err(Error::NoMatch { near, .. }) if near[0] == "wall"));
    }
}
