//! What the targets do with an input: read it, and then use what was read. Any error is fine, and a panic is a finding.

mod robots;
mod scenes;
mod shapes;

pub use robots::urdf;
pub use scenes::{gltf, mtl, scene, tetgen, tetuv};
pub use shapes::{cooked, physx};

/// Makes the caller rayon's only thread, so that parallel steps cost no hand-over and their coverage is repeatable.
fn stay_on_this_thread() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap());
}
