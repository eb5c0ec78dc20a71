//! The stages that compute a step's rows: one for each part, and more for those left unsolved.

use anyhow::Result;
use gamesweep_schemas::{Fingerprint, Preview, Purpose};

use crate::{
    graph::{Definition, FormerRounds, Graph, NewStage, StageId},
    rows::{ListUnsolved, Part, Recipe, Settle, parts_with_earlier_answers, retry_part},
};

/// Identifies the table that some stages are the parts of.
#[derive(Clone)]
pub(super) struct TableIdentity {
    /// `None` if the stages stay in `kept/`, because the table is made of copies of them.
    pub name: Option<String>,
    pub lineage: Fingerprint,
    /// This number tells the table's stages from those of identical steps.
    pub step_number: usize,
}

impl TableIdentity {
    /// Makes a stage a part of the table.
    pub fn adopt(&self, mut new: NewStage) -> NewStage {
        new.definition = self.mark_as_own(new.definition);
        new.spec.table.clone_from(&self.name);
        new.spec.lineage = Some(self.lineage);
        new
    }

    /// The same identity, for stages that stay in `kept/`.
    pub fn hidden(&self) -> Self {
        Self { name: None, ..self.clone() }
    }

    /// The stage that follows a recipe for one part.
    fn stage(&self, role: &str, recipe: &Recipe, part: &Part) -> NewStage {
        let mut new = recipe.stage(role, part);
        if new.spec.has_rows() {
            return self.adopt(new);
        }
        // The stage gives the records of a summary. Identical steps share it, unless each must
        // account for its own unsolved rows.
        if recipe.solving.is_some() {
            new.definition = self.mark_as_own(new.definition);
        }
        // The records are kept if a later plan may add to them, with a retry or with more parts.
        if recipe.solving.is_some() || recipe.source.grows { new.lasting() } else { new }
    }

    /// Makes a definition differ from that of the same work for any other table.
    fn mark_as_own(&self, definition: Definition) -> Definition {
        definition.with("table", (self.lineage, self.step_number))
    }
}

/// The stages that compute a step's rows.
pub(super) struct Parts {
    /// The stages that have solved rows.
    pub solved: Vec<StageId>,
    /// For each part, its last retry, or its first stage if it has none. The rows that these leave
    /// unsolved stay so.
    pub last_attempts: Vec<StageId>,
}

impl Parts {
    /// Adds the stage that settles the unsolved rows: it lists them, or fails if the step allows
    /// none. Returns `None` for a kind that leaves no row unsolved.
    pub fn add_settle(
        &self,
        graph: &mut Graph,
        recipe: &Recipe,
        identity: &TableIdentity,
    ) -> Option<StageId> {
        let solving = recipe.solving.as_ref()?;
        let part = Settle::part(
            solving.solver.clone(),
            solving.limit.is_some(),
            self.last_attempts.clone(),
        );
        Some(graph.add(identity.stage("unsolved", recipe, &part)))
    }
}

/// Adds the stages that follow a recipe. If it gives rows, they are the table's parts. Otherwise
/// the table is made from their records.
pub(super) fn add_parts(
    graph: &mut Graph,
    role: &str,
    recipe: &Recipe,
    identity: &TableIdentity,
) -> Result<Parts> {
    let list = identity.mark_as_own(recipe.definition.clone()).fingerprint();
    let parts = parts_with_earlier_answers(graph, &recipe.source, list)?;
    let mut planner = PartPlanner { graph, role, recipe, identity, list };
    let mut solved = Vec::new();
    let mut last_attempts = Vec::new();
    let mut first_attempts = Vec::<StageId>::new();
    for mut part in parts {
        part.inputs.extend(part.follows.iter().map(|&place| first_attempts[place]));
        let first = planner.add(&part)?;
        let retries = planner.add_retries(first)?;
        first_attempts.push(first);
        last_attempts.push(retries.last().copied().unwrap_or(first));
        solved.push(first);
        solved.extend(retries);
    }
    Ok(Parts { solved, last_attempts })
}

