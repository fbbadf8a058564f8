//! Recognises the image file formats that glTF and its extensions can hold.

/// An image file format that glTF or one of its extensions can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    /// The MIME type, such as `image/png`.
    pub media_type: &'static str,
    /// The usual file extension, without a dot.
    pub extension: &'static str,
}

/// PNG, which core glTF holds.
pub const PNG: Encoding = Encoding { media_type: "image/png", extension: "png" };
/// JPEG, which core glTF holds.
pub const JPEG: Encoding = Encoding { media_type: "image/jpeg", extension: "jpg" };
/// WebP, which glTF holds with `EXT_texture_webp`.
pub const WEBP: Encoding = Encoding { media_type: "image/webp", extension: "webp" };
/// KTX 2, which glTF holds with `KHR_texture_basisu`.
pub const KTX2: Encoding = Encoding { media_type: "image/ktx2", extension: "ktx2" };

/// Tells the encoding of a file by its first bytes, since extensions and media types are often wrong.
pub fn encoding(bytes: &[u8]) -> Option<Encoding> {
    let known = |media_type, extension| Some(Encoding { media_type, extension });
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some(PNG),
        [0xff, 0xd8, 0xff, ..] => Some(JPEG),
        [0xab, b'K', b'T', b'X', b' ', b'2', ..] => Some(KTX2),
        [b'D', b'D', b'S', b' ', ..] => known("image/vnd-ms.dds", "dds"),
        _ if bytes.get(8..12) == Some(b"WEBP") => Some(WEBP),
        _ if bytes.get(4..12) == Some(b"ftypavif") => known("image/avif", "avif"),
        _ => None,
    }
}

/// Whether a file is a PNG or a JPEG, which are the encodings that glTF takes without an extension.
pub fn is_png_or_jpeg(bytes: &[u8]) -> bool {
    matches!(encoding(bytes), Some(PNG | JPEG))
}

/// Whether a PNG or a JPEG lacks its end marker.
pub fn is_truncated(bytes: &[u8]) -> bool {
    memchr::memmem::rfind(bytes, if encoding(bytes) == Some(PNG) { b"IEND" } else { b"\xff\xd9" }).is_none()
}
