//! Medit's text `.mesh`: keywords, each followed by a count and that many rows.

use super::node_numbers::NodeNumbers;
use super::{MIN_NODE_BYTES, Volume, tag};
use crate::Result;
use crate::cursor::{Cursor, Scalar::*};

/// The keyword for each other kind of cell, without its suffix for the order, and the cell's name
/// in messages.
const OTHER_CELLS: [(&str, &str); 7] = [
    ("edges", "line"),
    ("triangles", "triangle"),
    ("quadrilaterals", "quadrilateral"),
    ("prisms", "prism"),
    ("pyramids", "pyramid"),
    ("hexahedra", "hexahedron"),
    ("hexaedra", "hexahedron"),
];

pub fn read(bytes: &[u8]) -> Result<Volume> {
    let mut cursor = Cursor::new(bytes);
    cursor.comments = true;
    cursor.require("MeshVersionFormatted")?;
    cursor.count(I32, "the version")?;
    let mut volume = Volume::default();
    // Sections come in any order, so tetrahedra may have to wait for their vertices.
    let mut waiting = Vec::new();
    loop {
        let word = cursor.word();
        let keyword = String::from_utf8_lossy(word).to_ascii_lowercase();
        let (kind, order) = match keyword.as_bytes() {
            [.., b'p' | b'q', order @ b'1'..=b'4'] => (&keyword[..keyword.len() - 2], usize::from(order - b'0')),
            _ => (&keyword[..], 1),
        };
        match kind {
            "" | "end" => break,
            "dimension" => {
                let dimensions = cursor.count(I32, "the dimension")?;
                if dimensions != 3 {
                    return Err(cursor.unsupported(format!("it has {dimensions} dimensions, and tetrahedra need 3")));
                }
            }
            "vertices" => read_vertices(&mut cursor, &mut volume)?,
            "tetrahedra" if volume.nodes.is_empty() || !waiting.is_empty() => {
                waiting.push((cursor.clone(), order));
                skip_numbers(&mut cursor);
            }
            "tetrahedra" => read_tetrahedra(&mut cursor, order, &mut volume)?,
            _ if !word[0].is_ascii_alphabetic() => return Err(cursor.expected("a keyword", word)),
            _ => {
                if let Some((_, cell)) = OTHER_CELLS.iter().find(|(known, _)| *known == kind) {
                    let count = cursor.count(I32, "the number of cells")?;
                    // The shortest cell is an edge, with three numbers of two bytes each.
                    cursor.require_room(count, 6, "cells")?;
                    volume.count_others(cell, count);
                } else if kind.starts_with("solat") {
                    volume.fields.push(String::from_utf8_lossy(word).into_owned());
                }
                skip_numbers(&mut cursor);
            }
        }
    }
    waiting.into_iter().try_for_each(|(mut cursor, order)| read_tetrahedra(&mut cursor, order, &mut volume))?;
    Ok(volume)
}

fn skip_numbers(cursor: &mut Cursor) {
    let mut ahead = cursor.clone();
    while ahead.word().first().is_some_and(|first| !first.is_ascii_alphabetic()) {
        cursor.clone_from(&ahead);
    }
}

fn read_vertices(cursor: &mut Cursor, volume: &mut Volume) -> Result<()> {
    if !volume.nodes.is_empty() {
        return Err(cursor.invalid("there is a second list of vertices"));
    }
    let count = cursor.count(I32, "the number of vertices")?;
    cursor.require_room(count, MIN_NODE_BYTES, "vertices")?;
    volume.nodes.reserve(count);
    for _ in 0..count {
        volume.read_node(cursor, F64)?;
        cursor.integer(I32, "a vertex's reference")?;
    }
    Ok(())
}

fn read_tetrahedra(cursor: &mut Cursor, order: usize, volume: &mut Volume) -> Result<()> {
    let nodes = (order + 1) * (order + 2) * (order + 3) / 6;
    let count = cursor.count(I32, "the number of tetrahedra")?;
    // A row has at least five numbers of two bytes each.
    cursor.require_room(count, 10, "tetrahedra")?;
    let numbers = NodeNumbers::consecutive(1, volume.nodes.len());
    volume.corners.reserve(4 * count);
    for _ in 0..count {
        volume.corners.extend(numbers.corners(cursor, I32)?);
        cursor.skip_values(nodes - 4, I32, "a tetrahedron's node")?;
        volume.regions.push(tag(cursor, "a tetrahedron's reference")?);
    }
    Ok(())
}
