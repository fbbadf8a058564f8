//! Reading JSON with its path at hand for errors, and patching it in place.

use mesh_core::Id;
use serde_json::{Map, Value};

use crate::text::{DECIMAL_COMMA_HINT, excerpt};
use crate::{Error, Result};

/// Below this, a 64-bit float holds every whole number exactly.
const MAX_WHOLE: f64 = 1e15;

pub type Object = Map<String, Value>;

/// A JSON value with the JSON pointer to it, so that an error can say where it is.
#[derive(Clone)]
pub struct At<'a> {
    pub value: &'a Value,
    pub path: String,
}

impl<'a> At<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self { value, path: String::new() }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::invalid(message).at(if self.path.is_empty() { "/" } else { &self.path })
    }

    fn expected(&self, what: &str) -> Error {
        self.error(format!("expected {what}, found {}", excerpt(&self.value.to_string())))
    }

    /// The member `key`, unless it is missing or null.
    pub fn get(&self, key: &str) -> Option<Self> {
        let value = self.value.get(key).filter(|value| !value.is_null())?;
        Some(Self { value, path: format!("{}/{key}", self.path) })
    }

    /// The member `key`, which must be there.
    pub fn need(&self, key: &str) -> Result<Self> {
        self.get(key).ok_or_else(|| self.error(format!("'{key}' is missing")))
    }

    pub fn extension(&self, name: &str) -> Option<Self> {
        self.get("extensions")?.get(name)
    }

    pub fn object(&self) -> Result<&'a Object> {
        self.value.as_object().ok_or_else(|| self.expected("an object"))
    }

    pub fn members(&self) -> Result<Vec<(&'a str, Self)>> {
        let member =
            |(key, value): (&'a String, _)| (key.as_str(), Self { value, path: format!("{}/{key}", self.path) });
        Ok(self.object()?.iter().map(member).collect())
    }

    /// The items of the array at `key`; none if it is missing.
    pub fn items(&self, key: &str) -> Result<Vec<Self>> {
        let Some(array) = self.get(key) else { return Ok(Vec::new()) };
        let items = array.value.as_array().ok_or_else(|| array.expected("an array"))?;
        Ok(items
            .iter()
            .enumerate()
            .map(|(index, value)| Self { value, path: format!("{}/{index}", array.path) })
            .collect())
    }

    /// The length of the array at `key`.
    pub fn count(&self, key: &str) -> usize {
        self.value[key].as_array().map_or(0, Vec::len)
    }

    pub fn text(&self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.expected("a string"))
    }

    pub fn name(&self) -> String {
        name_in(self.value)
    }

    pub fn number(&self) -> Result<f64> {
        self.value
            .as_f64()
            .filter(|number| (*number as f32).is_finite())
            .ok_or_else(|| self.expected("a 32-bit number"))
    }

    pub fn number_or(&self, key: &str, default: f64) -> Result<f64> {
        self.get(key).map_or(Ok(default), |number| number.number())
    }

    pub fn numbers(&self, key: &str) -> Result<Vec<f64>> {
        self.items(key)?.iter().map(Self::number).collect()
    }

    pub fn numbers_or<const N: usize>(&self, key: &str, default: [f64; N]) -> Result<[f64; N]> {
        let Some(array) = self.get(key) else { return Ok(default) };
        self.numbers(key)?.try_into().map_err(|numbers: Vec<f64>| {
            let mut error = array.expected(&format!("{N} numbers"));
            if numbers.len() > N && numbers.iter().all(|number| number.fract() == 0.0) {
                error.message += DECIMAL_COMMA_HINT;
            }
            error
        })
    }

    /// The value as a whole number that is not negative.
    pub fn size(&self) -> Result<usize> {
        let whole = self.value.as_f64().filter(|number| number.fract() == 0.0 && (0.0..MAX_WHOLE).contains(number));
        whole.map(|number| number as usize).ok_or_else(|| self.expected("a whole number"))
    }

    pub fn size_or(&self, key: &str, default: usize) -> Result<usize> {
        self.get(key).map_or(Ok(default), |size| size.size())
    }

    /// An index into an array of `count` things.
    pub fn index(&self, count: usize) -> Result<usize> {
        match self.size()? {
            index if index < count => Ok(index),
            index => Err(self.error(format!("it refers to number {index}, and there are only {count}"))),
        }
    }

    pub fn index_at(&self, key: &str, count: usize) -> Result<Option<usize>> {
        self.get(key).map(|index| index.index(count)).transpose()
    }

    /// The id at `key`, which must point into a list of `count` objects.
    pub fn id_at<I: Id>(&self, key: &str, count: usize) -> Result<Option<I>> {
        Ok(self.index_at(key, count)?.map(I::new))
    }

    /// The ids in the array at `key`, which must point into a list of `count` objects.
    pub fn ids<I: Id>(&self, key: &str, count: usize) -> Result<Vec<I>> {
        self.items(key)?.iter().map(|index| index.index(count).map(I::new)).collect()
    }
}

/// Edits that keep the order of an object's keys.
pub trait Patch {
    fn set(&mut self, key: &str, value: impl Into<Value>);

    fn set_or_remove(&mut self, key: &str, value: Option<impl Into<Value>>);

    /// Sets `value`, or else removes the null placeholder at `key`. Anything else there was never taken into the model,
    /// and stays.
    fn fill(&mut self, key: &str, value: Option<impl Into<Value>>);

