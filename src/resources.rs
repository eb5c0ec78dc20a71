//! How many threads and how much memory a process may use.

use std::{fs, num::NonZero, path::Path};

use bytesize::ByteSize;
use gamesweep_worker::Resources;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// The memory that a thread needs. By default, no more threads are started than can each have this.
const THREAD_MEMORY: u64 = 128 << 20;
/// The memory that is assumed if the machine does not report any.
const FALLBACK_MEMORY: u64 = 4 << 30;
/// A thread's stack, with the first extension that a deep game needs.
const THREAD_STACK: u64 = 6 << 20;
/// The addresses that glibc's `malloc` reserves for each thread.
const MALLOC_ARENA: u64 = 64 << 20;
/// Threads beside those that compute: for the network, signals and planning.
const OTHER_THREADS: u64 = 2;
/// This much is tried even if a `ulimit` seems to leave less, since `malloc` does without the
/// arenas that do not fit.
const LEAST_MEMORY: u64 = 16 << 20;

#[derive(clap::Args, Clone, Copy, Debug, Default)]
pub struct Limits {
    /// Threads that compute [default: what Slurm, the cgroup or the machine allows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// Memory for this process, such as 4GiB [default: what Slurm, the cgroup, ulimit or the machine allows]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub memory: Option<u64>,
}

/// Reads `4GiB` or `500MB`. As in Slurm, a lone `G` is `GiB`.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let text = text.trim();
    let lone_prefix = text.ends_with(['K', 'M', 'G', 'T', 'k', 'm', 'g', 't']);
    let size = format!("{text}{}", if lone_prefix { "iB" } else { "" }).parse::<ByteSize>();
    match size.map(|size| size.0) {
        Ok(bytes) if bytes >= 1_000_000 => Ok(bytes),
        _ => Err("give at least 1MB, with its unit, as in 512MiB or 4GiB".to_owned()),
    }
}

fn variable(name: &str) -> Option<u64> {
    std::env::var(name).ok()?.trim().parse().ok().filter(|&number| number > 0)
}

/// The least of the limits that are set.
fn smallest(limits: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    limits.into_iter().flatten().min()
}

/// The CPUs of a Slurm or PBS job, which may not be pinned to them.
fn allocated_cpus() -> Option<u64> {
    let slurm = smallest(["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"].map(variable));
    slurm.or_else(|| variable("NCPUS").filter(|_| std::env::var_os("PBS_JOBID").is_some()))
}

/// Slurm sets a job's memory either by node or by CPU, in MiB. A job that was submitted from another
/// may inherit the other variable too, and nothing says which is its own, so only the lesser is safe.
fn slurm_memory() -> Option<u64> {
    let cpus = allocated_cpus().unwrap_or(1);
    let of_cpus = variable("SLURM_MEM_PER_CPU").and_then(|each| each.checked_mul(cpus));
    smallest([variable("SLURM_MEM_PER_NODE"), of_cpus])?.checked_mul(1 << 20)
}

/// The tightest limit of this process's cgroup and those above it, in version 1 or 2. Past
/// `memory.high` a process is not killed, but all but stopped.
fn cgroup_memory() -> Option<u64> {
    let mut limits = Vec::new();
    for line in fs::read_to_string("/proc/self/cgroup").ok()?.lines() {
        let mut fields = line.splitn(3, ':').skip(1);
        let (Some(controllers), Some(path)) = (fields.next(), fields.next()) else { continue };
        let (root, files): (&str, &[&str]) = match controllers {
            "" => ("/sys/fs/cgroup", &["memory.max", "memory.high"]),
            _ if controllers.split(',').any(|name| name == "memory") => {
                ("/sys/fs/cgroup/memory", &["memory.limit_in_bytes"])
            }
            _ => continue,
        };
        for group in Path::new(path.trim_start_matches('/')).ancestors() {
            for file in files {
                let text = fs::read_to_string(Path::new(root).join(group).join(file));
                limits.push(text.ok().and_then(|text| text.trim().parse().ok()));
            }
        }
    }
    smallest(limits)
}

