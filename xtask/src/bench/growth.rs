//! How the time and the memory of each command grow from two million triangles to twenty.

use anyhow::Result;

use super::measure::Runner;
use super::table::rounded;
use super::{inputs, posing, soft_bodies};

/// `M` is the model's stem, and `N` the side of its grid. `M.skin.glb` has as many triangles, `M.vtk` as many tets.
const LINES: &[&str] = &[
    "info M.obj",
    "convert M.obj -o out/a.glb",
    "convert M.glb -o out/a.obj",
    "convert M.glb -o out/a.mesh",
    "convert M.glb -o out/a.ply",
    "convert M.glb -o out/a.usdz",
    "bounds M.glb",
    "raycast M.glb --start 10,9,0 --end 10,-9,0",
    "check M.glb",
    "diff M.obj M.glb",
    "dump M.glb",
    "preview M.glb -o out/a.png",
    "repair M.glb -o out/a.glb",
    "repair M.glb --solid -o out/a.glb",
    "weld M.glb --tolerance 0.0001% -o out/a.glb",
    "gen-normals M.glb --angle 40 -o out/a.glb",
    "gen-tangents M.glb -o out/a.glb",
    "gen-uv M.glb --resolution 8192 -o out/a.glb",
    "optimize M.glb -o out/a.glb",
    "pack M.glb -o out/a.glb",
    "pack M.skin.glb -o out/a.glb",
    "simplify M.glb --ratio 0.25 -o out/a.glb",
    "transform M.glb --scale -1,2,3 -o out/a.glb",
    "flip-yz M.glb -o out/a.glb",
    "merge M.glb M.obj --single -o out/a.glb",
    "extract M.glb --surface 0 -o out/a.glb",
    "rename M.glb --surface 0=ring -o out/a.glb",
    "make sphere --stacks N --slices N -o out/a.glb",
    "pose M.skin.glb --time 0.5 -o out/a.glb",
    "skin M.skin.glb --max-bones 16 -o out/a.glb",
    "boundary M.vtk -o out/a.glb",
    "cook M.glb -o out/a.cooked",
    "cook M.glb --shape convex -o out/a.cooked",
    "cook M.glb --shape decompose -o out/a.cooked",
    "cook M.glb --shape primitives -o out/a.cooked",
];

pub fn run(runner: &Runner, filters: &[String]) -> Result<()> {
    let lines =
        Vec::from_iter(LINES.iter().filter(|line| filters.is_empty() || filters.iter().any(|it| line.contains(it))));
    if lines.is_empty() {
        return Ok(());
    }
    let models = [("torus", 1000, 69), ("torus-20m", 3162, 149)];
    for (stem, side, cubes) in models {
        let path = |extension: &str| runner.folder.join(stem).with_extension(extension);
        inputs::generate(&path("obj"), |out| inputs::torus(out, side))?;
        inputs::generate(&path("skin.glb"), |out| posing::tentacle(out, side as u32))?;
        inputs::generate(&path("vtk"), |out| soft_bodies::cubes(out, cubes))?;
        runner.meshtool(&format!("convert {stem}.obj -o {stem}.glb"))?;
    }
    println!(
        "| command | seconds at 20M | times those at 2M | MiB at 20M | times those at 2M |\n{}|",
        "|---".repeat(5)
    );
    for line in lines {
        let [small, large] = models.map(|(stem, side, _)| {
            format!("meshtool {line} -q -j 2").replace("M.", &format!("{stem}.")).replace('N', &side.to_string())
        });
        let (small, large) = (runner.once(&small)?, runner.once(&large)?);
        let [small_peak, peak] = [small, large].map(|run| run.peak_mebibytes.unwrap_or_default());
        let [seconds, slower, larger] = [large.seconds, large.seconds / small.seconds, peak / small_peak].map(rounded);
        println!("| `{}` | {seconds} | {slower} | {peak:.0} | {larger} |", line.replace("out/a.", "OUT."));
    }
    Ok(())
}
