//! URDF, the robot description of ROS: a tree of links and joints, whose meshes are files of their own.
//!
//! A link is a node with a rigid body, under the link that it is mounted on. Each `<visual>` and `<collision>` is a
//! child of that node. Every object carries its element, and the writer changes only those parts of it that no longer
//! say what the model does. So comments, spelling and extensions such as `<gazebo>` stay.

mod carried;
mod geometry;
mod inertial;
mod joint;
mod material;
mod pool;
mod read;
mod read_meshes;
mod read_shapes;
mod values;
mod write;
mod write_meshes;
mod write_shapes;
mod xacro;

use mesh_core::{Axis, Capabilities, Space};
pub use pool::pool;

use crate::formats::description::{Description, Text};
use crate::formats::detect::Confidence;
use crate::formats::obj;
use crate::{Physics, xml};

pub const FAMILY: &str = "urdf";

/// The link by which a URDF means the world.
const WORLD: &str = "world";

pub const URDF: Description = Description {
    physics: Physics::Native,
    holds_joints: true,
    space: Space::meters(Axis::Z),
    text: Text::Always,
    // An STL among its meshes has no shared vertices to find fault with.
    shares_vertices: false,
    recognize: |head| Confidence::Keyword.when(xml::root_name(head.text).is_some_and(|name| name == "robot")),
    read: Some(read::read),
    follow_references: Some(read::follow_references),
    capabilities: Some(|_, _| CAPABILITIES),
    write: Ok(write::write),
    writes_many_files: true,
    ..Description::new("urdf", &["urdf"])
};

/// A mesh that STL cannot hold is written as an OBJ.
const CAPABILITIES: Capabilities =
    Capabilities { name: "URDF", family: FAMILY, hierarchy: true, precise_positions: false, ..obj::CAPABILITIES };
