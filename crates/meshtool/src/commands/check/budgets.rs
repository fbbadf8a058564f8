//! The flags that limit how much a file may hold.

use mesh_ops::inspect::check::Budgets;

use crate::flags::{limits, values};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Budgets, each of which fails a file that breaks it")]
pub struct BudgetFlags {
    /// The most triangles, each mesh counted once
    #[arg(long, value_name = "N")]
    max_triangles: Option<usize>,
    /// The most bones in one skin
    #[arg(long, value_name = "N")]
    max_bones: Option<usize>,
    /// The most that the longest side of the bounding box may be. OBJ, STL and PLY are taken to be in metres
    #[arg(long, value_name = "METRES", value_parser = values::positive)]
    max_size: Option<f64>,
    /// The least that this side may be
    #[arg(long, value_name = "METRES", value_parser = values::positive)]
    min_size: Option<f64>,
    /// The longest side of any image
    #[arg(long, value_name = "PIXELS")]
    max_texture: Option<usize>,
    /// The most bytes of the file with its buffers and textures, such as 500K or 2M. As a step: of the output
    #[arg(long, value_name = "SIZE", value_parser = limits::size)]
    max_bytes: Option<u64>,
    /// The most materials that surfaces use
    #[arg(long, value_name = "N")]
    max_materials: Option<usize>,
    /// The most draw calls: one for each surface of each node, with all its GPU instances
    #[arg(long, value_name = "N")]
    max_draw_calls: Option<usize>,
    /// The most bones that move one vertex
    #[arg(long, value_name = "N")]
    max_influences: Option<usize>,
}

impl BudgetFlags {
    pub fn budgets(&self) -> Result<Budgets, String> {
        if self.min_size.zip(self.max_size).is_some_and(|(least, most)| least > most) {
            return Err("--min-size is above --max-size".to_owned());
        }
        let mut budgets = Budgets::default();
        budgets.max_triangles = self.max_triangles;
        budgets.max_bones = self.max_bones;
        budgets.max_size = self.max_size;
        budgets.min_size = self.min_size;
        budgets.max_texture = self.max_texture;
        budgets.max_bytes = self.max_bytes;
        budgets.max_materials = self.max_materials;
        budgets.max_draw_calls = self.max_draw_calls;
        budgets.max_influences = self.max_influences;
        Ok(budgets)
    }
}
