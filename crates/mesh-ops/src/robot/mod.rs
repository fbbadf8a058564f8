//! Robots: the shapes of their links, the faults of their inertia, and their joints' values.

pub mod inertia;
pub mod joints;
pub mod shapes;
