//! Draws a scene without a GPU, as a viewer shows it before any clip plays.
//!
//! The projection is parallel, and fitted to what is shown. Each band of rows first finds the triangle under each of
//! its samples and then shades only those, so hidden triangles cost little. Nothing in a picture depends on the number
//! of threads or on the CPU.

mod band;
mod camera;
mod color;
mod picture;
mod raster;
mod shade;
mod sheet;
mod stage;

use mesh_core::{Axis, Scene};
use mesh_geom::parallel::Jobs;

pub use mesh_image::Picture;
pub use sheet::{Tile, sheet};

use crate::inspect::check;
use crate::{Result, Selection};
use stage::Stage;

/// What a picture shows of a surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Its base colour, lit.
    #[default]
    Shaded,
    /// Its base colour alone: factor, texture and vertex colours.
    BaseColor,
    /// The edges of the triangles in sight.
    Wireframe,
    /// Its world-space normal, with -1 to 1 as black to red, green and blue.
    Normals,
    /// Where its triangles lie in the UV set with this number. Those of one material that overlap are red.
    Uv(usize),
}

/// How to draw.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What to show.
    pub mode: Mode,
    /// Width and height, in pixels.
    pub size: [usize; 2],
    /// The scene's axis that is to point up.
    pub up: Axis,
    /// Degrees round from the front, towards +X. The front is +Z where Y is up, and -Y where Z is.
    pub azimuth: f64,
    /// Degrees above the horizon.
    pub elevation: f64,
    /// sRGB and opacity.
    pub background: [u8; 4],
}

impl Default for Options {
    fn default() -> Self {
        let background = [0x26, 0x2a, 0x31, 0xff];
        Self { mode: Mode::Shaded, size: [512, 512], up: Axis::Y, azimuth: 35.0, elevation: 25.0, background }
    }
}

/// What is drawn with a scene.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    /// The pixels of the scene's images, by their numbers. One that is missing counts as white.
    pub images: &'a [Option<Picture>],
    /// Scenes that are drawn translucent over it, each appearance of a mesh in a colour of its own.
    pub overlays: &'a [Scene],
    /// Faults to point out, with their counts in a legend.
    pub findings: Option<&'a check::Report>,
}

/// Draws the chosen surfaces of `scene`. Overlays and findings do not apply to a UV layout.
pub fn draw(scene: &Scene, selection: &Selection, extras: Extras, options: &Options) -> Result<Picture> {
    let mut picture = picture::blank(options.size, options.background)?;
    let stage = Stage::new(scene, selection, extras, options)?;
    let bands = picture.pixels.chunks_mut(band::ROWS * options.size[0]);
    bands.zip(band::contents(&stage)).enumerate().par_each(|(number, (pixels, contents))| {
        band::draw(&stage, &contents, number, pixels);
    });
    for (line, &(rule, count)) in extras.findings.iter().flat_map(|it| it.counts.iter().rev()).enumerate() {
        let top = picture.height.saturating_sub((line + 1) * picture::LINE + 4);
        picture::write(
            &mut picture,
            &format!("{count} {}", rule.name()),
            [6, top],
            options.size[0],
            color::of_rule(rule),
        );
    }
    Ok(picture)
}
