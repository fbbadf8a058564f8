//! Reads MTL material libraries. Nothing in one is fatal: what cannot be used causes a warning.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use mesh_core::glam::DVec3;
use mesh_core::{
    AlphaMode, Carried, Code, ImageId, Material, MaterialId, Scene, TextureRole, TextureSlot, Warning, Warnings,
};

use super::carried::{Libraries, MaterialOrigin, Statement};
use super::map_options::{MapOptions, numbers, with_options_first};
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

/// The illumination models `illum` that Blender writes for a metal, whose metalness it then puts in `Ka`.
const BLENDER_METAL_MODELS: [f64; 2] = [3.0, 6.0];

/// The standard keyword for a map that Blender writes under another: it has roughness in `map_Ns`, where other programs
/// have glossiness, and metalness in the reflection map.
pub fn standard_for_blenders(keyword: &str, options: &MapOptions) -> Option<&'static str> {
    match keyword.to_ascii_lowercase().as_str() {
        "map_ns" => Some("map_Pr"),
        "map_refl" | "refl" if !options.is_environment => Some("map_Pm"),
        _ => None,
    }
}

fn map_role(keyword: &str) -> Option<TextureRole> {
    Some(match keyword.to_ascii_lowercase().as_str() {
        "map_kd" => TextureRole::BaseColor,
        "map_ka" | "map_ao" => TextureRole::Occlusion,
        "map_ks" => TextureRole::SpecularColor,
        "map_ke" => TextureRole::Emissive,
        "map_d" | "map_opacity" => TextureRole::Opacity,
        "map_pr" | "map_ns" => TextureRole::Roughness,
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
        let carried = Carried::new(MaterialOrigin {
            statements: None,
            unmodelled: Vec::new(),
            is_from_blender: false,
            roles: Vec::new(),
        });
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
        let is_from_blender = comments::are_blenders(&comments::header(text.as_bytes()));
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
                ("newmtl", _) => drafts.push(Draft {
                    material: Material::named(arguments.trim()),
                    statements: Vec::new(),
                    gloss_map: None,
                    unmodelled_maps: Vec::new(),
                    is_from_blender,
                }),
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
            let material = draft.finish(self.scene, self.options, &mut self.found.warnings);
            self.add(material);
        }
    }

    fn add_statement(&mut self, draft: &mut Draft, keyword: &str, arguments: &str, library: &Path, place: &str) {
        if map_role(keyword).is_some() {
            return self.add_map(draft, keyword, arguments, library, place);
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

    fn add_map(&mut self, draft: &mut Draft, keyword: &str, arguments: &str, library: &Path, place: &str) {
        let arguments = with_options_first(arguments);
        let (options, options_text, reference) = MapOptions::parse(&arguments);
        if reference.is_empty() {
            return;
        }
        let image = self.image(reference, library, place);
        draft.statements.push(Statement::Map { keyword: keyword.to_owned(), options: options_text.to_owned(), image });
        let standard = if draft.is_from_blender { standard_for_blenders(keyword, &options) } else { None };
        let meaning = standard.unwrap_or(keyword);
        let role = map_role(meaning).unwrap_or(TextureRole::Other);
        if role == TextureRole::Other {
            draft.unmodelled_maps.push(keyword.to_owned());
        }
        let slot = options.slot(role, self.textures.texture(self.scene, image, options.clamp));
        if meaning.eq_ignore_ascii_case("map_Ns") {
            draft.gloss_map.get_or_insert(slot);
        } else {
            draft.material.textures.push(slot);
        }
    }

    fn image(&mut self, reference: &str, library: &Path, place: &str) -> ImageId {
        let found = self.assets.find_texture(library.parent().unwrap_or(library), reference);
        let key = found.clone().unwrap_or_else(|_| reference.into());
        *self.images.entry(key).or_insert_with(|| {
            self.scene.images.add(textures::fetch(reference, found, place, self.options, &mut self.found.warnings))
        })
    }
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
    /// The map of the specular exponent, which is to become a roughness map.
    gloss_map: Option<TextureSlot>,
    /// The keywords of the maps that have no role in the model.
    unmodelled_maps: Vec<String>,
    is_from_blender: bool,
}

/// The glossiness, from 0 to 1, of the specular exponent `Ns`.
pub fn glossiness(exponent: f64) -> f64 {
    (exponent.clamp(0.0, MAX_SPECULAR_EXPONENT) / MAX_SPECULAR_EXPONENT).sqrt()
}

impl Draft {
    fn finish(self, scene: &Scene, options: &ReadOptions, warnings: &mut Warnings) -> Material {
        let Self { mut material, statements, gloss_map, unmodelled_maps, is_from_blender } = self;
        let phong = std::mem::take(&mut material.phong);
        let values = |keyword: &str| phong.iter().rfind(|(known, _)| known == keyword).map(|(_, values)| values);
        let typed = typed_values(&phong);
        let scalar = |keyword: &str| values(keyword).map(|values| values[0]);
        let gloss = typed.shininess.map(to_f64_by_digits).map(glossiness);
        let mut stated_roughness = scalar("Pr");
        if let Some(mut slot) = gloss_map
            && material.slot(TextureRole::Roughness).is_none()
        {
            let max_gloss = gloss.filter(|&gloss| gloss > 0.0).unwrap_or(1.0);
            slot.adjustment = slot.adjustment.gloss_to_roughness(max_gloss as f32);
            material.textures.push(slot);
            stated_roughness = None;
        }

        let has = |role| material.slot(role).is_some();
        // A map is multiplied by its factor, which exporters often leave out or at zero.
        let factor = |stated: Option<f64>, role| match stated {
            None | Some(0.0) if has(role) => Some(1.0),
            _ => stated,
        };
        let color = |stated: Option<[f32; 3]>, role| match stated {
            None | Some([0.0, 0.0, 0.0]) if has(role) => Some(DVec3::ONE),
            _ => stated.map(|channels| options.linear_color(channels.map(to_f64_by_digits).into())),
        };

        let place = format!("material '{}'", material.name);
        let stated_opacity = match (typed.dissolve.map(to_f64_by_digits), scalar("Tr")) {
            (Some(opacity), _) => Some(opacity),
            (None, Some(1.0)) if !has(TextureRole::Opacity) => {
                warnings.add_at(Code::Suspicious, &place, "'Tr 1' would make it invisible, and is read as opaque");
                None
            }
            (None, transparency) => transparency.map(|transparency| 1.0 - transparency),
        };
        let opacity = factor(stated_opacity, TextureRole::Opacity).unwrap_or(1.0);
        if opacity <= 0.0 {
            warnings.add_at(Code::Suspicious, &place, "its opacity is zero, so it is invisible");
        }
        let base_color = color(typed.diffuse, TextureRole::BaseColor).unwrap_or(DVec3::ONE).extend(opacity);
        let emissive = color(typed.emissive, TextureRole::Emissive).unwrap_or_default();

        // Without a highlight, the exponent means nothing. Illumination models 0 and 1 have none.
        let is_black = values("Ks").is_some_and(|color| color.iter().all(|&channel| channel == 0.0));
        let is_matte = (is_black || matches!(scalar("illum"), Some(0.0 | 1.0))) && !has(TextureRole::SpecularColor);
        let from_exponent = if is_matte { 1.0 } else { 1.0 - gloss.unwrap_or(0.0) };
        let roughness = factor(stated_roughness, TextureRole::Roughness).unwrap_or(from_exponent);
        let is_blender_metal =
            is_from_blender && scalar("illum").is_some_and(|model| BLENDER_METAL_MODELS.contains(&model));
        let from_ambient = if is_blender_metal { scalar("Ka").unwrap_or(1.0) } else { 0.0 };
        let metallic = factor(scalar("Pm"), TextureRole::Metallic).unwrap_or(from_ambient);
        let alpha_mode = if opacity < 1.0 || has(TextureRole::Opacity) { AlphaMode::Blend } else { AlphaMode::Opaque };

        // An ambient map that repeats the diffuse map is no occlusion map, and a bump map that repeats the normal map
        // is there for programs that lack `norm`.
        for (role, original) in
            [(TextureRole::Occlusion, TextureRole::BaseColor), (TextureRole::Bump, TextureRole::Normal)]
        {
            let image = scene.texture_of(&material, original).map(|texture| texture.image);
            material.textures.retain(|slot| slot.role != role || scene.textures[slot.texture].image != image);
        }
        let mut unmodelled = unmodelled_maps;
        for statement in &statements {
            if let Statement::Plain { keyword, .. } = statement
                && values(keyword).is_none()
            {
                unmodelled.push(excerpt(keyword));
            }
        }
        let roles = material.textures.iter().map(|slot| slot.role).collect();
        let carried = Carried::new(MaterialOrigin { statements: Some(statements), unmodelled, is_from_blender, roles });
        let phong = phong.iter().filter(|(keyword, _)| !IN_MODEL.contains(&keyword.as_str())).cloned().collect();
        Material { base_color, emissive, roughness, metallic, alpha_mode, phong, carried, ..material }
    }
}
