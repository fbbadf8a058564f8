//! The `.cooked` collision format.

use mesh_cook::cooked::{AlignedBytes, Cooked, OrientedBox, Ray};

use crate::support::Scratch;

#[test]
fn a_damaged_file_is_an_error_even_with_a_matching_checksum() {
    let scratch = Scratch::new();
    let files = ["collision --authored", "levels/stairs.obj", "props --shape cloth"]
        .map(|it| scratch.ok(&format!("cook {it} -o -")).stdout);
    let (mut random, mut refused) = (fastrand::Rng::with_seed(16), 0);
    for mut bytes in files.iter().cycle().take(6000).cloned() {
        let at = random.usize(16..bytes.len());
        assert!(Cooked::load(&AlignedBytes::from(&bytes[..at])).is_err());
        bytes[at] ^= 1 << random.u8(..8);
        assert!(Cooked::load(&AlignedBytes::from(&bytes[..])).is_err());
        let checksum = crc32fast::hash(&bytes[16..]);
        bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
        let bytes = AlignedBytes::from(&bytes[..]);
        let loaded = Cooked::load(&bytes);
        refused += usize::from(loaded.is_err());
        for shape in loaded.iter().flat_map(|cooked| &cooked.shapes) {
            shape.raycast(&Ray { origin: [0.3, 9.0, 0.2], direction: [0.0, -1.0, 0.0], reach: 99.0, both_sides: true });
            shape.overlaps_box(&OrientedBox {
                center: shape.closest_point([1.0; 3]),
                half_extents: [1.0; 3],
                rotation: [0.0, 0.0, 0.0, 1.0],
            });
        }
    }
    assert!(refused > 500, "{refused}");
}
