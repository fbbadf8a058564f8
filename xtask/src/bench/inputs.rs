//! Generated inputs. Each is made once and kept in the target folder.

use std::f64::consts::TAU;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;

/// Writes `path` by way of a temporary name, unless it is there already.
pub fn generate(path: &Path, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    if !path.exists() {
        let partial = path.with_extension("partial");
        let mut out = BufWriter::new(File::create(&partial)?);
        write(&mut out)?;
        out.flush()?;
        std::fs::rename(partial, path)?;
    }
    Ok(())
}

/// The two triangles of each cell of a grid of `side` by `side` cells, as OBJ indices.
fn grid_triangles(side: usize) -> impl Iterator<Item = [usize; 3]> {
    (0..side * side).flat_map(move |cell| {
        let corner = cell / side * (side + 1) + cell % side + 1;
        [[corner, corner + side + 1, corner + 1], [corner + 1, corner + side + 1, corner + side + 2]]
    })
}

/// A rippled torus of `2 * side * side` triangles, with UVs and normals.
pub fn torus(out: &mut dyn Write, side: usize) -> std::io::Result<()> {
    let grid =
        || (0..=side).flat_map(|row| (0..=side).map(move |column| [column, row].map(|it| it as f64 / side as f64)));
    let normal =
        |[u, v]: [f64; 2]| [(v * TAU).cos() * (u * TAU).cos(), (v * TAU).sin(), (v * TAU).cos() * (u * TAU).sin()];
    for [u, v] in grid() {
        let ([x, y, z], radius) = (normal([u, v]), 3.0 + 0.2 * (u * 40.0 * TAU).sin() * (v * 12.0 * TAU).sin());
        writeln!(
            out,
            "v {:.6} {:.6} {:.6}",
            10.0 * (u * TAU).cos() + radius * x,
            radius * y,
            10.0 * (u * TAU).sin() + radius * z
        )?;
    }
    grid().try_for_each(|[u, v]| writeln!(out, "vt {u:.6} {v:.6}"))?;
    grid().map(normal).try_for_each(|[x, y, z]| writeln!(out, "vn {x:.6} {y:.6} {z:.6}"))?;
    grid_triangles(side).try_for_each(|[a, b, c]| writeln!(out, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}"))
}

/// Rolling hills of `2 * side * side` triangles.
pub fn terrain(out: &mut dyn Write, side: usize) -> std::io::Result<()> {
    for [x, z] in
        (0..=side).flat_map(|row| (0..=side).map(move |column| [column, row].map(|it| it as f64 - side as f64 / 2.0)))
    {
        let height =
            20.0 * (x / 70.0).sin() * (z / 90.0).cos() + 2.0 * (x / 9.0 + z / 13.0).sin() + 0.2 * (x * z).sin();
        writeln!(out, "v {x} {height:.4} {z}")?;
    }
    grid_triangles(side).try_for_each(|[a, b, c]| writeln!(out, "f {a} {b} {c}"))
}

/// Evenly spread, and in no order.
pub fn points_on_sphere(out: &mut dyn Write, count: usize) -> std::io::Result<()> {
    (0..count).map(|step| (step * 7919 % count) as f64).try_for_each(|step| {
        let (y, angle) = (1.0 - (2.0 * step + 1.0) / count as f64, step * TAU * 0.381_966_011_250_105);
        let ring = (1.0 - y * y).sqrt();
        writeln!(out, "v {:.7} {y:.7} {:.7}", ring * angle.cos(), ring * angle.sin())
    })
}
