//! Writes the MTL material library. Materials that were read from one keep their statements; others
//! are built from the model.

use foldhash::HashMap;
use mesh_core::glam::DVec3;
use mesh_core::{
    AlphaMode, Code, Image, ImageId, Material, Scene, TextureRole, TextureUse, UniqueNames, UvTransform, Warnings,
};

use super::carried::{FileLists, Libraries, MaterialOrigin, Statement};
use super::read_mtl::{IN_MODEL, MAX_SPECULAR_EXPONENT};
use super::{comments, safe_name};
use crate::text::REENCODED;
use crate::textures::TextureFiles;
use crate::{Error, ErrorKind, Result, Sink, WriteOptions};
/// The specular reflectance of a non-metal, as glTF defines it.
const DIELECTRIC_SPECULAR: f64 = 0.04;

pub struct Library {
    /// The argument of each `mtllib` statement.
    pub files: Vec<String>,
    /// What `usemtl` calls each material.
    pub names: Vec<String>,
}

pub fn write(scene: &Scene, sink: &mut dyn Sink, options: &WriteOptions, warnings: &mut Warnings) -> Result<Library> {
    let none = Libraries::default();
    let source = scene.carried.get::<FileLists>().map(|lists| &lists.libraries);
    // Other files may share the library, so an edit in place that changes no material leaves it alone.
    if options.keep_material_libraries
        && options.reference_textures
        && let Some(source) = source
        && source.still_describe(&scene.materials)
    {
        warnings.retain(|warning| warning.code != Code::IgnoredInput || !source.warnings.has_had(warning));
        let names = scene.materials.iter().map(|material| material.name.clone()).collect();
        return Ok(Library { files: source.lines.clone(), names });
    }
    let Libraries { missing, comments, has_other_encoding, .. } = source.unwrap_or(&none);
    if options.replaces_source && *has_other_encoding {
        warnings.add(Code::Renamed, format!("the material library's text {REENCODED}"));
    }

    let mut unique = UniqueNames::default();
    let mut names = Vec::new();
    for (index, material) in scene.materials.iter().enumerate() {
        let safe = safe_name(&material.name);
        if safe != material.name.trim() {
            warnings.add(
                Code::Renamed,
                format!("MTL cannot hold the name '{}', which is written as '{safe}'", material.name),
            );
        }
        names.push(unique.claim(&if safe.is_empty() { format!("material_{index}") } else { safe }));
    }
    let only_named = |material: &Material| {
        material.carried.get::<MaterialOrigin>().is_some_and(|origin| origin.statements.is_none())
    };
    if scene.materials.iter().all(only_named) {
        return Ok(Library { files: missing.clone(), names });
    }
    let Some(file) = sink.location().map(|(_, stem)| format!("{stem}.mtl")) else {
        warnings.add(Code::LostMaterial, "a stream cannot hold the material library; only the names are kept");
        return Ok(Library { files: missing.clone(), names });
    };
    if safe_name(&file) != file {
        return Err(Error::new(
            ErrorKind::CannotHold,
            format!("OBJ cannot refer to a file called '{file}'; choose another name"),
        ));
    }

    let mut writer = Writer {
        scene,
        sink,
        warnings,
        files: TextureFiles::new(scene, options),
        paths: HashMap::default(),
        lines: Vec::new(),
    };
    for (material, name) in scene.materials.iter().zip(&names) {
        writer.lines.push(format!("newmtl {name}"));
        match material.carried.get::<MaterialOrigin>() {
            Some(origin) => origin.statements.iter().flatten().try_for_each(|statement| writer.repeat(statement))?,
            None => writer.build(material)?,
        }
        writer.lines.push(String::new());
    }
    let text = comments::to_text(comments) + &writer.lines.join("\n");
    sink.part("mtl")?.write_all(text.as_bytes())?;
    Ok(Library { files: [file].into_iter().chain(missing.iter().cloned()).collect(), names })
}

struct Writer<'a> {
    scene: &'a Scene,
    sink: &'a mut dyn Sink,
    warnings: &'a mut Warnings,
    files: TextureFiles,
    /// The path of each image that has been placed, keyed by the image and the channel extracted
    /// from it.
    paths: HashMap<(ImageId, Option<usize>), Option<String>>,
    lines: Vec<String>,
}

fn words(values: &[f64]) -> String {
    // Adding zero turns -0 into 0.
    values.iter().map(|&value| (value as f32 + 0.0).to_string()).collect::<Vec<_>>().join(" ")
}

