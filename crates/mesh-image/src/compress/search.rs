//! Finds the size, the codec and the setting that give the smallest file of a given quality.
//!
//! Settings are tried on a sample of tiles. The best is then encoded in full, decoded and measured. If that result is
//! off, the bar for that codec and size is moved by as much, and the search is repeated from the trials that it has made.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::Compressed;
use super::codec::Codec;
use super::measure::{Measured, PERFECT, SAMPLING_MARGIN, Scorer, deviations, score};
use super::purpose::Purpose;
use super::tiles::Tiles;
use crate::{Error, Picture};

/// For images of at least so many pixels: the side of a tile for trials, and the number of tiles along a side of their
/// mosaic. The larger an image, the more it costs to be misled into encoding it twice.
const TRIAL_TILES: [(usize, usize, usize); 3] = [(8 << 20, 128, 4), (2 << 20, 128, 3), (0, 64, 4)];
/// The side and the number of tiles for the final score of an image that is too large to score in full.
const FINAL_TILES: (usize, usize) = (256, 4);
/// A tile is not cut smaller than the blocks that codecs work in.
const MIN_TILE_SIDE: usize = 16;
/// About what a codec spends on an area without detail, which the tiles do not stand for.
const EMPTY_BYTES_PER_PIXEL: f64 = 1.0 / 512.0;
/// An image is not halved to less than this along a side.
const MIN_SIDE: usize = 4;
/// A trial that passes by no more than this many points ends the search of its ladder.
const CLOSE_ENOUGH: f64 = 1.0;
/// A result that passes by more than this many points is worth encoding once more.
const WASTEFUL: f64 = 2.0;
/// A sample that is off by more than this many points is not trusted.
const MISLEADING: f64 = 8.0;
/// A file of at most this many bytes is not worth encoding once more.
const SMALL_FILE: usize = 4096;
/// The most times that an image is encoded in full, before its most exact setting is taken.
const MAX_ROUNDS: usize = 8;

/// A size and a codec, whose settings give ever larger and better files.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ladder {
    halvings: usize,
    codec: Codec,
}

/// One way to store the image: a ladder, and a setting on it.
type Choice = (Ladder, u8);

/// How the whole image differed from its sample.
#[derive(Clone, Copy, Default)]
struct Lesson {
    /// The points by which the sample must exceed the quality that is sought.
    handicap: f64,
    /// The lowest setting above those that fell short.
    lowest: u8,
}

/// What a [`Choice`] gave on the sample.
#[derive(Clone, Copy)]
struct Trial {
    quality: f64,
    /// The estimate for the whole image.
    bytes: f64,
}

pub(super) struct Search<'a> {
    source: &'a Picture,
    purpose: &'a Purpose,
    /// Those that usually give smaller files come first.
    codecs: &'a [Codec],
    /// `None` if the image is its own sample.
    tiles: Option<Tiles>,
    sample: Cow<'a, Picture>,
    scorer: Option<Scorer>,
    /// The image at half its size, a quarter and so on.
    smaller: Vec<Picture>,
    trials: BTreeMap<Choice, Trial>,
    /// What encoding in full has shown of each ladder.
    lessons: BTreeMap<Ladder, Lesson>,
}

impl<'a> Search<'a> {
    pub fn new(source: &'a Picture, purpose: &'a Purpose, codecs: &'a [Codec]) -> Result<Self, Error> {
        let suitable = TRIAL_TILES.into_iter().find(|&(pixels, ..)| source.pixels.len() >= pixels);
        let (_, side, across) = suitable.expect("the last row suits any image");
        let detail = |[x, y]: [usize; 2]| source.tile_difference([x, y], source, [x + 2, y + 2], side - 2);
        let tiles = Tiles::choose(source.size(), side, across, detail);
        let sample = tiles.as_ref().map_or(Cow::Borrowed(source), |tiles| Cow::Owned(tiles.shown(source)));
        let scorer = purpose.color.then(|| Scorer::new(&sample, purpose)).transpose()?;
        let (smaller, trials, lessons) = Default::default();
        Ok(Self { source, purpose, codecs, tiles, sample, scorer, smaller, trials, lessons })
    }

