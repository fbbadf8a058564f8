//! PNG, in which previews are written. The picture is the scene's only image.

use crate::formats::description::Description;
use crate::{Contents, Error};

pub const PNG: Description = Description {
    contents: Contents::Picture,
    write: Ok(|scene, sink, _, _| match &scene.images[..] {
        [picture] if scene.meshes.is_empty() => Ok(sink.main()?.write_all(&picture.data)?),
        _ => Err(Error::cannot_hold("a png file holds a preview, and nothing was drawn")),
    }),
    ..Description::new("png", &["png"])
};
