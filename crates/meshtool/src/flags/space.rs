//! The flags for up axes and units.

use clap::Args;
use mesh_core::{Axis, Space};
use mesh_pipeline::{SpaceOptions, SpaceRule};

use super::values;

#[derive(Args, Default)]
pub struct SpaceFlags {
    /// Leave the coordinates alone. By default, the up axis and the unit are converted where both formats state them
    #[arg(long, conflicts_with_all = ["match_axes", "up_in", "up_out", "unit_in", "unit_out"])]
    keep_axes: bool,
    /// Also take OBJ for Y-up, and convert FBX to metres for any output
    #[arg(long)]
    match_axes: bool,
    /// The input's up axis; implies --match-axes
    #[arg(long, value_name = "AXIS", value_parser = values::axis)]
    up_in: Option<Axis>,
    /// The output's up axis; implies --match-axes
    #[arg(long, value_name = "AXIS", value_parser = values::axis)]
    up_out: Option<Axis>,
    /// The input's unit: mm, cm, m, km, in, ft, or a length in metres
    #[arg(long, value_name = "UNIT", value_parser = values::unit)]
    unit_in: Option<f64>,
    /// The output's unit
    #[arg(long, value_name = "UNIT", value_parser = values::unit)]
    unit_out: Option<f64>,
}

impl SpaceFlags {
    pub fn options(&self) -> SpaceOptions {
        let mut options = SpaceOptions::default();
        options.rule = rule(self.keep_axes, self.match_axes);
        options.input = Space { up: self.up_in, meters_per_unit: self.unit_in };
        options.output = Space { up: self.up_out, meters_per_unit: self.unit_out };
        options
    }
}

/// The rule that --keep-axes and --match-axes choose.
pub fn rule(keep_axes: bool, match_axes: bool) -> SpaceRule {
    if keep_axes {
        SpaceRule::Keep
    } else if match_axes {
        SpaceRule::Customary
    } else {
        SpaceRule::Stated
    }
}
