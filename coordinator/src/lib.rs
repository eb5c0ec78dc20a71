//! The coordinator divides stages into units, leases the units to workers, and commits their
//! results. It knows no game theory.
//!
//! The [`scheduler`] decides, the run directory is the only durable state, and the [`Coordinator`]
//! joins the two. Threads of this process call it directly, and remote workers through the
//! [`service`].
//!
//! A **lease** gives a worker a unit for as long as it keeps renewing it. A **shard** is one of
//! several processes that each have a coordinator of their own, and share only the run directory.
//! The tops of [`gamesweep_schemas`] and [`gamesweep_store`] define the words for stages and files.

mod activity;
mod claims;
mod coordinator;
mod process;
pub mod scheduler;
pub mod service;

pub use activity::{Activity, Failure, WorkerActivity};
pub use coordinator::{Coordinator, Divide, Ending, Options, Searches};
pub use process::{host_name, process_name};
