//! Paths as text.

use std::borrow::Cow;
use std::path::{MAIN_SEPARATOR, Path};

pub trait PathText {
    /// With forward slashes on Windows too, so that reports and outputs are the same on every system.
    fn shown(&self) -> Cow<'_, str>;
}

impl PathText for Path {
    fn shown(&self) -> Cow<'_, str> {
        with_slashes(self.to_string_lossy(), MAIN_SEPARATOR)
    }
}

fn with_slashes(text: Cow<'_, str>, separator: char) -> Cow<'_, str> {
    // After this prefix Windows takes a slash for part of a name.
    if separator == '/' || text.starts_with(r"\\?\") { text } else { text.replace(separator, "/").into() }
}

#[test]
fn only_separators_become_slashes() {
    assert_eq!(with_slashes(r"C:\art/props\a.obj".into(), '\\'), "C:/art/props/a.obj");
    assert_eq!(with_slashes(r"\\?\C:\a.obj".into(), '\\'), r"\\?\C:\a.obj");
    assert_eq!(with_slashes(r"art/a\b.obj".into(), '/'), r"art/a\b.obj");
}
