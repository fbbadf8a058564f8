//! Cooking and rays, beside PhysX and parry3d.

use anyhow::{Context, Result};
use serde_json::Value;

use super::inputs;
use super::measure::{Measure, Ours, Runner};
use super::table::{Bar, Table};
use crate::judges;
use crate::shell::{self, command};

const TERRAIN_SIDE: usize = 707;

pub fn run(runner: &Runner, table: &mut Table) -> Result<()> {
    let folder = &runner.folder;
    inputs::generate(&folder.join("terrain.obj"), |out| inputs::terrain(out, TERRAIN_SIDE))?;
    inputs::generate(&folder.join("points.obj"), |out| inputs::points_on_sphere(out, 100_000))?;
    for line in [
        "convert terrain.obj -o terrain.glb",
        "convert points.obj -o points.glb",
        "cook terrain.glb -o terrain.physx",
        "cook terrain.glb -o terrain.cooked",
    ] {
        runner.meshtool(line)?;
    }
    let script = judges::install_scripts()?.join("physx-bench.mjs");
    let physx = |files: &[&str]| -> Result<Value> {
        Ok(serde_json::from_str(&shell::output(command("node", &[]).arg(&script).args(files).current_dir(folder))?)?)
    };
    let number = |value: &Value| value.as_f64().context("PhysX reported no figure");
    let example = "run --quiet --release --locked -p meshtool-rapier --features programs --bin rays_beside_parry";
    let rays = shell::output(command("cargo", &[]).args(example.split(' ')).arg(folder.join("terrain.cooked")))?;
    let rays: Vec<f64> = rays.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;

    let (terrain, ours) = (physx(&["terrain.glb", "terrain.physx"])?, runner.ours("cook terrain.glb -o out/a.physx")?);
    let theirs = Measure::of_call(number(&terrain["seconds"])?);
    table.row("1M-triangle terrain to `.physx`", ours, Some(("PhysX", theirs)), &[Bar::Times(2.0)]);
    let sizes = [folder.join("terrain.physx").metadata()?.len() as f64, number(&terrain["bytes"])?];
    let [own, other] = sizes.map(|size| format!("{:.1}", size / (2 * TERRAIN_SIDE * TERRAIN_SIDE) as f64));
    table.quality("bytes for each triangle of the terrain", &own, "PhysX", &other, ("no more", sizes[0] <= sizes[1]));
    let in_physx = [number(&terrain["rayNanoseconds"][0])?, number(&terrain["rayNanoseconds"][1])?];
    for (work, peer, nanoseconds) in [
        ("a PhysX ray on it", "PhysX's own tree", in_physx),
        ("a ray on it as `.cooked`", "parry3d", [rays[0], rays[1]]),
    ] {
        let [ours, theirs] = nanoseconds.map(|nanoseconds| Measure::of_call(nanoseconds * 1e-9));
        table.row(work, Ours { two_threads: ours, one_thread: None }, Some((peer, theirs)), &[Bar::Times(1.0)]);
    }
    let ours = runner.ours("cook points.glb --shape convex -o out/a.physx")?;
    let theirs = Measure::of_call(number(&physx(&["points.glb"])?["seconds"])?);
    table.row("hull of 100,000 points on a sphere", ours, Some(("PhysX", theirs)), &[Bar::Times(1.0)]);
    Ok(())
}
