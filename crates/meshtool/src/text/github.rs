//! Annotations for GitHub Actions.

use std::path::Path;

use mesh_pipeline::files::PathText;

use super::terminal::printable;

/// One workflow command, whose `level` is "warning" or "error". GitHub's log shows the message alone,
/// so that names the file and the title too.
pub fn annotation(level: &str, path: &Path, title: &str, message: &str) -> String {
    let path = path.strip_prefix(".").unwrap_or(path).shown();
    let file = escape_property(&path);
    let message = escape(&format!("{path}: {title}: {message}"));
    format!("::{level} file={file},title={title}::{message}\n")
}

fn escape(data: &str) -> String {
    printable(&data.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn escape_property(value: &str) -> String {
    escape(value).replace(':', "%3A").replace(',', "%2C")
}
