//! Winning moves, from the values of the options.

use hashbrown::HashSet;

use super::canonical::Canonical;
use crate::{Arena, Fault, Game, Player, rules::Sweepable};

/// The distinct options from which `player` goes on to win, in the order that the rules give.
pub(crate) fn winning_moves<R: Sweepable>(
    rules: &R,
    values: &mut Canonical<R>,
    arena: &mut Arena,
    position: &R::Position,
    player: Player,
) -> Result<Vec<R::Position>, Fault> {
    let (mut options, mut seen, mut winning) = (Vec::new(), HashSet::new(), Vec::new());
    rules.options(position, player, &mut options)?;
    for option in options {
        let value = values.value(arena, &option, true)?;
        if arena.favours(player, value, Game::ZERO)? && seen.insert(option.clone()) {
            winning.push(option);
        }
    }
    Ok(winning)
}
