//! How long each robot of the corpus takes to convert for MuJoCo, and to cook.

use anyhow::Result;

use super::measure::{Ours, Runner, corpus};
use super::table::{Bar, Table};

pub fn run(runner: &Runner, table: &mut Table) -> Result<()> {
    let Some(folder) = corpus("robots")? else { return Ok(()) };
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "urdf") {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            for (work, command, output, seconds) in [
                ("to MJCF", "convert", "xml", 1.0),
                ("as hulls", "cook --keep-render-mesh", "urdf", 10.0),
                ("as primitives", "cook --keep-render-mesh --shape primitives", "urdf", 10.0),
            ] {
                let measure = runner.once(&format!("meshtool {command} '{}' -q -o out/a.{output}", path.display()))?;
                let ours = Ours { two_threads: measure, one_thread: None };
                table.row(&format!("{name} {work}"), ours, None, &[Bar::Seconds(seconds)]);
            }
        }
    }
    Ok(())
}
