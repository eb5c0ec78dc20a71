//! `search`: the best positions of each size, where there are too many to list.
//!
//! Each round splits the population into groups of 32, and a unit explores from each group. Then
//! one unit merges what they found into the leaderboard, and forms the next groups.
//!
//! In the table `NAME_records` and the module [`records`], a record is the best score so far, and
//! not one of a stage's records.

mod explore;
mod leaderboard;
mod merge;
mod starts;
mod tables;

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use gamesweep_games::{
    records::{self, GROUP_SIZE},
    shapes::Bounds,
    solve::AnyRules,
};

use self::{explore::Explore, merge::Merge, starts::starts_of};
use crate::{
    file::document::Keys,
    graph::{Definition, Graph, NewStage, Round, StageId, Stop},
    inputs::entries::Entries,
    kind::{Kind, Planning},
    positions::PositionColumns,
    rows::{Scoring, Source, TableOptions},
    table::{Heading, Order},
};

pub(super) const KIND: Kind = Kind {
    name: "search",
    keys: &[
        "rules",
        "maximize",
        "sizes",
        "rounds",
        "seed",
        "start",
        "for",
        "n",
        "keep",
        "population",
        "time_limit",
    ],
    plan,
};

const LARGEST_SIZE: u64 = 10_000;
const MOST_ROUNDS: u64 = 2_000;
const MOST_KEPT: u64 = 10_000;
const USUAL_KEEP: u64 = 10;
const USUAL_POPULATION: u64 = 512;
/// The most positions in the populations of all the sizes together, since one unit holds them all.
const MOST_HELD: u64 = 2_000_000;

/// The settings that all the stages of a search share.
struct Search {
    rules: String,
    sizes: Bounds,
    seed: u64,
    starts: Arc<Entries>,
    keep: usize,
    /// How many groups the population is split into. A round has a unit for each.
    groups: u64,
    scoring: Scoring,
    columns: PositionColumns,
    limit: Option<Duration>,
}

fn plan(keys: Keys, planner: &mut dyn Planning) -> Result<Source> {
    let (name, rules) = planner.rules(keys.required("rules")?)?;
    let mut heading = Heading::of_values(Order::Repeating);
    let columns = PositionColumns::add(&mut heading, &rules, &[]);
    let rules_item = keys.required("rules")?;
    PositionColumns::check_names(&heading, &rules).map_err(|cause| rules_item.error(cause))?;
    let sizes = keys.required("sizes")?.numbers(0, 1..=LARGEST_SIZE)?;
    let sizes = Bounds::new(*sizes.start() as u32, *sizes.end() as u32);
    let most = MOST_HELD / u64::from(sizes.greatest());
    let population = keys.number("population", 1..=most)?.unwrap_or(USUAL_POPULATION.min(most));
    let search = Arc::new(Search {
        scoring: Scoring::parse(keys, heading.clone(), &mut planner.catalogue().library())?,
        seed: keys.required("seed")?.number(0..=u64::MAX)?,
        starts: Arc::new(starts_of(keys, planner, &rules)?),
        keep: keys.number("keep", 1..=MOST_KEPT.min(most))?.unwrap_or(USUAL_KEEP) as usize,
        groups: population.div_ceil(GROUP_SIZE as u64),
        limit: TableOptions::time_limit(keys)?,
        rules: name,
        sizes,
        columns,
    });
    let definition = search.definition(&rules);
    let rounds = keys.required("rounds")?.number(0..=MOST_ROUNDS)?;
    let leaderboard = add_rounds(planner.graph(), &search, &definition, rounds);
    planner.add_table("records", tables::records(&definition, &search, &leaderboard));
    Ok(tables::best(&definition, &search, heading, &leaderboard))
}

impl Search {
    fn definition(&self, rules: &AnyRules) -> Definition {
        // "hands" and "hunt" are old words for the groups and the search. They stay, being hashed.
        let definition = Definition::new(KIND.name)
            .with("rules", &self.rules)
            .with("sizes", (self.sizes.least(), self.sizes.greatest()))
            .with("seed", self.seed)
            .with_long_list("start", self.starts.clone())
            .with("keep", self.keep)
            .with("hands", self.groups)
            .bound("time_limit", self.limit)
            .revision(&self.rules, rules.revision())
            .revision("hunt", records::REVISION);
        self.scoring.define(definition)
    }
}

/// Returns the stages that hold the leaderboard after each round. Round 0 only scores the starts.
fn add_rounds(
    graph: &mut Graph,
    search: &Arc<Search>,
    definition: &Definition,
    rounds: u64,
) -> Vec<StageId> {
    let round = |round: u64| {
        let definition = definition.clone().bound("round", round);
        let explore = Explore { search: search.clone(), round };
        let work = NewStage::new(format!("round {round}"), definition, Vec::new(), explore);
        let merge = Merge { search: search.clone(), round };
        let merge = NewStage::new("merge", Definition::new("merge"), Vec::new(), merge);
        Round { split: None, work, merge: Some(merge) }
    };
    let mut leaderboard = Vec::new();
    graph.add_rounds(&mut leaderboard, Stop::Never, (0..=rounds).map(round));
    leaderboard
}
