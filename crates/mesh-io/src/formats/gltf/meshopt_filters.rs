//! The filters of `EXT_meshopt_compression` and `KHR_meshopt_compression`. The library's own are allowed an error of
//! one step, and use instructions whose results differ from one make of CPU to the next.

use mesh_geom::unit_codes::{self, nearest};

/// Rewrites a decoded view in place.
pub type Filter = fn(&mut [u8]);

/// `None` if there is no such filter for items of `stride` bytes.
pub fn named(name: &str, stride: usize) -> Option<Filter> {
    Some(match (name, stride) {
        ("NONE", _) => |_| (),
        ("OCTAHEDRAL", 4) => |bytes| each_item::<1>(bytes, |item| octahedral(item, i8::MAX.into())),
        ("OCTAHEDRAL", 8) => |bytes| each_item::<2>(bytes, |item| octahedral(item, i16::MAX.into())),
        ("QUATERNION", 8) => |bytes| each_item::<2>(bytes, unit_codes::decode_quaternion),
        ("COLOR", 4) => |bytes| each_item::<1>(bytes, |item| color(item, u8::MAX.into())),
        ("COLOR", 8) => |bytes| each_item::<2>(bytes, |item| color(item, u16::MAX.into())),
        ("EXPONENTIAL", _) if stride.is_multiple_of(4) => exponential,
        _ => return None,
    })
}

/// Items have four components of `SIZE` bytes, which `change` gets as signed numbers.
fn each_item<const SIZE: usize>(bytes: &mut [u8], change: impl Fn([i32; 4]) -> [i32; 4]) {
    let signed = |bytes: [u8; SIZE]| {
        let mut word = [0; 4];
        word[4 - SIZE..].copy_from_slice(&bytes);
        i32::from_le_bytes(word) >> (32 - 8 * SIZE)
    };
    for item in bytes.as_chunks_mut::<SIZE>().0.as_chunks_mut::<4>().0 {
        *item = change(item.map(signed)).map(|value| std::array::from_fn(|byte| value.to_le_bytes()[byte]));
    }
}

fn octahedral([u, v, one, carried]: [i32; 4], full: i32) -> [i32; 4] {
    let [x, y, z] = unit_codes::decode_direction([u, v, one], full);
    [x, y, z, carried]
}

fn color([luma, orange, green, marked_alpha]: [i32; 4], full: i32) -> [i32; 4] {
    let (luma, marked_alpha) = (luma & full, marked_alpha & full);
    // Alpha's top bit marks how many bits the other components have, so alpha has one fewer.
    let mark = 1 << (marked_alpha | 1).ilog2();
    let alpha = marked_alpha & (mark - 1);
    let scale = f64::from(full) / f64::from(2 * mark - 1);
    [luma + orange - green, luma + green, luma - orange - green, 2 * alpha + alpha % 2]
        .map(|value| nearest(f64::from(value) * scale))
}

fn exponential(bytes: &mut [u8]) {
    for word in bytes.as_chunks_mut::<4>().0 {
        let [low, middle, high, exponent] = *word;
        let mantissa = i32::from_le_bytes([0, low, middle, high]) >> 8;
        *word = libm::ldexpf(mantissa as f32, exponent.cast_signed().into()).to_le_bytes();
    }
}

#[cfg(test)]
#[allow(unsafe_code)]
mod tests {
    use std::ffi::c_void;

    use ::meshopt::ffi;
    use glam::DVec4;

    use super::*;

    const COUNT: usize = 2000;

    type Decoder = unsafe extern "C" fn(*mut c_void, usize, usize);
    type Encoder = unsafe extern "C" fn(*mut c_void, usize, usize, i32, *const f32);

    /// What we and the library make of the same words.
    fn decoded_by_both(name: &str, stride: usize, decoder: Decoder, mut theirs: Vec<u32>) -> [Vec<u8>; 2] {
        let mut ours = bytemuck::cast_slice(&theirs).to_vec();
        named(name, stride).unwrap()(&mut ours);
        // SAFETY: the words are aligned and hold that many items, of a stride that the filter takes.
        unsafe { decoder(theirs.as_mut_ptr().cast(), ours.len() / stride, stride) };
        [ours, bytemuck::cast_slice(&theirs).to_vec()]
    }

