//! The stages of a plan, as they are added.

use std::{collections::BTreeSet, sync::Arc};

use anyhow::{Result, bail};
use gamesweep_schemas::{
    Column, EachBatch, Fingerprint, Plan, Purpose, Retention, Size, StageSpec,
};
use hashbrown::HashMap;

use super::{definition::Definition, past::Past};
use crate::execution::{Estimate, Extent, Stage, Unit};

/// The size that a record is guessed to have, for planning only.
const RECORD_BYTES: u64 = 100;

/// The index of a stage among those planned so far.
pub(crate) type StageId = usize;

/// A stage that is about to be added. It gives records unless its `spec` is given columns.
pub(crate) struct NewStage {
    /// The graph fills in the fingerprint and the step.
    pub spec: StageSpec,
    pub definition: Definition,
    /// The inputs that it had in release 0.1 and no longer reads. They are still hashed, between
    /// its first input and the rest. See [`FormerRounds`](super::FormerRounds).
    pub former_inputs: Vec<Fingerprint>,
    pub stage: Arc<dyn Stage>,
}

impl NewStage {
    /// `role` tells people what the stage does for its step.
    pub fn new(
        role: impl Into<String>,
        definition: Definition,
        inputs: Vec<StageId>,
        stage: impl Stage + 'static,
    ) -> Self {
        let spec = StageSpec {
            role: role.into(),
            inputs,
            retention: Retention::Temporary,
            ..StageSpec::default()
        };
        Self { spec, definition, former_inputs: Vec::new(), stage: Arc::new(stage) }
    }

    /// Keeps its records when the run is complete, so that the run can grow from them.
    pub fn lasting(mut self) -> Self {
        self.spec.retention = Retention::Lasting;
        self
    }
}

/// A stage that has been added.
pub(crate) struct Node {
    pub spec: StageSpec,
    pub stage: Arc<dyn Stage>,
    /// The fingerprint that it has in a new run. A run may have inherited it under another.
    pub(super) natural: Fingerprint,
    /// Whether anything that it uses has had a correction since the first release.
    pub is_revised: bool,
    /// The names of the algorithms, columns and rulesets that it uses.
    pub uses: BTreeSet<String>,
    /// Whether a later stage will want the values of its rows.
    pub are_forms_wanted: bool,
    /// Whether it is to run as soon as its inputs are done.
    is_urgent: bool,
    /// Its number of rows, as far as that is known before anything is computed.
    pub estimate: Estimate,
    /// A guess at its size.
    pub size: Size,
}

pub(crate) struct Graph {
    pub(super) nodes: Vec<Node>,
    places: HashMap<Fingerprint, StageId>,
    pub past: Past,
    /// The step that stages are now being added for.
    pub step: String,
}

impl Graph {
    pub fn new(past: Past) -> Self {
        Self { nodes: Vec::new(), places: HashMap::new(), past, step: String::new() }
    }

    pub fn spec(&self, stage: StageId) -> &StageSpec {
        &self.nodes[stage].spec
    }

    fn natural(&self, new: &NewStage) -> Fingerprint {
        let mut inputs = new.spec.inputs.iter().map(|&input| self.nodes[input].natural);
        let first = inputs.next();
        let inputs = first.into_iter().chain(new.former_inputs.iter().copied()).chain(inputs);
        natural_fingerprint(&new.definition, &Vec::from_iter(inputs), &new.spec.columns)
    }

    /// The fingerprint that a stage has once it is added.
    pub fn fingerprint(&self, new: &NewStage) -> Fingerprint {
        self.past.history().inherited.fingerprint(self.natural(new))
    }

    /// Whether the run has inherited this stage from format 1.
    pub fn is_inherited(&self, new: &NewStage) -> bool {
        self.past.history().inherited.has(self.natural(new))
    }

    /// Adds a stage, or returns the one that already has its fingerprint.
    pub fn add(&mut self, new: NewStage) -> StageId {
        let natural = self.natural(&new);
        let NewStage { mut spec, definition, stage, .. } = new;
        spec.fingerprint = self.past.history().inherited.fingerprint(natural);
        if spec.fingerprint != natural {
            // The stage is inherited, so its files keep the names that format 1 gave them.
            spec.retention = Retention::Inherited;
            spec.rank = 0;
        }
        self.insert(spec, stage, natural, definition)
    }

