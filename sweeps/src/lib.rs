//! Sweep files to plans, and units to Arrow batches.
//!
//! A sweep file names *steps*, each of which makes a table. A step is planned into *stages*, and a
//! stage is cut into *units*, which may run anywhere and in any order.
//!
//! The modules are layers, and each imports only those before it: `file`, `table`, `execution`,
//! `graph`, `inputs` and `rows`, `kind` and `positions`, `kinds`, `migration`, `planner`.
//!
//! Each of these words is defined at the top of one module:
//!
//! | Module | Words |
//! |---|---|
//! | `migration` | inherited |
//! | `execution` | record, notes, pool, form |
//! | `graph::definition` | bound, revision, fingerprint, lineage |
//! | `inputs` | census, entry, family |
//! | `rows` | source, part, recipe, summary, settle, draft |

mod execution;
mod file;
mod graph;
mod inputs;
mod kind;
mod kinds;
pub mod migration;
mod planner;
mod positions;
mod rows;
mod table;

pub use execution::{Estimate, Precision, ReadInput, Workspace};
pub use file::document::rules_of;
pub use file::files::Files;
pub use file::text::{decode, stream_lines};
pub use gamesweep_scripts::set_script_memory;
pub use graph::Past;
pub use inputs::rules::{add_script, note_if_interpreted};
pub use planner::sweep::{Sweep, SweepFile};
pub use rows::so_far;
