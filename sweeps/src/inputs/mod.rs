//! From a source's rows to a stage's batches. Rows are solved and filtered, and then listed, pooled
//! or summed up.

pub(crate) mod all;
pub(crate) mod entries;
pub(crate) mod family;
pub(crate) mod interval;
pub(crate) mod rules;
