//! Runs units on rayon, for a coordinator in this process or over gRPC.

mod connection;
mod files;
mod hub_link;
mod remote;
mod spool;
mod threads;

pub use connection::{Connection, Target};
pub use remote::{RemoteWorker, StopReason};
pub use threads::{Job, Lease, Link, Resources, ThreadMonitor, work};
