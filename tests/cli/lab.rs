//! Scratch directories, the real binary, and the real DuckDB.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::Arc,
    time::{Duration, Instant},
};

use gamesweep_schemas::{Manifest, StageRecord, layout};
use serde_json::Value;

pub const GAMESWEEP: &str = env!("CARGO_BIN_EXE_gamesweep");

/// An empty directory in which commands run.
pub struct Lab(Arc<tempfile::TempDir>);

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}; is this `tests/run`?"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// Asserts the exit status, and that the output mentions each phrase.
    #[track_caller]
    pub fn is(self, code: i32, phrases: &[&str]) -> Self {
        let missing = phrases
            .iter()
            .find(|phrase| !self.stdout.contains(*phrase) && !self.stderr.contains(*phrase));
        assert!(
            self.code == Some(code) && missing.is_none(),
            "wanted exit {code} and {missing:?}, got {:?}:\n{}\n{}",
            self.code,
            self.stdout,
            self.stderr
        );
        self
    }
}

impl Lab {
    pub fn new() -> Self {
        Self(Arc::new(tempfile::tempdir().unwrap()))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.0.path()).stdin(Stdio::null());
        command.env("XDG_STATE_HOME", self.path("state"));
        command
    }

    pub fn gamesweep(&self, arguments: &[&str]) -> Output {
        Output::of(&mut self.program(GAMESWEEP, arguments))
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        self.gamesweep(arguments).is(0, &[]).stdout
    }

    pub fn start(&self, arguments: &[&str]) -> Process {
        Process::start(self.program(GAMESWEEP, arguments))
    }

    /// Runs a built-in example to the end.
    #[track_caller]
    pub fn example(&self, name: &str) -> Run {
        self.ok(&["run", name]);
        self.run(&format!("runs/{name}"))
    }

    /// Saves a sweep as `NAME.toml` and runs it to the end.
    #[track_caller]
    pub fn sweep(&self, name: &str, text: &str) -> Run {
        self.write(&format!("{name}.toml"), text);
        self.ok(&["run", &format!("{name}.toml")]);
        self.run(&format!("runs/{name}"))
    }

    /// Saves a sweep as `s.toml`, and runs it with whatever result.
    pub fn attempt(&self, text: &str, flags: &[&str]) -> Output {
        self.write("s.toml", text);
        self.gamesweep(&[&["run", "s.toml"], flags].concat())
    }

    /// Asserts that `runs/s` is sound, and has the tables of a new run of `s.toml`.
    #[track_caller]
    pub fn is_as_if_fresh(&self) {
        let _ = fs::remove_dir_all(self.path("fresh"));
        self.ok(&["run", "s.toml", "--out", "fresh"]);
        self.run("runs/s").equals(&self.run("fresh").contents());
    }

    pub fn run(&self, directory: &str) -> Run {
        Run { path: self.path(directory), _lab: self.0.clone() }
    }
}

/// A run directory.
pub struct Run {
    path: PathBuf,
    _lab: Arc<tempfile::TempDir>,
}

impl Run {
    /// A query's rows, one a line, with commas between the cells and nothing quoted.
    #[track_caller]
    pub fn sql(&self, query: &str) -> String {
        let mut duckdb = Command::new("duckdb");
        let offline = "SET autoinstall_known_extensions = false";
        duckdb.args([
            "-bail",
            "-list",
            "-noheader",
            "-separator",
            ",",
            "-c",
            offline,
            "-c",
            ".read views.sql",
            "-c",
            ".bail on",
            "-c",
            query,
        ]);
        let output = Output::of(duckdb.current_dir(&self.path)).is(0, &[]);
        assert!(!output.stderr.contains("Error"), "a view does not load: {}", output.stderr);
        output.stdout.trim_end().to_owned()
    }

