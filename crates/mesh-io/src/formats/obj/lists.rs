//! Joins the streams of all surfaces into the file's three numbered lists.

use bytemuck::Pod;
use mesh_core::Stream;
use mesh_geom::Rows;
use mesh_geom::dedup::{Numbering, first_equal_rows};

use super::carried::Numbers;

pub struct List<T> {
    pub values: Stream<T>,
    /// For each surface, where its rows are in `values`: their indices, and an offset to add to
    /// those.
    pub places: Vec<(Numbers, usize)>,
    /// Whether the entries have the same indices as in the source file.
    pub restored: bool,
}

/// One surface's rows for a list, and the indices that they had in the source file.
pub struct Contribution<'a, T> {
    pub rows: Stream<T>,
    pub numbers: Option<&'a Numbers>,
    /// Whether equal rows may share an entry.
    pub merge: bool,
}

impl<T: Pod + Send + Sync> List<T> {
    /// Puts the rows back at their old indices in `original` if that causes no conflict. Otherwise
    /// lists one surface after another.
    pub fn join(contributions: &[Contribution<T>], original: Option<Stream<T>>) -> Self {
        original
            .and_then(|original| Self::restore(contributions, original))
            .unwrap_or_else(|| Self::append(contributions))
    }

    fn restore(contributions: &[Contribution<T>], mut values: Stream<T>) -> Option<Self> {
        let mut claimed = vec![false; values.len()];
        let mut places = Vec::new();
        for contribution in contributions {
            let numbers = contribution.numbers.filter(|numbers| numbers.count() == contribution.rows.len())?;
            for (row, value) in contribution.rows.iter().enumerate() {
                let number = numbers.get(row);
                let was_claimed = std::mem::replace(claimed.get_mut(number)?, true);
                if bytemuck::bytes_of(&values[number]) != bytemuck::bytes_of(value) {
                    if was_claimed {
                        return None;
                    }
                    values.edit()[number] = *value;
                }
            }
            places.push((numbers.clone(), 0));
        }
        Some(Self { values, places, restored: true })
    }

    fn append(contributions: &[Contribution<T>]) -> Self {
        let mut values = Stream::default();
        let mut places = Vec::new();
        for contribution in contributions {
            let offset = values.len();
            if contribution.merge {
                let merged = Numbering::from_firsts(first_equal_rows(
                    contribution.rows.len(),
                    &[Rows::of_floats(&contribution.rows)],
                ));
                values.edit().extend(merged.kept.iter().map(|&row| contribution.rows[row as usize]));
                places.push((Numbers::Listed(merged.numbers.into()), offset));
            } else {
                match offset {
                    0 => values = contribution.rows.clone(),
                    _ => values.edit().extend_from_slice(&contribution.rows),
                }
                places.push((Numbers::Own(contribution.rows.len()), offset));
            }
        }
        Self { values, places, restored: false }
    }

    /// Merges equal entries between the surfaces of one object, in a list that was not restored.
    pub fn share_within(&mut self, objects: &[Option<usize>], as_rows: fn(&[T]) -> Rows) {
        let mut owners = Vec::new();
        let mut groups = Vec::new();
        for (surface, ((numbers, _), object)) in self.places.iter().zip(objects).enumerate() {
            owners.resize(owners.len() + numbers.count(), surface);
            groups.resize(owners.len(), object.map_or(surface, |object| objects.len() + object) as u32);
        }
        let mut firsts = first_equal_rows(owners.len(), &[as_rows(&self.values), Rows::of_indices(&groups)]);
        // Equal entries within one surface stay separate.
        for (row, first) in (0..).zip(&mut firsts) {
            if owners[*first as usize] == owners[row as usize] {
                *first = row;
            }
        }
        let merged = Numbering::from_firsts(firsts);
        self.values = merged.kept.iter().map(|&row| self.values[row as usize]).collect();
        for (numbers, offset) in &mut self.places {
            *numbers = Numbers::Listed(merged.numbers[std::mem::take(offset)..][..numbers.count()].to_vec().into());
        }
    }

    /// The one-based OBJ index of a surface's row.
    #[inline]
    pub fn index(&self, surface: usize, row: u32) -> u32 {
        let (numbers, offset) = &self.places[surface];
        (offset + numbers.get(row as usize) + 1) as u32
    }
}
