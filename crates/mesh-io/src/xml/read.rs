//! Parses XML into a tree that borrows from its text. A document type is skipped, so no entity of its is ever expanded.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use mesh_core::Limits;
use quick_xml::events::attributes::Attributes;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::text::excerpt;
use crate::{Error, Result};

/// The levels of elements that a format may need above and below its deepest node.
const LEVELS_AROUND_NODES: usize = 16;

/// A parsed file.
pub struct Document<'a> {
    pub text: &'a str,
    pub root: Element<'a>,
    /// The offset of the end of each line, found when a message first needs one.
    line_ends: OnceLock<Vec<usize>>,
}

pub struct Element<'a> {
    /// As written, with any namespace prefix.
    pub name: &'a str,
    pub attributes: Vec<(&'a str, Cow<'a, str>)>,
    pub children: Vec<Element<'a>>,
    /// The text directly inside it, without stretches that are only white space.
    pub text: Cow<'a, str>,
    /// Where it stands in the document's text, from its start tag to its end tag.
    pub span: Range<usize>,
    /// The part of that between its tags.
    pub inside: Range<usize>,
}

impl<'a> Element<'a> {
    pub fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| *own == key).map(|(_, value)| &value[..])
    }

    /// The first child of this name.
    pub fn child(&self, name: &str) -> Option<&Element<'a>> {
        self.children.iter().find(|child| child.name == name)
    }

    pub fn children_named<'b>(&'b self, name: &'b str) -> impl Iterator<Item = &'b Element<'a>> {
        self.children.iter().filter(move |child| child.name == name)
    }

    fn add_text(&mut self, text: Cow<'a, str>) {
        if self.text.is_empty() {
            self.text = text;
        } else {
            self.text.to_mut().push_str(&text);
        }
    }
}

impl Drop for Element<'_> {
    /// Without recursion, since a deep tree would overflow the stack.
    fn drop(&mut self) {
        let mut rest = std::mem::take(&mut self.children);
        while let Some(mut element) = rest.pop() {
            rest.append(&mut element.children);
        }
    }
}

impl<'a> Document<'a> {
    /// Parses up to the end of the first element. Text before it is skipped, since some robots' files have such.
    pub fn parse(text: &'a str, limits: &Limits) -> Result<Self> {
        let mut reader = Reader::from_str(text);
        // Exporters write file names without escaping them.
        reader.config_mut().allow_dangling_amp = true;
        let at = |error: Error, offset: usize| error.at(line_name(&line_ends(text), offset));
        let mut open: Vec<Element> = Vec::new();
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event().map_err(|error| at(malformed(error), reader.error_position() as usize))?;
            let end = reader.buffer_position() as usize;
            let closed = match event {
                Event::Start(tag) => {
                    if open.len() >= limits.depth.saturating_add(LEVELS_AROUND_NODES) {
                        return Err(at(Error::too_deep(limits), start));
                    }
                    open.push(new_element(text, &tag, start..end).map_err(|error| at(error, start))?);
                    None
                }
                Event::Empty(tag) => Some(new_element(text, &tag, start..end).map_err(|error| at(error, start))?),
                Event::End(_) => open.pop(),
                Event::Eof => {
                    return Err(match open.last() {
                        Some(element) => {
                            let message = format!("the file ends inside <{}>", excerpt(element.name));
                            at(Error::invalid(message), element.span.start)
                        }
                        None => Error::invalid("there is no XML element"),
                    });
                }
                other => {
                    if let (Some(element), Some(text)) = (open.last_mut(), text_of(other)) {
                        element.add_text(text);
                    }
                    None
                }
            };
            let Some(mut element) = closed else { continue };
            element.span.end = end;
            element.inside.end = start.max(element.inside.start);
            match open.last_mut() {
                Some(parent) => parent.children.push(element),
                None => return Ok(Self { text, root: element, line_ends: OnceLock::new() }),
            }
        }
    }

    /// Where `element` starts, for a message: "line 12".
    pub fn place(&self, element: &Element) -> String {
        line_name(self.line_ends.get_or_init(|| line_ends(self.text)), element.span.start)
    }
}

