//! Shares elements out among sections that each use only so many bones.
//!
//! Elements with the same bones form a group. A section grows from one group by taking the group that adds the
//! fewest bones. That is tried from several starts, and groups that fit more than one section then move to where
//! their positions already are.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use foldhash::HashMap;
use mesh_core::{Surface, Weights};
use mesh_geom::parallel::Jobs;

struct Group {
    /// The bones that each element of the group uses, ascending.
    bones: Vec<u16>,
    elements: Vec<u32>,
    /// The positions of the elements, ascending and each once.
    positions: Vec<u32>,
}

/// The bones and the elements of one section, both ascending.
pub struct Palette {
    pub bones: Vec<u16>,
    pub elements: Vec<u32>,
}

/// Divides the elements of `surface` into sections of at most `limit` bones.
///
/// The error is the number of bones that one element needs, if that is above `limit`.
pub fn palettes(surface: &Surface, weights: &Weights, limit: usize) -> Result<Vec<Palette>, usize> {
    let groups = groups(surface, weights);
    if let Some(most) = groups.iter().map(|group| group.bones.len()).max().filter(|&most| most > limit) {
        return Err(most);
    }
    let starts: [fn(&Group) -> i64; 6] = [
        |group| -(group.bones.len() as i64),
        |group| group.bones.first().map_or(i64::MAX, |&bone| bone.into()),
        |group| group.bones.last().map_or(i64::MAX, |&bone| -i64::from(bone)),
        |group| group.bones.first().map_or(i64::MAX, |&bone| -i64::from(bone)),
        |group| -(group.elements.len() as i64),
        |group| group.elements[0].into(),
    ];
    let attempts = starts.iter().par_map(|start| {
        let mut order: Vec<usize> = (0..groups.len()).collect();
        order.sort_by_key(|&group| start(&groups[group]));
        let mut sections = grow(&groups, &order, limit);
        let positions = improve(&groups, &mut sections, limit, surface.positions.len());
        (collect(&groups, &sections), positions)
    });
    let best = attempts.min_by_key(|(palettes, positions)| (palettes.len(), *positions));
    Ok(best.map_or(Vec::new(), |(palettes, _)| palettes))
}

fn sort_and_dedup<T: Ord>(values: &mut Vec<T>) {
    values.sort_unstable();
    values.dedup();
}

fn groups(surface: &Surface, weights: &Weights) -> Vec<Group> {
    let mut groups = Vec::new();
    let mut numbers = HashMap::<Vec<u16>, usize>::default();
    let mut bones = Vec::new();
    for (element, corners) in (0..).zip(surface.position_indices.chunks_exact(surface.topology.corners())) {
        bones.clear();
        bones.extend(corners.iter().flat_map(|&position| weights.of(position as usize)).map(|(bone, _)| bone));
        sort_and_dedup(&mut bones);
        let number = numbers.get(&bones).copied().unwrap_or_else(|| {
            numbers.insert(bones.clone(), groups.len());
            groups.push(Group { bones: bones.clone(), elements: Vec::new(), positions: Vec::new() });
            groups.len() - 1
        });
        groups[number].elements.push(element);
        groups[number].positions.extend(corners);
    }
    for group in &mut groups {
        sort_and_dedup(&mut group.positions);
    }
    groups
}

/// The section of each group. A section with room but no neighbour left goes on with the next group in `order`.
fn grow(groups: &[Group], order: &[usize], limit: usize) -> Vec<usize> {
    let mut users = HashMap::<u16, Vec<usize>>::default();
    for (number, group) in groups.iter().enumerate() {
        for &bone in &group.bones {
            users.entry(bone).or_default().push(number);
        }
    }
    let mut sections = vec![None; groups.len()];
    let mut waiting = order.iter().copied().peekable();
    for section in 0.. {
        let mut palette = BTreeSet::new();
        let mut shared = HashMap::<usize, usize>::default();
        let mut neighbours = BinaryHeap::<(Reverse<usize>, usize, usize, Reverse<usize>)>::new();
        loop {
            while waiting.next_if(|&group| sections[group].is_some()).is_some() {}
            let nearest = std::iter::from_fn(|| neighbours.pop()).map(|it| it.3.0).find(|&it| sections[it].is_none());
            let Some(group) = nearest.or(waiting.peek().copied()) else { break };
            if palette.len() + groups[group].bones.len() - shared.get(&group).unwrap_or(&0) > limit {
                break;
            }
            sections[group] = Some(section);
            for &bone in groups[group].bones.iter().filter(|&&bone| palette.insert(bone)) {
                let users = users.entry(bone).or_default();
                users.retain(|&user| sections[user].is_none());
                for &user in &*users {
                    let shared = shared.entry(user).or_default();
                    *shared += 1;
                    let missing = groups[user].bones.len() - *shared;
                    neighbours.push((Reverse(missing), *shared, groups[user].elements.len(), Reverse(user)));
                }
            }
        }
        if waiting.peek().is_none() {
            break;
        }
    }
    sections.into_iter().flatten().collect()
}

