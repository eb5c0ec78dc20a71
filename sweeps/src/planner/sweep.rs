//! A sweep file, checked and planned, and the running of its units.

use std::{collections::BTreeSet, sync::Arc};

use anyhow::{Context, Result, ensure};
use gamesweep_games::{
    Arena, Fault, FaultClass,
    solve::{Catalogue, FalseRules},
};
use gamesweep_schemas::{
    Assignment, Class, Classified, Column, EachBatch, Fingerprint, History, Notes, Plan, Retention,
    Size, StageSpec, Type,
};

use super::{
    queries,
    steps::{PlanInProgress, Planner},
};
use crate::{
    execution::{Cache, Estimate, Flush, Inputs, ReadInput, Unit, Workspace},
    file::{
        document::{Document, PLAIN_NAME, is_plain_name},
        files::Files,
    },
    graph::{Graph, Node, Past},
    rows::read_hard_row,
    table::ValueColumn,
};

/// What a stored record of a value takes beside its form.
const RECORD_OVERHEAD: u64 = 44;

/// A sweep file that is to be planned.
pub struct SweepFile<'a> {
    /// The name that messages give the sweep.
    pub path: &'a str,
    pub text: &'a str,
    pub files: Arc<dyn Files>,
    /// Whether it has been checked before, so that its files' entries need not be.
    pub trusted: bool,
}

pub struct Sweep {
    pub plan: Plan,
    /// Messages for the user, such as what was skipped in the files that the sweep names.
    pub notes: Vec<String>,
    /// The decisions that depend on the run's past, which workers must follow.
    pub history: History,
    stages: Vec<Node>,
    /// The steps whose rows are searches for the winner.
    searching_steps: BTreeSet<String>,
    catalogue: Catalogue,
    cache: Cache,
}

impl Sweep {
    /// Checks and plans a sweep. Mistakes in it are `BadInput`.
    pub fn new(file: SweepFile, catalogue: Catalogue, past: Past) -> Result<Self> {
        let document = Document::parse(file.path, file.text)?;
        let root = document.keys();
        root.allow(&["steps", "queries"])?;
        let steps = root
            .get("steps")
            .map(|item| item.keys())
            .transpose()?
            .filter(|steps| !steps.items().is_empty());
        let steps = steps.ok_or_else(|| root.error("a sweep needs at least one `[steps.NAME]`"))?;
        if let Some(step) = steps.items().into_iter().find(|step| !is_plain_name(step.key)) {
            return Err(step.key_error(format!("the step name `{}` {PLAIN_NAME}", step.key)));
        }
        let mut progress = PlanInProgress {
            graph: Graph::new(past),
            catalogue,
            messages: Vec::new(),
            checks_entries: !file.trusted,
        };
        let mut planner = Planner::new(&mut progress, file.files, steps);
        steps.items().into_iter().try_for_each(|step| planner.step(step).map(drop))?;
        let (stages, past) = progress.graph.finish();
        let query_keys = root.get("queries").map(|item| item.keys()).transpose()?;
        let plan = Plan {
            stages: stages.iter().map(|planned| planned.spec.clone()).collect(),
            steps: steps.items().iter().map(|step| step.key.to_owned()).collect(),
            queries: query_keys.map(queries::parse).transpose()?.unwrap_or_default(),
        };
        queries::check_names(&plan, steps, query_keys)?;
        if !file.trusted {
            queries::check_nothing_is_hidden(&plan, steps, query_keys)?;
        }
        let searches = stages.iter().filter(|planned| planned.stage.searcher().is_some());
        Ok(Self {
            searching_steps: searches.map(|planned| planned.spec.step.clone()).collect(),
            plan,
            notes: progress.messages,
            history: past.history().clone(),
            stages,
            catalogue: progress.catalogue,
            cache: Cache::default(),
        })
    }

    /// The stages that use an algorithm, a column or a ruleset which has had a correction.
    pub fn revised_stages(&self) -> BTreeSet<Fingerprint> {
        let revised = self.stages.iter().filter(|stage| stage.is_revised);
        revised.map(|stage| stage.spec.fingerprint).collect()
    }

    /// Checks the users' rules that it has, on their smallest positions. Its units go on checking
    /// them on the positions that they meet.
    pub fn check_rules(&self) -> Result<(), FalseRules> {
        let mut library = self.catalogue.library();
        let mut used =
            self.catalogue.user_rules().filter(|name| !self.stages_using(name).is_empty());
        used.try_for_each(|name| library.check_small_positions(name))
    }

    /// The stages that compute with a ruleset. Others may be made from them.
    pub fn stages_using(&self, rules: &str) -> Vec<&StageSpec> {
        let users = self.stages.iter().filter(|stage| stage.uses.contains(rules));
        users.map(|stage| &stage.spec).collect()
    }

    /// How many units a stage has, given the sizes of its finished inputs.
    pub fn units(&self, stage: usize, inputs: &[Size]) -> u64 {
        self.stages[stage].stage.units(inputs)
    }

    /// How many rows a stage has, given the sizes of its finished inputs.
    pub fn rows(&self, stage: usize, inputs: &[Size]) -> Estimate {
        self.stages[stage].stage.rows(inputs)
    }

    /// A message for the log when the stage starts, if there is one.
    pub fn remark(&self, stage: usize, inputs: &[Size]) -> Option<String> {
        self.stages[stage].stage.remark(inputs)
    }

    /// A stage's rows, and a guess at its units, before anything is computed.
    pub fn forecast(&self, stage: usize) -> (Estimate, u64) {
        (self.stages[stage].estimate, self.stages[stage].size.units)
    }

