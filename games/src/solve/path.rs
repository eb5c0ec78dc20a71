//! The line of play that a solver is following. Rules that a user wrote may go round in a circle,
//! or take any time over a move, and this is where a solver finds out.

use std::hash::Hash;

use hashbrown::HashMap;

use crate::{Fault, Result, watch};

/// The positions that are being solved, outermost first.
pub(super) struct Path<P>(Vec<P>);

impl<P: Clone + Eq + Hash> Path<P> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Call this before asking for a position's options. If it finds a cycle it returns that, with
    /// the same position at both ends.
    pub fn enter(&mut self, position: &P) -> Result<Option<&[P]>> {
        watch::check()?;
        self.0.push(position.clone());
        // A cycle makes the path grow for ever, so looking now and then finds any.
        if self.0.len() < 64 || !self.0.len().is_power_of_two() {
            return Ok(None);
        }
        let mut seen = HashMap::new();
        for (last, position) in self.0.iter().enumerate() {
            if let Some(first) = seen.insert(position, last) {
                return Ok(Some(&self.0[first..=last]));
            }
        }
        Ok(None)
    }

    pub fn leave(&mut self) {
        self.0.pop();
    }
}

/// The error for a cycle of positions. Unless each step is a plain move, a false symmetry may have
/// closed the cycle, and then the game is not to blame.
pub(super) fn explain_cycle(texts: Vec<String>, has_only_plain_moves: bool) -> Fault {
    let cycle = format!("\"{}\"", texts.join("\" -> \""));
    if has_only_plain_moves {
        return format!("the moves form a cycle, so the game is not short: {cycle}").into();
    }
    let causes = "either the game is not short, or `components` or `normalize` is wrong";
    format!("the moves form a cycle once they are split and normalized: {cycle}; {causes}").into()
}
