//! Tells what became of each input: results on standard output, and everything else on standard error.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use mesh_core::counted;
use serde_json::json;

use crate::commands::Verdict;
use crate::flags::ReportFlags;
use crate::job::Outcome;
use crate::path_text::PathText;
use crate::settings::{Destination, Settings};
use crate::staging::Change;
use crate::terminal::{self, Level, labelled, printable, printable_json};

pub struct Reporter<'a> {
    flags: &'a ReportFlags,
    /// Whether anything but the results comes of the run.
    writes: bool,
    /// Whether standard output is taken by an output.
    streams: bool,
    /// Whether a bar would draw over what is typed into the terminal, or streamed to it.
    shares_terminal: bool,
    bar: ProgressBar,
    total: usize,
    failed: usize,
    differing: usize,
    hinted: bool,
    last_line: Option<String>,
    /// Why standard output takes no more.
    closed: Option<io::Error>,
}

fn located(path: &str, place: Option<&str>, message: &str) -> String {
    place.map_or(format!("{path}: {message}"), |place| format!("{path}: {place}: {message}"))
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are valid").progress_chars("=> ")
}

fn progress_bar(total: usize) -> ProgressBar {
    let template = if total == 1 {
        "{spinner} {elapsed} {wide_msg}"
    } else {
        "{spinner} [{bar:30}] {pos}/{len} {elapsed} {wide_msg}"
    };
    let bar = ProgressBar::new(total as u64).with_style(style(template));
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}

/// Lets a long operation show how far it is. In a batch, the bar counts the inputs instead.
pub struct Progress(Option<ProgressBar>);

impl Progress {
    /// `share` runs from 0 to 1.
    pub fn set(&self, share: f64) {
        if let Some(bar) = &self.0 {
            bar.set_style(style("{spinner} [{bar:30}] {percent}% {elapsed} {wide_msg}"));
            bar.set_length(1000);
            bar.set_position((share * 1000.0) as u64);
        }
    }
}

impl<'a> Reporter<'a> {
    pub fn new(flags: &'a ReportFlags, writes: bool) -> Self {
        Self {
            flags,
            writes,
            streams: false,
            shares_terminal: false,
            bar: ProgressBar::hidden(),
            total: 0,
            failed: 0,
            differing: 0,
            hinted: false,
            last_line: None,
            closed: None,
        }
    }

    pub fn of(settings: &'a Settings) -> Self {
        let to_terminal = matches!(settings.destination, Destination::StandardOutput);
        Self {
            streams: to_terminal || matches!(settings.destination, Destination::Device(_)),
            shares_terminal: to_terminal || settings.input.inputs.contains(&"-".into()),
            ..Self::new(&settings.report, !matches!(settings.destination, Destination::Nowhere) && !settings.checks)
        }
    }

    /// Says how many inputs there will be, and starts the bar.
    pub fn expect(&mut self, total: usize) {
        self.total = total;
        if io::stderr().is_terminal() && !self.flags.quiet && !self.shares_terminal && total > 0 {
            self.bar = progress_bar(total);
        }
    }

    pub fn is_quiet(&self) -> bool {
        self.flags.quiet
    }

    pub fn failed(&self) -> usize {
        self.failed
    }

    /// Has the run end with `line`.
    pub fn close_with(&mut self, line: String) {
        self.last_line = Some(line);
    }

    pub fn progress(&self) -> Progress {
        Progress((self.total == 1 && !self.bar.is_hidden()).then(|| self.bar.clone()))
    }

    pub fn started(&self, path: &Path) {
        if !self.bar.is_hidden() {
            self.bar.set_message(printable(&path.shown()));
        }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
    }

    /// Whether nobody reads the results, and nothing else comes of the run.
    pub fn is_pointless(&self) -> bool {
        self.closed.is_some() && !self.writes
    }

    fn note(&self, line: &str) {
        self.bar.suspend(|| terminal::note(line));
    }

    fn result(&mut self, text: &str) {
        if self.streams && !self.flags.json {
            self.note(text);
        } else if self.closed.is_none() {
            self.closed = self.bar.suspend(|| writeln!(io::stdout().lock(), "{text}")).err();
        }
    }

