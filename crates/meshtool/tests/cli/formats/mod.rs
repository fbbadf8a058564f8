//! Reading and writing each file format.

mod collada;
mod collada_judges;
mod colors;
mod cooked;
mod corpus;
mod far_coordinates;
mod fbx;
mod fbx_looks;
mod gltf;
mod judges;
mod materials;
mod mtl_maps;
mod obj;
mod physx;
mod ply;
mod references;
mod round_trips;
mod spaces;
mod stl;
mod stored;
mod tets;
mod text_outputs;
mod unigine;
mod unigine_split;
mod usd;
mod usd_judges;

fn float_bytes(values: &[f32]) -> Vec<u8> {
    bytemuck::cast_slice(values).to_vec()
}
