//! Scans all blocks in parallel, and does the checks that need the whole file.

use std::ops::Range;

use mesh_core::{Code, Warnings, counted};
use mesh_geom::parallel::Jobs;

use super::block::{Block, NORMAL, Note, POSITION, UV};
use super::blocks::line_at;
use super::scan::{ListLengths, Settings};
use crate::{Error, ErrorKind, Result, Source};

/// Blocks that one task scans, reusing its buffers.
const BLOCKS_PER_TASK: usize = 8;

/// Blocks that each thread scans before errors are checked for, so that a bad file fails early.
const BLOCKS_PER_ROUND: usize = 64;

fn scan(
    source: &Source,
    range: &Range<u64>,
    settings: Settings,
    (text, scratch): &mut (Vec<u8>, Block),
) -> Result<Block> {
    text.resize((range.end - range.start) as usize, 0);
    source.read_at(range.start, text)?;
    scratch.scan(text, settings).or_else(|failure| {
        Err(Error::invalid(failure.message).at(line_at(source, range.start + failure.offset as u64)?))
    })
}

pub fn scan_all(source: &Source, ranges: &[Range<u64>], settings: Settings) -> Result<Vec<Block>> {
    // Each batch stops at its first error, and batches are joined in order, so the earliest error is reported.
    let batch = |ranges: &[Range<u64>]| {
        let mut scratch = Default::default();
        ranges.iter().map(|range| scan(source, range, settings, &mut scratch)).collect::<Result<Vec<Block>>>()
    };
    let mut blocks = Vec::new();
    for batches in ranges.chunks(BLOCKS_PER_ROUND * rayon::current_num_threads()) {
        for batch in batches.chunks(BLOCKS_PER_TASK).par_map(batch) {
            blocks.extend(batch?);
        }
    }
    Ok(blocks)
}

/// Makes relative indices absolute and checks them all. Returns the length of each list.
pub fn resolve_indices(source: &Source, ranges: &[Range<u64>], blocks: &mut [Block]) -> Result<[usize; 3]> {
    let mut total = [0; 3];
    let before = |block: &Block| {
        let sum = [POSITION, UV, NORMAL].map(|list| total[list] + block.counts()[list]);
        std::mem::replace(&mut total, sum)
    };
    let offsets: Vec<[usize; 3]> = blocks.iter().map(before).collect();
    let corners: usize = blocks.iter().map(|block| block.corners[POSITION].len()).sum();
    if total.into_iter().chain([corners]).any(|count| count > i32::MAX as usize) {
        return Err(Error::new(ErrorKind::TooLarge, format!("there are more than {} vertices or corners", i32::MAX)));
    }
    let is_bad = |(block, before): (&mut Block, &[usize; 3])| {
        for list in [POSITION, UV, NORMAL] {
            for &corner in &block.relative[list] {
                let index = &mut block.corners[list][corner as usize];
                *index = index.wrapping_add(before[list] as u32);
            }
        }
        let ends = block
            .corners
            .each_ref()
            .map(|corners| corners.iter().copied().max().map_or(0, |largest| largest as usize + 1));
        let end = |list: usize| ends[if block.repeats_positions[list] { POSITION } else { list }];
        end(POSITION) > total[POSITION]
            || [UV, NORMAL].into_iter().any(|list| total[list] > 0 && end(list) > total[list])
    };
    let bad: Vec<bool> = blocks.iter_mut().zip(&offsets).par_map(is_bad).collect();
    let Some(bad) = bad.iter().position(|&bad| bad) else { return Ok(total) };
    let list_lengths = Some(ListLengths { before: offsets[bad], total });
    let settings = Settings { list_lengths, keep_non_finite: true, ..Settings::default() };
    scan(source, &ranges[bad], settings, &mut Default::default())?;
    Err(Error::invalid("an index is past the end of its list"))
}

pub fn report_notes(
    source: &Source,
    ranges: &[Range<u64>],
    blocks: &[Block],
    totals: [usize; 3],
    warnings: &mut Warnings,
) -> Result<()> {
    const MAX_NOTES: usize = 20;
    let mut notes: Vec<(u64, Note)> = Vec::new();
    for (range, block) in ranges.iter().zip(blocks) {
        for note in &block.notes {
            match notes.iter().position(|(_, known)| known.message == note.message) {
                Some(known) => notes[known].1.count += note.count,
                None if notes.len() < MAX_NOTES => notes.push((range.start + note.offset as u64, note.clone())),
                None => {}
            }
        }
    }
    if totals[POSITION] == 0
        && let Some((offset, _)) = notes.first()
    {
        let message = "this is not an OBJ file: it has no positions, and its statements are unknown";
        return Err(Error::new(ErrorKind::UnknownFormat, message).at(line_at(source, *offset)?));
    }
    for (offset, note) in notes {
        warnings.add_at(
            note.code,
            line_at(source, offset)?,
            format!("{} ({})", note.message, counted(note.count, "line")),
        );
    }
    for (list, name) in [(UV, "texture coordinates"), (NORMAL, "normals")] {
        let names_list =
            |block: &Block| !block.corners[if block.repeats_positions[list] { POSITION } else { list }].is_empty();
        if totals[list] == 0 && blocks.iter().any(names_list) {
            warnings.add(Code::IgnoredInput, format!("faces refer to {name}, and the file has none"));
        }
    }
    Ok(())
}
