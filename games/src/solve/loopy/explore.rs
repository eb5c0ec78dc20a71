//! Exploring the positions that a sum can reach, nearest first, until its fate is sure.
//!
//! A sum is played as it stands: its parts are split only where that keeps every line of play, and
//! none is cancelled or replaced by a value.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};

use super::graph::{Analysis, Fate, Graph};
use crate::{
    Error, Player,
    shapes::{Key, key_of},
    solve::{
        Context, Convention, Fallible, Sum,
        path::magnitude,
        term::{AnyTerms, Term},
        winner::Searchable,
    },
};

/// The graph is first analysed when it has this many positions and moves, and again at each doubling.
const FIRST_ANALYSIS: usize = 256;
/// There may be infinitely many positions that are much larger than the start. At most this many of
/// them and their moves are explored, each counted as the square of its number of parts. A limit of
/// time would make the answer depend on the machine.
const MOST_OVERSIZE_WORK: usize = 1 << 21;
/// About what a position and a move take, with their share of an analysis, in bytes.
const POSITION_BYTES: usize = 160;
const MOVE_BYTES: usize = 16;
const FRONTIER_BYTES: usize = 256;
const FATE_BYTES: usize = 2 * size_of::<(Key, Fate)>();

/// What one thread knows of rules that may be loopy.
#[derive(Default)]
pub(in crate::solve) struct Fates {
    /// The fates of the positions whose followers have all been explored.
    known: HashMap<Key, Fate>,
    /// The parts from which no cycle can be reached.
    pub(super) short: HashSet<Key>,
}

/// A sum's parts, and whose turn it is.
struct State {
    parts: Vec<Term>,
    mover: Player,
    /// How many moves it is from the first.
    depth: u32,
}

pub(super) struct Exploration {
    convention: Convention,
    graph: Graph,
    keys: Vec<Key>,
    numbers: HashMap<Key, u32>,
    frontier: VecDeque<State>,
    /// A position of a greater [magnitude] than this is oversize.
    usual_magnitude: u64,
    oversize_work: usize,
}

fn magnitude_of(parts: &[Term]) -> u64 {
    let texts = parts.iter().flat_map(|part| part.texts().unwrap_or_default());
    texts.map(|text| 1 + magnitude(&text)).fold(0, u64::saturating_add)
}

/// Drops the parts in which nobody can move, so that a cycle which sheds them is seen to be one.
fn drop_dead_parts(context: &mut Context, parts: &mut Vec<Term>) -> Fallible<()> {
    if parts.len() == 1 {
        return Ok(());
    }
    let mut options = Vec::new();
    for place in (0..parts.len()).rev() {
        options.clear();
        for player in Player::BOTH {
            AnyTerms.options(context.arena, &parts[place], player, &mut options)?;
        }
        if options.is_empty() {
            parts.swap_remove(place);
        }
    }
    Ok(())
}

impl Exploration {
    pub fn new(context: &mut Context, sum: &Sum, mover: Player) -> Fallible<Self> {
        let mut parts = sum.parts_as_played()?;
        drop_dead_parts(context, &mut parts)?;
        let mut exploration = Self {
            convention: sum.convention(),
            graph: Graph::default(),
            keys: Vec::new(),
            numbers: HashMap::new(),
            frontier: VecDeque::new(),
            usual_magnitude: magnitude_of(&parts).saturating_mul(2).saturating_add(64),
            oversize_work: 0,
        };
        exploration.meet(State { parts, mover, depth: 0 });
        Ok(exploration)
    }

    fn key_of(&self, parts: &[Term], mover: Player) -> Key {
        let turn = key_of(&(self.convention == Convention::Misere, mover as usize));
        parts.iter().fold(turn, |key, part| key.wrapping_add(part.key()))
    }

    /// The number of a position, which joins the frontier if it is new.
    fn meet(&mut self, state: State) -> u32 {
        let key = self.key_of(&state.parts, state.mover);
        *self.numbers.entry(key).or_insert_with(|| {
            self.keys.push(key);
            self.graph.movers.push(state.mover);
            self.frontier.push_back(state);
            self.keys.len() as u32 - 1
        })
    }

