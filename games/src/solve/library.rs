//! The rulesets that go by a name.
//!
//! A [`Catalogue`] is shared by threads. It knows how to make each ruleset, and holds the memos and
//! the transposition table. A [`Library`] belongs to one thread, and holds that thread's copies of
//! the rules.

use std::{
    cell::OnceCell,
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use super::{
    AnyRules, Context, HubLink, Memos, ScriptInfo, SearchMemory, Team,
    checks::{Checker, Checks, FalseRules, Mistake},
    memo::MemoSource,
    solver::Solver,
    winner::SharedTable,
};
use crate::{
    Arena, Fault,
    heaps::HeapRules,
    rules::{
        Extras, FullRules, HeapGame, Register, Ruleset, Sample, ShapedRules, ShapedScript,
        UserRules, register_built_in,
    },
    shapes::ShapeKind,
    suggest::unknown,
    watch::blame,
};

/// How many heap rules keep their tables.
const OPEN_HEAP_RULES: usize = 32;

/// Each entry of any catalogue gets a number of its own, which its memos go by.
static ENTRIES: AtomicU64 = AtomicU64::new(0);

/// Makes one thread's copy of a ruleset.
type Maker = dyn Fn(Setting) -> Result<AnyRules, String> + Send + Sync;

/// What a copy of a user's rules is made with.
struct Setting<'a> {
    /// Their name, followed by any parameters that are set.
    name: String,
    parameters: &'a [(String, i64)],
    /// The rules put the positions that they meet here.
    sample: Rc<Sample>,
    memos: MemoSource,
}

/// A script that has been loaded.
pub enum LoadedScript<R: Ruleset> {
    OnStrings(R, Extras<R>),
    WithShape(ShapedScript),
}

/// Named rulesets, each with this thread's tables once it has been used.
pub struct Library {
    catalogue: Catalogue,
    /// `open` and `samples` have an item for each entry of the catalogue.
    open: Vec<Option<AnyRules>>,
    samples: Rc<[OnceCell<Rc<Sample>>]>,
    /// The script that was last opened with parameters of a step's choice, and its entry's place.
    variant: Option<(usize, AnyRules)>,
    /// The heap rules that are open, in the order of opening. The oldest are dropped first.
    heaps: Vec<(HeapRules, AnyRules)>,
    searches: SearchMemory,
}

/// Named rulesets, in a form that threads can share.
#[derive(Clone)]
pub struct Catalogue {
    entries: Vec<Arc<Entry>>,
    memos: Arc<Memos>,
    table: Arc<SharedTable>,
}

struct Entry {
    name: String,
    number: u64,
    make: Box<Maker>,
    /// Only a user's rules are checked.
    checks: Option<Checks>,
}

/// `End-Nim` and `end_nim` are one name.
fn same_name(a: &str, b: &str) -> bool {
    let plain = |byte: u8| if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
    a.bytes().map(plain).eq(b.bytes().map(plain))
}

impl Default for Catalogue {
    fn default() -> Self {
        let memos = Arc::<Memos>::default();
        let table = SharedTable::new(Arc::clone(&memos), None);
        let mut catalogue = Self { entries: Vec::new(), memos, table };
        register_built_in(&mut catalogue);
        catalogue
    }
}

impl Register for Catalogue {
    fn register<R: FullRules>(&mut self, name: &str, make: fn() -> R) {
        let make = move |setting: Setting| Ok(AnyRules::new(Solver::new(&setting.name, make())));
        self.insert(name, Box::new(make), None);
    }
}

fn without_shape<R: Ruleset>(setting: Setting, rules: R, extras: Extras<R>) -> AnyRules {
    let rules = UserRules::new(rules, extras, setting.sample);
    AnyRules::new(Solver::new(&setting.name, rules).with_memos(setting.memos, true))
}

