//! `submit slurm`.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use gamesweep_games::solve::Catalogue;
use gamesweep_schemas::{Fingerprint, bad_input, counted, layout};
use gamesweep_store::Depth;
use minijinja::context;

use super::{
    plain_name,
    queue::{DEFAULT_ARRAY_LIMIT, Queue},
    render,
};
use crate::{
    opening::{Destination, OpenOptions},
    programs::Program,
    resources::parse_size,
    room,
    shell::quoted,
    sources::SweepSource,
};

const SCRIPT: &str = include_str!("../../../deploy/slurm.sh");
const LOGS: &str = "logs";

#[derive(clap::Args)]
pub struct Slurm {
    #[command(flatten)]
    destination: Destination,
    /// How many workers
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..))]
    workers: u32,
    /// CPUs for each worker
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    cpus: u32,
    /// Memory for each worker, such as 4GiB [default: the partition's]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    /// Each job's time limit, as sbatch reads it. A job that reaches it is requeued
    #[arg(long, value_name = "TIME")]
    time: Option<String>,
    /// The partition of all the jobs
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,
    /// CPUs for the coordinator, which encodes all the Parquet
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    coordinator_cpus: u32,
    /// Memory for the coordinator [default: that of a worker]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    coordinator_memory: Option<u64>,
    /// Print what would be submitted, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Further options for sbatch, after `--`
    #[arg(last = true, value_name = "SBATCH_OPTION")]
    sbatch: Vec<String>,
}

/// A directory's real path, which is the same before and after it is made.
fn resolved(directory: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(directory)?;
    let through = |ancestor: &Path| {
        let mut path = ancestor.canonicalize().ok()?;
        path.extend(absolute.strip_prefix(ancestor).ok()?);
        Some(path)
    };
    absolute
        .ancestors()
        .find_map(through)
        .with_context(|| format!("cannot find {}", directory.display()))
}

/// The sizes of the arrays that make up this many workers.
fn array_sizes(workers: u32, limit: u32) -> impl Iterator<Item = u32> {
    (0..workers).step_by(limit as usize).map(move |before| limit.min(workers - before))
}

