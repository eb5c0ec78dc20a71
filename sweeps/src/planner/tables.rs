//! A step's tables: its rows or their counts, and the greatest of them.
//!
//! A step may gain columns after its run was begun, so it is seen here in three ways. In a new run
//! they are all the same.
//!
//! - `step` is the step as it is now written, which gives the tables their columns.
//! - `as_begun` has only the columns that its table was begun with. Lineages and pools are made
//!   from it, so that adding a column changes neither.
//! - `as_solved` has only the columns with which the run has solved or counted its rows. Those
//!   stages are kept if they can be, and a copy of their rows gains the other columns.
//!
//! [`Graph::finish`] drops any stage that no table needs, so an attempt at such a copy that fails
//! leaves nothing behind.

use std::sync::Arc;

use anyhow::{Context, Result};
use gamesweep_schemas::{Column, EarlierColumns, Fingerprint, Preview, Type};

use super::{
    derived::{add_copies, add_derived, from_columns},
    parts::{TableIdentity, add_parts, add_unsolved_list},
    step::{Step, StoredTable},
};
use crate::{
    graph::{Definition, GainsColumns, Graph, NewStage, StageId},
    rows::{Counts, Greatest, Output, Recipe, Source, Top},
    table::{COUNT, Heading, UNSOLVED},
};

/// Adds the tables of one step.
pub(super) struct Tables<'a> {
    graph: &'a mut Graph,
    /// The names of all the sweep's steps.
    steps: &'a [String],
    as_begun: Step,
    /// The stages whose unsolved rows stay so. It is empty until the step's own table is added.
    last_attempts: Vec<StageId>,
}

/// The stages whose records a table of counts or of greatest rows is made from.
struct Summed {
    stages: Vec<StageId>,
    /// The stage that settles the unsolved rows, if the table waits for it without reading it.
    after: Option<StageId>,
}

impl<'a> Tables<'a> {
    /// Adds a step's own tables and those in `further`. Returns the step as later steps see it.
    pub fn add(
        graph: &'a mut Graph,
        steps: &'a [String],
        step: Step,
        further: Vec<(&str, Source)>,
    ) -> Result<Step> {
        let earlier = graph.past.earlier_columns(&step.name, steps, &step)?;
        let as_begun = earlier
            .as_ref()
            .and_then(|earlier| step.before_adding(&earlier.first))
            .unwrap_or_else(|| step.clone());
        let as_solved = earlier
            .and_then(|earlier| step.before_adding(&earlier.solved))
            .unwrap_or_else(|| as_begun.clone());

        let mut tables = Self { graph, steps, as_begun, last_attempts: Vec::new() };
        let solved_columns = if step.source.may_stay_unsolved {
            // The further tables of such a step read its unsolved rows, so they come second.
            let solved_columns = tables.add_own(&step, &as_solved)?;
            tables.add_further(further)?;
            solved_columns
        } else {
            tables.add_further(further)?;
            tables.add_own(&step, &as_solved)?
        };

        let wanted = step.addable_columns();
        let columns =
            EarlierColumns { first: tables.as_begun.addable_columns(), solved: solved_columns };
        let has_gained = columns.first != wanted || columns.solved != wanted;
        tables.graph.past.set_earlier_columns(&step.name, has_gained.then_some(columns));
        Ok(tables.as_begun)
    }

    /// Adds the tables `NAME` and `NAME_top`. Returns the columns that the rows are solved or
    /// counted with from now on.
    fn add_own(&mut self, step: &Step, as_solved: &Step) -> Result<Vec<String>> {
        if !step.is_counted() {
            return self.add_uncounted(step, as_solved);
        }
        let has_same_groups = as_solved.options.count_by == step.options.count_by;
        if has_same_groups && self.try_add_counted(step, as_solved)? {
            return Ok(as_solved.addable_columns());
        }
        // The rows are counted again with all the columns. That needs no copy, so it succeeds.
        self.try_add_counted(step, step)?;
        Ok(step.addable_columns())
    }

