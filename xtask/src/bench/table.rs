//! The table of times, printed as it is measured, and the figures of quality that follow it.

use super::measure::{Measure, Ours};

#[derive(Clone, Copy)]
pub enum Bar {
    /// At least so many times as fast as the peer.
    Times(f64),
    /// At least this gain from a second thread.
    Gain(f64),
    Seconds(f64),
    Mebibytes(f64),
}

#[derive(Default)]
pub struct Table {
    has_rows: bool,
    qualities: Vec<String>,
}

/// With three digits that count.
pub fn rounded(number: f64) -> String {
    let decimals = if number > 0.0 { (2.0 - number.log10().floor()).clamp(0.0, 6.0) } else { 0.0 };
    format!("{number:.*}", decimals as usize)
}

fn cells(measure: Measure) -> String {
    let time = match measure.seconds {
        seconds @ 1.0.. => format!("{} s", rounded(seconds)),
        seconds @ 1e-3.. => format!("{} ms", rounded(seconds * 1e3)),
        seconds => format!("{} µs", rounded(seconds * 1e6)),
    };
    format!("{time} | {}", measure.peak_mebibytes.map_or(String::new(), |peak| format!("{peak:.0}")))
}

fn verdict(bar: String, is_met: bool) -> String {
    if is_met { bar } else { format!("{bar}, **missed**") }
}

impl Table {
    pub fn row(&mut self, work: &str, ours: Ours, peer: Option<(&str, Measure)>, bars: &[Bar]) {
        if !std::mem::replace(&mut self.has_rows, true) {
            println!("| work | time | MiB | gain | peer | time | MiB | times as fast | bar |\n{}|", "|---".repeat(9));
        }
        let Measure { seconds, peak_mebibytes } = ours.two_threads;
        let (gain, ratio) = (ours.one_thread.map(|one| one / seconds), peer.map(|(_, peer)| peer.seconds / seconds));
        let bars = bars.iter().map(|&bar| match bar {
            Bar::Times(least) => verdict(format!("{least} times"), ratio >= Some(least)),
            Bar::Gain(least) => verdict(format!("gain {least}"), gain >= Some(least)),
            Bar::Seconds(most) => verdict(format!("{most} s"), seconds <= most),
            Bar::Mebibytes(most) => verdict(format!("{most} MiB"), peak_mebibytes.is_some_and(|peak| peak <= most)),
        });
        let [gain, ratio] = [gain, ratio].map(|figure| figure.map(rounded).unwrap_or_default());
        let peer = peer.map_or("| |".to_owned(), |(name, peer)| format!("{name} | {}", cells(peer)));
        println!(
            "| {work} | {} | {gain} | {peer} | {ratio} | {} |",
            cells(ours.two_threads),
            Vec::from_iter(bars).join("; ")
        );
    }

    /// `bar` is what the figures must be, with whether they are.
    pub fn quality(&mut self, what: &str, ours: &str, peer: &str, theirs: &str, (bar, is_met): (&str, bool)) {
        self.qualities.push(format!("| {what} | {ours} | {peer} | {theirs} | {} |", verdict(bar.to_owned(), is_met)));
    }

    pub fn finish(self) {
        if !self.qualities.is_empty() {
            println!("\n| quality | meshtool | peer | its figure | bar |\n{}|", "|---".repeat(5));
            for row in &self.qualities {
                println!("{row}");
            }
        }
    }
}
