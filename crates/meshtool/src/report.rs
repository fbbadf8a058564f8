//! Tells what became of each input: results on standard output, and everything else on standard error.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use mesh_core::counted;
use mesh_pipeline::batch::{Depfile, Observer, Progress};
use mesh_pipeline::files::{Change, Effect, PathText};
use mesh_pipeline::{Destination, ErrorKind, Hint, Outcome, Status, Verdict, Warning};
use serde_json::json;

use crate::commands::Style;
use crate::flags::ReportFlags;
use crate::invocation::Invocation;
use crate::text::github;
use crate::text::terminal::{self, Level, labelled, printable, printable_json};
use crate::text::wording::Dialect;

/// The steps of the bar of a single long task.
const BAR_STEPS: u64 = 1000;
const SPINNER_TICK: Duration = Duration::from_millis(100);

pub struct Reporter<'a> {
    flags: &'a ReportFlags,
    dialect: Dialect,
    pub style: Style,
    /// Gets a rule for each input, and is written if all pass.
    pub depfile: Option<Depfile>,
    /// What a command has to say about all its inputs together.
    pub summary: Vec<String>,
    /// The line to end the run with, in place of a count of the failures alone.
    pub last_line: Option<String>,
    /// Whether the run writes files, and so must go on even if nobody reads its results.
    writes: bool,
    /// Whether standard output is taken by an output file.
    streams: bool,
    /// Whether a bar would draw over what is typed into the terminal, or streamed to it.
    shares_terminal: bool,
    bar: ProgressBar,
    total: usize,
    failed: usize,
    differing: usize,
    /// Printed at the end, each once.
    hints: Vec<BatchHint>,
    /// Why standard output takes no more.
    closed: Option<io::Error>,
}

fn bar_style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are valid").progress_chars("=> ")
}

impl<'a> Reporter<'a> {
    pub fn new(flags: &'a ReportFlags, dialect: Dialect, writes: bool) -> Self {
        Self {
            flags,
            dialect,
            style: Style::Text,
            depfile: None,
            summary: Vec::new(),
            last_line: None,
            writes,
            streams: false,
            shares_terminal: false,
            bar: ProgressBar::hidden(),
            total: 0,
            failed: 0,
            differing: 0,
            hints: Vec::new(),
            closed: None,
        }
    }

    pub fn for_invocation(invocation: &'a Invocation) -> Result<Self> {
        let output = &invocation.pipeline.output;
        let writes = output.destination != Destination::Nowhere && !output.check_only;
        let reads_terminal = invocation.input.inputs.contains(&"-".into());
        Ok(Self {
            style: invocation.style,
            depfile: if writes { invocation.depfile.depfile(None)? } else { None },
            streams: output.destination.is_stream(),
            shares_terminal: reads_terminal || output.destination == Destination::StandardOutput,
            ..Self::new(&invocation.report, Dialect::Flags, writes)
        })
    }

    pub fn has_failures(&self) -> bool {
        self.failed > 0
    }

    fn note(&self, line: &str) {
        self.bar.suspend(|| terminal::note(line));
    }

    fn print_result(&mut self, text: &str) {
        if self.streams && !self.flags.json {
            self.note(text);
        } else if self.closed.is_none() {
            self.closed = self.bar.suspend(|| writeln!(io::stdout().lock(), "{text}")).err();
        }
    }

    /// Prints the warnings, the result and the error of one input.
    pub fn print(&mut self, input: &Path, outcome: &Outcome) {
        let path = input.shown();
        // The warnings that fail an input are its error, so even --quiet shows them.
        let is_strict_failure = outcome.error.as_ref().is_some_and(|error| error.kind == ErrorKind::Strict);
        for warning in outcome.warnings.iter() {
            if !self.flags.quiet || (is_strict_failure && !self.flags.policy().allows(warning.code.name())) {
                let text = format!("{path}: {} [{}]", self.dialect.located_warning(warning), warning.code.name());
                self.note(&labelled(Level::Warning, &text));
            }
        }
        if self.flags.json {
            self.print_result(&self.json_line(&path, outcome));
        } else {
            self.print_text(input, outcome);
        }
        if let Some(error) = &outcome.error {
            self.failed += 1;
            self.note(&labelled(Level::Error, &format!("{path}: {}", self.dialect.located_error(error))));
        }
        self.differing += usize::from(outcome.status() == Status::Differs);
    }

