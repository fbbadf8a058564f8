//! Reads a file into a scene. Each object or group becomes a node with a mesh.

use mesh_core::far::Extent;
use mesh_core::glam::{DVec3, Vec3, Vec4};
use mesh_core::{Carried, Code, Scene, Surface, Topology, Warnings};
use mesh_geom::NONE;
use mesh_geom::parallel::Jobs;

use super::block::{Block, NO_COLOR, NORMAL, POSITION, UV};
use super::blocks;
use super::carried::{FileLists, SurfaceOrigin};
use super::group::{Key, group};
use super::hierarchy::Hierarchy;
use super::parse::{report_notes, resolve_indices, scan_all};
use super::scan::Settings;
use super::surface::{Elements, Lists, join};
use super::{comments, read_mtl};
use crate::extra_digits::ExtraDigits;
use crate::text::is_utf16;
use crate::{Assets, Error, ReadOptions, Result, Source, decode_text, far, number};

/// Comments at the head of a file are kept up to this many bytes, which holds the longest usual licence.
const MAX_HEADER_BYTES: usize = 1 << 16;

pub fn read(source: &Source, assets: &Assets, options: &ReadOptions, warnings: &mut Warnings) -> Result<Scene> {
    if is_utf16(&source.slice(0, 4)?) {
        let text = decode_text(&source.all()?).into_owned();
        return read_utf8(&text.into_bytes().into(), assets, options, warnings);
    }
    if source.slice(0, 2)?.contains(&0) {
        return Err(Error::invalid("it starts with a NUL byte; if it is UTF-16, it needs a byte-order mark"));
    }
    read_utf8(source, assets, options, warnings)
}

/// Looks for every library and texture, so that `assets` knows them.
pub fn follow_references(source: &Source, assets: &Assets) {
    let is_wide = source.slice(0, 4).is_ok_and(|head| is_utf16(&head));
    let ranges =
        if is_wide { std::iter::once(0..source.size()).collect() } else { blocks::split(source).unwrap_or_default() };
    let mut libraries = Vec::new();
    for bytes in ranges.iter().filter_map(|range| source.slice(range.start, (range.end - range.start) as usize).ok()) {
        if is_wide || memchr::memmem::find(&bytes, b"mtllib").is_some() {
            let text = decode_text(&bytes);
            let lines = text.split(['\n', '\r']).filter_map(|line| line.trim_start().strip_prefix("mtllib"));
            libraries.extend(lines.map(|line| super::without_comment(line).to_owned()));
        }
    }
    let libraries: Vec<&str> = libraries.iter().map(String::as_str).collect();
    let options = ReadOptions { load_images: false, ..ReadOptions::default() };
    read_mtl::read(&libraries, std::iter::empty(), &mut Scene::default(), assets, &options, &mut Warnings::default());
}

fn read_utf8(source: &Source, assets: &Assets, options: &ReadOptions, warnings: &mut Warnings) -> Result<Scene> {
    let ranges = blocks::split(source)?;
    let mut settings = Settings {
        keep_precise_positions: options.recenter || options.for_replacing,
        for_replacing: options.for_replacing,
        keep_non_finite: options.keep_non_finite,
        list_lengths: None,
    };
    let mut blocks = scan_all(source, &ranges, settings)?;
    // Few files lie far from the origin, so 64-bit positions are kept only in a second scan of
    // those that do.
    let extents = blocks.iter().par_map(|block| Extent::of_positions(&block.positions));
    if !settings.keep_precise_positions && far::reaches_far(&extents.fold(Extent::EMPTY, Extent::union)) {
        settings.keep_precise_positions = true;
        blocks.clear();
        blocks = scan_all(source, &ranges, settings)?;
    }
    let totals = resolve_indices(source, &ranges, &mut blocks)?;
    report_notes(source, &ranges, &blocks, totals, warnings)?;
    let (mut lists, upward_vs) = take_lists(&mut blocks, warnings);
    let [stored_positions, stored_uvs, stored_normals] = [POSITION, UV, NORMAL].map(|list| {
        blocks.iter_mut().flat_map(|block| std::mem::take(&mut block.stored[list])).collect::<Vec<DVec3>>()
    });
    let narrowed = far::narrow(stored_positions, far::Stored::Text, options);
    // Otherwise the scanner's positions are kept, since they were rounded from the text only once.
    if narrowed.origin != DVec3::ZERO || !narrowed.precise.is_empty() {
        lists.positions = narrowed.positions;
        lists.precise_positions = narrowed.precise;
    }
    let header = comments::header(&source.slice(0, MAX_HEADER_BYTES)?);
    let (header_comments, later_comments) = if options.for_replacing {
        // The bytes stay as they are, whatever their encoding.
        let mut lines = blocks.iter().flat_map(|block| &block.comments).map(|line| [line.trim_ascii(), b"\n"].concat());
        (lines.by_ref().take(header.len()).flatten().collect(), lines.flatten().collect())
    } else {
        (comments::to_text(&header).into_bytes(), Vec::new())
    };

    let grouped = group(&blocks, totals);
    let mut keys: Vec<Key> = grouped.plans.iter().map(|plan| plan.key).collect();
    let mut elements: Vec<Elements> =
        grouped.plans.iter().par_map(|plan| Elements::gather(plan, &lists.positions)).collect();
    // A file of curves has only control points, which must not be read as a point cloud.
    let has_curves = blocks.iter().flat_map(|block| &block.notes).any(|note| note.message.starts_with("'cstype'"));
    if keys.is_empty() && !lists.positions.is_empty() && !has_curves {
        keys.push(Key { object: (0, ""), group: "", material: "", topology: Topology::Points, lists: [true; 3] });
        elements.push(Elements::point_cloud(&lists));
    }
    let mut scene = Scene::default();
    let (materials, libraries) =
        read_mtl::read(&grouped.libraries, keys.iter().map(|key| key.material), &mut scene, assets, options, warnings);
    let owned = |key: &Key| ((key.object.0, key.object.1.to_owned()), key.group.to_owned());
    let labels: Vec<_> = keys.iter().map(owned).zip(materials).collect();
    drop(grouped);
    drop(blocks);

    let unused = (elements.len() > 1).then(|| assign_unused_positions(&elements, lists.positions.len()));
    let build =
        |(index, elements): (usize, Elements)| elements.build(&lists, unused.as_ref().map(|unused| &unused[index][..]));
    let built: Vec<_> = elements.into_iter().enumerate().par_map(build).collect();
    let surface_count = built.len();
    let mut hierarchy = Hierarchy::default();
    for ((surface, numbers), ((object, group), material)) in built.into_iter().zip(labels) {
        let names = [&group[..], &object.1, material.map_or("", |material| &scene.materials[material].name)];
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default().to_owned();
        let mesh = hierarchy.mesh(&mut scene, &object, &group);
        let indices = [&surface.position_indices, surface.corner_vertices()].map(Clone::clone);
        let carried = Carried::new(SurfaceOrigin { object, group, name: name.clone(), numbers, indices });
        let surfaces = &mut scene.meshes[mesh].surfaces;
        // Most objects have one surface, and room for four would be most of the memory of a file of small ones.
        surfaces.reserve_exact(usize::from(surfaces.is_empty()));
        surfaces.push(Surface { name, material, carried, ..surface });
    }
    far::place_at(&mut scene, narrowed.origin);
    let Lists { positions, uvs, normals, .. } = lists;
    scene.carried = Carried::new(FileLists {
        surface_count,
        position_count: positions.len(),
        uv_digits: extra_digits(uvs.iter().map(|uv| uv.extend(0.0)), stored_uvs),
        normal_digits: extra_digits(normals.iter().copied(), stored_normals),
        uvs,
        upward_vs,
        normals,
        header_comments,
        later_comments,
        libraries,
    });
    Ok(scene)
}