    /// Edits the object at `key`, which is made if missing and removed if left empty. Anything else there, such as
    /// null, makes way if the edit adds something.
    fn within(&mut self, key: &str, edit: impl FnOnce(&mut Object));

    /// As [`within`](Self::within), for `extras`. Extras that are not an object are kept as its member `value`.
    fn within_extras(&mut self, edit: impl FnOnce(&mut Object));

    /// Sets the array at `key`, or removes it if there are no `items`, since glTF allows no empty array.
    fn set_list(&mut self, key: &str, items: impl IntoIterator<Item = impl Into<Value>>) {
        let items: Vec<Value> = items.into_iter().map(Into::into).collect();
        self.set_or_remove(key, Some(items).filter(|items| !items.is_empty()));
    }

    fn set_id(&mut self, key: &str, id: Option<impl Id>) {
        self.set_or_remove(key, id.map(Id::index));
    }

    fn set_ids(&mut self, key: &str, ids: &[impl Id]) {
        self.set_list(key, ids.iter().map(|id| id.index()));
    }

    /// As [`fill`](Self::fill), for a list.
    fn fill_list(&mut self, key: &str, items: impl Iterator<Item = Value>) {
        self.fill(key, Some(Vec::from_iter(items)).filter(|items| !items.is_empty()));
    }

    fn set_name(&mut self, name: &str) {
        self.set_or_remove("name", Some(name).filter(|name| !name.is_empty()));
    }

    fn remove_key(&mut self, key: &str) {
        self.set_or_remove(key, None::<Value>);
    }

    /// Writes `values` unless they are the default.
    fn set_numbers<const N: usize>(&mut self, key: &str, values: [f64; N], default: [f64; N]) {
        self.set_or_remove(key, (values != default).then(|| numbers(&values)));
    }
}

impl Patch for Object {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.insert(key.to_owned(), value.into());
    }

    fn set_or_remove(&mut self, key: &str, value: Option<impl Into<Value>>) {
        match value {
            Some(value) => self.set(key, value),
            None => drop(self.shift_remove(key)),
        }
    }

    fn fill(&mut self, key: &str, value: Option<impl Into<Value>>) {
        if value.is_some() || self.get(key) == Some(&Value::Null) {
            self.set_or_remove(key, value);
        }
    }

    fn within(&mut self, key: &str, edit: impl FnOnce(&mut Object)) {
        if let Some(Value::Object(inner)) = self.get_mut(key) {
            let was_empty = inner.is_empty();
            edit(inner);
            if inner.is_empty() && !was_empty {
                self.remove_key(key);
            }
        } else {
            let mut fresh = Object::new();
            edit(&mut fresh);
            if !fresh.is_empty() {
                self.set(key, fresh);
            }
        }
    }

    fn within_extras(&mut self, edit: impl FnOnce(&mut Object)) {
        let other = self.get("extras").filter(|old| !old.is_object() && !old.is_null()).cloned();
        self.within("extras", |extras| {
            edit(extras);
            if let Some(other) = other
                && !extras.is_empty()
            {
                extras.set("value", other);
            }
        });
    }
}

/// The name of an object; empty if it has none.
pub fn name_in(object: &Value) -> String {
    object["name"].as_str().unwrap_or_default().to_owned()
}

/// `index` as an id, if it is one of a list of `count` objects.
pub fn id_of<I: Id>(index: &Value, count: usize) -> Option<I> {
    index.as_u64().filter(|&index| index < count as u64).map(|index| I::new(index as usize))
}

/// Takes a valid id out of JSON that is to be carried, and leaves null as a placeholder for [`Patch::fill`].
pub fn take_id<I: Id>(index: Option<&mut Value>, count: usize) -> Option<I> {
    let index = index?;
    let id = id_of(index, count)?;
    *index = Value::Null;
    Some(id)
}

/// Leaves null as a placeholder for a list that the model holds, unless the list is empty or malformed.
pub fn take_list(list: Option<&mut Value>) {
    if let Some(list) = list.filter(|list| !items_of(list).is_empty()) {
        *list = Value::Null;
    }
}

/// A list of JSON values in which each is found by its content.
#[derive(Default)]
pub struct DistinctList {
    pub items: Vec<Value>,
    numbers: foldhash::HashMap<Value, usize>,
}

impl DistinctList {
    pub fn new(items: &[Value]) -> Self {
        let mut list = Self::default();
        for item in items {
            list.push(item.clone());
        }
        list
    }

    /// Appends `item` even if it is there already, and returns its number.
    pub fn push(&mut self, item: Value) -> usize {
        self.numbers.entry(item.clone()).or_insert(self.items.len());
        self.items.push(item);
        self.items.len() - 1
    }

    /// The number of the first item that equals `item`, which is appended if there is none.
    pub fn find_or_add(&mut self, item: Value) -> usize {
        match self.numbers.get(&item) {
            Some(&number) => number,
            None => self.push(item),
        }
    }
}

/// `value` as JSON. A whole number is written without a fraction, and -0 as 0.
pub fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < MAX_WHOLE { (value as i64).into() } else { value.into() }
}

pub fn numbers(values: &[f64]) -> Value {
    values.iter().copied().map(number).collect()
}

/// The index at `key`, in JSON that may not have been checked.
pub fn index_in(value: &Value, key: &str) -> Option<usize> {
    value[key].as_u64().map(|index| index as usize)
}

/// The items of an array, in JSON that may not have been checked.
pub fn items_of(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}
