//! Helps with mistakes in what a user typed.

/// How alike a known name must be to a typed one, from 0 to 1, to be suggested.
const LEAST_SIMILARITY: f64 = 0.5;

/// One of clap's errors on one line, without the usage.
pub fn one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let lines = text.lines().take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    let lines = lines.map(|line| line.trim().trim_start_matches("error: ")).filter(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join("; ").replace(":; ", ": ")
}

/// "; did you mean 'x'?" for the one of `known` that is most like `typed`, if any is near.
pub fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let similarity = |name: &str| strsim::normalized_damerau_levenshtein(&typed.to_lowercase(), &name.to_lowercase());
    let (similarity, best) =
        known.into_iter().map(|name| (similarity(name), name)).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (similarity >= LEAST_SIMILARITY).then(|| format!("; did you mean '{best}'?"))
}