    fn print_text(&mut self, input: &Path, outcome: &Outcome) {
        let mut verbatim = Vec::from_iter(outcome.summary.verbatim.iter().flatten().map(String::as_str));
        let annotation;
        let is_verdict = matches!(outcome.summary.verdict, Verdict::Failed(_) | Verdict::Incomplete(_));
        match &outcome.error {
            Some(error) if !is_verdict && self.style == Style::Github => {
                annotation = github::annotation("error", input, error.kind.code(), &self.dialect.located_error(error));
                verbatim.push(&annotation);
            }
            Some(_) if !is_verdict => return,
            _ if self.flags.quiet && !outcome.outputs.is_empty() && outcome.status() != Status::Differs => return,
            _ if outcome.summary.verbatim.is_none() => {
                return self.print_result(&heading_and_lines(&input.shown(), outcome, self.flags.verbose));
            }
            _ => {}
        }
        for piece in verbatim.into_iter().filter(|piece| !piece.is_empty()) {
            self.print_result(piece.trim_end_matches('\n'));
        }
    }

    fn json_line(&self, path: &str, outcome: &Outcome) -> String {
        let warning = |warning: &Warning| json!({"code": warning.code, "message": self.dialect.warning(warning), "place": warning.place});
        let error = outcome.error.as_ref().map(
            |error| json!({"code": error.kind.code(), "message": self.dialect.error(error), "place": error.place}),
        );
        let mut line = json!({
            "path": path,
            "status": outcome.status(),
            "outputs": Vec::from_iter(outcome.outputs.iter().map(|output| output.shown())),
            "warnings": Vec::from_iter(outcome.warnings.iter().map(warning)),
            "error": error,
        });
        if let Some(changes) = &outcome.changes {
            line["changes"] =
                changes.iter().map(|change| json!({"path": change.path.shown(), "effect": change.effect})).collect();
        }
        for (key, value) in &outcome.summary.fields {
            line[key] = value.clone();
        }
        if !outcome.hints.is_empty() {
            let hint = |hint: &Hint| json!({"code": hint.kind, "message": self.dialect.hint(hint), "place": hint.place.as_deref().unwrap_or(path)});
            line["hints"] = outcome.hints.iter().map(hint).collect();
        }
        if let Some(offset) = outcome.offset {
            line["offset"] = json!(offset.to_array());
        }
        printable_json(&line.to_string())
    }

    /// Ends the run, and returns whether every input passed.
    pub fn finish(mut self) -> Result<bool> {
        self.bar.finish_and_clear();
        if let Some(error) = self.closed.take().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            return Err(error).context("standard output cannot be written");
        }
        if !self.flags.quiet {
            for BatchHint { text, first, others } in std::mem::take(&mut self.hints) {
                let inputs = if others == 0 { first } else { format!("{first} and {others} more") };
                self.note(&labelled(Level::Hint, &printable(&format!("{inputs}: {text}"))));
            }
            for line in &self.summary {
                self.note(&printable(line));
            }
        }
        let differ = if self.differing == 1 { "differs" } else { "differ" };
        let troubles = [(self.failed, "failed"), (self.differing, differ)].into_iter().filter(|&(count, _)| count > 0);
        if let Some(mut line) = self.last_line.take() {
            for (count, verb) in troubles {
                line += &format!("; {count} {verb}");
            }
            self.note(&line);
        } else if self.total > 1 && !self.flags.quiet {
            for (count, verb) in troubles {
                self.note(&format!("{count} of {} {verb}", counted(self.total, "input")));
            }
        }
        let passed = self.failed + self.differing == 0;
        if passed && let Some(depfile) = self.depfile {
            depfile.write()?;
        }
        Ok(passed)
    }
}