    /// Adds the tables of a step with no `count_by`, and returns the columns of its solved rows.
    fn add_uncounted(&mut self, step: &Step, as_solved: &Step) -> Result<Vec<String>> {
        let table = self.add_rows(step, as_solved)?;
        let solved_columns = Vec::from_iter(table.columns.iter().map(|column| column.name.clone()));
        self.as_begun.table = Some(table.clone());
        let step = Step { table: Some(table.clone()), ..step.clone() };
        let Some(top) = &step.options.top else { return Ok(solved_columns) };

        let heading = &step.source.heading;
        let output = Output::Summary { count_by: None, top: Some(top.clone()) };
        let in_full = StoredTable { columns: heading.columns(&step.options.columns), ..table };
        let is_in_table = from_columns(heading, &in_full, &output).is_some();
        let summed =
            Summed { stages: add_derived(self.graph, "rank", &step, &output)?, after: None };
        let identity = self.top_identity(top);
        self.as_begun.top = Some(self.add_top(heading, top, &summed, is_in_table, &identity));
        Ok(solved_columns)
    }

    /// Adds the parts of a step's table, and returns the stages that solve its rows. If the run
    /// has solved them with fewer columns, those stages are kept, and the table is a copy of them with
    /// the new columns added.
    fn add_rows(&mut self, step: &Step, as_solved: &Step) -> Result<StoredTable> {
        let recipe = step.table_recipe();
        let identity = self.identity("", &self.as_begun.table_recipe().definition);
        // A table with drafts is not copied, since it is quickly made again from its last round.
        if as_solved.options.columns != step.options.columns && step.source.drafts.is_empty() {
            let hidden = identity.hidden();
            let parts = add_parts(self.graph, "table", &as_solved.table_recipe(), &hidden)?;
            let table = StoredTable {
                settled_by: parts.add_settle(self.graph, &as_solved.table_recipe(), &hidden),
                stages: parts.solved.clone(),
                columns: as_solved.source.heading.columns(&as_solved.options.columns),
            };
            if add_copies(self.graph, step, &table, &step.options.columns, &identity)? {
                let settled_by = parts.add_settle(self.graph, &recipe, &identity);
                self.last_attempts = parts.last_attempts;
                return Ok(StoredTable { settled_by, ..table });
            }
        }
        let parts = add_parts(self.graph, "table", &recipe, &identity)?;
        self.last_attempts.clone_from(&parts.last_attempts);
        Ok(StoredTable {
            settled_by: parts.add_settle(self.graph, &recipe, &identity),
            stages: parts.solved,
            columns: step.source.heading.columns(&step.options.columns),
        })
    }

    /// Adds the tables of a step with `count_by`, from the stages that count its rows `as_solved`.
    /// Returns `false`, and adds no table, if the greatest rows cannot then gain the step's
    /// columns.
    fn try_add_counted(&mut self, step: &Step, as_solved: &Step) -> Result<bool> {
        let recipe = as_solved.own_recipe();
        let identity = self.identity("", &self.as_begun.own_recipe().definition);
        let parts = add_parts(self.graph, "count", &recipe, &identity)?;
        self.last_attempts.clone_from(&parts.last_attempts);
        let settled_by = parts.add_settle(self.graph, &recipe, &identity);
        let mut summed = Summed { stages: parts.solved, after: None };
        if step.options.time_limit.is_some() {
            // The unsolved rows are counted too, by the stage that settles them.
            summed.stages.extend(settled_by);
        } else {
            summed.after = settled_by;
        }
        if !self.add_top_of_counted_rows(step, as_solved, &summed)? {
            return Ok(false);
        }
        let counts = self.add_counts(step, &summed, &identity);
        if let Some(top) = step.options.top.as_ref().filter(|top| top.by == COUNT) {
            let heading = Heading::of_stored(&counts.columns);
            let output = Output::Summary { count_by: None, top: Some(top.clone()) };
            let ranking = from_columns(&heading, &counts, &output)
                .context("`top` cannot group counts by a game")?;
            let stages = vec![self.graph.add(counts.read_by("rank", &ranking))];
            let identity = self.top_identity(top);
            self.add_top(&heading, top, &Summed { stages, after: None }, true, &identity);
        }
        Ok(true)
    }