fn with_shape(setting: Setting, script: ShapedScript) -> AnyRules {
    let info = ScriptInfo {
        fields: script.shape.fields().to_vec(),
        is_row: script.shape.declaration().shape == ShapeKind::Row,
        parameters: script.parameters.clone(),
        why_interpreted: script.why_interpreted.clone(),
    };
    let may_split = script.may_split;
    let rules = ShapedRules::new(script, setting.sample);
    let mut solver = Solver::new(&setting.name, rules).with_memos(setting.memos, may_split);
    solver.about.script = Some(info);
    AnyRules::new(solver)
}

impl Catalogue {
    /// Adds a user's ruleset in Rust, in place of any with the same name. Each thread makes its own
    /// copy, and so does each check.
    pub fn add<R: Ruleset>(&mut self, name: &str, make: impl Fn() -> R + Send + Sync + 'static) {
        let make = move |setting: Setting| Ok(without_shape(setting, make(), Extras::default()));
        self.insert(name, Box::new(make), Some(&format!("the ruleset `{name}`")));
    }

    /// Adds a script, which messages call by its `path`. `load` loads it, with the given parameters
    /// in place of their defaults. It is called at once, so a script that does not load is an error
    /// here, and that copy is used to check the small positions.
    pub fn add_script<R: Ruleset>(
        &mut self,
        name: &str,
        path: &str,
        load: impl Fn(&[(String, i64)]) -> Result<LoadedScript<R>, String> + Send + Sync + 'static,
    ) -> Result<(), String> {
        let make = move |setting: Setting| {
            Ok(match load(setting.parameters)? {
                LoadedScript::OnStrings(rules, extras) => without_shape(setting, rules, extras),
                LoadedScript::WithShape(script) => with_shape(setting, script),
            })
        };
        self.insert(name, Box::new(make), Some(path));
        let mut library = self.library();
        library.open_at(self.entries.len() - 1)?;
        // The verdict is kept for whoever goes on to use the script.
        let _ = library.check_small_positions(name);
        Ok(())
    }

    /// A user's rules have a `label`, which is what the messages of their checks call them.
    fn insert(&mut self, name: &str, make: Box<Maker>, label: Option<&str>) {
        // The table's keys hold only the name of the rules. A clone of this catalogue may have
        // other rules under this name, so the two must stop sharing a table.
        self.table = SharedTable::new(Arc::clone(&self.memos), None);
        self.entries.retain(|other| !same_name(name, &other.name));
        self.entries.push(Arc::new(Entry {
            name: name.to_owned(),
            number: ENTRIES.fetch_add(1, Ordering::Relaxed),
            make,
            checks: label.map(|label| Checks::new(name, label)),
        }));
    }

    /// Makes a copy of the rules at a place.
    fn make(
        &self,
        place: usize,
        parameters: &[(String, i64)],
        sample: Rc<Sample>,
    ) -> Result<AnyRules, String> {
        let entry = &self.entries[place];
        let mut name = entry.name.clone();
        name.extend(parameters.iter().map(|(name, value)| format!(" {name}={value}")));
        let rules = format!("{} {name}", entry.number);
        let memos = MemoSource { memos: Arc::clone(&self.memos), rules, fields: None };
        (entry.make)(Setting { name, parameters, sample, memos })
    }

    /// The memos that the threads of this process share.
    pub fn memos(&self) -> &Memos {
        &self.memos
    }

    /// Empties the transposition table, unless a thread is using it.
    pub fn free_idle_table(&self) {
        self.table.free_if_idle();
    }

    /// The names of the rulesets that users wrote.
    pub fn user_rules(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(|entry| entry.checks.is_some()).map(|entry| entry.name.as_str())
    }

    pub fn library(&self) -> Library {
        self.library_with(self.entries.iter().map(|_| OnceCell::new()).collect())
    }

