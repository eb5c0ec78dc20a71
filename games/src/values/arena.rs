//! The arena stores each canonical form once (hash-consing), so equal values have equal handles.
//!
//! A value of the form number + ups + nimber is a [`Leaf`], whose options are listed only on
//! demand. The options of all values are stored end to end in one vector, `Arena::pool`, which has
//! nothing to do with the pools of a sweep. A *span* is a range of indices into that vector.

use std::{
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicU64, Ordering},
};

use hashbrown::{HashMap, HashTable};

use crate::{
    Dyadic, Error, Fault, Game, Leaf, Options, Player, Result,
    values::{
        cache::PairCache,
        canonical::FormComparisons,
        effort::Effort,
        known::Known,
        landmarks::{self, MaskCache},
        order_summary::OrderSummary,
    },
};

static EPOCHS: AtomicU64 = AtomicU64::new(1);

/// An arena is full at this many values, or this many options, whatever its budget. The second
/// leaves room for the options of one more value among the 32-bit indices.
const MAX_VALUES: usize = 1 << 31;
const MAX_STORED_OPTIONS: usize = (1 << 32) - (1 << 18);

/// Holds what a comparison needs to know about a value. It is kept small, for the cache's sake.
#[derive(Clone, Copy)]
pub(crate) struct Node {
    /// Its options start at this index of `Arena::pool`. For a leaf, it indexes `Arena::leaves`.
    pub start: u32,
    /// Left and Right have this many options. Both are zero for a leaf, and neither is otherwise.
    pub counts: [u16; 2],
    pub summary: OrderSummary,
    /// This is greater than `m` for every subposition `x + *m`. So `*remote` and all larger stars
    /// are *remote* for the value: they all compare with it in the same way.
    pub remote: u32,
    /// Caches how this value compares with the form that is being simplified.
    pub form_comparisons: FormComparisons,
}

impl Node {
    #[inline]
    pub fn is_leaf(&self) -> bool {
        self.counts[0] == 0
    }
}

struct StoredLeaf {
    leaf: Leaf,
    /// Once its options are listed, this has their `start` and `counts`, as in a [`Node`].
    options: Option<(u32, [u16; 2])>,
}

/// Holds values and all that is known of them. One thread uses it, so it has no locks.
pub struct Arena {
    pub(crate) nodes: Vec<Node>,
    /// Holds each node's left options and then its right ones, both sorted by handle.
    pub(crate) pool: Vec<Game>,
    leaves: Vec<StoredLeaf>,
    unique_leaves: HashMap<Leaf, Game>,
    /// Each node is stored with its hash, so that growing the table never reads the options.
    unique_nodes: HashTable<(u32, Game)>,
    budget: usize,
    /// Tables outside the arena hold this many bytes, which count against the budget.
    charged: usize,
    /// This thread's part of the memory that threads share. It stays when the arena is cleared.
    shared: usize,
    epoch: u64,
    pub(super) effort: Effort,
    /// Counts the forms that have been simplified, so that each gets a stamp of its own.
    pub(crate) forms_made: u32,
    mask_cache: MaskCache,
    /// Caches the handles of the [`landmarks`] that are leaves. The first landmark is 0. For any
    /// other, [`Game::ZERO`] means that it has not been made yet.
    pub(crate) landmarks: [Game; 32],
    pub(crate) order: PairCache,
    pub(crate) sums: PairCache,
    pub(crate) known: Known,
}

impl Default for Arena {
    fn default() -> Self {
        Self::with_budget(usize::MAX)
    }
}

