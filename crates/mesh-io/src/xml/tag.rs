//! A tree of XML elements that can be edited and written. What is copied from a file and not edited is written back as
//! it was, with its comments and its layout.

use std::fmt::{self, Display};

use super::{Document, Element};

/// Deeper elements are indented no further.
const MAX_INDENT: usize = 32;

#[derive(Clone)]
pub struct Tag {
    pub name: String,
    /// Where it stood in its file; empty for a new one.
    pub place: String,
    attributes: Vec<(String, String)>,
    /// The attributes as the file spelled them, until one changes.
    spelled_attributes: Option<String>,
    content: Vec<Content>,
}

/// A child that follows no text starts a new line.
#[derive(Clone)]
enum Content {
    Child(Tag),
    /// Markup that is written as it is.
    Text(String),
}

impl Tag {
    pub fn new(name: &str) -> Self {
        let name = name.to_owned();
        Self { name, place: String::new(), attributes: Vec::new(), spelled_attributes: None, content: Vec::new() }
    }

    /// A copy of `element` with so many `levels` of children. What lies deeper is kept as text.
    pub fn copy_of(element: &Element, document: &Document, levels: usize) -> Self {
        let text = document.text;
        let start_tag = &text[element.span.start + 1 + element.name.len()..element.inside.start - 1];
        let has_end_tag = element.inside.end < element.span.end;
        let mut content = Vec::new();
        let mut end = element.inside.start;
        for child in element.children.iter().filter(|_| levels > 0) {
            content.push(Content::Text(text[end..child.span.start].to_owned()));
            content.push(Content::Child(Self::copy_of(child, document, levels - 1)));
            end = child.span.end;
        }
        if has_end_tag {
            content.push(Content::Text(text[end..element.inside.end].to_owned()));
        }
        Self {
            name: element.name.to_owned(),
            place: document.place(element),
            attributes: element.attributes.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect(),
            spelled_attributes: Some(start_tag.strip_suffix('/').unwrap_or(start_tag).to_owned()),
            content,
        }
    }

    pub fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| own == key).map(|(_, value)| &value[..])
    }

    pub fn attribute_values(&self) -> impl Iterator<Item = &str> {
        self.attributes.iter().map(|(_, value)| &value[..])
    }

    pub fn set(&mut self, key: &str, value: impl ToString) {
        let value = value.to_string();
        match self.attributes.iter_mut().find(|(own, _)| own == key) {
            Some((_, old)) if *old == value => return,
            Some((_, old)) => *old = value,
            None => self.attributes.push((key.to_owned(), value)),
        }
        self.spelled_attributes = None;
    }

    pub fn unset(&mut self, key: &str) {
        if self.attribute(key).is_some() {
            self.attributes.retain(|(own, _)| own != key);
            self.spelled_attributes = None;
        }
    }

    pub fn with(mut self, key: &str, value: impl ToString) -> Self {
        self.set(key, value);
        self
    }

    pub fn with_numbers<T: ToString>(self, key: &str, numbers: impl IntoIterator<Item = T>) -> Self {
        self.with(key, Vec::from_iter(numbers.into_iter().map(|number| number.to_string())).join(" "))
    }

    pub fn with_children(mut self, children: impl IntoIterator<Item = Tag>) -> Self {
        for child in children {
            self.push(child);
        }
        self
    }

    pub fn children(&self) -> impl Iterator<Item = &Tag> {
        self.content.iter().filter_map(|content| match content {
            Content::Child(child) => Some(child),
            Content::Text(_) => None,
        })
    }

    pub fn children_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Tag> {
        self.children().filter(move |child| child.name == name)
    }

    /// The first child of this name.
    pub fn child(&self, name: &str) -> Option<&Tag> {
        self.children().find(|child| child.name == name)
    }

    /// The first child of this name, which is added if there is none.
    pub fn child_mut(&mut self, name: &str) -> &mut Tag {
        if self.child(name).is_none() {
            self.push(Tag::new(name));
        }
        let found = self.content.iter_mut().find_map(|content| match content {
            Content::Child(child) if child.name == name => Some(child),
            _ => None,
        });
        found.expect("it was there or has been added")
    }

    /// Adds `child` after the others.
    pub fn push(&mut self, child: Tag) {
        let layout = self.content.pop_if(|last| matches!(last, Content::Text(text) if text.trim().is_empty()));
        if matches!(self.content.last(), Some(Content::Text(_))) {
            self.content.push(Content::Text("\n".to_owned()));
        }
        self.content.push(Content::Child(child));
        self.content.extend(layout);
    }

    /// Lets `edit` change each child, and removes those for which it returns false.
    pub fn retain_children(&mut self, mut edit: impl FnMut(&mut Tag) -> bool) {
        for mut content in std::mem::take(&mut self.content) {
            if let Content::Child(child) = &mut content
                && !edit(child)
            {
                self.content.pop_if(|last| matches!(last, Content::Text(text) if text.trim().is_empty()));
            } else {
                self.content.push(content);
            }
        }
    }

    /// Puts `new` in the places of the children called `name`, and any more of them after the last child.
    pub fn replace_children(&mut self, name: &str, new: impl IntoIterator<Item = Tag>) {
        let mut new = new.into_iter().fuse();
        self.retain_children(|old| old.name != name || new.next().map(|new| *old = new).is_some());
        for child in new {
            self.push(child);
        }
    }

    fn write(&self, depth: usize, out: &mut fmt::Formatter) -> fmt::Result {
        let new_line = |depth: usize| format!("\n{}", "  ".repeat(depth.min(MAX_INDENT)));
        write!(out, "<{}", self.name)?;
        match &self.spelled_attributes {
            Some(spelled) => out.write_str(spelled)?,
            None => {
                for (key, value) in &self.attributes {
                    write!(out, " {key}=\"{}\"", escaped(value))?;
                }
            }
        }
        if self.content.is_empty() {
            return out.write_str("/>");
        }
        out.write_str(">")?;
        let mut follows_text = false;
        for content in &self.content {
            match content {
                Content::Text(text) => out.write_str(text)?,
                Content::Child(child) => {
                    if !follows_text {
                        out.write_str(&new_line(depth + 1))?;
                    }
                    child.write(depth + 1, out)?;
                }
            }
            follows_text = matches!(content, Content::Text(_));
        }
        if !follows_text {
            out.write_str(&new_line(depth))?;
        }
        write!(out, "</{}>", self.name)
    }
}

impl Display for Tag {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.write(0, out)
    }
}

/// `text` as the value of an XML attribute.
pub fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '&' | '<' | '>' | '"' => format!("&#{};", character as u32),
        _ if character.is_control() => "_".to_owned(),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_edited_changes() {
        let text = "<a  k = '1'>\n\t<!-- why -->\n\t<b x='1' /><c></c>\n\t<d><e>deep</e></d>\n</a>";
        let document = Document::parse(text, &Default::default()).unwrap();
        let mut tag = Tag::copy_of(&document.root, &document, 1);
        tag.set("k", 1);
        assert_eq!(tag.to_string(), text);

        tag.child_mut("b").set("y", "<");
        tag.replace_children("d", []);
        tag.push(Tag::new("f"));
        assert_eq!(tag.to_string(), "<a  k = '1'>\n\t<!-- why -->\n\t<b x=\"1\" y=\"&#60;\"/><c></c>\n  <f/>\n</a>");
    }
}