/// How many groups use each bone of each section, and each position in each section.
struct Uses {
    bones: Vec<HashMap<u16, usize>>,
    positions: Vec<Vec<(usize, usize)>>,
}

impl Uses {
    fn add(&mut self, group: &Group, section: usize) {
        for &bone in &group.bones {
            *self.bones[section].entry(bone).or_default() += 1;
        }
        for uses in group.positions.iter().map(|&position| position as usize) {
            match self.positions[uses].iter_mut().find(|(known, _)| *known == section) {
                Some((_, count)) => *count += 1,
                None => self.positions[uses].push((section, 1)),
            }
        }
    }

    fn remove(&mut self, group: &Group, section: usize) {
        for &bone in &group.bones {
            *self.bones[section].entry(bone).or_default() -= 1;
        }
        self.bones[section].retain(|_, count| *count > 0);
        for &position in &group.positions {
            self.positions[position as usize].retain_mut(|(known, count)| {
                *count -= usize::from(*known == section);
                *count > 0
            });
        }
    }

    fn fits(&self, group: &Group, section: usize, limit: usize) -> bool {
        let bones = &self.bones[section];
        bones.len() + group.bones.iter().filter(|bone| !bones.contains_key(bone)).count() <= limit
    }
}

/// Empties the sections that fit into the others, and moves groups so that fewer positions are repeated. Returns the
/// positions of all sections together.
fn improve(groups: &[Group], sections: &mut [usize], limit: usize, position_count: usize) -> usize {
    /// Trying every section for every group is quadratic, and pays only where there are few.
    const MOST_TO_EMPTY: usize = 64;
    const SWEEPS: usize = 4;
    let count = sections.iter().max().map_or(0, |last| last + 1);
    let mut uses = Uses { bones: vec![HashMap::default(); count], positions: vec![Vec::new(); position_count] };
    for (group, &section) in groups.iter().zip(&*sections) {
        uses.add(group, section);
    }
    for sweep in 0..SWEEPS {
        for (group, section) in groups.iter().zip(&mut *sections) {
            uses.remove(group, *section);
            let mut present = std::collections::BTreeMap::from([(*section, 0)]);
            let near = group.positions.iter().flat_map(|&position| &uses.positions[position as usize]);
            for &(other, _) in near {
                *present.entry(other).or_default() += 1;
            }
            let fitting = present.into_iter().filter(|&(other, _)| uses.fits(group, other, limit));
            *section = fitting.max_by_key(|&(other, shared)| (shared, other == *section)).map_or(*section, |it| it.0);
            uses.add(group, *section);
        }
        if sweep == 1 && count <= MOST_TO_EMPTY {
            for section in (0..count).rev() {
                try_to_empty(groups, sections, &mut uses, section, limit);
            }
        }
    }
    uses.positions.iter().map(Vec::len).sum()
}

fn try_to_empty(groups: &[Group], sections: &mut [usize], uses: &mut Uses, section: usize, limit: usize) {
    let members: Vec<usize> = (0..groups.len()).filter(|&group| sections[group] == section).collect();
    for (done, &member) in members.iter().enumerate() {
        let group = &groups[member];
        let others = (0..uses.bones.len()).filter(|&it| it != section && !uses.bones[it].is_empty());
        let added = |&other: &usize| group.bones.iter().filter(|bone| !uses.bones[other].contains_key(bone)).count();
        let found = others.filter(|&other| uses.fits(group, other, limit)).min_by_key(added);
        let moves =
            found.map_or_else(|| members[..done].iter().map(|&it| (it, section)).collect(), |to| vec![(member, to)]);
        for (moved, to) in moves {
            uses.remove(&groups[moved], std::mem::replace(&mut sections[moved], to));
            uses.add(&groups[moved], to);
        }
        if found.is_none() {
            return;
        }
    }
}

fn collect(groups: &[Group], sections: &[usize]) -> Vec<Palette> {
    let mut palettes = Vec::new();
    for (group, &section) in groups.iter().zip(sections) {
        palettes.resize_with(palettes.len().max(section + 1), || Palette { bones: Vec::new(), elements: Vec::new() });
        palettes[section].bones.extend(&group.bones);
        palettes[section].elements.extend(&group.elements);
    }
    palettes.retain(|palette| !palette.elements.is_empty());
    for palette in &mut palettes {
        sort_and_dedup(&mut palette.bones);
        palette.elements.sort_unstable();
    }
    palettes.sort_by_key(|palette| palette.elements[0]);
    palettes
}
