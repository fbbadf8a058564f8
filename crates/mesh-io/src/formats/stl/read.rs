//! Tells binary STL from text, and reads the binary kind.

use glam::Vec3;
use mesh_core::{Carried, Code, Scene, Surface, Warnings, counted};
use mesh_geom::GRAIN;
use mesh_geom::parallel::Jobs;

use super::colors::Convention;
use super::read_text::read_text;
use super::{FACET_SIZE, HEADER_SIZE, Origin};
use crate::cursor;
use crate::faces::share_equal_vertices;
use crate::{Error, ErrorKind, ReadOptions, Result, Source, decode_text};

const FIRST_FACET: usize = HEADER_SIZE + 4;
/// How many bytes are examined to tell text from binary.
const SNIFF_BYTES: usize = 1024;

fn declared_count(head: &[u8]) -> Option<u64> {
    Some(u32::from_le_bytes(*head.get(HEADER_SIZE..)?.first_chunk()?).into())
}

/// Whether a file that starts with `head` has exactly the size of a binary STL with the facet count
/// that it declares.
pub fn is_binary_size(head: &[u8], size: u64) -> bool {
    let fits = declared_count(head).is_some_and(|count| size == FIRST_FACET as u64 + count * FACET_SIZE as u64);
    // Four letters read as a count of over 150 million facets, which a text file of 8 GB could
    // match by chance.
    fits && (size < 1 << 32 || head.contains(&0))
}

pub fn read(source: &Source, options: &ReadOptions, warnings: &mut Warnings) -> Result<Scene> {
    let head = source.slice(0, SNIFF_BYTES)?;
    let text = decode_text(&head).trim_start().to_ascii_lowercase();
    let has_facets = ["facet", "endsolid"].iter().any(|word| text.contains(word));
    let is_text =
        !is_binary_size(&head, source.size()) && ((text.starts_with("solid") && has_facets) || !text.contains('\0'));
    let mut scene = if is_text {
        read_text(&cursor::load(source)?, options, warnings)
    } else {
        read_binary(source, options, warnings)
    }?;
    scene.flat_without_normals = true;
    Ok(scene)
}

/// Whether a facet's stored normal points against its winding. The winding decides which way the
/// facet faces.
pub fn contradicts(normal: Vec3, [a, b, c]: [Vec3; 3]) -> bool {
    const COS_120_DEGREES: f32 = -0.5;
    normal.normalize_or_zero().dot((b - a).cross(c - a).normalize_or_zero()) < COS_120_DEGREES
}

pub fn warn_of_normals(count: usize, warnings: &mut Warnings) {
    if count > 0 {
        let facets = counted(count, "facet");
        warnings
            .add(Code::Suspicious, format!("the normal points against the winding in {facets}; the winding is kept"));
    }
}

fn read_binary(source: &Source, options: &ReadOptions, warnings: &mut Warnings) -> Result<Scene> {
    let head = source.slice(0, FIRST_FACET)?;
    let declared = declared_count(&head).ok_or_else(|| Error::invalid("the file is too short for a binary STL"))?;
    let stored = source.size() - FIRST_FACET as u64;
    let count = match stored / FACET_SIZE as u64 {
        room if declared > room => {
            let message = format!("the file is too short for its {declared} facets; it may have been cut short");
            return Err(Error::invalid(message).at(format!("byte {HEADER_SIZE}")));
        }
        // A writer that streams cannot go back to fill in the count.
        room if declared == 0 && room > 0 && stored.is_multiple_of(FACET_SIZE as u64) => {
            warnings.add(Code::Repaired, format!("the header counts no facets, and the file holds {room}"));
            room
        }
        _ => declared,
    } as usize;
    if count > i32::MAX as usize / 3 {
        return Err(Error::new(ErrorKind::TooLarge, format!("there are more than {} corners", i32::MAX)));
    }
    let end = FIRST_FACET + count * FACET_SIZE;
    if source.size() > end as u64 {
        let message = format!("{} bytes follow the last facet", source.size() - end as u64);
        warnings.add_at(Code::IgnoredInput, format!("byte {end}"), message);
    }

    let mut triangles = vec![[Vec3::ZERO; 3]; count];
    let mut attributes = vec![0u16; count];
    let read_block = |(block, (triangles, attributes)): (usize, (&mut [[Vec3; 3]], &mut [u16]))| {
        let start = FIRST_FACET + block * GRAIN * FACET_SIZE;
        let bytes = source.slice(start as u64, triangles.len() * FACET_SIZE)?;
        let mut contradicted = 0;
        for (index, facet) in bytes.as_chunks::<FACET_SIZE>().0.iter().enumerate() {
            // A facet is four vectors, which take 48 bytes, and two attribute bytes.
            let [normal, corners @ ..]: [Vec3; 4] = bytemuck::pod_read_unaligned(&facet[..48]);
            if !corners.iter().all(|corner| corner.is_finite()) && !options.keep_non_finite {
                return Err(
                    Error::invalid("a position is not finite").at(format!("byte {}", start + index * FACET_SIZE))
                );
            }
            contradicted += usize::from(contradicts(normal, corners));
            triangles[index] = corners;
            attributes[index] = u16::from_le_bytes([facet[48], facet[49]]);
        }
        Ok(contradicted)
    };
    let blocks = triangles.chunks_mut(GRAIN).zip(attributes.chunks_mut(GRAIN)).enumerate();
    warn_of_normals(blocks.par_map(read_block).sum::<Result<usize>>()?, warnings);

    let mut surface = Surface::from_triangles(triangles.into_flattened(), (0..3 * count as u32).collect());
    let header = head.first_chunk().copied();
    let colors = Convention::of(&head[..HEADER_SIZE], &attributes);
    let mut origin = Origin { header, colors, ..Origin::default() };
    if let Some(convention) = colors {
        surface.color_sets.push(attributes.iter().map(|&bits| convention.decode(bits)).collect());
        surface.vertex_indices = Some((0..3 * count as u32).map(|corner| corner / 3).collect());
        share_equal_vertices(&mut surface);
    } else if attributes.iter().any(|&bits| bits != attributes[0]) {
        warnings.add(Code::IgnoredInput, "the facets' attribute bytes hold no known kind of colour, and are left out");
    } else {
        origin.attribute = attributes.first().copied().unwrap_or(0);
    }
    Ok(Scene { carried: Carried::new(origin), ..Scene::from_surfaces([surface]) })
}
