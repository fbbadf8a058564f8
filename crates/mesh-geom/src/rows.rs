//! Arrays of any type seen as rows of bytes, so that equal vertices can be found.

use bytemuck::Pod;

/// The bits of -0 as an `f32`.
const NEGATIVE_ZERO: u32 = 1 << 31;

/// A vertex attribute stream seen as rows of bytes, for hashing and comparing. In rows of floats, -0 equals 0.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    bytes: &'a [u8],
    size: usize,
    floats: bool,
}

impl<'a> Rows<'a> {
    /// A stream with one value, made of `f32`, in each row.
    pub fn of_floats<T: Pod>(values: &'a [T]) -> Self {
        Self { bytes: bytemuck::cast_slice(values), size: size_of::<T>(), floats: true }
    }

    /// A stream of indices, one in each row.
    pub fn of_indices(values: &'a [u32]) -> Self {
        Self::of_bits(values)
    }

    /// A stream with one value in each row, which is compared bit for bit.
    pub fn of_bits<T: Pod>(values: &'a [T]) -> Self {
        Self { floats: false, ..Self::of_floats(values) }
    }

    /// Rows of `size` bytes each, which are compared bit for bit.
    pub fn of_bytes(bytes: &'a [u8], size: usize) -> Self {
        Self { bytes, size, floats: false }
    }

    /// Rows of `width` floats each.
    pub fn of_wide_floats(values: &'a [f32], width: usize) -> Self {
        Self { size: width * size_of::<f32>(), ..Self::of_floats(values) }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.bytes.len() / self.size
    }

    /// Bytes in one row.
    pub fn size(&self) -> usize {
        self.size
    }

    fn row(&self, row: usize) -> &'a [u8] {
        &self.bytes[row * self.size..][..self.size]
    }

    /// The words of a row of floats, with -0 as 0.
    fn words(&self, row: usize) -> impl Iterator<Item = u32> + 'a {
        let words = self.row(row).as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word));
        words.map(|word| if word == NEGATIVE_ZERO { 0 } else { word })
    }

    pub(crate) fn equal(&self, a: usize, b: usize) -> bool {
        if self.floats { self.words(a).eq(self.words(b)) } else { self.row(a) == self.row(b) }
    }

    pub(crate) fn hash(&self, row: usize, seed: u64) -> u64 {
        if self.floats {
            self.words(row).fold(seed, crate::dedup::mix)
        } else {
            self.row(row).iter().fold(seed, |hash, &byte| crate::dedup::mix(hash, byte.into()))
        }
    }
}
