//! Animated properties of materials, cameras and lights.

use crate::Reference;

/// The property that a channel animates, where that is not one of the node properties that the model knows.
///
/// A pointer does not keep its object in use: the channel is removed with the object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    /// The material, camera, light or node that has the property.
    pub object: Reference,
    /// The property's path within that object, as in glTF, such as `perspective/zfar`.
    pub path: String,
    /// The kind of length that the property is, if it is one. Its keys are scaled with it.
    pub length: Option<LengthKind>,
}

/// A length that a material, a camera or a light holds. The kinds differ in how they follow a scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LengthKind {
    /// The thickness of a volume, in the coordinates of the mesh.
    Thickness,
    /// The attenuation distance of a volume, in scene units.
    Attenuation,
    /// The distance to a camera's near plane, in scene units.
    Near,
    /// How far a camera sees or a light shines, or the size of an orthographic view, in scene units.
    Reach,
}
