//! Renders a scene in software, in the pose that it has before any animation plays.
//!
//! The projection is orthographic, and fitted to what is shown. Each band of rows first finds the
//! nearest triangle at each sample and then shades only those, so hidden triangles cost little. A
//! picture does not depend on the number of threads or on the CPU.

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
    /// The base colour, lit.
    #[default]
    Shaded,
    /// The base colour without lighting: factor, texture and vertex colours.
    BaseColor,
    /// The edges of the visible triangles.
    Wireframe,
    /// The world-space normal, with X, Y and Z from -1 to 1 shown as red, green and blue from 0 to
    /// 1.
    Normals,
    /// The layout of the UV set with this index. Overlapping triangles of one material are red.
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
    /// Degrees around the up axis from the front, towards +X. The front is +Z if Y is up, and -Y if
    /// Z is up.
    pub azimuth: f64,
    /// Degrees above the horizon.
    pub elevation: f64,
    /// The background colour, as sRGB and alpha.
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
    /// The decoded images of the scene, by index. A missing one counts as white.
    pub images: &'a [Option<Picture>],
    /// Scenes to draw translucently on top, such as collision shapes, with a colour for each mesh
    /// instance.
    pub overlays: &'a [Scene],
    /// Findings of `check` to mark, with their counts in a legend.
    pub findings: Option<&'a check::Report>,
}

/// Draws the chosen surfaces of `scene`. Overlays and findings do not apply to a UV layout.
pub fn draw(scene: &Scene, selection: &Selection, extras: Extras, options: &Options) -> Result<Picture> {
    // The legend's distance from the left and bottom edges, in pixels.
    const LEGEND_LEFT: usize = 6;
    const LEGEND_BOTTOM: usize = 4;
    let mut picture = picture::blank(options.size, options.background)?;
    let stage = Stage::new(scene, selection, extras, options)?;
    let bands = picture.pixels.chunks_mut(band::ROWS * options.size[0]);
    bands.zip(band::contents(&stage)).enumerate().par_each(|(number, (pixels, contents))| {
        band::draw(&stage, &contents, number, pixels);
    });
    for (line, &(rule, count)) in extras.findings.iter().flat_map(|report| report.counts.iter().rev()).enumerate() {
        let top = picture.height.saturating_sub((line + 1) * picture::LINE + LEGEND_BOTTOM);
        picture::write(
            &mut picture,
            &format!("{count} {}", rule.name()),
            [LEGEND_LEFT, top],
            options.size[0],
            color::of_rule(rule),
        );
    }
    Ok(picture)
}
