//! The digits of normals and UVs that 32-bit floats lack, kept so that a file's own format can write them back.

use std::sync::OnceLock;

use foldhash::HashMap;
use glam::{DVec3, Vec3};

/// Rows as the model holds them, each with the numbers that the file had. A UV has 0 for its third number.
#[derive(Default)]
pub struct ExtraDigits {
    rounded: Vec<Vec3>,
    stored: Vec<DVec3>,
    /// Made only if an edit has reordered the rows.
    by_value: OnceLock<HashMap<[u32; 3], usize>>,
}

impl ExtraDigits {
    pub fn new(rounded: Vec<Vec3>, stored: Vec<DVec3>) -> Self {
        Self { rounded, stored, by_value: OnceLock::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.stored.is_empty()
    }

    /// What the file had for `value`, which is likely to be at `row`. `None` if an edit made the value.
    #[inline]
    pub fn find(&self, row: usize, value: Vec3) -> Option<DVec3> {
        if self.is_empty() {
            return None;
        }
        if self.rounded.get(row) == Some(&value) {
            return Some(self.stored[row]);
        }
        let bits = |value: &Vec3| value.to_array().map(f32::to_bits);
        let rows = self.by_value.get_or_init(|| self.rounded.iter().map(bits).zip(0..).collect());
        rows.get(&bits(&value)).map(|&row| self.stored[row])
    }
}
