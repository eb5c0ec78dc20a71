//! Layer 5: what users bring: entries, families of them, the bounds of a census, and rules.

pub(crate) mod all;
pub(crate) mod entries;
pub(crate) mod family;
pub(crate) mod interval;
pub(crate) mod rules;
