//! One module for each file format or family of formats, and the registry of them all.
//!
//! To add a format, write a module with its [`Description`], and add a line to the list below.

mod authored;
mod description;
mod detect;
mod map_files;
mod methods;
mod overlay;
mod resting_contacts;

pub mod collada;
pub mod cooked;
#[cfg_attr(not(feature = "fbx"), path = "without_fbx.rs")]
pub mod fbx;
pub mod gltf;
pub mod mujoco;
pub mod obj;
pub mod physx;
pub mod ply;
pub mod png;
pub mod stl;
pub mod tets;
pub mod unigine;
pub mod urdf;
pub mod usd;

use description::Description;
pub use description::{Contents, Physics};

macro_rules! formats {
    ($($(#[$doc:meta])* $variant:ident => $description:path,)*) => {
        /// A file format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Format {
            $($(#[$doc])* $variant,)*
        }

        impl Format {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn description(self) -> &'static Description {
                match self {
                    $(Self::$variant => &$description,)*
                }
            }
        }
    };
}

formats! {
    /// UNIGINE `.mesh`.
    Mesh => unigine::MESH,
    /// UNIGINE `.anim`.
    Anim => unigine::ANIM,
    /// UNIGINE `.mesh_skinned`.
    MeshSkinned => unigine::MESH_SKINNED,
    /// UNIGINE `.skeleton`.
    Skeleton => unigine::SKELETON,
    /// glTF as JSON.
    Gltf => gltf::GLTF,
    /// Binary glTF.
    Glb => gltf::GLB,
    /// Wavefront OBJ, with its MTL.
    Obj => obj::OBJ,
    /// Text or binary STL.
    Stl => stl::STL,
    /// Text or binary PLY.
    Ply => ply::PLY,
    /// Text or binary FBX.
    Fbx => fbx::FBX,
    /// COLLADA.
    Collada => collada::COLLADA,
    /// TetGen's pair of a `.node` and an `.ele` file.
    Tetgen => tets::TETGEN,
    /// Gmsh's `.msh`.
    Gmsh => tets::GMSH,
    /// Medit's `.mesh`, which only its content tells from UNIGINE's.
    Medit => tets::MEDIT,
    /// Legacy VTK.
    Vtk => tets::VTK,
    /// meshtool's own collision format.
    Cooked => cooked::COOKED,
    /// PhysX's cooked streams, with a JSON manifest where they need one.
    Physx => physx::PHYSX,
    /// A MuJoCo model (MJCF), with an OBJ for each hull and each visual mesh.
    Mujoco => mujoco::MUJOCO,
    /// A URDF robot, with its meshes in files of their own.
    Urdf => urdf::URDF,
    /// USD as text, with its textures beside it.
    Usda => usd::USDA,
    /// A USD package, with its textures inside it.
    Usdz => usd::USDZ,
    /// A picture, as a preview is.
    Png => png::PNG,
}