    /// Adds `NAME_top`, if it ranks the rows that are counted. Returns `false`, and adds no table, if
    /// the rows cannot gain the step's columns without being counted again.
    fn add_top_of_counted_rows(
        &mut self,
        step: &Step,
        as_solved: &Step,
        summed: &Summed,
    ) -> Result<bool> {
        let Some(top) = step.options.top.as_ref().filter(|top| top.by != COUNT) else {
            return Ok(true);
        };
        let identity = self.top_identity(top);
        let heading = &as_solved.source.heading;
        let Some(narrower) = as_solved.options.top.as_ref().filter(|it| it.columns != top.columns)
        else {
            self.as_begun.top = Some(self.add_top(heading, top, summed, false, &identity));
            return Ok(true);
        };
        let table = self.add_top(heading, narrower, summed, false, &identity.hidden());
        self.as_begun.top = Some(table.clone());
        add_copies(self.graph, step, &table, &top.columns, &identity)
    }

    /// Adds a table `NAME_suffix` for each source, with all the source's own columns. If the step's
    /// own table has been added, their parts also read the lists of its unsolved rows.
    fn add_further(&mut self, further: Vec<(&str, Source)>) -> Result<()> {
        for (suffix, mut source) in further {
            for &stage in &self.last_attempts {
                let unsolved_rows = add_unsolved_list(self.graph, stage);
                source.parts.iter_mut().for_each(|part| part.inputs.push(unsolved_rows));
            }
            let names =
                Vec::from_iter(source.heading.own.iter().map(|own| own.column.name.clone()));
            let recipe = Recipe::new(&Arc::new(source), &[], Output::Table(names));
            let identity = self.identity(&format!("_{suffix}"), &recipe.definition);
            add_parts(self.graph, suffix, &recipe, &identity)?;
        }
        Ok(())
    }

    fn identity(&mut self, suffix: &str, definition: &Definition) -> TableIdentity {
        let lineage = self.as_begun.table_lineage(suffix, definition);
        let step_number = self.graph.past.step_number(lineage, &self.as_begun.name, self.steps);
        TableIdentity {
            name: Some(format!("{}{suffix}", self.as_begun.name)),
            lineage,
            step_number,
        }
    }

    fn add_counts(
        &mut self,
        step: &Step,
        summed: &Summed,
        identity: &TableIdentity,
    ) -> StoredTable {
        let mut columns =
            step.source.heading.columns(step.options.count_by.as_deref().unwrap_or_default());
        columns.extend(step.options.time_limit.map(|_| Column::new(UNSOLVED, Type::Text)));
        columns.push(Column::new(COUNT, Type::Integer));
        let (shuffle, inputs) = self.graph.shuffle(&summed.stages);
        let counts = Counts { shuffle, columns: columns.clone() };
        let mut new = NewStage::new("table", Definition::new("counts"), inputs, counts);
        new.spec.preview = Some(Preview::Counts(self.fingerprints(summed)));
        self.add_summary(identity, new, columns, summed)
    }

    /// Adds `NAME_top`. `is_in_table` says whether the step's own table has all that the ranking
    /// needs, so that the greatest rows so far can be found in it.
    fn add_top(
        &mut self,
        heading: &Heading,
        top: &Top,
        summed: &Summed,
        is_in_table: bool,
        identity: &TableIdentity,
    ) -> StoredTable {
        let ranking = top.ranking();
        let columns = heading.columns(&top.columns);
        let (shuffle, inputs) = self.graph.shuffle(&summed.stages);
        let greatest = Greatest { shuffle, columns: columns.clone(), ranking: ranking.clone() };
        let mut new = NewStage::new("top", Definition::new("greatest"), inputs, greatest);
        new.spec.preview = Some(if is_in_table {
            Preview::TopOfTable(self.as_begun.name.clone(), ranking)
        } else {
            Preview::TopOfRecords(self.fingerprints(summed), ranking)
        });
        self.add_summary(identity, new, columns, summed)
    }

    fn top_identity(&mut self, top: &Top) -> TableIdentity {
        let definition = self.as_begun.top_definition(top);
        self.identity("_top", &definition)
    }

    /// Adds the one stage of a table of counts or of greatest rows.
    fn add_summary(
        &mut self,
        identity: &TableIdentity,
        mut new: NewStage,
        columns: Vec<Column>,
        summed: &Summed,
    ) -> StoredTable {
        new.spec.columns.clone_from(&columns);
        new.spec.after.extend(summed.after);
        StoredTable { stages: vec![self.graph.add(identity.adopt(new))], columns, settled_by: None }
    }

    fn fingerprints(&self, summed: &Summed) -> Vec<Fingerprint> {
        summed.stages.iter().map(|&stage| self.graph.spec(stage).fingerprint).collect()
    }
}
