//! Lines of play, by which one thread tells another what to search, and the moves at their ends.

use serde::{Deserialize, Serialize};

use super::messages::{Expansion, Move, NodeId, Task};
use crate::{
    Game, Player,
    shapes::{Key, key_of},
    solve::{Context, Convention, Fallible, Sum, Term, term::AnyTerms, winner::Searchable},
    watch::blame,
};

/// A task is split this many moves deep at once.
const SPLIT_DEPTH: usize = 2;
/// Each new leaf of a proof is searched for this many of the engine's steps, since many are settled
/// by their bounds or by the table.
const GLANCE_STEPS: u64 = 64;
/// A position with more moves than this is not split.
const MOST_MOVES: usize = 4096;

/// One change to a turn, on the way along a [`Line`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename = "Step")]
pub(super) enum Action {
    /// The mover moves to the turn that has this key.
    Move(Key),
    /// The sum is [simplified](Turn::simplified), with values for its parts up to this size.
    Simplify(u32),
    /// All parts are dropped but the one that has this key.
    Part(Key),
    /// A Nim heap of this size is added.
    Heap(u32),
}

/// The way from a row's sum to a position. Every thread that follows it arrives at the same one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Line {
    left_starts: bool,
    #[serde(rename = "steps")]
    pub actions: Vec<Action>,
}

/// A sum, and the player who is to move in it.
#[derive(Clone)]
pub(super) struct Turn {
    pub sum: Sum,
    pub mover: Player,
}

impl Line {
    pub fn new(starter: Player) -> Self {
        Self { left_starts: starter == Player::Left, actions: Vec::new() }
    }

    pub fn then(&self, action: Action) -> Self {
        Self { actions: [&self.actions[..], &[action]].concat(), ..*self }
    }

    pub fn follow(&self, context: &mut Context, sum: &Sum) -> Fallible<Turn> {
        let mover = if self.left_starts { Player::Left } else { Player::Right };
        let mut turn = Turn { sum: sum.clone(), mover };
        for &action in &self.actions {
            let next = turn.after(context, action).map_err(blame)?;
            turn = next.ok_or("the rules gave other moves before".to_owned())?;
        }
        Ok(turn)
    }
}

impl Task {
    /// The turn that is to be solved. Its key is checked, since the answer is filed under that key.
    pub fn turn(&self, context: &mut Context, sum: &Sum) -> Fallible<Turn> {
        let turn = self.line.follow(context, sum)?;
        if turn.key()? != self.node.key {
            return Err("the rules gave another position before".to_owned().into());
        }
        Ok(turn)
    }
}

impl Turn {
    /// The key under which the table has whether the mover wins. Unlike the keys of the searches, it
    /// does not depend on which values a thread happens to know.
    pub fn key(&self) -> Fallible<Key> {
        let is_misere = self.sum.convention() == Convention::Misere;
        let is_for_left = self.mover == Player::Left || self.sum.is_impartial();
        Ok(key_of(&("turn", is_misere, is_for_left, self.sum.key()?)))
    }

    fn with(&self, sum: Sum) -> Self {
        Self { sum, mover: self.mover }
    }

    fn reply_to(&self, option: Sum) -> Self {
        Self { sum: option, mover: self.mover.opponent() }
    }

    /// Returns `None` if there is no such move or part.
    fn after(&self, context: &mut Context, action: Action) -> Fallible<Option<Self>> {
        match action {
            Action::Move(key) => {
                for option in self.sum.options(context.arena, self.mover)? {
                    let next = self.reply_to(option);
                    if next.key()? == key {
                        return Ok(Some(next));
                    }
                }
                Ok(None)
            }
            Action::Simplify(small_size) => self.simplified(context, small_size).map(Some),
            Action::Part(key) => {
                let part = self.sum.parts()?.into_iter().find(|part| part.key() == key);
                Ok(part.map(|part| self.with(Sum::new(vec![part], self.sum.convention()))))
            }
            Action::Heap(size) => Ok(Some(self.with(self.sum.with_heap(context.arena, size)?))),
        }
    }

    /// A size up to which this thread's search would turn every part into a value.
    fn small_size(&self, context: &mut Context) -> Fallible<u32> {
        if self.sum.convention() != Convention::Normal {
            return Ok(0);
        }
        let mut parts = Vec::new();
        for part in self.sum.parts()? {
            parts.push((AnyTerms.size_hint(&part)?, part));
        }
        parts.sort_by_key(|&(size, _)| size);
        if self.sum.is_impartial() {
            // The impartial search evaluates every part but the largest, so it has no such size.
            // Half the size of the largest is a rule of thumb.
            return Ok(parts.last().map_or(0, |(size, _)| size / 2));
        }
        for (size, part) in &parts {
            if AnyTerms.small_value(context, part, *size)?.is_none() {
                return Ok(size.saturating_sub(1));
            }
        }
        Ok(u32::MAX)
    }

