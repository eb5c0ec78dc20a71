//! All that `solve` finds of a sum: its outcome, a winning move for each player, and its Grundy value.

use super::{
    Context, Convention, Fallible, Sum, Term, Winners,
    one_pass::Goal,
    path::endless_play,
    tables::{FIRST_TURN, Question},
    team::MoveOrder,
};
use crate::{Arena, Outcome, Player, heaps::Genus, watch::blame};

/// What is to be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wanted {
    pub outcome: bool,
    /// Whether each player's winning move is wanted. Finding those gives the outcome too.
    pub moves: bool,
    pub grundy: bool,
    pub genus: bool,
}

/// An answer is `None` if it was not wanted, or does not apply.
#[derive(Default)]
pub struct Answers {
    pub outcome: Option<Winners>,
    /// In scoring play, Left's points less Right's when Left starts, and when Right does.
    pub scores: Option<[i64; 2]>,
    /// A winning or best move for Left, and one for Right. Which one it is depends on the sum alone.
    pub moves: [Option<Sum>; 2],
    pub grundy: Option<u32>,
    pub genus: Option<Genus>,
}

/// How a player fares by moving first.
#[derive(Clone)]
struct Start {
    wins: bool,
    /// The first of the player's [moves](Sum::moves) that wins. A win in misère play may need none.
    option: Option<Sum>,
}

impl Sum {
    pub fn solve(&self, context: &mut Context, wanted: Wanted) -> Fallible<Answers> {
        self.answers(context, wanted, true)
    }

    /// Solves one of a table's many rows. Unlike [`solve`](Self::solve), it does not always begin
    /// by looking for a cycle, unless the row is hard.
    pub fn solve_as_row(&self, context: &mut Context, wanted: Wanted) -> Fallible<Answers> {
        let is_hard = context.own.team.as_ref().is_some_and(|team| team.is_leading());
        self.answers(context, wanted, is_hard)
    }

    fn answers(
        &self,
        context: &mut Context,
        wanted: Wanted,
        looks_for_cycle_first: bool,
    ) -> Fallible<Answers> {
        if self.convention() == Convention::Scoring {
            return self.scores(context, wanted);
        }
        self.answers_with_draws(context, wanted, looks_for_cycle_first, |it| {
            self.answers_as_short(it, wanted)
        })
    }

    fn answers_as_short(&self, context: &mut Context, wanted: Wanted) -> Fallible<Answers> {
        let mut answers = Answers::default();
        if wanted.moves || wanted.outcome {
            let start = if wanted.moves { Self::start } else { Self::start_without_move };
            let left = start(self, context, Player::Left)?;
            let mirrored = if self.is_symmetric()? { self.mirror(context, &left)? } else { None };
            let right = match mirrored {
                Some(right) => right,
                None => start(self, context, Player::Right)?,
            };
            answers.outcome = Some(Outcome::from_first_player_wins([left.wins, right.wins]).into());
            answers.moves = [left.option, right.option];
        }
        if wanted.grundy && self.is_impartial() {
            answers.grundy = match self.leader(context)? {
                Some(leader) => Some(leader.grundy(context)?),
                None => self.grundy(context)?,
            };
        }
        if wanted.genus {
            answers.genus = self.genus(context)?;
        }
        Ok(answers)
    }

    fn start_without_move(&self, context: &mut Context, mover: Player) -> Fallible<Start> {
        let wins = match self.leader(context)? {
            Some(leader) => leader.wins(context, mover, MoveOrder::Any)?,
            None => self.wins(context, mover)?,
        };
        Ok(Start { wins, option: None })
    }

    /// The start of a position whose options are known or nearly so, as in a table. Only its
    /// winning moves need to be ranked then. It is `None` for any other sum.
    fn start_in_table(&self, context: &mut Context, mover: Player) -> Fallible<Option<Start>> {
        let Some(position) = self.as_table_row() else { return Ok(None) };
        let question = Question { convention: self.convention(), mover, goal: Goal::Outcome };
        let pass = |arena: &mut Arena| position.winning_options(arena, question);
        let winning = context.arena.within_steps(FIRST_TURN, pass).map_err(blame)?;
        let Some(winning) = winning.flatten() else { return Ok(None) };
        let sum = |option| Self::new(vec![Term::position(option)], self.convention());
        let options = winning.options.into_iter().map(sum).collect();
        let option = Self::ranked(context, mover, options)?.into_iter().next();
        let wins_by_not_moving = !winning.has_any_option && self.convention() == Convention::Misere;
        Ok(Some(Start { wins: option.is_some() || wins_by_not_moving, option }))
    }

    fn start(&self, context: &mut Context, mover: Player) -> Fallible<Start> {
        if let Some(start) = self.start_in_table(context, mover)? {
            return Ok(start);
        }
        if self.is_soon_seen_to_cycle(context)? {
            return Err(endless_play("the moves form a cycle"));
        }
        // The whole sum is tried first, since it may be seen to lose without a search of each option.
        // A limit of 0 still allows the few thousand steps until the next check.
        let leader = self.leader(context)?;
        let wins = match &leader {
            Some(leader) => Some(leader.wins(context, mover, MoveOrder::AsInRow)?),
            None => context.within_steps(0, |context| self.wins(context, mover))?,
        };
        if wins == Some(false) {
            return Ok(Start { wins: false, option: None });
        }
        let moves = self.moves(context, mover)?;
        let wins_by_not_moving = moves.is_empty() && self.convention() == Convention::Misere;
        for option in moves {
            let is_winning = match &leader {
                Some(leader) => leader.wins_by(context, mover, &option)?,
                None => !option.wins(context, mover.opponent())?,
            };
            if is_winning {
                return Ok(Start { wins: true, option: Some(option) });
            }
        }
        Ok(Start { wins: wins_by_not_moving, option: None })
    }

    /// Right's start in a [symmetric](Self::is_symmetric) sum, given Left's. It is `None` if no
    /// mirror image of Left's move is found.
    fn mirror(&self, context: &mut Context, left: &Start) -> Fallible<Option<Start>> {
        let is_same = self.is_impartial() && self.as_table_row().is_some();
        let Some(option) = left.option.as_ref().filter(|_| !is_same) else {
            return Ok(Some(left.clone()));
        };
        let key = if self.is_impartial() { option.key()? } else { option.negative_key()? };
        for option in self.moves(context, Player::Right)? {
            if option.key()? == key {
                return Ok(Some(Start { wins: true, option: Some(option) }));
            }
        }
        Ok(None)
    }
}
