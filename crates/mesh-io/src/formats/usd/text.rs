//! The syntax of a USD text layer: nested prims, their attributes and their names.

use glam::DQuat;
use mesh_core::UniqueNames;

use crate::number;

/// Deeper prims are indented no further, so that a long chain of nodes does not take quadratic space.
const MAX_INDENT: usize = 32;

/// A value as a layer spells it.
pub trait Value {
    fn write(&self, out: &mut Vec<u8>);
}

impl Value for f32 {
    fn write(&self, out: &mut Vec<u8>) {
        // Adding zero turns -0 into 0.
        number::write(out, self + 0.0);
    }
}

impl Value for f64 {
    fn write(&self, out: &mut Vec<u8>) {
        number::write(out, self + 0.0);
    }
}

impl Value for u32 {
    fn write(&self, out: &mut Vec<u8>) {
        number::write_whole(out, *self);
    }
}

/// An array of Rust is a tuple, such as a point.
impl<T: Value, const N: usize> Value for [T; N] {
    fn write(&self, out: &mut Vec<u8>) {
        write_list(out, *b"()", self.iter(), |item, out| item.write(out));
    }
}

impl Value for DQuat {
    fn write(&self, out: &mut Vec<u8>) {
        [self.w, self.x, self.y, self.z].write(out);
    }
}

/// Text that is written as it is, such as a path in its brackets or a token in its quotes.
impl Value for &str {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.bytes());
    }
}

fn write_list<T>(out: &mut Vec<u8>, brackets: [u8; 2], items: impl Iterator<Item = T>, write: fn(T, &mut Vec<u8>)) {
    out.push(brackets[0]);
    for (index, item) in items.enumerate() {
        if index > 0 {
            out.extend(b", ");
        }
        write(item, out);
    }
    out.push(brackets[1]);
}

#[derive(Default)]
pub struct Layer {
    pub bytes: Vec<u8>,
    depth: usize,
}

impl Layer {
    fn begin_line(&mut self, text: &str) {
        self.bytes.extend(std::iter::repeat_n(b' ', 4 * self.depth.min(MAX_INDENT)));
        self.bytes.extend(text.bytes());
    }

    pub fn line(&mut self, text: &str) {
        self.begin_line(text);
        self.bytes.push(b'\n');
    }

    /// Writes `head`, with one line in parentheses for each of `metadata`.
    pub fn with_metadata(&mut self, head: &str, metadata: &[String]) {
        if metadata.is_empty() {
            return self.line(head);
        }
        self.line(format!("{head} (").trim_start());
        for entry in metadata {
            self.line(&format!("    {entry}"));
        }
        self.line(")");
    }

    /// Starts a prim. `kind` is its specifier and its type, such as `def Xform`.
    pub fn open(&mut self, kind: &str, name: &str, metadata: &[String]) {
        self.with_metadata(&format!("{kind} \"{name}\""), metadata);
        self.line("{");
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    /// An attribute. `declaration` is its type and its name.
    pub fn set(&mut self, declaration: &str, value: impl Value) {
        self.begin_line(&format!("{declaration} = "));
        value.write(&mut self.bytes);
        self.bytes.push(b'\n');
    }

    /// An attribute that is a token or a string.
    pub fn set_text(&mut self, declaration: &str, text: &str) {
        self.set(declaration, &quoted(text)[..]);
    }

    /// A connection or a relationship to the prim or the property at `path`.
    pub fn set_target(&mut self, declaration: &str, path: &str) {
        self.set(declaration, &format!("<{path}>")[..]);
    }

    /// An attribute that is an array. A primvar has an `interpolation`.
    pub fn set_array<T: Value>(
        &mut self,
        declaration: &str,
        items: impl Iterator<Item = T>,
        interpolation: Option<&str>,
    ) {
        self.begin_line(&format!("{declaration} = "));
        write_list(&mut self.bytes, *b"[]", items, |item, out| item.write(out));
        if let Some(interpolation) = interpolation {
            self.bytes.extend(format!(" (interpolation = \"{interpolation}\")").bytes());
        }
        self.bytes.push(b'\n');
    }
}

/// The metadata that applies API `schemas` to a prim; nothing if there are none.
pub fn api_schemas(schemas: &[&str]) -> Vec<String> {
    if schemas.is_empty() {
        return Vec::new();
    }
    vec![format!("prepend apiSchemas = [{}]", Vec::from_iter(schemas.iter().map(|name| quoted(name))).join(", "))]
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace(char::is_control, "_").replace('\\', "\\\\").replace('"', "\\\""))
}

/// A file's path as an asset.
pub fn asset(path: &str) -> String {
    if path.contains('@') { format!("@@@./{}@@@", path.replace("@@@", "\\@@@")) } else { format!("@./{path}@") }
}

/// A prim's name for `name`, or else for `fallback`, that none of its `siblings` has. Older readers take only ASCII
/// letters, digits and underscores, and no digit first.
pub fn prim_name(name: &str, fallback: &str, siblings: &mut UniqueNames) -> String {
    let name = if name.is_empty() { fallback } else { name };
    let prefix = if name.starts_with(|first: char| first.is_ascii_digit()) { "_" } else { "" };
    siblings.claim(&format!("{prefix}{}", name.replace(|it: char| !it.is_ascii_alphanumeric(), "_")))
}

/// The metadata that keeps an object's own `name`, if its prim has another.
pub fn display_name(name: &str, prim: &str) -> Option<String> {
    (!name.is_empty() && name != prim).then(|| format!("displayName = {}", quoted(name)))
}
