//! Tells the format of a file by its first bytes.

use crate::{Error, ErrorKind, Format, Result, Source, decode_text};

/// How many bytes of a file the formats get to look at.
const HEAD_SIZE: usize = 4096;

/// The start of a file.
pub struct Head<'a> {
    pub bytes: &'a [u8],
    /// The same bytes as text, without leading white space.
    pub text: &'a str,
    /// The size of the whole file.
    pub file_size: u64,
    /// The format that the file's extension stands for.
    pub by_extension: Option<Format>,
}

impl Head<'_> {
    /// The first line that is neither blank nor a `#` comment.
    pub fn first_statement(&self) -> &str {
        let mut lines = self.text.split(['\n', '\r']).map(str::trim);
        lines.find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or("")
    }

    /// Whether the first statement starts with `keyword`, in any letter case.
    pub fn starts_with_keyword(&self, keyword: &str) -> bool {
        self.first_statement().get(..keyword.len()).is_some_and(|start| start.eq_ignore_ascii_case(keyword))
    }
}

/// How sure a format is that a file is one of its own. The surest one wins, and of equals the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    None,
    /// Nothing speaks against it, as with a file that starts with comments.
    Weak,
    /// Its size or its syntax fits.
    Plausible,
    /// It starts with the format's keyword.
    Keyword,
    /// It has a signature of a few letters, with which the free header of a binary STL could start too.
    Signature,
    Certain,
}

impl Confidence {
    /// This confidence if `condition` holds, and else none.
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::None }
    }
}

pub fn detect(source: &Source, by_extension: Option<Format>) -> Result<Format> {
    let bytes = source.slice(0, HEAD_SIZE)?;
    if bytes.is_empty() {
        return Err(Error::invalid("the file is empty"));
    }
    let text = decode_text(&bytes);
    let head = Head { bytes: &bytes, text: text.trim_start(), file_size: source.size(), by_extension };
    let mut best = by_extension.filter(|format| format.is_readable());
    let mut best_confidence = Confidence::None;
    for &format in Format::ALL {
        let confidence = (format.description().recognize)(&head);
        if confidence > best_confidence {
            best = Some(format);
            best_confidence = confidence;
        }
    }
    if best_confidence < Confidence::Signature
        && let Some(kind) = foreign_format(&head)
    {
        return Err(Error::new(ErrorKind::UnknownFormat, format!("this is {kind}")));
    }
    best.ok_or_else(|| {
        let names =
            Vec::from_iter(Format::ALL.iter().filter(|format| format.is_readable()).map(|format| format.name()));
        Error::new(ErrorKind::UnknownFormat, format!("the format is unknown; meshtool reads {}", names.join(", ")))
    })
}

/// Names the kind of a file that is often mistaken for one that meshtool reads.
fn foreign_format(head: &Head) -> Option<&'static str> {
    let text = head.text;
    let first = head.first_statement();
    let lowered = first.to_ascii_lowercase();
    let roblox = first.strip_prefix("version ").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    Some(match () {
        () if is_unmarked_utf16(head.bytes) => "UTF-16 text without a byte-order mark; save it as UTF-8",
        () if first.starts_with('<') && text.contains("<VTKFile") => "an XML VTK file; save it as legacy .vtk",
        () if first.contains("[MeshSerializer_v") => "an OGRE mesh, not a UNIGINE one",
        () if first.contains("[Serializer_v") => "an OGRE skeleton, not a UNIGINE one",
        () if first.starts_with("MFEM ") => "an MFEM mesh, not a UNIGINE one",
        () if roblox => "a Roblox mesh, not a UNIGINE one",
        () if first.starts_with("RSRC") || first.starts_with("RSCC") => "a Godot resource, not a UNIGINE mesh",
        () if first.starts_with("version https://git-lfs") => "a Git LFS pointer; run `git lfs pull` to fetch the file",
        () if lowered.starts_with("<!doctype html") || lowered.starts_with("<html") => "an HTML page, not a mesh",
        () => return None,
    })
}

/// In UTF-16, every second byte of a line of ASCII is zero.
fn is_unmarked_utf16(bytes: &[u8]) -> bool {
    let is_character = |pair: &[u8; 2]| matches!(pair, [b'\t'..=b'~', 0] | [0, b'\t'..=b'~']);
    bytes.as_chunks().0.iter().all(is_character) && bytes.contains(&0)
}
