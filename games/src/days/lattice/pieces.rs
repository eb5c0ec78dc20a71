//! Cutting an interval of down-sets into *pieces*, in each of which a random walk mixes quickly.

use xxhash_rust::xxh3::xxh3_64;

use super::{
    Interval, Order, Set,
    anneal::anneal,
    coins::Key,
    lanes::LANES,
    walk::{CoupledWalks, SWEEPS_IN_A_RUN},
};
use crate::values::kernel::Instructions;

/// Walks from the bottom and the top of an interval are tried for each of these numbers of runs. If
/// even after the last they are apart in more than `MOST_APART` lanes, the interval is cut. Walks
/// that meet within some time with chance `p` meet within `k` times as long with chance at least
/// `1 - (1 - p)^k`, so a piece that passes has no region that the walks rarely reach.
const RUNS_TO_MEET: [u64; 6] = [1, 2, 4, 8, 16, 32];
const MOST_APART: u32 = 16;

/// However fast a walk mixes, an annealing needs this many steps for each to be small.
const FEWEST_SWEEPS: u64 = 512;

/// The uses of randomness, each of which has its own branch of a seed.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Cutting = 0,
    RoughSize = 1,
    Weighing = 2,
    Choosing = 3,
    Drawing = 4,
    Estimating = 5,
}

/// An interval in which the walk mixes.
pub(super) struct Piece {
    pub least: Set,
    /// These elements vary within the piece, and `order` is the order among them.
    pub free: Vec<usize>,
    pub order: Order,
    /// Marks the free elements that most of its down-sets hold.
    pub centre: Set,
    /// An annealing makes this many passes over the elements, a few times as many as the walks
    /// take to meet. In a shorter one rare walks have huge weights, so a few thousand walks
    /// understate the variance.
    pub sweeps: u64,
    /// Whether it also stands for its mirror image, which is disjoint from it and from all others.
    pub has_twin: bool,
    /// Estimates its size, with its twin's, to about a tenth. This is the same for every seed.
    pub rough_size: f64,
}

impl Piece {
    /// Returns an independent, unbiased estimate of its size, with its twin's, from each lane.
    pub fn sizes(&self, key: Key, sweeps: u64, instructions: Instructions) -> [f64; LANES] {
        let sizes = anneal(&self.order, &self.centre, key, sweeps, instructions);
        if self.has_twin { sizes.map(|size| 2.0 * size) } else { sizes }
    }
}

/// An interval, ready to be drawn from and counted. It is the same in every process.
pub struct Pieces {
    pub(super) pieces: Vec<Piece>,
    pub(super) mirror: Vec<usize>,
    pub(super) instructions: Instructions,
    /// A hash of the interval, so that one seed gives unrelated coins in different intervals.
    interval_hash: u64,
}

impl Pieces {
    /// Cuts up an interval, which must not be empty.
    ///
    /// A `mirror` pairs off the elements and reverses their order. The image of a down-set holds
    /// `e` just when the down-set lacks `mirror[e]`. An interval that is its own image is cut
    /// symmetrically, so that modes which mirror each other get exactly equal shares.
    pub fn new(
        order: &Order,
        interval: &Interval,
        mirror: Option<&[usize]>,
        instructions: Instructions,
    ) -> Self {
        assert!(!interval.is_empty(), "an empty interval has no pieces");
        let ends = interval.least.iter().chain(&interval.greatest);
        let mut all = Self {
            pieces: Vec::new(),
            mirror: mirror.unwrap_or_default().to_vec(),
            instructions,
            interval_hash: xxh3_64(&ends.map(|&held| u8::from(held)).collect::<Vec<_>>()),
        };
        let symmetric = mirror.is_some_and(|mirror| interval.mirrored(mirror) == *interval);
        all.cut(order, interval, if symmetric { Image::Itself } else { Image::Unused });
        all
    }

    fn cut(&mut self, order: &Order, interval: &Interval, image: Image) {
        if interval.is_empty() {
            return;
        }
        let free = interval.free();
        let inner = order.among(&free);
        let key = self.key(0, Purpose::Cutting);
        let (runs, walks) = runs_to_meet(&inner, key, self.instructions);
        if have_met(&walks) {
            let is_central = |[low, high]: [u32; 2]| (low + high) as usize > LANES;
            return self.keep(Piece {
                least: interval.least.clone(),
                sweeps: FEWEST_SWEEPS + free.len() as u64 + 3 * runs * SWEEPS_IN_A_RUN,
                free,
                order: inner,
                centre: walks.holders().into_iter().map(is_central).collect(),
                has_twin: image == Image::Twin,
                rough_size: 0.0,
            });
        }
        let element = free[element_to_cut_at(&inner, &walks)];
        let [without, with] = [false, true].map(|held| interval.pinned(order, element, held));
        if image == Image::Itself {
            // The down-sets that hold both elements are the images of those that lack both.
            let opposite = self.mirror[element];
            self.cut(order, &without.pinned(order, opposite, false), Image::Twin);
            self.cut(order, &without.pinned(order, opposite, true), Image::Itself);
            self.cut(order, &with.pinned(order, opposite, false), Image::Itself);
        } else {
            self.cut(order, &without, image);
            self.cut(order, &with, image);
        }
    }

    fn keep(&mut self, mut piece: Piece) {
        let key = self.key(0, Purpose::RoughSize).branch(self.pieces.len() as u64);
        let sizes = piece.sizes(key, piece.sweeps / 4, self.instructions);
        piece.rough_size = sizes.iter().sum::<f64>() / LANES as f64;
        self.pieces.push(piece);
    }

    pub(super) fn key(&self, seed: u64, purpose: Purpose) -> Key {
        Key(seed).branch(self.interval_hash).branch(purpose as u64)
    }

    /// Returns roughly what fraction of all the down-sets each piece has.
    pub(super) fn rough_fractions(&self) -> Vec<f64> {
        let total: f64 = self.pieces.iter().map(|piece| piece.rough_size).sum();
        self.pieces.iter().map(|piece| piece.rough_size / total).collect()
    }
}

/// What is known of an interval's mirror image.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Image {
    Unused,
    Itself,
    /// It is another part of the whole, which this one stands for.
    Twin,
}

fn have_met(walks: &CoupledWalks) -> bool {
    walks.apart().count() <= MOST_APART
}

/// Returns the fewest runs after which the walks have met, or else the most that were tried, with
/// the state of the walks then.
fn runs_to_meet(order: &Order, key: Key, instructions: Instructions) -> (u64, CoupledWalks) {
    let [fewer @ .., most] = RUNS_TO_MEET;
    let after = |runs| (runs, CoupledWalks::after(order, key, runs, instructions));
    fewer.into_iter().map(after).find(|(_, walks)| have_met(walks)).unwrap_or_else(|| after(most))
}

/// Chooses the element to cut at, when the walks from the bottom and the top have not met. Among
/// those in which they most often differ, it is the one that divides their differences most evenly
/// between the elements below it and those above it.
fn element_to_cut_at(order: &Order, walks: &CoupledWalks) -> usize {
    let gaps: Vec<u32> = walks.holders().iter().map(|[low, high]| high - low).collect();
    let widest = gaps.iter().copied().max().unwrap_or(0);
    let gap_in = |set: Set| -> u32 {
        set.iter().zip(&gaps).map(|(&inside, &gap)| if inside { gap } else { 0 }).sum()
    };
    (0..order.len())
        .filter(|&element| 10 * gaps[element] >= 9 * widest)
        .max_by_key(|&e| (gap_in(order.at_most(e)).min(gap_in(order.at_least(e))), e))
        .expect("walks that are apart differ in some element")
}