    /// An equal turn without the moves that a search would never try. In normal play opposite parts
    /// cancel, and small parts become their values.
    fn simplified(&self, context: &mut Context, small_size: u32) -> Fallible<Self> {
        let convention = self.sum.convention();
        if convention != Convention::Normal {
            return Ok(self.with(Sum::new(self.sum.parts()?, convention)));
        }
        let mut terms = Vec::new();
        // Values of the form number + ups + nimber are cheap to add, so they become one term.
        let mut simple_sum = Game::ZERO;
        for part in without_opposites(self.sum.parts()?)? {
            let size = AnyTerms.size_hint(&part)?;
            let mut value = part.cheap_value(context.arena, size)?;
            if value.is_none() && (1..=small_size).contains(&size) {
                value = match Sum::new(vec![part.clone()], convention).grundy(context)? {
                    Some(grundy) => Some(context.arena.nimber(grundy)?),
                    None => part.value_of_part(context.arena)?,
                };
            }
            match value {
                Some(value) if context.arena.as_leaf(value).is_some() => {
                    simple_sum = context.arena.add(simple_sum, value)?;
                }
                Some(value) => terms.push(Term::value(context.arena, value)?),
                None => terms.push(part),
            }
        }
        terms.push(Term::value(context.arena, simple_sum)?);
        Ok(self.with(Sum::new(terms, convention)))
    }

    /// Whether the mover wins, if the table has that or a search of a few steps finds it.
    pub fn glance(&self, context: &mut Context, key: Key, steps: u64) -> Fallible<Option<bool>> {
        if let Some(fact) = context.known(key) {
            return Ok(Some(fact != 0));
        }
        context.arena.check_limits_within(steps as usize);
        context.within_steps(steps, |context| self.sum.wins(context, self.mover))
    }

    /// Lists the moves of a task that has proved too large. Unless one is seen to win, it also
    /// lists the replies to the first move that is not settled. The result is empty if it cannot be
    /// split.
    pub fn split(
        mut self,
        context: &mut Context,
        mut node: NodeId,
        is_in_row_order: bool,
    ) -> Fallible<Vec<Expansion>> {
        let mut expansions = Vec::new();
        while expansions.len() < SPLIT_DEPTH {
            let mut small_size = None;
            let options = if is_in_row_order && expansions.is_empty() {
                self.sum.moves(context, self.mover)?
            } else {
                let size = self.small_size(context).map_err(blame)?;
                small_size = Some(size);
                self = self.simplified(context, size).map_err(blame)?;
                self.sum.moves_as_searched(context, self.mover)?
            };
            // An empty list would not tell the hub who wins, since that depends on the convention.
            if options.is_empty() || options.len() > MOST_MOVES {
                break;
            }
            let mut moves = Vec::new();
            let mut first_open = None;
            let mut has_winning_move = false;
            for option in options {
                let text = (node.depth == 0).then(|| option.text_as_move(context.arena));
                let next = self.reply_to(option);
                let key = next.key()?;
                let opponent_wins = next.glance(context, key, GLANCE_STEPS)?;
                match opponent_wins {
                    Some(true) => {}
                    Some(false) => has_winning_move = true,
                    None => first_open = first_open.or(Some((next, key))),
                }
                moves.push(Move { key, is_refuted: opponent_wins, text: text.transpose()? });
            }
            expansions.push(Expansion { node, small_size, moves });
            if has_winning_move {
                break;
            }
            let Some((next, key)) = first_open else { break };
            self = next;
            node = NodeId { key, depth: node.depth + 1 };
        }
        Ok(expansions)
    }
}

/// The parts, less each pair whose sum is zero because one is the negative of the other.
fn without_opposites(parts: Vec<Term>) -> Fallible<Vec<Term>> {
    let mut kept = Vec::<Term>::new();
    for part in parts {
        if !kept.is_empty()
            && AnyTerms.is_short(&part)
            && let Some(negative) = AnyTerms.negative(&part)?
            && let Some(place) = kept.iter().position(|other| other.key() == negative.key())
        {
            kept.remove(place);
        } else {
            kept.push(part);
        }
    }
    Ok(kept)
}
