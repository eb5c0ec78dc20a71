//! What it takes to resume the runs that earlier releases stored: their stages, and their copies of
//! text files.
//!
//! The *first release* wrote format 1. *Release 0.1.0* came later, and wrote format 2 as we still do.
//! A stage is *inherited* if its run was begun in format 1, and keeps it under the fingerprint that
//! it had there.

mod format_1;
mod format_1_entries;
mod texts;

pub use format_1::{Replanned, migrate};

use self::{format_1_entries::Format1Files, texts::StoredFiles};
use crate::inputs::reading::Reading;

/// How a run's copies of files are read.
pub(crate) fn stored_reading(is_of_format_1: bool) -> &'static dyn Reading {
    if is_of_format_1 { &Format1Files } else { &StoredFiles }
}
