//! The questions that a leader asks in order to find its row's outcome, moves and Grundy value.

use std::rc::Rc;

use super::{
    Team,
    line::{Action, Line, Turn},
    messages::Question,
};
use crate::{
    Player,
    solve::{Context, Convention, Fallible, Sum, Term, term::AnyTerms, winner::Searchable},
    watch::blame,
};

/// A question that the engine answers in this many steps is not worth taking to the hub.
const FEW_STEPS: u64 = 20_000;
/// With a size of 0, simplifying evaluates only the parts that are always cheap.
const SIMPLIFY_CHEAPLY: Action = Action::Simplify(0);

/// The order in which a question's first moves are tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::solve) enum MoveOrder {
    Any,
    /// The order of [`Sum::moves`]. A row shows the first move in that order that wins.
    AsInRow,
}

/// The leader of a row, with the row's sum.
pub(in crate::solve) struct Leader<'a> {
    team: Rc<Team>,
    sum: &'a Sum,
}

impl Sum {
    /// The means to solve this sum together with other threads. It is `None` unless the sum is a hard
    /// row that this thread leads, and is solved by searching.
    pub(in crate::solve) fn leader(&self, context: &Context) -> Fallible<Option<Leader<'_>>> {
        let Some(team) = context.own.team.as_ref().filter(|team| team.is_leading()) else {
            return Ok(None);
        };
        let is_searched = self.parts().map_err(blame)?.iter().all(Term::is_searched);
        Ok(is_searched.then(|| Leader { team: Rc::clone(team), sum: self }))
    }
}

/// Takes an impartial sum in normal play apart. Returns the Nim sum of the parts that are values,
/// and an action that picks out each of the others, with the largest last.
fn nimber_and_parts(context: &mut Context, sum: &Sum) -> Fallible<(u32, Vec<Action>)> {
    let mut nimber = 0;
    let mut parts = Vec::new();
    for part in sum.parts().map_err(blame)? {
        match part.as_heap(context.arena) {
            Some(heap) => nimber ^= heap,
            None => parts.push((AnyTerms.size_hint(&part).map_err(blame)?, part.key())),
        }
    }
    parts.sort_unstable();
    Ok((nimber, parts.into_iter().map(|(_, key)| Action::Part(key)).collect()))
}

impl Leader<'_> {
    fn ask(
        &self,
        context: &mut Context,
        line: Line,
        order: MoveOrder,
        title: String,
    ) -> Fallible<bool> {
        let turn = line.follow(context, self.sum)?;
        let key = turn.key()?;
        if let Some(wins) = turn.glance(context, key, FEW_STEPS)? {
            return Ok(wins);
        }
        let question = Question { line, key, is_in_row_order: order == MoveOrder::AsInRow, title };
        match self.team.ask(context, self.sum, question)? {
            Some(wins) => Ok(wins),
            None => turn.sum.wins(context, turn.mover),
        }
    }

    /// Whether `mover` wins by moving first.
    pub fn wins(&self, context: &mut Context, mover: Player, order: MoveOrder) -> Fallible<bool> {
        let mut line = Line::new(mover);
        // Simplifying also normalizes the parts, which changes the texts of the first moves, and so
        // may change their order. It is left out if that is all that it would do.
        let simplified = line.then(SIMPLIFY_CHEAPLY);
        if simplified.follow(context, self.sum)?.sum.key()? != self.sum.key()? {
            line = simplified;
        }
        self.wins_after(context, line, order, format!("{mover:?} starts"))
    }

    /// Whether `mover` wins by moving to an option of the sum.
    pub fn wins_by(&self, context: &mut Context, mover: Player, option: &Sum) -> Fallible<bool> {
        let key = Turn { sum: option.clone(), mover: mover.opponent() }.key()?;
        if let Some(reply_wins) = context.known(key) {
            return Ok(reply_wins == 0);
        }
        let title = format!("{mover:?} has moved to {}", option.text_as_move(context.arena)?);
        let line = Line::new(mover).then(Action::Move(key)).then(SIMPLIFY_CHEAPLY);
        Ok(!self.wins_after(context, line, MoveOrder::Any, title)?)
    }

    /// Whether the mover wins at the end of a line. Of an impartial sum in normal play, only the largest
    /// part is played, beside a heap that stands for the others.
    fn wins_after(
        &self,
        context: &mut Context,
        line: Line,
        order: MoveOrder,
        title: String,
    ) -> Fallible<bool> {
        let Turn { sum, .. } = line.follow(context, self.sum)?;
        if sum.convention() == Convention::Normal
            && sum.is_impartial()
            && let (nimber, parts) = nimber_and_parts(context, &sum)?
            && let [smaller @ .., largest] = &parts[..]
            && !smaller.is_empty()
        {
            let heap = nimber ^ self.nim_sum(context, &line, smaller)?;
            let line = line.then(*largest).then(Action::Heap(heap));
            return self.ask(context, line, MoveOrder::Any, title);
        }
        self.ask(context, line, order, title)
    }

    /// The Grundy value of the sum, which must be impartial.
    pub fn grundy(&self, context: &mut Context) -> Fallible<u32> {
        let line = Line::new(Player::Left).then(SIMPLIFY_CHEAPLY);
        if self.sum.convention() == Convention::Misere {
            return self.losing_heap(context, &line);
        }
        let Turn { sum, .. } = line.follow(context, self.sum)?;
        let (nimber, parts) = nimber_and_parts(context, &sum)?;
        Ok(nimber ^ self.nim_sum(context, &line, &parts)?)
    }

    fn nim_sum(&self, context: &mut Context, line: &Line, parts: &[Action]) -> Fallible<u32> {
        let mut nimber = 0;
        for &part in parts {
            nimber ^= self.losing_heap(context, &line.then(part))?;
        }
        Ok(nimber)
    }

    /// The Nim heap beside which the mover loses at the end of a line. In either convention that is the
    /// Grundy value.
    fn losing_heap(&self, context: &mut Context, line: &Line) -> Fallible<u32> {
        let mut heap = 0;
        loop {
            let title = format!("beside a Nim heap of {heap}");
            if !self.ask(context, line.then(Action::Heap(heap)), MoveOrder::Any, title)? {
                return Ok(heap);
            }
            heap += 1;
        }
    }
}
