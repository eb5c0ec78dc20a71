//! The transposition table: what searches have proved, in bounded memory. All the threads of a
//! process share one. A *fact* is the 32 bits that are stored under a key. Each search has its own
//! meaning for them, and its own keys.

mod bucket;
#[cfg(test)]
mod model;

use std::{
    hash::{BuildHasher, RandomState},
    sync::{
        Arc, Mutex,
        atomic::{self, AtomicU8, AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};

use self::bucket::{Bucket, IfPresent, WAYS};
use crate::{
    prefetch::prefetch,
    shapes::Key,
    solve::memo::{Charge, Memos, lock},
};

const FIRST_BUCKETS: usize = 1 << 10;
/// The most that the table takes beside an arena that has no budget.
const DEFAULT_BYTES: usize = 1 << 30;
/// A thread adds its new entries to the common count this many at a time.
const COUNTED_AT_ONCE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Entry {
    key: Key,
    fact: u32,
    /// The [level](work_level) of the work that the fact took to prove.
    work: u8,
    /// The table's era when it was stored.
    era: u8,
}

/// The number of binary digits in a count of nodes, and at least 1.
pub(in crate::solve) fn work_level(nodes: u64) -> u8 {
    (nodes | 1).ilog2() as u8 + 1
}

/// A number that no other table or thread has, in any process.
pub(in crate::solve) fn random_id() -> u64 {
    RandomState::new().hash_one(())
}

/// With small pages nearly every look-up waits for its address too, so this asks for large ones.
fn free_buckets(count: usize) -> Vec<Bucket> {
    let mut buckets = Vec::<Bucket>::with_capacity(count);
    #[cfg(target_os = "linux")]
    {
        use std::ffi::{c_int, c_void};
        const LARGE_PAGE: usize = 2 << 20;
        const MADV_HUGEPAGE: c_int = 14;
        unsafe extern "C" {
            fn madvise(start: *mut c_void, bytes: usize, advice: c_int) -> c_int;
        }
        let all = buckets.spare_capacity_mut().as_mut_ptr_range();
        let start = all.start.map_addr(|start| start.next_multiple_of(LARGE_PAGE));
        let bytes = all.end.addr().saturating_sub(start.addr()) / LARGE_PAGE * LARGE_PAGE;
        // SAFETY: the pages lie within the vector. The advice changes no byte, and may be refused.
        unsafe { madvise(start.cast(), bytes, MADV_HUGEPAGE) };
    }
    buckets.resize_with(count, Bucket::default);
    buckets
}

/// The table at one size. When it grows, it is replaced by a larger one.
#[derive(Default)]
struct Buckets {
    all: Vec<Bucket>,
    _charge: Option<Charge>,
}

impl Buckets {
    #[inline]
    fn of(&self, key: Key) -> Option<&Bucket> {
        self.all.get((((key >> 64) * self.all.len() as u128) >> 64) as usize)
    }
}

/// What the threads have in common of the table.
pub(in crate::solve) struct SharedTable {
    /// The table's memory is counted with theirs.
    memos: Arc<Memos>,
    /// The most bytes that it may take, if that does not follow from `arena_budget`.
    limit: Option<usize>,
    /// The budget of each thread's arena.
    arena_budget: AtomicUsize,
    buckets: Mutex<Arc<Buckets>>,
    /// A thread holds this while it fills a larger table. The others go on with the old one.
    growing: Mutex<()>,
    /// It is raised whenever the buckets are replaced.
    version: AtomicU64,
    entries: AtomicUsize,
    /// It changes when a hard row ends. Entries of earlier eras are replaced sooner, so that they
    /// do not crowd out those of later rows.
    era: AtomicU8,
    /// It changes when the table is emptied.
    id: AtomicU64,
}

impl SharedTable {
    pub fn new(memos: Arc<Memos>, limit: Option<usize>) -> Arc<Self> {
        Arc::new(Self {
            memos,
            limit,
            arena_budget: AtomicUsize::new(usize::MAX),
            buckets: Mutex::default(),
            growing: Mutex::default(),
            version: AtomicU64::new(1),
            entries: AtomicUsize::new(0),
            era: AtomicU8::new(0),
            id: AtomicU64::new(random_id()),
        })
    }

    pub fn id(&self) -> u64 {
        self.id.load(Relaxed)
    }

    pub fn begin_era(&self) {
        self.era.fetch_add(1, Relaxed);
    }

    /// Empties the table, unless a thread is using it.
    pub fn free_if_idle(&self) {
        let mut buckets = lock(&self.buckets);
        if Arc::strong_count(&buckets) == 1 && !buckets.all.is_empty() {
            *buckets = Arc::default();
            self.entries.store(0, Relaxed);
            self.id.store(random_id(), Relaxed);
            self.version.fetch_add(1, Relaxed);
        }
    }

    /// The number of buckets to grow to, or `None` if the table cannot usefully grow within its
    /// limit. The old buckets are held while the new ones fill, so both must fit. Near the limit,
    /// the table therefore takes all the room that is left at once.
    fn next_size(&self, buckets: usize) -> Option<usize> {
        let limit = self.limit.unwrap_or(match self.arena_budget.load(Relaxed) {
            usize::MAX => DEFAULT_BYTES,
            budget => (budget / 8 * 5).saturating_mul(self.memos.threads()),
        });
        let most = limit / size_of::<Bucket>();
        let wanted = (4 * buckets).max(FIRST_BUCKETS);
        let next = if 3 * wanted <= most { wanted } else { most.saturating_sub(buckets).max(1) };
        (next >= 2 * buckets).then_some(next)
    }

    /// Replaces `old` by more buckets, unless another thread is doing or has done that. Returns `None`
    /// if there is no memory for them.
    #[cold]
    fn grow(&self, old: &Arc<Buckets>) -> Option<()> {
        let count = self.next_size(old.all.len())?;
        let Ok(_only_grower) = self.growing.try_lock() else { return Some(()) };
        if !Arc::ptr_eq(old, &lock(&self.buckets)) {
            return Some(());
        }
        let bytes = count * size_of::<Bucket>();
        let charge = self.memos.charge_within(self.arena_budget.load(Relaxed), bytes).ok()?;
        let new = Buckets { all: free_buckets(count), _charge: Some(charge) };
        let mut entries = 0;
        for entry in old.all.iter().flat_map(Bucket::entries) {
            entries += usize::from(new.of(entry.key)?.put(entry, IfPresent::Replace));
        }
        self.entries.store(entries, Relaxed);
        *lock(&self.buckets) = Arc::new(new);
        self.version.fetch_add(1, Relaxed);
        Some(())
    }
}

/// One thread's handle on the table.
pub(in crate::solve) struct Table {
    pub shared: Arc<SharedTable>,
    /// The buckets, the version and the era, as this thread last saw them.
    buckets: Arc<Buckets>,
    version: u64,
    era: u8,
    uncounted_entries: usize,
    can_grow: bool,
}

impl Table {
    /// The handle holds no memory until it is [refreshed](Self::refresh).
    pub fn new(shared: Arc<SharedTable>) -> Self {
        let buckets = Arc::default();
        Self { shared, buckets, version: 0, era: 0, uncounted_entries: 0, can_grow: true }
    }

    pub fn set_arena_budget(&self, budget: usize) {
        // A store would take the cache line from all the other threads, once for each row.
        if self.shared.arena_budget.load(Relaxed) != budget {
            self.shared.arena_budget.store(budget, Relaxed);
        }
    }

    /// Takes up the latest buckets, if another thread has replaced them.
    #[inline]
    pub fn refresh(&mut self) {
        self.era = self.shared.era.load(Relaxed);
        let version = self.shared.version.load(Relaxed);
        if version != self.version {
            self.buckets = Arc::clone(&lock(&self.shared.buckets));
            self.version = version;
            self.can_grow = true;
        }
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<u32> {
        self.buckets.of(key)?.get(key)
    }

    /// Starts to fetch a key's bucket, so that the processor waits for many at once.
    #[inline]
    pub fn prefetch(&self, key: Key) {
        if let Some(bucket) = self.buckets.of(key) {
            prefetch(bucket);
        }
    }

    #[inline]
    pub fn insert(&mut self, key: Key, fact: u32, work: u8) {
        self.put(key, fact, work, IfPresent::Replace);
    }

    /// Stores a fact from another table, unless this one has a costlier one under the same key.
    pub fn import(&mut self, key: Key, fact: u32, work: u8) {
        self.put(key, fact, work.max(1), IfPresent::KeepTheCostlier);
    }

    #[inline]
    fn put(&mut self, key: Key, fact: u32, work: u8, if_present: IfPresent) {
        if self.uncounted_entries == COUNTED_AT_ONCE || self.buckets.all.is_empty() {
            self.grow_if_half_full();
        }
        if let Some(bucket) = self.buckets.of(key) {
            let is_new = bucket.put(Entry { key, fact, work, era: self.era }, if_present);
            self.uncounted_entries += usize::from(is_new);
        }
    }

    #[inline(never)]
    fn grow_if_half_full(&mut self) {
        let added = std::mem::take(&mut self.uncounted_entries);
        let entries = self.shared.entries.fetch_add(added, Relaxed) + added;
        if self.can_grow && entries >= self.buckets.all.len() * WAYS / 2 {
            self.can_grow = self.shared.grow(&self.buckets).is_some();
        }
        self.refresh();
    }

    /// One thread's part of the table's memory.
    pub fn bytes_for_a_thread(&self) -> usize {
        size_of_val(&self.buckets.all[..]) / self.shared.memos.threads()
    }

    /// One thread's part of the memory of the table and the memos together.
    pub fn shared_bytes_for_a_thread(&self) -> usize {
        self.shared.memos.bytes_for_a_thread()
    }
}