/// Adds the stage that has a record for each row that `stage` leaves unsolved.
pub(super) fn add_unsolved_list(graph: &mut Graph, stage: StageId) -> StageId {
    // "gaps" is an old word for unsolved rows, which stays because it is hashed.
    graph.add(NewStage::new("unsolved", Definition::new("gaps"), vec![stage], ListUnsolved))
}

struct PartPlanner<'a> {
    graph: &'a mut Graph,
    role: &'a str,
    recipe: &'a Recipe,
    identity: &'a TableIdentity,
    /// It marks the stages of a step with a list of entries, so that a changed list finds their answers.
    list: Fingerprint,
}

impl PartPlanner<'_> {
    fn stage(&self, recipe: &Recipe, part: &Part) -> NewStage {
        let mut new = self.identity.stage(self.role, recipe, part);
        new.spec.list = recipe.source.listing.is_some().then_some(self.list);
        new
    }

    /// Adds the stage that computes a part. If the part was begun before its step gained or lost
    /// its `time_limit`, it goes on with the columns that it has, and the table takes a copy.
    fn add(&mut self, part: &Part) -> Result<StageId> {
        let mut wanted = self.stage(self.recipe, part);
        if wanted.spec.has_rows() && part.purpose == Purpose::Compute {
            self.add_drafts(&mut wanted);
        }
        if self.recipe.solving.is_none() || !wanted.spec.has_rows() {
            return Ok(self.graph.add(wanted));
        }
        // This recipe has the columns that the part had if it was begun before such a change.
        let mut flipped = self.recipe.clone();
        flipped.has_unsolved_column = !flipped.has_unsolved_column;
        let mut begun = self.stage(&flipped, part);
        let wanted_fingerprint = self.graph.fingerprint(&wanted);
        let begun_fingerprint = self.graph.fingerprint(&begun);
        if !self.graph.past.decide_if_converted(wanted_fingerprint, begun_fingerprint)? {
            return Ok(self.graph.add(wanted));
        }
        begun.spec.table = None;
        let stage = self.graph.add(begun);
        let mut new = self.recipe.copy_of(stage);
        new.spec.rank = part.rank;
        new.spec.preview = Some(Preview::Input);
        self.graph.add(self.identity.adopt(new));
        Ok(stage)
    }

    /// Adds the stages whose rows are shown in place of a part of the table until that is made.
    fn add_drafts(&mut self, part: &mut NewStage) {
        for draft in &self.recipe.source.drafts {
            let mut new = self.recipe.stage("draft", draft).lasting();
            new.definition = self.identity.mark_as_own(new.definition).with("is_draft", true);
            part.spec.after.push(self.graph.add_urgent(new));
            part.spec.preview = Some(Preview::Drafts);
        }
    }

    /// Adds the stages that try again the rows that `first` leaves unsolved, each after the last.
    fn add_retries(&mut self, first: StageId) -> Result<Vec<StageId>> {
        let recipe = self.recipe;
        let Some(solving) = &recipe.solving else { return Ok(Vec::new()) };
        // Release 0.1 made the hard rows of a list of searches in a stage that is now the first
        // retry. Stored runs have rows there, so it is planned even if it has nothing to try.
        let had_rounds = recipe.source.searcher.is_some() && recipe.source.listing.is_some();
        let mut former_rounds = had_rounds.then(FormerRounds::default);
        let mut retries = Vec::new();
        let mut stage = first;
        loop {
            let fingerprint = self.graph.spec(stage).fingerprint;
            let may_succeed = self.graph.past.decide_if_retried(fingerprint, solving.limit)?;
            let is_required = had_rounds && retries.is_empty();
            if !may_succeed && !is_required {
                return Ok(retries);
            }
            let unsolved_rows = add_unsolved_list(self.graph, stage);
            let mut retry = retry_part(solving.solver.clone(), unsolved_rows, stage, may_succeed);
            if let Some(rounds) = &mut former_rounds {
                retry.former_inputs = rounds.add(self.graph, unsolved_rows);
            }
            stage = self.add(&retry)?;
            retries.push(stage);
        }
    }
}
