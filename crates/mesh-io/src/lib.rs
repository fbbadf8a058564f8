//! Bytes to [`Scene`] and back: UNIGINE's files, glTF, GLB, OBJ, STL and PLY, and for reading only FBX and
//! tetrahedral meshes.
//!
//! Readers change nothing and check everything, so a scene that they return passes [`Scene::validate`]. Writers edit
//! no geometry: a scene must first meet the format's [`capabilities`](Format::capabilities), which
//! `mesh_ops::conform` sees to.
//!
//! ```
//! use mesh_io::{Assets, Format, ReadOptions, Source, StreamSink, WriteOptions};
//!
//! let mut warnings = mesh_core::Warnings::default();
//! let source = Source::from(b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n".to_vec());
//! let scene = Format::Obj.read(&source, &Assets::none(), &ReadOptions::default(), &mut warnings)?;
//! let mut sink = StreamSink::default();
//! Format::Glb.write(&scene, &mut sink, &WriteOptions::default(), &mut warnings)?;
//! assert!(sink.bytes.starts_with(b"glTF"));
//! # Ok::<(), mesh_io::Error>(())
//! ```

#[cfg(target_endian = "big")]
compile_error!("streams are read and written as they lie in memory, which needs a little-endian target");

mod assets;
mod binary;
mod budget;
mod cursor;
mod extra_digits;
mod faces;
mod far;
mod formats;
mod number;
mod options;
mod pool;
mod sink;
mod source;
mod text;
mod textures;
mod user_properties;
mod xml;

#[cfg(doc)]
use mesh_core::Scene;

pub use assets::{Assets, Folders, Roots, is_image_file};

pub use formats::gltf::{
    Sizes, combine_maps_for_gltf, glb_sizes, image_bytes, meshes_off_their_grid, prune_metadata, stored_gltf_sizes,
};

pub use formats::unigine::unigine_version;
pub use formats::{Contents, Format, Physics, physx};
pub use mesh_core::{Error, ErrorKind};
pub use options::{PhysxVersion, ReadOptions, WriteOptions};
pub use pool::pool;
pub use sink::{CountingSink, SharedTextures, Sink, StreamSink, file_name_part};
pub use source::Source;
pub use text::decode_text;

type Result<T> = std::result::Result<T, Error>;

/// The error for a file that needs a Cargo feature which this build lacks.
#[cfg(not(all(feature = "draco", feature = "fbx", feature = "meshopt")))]
fn missing_feature(what: &str, feature: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("{what} needs the Cargo feature \"{feature}\" of mesh-io"))
}
