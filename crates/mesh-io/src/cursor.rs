//! A tokenizer for formats that store the same values either as text or as binary in either byte
//! order: PLY, STL and the tetrahedral formats. Purely binary formats use [`crate::binary`].

use std::borrow::Cow;

use crate::number::{self, Short};
use crate::text::{DECIMAL_COMMA_HINT, excerpt, is_utf16, without_byte_order_mark};
use crate::{Error, ErrorKind, Result, Source, decode_text};

/// The type of a number in a binary file. It is ignored when reading text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

/// A position in a file. Methods take `what`, a description of the expected value, for their error
/// message.
#[derive(Clone)]
pub struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
    /// Where the last value began, which is the place that errors report.
    last: usize,
    pub encoding: Encoding,
    /// Whether `#` starts a comment.
    pub comments: bool,
    /// Whether values must lie on the line that [`start_row`](Self::start_row) found.
    in_row: bool,
}

/// The whole file, converted to UTF-8 if it is UTF-16 text.
pub fn load(source: &Source) -> Result<Cow<'_, [u8]>> {
    let bytes = source.all()?;
    Ok(if is_utf16(&bytes) { decode_text(&bytes).into_owned().into_bytes().into() } else { bytes })
}

fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let at = bytes.len() - without_byte_order_mark(bytes).len();
        Self { bytes, at, last: at, encoding: Encoding::Text, comments: false, in_row: false }
    }

    pub fn is_text(&self) -> bool {
        self.encoding == Encoding::Text
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    /// The number of bytes before the cursor.
    pub fn offset(&self) -> usize {
        self.at
    }

    pub fn move_to(&mut self, offset: usize) {
        self.at = offset;
        self.last = offset;
    }

    /// The line or the byte of the last value.
    pub fn place(&self) -> String {
        if !self.is_text() {
            return format!("byte {}", self.last);
        }
        let before = &self.bytes[..self.last];
        let ends = memchr::memchr2_iter(b'\n', b'\r', before);
        format!("line {}", 1 + ends.filter(|&end| !self.bytes[end..].starts_with(b"\r\n")).count())
    }

    #[cold]
    pub fn invalid(&self, message: impl Into<String>) -> Error {
        Error::invalid(message).at(self.place())
    }

    #[cold]
    pub fn unsupported(&self, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Unsupported, message).at(self.place())
    }

    /// The error for finding `word` in place of `what`.
    #[cold]
    pub fn expected(&self, what: &str, word: &[u8]) -> Error {
        let is_numeric = word.iter().all(|byte| b"0123456789+-eE,".contains(byte));
        let hint = if is_numeric && word.contains(&b',') { DECIMAL_COMMA_HINT } else { "" };
        self.invalid(match word {
            [] if self.at < self.bytes.len() && self.is_text() => format!("the line ends before {what}"),
            [] => format!("the file ends before {what}; it may have been cut short"),
            _ => format!("expected {what}, but found '{}'{hint}", excerpt(&decode_text(word))),
        })
    }

    #[inline(always)]
    fn skip_blanks(&mut self) {
        while let Some(&byte) = self.bytes.get(self.at) {
            match byte {
                b'\n' | b'\r' if self.in_row => break,
                ..=b' ' => self.at += 1,
                b'#' if self.comments => self.at += self.line_length(),
                _ => break,
            }
        }
        self.last = self.at;
    }

    fn line_length(&self) -> usize {
        memchr::memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len())
    }

    /// The next run of non-whitespace characters; empty at the end of the file or of a row.
    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        self.skip_blanks();
        let rest = self.rest();
        let length = rest.iter().position(|&byte| byte <= b' ' || (byte == b'#' && self.comments));
        self.at += length.unwrap_or(rest.len());
        &self.bytes[self.last..self.at]
    }

    pub fn peek_word(&self) -> &'a [u8] {
        self.clone().word()
    }

    /// Moves past the next word if it is `keyword`, in any letter case.
    pub fn take(&mut self, keyword: &str) -> bool {
        let mut ahead = self.clone();
        let is_there = ahead.word().eq_ignore_ascii_case(keyword.as_bytes());
        if is_there {
            *self = ahead;
        }
        is_there
    }

    pub fn require(&mut self, keyword: &str) -> Result<()> {
        match self.word() {
            word if word.eq_ignore_ascii_case(keyword.as_bytes()) => Ok(()),
            word => Err(self.expected(&format!("'{keyword}'"), word)),
        }
    }

    /// The rest of the line, trimmed. Moves past exactly one line end, since binary data may
    /// follow.
    #[inline]
    pub fn line(&mut self) -> &'a [u8] {
        let rest = self.rest();
        let length = if rest.first().is_some_and(|&byte| is_line_end(byte)) { 0 } else { self.line_length() };
        let ending = if rest[length..].starts_with(b"\r\n") { 2 } else { 1 };
        self.at = (self.at + length + ending).min(self.bytes.len());
        self.in_row = false;
        rest[..length].trim_ascii()
    }

    /// In text, moves to the next line that has values, and confines reading to it until
    /// [`end_row`](Self::end_row).
    #[inline]
    pub fn start_row(&mut self) {
        if self.is_text() {
            self.skip_blanks();
            self.in_row = true;
        }
    }

    /// In text, skips the rest of the row.
    #[inline]
    pub fn end_row(&mut self) {
        if self.is_text() {
            self.line();
        }
    }

    /// Ends a row just after `ending`, without skipping the rest of the line.
    pub fn leave_row_after(&mut self, ending: &[u8]) {
        self.skip_past(ending);
        self.in_row = false;
    }

    /// Moves past the next `marker`, if there is one.
    pub fn skip_past(&mut self, marker: &[u8]) -> bool {
        let Some(found) = memchr::memmem::find(self.rest(), marker) else { return false };
        self.at += found + marker.len();
        true
    }

    /// Checks that the rest of the file can hold `count` rows of at least `row_size` bytes, before
    /// they are allocated.
    pub fn require_room(&self, count: usize, row_size: usize, what: &str) -> Result<()> {
        // The last row of a text may lack its line end.
        if count.saturating_mul(row_size) > self.rest().len() + usize::from(self.is_text()) {
            return Err(
                self.invalid(format!("the file is too short for its {count} {what}; it may have been cut short"))
            );
        }
        if count > i32::MAX as usize {
            return Err(Error::new(ErrorKind::TooLarge, format!("there are more than {} {what}", i32::MAX)));
        }
        Ok(())
    }

    /// The fewest bytes that one value takes. In text that is a digit and a separator.
    pub fn min_size(&self, scalar: Scalar) -> usize {
        if self.is_text() { 2 } else { scalar.size() }
    }

    pub fn skip_values(&mut self, count: usize, scalar: Scalar, what: &str) -> Result<()> {
        if self.is_text() {
            return (0..count).try_for_each(|_| self.real(scalar, what).map(drop));
        }
        self.last = self.at;
        let length = count.saturating_mul(scalar.size());
        if length > self.rest().len() {
            return Err(self.expected(&format!("the end of {what}"), &[]));
        }
        self.at += length;
        Ok(())
    }

    #[inline(always)]
    fn little_endian<const N: usize>(&mut self, what: &str) -> Result<[u8; N]> {
        self.last = self.at;
        let Some(&(mut bytes)) = self.rest().first_chunk::<N>() else { return Err(self.expected(what, &[])) };
        self.at += N;
        if self.encoding == Encoding::BigEndian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    #[inline(always)]
    pub fn integer(&mut self, scalar: Scalar, what: &str) -> Result<i64> {
        if self.is_text() {
            self.skip_blanks();
            let mut end = self.at;
            let mut value = 0;
            // 18 digits always fit in an `i64`.
            number::scan_digits(self.bytes, &mut end, &mut value);
            if (1..=18).contains(&(end - self.at)) && self.bytes.get(end).is_none_or(|&byte| byte <= b' ') {
                self.at = end;
                return Ok(value as i64);
            }
            return self.whole_real(scalar, what);
        }
        Ok(match scalar {
            Scalar::I8 => i8::from_le_bytes(self.little_endian(what)?).into(),
            Scalar::U8 => u8::from_le_bytes(self.little_endian(what)?).into(),
            Scalar::I16 => i16::from_le_bytes(self.little_endian(what)?).into(),
            Scalar::U16 => u16::from_le_bytes(self.little_endian(what)?).into(),
            Scalar::I32 => i32::from_le_bytes(self.little_endian(what)?).into(),
            Scalar::U32 => u32::from_le_bytes(self.little_endian(what)?).into(),
            Scalar::I64 => i64::from_le_bytes(self.little_endian(what)?),
            Scalar::U64 => u64::from_le_bytes(self.little_endian(what)?).try_into().unwrap_or(i64::MAX),
            Scalar::F32 | Scalar::F64 => self.whole_real(scalar, what)?,
        })
    }

    /// Reads an integer that is not plain digits, such as `-3` or `2.0e0`.
    #[inline(never)]
    fn whole_real(&mut self, scalar: Scalar, what: &str) -> Result<i64> {
        match self.real(scalar, what)? {
            value if value.fract() == 0.0 => Ok(value as i64),
            value => Err(self.invalid(format!("{what} is {value:?}, which is not a whole number"))),
        }
    }

    /// An integer that is not negative.
    #[inline]
    pub fn count(&mut self, scalar: Scalar, what: &str) -> Result<usize> {
        let count = self.integer(scalar, what)?;
        usize::try_from(count).map_err(|_| self.invalid(format!("{what} is {count}")))
    }

    #[inline]
    pub fn real(&mut self, scalar: Scalar, what: &str) -> Result<f64> {
        match scalar {
            _ if self.is_text() => self.text_real(what),
            Scalar::F32 => Ok(f32::from_le_bytes(self.little_endian(what)?).into()),
            Scalar::F64 => Ok(f64::from_le_bytes(self.little_endian(what)?)),
            _ => self.binary_integer(scalar, what),
        }
    }

    fn binary_integer(&mut self, scalar: Scalar, what: &str) -> Result<f64> {
        Ok(self.integer(scalar, what)? as f64)
    }

    fn text_real(&mut self, what: &str) -> Result<f64> {
        self.skip_blanks();
        let value = match Short::scan(self.bytes, &mut self.at) {
            Some(short) => short.value(),
            None => {
                let word = self.word();
                number::parse(word).ok_or_else(|| self.expected(what, word))?
            }
        };
        if !number::is_tie(value) {
            return Ok(value);
        }
        // Move off the tie by one step, so that a later rounding to `f32` agrees with the text.
        let narrow = fast_float2::parse::<f32, _>(&self.bytes[self.last..self.at]).unwrap_or(value as f32);
        Ok(match narrow.total_cmp(&(value as f32)) {
            std::cmp::Ordering::Less => value.next_down(),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => value.next_up(),
        })
    }

    #[inline]
    pub fn point(&mut self, scalar: Scalar, what: &str) -> Result<glam::DVec3> {
        Ok(glam::DVec3::new(self.real(scalar, what)?, self.real(scalar, what)?, self.real(scalar, what)?))
    }

    /// Reads a point, and checks that it is finite as 32-bit floats.
    #[inline]
    pub fn position(&mut self, scalar: Scalar) -> Result<glam::DVec3> {
        let point = self.point(scalar, "a coordinate")?;
        if point.as_vec3().is_finite() {
            Ok(point)
        } else {
            Err(self.invalid("a position is not a finite 32-bit number"))
        }
    }
}
