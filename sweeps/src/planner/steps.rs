//! Planning each step of a sweep file, after those that it needs.

use std::{collections::HashMap, rc::Rc, sync::Arc};

use anyhow::Result;
use gamesweep_games::{
    notation::unknown,
    solve::{AnyRules, Catalogue},
};
use gamesweep_schemas::Fingerprint;
use serde_json::Value;

use super::{
    derived::{add_pool, add_top_pool},
    keys::check_keys,
    step::Step,
    tables::Tables,
};
use crate::{
    file::{
        document::{Document, Item, Keys},
        files::Files,
    },
    graph::{Graph, Pool},
    inputs::{
        entries::Loader,
        reading::{OwnFiles, Reading},
        rules,
    },
    kind::{ForeignSweep, Kind, Planning},
    kinds::KINDS,
    migration::stored_reading,
    rows::{Source, TableOptions},
    table::Order,
};

/// How many steps may depend on each other in a row.
const MAX_CHAIN: usize = 100;

/// The plan as it is being built. The planners of the runs that a sweep imports from add to it too.
pub(super) struct PlanInProgress {
    pub graph: Graph,
    pub catalogue: Catalogue,
    /// Messages for the user, such as what was skipped in the files that the sweep names.
    pub messages: Vec<String>,
    /// Whether to check every entry of those files; a worker's coordinator already has.
    pub checks_entries: bool,
}

/// A step that its kind is now planning.
struct StepInProgress<'a> {
    name: &'a str,
    /// The lineages of the pools that it has asked for.
    pools: Vec<Fingerprint>,
    further_tables: Vec<(&'static str, Source)>,
}

pub(super) struct Planner<'a, 'b> {
    progress: &'b mut PlanInProgress,
    files: Arc<dyn Files>,
    reading: &'static dyn Reading,
    definitions: Keys<'a>,
    steps: HashMap<&'a str, Rc<Step>>,
    /// The steps being planned, each waiting for the next.
    chain: Vec<StepInProgress<'a>>,
    /// If this is another run's sweep, the name of the step that imports from it. Then no table is
    /// made.
    importer: Option<String>,
}

fn kind_of(definition: Item) -> Result<&'static Kind> {
    let keys = definition.keys()?;
    let names = Vec::from_iter(KINDS.iter().map(|kind| kind.name));
    let Some(item) = keys.get("kind") else {
        keys.allow(&Vec::from_iter(
            KINDS.iter().flat_map(|kind| kind.keys).chain(&TableOptions::KEYS).copied(),
        ))?;
        return Err(keys.error(format!(
            "`{}` needs a `kind`: one of {}",
            definition.key,
            names.join(", ")
        )));
    };
    let name = item.text()?;
    let kind = KINDS.iter().find(|kind| kind.name == name);
    kind.ok_or_else(|| item.error(unknown("kind", name, &names)))
}

impl<'a, 'b> Planner<'a, 'b> {
    pub fn new(
        progress: &'b mut PlanInProgress,
        files: Arc<dyn Files>,
        definitions: Keys<'a>,
    ) -> Self {
        let misreads_entries = progress.graph.past.history().inherited.misreads_entries;
        let is_stored = misreads_entries || !progress.checks_entries;
        let reading = if is_stored { stored_reading(misreads_entries) } else { &OwnFiles };
        Self {
            progress,
            files,
            reading,
            definitions,
            steps: HashMap::new(),
            chain: Vec::new(),
            importer: None,
        }
    }

    /// Runs a task, and attributes the stages that it adds to `step`.
    fn on_behalf_of<T>(&mut self, step: &str, task: impl FnOnce(&mut Self) -> T) -> T {
        let owner = self.importer.as_deref().unwrap_or(step).to_owned();
        let outer = std::mem::replace(&mut self.progress.graph.step, owner);
        let result = task(self);
        self.progress.graph.step = outer;
        result
    }

    /// Plans a step, unless it is planned already.
    pub fn step(&mut self, definition: Item<'a>) -> Result<Rc<Step>> {
        if let Some(step) = self.steps.get(definition.key) {
            return Ok(step.clone());
        }
        let step = Rc::new(self.on_behalf_of(definition.key, |planner| planner.plan(definition))?);
        self.steps.insert(definition.key, step.clone());
        Ok(step)
    }

    fn plan(&mut self, definition: Item<'a>) -> Result<Step> {
        let keys = definition.keys()?;
        let kind = kind_of(definition)?;
        let name = definition.key;
        check_keys(keys, &[kind.keys, &TableOptions::KEYS].concat())?;
        self.chain.push(StepInProgress { name, pools: Vec::new(), further_tables: Vec::new() });
        let mut source = (kind.plan)(keys, self)?;
        let bare_source = Arc::new(source.clone());
        let StepInProgress { pools, further_tables, .. } =
            self.chain.pop().expect("the step is still last in the chain");
        let options =
            TableOptions::parse(keys, &mut source, &mut self.progress.catalogue.library())?;
        let source = Arc::new(source);
        let step = Step {
            name: name.to_owned(),
            source,
            options,
            bare_source,
            pools,
            table: None,
            top: None,
        };
        if self.importer.is_some() {
            return Ok(step);
        }
        let steps = Vec::from_iter(self.definitions.items().iter().map(|item| item.key.to_owned()));
        Tables::add(&mut self.progress.graph, &steps, step, further_tables)
    }

