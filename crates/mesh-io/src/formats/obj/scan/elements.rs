//! Parses faces, lines and points: the `f`, `l` and `p` statements.

use mesh_core::{Code, Topology};

use super::{LIST_NAMES, Scanned, Scanner};
use crate::decode_text;
use crate::formats::obj::block::{Block, Item, NORMAL, POSITION, Run, UV};
use crate::number;
use crate::text::excerpt;

/// An index of this many digits always fits in an `i32`.
const MAX_PLAIN_DIGITS: usize = 9;

/// The characters in the longest `i32`: a sign and ten digits.
const MAX_INDEX_LENGTH: usize = 11;

impl Scanner<'_> {
    /// Reads an index into `list`, if one is there. Some exporters write 0 for "no index".
    #[inline(always)]
    fn index(&mut self, list: usize) -> Scanned<()> {
        let mut at = self.at;
        let mut value = 0;
        number::scan_digits(self.text, &mut at, &mut value);
        if !(1..=MAX_PLAIN_DIGITS).contains(&(at - self.at)) || value == 0 || self.settings.list_lengths.is_some() {
            return self.unusual_index(list);
        }
        self.at = at;
        self.block.corners[list].push(value as u32 - 1);
        Ok(())
    }

    /// Reads an index that is signed, zero, missing or very long, or that must be checked against
    /// the lists' lengths.
    #[inline(never)]
    fn unusual_index(&mut self, list: usize) -> Scanned<()> {
        let start = self.at;
        let negative = self.peek() == b'-';
        self.at += usize::from(negative || self.peek() == b'+');
        let mut value = 0;
        number::scan_digits(self.text, &mut self.at, &mut value);
        let name = LIST_NAMES[list];
        let written = &self.text[start..self.at];
        if value == 0 && written.len() <= MAX_INDEX_LENGTH {
            return match (list, written) {
                (POSITION, []) => self.bad_corner(start),
                (POSITION, _) => self.fail("there is no position 0: OBJ counts from 1".to_owned()),
                _ => Ok(()),
            };
        }
        let own = self.block.counts()[list];
        let available = self
            .settings
            .list_lengths
            .map(|list_lengths| if negative { list_lengths.before[list] + own } else { list_lengths.total[list] });
        // Indices into a list that the file does not have at all cause a warning elsewhere.
        let lacking =
            list != POSITION && self.settings.list_lengths.is_some_and(|list_lengths| list_lengths.total[list] == 0);
        if written.len() > MAX_INDEX_LENGTH
            || value > i32::MAX as u64
            || (available.is_some_and(|count| value > count as u64) && !lacking)
        {
            let known = available.map(|count| format!(": there are {count}")).unwrap_or_default();
            return self.fail(format!("{name} {} does not exist{known}", excerpt(&decode_text(written))));
        }
        if negative {
            self.block.relative[list].push(self.block.corners[list].len() as u32);
        }
        self.block.corners[list].push(if negative {
            (own as u32).wrapping_sub(value as u32)
        } else {
            value as u32 - 1
        });
        Ok(())
    }

    #[cold]
    fn bad_corner(&mut self, start: usize) -> Scanned<()> {
        self.at = start;
        let word = self.word();
        self.fail(format!("'{}' is not a corner such as 1, 1/2, 1//3 or 1/2/3", excerpt(&decode_text(word))))
    }

    #[inline(always)]
    pub(super) fn element(&mut self, topology: Topology) -> Scanned<()> {
        let starts = [POSITION, UV, NORMAL].map(|list| self.block.corners[list].len());
        while self.next_word() {
            let start = self.at;
            self.index(POSITION)?;
            if self.peek() == b'/' {
                if self.skip(1).peek() != b'/' {
                    self.index(UV)?;
                }
                if self.peek() == b'/' {
                    self.skip(1).index(NORMAL)?;
                }
            }
            if self.peek() > b' ' && self.peek() != b'\\' && self.peek() != b'#' {
                return self.bad_corner(start);
            }
        }
        let counts = [POSITION, UV, NORMAL].map(|list| self.block.corners[list].len() - starts[list]);
        // The usual case: one more triangle for the current run.
        if let Some(Item::Run(run)) = self.block.items.last_mut()
            && (run.topology, topology) == (Topology::Triangles, Topology::Triangles)
            && run.sizes.is_empty()
            && counts == run.starts.map(|start| if start.is_some() { 3 } else { 0 })
        {
            run.corner_count += 3;
            return Ok(());
        }
        self.add_element(topology, starts, counts)
    }

    fn add_element(&mut self, mut topology: Topology, starts: [usize; 3], counts: [usize; 3]) -> Scanned<()> {
        let size = counts[POSITION];
        if topology == Topology::Triangles && size == 2 {
            self.note(Code::Repaired, "a face with two corners is read as a line");
            topology = Topology::Lines;
        }
        if size < topology.corners() {
            return self
                .fail(format!("there are too few corners: {size}, where at least {} are needed", topology.corners()));
        }
        for list in [UV, NORMAL].into_iter().filter(|&list| counts[list] != 0 && counts[list] != size) {
            self.note(
                Code::IgnoredInput,
                &format!("a face with a {} at only some corners gets none", LIST_NAMES[list]),
            );
            self.block.corners[list].truncate(starts[list]);
            while self.block.relative[list].pop_if(|corner| *corner as usize >= starts[list]).is_some() {}
        }

        let starts = [POSITION, UV, NORMAL].map(|list| (counts[list] == size).then_some(starts[list]));
        let Block { items, sizes, .. } = &mut *self.block;
        let fits = |run: &Run| {
            run.topology == topology && run.starts.map(|start| start.is_some()) == starts.map(|start| start.is_some())
        };
        if !matches!(items.last(), Some(Item::Run(run)) if fits(run)) {
            items.push(Item::Run(Run { topology, starts, corner_count: 0, sizes: sizes.len()..sizes.len() }));
        }
        if let Some(Item::Run(run)) = items.last_mut() {
            if topology != Topology::Triangles || size != 3 || !run.sizes.is_empty() {
                if run.sizes.is_empty() {
                    sizes.resize(sizes.len() + run.corner_count / 3, 3);
                }
                sizes.push(size as u32);
                run.sizes.end = sizes.len();
            }
            run.corner_count += size;
        }
        Ok(())
    }
}
