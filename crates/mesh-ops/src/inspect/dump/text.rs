//! Collects the lines of a dump.

use std::fmt::{self, Write};
use std::ops::Range;

use mesh_geom::GRAIN;
use mesh_geom::parallel::{Jobs, ranges};

use super::Options;
use super::rounding::{Rounding, magnitude};

/// `name` in quotes, with escapes for characters that would end the line, move a terminal's cursor
/// or reorder the text.
pub fn quoted(name: &str) -> String {
    let mut text = String::from('"');
    for character in name.chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => text.extend(character.escape_default()),
            '\0'..='\u{1f}' | '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                text.extend(character.escape_unicode());
            }
            _ => text.push(character),
        }
    }
    text + "\""
}

/// The median point of a stream, and the median distance from it. They set the rounding, and barely
/// move when a few rows change.
#[derive(Clone, Copy, Default)]
pub struct Spread {
    center: [f64; 3],
    pub size: f64,
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.retain(|value| value.is_finite());
    let middle = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f64::total_cmp).1 }
}

impl Spread {
    /// For numbers of about 1, such as directions and colours.
    pub const UNIT: Self = Self::around_zero(1.0);

    pub const fn around_zero(size: f64) -> Self {
        Self { center: [0.0; 3], size }
    }

    pub fn of(points: &[glam::Vec3]) -> Self {
        let along = |axis: usize| median(points.iter().map(|point| point[axis].into()).collect());
        let center: Vec<f64> = (0..3).par_map(along).collect();
        let around = Self { center: [center[0], center[1], center[2]], size: 0.0 };
        let sizes = points.iter().map(|point| around.magnitude(&point.as_dvec3().to_array()));
        Self { size: median(sizes.filter(|&size| size > 0.0).collect()), ..around }
    }

    fn magnitude(&self, row: &[f64]) -> f64 {
        magnitude(row.iter().enumerate().map(|(at, value)| value - self.center.get(at).unwrap_or(&0.0))).max(self.size)
    }
}

pub struct Text {
    /// Each piece holds whole lines. A single string would be copied again and again as it grew.
    pub pieces: Vec<String>,
    pub rounding: Rounding,
    summary: bool,
}

impl Text {
    pub fn new(options: &Options) -> Self {
        Self { pieces: Vec::new(), rounding: Rounding::to(options.digits), summary: options.summary }
    }

    fn open_piece(&mut self) -> &mut String {
        const PIECE_BYTES: usize = 1 << 14;
        if self.pieces.last().is_none_or(|piece| piece.len() >= PIECE_BYTES) {
            self.pieces.push(String::new());
        }
        self.pieces.last_mut().expect("a piece was just pushed if there was none")
    }

    pub fn line(&mut self, depth: usize, line: fmt::Arguments) {
        _ = writeln!(self.open_piece(), "{:1$}{line}", "", 2 * depth);
    }

    /// Adds a line of numbers, rounded as by [`Rounding::text`].
    pub fn numbers(&mut self, depth: usize, label: &str, row: &[f64], min_size: f64) {
        let numbers = self.rounding.text(row, min_size);
        self.line(depth, format_args!("{label}: {numbers}"));
    }

    /// Adds a line for each of `count` rows, or in a summary one line for all. Only rows that
    /// others refer to by index are `numbered`, so that removing any other row changes no other
    /// line.
    pub fn rows(&mut self, label: &str, count: usize, numbered: bool, row: impl Fn(&mut String, usize) + Sync) {
        let start = format!("    {label}");
        let lines = |numbers: Range<usize>| {
            let mut lines = String::new();
            for number in numbers {
                lines.push_str(&start);
                if numbered {
                    lines.extend([" ", itoa::Buffer::new().format(number)]);
                }
                lines.push(':');
                row(&mut lines, number);
                lines.push('\n');
            }
            lines
        };
        if !self.summary && count < GRAIN {
            self.open_piece().push_str(&lines(0..count));
        } else if !self.summary {
            // The copy has no spare capacity.
            self.pieces.extend(ranges(count, GRAIN).par_map(|numbers| lines(numbers).as_str().to_owned()));
        } else if count > 0 {
            let hash = |numbers| {
                let mut hasher = crc32fast::Hasher::new();
                hasher.update(lines(numbers).as_bytes());
                hasher
            };
            let mut whole = crc32fast::Hasher::new();
            for part in ranges(count, GRAIN).par_map(hash) {
                whole.combine(&part);
            }
            self.line(2, format_args!("{label}: rows {count} crc32 {:08x}", whole.finalize()));
        }
    }

    /// Adds a numbered line for each vector in `rows`.
    pub fn vectors<T: Copy + Sync + Into<[f32; N]>, const N: usize>(
        &mut self,
        label: &str,
        rows: &[T],
        spread: Spread,
    ) {
        let rounding = self.rounding;
        self.rows(label, rows.len(), true, |out, row| {
            let row = rows[row].into().map(f64::from);
            rounding.write(out, &row, spread.magnitude(&row));
        });
    }
}
