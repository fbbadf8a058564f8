//! Writes the MTL material library. Materials that were read from one keep their statements; others
//! are built from the model.

use foldhash::HashMap;
use mesh_core::glam::DVec3;
use mesh_core::{
    Adjustment, AlphaMode, Code, ImageId, Material, Scene, TextureRole, TextureUse, UniqueNames, UvTransform, Warnings,
};

use super::carried::{FileLists, Libraries, MaterialOrigin, Statement};
use super::map_options::MapOptions;
use super::read_mtl::{IN_MODEL, MAX_SPECULAR_EXPONENT, standard_for_blenders};
use super::write_maps::{self, Content, MapFile};
use super::{comments, safe_name};
use crate::formats::gltf;
use crate::text::REENCODED;
use crate::textures::{AdjustedImage, TextureFiles};
use crate::{Error, ErrorKind, Result, Sink, WriteOptions};

/// The `Ks` that Blender reads as the usual reflectance of a non-metal, which glTF fixes at 4%.
const DIELECTRIC_SPECULAR: f64 = 0.5;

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
        && scene.materials.iter().all(|material| valid_origin(scene, material).is_some())
        // An image that was edited has no path.
        && scene.images.iter().all(|image| image.path.is_some() || image.data.is_empty())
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
    let only_named =
        |material: &Material| valid_origin(scene, material).is_some_and(|origin| origin.statements.is_none());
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
    let stays_blenders = comments::are_blenders(comments);
    for ((material, name), shows_clamping) in scene.materials.iter().zip(&names).zip(scene.shows_clamping()) {
        writer.lines.push(format!("newmtl {name}"));
        match valid_origin(scene, material) {
            Some(origin) => writer.repeat(material, origin, origin.is_from_blender && !stays_blenders)?,
            None => writer.build(material, shows_clamping)?,
        }
        writer.lines.push(String::new());
    }
    let text = comments::to_text(comments) + &writer.lines.join("\n");
    sink.part("mtl")?.write_all(text.as_bytes())?;
    Ok(Library { files: [file].into_iter().chain(missing.iter().cloned()).collect(), names })
}

/// The statements that `material` was read from, unless its textures have changed since.
fn valid_origin<'a>(scene: &Scene, material: &'a Material) -> Option<&'a MaterialOrigin> {
    material.carried.get::<MaterialOrigin>().filter(|origin| origin.still_describes(scene, material))
}

struct Writer<'a> {
    scene: &'a Scene,
    sink: &'a mut dyn Sink,
    warnings: &'a mut Warnings,
    files: TextureFiles,
    /// The path of each file that has been placed, by what it holds.
    paths: HashMap<(AdjustedImage, Content), Option<String>>,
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

    /// Writes the statements that `material` was read from. With `standardize`, Blender's become standard ones, for a
    /// library whose header does not name Blender.
    fn repeat(&mut self, material: &Material, origin: &MaterialOrigin, standardize: bool) -> Result<()> {
        let mut states_metalness = false;
        for statement in origin.statements.iter().flatten() {
            match statement {
                Statement::Plain { keyword, arguments } => {
                    states_metalness |= keyword == "Pm";
                    self.line(&[keyword, arguments]);
                }
                Statement::Map { keyword, options, image } => {
                    // A missing texture keeps its original reference.
                    let path = self.original(*image)?.unwrap_or_else(|| self.scene.images[*image].reference.clone());
                    let standard = standard_for_blenders(keyword, &MapOptions::parse(options).0);
                    self.line(&[if standardize { standard.unwrap_or(keyword) } else { keyword }, options, &path]);
                }
            }
        }
        if standardize && !states_metalness && material.metallic != 0.0 {
            self.line(&["Pm", &words(&[material.metallic])]);
        }
        Ok(())
    }

    fn build(&mut self, material: &Material, shows_clamping: bool) -> Result<()> {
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
        if let Some(origin) = material.carried.get::<MaterialOrigin>().filter(|origin| !origin.unmodelled.is_empty()) {
            let message = format!("it is written anew for its new textures, without {}", origin.unmodelled.join(", "));
            self.warnings.add_at(Code::LostMaterial, &place, message);
        }
        if material.alpha_mode == AlphaMode::Mask {
            self.warnings.add_at(Code::LostMaterial, &place, "MTL has no alpha cutoff, so it is blended");
        }
        // For a material from glTF, the loss of the extension is reported.
        if material.transmission > 0.0 && material.carried.family() != Some(gltf::CAPABILITIES.family) {
            self.warnings.add_at(Code::LostMaterial, &place, "MTL has no transmission, so the glass is opaque");
        }
        let scene = self.scene;
        for mut texture in scene.textures_of(material) {
            let maps = write_maps::statements(scene, material, texture);
            if maps.is_empty() {
                continue;
            }
            if texture.role == TextureRole::Bump && material.slot(TextureRole::Normal).is_some() {
                self.warnings.add_at(Code::LostMaterial, &place, "a bump map beside a normal map is left out");
                continue;
            }
            if texture.uv_set > 0 {
                self.warnings.add_at(Code::LostMaterial, &place, "a texture that uses a second UV set is left out");
                continue;
            }
            if texture.transform.rotation != 0.0 {
                self.warnings.add_at(Code::LostMaterial, &place, "MTL cannot rotate one texture against the others");
            }
            // three.js takes `-clamp` for a part of the file name, so it is written only where it shows.
            texture.clamp &= shows_clamping;
            for (keyword, content) in maps {
                if let Some(path) = self.path(AdjustedImage::of(texture), content)? {
                    self.line(&[keyword, &options(texture), &path]);
                }
            }
        }
        Ok(())
    }

    /// The path to an image as it is; `None` if it is missing.
    fn original(&mut self, image: ImageId) -> Result<Option<String>> {
        self.path(AdjustedImage { image, adjustment: Adjustment::NONE }, Content::Whole)
    }

    /// The path to a file with that `content` of `source`; `None` if the image is missing or no file is needed.
    fn path(&mut self, source: AdjustedImage, content: Content) -> Result<Option<String>> {
        if let Some(known) = self.paths.get(&(source, content)) {
            return Ok(known.clone());
        }
        let original = &self.scene.images[source.image];
        if original.data.is_empty() {
            return Ok(None);
        }
        let path = match write_maps::file(self.scene, source, content) {
            Ok(MapFile::Original) if content != Content::Whole => self.original(source.image)?,
            Ok(MapFile::Original) => Some(self.files.place(original, self.sink)?),
            Ok(MapFile::Made(image)) => Some(self.files.place(&image, self.sink)?),
            Ok(MapFile::Needless) => None,
            Err(cause) => {
                let message = format!("image {} cannot be made into the map that MTL needs: {cause}", source.image);
                self.warnings.add(Code::LostMaterial, message);
                None
            }
        };
        // A leading dash would start an option.
        let path = path.map(|path| if path.starts_with('-') { format!("./{path}") } else { path });
        Ok(self.paths.entry((source, content)).or_insert(path).clone())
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
