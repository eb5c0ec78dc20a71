//! The rulesets that go by a name.

use std::{cell::OnceCell, rc::Rc, sync::Arc};

use super::{
    AnyRules, Context, SearchMemory,
    checks::{Checker, Checks, FalseRules, Mistake},
};
use crate::{
    Arena, Fault,
    heaps::HeapRules,
    rules::{Extras, FullRules, HeapGame, Register, Ruleset, Sample, UserRules, register_built_in},
    suggest::unknown,
    watch::blame,
};

/// How many heap rules keep their tables.
const OPEN_HEAP_RULES: usize = 32;

/// Makes one thread's copy of a ruleset. A user's rules put the positions that they meet in the sample.
type Maker = dyn Fn(Rc<Sample>) -> Result<AnyRules, String> + Send + Sync;

/// Named rulesets, each with this thread's tables once it has been used.
pub struct Library {
    catalogue: Catalogue,
    /// `open` and `samples` have an item for each entry of the catalogue.
    open: Vec<Option<AnyRules>>,
    samples: Rc<[OnceCell<Rc<Sample>>]>,
    /// The heap rules that were last used. Their name is their text.
    heaps: Vec<(HeapRules, AnyRules)>,
    searches: SearchMemory,
}

/// Named rulesets, in a form that threads can share.
#[derive(Clone)]
pub struct Catalogue(Vec<Arc<Entry>>);

struct Entry {
    name: String,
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
        let mut catalogue = Self(Vec::new());
        register_built_in(&mut catalogue);
        catalogue
    }
}

impl Register for Catalogue {
    fn register<R: FullRules>(&mut self, name: &str, make: fn() -> R) {
        let own_name = name.to_owned();
        let make = Box::new(move |_| Ok(AnyRules::new(&own_name, make())));
        self.insert(Entry { name: name.to_owned(), make, checks: None });
    }
}

impl Catalogue {
    /// Adds a user's ruleset in Rust, in place of any with the same name. Each thread makes its own
    /// copy, and so does each check.
    pub fn add<R: Ruleset>(&mut self, name: &str, make: impl Fn() -> R + Send + Sync + 'static) {
        let label = format!("the ruleset `{name}`");
        self.add_user_rules(name, &label, move || Ok((make(), Extras::default())));
    }

    /// Adds a script, which messages call by its `path`. It is loaded at once to see whether it can
    /// be, and that copy serves to check its small positions.
    pub fn add_script<R: Ruleset>(
        &mut self,
        name: &str,
        path: &str,
        load: impl Fn() -> Result<(R, Extras<R>), String> + Send + Sync + 'static,
    ) -> Result<(), String> {
        self.add_user_rules(name, path, load);
        let mut library = self.library();
        library.open_at(self.0.len() - 1)?;
        // The verdict is kept for whoever goes on to use the script.
        let _ = library.check_small_positions(name);
        Ok(())
    }

    fn add_user_rules<R: Ruleset>(
        &mut self,
        name: &str,
        label: &str,
        load: impl Fn() -> Result<(R, Extras<R>), String> + Send + Sync + 'static,
    ) {
        let own_name = name.to_owned();
        let make = Box::new(move |sample| {
            let (rules, extras) = load()?;
            Ok(AnyRules::new(&own_name, UserRules::new(rules, extras, sample)))
        });
        self.insert(Entry { name: name.to_owned(), make, checks: Some(Checks::new(name, label)) });
    }

    fn insert(&mut self, entry: Entry) {
        self.0.retain(|other| !same_name(&entry.name, &other.name));
        self.0.push(Arc::new(entry));
    }

    /// The names of the rulesets that users wrote.
    pub fn user_rules(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|entry| entry.checks.is_some()).map(|entry| entry.name.as_str())
    }

    pub fn library(&self) -> Library {
        self.library_with(self.0.iter().map(|_| OnceCell::new()).collect())
    }

    fn library_with(&self, samples: Rc<[OnceCell<Rc<Sample>>]>) -> Library {
        let open = vec![None; self.0.len()];
        Library {
            catalogue: self.clone(),
            open,
            samples,
            heaps: Vec::new(),
            searches: SearchMemory::default(),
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
        self.catalogue.0.iter().map(|entry| entry.name.as_str())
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

    fn place_of(&self, name: &str) -> Option<usize> {
        self.names().position(|known| same_name(known, name))
    }

    fn open_at(&mut self, place: usize) -> Result<AnyRules, String> {
        if let Some(rules) = &self.open[place] {
            return Ok(rules.clone());
        }
        let sample = self.samples[place].get_or_init(Rc::default);
        let rules = (self.catalogue.0[place].make)(Rc::clone(sample))?;
        Ok(self.open[place].insert(rules).clone())
    }

    fn open_heaps(&mut self, heaps: HeapRules) -> AnyRules {
        if let Some((_, rules)) = self.heaps.iter().find(|(known, _)| *known == heaps) {
            return rules.clone();
        }
        if self.heaps.len() == OPEN_HEAP_RULES {
            self.heaps.remove(0);
        }
        let rules = AnyRules::new(&heaps.to_string(), HeapGame::new(heaps.clone()));
        self.heaps.push((heaps, rules.clone()));
        rules
    }

    /// The same rulesets, with tables of its own. The positions that it meets are checked with ours.
    pub fn sibling(&self) -> Self {
        self.catalogue.library_with(Rc::clone(&self.samples))
    }

    /// What a search of this library's positions works with.
    pub fn context<'a>(&'a mut self, arena: &'a mut Arena) -> Context<'a> {
        self.searches.context(arena)
    }

    /// Clears the arena if earlier values have left a search no room for its own.
    pub fn make_room_for_search(&mut self, arena: &mut Arena) {
        if !self.context(arena).has_room_for_values() {
            arena.clear();
        }
    }

    /// Frees the table of searches, and the tables of values once no [`AnyRules`] holds them.
    pub fn close(&mut self) {
        self.open.fill_with(|| None);
        self.heaps.clear();
        self.searches = SearchMemory::default();
    }
}

/// The checks of users' rules.
impl Library {
    /// Checks a ruleset on the smallest positions that it lists, once in a process.
    pub fn check_small_positions(&mut self, name: &str) -> Result<(), FalseRules> {
        let Some(place) = self.place_of(name) else { return Ok(()) };
        let entry = Arc::clone(&self.catalogue.0[place]);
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
            let entry = Arc::clone(&self.catalogue.0[place]);
            let Some(checks) = &entry.checks else { continue };
            if self.check_small_positions(&entry.name).is_ok() {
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
        let load = &|| (self.catalogue.0[place].make)(Rc::default());
        let with_neighbours = self.samples[place].get().is_some_and(|it| it.uses_neighbours());
        Some(check(&Checker { rules, load, with_neighbours }))
    }
}
