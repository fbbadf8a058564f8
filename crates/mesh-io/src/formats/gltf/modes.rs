//! Strips, fans and loops as plain lists.

pub use gltf::json::mesh::Mode;
use mesh_core::{Stream, Topology};

/// In the order of their numbers.
pub const MODES: [Mode; 7] = [
    Mode::Points,
    Mode::Lines,
    Mode::LineLoop,
    Mode::LineStrip,
    Mode::Triangles,
    Mode::TriangleStrip,
    Mode::TriangleFan,
];

pub fn topology(mode: Mode) -> Topology {
    match mode {
        Mode::Points => Topology::Points,
        Mode::Lines | Mode::LineLoop | Mode::LineStrip => Topology::Lines,
        Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan => Topology::Triangles,
    }
}

/// The mode that stores a plain list.
pub fn list_mode(topology: Topology) -> Mode {
    match topology {
        Topology::Points => Mode::Points,
        Topology::Lines => Mode::Lines,
        Topology::Triangles | Topology::Tetrahedra => Mode::Triangles,
    }
}

/// The whole elements that `indices` describe.
pub fn to_list(mode: Mode, indices: &Stream<u32>) -> Stream<u32> {
    let count = indices.len();
    let whole = count - count % topology(mode).corners();
    match mode {
        Mode::Points | Mode::Lines | Mode::Triangles if whole == count => indices.clone(),
        Mode::Points | Mode::Lines | Mode::Triangles => indices[..whole].to_vec().into(),
        Mode::LineLoop if count > 1 => (0..count).flat_map(|at| [indices[at], indices[(at + 1) % count]]).collect(),
        Mode::LineLoop | Mode::LineStrip => indices.windows(2).flatten().copied().collect(),
        Mode::TriangleStrip => {
            (2..count).flat_map(|at| [at - 2, at - 1 + at % 2, at - at % 2].map(|at| indices[at])).collect()
        }
        Mode::TriangleFan => (2..count).flat_map(|at| [at - 1, at, 0].map(|at| indices[at])).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_follow_the_specification() {
        let list = |mode| to_list(mode, &vec![0, 1, 2, 3, 4].into()).to_vec();
        assert_eq!(list(Mode::TriangleStrip), [0, 1, 2, 1, 3, 2, 2, 3, 4]);
        assert_eq!(list(Mode::TriangleFan), [1, 2, 0, 2, 3, 0, 3, 4, 0]);
        assert_eq!(list(Mode::LineLoop), [0, 1, 1, 2, 2, 3, 3, 4, 4, 0]);
        assert_eq!(list(Mode::LineStrip), [0, 1, 1, 2, 2, 3, 3, 4]);
    }
}
