//! Textures and samplers. Reading refuses nothing, and an index that points at nothing stays in the carried JSON.

use gltf::json::texture::{
    CLAMP_TO_EDGE, LINEAR, LINEAR_MIPMAP_LINEAR, LINEAR_MIPMAP_NEAREST, MIRRORED_REPEAT, NEAREST,
    NEAREST_MIPMAP_LINEAR, NEAREST_MIPMAP_NEAREST, REPEAT,
};
use mesh_core::{AlternativeImage, Filter, ImageId, Sampler, Texture, Wrap};
use serde_json::Value;

use super::carried::{Original, patchable, patched};
use super::json::{At, Object, Patch, name_in, take_id};

const WRAPS: [(u32, Wrap); 3] =
    [(REPEAT, Wrap::Repeat), (MIRRORED_REPEAT, Wrap::MirroredRepeat), (CLAMP_TO_EDGE, Wrap::ClampToEdge)];

/// Each OpenGL constant, with its filters between texels and between mipmap levels.
const FILTERS: [(u32, (Filter, Option<Filter>)); 6] = [
    (NEAREST, (Filter::Nearest, None)),
    (LINEAR, (Filter::Linear, None)),
    (NEAREST_MIPMAP_NEAREST, (Filter::Nearest, Some(Filter::Nearest))),
    (LINEAR_MIPMAP_NEAREST, (Filter::Linear, Some(Filter::Nearest))),
    (NEAREST_MIPMAP_LINEAR, (Filter::Nearest, Some(Filter::Linear))),
    (LINEAR_MIPMAP_LINEAR, (Filter::Linear, Some(Filter::Linear))),
];

fn meaning_of<T: Copy>(table: &[(u32, T)], constant: &Value) -> Option<T> {
    table.iter().find(|(known, _)| constant == known).map(|&(_, meaning)| meaning)
}

fn constant_for<T: PartialEq>(table: &[(u32, T)], meaning: T) -> Option<u32> {
    table.iter().find(|(_, known)| *known == meaning).map(|&(constant, _)| constant)
}

pub fn read_sampler(index: usize, json: &Value) -> Sampler {
    let minifying = meaning_of(&FILTERS, &json["minFilter"]);
    Sampler {
        name: name_in(json),
        wrap: ["wrapS", "wrapT"].map(|key| meaning_of(&WRAPS, &json[key]).unwrap_or_default()),
        mag_filter: meaning_of(&FILTERS, &json["magFilter"]).map(|(filter, _)| filter),
        min_filter: minifying.map(|(filter, _)| filter),
        mipmap_filter: minifying.and_then(|(_, filter)| filter),
        carried: Original::carry(index, json),
    }
}

pub fn write_sampler(sampler: &Sampler) -> Value {
    let is_unchanged = |old: &Value| read_sampler(0, old).settings() == sampler.settings();
    patched(&sampler.carried, &sampler.name, is_unchanged, |json| {
        json.set_or_remove("magFilter", sampler.mag_filter.and_then(|filter| constant_for(&FILTERS, (filter, None))));
        let minifying = sampler.min_filter.map(|filter| (filter, sampler.mipmap_filter));
        json.set_or_remove("minFilter", minifying.and_then(|filters| constant_for(&FILTERS, filters)));
        for (key, wrap) in ["wrapS", "wrapT"].into_iter().zip(sampler.wrap) {
            json.set_or_remove(key, constant_for(&WRAPS, wrap).filter(|&constant| constant != REPEAT));
        }
    })
}

pub fn read_texture(index: usize, json: &Value, root: &At) -> Texture {
    let mut json = json.clone();
    let image_count = root.count("images");
    let image = take_id(json.get_mut("source"), image_count);
    let sampler = take_id(json.get_mut("sampler"), root.count("samplers"));
    let mut alternatives = Vec::new();
    for (name, extension) in json.get_mut("extensions").and_then(Value::as_object_mut).into_iter().flatten() {
        if let Some(image) = take_id(extension.get_mut("source"), image_count) {
            alternatives.push(AlternativeImage { extension: name.clone(), image });
        }
    }
    Texture { name: name_in(&json), image, alternatives, sampler, carried: Original::carry(index, &json) }
}

/// The JSON of `texture`, given the index that each image and sampler has in the output. `None` if it had images and
/// the output has none of them.
pub fn write_texture(texture: &Texture, images: &[Option<usize>], samplers: &[Option<usize>]) -> Option<Value> {
    let old = &*Original::json(&texture.carried);
    let mut json = patchable(old);
    if name_in(old) != texture.name {
        json.set_name(&texture.name);
    }
    json.fill("sampler", texture.sampler.and_then(|sampler| samplers[sampler]));

    let mut had_image = false;
    let mut has_image = false;
    // Returns whether `holder` is still of use.
    let mut set_source = |holder: &mut Object, image: Option<ImageId>| {
        if image.is_none() && !holder.get("source").is_some_and(|old| old.is_null() || old.is_u64()) {
            return true;
        }
        let index = image.and_then(|image| images[image]);
        holder.set_or_remove("source", index);
        had_image = true;
        has_image |= index.is_some();
        index.is_some()
    };
    set_source(&mut json, texture.image);
    json.within("extensions", |all| {
        for alternative in &texture.alternatives {
            all.entry(&alternative.extension).or_insert_with(|| Object::new().into());
        }
        all.retain(|name, extension| {
            let alternative = texture.alternatives.iter().find(|alternative| alternative.extension == *name);
            extension.as_object_mut().is_none_or(|holder| set_source(holder, alternative.map(|it| it.image)))
        });
    });
    (has_image || !had_image).then(|| json.into())
}
