//! `outcomes`: who wins the sum of each pair from two pools.

use anyhow::Result;
use gamesweep_games::Outcome;
use gamesweep_schemas::{Size, share};

use crate::{
    execution::{Contexts, Estimate, MOST_IN_A_PIECE, Members, Unit},
    file::document::Keys,
    graph::Definition,
    kind::{Kind, Planning},
    rows::{Consumer, Needs, Part, Producer, Source},
    table::{CellRequest, Heading, Own, Role, Row, Text},
};

pub(super) const KIND: Kind = Kind { name: "outcomes", keys: &["left", "right"], plan };

const SIDES: [&str; 2] = ["left_id", "right_id"];

/// The kernel plays this many games at once.
const LANES: u64 = 256;
const MOST_GAMES_A_UNIT: u64 = 1 << 14;

fn plan(keys: Keys, planner: &mut dyn Planning) -> Result<Source> {
    let pools = vec![
        planner.pool(keys.required("left")?)?.stage,
        planner.pool(keys.required("right")?)?.stage,
    ];
    let mut heading = Heading::default();
    let sides = SIDES.map(|name| heading.add(name, Role::Name));
    let pairs = Pairs { sides, outcome: heading.add("outcome", Role::Given) };
    Ok(Source::new(Definition::new("outcomes"), heading, Part::new(pairs).reading(pools)))
}

struct Pairs {
    sides: [Own<u128>; 2],
    outcome: Own<Text>,
}

/// How the pairs are laid out.
struct Grid {
    /// The input whose values go in the kernel's lanes. The other is its contexts.
    lanes: usize,
    /// Whether each game's outcomes are only tallied, with no row for each context.
    tallied: bool,
    /// There is a unit for each of these pieces of the contexts with each of these groups of games.
    pieces: u64,
    groups: u64,
}

impl Grid {
    fn new(inputs: &[Size], needs: &Needs) -> Self {
        let needed = SIDES.map(|name| !needs.counted || needs.has(name));
        let tallied = needed != [true; 2];
        // If only one side is needed, it goes in the lanes, where each game has a tally of its own.
        let lanes = match needed {
            [true, false] => 0,
            [false, true] => 1,
            // A few games beside many contexts would leave most lanes empty.
            _ => usize::from(inputs[0].rows < LANES && inputs[1].rows > MOST_IN_A_PIECE),
        };
        let pairs_a_unit: u64 = if tallied {
            1 << 32
        } else if needs.filtered {
            1 << 25
        } else {
            1 << 22
        };
        let contexts = inputs[1 - lanes].rows;
        let games = (pairs_a_unit / contexts.clamp(1, MOST_IN_A_PIECE)).min(MOST_GAMES_A_UNIT);
        Self {
            lanes,
            tallied,
            pieces: Contexts::pieces(contexts).max(1),
            groups: inputs[lanes].rows.div_ceil(games).max(1),
        }
    }
}

impl Producer for Pairs {
    fn units(&self, inputs: &[Size], needs: &Needs) -> u64 {
        let grid = Grid::new(inputs, needs);
        grid.pieces.saturating_mul(grid.groups)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::exact(inputs[0].rows.saturating_mul(inputs[1].rows))
    }

    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Consumer) -> Result<()> {
        let sizes = unit.inputs.sizes;
        if self.rows(sizes).rows == 0 {
            return Ok(());
        }
        let grid = Grid::new(sizes, needs);
        let piece = unit.index / grid.groups;
        let contexts = Contexts::load(unit, 1 - grid.lanes, piece..piece + 1, false)?;
        let games = Members::load(
            unit.inputs,
            grid.lanes,
            share(sizes[grid.lanes].rows, unit.index % grid.groups, grid.groups),
        )?;
        let mut wanted = Vec::new();
        for outcome in [Outcome::L, Outcome::R, Outcome::N, Outcome::P] {
            let own = |request: &mut CellRequest| request.give(self.outcome, || outcome.letter());
            if rows.may_keep(unit.arena, self.outcome, &own)? {
                wanted.push(outcome);
            }
        }
        contexts.play(unit, &games, |arena, game, _, outcomes| {
            let mut push = |context: u128, outcome: Outcome, weight| {
                let own = |request: &mut CellRequest| {
                    request.give(self.outcome, || outcome.letter());
                    request.give(self.sides[grid.lanes], || games.ids[game]);
                    request.give(self.sides[1 - grid.lanes], || context);
                };
                rows.push_many(arena, Row { own: &own, game: None }, weight)
            };
            if grid.tallied {
                let mut counts = outcomes.counts().into_iter().filter(|&(_, count)| count > 0);
                // No column shows the context, so any id will do for it.
                counts.try_for_each(|(outcome, count)| push(0, outcome, count))
            } else {
                outcomes
                    .places_of(&wanted)
                    .try_for_each(|place| push(contexts.ids[place], outcomes.get(place), 1))
            }
        })
    }
}
