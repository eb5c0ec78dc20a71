//! What a step kind is, and what it may ask of the planner.

use std::sync::Arc;

use anyhow::Result;
use gamesweep_games::solve::{AnyRules, Catalogue};
use serde_json::Value;

use crate::{
    file::{
        document::{Item, Keys},
        files::Files,
    },
    graph::{Graph, Pool},
    inputs::entries::Loader,
    rows::Source,
};

pub(crate) struct Kind {
    pub name: &'static str,
    /// The keys that the kind takes, besides those that every step takes. If its source has a
    /// solver, they include `time_limit`.
    pub keys: &'static [&'static str],
    /// Checks a step, adds any stages that its rows are made from, and describes the rows.
    pub plan: fn(Keys, &mut dyn Planning) -> Result<Source>,
}

/// The sweep of another run.
pub(crate) struct ForeignSweep<'a> {
    /// The name that messages give the sweep.
    pub path: &'a str,
    pub text: &'a str,
    pub files: Arc<dyn Files>,
    /// Whether its files of entries were read as the first release read them.
    pub misreads_entries: bool,
}

/// What a kind may ask of the planner while it plans one step.
pub(crate) trait Planning {
    fn graph(&mut self) -> &mut Graph;

    fn catalogue(&mut self) -> &mut Catalogue;

    /// The files that the sweep names.
    fn files(&self) -> Arc<dyn Files>;

    /// The rules that `item` names, and their name in the catalogue.
    fn rules(&mut self, item: Item) -> Result<(String, AnyRules)>;

    /// What reads the entries of a list or a file.
    fn loader(&mut self) -> Loader<'_>;

    /// The pool of the step that `item` names.
    fn pool(&mut self, item: Item) -> Result<Pool>;

    /// Gives the step a further table, `NAME_suffix`, which has all of a source's own columns.
    fn add_table(&mut self, suffix: &'static str, source: Source);

    /// Format 1 computed all of a step's rows in one stage. If the run has inherited that stage,
    /// this returns the bounds that the step had then, and the kind keeps the rows within them as
    /// one part. `now` are the step's present bounds, which are recorded if the run is being
    /// migrated.
    fn inherited_bounds(&mut self, now: Value) -> Option<Value>;

    /// Plans the rows of a step of another run's sweep, so that they can be computed again. Returns
    /// `None` if they are not values, or if a `time_limit` might make them come out otherwise.
    fn foreign_step(&mut self, sweep: ForeignSweep, step: &str) -> Result<Option<Source>>;
}
