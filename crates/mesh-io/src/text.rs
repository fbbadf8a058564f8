//! Text as people save it.

use std::borrow::Cow;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The characters that Windows-1252 has at 0x80 to 0x9f, where Latin-1 has control codes.
const WINDOWS_1252: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

/// How to read a code unit, if `bytes` start like UTF-16.
pub(crate) fn utf16_order(bytes: &[u8]) -> Option<fn([u8; 2]) -> u16> {
    match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => Some(u16::from_be_bytes),
        _ => None,
    }
}

/// Decodes a text file: UTF-8 or UTF-16 without its byte-order mark, or else Windows-1252.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let Some(unit) = utf16_order(bytes) else { return decode_name(without_byte_order_mark(bytes)) };
    let characters = char::decode_utf16(bytes.as_chunks().0.iter().map(|&pair| unit(pair)));
    let characters = characters.map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER));
    characters.skip_while(|&character| character == '\u{feff}').collect::<String>().into()
}

pub(crate) fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)
}

/// Reads UTF-8, taking any stray byte as Windows-1252, so that different names stay different.
pub(crate) fn decode_name(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return text.into();
    }
    let stray = |&byte: &u8| WINDOWS_1252.chars().nth(usize::from(byte & 0x7f)).unwrap_or(char::from(byte));
    bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().map(stray))).collect()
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
