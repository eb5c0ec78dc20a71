//! A step's tables: its rows or their counts, and the greatest of them.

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
    /// The step with only the columns that its table was begun with. Lineages and pools are made
    /// from this, so that adding a column changes neither.
    first: Step,
    /// The stages whose unsolved rows nothing tries again, once they have been added.
    last: Vec<StageId>,
}

/// The stages whose records a table of counts or of greatest rows is made from.
struct Summed {
    stages: Vec<StageId>,
    /// A stage that the table waits for without reading it.
    after: Option<StageId>,
}

impl<'a> Tables<'a> {
    /// Adds a step's own tables and those in `further`. Returns the step as later steps see it.
    pub fn add(
        graph: &'a mut Graph,
        steps: &'a [String],
        step: Step,
        mut further: Vec<(&str, Source)>,
    ) -> Result<Step> {
        let wanted = step.addable_columns();
        let earlier = graph.past.earlier_columns(&step.name, steps, &step)?;
        let first = earlier.as_ref().and_then(|earlier| step.before_adding(&earlier.first));
        let solved = earlier.and_then(|earlier| step.before_adding(&earlier.solved));
        let mut tables =
            Self { graph, steps, first: first.unwrap_or_else(|| step.clone()), last: Vec::new() };
        if !step.source.may_stay_unsolved {
            further
                .drain(..)
                .try_for_each(|(suffix, source)| tables.add_further(suffix, source))?;
        }
        let solved = solved.unwrap_or_else(|| tables.first.clone());
        let solved = if step.is_counted() {
            tables.add_counted(&step, &solved)?
        } else {
            tables.add_listed(&step, &solved)?
        };
        further.into_iter().try_for_each(|(suffix, source)| tables.add_further(suffix, source))?;
        let first = tables.first.addable_columns();
        let has_gained = first != wanted || solved != wanted;
        let earlier = has_gained.then_some(EarlierColumns { first, solved });
        tables.graph.past.set_earlier_columns(&step.name, earlier);
        Ok(tables.first)
    }

    /// Adds the tables of a step with no `count_by`. `solved` is the same step, with only the columns
    /// that the run has solved its rows with so far.
    /// Returns the columns that they are solved with from now on.
    fn add_listed(&mut self, step: &Step, solved: &Step) -> Result<Vec<String>> {
        let table = self.add_rows(step, solved)?;
        let solved = Vec::from_iter(table.columns.iter().map(|column| column.name.clone()));
        self.first.table = Some(table.clone());
        let step = Step { table: Some(table.clone()), ..step.clone() };
        let Some(top) = &step.options.top else { return Ok(solved) };

        let heading = &step.source.heading;
        let output = Output::Summary { count_by: None, top: Some(top.clone()) };
        let listed = StoredTable { columns: heading.columns(&step.options.columns), ..table };
        let is_in_table = from_columns(heading, &listed, &output).is_some();
        let summed =
            Summed { stages: add_derived(self.graph, "rank", &step, &output)?, after: None };
        let identity = self.top_identity(top);
        self.first.top = Some(self.add_top(heading, top, &summed, is_in_table, &identity));
        Ok(solved)
    }

    /// Adds the parts of a step's table, and returns the stages that solve its rows. If the run
    /// has solved them with fewer columns, those stages are kept, and the table is a copy of them with
    /// the new columns added.
    fn add_rows(&mut self, step: &Step, solved: &Step) -> Result<StoredTable> {
        let recipe = step.table_recipe();
        let identity = self.identity("", &self.first.table_recipe().definition);
        // A table with drafts is quickly made again from its last round.
        if solved.options.columns != step.options.columns && step.source.drafts.is_empty() {
            let hidden = identity.hidden();
            let parts = add_parts(self.graph, "table", &solved.table_recipe(), &hidden)?;
            let table = StoredTable {
                settled_by: parts.add_settle(self.graph, &solved.table_recipe(), &hidden),
                stages: parts.solved.clone(),
                columns: solved.source.heading.columns(&solved.options.columns),
            };
            if add_copies(self.graph, step, &table, &step.options.columns, &identity)? {
                let settled_by = parts.add_settle(self.graph, &recipe, &identity);
                self.last = parts.last;
                return Ok(StoredTable { settled_by, ..table });
            }
        }
        let parts = add_parts(self.graph, "table", &recipe, &identity)?;
        self.last.clone_from(&parts.last);
        Ok(StoredTable {
            settled_by: parts.add_settle(self.graph, &recipe, &identity),
            stages: parts.solved,
            columns: step.source.heading.columns(&step.options.columns),
        })
    }

