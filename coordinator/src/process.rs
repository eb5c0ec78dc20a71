//! Names for this process and its machine.

use rustix::{
    io::Errno,
    process::{Pid, test_kill_process},
};

/// Whether `id` is a process id that no process on this machine has.
pub(crate) fn is_dead(id: &str) -> bool {
    let id = id.trim().parse::<i32>().ok().filter(|&id| id > 0).and_then(Pid::from_raw);
    id.is_some_and(|id| test_kill_process(id) == Err(Errno::SRCH))
}

/// The name of this process in logs and in `status`: its host and its id.
pub fn process_name() -> String {
    format!("{}-{}", host_name(), std::process::id())
}

/// This machine's name.
pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
