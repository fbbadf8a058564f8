//! Commands that edit vertices and triangles.

mod boundary;
mod corpus;
mod gen_tangents;
mod gen_uv;
mod judges;
mod optimize;
mod simplify;
mod weld;

/// A bumpy sheet of quads.
fn bumpy_sheet(side: usize) -> String {
    let points = (0..=side).flat_map(|y| (0..=side).map(move |x| format!("v {x} {y} {}\n", (x * y % 7) as f32 / 50.0)));
    let firsts = (0..side * side).map(|cell| cell / side * (side + 1) + cell % side + 1);
    points.chain(firsts.map(|at| format!("f {at} {} {} {}\n", at + 1, at + side + 2, at + side + 1))).collect()
}