    fn library_with(&self, samples: Rc<[OnceCell<Rc<Sample>>]>) -> Library {
        let open = vec![None; self.entries.len()];
        Library {
            catalogue: self.clone(),
            open,
            samples,
            variant: None,
            heaps: Vec::new(),
            searches: SearchMemory::sharing(Arc::clone(&self.table)),
        }
    }
}

impl Default for Library {
    fn default() -> Self {
        Catalogue::default().library()
    }
}

impl Library {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.catalogue.entries.iter().map(|entry| entry.name.as_str())
    }

    /// The usual spelling of a ruleset's name.
    pub fn spelling(&self, name: &str) -> Option<&str> {
        self.names().find(|known| same_name(known, name))
    }

    pub fn open(&mut self, name: &str) -> Result<AnyRules, Fault> {
        let Some(place) = self.place_of(name) else {
            if HeapRules::is_meant_by(name) {
                return Ok(self.open_heaps(name.parse()?));
            }
            return Err(unknown("ruleset", name, &Vec::from_iter(self.names())).into());
        };
        self.open_at(place).map_err(blame)
    }

    /// Opens a script with a value for each of its parameters, in the order that it has them.
    pub fn open_with(&mut self, name: &str, values: &[i64]) -> Result<AnyRules, Fault> {
        let rules = self.open(name)?;
        let has_these = |rules: &AnyRules| {
            let own = rules.script().into_iter().flat_map(|script| &script.parameters);
            own.map(|(_, value)| value).eq(values)
        };
        let (Some(script), Some(place)) = (rules.script(), self.place_of(name)) else {
            return Ok(rules);
        };
        if has_these(&rules) {
            return Ok(rules);
        }
        if let Some((open_place, variant)) = &self.variant
            && *open_place == place
            && has_these(variant)
        {
            return Ok(variant.clone());
        }
        // Each loaded script takes a share of the memory, so the old variant is dropped first.
        self.variant = None;
        let names = script.parameters.iter().map(|(name, _)| name.clone());
        let parameters = Vec::from_iter(names.zip(values.iter().copied()));
        let sample = Rc::clone(self.samples[place].get_or_init(Rc::default));
        let variant = self.catalogue.make(place, &parameters, sample).map_err(blame)?;
        Ok(self.variant.insert((place, variant)).1.clone())
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        self.names().position(|known| same_name(known, name))
    }

    fn open_at(&mut self, place: usize) -> Result<AnyRules, String> {
        if let Some(rules) = &self.open[place] {
            return Ok(rules.clone());
        }
        let sample = self.samples[place].get_or_init(Rc::default);
        let rules = self.catalogue.make(place, &[], Rc::clone(sample))?;
        Ok(self.open[place].insert(rules).clone())
    }

    fn open_heaps(&mut self, heaps: HeapRules) -> AnyRules {
        if let Some((_, rules)) = self.heaps.iter().find(|(known, _)| *known == heaps) {
            return rules.clone();
        }
        if self.heaps.len() == OPEN_HEAP_RULES {
            self.heaps.remove(0);
        }
        let rules = AnyRules::new(Solver::new(&heaps.to_string(), HeapGame::new(heaps.clone())));
        self.heaps.push((heaps, rules.clone()));
        rules
    }

    /// A library of the same rulesets, with its own values. The positions that it meets join this
    /// one's samples, and are checked with them.
    pub fn sibling(&self) -> Self {
        self.catalogue.library_with(Rc::clone(&self.samples))
    }

    /// What a search of this library's positions works with.
    pub fn context<'a>(&'a mut self, arena: &'a mut Arena) -> Context<'a> {
        self.searches.context(arena)
    }

    /// Lets this thread lead and help with hard rows, through a link to their hub.
    pub fn join(&mut self, link: impl HubLink + 'static) {
        let team = Team::new(Box::new(link), Arc::clone(&self.catalogue.table));
        *self.searches.team() = Some(Rc::new(team));
    }

    /// This thread's part in the work on hard rows, if it has [joined](Self::join) a hub.
    pub fn team(&mut self) -> Option<Rc<Team>> {
        self.searches.team().clone()
    }

    /// The nodes of this thread's searches since the last call, less those that a hub has been told of.
    /// They are counted only once the thread has joined one.
    pub fn take_nodes(&mut self) -> u64 {
        let Some(team) = self.team() else { return 0 };
        team.set_nodes(self.searches.nodes());
        team.take_nodes()
    }

    /// Clears the arena if earlier values have left a search no room for its own.
    pub fn make_room_for_search(&mut self, arena: &mut Arena) {
        if !self.context(arena).has_room_for_values() {
            arena.clear();
        }
    }

    /// Lets go of the memos and the table that threads share, until they are next used. They keep their
    /// entries.
    pub fn rest(&mut self) {
        self.searches.rest();
        let variant = self.variant.iter().map(|(_, variant)| variant);
        self.open.iter().flatten().chain(variant).for_each(AnyRules::rest);
    }

    /// Frees what its searches have kept, and the tables of values once no [`AnyRules`] holds them.
    pub fn close(&mut self) {
        self.open.fill_with(|| None);
        self.variant = None;
        self.heaps.clear();
        self.searches.close();
    }
}

