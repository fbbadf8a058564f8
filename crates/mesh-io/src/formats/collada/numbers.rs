//! The lists of numbers in the text of elements.

use mesh_geom::parallel::Jobs;

use super::document::{Document, Xml};
use crate::Result;
use crate::number::{self, Short, scan_digits};
use crate::text::excerpt;

/// What an index of -1 is read as. Exporters write it for a corner without a UV, and skins for no bone.
pub const NO_INDEX: u32 = u32::MAX;

/// The bytes of text that one thread parses at a time.
const CHUNK_BYTES: usize = 1 << 18;

fn word_at<'a>(text: &'a [u8], at: &mut usize) -> &'a [u8] {
    let rest = &text[*at..];
    let length = rest.iter().position(|&byte| byte <= b' ').unwrap_or(rest.len());
    *at += length;
    &rest[..length]
}

#[inline(always)]
fn scan_float(text: &[u8], at: &mut usize) -> Option<f64> {
    if let Some(short) = Short::scan(text, at) {
        return Some(short.value());
    }
    let word = word_at(text, at);
    // Some exporters write the decimal comma of their locale. Only spaces separate numbers, so it is not ambiguous.
    number::parse(word).or_else(|| number::parse(String::from_utf8_lossy(word).replacen(',', ".", 1).as_bytes()))
}

#[inline(always)]
fn scan_index(text: &[u8], at: &mut usize) -> Option<u32> {
    const MAX_DIGITS: usize = 9;
    let start = *at;
    let mut value = 0;
    scan_digits(text, at, &mut value);
    if *at - start <= MAX_DIGITS && text.get(*at).is_none_or(|&byte| byte <= b' ') {
        return Some(value as u32);
    }
    *at = start;
    match word_at(text, at) {
        b"-1" => Some(NO_INDEX),
        word => std::str::from_utf8(word).ok()?.parse().ok(),
    }
}

/// Appends each word of `text` to `values`. The error is the first word that `scan` turns down.
fn scan_words<'a, T>(
    text: &'a [u8],
    scan: impl Fn(&[u8], &mut usize) -> Option<T>,
    values: &mut Vec<T>,
) -> std::result::Result<(), &'a [u8]> {
    let mut at = 0;
    while at < text.len() {
        if text[at] <= b' ' {
            at += 1;
            continue;
        }
        let mut start = at;
        values.push(scan(text, &mut at).ok_or_else(|| word_at(text, &mut start))?);
    }
    Ok(())
}

impl Document<'_> {
    fn append_list<T: Copy + Send>(
        &self,
        element: Xml,
        what: &str,
        scan: impl Fn(&[u8], &mut usize) -> Option<T> + Sync,
        values: &mut Vec<T>,
    ) -> Result<()> {
        let mut text = element.text.as_bytes();
        // References can have one list read any number of times, so each reading counts.
        self.spend(element, text.len(), 1)?;
        let unreadable = |word: &[u8]| {
            let word = excerpt(&String::from_utf8_lossy(word));
            self.invalid(element, format!("<{}> holds '{word}', which is not {what}", element.name))
        };
        if text.len() <= CHUNK_BYTES {
            return scan_words(text, &scan, values).map_err(unreadable);
        }
        let chunks = std::iter::from_fn(|| {
            let mut end = CHUNK_BYTES.min(text.len());
            word_at(text, &mut end);
            text.split_off(..end).filter(|chunk| !chunk.is_empty())
        });
        let parts = chunks.par_map(|chunk| {
            let mut part = Vec::with_capacity(chunk.len() / 4);
            scan_words(chunk, &scan, &mut part).map(|()| part)
        });
        let parts: Vec<Vec<T>> = parts.collect::<std::result::Result<_, _>>().map_err(unreadable)?;
        values.reserve(parts.iter().map(Vec::len).sum());
        for part in parts {
            values.extend_from_slice(&part);
        }
        Ok(())
    }

    /// The numbers in `element`, which may be infinite or NaN.
    pub fn floats(&self, element: Xml) -> Result<Vec<f64>> {
        let mut values = Vec::new();
        self.append_list(element, "a number", scan_float, &mut values)?;
        Ok(values)
    }

    pub fn append_indices(&self, element: Xml, indices: &mut Vec<u32>) -> Result<()> {
        self.append_list(element, "an index", scan_index, indices)
    }

    /// The indices in the children of `parent` that are called `tag`.
    pub fn indices_in(&self, parent: Xml, tag: &str) -> Result<Vec<u32>> {
        let mut indices = Vec::new();
        for list in parent.children_named(tag) {
            self.append_indices(list, &mut indices)?;
        }
        Ok(indices)
    }

    /// The numbers in `element`, which must be `count` finite ones.
    pub fn exactly(&self, element: Xml, count: usize) -> Result<Vec<f64>> {
        let values = self.floats(element)?;
        if values.len() != count {
            return Err(
                self.invalid(element, format!("<{}> needs {count} numbers, not {}", element.name, values.len()))
            );
        }
        if !are_finite(&values) {
            return Err(self.invalid(element, format!("<{}> holds a number that is not finite", element.name)));
        }
        Ok(values)
    }

    /// The first number in the child of `parent` that is called `tag`, if there is a finite one.
    pub fn number_in(&self, parent: Xml, tag: &str) -> Result<Option<f64>> {
        let Some(child) = parent.child(tag) else { return Ok(None) };
        Ok(self.floats(child)?.first().copied().filter(|&value| are_finite(&[value])))
    }

    /// An attribute that holds a number.
    pub fn number_attribute(&self, element: Xml, name: &str) -> Result<Option<f64>> {
        let Some(text) = element.attribute(name).map(str::trim).filter(|text| !text.is_empty()) else {
            return Ok(None);
        };
        let mut at = 0;
        match scan_float(text.as_bytes(), &mut at) {
            Some(value) if at == text.len() && are_finite(&[value]) => Ok(Some(value)),
            _ => Err(self.invalid(element, format!("{name}=\"{}\" is not a number", excerpt(text)))),
        }
    }

    /// An attribute that holds a count or an offset.
    pub fn count_attribute(&self, element: Xml, name: &str) -> Result<Option<usize>> {
        let Some(text) = element.attribute(name).map(str::trim).filter(|text| !text.is_empty()) else {
            return Ok(None);
        };
        let count = text.parse::<u32>().map(|count| Some(count as usize));
        count.map_err(|_| self.invalid(element, format!("{name}=\"{}\" is not a count", excerpt(text))))
    }
}

/// Whether all `values` are finite as 32-bit floats.
pub fn are_finite(values: &[f64]) -> bool {
    values.iter().all(|&value| (value as f32).is_finite())
}
