//! The digits of normals and UVs that 32-bit floats lack, kept so that a file's own format can write them back.

use std::sync::OnceLock;

use foldhash::HashMap;
use glam::{DVec3, Vec3};

/// Normals or UVs as 32-bit floats, each paired with the 64-bit numbers from the file. A UV's third
/// number is 0.
#[derive(Default)]
pub struct ExtraDigits {
    rounded: Vec<Vec3>,
    stored: Vec<DVec3>,
    /// The row of each rounded value. Built only if an edit has reordered the rows.
    by_value: OnceLock<HashMap<[u32; 3], usize>>,
}

impl ExtraDigits {
    pub fn new(rounded: Vec<Vec3>, stored: Vec<DVec3>) -> Self {
        Self { rounded, stored, by_value: OnceLock::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.stored.is_empty()
    }

    /// The file's numbers for `value`, looked for at `row` first. `None` if the value did not come
    /// from the file.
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
