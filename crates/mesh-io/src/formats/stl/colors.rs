//! The two conventions for storing a 15-bit colour in the attribute bytes of a binary facet.

use glam::{Vec3, Vec4};

const TOP_BIT: u16 = 1 << 15;
/// The largest value of a 5-bit channel.
const FULL: f32 = 31.0;

#[derive(Clone, Copy)]
pub enum Convention {
    /// Materialise Magics. The header names a default colour. Red is in the lowest bits, and the
    /// top bit selects the default.
    Magics {
        default: Vec4,
        /// Whether every facet's bits are zero. Many writers do that and mean the default colour,
        /// not black.
        is_blank: bool,
    },
    /// VisCAM and SolidView. Blue is in the lowest bits, and the top bit says that there is a
    /// colour.
    VisCam,
}

impl Convention {
    pub fn of(header: &[u8], attributes: &[u16]) -> Option<Self> {
        let named = memchr::memmem::find(header, b"COLOR=").and_then(|at| header[at + 6..].first_chunk::<3>());
        match named.map(|bytes| (Vec3::from(bytes.map(f32::from)) / 255.0).extend(1.0)) {
            Some(default) => Some(Self::Magics { default, is_blank: attributes.iter().all(|&bits| bits == 0) }),
            None => attributes.iter().any(|bits| bits & TOP_BIT != 0).then_some(Self::VisCam),
        }
    }

    /// The bit positions of red, green and blue.
    fn shifts(self) -> [u16; 3] {
        match self {
            Self::Magics { .. } => [0, 5, 10],
            Self::VisCam => [10, 5, 0],
        }
    }

    pub fn decode(self, bits: u16) -> Vec4 {
        match self {
            Self::Magics { default, is_blank } if is_blank || bits & TOP_BIT != 0 => default,
            Self::VisCam if bits & TOP_BIT == 0 => Vec4::ONE,
            _ => Vec3::from(self.shifts().map(|shift| f32::from(bits >> shift & 31) / FULL)).extend(1.0),
        }
    }

    pub fn encode(self, color: Vec4) -> u16 {
        let levels = (color.truncate().clamp(Vec3::ZERO, Vec3::ONE) * FULL).round().to_array();
        let bits = levels.into_iter().zip(self.shifts()).fold(0, |bits, (level, shift)| bits | (level as u16) << shift);
        match self {
            Self::Magics { default, is_blank: true } if color == default => 0,
            Self::Magics { default, .. } if color == default => TOP_BIT,
            Self::Magics { .. } => bits,
            Self::VisCam => bits | TOP_BIT,
        }
    }
}
