//! Positions with more digits than 32-bit floats hold, as surveys far from the origin have.

use glam::DVec3;

use crate::{Stream, Surface};

/// What a far model's coordinates are kept to, in its units: a tenth of a millimetre where those are metres.
pub const KEPT_DISTANCE: f64 = 1e-4;

impl Surface {
    /// Whether its 32-bit positions visibly differ from its precise ones, as when it joins a survey to a model at the
    /// origin. A large surface of long edges, such as a building in millimetres, is rounded without being distorted.
    pub fn is_distorted_by_rounding(&self) -> bool {
        /// In the model's units, and as a fraction of the mean length of an edge.
        const LEAST_DISTANCE: f64 = 2e-3;
        const LEAST_FRACTION: f64 = 1e-3;
        if !self.has_precise_positions() || self.triangles().is_empty() {
            return false;
        }
        let mut rounding = 0.0;
        let mut edge_lengths = 0.0;
        for &[a, b, _] in self.triangles() {
            let precise = self.position(a as usize);
            rounding = (precise - self.positions[a as usize].as_dvec3()).abs().max_element().max(rounding);
            edge_lengths += precise.distance(self.position(b as usize));
        }
        rounding > LEAST_DISTANCE.max(LEAST_FRACTION * edge_lengths / self.triangles().len() as f64)
    }

    /// Whether [`precise_positions`](Self::precise_positions) is in use.
    pub fn has_precise_positions(&self) -> bool {
        !self.precise_positions.is_empty()
    }

    /// A position with all the digits that are known of it.
    #[inline]
    pub fn position(&self, row: usize) -> DVec3 {
        let rounded = self.positions[row];
        match self.precise_positions.get(row) {
            Some(&precise) if precise.as_vec3() == rounded => precise,
            _ => rounded.as_dvec3(),
        }
    }

    /// Every [`position`](Self::position).
    pub fn all_positions(&self) -> Stream<DVec3> {
        let mut all = self.precise_positions.clone();
        all.edit().resize(self.positions.len(), DVec3::ZERO);
        all.update(|row, _| self.position(row));
        all
    }

    /// Sets both the precise positions and the rounded ones.
    pub fn set_precise_positions(&mut self, positions: Stream<DVec3>) {
        self.positions = positions.map(|position| position.as_vec3());
        self.precise_positions = positions;
    }

    /// Gives it precise positions, so that moving it rounds nothing.
    pub fn widen_positions(&mut self) {
        if !self.has_precise_positions() {
            self.precise_positions = self.positions.map(|position| position.to_array().map(widen).into());
        }
    }

    /// Adds `offset` to every position, and rounds nothing.
    pub fn shift(&mut self, offset: DVec3) {
        self.widen_positions();
        self.set_precise_positions(self.all_positions().map(|position| position + offset));
        self.stored_bounds = None;
    }
}

/// The short decimal that `value` stands for, so that 0.12 moved by 5,400,000 is written as 5400000.12 and not as
/// 5400000.119999997. A large value is taken as it is, since its short decimal may lie millimetres away.
fn widen(value: f32) -> f64 {
    const SCALES: [f64; 8] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
    let exact = f64::from(value);
    let mut decimals = SCALES.into_iter().map(|scale| (exact * scale).round() / scale);
    let is_faithful = |decimal: &f64| *decimal as f32 == value && (decimal - exact).abs() < KEPT_DISTANCE / 8.0;
    decimals.find(is_faithful).unwrap_or(exact)
}
