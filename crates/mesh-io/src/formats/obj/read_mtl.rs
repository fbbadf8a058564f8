//! Reads MTL material libraries. Nothing in one is fatal: what cannot be used causes a warning.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use mesh_core::glam::{DVec2, DVec3};
use mesh_core::{
    AlphaMode, Carried, Code, ImageId, Material, MaterialId, Scene, TextureRole, TextureSlot, UvTransform, Warning,
    Warnings,
};

use super::carried::{Libraries, MaterialOrigin, Statement};
use super::{comments, without_comment};
use crate::text::excerpt;
use crate::textures::{self, TextureTable};
use crate::{Assets, ReadOptions, decode_text};

/// Keywords that take numbers, in their usual spelling.
const NUMERIC: [&str; 12] = ["Ka", "Kd", "Ks", "Ke", "Tf", "Ns", "Ni", "d", "Tr", "Pr", "Pm", "illum"];

/// The numeric keywords that map to fields of [`Material`].
pub const IN_MODEL: [&str; 6] = ["Kd", "Ke", "d", "Tr", "Pr", "Pm"];
/// The specular exponent `Ns` of a material with roughness 0, as Blender maps them.
pub const MAX_SPECULAR_EXPONENT: f64 = 1000.0;

fn map_role(keyword: &str) -> Option<TextureRole> {
    Some(match keyword.to_ascii_lowercase().as_str() {
        "map_kd" => TextureRole::BaseColor,
        "map_ka" | "map_ao" => TextureRole::Occlusion,
        "map_ks" => TextureRole::SpecularColor,
        "map_ke" => TextureRole::Emissive,
        "map_d" | "map_opacity" => TextureRole::Opacity,
        "map_pr" => TextureRole::Roughness,
        "map_pm" => TextureRole::Metallic,
        "norm" | "map_kn" | "map_normal" => TextureRole::Normal,
        "bump" | "map_bump" => TextureRole::Bump,
        "disp" | "decal" | "refl" => TextureRole::Other,
        other if other.starts_with("map_") && other != "map_aat" => TextureRole::Other,
        _ => return None,
    })
}

/// Reads `libraries` into the scene, and returns the material for each of the `used` names.
pub fn read<'a>(
    libraries: &[&str],
    used: impl Iterator<Item = &'a str>,
    scene: &mut Scene,
    assets: &Assets,
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> (Vec<Option<MaterialId>>, Libraries) {
    let mut found = Libraries::default();
    let mut reader = Reader {
        scene,
        assets,
        options,
        found: &mut found,
        materials: HashMap::default(),
        images: HashMap::default(),
        textures: TextureTable::default(),
    };
    let mut missing = Vec::new();
    let mut seen_lines = HashSet::default();
    let mut seen_files = HashSet::default();
    for line in libraries.iter().filter(|line| seen_lines.insert(**line)) {
        reader.found.lines.push((*line).to_owned());
        let paths = reader.find_libraries(line, &mut missing);
        for path in paths.into_iter().filter(|path| seen_files.insert(path.clone())) {
            reader.read_library(&path);
        }
    }

    let mut undefined = Vec::new();
    let mut number = |name: &str| {
        let known = reader.materials.get(name).copied();
        // Blender writes these for a face that has no material.
        if known.is_some() || ["", "(null)", "None"].contains(&name) {
            return known;
        }
        undefined.push(format!("'{}'", excerpt(name)));
        let carried = Carried::new(MaterialOrigin { statements: None, unmodelled: Vec::new() });
        Some(reader.add(Material { carried, ..Material::named(name) }))
    };
    let numbers = used.map(&mut number).collect();
    for warning in found.warnings.iter() {
        warnings.push(warning.clone());
    }
    if missing.is_empty() && !libraries.is_empty() && !undefined.is_empty() {
        warnings.add(Code::MissingMaterial, format!("no library defines {}", excerpt(&undefined.join(", "))));
    }
    (numbers, Libraries { missing, materials: scene.materials.to_vec(), ..found })
}

struct Reader<'a> {
    scene: &'a mut Scene,
    assets: &'a Assets,
    options: &'a ReadOptions,
    found: &'a mut Libraries,
    materials: HashMap<String, MaterialId>,
    /// Keyed by the image's file, or by its reference if no file was found.
    images: HashMap<PathBuf, ImageId>,
    textures: TextureTable,
}

