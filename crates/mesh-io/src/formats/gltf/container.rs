//! The two ways to store a document: JSON text, or a GLB of JSON and one buffer.
//!
//! The GLB chunks are located and streamed rather than loaded, so that a large buffer is never in memory twice.

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use super::packed::Json;
use super::views::Binary;
use crate::text::DECIMAL_COMMA_HINT;
use crate::{Error, ErrorKind, Result, Source, decode_text};

const MAGIC: u32 = u32::from_le_bytes(*b"glTF");
const JSON_CHUNK: u32 = u32::from_le_bytes(*b"JSON");
const BINARY_CHUNK: u32 = u32::from_le_bytes(*b"BIN\0");
const HEADER: u64 = 12;
const CHUNK_HEADER: u64 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Container {
    Text,
    Binary,
}

pub struct Opened {
    pub document: Json,
    /// Where a GLB keeps its buffer.
    pub binary: Option<Range<u64>>,
    /// Where each chunk of an unknown kind starts.
    pub unknown_chunks: Vec<u64>,
}

fn words<const N: usize>(source: &Source, offset: u64) -> Result<[u32; N]> {
    bytemuck::try_pod_read_unaligned(&source.slice(offset, 4 * N)?)
        .map_err(|_| Error::invalid("the file ends inside a header").at(format!("byte {offset}")))
}

pub fn open(source: &Source) -> Result<Opened> {
    if !source.slice(0, 4)?.starts_with(b"glTF") {
        return Ok(Opened { document: parse(&source.all()?)?, binary: None, unknown_chunks: Vec::new() });
    }
    let [_, version, length] = words(source, 0)?;
    if version != 2 {
        return Err(
            Error::new(ErrorKind::Unsupported, format!("this is GLB version {version}; 2 is read")).at("byte 4")
        );
    }
    let length = u64::from(length);
    if length > source.size() {
        return Err(Error::invalid(format!("the file is cut short: {} of {length} bytes", source.size())).at("byte 8"));
    }
    let mut document = None;
    let mut binary = None;
    let mut unknown_chunks = Vec::new();
    let mut offset = HEADER;
    while offset + CHUNK_HEADER <= length {
        let [size, kind] = words(source, offset)?;
        let chunk = offset + CHUNK_HEADER..offset + CHUNK_HEADER + u64::from(size);
        if chunk.end > length {
            return Err(
                Error::invalid(format!("a chunk of {size} bytes overruns the file")).at(format!("byte {offset}"))
            );
        }
        match kind {
            JSON_CHUNK if document.is_none() => document = Some(parse(&source.slice(chunk.start, size as usize)?)?),
            BINARY_CHUNK if binary.is_none() => binary = Some(chunk.clone()),
            _ if size > 0 => unknown_chunks.push(offset),
            _ => {}
        }
        offset = chunk.end;
    }
    let document = document.ok_or_else(|| Error::invalid("there is no JSON chunk").at(format!("byte {HEADER}")))?;
    Ok(Opened { document, binary, unknown_chunks })
}

fn parse(bytes: &[u8]) -> Result<Json> {
    let text = decode_text(bytes);
    // Some exporters pad with zeros instead of spaces.
    serde_json::from_str(text.trim_end_matches('\0')).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&message[..], |(cause, _)| cause);
        let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
        let before = line.as_bytes().get(..error.column()).unwrap_or_default();
        // Where it separates members, or where the digits after it start with a zero.
        let has_comma =
            matches!(before, [.., b'0'..=b'9', b',', b'0'..=b'9'] | [.., b'0'..=b'9', b',', b'0', b'0'..=b'9']);
        let hint = if has_comma { DECIMAL_COMMA_HINT } else { "" };
        let refusal = match cause {
            "recursion limit exceeded" => {
                Error::new(ErrorKind::TooLarge, "the JSON nests past the limit of 127 levels")
            }
            _ => Error::invalid(format!("the JSON is broken: {cause}{hint}")),
        };
        refusal.at(format!("line {}, column {}", error.line(), error.column()))
    })
}

/// The largest `byteLength` near the start of a file's JSON, found without parsing it.
pub fn declared_size(path: &Path) -> Option<u64> {
    use std::io::Read;
    const KEY: &[u8] = b"\"byteLength\"";
    const SEARCHED: u64 = 4 << 20;
    let mut file = std::fs::File::open(path).ok()?;
    let mut head = [0u32; 5];
    file.read_exact(bytemuck::cast_slice_mut(&mut head)).ok()?;
    let mut json = Vec::new();
    file.take(if head[0] == MAGIC { SEARCHED.min(head[3].into()) } else { SEARCHED }).read_to_end(&mut json).ok()?;
    let number_after = |at: usize| {
        let rest = json[at + KEY.len()..].iter().skip_while(|byte| byte.is_ascii_whitespace() || **byte == b':');
        rest.take_while(|byte| byte.is_ascii_digit()).take(15).fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'))
    };
    memchr::memmem::find_iter(&json, KEY).map(number_after).max()
}

pub fn write_glb(json: &Json, binary: &Binary, out: &mut dyn Write) -> Result<()> {
    let text_size = json.compact_size()?;
    let padded_size = text_size.next_multiple_of(4);
    let binary_chunk = if binary.size() == 0 { 0 } else { CHUNK_HEADER + binary.size() };
    let length = HEADER + CHUNK_HEADER + padded_size + binary_chunk;
    let length = u32::try_from(length).map_err(|_| {
        Error::new(
            ErrorKind::TooLarge,
            format!("{length} bytes do not fit in a GLB, which holds 4 GiB; write .gltf instead"),
        )
    })?;
    out.write_all(bytemuck::bytes_of(&[MAGIC, 2, length, padded_size as u32, JSON_CHUNK]))?;
    json.print(false, &mut *out)?;
    out.write_all(&b"   "[..(padded_size - text_size) as usize])?;
    if binary.size() > 0 {
        out.write_all(bytemuck::bytes_of(&[binary.size() as u32, BINARY_CHUNK]))?;
        binary.write_to(out)?;
    }
    Ok(())
}
