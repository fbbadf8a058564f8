//! The reference text that `--help` and the man pages show after a command's options. Each command that needs one has
//! a file of its name in this folder.

macro_rules! pages {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!($name, ".txt")))),*]
    };
}

const PAGES: &[(&str, &str)] = pages![
    "boundary",
    "bounds",
    "build",
    "check",
    "clip",
    "convert",
    "cook",
    "diff",
    "dump",
    "extract",
    "flip-yz",
    "gen-normals",
    "gen-tangents",
    "gen-uv",
    "info",
    "join",
    "make",
    "merge",
    "optimize",
    "pack",
    "pose",
    "preview",
    "prune",
    "quantize",
    "raycast",
    "rename",
    "run",
    "simplify",
    "skin",
    "textures",
    "transform",
    "weld",
];

/// The text for `command`, with each paragraph and list item on one line, which clap then wraps to the terminal. Lines
/// that are indented by four spaces stay as they are.
pub fn details(command: &str) -> Option<String> {
    let (_, page) = PAGES.iter().find(|(name, _)| *name == command)?;
    let mut text = String::new();
    let mut follows_gap = true;
    for line in page.lines() {
        if follows_gap || line.is_empty() || line.starts_with("- ") || line.starts_with("    ") {
            text.extend(["\n", line]);
        } else {
            text.extend([" ", line.trim_start()]);
        }
        follows_gap = line.is_empty();
    }
    Some(text)
}
