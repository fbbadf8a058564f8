//! Counts and sizes in words, for messages.

/// A count with its noun, such as "1 bone" or "3 vertices".
pub fn counted(count: usize, noun: &str) -> String {
    match noun.strip_suffix("ex") {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ices"),
        None if noun.ends_with("sh") || noun.ends_with('x') => format!("{count} {noun}es"),
        None => format!("{count} {noun}s"),
    }
}

/// A number of bytes as people read it, such as "1.5 GiB".
pub fn byte_size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    let tenths = (bytes as f64 / (1u64 << (10 * power)) as f64 * 10.0).round();
    format!("{} {}", tenths / 10.0, ["bytes", "KiB", "MiB", "GiB", "TiB"][power as usize])
}
