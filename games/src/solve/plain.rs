//! The value of a position from its moves alone, with no splitting and no symmetry: what those
//! are checked against.

use std::rc::Rc;

use hashbrown::HashMap;

use super::path::Path;
use crate::{Arena, Fault, Game, Options, Player, rules::Sweepable};

pub(crate) struct Plain<R: Sweepable> {
    rules: Rc<R>,
    /// In the arena of `epoch`.
    values: HashMap<R::Position, Game>,
    epoch: u64,
    path: Path<R>,
}

impl<R: Sweepable> Plain<R> {
    pub fn new(rules: Rc<R>) -> Self {
        Self { rules, values: HashMap::new(), epoch: 0, path: Path::new() }
    }

    pub fn value(&mut self, arena: &mut Arena, position: &R::Position) -> Result<Game, Fault> {
        if self.epoch != arena.epoch() {
            (self.values, self.epoch) = (HashMap::new(), arena.epoch());
        }
        self.path.clear();
        self.by_moves(arena, position)
    }

    /// An option that the rules give as a list of parts is their sum, by definition.
    fn by_summands(&mut self, arena: &mut Arena, option: &R::Position) -> Result<Game, Fault> {
        let (mut summands, mut sum) = (Vec::new(), Game::ZERO);
        self.rules.summands(option, &mut summands);
        for summand in &summands {
            let value = self.by_moves(arena, summand)?;
            sum = arena.add(sum, value)?;
        }
        Ok(sum)
    }

    fn by_moves(&mut self, arena: &mut Arena, position: &R::Position) -> Result<Game, Fault> {
        if let Some(&value) = self.values.get(position) {
            return Ok(value);
        }
        self.path.enter(&self.rules, position)?;
        let mut sides = [Options::new(), Options::new()];
        for player in Player::BOTH {
            let mut options = Vec::new();
            self.rules.options(position, player, &mut options)?;
            while let Some(option) = options.pop() {
                sides[player as usize]
                    .push(arena.descend(|arena| self.by_summands(arena, &option))?);
            }
        }
        self.path.leave();
        let value = arena.game(&sides[0], &sides[1])?;
        arena.charge(3 * size_of::<(R::Position, Game)>() + self.rules.heap_bytes(position))?;
        self.values.insert(position.clone(), value);
        Ok(value)
    }
}
