//! Tetrahedral meshes, the split UNIGINE formats, FBX, STL and PLY.

mod corpus;
mod fbx;
mod judges;
mod ply;
mod split_unigine;
mod stl;
mod tets;

fn floats(values: &[f32]) -> Vec<u8> {
    bytemuck::cast_slice(values).to_vec()
}
