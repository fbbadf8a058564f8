//! Runs the job array of the manual on a real Slurm, kills and requeues one of its tasks, and compares the results with
//! those of one run.
//!
//! Slurm's daemons listen on every address. So they get a network of their own, with only a loopback device, and a
//! process namespace that ends them all when this program does.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::judges;
use crate::shell::{self, command};

const OBJECTS: usize = 60;
const SHARDS: usize = 3;
/// The first task is killed once it has reported this many objects.
const DONE_BEFORE_KILL: usize = 5;
const PATIENCE: Duration = Duration::from_secs(600);

const PROJECT: &str = "[[rule]]\ninputs = 'objects'\nsteps = 'cook --shape decompose'\nout-dir = 'out'\n";

pub fn run() -> Result<()> {
    ensure!(shell::output(&mut command("id", &["-u"]))?.trim() == "0", "slurmd needs root");
    judges::install_programs(&[
        ("slurmctld", "slurmctld"),
        ("slurmd", "slurmd"),
        ("sbatch", "slurm-client"),
        ("munged", "munge"),
        ("ip", "iproute2"),
    ])?;
    // With the examples, the features are those of the tests, whose build is likely to be there already.
    shell::run(&mut command("cargo", &["build", "--locked", "--workspace", "--bin", "meshtool", "--examples"]))?;
    let mut unshare = command("unshare", &["--net", "--pid", "--mount-proc", "--kill-child"]);
    shell::run(unshare.arg(std::env::current_exe()?).args(["slurm", "--isolated"]))
}

pub fn run_isolated() -> Result<()> {
    ensure!(std::process::id() == 1, "run `cargo xtask slurm` without options");
    let folder = shell::target().join("slurm");
    shell::make_empty_folder(&folder)?;
    let [alone, array] = ["alone", "array"].map(|name| folder.join(name));
    make_project(&alone)?;
    shell::copy(&alone, &array)?;
    let expected = shell::output(command(shell::debug_binary(), &["build", "--json", "-q"]).current_dir(&alone))?;

    let cluster = Cluster::start(&folder, &array)?;
    fs::write(array.join("cook.sbatch"), script_of_manual()?)?;
    let job = cluster.run("sbatch", &["--parsable", "cook.sbatch"])?;
    let task = format!("{}_1", job.trim());
    let report_of = |shard: usize| fs::read_to_string(array.join(format!("report-{shard}.jsonl"))).unwrap_or_default();
    wait_for("the first objects", || Ok(report_of(1).matches('\n').count() >= DONE_BEFORE_KILL))?;
    let running = cluster.run("squeue", &["--noheader", "--array", "--states=RUNNING"])?.lines().count();
    cluster.run("scancel", &["--signal=KILL", &task])?;
    wait_for("the task to die", || Ok(cluster.run("squeue", &["--noheader", "--jobs", &task])?.is_empty()))?;
    let finished = stamps_of_outputs(&report_of(1), &array)?;

    cluster.run("scontrol", &["requeue", &task])?;
    // Slurm holds a requeued task back for two minutes.
    cluster.run("scontrol", &["update", &format!("JobId={task}"), "StartTime=now"])?;
    wait_for("the array to end", || Ok(cluster.run("squeue", &["--noheader"])?.is_empty()))?;

    let redone = lines_of(&report_of(1)).filter(|line| line["built"] == true).count();
    let after = stamps_of_outputs(&report_of(1), &array)?;
    ensure!(redone > 0, "the task had finished before it was killed");
    ensure!(finished.iter().all(|(path, stamp)| after.get(path) == Some(stamp)), "a finished object was cooked again");
    ensure!(running > 1, "the tasks did not run at the same time");
    for shard in 1..=SHARDS {
        let log = fs::read_to_string(array.join(format!("log-{shard}.txt")))?;
        ensure!(!log.contains("waiting for another build"), "shard {shard} waited for another");
    }
    ensure!(contents(&array.join("out"))? == contents(&alone.join("out"))?, "the outputs differ from those of one run");
    let joined = shell::output(command("sh", &["-c", "sort report-*.jsonl"]).current_dir(&array))?;
    let outcomes = outcomes_in(&joined);
    ensure!(
        outcomes.len() == OBJECTS && outcomes == outcomes_in(&expected),
        "the joined report differs from one run's"
    );
    println!(
        "{SHARDS} tasks cooked {OBJECTS} objects as one run does. The one that was killed had reported {} of its {}, and \
         cooked {redone} after it was requeued.",
        finished.len(),
        after.len()
    );
    Ok(())
}

/// Objects that each take a moment to cook, and all differ.
fn make_project(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("meshtool.toml"), PROJECT)?;
    let kettle = shell::workspace().join("testdata/showcase/kettle.glb");
    for number in 0..OBJECTS {
        let (scale, output) = (format!("1,{},1", 1.0 + number as f64 / 100.0), format!("objects/{number:02}.glb"));
        let mut meshtool = command(shell::debug_binary(), &["transform", "-q", "--scale", &scale, "-o", &output]);
        shell::run(meshtool.arg(&kettle).current_dir(folder))?;
    }
    Ok(())
}

