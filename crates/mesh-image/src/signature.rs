//! Tells an image from any other file by its first bytes, also in encodings that cannot be decoded here.

use image::ImageFormat;

/// How many bytes of a file [`is_image`] looks at.
pub const SIGNATURE_SIZE: usize = 512;

/// Encodings of textures that the `image` crate does not know.
const OTHER_SIGNATURES: [&[u8]; 14] = [
    b"\xabKTX ",         // KTX 1 and 2
    b"sB\x13\0",         // Basis Universal
    b"\x13\xab\xa1\x5c", // ASTC
    b"PVR\x03",          // PowerVR
    b"VTF\0",            // Valve
    b"8BPS\0",           // Photoshop
    b"gimp xcf ",        // GIMP
    b"II+\0",            // BigTIFF
    b"MM\0+",            // BigTIFF
    b"\xff\x0a",         // JPEG XL
    b"\0\0\0\x0cJXL ",   // JPEG XL, in a container
    b"\0\0\0\x0cjP  ",   // JPEG 2000
    b"\x01\xda",         // SGI
    b"FOR4\0",           // Maya IFF
];

/// Whether `bytes` start like an image file, in any encoding that is used for textures.
pub fn is_image(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(SIGNATURE_SIZE)];
    match image::guess_format(head) {
        // These two have headers of text.
        Ok(ImageFormat::Pnm) => is_pnm(head),
        Ok(ImageFormat::Hdr) => true,
        // A text can start with the letters of any other signature, but holds no control bytes.
        _ if head.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace()) => false,
        Ok(ImageFormat::Bmp) => matches!(head.get(14..18), Some([12..=124, 0, 0, 0])),
        Ok(_) => true,
        Err(_) => OTHER_SIGNATURES.iter().any(|signature| head.starts_with(signature)) || is_tga(head),
    }
}

/// Apart from comments, the signature is followed by a width and a height, and in the plain kinds by numbers alone.
fn is_pnm(head: &[u8]) -> bool {
    let lines = head.split(|&byte| byte == b'\n').filter_map(|line| line.split(|&byte| byte == b'#').next());
    let words: Vec<&[u8]> =
        lines.flat_map(|line| line.split(u8::is_ascii_whitespace)).filter(|word| !word.is_empty()).collect();
    let is_number = |word: &&[u8]| word.iter().all(u8::is_ascii_digit);
    match words[..] {
        [b"P1" | b"P2" | b"P3", _, _, _, ..] => words[1..].iter().all(is_number),
        [b"P4", _, _, _, ..] => words[1..3].iter().all(is_number),
        [b"P5" | b"P6", _, _, _, ..] => words[1..4].iter().all(is_number),
        [b"P7", b"WIDTH", _, b"HEIGHT", ..] => true,
        _ => false,
    }
}

/// TGA has no signature, but most bytes of its header have few valid values.
fn is_tga(bytes: &[u8]) -> bool {
    let Some(header) = bytes.first_chunk::<18>() else { return false };
    let (has_palette, image_type, bits_per_pixel) = (header[1], header[2], header[16]);
    let has_size = header[12..14] != [0, 0] && header[14..16] != [0, 0];
    has_palette <= 1
        && matches!(image_type, 1..=3 | 9..=11)
        && matches!(bits_per_pixel, 8 | 15 | 16 | 24 | 32)
        && has_size
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_encoders_write_is_an_image() {
        for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Bmp, ImageFormat::Gif, ImageFormat::Tga] {
            let mut bytes = std::io::Cursor::new(Vec::new());
            image::RgbImage::new(3, 2).write_to(&mut bytes, format).unwrap();
            assert!(is_image(bytes.get_ref()), "{format:?}");
        }
        assert!(is_image(b"P6\n3 2\n255\n") && is_image(b"\xabKTX 20\xbb\r\n\x1a\n"));
    }

    #[test]
    fn a_text_is_none_whatever_it_starts_with() {
        let texts = [
            "",
            "BMW fleet passwords, do not share",
            "P1 2024 incident: password=1",
            "P3SECRET=1",
            "DDS keys",
            "GIF89a is old",
            "qoif\nnotes",
            "version https://git-lfs",
        ];
        for text in texts {
            assert!(!is_image(text.as_bytes()), "{text}");
        }
    }
}
