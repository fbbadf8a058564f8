//! Times whole processes.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};

use crate::shell;

#[derive(Clone, Copy, Default)]
pub struct Measure {
    pub seconds: f64,
    /// `None` for a call within a process.
    pub peak_mebibytes: Option<f64>,
}

impl Measure {
    pub fn of_call(seconds: f64) -> Self {
        Self { seconds, peak_mebibytes: None }
    }

    /// One after the other.
    pub fn then(self, other: Self) -> Self {
        let peak_mebibytes = self.peak_mebibytes.into_iter().chain(other.peak_mebibytes).reduce(f64::max);
        Self { seconds: self.seconds + other.seconds, peak_mebibytes }
    }
}

/// Runs command lines in the folder of the inputs.
pub struct Runner {
    pub folder: PathBuf,
    /// Of the peers that come from npm.
    pub node_programs: PathBuf,
}

impl Runner {
    /// `line` is split as a shell would.
    pub fn command(&self, line: &str) -> Result<Command> {
        let words = shlex::split(line).context("a quote is left open")?;
        let program = match words[0].as_str() {
            "meshtool" | "xtask" => shell::target().join("release").join(&words[0]),
            "gltf-transform" => self.node_programs.join(&words[0]),
            other => other.into(),
        };
        let mut command = Command::new(program);
        command.args(&words[1..]).current_dir(&self.folder);
        Ok(command)
    }

    /// Runs meshtool, untimed, and returns what it prints.
    pub fn meshtool(&self, arguments: &str) -> Result<String> {
        shell::output(&mut self.command(&format!("meshtool {arguments} -q"))?)
    }

    /// The `out` folder is emptied first.
    fn time(&self, command: &mut Command) -> Result<f64> {
        let out = self.folder.join("out");
        if out.exists() {
            std::fs::remove_dir_all(&out)?;
        }
        std::fs::create_dir(&out)?;
        let start = Instant::now();
        shell::run(command.stdout(Stdio::null()))?;
        Ok(start.elapsed().as_secs_f64())
    }

    /// One run, under GNU time.
    pub fn once(&self, line: &str) -> Result<Measure> {
        let (inner, log) = (self.command(line)?, self.folder.join("peak.txt"));
        let mut command = Command::new("time");
        command.args(["--format=%M", "--output"]).arg(&log).arg(inner.get_program()).args(inner.get_args());
        let seconds = self.time(command.current_dir(&self.folder))?;
        let kibibytes: f64 = std::fs::read_to_string(log)?.trim().parse().context("GNU time is needed")?;
        Ok(Measure { seconds, peak_mebibytes: Some(kibibytes / 1024.0) })
    }

    /// The median time and the peak memory of each line. The lines take turns, so that noise hits all alike.
    pub fn side_by_side(&self, lines: &[String]) -> Result<Vec<Measure>> {
        const ROUNDS: usize = 3;
        /// Noise evens out within a run this long, so there is no second one.
        const LONG: f64 = 5.0;
        let first = lines.iter().map(|line| self.once(line)).collect::<Result<Vec<_>>>()?;
        let mut times = vec![Vec::new(); lines.len()];
        for _ in 0..ROUNDS {
            for ((line, first), times) in lines.iter().zip(&first).zip(&mut times).filter(|it| it.0.1.seconds < LONG) {
                // The run after a large one pays for the kernel taking back that one's memory. Brief runs would feel it.
                let (warm_ups, runs) =
                    if first.seconds < 1.0 { (1, ((0.2 / first.seconds) as usize).clamp(1, 9)) } else { (0, 1) };
                let round = (0..warm_ups + runs).map(|_| self.time(&mut self.command(line)?));
                times.extend(&round.collect::<Result<Vec<_>>>()?[warm_ups..]);
            }
        }
        let median = |(first, mut times): (Measure, Vec<f64>)| {
            times.sort_by(f64::total_cmp);
            Measure { seconds: times.get(times.len() / 2).copied().unwrap_or(first.seconds), ..first }
        };
        Ok(first.into_iter().zip(times).map(median).collect())
    }

    /// meshtool on one thread and on two, and a peer. The outputs of the run on two threads are left in `out`, unless
    /// there is a peer.
    pub fn compare(&self, arguments: &str, peer: Option<&str>) -> Result<(Ours, Option<Measure>)> {
        let ours = [1, 2].map(|threads| format!("meshtool {arguments} -q -j {threads}"));
        let measures = self.side_by_side(&Vec::from_iter(ours.into_iter().chain(peer.map(str::to_owned))))?;
        Ok((Ours { two_threads: measures[1], one_thread: Some(measures[0].seconds) }, measures.get(2).copied()))
    }

    pub fn ours(&self, arguments: &str) -> Result<Ours> {
        Ok(self.compare(arguments, None)?.0)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Ours {
    pub two_threads: Measure,
    /// Seconds; `None` for work that has no threads.
    pub one_thread: Option<f64>,
}

impl Ours {
    pub fn then(self, other: Self) -> Self {
        let one_thread = self.one_thread.into_iter().chain(other.one_thread).reduce(|a, b| a + b);
        Self { two_threads: self.two_threads.then(other.two_threads), one_thread }
    }
}

/// A folder of `MESHTOOL_CORPUS`, if that is set.
pub fn corpus(folder: &str) -> Result<Option<PathBuf>> {
    let corpus = std::env::var_os("MESHTOOL_CORPUS");
    if corpus.is_none() {
        eprintln!("MESHTOOL_CORPUS is not set, so the rows on its '{folder}' models are left out.");
    }
    Ok(corpus.map(|corpus| std::path::absolute(Path::new(&corpus).join(folder))).transpose()?)
}
