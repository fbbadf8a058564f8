//! The primitive encodings.

use bytemuck::Pod;

use super::record::{Blob, Name};
use crate::budget::Budget;
use crate::{Error, Result};

/// LZ4 cannot expand by more than this.
const LZ4_MOST_GROWTH: usize = 255;

/// The scene holds indices, frames and colours in up to this many times the bytes that a block does.
const MOST_WIDENING: usize = 4;

/// Reads from bytes, and knows where it is for errors.
pub struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
    /// Where in the file the blob starts that `bytes` were unpacked from.
    blob_start: Option<usize>,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0, blob_start: None }
    }

    pub fn in_blob(bytes: &'a [u8], blob_start: usize) -> Self {
        Self { bytes, at: 0, blob_start: Some(blob_start) }
    }

    pub fn position(&self) -> usize {
        self.at
    }

    pub fn left(&self) -> usize {
        self.bytes.len() - self.at
    }

    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.bytes[start..self.at]
    }

    pub fn place(&self) -> String {
        match self.blob_start {
            Some(start) => format!("byte {} of the block at byte {start}", self.at),
            None => format!("byte {}", self.at),
        }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::invalid(message).at(self.place())
    }

    pub fn take(&mut self, length: usize, what: &str) -> Result<&'a [u8]> {
        if length > self.left() {
            return Err(
                self.error(format!("the data is cut short: {what} takes {length} bytes, and {} are left", self.left()))
            );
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

    pub fn int(&mut self, what: &str) -> Result<i64> {
        let first: u8 = self.value(what)?;
        let (mut magnitude, mut byte, mut shift) = (i64::from(first & 0x3f), first, 6);
        while byte & 0x80 != 0 {
            if shift > 27 {
                return Err(self.error(format!("{what} is longer than five bytes")));
            }
            byte = self.value(what)?;
            magnitude |= i64::from(byte & 0x7f) << shift;
            shift += 7;
        }
        Ok(if first & 0x40 != 0 { -magnitude } else { magnitude })
    }

    pub fn size(&mut self, what: &str) -> Result<usize> {
        let value = self.int(what)?;
        u32::try_from(value).map(|size| size as usize).map_err(|_| self.error(format!("{what} cannot be {value}")))
    }

    /// A count of things that follow, each at least `least_size` bytes long.
    pub fn count(&mut self, least_size: usize, what: &str) -> Result<usize> {
        let count = self.size(what)?;
        self.require_room(count, least_size, what)?;
        Ok(count)
    }

    pub fn require_room(&self, count: usize, least_size: usize, what: &str) -> Result<()> {
        if count.saturating_mul(least_size) > self.left() {
            return Err(self.error(format!("{what} is {count}, but only {} bytes are left", self.left())));
        }
        Ok(())
    }

    /// A count, and that many values.
    pub fn counted<T: Pod>(&mut self, what: &str) -> Result<Vec<T>> {
        let count = self.count(size_of::<T>(), what)?;
        self.array(count, what)
    }

    pub fn name(&mut self) -> Result<Name> {
        self.counted("the length of a name")
    }

    /// As [`count`](Self::count), stored in four bytes.
    pub fn long_count(&mut self, least_size: usize, what: &str) -> Result<usize> {
        let count: i32 = self.value(what)?;
        let count = usize::try_from(count).map_err(|_| self.error(format!("{what} cannot be {count}")))?;
        self.require_room(count, least_size, what)?;
        Ok(count)
    }

    pub fn long_counted<T: Pod>(&mut self, what: &str) -> Result<Vec<T>> {
        let count = self.long_count(size_of::<T>(), what)?;
        self.array(count, what)
    }

    pub fn long_name(&mut self) -> Result<Name> {
        self.long_counted("the length of a name")
    }

    pub fn blob(&mut self, budget: &Budget) -> Result<Blob> {
        let [raw_size, stored_size] = self.value::<[u64; 2]>("a block header")?.map(|size| size as usize);
        if raw_size / LZ4_MOST_GROWTH > stored_size {
            return Err(self.error(format!("a block of {stored_size} bytes cannot unpack to {raw_size}")));
        }
        let stored = self.take(stored_size, "a block")?;
        budget.spend(raw_size, MOST_WIDENING).map_err(|error| error.at(self.place()))?;
        Ok(Blob { raw_size, stored: stored.to_vec().into() })
    }
}

/// Appends to bytes.
pub trait Put {
    fn value<T: Pod>(&mut self, value: T);
    fn array<T: Pod>(&mut self, values: &[T]);
    fn int(&mut self, value: i64);

    fn count(&mut self, count: usize) {
        self.int(count as i64);
    }

    fn counted<T: Pod>(&mut self, values: &[T]) {
        self.count(values.len());
        self.array(values);
    }

    fn long_count(&mut self, count: usize) {
        self.value(count as i32);
    }

    fn long_counted<T: Pod>(&mut self, values: &[T]) {
        self.long_count(values.len());
        self.array(values);
    }

    fn blob(&mut self, blob: &Blob) {
        self.value([blob.raw_size as u64, blob.stored.len() as u64]);
        self.array(&blob.stored);
    }
}

impl Put for Vec<u8> {
    fn value<T: Pod>(&mut self, value: T) {
        self.extend_from_slice(bytemuck::bytes_of(&value));
    }

    fn array<T: Pod>(&mut self, values: &[T]) {
        self.extend_from_slice(bytemuck::cast_slice(values));
    }

    fn int(&mut self, value: i64) {
        let magnitude = value.unsigned_abs();
        // The engine takes the next length one value early, so 63 has two bytes.
        let more_after = |bits: u32| if bits < 34 && magnitude + 1 >= 1 << bits { 0x80 } else { 0 };
        self.push(more_after(6) | u8::from(value < 0) << 6 | (magnitude & 0x3f) as u8);
        let mut shift = 6;
        while more_after(shift) != 0 {
            self.push(more_after(shift + 7) | (magnitude >> shift & 0x7f) as u8);
            shift += 7;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ints_are_as_the_engine_writes_them() {
        let known: [(i64, &[u8]); 6] = [
            (62, &[0x3e]),
            (258, &[0x82, 0x04]),
            (-1, &[0x41]),
            (63, &[0xbf, 0x00]),
            (8190, &[0xbe, 0x7f]),
            (8191, &[0xbf, 0xff, 0x00]),
        ];
        for (value, expected) in known {
            let mut bytes = Vec::new();
            bytes.int(value);
            assert_eq!(bytes, expected);
            assert_eq!(Cursor::new(expected).int("").unwrap(), value);
        }
    }
}
