//! Numbers as short decimal text that is the same on every system.
//!
//! All numbers in a row are rounded to the same decimal place, which depends on the largest. So
//! noise beside a real coordinate becomes 0, and a tiny model keeps its digits.

use std::sync::LazyLock;

/// `POWERS` runs from ten to the minus this up to ten to the plus this.
const MAX_EXPONENT: i32 = f64::MAX_10_EXP;

static POWERS: LazyLock<Vec<f64>> =
    LazyLock::new(|| (-MAX_EXPONENT..=MAX_EXPONENT).map(|power| format!("1e{power}").parse().unwrap_or(1.0)).collect());

/// Nine significant digits identify any 32-bit float.
const MAX_DIGITS: i32 = 9;
/// Many sizes are just under a power of ten through rounding. They count as that power if this
/// factor takes them there.
const DECADE_MARGIN: f64 = 1.07;

/// The decimal exponent of the leading digit of `size`.
fn decade(size: f64) -> i32 {
    POWERS.partition_point(|&power| power <= size * DECADE_MARGIN) as i32 - 1 - MAX_EXPONENT
}

/// The largest finite absolute value in a row.
pub fn magnitude(row: impl IntoIterator<Item = f64>) -> f64 {
    row.into_iter().map(f64::abs).filter(|value| value.is_finite()).fold(0.0, f64::max)
}

/// A number of significant digits.
#[derive(Clone, Copy)]
pub struct Rounding(i32);

impl Rounding {
    pub fn to(digits: u8) -> Self {
        Self(i32::from(digits).clamp(1, MAX_DIGITS))
    }

    /// The numbers of a row as text, rounded relative to its magnitude or to `min_size`, whichever
    /// is larger.
    pub fn text(self, row: &[f64], min_size: f64) -> String {
        let mut text = String::new();
        self.write(&mut text, row, magnitude(row.iter().copied()).max(min_size));
        text.trim_start().to_owned()
    }

    /// Appends each number after a space, rounded to the decimal place at which a number as large
    /// as `size` would be.
    pub fn write(self, out: &mut String, row: &[f64], size: f64) {
        let places = self.0 - 1 - decade(if size > 0.0 { size } else { magnitude(row.iter().copied()) });
        for &value in row {
            out.push(' ');
            match value {
                _ if value.is_nan() => out.push_str("nan"),
                _ if value.is_infinite() => out.push_str(if value > 0.0 { "inf" } else { "-inf" }),
                _ => write_finite(out, value, places),
            }
        }
    }
}

fn write_finite(out: &mut String, value: f64, places: i32) {
    let scaled = |places: i32| (value.abs() * POWERS[(places + MAX_EXPONENT) as usize]).round_ties_even() as u64;
    let mut places = places.clamp(-MAX_EXPONENT, MAX_EXPONENT);
    let mut whole = scaled(places);
    if whole >= 10u64.pow(MAX_DIGITS as u32) {
        places = (MAX_DIGITS - 1 - decade(value.abs())).clamp(-MAX_EXPONENT, places);
        whole = scaled(places);
    }
    if whole == 0 {
        return out.push('0');
    }
    while whole.is_multiple_of(10) {
        whole /= 10;
        places -= 1;
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(whole);
    let zeros = |out: &mut String, count: i32| out.extend(std::iter::repeat_n('0', count as usize));
    out.push_str(if value < 0.0 { "-" } else { "" });
    // By the number of digits before the point. Very small and very large numbers get an exponent.
    match digits.len() as i32 - places {
        before @ (..-6 | 11..) => {
            out.extend([&digits[..1], if digits.len() > 1 { "." } else { "" }, &digits[1..], "e"]);
            out.push_str(itoa::Buffer::new().format(before - 1));
        }
        before @ ..=0 => {
            out.push_str("0.");
            zeros(out, -before);
            out.push_str(digits);
        }
        _ if places <= 0 => {
            out.push_str(digits);
            zeros(out, -places);
        }
        before => out.extend([&digits[..before as usize], ".", &digits[before as usize..]]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_shares_its_last_place() {
        let text = |row: &[f64]| Rounding::to(4).text(row, 0.0);
        assert_eq!(text(&[1.23456, -1e-9, -0.0, 0.0126]), "1.235 0 0 0.013");
        assert_eq!(text(&[1.23456e-30, -2e-31, 1e-40]), "1.235e-30 -2e-31 0");
        assert_eq!(text(&[123456.0, 1e30, f64::NAN, f64::NEG_INFINITY]), "0 1e30 nan -inf");
        assert_eq!(text(&[123456.0, -49.0]), "123500 0");
        assert_eq!([0.99999994, 1.0].map(|size| text(&[size, 0.12345])), ["1 0.123", "1 0.123"]);
        assert_eq!([f64::MAX, 5e-324].map(|value| text(&[value])), ["1.798e308", "0"]);
    }

    #[test]
    fn text_reads_back_to_within_half_of_its_last_place() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let (value, digits) = (f64::from(f32::from_bits(random.u32(..0x7f00_0000))), random.u8(1..=9));
            let read: f64 = Rounding::to(digits).text(&[value], 0.0).parse().unwrap();
            assert!((read - value).abs() <= 0.536 * value * 0.1f64.powi(i32::from(digits) - 1), "{value} {read}");
        }
    }
}
