//! meshtool's own collision format. Its layout and its loader are in `mesh-shapes`, which a game can link alone.

use mesh_core::Scene;
use mesh_shapes::{AlignedBytes, Cooked, write_cooked};

use crate::formats::description::Description;
use crate::formats::detect::Confidence;
use crate::{Contents, Error, Result, Source};

pub const COOKED: Description = Description {
    contents: Contents::Colliders,
    recognize: |head| Confidence::Certain.when(Cooked::starts(head.bytes)),
    read: Some(|source, _, _, _| read(source)),
    write: Ok(|scene, sink, _, _| Ok(write_cooked(&scene.collision_shapes()?, sink.main()?)?)),
    ..Description::new("cooked", &["cooked"])
};

fn read(source: &Source) -> Result<Scene> {
    let bytes = AlignedBytes::from(&source.all()?[..]);
    let file = Cooked::load(&bytes).map_err(|error| Error::invalid(error.to_string()))?;
    Ok(Scene::from_shapes(&file.shapes))
}
