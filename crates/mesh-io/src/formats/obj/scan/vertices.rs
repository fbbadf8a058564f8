//! Parses vertex data: the `v`, `vt` and `vn` statements.

use mesh_core::Code;
use mesh_core::glam::{DVec3, Vec2, Vec3, Vec4};

use super::{LIST_NAMES, Scanned, Scanner};
use crate::decode_text;
use crate::formats::obj::block::{NO_COLOR, NORMAL, POSITION, UV};
use crate::number::{self, Short};
use crate::text::excerpt;

/// A number in 64 and in 32 bits, each correctly rounded from the text.
#[derive(Clone, Copy)]
struct Number {
    value: f64,
    rounded: f32,
}

impl Scanner<'_> {
    #[inline(always)]
    fn number(&mut self) -> Scanned<Number> {
        let mut at = self.at;
        match Short::scan(self.text, &mut at).map(Short::value) {
            Some(value) if !number::is_tie(value) => {
                self.at = at;
                Ok(Number { value, rounded: value as f32 })
            }
            _ => self.unusual_number(),
        }
    }

    #[inline(never)]
    fn unusual_number(&mut self) -> Scanned<Number> {
        let mut token = self.word();
        if let Some(comment) = memchr::memchr(b'#', token).filter(|&at| at > 0 && token[at - 1] != b'.') {
            self.at -= token.len() - comment;
            token = &token[..comment];
        }
        let Some(value) = number::parse(token) else {
            let hint = if token.contains(&b',') { "; OBJ needs a decimal point, not a decimal comma" } else { "" };
            return self.fail(format!("'{}' is not a number{hint}", excerpt(&decode_text(token))));
        };
        let rounded =
            if number::is_tie(value) { fast_float2::parse(token).unwrap_or(value as f32) } else { value as f32 };
        Ok(Number { value, rounded })
    }

    #[inline(always)]
    fn three_numbers(&mut self, list: usize) -> Scanned<[Number; 3]> {
        Ok([self.one_of_three(list)?, self.one_of_three(list)?, self.one_of_three(list)?])
    }

    #[inline(always)]
    fn one_of_three(&mut self, list: usize) -> Scanned<Number> {
        if self.next_word() { self.number() } else { self.too_few_numbers(list) }
    }

    #[cold]
    fn too_few_numbers(&self, list: usize) -> Scanned<Number> {
        self.fail(format!("a {} needs three numbers", LIST_NAMES[list]))
    }

    /// Reads up to four further numbers, and returns them with their count. Missing ones are 1.
    fn more_numbers(&mut self) -> Scanned<([f32; 4], usize)> {
        let mut numbers = [1.0; 4];
        let mut count = 0;
        while self.next_word() {
            if count == numbers.len() {
                return self.fail("there are too many numbers".to_owned());
            }
            numbers[count] = self.number()?.rounded;
            count += 1;
        }
        Ok((numbers, count))
    }

    #[inline(always)]
    pub(super) fn position(&mut self) -> Scanned<()> {
        let numbers = self.three_numbers(POSITION)?;
        let position = Vec3::from(numbers.map(|number| number.rounded));
        if !position.is_finite() && !self.settings.keep_non_finite {
            return self.fail("a position is not a finite 32-bit number".to_owned());
        }
        if self.settings.keep_precise_positions {
            self.block.stored[POSITION].push(numbers.map(|number| number.value).into());
        }
        if self.next_word() {
            self.color()?;
        }
        self.block.positions.push(position);
        Ok(())
    }

    /// Reads what follows a position's three numbers: a weight or a colour.
    fn color(&mut self) -> Scanned<()> {
        match self.more_numbers()? {
            // A weight, which matters only to curves.
            ([1.0, ..], 1) => {}
            (_, 1) => self.note_if_replacing("the weight of a position is left out"),
            (color, 3 | 4) if Vec4::from(color).is_finite() => {
                self.block.colors.resize(self.block.positions.len(), NO_COLOR);
                self.block.colors.push(color.into());
            }
            (_, 3 | 4) => self.note(Code::Repaired, "a colour that is not finite is left out"),
            _ => return self.fail("a position has five numbers, which is neither a weight nor a colour".to_owned()),
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn uv(&mut self) -> Scanned<()> {
        if !self.next_word() {
            return self.fail("a texture coordinate needs a number".to_owned());
        }
        let u = self.number()?;
        let mut upward = Number { value: 0.0, rounded: 0.0 };
        let mut downward = 1.0;
        if self.next_word() {
            let mut at = self.at;
            match Short::scan(self.text, &mut at).map(|short| (short.value(), short.complement())) {
                Some((v, flipped)) if !number::is_tie(flipped) => {
                    self.at = at;
                    upward = Number { value: v, rounded: v as f32 };
                    downward = flipped as f32;
                }
                _ => (upward, downward) = self.unusual_v()?,
            }
            if self.next_word() && self.more_numbers()?.0[0] != 0.0 {
                self.note(Code::IgnoredInput, "the third number of a texture coordinate is ignored");
            }
        }
        let mut uv = Vec2::new(u.rounded, downward);
        if !uv.is_finite() && !self.settings.keep_non_finite {
            self.note(Code::Repaired, "a texture coordinate that is not finite is set to 0");
            uv = Vec2::Y;
            upward.rounded = 0.0;
        }
        self.block.uvs.push(uv);
        self.block.upward_vs.push(upward.rounded);
        if self.settings.for_replacing {
            self.block.stored[UV].push(DVec3::new(u.value, upward.value, 0.0));
        }
        Ok(())
    }

    /// Reads a V that the fast path cannot, and returns it with `1 - V`.
    #[inline(never)]
    fn unusual_v(&mut self) -> Scanned<(Number, f32)> {
        let start = self.at;
        let v = self.unusual_number()?;
        let mut flipped = Vec::new();
        number::write_complement(&mut flipped, &self.text[start..self.at]);
        Ok((v, fast_float2::parse(flipped).unwrap_or((1.0 - v.value) as f32)))
    }

    #[inline(always)]
    pub(super) fn normal(&mut self) -> Scanned<()> {
        let numbers = self.three_numbers(NORMAL)?;
        let mut normal = Vec3::from(numbers.map(|number| number.rounded));
        if self.settings.for_replacing {
            self.block.stored[NORMAL].push(numbers.map(|number| number.value).into());
        }
        if self.next_word() {
            self.more_numbers()?;
            self.note(Code::IgnoredInput, "numbers after the third of a normal are ignored");
        }
        if !normal.is_finite() && !self.settings.keep_non_finite {
            self.note(Code::Repaired, "a normal that is not finite is set to 0");
            normal = Vec3::ZERO;
        }
        self.block.normals.push(normal);
        Ok(())
    }
}
