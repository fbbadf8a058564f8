//! Legacy VTK unstructured grids up to version 5.1, as text or big-endian binary.

use super::Volume;
use crate::cursor::Scalar::{self, *};
use crate::cursor::{Cursor, Encoding};
use crate::text::excerpt;
use crate::{Result, decode_text};

/// A cell array holds the regions if its name contains one of these words. Earlier words take
/// priority.
const REGION_WORDS: [&str; 10] =
    ["physical", "region", "material", "domain", "entityid", ":ref", "cell_scalars", "label", "tag", "geometrical"];

struct Reader<'a> {
    /// Reads text, except within [`Reader::data`].
    cursor: Cursor<'a>,
    encoding: Encoding,
    volume: Volume,
    /// Where each cell starts in `nodes`, and where the last ends.
    offsets: Vec<usize>,
    nodes: Vec<u32>,
    is_tetrahedron: Vec<bool>,
    /// Whether the arrays that follow hold cell data rather than point data.
    in_cell_data: bool,
    /// The number of rows in each array that follows.
    data_rows: usize,
    /// The cell arrays that may be the regions: the rank of the name, the name and the values.
    candidates: Vec<(usize, String, Vec<f64>)>,
}

pub fn read(bytes: &[u8]) -> Result<Volume> {
    let mut cursor = Cursor::new(bytes);
    cursor.start_row();
    if !cursor.line().to_ascii_lowercase().starts_with(b"# vtk datafile") {
        return Err(cursor.invalid("a legacy VTK file starts with '# vtk DataFile'"));
    }
    cursor.line();
    let encoding = if cursor.take("BINARY") { Encoding::BigEndian } else { Encoding::Text };
    if encoding == Encoding::Text {
        cursor.require("ASCII")?;
    }
    cursor.require("DATASET")?;
    if !cursor.take("UNSTRUCTURED_GRID") {
        let kind = excerpt(&decode_text(cursor.word()));
        return Err(cursor.unsupported(format!("the dataset is '{kind}', and only an UNSTRUCTURED_GRID is read")));
    }
    let mut reader = Reader {
        cursor,
        encoding,
        volume: Volume::default(),
        offsets: vec![0],
        nodes: Vec::new(),
        is_tetrahedron: Vec::new(),
        in_cell_data: false,
        data_rows: 0,
        candidates: Vec::new(),
    };
    while reader.section()? {}
    reader.finish()
}

/// What a cell type is called, or `None` for tetrahedra of any order.
fn other_cell(cell_type: i64) -> Option<&'static str> {
    Some(match cell_type {
        10 | 24 | 71 | 78 => return None,
        1 | 2 => "point",
        3 | 4 | 21 | 35 | 68 | 75 => "line",
        5 | 6 | 22 | 34 | 69 | 76 => "triangle",
        7 | 36 => "polygon",
        8 | 9 | 23 | 28 | 30 | 70 | 77 => "quadrilateral",
        11 | 12 | 25 | 29 | 33 | 72 | 79 => "hexahedron",
        13 | 15 | 16 | 26 | 31 | 32 | 73 | 80 => "prism",
        14 | 27 | 37 | 74 | 81 => "pyramid",
        42 => "polyhedron",
        _ => "unknown cell",
    })
}