    fn assert_within_a_step(name: &str, stride: usize, encoder: Encoder, decoder: Decoder, shape: fn(DVec4) -> DVec4) {
        let mut random = fastrand::Rng::with_seed(7);
        for bits in 4..=2 * stride as i32 {
            let mut value = || DVec4::from([(); 4].map(|()| 2.0 * random.f64() - 1.0));
            let values: Vec<[f32; 4]> = (0..COUNT).map(|_| shape(value()).as_vec4().into()).collect();
            let mut words = vec![0u32; COUNT * stride / 4];
            // SAFETY: both sides hold `COUNT` items, and the filter takes this stride and these bits.
            unsafe { encoder(words.as_mut_ptr().cast(), COUNT, stride, bits, values.as_ptr().cast()) };
            let [ours, theirs] = decoded_by_both(name, stride, decoder, words);
            let size = stride / 4;
            let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | i32::from(byte));
            for (ours, theirs) in ours.chunks(size).zip(theirs.chunks(size)) {
                let apart = (number(ours) - number(theirs) + 1).rem_euclid(1 << (8 * size));
                assert!(apart <= 2, "{name} with {bits} bits in {stride} bytes: {ours:?} and {theirs:?}");
            }
        }
    }

    #[test]
    fn filters_are_within_a_step_of_the_library() {
        for stride in [4, 8] {
            let (encoder, decoder) = (ffi::meshopt_encodeFilterOct, ffi::meshopt_decodeFilterOct);
            assert_within_a_step("OCTAHEDRAL", stride, encoder, decoder, |v| v.truncate().normalize().extend(v.w));
            let (encoder, decoder) = (ffi::meshopt_encodeFilterColor, ffi::meshopt_decodeFilterColor);
            assert_within_a_step("COLOR", stride, encoder, decoder, DVec4::abs);
        }
        let (encoder, decoder) = (ffi::meshopt_encodeFilterQuat, ffi::meshopt_decodeFilterQuat);
        assert_within_a_step("QUATERNION", 8, encoder, decoder, DVec4::normalize);
    }

    #[test]
    fn exponential_floats_equal_the_librarys() {
        let mut random = fastrand::Rng::with_seed(7);
        let words = (0..COUNT).map(|_| random.i32(-100..=100).cast_unsigned() << 24 | random.u32(..1 << 24)).collect();
        let [ours, theirs] = decoded_by_both("EXPONENTIAL", 4, ffi::meshopt_decodeFilterExp, words);
        assert_eq!(ours, theirs);
    }

    /// In whole numbers, so that the test itself depends on no CPU.
    #[test]
    fn every_eight_bit_direction_is_rounded_to_the_nearest() {
        for (u, v) in (-127..=127i64).flat_map(|u| (-127..=127i64).map(move |v| (u, v))) {
            let z = 127 - u.abs() - v.abs();
            let exact = if z < 0 { [127 - v.abs(), 127 - u.abs(), -z] } else { [u.abs(), v.abs(), z] };
            let squared_length: i64 = exact.iter().map(|side| side * side).sum();
            let mut item = [u as u8, v as u8, 127, 0];
            named("OCTAHEDRAL", 4).unwrap()(&mut item);
            for (side, got) in exact.into_iter().zip(item.map(|byte| i64::from(byte.cast_signed()).abs())) {
                let bound = |halves: i64| halves.max(0).pow(2) * squared_length;
                assert!((bound(2 * got - 1)..bound(2 * got + 1)).contains(&(254 * side).pow(2)), "{u} {v}: {item:?}");
            }
        }
    }

    #[test]
    fn items_that_no_encoder_writes_do_not_overflow() {
        let extremes = [0, 1, 0x7fff, 0x8000, 0xffff];
        let component = |at: u32| extremes[(at as usize / 4 / 5usize.pow(at % 4)) % 5];
        let items: Vec<u8> = (0..4 * 625).map(component).flat_map(u16::to_le_bytes).collect();
        for name in ["OCTAHEDRAL", "QUATERNION", "COLOR", "EXPONENTIAL"] {
            for filter in [4, 8].into_iter().filter_map(|stride| named(name, stride)) {
                let mut items = items.clone();
                filter(&mut items);
                let of_zeros = if name == "QUATERNION" { [0xff, 0x7f, 0, 0] } else { [0; 4] };
                assert_eq!(items[..4], of_zeros, "{name}");
            }
        }
    }
}
