//! Finds the codes from which a meshopt filter makes exactly the given rows. They are far shorter than the rows once
//! compressed, and exist where values were rounded for the purpose.

use mesh_core::Component;
use mesh_geom::parallel::{Jobs, ranges};
use mesh_geom::{GRAIN, unit_codes};

use super::accessors::Kind;

/// The name of a filter, and its codes for `rows` of `kind`, each padded to a multiple of four bytes.
pub fn find(rows: &[u8], kind: Kind) -> Option<(&'static str, Vec<u8>)> {
    match (kind.component, kind.normalized, kind.shape.width()) {
        (Component::I8, true, 3 | 4) => Some(("OCTAHEDRAL", octahedral(rows.as_chunks().0)?)),
        (Component::I16, true, 4) => Some(("QUATERNION", quaternion(&bytemuck::pod_collect_to_vec(rows))?)),
        (Component::F32, _, width @ 1..=4) => Some(("EXPONENTIAL", exponential(rows.as_chunks().0, width)?)),
        _ => None,
    }
}

fn octahedral(rows: &[[u8; 4]]) -> Option<Vec<u8>> {
    let code = |&[x, y, z, carried]: &[u8; 4]| {
        let direction = [x, y, z].map(|byte| i32::from(byte.cast_signed()));
        let ([u, v, one], decoded) = unit_codes::encode_direction(unit_codes::unit_direction(direction));
        (decoded == direction).then_some([u as u8, v as u8, one as u8, carried])
    };
    let parts = ranges(rows.len(), GRAIN).par_map(|range| rows[range].iter().map(code).collect::<Option<Vec<_>>>());
    Some(parts.collect::<Option<Vec<_>>>()?.concat().into_flattened())
}

fn quaternion(rows: &[[i16; 4]]) -> Option<Vec<u8>> {
    let with_bits = |bits| {
        let code = |row: &[i16; 4]| unit_codes::exact_quaternion_code(row.map(i32::from), bits);
        rows.iter().map(code).collect::<Option<Vec<_>>>()
    };
    let codes = unit_codes::QUATERNION_BITS.into_iter().find_map(with_bits)?;
    Some(codes.into_flattened().into_iter().flat_map(|number| (number as i16).to_le_bytes()).collect())
}

/// Each of the `width` lanes gets one exponent, so that neighbouring values have neighbouring mantissas.
fn exponential(words: &[[u8; 4]], width: usize) -> Option<Vec<u8>> {
    /// The exponents that the extension allows.
    const MAX_EXPONENT: i32 = 100;
    /// A mantissa has 24 bits with its sign.
    const MANTISSA_LIMIT: f32 = (1 << 23) as f32;
    let mut codes = vec![[0; 4]; words.len()];
    for lane in 0..width {
        let values = || words[lane..].iter().step_by(width).map(|&word| f32::from_le_bytes(word));
        let exponent = values().filter(|&value| value != 0.0).map(lowest_set_bit).min().unwrap_or(0);
        if exponent.abs() > MAX_EXPONENT {
            return None;
        }
        let scale = libm::ldexpf(1.0, -exponent);
        for (code, value) in codes[lane..].iter_mut().step_by(width).zip(values()) {
            let mantissa = Some(value * scale).filter(|mantissa| mantissa.abs() < MANTISSA_LIMIT)?;
            *code = (mantissa as i32).to_le_bytes();
            code[3] = exponent as u8;
        }
    }
    Some(codes.into_flattened())
}

/// The exponent of the largest power of two that divides `value`, which is not 0.
fn lowest_set_bit(value: f32) -> i32 {
    const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    const BIAS: i32 = f32::MAX_EXP - 1;
    let bits = value.abs().to_bits();
    let zeros = (bits | 1 << FRACTION_BITS).trailing_zeros();
    (bits >> FRACTION_BITS) as i32 - BIAS - (FRACTION_BITS - zeros) as i32
}

#[cfg(feature = "meshopt")]
#[test]
fn a_filter_makes_the_rows_from_their_codes_and_unrounded_rows_have_none() {
    let check = |rows: &[u8], kind: Kind, stride| {
        let (name, mut codes) = find(rows, kind).unwrap();
        super::meshopt_filters::named(name, stride).unwrap()(&mut codes);
        assert_eq!(codes, rows, "{name}");
    };
    let normalized = |component, width| Kind { normalized: true, ..Kind::plain(component, width) };
    let floats = Kind::plain(Component::F32, 2);
    check(bytemuck::cast_slice(&[0.75f32, 0.0, -1024.5, 0.0, 3.0, 0.0]), floats, 8);
    let [x, y, z] = unit_codes::decode_direction([100, -70, 127], 127).map(|it| it as i8);
    check(bytemuck::cast_slice(&[0, -127, 0, 127, x, y, z, -127]), normalized(Component::I8, 4), 4);
    let rotation = unit_codes::round_quaternion(glam::DVec4::new(0.1, -0.7, 0.7, 0.1), 9).map(|it| it as i16);
    check(bytemuck::bytes_of(&rotation), normalized(Component::I16, 4), 8);
    assert!(find(bytemuck::cast_slice(&[0.1f32, 0.0, 1000.1, 0.0]), floats).is_none());
    assert!(find(&[1, 2, 3, 0], normalized(Component::I8, 3)).is_none());
}
