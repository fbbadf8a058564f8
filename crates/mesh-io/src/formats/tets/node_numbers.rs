//! Maps the numbers that a file gives its nodes to their indices.

use foldhash::HashMap;

use crate::Result;
use crate::cursor::{Cursor, Scalar};

/// Node numbers are usually consecutive, and only those after the first gap need a table.
#[derive(Default)]
pub struct NodeNumbers {
    first: i64,
    /// How many nodes are numbered consecutively from `first`.
    consecutive_count: u32,
    later: HashMap<i64, u32>,
}

impl NodeNumbers {
    pub fn consecutive(first: i64, count: usize) -> Self {
        Self { first, consecutive_count: count as u32, later: HashMap::default() }
    }

    #[inline(always)]
    fn find(&self, number: i64) -> Option<u32> {
        let offset = number.wrapping_sub(self.first) as u64;
        if offset < u64::from(self.consecutive_count) { Some(offset as u32) } else { self.later.get(&number).copied() }
    }

    /// Reads the number of the next node.
    pub fn define(&mut self, cursor: &mut Cursor, scalar: Scalar) -> Result<()> {
        let number = cursor.integer(scalar, "a node's number")?;
        if self.consecutive_count == 0 {
            self.first = number;
        }
        if self.later.is_empty() && number.wrapping_sub(self.first) == i64::from(self.consecutive_count) {
            self.consecutive_count += 1;
        } else if self.find(number).is_some() {
            return Err(cursor.invalid(format!("two nodes have the number {number}")));
        } else {
            self.later.insert(number, self.consecutive_count + self.later.len() as u32);
        }
        Ok(())
    }

    /// Reads the four corners of a tetrahedron.
    #[inline]
    pub fn corners(&self, cursor: &mut Cursor, scalar: Scalar) -> Result<[u32; 4]> {
        let mut corners = [0; 4];
        for corner in &mut corners {
            let number = cursor.integer(scalar, "a tetrahedron's node")?;
            *corner = self.find(number).ok_or_else(|| cursor.invalid(self.missing(number)))?;
        }
        Ok(corners)
    }

    #[cold]
    fn missing(&self, number: i64) -> String {
        let known = match self.consecutive_count {
            0 => "no nodes come before it".to_owned(),
            consecutive_count if self.later.is_empty() => {
                format!(
                    "the nodes are {} to {}",
                    self.first,
                    self.first.saturating_add(i64::from(consecutive_count) - 1)
                )
            }
            _ => "no node has that number".to_owned(),
        };
        format!("a tetrahedron names node {number}, and {known}")
    }
}
