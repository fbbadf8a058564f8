use std::any::Any;
use std::fmt;
use std::sync::Arc;

/// Data that only the format it came from understands.
pub trait Carry: Any + Send + Sync {
    /// The family of formats that writes this back; see [`Capabilities::family`](crate::Capabilities::family).
    fn family(&self) -> &'static str;

    /// What a user would miss in any other format, such as "cameras". Data that can be rebuilt is not listed.
    fn contents(&self) -> Vec<String> {
        Vec::new()
    }

    /// What not even its own format's reader understands, and may hold coordinates.
    fn opaque(&self) -> Vec<String> {
        Vec::new()
    }

    /// On a surface: the materials that it may be shown with besides its own, as in glTF's variants.
    fn materials(&self) -> Vec<usize> {
        Vec::new()
    }

    /// A copy in which those materials have their new `numbers`; `None` if there are none.
    fn with_materials_renumbered(&self, _numbers: &[Option<usize>]) -> Option<Carried> {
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

    /// See [`Carry::materials`].
    pub fn materials(&self) -> Vec<usize> {
        self.0.as_deref().map(Carry::materials).unwrap_or_default()
    }

    /// Gives those materials their new `numbers`.
    pub fn renumber_materials(&mut self, numbers: &[Option<usize>]) {
        if let Some(renumbered) = self.0.as_deref().and_then(|data| data.with_materials_renumbered(numbers)) {
            *self = renumbered;
        }
    }

    /// What a format of `family` would lose.
    pub fn lost_in(&self, family: &str) -> Vec<String> {
        self.0.as_deref().filter(|data| data.family() != family).map(Carry::contents).unwrap_or_default()
    }
}

impl fmt::Debug for Carried {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Carried({})", self.family().unwrap_or_default())
    }
}
