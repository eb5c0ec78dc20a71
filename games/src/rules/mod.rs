//! Rules: positions, their notation and moves, and censuses of them. Nothing here knows of values.

mod amazons;
mod bridges;
mod changes;
mod check_time;
mod clobber;
mod colouring;
mod domineering;
mod end_nim;
mod heap_rows;
mod hints;
mod konane;
mod nogo;
mod ruleset;
mod safe_moves;
mod sample;
mod toads_and_frogs;
mod toppling_dominoes;
mod user;

pub use changes::Changeable;
pub(crate) use check_time::CheckTime;
pub use check_time::is_checking;
pub(crate) use heap_rows::HeapRows;
pub(crate) use hints::fingerprint;
pub use hints::{Cut, MOVE, Margin};
pub use ruleset::{Column, EachSize, Ruleset, Sweepable};
pub(crate) use sample::Sample;
pub use user::Extras;
pub(crate) use user::UserRules;

/// Whatever keeps rulesets by name.
pub(crate) trait Register {
    fn register<R: Sweepable>(&mut self, name: &str, make: fn() -> R);
}

pub(crate) fn register_built_in(names: &mut impl Register) {
    names.register("amazons", || amazons::Amazons);
    names.register("clobber", || clobber::Clobber);
    names.register("col", || colouring::COL);
    names.register("cram", || domineering::Dominoes::<true>);
    names.register("domineering", || domineering::Dominoes::<false>);
    names.register("end-nim", || end_nim::EndNim);
    names.register("konane", || konane::Konane);
    names.register("nogo", || nogo::NoGo);
    names.register("snort", || colouring::SNORT);
    names.register("toads-and-frogs", || toads_and_frogs::ToadsAndFrogs);
    names.register("toppling-dominoes", || toppling_dominoes::TopplingDominoes);
}
