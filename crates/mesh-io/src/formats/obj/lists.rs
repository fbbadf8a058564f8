//! Joins the streams of all surfaces into the file's three numbered lists.

use bytemuck::Pod;
use mesh_core::Stream;
use mesh_geom::Rows;
use mesh_geom::dedup::{Numbering, first_equal_rows};

use super::carried::Numbers;

pub struct List<T> {
    pub values: Stream<T>,
    /// For each surface, where its rows lie: at these numbers, after this offset.
    pub places: Vec<(Numbers, usize)>,
    /// Whether entries have the numbers that they had in the source.
    pub restored: bool,
}

/// One surface's rows, and the numbers that its rows had when read.
pub struct Share<'a, T> {
    pub rows: Stream<T>,
    pub numbers: Option<&'a Numbers>,
    /// Whether equal rows may share an entry.
    pub merge: bool,
}

impl<T: Pod + Send + Sync> List<T> {
    /// Puts rows back at their old numbers in `original`, if they still fit there, and else one surface after another.
    pub fn join(shares: &[Share<T>], original: Option<Stream<T>>) -> Self {
        original.and_then(|original| Self::restore(shares, original)).unwrap_or_else(|| Self::append(shares))
    }

    fn restore(shares: &[Share<T>], mut values: Stream<T>) -> Option<Self> {
        let mut claimed = vec![false; values.len()];
        let mut places = Vec::new();
        for share in shares {
            let numbers = share.numbers.filter(|numbers| numbers.count() == share.rows.len())?;
            for (row, value) in share.rows.iter().enumerate() {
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

    fn append(shares: &[Share<T>]) -> Self {
        let (mut values, mut places) = (Stream::default(), Vec::new());
        for share in shares {
            let offset = values.len();
            if share.merge {
                let merged =
                    Numbering::from_firsts(first_equal_rows(share.rows.len(), &[Rows::of_floats(&share.rows)]));
                values.edit().extend(merged.kept.iter().map(|&row| share.rows[row as usize]));
                places.push((Numbers::Listed(merged.numbers.into()), offset));
            } else {
                match offset {
                    0 => values = share.rows.clone(),
                    _ => values.edit().extend_from_slice(&share.rows),
                }
                places.push((Numbers::Own(share.rows.len()), offset));
            }
        }
        Self { values, places, restored: false }
    }

    /// Lets surfaces of the same object share their equal entries, in a list that has one surface after another.
    pub fn share_within(&mut self, objects: &[Option<usize>], as_rows: fn(&[T]) -> Rows) {
        let (mut owners, mut groups) = (Vec::new(), Vec::new());
        for (surface, ((numbers, _), object)) in self.places.iter().zip(objects).enumerate() {
            owners.resize(owners.len() + numbers.count(), surface);
            groups.resize(owners.len(), object.map_or(surface, |object| objects.len() + object) as u32);
        }
        let mut firsts = first_equal_rows(owners.len(), &[as_rows(&self.values), Rows::of_indices(&groups)]);
        // Entries that one surface keeps apart stay apart.
        (0..)
            .zip(&mut firsts)
            .filter(|(row, first)| owners[**first as usize] == owners[*row as usize])
            .for_each(|(row, first)| *first = row);
        let merged = Numbering::from_firsts(firsts);
        self.values = merged.kept.iter().map(|&row| self.values[row as usize]).collect();
        for (numbers, offset) in &mut self.places {
            *numbers = Numbers::Listed(merged.numbers[std::mem::take(offset)..][..numbers.count()].to_vec().into());
        }
    }

    /// The index, from 1, of a surface's row.
    #[inline]
    pub fn index(&self, surface: usize, row: u32) -> u32 {
        let (numbers, offset) = &self.places[surface];
        (offset + numbers.get(row as usize) + 1) as u32
    }
}
