//! The steps that meshtool's commands consist of. Most wrap one operation of [`mesh_ops`], whose options they hold.
//!
//! Objects are chosen by *patterns*: names, globs or indices. An empty list of patterns chooses every object.

mod boundary;
mod bounds;
mod cook;
mod diff;
mod geometry;
mod inspect;
#[cfg(feature = "meshopt")]
mod optimize;
mod pose;
mod preview;
mod scene;
mod simplify;
mod skin;
mod textures;
mod transform;

pub use boundary::{Boundary, BoundaryReport, TetUvs};
pub use bounds::{Bounds, BoundsReport, MeasuredBounds, SurfaceBounds};
pub use cook::{Cook, CookReport, CookedCompound, CookedShape};
pub use diff::{Diff, DiffReport};
pub use geometry::{GenNormals, GenTangents, GenUv, Repair, Weld};
pub use inspect::{Inspected, check_options};
pub use mesh_cook::{Kind as ShapeKind, Options as CookOptions, ProxyNaming};
pub use mesh_core::Motion;
#[cfg(feature = "meshopt")]
pub use optimize::{Optimize, OptimizeReport, StatisticsChange};
pub use pose::{Pose, PoseChoice, PoseReport};
pub use preview::{Preview, PreviewReport};
pub use scene::{Extract, ExtractReport, Make, MakeReport, Merge, MergeReport, ObjectCounts, Rename, RenameReport};
pub use simplify::{Lods, LodsReport, Simplify};
pub use skin::{Skin, SkinReport};
pub use textures::Textures;
pub use transform::{FlipYz, LookAt, LookTarget, Transform};