/// The name of the first element in `start`, which may be only the start of a file.
pub fn root_name(start: &str) -> Option<String> {
    let mut reader = Reader::from_str(start);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => return Some(tag.name().into_inner().to_owned()),
            Event::Eof => return None,
            _ => {}
        }
    }
}

/// The element of a start tag that has this `span` in `text`.
fn new_element<'a>(text: &'a str, tag: &BytesStart, span: Range<usize>) -> Result<Element<'a>> {
    let name_length = tag.name().into_inner().len();
    // The tag lends its text only for as long as it lives itself.
    let content = text.get(span.start + 1..).and_then(|rest| rest.get(..name_length + tag.attributes_raw().len()));
    let content = content.filter(|it| it.is_char_boundary(name_length)).ok_or_else(|| malformed("a tag is damaged"))?;
    let mut attributes = Vec::new();
    for attribute in Attributes::new(content, name_length).with_checks(false) {
        let attribute = attribute.map_err(malformed)?;
        // A value with a bare ampersand or an unknown entity stays as it is written.
        let value = attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value);
        attributes.push((attribute.key.into_inner(), value));
    }
    let name = &content[..name_length];
    Ok(Element { name, attributes, children: Vec::new(), text: Cow::Borrowed(""), inside: span.end..span.end, span })
}

/// What an event adds to the text of the element that it is in.
fn text_of(event: Event<'_>) -> Option<Cow<'_, str>> {
    match event {
        Event::Text(text) => Some(text.into_inner()).filter(|text| !text.trim_start().is_empty()),
        Event::CData(text) => Some(text.into_inner()),
        Event::GeneralRef(reference) => Some(resolve(reference).into()),
        _ => None,
    }
}

/// The character of a reference such as `&amp;`. Any other entity stays as it is written.
fn resolve(reference: BytesRef) -> String {
    let written = format!("&{};", reference.into_inner());
    quick_xml::escape::unescape(&written).map(Cow::into_owned).unwrap_or(written)
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the XML is malformed: {}", crate::text::path_excerpt(&cause.to_string())))
}

fn line_ends(text: &str) -> Vec<usize> {
    let bytes = text.as_bytes();
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
    ends.filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n')).collect()
}

fn line_name(line_ends: &[usize], offset: usize) -> String {
    format!("line {}", line_ends.partition_point(|&end| end < offset) + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Document<'_>> {
        Document::parse(text, &Limits::default())
    }

    #[test]
    fn elements_know_their_text_and_their_line() {
        let text = "junk <?xml version='1.0'?>\r\n<a k='1 &lt; 2'>\r<!-- c -->\n <b>R&amp;D<![CDATA[<]]></b><c/></a>";
        let document = parse(text).unwrap();
        let b = document.root.child("b").unwrap();
        assert_eq!(document.root.attribute("k"), Some("1 < 2"));
        assert_eq!((&b.text[..], &document.place(b)[..]), ("R&D<", "line 4"));
        assert_eq!(&text[document.root.children[1].span.clone()], "<c/>");
        assert_eq!(root_name(text).as_deref(), Some("a"));
    }

    #[test]
    fn entities_are_not_expanded() {
        let text = "<!DOCTYPE a [<!ENTITY e SYSTEM 'secret.txt'><!ENTITY f 'x'>]><a k='&f;'>&e;</a>";
        let document = parse(text).unwrap();
        assert_eq!((&document.root.text[..], document.root.attribute("k")), ("&e;", Some("&f;")));
    }

    #[test]
    fn damage_is_named_with_its_line() {
        let message = |text: &str| parse(text).err().unwrap().to_string();
        assert_eq!(message("<a>\n<b>"), "line 2: the file ends inside <b>");
        assert!(message("<a>\n\n</b>").starts_with("line 3: the XML is malformed"));
        assert!(message(&"<a>".repeat(100_000)).contains("past the limit"));
    }
}
