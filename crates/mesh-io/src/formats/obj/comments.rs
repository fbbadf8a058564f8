//! Comments, which pass from OBJ to OBJ. Those at the head of a file often hold a licence or a unit.

use super::without_comment;
use crate::decode_text;
use crate::text::on_one_line;

/// How ZBrush starts a comment that holds vertex colours.
pub const POLYPAINT: &str = "#MRGB ";

/// The comments before the first statement of an OBJ or an MTL.
pub fn header(bytes: &[u8]) -> Vec<String> {
    let mut comments = Vec::new();
    // Line by line, since `bytes` may end in the middle of a character.
    for line in bytes.split(|byte| b"\n\r".contains(byte)).map(decode_text) {
        match line.trim() {
            "" => {}
            comment if comment.starts_with('#') && !comment.starts_with(POLYPAINT) => comments.push(comment.to_owned()),
            _ => break,
        }
    }
    comments
}

/// Every comment of an MTL, also those after a statement.
pub fn all(text: &str) -> Vec<String> {
    let mut comments = Vec::new();
    for line in text.split(['\n', '\r']).map(str::trim) {
        let comment = if line.starts_with('#') { line } else { line[without_comment(line).len()..].trim() };
        if !comment.is_empty() {
            comments.push(comment.to_owned());
        }
    }
    comments
}

/// Whether these `comments` of an MTL are Blender's, which gives some statements a meaning of its own.
pub fn are_blenders(comments: &[String]) -> bool {
    comments.first().is_some_and(|first| first.starts_with("# Blender"))
}

/// `comments` as lines of a file.
pub fn to_text(comments: &[String]) -> String {
    comments.iter().map(|comment| on_one_line(&comment.replace('\t', " ")) + "\n").collect()
}
