//! Loads, processes and saves meshes: one file, a parallel batch, or an incremental build.
//!
//! A [`Pipeline`] reads each input, applies its [`Step`]s and writes the result. This is all that a game's build
//! script needs to cook the collision of a model:
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let (model, collision) = ("../../testdata/props/crate.obj", folder.path().join("crate.cooked"));
//! use mesh_pipeline::Pipeline;
//! use mesh_pipeline::steps::{Cook, ShapeKind, Weld};
//!
//! let pipeline = Pipeline::new().then(Weld::default()).then(Cook::new(ShapeKind::Convex));
//! let outcome = pipeline.run_file(model, &collision)?;
//! # assert!(outcome.warnings.is_empty());
//! # assert_eq!(mesh_pipeline::load(&collision)?.scene.collision_shapes()?.len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`load`] and [`save`] give a program the [`Scene`] itself:
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! let mut scene = mesh_pipeline::load("../../testdata/props/crate.obj")?.scene;
//! scene.meshes[0].name = "Crate".to_owned();
//! let warnings = mesh_pipeline::save(scene, folder.path().join("crate.glb"))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! No file is ever half written, no output replaces an input unless that is asked for, and the same input gives the
//! same bytes at any thread count.

pub mod batch;
pub mod files;
pub mod incremental;
pub mod inputs;
mod options;
mod pipeline;
mod single_file;
mod space;
mod step;
pub mod steps;
mod task;

pub use inputs::Loaded;
pub use mesh_core::{self, Error, ErrorKind, Remedy, Scene, Setting, Warning, Warnings};
pub use mesh_io::{self, Format};
pub use mesh_ops;
pub use options::{Destination, InputOptions, OutputOptions, WarningPolicy};
pub use pipeline::Pipeline;
pub use single_file::{load, save};
pub use space::{Hint, HintKind, SpaceOptions, SpaceRule};
pub use step::{
    Asset, ColliderUse, Context, Inputs, Needs, NonFinite, OutputHints, Parts, Product, Stage, Step, Summary, Verdict,
};
pub use task::{Outcome, Status};

/// The result of loading, of saving and of every step.
pub type Result<T, E = Error> = std::result::Result<T, E>;