impl Reader<'_> {
    fn add(&mut self, material: Material) -> MaterialId {
        self.materials.entry(material.name.clone()).or_insert(self.scene.materials.next_id());
        self.scene.materials.add(material)
    }

    /// The files of one `mtllib` line, which may hold one name with spaces, several names, or an
    /// outdated name.
    fn find_libraries(&mut self, line: &str, missing: &mut Vec<String>) -> Vec<PathBuf> {
        let assets = self.assets;
        let find = |name: &str| assets.find_moved_data(name.trim_matches('"'));
        let mut names = Vec::new();
        let mut name = String::new();
        for word in line.split_inclusive(char::is_whitespace) {
            name.push_str(word);
            if word.trim_end_matches([' ', '\t', '"']).to_ascii_lowercase().ends_with(".mtl") {
                names.push(std::mem::take(&mut name));
            }
        }
        names.push(name);
        let names: Vec<&str> = names.iter().map(|name| name.trim()).filter(|name| !name.is_empty()).collect();
        if let Ok(path) = assets.find_data(line) {
            return vec![path];
        }
        let mut paths = Vec::new();
        let mut errors = Vec::new();
        for name in names {
            match find(name) {
                Ok(path) => paths.push(path),
                Err(error) => {
                    let words: Vec<PathBuf> = name.split_whitespace().filter_map(|word| find(word).ok()).collect();
                    if words.is_empty() {
                        errors.push((name, error));
                    }
                    paths.extend(words);
                }
            }
        }
        if paths.is_empty()
            && let Some(path) = assets.input_stem().and_then(|stem| assets.find_data(&format!("{stem}.mtl")).ok())
        {
            return vec![path];
        }
        for (name, error) in errors {
            missing.push(name.to_owned());
            let mut warning = Warning::from_error(Code::MissingMaterial, "material library", error);
            warning.message += "; only the material names are kept";
            self.found.warnings.push(warning);
        }
        paths
    }

    fn read_library(&mut self, path: &Path) {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let bytes = match std::fs::read(path) {
            Ok(bytes) => bytes,
            Err(error) => {
                return self
                    .found
                    .warnings
                    .add(Code::MissingMaterial, format!("material library '{file}' cannot be read: {error}"));
            }
        };
        let mut drafts: Vec<Draft> = Vec::new();
        let mut pending = String::new();
        let text = decode_text(&bytes).replace("\r\n", "\n");
        for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
            let line = line.trim_start_matches('\u{feff}').trim();
            if line.starts_with('#') {
                continue;
            }
            if let Some(start) = line.strip_suffix(" \\") {
                pending.extend([start, " "]);
                continue;
            }
            let statement = std::mem::take(&mut pending) + line;
            let statement = without_comment(&statement);
            let (keyword, arguments) = statement.split_once(char::is_whitespace).unwrap_or((statement, ""));
            let place = format!("{file}, line {number}");
            match (keyword, drafts.last_mut()) {
                ("newmtl", _) => {
                    drafts.push(Draft { material: Material::named(arguments.trim()), statements: Vec::new() })
                }
                ("", _) => {}
                (_, Some(draft)) => self.add_statement(draft, keyword, arguments.trim(), path, &place),
                (_, None) => self.found.warnings.add_at(
                    Code::IgnoredInput,
                    &file,
                    "statements before the first newmtl are ignored",
                ),
            }
        }
        self.found.has_other_encoding |= std::str::from_utf8(&bytes).is_err();
        // A file without materials is not a library, so none of its text may reach the output.
        if !drafts.is_empty() {
            self.found.comments.extend(if self.options.for_replacing {
                comments::all(&text)
            } else {
                comments::header(text.as_bytes())
            });
        }
        for draft in drafts {
            let material = draft.finish(self.scene, &mut self.found.warnings);
            self.add(material);
        }
    }

    fn add_statement(&mut self, draft: &mut Draft, keyword: &str, arguments: &str, library: &Path, place: &str) {
        if let Some(role) = map_role(keyword) {
            let arguments = with_options_first(arguments);
            let mut mapping = Mapping { transform: UvTransform::IDENTITY, strength: 1.0, clamp: false };
            let (options, reference) = split_options(&arguments, &mut mapping);
            if !reference.is_empty() {
                let image = self.image(reference, library, place);
                draft.statements.push(Statement::Map {
                    keyword: keyword.to_owned(),
                    options: options.to_owned(),
                    image,
                });
                let Mapping { transform, strength, clamp } = mapping;
                let texture = self.textures.texture(self.scene, image, clamp);
                draft.material.textures.push(TextureSlot { transform, strength, ..TextureSlot::new(role, texture) });
            }
            return;
        }
        let known = NUMERIC.into_iter().find(|known| known.eq_ignore_ascii_case(keyword));
        let keyword = known.unwrap_or(keyword);
        let mut arguments = arguments.to_owned();
        if known.is_some() && arguments.contains(',') && !arguments.contains('.') {
            arguments = arguments.replace(',', ".");
        }
        match (numbers(&arguments), known) {
            (Some(values), _) => draft.material.phong.push((keyword.to_owned(), values)),
            (None, Some(_)) if !arguments.starts_with(['s', 'x', '-']) => {
                return self.found.warnings.add_at(
                    Code::IgnoredInput,
                    place,
                    format!("'{}' is not a valid value for {keyword}", excerpt(&arguments)),
                );
            }
            (None, _) => {}
        }
        draft.statements.push(Statement::Plain { keyword: keyword.to_owned(), arguments });
    }

    fn image(&mut self, reference: &str, library: &Path, place: &str) -> ImageId {
        let found = self.assets.find_texture(library.parent().unwrap_or(library), reference);
        let key = found.clone().unwrap_or_else(|_| reference.into());
        *self.images.entry(key).or_insert_with(|| {
            self.scene.images.add(textures::fetch(reference, found, place, self.options, &mut self.found.warnings))
        })
    }
}

