//! The boundary of tetrahedra.

use std::io::Write;

use anyhow::Result;

use super::inputs;
use super::measure::{Measure, Ours, Runner};
use super::table::{Bar, Table};

/// The time of `bounds`, which reads the file and does little else, is taken off.
pub fn run(runner: &Runner, table: &mut Table) -> Result<()> {
    for (side, size, bars) in [(55, "1.0M", &[][..]), (95, "5.1M", &[Bar::Seconds(2.0)])] {
        let name = format!("cubes-{side}.vtk");
        inputs::generate(&runner.folder.join(&name), |out| cubes(out, side))?;
        let (whole, parsing) =
            (runner.ours(&format!("boundary {name} -o out/a.glb"))?, runner.ours(&format!("bounds {name}"))?);
        let own = Ours {
            two_threads: Measure {
                seconds: whole.two_threads.seconds - parsing.two_threads.seconds,
                ..whole.two_threads
            },
            one_thread: whole.one_thread.zip(parsing.one_thread).map(|(whole, parsing)| whole - parsing),
        };
        table.row(&format!("`boundary` of {size} tets, after parsing"), own, None, bars);
    }
    Ok(())
}

/// A binary VTK file of a block of cubes, each of six tets. Points and tets are in no order, as a mesher leaves them.
pub fn cubes(out: &mut dyn Write, side: usize) -> std::io::Result<()> {
    const PRIME: usize = 1_000_003;
    let (points, tets) = ((side + 1).pow(3), 6 * side.pow(3));
    let mut coordinates = vec![[0.0; 3]; points];
    let strides = [1, side + 1, (side + 1).pow(2)];
    for it in 0..points {
        coordinates[it * PRIME % points] = strides.map(|stride| (it / stride % (side + 1)) as f32);
    }
    writeln!(out, "# vtk DataFile Version 2.0\ncubes\nBINARY\nDATASET UNSTRUCTURED_GRID\nPOINTS {points} float")?;
    coordinates.as_flattened().iter().try_for_each(|coordinate| out.write_all(&coordinate.to_be_bytes()))?;
    writeln!(out, "\nCELLS {tets} {}", 5 * tets)?;
    for tet in (0..tets).map(|it| it * PRIME % tets) {
        let (cube, [first, second]) = (tet / 6, [[0, 1], [0, 2], [1, 0], [1, 2], [2, 0], [2, 1]][tet % 6]);
        let low = cube % side + cube / side % side * strides[1] + cube / side / side * strides[2];
        let steps = [0, strides[first], strides[first] + strides[second], strides.iter().sum()];
        let mut row = [4].into_iter().chain(steps.map(|step| ((low + step) * PRIME % points) as u32));
        row.try_for_each(|number| out.write_all(&number.to_be_bytes()))?;
    }
    writeln!(out, "\nCELL_TYPES {tets}")?;
    (0..tets).try_for_each(|_| out.write_all(&10u32.to_be_bytes()))
}
