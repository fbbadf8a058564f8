use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::Reference;

/// Data that only the format it came from understands.
pub trait Carry: Any + Send + Sync {
    /// The family of formats that writes this back; see [`Capabilities::family`](crate::Capabilities::family).
    fn family(&self) -> &'static str;

    /// What a user would miss in any other format, such as "cameras". Data that can be rebuilt is not listed.
    fn contents(&self) -> Vec<String> {
        Vec::new()
    }

    /// What a format of `family` would lose. By default, that is all the contents unless the family is its own.
    fn lost_in(&self, family: &str) -> Vec<String> {
        if family == self.family() { Vec::new() } else { self.contents() }
    }

    /// The names of what not even its own reader understands, such as unknown glTF extensions. That may hold
    /// coordinates, or refer to objects by their index.
    fn opaque(&self) -> Vec<String> {
        Vec::new()
    }

    /// The values in it that change how its object looks, by name, for comparing two objects of one family.
    fn values(&self) -> Vec<(String, Vec<f64>)> {
        Vec::new()
    }

    /// Whether this data, on a node, also applies to the node's descendants, which must therefore stay under it.
    fn is_inherited(&self) -> bool {
        false
    }

    /// Whether an object that carries this may be shared with an otherwise equal one that carries `other`.
    fn matches(&self, _other: &Carried) -> bool {
        true
    }

    /// What this data says that the model does not, such as glTF extras, as text to compare. It is empty if there is
    /// nothing, and leaves out the object's name and how it was stored.
    fn remainder(&self) -> String {
        self.contents().join(", ")
    }

    /// The objects of the scene that this data refers to. Only the data on a material is asked.
    fn references(&self) -> Vec<Reference> {
        Vec::new()
    }

    /// A copy in which each of those references has its `new_index`; `None` if there are no references.
    fn remapped(&self, _new_index: &dyn Fn(Reference) -> Option<usize>) -> Option<Carried> {
        None
    }
}

/// An opaque slot in which a reader leaves [`Carry`] data for its writer.
///
/// Operations pass it along untouched, so the writer must check that it still fits the model.
#[derive(Clone, Default)]
pub struct Carried(Option<Arc<dyn Carry>>);

impl Carried {
    /// A slot that holds `data`.
    pub fn new(data: impl Carry) -> Self {
        Self(Some(Arc::new(data)))
    }

    /// The data, if it is a `T`.
    pub fn get<T: Carry>(&self) -> Option<&T> {
        (self.0.as_deref()? as &dyn Any).downcast_ref()
    }

    /// The family of formats that the data came from.
    pub fn family(&self) -> Option<&'static str> {
        self.0.as_deref().map(Carry::family)
    }

    /// See [`Carry::opaque`].
    pub fn opaque(&self) -> Vec<String> {
        self.0.as_deref().map(Carry::opaque).unwrap_or_default()
    }

    /// See [`Carry::values`].
    pub fn values(&self) -> Vec<(String, Vec<f64>)> {
        self.0.as_deref().map(Carry::values).unwrap_or_default()
    }

    /// See [`Carry::remainder`].
    pub fn remainder(&self) -> String {
        self.0.as_deref().map(Carry::remainder).unwrap_or_default()
    }

    /// See [`Carry::is_inherited`].
    pub(crate) fn is_inherited(&self) -> bool {
        self.0.as_deref().is_some_and(Carry::is_inherited)
    }

    /// Whether each of the two [`matches`](Carry::matches) the other.
    pub(crate) fn matches(&self, other: &Self) -> bool {
        self.0.as_deref().is_none_or(|data| data.matches(other))
            && other.0.as_deref().is_none_or(|data| data.matches(self))
    }

    /// See [`Carry::references`].
    pub(crate) fn references(&self) -> Vec<Reference> {
        self.0.as_deref().map(Carry::references).unwrap_or_default()
    }

    /// See [`Carry::remapped`].
    pub(crate) fn remap_references(&mut self, new_index: &dyn Fn(Reference) -> Option<usize>) {
        if let Some(remapped) = self.0.as_deref().and_then(|data| data.remapped(new_index)) {
            *self = remapped;
        }
    }

    /// What a format of `family` would lose.
    pub fn lost_in(&self, family: &str) -> Vec<String> {
        self.0.as_deref().map(|data| data.lost_in(family)).unwrap_or_default()
    }
}

impl fmt::Debug for Carried {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Carried({})", self.family().unwrap_or_default())
    }
}