impl Arena {
    /// Makes an arena that fails with [`Error::OutOfMemory`] rather than grow far past `budget`
    /// bytes.
    pub fn with_budget(budget: usize) -> Self {
        let cache = (budget / 8).min(1 << 30);
        let mut arena = Self {
            nodes: Vec::new(),
            pool: Vec::new(),
            leaves: Vec::new(),
            unique_leaves: HashMap::new(),
            unique_nodes: HashTable::new(),
            budget,
            charged: 0,
            shared: 0,
            epoch: EPOCHS.fetch_add(1, Ordering::Relaxed),
            effort: Effort::default(),
            forms_made: 0,
            mask_cache: MaskCache::new(),
            landmarks: [Game::ZERO; 32],
            order: PairCache::new(cache),
            sums: PairCache::new(cache),
            known: Known::default(),
        };
        arena.store_leaf(Leaf::default());
        arena
    }

    /// Forgets every value. Handles other than zero are void afterwards.
    pub fn clear(&mut self) {
        *self = Self { shared: self.shared, ..Self::with_budget(self.budget) };
    }

    pub fn budget(&self) -> usize {
        self.budget
    }

    /// Returns a number that differs between arenas and changes when one is cleared. Code that
    /// keeps handles compares it to learn whether they are still valid.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Runs `task`, and runs it again in the emptied arena if memory ran out. The task must make
    /// its own handles, and leave no trace when it fails. A panic, as in a user's rules, becomes a
    /// fault, so that the caller can say which position it was.
    #[inline]
    pub fn with_room<T>(
        &mut self,
        mut task: impl FnMut(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let attempts = AssertUnwindSafe(|| match task(self) {
            Ok(value) => Ok(value),
            Err(fault) if fault.engine_error() == Some(Error::OutOfMemory) => {
                self.clear();
                task(self)
            }
            Err(fault) => Err(fault),
        });
        catch_unwind(attempts).unwrap_or_else(|panic| {
            self.clear();
            Err(Fault::from_panic(&*panic))
        })
    }

    /// Counts memory held elsewhere against the budget, until the arena is cleared.
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        if self.bytes().saturating_add(bytes) > self.budget {
            return Err(Error::OutOfMemory);
        }
        self.charged += bytes;
        Ok(())
    }

    /// Counts this thread's part of the memory that threads share against the budget.
    pub fn set_shared_bytes(&mut self, bytes: usize) {
        self.shared = bytes.min(self.budget / 8 * 7);
    }

