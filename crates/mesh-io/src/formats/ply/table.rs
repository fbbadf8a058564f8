//! Looks up an element's columns by the names of their properties.

use glam::Vec4;

use super::columns::Column;
use super::{COLORS, Origin};
use crate::cursor::Scalar;
use crate::{Error, Result};

/// An element's columns. Each is removed when it is used, so those that remain can be reported as
/// ignored.
#[derive(Default)]
pub struct Table {
    pub name: String,
    pub count: usize,
    pub columns: Vec<Column>,
}

impl Table {
    pub fn find(&self, name: &str, is_list: bool) -> Option<usize> {
        self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(name) && column.is_list() == is_list)
    }

    pub fn take(&mut self, name: &str, is_list: bool) -> Option<Column> {
        self.find(name, is_list).map(|found| self.columns.remove(found))
    }

    /// Takes the columns of the first of `spellings` whose names are all present.
    pub fn take_group<const N: usize>(&mut self, spellings: &[[&str; N]]) -> Option<[Column; N]> {
        let names = spellings.iter().find(|names| names.iter().all(|name| self.find(name, false).is_some()))?;
        names.iter().filter_map(|name| self.take(name, false)).collect::<Vec<_>>().try_into().ok()
    }

    pub fn take_indices(&mut self) -> Result<Option<Column>> {
        match self.take("vertex_indices", true).or_else(|| self.take("vertex_index", true)) {
            None if self.count > 0 => Err(Error::invalid(format!("'{}' has no list 'vertex_indices'", self.name))),
            indices => Ok(indices),
        }
    }

    /// Takes the colour columns, scaled to the range 0 to 1.
    pub fn take_colors(&mut self, origin: &mut Origin) -> Option<Vec<Vec4>> {
        let [red, green, blue] = self.take_group(&COLORS.map(|[red, green, blue, _]| [red, green, blue]))?;
        let alpha = COLORS.iter().find_map(|names| self.take(names[3], false));
        let channels = [Some(&red), Some(&green), Some(&blue), alpha.as_ref()];
        let maximum = |column: &Column| (0..self.count).map(|row| column.get(row)).fold(0.0, f64::max);
        let is_bytes = |column: &Column| (0..self.count).all(|row| column.get(row) == f64::from(column.get(row) as u8));
        let rgb = [&red, &green, &blue];
        let floats_are_bytes = rgb.into_iter().all(is_bytes) && rgb.into_iter().any(|column| maximum(column) > 1.0);
        let full = channels.map(|column| match column {
            Some(column) if column.scalar == Scalar::U16 => 65535.0,
            Some(column) if !column.scalar.is_float() => 255.0,
            Some(column)
                if floats_are_bytes
                    && (maximum(column) > 1.0 || rgb.iter().any(|channel| channel.name == column.name)) =>
            {
                255.0
            }
            _ => 1.0,
        });
        origin.has_fine_colors |= full[0] != 255.0;
        let color = |row| {
            Vec4::from(channels.map(|channel| channel.map_or(1.0, |column| column.get(row) as f32))) / Vec4::from(full)
        };
        Some((0..self.count).map(color).collect())
    }
}
