//! Writes to the terminal, where no name from a file may act as a control sequence.

use std::io::{self, IsTerminal, Write};

/// Writes to standard output, where a reader that has left is no error.
pub fn print(bytes: &[u8]) -> io::Result<()> {
    match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Writes a line to standard error.
pub fn note(line: &str) {
    // There is nowhere left to report a failure to write here.
    drop(io::stderr().write_all(format!("{line}\n").as_bytes()));
}

/// Characters that would move the cursor, start an escape code or reorder the line.
fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` as one line that a terminal only shows.
pub fn printable(text: &str) -> String {
    text.chars().map(|it| if is_unprintable(it) { it.escape_default().to_string() } else { it.to_string() }).collect()
}

/// The same JSON, with the unprintable characters that JSON allows escaped too.
pub fn printable_json(json: &str) -> String {
    json.chars().map(|it| if is_unprintable(it) { format!("\\u{:04x}", it as u32) } else { it.to_string() }).collect()
}

#[derive(Clone, Copy)]
pub enum Level {
    Error,
    Warning,
    Hint,
}

/// A line for standard error, with its label in colour where that is wanted.
pub fn labelled(level: Level, text: &str) -> String {
    let (label, color) = match level {
        Level::Error => ("error", 31),
        Level::Warning => ("warning", 33),
        Level::Hint => ("hint", 36),
    };
    let plain = std::env::var_os("NO_COLOR").is_some_and(|it| !it.is_empty())
        || std::env::var_os("TERM").is_some_and(|it| it == "dumb");
    if plain || !std::io::stderr().is_terminal() {
        format!("{label}: {}", printable(text))
    } else {
        format!("\x1b[1;{color}m{label}\x1b[0m: {}", printable(text))
    }
}

/// Rows as lines, with each column as wide as its widest cell. Numbers go to the right.
pub fn table(rows: &[Vec<String>]) -> Vec<String> {
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let cells = |column: usize| rows.iter().filter_map(move |row| row.get(column));
    let layout: Vec<(usize, bool)> = (0..rows.first().map_or(0, Vec::len))
        .map(|column| {
            let width = cells(column).map(|cell| cell.chars().count()).max().unwrap_or(0);
            (width, cells(column).skip(1).all(|cell| cell.parse::<f64>().is_ok()))
        })
        .collect();
    let line = |row: &Vec<String>| {
        let padded = row.iter().zip(&layout).map(|(cell, &(width, numeric))| {
            let gap = " ".repeat(width - cell.chars().count());
            if numeric { gap + cell } else { format!("{cell}{gap}") }
        });
        padded.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