impl Slurm {
    pub fn run(self, catalogue: Catalogue, program: &Program) -> Result<()> {
        if self.sbatch.iter().any(|option| option.starts_with("--ar") || option.starts_with("-a")) {
            return Err(bad_input!("--array would also multiply the coordinator: use --workers"));
        }
        let mut queue = Queue::chosen_by(&self.sbatch)?;
        let source = SweepSource::find(&self.destination.sweep, catalogue)?;
        let planned = source.plan_read_only()?;
        room::check_units(&planned.sweep)?;
        let run = self.destination.directory(&source)?;
        let mut out = std::io::stdout().lock();
        let root = resolved(run.root())?;
        let root = root.to_str().filter(|root| !root.contains(['\\', '\n']));
        let Some(root) = root else {
            return Err(bad_input!(
                "Slurm cannot write logs under a path with a backslash or a newline, or one that \
                 is not UTF-8"
            ));
        };
        // The name depends only on the run, so that a later submission finds the jobs of an earlier
        // one.
        let title = plain_name(root.rsplit('/').next().unwrap_or_default());
        let name = format!("{title}-{:08x}", Fingerprint::of(root).0 as u32);
        let worker_name = format!("{name}-worker");
        let cancel = |queue: &Queue| {
            [&name, &worker_name].map(|name| queue.command_line("scancel", name)).join("; ")
        };
        let program = program.quoted();
        let script = |role| render(SCRIPT, context! { role, name, program, run => quoted(root) });
        let coordinator_script = script("coordinator")?;
        let worker_script = script("worker")?;
        let log = |pattern| format!("--output={}/{LOGS}/{pattern}.log", root.replace('%', "%%"));
        let coordinator_memory = self.coordinator_memory.or(self.memory);
        let coordinator =
            self.options(&name, self.coordinator_cpus, coordinator_memory, [log("coordinator-%j")]);
        // `--nice` gives the workers a lower priority, so that they never keep their own
        // coordinator from starting.
        let workers = |after: &str, count: u32| {
            let own = [
                log("worker-%A-%a"),
                format!("--array=1-{count}"),
                format!("--dependency=after:{after}"),
                "--nice=10".to_owned(),
            ];
            self.options(&worker_name, self.cpus, self.memory, own)
        };
        if self.dry_run {
            let arrays = array_sizes(self.workers, DEFAULT_ARRAY_LIMIT)
                .map(|count| (workers("COORDINATOR_JOB", count), &worker_script));
            for (options, script) in [(coordinator, &coordinator_script)].into_iter().chain(arrays)
            {
                let options = Vec::from_iter(options.iter().map(quoted)).join(" ");
                writeln!(out, "sbatch {options} <<'END_OF_SCRIPT'\n{script}END_OF_SCRIPT\n")?;
            }
            return Ok(());
        }
        let earlier = queue.find(&name)?;
        // A changed sweep would stop the earlier coordinator, so the run is opened only if there is none.
        if earlier.is_none() {
            let opening = OpenOptions {
                changes: self.destination.changes(),
                depth: Depth::Bytes,
                thread_memory: None,
            };
            let (_, survey) = opening.open(&source, &run)?;
            if survey.is_complete() {
                let run = run.root().display();
                return Ok(writeln!(out, "{run} is already complete: nothing to submit")?);
            }
            // Workers may start before their coordinator has written its join file. An old one may
            // have come with a copy of the run, and would lead them to somebody else's coordinator.
            survey.run.remove(layout::JOIN)?;
        } else if run.manifest()?.is_none_or(|run| !run.sweep.is_written_as(&planned.stored)) {
            return Err(bad_input!(
                "the jobs of {root} are still queued, with a different sweep. \
                 First cancel them: {}",
                cancel(&queue)
            ));
        }
        run.make_directory(LOGS)?;
        let array_limit = queue.array_limit()?;
        let job = match &earlier {
            Some(job) => job.clone(),
            None => queue.submit(&coordinator, &coordinator_script)?,
        };
        let mut arrays = Vec::new();
        for count in array_sizes(self.workers, array_limit) {
            match queue.submit(&workers(&job, count), &worker_script) {
                Ok(array) => arrays.push(array),
                Err(error) => {
                    queue.cancel(&arrays);
                    if earlier.is_none() {
                        queue.cancel(&[job]);
                    }
                    return Err(error);
                }
            }
        }
        let how = if earlier.is_some() { "was already there" } else { "is submitted" };
        writeln!(
            out,
            "The coordinator {how} as job {job}, and {} as job {}.",
            counted(self.workers.into(), "worker"),
            arrays.join(" and job ")
        )?;
        writeln!(out, "  watch:   gamesweep status {}", quoted(root))?;
        let squeue = queue.command_line("squeue", &format!("{name},{worker_name}"));
        writeln!(out, "           {squeue}")?;
        writeln!(out, "  logs:    {}", quoted(format!("{root}/{LOGS}")))?;
        Ok(writeln!(out, "  cancel:  {}", cancel(&queue))?)
    }

    fn options(
        &self,
        name: &str,
        cpus: u32,
        memory: Option<u64>,
        own: impl IntoIterator<Item = String>,
    ) -> Vec<String> {
        let mut options = Vec::from_iter(
            ["--parsable", "--requeue", "--open-mode=append", "--ntasks=1"].map(String::from),
        );
        options.push(format!("--cpus-per-task={cpus}"));
        options.extend(memory.map(|bytes| format!("--mem={}M", bytes.div_ceil(1 << 20))));
        options.extend(self.time.iter().map(|time| format!("--time={time}")));
        options.extend(self.partition.iter().map(|partition| format!("--partition={partition}")));
        options.extend(own);
        options.extend(self.sbatch.iter().cloned());
        // The name comes last so that no other option overrides it, since the scripts depend on it.
        options.push(format!("--job-name={name}"));
        options
    }
}
