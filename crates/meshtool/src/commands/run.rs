//! `meshtool run`

use std::sync::Arc;

use super::{Command, Entry, Reads, Request, Shared, Style, Writes};
use crate::text::mistakes::{one_line, suggestion};

pub const ENTRY: Entry = Entry::of::<Run>(
    "run",
    Writes::Always,
    "Chain several commands as steps, reading and writing each file once",
    "meshtool run --step weld --step 'gen-normals --angle 40' --step optimize art/ --out-dir build",
)
.reading(Reads::UnlessMade);

#[derive(clap::Args)]
struct Run {
    /// A command with its own options, but no inputs or outputs (repeatable); `make` can only be first, and `preview` only last
    #[arg(long = "step", value_name = "COMMAND", required = true, value_parser = parse_step)]
    steps: Vec<Arc<dyn Command>>,
}

fn parse_step(text: &str) -> Result<Arc<dyn Command>, String> {
    let entries = || super::all().filter(|entry| entry.is_step && entry.name != ENTRY.name);
    let words = split(text)?;
    let name = words.first().map_or("", String::as_str);
    let Some(entry) = entries().find(|entry| entry.name == name) else {
        let names = Vec::from_iter(entries().map(|entry| entry.name));
        let hint = suggestion(name, names.iter().copied()).unwrap_or(format!("; the steps are {}", names.join(", ")));
        return Err(format!("'{name}' is no step{hint}"));
    };
    let parser = (entry.add_flags)(clap::Command::new(entry.name).disable_help_flag(true));
    let parsed = parser.try_get_matches_from(&words).and_then(|matches| (entry.parse)(&matches));
    let command = parsed.map_err(|error| one_line(&error))?;
    // Checked here, the error names this step, and in a project file its line.
    if let Some(flag) = command.request(&Shared::default())?.flag_for_closing {
        return Err(format!("{flag} is for `meshtool {name}` itself, and not for a step"));
    }
    Ok(command.into())
}

impl Command for Run {
    fn request(&self, shared: &Shared) -> Result<Request, String> {
        let mut whole = Request { lists_steps: true, ..Request::default() };
        for command in &self.steps {
            let request = command.request(shared)?;
            whole.steps.extend(request.steps);
            whole.format_rule = request.format_rule.or(whole.format_rule);
            if request.style != Style::Text {
                whole.style = request.style;
            }
        }
        Ok(whole)
    }
}

/// Splits a step into words as a POSIX shell does, except that it refuses to drop the backslashes of a Windows path.
fn split(step: &str) -> Result<Vec<String>, &'static str> {
    let words = shlex::split(step).ok_or("a quote is left open")?;
    let starts_a_name = |rest: &&str| rest.starts_with(|it: char| it.is_alphanumeric() || "._-".contains(it));
    let separators = |text: &str| text.split('\\').skip(1).filter(starts_a_name).count();
    let are_kept = separators(&words.join(" ")) >= separators(step);
    are_kept.then_some(words).ok_or("a backslash would be lost; write the path with slashes, or in quotes")
}

#[test]
fn backslashes_are_kept_in_quotes_and_escape_outside_them() {
    assert_eq!(split(r#"'a\b' "c\d" e\\f g\ h"#).unwrap(), [r"a\b", r"c\d", r"e\f", "g h"]);
    assert!(split(r"'a\b' ..\c").is_err());
}
