//! Proving that a monoid gives the right label to every sum of some heaps, however large.
//!
//! By induction on the sums, the labels are right if two things hold (Plambeck and Siegel):
//!
//! 1. No move keeps an [exact](Labelling::is_exact) label: in particular, none joins two
//!    P-positions.
//! 2. Every sum but the empty one has a move to each lower label.
//!
//! The first is checked for each heap, with each element for the rest of the sum. For the second, go
//! through the heaps of a sum in the order in which they were added, so that a new heap only ever
//! continues a path. Keep the product of those *behind* and the product of those *ahead*. A heap
//! has a move to a label, or lacks one, according to the product of these two. So a sum that lacks
//! such a move is a path through pairs of elements, which starts with nothing behind and ends with
//! nothing ahead. There are finitely many pairs, and all that can be reached are visited.

use hashbrown::HashMap;

use super::{
    meter::Meter,
    monoid::{Element, IDENTITY, Labelling, Monoid},
};
use crate::Result;

#[derive(Clone, Copy)]
struct Pair {
    behind: Element,
    ahead: Element,
}

/// A set of small numbers.
#[derive(Clone)]
struct Bits(Vec<u64>);

impl Bits {
    fn with_room_for(bound: usize) -> Self {
        Self(vec![0; bound.div_ceil(64)])
    }

    #[inline]
    fn has(&self, number: usize) -> bool {
        self.0[number / 64] >> (number % 64) & 1 != 0
    }

    #[inline]
    fn set(&mut self, number: usize, is_member: bool) {
        let word = &mut self.0[number / 64];
        *word = *word & !(1 << (number % 64)) | u64::from(is_member) << (number % 64);
    }

    fn is_subset(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(mine, theirs)| mine & !theirs == 0)
    }
}

/// The search for a sum whose label is above some label, and which has no move to it.
struct Search {
    pairs: Vec<Pair>,
    is_reached: Bits,
    /// Holds the heaps that have been added, by their element. Each is stored as the set of
    /// elements beside which it has a move to the label.
    heaps: HashMap<Element, Vec<Bits>>,
}

/// A monoid, and the proof that it is right for all sums of the heaps that have been added.
pub(super) struct Verifier {
    pub monoid: Monoid,
    labelling: Labelling,
    /// There is one for each label but the highest.
    searches: Vec<Search>,
}

/// For each exact label, the elements beside which a heap has a move to that label.
pub(super) struct Reach(Vec<Bits>);

impl Verifier {
    pub fn new(monoid: Monoid, labelling: Labelling, meter: &mut Meter) -> Result<Self> {
        assert_eq!(monoid.label(IDENTITY), 1, "the empty sum is won");
        let order = monoid.order();
        let highest = monoid.elements().map(|element| monoid.label(element)).max().unwrap_or(1);
        meter.spend(usize::from(highest) * order * order / 64)?;
        meter.check_memory(usize::from(highest) * order * order / 8)?;
        let searches = Vec::from_iter((0..highest).map(|label| {
            let above = monoid.elements().filter(|&element| monoid.label(element) > label);
            let pairs = Vec::from_iter(above.map(|ahead| Pair { behind: IDENTITY, ahead }));
            let mut is_reached = Bits::with_room_for(order * order);
            pairs.iter().for_each(|pair| is_reached.set(pair.ahead.into(), true));
            Search { pairs, is_reached, heaps: HashMap::new() }
        }));
        Ok(Self { monoid, labelling, searches })
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        let of_search = |search: &Search| {
            size_of_val(&search.pairs[..]) + size_of_val(&search.is_reached.0[..])
        };
        self.monoid.order().pow(2) * size_of::<Element>()
            + self.searches.iter().map(of_search).sum::<usize>()
    }

    /// Works out what the moves of a heap reach, from the elements of its options.
    pub fn reach(&self, options: &[Element], meter: &mut Meter) -> Result<Reach> {
        let order = self.monoid.order();
        meter.spend(options.len() * order)?;
        let mut reach = vec![Bits::with_room_for(order); self.searches.len() + 1];
        for &option in options {
            for (beside, &product) in self.monoid.row(option).iter().enumerate() {
                let label = self.monoid.label(product);
                if self.labelling.is_exact(label) {
                    reach[usize::from(label)].set(beside, true);
                }
            }
        }
        Ok(Reach(reach))
    }

    /// Adds a heap that has a move, if the labels stay right with `element` as its element.
    /// Otherwise nothing changes. After an error, only the monoid is of any use.
    pub fn add(&mut self, element: Element, reach: &Reach, meter: &mut Meter) -> Result<bool> {
        let Self { monoid, searches, .. } = self;
        let keeps_label = |(beside, &product): (usize, &Element)| {
            reach.0[usize::from(monoid.label(product))].has(beside)
        };
        if monoid.row(element).iter().enumerate().any(keeps_label) {
            return Ok(false);
        }
        let mut preimages = None;
        let mut extended = Vec::new();
        for (label, moves) in reach.0[..searches.len()].iter().enumerate() {
            // A heap that has all the moves of an earlier one with its element adds no path.
            let search = &mut searches[label];
            let mut earlier = search.heaps.get(&element).into_iter().flatten();
            if earlier.any(|theirs| theirs.is_subset(moves)) {
                continue;
            }
            extended.push((label, search.pairs.len()));
            let preimages = preimages.get_or_insert_with(|| preimages_under(monoid, element));
            if !search.extend(monoid, element, preimages, moves, meter)? {
                for (label, length) in extended {
                    searches[label].truncate(length, monoid.order());
                }
                return Ok(false);
            }
        }
        for (label, _) in extended {
            searches[label].heaps.entry(element).or_default().push(reach.0[label].clone());
        }
        meter.check_memory(self.bytes())?;
        Ok(true)
    }
}

/// Lists, for each element `y`, all the `x` with `multiplier * x = y`.
fn preimages_under(monoid: &Monoid, multiplier: Element) -> Vec<Vec<Element>> {
    let mut preimages = vec![Vec::new(); monoid.order()];
    for (element, &product) in (0..).zip(monoid.row(multiplier)) {
        preimages[usize::from(product)].push(element);
    }
    preimages
}

impl Search {
    /// Continues every path by any number of copies of a heap. Returns `false` if one comes to an
    /// end, and so shows that the labels are wrong.
    fn extend(
        &mut self,
        monoid: &Monoid,
        element: Element,
        preimages: &[Vec<Element>],
        moves: &Bits,
        meter: &mut Meter,
    ) -> Result<bool> {
        let mut next = 0;
        while let Some(&pair) = self.pairs.get(next) {
            next += 1;
            let behind = monoid.times(element, pair.behind);
            let rests = &preimages[usize::from(pair.ahead)];
            meter.spend(1 + rests.len())?;
            for &ahead in rests {
                if moves.has(monoid.times(pair.behind, ahead).into()) {
                    continue;
                }
                if ahead == IDENTITY {
                    return Ok(false);
                }
                let place = usize::from(behind) * monoid.order() + usize::from(ahead);
                if !self.is_reached.has(place) {
                    self.is_reached.set(place, true);
                    self.pairs.push(Pair { behind, ahead });
                }
            }
        }
        Ok(true)
    }

    fn truncate(&mut self, length: usize, order: usize) {
        for Pair { behind, ahead } in self.pairs.drain(length..) {
            self.is_reached.set(usize::from(behind) * order + usize::from(ahead), false);
        }
    }
}