    /// The same, through `gamesweep sql`.
    #[track_caller]
    pub fn ask(&self, query: &str) -> String {
        let mut command = Command::new(GAMESWEEP);
        let output =
            Output::of(command.arg("sql").arg(&self.path).args([query, "--format", "csv"]));
        Vec::from_iter(output.is(0, &[]).stdout.lines().skip(1)).join("\n")
    }

    /// Asserts a query's rows.
    #[track_caller]
    pub fn expect(&self, query: &str, rows: &[&str]) {
        assert_eq!(self.sql(query), rows.join("\n"), "{query}");
    }

    /// Asserts that two queries give the same rows, and some.
    #[track_caller]
    pub fn same_rows(&self, one: &str, other: &str) {
        let differ =
            format!("(({one}) EXCEPT ALL ({other})) UNION ALL (({other}) EXCEPT ALL ({one}))");
        self.expect(&format!("SELECT count(*), EXISTS ({one}) FROM ({differ})"), &["0,true"]);
    }

    /// Each table's name, size and a hash of its rows, as DuckDB reads its files.
    #[track_caller]
    pub fn contents(&self) -> String {
        let tables = entries(&self.path.join("tables")).into_iter().map(|table| {
            let name = table.file_name().unwrap().to_str().unwrap();
            format!("SELECT '{name}', count(*), sum(hash(t::VARCHAR)) FROM read_parquet('tables/{name}/*.parquet') t;")
        });
        self.sql(&String::from_iter(tables))
    }

    pub fn status(&self) -> Option<Value> {
        let output = Output::of(Command::new(GAMESWEEP).args(["status", "--json"]).arg(&self.path));
        serde_json::from_str(&output.stdout).ok()
    }

    /// The record of a step's first stage with this role.
    #[track_caller]
    pub fn record_of(&self, step: &str, role: &str) -> StageRecord {
        let read = |path: &str| fs::read(self.path.join(path)).unwrap();
        let stages = Manifest::from_json(&read(layout::MANIFEST)).unwrap().plan.stages;
        let spec = stages.iter().find(|spec| spec.step == step && spec.role == role).unwrap();
        StageRecord::from_json(&read(&layout::stage_record(spec.fingerprint))).unwrap()
    }

    pub fn units_done(&self) -> u64 {
        let steps =
            self.status().map_or(Vec::new(), |status| status["steps"].as_array().unwrap().clone());
        steps.iter().map(|step| step["units_done"].as_u64().unwrap()).sum()
    }

    #[track_caller]
    pub fn verify(&self) -> Output {
        Output::of(Command::new(GAMESWEEP).arg("verify").arg(&self.path))
    }

    /// Asserts that the run is sound and complete, with the same rows as `expected`.
    #[track_caller]
    pub fn equals(&self, expected: &str) {
        self.verify().is(0, &["the run is complete"]);
        assert_eq!(self.contents(), expected);
    }

    /// Every file under a directory of the run, sorted.
    pub fn files(&self, directory: &str) -> Vec<PathBuf> {
        files(&self.path.join(directory))
    }
}

fn entries(directory: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(
        fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path()),
    );
    paths.sort();
    paths
}

fn files(directory: &Path) -> Vec<PathBuf> {
    entries(directory)
        .into_iter()
        .flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] })
        .collect()
}

/// A process in the background, killed when it is dropped.
pub struct Process {
    child: Child,
    log: tempfile::NamedTempFile,
}

impl Process {
    pub fn start(mut command: Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let open = || File::options().append(true).open(log.path()).unwrap();
        Self { child: command.stdout(open()).stderr(open()).spawn().unwrap(), log }
    }

    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), signal)
            .unwrap();
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[track_caller]
    pub fn wait(mut self) -> Output {
        let ended = eventually(|| self.has_ended());
        assert!(ended, "a process did not end:\n{}", self.log());
        Output {
            code: self.child.wait().unwrap().code(),
            stdout: String::new(),
            stderr: self.log(),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Whether something comes true. The time allowed only keeps a broken test from hanging.
pub fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(300);
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    true
}