    pub fn report(&mut self, path: &Path, outcome: &Outcome, elapsed: Option<Duration>) {
        let (flags, path) = (self.flags, path.shown());
        let is_cause = outcome.problem.as_ref().is_some_and(|problem| problem.code == "strict");
        for warning in outcome.warnings.iter().filter(|it| !flags.quiet || (is_cause && !flags.allows(it.code.name())))
        {
            let text =
                format!("{} [{}]", located(&path, warning.place.as_deref(), &warning.message), warning.code.name());
            self.note(&labelled(Level::Warning, &text));
        }
        let has_results =
            outcome.problem.is_none() || matches!(outcome.summary.verdict, Verdict::Failed(_) | Verdict::Incomplete(_));
        if flags.json {
            self.result(&json_line(&path, outcome));
        } else if has_results && (!flags.quiet || outcome.outputs.is_empty() || outcome.status() == "differs") {
            match outcome.summary.verbatim.as_deref() {
                Some(pieces) => {
                    pieces.iter().filter(|it| !it.is_empty()).for_each(|it| self.result(it.trim_end_matches('\n')));
                }
                None => self.result(&text(&path, outcome, flags.verbose)),
            }
        }
        if let Some(problem) = &outcome.problem {
            self.failed += 1;
            self.note(&labelled(Level::Error, &format!("{path}: {}", problem.located())));
        }
        self.differing += usize::from(outcome.status() == "differs");
        if let Some(elapsed) = elapsed.filter(|_| flags.verbose) {
            self.note(&printable(&format!("{path}: {:.1} ms", elapsed.as_secs_f64() * 1e3)));
        }
        if let Some(hint) = outcome.unmatched_space.as_ref().filter(|_| !flags.quiet && !self.hinted) {
            self.hinted = true;
            self.note(&labelled(Level::Hint, hint));
        }
    }

    /// Returns whether all went well.
    pub fn finish(mut self) -> Result<bool> {
        self.bar.finish_and_clear();
        if let Some(error) = self.closed.take().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            return Err(error).context("standard output cannot be written");
        }
        let differ = if self.differing == 1 { "differs" } else { "differ" };
        let troubles = [(self.failed, "failed"), (self.differing, differ)].into_iter().filter(|&(count, _)| count > 0);
        if let Some(line) = &self.last_line {
            self.note(&troubles.fold(line.clone(), |line, (count, verb)| format!("{line}; {count} {verb}")));
        } else if self.total > 1 && !self.flags.quiet {
            troubles
                .for_each(|(count, verb)| self.note(&format!("{count} of {} {verb}", counted(self.total, "input"))));
        }
        Ok(self.failed + self.differing == 0)
    }
}

/// By way of text, so that an `f32` keeps its short form.
pub fn to_json<T: serde::de::DeserializeOwned>(value: &impl serde::Serialize) -> serde_json::Result<T> {
    serde_json::from_str(&serde_json::to_string(value)?)
}

fn json_line(path: &str, outcome: &Outcome) -> String {
    let mut line = json!({
        "path": path,
        "status": outcome.status(),
        "outputs": outcome.outputs.iter().map(|output| output.shown()).collect::<Vec<_>>(),
        "warnings": &outcome.warnings[..],
        "error": outcome.problem,
    });
    if let Some(changes) = &outcome.changes {
        line["changes"] = changes.iter().map(|it| json!({"path": it.path.shown(), "effect": it.effect})).collect();
    }
    for (key, value) in &outcome.summary.fields {
        line[key] = value.clone();
    }
    printable_json(&line.to_string())
}

fn text(path: &str, outcome: &Outcome, verbose: bool) -> String {
    let outputs: Vec<_> = outcome.outputs.iter().map(|output| output.shown()).collect();
    let heading = match &outputs[..] {
        [] => path.to_owned(),
        [first, others @ ..] if !verbose && !others.is_empty() => {
            format!("{path} -> {first} and {}", counted(others.len(), "more file"))
        }
        all => format!("{path} -> {}", all.join(", ")),
    };
    let details = match outcome.changes.as_deref() {
        None => outcome.summary.lines.clone(),
        Some([]) => vec!["nothing would change".to_owned()],
        Some(changes) => changes.iter().map(Change::line).collect(),
    };
    let lines = [heading].into_iter().chain(details.iter().map(|line| format!("  {line}")));
    lines.map(|line| printable(&line)).collect::<Vec<_>>().join("\n")
}
