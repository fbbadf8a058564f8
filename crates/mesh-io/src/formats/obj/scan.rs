//! Parses one block of statements, knowing nothing of those before it.

use mesh_core::glam::{DVec3, Vec2, Vec3, Vec4};
use mesh_core::{Code, Topology};

use super::block::{Block, Item, NO_COLOR, NORMAL, Note, POSITION, Run, UV};
use super::comments::POLYPAINT;
use super::without_comment;
use crate::decode_text;
use crate::number::{self, Short};
use crate::text::{excerpt, without_byte_order_mark};

const LIST_NAMES: [&str; 3] = ["position", "texture coordinate", "normal"];

/// Keywords that only steer a renderer or an editor.
const HARMLESS: [&[u8]; 7] = [b"mg", b"bevel", b"c_interp", b"d_interp", b"lod", b"shadow_obj", b"trace_obj"];

pub struct Failure {
    pub offset: usize,
    pub message: String,
}

type Scanned<T> = Result<T, Failure>;

/// Known once the whole file is read, so a second scan can find the line of a bad index.
#[derive(Clone, Copy)]
pub struct Extents {
    pub before: [usize; 3],
    pub total: [usize; 3],
}

#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// Whether to keep the positions in 64 bits too.
    pub keep_precise_positions: bool,
    /// Whether to keep all digits and comments, and to warn of anything that is not kept.
    pub for_replacing: bool,
    pub keep_non_finite: bool,
    pub extents: Option<Extents>,
}

impl Block {
    /// Parses `text` into a block of just the size needed. `self` is scratch space that keeps its capacity.
    pub fn scan(&mut self, text: &[u8], settings: Settings) -> Scanned<Self> {
        self.clear();
        let mut scanner = Scanner { text, at: 0, statement: 0, block: self, settings };
        while scanner.at < text.len() {
            scanner.statement()?;
        }
        for list in [UV, NORMAL] {
            self.repeats_positions[list] =
                self.relative.iter().all(Vec::is_empty) && self.corners[list] == self.corners[POSITION];
            if self.repeats_positions[list] {
                self.corners[list].clear();
            }
        }
        Ok(self.clone())
    }
}

/// A number that has been read.
#[derive(Clone, Copy)]
struct Number {
    value: f64,
    rounded: f32,
}

struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    /// Where the current statement starts.
    statement: usize,
    block: &'a mut Block,
    settings: Settings,
}

impl<'a> Scanner<'a> {
    #[inline(always)]
    fn peek(&self) -> u8 {
        self.text.get(self.at).copied().unwrap_or(b'\n')
    }

    #[cold]
    fn fail<T>(&self, message: String) -> Scanned<T> {
        Err(Failure { offset: self.statement, message })
    }

    #[cold]
    fn note(&mut self, code: Code, message: &str) {
        const MOST_KINDS: usize = 16;
        let notes = &mut self.block.notes;
        let message = if notes.len() < MOST_KINDS { message } else { "other statements are ignored" };
        match notes.iter_mut().find(|note| note.message == message) {
            Some(note) => note.count += 1,
            None => notes.push(Note { code, message: message.to_owned(), offset: self.statement, count: 1 }),
        }
    }

    /// Notes what only the file's own author would miss.
    #[cold]
    fn note_unkept(&mut self, message: &str) {
        if self.settings.for_replacing {
            self.note(Code::IgnoredInput, message);
        }
    }

    /// Moves to the statement's next word, and says whether there is one.
    #[inline(always)]
    fn next_word(&mut self) -> bool {
        loop {
            match self.peek() {
                b' ' => self.at += 1,
                b'\n' | b'\r' | b'#' => return false,
                b'\\' if self.skip_continuation() => {}
                ..b' ' => self.at += 1,
                _ => return true,
            }
        }
    }

    #[cold]
    fn skip_continuation(&mut self) -> bool {
        let rest = &self.text[self.at + 1..];
        let gap = rest.iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
        let line_end = match rest[gap..] {
            [b'\r', b'\n', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            [] => 0,
            _ => return false,
        };
        self.at += 1 + gap + line_end;
        true
    }

    fn word(&mut self) -> &'a [u8] {
        let start = self.at;
        self.at += 1;
        while self.peek() > b' ' && self.peek() != b'\\' {
            self.at += 1;
        }
        &self.text[start..self.at]
    }