    /// Lets the search choose among the halvings of the image that reach `quality` before they are encoded.
    pub fn add_smaller_sizes(&mut self, quality: f64) -> Result<(), Error> {
        loop {
            let last = self.picture(self.smaller.len());
            // A side that stops dividing by four would cost the image its GPU block compression.
            let divisor = if self.source.size().iter().all(|side| side % MIN_SIDE == 0) { MIN_SIDE } else { 1 };
            let size = last.size().map(|side| side.div_ceil(2));
            if size.iter().any(|&side| side < MIN_SIDE || side % divisor != 0) {
                return Ok(());
            }
            let half = last.resampled(size, self.purpose);
            if self.quality_on_sample(&half)? < quality {
                return Ok(());
            }
            self.smaller.push(half);
        }
    }

    /// The smallest file found that reaches `quality`, or else the most exact one that the codecs can make.
    pub fn run(mut self, quality: f64) -> Result<Compressed, Error> {
        let mut best: Option<(Choice, Compressed)> = None;
        for round in 1..=MAX_ROUNDS {
            let Some((choice @ (ladder, setting), mut trial)) = self.best_on_sample(quality)? else { break };
            if best.as_ref().is_some_and(|(known, _)| *known == choice) {
                break;
            }
            let result = self.encode_in_full(choice)?;
            let excess = result.measured.quality() - quality;
            if excess < 0.0 && self.include_worst_block(&result.measured, round) {
                trial = self.trial(choice)?;
            }
            let lesson = self.lessons.entry(ladder).or_default();
            // Each round aims a little higher, so that few are needed.
            lesson.handicap = trial.quality - result.measured.quality() + CLOSE_ENOUGH * round as f64 / 2.0;
            if excess < 0.0 {
                lesson.lowest = setting + 1;
                if ladder.halvings > 0 {
                    self.drop_sizes_below(quality)?;
                }
                continue;
            }
            let is_worth_another_round =
                round == 1 && excess > WASTEFUL && result.bytes.len() > SMALL_FILE && !ladder.codec.can_be_exact();
            if best.as_ref().is_none_or(|(_, known)| result.bytes.len() < known.bytes.len()) {
                best = Some((choice, result));
            }
            if !is_worth_another_round {
                break;
            }
        }
        if let Some((_, result)) = best {
            return Ok(result);
        }
        let codec = self.codecs[self.codecs.len() - 1];
        self.encode_in_full((Ladder { halvings: 0, codec }, codec.top()))
    }

    /// Gives up the sizes that fall short of `quality` on the whole image even before they are encoded.
    fn drop_sizes_below(&mut self, quality: f64) -> Result<(), Error> {
        while let Some(smallest) = self.smaller.last()
            && measure(self.source, smallest, self.purpose)?.quality() < quality
        {
            self.smaller.pop();
        }
        Ok(())
    }

    /// Takes the block that decided the quality of a map into the sample. Returns whether the sample has changed.
    fn include_worst_block(&mut self, measured: &Measured, round: usize) -> bool {
        let worst = measured.angle.or(measured.data_error).filter(|it| it.local > it.mean && !self.purpose.color);
        let (Some(tiles), Some(worst)) = (&mut self.tiles, worst) else { return false };
        let is_new = tiles.include(worst.local_at, round);
        if is_new {
            self.sample = Cow::Owned(tiles.shown(self.source));
            self.trials.clear();
        }
        is_new
    }

    /// The handicap of a ladder that has not been tried in full.
    fn first_handicap(&self) -> f64 {
        let (side, across) = FINAL_TILES;
        // The final score of a large colour image has a margin, and a large map has worse blocks than its sample.
        if Tiles::are_worthwhile(self.source.size(), side, across) { SAMPLING_MARGIN } else { 0.0 }
    }

