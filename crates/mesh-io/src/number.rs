//! Fast and exact parsing and printing of numbers in text formats.

const POWERS_OF_TEN: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// The most decimal places that are handled in 128-bit fixed-point arithmetic.
const MAX_PLACES: u32 = 36;
/// `f64` holds every integer of this many digits exactly.
const MAX_EXACT_DIGITS: usize = 15;

/// The character `0` in each byte of a 64-bit word.
const ASCII_ZEROS: u64 = 0x3030_3030_3030_3030;

/// A plain decimal of at most 15 digits, which `f64` holds exactly: `digits / 10^places`.
#[derive(Clone, Copy)]
pub struct Short {
    pub digits: f64,
    pub places: usize,
}

impl Short {
    /// Reads a number at `*at` and moves past it. `None`, without moving, if it has an exponent or
    /// too many digits.
    #[inline(always)]
    pub fn scan(text: &[u8], at: &mut usize) -> Option<Self> {
        let negative = text.get(*at) == Some(&b'-');
        let start = *at + usize::from(negative);
        let mut end = start;
        let mut digits = 0;
        scan_digits(text, &mut end, &mut digits);
        let whole = end - start;
        let mut places = 0;
        if text.get(end) == Some(&b'.') {
            end += 1;
            scan_digits(text, &mut end, &mut digits);
            places = end - start - whole - 1;
        }
        if !(1..=MAX_EXACT_DIGITS).contains(&(whole + places)) || text.get(end).is_some_and(|&byte| byte > b' ') {
            return None;
        }
        *at = end;
        let magnitude = digits as i64 as f64;
        Some(Self { digits: f64::from_bits(magnitude.to_bits() | u64::from(negative) << 63), places })
    }

    /// The nearest `f64`. `places` is at most 15, and the mask only removes a bounds check.
    #[inline(always)]
    pub fn value(self) -> f64 {
        self.digits / POWERS_OF_TEN[self.places & 15]
    }

    /// One minus the number, rounded only once.
    #[inline(always)]
    pub fn complement(self) -> f64 {
        Self { digits: POWERS_OF_TEN[self.places & 15] - self.digits, ..self }.value()
    }
}

/// Appends the decimal digits at `*at` to `value`, and moves past them. `value` wraps on overflow.
#[inline(always)]
pub fn scan_digits(text: &[u8], at: &mut usize, value: &mut u64) {
    const SCALES: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    // Eight bytes at a time, since a loop over single digits ends at an unpredictable place.
    while let Some(&word) = text.get(*at..).and_then(|rest| rest.first_chunk()) {
        let word = u64::from_le_bytes(word) ^ ASCII_ZEROS;
        // Adding 0x76 sets the top bit of each byte that is above 9.
        let non_digits = (word.wrapping_add(0x7676_7676_7676_7676) | word) & 0x8080_8080_8080_8080;
        let count = (non_digits.trailing_zeros() / 8) as usize;
        if count == 0 {
            return;
        }
        // Each multiplication joins neighbouring groups of digits: the factors are `10 << 8 | 1`,
        // `100 << 16 | 1` and `10_000 << 32 | 1`.
        let word = word << (64 - 8 * count);
        let pairs = (word.wrapping_mul(2561) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(6_553_601) >> 16) & 0x0000_ffff_0000_ffff;
        *value = value.wrapping_mul(SCALES[count]).wrapping_add(fours.wrapping_mul(42_949_672_960_001) >> 32);
        *at += count;
        if count < 8 {
            return;
        }
    }
    while let Some(digit) = text.get(*at).filter(|byte| byte.is_ascii_digit()) {
        *value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
        *at += 1;
    }
}

/// Whether `value` lies exactly halfway between two `f32`s, so that rounding text to `f64` and then
/// to `f32` may give the wrong one. The test is on the 29 mantissa bits that `f32` lacks.
#[inline(always)]
pub fn is_tie(value: f64) -> bool {
    value.to_bits() & 0x1fff_ffff == 0x1000_0000
}

/// Parses any number. The spellings that C libraries use for infinity and NaN, such as `1.#IND`,
/// give NaN.
pub fn parse(token: &[u8]) -> Option<f64> {
    let not_finite = || {
        let lowered = String::from_utf8_lossy(token).to_ascii_lowercase();
        ["#ind", "#inf", "#qnan", "#snan", "nan("].iter().any(|form| lowered.contains(form))
    };
    fast_float2::parse(token).ok().or_else(|| not_finite().then_some(f64::NAN))
}

/// Parses a number exactly, as an integer and a count of decimal places.
fn to_fixed_point(token: &[u8]) -> Option<(i128, u32)> {
    let text = std::str::from_utf8(token).ok()?;
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits: i128 = [whole, fraction].concat().parse().ok()?;
    let places = i64::try_from(fraction.len()).ok()?.checked_sub(exponent.parse().ok()?)?;
    match u32::try_from(places) {
        Ok(places) => (places <= MAX_PLACES).then_some((digits, places)),
        Err(_) => Some((digits.checked_mul(10i128.checked_pow(u32::try_from(places.unsigned_abs()).ok()?)?)?, 0)),
    }
}

