//! The step kinds, which never import each other. To add one, write a module and name it in
//! [`KINDS`].

mod born_by;
mod estimate;
mod heaps;
mod import;
mod list;
mod map;
mod outcomes;
mod ruleset;
mod sample;
mod search;
mod separation;
mod solve;
mod sums;
mod uniform;
mod union;

use crate::kind::Kind;

pub(crate) static KINDS: &[Kind] = &[
    born_by::KIND,
    sample::KIND,
    uniform::KIND,
    sums::KIND,
    union::KIND,
    list::KIND,
    ruleset::KIND,
    map::KIND,
    import::KIND,
    outcomes::KIND,
    separation::KIND,
    estimate::KIND,
    heaps::KIND,
    solve::KIND,
    search::KIND,
];
