//! The step that draws a picture of an input, or a contact sheet of several.

mod overlays;

use std::path::PathBuf;

use mesh_cook::ProxyNaming;
use mesh_core::{Code, ColorSpace, ErrorContext, Image, Scene, TextureRole, Warnings, counted};
use mesh_io::Format;
use mesh_ops::Selection;
use mesh_ops::animation::pose;
use mesh_ops::inspect::check::{self, Rule};
use mesh_ops::inspect::preview::{self, Extras, Mode, Options, Picture, Tile};
use rayon::prelude::*;

use super::{PoseChoice, check_options};
use crate::files::PathText;
use crate::inputs::Input;
use crate::{Asset, Context, Error, Inputs, Needs, Product, Result, Step};

/// The width and height of each picture of a sheet, unless a size is given.
const TILE_SIZE: [usize; 2] = [256, 256];

/// Of all the textures of a scene. Smaller copies serve a picture as well, and many large ones would fill the memory.
const MAX_TEXELS: usize = 1 << 26;

/// For each rule. More would only paint over each other.
const MAX_MARKS: usize = 100_000;

/// Draws each input as a PNG. Several inputs for one output become a contact sheet.
#[derive(Clone, Debug, Default)]
pub struct Preview {
    /// What is shown, and from where. The up axis is replaced by each input's own.
    pub options: Options,
    /// The width and height in pixels, in place of those of the options or of a sheet's tiles.
    pub size: Option<[usize; 2]>,
    /// Files of collision shapes to draw over the input, or folders that it was cooked into.
    pub overlays: Vec<PathBuf>,
    /// The rules of the checker whose findings are pointed out.
    pub marked_rules: Vec<Rule>,
    /// The pictures in a row of a sheet; by default, as many as make it square.
    pub columns: Option<usize>,
    /// The pose to draw, in place of the stored one.
    pub pose: Option<PoseChoice>,
    /// Patterns of the surfaces to draw.
    pub surfaces: Vec<String>,
}

/// What [`Preview`] drew.
#[derive(Debug, serde::Serialize)]
pub struct PreviewReport {
    /// The width of the PNG in pixels.
    pub width: usize,
    /// Its height.
    pub height: usize,
    /// The number of inputs that it shows.
    pub pictures: usize,
    /// Why the other inputs of a sheet could not be drawn.
    #[serde(skip)]
    pub failures: Vec<Error>,
}

impl Preview {
    fn shows_colors(&self) -> bool {
        matches!(self.options.mode, Mode::Shaded | Mode::BaseColor)
    }

    fn draw(
        &self,
        input: &Input,
        scene: &Scene,
        format: Format,
        options: &Options,
        context: &mut Context,
    ) -> Result<Picture> {
        let images =
            if self.shows_colors() { shown_images(scene, self.options.mode, context.warnings) } else { Vec::new() };
        let mut overlays = overlays::read(&self.overlays, input, context)?;
        let mut posed = None;
        if let Some(choice) = &self.pose {
            let wanted = choice.resolve(scene, context)?;
            pose::apply_pose(posed.insert(scene.clone()), &wanted)?;
            // Shapes that were cooked onto bones follow the same pose.
            for overlay in
                overlays.iter_mut().filter(|it| !it.clips.is_empty() || (!it.skins.is_empty() && !choice.names_clip()))
            {
                let wanted = choice.resolve(overlay, context).with_context(|| "overlay")?;
                pose::apply_pose(overlay, &wanted)?;
            }
        }
        let scene = posed.as_ref().unwrap_or(scene);
        let mut options = options.clone();
        options.up = scene.space.up.unwrap_or(options.up);
        let selection = Selection::of_surfaces(scene, &self.surfaces)?;
        let findings = (!self.marked_rules.is_empty()).then(|| self.findings(scene, format, &selection));
        let extras = Extras { images: &images, overlays: &overlays, findings: findings.as_ref() };
        preview::draw(scene, &selection, extras, &options)
    }

    fn findings(&self, scene: &Scene, format: Format, selection: &Selection) -> check::Report {
        let mut options = check_options(check::Options::default(), scene, format);
        options.rules.retain(|rule| self.marked_rules.contains(rule));
        options.surfaces = selection.clone();
        options.max_findings = MAX_MARKS;
        check::check(scene, &options)
    }