impl<'a> Reader<'a> {
    /// Reads the `count` values that follow a section's line.
    fn data<T>(
        &mut self,
        count: usize,
        scalar: Scalar,
        read: impl FnOnce(&mut Cursor<'a>, &mut Volume) -> Result<T>,
    ) -> Result<T> {
        if self.encoding != Encoding::Text {
            self.cursor.line();
        }
        self.cursor.encoding = self.encoding;
        self.cursor.require_room(count, self.cursor.min_size(scalar), "values")?;
        let result = read(&mut self.cursor, &mut self.volume)?;
        self.cursor.encoding = Encoding::Text;
        // Notes about an array run up to an empty line.
        if self.cursor.take("METADATA") {
            self.cursor.line();
            while !self.cursor.line().is_empty() {}
        }
        Ok(result)
    }

    fn scalar(&mut self) -> Result<Scalar> {
        let word = self.cursor.word();
        Ok(match &word.to_ascii_lowercase()[..] {
            b"char" | b"signed_char" | b"vtktypeint8" => I8,
            b"unsigned_char" | b"vtktypeuint8" => U8,
            b"short" | b"vtktypeint16" => I16,
            b"unsigned_short" | b"vtktypeuint16" => U16,
            b"int" | b"vtkidtype" | b"vtktypeint32" => I32,
            b"unsigned_int" | b"vtktypeuint32" => U32,
            b"long" | b"vtktypeint64" => I64,
            b"unsigned_long" | b"vtktypeuint64" => U64,
            b"float" | b"vtktypefloat32" => F32,
            b"double" | b"vtktypefloat64" => F64,
            _ => return Err(self.cursor.expected("a number type", word)),
        })
    }

    /// Reads one section. Returns false at the end of the file.
    fn section(&mut self) -> Result<bool> {
        let word = self.cursor.word();
        match &word.to_ascii_uppercase()[..] {
            b"" => return Ok(false),
            b"POINTS" if !self.volume.nodes.is_empty() => return Err(self.cursor.invalid("POINTS comes twice")),
            b"POINTS" => {
                let count = self.cursor.count(I32, "the number of points")?;
                let scalar = self.scalar()?;
                self.data(count.saturating_mul(3), scalar, |cursor, volume| {
                    volume.nodes = Vec::with_capacity(count);
                    (0..count).try_for_each(|_| volume.read_node(cursor, scalar))
                })?;
            }
            b"CELLS" => self.cells()?,
            b"CELL_TYPES" => self.cell_types()?,
            kind @ (b"POINT_DATA" | b"CELL_DATA") => {
                self.in_cell_data = kind == b"CELL_DATA";
                self.data_rows = self.cursor.count(I32, "the number of rows")?;
            }
            b"FIELD" => {
                self.cursor.word();
                for _ in 0..self.cursor.count(I32, "the number of arrays")? {
                    if !self.cursor.take("NULL_ARRAY") {
                        let name = self.cursor.word();
                        let width = self.cursor.count(I32, "the number of components")?;
                        let rows = self.cursor.count(I32, "the number of rows")?;
                        self.field_array(name, rows, width)?;
                    }
                }
            }
            kind if kind[0].is_ascii_alphabetic() => self.attribute(kind)?,
            _ => return Err(self.cursor.expected("a keyword", word)),
        }
        Ok(true)
    }

    fn cells(&mut self) -> Result<()> {
        let count = self.cursor.count(I32, "the number of cells")?;
        let size = self.cursor.count(I32, "the size of the cell list")?;
        let node = |cursor: &mut Cursor, volume: &Volume, scalar| match cursor.count(scalar, "a cell's point")? {
            point if point < volume.nodes.len() => Ok(point as u32),
            point => Err(cursor.invalid(format!("a cell names point {point}, and there are {}", volume.nodes.len()))),
        };
        if self.cursor.take("OFFSETS") {
            let scalar = self.scalar()?;
            self.offsets =
                self.data(count, scalar, |cursor, _| (0..count).map(|_| cursor.count(scalar, "an offset")).collect())?;
            if !self.offsets.is_sorted() || self.offsets.last().is_some_and(|&end| end > size) {
                return Err(self.cursor.invalid("the offsets do not ascend within the connectivity list"));
            }
            self.cursor.require("CONNECTIVITY")?;
            let scalar = self.scalar()?;
            self.nodes =
                self.data(size, scalar, |cursor, volume| (0..size).map(|_| node(cursor, volume, scalar)).collect())?;
            return Ok(());
        }
        (self.offsets, self.nodes) = self.data(size, I32, |cursor, volume| {
            let mut offsets = vec![0];
            let mut nodes = Vec::with_capacity(size.saturating_sub(count));
            for _ in 0..count {
                for _ in 0..cursor.count(I32, "the number of a cell's points")? {
                    nodes.push(node(cursor, volume, I32)?);
                }
                offsets.push(nodes.len());
            }
            Ok((offsets, nodes))
        })?;
        Ok(())
    }

    fn cell_types(&mut self) -> Result<()> {
        let count = self.cursor.count(I32, "the number of cell types")?;
        let offsets = std::mem::take(&mut self.offsets);
        let nodes = std::mem::take(&mut self.nodes);
        let cells = offsets.len().saturating_sub(1);
        if count != cells || !self.is_tetrahedron.is_empty() {
            return Err(self.cursor.invalid(format!("there are {count} cell types for {cells} cells")));
        }
        self.is_tetrahedron = self.data(count, I32, |cursor, volume| {
            let classify = |range: &[usize]| {
                let other = other_cell(cursor.integer(I32, "a cell type")?);
                match (other, nodes[range[0]..range[1]].first_chunk::<4>()) {
                    (Some(kind), _) => volume.count_others(kind, 1),
                    (None, Some(corners)) => volume.corners.extend(corners),
                    (None, None) => return Err(cursor.invalid("a tetrahedron has fewer than 4 points")),
                }
                Ok(other.is_none())
            };
            offsets.windows(2).map(classify).collect()
        })?;
        Ok(())
    }

    fn attribute(&mut self, kind: &[u8]) -> Result<()> {
        let unknown = self.cursor.clone();
        let name = self.cursor.word();
        let rows = self.data_rows;
        let width = match kind {
            b"SCALARS" => {
                let scalar = self.scalar()?;
                let has_width = self.cursor.clone().line().first().is_some_and(u8::is_ascii_digit);
                let width = if has_width { self.cursor.count(I32, "the number of components")? } else { 1 };
                if self.cursor.take("LOOKUP_TABLE") {
                    self.cursor.word();
                }
                return self.array(name, rows, width, scalar);
            }
            b"COLOR_SCALARS" => {
                let width = self.cursor.count(I32, "the number of components")?;
                return self.array(name, rows, width, U8);
            }
            b"LOOKUP_TABLE" => {
                let rows = self.cursor.count(I32, "the number of colours")?;
                return self.array(name, rows, 4, U8);
            }
            b"TEXTURE_COORDINATES" => self.cursor.count(I32, "the number of components")?,
            b"GLOBAL_IDS" | b"PEDIGREE_IDS" | b"EDGE_FLAGS" => 1,
            b"VECTORS" | b"NORMALS" => 3,
            b"TENSORS6" => 6,
            b"TENSORS" => 9,
            _ => return Err(unknown.expected("a keyword", kind)),
        };
        self.field_array(name, rows, width)
    }

    /// Reads an array whose type comes next. The type may also be a string or a bit.
    fn field_array(&mut self, name: &[u8], rows: usize, width: usize) -> Result<()> {
        let count = rows.saturating_mul(width);
        if self.cursor.take("string") || self.cursor.take("utf8_string") {
            self.volume.fields.push(decode_text(name).into_owned());
            return self.data(0, U8, |cursor, _| skip_strings(cursor, count));
        }
        if self.cursor.take("bit") {
            let stored = if self.encoding == Encoding::Text { count } else { count.div_ceil(8) };
            self.volume.fields.push(decode_text(name).into_owned());
            return self.data(stored, U8, |cursor, _| cursor.skip_values(stored, U8, "an array's values"));
        }
        let scalar = self.scalar()?;
        self.array(name, rows, width, scalar)
    }

    fn array(&mut self, name: &[u8], rows: usize, width: usize, scalar: Scalar) -> Result<()> {
        let name = decode_text(name).into_owned();
        let count = rows.saturating_mul(width);
        let lowered = name.to_ascii_lowercase();
        let rank = REGION_WORDS.iter().position(|word| lowered.contains(word));
        let has_one_value_per_cell = self.in_cell_data && width == 1 && rows == self.is_tetrahedron.len();
        match rank {
            Some(rank) if has_one_value_per_cell => {
                let read = |cursor: &mut Cursor, _: &mut Volume| {
                    (0..count).map(|_| cursor.real(scalar, "an array's value")).collect::<Result<Vec<f64>>>()
                };
                let values = self.data(count, scalar, read)?;
                if values.iter().all(|value| value.fract() == 0.0) {
                    self.candidates.push((rank, name, values));
                    return Ok(());
                }
            }
            _ => self.data(count, scalar, |cursor, _| cursor.skip_values(count, scalar, "an array's values"))?,
        }
        self.volume.fields.push(name);
        Ok(())
    }

    fn finish(mut self) -> Result<Volume> {
        if self.offsets.len() > 1 {
            return Err(self.cursor.expected("CELL_TYPES", &[]));
        }
        self.candidates.sort_by_key(|(rank, ..)| *rank);
        let mut candidates = self.candidates.into_iter();
        if let Some((_, _, values)) = candidates.next() {
            let of_tetrahedra =
                values.into_iter().zip(self.is_tetrahedron).filter_map(|(value, keep)| keep.then_some(value));
            self.volume.set_regions(&of_tetrahedra.collect::<Vec<_>>());
        }
        self.volume.fields.extend(candidates.map(|(_, name, _)| name));
        Ok(self.volume)
    }
}

/// In text each string is a line. In binary each follows its length, whose top two bits give the
/// size of the length itself.
fn skip_strings(cursor: &mut Cursor, count: usize) -> Result<()> {
    cursor.require_room(count, 1, "strings")?;
    if cursor.is_text() {
        // One more than the count, for the rest of the header line.
        for _ in 0..=count {
            cursor.line();
        }
        return Ok(());
    }
    for _ in 0..count {
        let first = cursor.count(U8, "a string's length")?;
        let mut length = first & 0x3f;
        for _ in 1..8 >> (first >> 6) {
            length = length << 8 | cursor.count(U8, "a string's length")?;
        }
        cursor.skip_values(length, U8, "a string")?;
    }
    Ok(())
}
