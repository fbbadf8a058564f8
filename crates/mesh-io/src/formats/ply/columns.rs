//! Reads an element's rows, as a column of numbers for each property.

use super::header::{Element, Property};
use crate::cursor::{Cursor, Scalar};
use crate::{Error, ErrorKind, Result};

/// A column's numbers, in the narrowest type that holds them.
pub enum Values {
    Single(Vec<f32>),
    Double(Vec<f64>),
    /// Vertex indices that are known to be in range. The -1 that ends a strip is
    /// [`mesh_geom::NONE`].
    Indices(Vec<u32>),
}

pub struct Column {
    pub name: String,
    pub scalar: Scalar,
    pub values: Values,
    /// For a list property: where each row starts in `values`, and where the last ends. Empty
    /// otherwise.
    pub starts: Vec<u32>,
}

impl Column {
    pub fn len(&self) -> usize {
        match &self.values {
            Values::Single(values) => values.len(),
            Values::Double(values) => values.len(),
            Values::Indices(values) => values.len(),
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> f64 {
        match &self.values {
            Values::Single(values) => values[index].into(),
            Values::Double(values) => values[index],
            Values::Indices(values) => values[index].into(),
        }
    }

    pub fn is_list(&self) -> bool {
        !self.starts.is_empty()
    }

    pub fn row(&self, row: usize) -> std::ops::Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }

    pub fn indices(&self) -> &[u32] {
        if let Values::Indices(indices) = &self.values { indices } else { &[] }
    }
}

fn holds_vertex_indices(element: &str, property: &Property) -> bool {
    matches!(
        (element, &property.name.to_ascii_lowercase()[..], property.length),
        ("face" | "tristrips", "vertex_indices" | "vertex_index", Some(_)) | ("edge", "vertex1" | "vertex2", None)
    )
}

pub fn read(cursor: &mut Cursor, element: &Element, vertex_count: usize) -> Result<Vec<Column>> {
    if element.properties.is_empty() {
        return Ok(Vec::new());
    }
    let kind = element.name.to_ascii_lowercase();
    let row_size =
        element.properties.iter().map(|property| cursor.min_size(property.length.unwrap_or(property.scalar))).sum();
    cursor.require_room(element.count, row_size, &format!("'{}' elements", element.name))?;
    let column = |property: &Property| {
        // Text may have more digits than its declared type. They matter for far coordinates and for
        // `1 - V`.
        let keeps_digits = cursor.is_text() && property.scalar == Scalar::F32;
        let values = match property.scalar {
            _ if holds_vertex_indices(&kind, property) => Values::Indices(Vec::with_capacity(element.count)),
            scalar if !keeps_digits && (scalar.size() < 4 || scalar == Scalar::F32) => {
                Values::Single(Vec::with_capacity(element.count))
            }
            _ => Values::Double(Vec::with_capacity(element.count)),
        };
        let starts = if property.length.is_some() { vec![0] } else { Vec::new() };
        (
            Column { name: property.name.clone(), scalar: property.scalar, values, starts },
            format!("'{}'", property.name),
        )
    };
    let (mut columns, labels): (Vec<Column>, Vec<String>) = element.properties.iter().map(column).unzip();
    let is_strip = kind == "tristrips";
    for _ in 0..element.count {
        cursor.start_row();
        for ((column, property), what) in columns.iter_mut().zip(&element.properties).zip(&labels) {
            let length = property.length.map_or(Ok(1), |scalar| cursor.count(scalar, "the length of a list"))?;
            for _ in 0..length {
                match &mut column.values {
                    Values::Single(values) => values.push(cursor.real(property.scalar, what)? as f32),
                    Values::Double(values) => values.push(cursor.real(property.scalar, what)?),
                    Values::Indices(indices) => match cursor.integer(property.scalar, what)? {
                        index if (index as u64) < vertex_count as u64 => indices.push(index as u32),
                        -1 if is_strip => indices.push(mesh_geom::NONE),
                        index => {
                            let message = format!("'{kind}' names vertex {index}, and there are {vertex_count}");
                            return Err(cursor.invalid(message));
                        }
                    },
                }
            }
            if property.length.is_some() {
                let too_many = |_| Error::new(ErrorKind::TooLarge, format!("{what} has over {} values", i32::MAX));
                column.starts.push(i32::try_from(column.len()).map_err(too_many)? as u32);
            }
        }
        // More numbers than properties mean that the header's counts are off, or that commas split the numbers.
        if cursor.is_text() && !cursor.word().is_empty() {
            return Err(cursor.invalid(format!("the line has more values than a '{kind}' has properties")));
        }
        cursor.end_row();
    }
    Ok(columns)
}
