//! Casts the same rays at a `.cooked` mesh with the loader and with parry3d, and prints the nanoseconds of each.
//!
//!     cargo run --release -p meshtool-rapier --features programs --bin rays_beside_parry -- MESH.cooked

use std::error::Error;
use std::time::Instant;

use mesh_cook::cooked::{AlignedBytes, Cooked, Ray};
use parry3d::math::Vector;

const RAYS: usize = 300_000;

fn main() -> Result<(), Box<dyn Error>> {
    let bytes = AlignedBytes::from(&std::fs::read(std::env::args().nth(1).ok_or("give a .cooked file")?)?[..]);
    let shape = &Cooked::load(&bytes)?.shapes[0];
    let theirs = shape.to_parry().ok_or("parry refuses the shape")?.1;
    let (bounds, mut random) = (theirs.compute_local_aabb(), fastrand::Rng::with_seed(1));
    let mut point = || bounds.mins + bounds.extents() * Vector::new(random.f32(), random.f32(), random.f32());
    let rays: Vec<[Vector; 2]> = (0..RAYS)
        .map(|_| (point() + Vector::Y * bounds.extents().y, point()))
        .map(|(from, to)| [from, to - from])
        .collect();

    let time = |cast: &dyn Fn(Vector, Vector) -> bool| {
        let start = Instant::now();
        let hits = rays.iter().filter(|&&[origin, direction]| cast(origin, direction)).count();
        (start.elapsed().as_secs_f64() * 1e9 / RAYS as f64, hits)
    };
    let (mut ours, mut parry) = (f64::MAX, f64::MAX);
    for _ in 0..3 {
        let own = time(&|origin, direction| {
            shape
                .raycast(&Ray { origin: origin.into(), direction: direction.into(), reach: 9.0, both_sides: true })
                .is_some()
        });
        let other = time(&|origin, direction| {
            theirs.cast_local_ray_and_get_normal(&parry3d::query::Ray::new(origin, direction), 9.0, true).is_some()
        });
        if own.1.abs_diff(other.1) > RAYS / 1000 {
            return Err(format!("{} and {} rays hit", own.1, other.1).into());
        }
        (ours, parry) = (ours.min(own.0), parry.min(other.0));
    }
    println!("{ours:.0} {parry:.0}");
    Ok(())
}
