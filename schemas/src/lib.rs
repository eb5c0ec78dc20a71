//! What the coordinator, the workers and stored runs agree on. It knows no game theory.
//!
//! A [`Plan`] is a list of stages, and a stage is cut into units. The crates that run a plan share
//! these words:
//!
//! - A unit's **result** is its [`Notes`], and either rows or records.
//! - **Rows** have named columns, and are stored as Parquet. A table is the rows of one or more
//!   stages, which are its **parts**.
//! - A **record** is a key, some bytes and a number, which a stage passes to later ones. It is in no
//!   table. See [`records`].
//! - A **receipt** is the size and the digest of one result. See [`Receipt`].
//! - A stage is **divided** once its number of units is fixed, from the sizes of its inputs.
//!   It is **sealed** once every unit has a result and all the receipts are listed.
//! - A **stage record** is the JSON file that holds that division and that list. It has nothing to
//!   do with the records above. See [`StageRecord`].
//! - A stage is **inherited** if its run began it in format 1 of the run directory, under another
//!   fingerprint than a new run would give it. See [`Inheritance`].
//! - **False rules** are a user's rules that have failed one of the checks that are made of them.

mod checksum;
mod columns;
mod digest;
mod errors;
pub mod files;
mod fingerprint;
mod history;
mod inheritance;
pub mod ipc;
pub mod layout;
mod manifest;
mod notes;
mod plan;
pub mod records;
mod stage_record;
pub mod views;

pub use columns::{Column, Type, arrow_schema, fitted};
pub use digest::{Receipt, RowDigest};
pub use errors::{BadInput, Class, Classified};
pub use fingerprint::Fingerprint;
pub use history::{EarlierColumns, History, StageProgress, StoredRun};
pub use inheritance::Inheritance;
pub use manifest::{FORMAT, FormerStage, Manifest, Provenance, StoredFile, StoredSweep};
pub use notes::{Checks, Notes, Unsolved};
pub use plan::{
    Assignment, Division, EachBatch, FirstMove, MAX_UNITS, Plan, Preview, Purpose, Query, Ranking,
    Retention, SearchProgress, Selection, Size, SlowRow, StageSpec, Table, Work, share,
};
pub use stage_record::{ListedReceipt, ReceiptDigest, StageRecord, Totals, read_receipt};

/// The version of this release. A worker must have the same one as its coordinator.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Writes a number with commas, as in `1,234,567`.
pub fn grouped(number: impl Into<u128>) -> String {
    let digits = number.into().to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    Vec::from_iter(groups).join(",")
}

/// The start of a text that may be long, with `...` for whatever is left out.
pub fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// As much of a user's text as a message quotes.
pub fn excerpt(text: &str) -> String {
    shortened(text, 80)
}

/// Writes a number with its noun, as in `1 row` or `2,000 rows`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}
