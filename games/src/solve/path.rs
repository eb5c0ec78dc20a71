//! The line of play that a solver is following. Rules that a user wrote may go round in a circle
//! or take any time over a move, and this is where every solver finds out.

use hashbrown::HashMap;

use crate::{Fault, Player, rules::Sweepable, watch};

/// The positions being solved, outermost first. It stays empty for rules that cannot cycle.
pub(super) struct Path<R: Sweepable>(Vec<R::Position>);

impl<R: Sweepable> Path<R> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// Drops what a failed search left behind.
    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Call this before asking for a position's options.
    #[inline]
    pub fn enter(&mut self, rules: &R, position: &R::Position) -> Result<(), Fault> {
        watch::count_subposition();
        if !R::MAY_CYCLE {
            return Ok(());
        }
        watch::check()?;
        self.0.push(position.clone());
        // A cycle makes the path grow for ever, so looking now and then finds any.
        if self.0.len() < 64 || !self.0.len().is_power_of_two() {
            return Ok(());
        }
        let mut seen = HashMap::new();
        for (last, position) in self.0.iter().enumerate() {
            if let Some(first) = seen.insert(position, last) {
                return Err(explain(rules, &self.0[first..=last])?.into());
            }
        }
        Ok(())
    }

    #[inline]
    pub fn leave(&mut self) {
        if R::MAY_CYCLE {
            self.0.pop();
        }
    }
}

/// A false symmetry can close a cycle too, and then the game is not to blame.
fn explain<R: Sweepable>(rules: &R, cycle: &[R::Position]) -> Result<String, Fault> {
    let mut plain = true;
    for step in cycle.windows(2) {
        let mut options = Vec::new();
        for player in Player::BOTH {
            rules.options(&step[0], player, &mut options)?;
        }
        plain &= options.contains(&step[1]);
    }
    let cycle = cycle.iter().map(|position| format!("\"{}\"", rules.write(position)));
    let cycle = Vec::from_iter(cycle).join(" -> ");
    Ok(match plain {
        true => format!("the moves form a cycle, so the game is not short: {cycle}"),
        false => format!(
            "the moves form a cycle once they are split and normalized: {cycle}; either the game is not short, or `components` or `normalize` is wrong"
        ),
    })
}
