//! Typed indices, by which the objects of a scene refer to each other, and the lists that they index.

use std::fmt;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

/// The index of an object in one of a scene's lists.
///
/// An id indexes its own [`List`] and no other. It also indexes any `Vec` or slice, so that a side table with a row
/// for each node, such as `is_visible[node]`, needs no conversion.
pub trait Id: Copy + Ord + Hash + fmt::Debug {
    /// The list that ids of this type point into.
    const KIND: ObjectKind;

    /// The id of the object at `index`.
    fn new(index: usize) -> Self;

    /// The position in the list, from 0.
    fn index(self) -> usize;
}

/// An [`Id`] of any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    /// The list that it points into.
    pub kind: ObjectKind,
    /// The position in that list.
    pub index: usize,
}

impl Reference {
    /// The reference that `id` is.
    pub fn to<I: Id>(id: I) -> Self {
        Self { kind: I::KIND, index: id.index() }
    }

    /// The typed id, if it has the type `I`.
    pub fn id<I: Id>(self) -> Option<I> {
        (self.kind == I::KIND).then(|| I::new(self.index))
    }
}

macro_rules! ids {
    ($($id:ident: $kind:ident, $noun:literal;)*) => {
        /// The kinds of objects that have an [`Id`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ObjectKind {
            $(#[doc = concat!("Objects with a [`", stringify!($id), "`].")] $kind,)*
        }

        impl ObjectKind {
            /// What messages call one such object.
            pub fn noun(self) -> &'static str {
                match self {
                    $(Self::$kind => $noun,)*
                }
            }
        }

        $(
            #[doc = concat!("An index into a scene's list of ", $noun, " objects.")]
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
            #[serde(transparent)]
            pub struct $id(pub usize);

            impl $id {
                /// The position in the list, from 0.
                #[inline]
                pub const fn index(self) -> usize {
                    self.0
                }
            }

            impl Id for $id {
                const KIND: ObjectKind = ObjectKind::$kind;

                #[inline]
                fn new(index: usize) -> Self {
                    Self(index)
                }

                #[inline]
                fn index(self) -> usize {
                    self.0
                }
            }

            impl fmt::Display for $id {
                fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                    self.0.fmt(formatter)
                }
            }

            index_side_table!($id, [T]);
            index_side_table!($id, Vec<T>);
        )*
    };
}

macro_rules! index_side_table {
    ($id:ident, $table:ty) => {
        impl<T> Index<$id> for $table {
            type Output = T;

            #[inline]
            fn index(&self, id: $id) -> &T {
                &self[id.0]
            }
        }

        impl<T> IndexMut<$id> for $table {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut T {
                &mut self[id.0]
            }
        }
    };
}

ids! {
    NodeId: Node, "node";
    RootSetId: RootSet, "root set";
    MeshId: Mesh, "mesh";
    SkinId: Skin, "skin";
    MaterialId: Material, "material";
    TextureId: Texture, "texture";
    SamplerId: Sampler, "sampler";
    ImageId: Image, "image";
    VariantId: Variant, "material variant";
    CameraId: Camera, "camera";
    LightId: Light, "light";
}

/// A `Vec` of objects that is indexed by ids of the type `I`, or by plain numbers.
///
/// Removing or reordering objects directly leaves the references to them stale. The methods of
/// [`Scene`](crate::Scene), such as `retain_meshes` and `remap`, keep them right.
#[derive(Clone)]
pub struct List<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> List<I, T> {
    /// Appends `object`, and returns its id.
    pub fn add(&mut self, object: T) -> I {
        self.0.push(object);
        I::new(self.0.len() - 1)
    }

    /// Appends `object`. Unlike the method that `DerefMut` offers, this lets the argument borrow the scene.
    pub fn push(&mut self, object: T) {
        self.0.push(object);
    }

    /// The id that the next object to be added gets.
    pub fn next_id(&self) -> I {
        I::new(self.0.len())
    }

    /// The ids of the objects that the list has at this moment. The iterator does not borrow the list.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + Clone + use<I, T> {
        (0..self.0.len()).map(I::new)
    }

    /// Each object with its id.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (I, &T)> + ExactSizeIterator + Clone {
        self.ids().zip(&self.0)
    }

    /// Each object with its id, for editing.
    pub fn entries_mut(&mut self) -> impl DoubleEndedIterator<Item = (I, &mut T)> + ExactSizeIterator {
        self.ids().zip(&mut self.0)
    }

    /// A side table that says for each object whether it is among `ids`.
    pub fn mark(&self, ids: impl IntoIterator<Item = I>) -> Vec<bool> {
        let mut marked = vec![false; self.0.len()];
        for id in ids {
            marked[id.index()] = true;
        }
        marked
    }
}

impl<I: Id, T> Index<I> for List<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for List<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}

macro_rules! index_by_number {
    ($($index:ty => $output:ty,)*) => {$(
        impl<I, T> Index<$index> for List<I, T> {
            type Output = $output;

            fn index(&self, index: $index) -> &$output {
                &self.0[index]
            }
        }

        impl<I, T> IndexMut<$index> for List<I, T> {
            fn index_mut(&mut self, index: $index) -> &mut $output {
                &mut self.0[index]
            }
        }
    )*};
}

index_by_number! {
    usize => T,
    std::ops::Range<usize> => [T],
    std::ops::RangeFrom<usize> => [T],
    std::ops::RangeTo<usize> => [T],
    std::ops::RangeFull => [T],
}

impl<I, T> Deref for List<I, T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<I, T> DerefMut for List<I, T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<I, T> Default for List<I, T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<I, T: fmt::Debug> fmt::Debug for List<I, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl<I, T> From<Vec<T>> for List<I, T> {
    fn from(objects: Vec<T>) -> Self {
        Self(objects, PhantomData)
    }
}

impl<I, T> FromIterator<T> for List<I, T> {
    fn from_iter<Objects: IntoIterator<Item = T>>(objects: Objects) -> Self {
        Vec::from_iter(objects).into()
    }
}

impl<I, T> IntoIterator for List<I, T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, I, T> IntoIterator for &'a List<I, T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<'a, I, T> IntoIterator for &'a mut List<I, T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter_mut()
    }
}
