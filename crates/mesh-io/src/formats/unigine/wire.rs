//! UNIGINE's primitive encodings: variable-length integers, counted arrays, names and LZ4 blocks.

use bytemuck::Pod;

use super::record::{Blob, Name};
use crate::Result;
use crate::binary::{Append, Reader};
use crate::budget::Budget;

/// LZ4 data unpacks to at most this many times its size.
const LZ4_MAX_RATIO: usize = 255;

/// Indices, frames and colours take up to this many times more bytes in the scene than in an
/// unpacked block.
const MAX_WIDENING: usize = 4;

/// Reads UNIGINE's encodings.
pub trait ReadWire {
    /// A signed integer of one to five bytes. Bit 7 of each byte says that another follows, and bit 6
    /// of the first is the sign.
    fn int(&mut self, what: &str) -> Result<i64>;
    /// An [`int`](Self::int) that must not be negative.
    fn size(&mut self, what: &str) -> Result<usize>;
    /// A count of the items that follow, each at least `min_size` bytes long.
    fn count(&mut self, min_size: usize, what: &str) -> Result<usize>;
    /// A count, and that many values.
    fn counted<T: Pod>(&mut self, what: &str) -> Result<Vec<T>>;
    /// As [`count`](Self::count), stored in four bytes.
    fn long_count(&mut self, min_size: usize, what: &str) -> Result<usize>;
    /// A four-byte count, and that many values.
    fn long_counted<T: Pod>(&mut self, what: &str) -> Result<Vec<T>>;
    /// A block that is still compressed. Its unpacked size is charged to `budget`.
    fn blob(&mut self, budget: &Budget) -> Result<Blob>;

    fn name(&mut self) -> Result<Name> {
        self.counted("the length of a name")
    }

    fn long_name(&mut self) -> Result<Name> {
        self.long_counted("the length of a name")
    }
}

impl ReadWire for Reader<'_> {
    fn int(&mut self, what: &str) -> Result<i64> {
        let first: u8 = self.value(what)?;
        let mut magnitude = i64::from(first & 0x3f);
        let mut byte = first;
        let mut shift = 6;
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

    fn size(&mut self, what: &str) -> Result<usize> {
        let value = self.int(what)?;
        u32::try_from(value).map(|size| size as usize).map_err(|_| self.error(format!("{what} cannot be {value}")))
    }

    fn count(&mut self, min_size: usize, what: &str) -> Result<usize> {
        let count = self.size(what)?;
        self.require_room(count, min_size, what)?;
        Ok(count)
    }

    fn counted<T: Pod>(&mut self, what: &str) -> Result<Vec<T>> {
        let count = self.count(size_of::<T>(), what)?;
        self.array(count, what)
    }

    fn long_count(&mut self, min_size: usize, what: &str) -> Result<usize> {
        let count: i32 = self.value(what)?;
        let count = usize::try_from(count).map_err(|_| self.error(format!("{what} cannot be {count}")))?;
        self.require_room(count, min_size, what)?;
        Ok(count)
    }

    fn long_counted<T: Pod>(&mut self, what: &str) -> Result<Vec<T>> {
        let count = self.long_count(size_of::<T>(), what)?;
        self.array(count, what)
    }

    fn blob(&mut self, budget: &Budget) -> Result<Blob> {
        let [raw_size, stored_size] = self.value::<[u64; 2]>("a block header")?.map(|size| size as usize);
        if raw_size / LZ4_MAX_RATIO > stored_size {
            return Err(self.error(format!("a block of {stored_size} bytes cannot unpack to {raw_size}")));
        }
        let stored = self.take(stored_size, "a block")?;
        budget.spend(raw_size, MAX_WIDENING).map_err(|error| error.at(self.place()))?;
        Ok(Blob { raw_size, stored: stored.to_vec().into() })
    }
}

/// Writes the encodings that [`ReadWire`] reads.
pub trait AppendWire: Append {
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

impl AppendWire for Vec<u8> {
    fn int(&mut self, value: i64) {
        let magnitude = value.unsigned_abs();
        // The engine switches to the next length one value early, so 63 takes two bytes.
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
            assert_eq!(Reader::new(expected).int("").unwrap(), value);
        }
    }
}
