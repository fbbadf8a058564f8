//! TetGen: `STEM.node` and `STEM.ele`, either of which stands for the pair.

use std::path::PathBuf;

use super::node_numbers::NodeNumbers;
use super::{MIN_NODE_BYTES, Volume};
use crate::cursor::{self, Cursor, Scalar::*};
use crate::{Assets, Error, ErrorKind, Result, Source};

/// The other file of the pair, and whether it is the one with the nodes.
pub fn partner(assets: &Assets) -> Result<(PathBuf, bool)> {
    let has_nodes = assets.input_has_extension("ele");
    let stem = match assets.input_stem() {
        Some(stem) if has_nodes || assets.input_has_extension("node") => stem,
        _ => {
            return Err(Error::new(ErrorKind::Reference, "a TetGen mesh is two files; give its .node or .ele by name"));
        }
    };
    let found = assets.find_data(&format!("{stem}.{}", if has_nodes { "node" } else { "ele" }));
    let explain =
        |error: Error| Error { message: format!("a TetGen mesh is two files, and {}", error.message), ..error };
    Ok((found.map_err(explain)?, has_nodes))
}

pub fn read(source: &Source, assets: &Assets) -> Result<Volume> {
    let (path, partner_has_nodes) = partner(assets)?;
    let other = Source::open(&path)?;
    let (nodes, elements) = if partner_has_nodes { (&other, source) } else { (source, &other) };
    let within = |is_partner: bool, mut error: Error| {
        if is_partner {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            error.place = Some(error.place.map_or(name.to_string(), |place| format!("{name}, {place}")));
        }
        error
    };
    let mut volume = Volume::default();
    let numbers = read_nodes(&cursor::load(nodes)?, &mut volume).map_err(|error| within(partner_has_nodes, error))?;
    read_elements(&cursor::load(elements)?, &numbers, &mut volume)
        .map_err(|error| within(!partner_has_nodes, error))?;
    Ok(volume)
}

/// Reads a file's first line. Returns the cursor after it, the row count, and the two optional
/// numbers that follow the count.
fn header<'a>(bytes: &'a [u8], what: &str, defaults: [usize; 2]) -> Result<(Cursor<'a>, usize, [usize; 2])> {
    let mut cursor = Cursor::new(bytes);
    cursor.comments = true;
    cursor.start_row();
    let count = cursor.count(I32, &format!("the number of {what}"))?;
    let mut sizes = defaults;
    for size in &mut sizes {
        if !cursor.peek_word().is_empty() {
            *size = cursor.count(I32, "a number of columns")?;
        }
    }
    cursor.end_row();
    cursor.require_room(count, MIN_NODE_BYTES, what)?;
    Ok((cursor, count, sizes))
}

fn require_end(mut cursor: Cursor, count: usize, what: &str) -> Result<()> {
    match cursor.word() {
        [] => Ok(()),
        _ => Err(cursor.invalid(format!("the file goes on after the {count} {what} that its first line declares"))),
    }
}

fn read_nodes(bytes: &[u8], volume: &mut Volume) -> Result<NodeNumbers> {
    let (mut cursor, count, [dimensions, attributes]) = header(bytes, "nodes", [3, 0])?;
    if dimensions != 3 {
        return Err(cursor.unsupported(format!("the nodes have {dimensions} dimensions, and tetrahedra need 3")));
    }
    if attributes > 0 {
        volume.fields.push("node attributes".to_owned());
    }
    let mut numbers = NodeNumbers::default();
    volume.nodes.reserve(count);
    for _ in 0..count {
        cursor.start_row();
        numbers.define(&mut cursor, I32)?;
        volume.read_node(&mut cursor, F64)?;
        cursor.end_row();
    }
    require_end(cursor, count, "nodes")?;
    Ok(numbers)
}

fn read_elements(bytes: &[u8], numbers: &NodeNumbers, volume: &mut Volume) -> Result<()> {
    let (mut cursor, count, [nodes, attributes]) = header(bytes, "tetrahedra", [4, 0])?;
    if nodes != 4 && nodes != 10 {
        return Err(cursor.unsupported(format!("the elements have {nodes} nodes, and tetrahedra have 4 or 10")));
    }
    if attributes > 1 {
        volume.fields.push("element attributes before the last".to_owned());
    }
    let mut regions = Vec::new();
    volume.corners.reserve(4 * count);
    for _ in 0..count {
        cursor.start_row();
        cursor.integer(I32, "a tetrahedron's number")?;
        volume.corners.extend(numbers.corners(&mut cursor, I32)?);
        cursor.skip_values(nodes - 4, I32, "a tetrahedron's node")?;
        // TetGen puts the region after any attributes that its input had.
        if attributes > 0 {
            cursor.skip_values(attributes - 1, F64, "an attribute")?;
            regions.push(cursor.real(F64, "the region attribute")?);
        }
        cursor.end_row();
    }
    volume.set_regions(&regions);
    require_end(cursor, count, "tetrahedra")
}
