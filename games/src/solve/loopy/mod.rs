//! Who wins where positions can repeat. Endless play is a draw.
//!
//! The methods for short games come first, since whatever they prove is true of a loopy game too: they
//! cancel no parts of a user's rules. If they meet a cycle, the sum is solved by working back from
//! the ends of play. Its winning moves are then the quickest, so following them wins.

mod explore;
mod graph;
mod probe;

pub(super) use self::explore::Fates;
use self::{
    explore::Exploration,
    graph::{Analysis, Fate},
};
use super::{Answers, Context, Fallible, Sum, Wanted};
use crate::{Error, Fault, Outcome, Player, suggest::excerpt, watch::blame};

/// Who wins when Left starts, and when Right does. `None` is a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Winners(pub [Option<Player>; 2]);

impl Winners {
    /// The name of one of the nine outcomes.
    pub fn letter(self) -> &'static str {
        use Player::{Left, Right};
        match self.0 {
            [Some(Left), Some(Left)] => "L",
            [Some(Left), None] => "LD",
            [Some(Left), Some(Right)] => "N",
            [None, Some(Left)] => "DL",
            [None, None] => "D",
            [None, Some(Right)] => "DR",
            [Some(Right), Some(Left)] => "P",
            [Some(Right), None] => "RD",
            [Some(Right), Some(Right)] => "R",
        }
    }
}

impl From<Outcome> for Winners {
    fn from(outcome: Outcome) -> Self {
        use Player::{Left, Right};
        let winners = match outcome {
            Outcome::L => [Left, Left],
            Outcome::R => [Right, Right],
            Outcome::N => [Left, Right],
            Outcome::P => [Right, Left],
        };
        Self(winners.map(Some))
    }
}

impl Sum {
    /// Whether any of its rules has shown a cycle.
    pub(super) fn has_shown_a_cycle(&self, context: &mut Context) -> Fallible<bool> {
        for position in self.positions_that_may_cycle() {
            if probe::has_shown_a_cycle(context, &*position, self.convention())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a short search finds a cycle among the positions that this sum can reach.
    pub(super) fn is_soon_seen_to_cycle(&self, context: &mut Context) -> Fallible<bool> {
        let mut parts = Vec::new();
        for position in self.positions_that_may_cycle() {
            parts.extend(position.split(self.convention()).map_err(blame)?);
        }
        probe::finds_cycle(context, parts, self.convention())
    }

    /// The answers that `as_short` finds, unless the sum turns out to be loopy.
    pub(super) fn answers_with_draws(
        &self,
        context: &mut Context,
        wanted: Wanted,
        looks_for_cycle_first: bool,
        as_short: impl Fn(&mut Context) -> Fallible<Answers>,
    ) -> Fallible<Answers> {
        let positions = self.positions_that_may_cycle();
        // Only a short game has a genus.
        if positions.is_empty() || wanted.genus {
            return as_short(context);
        }
        // The moves of an impartial table come with its Grundy values, which show that it is short.
        let looks_for_cycle_first = looks_for_cycle_first || (wanted.moves && !self.is_impartial());
        if (looks_for_cycle_first || self.has_shown_a_cycle(context)?)
            && self.is_soon_seen_to_cycle(context)?
        {
            return match self.by_working_back(context, wanted) {
                // A search may follow one line further than working back can follow them all.
                Err(fault @ Fault::Endless(_)) if !wanted.moves => as_short(context).or(Err(fault)),
                answers => answers,
            };
        }
        match as_short(context) {
            Err(Fault::Endless(_) | Fault::Engine(Error::TooDeep)) => {
                positions.iter().for_each(|position| position.about().has_cycle.set(true));
                self.by_working_back(context, wanted)
            }
            answers => answers,
        }
    }

    fn by_working_back(&self, context: &mut Context, wanted: Wanted) -> Fallible<Answers> {
        let mut answers = Answers::default();
        if wanted.outcome || wanted.moves {
            let (left, left_move) = self.work_back(context, Player::Left, wanted.moves)?;
            let (right, right_move) = if self.is_impartial() {
                (left.map(Player::opponent), left_move.clone())
            } else {
                self.work_back(context, Player::Right, wanted.moves)?
            };
            answers.outcome = Some(Winners([left, right]));
            answers.moves = [left_move, right_move];
        }
        if wanted.grundy && self.is_impartial() {
            answers.grundy = self.finite_grundy(context)?;
        }
        Ok(answers)
    }

    /// The Nim heap beside which the second player wins, if there is one (Smith, 1966). Beside any
    /// other heap the first player then wins, so a draw shows that there is none.
    fn finite_grundy(&self, context: &mut Context) -> Fallible<Option<u32>> {
        // The Grundy value is at most the number of options, since each smaller heap is beaten by a
        // different one. Misère play allows one more, as a player can win by having no move.
        let most = self.options(context.arena, Player::Left)?.len() as u32 + 1;
        for heap in 0..=most {
            match self.with_heap(context.arena, heap)?.work_back(context, Player::Left, false)?.0 {
                Some(Player::Left) => {}
                Some(Player::Right) => return Ok(Some(heap)),
                None => break,
            }
        }
        Ok(None)
    }

    /// Explores until the sum's fate is sure. A win of the `timed` player must be the quickest.
    fn explore(
        &self,
        context: &mut Context,
        mover: Player,
        timed: Option<Player>,
    ) -> Fallible<(Exploration, Analysis)> {
        let mut exploration = Exploration::new(context, self, mover).map_err(blame)?;
        let Some(analysis) = exploration.run(context, timed).map_err(blame)? else {
            let question = if timed.is_some() { "who wins, and how soonest," } else { "who wins" };
            let text = self.text_as_move(context.arena)?;
            return Err(Fault::Endless(
                format!(
                    "its positions seem never to end, and a search of {} of them has not settled \
                 {question} when {mover:?} starts from \"{}\"; bound them in the rules",
                    exploration.positions(),
                    excerpt(&text, 200)
                )
                .into(),
            ));
        };
        Ok((exploration, analysis))
    }

    /// The winner when `mover` starts and, if it is wanted, the move that wins soonest.
    fn work_back(
        &self,
        context: &mut Context,
        mover: Player,
        wants_move: bool,
    ) -> Fallible<(Option<Player>, Option<Self>)> {
        let (exploration, analysis) = self.explore(context, mover, wants_move.then_some(mover))?;
        let fate = analysis.fate(0).expect("the exploration has settled it");
        let mut quickest = Vec::new();
        if let Fate::Win { winner, moves: moves @ 1.. } = fate
            && wants_move
            && winner == mover
        {
            for option in self.options(context.arena, mover)? {
                let met =
                    exploration.number_of(context, &option, mover.opponent()).map_err(blame)?;
                // The exploration may have met this option in another form, such as its mirror image's.
                let next = match met {
                    Some(number) => analysis.fate(number),
                    None => option.explore(context, mover.opponent(), Some(mover))?.1.fate(0),
                };
                if next == Some(Fate::Win { winner, moves: moves - 1 }) {
                    quickest.push((option.text(context.arena)?, option));
                }
            }
        }
        // Texts break ties, because a script may list its options in any order.
        let first = quickest.into_iter().min_by(|a, b| a.0.cmp(&b.0));
        Ok((fate.winner(), first.map(|(_, option)| option)))
    }
}