    /// Moves to the end of the physical line.
    fn line(&mut self) -> &'a [u8] {
        let rest = &self.text[self.at.min(self.text.len())..];
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// The rest of the statement, as a name.
    fn name(&mut self) -> String {
        let mut name = self.line().trim_ascii_end().to_vec();
        // Without a space before it, a backslash ends a Windows path or is half of a Shift JIS character.
        while name.ends_with(b" \\") || name.ends_with(b"\t\\") {
            name.pop();
            self.at += if self.text[self.at.min(self.text.len())..].starts_with(b"\r\n") { 2 } else { 1 };
            name.truncate(name.trim_ascii_end().len());
            name.push(b' ');
            name.extend_from_slice(self.line().trim_ascii());
        }
        let text = decode_text(&name);
        if self.settings.for_replacing && text.as_bytes() != &name[..] {
            self.note(Code::Renamed, &format!("a name {}", crate::text::REENCODED));
        }
        if without_comment(&text) != text.trim() {
            self.note_unkept("a comment after a statement is left out");
        }
        without_comment(&text).to_owned()
    }

    fn statement(&mut self) -> Scanned<()> {
        self.statement = self.at;
        match self.text[self.at..] {
            [b'v', b' ', ..] => self.skip(2).position(),
            [b'v', b't', b' ', ..] => self.skip(3).uv(),
            [b'v', b'n', b' ', ..] => self.skip(3).normal(),
            [b'f', b' ', ..] => self.skip(2).element(Topology::Triangles),
            [b'\n' | b'\r', ..] => Ok(()),
            _ => self.other_statement(),
        }?;
        if self.peek() == b'#' {
            self.line();
            self.note_unkept("a comment after a statement is left out");
        }
        self.at += 1;
        Ok(())
    }

    #[inline(always)]
    fn skip(&mut self, count: usize) -> &mut Self {
        self.at += count;
        self
    }

    fn other_statement(&mut self) -> Scanned<()> {
        // Files that were joined together have byte-order marks in the middle.
        self.at = self.text.len() - without_byte_order_mark(&self.text[self.at..]).len();
        if !self.next_word() {
            let comment = self.line();
            if let Some(colors) = comment.strip_prefix(POLYPAINT.as_bytes()) {
                return self.polypaint(colors);
            }
            if self.settings.for_replacing && !comment.is_empty() {
                self.block.comments.push(comment.to_vec());
            }
            return Ok(());
        }
        let item = match self.word() {
            b"v" => return self.position(),
            b"vt" => return self.uv(),
            b"vn" => return self.normal(),
            b"f" | b"fo" => return self.element(Topology::Triangles),
            b"l" => return self.element(Topology::Lines),
            b"p" => return self.element(Topology::Points),
            b"o" => Item::Object(self.name()),
            b"g" => Item::Group(self.name()),
            b"usemtl" => Item::Material(self.name()),
            b"mtllib" => Item::Library(self.name()),
            b"s" => Item::Smoothing(match self.name().to_ascii_lowercase().as_str() {
                "off" | "null" | "" => 0,
                group => group.parse().unwrap_or(1),
            }),
            keyword => {
                self.name();
                if [&b"V"[..], b"VT", b"VN", b"F"].contains(&keyword) {
                    return self
                        .fail(format!("'{}' is no statement: keywords are in lower case", decode_text(keyword)));
                }
                if self.settings.for_replacing || !HARMLESS.contains(&keyword) {
                    self.note(
                        Code::IgnoredInput,
                        &format!("'{}' statements are ignored", excerpt(&decode_text(keyword))),
                    );
                }
                return Ok(());
            }
        };
        self.block.items.push(item);
        Ok(())
    }