    /// Adds a stage that is to run as soon as its inputs are done, before others that read them.
    pub fn add_urgent(&mut self, new: NewStage) -> StageId {
        let stage = self.add(new);
        self.nodes[stage].is_urgent = true;
        stage
    }

    /// Adds a stage of an earlier plan. It is never run, and its finished units can be read.
    pub fn add_earlier(&mut self, earlier: StageSpec) -> StageId {
        let spec = StageSpec { table: None, preview: None, purpose: Purpose::Reuse, ..earlier };
        let natural = spec.fingerprint;
        self.insert(spec, Arc::new(EarlierStage), natural, Definition::new("earlier"))
    }

    fn insert(
        &mut self,
        mut spec: StageSpec,
        stage: Arc<dyn Stage>,
        natural: Fingerprint,
        definition: Definition,
    ) -> StageId {
        if let Some(&same) = self.places.get(&spec.fingerprint) {
            return same;
        }
        spec.step.clone_from(&self.step);
        let inputs = Vec::from_iter(spec.inputs.iter().map(|&input| &self.nodes[input]));
        let (estimate, size) = forecast(&*stage, &inputs);
        self.places.insert(spec.fingerprint, self.nodes.len());
        self.nodes.push(Node {
            spec,
            stage,
            natural,
            is_revised: definition.is_revised(),
            uses: definition.uses,
            are_forms_wanted: false,
            is_urgent: false,
            estimate,
            size,
        });
        self.nodes.len() - 1
    }

    /// Records that a later stage will want the values of this one's rows.
    pub fn want_forms(&mut self, stage: StageId) {
        self.nodes[stage].are_forms_wanted = true;
    }

    /// Returns the stages that the tables need, and the decisions that were made about the run's
    /// past.
    pub fn finish(self) -> (Vec<Node>, Past) {
        let specs = self.nodes.iter().map(|node| node.spec.clone()).collect();
        let wanted = Plan { stages: specs, ..Plan::default() }.needed(|_| false);
        let mut kept = Vec::new();
        let mut new_places = vec![0; wanted.len()];
        // The scheduler serves earlier stages first, so an urgent stage moves up to just after its
        // inputs.
        let mut nodes = Vec::from_iter(self.nodes.into_iter().enumerate());
        nodes.sort_by_key(|(place, node)| {
            node.spec.awaited().max().filter(|_| node.is_urgent).unwrap_or(*place)
        });
        for (place, mut node) in nodes {
            new_places[place] = kept.len();
            for earlier in node.spec.inputs.iter_mut().chain(&mut node.spec.after) {
                *earlier = new_places[*earlier];
            }
            if wanted[place] {
                kept.push(node);
            }
        }
        (kept, self.past)
    }
}

/// The fingerprint that a stage has in a new run.
pub(super) fn natural_fingerprint(
    definition: &Definition,
    inputs: &[Fingerprint],
    columns: &[Column],
) -> Fingerprint {
    definition.clone().bound("inputs", inputs).bound("columns", columns).fingerprint()
}

/// A stage's rows and a guess at its size, before anything is computed.
fn forecast(stage: &dyn Stage, inputs: &[&Node]) -> (Estimate, Size) {
    let likely = Vec::from_iter(inputs.iter().map(|input| input.size));
    let bounds = Vec::from_iter(inputs.iter().map(|it| Size { rows: it.estimate.rows, ..it.size }));
    let mut estimate = stage.rows(&bounds);
    // A number of rows that the inputs do not affect is as precise as the stage says.
    if estimate.rows != stage.rows(&vec![Size::default(); inputs.len()]).rows {
        for input in inputs {
            estimate.precision = estimate.precision.max(input.estimate.precision);
        }
    }
    let rows = stage.likely_rows(&likely);
    let bytes = rows.saturating_mul(RECORD_BYTES);
    (estimate, Size { units: stage.units(&likely), rows, bytes, unsolved: 0 })
}

/// Stands for a stage of an earlier plan, whose code this plan does not have.
struct EarlierStage;

impl Extent for EarlierStage {
    fn units(&self, _: &[Size]) -> u64 {
        0
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::exact(0)
    }
}

impl Stage for EarlierStage {
    fn run(&self, _: &mut Unit, _: &mut EachBatch) -> Result<()> {
        bail!("a stage of an earlier plan cannot be run")
    }
}
