//! The order of a tetrahedron's faces, which numbers the *wedges* (face corners) for both the surface and the sidecar.

use std::fmt;
use std::str::FromStr;

/// The number of face corners in one tet.
pub const WEDGES_IN_TET: usize = 12;

/// The three corners of a tet that each of its four face slots holds, in the order of their wedges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FaceOrder([[usize; 3]; 4]);

impl Default for FaceOrder {
    /// Each slot is opposite the corner of its number, and faces out of a tet that is not inverted.
    fn default() -> Self {
        Self([[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]])
    }
}

/// The corner that a face does not have. The four corners add up to 6.
fn left_out(triple: [usize; 3]) -> usize {
    6 - triple.iter().sum::<usize>()
}

impl FaceOrder {
    pub(super) fn left_out_of(&self, slot: usize) -> usize {
        left_out(self.0[slot])
    }

    /// The wedge of the tet and the corner of the tet at each corner of a triangle that faces outward.
    pub(super) fn outward(&self, slot: usize, is_inverted: bool) -> [(usize, usize); 3] {
        let [a, b, c] = self.0[slot];
        let faces_in = is_odd([a, b, c, self.left_out_of(slot)]) == is_inverted;
        (if faces_in { [0, 2, 1] } else { [0, 1, 2] }).map(|corner| (3 * slot + corner, self.0[slot][corner]))
    }
}

/// Whether an odd number of swaps sorts `values`.
pub(super) fn is_odd<T: PartialOrd>([a, b, c, d]: [T; 4]) -> bool {
    (a > b) ^ (a > c) ^ (a > d) ^ (b > c) ^ (b > d) ^ (c > d)
}

impl FromStr for FaceOrder {
    type Err = String;

    /// Twelve corners from 0 to 3; punctuation and spaces between them are ignored.
    fn from_str(text: &str) -> Result<Self, String> {
        let digits = text.chars().filter(|it| !it.is_whitespace() && !",;:/[](){}".contains(*it));
        let corners: Option<Vec<usize>> = digits.map(|digit| Some(digit.to_digit(4)? as usize)).collect();
        let Some(triples) = corners.filter(|corners| corners.len() == WEDGES_IN_TET) else {
            return Err(format!("expected four triples of the corners 0 to 3, such as {}", Self::default()));
        };
        let triples: [[usize; 3]; 4] = std::array::from_fn(|slot| triples.as_chunks().0[slot]);
        for (slot, &[a, b, c]) in triples.iter().enumerate() {
            if a == b || b == c || c == a {
                return Err(format!("the face {a}{b}{c} repeats a corner"));
            }
            if triples[..slot].iter().any(|&earlier| left_out(earlier) == left_out([a, b, c])) {
                return Err(format!("the face {a}{b}{c} is listed twice"));
            }
        }
        Ok(Self(triples))
    }
}

impl fmt::Display for FaceOrder {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.map(|[a, b, c]| format!("{a}{b}{c}")).join(","))
    }
}