    /// Adds the tables of a step with `count_by`, which the run has `counted` with some of its
    /// columns. Those counts stand unless the groups have changed, and the greatest rows are copied.
    /// Returns the columns that the rows are counted with from now on.
    fn add_counted(&mut self, step: &Step, counted: &Step) -> Result<Vec<String>> {
        if counted.options.count_by != step.options.count_by {
            return self.add_counted(step, step);
        }
        let recipe = counted.own_recipe();
        let identity = self.identity("", &self.first.own_recipe().definition);
        let parts = add_parts(self.graph, "count", &recipe, &identity)?;
        self.last.clone_from(&parts.last);
        let after = parts.add_settle(self.graph, &recipe, &identity);
        let mut summed = Summed { stages: parts.solved, after };
        if step.options.time_limit.is_some() {
            // The unsolved rows are counted too.
            summed.stages.extend(summed.after.take());
        }
        if !self.add_top_of_counted_rows(step, counted, &summed)? {
            return self.add_counted(step, step);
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
        Ok(counted.addable_columns())
    }

    /// Adds `NAME_top`, if it ranks the rows that are counted. Returns `false`, and adds no table, if
    /// the rows cannot gain the step's columns without being counted again.
    fn add_top_of_counted_rows(
        &mut self,
        step: &Step,
        counted: &Step,
        summed: &Summed,
    ) -> Result<bool> {
        let Some(top) = step.options.top.as_ref().filter(|top| top.by != COUNT) else {
            return Ok(true);
        };
        let identity = self.top_identity(top);
        let heading = &counted.source.heading;
        let Some(narrower) = counted.options.top.as_ref().filter(|it| it.columns != top.columns)
        else {
            self.first.top = Some(self.add_top(heading, top, summed, false, &identity));
            return Ok(true);
        };
        let table = self.add_top(heading, narrower, summed, false, &identity.hidden());
        self.first.top = Some(table.clone());
        add_copies(self.graph, step, &table, &top.columns, &identity)
    }

    /// Adds `NAME_suffix`, which has all of a source's own columns.
    fn add_further(&mut self, suffix: &str, mut source: Source) -> Result<()> {
        for &stage in &self.last {
            let unsolved_rows = add_unsolved_list(self.graph, stage);
            source.parts.iter_mut().for_each(|part| part.inputs.push(unsolved_rows));
        }
        let names = Vec::from_iter(source.heading.own.iter().map(|own| own.column.name.clone()));
        let recipe = Recipe::new(&Arc::new(source), &[], Output::Table(names));
        let identity = self.identity(&format!("_{suffix}"), &recipe.definition);
        add_parts(self.graph, suffix, &recipe, &identity).map(drop)
    }

    fn identity(&mut self, suffix: &str, definition: &Definition) -> TableIdentity {
        let lineage = self.first.table_lineage(suffix, definition);
        let step_number = self.graph.past.step_number(lineage, &self.first.name, self.steps);
        TableIdentity { name: Some(format!("{}{suffix}", self.first.name)), lineage, step_number }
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
    /// needs.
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
            Preview::TopOfTable(self.first.name.clone(), ranking)
        } else {
            Preview::TopOfRecords(self.fingerprints(summed), ranking)
        });
        self.add_summary(identity, new, columns, summed)
    }

    fn top_identity(&mut self, top: &Top) -> TableIdentity {
        let rows = self.first.table_recipe().definition;
        let definition =
            rows.with("count_by", &self.first.options.count_by).with("top", top.ranking());
        self.identity("_top", &definition)
    }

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
