//! Tells what became of each input: results on standard output, and everything else on standard error.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use mesh_core::counted;
use serde_json::json;

use crate::commands::Verdict;
use crate::job::Outcome;
use crate::settings::{Destination, Settings};
use crate::terminal::{Level, labelled, printable, printable_json};

pub struct Reporter<'a> {
    settings: &'a Settings,
    bar: ProgressBar,
    total: usize,
    failed: usize,
    differing: usize,
    hinted: bool,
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
    pub fn new(settings: &'a Settings, total: usize) -> Self {
        // A bar would draw over what is typed into the terminal, or streamed to it.
        let shares_terminal =
            matches!(settings.destination, Destination::StandardOutput) || settings.input.inputs.contains(&"-".into());
        let shown = io::stderr().is_terminal() && !settings.report.quiet && !shares_terminal;
        let bar = if shown { progress_bar(total) } else { ProgressBar::hidden() };
        Self { settings, bar, total, failed: 0, differing: 0, hinted: false, closed: None }
    }

    pub fn progress(&self) -> Progress {
        Progress((self.total == 1 && !self.bar.is_hidden()).then(|| self.bar.clone()))
    }

    pub fn started(&self, path: &Path) {
        if !self.bar.is_hidden() {
            self.bar.set_message(printable(&path.to_string_lossy()));
        }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
    }

    /// Whether nobody reads the results, and nothing else comes of the run.
    pub fn is_pointless(&self) -> bool {
        self.closed.is_some() && matches!(self.settings.destination, Destination::Nowhere)
    }

    fn note(&self, line: &str) {
        // There is nowhere left to report a failure to write here.
        self.bar.suspend(|| drop(io::stderr().write_all(format!("{line}\n").as_bytes())));
    }

    fn result(&mut self, text: &str) {
        if matches!(self.settings.destination, Destination::StandardOutput | Destination::Device(_))
            && !self.settings.report.json
        {
            self.note(text);
        } else if self.closed.is_none() {
            self.closed = self.bar.suspend(|| io::stdout().write_all(format!("{text}\n").as_bytes())).err();
        }
    }

    pub fn report(&mut self, path: &Path, outcome: &Outcome, elapsed: Duration) {
        let (flags, path) = (&self.settings.report, path.to_string_lossy());
        // Under --strict, a warning is the cause of the error.
        for warning in outcome.warnings.iter().filter(|it| !flags.quiet || flags.denies(it.code.name())) {
            let text =
                format!("{} [{}]", located(&path, warning.place.as_deref(), &warning.message), warning.code.name());
            self.note(&labelled(Level::Warning, &text));
        }
        let has_results = outcome.problem.is_none() || matches!(outcome.summary.verdict, Verdict::Failed(_));
        if flags.json {
            self.result(&json_line(&path, outcome));
        } else if has_results && (!flags.quiet || outcome.outputs.is_empty()) {
            match outcome.summary.verbatim.as_deref() {
                Some("") => {}
                Some(verbatim) => self.result(verbatim.trim_end_matches('\n')),
                None => self.result(&text(&path, outcome, flags.verbose)),
            }
        }
        if let Some(problem) = &outcome.problem {
            self.failed += 1;
            self.note(&labelled(Level::Error, &located(&path, problem.place.as_deref(), &problem.message)));
        }
        self.differing += usize::from(outcome.status() == "differs");
        if flags.verbose {
            self.note(&printable(&format!("{path}: {:.1} ms", elapsed.as_secs_f64() * 1e3)));
        }
        if let Some(hint) = outcome.unmatched_space.as_ref().filter(|_| !flags.quiet && !self.hinted) {
            self.hinted = true;
            self.note(&labelled(Level::Hint, hint));
        }
    }

    /// Reports a failure of the whole run, and returns false.
    pub fn abort(&self, message: &str) -> bool {
        self.bar.finish_and_clear();
        self.note(&labelled(Level::Error, message));
        false
    }

    /// Returns whether all went well.
    pub fn finish(self) -> bool {
        self.bar.finish_and_clear();
        if let Some(error) = self.closed.as_ref().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            return self.abort(&format!("standard output cannot be written: {error}"));
        }
        if self.total > 1 && self.failed > 0 && !self.settings.report.quiet {
            self.note(&format!("{} of {} failed", self.failed, counted(self.total, "input")));
        }
        if self.total > 1 && self.differing > 0 && !self.settings.report.quiet {
            let verb = if self.differing == 1 { "differs" } else { "differ" };
            self.note(&format!("{} of {} {verb}", self.differing, counted(self.total, "input")));
        }
        self.failed + self.differing == 0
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
        "outputs": outcome.outputs.iter().map(|output| output.to_string_lossy()).collect::<Vec<_>>(),
        "warnings": &outcome.warnings[..],
        "error": outcome.problem,
    });
    for (key, value) in &outcome.summary.fields {
        line[key] = value.clone();
    }
    printable_json(&line.to_string())
}

fn text(path: &str, outcome: &Outcome, verbose: bool) -> String {
    let outputs: Vec<_> = outcome.outputs.iter().map(|output| output.to_string_lossy()).collect();
    let heading = match &outputs[..] {
        [] => path.to_owned(),
        [first, others @ ..] if !verbose && !others.is_empty() => {
            format!("{path} -> {first} and {}", counted(others.len(), "more file"))
        }
        all => format!("{path} -> {}", all.join(", ")),
    };
    let lines = [heading].into_iter().chain(outcome.summary.lines.iter().map(|line| format!("  {line}")));
    lines.map(|line| printable(&line)).collect::<Vec<_>>().join("\n")
}
