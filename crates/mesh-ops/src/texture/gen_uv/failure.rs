//! Why an atlas cannot be made, and what to do about it.

use mesh_core::counted;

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
    pub fn explain(self, options: &Options) -> String {
        match self {
            Self::NoRoom { charts } => {
                let Options { resolution, padding, .. } = *options;
                let holds = |resolution: &u32| pack::capacity(options, *resolution) >= charts;
                let remedy = match (resolution..=MAX_RESOLUTION).find(holds) {
                    Some(enough) => format!("--resolution {enough} or more is needed"),
                    None if options.min_cell.is_some() => {
                        "no resolution is large enough, so lower --min-cell or --padding".into()
                    }
                    None => "no resolution is large enough, so lower --padding".into(),
                };
                let charts = counted(charts, "chart");
                format!("{charts} cannot fit at a resolution of {resolution} with a padding of {padding}; {remedy}")
            }
            Self::NotConvex => "the shape is not convex, so its projections overlap; leave out --assume-hull".into(),
            Self::TooThin => {
                "some triangles are too thin to unwrap without overlap in 32-bit UVs; try --mode triangles".into()
            }
        }
    }
}
