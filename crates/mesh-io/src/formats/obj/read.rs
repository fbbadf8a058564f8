//! A file to a scene. Each object or group becomes a node with a mesh.

use std::ops::Range;

use foldhash::HashMap;
use mesh_core::far::Extent;
use mesh_core::glam::{DVec3, Vec3, Vec4};
use mesh_core::{Carried, Code, Mesh, MeshId, Node, NodeId, Scene, Surface, Topology, Warnings, counted};
use mesh_geom::NONE;
use mesh_geom::parallel::Jobs;

use super::block::{Block, NO_COLOR, NORMAL, Note, POSITION, UV};
use super::blocks::{self, line_at};
use super::carried::{FileLists, SurfaceOrigin};
use super::group::{Key, group};
use super::scan::{Extents, Settings};
use super::surface::{Elements, Lists, join};
use super::{comments, read_mtl};
use crate::extra_digits::ExtraDigits;
use crate::text::is_utf16;
use crate::{Assets, Error, ErrorKind, ReadOptions, Result, Source, decode_text, far, number};

/// Comments at the head of a file are kept up to this many bytes, which holds the longest usual licence.
const LONGEST_HEADER: usize = 1 << 16;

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
        extents: None,
    };
    let mut blocks = scan_all(source, &ranges, settings)?;
    // Few files are far, so the others are spared the memory for 64-bit positions.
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
    // Else the scanner's positions stay, which were rounded from the text in one step.
    if narrowed.origin != DVec3::ZERO || !narrowed.precise.is_empty() {
        lists.positions = narrowed.positions;
        lists.precise_positions = narrowed.precise;
    }
    let header = comments::header(&source.slice(0, LONGEST_HEADER)?);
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
    // The positions of a file of curves are control points.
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

    let unused = (elements.len() > 1).then(|| share_out_unused(&elements, lists.positions.len()));
    let build =
        |(index, elements): (usize, Elements)| elements.build(&lists, unused.as_ref().map(|unused| &unused[index][..]));
    let built: Vec<_> = elements.into_iter().enumerate().par_map(build).collect();
    let surface_count = built.len();
    let mut tree = Tree::default();
    for ((surface, numbers), ((object, group), material)) in built.into_iter().zip(labels) {
        let names = [&group[..], &object.1, material.map_or("", |material| &scene.materials[material].name)];
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default().to_owned();
        let mesh = tree.mesh(&mut scene, &object, &group);
        let indices = [&surface.position_indices, surface.corner_vertices()].map(Clone::clone);
        let carried = Carried::new(SurfaceOrigin { object, group, name: name.clone(), numbers, indices });
        scene.meshes[mesh].surfaces.push(Surface { name, material, carried, ..surface });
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

/// Empty if the writer gives the `stored` numbers back anyway.
fn extra_digits(rounded: impl Iterator<Item = Vec3>, stored: Vec<DVec3>) -> ExtraDigits {
    if stored.iter().flat_map(DVec3::to_array).all(number::survives_as_text) {
        return ExtraDigits::default();
    }
    // A number that was not finite has been replaced, and must not come back.
    let rounded =
        rounded.zip(&stored).map(|(rounded, stored)| if stored.as_vec3().is_finite() { rounded } else { Vec3::NAN });
    ExtraDigits::new(rounded.collect(), stored)
}

fn scan(
    source: &Source,
    range: &Range<u64>,
    settings: Settings,
    (text, scratch): &mut (Vec<u8>, Block),
) -> Result<Block> {
    text.resize((range.end - range.start) as usize, 0);
    source.read_at(range.start, text)?;
    scratch.scan(text, settings).or_else(|failure| {
        Err(Error::invalid(failure.message).at(line_at(source, range.start + failure.offset as u64)?))
    })
}

fn scan_all(source: &Source, ranges: &[Range<u64>], settings: Settings) -> Result<Vec<Block>> {
    // Each batch stops at its first error, and batches are joined in order, so the earliest error is reported.
    let batch = |ranges: &[Range<u64>]| {
        let mut scratch = Default::default();
        ranges.iter().map(|range| scan(source, range, settings, &mut scratch)).collect::<Result<Vec<Block>>>()
    };
    let mut blocks = Vec::new();
    for wave in ranges.chunks(64 * rayon::current_num_threads()) {
        for batch in wave.chunks(8).par_map(batch) {
            blocks.extend(batch?);
        }
    }
    Ok(blocks)
}

/// Makes relative indices absolute and checks them all. Returns the length of each list.
fn resolve_indices(source: &Source, ranges: &[Range<u64>], blocks: &mut [Block]) -> Result<[usize; 3]> {
    let mut total = [0; 3];
    let before = |block: &Block| {
        let sum = [POSITION, UV, NORMAL].map(|list| total[list] + block.counts()[list]);
        std::mem::replace(&mut total, sum)
    };
    let befores: Vec<[usize; 3]> = blocks.iter().map(before).collect();
    let corners: usize = blocks.iter().map(|block| block.corners[POSITION].len()).sum();
    if total.into_iter().chain([corners]).any(|count| count > i32::MAX as usize) {
        return Err(Error::new(ErrorKind::TooLarge, format!("there are more than {} vertices or corners", i32::MAX)));
    }
    let is_bad = |(block, before): (&mut Block, &[usize; 3])| {
        for list in [POSITION, UV, NORMAL] {
            for &corner in &block.relative[list] {
                let index = &mut block.corners[list][corner as usize];
                *index = index.wrapping_add(before[list] as u32);
            }
        }
        let ends =
            block.corners.each_ref().map(|corners| corners.iter().copied().max().map_or(0, |most| most as usize + 1));
        let end = |list: usize| ends[if block.repeats_positions[list] { POSITION } else { list }];
        end(POSITION) > total[POSITION]
            || [UV, NORMAL].into_iter().any(|list| total[list] > 0 && end(list) > total[list])
    };
    let bad: Vec<bool> = blocks.iter_mut().zip(&befores).par_map(is_bad).collect();
    let Some(bad) = bad.iter().position(|&bad| bad) else { return Ok(total) };
    let extents = Some(Extents { before: befores[bad], total });
    let settings = Settings { extents, keep_non_finite: true, ..Settings::default() };
    scan(source, &ranges[bad], settings, &mut Default::default())?;
    Err(Error::invalid("an index is past the end of its list"))
}

fn report_notes(
    source: &Source,
    ranges: &[Range<u64>],
    blocks: &[Block],
    totals: [usize; 3],
    warnings: &mut Warnings,
) -> Result<()> {
    const MOST_NOTES: usize = 20;
    let mut notes: Vec<(u64, Note)> = Vec::new();
    for (range, block) in ranges.iter().zip(blocks) {
        for note in &block.notes {
            match notes.iter().position(|(_, known)| known.message == note.message) {
                Some(known) => notes[known].1.count += note.count,
                None if notes.len() < MOST_NOTES => notes.push((range.start + note.offset as u64, note.clone())),
                None => {}
            }
        }
    }
    if let Some((offset, _)) = notes.first().filter(|_| totals[POSITION] == 0) {
        let message = "this is not an OBJ file: it has no positions, and its statements are unknown";
        return Err(Error::new(ErrorKind::UnknownFormat, message).at(line_at(source, *offset)?));
    }
    for (offset, note) in notes {
        warnings.add_at(
            note.code,
            line_at(source, offset)?,
            format!("{} ({})", note.message, counted(note.count, "line")),
        );
    }
    for (list, name) in [(UV, "texture coordinates"), (NORMAL, "normals")] {
        let names_list =
            |block: &Block| !block.corners[if block.repeats_positions[list] { POSITION } else { list }].is_empty();
        if totals[list] == 0 && blocks.iter().any(names_list) {
            warnings.add(Code::IgnoredInput, format!("faces refer to {name}, and the file has none"));
        }
    }
    Ok(())
}

fn take_lists(blocks: &mut [Block], warnings: &mut Warnings) -> (Lists, Vec<f32>) {
    fn take<T: bytemuck::Pod + Send + Sync>(blocks: &mut [Block], part: fn(&mut Block) -> &mut Vec<T>) -> Vec<T> {
        let parts: Vec<Vec<T>> = blocks.iter_mut().map(|block| std::mem::take(part(block))).collect();
        join(&parts.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }
    if blocks.iter().any(|block| !block.colors.is_empty()) {
        blocks.iter_mut().for_each(|block| block.colors.resize(block.positions.len(), NO_COLOR));
    }
    let (positions, mut colors) = (take(blocks, |block| &mut block.positions), take(blocks, |block| &mut block.colors));
    let given = || colors.iter().filter(|color| !color.is_nan());
    let is_byte = |color: &Vec4| *color == color.round() && color.min_element() >= 0.0 && color.max_element() <= 255.0;
    if given().any(|color| color.max_element() > 1.0) && given().all(is_byte) {
        let alpha = if given().any(|color| color.w > 1.0) { 255.0 } else { 1.0 };
        colors.iter_mut().for_each(|color| *color /= Vec4::new(255.0, 255.0, 255.0, alpha));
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
    let (uvs, normals) = (take(blocks, |block| &mut block.uvs).into(), take(blocks, |block| &mut block.normals).into());
    (
        Lists {
            positions: positions.into(),
            precise_positions: Default::default(),
            colors: colors.into(),
            uvs,
            normals,
        },
        take(blocks, |block| &mut block.upward_vs),
    )
}

/// Gives each unused position to the surface that has the nearest one before it.
fn share_out_unused(surfaces: &[Elements], position_count: usize) -> Vec<Vec<u32>> {
    let mut owners = vec![NONE; position_count];
    for (surface, elements) in surfaces.iter().enumerate().rev() {
        elements.positions.iter().for_each(|&position| owners[position as usize] = surface as u32);
    }
    let (mut unused, mut last_owner) = (vec![Vec::new(); surfaces.len()], 0);
    for (position, owner) in (0..).zip(owners) {
        match owner {
            NONE => unused[last_owner].push(position),
            owner => last_owner = owner as usize,
        }
    }
    unused
}

/// The nodes so far: one for each named object, with its groups as children.
#[derive(Default)]
struct Tree {
    objects: HashMap<usize, NodeId>,
    meshes: HashMap<(usize, String), MeshId>,
}

impl Tree {
    fn mesh(&mut self, scene: &mut Scene, (object, object_name): &(usize, String), group: &str) -> MeshId {
        let group = if group == object_name { "" } else { group };
        *self.meshes.entry((*object, group.to_owned())).or_insert_with(|| {
            let parent = (!object_name.is_empty()).then(|| {
                *self
                    .objects
                    .entry(*object)
                    .or_insert_with(|| scene.add_node(None, Node { name: object_name.clone(), ..Node::default() }))
            });
            let mesh = scene.meshes.next_id();
            if let Some(node) = parent
                && group.is_empty()
            {
                scene.meshes.push(Mesh { name: object_name.clone(), ..Mesh::default() });
                scene.nodes[node].mesh = Some(mesh);
            } else {
                scene.meshes.push(Mesh { name: group.to_owned(), ..Mesh::default() });
                scene.add_node(parent, Node { name: group.to_owned(), mesh: Some(mesh), ..Node::default() });
            }
            mesh
        })
    }
}