    /// A guess at the bytes that this many rows of a table take.
    pub fn table_bytes(&self, stage: usize, rows: u64) -> u64 {
        let inputs = self.plan.stages[stage].inputs.iter();
        let known = inputs.filter_map(|&input| self.stages[input].stage.form_bytes());
        let form_bytes = known.max().unwrap_or(0) as f64;
        let bytes = |column: &Column| match (ValueColumn::find(&column.name), column.kind) {
            (Some(value), _) => value.bytes.max(value.share_of_form * form_bytes),
            (None, Type::Text) => 2.0,
            (None, _) => 0.5,
        };
        (self.plan.stages[stage].columns.iter().map(bytes).sum::<f64>() * rows as f64) as u64
    }

    /// A guess at the bytes of the forms that a stage draws, which the run keeps beside its tables.
    /// It is 0 for any other stage.
    pub fn kept_bytes(&self, stage: usize) -> u64 {
        let node = &self.stages[stage];
        let record_bytes = node.stage.form_bytes().map_or(0, |form| form + RECORD_OVERHEAD);
        node.estimate.rows.saturating_mul(record_bytes)
    }

    /// What each of this many `threads` needs to run units within its own `memory`, in bytes.
    pub fn workspace(&self, memory: usize, threads: usize) -> Workspace {
        self.catalogue.memos().share_among(threads);
        // A script may take a fifth of the memory, and the arena three fifths.
        gamesweep_scripts::set_script_memory(memory / 5);
        Workspace {
            arena: Arena::with_budget(memory / 5 * 3),
            library: self.catalogue.library(),
            memory,
            last_step: String::new(),
        }
    }

    /// Runs a unit, giving its batches to `out`. Its error has a [`Class`].
    pub fn run(
        &self,
        assignment: &Assignment,
        workspace: &mut Workspace,
        read: &ReadInput,
        out: &mut EachBatch,
    ) -> Result<Notes> {
        let Assignment { stage, unit: index, division } = assignment;
        let planned =
            &self.stages[self.plan.find(*stage).context("the stage is not in this sweep")?];
        // A stored division may also have the sizes of a stage's former inputs.
        ensure!(
            division.inputs.len() >= planned.spec.inputs.len() && *index < division.units,
            "the unit is not in this stage"
        );
        self.prepare(workspace, planned);
        // This resets the count of search nodes, so that the unit reports only its own.
        workspace.library.take_nodes();
        let stages: Vec<Fingerprint> =
            planned.spec.inputs.iter().map(|&input| self.plan.stages[input].fingerprint).collect();
        let mut unit = Unit {
            stage: &planned.spec,
            index: *index,
            division,
            inputs: Inputs { stages: &stages, sizes: &division.inputs, read },
            arena: &mut workspace.arena,
            library: &mut workspace.library,
            memory: workspace.memory,
            flush: match planned.spec.retention {
                // It must give the same records as when the run was begun.
                Retention::Inherited => Flush::Late,
                Retention::Temporary | Retention::Lasting => Flush::Early,
            },
            are_forms_wanted: planned.are_forms_wanted,
            notes: Notes::default(),
            cache: &self.cache,
        };
        let result = planned.stage.run(&mut unit, out);
        if planned.stage.searcher().is_some() {
            unit.notes.nodes = Some(unit.library.take_nodes());
        }
        let notes = unit.notes;
        // False rules come first, since they may be why the unit failed.
        check_rules_and_release(workspace)?;
        result.map_err(classified)?;
        Ok(notes)
    }

    /// Frees what a thread holds and a stage has no use for.
    fn prepare(&self, workspace: &mut Workspace, planned: &Node) {
        if workspace.last_step != planned.spec.step {
            workspace.last_step.clone_from(&planned.spec.step);
            workspace.library.close();
            if !self.catalogue.user_rules().any(|name| planned.uses.contains(name)) {
                self.catalogue.memos().free_idle();
            }
        }
        if !self.searching_steps.contains(&planned.spec.step) {
            self.catalogue.free_idle_table();
        }
        workspace.arena.set_shared_bytes(self.catalogue.memos().bytes_for_a_thread());
    }

    /// Helps other threads with their hard rows for a while. If that shows a user's rules to be false, it
    /// returns the error with a stage that uses them.
    pub fn help(&self, workspace: &mut Workspace) -> Option<(Fingerprint, anyhow::Error)> {
        let Workspace { arena, library, .. } = workspace;
        let mut last_stage = None;
        library.take_nodes();
        library.team()?.help(arena, library, |arena, library, row| {
            let (stage, cells) = read_hard_row(row).map_err(|error| error.to_string())?;
            let searcher = self.plan.find(stage).and_then(|it| self.stages[it].stage.searcher());
            last_stage = Some(stage);
            searcher.ok_or("the row is not in this sweep".to_owned())?.sum(arena, library, &cells)
        });
        let error = check_rules_and_release(workspace).err()?;
        Some((last_stage?, error))
    }
}

/// Checks the users' rules on the positions that a thread has met, and lets go of what threads share.
fn check_rules_and_release(Workspace { arena, library, .. }: &mut Workspace) -> Result<()> {
    let verdict = library.check_what_was_met(arena);
    library.rest();
    verdict.map_err(|FalseRules { name, message }| {
        Classified { false_rules: Some(name), ..Classified::new(Class::BadInput, message) }.into()
    })
}

/// Gives an error of the engine the class that decides whether its unit is tried again.
fn classified(error: anyhow::Error) -> anyhow::Error {
    let class = match error.downcast_ref::<Fault>().map(Fault::class) {
        Some(FaultClass::Input) => Class::BadInput,
        Some(FaultClass::Resources) => Class::Resources,
        Some(FaultClass::Bug) => Class::Bug,
        None => return error,
    };
    class.error(format!("{error:#}"))
}
