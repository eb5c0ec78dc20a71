//! The run directory: the only durable state.
//!
//! A result file is written under a temporary name, synced, and linked into place without
//! overwriting. It carries its own receipts and checksum, so there is no journal, and any number
//! of processes may work on one directory.
//!
//! The top of [`gamesweep_schemas`] defines result, record, receipt, divided, sealed and stage
//! record. This crate adds these words:
//!
//! - A result file is Parquet, or a **pack**, which is our own format around Arrow IPC streams.
//! - Every result file has a **label** near its end, which names its stage. The label has an
//!   **entry** for each result in the file, with its receipt and its place.
//! - A **block** is a range of consecutive units, whose small results share one file. A small result
//!   first **waits** in a pack of its own. When every unit of the block has a result, the waiting
//!   ones are **compacted**: they are copied into the shared file, and their packs are deleted.
//! - A **final** file is one that results stay in: a shared file, or a result's own if it shares none.
//! - A stage is **complete** when it is sealed and all its final files are there.
//! - To **set a file aside** is to move it to `set-aside/`, where nothing reads it.

mod compact;
mod directory;
mod entries;
mod existing;
mod false_rules;
mod filesystem;
mod guard;
mod label;
mod listing;
mod pack;
mod prepare;
mod read;
mod repair;
mod seal;
mod searches;
mod so_far;
mod stage;
mod survey;
mod table_file;
#[cfg(test)]
mod tests;
mod upload;

pub use directory::{RunDirectory, has_contents, if_found, size_and_hash};
pub use existing::ExistingRun;
pub use filesystem::sync;
pub use guard::{FileIdentity, SweepChanged};
pub use label::check_file;
pub use prepare::{Changes, CopyInput};
pub use seal::{LoadedStageRecord, Seal};
pub use searches::NodeCounts;
pub use so_far::{Coverage, Scratch, views_sql};
pub use stage::StageStore;
pub use survey::{Depth, Problem, Survey};
pub use table_file::read_table_file;
pub use upload::{Committed, Upload};