/// The digits that the 32-bit values lack. Empty if writing those values gives the `stored` numbers
/// back anyway.
fn extra_digits(rounded: impl Iterator<Item = Vec3>, stored: Vec<DVec3>) -> ExtraDigits {
    if stored.iter().flat_map(DVec3::to_array).all(number::survives_as_text) {
        return ExtraDigits::default();
    }
    // A number that was not finite has been replaced, and must not come back.
    let rounded =
        rounded.zip(&stored).map(|(rounded, stored)| if stored.as_vec3().is_finite() { rounded } else { Vec3::NAN });
    ExtraDigits::new(rounded.collect(), stored)
}

/// Moves the blocks' vertex data into the file's lists. Also returns each UV's V as the file has
/// it.
fn take_lists(blocks: &mut [Block], warnings: &mut Warnings) -> (Lists, Vec<f32>) {
    fn take<T: bytemuck::Pod + Send + Sync>(blocks: &mut [Block], part: fn(&mut Block) -> &mut Vec<T>) -> Vec<T> {
        let parts: Vec<Vec<T>> = blocks.iter_mut().map(|block| std::mem::take(part(block))).collect();
        join(&parts.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }
    if blocks.iter().any(|block| !block.colors.is_empty()) {
        for block in blocks.iter_mut() {
            block.colors.resize(block.positions.len(), NO_COLOR);
        }
    }
    let positions = take(blocks, |block| &mut block.positions);
    let mut colors = take(blocks, |block| &mut block.colors);
    // Some exporters write colours from 0 to 255.
    let given = || colors.iter().filter(|color| !color.is_nan());
    let is_byte = |color: &Vec4| *color == color.round() && color.min_element() >= 0.0 && color.max_element() <= 255.0;
    if given().any(|color| color.max_element() > 1.0) && given().all(is_byte) {
        let alpha = if given().any(|color| color.w > 1.0) { 255.0 } else { 1.0 };
        for color in &mut colors {
            *color /= Vec4::new(255.0, 255.0, 255.0, alpha);
        }
    }
    match take(blocks, |block| &mut block.painted) {
        painted if painted.is_empty() => {}
        painted if painted.len() == positions.len() => colors = painted,
        painted => {
            let message =
                format!("{} #MRGB colours do not fit {} positions, and are ignored", painted.len(), positions.len());
            warnings.add(Code::IgnoredInput, message);
        }
    }
    let lists = Lists {
        positions: positions.into(),
        precise_positions: Default::default(),
        colors: colors.into(),
        uvs: take(blocks, |block| &mut block.uvs).into(),
        normals: take(blocks, |block| &mut block.normals).into(),
    };
    (lists, take(blocks, |block| &mut block.upward_vs))
}

/// Assigns each unused position to the surface that uses the nearest position before it, so that
/// none is lost.
fn assign_unused_positions(surfaces: &[Elements], position_count: usize) -> Vec<Vec<u32>> {
    let mut owners = vec![NONE; position_count];
    for (surface, elements) in surfaces.iter().enumerate().rev() {
        for &position in &elements.positions {
            owners[position as usize] = surface as u32;
        }
    }
    let mut unused = vec![Vec::new(); surfaces.len()];
    let mut last_owner = 0;
    for (position, owner) in (0..).zip(owners) {
        match owner {
            NONE => unused[last_owner].push(position),
            owner => last_owner = owner as usize,
        }
    }
    unused
}
