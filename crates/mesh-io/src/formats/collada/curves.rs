//! The `<sampler>` of an animation: keys, and the curves between them.

use std::rc::Rc;

use super::document::Xml;
use super::numbers::are_finite;
use super::sources::{Sources, Table};
use crate::Result;

/// How a curve gets from one key to the next.
#[derive(Clone, Copy, PartialEq)]
pub enum Segment {
    Step,
    Linear,
    Bezier,
    Hermite,
}

pub struct Curve {
    times: Rc<Table>,
    values: Rc<Table>,
    /// The numbers in one key.
    pub width: usize,
    /// What follows each key.
    pub segments: Vec<Segment>,
    /// The tangents into and out of each key: for each number a value, or a time and a value.
    tangents: Option<[Rc<Table>; 2]>,
}

impl Curve {
    /// Returns `None` if it has no keys, or with a warning if they are not in the file.
    pub fn read(sampler: Xml, sources: &mut Sources) -> Result<Option<Self>> {
        let document = sources.document;
        let times = sources.table_for(sampler, "INPUT")?;
        let Some((times, values)) = times.zip(sources.table_for(sampler, "OUTPUT")?) else { return Ok(None) };
        let count = times.values.len();
        if count == 0 {
            return Ok(None);
        }
        document.spend(sampler, count + values.values.len(), size_of::<f64>())?;
        if values.values.is_empty() || !values.values.len().is_multiple_of(count) {
            let message = format!("an animation has {count} times and {} numbers for them", values.values.len());
            return Err(document.invalid(sampler, message));
        }
        if !are_finite(&times.values) || !are_finite(&values.values) || !times.values.is_sorted() {
            return Err(document.invalid(sampler, "the keys of an animation are not finite, or not in order"));
        }
        let tangents = sources.table_for(sampler, "IN_TANGENT")?.zip(sources.table_for(sampler, "OUT_TANGENT")?);
        let fits = |table: &Rc<Table>| {
            [1, 2].map(|parts| parts * values.values.len()).contains(&table.values.len()) && are_finite(&table.values)
        };
        let tangents = tangents.map(<[_; 2]>::from).filter(|tables| tables.iter().all(fits));
        let names = sources.names_for(sampler, "INTERPOLATION")?;
        let segment = |key: usize| match names.get(key).or(names.last()).copied() {
            Some("STEP") => Segment::Step,
            // Blender calls its baked matrices Béziers, and gives them no tangents.
            Some("BEZIER") if tangents.is_some() => Segment::Bezier,
            Some("HERMITE") if tangents.is_some() => Segment::Hermite,
            _ => Segment::Linear,
        };
        let segments = (0..count).map(segment).collect();
        Ok(Some(Self { width: values.values.len() / count, times, values, segments, tangents }))
    }

    pub fn times(&self) -> &[f64] {
        &self.times.values
    }

    /// Fills `value`, of `width` numbers, with the value at `time`. The end keys hold outside them.
    pub fn sample(&self, time: f32, value: &mut [f64]) {
        let times = self.times();
        // Clips have 32-bit times, which must still meet each key exactly.
        let next = times.partition_point(|&key_time| key_time as f32 <= time);
        let key = next.saturating_sub(1);
        let row = |key: usize| &self.values.values[key * self.width..][..self.width];
        if next == 0 || next == times.len() || times[key] as f32 == time || self.segments[key] == Segment::Step {
            value.copy_from_slice(row(key));
            return;
        }
        let span = times[next] - times[key];
        let along = (f64::from(time) - times[key]) / span;
        for (column, number) in value.iter_mut().enumerate() {
            let (from, to) = (row(key)[column], row(next)[column]);
            let (Some([arriving, leaving]), segment @ (Segment::Bezier | Segment::Hermite)) =
                (&self.tangents, self.segments[key])
            else {
                *number = from + (to - from) * along;
                continue;
            };
            let tangent = |table: &Table, key: usize| {
                let at = key * self.width + column;
                let has_time = table.values.len() > self.values.values.len();
                if has_time { (Some(table.values[2 * at]), table.values[2 * at + 1]) } else { (None, table.values[at]) }
            };
            let ((out_time, out_value), (in_time, in_value)) = (tangent(leaving, key), tangent(arriving, next));
            // The control points. Their times are shares of the span.
            let (shares, values) = if segment == Segment::Bezier {
                let share = |time: f64| (time - times[key]) / span;
                ([out_time.map(share), in_time.map(share)], [from, out_value, in_value, to])
            } else {
                let shares = [out_time.map(|time| time / span / 3.0), in_time.map(|time| 1.0 - time / span / 3.0)];
                (shares, [from, from + out_value / 3.0, to - in_value / 3.0, to])
            };
            let parameter = match shares {
                [Some(first), Some(second)] => solve([0.0, first.clamp(0.0, 1.0), second.clamp(0.0, 1.0), 1.0], along),
                _ => along,
            };
            *number = bezier(values, parameter);
        }
    }
}

fn bezier([a, b, c, d]: [f64; 4], t: f64) -> f64 {
    let s = 1.0 - t;
    s * s * (s * a + 3.0 * t * b) + t * t * (3.0 * s * c + t * d)
}

/// The parameter at which a rising Bézier curve reaches `target`, by bisection.
fn solve(points: [f64; 4], target: f64) -> f64 {
    const HALVINGS: usize = 30;
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..HALVINGS {
        let middle = (low + high) / 2.0;
        if bezier(points, middle) < target { low = middle } else { high = middle }
    }
    (low + high) / 2.0
}