    fn picture(&self, halvings: usize) -> &Picture {
        halvings.checked_sub(1).map_or(self.source, |index| &self.smaller[index])
    }

    /// The choice with the fewest bytes among those that the sample promises will reach `quality`.
    fn best_on_sample(&mut self, quality: f64) -> Result<Option<(Choice, Trial)>, Error> {
        let mut best: Option<(Choice, Trial)> = None;
        for &codec in self.codecs {
            if let Some(((known, setting), _)) = best
                && !codec.may_beat(known.codec, setting, &self.sample)
            {
                continue;
            }
            // Small sizes are quick to try, and their bytes then cut the search of larger ones short.
            for halvings in (0..=self.smaller.len()).rev() {
                let bytes_to_beat = best.map_or(f64::INFINITY, |(_, trial)| trial.bytes);
                best = self.lowest_setting(Ladder { halvings, codec }, quality, bytes_to_beat)?.or(best);
            }
        }
        Ok(best)
    }

    /// The lowest setting of `ladder` that promises `quality`, if it has fewer bytes than `bytes_to_beat`.
    fn lowest_setting(
        &mut self,
        ladder: Ladder,
        quality: f64,
        bytes_to_beat: f64,
    ) -> Result<Option<(Choice, Trial)>, Error> {
        let top = ladder.codec.top();
        let lesson =
            self.lessons.get(&ladder).copied().unwrap_or(Lesson { handicap: self.first_handicap(), lowest: 0 });
        let bar = (quality + lesson.handicap).min(PERFECT);
        // The settings from `lowest` up to `end` are still open. Beside them lie the trials that failed and passed.
        // Rounding values would only break up the runs that a lossless codec lives on.
        let mut lowest =
            lesson.lowest.max(if ladder.codec.can_be_exact() && self.sample.has_long_runs() { top } else { 0 });
        let mut end = top + 1;
        let mut failed: Option<Trial> = None;
        let mut passed: Option<Trial> = None;
        while lowest < end && passed.is_none_or(|trial| trial.quality > bar + CLOSE_ENOUGH) {
            let known = self.trials.range((ladder, lowest)..(ladder, end)).next().map(|(&(_, setting), _)| setting);
            let setting = known.unwrap_or_else(|| next_setting(lowest, end, failed, passed, bar));
            let trial = self.trial((ladder, setting))?;
            if trial.quality >= bar {
                end = setting;
                passed = Some(trial);
            } else if trial.bytes >= bytes_to_beat {
                return Ok(None);
            } else {
                lowest = setting + 1;
                failed = Some(trial);
            }
        }
        // A sample that misled badly says little of the settings above, so they are bisected in full.
        let halfway = lesson.lowest.midpoint(top);
        if lesson.handicap > MISLEADING && lesson.lowest <= top && end > halfway {
            end = halfway;
            passed = Some(self.trial((ladder, end))?);
        }
        Ok(passed.filter(|trial| trial.bytes < bytes_to_beat).map(|trial| ((ladder, end), trial)))
    }

    fn trial(&mut self, choice @ (Ladder { halvings, codec }, setting): Choice) -> Result<Trial, Error> {
        if let Some(&known) = self.trials.get(&choice) {
            return Ok(known);
        }
        let picture = self.picture(halvings);
        let round_trip = |picture: &Picture| {
            let file = codec.encode(picture, setting, self.purpose)?;
            Ok::<_, Error>((file.len() as f64, codec.decode(&file, picture)?))
        };
        let trial = match &self.tiles {
            Some(tiles)
                if tiles.side >> halvings >= MIN_TILE_SIDE && picture.pixels.len() > self.sample.pixels.len() =>
            {
                let (bytes, mosaic) = round_trip(&tiles.cut(picture, halvings))?;
                let quality = if halvings == 0 {
                    self.measure_sample(&mosaic)?.quality()
                } else {
                    // Enlarging a tile reads the texels around it too.
                    let mut patched = picture.clone();
                    tiles.paste(&mosaic, &mut patched, halvings);
                    self.quality_on_sample(&patched)?
                };
                Trial { quality, bytes: bytes / tiles.share + picture.pixels.len() as f64 * EMPTY_BYTES_PER_PIXEL }
            }
            _ => {
                let (bytes, decoded) = round_trip(picture)?;
                Trial { quality: self.quality_on_sample(&decoded)?, bytes }
            }
        };
        self.trials.insert(choice, trial);
        Ok(trial)
    }

