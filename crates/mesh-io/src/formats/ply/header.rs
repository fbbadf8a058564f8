//! The header, which declares each element and its properties.

use crate::cursor::{Cursor, Encoding, Scalar};
use crate::{Result, decode_text};

/// The two names of each number type. The first is the one that is written.
pub const TYPES: [(Scalar, [&str; 2]); 10] = [
    (Scalar::I8, ["char", "int8"]),
    (Scalar::U8, ["uchar", "uint8"]),
    (Scalar::I16, ["short", "int16"]),
    (Scalar::U16, ["ushort", "uint16"]),
    (Scalar::I32, ["int", "int32"]),
    (Scalar::U32, ["uint", "uint32"]),
    (Scalar::I64, ["long", "int64"]),
    (Scalar::U64, ["ulong", "uint64"]),
    (Scalar::F32, ["float", "float32"]),
    (Scalar::F64, ["double", "float64"]),
];

pub struct Property {
    pub name: String,
    pub scalar: Scalar,
    /// For a list property, the type of its length.
    pub length: Option<Scalar>,
}

pub struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

#[derive(Default)]
pub struct Header {
    pub elements: Vec<Element>,
    pub textures: Vec<String>,
    pub comments: Vec<String>,
}

fn scalar(cursor: &mut Cursor) -> Result<Scalar> {
    let word = cursor.word();
    let found = TYPES.iter().find(|(_, names)| names.iter().any(|name| word.eq_ignore_ascii_case(name.as_bytes())));
    found.map(|(scalar, _)| *scalar).ok_or_else(|| cursor.expected("a number type", word))
}

fn name(cursor: &mut Cursor) -> Result<String> {
    match cursor.word() {
        [] => Err(cursor.expected("a name", &[])),
        word => Ok(decode_text(word).into_owned()),
    }
}

/// Parses the header. Leaves the cursor at the first element's data, and set to the file's
/// encoding.
pub fn parse(cursor: &mut Cursor) -> Result<Header> {
    cursor.require("ply")?;
    let ends_lines_with_return = cursor.rest().starts_with(b"\r") && !cursor.rest().starts_with(b"\r\n");
    let mut header = Header::default();
    let mut encoding = None;
    loop {
        cursor.start_row();
        let word = cursor.word();
        match &word.to_ascii_lowercase()[..] {
            b"format" => {
                let word = cursor.word();
                encoding = Some(match &word.to_ascii_lowercase()[..] {
                    b"ascii" => Encoding::Text,
                    b"binary_little_endian" => Encoding::LittleEndian,
                    b"binary_big_endian" => Encoding::BigEndian,
                    _ => return Err(cursor.expected("ascii, binary_little_endian or binary_big_endian", word)),
                });
            }
            b"element" => {
                let name = name(cursor)?;
                let count = cursor.count(Scalar::I32, "the element's count")?;
                header.elements.push(Element { name, count, properties: Vec::new() });
            }
            b"property" => {
                let length = cursor.take("list").then(|| scalar(cursor)).transpose()?;
                let property = Property { length, scalar: scalar(cursor)?, name: name(cursor)? };
                let element = header.elements.last_mut();
                element.ok_or_else(|| cursor.invalid("a property comes before any element"))?.properties.push(property);
            }
            b"end_header" => break,
            b"comment" if cursor.take("TextureFile") => {
                header.textures.push(decode_text(cursor.line()).trim_matches('"').to_owned());
                continue;
            }
            keyword @ (b"comment" | b"obj_info") => {
                header.comments.push(format!("{} {}", decode_text(keyword), decode_text(cursor.line())));
                continue;
            }
            // Some exporters write their name into the header without the `comment` keyword.
            [b'a'..=b'z' | b'#', ..] if header.elements.is_empty() => {
                header.comments.push(format!("comment {} {}", decode_text(word), decode_text(cursor.line())));
                continue;
            }
            _ => return Err(cursor.expected("'element', 'property' or 'end_header'", word)),
        }
        cursor.end_row();
    }
    let encoding = encoding.ok_or_else(|| cursor.invalid("the header has no 'format' line"))?;
    // If lines end with a carriage return alone, a line feed after the last one is the first byte
    // of the data.
    if ends_lines_with_return && cursor.rest().starts_with(b"\r") {
        cursor.leave_row_after(b"\r");
    } else {
        cursor.line();
    }
    cursor.encoding = encoding;
    Ok(header)
}
