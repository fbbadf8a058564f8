//! What each texture of a material is for, and so which channels are read and in which colour space.

use mesh_image::ColorSpace;

/// What a texture is for. This covers core glTF, its ratified material extensions, and the maps of MTL and FBX.
///
/// Reports name only the [basic](Self::is_basic) roles, and call the rest `other`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TextureRole {
    /// The base colour, and the opacity in alpha. Also the diffuse map of a specular-glossiness material.
    BaseColor,
    /// A tangent-space normal map.
    Normal,
    /// A normal map or a height map: only its pixels tell which.
    Bump,
    /// The colour of the emitted light.
    Emissive,
    /// Ambient occlusion.
    Occlusion,
    /// The colour of specular highlights (`KHR_materials_specular`).
    SpecularColor,
    /// Roughness in green and metalness in blue.
    MetallicRoughness,
    /// Metalness, in an image of its own.
    Metallic,
    /// Roughness, in an image of its own.
    Roughness,
    /// Opacity, in an image of its own.
    Opacity,
    /// The direction of anisotropy in red and green, and its strength in blue (`KHR_materials_anisotropy`).
    #[serde(rename = "other")]
    Anisotropy,
    /// The strength of the clear coat (`KHR_materials_clearcoat`).
    #[serde(rename = "other")]
    Clearcoat,
    /// The roughness of the clear coat (`KHR_materials_clearcoat`).
    #[serde(rename = "other")]
    ClearcoatRoughness,
    /// The normal map of the clear coat (`KHR_materials_clearcoat`).
    #[serde(rename = "other")]
    ClearcoatNormal,
    /// The share of light that is transmitted diffusely (`KHR_materials_diffuse_transmission`).
    #[serde(rename = "other")]
    DiffuseTransmission,
    /// The colour of diffusely transmitted light (`KHR_materials_diffuse_transmission`).
    #[serde(rename = "other")]
    DiffuseTransmissionColor,
    /// The strength of the thin film (`KHR_materials_iridescence`).
    #[serde(rename = "other")]
    Iridescence,
    /// The thickness of the thin film (`KHR_materials_iridescence`).
    #[serde(rename = "other")]
    IridescenceThickness,
    /// The colour of the sheen (`KHR_materials_sheen`).
    #[serde(rename = "other")]
    SheenColor,
    /// The roughness of the sheen (`KHR_materials_sheen`).
    #[serde(rename = "other")]
    SheenRoughness,
    /// The strength of specular reflection (`KHR_materials_specular`).
    #[serde(rename = "other")]
    Specular,
    /// The specular colour, and the glossiness in alpha (`KHR_materials_pbrSpecularGlossiness`).
    #[serde(rename = "other")]
    SpecularGlossiness,
    /// The thickness of the volume under the surface (`KHR_materials_volume`).
    #[serde(rename = "other")]
    Thickness,
    /// The share of light that passes through the surface (`KHR_materials_transmission`).
    #[serde(rename = "other")]
    Transmission,
    /// Known only to the format that it came from.
    Other,
}

/// The channels of an image that a material reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channels {
    /// Red alone.
    Red,
    /// Green alone.
    Green,
    /// Alpha alone.
    Alpha,
    /// Green and blue, each a value of its own.
    GreenBlue,
    /// One value from an image that holds nothing else: its grey level, or for opacity its alpha if it has any.
    Single,
    /// Red, green and blue.
    Rgb,
    /// Red, green, blue and alpha.
    Rgba,
}

impl TextureRole {
    /// Every role.
    pub const ALL: [Self; 25] = [
        Self::BaseColor,
        Self::Normal,
        Self::Bump,
        Self::Emissive,
        Self::Occlusion,
        Self::SpecularColor,
        Self::MetallicRoughness,
        Self::Metallic,
        Self::Roughness,
        Self::Opacity,
        Self::Anisotropy,
        Self::Clearcoat,
        Self::ClearcoatRoughness,
        Self::ClearcoatNormal,
        Self::DiffuseTransmission,
        Self::DiffuseTransmissionColor,
        Self::Iridescence,
        Self::IridescenceThickness,
        Self::SheenColor,
        Self::SheenRoughness,
        Self::Specular,
        Self::SpecularGlossiness,
        Self::Thickness,
        Self::Transmission,
        Self::Other,
    ];

    /// The name that users give and see, such as `base-color`.
    pub fn name(self) -> &'static str {
        match self {
            Self::BaseColor => "base-color",
            Self::Normal => "normal",
            Self::Bump => "bump",
            Self::Emissive => "emissive",
            Self::Occlusion => "occlusion",
            Self::SpecularColor => "specular-color",
            Self::MetallicRoughness => "metallic-roughness",
            Self::Metallic => "metallic",
            Self::Roughness => "roughness",
            Self::Opacity => "opacity",
            Self::Anisotropy => "anisotropy",
            Self::Clearcoat => "clearcoat",
            Self::ClearcoatRoughness => "clearcoat-roughness",
            Self::ClearcoatNormal => "clearcoat-normal",
            Self::DiffuseTransmission => "diffuse-transmission",
            Self::DiffuseTransmissionColor => "diffuse-transmission-color",
            Self::Iridescence => "iridescence",
            Self::IridescenceThickness => "iridescence-thickness",
            Self::SheenColor => "sheen-color",
            Self::SheenRoughness => "sheen-roughness",
            Self::Specular => "specular",
            Self::SpecularGlossiness => "specular-glossiness",
            Self::Thickness => "thickness",
            Self::Transmission => "transmission",
            Self::Other => "other",
        }
    }

    /// Whether this role converts between formats. The others are written only to the format that they came from.
    pub fn is_basic(self) -> bool {
        use TextureRole::*;
        matches!(
            self,
            BaseColor
                | Normal
                | Bump
                | Emissive
                | Occlusion
                | SpecularColor
                | MetallicRoughness
                | Metallic
                | Roughness
                | Opacity
        )
    }

    /// The channels that are read; `None` for [`Other`](Self::Other).
    pub fn channels(self) -> Option<Channels> {
        self.layout().map(|(channels, _)| channels)
    }

    /// The colour space of the image's red, green and blue (alpha is always linear); `None` for [`Other`](Self::Other).
    pub fn color_space(self) -> Option<ColorSpace> {
        self.layout().map(|(_, color_space)| color_space)
    }

    fn layout(self) -> Option<(Channels, ColorSpace)> {
        use ColorSpace::{Linear, Srgb};
        use TextureRole::*;
        Some(match self {
            BaseColor | SpecularGlossiness => (Channels::Rgba, Srgb),
            Emissive | SpecularColor | SheenColor | DiffuseTransmissionColor => (Channels::Rgb, Srgb),
            Normal | Bump | ClearcoatNormal | Anisotropy => (Channels::Rgb, Linear),
            MetallicRoughness => (Channels::GreenBlue, Linear),
            Occlusion | Clearcoat | Iridescence | Transmission => (Channels::Red, Linear),
            ClearcoatRoughness | IridescenceThickness | Thickness => (Channels::Green, Linear),
            SheenRoughness | Specular | DiffuseTransmission => (Channels::Alpha, Linear),
            Metallic | Roughness | Opacity => (Channels::Single, Linear),
            Other => return None,
        })
    }
}
