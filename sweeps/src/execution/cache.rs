//! A pool laid out for the kernel, kept for all threads and steps to share.

use std::{ops::Range, sync::Arc};

use gamesweep_games::values::kernel::Closure;
use gamesweep_schemas::Fingerprint;
use hashbrown::HashMap;
use parking_lot::Mutex;

/// Some pieces of a pool, laid out for the kernel that finds the outcomes of sums.
pub(crate) struct Contexts {
    pub(super) closure: Closure,
    /// The ids in the closure's order.
    pub ids: Vec<u128>,
    /// The ranges of contexts whose outcomes the kernel reports separately.
    pub(super) segments: Vec<Range<usize>>,
    /// The width of each segment.
    pub widths: Vec<i64>,
}

/// Which pool is laid out, and whether its pieces are cut into a segment for each width.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct PoolLayout {
    pub pool: Fingerprint,
    pub by_width: bool,
}

/// The pieces of the pool that was last loaded.
#[derive(Default)]
pub(crate) struct Cache(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    layout: PoolLayout,
    bytes: usize,
    pieces: HashMap<Range<u64>, Arc<Contexts>>,
}

impl Cache {
    pub(super) fn get(&self, layout: PoolLayout, pieces: &Range<u64>) -> Option<Arc<Contexts>> {
        let kept = self.0.lock();
        kept.pieces.get(pieces).filter(|_| kept.layout == layout).cloned()
    }

    /// Keeps some contexts, if they fit in `room` bytes together with those already kept.
    pub(super) fn offer(
        &self,
        layout: PoolLayout,
        pieces: Range<u64>,
        contexts: &Arc<Contexts>,
        room: usize,
    ) {
        let mut kept = self.0.lock();
        if kept.layout != layout {
            *kept = Kept { layout, ..Kept::default() };
        }
        let bytes = contexts.closure.bytes() + size_of_val(&contexts.ids[..]);
        if kept.bytes + bytes <= room && kept.pieces.insert(pieces, contexts.clone()).is_none() {
            kept.bytes += bytes;
        }
    }
}
