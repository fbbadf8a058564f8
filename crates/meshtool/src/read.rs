//! Reads one input of any format.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use mesh_cook::cooked::{AlignedBytes, Cooked, Shape};
use mesh_cook::physx;
use mesh_core::{Scene, Warnings};
use mesh_io::{Assets, ReadOptions, Source};

use crate::formats::Format;
use crate::shapes::Listing;

pub struct Loaded {
    pub format: Format,
    /// For a file of collision shapes, one that shows them.
    pub scene: Scene,
    pub shapes: Listing,
}

pub fn read(
    path: &Path,
    forced: Option<Format>,
    assets: &Assets,
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Result<Loaded> {
    let source = if path == Path::new("-") {
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes)?;
        bytes.into()
    } else {
        Source::open(path).context("it cannot be read")?
    };
    let format = forced.map_or_else(|| detect(&source, path), Ok)?;
    let shown =
        |shapes: &[Shape]| Ok(Loaded { format, scene: mesh_cook::viewable(shapes), shapes: Listing::of(shapes)? });
    match format {
        Format::Scene(inner) => {
            Ok(Loaded { format, scene: inner.read(&source, assets, options, warnings)?, shapes: Listing::default() })
        }
        Format::Physx => shown(&[physx::read(&source.all()?)?]),
        Format::Cooked => shown(&Cooked::load(&AlignedBytes::from(&source.all()?[..]))?.shapes),
        Format::Mujoco | Format::Png => unreachable!("these are neither detected nor taken by --from"),
    }
}

fn detect(source: &Source, path: &Path) -> Result<Format> {
    let head = source.slice(0, 8)?;
    if Cooked::starts(&head) {
        return Ok(Format::Cooked);
    }
    if physx::starts(&head) {
        return Ok(Format::Physx);
    }
    let by_extension =
        Format::of_path(path).filter(|format| format.holds_shapes() && format.is_readable() && !head.is_empty());
    mesh_io::Format::detect(source, path).map(Format::Scene).or_else(|error| by_extension.ok_or(error.into()))
}
