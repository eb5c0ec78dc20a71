//! Some of the down-sets of an order, with the sequence in which to scan their elements.

use std::collections::BTreeMap;

use super::scan::{Stop, scan};
use crate::days::lattice::{Interval, Order, Set};

/// What a slice knows of an element from the whole order.
#[derive(Clone, Copy)]
pub(super) struct Element {
    /// Its number in the whole order.
    name: u16,
    /// The length of the longest chain below it.
    pub level: usize,
    /// Its own bit if it is [tracked](Slice), and otherwise 0.
    pub tracked_bit: u64,
    /// The bits of the tracked elements at or below it.
    pub coordinates: u64,
}

/// An interval of the down-sets of an order.
///
/// Up to 63 elements of the order are *tracked*, and each of those has a bit. The down-sets are
/// counted separately for each set of tracked elements that they hold.
#[derive(Clone)]
pub struct Slice {
    /// The order among the elements that some of its down-sets hold and others lack.
    pub(super) order: Order,
    pub(super) elements: Vec<Element>,
    /// The elements in the sequence in which they are scanned.
    pub(in crate::days::lattice) sequence: Vec<usize>,
    /// The tracked elements that all of its down-sets hold.
    pub(super) held: u64,
}

/// A count has reached 2^128.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a count of down-sets does not fit in 128 bits")]
pub struct Overflow;

/// How many down-sets hold exactly each set of tracked elements.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts(BTreeMap<u64, u128>);

impl Counts {
    pub fn add(&mut self, tracked: u64, count: u128) -> Result<(), Overflow> {
        let total = self.0.entry(tracked).or_default();
        *total = total.checked_add(count).ok_or(Overflow)?;
        Ok(())
    }

    pub fn add_all(&mut self, other: &Self) -> Result<(), Overflow> {
        other.iter().try_for_each(|(tracked, count)| self.add(tracked, count))
    }

    /// Gives each set of tracked elements with its count, in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, u128)> {
        self.0.iter().map(|(&tracked, &count)| (tracked, count))
    }
}

impl Slice {
    /// All the down-sets of an order. The `i`th of the `tracked` elements gets bit `i`.
    pub fn whole(order: Order, tracked: &[usize]) -> Self {
        assert!(tracked.len() < 64 && order.len() <= 1 << 15, "the order is too large to scan");
        let mut elements: Vec<Element> = Vec::new();
        for name in 0..order.len() {
            let tracked_bit = tracked.iter().position(|&e| e == name).map_or(0, |bit| 1 << bit);
            let mut element =
                Element { name: name as u16, level: 0, tracked_bit, coordinates: tracked_bit };
            for lower in order.lower_covers(name) {
                element.level = element.level.max(elements[lower].level + 1);
                element.coordinates |= elements[lower].coordinates;
            }
            elements.push(element);
        }
        Self { sequence: (0..order.len()).collect(), order, elements, held: 0 }
    }

    /// The number of elements that some of its down-sets hold and others lack.
    pub fn free_elements(&self) -> usize {
        self.elements.len()
    }

    /// Narrows it to an interval, which must not be empty. The sequence stays as it is.
    pub fn within(&self, interval: &Interval) -> Self {
        assert!(!interval.is_empty(), "an empty interval is no slice");
        let free = interval.free();
        let in_least = self.elements.iter().zip(&interval.least).filter(|(_, held)| **held);
        let held = in_least.fold(self.held, |held, (element, _)| held | element.tracked_bit);
        Self {
            order: self.order.among(&free),
            elements: free.iter().map(|&e| self.elements[e]).collect(),
            sequence: self.sequence.iter().filter_map(|e| free.binary_search(e).ok()).collect(),
            held,
        }
    }

    /// Narrows it to the down-sets that hold `element` if `held`, or else to those that lack it.
    pub(super) fn pinned(&self, element: usize, held: bool) -> Self {
        self.within(&Interval::whole(&self.order).pinned(&self.order, element, held))
    }

    /// The lower and upper covers of an element.
    pub(super) fn neighbours(&self, element: usize) -> impl Iterator<Item = usize> {
        self.order.lower_covers(element).chain(self.order.upper_covers(element))
    }

    /// Counts its down-sets in about `memory` bytes. If they do not fit, it is split until they do.
    pub fn count(&self, memory: usize) -> Result<Counts, Overflow> {
        match scan(self, memory) {
            Ok(counts) => Ok(counts),
            Err(Stop::Overflow) => Err(Overflow),
            Err(Stop::OutOfMemory) => {
                let [without, with] = self.split();
                let mut counts = without.count(memory)?;
                counts.add_all(&with.count(memory)?)?;
                Ok(counts)
            }
        }
    }

    /// Writes the tracked elements that it holds, and then its sequence.
    pub fn to_bytes(&self) -> Vec<u8> {
        let names = self.sequence.iter().flat_map(|&e| self.elements[e].name.to_le_bytes());
        self.held.to_le_bytes().into_iter().chain(names).collect()
    }

    /// Reads a slice that was cut from this one. Returns `None` if the bytes are damaged.
    pub fn read_part(&self, bytes: &[u8]) -> Option<Self> {
        let (held, names) = bytes.split_first_chunk()?;
        let (names, []) = names.as_chunks() else { return None };
        let mut is_free: Set = vec![false; self.elements.len()];
        let mut sequence = Vec::new();
        for &name in names {
            let name = u16::from_le_bytes(name);
            let element = self.elements.binary_search_by_key(&name, |e| e.name).ok()?;
            if std::mem::replace(&mut is_free[element], true) {
                return None;
            }
            sequence.push(element);
        }
        // The bytes say which tracked elements are held, so what is not free need only be left out.
        let kept = Interval { least: vec![false; is_free.len()], greatest: is_free };
        Some(Self { sequence, held: u64::from_le_bytes(*held), ..self.clone() }.within(&kept))
    }
}
