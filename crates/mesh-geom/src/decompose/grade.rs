//! *Grades* of fit, twelve to a doubling of the error. The search works to a grade, not to the tolerance itself.

use super::model::{EXACT, USUAL_TOLERANCE};

/// The errors up to some limit, and above that of the next finer grade.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Grade(i32);

impl Grade {
    /// Every error that is only rounding.
    pub const EXACT: Self = Self(-75);

    /// The grade that has `error`.
    pub fn of(error: f32) -> Self {
        let mut grade = Self::EXACT;
        while grade.limit() < error {
            grade = grade.coarser();
        }
        grade
    }

    /// The coarsest grade that is all within `tolerance`, which must be finite.
    pub fn within(tolerance: f32) -> Self {
        Self(Self::of(tolerance.next_up()).0 - 1).max(Self::EXACT)
    }

    pub fn coarser(self) -> Self {
        Self(self.0 + 1)
    }

    /// Its largest error. The usual tolerance is just above a limit, so rounding costs it no grade.
    pub fn limit(self) -> f32 {
        (0.9999 * USUAL_TOLERANCE * libm::exp2f(self.0 as f32 / 12.0)).max(EXACT)
    }
}
