//! Text as people save it.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

/// Decodes a text file or a name. A byte-order mark gives the encoding. Without one it is UTF-8, or else
/// Windows-1252, in which every byte is valid, so that different names stay different.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let encoding = if std::str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    encoding.decode(bytes).0
}

/// Whether `bytes` must be decoded before a parser of ASCII keywords can read them.
pub(crate) fn is_utf16(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
}

pub(crate) fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// What to add to the message about a number that has a comma in it.
pub(crate) const DECIMAL_COMMA_HINT: &str = "; numbers need a decimal point, not a decimal comma";

/// The start of some input, short enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 60;
    match text.char_indices().nth(LONGEST) {
        Some((cut, _)) => format!("{}...", &text[..cut]),
        None => text.to_owned(),
    }
}

/// A path, short enough to quote in a message. Only its start is ever cut, since its end names the file.
pub(crate) fn path_excerpt(path: &str) -> &str {
    /// Longer than a file name can be, and than the paths that Windows programs write.
    const LONGEST: usize = 300;
    path.char_indices().nth_back(LONGEST - 1).map_or(path, |(start, _)| &path[start..])
}

/// `name` as text that stays on one line.
pub(crate) fn on_one_line(name: &str) -> String {
    let breaks_line = |character: char| character.is_control() || ['\u{2028}', '\u{2029}'].contains(&character);
    name.replace(breaks_line, "_").trim().to_owned()
}

/// Ends the warning that an edit in place would change the bytes of a name, whose code page nothing states.
pub(crate) const REENCODED: &str = "is not UTF-8, and is written as UTF-8 on the assumption that it is Windows-1252";
