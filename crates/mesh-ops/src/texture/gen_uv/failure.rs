//! Why an atlas cannot be made, and what to do about it.

use mesh_core::{Error, Remedy, Setting, counted};

use super::{MAX_RESOLUTION, Options, pack};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    /// Even at their smallest size, this many charts do not fit on the page.
    NoRoom { charts: usize },
    /// [`Options::assume_hull`] was set for a shape that is not convex.
    NotConvex,
    /// Rounding keeps flipping or overlapping some triangles.
    TooThin,
}

impl Failure {
    pub fn to_error(self, options: &Options) -> Error {
        match self {
            Self::NoRoom { charts } => {
                let Options { resolution, padding, .. } = *options;
                let count = counted(charts, "chart");
                let mut error = Error::refused(format!(
                    "{count} cannot fit at a resolution of {resolution} with a padding of {padding}"
                ));
                let is_enough = |resolution: &u32| pack::capacity(options, *resolution) >= charts;
                if let Some(enough) = (resolution..=MAX_RESOLUTION).find(is_enough) {
                    return error.with_remedy(Remedy::Set(Setting::Resolution, enough.to_string()));
                }
                error.message += ", and no resolution is large enough";
                if options.min_cell.is_some() {
                    error.remedies.push(Remedy::Lower(Setting::MinCell));
                }
                error.with_remedy(Remedy::Lower(Setting::Padding))
            }
            Self::NotConvex => Error::refused("the shape is not convex, so its projections overlap")
                .with_remedy(Remedy::Omit(Setting::AssumeHull)),
            Self::TooThin => Error::refused("some triangles are too thin to unwrap without overlap in 32-bit UVs")
                .with_remedy(Remedy::Set(Setting::Mode, "triangles".to_owned())),
        }
    }
}
