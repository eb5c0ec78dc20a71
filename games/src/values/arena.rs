//! Hash-consed storage of canonical forms.

use std::{
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, Instant},
};

use hashbrown::{HashMap, HashTable};

use crate::{
    Dyadic, Error, Fault, Game, Leaf, Options, Player, Result,
    clock::Deadline,
    stack::with_stack,
    values::{
        cache::PairCache,
        glance::Glance,
        known::Known,
        landmarks::{self, Compass},
    },
    watch,
};

/// How many moves deep a computation may go.
pub const MAX_DEPTH: u32 = 100_000;

/// Steps between two looks at the watch: some tens of microseconds, or a few milliseconds at most.
const STEPS_A_CHECK: usize = 4096;

static EPOCHS: AtomicU64 = AtomicU64::new(1);

/// What a comparison needs to know about a value, kept small.
#[derive(Clone, Copy)]
pub(crate) struct Node {
    /// Where its options start in `Arena::pool`; for a leaf, its place in `Arena::leaves`.
    pub start: u32,
    /// Zero for a leaf. Any other canonical form has options on both sides.
    pub counts: [u16; 2],
    pub glance: Glance,
    /// Greater than `m` for every subposition `x + *m`, so stars from this one up are remote.
    pub remote: u32,
    /// Comparisons with the form that is being simplified: see `canonical`.
    pub verdicts: u32,
}

impl Node {
    #[inline]
    pub fn is_leaf(&self) -> bool {
        self.counts[0] == 0
    }
}

struct StoredLeaf {
    leaf: Leaf,
    /// Its start and counts in the pool, once its options have been asked for.
    options: Option<(u32, [u16; 2])>,
}