/// The checks of users' rules.
impl Library {
    /// Checks a ruleset on the smallest positions that it lists, once in a process.
    pub fn check_small_positions(&mut self, name: &str) -> Result<(), FalseRules> {
        let Some(place) = self.place_of(name) else { return Ok(()) };
        let entry = Arc::clone(&self.catalogue.entries[place]);
        let Some(checks) = &entry.checks else { return Ok(()) };
        if !checks.has_checked_small_positions() {
            self.with_checker(place, |checker| checks.check_small_positions(checker));
        }
        checks.verdict()
    }

    /// Checks the rulesets that have been used since the last call, on a sample of the positions
    /// that they met. Call this before their results are given out, and outside any row. Like a
    /// row, it may clear the arena.
    pub fn check_what_was_met(&mut self, arena: &mut Arena) -> Result<(), FalseRules> {
        let mut verdict = Ok(());
        for (place, sample) in Rc::clone(&self.samples).iter().enumerate() {
            let Some(sample) = sample.get().filter(|sample| sample.take_use()) else { continue };
            let entry = Arc::clone(&self.catalogue.entries[place]);
            let Some(checks) = &entry.checks else { continue };
            if let Some(report) = sample.schedule.take_report() {
                let found = Mistake { position: report.position, message: report.message };
                let values = Vec::from_iter(report.parameters.iter().map(|(_, value)| *value));
                let rules = self.open_with(&entry.name, &values).ok();
                checks.record_found_in_play(arena, rules, &report.parameters, found);
            } else if self.check_small_positions(&entry.name).is_ok() {
                self.with_checker(place, |checker| checks.check_sample(checker, sample, arena));
            }
            verdict = verdict.and(checks.verdict());
        }
        verdict
    }

    /// Every mistake that a ruleset makes at these positions, however long that takes to find.
    pub fn mistakes(
        &mut self,
        name: &str,
        positions: &[String],
        arena: &mut Arena,
    ) -> Vec<Mistake> {
        let find = |checker: &Checker| checker.all_mistakes(arena, positions);
        self.place_of(name).and_then(|place| self.with_checker(place, find)).unwrap_or_default()
    }

    /// Returns `None` if the ruleset does not load. Whoever uses it reports that.
    fn with_checker<T>(&mut self, place: usize, check: impl FnOnce(&Checker) -> T) -> Option<T> {
        let rules = self.open_at(place).ok()?;
        let load = &|| self.catalogue.make(place, &[], Rc::default());
        let with_neighbours = self.samples[place].get().is_some_and(|it| it.uses_neighbours());
        Some(check(&Checker { rules, load, with_neighbours }))
    }
}
