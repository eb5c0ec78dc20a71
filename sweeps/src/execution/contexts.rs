//! Laying a pool out for the kernel, some pieces at a time, and playing games beside it.
//!
//! The kernel finds the outcome of G + X for many games G and many *contexts* X at once. A pool of
//! contexts may not fit in memory, so it is cut into *pieces* of consecutive members.

use std::{ops::Range, sync::Arc};

use anyhow::Result;
use gamesweep_games::{
    Arena, Fault, Game,
    values::kernel::{Closure, Instructions, Kernel, Outcomes},
};
use gamesweep_schemas::share;

use super::{
    cache::{Contexts, PoolLayout},
    unit::Unit,
    values::{Members, Width},
};

pub(crate) const MOST_IN_A_PIECE: u64 = 1 << 16;

impl Contexts {
    /// How many pieces a pool has.
    pub fn pieces(rows: u64) -> u64 {
        rows.div_ceil(MOST_IN_A_PIECE)
    }

    /// Loads some pieces of a pool. With `by_width`, each piece has a segment for each width.
    /// Pieces that are loaded together share their subpositions, so they cost less to play.
    pub fn load(
        unit: &mut Unit,
        input: usize,
        pieces: Range<u64>,
        by_width: bool,
    ) -> Result<Arc<Self>> {
        let layout = PoolLayout { pool: unit.inputs.stages[input], by_width };
        if let Some(contexts) = unit.cache.get(layout, &pieces) {
            return Ok(contexts);
        }
        let rows = unit.inputs.sizes[input].rows;
        let mut members = Members::<Width>::new();
        // Each context as its piece, its width and its place among the members.
        let mut order = Vec::new();
        for piece in pieces.clone() {
            members.extend(unit.inputs, input, share(rows, piece, Self::pieces(rows)))?;
            let width = |place: usize| if by_width { members.marks[place].0 } else { 1 };
            order.extend((order.len()..members.len()).map(|place| (piece, width(place), place)));
        }
        order.sort_unstable();
        let closure = unit.arena.with_room(|arena| {
            let games = order
                .iter()
                .map(|&(_, _, place)| members.get(arena, place))
                .collect::<Result<Vec<_>, _>>()?;
            Ok(Closure::new(arena, &games)?)
        })?;
        let ids = order.iter().map(|&(_, _, place)| members.ids[place]).collect();
        let mut contexts = Self { closure, ids, segments: Vec::new(), widths: Vec::new() };
        // A segment is the contexts of one piece that have one width.
        for segment in order.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (_, width, _) = segment[0];
            let start = contexts.segments.last().map_or(0, |last| last.end);
            contexts.segments.push(start..start + segment.len());
            contexts.widths.push(width);
        }
        let contexts = Arc::new(contexts);
        unit.cache.offer(layout, pieces, &contexts, 2 * unit.spare_memory());
        Ok(contexts)
    }

    /// The bytes that the kernel's columns take for these contexts.
    pub fn column_bytes(&self) -> usize {
        self.closure.column_bytes()
    }

    /// Calls `each` with a game's place, a segment's place and their outcomes.
    pub fn play(
        &self,
        unit: &mut Unit,
        games: &Members,
        each: impl FnMut(&mut Arena, usize, usize, Outcomes) -> Result<(), Fault>,
    ) -> Result<()> {
        let games: Vec<Game> = unit.arena.with_room(|arena| Ok(games.all(arena)?))?;
        let kernel = Kernel {
            contexts: &self.closure,
            segments: &self.segments,
            budget: 2 * unit.spare_memory(),
            instructions: Instructions::Best,
        };
        Ok(kernel.run(unit.arena, &games, each)?)
    }
}
