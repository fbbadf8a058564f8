//! Textures: an image, and the sampler that says how to read it.

use std::path::PathBuf;

use crate::{Carried, ImageId, SamplerId, Stream};

/// An image with a sampler. Any number of material slots may share one.
#[derive(Clone, Debug, Default)]
pub struct Texture {
    /// The name; empty if it has none.
    pub name: String,
    /// The image in an encoding that every viewer reads, if there is one.
    pub image: Option<ImageId>,
    /// The same picture in other encodings, such as WebP or KTX2.
    pub alternatives: Vec<AlternativeImage>,
    /// The sampler; with `None`, the image repeats and the viewer chooses the filters.
    pub sampler: Option<SamplerId>,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}

impl Texture {
    /// The plain image, and then the alternatives.
    pub fn images(&self) -> impl Iterator<Item = ImageId> + '_ {
        self.image.into_iter().chain(self.alternatives.iter().map(|alternative| alternative.image))
    }

    /// The image to show: the plain one, or else the first alternative.
    pub fn shown_image(&self) -> Option<ImageId> {
        self.images().next()
    }
}

/// An image that a viewer may show in place of a texture's plain one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AlternativeImage {
    /// The glTF extension that a viewer needs for it, such as `EXT_texture_webp`.
    pub extension: String,
    /// The image.
    pub image: ImageId,
}

/// How a texture is wrapped and filtered. A filter that is `None` is left to the viewer.
#[derive(Clone, Debug, Default)]
pub struct Sampler {
    /// The name; empty if it has none.
    pub name: String,
    /// What lies beyond the image's edges, along U and along V.
    pub wrap: [Wrap; 2],
    /// The filter between texels when the image is magnified.
    pub mag_filter: Option<Filter>,
    /// The filter between texels when the image is minified.
    pub min_filter: Option<Filter>,
    /// The filter between mipmap levels. With a `min_filter` and `None` here, mipmaps are not used.
    pub mipmap_filter: Option<Filter>,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}

impl Sampler {
    /// The wrap modes and the filters, as one value to compare or hash.
    pub fn settings(&self) -> ([Wrap; 2], [Option<Filter>; 3]) {
        (self.wrap, [self.mag_filter, self.min_filter, self.mipmap_filter])
    }
}

/// What a texture shows beyond the edge of its image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat,
    /// The image again, with every other copy mirrored.
    MirroredRepeat,
    /// The texels of the edge.
    ClampToEdge,
}

/// How a value between texels, or between mipmap levels, is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// The nearest one is taken.
    Nearest,
    /// The neighbours are blended.
    Linear,
}

/// An image file, still encoded.
#[derive(Clone, Debug, Default)]
pub struct Image {
    /// The name; empty if it has none.
    pub name: String,
    /// The path as the source spelled it; empty for an embedded image.
    pub reference: String,
    /// Where the file was found, with symbolic links resolved.
    pub path: Option<PathBuf>,
    /// The bytes of the file; empty if the image is missing or was not loaded.
    pub data: Stream<u8>,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}