/// One hint, with the inputs that got it.
struct BatchHint {
    text: String,
    first: String,
    /// How many further inputs got it.
    others: usize,
}

impl Observer for Reporter<'_> {
    fn begin(&mut self, total: usize) -> Progress {
        self.total = total;
        if total == 0 || self.flags.quiet || self.shares_terminal || !io::stderr().is_terminal() {
            return Box::new(|_| {});
        }
        let template = match total {
            1 => "{spinner} {elapsed} {wide_msg}",
            _ => "{spinner} [{bar:30}] {pos}/{len} {elapsed} {wide_msg}",
        };
        self.bar = ProgressBar::new(total as u64).with_style(bar_style(template));
        self.bar.enable_steady_tick(SPINNER_TICK);
        // In a batch the bar counts the inputs. For one input, a long step may show how far it is.
        let bar = self.bar.clone();
        Box::new(move |fraction| {
            if total == 1 {
                bar.set_style(bar_style("{spinner} [{bar:30}] {percent}% {elapsed} {wide_msg}"));
                bar.set_length(BAR_STEPS);
                bar.set_position((fraction * BAR_STEPS as f64) as u64);
            }
        })
    }

    fn task_started(&mut self, input: &Path) {
        if !self.bar.is_hidden() {
            self.bar.set_message(printable(&input.shown()));
        }
    }

    fn task_ended(&mut self) {
        self.bar.inc(1);
    }

    fn report(&mut self, input: &Path, outcome: &Outcome, elapsed: Duration) {
        self.print(input, outcome);
        if self.flags.verbose {
            self.note(&printable(&format!("{}: {:.1} ms", input.shown(), elapsed.as_secs_f64() * 1e3)));
        }
        for hint in &outcome.hints {
            let text = self.dialect.hint(hint);
            match self.hints.iter_mut().find(|known| known.text == text) {
                Some(known) => known.others += 1,
                None => {
                    let first = hint.place.clone().unwrap_or_else(|| input.shown().into_owned());
                    self.hints.push(BatchHint { text, first, others: 0 });
                }
            }
        }
        if let Some(depfile) = &mut self.depfile {
            depfile.add(outcome);
        }
    }

    fn is_cancelled(&self) -> bool {
        self.closed.is_some() && !self.writes
    }
}

fn heading_and_lines(path: &str, outcome: &Outcome, verbose: bool) -> String {
    let outputs: Vec<_> = outcome.outputs.iter().map(|output| output.shown()).collect();
    let mut text = printable(&match &outputs[..] {
        [] => path.to_owned(),
        [first, others @ ..] if !verbose && !others.is_empty() => {
            format!("{path} -> {first} and {}", counted(others.len(), "more file"))
        }
        all => format!("{path} -> {}", all.join(", ")),
    });
    let mut lines = match outcome.changes.as_deref() {
        None => outcome.summary.lines.clone(),
        Some([]) => vec!["nothing would change".to_owned()],
        Some(changes) => changes.iter().map(change_line).collect(),
    };
    if let (Some(offset), None) = (outcome.offset, &outcome.changes) {
        let [x, y, z] = offset.to_array();
        lines.push(format!("recentred; add the offset {x},{y},{z} to put it back in its place"));
    }
    for line in lines {
        text += &format!("\n  {}", printable(&line));
    }
    text
}

fn change_line(change: &Change) -> String {
    let verb = match change.effect {
        Effect::Created => "be created",
        Effect::Changed => "change",
        Effect::Removed => "be removed",
    };
    format!("'{}' would {verb}", change.path.shown())
}
