//! Reads text STL.
//!
//! The threads first read ahead, each from the first `endfacet` in its chunk of the file. One pass then follows the
//! file's structure, and takes over a run of facets whenever it arrives just where that starts. So the result and the
//! errors are those of reading from start to end.

use std::ops::Range;

use glam::DVec3;
use mesh_core::{Carried, Code, Scene, Surface, Warnings};
use mesh_geom::parallel::{Jobs, ranges};

use super::Origin;
use super::read::{contradicts, warn_of_normals};
use crate::cursor::{Cursor, Scalar};
use crate::faces::Faces;
use crate::{ReadOptions, Result, decode_text, far};

const CHUNK_BYTES: usize = 1 << 18;

/// Facets that follow each other, and that were read ahead.
#[derive(Default)]
struct Run {
    /// From the end of the facet before them to the end of the last.
    bytes: Range<usize>,
    points: Vec<DVec3>,
    /// Where each facet ends in `points`.
    ends: Vec<usize>,
    /// The number of facets whose normal contradicts their winding.
    contradicted: usize,
}

pub fn read_text(bytes: &[u8], options: &ReadOptions, warnings: &mut Warnings) -> Result<Scene> {
    let cursor = &mut Cursor::new(bytes);
    let runs = ranges(bytes.len(), CHUNK_BYTES).par_concat(|chunk| read_ahead(bytes, chunk, options));
    let mut points =
        Vec::<DVec3>::with_capacity(runs.iter().map(|run| run.points.len()).sum::<usize>() + 3 * runs.len());
    let mut runs = runs.into_iter().peekable();
    // For each solid: its name, and where each facet starts in `points` and the last ends.
    let mut solids = Vec::new();
    let mut contradicted = 0;
    while solids.is_empty() || !cursor.peek_word().is_empty() {
        cursor.require("solid")?;
        let stored_name = cursor.line();
        let name = decode_text(stored_name).into_owned();
        if options.for_replacing && name.as_bytes() != stored_name {
            warnings.add(Code::Renamed, format!("the name of a solid {}", crate::text::REENCODED));
        }
        let mut starts = vec![points.len()];
        while cursor.take("facet") {
            contradicted += usize::from(read_facet(cursor, &mut points, options)?);
            starts.push(points.len());
            while runs.next_if(|run| run.bytes.start < cursor.offset()).is_some() {}
            while let Some(run) = runs.next_if(|run| run.bytes.start == cursor.offset()) {
                starts.extend(run.ends.iter().map(|end| points.len() + end));
                points.extend(run.points);
                contradicted += run.contradicted;
                cursor.move_to(run.bytes.end);
            }
        }
        if cursor.take("end") {
            cursor.require("solid")?;
        } else if !cursor.take("endsolid") {
            let word = cursor.word();
            return Err(cursor.expected("'facet' or 'endsolid'", word));
        }
        cursor.line();
        solids.push((name, starts));
    }
    warn_of_normals(contradicted, warnings);

    let far::Narrowed { positions, precise, origin } = far::narrow(points, far::Stored::Text, options);
    let surface = |(name, starts): (String, Vec<usize>)| {
        let rows = starts[0]..starts[starts.len() - 1];
        let own = &positions[rows.clone()];
        let precise_positions = precise.get(rows).unwrap_or_default().to_vec().into();
        let indices = Vec::from_iter(0..own.len() as u32);
        let mut faces = Faces::default();
        for (number, facet) in starts.windows(2).enumerate() {
            faces.add(number, facet[0] - starts[0]..facet[1] - starts[0], &indices, own);
        }
        Surface {
            name,
            precise_positions,
            polygons: faces.runs(),
            ..Surface::from_triangles(own.to_vec(), faces.corners)
        }
    };
    let mut scene = Scene::from_surfaces(solids.into_iter().map(surface));
    far::place_at(&mut scene, origin);
    scene.carried = Carried::new(Origin { is_text: true, ..Origin::default() });
    Ok(scene)
}

/// The runs that start in `chunk`. One with a broken facet is left to the main pass, which reports it.
fn read_ahead(bytes: &[u8], chunk: Range<usize>, options: &ReadOptions) -> Vec<Run> {
    const END: &[u8] = b"endfacet";
    let cursor = &mut Cursor::new(bytes);
    let mut runs = Vec::new();
    let mut from = chunk.start;
    let follows_facet = |&at: &usize| at >= END.len() && bytes[at - END.len()..at].eq_ignore_ascii_case(END);
    while let Some(start) = (from..chunk.end).find(follows_facet) {
        cursor.move_to(start);
        let mut run = Run { bytes: start..start, ..Run::default() };
        while run.bytes.end < chunk.end && cursor.take("facet") {
            let Ok(is_contradicted) = read_facet(cursor, &mut run.points, options) else { return runs };
            run.contradicted += usize::from(is_contradicted);
            run.ends.push(run.points.len());
            run.bytes.end = cursor.offset();
        }
        from = run.bytes.end + 1;
        if !run.ends.is_empty() {
            runs.push(run);
        }
    }
    runs
}

/// Appends a facet's vertices to `points`, and returns whether its normal contradicts its winding.
fn read_facet(cursor: &mut Cursor, points: &mut Vec<DVec3>, options: &ReadOptions) -> Result<bool> {
    let normal = if cursor.take("normal") { cursor.point(Scalar::F32, "a normal")? } else { DVec3::ZERO };
    cursor.require("outer")?;
    cursor.require("loop")?;
    let start = points.len();
    while cursor.take("vertex") {
        points.push(if options.keep_non_finite {
            cursor.point(Scalar::F32, "a coordinate")?
        } else {
            cursor.position(Scalar::F32)?
        });
    }
    cursor.require("endloop")?;
    let Some(corners) = points[start..].first_chunk::<3>() else {
        return Err(cursor.invalid("a facet has fewer than 3 vertices"));
    };
    cursor.require("endfacet")?;
    Ok(points.len() == start + 3
        && contradicts(normal.as_vec3(), corners.map(|corner| (corner - corners[0]).as_vec3())))
}

#[test]
fn a_file_of_many_chunks_keeps_its_order_and_the_line_of_an_error() {
    let facet = |x: usize| {
        format!("facet normal 0 0 1\nouter loop\nvertex {x} 0 0\nvertex {x} 1 0\nvertex {x} 0 1\nendloop\nEndFacet\n")
    };
    // The names look like the end of a facet.
    let solid =
        |range: Range<usize>| format!("solid endfacet\n{}endsolid endfacet\n", String::from_iter(range.map(facet)));
    let text = [0..1, 1..5000, 5000..5003, 5003..12_000].map(solid).concat();
    assert!(text.len() > 3 * CHUNK_BYTES);
    let read = |text: &str| read_text(text.as_bytes(), &ReadOptions::default(), &mut Warnings::default());
    let scene = read(&text).unwrap();
    assert_eq!(Vec::from_iter(scene.surfaces().map(Surface::element_count)), [1, 4999, 3, 6997]);
    let firsts =
        scene.surfaces().flat_map(|surface| surface.triangles().iter().map(|it| surface.positions[it[0] as usize].x));
    assert!(firsts.eq((0..12_000).map(|x| x as f32)));
    let error = read(&text.replace("vertex 9000 1", "vertex 9000 x")).err().unwrap();
    assert_eq!(error.place.unwrap(), format!("line {}", 7 * 9000 + 7 + 4));
}
