//! The target for URDF: a robot is read beside one mesh and one texture, and written in each format that holds joints.

use std::io::{self, Write};
use std::path::Path;

use mesh_core::Warnings;
use mesh_io::{Assets, Format, ReadOptions, Sink, WriteOptions};
use mesh_ops::robot::inertia;

use crate::scenes::put;

/// Keeps the main file, and discards the meshes.
#[derive(Default)]
struct MainFile {
    bytes: Vec<u8>,
    parts: io::Sink,
}

impl Sink for MainFile {
    fn main(&mut self) -> io::Result<&mut dyn Write> {
        Ok(&mut self.bytes)
    }

    fn part(&mut self, _suffix: &str) -> io::Result<&mut dyn Write> {
        Ok(&mut self.parts)
    }

    fn location(&self) -> Option<(&Path, &str)> {
        Some((Path::new("out"), "robot"))
    }
}

/// A URDF.
pub fn urdf(bytes: &[u8]) {
    crate::stay_on_this_thread();
    put("planks.png", include_bytes!("../../../testdata/props/planks.png"));
    let mesh = put("finger.stl", include_bytes!("../../../testdata/robots/picker/meshes/finger.stl"));
    let assets = Assets::new(&mesh.with_extension("urdf"), Default::default());
    let mut read = ReadOptions::default();
    read.for_replacing = true;
    read.floating_base = bytes.len().is_multiple_of(2);
    let warnings = &mut Warnings::default();
    let Ok(mut scene) = Format::Urdf.read(&bytes.to_vec().into(), &assets, &read, warnings) else { return };
    _ = inertia::repair(&mut scene, &inertia::Kind::ALL);

    let format = [Format::Urdf, Format::Mujoco, Format::Usda][bytes.len() % 3];
    let mut options = WriteOptions::default();
    options.replaces_source = true;
    let capabilities = format.capabilities(&scene, &options).unwrap();
    let mut sink = MainFile::default();
    if mesh_ops::conform::conform(&mut scene, &capabilities, warnings).is_ok()
        && format.write(&scene, &mut sink, &options, warnings).is_ok()
        && format == Format::Urdf
    {
        // Its numbers may have passed a limit, and new meshes were discarded, but it must still be XML.
        let result = format.read(&sink.bytes.into(), &assets, &read, warnings);
        assert!(!result.is_err_and(|error| error.message.contains("XML")));
    }
}