/// Holds values and all that is known of them. One thread uses it, so it has no locks.
pub struct Arena {
    pub(crate) nodes: Vec<Node>,
    /// Each node's left options, then its right ones, both in handle order.
    pub(crate) pool: Vec<Game>,
    leaves: Vec<StoredLeaf>,
    unique_leaves: HashMap<Leaf, Game>,
    /// Each node with its hash, so that growing never reads the options.
    unique_nodes: HashTable<(u32, Game)>,
    budget: usize,
    /// Bytes that tables of its handles hold elsewhere.
    charged: usize,
    epoch: u64,
    depth: u32,
    steps_to_check: usize,
    /// The steps up to the last look at the watch, and how many may be taken in all.
    steps_checked: u64,
    step_limit: u64,
    deadline: Option<Deadline>,
    pub(crate) forms_made: u32,
    compass: Compass,
    /// The handles of the landmarks that are leaves, once they have any but zero.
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
    /// An arena that answers [`Error::OutOfMemory`] rather than grow far past `budget` bytes.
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
            epoch: EPOCHS.fetch_add(1, Ordering::Relaxed),
            depth: 0,
            steps_to_check: STEPS_A_CHECK,
            steps_checked: 0,
            step_limit: u64::MAX,
            deadline: None,
            forms_made: 0,
            compass: Compass::new(),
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
        *self = Self { deadline: self.deadline, ..Self::with_budget(self.budget) };
    }

    pub fn budget(&self) -> usize {
        self.budget
    }

    /// Differs between arenas, and changes when one is cleared: whoever keeps handles checks it.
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
            Err(fault) if fault.engine_error() == Some(Error::OutOfMemory) => {
                self.clear();
                task(self)
            }
            result => result,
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

    /// The memory in use.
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
            + self.depth as usize * 512
    }

    /// How many values it holds.
    pub fn values(&self) -> usize {
        self.nodes.len()
    }

    fn check_room(&self) -> Result<()> {
        let full = self.nodes.len() >= 1 << 31 || self.pool.len() >= (1 << 32) - (1 << 18);
        if full || (self.nodes.len().is_multiple_of(256) && self.bytes() > self.budget) {
            return Err(Error::OutOfMemory);
        }
        Ok(())
    }

    /// Counts small steps of work, and fails soon after the row has run out of time.
    #[inline(always)]
    pub(crate) fn spend(&mut self, steps: usize) -> Result<()> {
        match self.steps_to_check.checked_sub(steps) {
            Some(left) => self.steps_to_check = left,
            None => self.check_watch(steps)?,
        }
        Ok(())
    }

    #[cold]
    fn check_watch(&mut self, steps: usize) -> Result<()> {
        self.steps_checked = self.steps() + steps as u64;
        self.steps_to_check = STEPS_A_CHECK;
        let is_late = self.deadline.as_mut().is_some_and(|end| end.has_passed(Instant::now()));
        if self.steps_checked > self.step_limit || is_late {
            return Err(Error::OutOfTime);
        }
        watch::check()
    }

    /// The small steps of work that it has done.
    pub fn steps(&self) -> u64 {
        self.steps_checked + (STEPS_A_CHECK - self.steps_to_check) as u64
    }

    /// Runs `task`, but gives up soon after it has taken so many steps.
    pub fn within_steps<T>(
        &mut self,
        steps: u64,
        task: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        let (outer, limit) = (self.step_limit, self.steps().saturating_add(steps));
        self.step_limit = limit.min(outer);
        let result = task(self);
        self.step_limit = outer;
        let is_own_limit = limit < self.steps() && self.steps() <= outer;
        match result {
            Err(fault) if is_own_limit && fault.engine_error() == Some(Error::OutOfTime) => {
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    /// Runs `task`, which fails with [`Error::OutOfTime`] soon after it has had `time` of processor
    /// time. Unlike the [watch](crate::watch), this is no limit of the user's, and never stops a
    /// call of the rules.
    pub fn within_time<T>(&mut self, time: Duration, task: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.deadline, Deadline::after(time, Instant::now()));
        let result = task(self);
        self.deadline = outer;
        result
    }

    /// Runs one level of a recursion over subpositions.
    #[inline]
    pub(crate) fn descend<T, E: From<Error>>(
        &mut self,
        level: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        if self.depth >= MAX_DEPTH {
            return Err(Error::TooDeep.into());
        }
        self.spend(1)?;
        self.depth += 1;
        // Sixteen levels fit well inside the margin that `with_stack` keeps.
        let result = if self.depth % 16 == 1 { with_stack(|| level(self)) } else { level(self) };
        self.depth -= 1;
        result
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
        self.nodes.push(Node {
            start: self.leaves.len() as u32,
            counts: [0; 2],
            glance: Glance {
                stops: [leaf.number.rounded(); 2],
                bearings: landmarks::of_leaf(leaf),
            },
            remote: (leaf.nimber | u32::from(leaf.ups != 0)) + 1,
            verdicts: 0,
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

    /// The value that has just these canonical options, if the arena holds it. Sorts the options.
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

    /// The value of a form that is already canonical and is no leaf. Sorts the options.
    pub(crate) fn intern(&mut self, left: &mut [Game], right: &mut [Game]) -> Result<Game> {
        let count = |side: &[Game]| u16::try_from(side.len()).map_err(|_| Error::TooWide);
        let counts = [count(left)?, count(right)?];
        let hash = sort_and_hash(left, right);
        if let Some(game) = self.find_node(hash, left, right) {
            return Ok(game);
        }
        self.check_room()?;
        let game = Game(self.nodes.len() as u32);
        let (glance, remote) = self.summarize([left, right]);
        self.nodes.push(Node {
            start: self.pool.len() as u32,
            counts,
            glance,
            remote,
            verdicts: 0,
        });
        self.pool.extend(left.iter().chain(&*right));
        self.unique_nodes.insert_unique(spread(hash), (hash, game), |&(hash, _)| spread(hash));
        Ok(game)
    }

    /// A glance at a form, whose stops are right if it is no number; and its options' remote star.
    #[inline(always)]
    pub(crate) fn summarize(&mut self, [left, right]: [&[Game]; 2]) -> (Glance, u32) {
        let (mut stops, mut reaches, mut remote) = ([f32::NEG_INFINITY, f32::INFINITY], [0; 2], 0);
        for Node { glance, remote: own, .. } in left.iter().map(|game| &self.nodes[game.index()]) {
            stops[0] = if glance.stops[1] > stops[0] { glance.stops[1] } else { stops[0] };
            (reaches[0], remote) = (reaches[0] | glance.bearings[0], remote.max(*own));
        }
        for Node { glance, remote: own, .. } in right.iter().map(|game| &self.nodes[game.index()]) {
            stops[1] = if glance.stops[0] < stops[1] { glance.stops[0] } else { stops[1] };
            (reaches[1], remote) = (reaches[1] | glance.bearings[1], remote.max(*own));
        }
        (Glance { stops, bearings: self.compass.of_form(reaches) }, remote)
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

    /// The options of a value that is no leaf.
    #[inline]
    pub(crate) fn sides(&self, game: Game) -> [&[Game]; 2] {
        let node = &self.nodes[game.index()];
        Player::BOTH.map(|player| &self.pool[side(node.start, node.counts, player)])
    }

    /// Where a player's canonical options are in the pool. They stay there as the pool grows.
    #[inline]
    pub(crate) fn span(&mut self, game: Game, player: Player) -> Result<Range<usize>> {
        let node = &self.nodes[game.index()];
        if !node.is_leaf() {
            return Ok(side(node.start, node.counts, player));
        }
        let place = node.start as usize;
        let (start, counts) = match self.leaves[place].options {
            Some(options) => options,
            None => self.expand(place)?,
        };
        Ok(side(start, counts, player))
    }

    #[cold]
    fn expand(&mut self, place: usize) -> Result<(u32, [u16; 2])> {
        self.spend(self.leaves[place].leaf.nimber as usize)?;
        self.charge(0)?;
        self.check_room()?;
        let (start, mut counts) = (self.pool.len() as u32, [0; 2]);
        for player in Player::BOTH {
            for option in self.leaves[place].leaf.options(player)? {
                let option = self.leaf(option)?;
                self.pool.push(option);
                counts[player as usize] += 1;
            }
        }
        self.leaves[place].options = Some((start, counts));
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

    /// Both players' options, each passed through `image`.
    #[inline]
    pub(crate) fn map_options(
        &mut self,
        game: Game,
        mut image: impl FnMut(&mut Self, Player, Game) -> Result<Game>,
    ) -> Result<[Options; 2]> {
        self.descend(|arena| {
            let mut sides = [Options::new(), Options::new()];
            for player in Player::BOTH {
                for place in arena.span(game, player)? {
                    sides[player as usize].push(image(arena, player, arena.pool[place])?);
                }
            }
            Ok(sides)
        })
    }

    /// Where all the options of a value that is no leaf are in the pool.
    #[inline]
    pub(crate) fn whole_span(&self, game: Game) -> Range<usize> {
        let node = &self.nodes[game.index()];
        node.start as usize..side(node.start, node.counts, Player::Right).end
    }
}

#[inline]
pub(crate) fn side(start: u32, [left, right]: [u16; 2], player: Player) -> Range<usize> {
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

#[inline(always)]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
