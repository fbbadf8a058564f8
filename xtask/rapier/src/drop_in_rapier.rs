//! Drops a cooked hull on a cooked level in rapier, and prints its mass and where it comes to rest.
//!
//!     cargo run -p meshtool-rapier --features programs --bin drop_in_rapier -- LEVEL.cooked HULL.cooked

use std::error::Error;

use mesh_cook::cooked::{AlignedBytes, Cooked};
use rapier3d::prelude::*;

/// Ten seconds, at 60 steps a second.
const STEPS: usize = 600;

fn colliders(path: &str) -> Result<Vec<Collider>, Box<dyn Error>> {
    let bytes = AlignedBytes::from(&std::fs::read(path)?[..]);
    let mut colliders = Vec::new();
    for cooked in Cooked::load(&bytes)?.shapes {
        let Some((pose, shape)) = cooked.to_parry() else { continue };
        let mass = cooked.mass_for_parry().unwrap_or_default();
        colliders.push(ColliderBuilder::new(shape).position(pose).mass_properties(mass).build());
    }
    Ok(colliders)
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<String> = std::env::args().skip(1).collect();
    let [level, hull] = &paths[..] else { return Err("give a level and a hull, as .cooked files".into()) };
    let (mut world, level) = (PhysicsWorld::new(), colliders(level)?);
    let bounds =
        level.iter().map(Collider::compute_aabb).reduce(|a, b| Aabb::new(a.mins.min(b.mins), a.maxs.max(b.maxs)));
    let bounds = bounds.ok_or("the level is empty")?;
    for collider in level {
        world.insert_collider(collider, None);
    }
    let body = world.insert_body(RigidBodyBuilder::dynamic().translation(bounds.center().with_y(bounds.maxs.y + 1.0)));
    for collider in colliders(hull)? {
        world.insert_collider(collider, Some(body));
    }

    for _ in 0..STEPS {
        world.step();
    }
    let body = &world.bodies[body];
    if body.linvel().length() > 0.01 {
        return Err("it is still moving after ten seconds".into());
    }
    println!("it weighs {:.2} kg and rests at height {:.2}", body.mass(), body.translation().y);
    Ok(())
}
