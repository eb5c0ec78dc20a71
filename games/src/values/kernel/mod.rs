//! The outcomes of many sums at once, bit-sliced.
//!
//! Each game `G` is added to each *context* `X`. A player wins `G + X` going second exactly when no
//! move of the opponent, in `G` or in `X`, leads to a sum that the opponent wins going second. With
//! 256 games in the lanes of a vector, and each `X` visited after its options, the moves in `G` are
//! an OR of rows that are already known, and those in `X` an OR of earlier columns.
//! [`block`] defines lanes, rows and columns.

mod block;
mod closure;
mod instructions;
mod lanes;

use std::ops::Range;

use block::{Block, Row, STRIP};
pub use closure::Closure;
pub use instructions::Instructions;
pub(crate) use lanes::{LANES, Lanes};

use crate::{Arena, Error, Game, Outcome, Player, Result};

/// The outcomes of one game beside a run of contexts.
pub struct Outcomes<'a> {
    /// For Left and for Right, bit `i` says that the player wins sum `i` going second.
    /// Bits past the last context are zero.
    pub wins_second: [&'a [u64]; 2],
    pub len: usize,
}

impl Outcomes<'_> {
    #[inline]
    pub fn get(&self, index: usize) -> Outcome {
        let [left, right] = self.wins_second.map(|bits| bits[index / 64] >> (index % 64) & 1 == 1);
        Outcome::from_second_player_wins(left, right)
    }

    /// Lists the indices of the sums that have one of these outcomes, in ascending order.
    pub fn places_of(&self, wanted: &[Outcome]) -> impl Iterator<Item = usize> {
        let [left, right] = self.wins_second;
        let words = left.iter().zip(right).enumerate().flat_map(|(word, (&l, &r))| {
            // These are the sums with the outcomes L, R, N and P, in the order of `Outcome`.
            let masks = [l & !r, r & !l, !(l | r), l & r];
            let mut bits = wanted.iter().fold(0, |bits, &outcome| bits | masks[outcome as usize]);
            std::iter::from_fn(move || {
                let index = (bits != 0).then(|| 64 * word + bits.trailing_zeros() as usize);
                bits &= bits.wrapping_sub(1);
                index
            })
        });
        words.take_while(|&index| index < self.len)
    }

    /// Counts how often each outcome occurs.
    pub fn counts(&self) -> [(Outcome, u64); 4] {
        let [left, right] = self.wins_second;
        let mut left_wins = 0;
        let mut right_wins = 0;
        let mut p = 0;
        for (l, r) in left.iter().zip(right) {
            left_wins += u64::from(l.count_ones());
            right_wins += u64::from(r.count_ones());
            p += u64::from((l & r).count_ones());
        }
        let l = left_wins - p;
        let r = right_wins - p;
        let n = self.len as u64 - l - r - p;
        [(Outcome::L, l), (Outcome::R, r), (Outcome::N, n), (Outcome::P, p)]
    }
}

/// A job for the kernel: some games, each beside all the roots of `contexts`.
pub struct Kernel<'a> {
    pub contexts: &'a Closure,
    /// The outcomes are reported separately for each of these ranges of contexts.
    pub segments: &'a [Range<usize>],
    /// Rows may take this many bytes. The games are taken in smaller groups to stay within it.
    pub budget: usize,
    pub instructions: Instructions,
}

