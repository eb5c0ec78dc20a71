//! The stages that compute a step's rows: one for each part, and more for those left unsolved.

use anyhow::Result;
use gamesweep_schemas::{Duty, Fingerprint, Preview};

use crate::{
    graph::{Definition, Graph, NewStage, StageId},
    rows::{GapList, Part, Recipe, Refitted, Retry, Settle, grown_parts},
};

/// The table that some stages are the parts of.
#[derive(Clone)]
pub(super) struct Home {
    /// `None` if the stages stay in `kept/`, because the table is made of copies of them.
    pub name: Option<String>,
    pub lineage: Fingerprint,
    /// Tells its stages from those of other steps of its lineage.
    pub twin: usize,
}

impl Home {
    /// Makes a stage a part of the table.
    pub fn adopt(&self, mut new: NewStage) -> NewStage {
        new.definition = self.salted(new.definition);
        new.spec.table.clone_from(&self.name);
        new.spec.lineage = Some(self.lineage);
        new
    }

    /// The stage that follows a recipe for one part.
    fn stage(&self, role: &str, recipe: &Recipe, part: &Part) -> NewStage {
        let mut new = recipe.stage(role, part);
        if new.spec.has_rows() {
            return self.adopt(new);
        }
        // Steps share a summary, unless each must account for its own unsolved rows.
        if recipe.solving.is_some() {
            new.definition = self.salted(new.definition);
        }
        if recipe.solving.is_some() || recipe.source.grows { new.lasting() } else { new }
    }

    fn salted(&self, definition: Definition) -> Definition {
        definition.with("table", (self.lineage, self.twin))
    }
}

/// The stages that compute a step's rows.
pub(super) struct Parts {
    /// The stages that have solved rows.
    pub solved: Vec<StageId>,
    /// The stages whose unsolved rows nothing tries again.
    last: Vec<StageId>,
}

impl Parts {
    /// Adds the stage that lists the rows that stay unsolved, or fails if the step allows none.
    /// Returns `None` for a kind that leaves no row unsolved.
    pub fn add_settle(&self, graph: &mut Graph, recipe: &Recipe, home: &Home) -> Option<StageId> {
        let solving = recipe.solving.as_ref()?;
        let part = Settle::part(solving.solver.clone(), solving.limit.is_some(), self.last.clone());
        Some(graph.add(home.stage("unsolved", recipe, &part)))
    }
}

/// Adds the stages that follow a recipe. If it gives rows they are the table's parts, and otherwise
/// the table is made from their records.
pub(super) fn add_parts(
    graph: &mut Graph,
    role: &str,
    recipe: &Recipe,
    home: &Home,
) -> Result<Parts> {
    let list = home.salted(recipe.definition.clone()).fingerprint();
    let parts = grown_parts(graph, &recipe.source, list)?;
    let mut adder = Adder { graph, role, recipe, home, list };
    let (mut solved, mut last) = (Vec::new(), Vec::new());
    for part in &parts {
        let mut stage = adder.add(part)?;
        solved.push(stage);
        let mut work = Vec::new();
        if recipe.rounds().is_some() {
            let shared = adder.try_again(stage, &mut work);
            stage = adder.add(&shared)?;
            solved.push(stage);
        }
        while adder.is_retried(stage)? {
            let retry = adder.try_again(stage, &mut work);
            stage = adder.add(&retry)?;
            solved.push(stage);
        }
        last.push(stage);
    }
    Ok(Parts { solved, last })
}

struct Adder<'a> {
    graph: &'a mut Graph,
    role: &'a str,
    recipe: &'a Recipe,
    home: &'a Home,
    list: Fingerprint,
}

impl Adder<'_> {
    fn stage(&self, recipe: &Recipe, part: &Part) -> NewStage {
        let mut new = self.home.stage(self.role, recipe, part);
        new.spec.list = recipe.source.listing.is_some().then_some(self.list);
        new
    }

    /// Adds the stage that computes a part. One that was begun before its step gained or lost its
    /// `time_limit` goes on with the columns that it has, and the table takes a copy.
    fn add(&mut self, part: &Part) -> Result<StageId> {
        let mut wanted = self.stage(self.recipe, part);
        if wanted.spec.has_rows() && part.duty == Duty::Compute {
            self.add_drafts(&mut wanted);
        }
        if self.recipe.solving.is_none() || !wanted.spec.has_rows() {
            return Ok(self.graph.add(wanted));
        }
        let mut flipped = self.recipe.clone();
        flipped.is_flagged = !flipped.is_flagged;
        let mut begun = self.stage(&flipped, part);
        let fingerprints = (self.graph.fingerprint(&wanted), self.graph.fingerprint(&begun));
        if !self.graph.past.is_converted(fingerprints.0, fingerprints.1)? {
            return Ok(self.graph.add(wanted));
        }
        begun.spec.table = None;
        let copy =
            Refitted { from: begun.spec.columns.len(), columns: wanted.spec.columns.clone() };
        let stage = self.graph.add(begun);
        let mut new = NewStage::new("copy", Definition::new("copy"), vec![stage], copy);
        (new.spec.columns, new.spec.rank) = (wanted.spec.columns, part.rank);
        new.spec.preview = Some(Preview::Input);
        self.graph.add(self.home.adopt(new));
        Ok(stage)
    }

    /// Adds the stages that stand for a part of the table until it is made.
    fn add_drafts(&mut self, part: &mut NewStage) {
        for draft in &self.recipe.source.drafts {
            let mut new = self.recipe.stage("draft", draft).lasting();
            new.definition = self.home.salted(new.definition).with("is_draft", true);
            part.spec.after.push(self.graph.add_urgent(new));
            part.spec.preview = Some(Preview::Drafts);
        }
    }

    /// Whether any of a stage's unsolved rows may now succeed.
    fn is_retried(&mut self, stage: StageId) -> Result<bool> {
        let Some(solving) = &self.recipe.solving else { return Ok(false) };
        let fingerprint = self.graph.spec(stage).fingerprint;
        self.graph.past.is_retried(fingerprint, solving.limit)
    }

    /// The part that tries them again. `work` has what earlier rounds have proved of them.
    fn try_again(&mut self, stage: StageId, work: &mut Vec<StageId>) -> Part {
        let gaps = NewStage::new("unsolved", Definition::new("gaps"), vec![stage], GapList);
        let gaps = self.graph.add(gaps);
        match self.recipe.rounds() {
            Some(rounds) => rounds.add(self.graph, gaps, stage, work),
            None => Retry::part(gaps, stage),
        }
    }
}