    /// The picture of one input of a sheet, and its number of triangles.
    fn read_and_draw(&self, input: &Input, options: &Options, context: &mut Context) -> Result<(Picture, usize)> {
        let mut loaded = context.read_input(input)?;
        mesh_cook::colliders_to_meshes(&mut loaded.scene, ProxyNaming::Viewer)?;
        Ok((self.draw(input, &loaded.scene, loaded.format, options, context)?, loaded.scene.triangle_count()))
    }

    /// Each input is read only when its tile is due, so that one scene is in memory at a time.
    fn sheet(&self, failures: &mut Vec<Error>, context: &mut Context) -> Result<Picture> {
        let mut options = self.options.clone();
        options.size = self.size.unwrap_or(TILE_SIZE);
        let task = context.task;
        let count = 1 + task.others.len();
        let tiles = [&task.input].into_iter().chain(&task.others).enumerate().map(|(index, input)| {
            (context.progress)(index as f64 / count as f64);
            let label = if input.found_in.is_some() { &input.relative } else { &input.path }.shown().into_owned();
            match self.read_and_draw(input, &options, context).with_context(|| input.path.shown()) {
                Ok((picture, triangles)) => {
                    Tile { picture: Some(picture), label, note: counted(triangles, "triangle") }
                }
                Err(error) => {
                    let note = error.kind.code().to_owned();
                    failures.push(error);
                    Tile { picture: None, label, note }
                }
            }
        });
        preview::sheet(count, tiles, self.columns, &options)
    }
}

impl Step for Preview {
    const NAME: &'static str = "preview";
    type Report = PreviewReport;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<PreviewReport> {
        let task = context.task;
        let mut failures = Vec::new();
        // After a merge, the other inputs are in the scene already.
        let is_sheet = !task.others.is_empty() && asset.scene.meshes.is_empty();
        let picture = if is_sheet {
            self.sheet(&mut failures, context)?
        } else {
            mesh_cook::colliders_to_meshes(&mut asset.scene, asset.hints.proxy_naming)?;
            let mut options = self.options.clone();
            options.size = self.size.unwrap_or(options.size);
            self.draw(&task.input, &asset.scene, context.source_format, &options, context)?
        };
        if !self.shows_colors() {
            context.ignore_missing_materials();
        }
        let png = picture.to_png().map_err(|error| Error::cannot_hold(error.to_string()))?;
        asset.scene = Scene { images: vec![Image { data: png.into(), ..Image::default() }].into(), ..Scene::default() };
        let pictures = if is_sheet { 1 + task.others.len() - failures.len() } else { 1 };
        Ok(PreviewReport { width: picture.width, height: picture.height, pictures, failures })
    }

    fn needs(&self) -> Needs {
        let files = self.overlays.iter().filter(|path| path.is_file()).cloned().collect();
        Needs { inputs: Inputs::AllUnread, product: Product::Picture, files, ..Needs::default() }
    }
}

/// For each image of `scene`, its pixels if some material has it as its base colour, or in a lit picture as its normal map.
fn shown_images(scene: &Scene, mode: Mode, warnings: &mut Warnings) -> Vec<Option<Picture>> {
    // An image is decoded once, with the adjustment of the first material that shows it.
    let mut adjustments = vec![None; scene.images.len()];
    let roles = [(TextureRole::BaseColor, ColorSpace::Srgb), (TextureRole::Normal, ColorSpace::Linear)];
    for &(role, color_space) in &roles[..if mode == Mode::Shaded { 2 } else { 1 }] {
        for texture in scene.materials.iter().filter_map(|material| scene.texture_of(material, role)) {
            adjustments[texture.image].get_or_insert((texture.adjustment, color_space));
        }
    }
    let texels_each = MAX_TEXELS / adjustments.iter().flatten().count().max(1);
    let decode = |(image, adjustment): (&Image, Option<(mesh_image::Adjustment, ColorSpace)>)| {
        let Some((adjustment, color_space)) = adjustment else { return Ok(None) };
        if image.data.is_empty() {
            return Ok(None);
        }
        let decoded = mesh_image::decode(&image.data, &image.reference, color_space);
        let picture = decoded.map_err(|error| format!("texture '{}' is not drawn: {error}", image.name))?;
        Ok(Some(adjustment.apply(picture).shrunk_to(texels_each)))
    };
    let decoded: Vec<Result<Option<Picture>, String>> = scene.images.par_iter().zip(adjustments).map(decode).collect();
    let mut pictures = Vec::new();
    for result in decoded {
        pictures.push(result.unwrap_or_else(|message| {
            warnings.add(Code::Skipped, message);
            None
        }));
    }
    pictures
}