impl Kernel<'_> {
    /// Calls `each` with the index of a game, the index of a segment, and their outcomes. For any
    /// one segment the games come in order.
    pub fn run<E: From<Error>>(
        &self,
        arena: &mut Arena,
        games: &[Game],
        mut each: impl FnMut(&mut Arena, usize, usize, Outcomes) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut block = Block::new(self.contexts.len(), self.instructions);
        let mut pending = Vec::new();
        pending.push(0..games.len());
        while let Some(range) = pending.pop() {
            let closure = Closure::new(arena, &games[range.clone()])?;
            let levels = closure.inner_levels();
            let rows = levels.iter().map(Vec::len).sum::<usize>();
            if rows * 2 * block.strips() * size_of::<Row>() > self.budget {
                if range.len() == 1 {
                    return Err(Error::OutOfMemory.into());
                }
                let middle = range.start.midpoint(range.end);
                pending.extend([middle..range.end, range.start..middle]);
                continue;
            }
            let mut pass = Pass::new(arena, self.contexts, &closure, &mut block, rows)?;
            for lanes in levels.iter().flat_map(|level| level.chunks(LANES)) {
                pass.solve(arena, lanes)?;
                pass.keep_rows(lanes);
            }
            for (group, lanes) in closure.roots.chunks(LANES).enumerate() {
                pass.solve(arena, lanes)?;
                for (segment, contexts) in self.segments.iter().enumerate() {
                    let len = contexts.len();
                    let rows = pass.block.rows_of(&self.contexts.roots[contexts.clone()]);
                    for lane in 0..lanes.len() {
                        let wins_second =
                            rows(lane).map(|row| &row.as_flattened()[..len.div_ceil(64)]);
                        let game = range.start + group * LANES + lane;
                        each(arena, game, segment, Outcomes { wins_second, len })?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// The state of one group of games against the contexts.
struct Pass<'a> {
    contexts: &'a Closure,
    games: &'a Closure,
    block: &'a mut Block,
    /// Holds, for each player, the rows of the subpositions that are options, one after another.
    rows: [Vec<Row>; 2],
    row_of: Vec<u32>,
    every_context: Vec<u32>,
    /// Holds the subpositions of the games and of the contexts as values, if any leaf is
    /// unexpanded.
    values: Option<[Vec<Game>; 2]>,
}

impl<'a> Pass<'a> {
    fn new(
        arena: &mut Arena,
        contexts: &'a Closure,
        games: &'a Closure,
        block: &'a mut Block,
        rows: usize,
    ) -> Result<Self> {
        let values = if games.unexpanded.is_empty() && contexts.unexpanded.is_empty() {
            None
        } else {
            Some([games.values(arena)?, contexts.values(arena)?])
        };
        Ok(Self {
            rows: [0; 2].map(|_| Vec::with_capacity(rows * block.strips())),
            row_of: vec![0; games.len()],
            every_context: (0..contexts.len() as u32).collect(),
            contexts,
            games,
            block,
            values,
        })
    }

    /// Leaves in the block the outcomes of `lanes` beside every subposition of the contexts.
    fn solve(&mut self, arena: &mut Arena, lanes: &[u32]) -> Result<()> {
        for player in Player::BOTH {
            let options = |&lane: &u32| self.games.options(lane as usize, player).iter();
            let rows: Vec<Vec<u32>> = lanes
                .iter()
                .map(|lane| options(lane).map(|&g| self.row_of[g as usize]).collect())
                .collect();
            self.block.try_game_moves(player, &self.rows[player as usize], &rows);
        }
        if let Some([games, contexts]) = &self.values {
            // An unexpanded leaf has no options here, so its outcomes are found by comparison.
            let unexpanded: Vec<u32> =
                self.contexts.unexpanded.iter().map(|&(index, _)| index).collect();
            for (lane, &game) in lanes.iter().enumerate() {
                let columns =
                    if self.games.is_unexpanded(game) { &self.every_context } else { &unexpanded };
                for &column in columns {
                    let outcome =
                        arena.outcome_of_sum(games[game as usize], contexts[column as usize])?;
                    for (player, own) in [(Player::Left, Outcome::L), (Player::Right, Outcome::R)] {
                        if outcome == own || outcome == Outcome::N {
                            self.block.set_win(player, lane, column as usize);
                        }
                    }
                }
            }
        }
        self.block.try_context_moves(self.contexts);
        Ok(())
    }

    fn keep_rows(&mut self, lanes: &[u32]) {
        let strips = self.contexts.len().div_ceil(STRIP);
        let rows = self.block.rows_of(&self.every_context);
        for (lane, &game) in lanes.iter().enumerate() {
            self.row_of[game as usize] = (self.rows[0].len() / strips.max(1)) as u32;
            for (kept, row) in self.rows.iter_mut().zip(rows(lane)) {
                kept.extend_from_slice(row);
            }
        }
    }
}
