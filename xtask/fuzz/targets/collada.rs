#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| meshtool_fuzz::scene(mesh_io::Format::Collada, bytes));