    /// The step that `item` names, and whether it names that step's table `_top`.
    fn named(&mut self, item: Item) -> Result<(Rc<Step>, bool)> {
        let written = item.text()?;
        let has_top = |step: &Item| step.keys().is_ok_and(|keys| keys.get("top").is_some());
        let ranked = || self.definitions.get(written.strip_suffix("_top")?).filter(has_top);
        let Some(definition) = self.definitions.get(written).or_else(ranked) else {
            let known = Vec::from_iter(self.definitions.items().iter().map(|item| item.key));
            return Err(item.error(unknown("step", written, &known)));
        };
        let name = definition.key;
        if let Some(first) = self.chain.iter().position(|waiting| waiting.name == name) {
            let cycle =
                Vec::from_iter(self.chain[first..].iter().map(|open| open.name)).join(" -> ");
            return Err(
                item.error(format!("circular steps, each needing the next: {cycle} -> {name}"))
            );
        }
        if self.chain.len() >= MAX_CHAIN {
            return Err(item.error(format!(
                "more than {MAX_CHAIN} steps wait on later ones: define steps before their use"
            )));
        }
        Ok((self.step(definition)?, name != written))
    }
}

impl Planning for Planner<'_, '_> {
    fn graph(&mut self) -> &mut Graph {
        &mut self.progress.graph
    }

    fn catalogue(&mut self) -> &mut Catalogue {
        &mut self.progress.catalogue
    }

    fn files(&self) -> Arc<dyn Files> {
        self.files.clone()
    }

    fn rules(&mut self, item: Item) -> Result<(String, AnyRules)> {
        let opened = rules::open(item, &*self.files, self.reading, &mut self.progress.catalogue)?;
        if let Some(message) = rules::note_if_interpreted(&opened.1)
            && !self.progress.messages.contains(&message)
        {
            self.progress.messages.push(message);
        }
        Ok(opened)
    }

    fn loader(&mut self) -> Loader<'_> {
        let PlanInProgress { messages, checks_entries, .. } = self.progress;
        Loader {
            files: &*self.files,
            checks_entries: *checks_entries,
            reading: self.reading,
            messages,
        }
    }

    fn pool(&mut self, item: Item) -> Result<Pool> {
        let (step, is_top) = self.named(item)?;
        let name = &step.name;
        let options = &step.options;
        if options.count_by.is_some() && !(is_top && step.top.is_some()) {
            return Err(
                item.error(format!("`{name}` ends in `count_by`, so it is no pool of values"))
            );
        }
        if step.source.heading.values.is_none() {
            return Err(
                item.error(format!("the rows of `{name}` are not values, so it is no pool"))
            );
        }
        let top = options.top.as_ref().filter(|_| is_top);
        let lineage =
            Fingerprint::of(serde_json::to_vec(&(step.lineage(), options.condition_texts(), top))?);
        if let Some(open) = self.chain.last_mut() {
            open.pools.push(lineage);
        }
        let pool = self.on_behalf_of(name, |planner| {
            let graph = &mut planner.progress.graph;
            if is_top { add_top_pool(graph, &step) } else { add_pool(graph, &step).map(Some) }
        })?;
        pool.ok_or_else(|| {
            item.error(format!(
                "`{name}_top` is a pool only with `form` among the `columns` of `{name}`"
            ))
        })
    }

    fn add_table(&mut self, suffix: &'static str, source: Source) {
        if let Some(open) = self.chain.last_mut() {
            open.further_tables.push((suffix, source));
        }
    }

    fn inherited_bounds(&mut self, now: Value) -> Option<Value> {
        let name = self.chain.last().map_or("", |open| open.name);
        let key = match &self.importer {
            Some(importer) => format!("{importer}/{name}"),
            None => name.to_owned(),
        };
        self.progress.graph.past.inherited().bounds(&key, now)
    }

    fn foreign_step(&mut self, sweep: ForeignSweep, step: &str) -> Result<Option<Source>> {
        let document = Document::parse(sweep.path, sweep.text)?;
        let definitions = document.keys().required("steps")?.keys()?;
        let importer = Some(self.progress.graph.step.clone());
        let mut planner = Planner {
            importer,
            reading: stored_reading(sweep.misreads_entries),
            ..Planner::new(self.progress, sweep.files, definitions)
        };
        let step = planner.step(definitions.required(step)?)?;
        let is_limited = planner.steps.values().any(|step| step.options.time_limit.is_some());
        let mut source = Source {
            // The imported table is finished, so it gains no parts and needs no drafts.
            grows: false,
            drafts: Vec::new(),
            // An import leaves no row unsolved, shares no hard row, and has no list that may
            // change.
            solver: None,
            searcher: None,
            listing: None,
            // The other step's kind has not applied the importing step's `where`.
            is_filtered: false,
            ..Source::clone(&step.source)
        };
        let Some(values) = &mut source.heading.values else { return Ok(None) };
        // Imported values may be read from files in any order.
        values.order = Order::Repeating;
        source.origin.conditions.extend(step.options.conditions.iter().cloned());
        Ok((step.options.count_by.is_none() && !is_limited).then_some(source))
    }
}
