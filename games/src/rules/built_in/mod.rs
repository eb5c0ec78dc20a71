//! The rulesets that come with gamesweep.

mod amazons;
mod bridges;
mod clobber;
mod colouring;
mod domineering;
mod end_nim;
mod heap_game;
mod konane;
mod nogo;
mod safe_moves;
mod toads_and_frogs;
mod toppling_dominoes;

pub(crate) use heap_game::HeapGame;

use super::FullRules;

/// Whatever keeps rulesets by name.
pub(crate) trait Register {
    fn register<R: FullRules>(&mut self, name: &str, make: fn() -> R);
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
