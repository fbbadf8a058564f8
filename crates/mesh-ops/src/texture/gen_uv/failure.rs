//! Why an atlas cannot be made, and the way out.

use mesh_core::counted;

use super::{MOST_RESOLUTION, Options, pack};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    NoRoom { charts: usize },
    NotConvex,
    TooThin,
}

impl Failure {
    pub fn explain(self, options: &Options) -> String {
        match self {
            Self::NoRoom { charts } => {
                let Options { resolution, padding, .. } = *options;
                let holds = |resolution: &u32| pack::capacity(options, *resolution) >= charts;
                let remedy = match (resolution..=MOST_RESOLUTION).find(holds) {
                    Some(enough) => format!("--resolution {enough} is the least that would do"),
                    None if options.min_cell.is_some() => {
                        "no resolution would do; lower --min-cell or --padding".into()
                    }
                    None => "no resolution would do; lower --padding".into(),
                };
                let charts = counted(charts, "chart");
                format!("{charts} cannot fit at a resolution of {resolution} with a padding of {padding}; {remedy}")
            }
            Self::NotConvex => "it is not convex, so its views overlap; leave out --assume-hull".into(),
            Self::TooThin => "its triangles are too thin to lie apart in 32-bit UVs; try --mode triangles".into(),
        }
    }
}