/// The words of `text` as numbers. `None` if there are no words, or one is not a finite number.
fn numbers(text: &str) -> Option<Vec<f64>> {
    let number = |word: &str| word.parse::<f64>().ok().filter(|number| (*number as f32).is_finite());
    text.split_whitespace().map(number).collect::<Option<Vec<_>>>().filter(|numbers| !numbers.is_empty())
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// Moves a map's options before its file name. Maya writes them after it.
fn with_options_first(arguments: &str) -> String {
    let trailing =
        [" -bm ", " -s ", " -o ", " -mm ", " -clamp "].into_iter().filter_map(|option| arguments.find(option)).min();
    match trailing {
        Some(at) if !arguments.starts_with('-') => format!("{} {}", arguments[at..].trim(), arguments[..at].trim()),
        _ => arguments.to_owned(),
    }
}

/// The values of a texture map's options.
struct Mapping {
    transform: UvTransform,
    strength: f64,
    clamp: bool,
}

/// Applies a map's options to `texture`, and returns their text and the file name, which may hold spaces.
fn split_options<'a>(arguments: &'a str, texture: &mut Mapping) -> (&'a str, &'a str) {
    let mut rest = arguments;
    let mut scale = DVec2::ONE;
    let mut offset = DVec2::ZERO;
    loop {
        let (option, mut after) = first_word(rest);
        let mut values = Vec::new();
        match option {
            "-s" | "-o" | "-t" | "-mm" | "-bm" | "-boost" | "-texres" => {
                // The last word is the file name, even if it looks like a number.
                while values.len() < 3
                    && let (word, remainder) = first_word(after)
                    && !remainder.is_empty()
                    && let Some(number) = numbers(word)
                {
                    values.extend(number);
                    after = remainder;
                }
            }
            "-clamp" | "-blendu" | "-blendv" | "-cc" | "-imfchan" | "-type" => {
                texture.clamp |= option == "-clamp" && first_word(after).0 == "on";
                after = first_word(after).1;
            }
            _ => break,
        }
        match (option, &values[..]) {
            ("-s", [u, others @ ..]) => scale = DVec2::new(*u, *others.first().unwrap_or(&1.0)),
            ("-o", [u, others @ ..]) => offset = DVec2::new(*u, *others.first().unwrap_or(&0.0)),
            ("-bm", [strength, ..]) => texture.strength = *strength,
            _ => {}
        }
        rest = after;
    }
    texture.transform.scale = scale;
    texture.transform.offset = DVec2::new(offset.x, 1.0 - scale.y - offset.y);
    (arguments[..arguments.len() - rest.len()].trim(), rest.trim_matches('"'))
}

