//! The memos of a process, and their memory. That is taken from the arenas, in an equal part from
//! each thread's.

use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError, Weak,
    atomic::{AtomicU64, AtomicUsize, Ordering},
};

use hashbrown::HashSet;

use super::{
    Memo,
    dense::{self, Dense},
    sparse::{SLOT_BYTES, Sparse},
    values::Forms,
};
use crate::{Arena, Error, Result, shapes::Key};

/// This many memos that no thread is using are kept, while memory lasts.
const MOST_IDLE: usize = 16;
const FIRST_SLOTS: usize = 256;
/// A hash table with fewer slots than this grows fourfold, and a larger one twofold.
const SMALL_TABLE: usize = 1 << 18;

pub(in crate::solve) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// All the memos of a catalogue's rulesets.
#[derive(Default)]
pub struct Memos {
    threads: AtomicUsize,
    /// The memory of the memos and of the transposition table.
    bytes: Arc<AtomicUsize>,
    /// The memos with their names. The one that was opened most recently is at the end.
    open: Mutex<Vec<(String, Arc<Shared>)>>,
}

/// Some bytes that count towards the memos' memory until this is dropped.
pub(in crate::solve) struct Charge {
    total: Arc<AtomicUsize>,
    bytes: usize,
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

impl Memos {
    /// Says how many threads share the memos. Each has an arena with the same budget.
    pub fn share_among(&self, threads: usize) {
        self.threads.store(threads, Ordering::Relaxed);
    }

    pub(in crate::solve) fn threads(&self) -> usize {
        self.threads.load(Ordering::Relaxed).max(1)
    }

    /// One thread's part of the memory that the memos and the transposition table take.
    pub fn bytes_for_a_thread(&self) -> usize {
        self.bytes.load(Ordering::Relaxed) / self.threads()
    }

    /// Frees the memos that no thread is using.
    pub fn free_idle(&self) {
        lock(&self.open).retain(|(_, memo)| Arc::strong_count(memo) > 1);
    }

    fn charge(&self, arena: &mut Arena, bytes: usize) -> Result<Charge> {
        let charge = self.charge_within(arena.budget(), bytes)?;
        arena.set_shared_bytes(self.bytes_for_a_thread());
        Ok(charge)
    }

    /// Fails if an arena with this budget would then have too little left for values.
    pub(in crate::solve) fn charge_within(&self, budget: usize, bytes: usize) -> Result<Charge> {
        let most = budget / 8 * 7;
        if bytes / self.threads() > most {
            return Err(Error::OutOfMemory);
        }
        self.bytes.fetch_add(bytes, Ordering::Relaxed);
        let charge = Charge { total: Arc::clone(&self.bytes), bytes };
        if self.bytes_for_a_thread() > most {
            self.free_idle();
        }
        if self.bytes_for_a_thread() > most {
            return Err(Error::OutOfMemory);
        }
        Ok(charge)
    }

    fn open(self: &Arc<Self>, name: String) -> Arc<Shared> {
        let mut open = lock(&self.open);
        let memo = match open.iter().position(|(known, _)| *known == name) {
            Some(place) => open.remove(place).1,
            None => Arc::new(Shared { memos: Arc::downgrade(self), ..Shared::default() }),
        };
        let is_idle = |(_, memo): &(String, Arc<Shared>)| Arc::strong_count(memo) == 1;
        if open.iter().filter(|entry| is_idle(entry)).count() >= MOST_IDLE
            && let Some(oldest) = open.iter().position(is_idle)
        {
            open.remove(oldest);
        }
        open.push((name, Arc::clone(&memo)));
        memo
    }
}

/// Where one ruleset finds its memos.
#[derive(Clone)]
pub(in crate::solve) struct MemoSource {
    pub memos: Arc<Memos>,
    /// A name that no other rules have, not even the same script with other parameters.
    pub rules: String,
    /// How many numbers a position has, if it is a tuple.
    pub fields: Option<usize>,
}

impl MemoSource {
    /// The memo that holds the answers to one question.
    pub fn open(&self, question: &str) -> Memo {
        Memo::new(self.memos.open(format!("{} {question}", self.rules)), self.fields)
    }
}

/// What the threads have in common of one memo.
#[derive(Default)]
pub(super) struct Shared {
    memos: Weak<Memos>,
    tables: Mutex<(Arc<Dense>, Arc<Sparse>)>,
    /// It is raised whenever a table is replaced.
    pub version: AtomicU64,
    /// The names of the pieces that have been imported. A thread holds this while it imports.
    imported: Mutex<HashSet<Key>>,
    pub forms: Mutex<Forms>,
}

impl Shared {
    pub fn tables(&self) -> (Arc<Dense>, Arc<Sparse>) {
        lock(&self.tables).clone()
    }

    pub fn charge(&self, arena: &mut Arena, bytes: usize) -> Result<Charge> {
        self.memos.upgrade().ok_or(Error::OutOfMemory)?.charge(arena, bytes)
    }

    /// Makes the array at least so large in each field.
    #[cold]
    pub fn grow_dense(&self, arena: &mut Arena, sides: &[u64]) -> Result<()> {
        let mut tables = lock(&self.tables);
        let old = &tables.0;
        if sides.iter().enumerate().all(|(field, &side)| side <= old.side(field)) {
            return Ok(());
        }
        let sides = Vec::from_iter(sides.iter().enumerate().map(|(at, &it)| it.max(old.side(at))));
        let cells = usize::try_from(dense::cells(&sides)).ok();
        let bytes = cells.and_then(|it| it.checked_mul(size_of::<u16>()));
        let charge = self.charge(arena, bytes.ok_or(Error::OutOfMemory)?)?;
        tables.0 = Arc::new(old.grown(sides, charge));
        self.version.fetch_add(1, Ordering::Release);
        Ok(())
    }

    /// Replaces a `full` hash table, unless another thread has. If there is no memory for a larger
    /// one it is emptied, as an arena is, and the row fails so that it can be tried afresh. The
    /// pieces that it held still count as imported, so their positions are computed again if
    /// needed.
    #[cold]
    pub fn grow_sparse(&self, arena: &mut Arena, full: &Arc<Sparse>) -> Result<()> {
        let mut tables = lock(&self.tables);
        if !Arc::ptr_eq(&tables.1, full) {
            return Ok(());
        }
        let slots = full.slots();
        let factor = if slots < SMALL_TABLE { 4 } else { 2 };
        // If the usual growth does not fit in memory, a third more may.
        let sizes = [(factor * slots).max(FIRST_SLOTS), (slots + slots / 3).max(FIRST_SLOTS)];
        let grown = sizes.into_iter().find_map(|slots| {
            let charge = self.charge(arena, slots * SLOT_BYTES).ok()?;
            Some(full.grown(slots, charge))
        });
        let result = if grown.is_some() { Ok(()) } else { Err(Error::OutOfMemory) };
        tables.1 = Arc::new(grown.unwrap_or_default());
        self.version.fetch_add(1, Ordering::Release);
        result
    }

    pub fn import_once<E>(
        &self,
        name: Key,
        import: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let mut imported = lock(&self.imported);
        if !imported.contains(&name) {
            import()?;
            imported.insert(name);
        }
        Ok(())
    }
}
