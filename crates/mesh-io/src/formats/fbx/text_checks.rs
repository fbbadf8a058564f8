//! Checks a text FBX for damage that `ufbx` would accept without a word.

use crate::cursor::{Cursor, Scalar};
use crate::text::DECIMAL_COMMA_HINT;
use crate::{Error, Result};

/// `ufbx` takes a NUL for the end of the file. One in a comment or after the last statement becomes
/// a space, and any other is an error.
pub fn blank_out_nuls(text: &mut [u8]) -> Result<()> {
    let end = text.iter().rposition(|&byte| byte > b' ').unwrap_or(0);
    let mut line = 1;
    let mut in_string = false;
    let mut in_comment = false;
    for (at, byte) in text.iter_mut().enumerate() {
        match *byte {
            b'\n' | b'\r' => {
                in_string = false;
                in_comment = false;
            }
            b'"' => in_string = !in_string,
            b';' => in_comment |= !in_string,
            0 if in_comment || at > end => *byte = b' ',
            // A crash while saving can leave part of a file as zeros.
            0 => {
                return Err(
                    Error::invalid("there is a NUL byte outside a comment; export it again").at(format!("line {line}"))
                );
            }
            _ => {}
        }
        line += usize::from(*byte == b'\n');
    }
    Ok(())
}

/// Checks that every block is closed and that no array is longer than it declares. `ufbx` would
/// accept half a file, and would misread an array whose numbers have decimal commas.
pub fn check_blocks(bytes: &[u8]) -> Result<()> {
    /// Room for the longest count after a `*`.
    const MAX_COUNT_BYTES: usize = 24;
    let mut cursor = Cursor::new(bytes);
    let mut depth = 0usize;
    let mut declared = None;
    let mut commas = 0;
    while !cursor.rest().is_empty() {
        cursor.start_row();
        let line = cursor.line();
        let mut in_string = false;
        for (at, &byte) in line.iter().enumerate() {
            match byte {
                b'"' => in_string = !in_string,
                _ if in_string => {}
                b',' => commas += 1,
                b';' => break,
                b'*' => {
                    declared =
                        Cursor::new(&line[at + 1..line.len().min(at + MAX_COUNT_BYTES)]).count(Scalar::I32, "").ok();
                    commas = 0;
                }
                b'{' => depth += 1,
                b'}' => {
                    depth = depth.saturating_sub(1);
                    // A comma may follow the last number.
                    if let Some(declared) = declared.take().filter(|&declared| commas > declared) {
                        return Err(
                            cursor.invalid(format!("an array of {declared} has more numbers{DECIMAL_COMMA_HINT}"))
                        );
                    }
                }
                _ => {}
            }
        }
    }
    if depth > 0 { Err(cursor.expected("the '}' that closes a block", &[])) } else { Ok(()) }
}