impl Writer<'_> {
    fn line(&mut self, parts: &[&str]) {
        let parts = parts.iter().filter(|part| !part.is_empty()).map(|part| safe_name(&part.replace('\t', " ")));
        self.lines.push(parts.collect::<Vec<_>>().join(" "));
    }

    fn repeat(&mut self, statement: &Statement) -> Result<()> {
        match statement {
            Statement::Plain { keyword, arguments } => self.line(&[keyword, arguments]),
            Statement::Map { keyword, options, image } => {
                // A missing texture keeps its original reference.
                let path = self.path(*image, None)?.unwrap_or_else(|| self.scene.images[*image].reference.clone());
                self.line(&[keyword, options, &path]);
            }
        }
        Ok(())
    }

    fn build(&mut self, material: &Material) -> Result<()> {
        let opacity = if material.alpha_mode == AlphaMode::Opaque { 1.0 } else { material.base_color.w };
        let exponent = MAX_SPECULAR_EXPONENT * (1.0 - material.roughness) * (1.0 - material.roughness);
        let color = material.base_color.truncate();
        let specular = DVec3::splat(DIELECTRIC_SPECULAR).lerp(color, material.metallic);
        let mut values = vec![
            ("Kd", color.to_array().to_vec()),
            ("Ks", specular.to_array().to_vec()),
            ("Ke", material.emissive.to_array().to_vec()),
            ("Ns", vec![exponent]),
            ("d", vec![opacity]),
            ("Pr", vec![material.roughness]),
            ("Pm", vec![material.metallic]),
        ];
        for (keyword, numbers) in &material.phong {
            // These keywords may come from glTF extras, and must not be mistaken for another kind
            // of statement.
            let is_value = keyword.bytes().all(|byte| byte.is_ascii_alphabetic())
                && !["", "newmtl", "bump", "norm", "disp", "decal", "refl"]
                    .contains(&keyword.to_ascii_lowercase().as_str());
            if is_value && !numbers.is_empty() && !IN_MODEL.contains(&keyword.as_str()) {
                values.retain(|(known, _)| known != keyword);
                values.push((keyword, numbers.clone()));
            }
        }
        for (keyword, numbers) in &values {
            self.line(&[keyword, &words(numbers)]);
        }

        let place = format!("material '{}'", material.name);
        if material.alpha_mode == AlphaMode::Mask {
            self.warnings.add_at(Code::LostMaterial, &place, "MTL has no alpha cutoff, so it is blended");
        }
        let scene = self.scene;
        for texture in scene.textures_of(material) {
            let maps: &[(&str, Option<usize>)] = match texture.role {
                // A zero factor hides its map, but MTL readers would treat the factor as unset and
                // show the map.
                TextureRole::BaseColor if color == DVec3::ZERO => continue,
                TextureRole::Emissive if material.emissive == DVec3::ZERO => continue,
                TextureRole::BaseColor if material.alpha_mode == AlphaMode::Opaque => &[("map_Kd", None)],
                TextureRole::BaseColor => &[("map_Kd", None), ("map_d", None)],
                TextureRole::Normal | TextureRole::Bump => &[("map_Bump", None)],
                TextureRole::Emissive => &[("map_Ke", None)],
                TextureRole::Occlusion => &[("map_Ka", Some(0))],
                TextureRole::SpecularColor => &[("map_Ks", None)],
                TextureRole::MetallicRoughness => &[("map_Pr", Some(1)), ("map_Pm", Some(2))],
                TextureRole::Metallic => &[("map_Pm", None)],
                TextureRole::Roughness => &[("map_Pr", None)],
                TextureRole::Opacity => &[("map_d", None)],
                // The loss is reported for the glTF extension that the texture belongs to.
                _ => continue,
            };
            if texture.uv_set > 0 {
                self.warnings.add_at(Code::LostMaterial, &place, "a texture that uses a second UV set is left out");
                continue;
            }
            if texture.transform.rotation != 0.0 {
                self.warnings.add_at(Code::LostMaterial, &place, "MTL cannot rotate one texture against the others");
            }
            for &(keyword, channel) in maps {
                if let Some(path) = self.path(texture.image, channel)? {
                    self.line(&[keyword, &options(texture), &path]);
                }
            }
        }
        Ok(())
    }

    /// The path to an image, or to a grey copy of one of its channels; `None` if it is missing.
    fn path(&mut self, index: ImageId, channel: Option<usize>) -> Result<Option<String>> {
        if let Some(known) = self.paths.get(&(index, channel)) {
            return Ok(known.clone());
        }
        let mut image = Some(self.scene.images[index].clone()).filter(|image| !image.data.is_empty());
        if let (Some(channel), Some(whole)) = (channel, &image) {
            let grey = crate::textures::decode(whole, mesh_image::ColorSpace::Linear)
                .and_then(|picture| picture.channel(channel).to_png());
            let name = ["occlusion", "roughness", "metallic"][channel];
            if let Err(cause) = &grey {
                self.warnings.add(
                    Code::LostMaterial,
                    format!("the {name} channel of image {index} cannot be extracted for MTL: {cause}"),
                );
            }
            image = grey.ok().map(|data| Image { name: name.to_owned(), data: data.into(), ..Image::default() });
        }
        let path = image.map(|image| self.files.place(&image, self.sink)).transpose()?;
        // A leading dash would start an option.
        let path = path.map(|path| if path.starts_with('-') { format!("./{path}") } else { path });
        Ok(self.paths.entry((index, channel)).or_insert(path).clone())
    }
}

fn options(texture: TextureUse) -> String {
    let UvTransform { scale, offset, .. } = texture.transform;
    let upward_offset = [offset.x, 1.0 - scale.y - offset.y, 0.0];
    let is_bump = matches!(texture.role, TextureRole::Normal | TextureRole::Bump);
    let mut options = Vec::new();
    if scale.to_array() != [1.0; 2] {
        options.push(format!("-s {}", words(&[scale.x, scale.y, 1.0])));
    }
    if upward_offset != [0.0; 3] {
        options.push(format!("-o {}", words(&upward_offset)));
    }
    if is_bump && texture.strength != 1.0 {
        options.push(format!("-bm {}", words(&[texture.strength])));
    }
    if texture.clamp {
        options.push("-clamp on".to_owned());
    }
    options.join(" ")
}
