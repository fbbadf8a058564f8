//! Cuts a file into blocks of whole statements, and finds line numbers for messages.

use std::ops::Range;

use crate::{Result, Source};

/// Small enough to stay in a core's cache from the read to the parse.
const BLOCK_SIZE: u64 = 1 << 19;

/// Bytes read at a time while looking for the end of a statement.
const WINDOW: usize = 256;

pub fn split(source: &Source) -> Result<Vec<Range<u64>>> {
    let mut blocks = Vec::new();
    let mut start = 0;
    while start < source.size() {
        let end = statement_start_after(source, start + BLOCK_SIZE)?;
        blocks.push(start..end);
        start = end;
    }
    Ok(blocks)
}

/// The start of the first line after `offset` that is not a continuation of the line before.
fn statement_start_after(source: &Source, mut offset: u64) -> Result<u64> {
    // What came before is unknown, so it may have been a backslash.
    let mut may_continue = true;
    while offset < source.size() {
        for &byte in source.slice(offset, WINDOW)?.iter() {
            offset += 1;
            match byte {
                b'\n' | b'\r' if !may_continue => return Ok(offset),
                ..=b' ' => {}
                other => may_continue = other == b'\\',
            }
        }
    }
    Ok(source.size())
}

/// "line N", for the line that holds the byte at `offset`.
pub fn line_at(source: &Source, offset: u64) -> Result<String> {
    let mut line = 1;
    let mut previous = 0;
    for start in (0..offset).step_by(BLOCK_SIZE as usize) {
        for &byte in source.slice(start, BLOCK_SIZE.min(offset - start) as usize)?.iter() {
            line += u64::from(byte == b'\r' || (byte == b'\n' && previous != b'\r'));
            previous = byte;
        }
    }
    Ok(format!("line {line}"))
}
