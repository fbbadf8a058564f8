//! Gmsh's MSH 2.2 and 4.1, as text or binary.

use foldhash::HashMap;
use mesh_core::{Code, Warnings};

use super::node_numbers::NodeNumbers;
use super::{MIN_NODE_BYTES, Volume, tag};
use crate::cursor::Scalar::{self, *};
use crate::cursor::{Cursor, Encoding};
use crate::text::excerpt;
use crate::{Result, decode_text};

const TETRAHEDRON: &str = "tetrahedron";

/// Each kind of cell, with Gmsh's element type number and the node count for each of its orders.
#[rustfmt::skip]
const ELEMENT_TYPES: [(&str, &[(i64, usize)]); 8] = [
    (TETRAHEDRON, &[
        (4, 4), (11, 10), (29, 20), (30, 35), (31, 56), (71, 84), (72, 120), (73, 165), (74, 220), (75, 286),
        (137, 16), (32, 22), (33, 28), (79, 34), (80, 40), (81, 46), (82, 52), (83, 58),
    ]),
    ("triangle", &[
        (2, 3), (9, 6), (20, 9), (21, 10), (22, 12), (23, 15), (24, 15), (25, 21), (42, 28), (43, 36), (44, 45),
        (45, 55), (46, 66), (52, 18), (53, 21), (54, 24), (55, 27), (56, 30),
    ]),
    ("line", &[(1, 2), (8, 3), (26, 4), (27, 5), (28, 6), (62, 7), (63, 8), (64, 9), (65, 10), (66, 11)]),
    ("point", &[(15, 1)]),
    ("quadrilateral", &[(3, 4), (10, 9), (16, 8), (36, 16), (37, 25), (38, 36), (39, 12), (40, 16), (41, 20)]),
    ("hexahedron", &[(5, 8), (12, 27), (17, 20), (92, 64), (93, 125), (94, 216), (99, 32)]),
    ("prism", &[(6, 6), (13, 18), (18, 15), (90, 40), (91, 75)]),
    ("pyramid", &[(7, 5), (14, 14), (19, 13), (118, 30), (119, 55)]),
];

struct Reader<'a> {
    cursor: Cursor<'a>,
    /// The type in which version 4 stores counts and node numbers.
    size: Scalar,
    numbers: NodeNumbers,
    volume: Volume,
    /// The volume entity of each tetrahedron; `volume.regions` has its physical group.
    entities: Vec<i32>,
    /// Version 4: the physical group of each volume entity that has one.
    groups: HashMap<i32, i32>,
    has_overlapping_groups: bool,
}

pub fn read(bytes: &[u8], warnings: &mut Warnings) -> Result<Volume> {
    let mut reader = Reader {
        cursor: Cursor::new(bytes),
        size: U64,
        numbers: NodeNumbers::default(),
        volume: Volume::default(),
        entities: Vec::new(),
        groups: HashMap::default(),
        has_overlapping_groups: false,
    };
    reader.sections()?;
    if reader.has_overlapping_groups {
        let message = "some tetrahedra are in several physical groups, and are read once, in the first";
        warnings.add(Code::IgnoredInput, message);
    }
    if reader.volume.regions.iter().all(|&group| group == 0) {
        reader.volume.regions = reader.entities;
        reader.volume.region_names.clear();
    }
    Ok(reader.volume)
}