    fn polypaint(&mut self, colors: &[u8]) -> Scanned<()> {
        for entry in colors.trim_ascii().chunks(8) {
            let value = std::str::from_utf8(entry).ok().and_then(|hex| u32::from_str_radix(hex, 16).ok());
            let Some([mask, red, green, blue]) = value.filter(|_| entry.len() == 8).map(u32::to_be_bytes) else {
                return self.fail("an #MRGB colour is not eight hexadecimal digits".to_owned());
            };
            if mask != u8::MAX {
                self.note_unkept("the mask of an #MRGB colour is left out");
            }
            self.block.painted.push(Vec4::from([red, green, blue, 255].map(f32::from)) / 255.0);
        }
        Ok(())
    }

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

    fn more_numbers(&mut self) -> Scanned<([f32; 4], usize)> {
        let (mut numbers, mut count) = ([1.0; 4], 0);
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
    fn position(&mut self) -> Scanned<()> {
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

    fn color(&mut self) -> Scanned<()> {
        match self.more_numbers()? {
            // A weight, which matters only to curves.
            ([1.0, ..], 1) => {}
            (_, 1) => self.note_unkept("the weight of a position is left out"),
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
    fn uv(&mut self) -> Scanned<()> {
        if !self.next_word() {
            return self.fail("a texture coordinate needs a number".to_owned());
        }
        let u = self.number()?;
        let (mut upward, mut downward) = (Number { value: 0.0, rounded: 0.0 }, 1.0);
        if self.next_word() {
            let mut at = self.at;
            match Short::scan(self.text, &mut at).map(|short| (short.value(), short.complement())) {
                Some((v, flipped)) if !number::is_tie(flipped) => {
                    (self.at, upward, downward) = (at, Number { value: v, rounded: v as f32 }, flipped as f32)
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
            (uv, upward.rounded) = (Vec2::Y, 0.0);
        }
        self.block.uvs.push(uv);
        self.block.upward_vs.push(upward.rounded);
        if self.settings.for_replacing {
            self.block.stored[UV].push(DVec3::new(u.value, upward.value, 0.0));
        }
        Ok(())
    }

    #[inline(never)]
    fn unusual_v(&mut self) -> Scanned<(Number, f32)> {
        let start = self.at;
        let v = self.unusual_number()?;
        let mut flipped = Vec::new();
        number::write_complement(&mut flipped, &self.text[start..self.at]);
        Ok((v, fast_float2::parse(flipped).unwrap_or((1.0 - v.value) as f32)))
    }

    #[inline(always)]
    fn normal(&mut self) -> Scanned<()> {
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

    /// Reads an index into `list`, if one is there. Some exporters write 0 for none.
    #[inline(always)]
    fn index(&mut self, list: usize) -> Scanned<()> {
        let (mut at, mut value) = (self.at, 0);
        number::scan_digits(self.text, &mut at, &mut value);
        if !(1..=9).contains(&(at - self.at)) || value == 0 || self.settings.extents.is_some() {
            return self.unusual_index(list);
        }
        self.at = at;
        self.block.corners[list].push(value as u32 - 1);
        Ok(())
    }

    #[inline(never)]
    fn unusual_index(&mut self, list: usize) -> Scanned<()> {
        let (start, negative) = (self.at, self.peek() == b'-');
        self.at += usize::from(negative || self.peek() == b'+');
        let mut value = 0;
        number::scan_digits(self.text, &mut self.at, &mut value);
        let (name, written) = (LIST_NAMES[list], &self.text[start..self.at]);
        if value == 0 && written.len() < 12 {
            return match (list, written) {
                (POSITION, []) => self.bad_corner(start),
                (POSITION, _) => self.fail("there is no position 0: OBJ counts from 1".to_owned()),
                _ => Ok(()),
            };
        }
        let own = self.block.counts()[list];
        let available = self
            .settings
            .extents
            .map(|extents| if negative { extents.before[list] + own } else { extents.total[list] });
        // A list that the file lacks altogether is warned of elsewhere.
        let lacking = list != POSITION && self.settings.extents.is_some_and(|extents| extents.total[list] == 0);
        if written.len() >= 12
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
    fn element(&mut self, topology: Topology) -> Scanned<()> {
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
            return self.fail(format!("there are too few corners: {size}, where {} are the least", topology.corners()));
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
        let fits =
            |run: &Run| run.topology == topology && run.starts.map(|it| it.is_some()) == starts.map(|it| it.is_some());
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
