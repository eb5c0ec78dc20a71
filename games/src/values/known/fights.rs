//! The reports on fights that have been written so far.

use hashbrown::HashMap;

use crate::{Game, Player};

/// Says how much a `feet_*` column reports of a fight. `values/feet.rs` defines fights and feet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Report {
    /// The set of players to move at the ends.
    Mover,
    /// The set of feet, with `n·↑ + *m` replaced by `n`.
    Weight,
    /// The set of feet.
    Menu,
    /// The tree of choices, with feet for leaves.
    Chooser,
    /// The same tree, each leaf also naming who is to move.
    Tree,
}

/// Caches the text of each fight, which is the members of a set or else one tree.
#[derive(Default)]
pub(crate) struct Fights {
    pub pieces: HashMap<(Game, Player, Report), Vec<String>>,
    pub text_bytes: usize,
}

impl Fights {
    pub fn bytes(&self) -> usize {
        self.pieces.allocation_size() + self.text_bytes
    }
}
