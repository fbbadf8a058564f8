//! The steps that meshtool's commands consist of. Most wrap one operation of [`mesh_ops`], whose options they hold.
//!
//! Objects are chosen by *patterns*: names, globs or indices. An empty list of patterns chooses every object.

mod boundary;
mod bounds;
mod clip;
mod cook;
mod diff;
mod geometry;
mod inspect;
#[cfg(feature = "meshopt")]
mod optimize;
#[cfg(feature = "meshopt")]
mod pack;
mod pose;
mod preview;
mod prune;
#[cfg(feature = "meshopt")]
mod quantize;
mod scene;
mod simplify;
mod skin;
mod textures;
mod transform;

pub use boundary::{Boundary, BoundaryReport, TetUvs};
pub use bounds::{Bounds, BoundsReport, MeasuredBounds, SurfaceBounds};
pub use clip::{EditClips, EditClipsReport, EditedClip, Moment};
pub use cook::{Cook, CookReport, CookedCompound, CookedShape};
pub use diff::{Diff, DiffReport};
pub use geometry::{GenNormals, GenTangents, GenUv, Repair, Weld};
pub use inspect::{Inspected, check_options, total_bytes};
pub use mesh_cook::{Kind as ShapeKind, Options as CookOptions, ProxyNaming};
pub use mesh_core::Motion;
#[cfg(feature = "meshopt")]
pub use optimize::{Optimize, OptimizeReport, StatisticsChange};
#[cfg(feature = "meshopt")]
pub use pack::{Pack, PackReport};
pub use pose::{Pose, PoseChoice, PoseReport};
pub use preview::{Preview, PreviewReport};
pub use prune::{Join, Prune};
#[cfg(feature = "meshopt")]
pub use quantize::Quantize;
pub use scene::{Extract, ExtractReport, Make, MakeReport, Merge, MergeReport, ObjectCounts, Rename, RenameReport};
pub use simplify::{Lods, LodsReport, Simplify};
pub use skin::{Skin, SkinReport};
pub use textures::Textures;
pub use transform::{FlipYz, LookAt, LookTarget, Transform};