    /// Returns the memory in use, including the stack of the recursion in progress.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..])
            + size_of_val(&self.pool[..])
            + size_of_val(&self.leaves[..])
            + self.unique_leaves.allocation_size()
            + self.unique_nodes.allocation_size()
            + self.order.bytes()
            + self.sums.bytes()
            + self.known.bytes()
            + self.charged
            + self.shared
            + self.effort.stack_bytes()
    }

    /// Returns how many values the arena holds.
    pub fn values(&self) -> usize {
        self.nodes.len()
    }

    fn check_room(&self) -> Result<()> {
        let full = self.nodes.len() >= MAX_VALUES || self.pool.len() >= MAX_STORED_OPTIONS;
        if full || (self.nodes.len().is_multiple_of(256) && self.bytes() > self.budget) {
            return Err(Error::OutOfMemory);
        }
        Ok(())
    }

    pub fn leaf(&mut self, leaf: Leaf) -> Result<Game> {
        if let Some(&game) = self.unique_leaves.get(&leaf) {
            return Ok(game);
        }
        self.check_room()?;
        Ok(self.store_leaf(leaf.checked()?))
    }

    fn store_leaf(&mut self, leaf: Leaf) -> Game {
        let game = Game(self.nodes.len() as u32);
        // A move that takes away an up adds `*`, so with ups the nimber's low bit may get set.
        let largest_star = if leaf.ups == 0 { leaf.nimber } else { leaf.nimber | 1 };
        self.nodes.push(Node {
            start: self.leaves.len() as u32,
            counts: [0; 2],
            summary: OrderSummary {
                stops: [leaf.number.rounded(); 2],
                masks: landmarks::of_leaf(leaf),
            },
            remote: largest_star + 1,
            form_comparisons: FormComparisons::default(),
        });
        self.leaves.push(StoredLeaf { leaf, options: None });
        self.unique_leaves.insert(leaf, game);
        game
    }

    pub fn number(&mut self, number: Dyadic) -> Result<Game> {
        self.leaf(Leaf::number(number))
    }

    pub fn integer(&mut self, n: i64) -> Result<Game> {
        self.number(Dyadic::integer(n))
    }

    pub fn nimber(&mut self, nimber: u32) -> Result<Game> {
        self.leaf(Leaf { nimber, ..Leaf::default() })
    }

    /// Finds the value with exactly these canonical options, if it is stored. Sorts the options.
    pub(crate) fn interned(&self, left: &mut [Game], right: &mut [Game]) -> Option<Game> {
        self.find_node(sort_and_hash(left, right), left, right)
    }

    #[inline(always)]
    fn find_node(&self, hash: u32, left: &[Game], right: &[Game]) -> Option<Game> {
        let same = |&(other, game): &(u32, Game)| {
            other == hash && {
                let [l, r] = self.sides(game);
                l.iter().eq(left) && r.iter().eq(right)
            }
        };
        self.unique_nodes.find(spread(hash), same).map(|&(_, game)| game)
    }

    /// Stores a form that is already canonical and is not a leaf, unless it is stored already, and
    /// returns its handle. Sorts the options.
    pub(crate) fn intern(&mut self, left: &mut [Game], right: &mut [Game]) -> Result<Game> {
        let count = |side: &[Game]| u16::try_from(side.len()).map_err(|_| Error::TooWide);
        let counts = [count(left)?, count(right)?];
        let hash = sort_and_hash(left, right);
        if let Some(game) = self.find_node(hash, left, right) {
            return Ok(game);
        }
        self.check_room()?;
        let game = Game(self.nodes.len() as u32);
        let (summary, remote) = self.summarize([left, right]);
        self.nodes.push(Node {
            start: self.pool.len() as u32,
            counts,
            summary,
            remote,
            form_comparisons: FormComparisons::default(),
        });
        self.pool.extend(left.iter().chain(&*right));
        self.unique_nodes.insert_unique(spread(hash), (hash, game), |&(hash, _)| spread(hash));
        Ok(game)
    }

    /// Returns the summary of a form, and the greatest [`Node::remote`] among its options. The
    /// stops in the summary are right only if the form is not a number.
    #[inline(always)]
    pub(crate) fn summarize(&mut self, [left, right]: [&[Game]; 2]) -> (OrderSummary, u32) {
        let mut stops = [f32::NEG_INFINITY, f32::INFINITY];
        let mut reached = [0; 2];
        let mut remote = 0;
        for node in left.iter().map(|game| &self.nodes[game.index()]) {
            let stop = node.summary.stops[1];
            stops[0] = if stop > stops[0] { stop } else { stops[0] };
            reached[0] |= node.summary.masks[0];
            remote = remote.max(node.remote);
        }
        for node in right.iter().map(|game| &self.nodes[game.index()]) {
            let stop = node.summary.stops[0];
            stops[1] = if stop < stops[1] { stop } else { stops[1] };
            reached[1] |= node.summary.masks[1];
            remote = remote.max(node.remote);
        }
        (OrderSummary { stops, masks: self.mask_cache.of_form(reached) }, remote)
    }

    /// The value as number + ups + nimber, if it is one.
    #[inline]
    pub fn as_leaf(&self, game: Game) -> Option<Leaf> {
        let node = &self.nodes[game.index()];
        node.is_leaf().then(|| self.leaves[node.start as usize].leaf)
    }

    #[inline]
    pub fn is_number(&self, game: Game) -> bool {
        // Any other leaf has a star among its subpositions.
        let node = &self.nodes[game.index()];
        node.is_leaf() && node.remote == 1
    }

    #[inline]
    pub fn as_number(&self, game: Game) -> Option<Dyadic> {
        self.as_leaf(game).filter(|leaf| leaf.is_number()).map(|leaf| leaf.number)
    }

    pub fn is_nimber(&self, game: Game) -> bool {
        self.as_leaf(game).is_some_and(|leaf| leaf.number == Dyadic::ZERO && leaf.ups == 0)
    }

    /// Returns Left's and Right's options of a value that is not a leaf.
    #[inline]
    pub(crate) fn sides(&self, game: Game) -> [&[Game]; 2] {
        let node = &self.nodes[game.index()];
        Player::BOTH.map(|player| &self.pool[side_span(node.start, node.counts, player)])
    }

    /// Returns the span of a player's canonical options, which never changes.
    #[inline]
    pub(crate) fn span(&mut self, game: Game, player: Player) -> Result<Range<usize>> {
        let node = &self.nodes[game.index()];
        if !node.is_leaf() {
            return Ok(side_span(node.start, node.counts, player));
        }
        let index = node.start as usize;
        let (start, counts) = match self.leaves[index].options {
            Some(options) => options,
            None => self.list_leaf_options(index)?,
        };
        Ok(side_span(start, counts, player))
    }

    #[cold]
    fn list_leaf_options(&mut self, index: usize) -> Result<(u32, [u16; 2])> {
        self.spend(self.leaves[index].leaf.nimber as usize)?;
        // Charging nothing checks the budget, which `check_room` does only now and then.
        self.charge(0)?;
        self.check_room()?;
        let start = self.pool.len() as u32;
        let mut counts = [0; 2];
        for player in Player::BOTH {
            for option in self.leaves[index].leaf.options(player)? {
                let option = self.leaf(option)?;
                self.pool.push(option);
                counts[player as usize] += 1;
            }
        }
        self.leaves[index].options = Some((start, counts));
        Ok((start, counts))
    }

    /// A player's options in the canonical form, in no particular order.
    pub fn options(&mut self, game: Game, player: Player) -> Result<Options> {
        let span = self.span(game, player)?;
        Ok(Options::from_slice(&self.pool[span]))
    }

    pub fn option_count(&mut self, game: Game, player: Player) -> Result<usize> {
        match self.as_leaf(game) {
            Some(Leaf { ups: 0, nimber: nimber @ 1.., .. }) => Ok(nimber as usize),
            _ => Ok(self.span(game, player)?.len()),
        }
    }

    /// Returns both players' options, each passed through `image`.
    #[inline]
    pub(crate) fn map_options(
        &mut self,
        game: Game,
        mut image: impl FnMut(&mut Self, Player, Game) -> Result<Game>,
    ) -> Result<[Options; 2]> {
        self.descend(|arena| {
            let mut sides = [Options::new(), Options::new()];
            for player in Player::BOTH {
                for index in arena.span(game, player)? {
                    sides[player as usize].push(image(arena, player, arena.pool[index])?);
                }
            }
            Ok(sides)
        })
    }

    /// Returns the span of both players' options, for a value that is not a leaf.
    #[inline]
    pub(crate) fn whole_span(&self, game: Game) -> Range<usize> {
        let node = &self.nodes[game.index()];
        node.start as usize..side_span(node.start, node.counts, Player::Right).end
    }
}

#[inline]
fn side_span(start: u32, [left, right]: [u16; 2], player: Player) -> Range<usize> {
    let middle = start as usize + usize::from(left);
    match player {
        Player::Left => start as usize..middle,
        Player::Right => middle..middle + usize::from(right),
    }
}

#[inline(always)]
fn sort_and_hash(left: &mut [Game], right: &mut [Game]) -> u32 {
    left.sort_unstable_by_key(|game| game.0);
    right.sort_unstable_by_key(|game| game.0);
    let mix = |hash: u64, game: &Game| {
        (hash.rotate_left(26) ^ u64::from(game.0)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    };
    (left.iter().chain(&*right).fold(left.len() as u64, mix) >> 32) as u32
}

/// Repeats a hash to fill 64 bits, since the hash table uses both its high and its low bits.
#[inline(always)]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
