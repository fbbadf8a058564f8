use std::ops::Deref;
use std::sync::Arc;

use mesh_geom::GRAIN;
use rayon::prelude::*;

/// An array that is shared until someone edits it.
///
/// Instances and glTF primitives often use the same data; sharing keeps one copy in memory, and lets a writer
/// store it once. Most streams of a surface are empty, so the default one allocates nothing.
#[derive(Debug)]
pub struct Stream<T>(Option<Arc<Vec<T>>>);

impl<T> Stream<T> {
    /// The same number for streams that share their storage.
    pub fn identity(&self) -> usize {
        self.0.as_ref().map_or(0, |values| Arc::as_ptr(values) as usize)
    }

    /// The values for editing, copied first if they are shared.
    pub fn edit(&mut self) -> &mut Vec<T>
    where
        T: Clone,
    {
        Arc::make_mut(self.0.get_or_insert_default())
    }
}

impl<T: Copy + Send + Sync> Stream<T> {
    /// A new stream of `convert` applied to each value.
    pub fn map<U: Send>(&self, convert: impl Fn(T) -> U + Sync) -> Stream<U> {
        self.par_iter().with_min_len(GRAIN).map(|&value| convert(value)).collect::<Vec<_>>().into()
    }

    /// Replaces each value by `change(index, value)`.
    pub fn update(&mut self, change: impl Fn(usize, T) -> T + Sync) {
        if !self.is_empty() {
            mesh_geom::parallel::update(self.edit(), change);
        }
    }
}

impl<T: bytemuck::Pod> Stream<T> {
    /// The values as they lie in memory.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

impl<T> Deref for Stream<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }
}

impl<T> Clone for Stream<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Default for Stream<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: PartialEq> PartialEq for Stream<T> {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity() || self[..] == other[..]
    }
}

impl<T> From<Vec<T>> for Stream<T> {
    fn from(values: Vec<T>) -> Self {
        Self(Some(Arc::new(values)))
    }
}

impl<T> FromIterator<T> for Stream<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}
