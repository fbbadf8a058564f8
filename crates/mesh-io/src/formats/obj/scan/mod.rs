//! Parses one block of statements, without knowing the blocks before it.
//!
//! This file has the tokenizer and the dispatch on keywords. `vertices` parses `v`, `vt` and `vn`,
//! and `elements` parses `f`, `l` and `p`.

mod elements;
mod vertices;

use mesh_core::glam::Vec4;
use mesh_core::{Code, Topology};

use super::block::{Block, Item, NORMAL, Note, POSITION, UV};
use super::comments::POLYPAINT;
use super::without_comment;
use crate::decode_text;
use crate::text::{excerpt, without_byte_order_mark};

const LIST_NAMES: [&str; 3] = ["position", "texture coordinate", "normal"];

/// Keywords that only affect a renderer or an editor, and are skipped without a warning.
const HARMLESS: [&[u8]; 7] = [b"mg", b"bevel", b"c_interp", b"d_interp", b"lod", b"shadow_obj", b"trace_obj"];

/// A syntax error, at a byte offset in the block.
pub struct Failure {
    pub offset: usize,
    pub message: String,
}

type Scanned<T> = Result<T, Failure>;

/// The lengths of the three lists. They are known once the whole file is read, and let a second
/// scan find the line of an index that is out of range.
#[derive(Clone, Copy)]
pub struct ListLengths {
    /// The entries in earlier blocks.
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
    pub list_lengths: Option<ListLengths>,
}

impl Block {
    /// Parses `text` into a new block with no spare capacity. `self` is scratch space that is
    /// reused between calls.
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
        const MAX_DISTINCT_NOTES: usize = 16;
        let notes = &mut self.block.notes;
        let message = if notes.len() < MAX_DISTINCT_NOTES { message } else { "other statements are ignored" };
        match notes.iter_mut().find(|note| note.message == message) {
            Some(note) => note.count += 1,
            None => notes.push(Note { code, message: message.to_owned(), offset: self.statement, count: 1 }),
        }
    }

    /// Notes a loss that matters only if the output will replace the file.
    #[cold]
    fn note_if_replacing(&mut self, message: &str) {
        if self.settings.for_replacing {
            self.note(Code::IgnoredInput, message);
        }
    }

    /// Moves to the statement's next word, and returns whether there is one.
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

    /// At a backslash: moves to the next line and returns true if the backslash continues the
    /// statement.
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
            self.note_if_replacing("a comment after a statement is left out");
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
            self.note_if_replacing("a comment after a statement is left out");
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
                        .fail(format!("'{}' is not a statement: keywords are in lower case", decode_text(keyword)));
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

    /// Reads the colours of a ZBrush `#MRGB` comment, each a mask and RGB in hexadecimal.
    fn polypaint(&mut self, colors: &[u8]) -> Scanned<()> {
        const DIGITS_PER_COLOR: usize = 8;
        for entry in colors.trim_ascii().chunks(DIGITS_PER_COLOR) {
            let value = std::str::from_utf8(entry).ok().and_then(|hex| u32::from_str_radix(hex, 16).ok());
            let (Some([mask, red, green, blue]), DIGITS_PER_COLOR) = (value.map(u32::to_be_bytes), entry.len()) else {
                return self.fail("an #MRGB colour is not eight hexadecimal digits".to_owned());
            };
            if mask != u8::MAX {
                self.note_if_replacing("the mask of an #MRGB colour is left out");
            }
            self.block.painted.push(Vec4::from([red, green, blue, 255].map(f32::from)) / 255.0);
        }
        Ok(())
    }
}
