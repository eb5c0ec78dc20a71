//! What steps take their rows from: censuses, lists and files, families, intervals and rules.
//!
//! - A *census* is every position within some bounds, as the key `all` gives them.
//! - An *entry* is the text of one game, position or heap rule, from a list or a file.
//! - A *family* is some entries that are repeated for every value of the parameters in `for`, such
//!   as `(xo)^n`. Each entry that is so written out is a *member*.

pub(crate) mod all;
pub(crate) mod entries;
pub(crate) mod family;
pub(crate) mod interval;
pub(crate) mod reading;
pub(crate) mod rules;