/// Parses the standard values with `tobj`. It gets normalised text, in which a grey colour has all
/// three numbers.
fn typed_values(statements: &[(String, Vec<f64>)]) -> tobj::Material {
    let mut text = "newmtl material\n".to_owned();
    for (keyword, values) in
        statements.iter().filter(|(keyword, _)| ["Kd", "Ke", "Ns", "d"].contains(&keyword.as_str()))
    {
        let [red, green, blue] = [0, 1, 2].map(|at| values.get(at).unwrap_or(&values[0]));
        text += &format!("{keyword} {red} {green} {blue}\n");
    }
    tobj::load_mtl_buf(&mut text.as_bytes()).ok().and_then(|(mut materials, _)| materials.pop()).unwrap_or_default()
}

/// Converts through decimal text, so that 0.64 does not become 0.6399999856948853.
fn to_f64_by_digits(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}

/// A material whose statements are still being read. Until it is finished, `phong` holds every numeric one.
struct Draft {
    material: Material,
    statements: Vec<Statement>,
}

impl Draft {
    fn finish(self, scene: &Scene, warnings: &mut Warnings) -> Material {
        let Self { mut material, statements } = self;
        let phong = std::mem::take(&mut material.phong);
        let values = |keyword: &str| phong.iter().rfind(|(known, _)| known == keyword).map(|(_, values)| values);
        let typed = typed_values(&phong);
        let scalar = |keyword: &str| values(keyword).map(|values| values[0]);
        let has = |role| material.slot(role).is_some();
        // A map is multiplied by its factor, which exporters often leave out or at zero.
        let factor = |color: Option<[f32; 3]>, role| {
            color
                .map(|channels| DVec3::from(channels.map(to_f64_by_digits)))
                .filter(|color| *color != DVec3::ZERO || !has(role))
        };
        let mapped = |role| has(role).then_some(1.0);

        let place = format!("material '{}'", material.name);
        let opacity = match (typed.dissolve.map(to_f64_by_digits), scalar("Tr")) {
            (Some(opacity), _) => opacity,
            (None, Some(1.0)) => {
                warnings.add_at(Code::Suspicious, &place, "'Tr 1' would make it invisible, and is read as opaque");
                1.0
            }
            (None, transparency) => 1.0 - transparency.unwrap_or(0.0),
        };
        if opacity <= 0.0 {
            warnings.add_at(Code::Suspicious, &place, "its opacity is zero, so it is invisible");
        }
        let from_exponent = typed
            .shininess
            .map(to_f64_by_digits)
            .map(|exponent| 1.0 - (exponent.clamp(0.0, MAX_SPECULAR_EXPONENT) / MAX_SPECULAR_EXPONENT).sqrt());
        let base_color = factor(typed.diffuse, TextureRole::BaseColor).unwrap_or(DVec3::ONE).extend(opacity);
        let emissive = factor(typed.emissive, TextureRole::Emissive)
            .or(mapped(TextureRole::Emissive).map(DVec3::splat))
            .unwrap_or_default();
        let roughness = scalar("Pr").or(mapped(TextureRole::Roughness)).or(from_exponent).unwrap_or(1.0);
        let metallic = scalar("Pm").or(mapped(TextureRole::Metallic)).unwrap_or(0.0);
        let alpha_mode = if opacity < 1.0 || has(TextureRole::Opacity) { AlphaMode::Blend } else { AlphaMode::Opaque };

        // An ambient map that repeats the diffuse map is not an occlusion map.
        let diffuse = scene.texture_of(&material, TextureRole::BaseColor).map(|texture| texture.image);
        material
            .textures
            .retain(|slot| slot.role != TextureRole::Occlusion || scene.textures[slot.texture].image != diffuse);
        let unmodelled = |statement: &Statement| match statement {
            Statement::Plain { keyword, .. } => values(keyword).is_none().then(|| excerpt(keyword)),
            Statement::Map { keyword, .. } => (map_role(keyword) == Some(TextureRole::Other)).then(|| keyword.clone()),
        };
        let unmodelled = statements.iter().filter_map(unmodelled).collect();
        let carried = Carried::new(MaterialOrigin { statements: Some(statements), unmodelled });
        let phong = phong.iter().filter(|(keyword, _)| !IN_MODEL.contains(&keyword.as_str())).cloned().collect();
        Material { base_color, emissive, roughness, metallic, alpha_mode, phong, carried, ..material }
    }
}
