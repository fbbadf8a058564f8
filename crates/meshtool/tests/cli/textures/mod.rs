//! `textures`. Results are decoded with the `image` crate, and judged by this module's own arithmetic.

mod formats;
mod judges;
mod ktx2;
mod materials;
mod quality;

use image::{Rgba, RgbaImage};
use mesh_core::TextureRole;
use serde_json::{Value, json};

use crate::support::{Builder, Scratch};

/// Smooth waves under fine grain, which a lossy codec stores far better than a lossless one.
fn photo(side: u32) -> RgbaImage {
    let mut random = fastrand::Rng::with_seed(1);
    RgbaImage::from_fn(side, side, |x, y| {
        let wave = |a: f32, b: f32| 128.0 + 50.0 * (x as f32 * a).sin() + 50.0 * (y as f32 * b).cos();
        let grain = random.f32() * 6.0;
        let light = 20.0 * ((x + 2 * y) as f32 * 0.9).sin();
        let [red, green, blue] =
            [wave(0.05, 0.03), wave(0.02, 0.07), wave(0.04, 0.01)].map(|it| (it + light + grain) as u8);
        Rgba([red, green, blue, 255])
    })
}

/// The pixel of a normal map for these slopes.
fn normal(x: f32, y: f32) -> Rgba<u8> {
    let [red, green, blue] = (glam::vec3(x, y, 1.0).normalize() * 127.5 + 128.0).to_array().map(|part| part as u8);
    Rgba([red, green, blue, 255])
}

fn direction(pixel: &Rgba<u8>) -> glam::Vec3 {
    (glam::vec3(pixel[0].into(), pixel[1].into(), pixel[2].into()) - 127.5) / 127.5
}

fn base_color() -> Value {
    json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}})
}

/// A folder with `a.gltf`: a triangle with `material`, whose textures are `images` in the files `0.png` and so on.
fn model(material: Value, images: &[RgbaImage]) -> Scratch {
    model_with_uvs(material, images, [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
}

fn model_with_uvs(material: Value, images: &[RgbaImage], uvs: [[f32; 2]; 3]) -> Scratch {
    let mut builder = Builder::default();
    let attributes = json!({"POSITION": builder.triangle(), "TEXCOORD_0": builder.floats(&uvs)});
    let mut rest = json!({"scenes": [{"nodes": [0]}], "materials": [material]});
    if !images.is_empty() {
        rest["textures"] = (0..images.len()).map(|index| json!({"source": index})).collect();
        rest["images"] = (0..images.len()).map(|index| json!({"uri": format!("{index}.png")})).collect();
    }
    let scratch = Scratch::with("a.gltf", builder.finish(json!({"attributes": attributes, "material": 0}), rest));
    for (index, image) in images.iter().enumerate() {
        image.save(scratch.path(format!("{index}.png"))).unwrap();
    }
    scratch
}

/// Changes the document of `a.gltf`.
fn edit(scratch: &Scratch, change: impl FnOnce(&mut Value)) {
    let mut document = scratch.document("a.gltf");
    change(&mut document);
    scratch.write("a.gltf", document.to_string());
}

/// The image file that the first material of `file` has in `role`.
fn image_file(scratch: &Scratch, file: &str, role: TextureRole) -> Vec<u8> {
    let scene = scratch.scene(file);
    scene.images[scene.texture_of(&scene.materials[0], role).unwrap().image].data.to_vec()
}

fn pixels(scratch: &Scratch, file: &str, role: TextureRole) -> RgbaImage {
    image::load_from_memory(&image_file(scratch, file, role)).unwrap().into_rgba8()
}

/// The mean absolute difference in one channel.
fn mean_error(a: &RgbaImage, b: &RgbaImage, channel: usize) -> f64 {
    assert_eq!(a.dimensions(), b.dimensions());
    let sum: f64 = a.pixels().zip(b.pixels()).map(|(a, b)| f64::from(a[channel].abs_diff(b[channel]))).sum();
    sum / a.pixels().len() as f64
}
