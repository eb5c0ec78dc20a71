//! What a search works with, and how its table shares the memory with the values.

use std::{rc::Rc, sync::Arc};

use super::{
    summary::Summaries,
    table::{SharedTable, Table, work_level},
};
use crate::{
    Arena,
    shapes::Key,
    solve::{Fallible, Team, loopy::Fates, misere_theory::MisereTheory},
    watch,
};

/// A search looks at its table's size, its memory and its team once in this many nodes.
const NODES_PER_REVIEW: u64 = 256;

/// What one thread's searches keep from one question to the next.
///
/// Its table tells rulesets apart only by name. So it must not be used with two
/// [catalogues](crate::solve::Catalogue), which may give one name to different rules.
pub struct SearchMemory {
    table: Table,
    own: OwnMemory,
}

/// The part of a [`SearchMemory`] that no other thread sees.
#[derive(Default)]
pub(in crate::solve) struct OwnMemory {
    /// The next three fields count against the memory of the arena that has this epoch, and are
    /// emptied when it has been cleared.
    arena_epoch: u64,
    pub(super) summaries: Summaries,
    /// The misère quotients and genera that have been worked out.
    pub theory: MisereTheory,
    /// Who wins or draws the positions of loopy games.
    pub fates: Fates,
    /// How many positions its searches have looked at.
    nodes: u64,
    /// The last answer of [`Context::has_room_for_values`], which is too slow to ask at each step.
    pub had_room_for_values: bool,
    pub team: Option<Rc<Team>>,
}

impl OwnMemory {
    fn start_again(&mut self, arena_epoch: u64) {
        *self = Self { arena_epoch, nodes: self.nodes, team: self.team.take(), ..Self::default() };
    }
}

/// The arena, the table and the rest of the memory that a search is given.
pub struct Context<'a> {
    pub arena: &'a mut Arena,
    pub(super) table: &'a mut Table,
    pub(in crate::solve) own: &'a mut OwnMemory,
}

impl Default for SearchMemory {
    fn default() -> Self {
        Self::sharing(SharedTable::new(Arc::default(), None))
    }
}

impl SearchMemory {
    pub fn with_table_limit(bytes: usize) -> Self {
        Self::sharing(SharedTable::new(Arc::default(), Some(bytes)))
    }

    pub(in crate::solve) fn sharing(table: Arc<SharedTable>) -> Self {
        Self { table: Table::new(table), own: OwnMemory::default() }
    }

    pub fn context<'a>(&'a mut self, arena: &'a mut Arena) -> Context<'a> {
        if self.own.arena_epoch != arena.epoch() {
            self.own.start_again(arena.epoch());
        }
        self.table.set_arena_budget(arena.budget());
        let mut context = Context { arena, table: &mut self.table, own: &mut self.own };
        context.refresh_table();
        context
    }

    pub(in crate::solve) fn nodes(&self) -> u64 {
        self.own.nodes
    }

    pub(in crate::solve) fn team(&mut self) -> &mut Option<Rc<Team>> {
        &mut self.own.team
    }

    /// Lets go of the table until it is next used, so that an idle thread keeps no old one alive.
    pub(in crate::solve) fn rest(&mut self) {
        self.table = Table::new(Arc::clone(&self.table.shared));
    }

    /// Frees all that belongs to this thread.
    pub(in crate::solve) fn close(&mut self) {
        self.rest();
        self.own.start_again(0);
    }
}

impl Context<'_> {
    /// How many positions its searches have looked at.
    #[inline]
    pub fn nodes(&self) -> u64 {
        self.own.nodes
    }

    /// Whether a search may go on evaluating small parts, which only speeds it up. It may until the
    /// arena, not counting the table, has used a quarter of its budget.
    pub(crate) fn has_room_for_values(&self) -> bool {
        self.arena.bytes().saturating_sub(self.table.bytes_for_a_thread()) < self.arena.budget() / 4
    }

    /// Runs `task`, but gives up and returns `None` soon after it has taken this many steps.
    pub fn within_steps<T>(
        &mut self,
        steps: u64,
        task: impl FnOnce(&mut Context) -> Fallible<T>,
    ) -> Fallible<Option<T>> {
        let Self { arena, table, own } = self;
        arena.within_steps(steps, |arena| task(&mut Context { arena, table, own }))
    }

    /// Runs one level of a search, minding its depth and its time.
    #[inline]
    pub(in crate::solve) fn descend<T>(
        &mut self,
        level: impl FnOnce(&mut Context) -> Fallible<T>,
    ) -> Fallible<T> {
        let Self { arena, table, own } = self;
        arena.descend(|arena| level(&mut Context { arena, table, own }))
    }

    /// Counts a position that is being searched, and its options.
    #[inline]
    pub(in crate::solve) fn count_options(&mut self, count: usize) -> crate::Result<()> {
        watch::count_subposition();
        self.count_nodes(count as u64 + 1);
        self.arena.spend(count)
    }

    #[inline]
    pub(in crate::solve) fn count_nodes(&mut self, count: u64) {
        let before = self.own.nodes;
        self.own.nodes += count;
        if before / NODES_PER_REVIEW != self.own.nodes / NODES_PER_REVIEW {
            self.review();
        }
    }

    /// Brings the search up to date with the other threads, and its team with the search.
    #[inline(never)]
    pub(in crate::solve) fn review(&mut self) {
        self.refresh_table();
        self.own.had_room_for_values = self.has_room_for_values();
        if let Some(team) = &self.own.team {
            team.set_nodes(self.own.nodes);
        }
    }

    /// Moves on to the table's latest buckets, and tells the arena how much memory is shared.
    fn refresh_table(&mut self) {
        self.table.refresh();
        self.arena.set_shared_bytes(self.table.shared_bytes_for_a_thread());
    }

    /// The fact that the table has under a key. Its 32 bits mean what the search that stored it
    /// chose.
    #[inline]
    pub(in crate::solve) fn known(&self, key: Key) -> Option<u32> {
        self.table.get(key)
    }

    #[inline]
    pub(in crate::solve) fn prefetch(&self, key: Key) {
        self.table.prefetch(key);
    }

    /// Stores a fact whose proof began when the count of nodes was `began`.
    pub(in crate::solve) fn remember(&mut self, key: Key, fact: u32, began: u64) {
        let work = work_level(self.own.nodes - began);
        self.table.insert(key, fact, work);
        if let Some(team) = &self.own.team {
            team.offer(key, fact, work);
        }
    }
}
