#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| meshtool_fuzz::urdf(bytes));
