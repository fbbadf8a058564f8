//! Bounds-checked reading, and writing, of little-endian binary data.

use bytemuck::Pod;

use crate::{Error, Result};

/// A position in binary data. Methods take `what`, a description of the expected value, for their error message.
///
/// Every read is checked against the end of the data before anything is allocated.
pub struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
    /// The file offset of the compressed block that `bytes` were unpacked from.
    block_start: Option<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0, block_start: None }
    }

    /// A reader for `bytes` that were unpacked from the block at file offset `block_start`.
    pub fn in_block(bytes: &'a [u8], block_start: usize) -> Self {
        Self { bytes, at: 0, block_start: Some(block_start) }
    }

    /// The number of bytes read so far.
    pub fn position(&self) -> usize {
        self.at
    }

    /// The number of bytes not yet read.
    pub fn left(&self) -> usize {
        self.bytes.len() - self.at
    }

    /// The bytes read since the position was `start`.
    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.bytes[start..self.at]
    }

    /// The position, as the place of an error or a warning.
    pub fn place(&self) -> String {
        match self.block_start {
            Some(start) => format!("byte {} of the block at byte {start}", self.at),
            None => format!("byte {}", self.at),
        }
    }

    /// An error for invalid data at the current position.
    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::invalid(message).at(self.place())
    }

    /// Fails with `message` unless `condition` is true.
    pub fn require(&self, condition: bool, message: &str) -> Result<()> {
        if condition { Ok(()) } else { Err(self.error(message)) }
    }

    /// Checks that the remaining bytes can hold `count` items of at least `min_size` bytes.
    pub fn require_room(&self, count: usize, min_size: usize, what: &str) -> Result<()> {
        if count.saturating_mul(min_size) > self.left() {
            return Err(self.error(format!("{what} is {count}, but only {} bytes are left", self.left())));
        }
        Ok(())
    }

    /// The next `length` bytes.
    pub fn take(&mut self, length: usize, what: &str) -> Result<&'a [u8]> {
        let left = self.left();
        if length > left {
            return Err(self.error(format!("the data is cut short: {what} takes {length} bytes, and {left} are left")));
        }
        self.at += length;
        Ok(self.since(self.at - length))
    }

    pub fn value<T: Pod>(&mut self, what: &str) -> Result<T> {
        Ok(bytemuck::pod_read_unaligned(self.take(size_of::<T>(), what)?))
    }

    pub fn array<T: Pod>(&mut self, count: usize, what: &str) -> Result<Vec<T>> {
        Ok(bytemuck::pod_collect_to_vec(self.take(count.saturating_mul(size_of::<T>()), what)?))
    }

    /// `count` unsigned integers of `size` bytes each, where `size` is 1, 2 or 4.
    pub fn unsigned_array(&mut self, count: usize, size: usize, what: &str) -> Result<Vec<u32>> {
        match size {
            1 => Ok(self.take(count, what)?.iter().map(|&value| value.into()).collect()),
            2 => Ok(self.array::<u16>(count, what)?.into_iter().map(u32::from).collect()),
            _ => self.array(count, what),
        }
    }
}

/// Appends values in the layout that [`Reader`] reads.
pub trait Append {
    fn value<T: Pod>(&mut self, value: T);
    fn array<T: Pod>(&mut self, values: &[T]);
}

impl Append for Vec<u8> {
    fn value<T: Pod>(&mut self, value: T) {
        self.extend_from_slice(bytemuck::bytes_of(&value));
    }

    fn array<T: Pod>(&mut self, values: &[T]) {
        self.extend_from_slice(bytemuck::cast_slice(values));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unaligned_values_are_read_as_they_were_appended() {
        let mut bytes = Vec::new();
        bytes.value(7u8);
        bytes.array(&[258u16, 65535]);
        bytes.value(1.5f32);
        let mut reader = Reader::new(&bytes);
        assert_eq!(reader.unsigned_array(1, 1, "a byte").unwrap(), [7]);
        assert_eq!(reader.unsigned_array(2, 2, "two indices").unwrap(), [258, 65535]);
        assert_eq!(reader.value::<f32>("a float").unwrap(), 1.5);
        assert_eq!(reader.left(), 0);
    }

    #[test]
    fn a_count_past_the_end_is_an_error_at_the_current_byte() {
        let mut reader = Reader::in_block(&[0; 6], 40);
        reader.take(2, "a tag").unwrap();
        for count in [2, usize::MAX] {
            let error = reader.array::<u32>(count, "a list").unwrap_err();
            assert_eq!(error.place.as_deref(), Some("byte 2 of the block at byte 40"));
        }
    }
}
