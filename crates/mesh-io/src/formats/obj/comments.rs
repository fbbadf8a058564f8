//! Comments, which pass from OBJ to OBJ. Those at the head of a file often hold a licence or a unit.

use super::without_comment;
use crate::text::on_one_line;

/// How ZBrush starts a comment that holds vertex colours.
pub const POLYPAINT: &str = "#MRGB ";

/// The comments before the first statement of an OBJ or an MTL.
pub fn header(text: &str) -> Vec<String> {
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    lines.take_while(|line| line.starts_with('#') && !line.starts_with(POLYPAINT)).map(str::to_owned).collect()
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

/// `comments` as lines of a file.
pub fn to_text(comments: &[String]) -> String {
    comments.iter().map(|comment| on_one_line(&comment.replace('\t', " ")) + "\n").collect()
}