fn script_of_manual() -> Result<String> {
    let page = fs::read_to_string(shell::workspace().join("docs/pipelines.md"))?;
    let script =
        page.split("```").find_map(|block| block.strip_prefix("sbatch\n")).context("the manual has no script")?;
    Ok(script.replace("100", &SHARDS.to_string()))
}

/// The whole lines of a report.
fn lines_of(report: &str) -> impl Iterator<Item = Value> {
    report.lines().filter_map(|line| serde_json::from_str(line).ok())
}

/// What a report says of each object, whether it was cooked in that run or before, in order.
fn outcomes_in(report: &str) -> Vec<[String; 4]> {
    let outcome = |line: Value| ["path", "status", "outputs", "warnings"].map(|key| line[key].to_string());
    let mut outcomes = Vec::from_iter(lines_of(report).map(outcome));
    outcomes.sort();
    outcomes
}

/// When each output in a report was written.
fn stamps_of_outputs(report: &str, folder: &Path) -> Result<BTreeMap<PathBuf, SystemTime>> {
    let mut stamps = BTreeMap::new();
    for line in lines_of(report) {
        let path = folder.join(line["outputs"][0].as_str().with_context(|| format!("there is no output in {line}"))?);
        stamps.insert(path.clone(), path.metadata()?.modified()?);
    }
    Ok(stamps)
}

fn contents(folder: &Path) -> Result<Vec<(Vec<u8>, PathBuf)>> {
    shell::files_under(folder)?.into_iter().map(|file| Ok((fs::read(folder.join(&file))?, file))).collect()
}

fn wait_for(what: &str, is_done: impl Fn() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !is_done()? {
        ensure!(start.elapsed() < PATIENCE, "gave up waiting for {what}; the logs are in target/slurm");
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

/// A controller and one node, which claims two processors for each task.
struct Cluster {
    configuration: PathBuf,
    working_folder: PathBuf,
    daemons: Vec<Child>,
    /// For sockets, whose paths must be short.
    state: tempfile::TempDir,
}

impl Cluster {
    fn start(logs: &Path, working_folder: &Path) -> Result<Self> {
        shell::run(&mut command("ip", &["link", "set", "lo", "up"]))?;
        // The C library resolves no address on a machine whose only one is 127.0.0.1.
        shell::run(&mut command("ip", &["address", "add", "127.0.0.2/8", "dev", "lo"]))?;
        let (configuration, working_folder) = (logs.join("slurm.conf"), working_folder.to_owned());
        let mut cluster = Self { configuration, working_folder, daemons: Vec::new(), state: tempfile::tempdir()? };
        let (state, logs) = (cluster.state.path().display().to_string(), logs.display());
        let host = shell::output(&mut command("hostname", &["--short"]))?;
        let settings = [
            format!("ClusterName=meshtool\nSlurmctldHost={}(127.0.0.1)", host.trim()),
            format!("AuthInfo=socket={state}/munge\nStateSaveLocation={state}\nSlurmdSpoolDir={state}/node"),
            format!("SlurmctldPidFile={state}/controller.pid\nSlurmdPidFile={state}/node.pid"),
            format!("SlurmctldLogFile={logs}/controller.log\nSlurmdLogFile={logs}/node.log"),
            "ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none\nMailProg=/bin/true".to_owned(),
            "SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\nSlurmdParameters=config_overrides".to_owned(),
            "SchedulerParameters=sched_interval=2".to_owned(),
            format!("NodeName=node NodeAddr=127.0.0.1 CPUs={}", 2 * SHARDS),
            "PartitionName=all Nodes=node Default=YES\n".to_owned(),
        ];
        fs::write(&cluster.configuration, settings.join("\n"))?;

        cluster.run("mungekey", &["--create", &format!("--keyfile={state}/key")])?;
        let files = [("key-file", "key"), ("socket", "munge"), ("pid-file", "munge.pid"), ("seed-file", "seed")];
        let files = files.map(|(option, name)| format!("--{option}={state}/{name}"));
        cluster.spawn("munged", &[&["--foreground", "--force"][..], &files.each_ref().map(String::as_str)].concat())?;
        wait_for("munged", || Ok(cluster.state.path().join("munge").exists()))?;
        cluster.spawn("slurmctld", &["-D"])?;
        cluster.spawn("slurmd", &["-D", "-N", "node"])?;
        wait_for("the node", || Ok(cluster.run("sinfo", &["--noheader", "--format=%t"])?.trim() == "idle"))?;
        Ok(cluster)
    }

    fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = command(program, arguments);
        let path = format!("{}:{}", shell::target().join("debug").display(), std::env::var("PATH").unwrap_or_default());
        command.env("SLURM_CONF", &self.configuration).env("PATH", path).current_dir(&self.working_folder);
        command
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Result<String> {
        shell::output(&mut self.command(program, arguments))
    }

    fn spawn(&mut self, program: &str, arguments: &[&str]) -> Result<()> {
        let daemon = self.command(program, arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        self.daemons.push(daemon.with_context(|| format!("{program} cannot be started"))?);
        Ok(())
    }
}

impl Drop for Cluster {
    /// Before their folder is removed.
    fn drop(&mut self) {
        for daemon in &mut self.daemons {
            drop(daemon.kill().and_then(|()| daemon.wait()));
        }
    }
}
