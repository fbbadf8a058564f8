//! Rounds values so that they take fewer bytes in a file.

/// How a file stores values, which decides what rounding is of use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    /// As 32-bit floats, where rounding saves nothing.
    Floats,
    /// In the types of glTF without extensions: UVs, colours, skin weights and rotations may be integers.
    Plain,
    /// With meshopt's compression and filters, where each bit that is rounded away saves space.
    #[default]
    Filtered,
}

/// The multiples of a power of two. Those are exact as floats and need no scale to be stored with them, and whole
/// numbers stay whole, so that tiles and modular parts still meet.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    /// It is 0 for a grid that holds every float.
    step: f64,
}

impl Grid {
    /// The coarsest grid whose step is no more than `step`.
    pub fn no_coarser_than(step: f64) -> Self {
        Self { step: if step.is_normal() && step > 0.0 { libm::ldexp(0.5, libm::frexp(step).1) } else { 0.0 } }
    }

    pub fn round(self, value: f64) -> f32 {
        // Adding zero turns -0 into 0, so that equal values have equal bytes.
        let rounded = ((value / self.step).round() * self.step + 0.0) as f32;
        if rounded.is_finite() { rounded } else { value as f32 }
    }
}

#[test]
fn a_grid_has_the_next_lower_power_of_two_for_a_step() {
    assert_eq!([0.25, 0.49, 3.0].map(|step| Grid::no_coarser_than(step).round(5.2)), [5.25, 5.25, 6.0]);
    assert_eq!([0.0, f64::NAN, f64::INFINITY].map(|step| Grid::no_coarser_than(step).round(5.2)), [5.2; 3]);
}