    fn explore(
        &mut self,
        context: &mut Context,
        State { parts, mover, depth }: State,
    ) -> Fallible<()> {
        let known = context.own.fates.known.get(&self.keys[self.graph.explored()]).copied();
        // The first position's options are wanted even if its fate is known.
        if known.is_some() && depth > 0 {
            self.graph.finish_position(known);
            return Ok(());
        }
        let moves_before = self.graph.moves();
        let mut options = Vec::new();
        for (place, part) in parts.iter().enumerate() {
            AnyTerms.options(context.arena, part, mover, &mut options)?;
            context.count_options(options.len())?;
            for option in options.drain(..) {
                let mut after = [&parts[..place], &parts[place + 1..]].concat();
                // Whatever the convention, split as for misère play, which keeps every line of play.
                AnyTerms.split(&option, Convention::Misere, &mut after)?;
                drop_dead_parts(context, &mut after)?;
                let number =
                    self.meet(State { parts: after, mover: mover.opponent(), depth: depth + 1 });
                self.graph.add_option(number);
            }
        }
        let moves = self.graph.moves() - moves_before;
        if magnitude_of(&parts) > self.usual_magnitude {
            self.oversize_work += (1 + moves) * parts.len().pow(2);
        }
        let winner = if self.convention == Convention::Misere { mover } else { mover.opponent() };
        self.graph.finish_position((moves == 0).then_some(Fate::Win { winner, moves: 0 }));
        Ok(())
    }

    fn size(&self) -> usize {
        self.graph.explored() + self.graph.moves()
    }

    fn check_memory(&self, context: &Context) -> Result<(), Error> {
        let own = self.keys.len() * POSITION_BYTES
            + self.graph.moves() * MOVE_BYTES
            + self.frontier.len() * FRONTIER_BYTES;
        let fits = context.arena.bytes().saturating_add(own) <= context.arena.budget();
        if fits && self.keys.len() < i32::MAX as usize { Ok(()) } else { Err(Error::OutOfMemory) }
    }

    /// Explores until the first position's fate is sure, or the bound is reached. A win of the
    /// `timed` player must also be known to be the quickest, as must those of its options.
    pub fn run(
        &mut self,
        context: &mut Context,
        timed: Option<Player>,
    ) -> Fallible<Option<Analysis>> {
        let mut next_analysis = FIRST_ANALYSIS;
        loop {
            while self.size() < next_analysis
                && self.oversize_work < MOST_OVERSIZE_WORK
                && let Some(state) = self.frontier.pop_front()
            {
                self.explore(context, state)?;
                self.check_memory(context)?;
            }
            let analysis = self.graph.analyse();
            // A win is the quickest if no unexplored position can be reached, or if all of those are
            // more moves from the start than the win takes.
            let is_quickest = |moves| {
                !analysis.reaches_frontier[0]
                    || self.frontier.front().is_none_or(|it| moves < it.depth)
            };
            let is_sure = match analysis.fate(0) {
                Some(Fate::Win { winner, moves }) => timed != Some(winner) || is_quickest(moves),
                fate => fate.is_some(),
            };
            if is_sure || self.oversize_work >= MOST_OVERSIZE_WORK {
                self.remember(context, &analysis);
                return Ok(is_sure.then_some(analysis));
            }
            next_analysis = 2 * self.size();
        }
    }

    /// Keeps the fates that no further exploring could change, as far as there is room.
    fn remember(&self, context: &mut Context, analysis: &Analysis) {
        for (position, &key) in self.keys.iter().enumerate() {
            if !analysis.reaches_frontier[position]
                && let Some(fate) = analysis.fate(position)
                && context.own.fates.known.insert(key, fate).is_none()
                && context.arena.charge(FATE_BYTES).is_err()
            {
                break;
            }
        }
    }

    /// The number of a sum in the graph, if it has been met.
    pub fn number_of(
        &self,
        context: &mut Context,
        sum: &Sum,
        mover: Player,
    ) -> Fallible<Option<usize>> {
        let mut parts = sum.parts_as_played()?;
        drop_dead_parts(context, &mut parts)?;
        Ok(self.numbers.get(&self.key_of(&parts, mover)).map(|&number| number as usize))
    }

    pub fn positions(&self) -> usize {
        self.graph.explored()
    }
}
