//! USDZ: a ZIP archive without compression, whose first file is the layer, and whose files start at multiples of 64.
//! That is a header before each file and a list of them at the end, so it needs nothing of a ZIP library.

use std::io::{self, Write};
use std::path::Path;

use mesh_core::{Scene, Warnings};

use super::{stage, stem_of};
use crate::binary::Append;
use crate::{Error, Result, Sink, WriteOptions};

const ALIGNMENT: usize = 64;

/// The version of ZIP that is needed, 2.0, and the flag that says that names are UTF-8.
const VERSION: u16 = 20;
const UTF8_NAMES: u16 = 1 << 11;

/// 1 January 1980, the first date that ZIP has. A fixed one keeps the bytes the same.
const DATE: u16 = 1 << 5 | 1;

/// The size of a file's header without its name, and the id of the extra field in which OpenUSD pads it.
const HEADER_SIZE: usize = 30;
const PADDING_FIELD: u16 = 0x1986;

/// The stem of the files in the archive.
const STEM: &str = "model";

/// Collects the files that go into the archive, the layer first.
struct Contents(Vec<(String, Vec<u8>)>);

impl Sink for Contents {
    fn main(&mut self) -> io::Result<&mut dyn Write> {
        Ok(&mut self.0[0].1)
    }

    fn part(&mut self, suffix: &str) -> io::Result<&mut dyn Write> {
        let index = self.0.len();
        self.0.push((format!("{STEM}.{suffix}"), Vec::new()));
        Ok(&mut self.0[index].1)
    }

    /// A relative folder, in which no texture's absolute path lies. So each is copied in.
    fn location(&self) -> Option<(&Path, &str)> {
        Some((Path::new("package"), STEM))
    }
}

pub fn write(scene: &Scene, sink: &mut dyn Sink, options: &WriteOptions, warnings: &mut Warnings) -> Result<()> {
    let mut contents = Contents(vec![(format!("{STEM}.usda"), Vec::new())]);
    let options = WriteOptions { reference_textures: false, ..options.clone() };
    contents.0[0].1 = stage::layer(scene, &stem_of(sink), &mut contents, &options, warnings)?;
    Ok(sink.main()?.write_all(&archive(contents)?)?)
}

fn archive(Contents(files): Contents) -> Result<Vec<u8>> {
    let too_large = |_| Error::too_large("a USDZ holds 4 GiB in 65,535 files");
    let narrow = |size: usize| u32::try_from(size).map_err(too_large);
    let count = u16::try_from(files.len()).map_err(too_large)?;
    let mut out = Vec::new();
    let mut directory = Vec::new();
    for (name, bytes) in files {
        // What the header and the directory both say: no compression and no time of day, a checksum, and sizes.
        let mut facts = Vec::new();
        facts.value([VERSION, UTF8_NAMES, 0, 0, DATE]);
        facts.value([crc32fast::hash(&bytes), narrow(bytes.len())?, narrow(bytes.len())?]);
        facts.value(name.len() as u16);

        directory.array(b"PK\x01\x02");
        directory.value(VERSION);
        directory.array(&facts);
        // No extra field, comment, disk number or attributes.
        directory.value([0_u16; 6]);
        directory.value(narrow(out.len())?);
        directory.array(name.as_bytes());

        let field_head = 2 * size_of::<u16>();
        let unpadded_end = out.len() + HEADER_SIZE + name.len() + field_head;
        let padding = unpadded_end.next_multiple_of(ALIGNMENT) - unpadded_end;
        out.array(b"PK\x03\x04");
        out.array(&facts);
        out.value((field_head + padding) as u16);
        out.array(name.as_bytes());
        out.value([PADDING_FIELD, padding as u16]);
        out.resize(out.len() + padding, 0);
        out.array(&bytes);
    }
    let size_and_start = [narrow(directory.len())?, narrow(out.len())?];
    out.array(&directory);
    out.array(b"PK\x05\x06");
    out.value([0, 0, count, count]);
    out.value(size_and_start);
    out.value(0_u16);
    Ok(out)
}
