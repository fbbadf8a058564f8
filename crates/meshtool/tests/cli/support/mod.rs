//! A scratch folder to run the binary in, and readers of what it leaves there.

pub mod atlas;
pub mod contents;
pub mod corpus;
mod gltf_builder;
pub mod judges;
pub mod poses;
pub mod rays;
pub mod rigs;
pub mod viewer;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mesh_core::{Scene, Warnings};
use mesh_io::{Assets, Format, ReadOptions, Source};
use serde_json::Value;

pub use gltf_builder::Builder;

pub const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

pub fn testdata() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata").canonicalize().unwrap()
}

/// The files under `folder` with one of `extensions`, or all of them, in order.
pub fn files(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let wanted =
        |path: &PathBuf| extensions.is_empty() || extensions.iter().any(|it| path.extension() == Some(it.as_ref()));
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).filter(wanted).collect()
}

pub struct Run {
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Run {
    pub fn text(&self) -> String {
        String::from_utf8(self.stdout.clone()).unwrap()
    }

    pub fn lines(&self) -> Vec<Value> {
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Holds a copy of `testdata`.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        for file in files(&testdata(), &[]) {
            scratch.write(file.strip_prefix(testdata()).unwrap(), std::fs::read(&file).unwrap());
        }
        scratch
    }

    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let scratch = Self::new();
        scratch.write(name, contents);
        scratch
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        std::fs::read(self.path(&name)).unwrap_or_else(|error| panic!("{}: {error}", name.as_ref().display()))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The names of the files under `folder`.
    pub fn listing(&self, folder: &str) -> Vec<String> {
        let name = |file: PathBuf| file.strip_prefix(self.path(folder)).unwrap().to_string_lossy().replace('\\', "/");
        files(&self.path(folder), &[]).into_iter().map(name).collect()
    }

    /// `line` is split at spaces, except within single quotes.
    pub fn command(&self, line: &str) -> Command {
        let words = line
            .split('\'')
            .enumerate()
            .flat_map(|(at, part)| if at % 2 == 1 { vec![part] } else { part.split_whitespace().collect() });
        let mut command = Command::new(env!("CARGO_BIN_EXE_meshtool"));
        command.args(words).current_dir(self.0.path());
        command
    }

    pub fn pipe(&self, line: &str, input: &[u8]) -> Run {
        let mut child =
            self.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(!stderr.contains("panicked"), "{line}: {stderr}");
        Run {
            code: output.status.code().unwrap_or_else(|| panic!("{line} was killed: {stderr}")),
            stdout: output.stdout,
            stderr,
        }
    }

    pub fn run(&self, line: &str) -> Run {
        self.pipe(line, &[])
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Run {
        let run = self.run(line);
        assert_eq!(run.code, 0, "{line}: {}", run.stderr);
        run
    }

    /// The JSON line of a run on one input that succeeds.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.ok(&format!("{line} --json")).lines().remove(0)
    }

    /// The codes of that run's warnings.
    #[track_caller]
    pub fn warnings(&self, line: &str) -> Vec<String> {
        self.json(line)["warnings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["code"].as_str().unwrap().to_owned())
            .collect()
    }

    /// "code | place | message" of a run on one input that fails.
    #[track_caller]
    pub fn error(&self, line: &str) -> String {
        let run = self.run(&format!("{line} --json"));
        assert_eq!(run.code, 1, "{line}: {}", run.stderr);
        let error = &run.lines()[0]["error"];
        ["code", "place", "message"].map(|key| error[key].as_str().unwrap_or("-")).join(" | ")
    }

    /// The commands as the help lists them.
    pub fn commands(&self) -> Vec<String> {
        let help = self.ok("help").text();
        let entries = help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let commands = Vec::from_iter(entries.filter(|word| word.starts_with(char::is_alphabetic)).map(str::to_owned));
        assert!(commands.iter().any(|command| command == "convert"), "{help}");
        commands
    }

    /// The document of a `.gltf` or `.glb`.
    pub fn document(&self, name: impl AsRef<Path>) -> Value {
        let bytes = self.read(name);
        serde_json::from_slice(&gltf::Glb::from_slice(&bytes).map_or(bytes[..].into(), |glb| glb.json)).unwrap()
    }

    pub fn scene(&self, name: impl AsRef<Path>) -> Scene {
        let path = self.path(name);
        let (source, assets) = (Source::open(&path).unwrap(), Assets::new(&path, Default::default()));
        Format::detect(&source, &path)
            .unwrap()
            .read(&source, &assets, &ReadOptions::default(), &mut Warnings::default())
            .unwrap()
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

pub fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

/// The `key` of each item of an array.
pub fn column<'a>(array: &'a Value, key: &str) -> Vec<&'a Value> {
    array.as_array().unwrap().iter().map(|item| &item[key]).collect()
}
