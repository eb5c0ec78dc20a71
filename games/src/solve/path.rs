//! The line of play that a solver is following. Rules that a user wrote may go round in a circle,
//! go on for ever, or be millions of moves long, and this is where a solver finds out which.

use std::{hash::Hash, ops::RangeInclusive};

use hashbrown::{HashMap, HashSet};

use super::Fallible;
use crate::{Fault, Player, Result, rules::Moves, shapes::Shape, suggest::excerpt, watch};

/// Play is taken to be endless when positions have gone on growing for this many moves, and a few
/// more for each unit of the first one's [magnitude].
const GROWING_MOVES: u64 = 250_000;
const GROWING_MOVES_A_UNIT: u64 = 4;
/// A message shows this many positions of a cycle, and this many characters of each.
const POSITIONS_SHOWN: usize = 12;
const CHARACTERS_SHOWN: usize = 200;

/// The positions that are being solved, outermost first.
pub(super) struct Path<P>(Vec<P>);

/// The first stretch of a line that has the same item at both ends.
fn first_cycle<T: Eq + Hash>(line: &[T]) -> Option<RangeInclusive<usize>> {
    let mut seen = HashMap::new();
    let mut places = line.iter().enumerate();
    places.find_map(|(last, item)| Some(seen.insert(item, last)?..=last))
}

impl<P: Clone + Eq + Hash> Path<P> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn positions(&self) -> &[P] {
        &self.0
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
        Ok(first_cycle(&self.0).map(|cycle| &self.0[cycle]))
    }

    pub fn leave(&mut self) {
        self.0.pop();
    }
}

/// How a line of play fails to end.
pub(super) enum Endless {
    Cycle,
    /// Its positions have kept growing for this many moves.
    Growth(u64),
}

/// The questions that wait while a recursion that got too deep is begun again from half way down.
/// Each stands for many moves and takes no stack, so play may be of any length.
pub(super) struct Checkpoints<Q> {
    /// Each is stored with the name of the question that it waits for.
    waiting: Vec<(Q, String)>,
    names: HashSet<String>,
    greatest_magnitude: u64,
    growing_moves: u64,
    most_growing_moves: u64,
}

/// The length of a position's text, plus the numbers in it. Only finitely many positions have a
/// magnitude below any bound, so play that has no cycle and never ends must pass every bound.
pub(super) fn magnitude(text: &str) -> u64 {
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok());
    numbers.fold(text.len() as u64, u64::saturating_add)
}

impl<Q> Checkpoints<Q> {
    /// `first` is the text of the position that play starts from.
    pub fn new(first: &str) -> Self {
        let magnitude = magnitude(first);
        let extra_moves = magnitude.min(1 << 32) * GROWING_MOVES_A_UNIT;
        Self {
            waiting: Vec::new(),
            names: HashSet::new(),
            greatest_magnitude: magnitude,
            growing_moves: 0,
            most_growing_moves: GROWING_MOVES + extra_moves,
        }
    }

    /// Puts a question aside until a later one is answered, which is this many `moves` further on.
    /// `name` tells the later one from all others, and holds the text of its position.
    pub fn add(&mut self, waiting: Q, name: String, moves: usize) -> Result<(), Endless> {
        if !self.names.insert(name.clone()) {
            return Err(Endless::Cycle);
        }
        if magnitude(&name) > self.greatest_magnitude {
            self.greatest_magnitude = magnitude(&name);
            self.growing_moves += moves as u64;
            if self.growing_moves > self.most_growing_moves {
                return Err(Endless::Growth(self.growing_moves));
            }
        }
        self.waiting.push((waiting, name));
        Ok(())
    }

    /// The question that waited for the one which has just been answered.
    pub fn take(&mut self) -> Option<Q> {
        let (waiting, name) = self.waiting.pop()?;
        self.names.remove(&name);
        Some(waiting)
    }
}

pub(super) fn text_of_sum<R: Moves>(rules: &R, parts: &[R::Position]) -> String {
    Vec::from_iter(parts.iter().map(|part| rules.shape().write(part))).join(" + ")
}

/// The error for a line of play that does not end. Each of its steps is given as its parts.
pub(super) fn explain_line<R: Moves>(
    rules: &R,
    endless: Endless,
    line: &[Vec<R::Position>],
) -> Fallible<Fault> {
    let middle = excerpt(&text_of_sum(rules, &line[line.len() / 2]), CHARACTERS_SHOWN);
    let (message, steps) = match (endless, first_cycle(line)) {
        (_, Some(cycle)) => {
            let cycle = &line[cycle];
            let mut has_only_plain_moves = true;
            for step in cycle.windows(2) {
                let ([from], [to]) = (&step[0][..], &step[1][..]) else { continue };
                let mut options = Vec::new();
                for player in Player::BOTH {
                    rules.options(from, player, &mut options)?;
                }
                has_only_plain_moves &= options.contains(to);
            }
            let texts = Vec::from_iter(cycle.iter().map(|parts| text_of_sum(rules, parts)));
            (explain_cycle(&texts, has_only_plain_moves), cycle)
        }
        (Endless::Cycle, None) => {
            let cause = "the moves form a cycle, so the game is not short";
            (format!("{cause}: play comes back to \"{middle}\""), line)
        }
        (Endless::Growth(moves), None) => {
            let cause = format!("positions have grown for {moves} moves, and reached \"{middle}\"");
            (format!("play seems to be endless, so the game is not short: {cause}"), line)
        }
    };
    Ok(match rules.cause_of_endless_play(&steps.concat()) {
        Some(cause) => endless_play(&format!("{cause}; {message}")),
        None => endless_play(&message),
    })
}

/// The fault of a method that needs play to end.
pub(super) fn endless_play(message: &str) -> Fault {
    let pointer = "If that is meant, `solve` finds who wins or draws it, in normal or misère play";
    Fault::Endless(format!("{message}. {pointer}").into())
}

/// The message for a cycle of positions. Unless each step is a plain move, a false symmetry may
/// have closed the cycle, and then the game is not to blame.
pub(super) fn explain_cycle(texts: &[String], has_only_plain_moves: bool) -> String {
    let quoted = |text: &String| format!("\"{}\"", excerpt(text, CHARACTERS_SHOWN));
    let mut steps = Vec::from_iter(texts.iter().map(quoted));
    if steps.len() > POSITIONS_SHOWN {
        steps.splice(POSITIONS_SHOWN - 2..steps.len() - 1, ["...".to_owned()]);
    }
    let cycle = steps.join(" -> ");
    if has_only_plain_moves {
        return format!("the moves form a cycle, so the game is not short: {cycle}");
    }
    let causes = "either the game is not short, or `components` or `normalize` is wrong";
    format!("the moves form a cycle once they are split and normalized: {cycle}; {causes}")
}