/// Whether the shortest text of the `f32` nearest to `value` reads back as `value`.
pub fn survives_as_text(value: f64) -> bool {
    fast_float2::parse(zmij::Buffer::new().format(value as f32)).is_ok_and(|read: f64| read == value)
}

/// Appends one minus `token`, worked out in decimal. Returns false if that takes too many digits.
pub fn write_complement(out: &mut Vec<u8>, token: &[u8]) -> bool {
    let Some((digits, places)) = to_fixed_point(token) else { return false };
    let Some(result) = 10i128.pow(places).checked_sub(digits) else { return false };
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(result.unsigned_abs()).as_bytes();
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places as usize));
    out.extend_from_slice(if result < 0 { b"-" } else { b"" });
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if let Some(last) = fraction.iter().rposition(|&digit| digit != b'0') {
        out.push(b'.');
        out.resize(out.len() + places as usize - fraction.len(), b'0');
        out.extend_from_slice(&fraction[..=last]);
    }
    true
}

/// Appends an integer in decimal.
#[inline(always)]
pub fn write_whole(out: &mut Vec<u8>, value: u32) {
    if value >= 100_000_000 {
        return out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
    }
    // All eight digits at once, by splitting into halves three times. `* 10_486 >> 20` divides by
    // 100, and `* 103 >> 10` by 10. Copying eight bytes and truncating is faster than a copy of
    // variable length.
    let fours = u64::from(value / 10_000) | u64::from(value % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let pairs = hundreds | (fours - 100 * hundreds) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    let digits = tens | (pairs - 10 * tens) << 8;
    let zeros = (digits.trailing_zeros() / 8).min(7) as usize;
    out.extend_from_slice(&((digits | ASCII_ZEROS) >> (8 * zeros)).to_le_bytes());
    out.truncate(out.len() - zeros);
}

/// Appends the shortest text that reads back as `value`.
#[inline]
pub fn write(out: &mut Vec<u8>, value: impl zmij::Float) {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value).as_bytes();
    out.extend_from_slice(text.strip_suffix(b".0").unwrap_or(text));
}

/// Appends each of `values`, with a space before it.
#[inline]
pub fn write_each<T: zmij::Float, const N: usize>(out: &mut Vec<u8>, values: [T; N]) {
    for value in values {
        out.push(b' ');
        write(out, value);
    }
}

/// Appends `1 - value`, as the shortest text that gives `value` again when a reader flips it. Used
/// for the V of UVs.
pub fn write_flipped(out: &mut Vec<u8>, value: f32) {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value).as_bytes();
    // For the usual "0.ddd", each digit is taken from 9 and the last from 10.
    if let [b'0', b'.', digits @ .., last @ b'1'..=b'9'] = text {
        out.extend_from_slice(b"0.");
        out.extend(digits.iter().map(|digit| b'9' - digit + b'0'));
        out.push(b'9' - last + b'1');
    } else if !write_complement(out, text) {
        write(out, 1.0f32 - value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_decimals_agree_with_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..20_000 {
            let text = format!("{:.*}", random.usize(..11), (random.f64() - 0.5) * POWERS_OF_TEN[random.usize(..6)]);
            for padding in ["", " 12345678"] {
                let mut at = 0;
                let short = Short::scan(format!("{text}{padding}").as_bytes(), &mut at).unwrap();
                assert_eq!(
                    (short.value().to_bits(), at),
                    (text.parse::<f64>().unwrap().to_bits(), text.len()),
                    "{text}"
                );
            }
        }
    }

    #[test]
    fn whole_numbers_agree_with_the_standard_library() {
        let round = (0..10).flat_map(|power| [10u32.pow(power) - 1, 10u32.pow(power)]);
        // Each half of the digits is worked out alone, and takes every value here.
        for value in (0..10_000).flat_map(|half| [half, half * 10_001]).chain(round).chain([u32::MAX]) {
            let mut out = b"f".to_vec();
            write_whole(&mut out, value);
            assert_eq!(out, format!("f{value}").as_bytes());
        }
    }

    #[test]
    fn flipping_is_done_in_decimal() {
        let flipped = |value| {
            let mut out = Vec::new();
            write_flipped(&mut out, value);
            String::from_utf8(out).unwrap()
        };
        let values = [0.9, 0.0, 1.0, 0.025, 1.25, -3.5, 1e-10, 200.0];
        assert_eq!(values.map(flipped), ["0.1", "1", "0", "0.975", "-0.25", "4.5", "0.9999999999", "-199"]);
    }
}
