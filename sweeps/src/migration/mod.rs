//! What it takes to resume the runs that earlier releases stored: their stages, and their copies of
//! text files.
//!
//! A stage is *inherited* if its run was begun in format 1, and keeps it under the fingerprint that
//! it had there.

mod format_1;
mod texts;

pub use format_1::{Replanned, migrate};
pub(crate) use texts::Reading;