/// The bytes of a line such as `MemTotal: 1024 kB`.
fn proc_size(file: &str, label: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    let size = text.lines().find_map(|line| line.strip_prefix(label))?;
    size.trim().strip_suffix(" kB")?.parse::<u64>().ok()?.checked_mul(1024)
}

#[cfg(not(target_os = "macos"))]
fn machine_memory() -> Option<u64> {
    proc_size("/proc/meminfo", "MemTotal:")
}

#[cfg(target_os = "macos")]
fn machine_memory() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    Some(system.total_memory()).filter(|&bytes| bytes > 0)
}

/// The room that `ulimit -v` or `ulimit -d` leaves. Both count reserved memory, whether it is used
/// or not.
struct Ulimit {
    room: u64,
    /// What a thread reserves before it computes anything.
    per_thread: u64,
}

impl Ulimit {
    fn all() -> Vec<Self> {
        let read = |resource, label, per_thread| {
            let taken = proc_size("/proc/self/status", label).unwrap_or(0);
            Some(Self { room: getrlimit(resource).current?.saturating_sub(taken), per_thread })
        };
        let addresses = read(Resource::As, "VmSize:", THREAD_STACK + MALLOC_ARENA);
        let data = read(Resource::Data, "VmData:", THREAD_STACK);
        addresses.into_iter().chain(data).collect()
    }

    /// Half of what the threads leave, since a growing table reserves twice what it holds.
    fn memory(&self, threads: u64) -> u64 {
        let left = self.room.saturating_sub((threads + OTHER_THREADS) * self.per_thread);
        (left / 2).max(LEAST_MEMORY)
    }
}

impl Limits {
    /// Limits the Lua scripts that this thread runs, as when it plans, to a fifth of the memory.
    pub fn limit_script_memory(self) {
        let allowed = Self { memory: None, ..self }.resolve().memory;
        let memory = self.memory.map_or(allowed, |given| given.min(allowed));
        gamesweep_sweeps::set_script_memory(usize::try_from(memory / 5).unwrap_or(usize::MAX));
    }

    /// The memory for the values of a command that computes on one thread.
    pub fn arena_budget(self) -> usize {
        arena_budget(self.resolve())
    }

    /// The threads and the memory to use: those of the flags, or else what the system allows.
    pub fn resolve(self) -> Resources {
        let allowed = smallest([slurm_memory(), cgroup_memory(), machine_memory()]);
        let ulimits = Ulimit::all();
        let default_memory = |threads| {
            let limits = ulimits.iter().map(|ulimit| ulimit.memory(threads));
            limits.fold(allowed.unwrap_or(FALLBACK_MEMORY), u64::min)
        };
        let fits = |bytes: &u64| ulimits.iter().all(|ulimit| *bytes <= ulimit.room);
        let given = self.memory.filter(fits);
        if given != self.memory {
            tracing::warn!("ignoring --memory, which is more than `ulimit -v` or `-d` allows");
        }
        let memory = |threads| given.unwrap_or_else(|| default_memory(threads));
        let default_threads = || {
            let cores = || std::thread::available_parallelism().map_or(1, NonZero::get) as u64;
            let cpus = allocated_cpus().unwrap_or_else(cores).min(4096);
            (1..=cpus).rfind(|&threads| memory(threads) >= threads * THREAD_MEMORY).unwrap_or(1)
        };
        let threads = self.threads.map_or_else(default_threads, u64::from);
        Resources { threads: threads as usize, memory: memory(threads) }
    }
}

/// The memory for the values and tables of a command that has no run, such as `eval` or `solve`.
pub fn arena_budget(resources: Resources) -> usize {
    usize::try_from(resources.memory / 4 * 3).unwrap_or(usize::MAX)
}

/// Describes resources, as in `2 threads and 4.0 GiB`.
pub fn describe(resources: Resources) -> String {
    let threads = gamesweep_schemas::counted(resources.threads as u64, "thread");
    format!("{threads} and {}", ByteSize(resources.memory))
}

/// Lets the process hold a connection for each of thousands of workers.
pub fn raise_file_limit() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ =
        setrlimit(Resource::Nofile, Rlimit { current: Some(maximum.unwrap_or(10_240)), maximum });
}