    /// The quality of a `picture` of the whole image, at any size, within the tiles.
    fn quality_on_sample(&self, picture: &Picture) -> Result<f64, Error> {
        let size = self.source.size();
        let shown =
            self.tiles.as_ref().map_or_else(|| picture.enlarged_part(size, [0, 0], size), |it| it.shown(picture));
        Ok(self.measure_sample(&shown)?.quality())
    }

    fn measure_sample(&self, shown: &Picture) -> Result<Measured, Error> {
        if *shown == *self.sample {
            return Ok(Measured::exact(self.purpose));
        }
        let score = self.scorer.as_ref().map(|scorer| scorer.score(shown)).transpose()?;
        Ok(Measured { score, ..deviations(&self.sample, shown, self.purpose) })
    }

    fn encode_in_full(&self, (Ladder { halvings, codec }, setting): Choice) -> Result<Compressed, Error> {
        encode_and_measure(self.source, self.picture(halvings), self.purpose, codec, setting)
    }
}

/// Encodes `picture`, which is `source` or a smaller copy of it, and compares the decoded file with `source`.
pub(super) fn encode_and_measure(
    source: &Picture,
    picture: &Picture,
    purpose: &Purpose,
    codec: Codec,
    setting: u8,
) -> Result<Compressed, Error> {
    let bytes = codec.encode(picture, setting, purpose)?;
    let decoded = (!codec.is_exact(setting)).then(|| codec.decode(&bytes, picture)).transpose()?;
    let measured = measure(source, decoded.as_ref().unwrap_or(picture), purpose)?;
    Ok(Compressed { bytes, size: picture.size(), setting: codec.describe(setting), measured })
}

/// The setting to try next, from `lowest` up to but not including `end`.
fn next_setting(lowest: u8, end: u8, failed: Option<Trial>, passed: Option<Trial>, bar: f64) -> u8 {
    let fraction = match (failed, passed) {
        // Quality is near enough to linear in the setting. The limits keep a bad guess from creeping.
        (Some(failed), Some(passed)) => {
            ((bar + CLOSE_ENOUGH / 2.0 - failed.quality) / (passed.quality - failed.quality)).clamp(0.2, 0.8)
        }
        (None, Some(_)) => 0.5,
        (None, None) => 0.75,
        // The top of a ladder is tried soon, since it may be too low.
        (Some(failed), None) => {
            if bar - failed.quality > MISLEADING {
                0.99
            } else {
                0.5
            }
        }
    };
    lowest + (f64::from(end - lowest) * fraction) as u8
}

/// How close `picture` is to `source`, when a GPU shows it at the size of that.
fn measure(source: &Picture, picture: &Picture, purpose: &Purpose) -> Result<Measured, Error> {
    if picture == source {
        return Ok(Measured::exact(purpose));
    }
    let size = source.size();
    let shown = if picture.size() == size {
        Cow::Borrowed(picture)
    } else {
        Cow::Owned(picture.enlarged_part(size, [0, 0], size))
    };
    let mut measured = deviations(source, &shown, purpose);
    if purpose.color {
        let (side, across) = FINAL_TILES;
        let tiles = Tiles::choose(size, side, across, |corner| source.tile_difference(corner, &shown, corner, side));
        measured.is_sampled = tiles.is_some();
        measured.score = Some(match tiles {
            Some(tiles) => score(&tiles.shown(source), &tiles.shown(&shown), purpose)?,
            None => score(source, &shown, purpose)?,
        });
    }
    Ok(measured)
}
