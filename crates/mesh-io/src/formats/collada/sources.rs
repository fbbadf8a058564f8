//! `<source>` elements: an array, and an accessor that says how it is cut into rows.

use std::rc::Rc;

use foldhash::HashMap;

use super::document::{Document, Xml, child_at};
use crate::Result;

/// The rows of numbers in a source.
#[derive(Default)]
pub struct Table {
    /// The rows in turn, with only the columns that the accessor reads.
    pub values: Vec<f64>,
    pub width: usize,
}

impl Table {
    pub fn len(&self) -> usize {
        self.values.len() / self.width.max(1)
    }

    /// The first `N` numbers of a row. Columns that the table lacks keep their `defaults`.
    #[inline]
    pub fn row<const N: usize>(&self, row: usize, defaults: [f64; N]) -> [f64; N] {
        let row = &self.values[row * self.width..][..self.width];
        std::array::from_fn(|column| row.get(column).copied().unwrap_or(defaults[column]))
    }
}

/// The `<input>` of `parent` that has this semantic.
pub fn input<'a>(parent: Xml<'a>, semantic: &str) -> Option<Xml<'a>> {
    parent.children_named("input").find(|input| input.attribute("semantic") == Some(semantic))
}

/// Reads the sources of one mesh, controller or animation, each once.
pub struct Sources<'d, 'a> {
    pub document: &'d Document<'a>,
    owner: Xml<'a>,
    tables: HashMap<usize, Rc<Table>>,
}

impl<'d, 'a> Sources<'d, 'a> {
    pub fn of(document: &'d Document<'a>, owner: Xml<'a>) -> Self {
        Self { document, owner, tables: HashMap::default() }
    }

    /// The element called `tag` that `input` names. Warns if there is none.
    pub fn follow(&self, input: Xml, tag: &str) -> Option<Xml<'a>> {
        let url = input.attribute("source").unwrap_or("");
        let found = self.document.find_near(tag, url, self.owner);
        if found.is_none() {
            self.document.warn_of_dangling(input, tag, url);
        }
        found
    }

    /// The numbers that `input` names, or `None` with a warning if they are not in the file.
    pub fn table(&mut self, input: Xml) -> Result<Option<Rc<Table>>> {
        let Some(source) = self.follow(input, "source") else { return Ok(None) };
        if let Some(table) = self.tables.get(&source.span.start) {
            return Ok(Some(table.clone()));
        }
        let table = Rc::new(self.read_table(source)?);
        self.tables.insert(source.span.start, table.clone());
        Ok(Some(table))
    }

    /// The numbers that the input of `parent` with this semantic names.
    pub fn table_for(&mut self, parent: Xml, semantic: &str) -> Result<Option<Rc<Table>>> {
        input(parent, semantic).map_or(Ok(None), |input| self.table(input))
    }

    /// The names or ids that the input of `parent` with this semantic names.
    pub fn names_for(&self, parent: Xml, semantic: &str) -> Result<Vec<&'a str>> {
        let Some(source) = input(parent, semantic).and_then(|input| self.follow(input, "source")) else {
            return Ok(Vec::new());
        };
        let arrays = ["Name_array", "IDREF_array", "SIDREF_array"];
        let text = arrays.into_iter().find_map(|tag| source.child(tag)).map_or("", |array| &array.text);
        self.document.spend(source, text.len() + source.children.len(), size_of::<&str>())?;
        Ok(text.split_ascii_whitespace().collect())
    }

    fn read_table(&self, source: Xml) -> Result<Table> {
        const ARRAYS: [&str; 2] = ["float_array", "int_array"];
        let document = self.document;
        let accessor = child_at(source, &["technique_common", "accessor"]);
        document.spend(source, source.children.len() + accessor.map_or(0, |it| it.children.len()), size_of::<f64>())?;
        let named = accessor.and_then(|accessor| accessor.attribute("source"));
        let named = named.and_then(|url| ARRAYS.into_iter().find_map(|tag| document.find_near(tag, url, source)));
        let Some(array) = named.or_else(|| ARRAYS.into_iter().find_map(|tag| source.child(tag))) else {
            return Ok(Table::default());
        };
        let mut values = document.floats(array)?;
        let Some(accessor) = accessor else {
            if values.is_empty() {
                return Ok(Table::default());
            }
            return Err(document.invalid(source, "<source> has no <accessor> to say what its numbers are"));
        };

        let (mut columns, span) = columns(accessor);
        let stride = document.count_attribute(accessor, "stride")?.unwrap_or(span).max(1);
        let offset = document.count_attribute(accessor, "offset")?.unwrap_or(0);
        // Exporters describe a whole matrix or a pair of tangents by a single parameter.
        if span <= 1 && stride <= MATRIX_NUMBERS {
            columns = (0..stride).collect();
        }
        columns.retain(|&column| column < stride);
        let Some(&last) = columns.last() else { return Ok(Table::default()) };
        let stored = values.len().saturating_sub(offset).saturating_sub(last).div_ceil(stride);
        // An index past the rows that are really there is reported where it is used.
        let count = document.count_attribute(accessor, "count")?.map_or(stored, |count| count.min(stored));
        if offset == 0 && columns.len() == stride {
            values.truncate(count * stride);
            return Ok(Table { values, width: stride });
        }
        let mut picked = Vec::with_capacity(count * columns.len());
        for row in 0..count {
            picked.extend(columns.iter().map(|column| values[offset + row * stride + column]));
        }
        Ok(Table { values: picked, width: columns.len() })
    }
}

pub const MATRIX_NUMBERS: usize = 16;

/// The columns that `accessor` reads, and the number that its parameters span. A parameter without a name is skipped,
/// unless none has one.
fn columns(accessor: Xml) -> (Vec<usize>, usize) {
    let is_named = |param: Xml| param.attribute("name").is_some_and(|name| !name.is_empty());
    let has_names = accessor.children_named("param").any(is_named);
    let mut columns = Vec::new();
    let mut span = 0;
    for param in accessor.children_named("param") {
        let width = match param.attribute("type") {
            Some("float2") => 2,
            Some("float3") => 3,
            Some("float4") => 4,
            Some("float4x4") => MATRIX_NUMBERS,
            _ => 1,
        };
        if is_named(param) || !has_names {
            columns.extend(span..span + width);
        }
        span += width;
    }
    (columns, span)
}