impl Reader<'_> {
    fn sections(&mut self) -> Result<()> {
        let mut version = None;
        loop {
            let name = match self.cursor.word() {
                [] => return Ok(()),
                [b'$', name @ ..] => decode_text(name),
                other => return Err(self.cursor.expected("a section such as $MeshFormat or $Nodes", other)),
            };
            self.cursor.line();
            let end = format!("$End{name}");
            match (&name[..], version) {
                ("MeshFormat", _) => version = Some(self.format()?),
                ("NOD", None) => return Err(self.unknown_version("1")),
                ("Nodes" | "Elements", None) => return Err(self.cursor.invalid("$MeshFormat must come first")),
                ("PhysicalNames", _) => self.as_text(Self::physical_names)?,
                ("Entities", Some(4)) => self.entity_lists(false)?,
                ("PartitionedEntities", Some(4)) => self.entity_lists(true)?,
                ("Nodes", Some(4)) => self.node_blocks()?,
                ("Elements", Some(4)) => self.element_blocks()?,
                ("Nodes", Some(2)) => self.node_list(false)?,
                ("ParametricNodes", Some(2)) => self.node_list(true)?,
                ("Elements", _) => self.element_list()?,
                _ => {
                    if name.ends_with("Data") {
                        self.volume.fields.push(format!("${name}"));
                    }
                    if !self.cursor.skip_past(end.as_bytes()) {
                        return Err(self.cursor.invalid(format!("the section has no {}", excerpt(&end))));
                    }
                    continue;
                }
            }
            self.cursor.require(&end)?;
        }
    }

    fn unknown_version(&self, version: &str) -> crate::Error {
        let way_out = "save it again with `gmsh FILE -save -format msh41 -o NEW.msh`";
        self.cursor.unsupported(format!("MSH {} is not read, only 2.2 and 4.1; {way_out}", excerpt(version)))
    }

    /// Runs `read` on a part of the file that is text even in a binary file.
    fn as_text<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let encoding = std::mem::replace(&mut self.cursor.encoding, Encoding::Text);
        let result = read(self);
        self.cursor.encoding = encoding;
        result
    }

    /// Reads a count that is on a text line of its own.
    fn count_line(&mut self, what: &str) -> Result<usize> {
        let count = self.as_text(|this| this.cursor.count(I32, &format!("the number of {what}")))?;
        self.cursor.line();
        // Even the shortest row takes four bytes.
        self.cursor.require_room(count, 4, what)?;
        Ok(count)
    }

    /// Reads `$MeshFormat`, and returns the major version.
    fn format(&mut self) -> Result<u8> {
        self.cursor.encoding = Encoding::Text;
        let version = match self.cursor.word() {
            b"2" | b"2.0" | b"2.1" | b"2.2" => 2,
            b"4.1" => 4,
            word if word.is_empty() || word.contains(&b',') => return Err(self.cursor.expected("the version", word)),
            word => return Err(self.unknown_version(&decode_text(word))),
        };
        let is_binary = self.cursor.integer(I32, "the file type")? != 0;
        self.size = match self.cursor.integer(I32, "the data size")? {
            4 if version == 4 => U32,
            size if size == 8 || !is_binary => U64,
            size => return Err(self.cursor.unsupported(format!("numbers of {size} bytes are not read"))),
        };
        self.cursor.line();
        if is_binary {
            let is_big = self.cursor.rest().starts_with(&[0, 0, 0, 1]);
            self.cursor.encoding = if is_big { Encoding::BigEndian } else { Encoding::LittleEndian };
            if self.cursor.integer(I32, "the byte order")? != 1 {
                return Err(self.cursor.invalid("the byte order mark is not 1"));
            }
        }
        Ok(version)
    }

    fn physical_names(&mut self) -> Result<()> {
        for _ in 0..self.count_line("physical names")? {
            let dimension = self.cursor.integer(I32, "a physical group's dimension")?;
            let group = tag(&mut self.cursor, "a physical group's tag")?;
            let name = decode_text(self.cursor.line());
            if dimension == 3 && !name.trim_matches('"').is_empty() {
                self.volume.region_names.push((group, name.trim_matches('"').to_owned()));
            }
        }
        Ok(())
    }

    fn skip_list(&mut self, width: usize, what: &str) -> Result<()> {
        let count = self.cursor.count(self.size, &format!("the number of {what}"))?;
        self.cursor.skip_values(count.saturating_mul(width), I32, what)
    }

    fn entity_lists(&mut self, partitioned: bool) -> Result<()> {
        if partitioned {
            self.cursor.count(self.size, "the number of partitions")?;
            self.skip_list(2, "ghost entities")?;
        }
        let mut counts = [0; 4];
        for count in &mut counts {
            *count = self.cursor.count(self.size, "a number of entities")?;
        }
        for (dimension, count) in counts.into_iter().enumerate() {
            for _ in 0..count {
                let entity = tag(&mut self.cursor, "an entity's tag")?;
                if partitioned {
                    self.cursor.skip_values(2, I32, "an entity's parent")?;
                    self.skip_list(1, "partitions")?;
                }
                self.cursor.skip_values(if dimension == 0 { 3 } else { 6 }, F64, "an entity's bounds")?;
                for nth in 0..self.cursor.count(self.size, "the number of physical tags")? {
                    let group = tag(&mut self.cursor, "a physical tag")?;
                    if dimension == 3 {
                        // The sign is the entity's orientation in the group.
                        self.groups.entry(entity).or_insert(group.wrapping_abs());
                        self.has_overlapping_groups |= nth > 0;
                    }
                }
                if dimension > 0 {
                    self.skip_list(1, "bounding entities")?;
                }
            }
        }
        Ok(())
    }

    fn node_list(&mut self, parametric: bool) -> Result<()> {
        for _ in 0..self.count_line("nodes")? {
            self.cursor.start_row();
            self.numbers.define(&mut self.cursor, I32)?;
            self.volume.read_node(&mut self.cursor, F64)?;
            if parametric {
                let dimension = self.cursor.count(I32, "a node's dimension")?;
                self.cursor.integer(I32, "a node's entity")?;
                self.cursor.skip_values(dimension % 3, F64, "a node's parameters")?;
            }
            self.cursor.end_row();
        }
        Ok(())
    }

    /// Version 4: the number of blocks in a section.
    fn block_count(&mut self) -> Result<usize> {
        let blocks = self.cursor.count(self.size, "the number of blocks")?;
        self.cursor.skip_values(3, self.size, "the section's totals")?;
        Ok(blocks)
    }

    fn node_blocks(&mut self) -> Result<()> {
        for _ in 0..self.block_count()? {
            let dimension = self.cursor.count(I32, "a block's dimension")?;
            self.cursor.integer(I32, "a block's entity")?;
            let parameters = if self.cursor.integer(I32, "a block's parametric flag")? == 0 { 0 } else { dimension };
            let count = self.cursor.count(self.size, "the number of nodes")?;
            self.cursor.require_room(count, MIN_NODE_BYTES, "nodes")?;
            (0..count).try_for_each(|_| self.numbers.define(&mut self.cursor, self.size))?;
            self.volume.nodes.reserve(count);
            for _ in 0..count {
                self.volume.read_node(&mut self.cursor, F64)?;
                self.cursor.skip_values(parameters, F64, "a node's parameters")?;
            }
        }
        Ok(())
    }

    /// Reads an element type: the kind of cell and its number of nodes.
    fn element_type(&mut self) -> Result<(&'static str, usize)> {
        let number = self.cursor.integer(I32, "an element type")?;
        let mut known = ELEMENT_TYPES.iter().flat_map(|(kind, orders)| orders.iter().map(move |order| (*kind, order)));
        match known.find(|(_, order)| order.0 == number) {
            Some((kind, order)) => Ok((kind, order.1)),
            // In text, the end of the line shows where an unknown element ends.
            None if self.cursor.is_text() => Ok(("unknown cell", 0)),
            None => Err(self.cursor.unsupported(format!("element type {number} is unknown; save the mesh as text"))),
        }
    }

    /// Reads the nodes that end an element's row, and returns the corners if it is a tetrahedron.
    #[inline]
    fn element_nodes(&mut self, is_tetrahedron: bool, nodes: usize, scalar: Scalar) -> Result<Option<[u32; 4]>> {
        let corners = is_tetrahedron.then(|| self.numbers.corners(&mut self.cursor, scalar)).transpose()?;
        self.cursor.skip_values(nodes - if is_tetrahedron { 4 } else { 0 }, scalar, "an element's nodes")?;
        self.cursor.end_row();
        Ok(corners)
    }

    fn add_tetrahedron(&mut self, corners: [u32; 4], group: i32, entity: i32) {
        self.volume.corners.extend(corners);
        self.volume.regions.push(group);
        self.entities.push(entity);
    }

    fn element_list(&mut self) -> Result<()> {
        let mut left = self.count_line("elements")?;
        while left > 0 {
            // Binary elements come in runs of one type; in text each line has its own.
            self.cursor.start_row();
            let is_text = self.cursor.is_text();
            if is_text {
                self.cursor.integer(I32, "an element's number")?;
            }
            let (kind, nodes) = self.element_type()?;
            let run = if is_text { 1 } else { self.cursor.count(I32, "the length of a run of elements")? };
            let too_long = || self.cursor.invalid("there are more elements than the section declares");
            left = left.checked_sub(run).ok_or_else(too_long)?;
            let tag_count = self.cursor.count(I32, "the number of tags")?;
            for _ in 0..run {
                self.cursor.skip_values(usize::from(!is_text), I32, "an element's number")?;
                let mut tags = [0; 2];
                for slot in tags.iter_mut().take(tag_count) {
                    *slot = tag(&mut self.cursor, "an element's tag")?;
                }
                self.cursor.skip_values(tag_count.saturating_sub(2), I32, "an element's tags")?;
                let [group, entity] = tags;
                match self.element_nodes(kind == TETRAHEDRON, nodes, I32)? {
                    // Version 2 repeats an element for each further group that it is in.
                    Some(corners)
                        if self.volume.corners.ends_with(&corners) && self.volume.regions.last() != Some(&group) =>
                    {
                        self.has_overlapping_groups = true;
                    }
                    Some(corners) => self.add_tetrahedron(corners, group, entity),
                    None => self.volume.count_others(kind, 1),
                }
            }
        }
        Ok(())
    }

    fn element_blocks(&mut self) -> Result<()> {
        for _ in 0..self.block_count()? {
            self.cursor.integer(I32, "a block's dimension")?;
            let entity = tag(&mut self.cursor, "a block's entity")?;
            let group = self.groups.get(&entity).copied().unwrap_or(0);
            let (kind, nodes) = self.element_type()?;
            let count = self.cursor.count(self.size, "the number of elements")?;
            self.cursor.require_room(count, (1 + nodes) * self.cursor.min_size(self.size), "elements")?;
            let are_tetrahedra = kind == TETRAHEDRON;
            if !are_tetrahedra {
                self.volume.count_others(kind, count);
            }
            for _ in 0..count {
                self.cursor.start_row();
                self.cursor.integer(self.size, "an element's number")?;
                if let Some(corners) = self.element_nodes(are_tetrahedra, nodes, self.size)? {
                    self.add_tetrahedron(corners, group, entity);
                }
            }
        }
        Ok(())
    }
}
