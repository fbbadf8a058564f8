use std::path::{Path, PathBuf};

use mesh_core::{Scene, Topology, Warnings};
use mesh_io::{Assets, Format, ReadOptions, Source, StreamSink, WriteOptions};
use mesh_ops::volume::boundary;

const WRITTEN: [Format; 8] =
    [Format::Glb, Format::Mesh, Format::Obj, Format::Ply, Format::Gltf, Format::Anim, Format::MeshSkinned, Format::Stl];

/// A file that stands alone.
pub fn scene(format: Format, bytes: &[u8]) {
    convert(format, bytes.to_vec(), &Assets::none(), bytes.len());
}

/// JSON text, or a GLB whose lengths are mended, since most mutations would otherwise end at its header.
pub fn gltf(bytes: &[u8]) {
    let mut bytes = bytes.to_vec();
    if let Some(tag) = memchr::memmem::find(&bytes, b"BIN\0").filter(|&tag| tag >= 24) {
        for (at, length) in [(8, bytes.len()), (12, tag - 24), (tag - 4, bytes.len() - tag - 4)] {
            bytes[at..at + 4].copy_from_slice(&(length as u32).to_le_bytes());
        }
    }
    scene(Format::Gltf, &bytes);
}

/// The library of a fixed OBJ, beside one texture.
pub fn mtl(bytes: &[u8]) {
    const MODEL: &str = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl wood\nf 1/1 2/1 3/1\n";
    put("planks.png", include_bytes!("../../../testdata/props/planks.png"));
    let assets = Assets::new(&put("a.mtl", bytes).with_extension("obj"), Default::default());
    convert(Format::Obj, MODEL.into(), &assets, bytes.len());
}

/// A `.node` and an `.ele`, with a zero byte between them.
pub fn tetgen(bytes: &[u8]) {
    let Some(end) = memchr::memchr(0, bytes) else { return };
    let assets = Assets::new(&put("a.node", &bytes[..end]).with_extension("ele"), Default::default());
    convert(Format::Tetgen, bytes[end + 1..].to_vec(), &assets, 0);
}

/// The sidecar of one tetrahedron.
pub fn tetuv(bytes: &[u8]) {
    const MODEL: &str = "MeshVersionFormatted 1\nDimension 3\nVertices 4\n0 0 0 0\n1 0 0 0\n0 1 0 0\n0 0 1 0\n\
                         Tetrahedra 1\n1 2 3 4 0\nEnd\n";
    let (mut scene, warnings) = (read_back(Format::Medit, MODEL.into()), &mut Warnings::default());
    let mut options = boundary::Options::default();
    options.split = true;
    boundary::boundary(&mut scene, &options, warnings).unwrap();
    if boundary::apply_uvs(&mut scene, 1, 0, bytes, warnings).is_ok() {
        assert_eq!(boundary::write_uvs(&scene, 1, 0), bytes);
        write(scene, bytes[0].into());
    }
}

/// Writes a file into a folder of this process, under the one that `cargo xtask fuzz` clears.
pub(crate) fn put(name: &str, bytes: &[u8]) -> PathBuf {
    let folder = std::env::temp_dir().join(format!("meshtool-fuzz-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(name), bytes).unwrap();
    folder.join(name)
}

/// `choice` picks the options and the output's format.
fn convert(format: Format, bytes: Vec<u8>, assets: &Assets, choice: usize) {
    crate::stay_on_this_thread();
    let (source, warnings) = (Source::from(bytes), &mut Warnings::default());
    _ = Format::detect(&source, Path::new(""));
    let mut options = ReadOptions::default();
    (options.recenter, options.to_meters) = (choice.is_multiple_of(3), choice.is_multiple_of(5));
    // Low, so that a slow run or a large allocation shows a claim that no limit caught.
    let limits = &mut options.limits;
    (limits.decoded_bytes, limits.depth, limits.instanced_bytes, limits.frames) = (1 << 20, 64, 1 << 20, 1000);
    let mut scene = match format.read(&source, assets, &options, warnings) {
        Ok(scene) => scene,
        Err(error) if error.message.contains("finite") => {
            (options.keep_non_finite, options.recenter) = (true, false);
            return drop(format.read(&source, assets, &options, warnings));
        }
        Err(_) => return,
    };
    if scene.surfaces().any(|surface| surface.topology == Topology::Tetrahedra) {
        mesh_ops::volume::tets::measure(&scene);
        if boundary::boundary(&mut scene, &boundary::Options::default(), warnings).is_err() {
            return;
        }
    }
    write(scene, choice);
}

pub(crate) fn write(mut scene: Scene, choice: usize) {
    let (format, variant) = (WRITTEN[choice % WRITTEN.len()], choice / WRITTEN.len());
    let mut options = WriteOptions::default();
    options.mesh_version = [None, Some(10), Some(14), Some(15)][variant % 4];
    options.anim_version = [None, Some(10), Some(12)][variant % 3];
    (options.compress, options.text) = (variant.is_multiple_of(2), Some(variant.is_multiple_of(2)));
    let (capabilities, warnings) = (format.capabilities(&scene, &options).unwrap(), &mut Warnings::default());
    let mut sink = StreamSink::default();
    let has_elements = |scene: &Scene| scene.surfaces().any(|surface| surface.element_count() > 0);
    if mesh_ops::conform::conform(&mut scene, &capabilities, warnings).is_ok()
        && (has_elements(&scene) || !capabilities.geometry)
        && format.write(&scene, &mut sink, &options, warnings).is_ok()
    {
        read_back(format, sink.bytes);
    }
}

/// Whatever was written can be read.
fn read_back(format: Format, bytes: Vec<u8>) -> Scene {
    crate::stay_on_this_thread();
    format.read(&bytes.into(), &Assets::none(), &ReadOptions::default(), &mut Warnings::default()).unwrap()
}
