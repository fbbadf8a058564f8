//! Buffers and their views. A buffer is opened when first used, so a compressed file's fallback never is.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::json::{At, items_of};
use super::packed::{Json, PackedList};
use super::{container, extensions, meshopt};
use crate::budget::Budget;
use crate::{Assets, Result, Source};

/// The bytes of a `data:` URI; `None` for any other URI.
pub fn decode_data_uri(uri: &At) -> Result<Option<Vec<u8>>> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    let Some((kind, data)) = uri.text()?.strip_prefix("data:").and_then(|rest| rest.split_once(',')) else {
        return Ok(None);
    };
    let data: std::borrow::Cow<[u8]> = percent_decode_str(data).into();
    if !kind.ends_with(";base64") {
        return Ok(Some(data.into_owned()));
    }
    LENIENT.decode(data).map(Some).map_err(|error| uri.error(format!("the base64 data is broken: {error}")))
}

/// The path that a URI spells.
pub fn decode_path(uri: &str) -> String {
    percent_decode_str(uri).decode_utf8().map_or(uri.to_owned(), Into::into)
}

/// The file that `find` gives for a URI. A name with a percent sign may never have been encoded.
pub fn find_uri(uri: &str, find: impl Fn(&str) -> Result<PathBuf>) -> Result<PathBuf> {
    let path = decode_path(uri);
    match find(&path) {
        Err(error) if path != uri => find(uri).map_err(|_| error),
        found => found,
    }
}

/// Looks for every buffer and image, so that `assets` knows them.
pub fn follow_references(source: &Source, assets: &Assets) {
    let document = container::open(source).map(|opened| opened.document.root).unwrap_or_default();
    let uris = |key: &str| {
        items_of(&document[key]).iter().filter_map(|it| it["uri"].as_str()).filter(|uri| !uri.starts_with("data:"))
    };
    for uri in uris("buffers") {
        drop(find_uri(uri, |path| assets.find_data(path)));
    }
    for uri in uris("images") {
        drop(find_uri(uri, |path| assets.find_texture(assets.folder(), path)));
    }
}

/// A stretch of a source.
pub struct Span<'a> {
    source: &'a Source,
    range: Range<u64>,
}

impl Span<'_> {
    pub fn size(&self) -> usize {
        (self.range.end - self.range.start) as usize
    }

    /// The part from `offset`, if `length` bytes fit there.
    pub fn part(&self, offset: usize, length: usize) -> std::result::Result<Self, String> {
        if offset.saturating_add(length) > self.size() {
            return Err(format!("it needs {length} bytes from byte {offset}, and its data has only {}", self.size()));
        }
        let start = self.range.start + offset as u64;
        Ok(Self { source: self.source, range: start..start + length as u64 })
    }

    pub fn bytes(&self) -> Result<std::borrow::Cow<'_, [u8]>> {
        Ok(self.source.slice(self.range.start, self.size())?)
    }

    pub fn read(&self, out: &mut [u8]) -> Result<()> {
        Ok(self.source.read_at(self.range.start, out)?)
    }
}

fn whole(source: &Source) -> Span<'_> {
    Span { source, range: 0..source.size() }
}

pub struct Buffers<'a> {
    container: &'a Source,
    binary: Option<Range<u64>>,
    assets: &'a Assets,
    buffers: Vec<(At<'a>, OnceCell<Source>)>,
    views: PackedList<'a>,
    /// The bytes of each view that is compressed.
    decompressed: Vec<OnceCell<Box<Source>>>,
    pub budget: Budget,
}

impl<'a> Buffers<'a> {
    pub fn new(
        json: &'a Json,
        container: &'a Source,
        binary: Option<Range<u64>>,
        assets: &'a Assets,
        budget: Budget,
    ) -> Result<Self> {
        let buffers = At::root(&json.root).items("buffers")?.into_iter().map(|item| (item, OnceCell::new())).collect();
        let views = json.list("bufferViews");
        let decompressed = views.items.iter().map(|_| OnceCell::new()).collect();
        Ok(Self { container, binary, assets, buffers, views, decompressed, budget })
    }

    pub fn view_count(&self) -> usize {
        self.views.len()
    }

    fn buffer(&self, index: usize) -> Result<Span<'_>> {
        let (buffer, opened) = &self.buffers[index];
        let Some(uri) = buffer.get("uri") else {
            // Only the first buffer can be the binary chunk of a GLB.
            let chunk = if index == 0 { self.binary.clone() } else { None };
            let range = chunk.ok_or_else(|| buffer.error("it has no URI and no GLB chunk"))?;
            return Ok(Span { source: self.container, range });
        };
        if let Some(source) = opened.get() {
            return Ok(whole(source));
        }
        let source = match decode_data_uri(&uri)? {
            Some(bytes) => bytes.into(),
            None => {
                let path = find_uri(uri.text()?, |path| self.assets.find_data(path));
                let open = |path: PathBuf| self.budget.add_file(&path).and_then(|()| Ok(Source::open(&path)?));
                path.and_then(open).map_err(|error| error.at(&uri.path))?
            }
        };
        Ok(whole(opened.get_or_init(|| source)))
    }

    /// The bytes that a view, or its compression extension, points at.
    fn stored_span(&self, view: &At) -> Result<Span<'_>> {
        let buffer = self.buffer(view.need("buffer")?.index(self.buffers.len())?)?;
        buffer.part(view.size_or("byteOffset", 0)?, view.need("byteLength")?.size()?).map_err(|cause| view.error(cause))
    }

    pub fn view(&self, index: usize) -> Result<Span<'_>> {
        let view = self.views.get(index);
        let (view, decoded) = (view.at(), &self.decompressed[index]);
        let Some(compression) = extensions::MESHOPT.iter().find_map(|name| view.extension(name)) else {
            return self.stored_span(&view);
        };
        if let Some(source) = decoded.get() {
            return Ok(whole(source));
        }
        let bytes = meshopt::decode(&compression, &self.stored_span(&compression)?.bytes()?, &self.budget)?;
        Ok(whole(decoded.get_or_init(|| Box::new(bytes.into()))))
    }

    /// A copy of a whole view.
    pub fn view_bytes(&self, index: usize) -> Result<Vec<u8>> {
        let view = self.view(index)?;
        self.budget.spend(view.size(), 1).map_err(|error| error.at(&self.views.get(index).path))?;
        Ok(view.bytes()?.into_owned())
    }

    pub fn stride(&self, index: usize) -> Result<Option<usize>> {
        Ok(Some(self.views.get(index).at().size_or("byteStride", 0)?).filter(|&stride| stride > 0))
    }
}
