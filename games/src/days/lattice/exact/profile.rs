//! A quick measure of how wide the frontier of a scan is, which is easy to keep up to date.
//!
//! The elements of one level are independent, so each doubles the states, while those of different
//! levels mostly decide each other. The logarithm of the number of states is therefore roughly the
//! square root of a *spread*: the sum, over the levels, of the square of the frontier's width there.
//! Each element adds its own *size* to that width.

use std::ops::Range;

use super::Slice;

/// A sequence that is divided into short *slots*, with the frontier at the end of each.
pub(super) struct Profile<'a> {
    slice: &'a Slice,
    sizes: &'a [i64],
    /// The slot of each element.
    pub slots: Vec<usize>,
    /// The number of elements in each slot.
    pub members: Vec<u32>,
    /// The slot at whose end each element has left the frontier.
    exits: Vec<usize>,
    levels: usize,
    /// The width of the frontier in each slot and level.
    widths: Vec<i64>,
    spreads: Vec<i64>,
}

impl<'a> Profile<'a> {
    pub fn new(slice: &'a Slice, sizes: &'a [i64], sequence: &[usize], slot_count: usize) -> Self {
        let levels = slice.elements.iter().map(|element| element.level + 1).max().unwrap_or(1);
        let mut profile = Self {
            slice,
            sizes,
            slots: vec![0; sequence.len()],
            members: vec![0; slot_count],
            exits: Vec::with_capacity(sequence.len()),
            levels,
            widths: vec![0; (slot_count + 1) * levels],
            spreads: Vec::with_capacity(slot_count),
        };
        for slot in 0..slot_count {
            let [start, end] = [slot, slot + 1].map(|edge| edge * sequence.len() / slot_count);
            profile.members[slot] = (end - start) as u32;
            sequence[start..end].iter().for_each(|&element| profile.slots[element] = slot);
        }
        // The widths are first the changes from one slot to the next, and are then added up.
        for (element, size) in sizes.iter().enumerate() {
            let exit = profile.exit_of(element);
            let level = slice.elements[element].level;
            profile.widths[profile.slots[element] * levels + level] += size;
            profile.widths[exit * levels + level] -= size;
            profile.exits.push(exit);
        }
        for slot in 0..slot_count {
            let (this, next) = profile.widths[slot * levels..].split_at_mut(levels);
            this.iter().zip(next).for_each(|(width, change)| *change += width);
            profile.spreads.push(this.iter().map(|width| width * width).sum());
        }
        profile
    }

    /// Measures the work in some slots. A power of the spread stands in for the number of states,
    /// since an exponential would let the widest slot hide all the others.
    pub fn work(&self, slots: Range<usize>) -> u128 {
        let work_in = |slot: usize| {
            let square = u128::from(self.spreads[slot].unsigned_abs().saturating_pow(2));
            (square * square).saturating_mul(u128::from(self.members[slot] + 1))
        };
        slots.map(work_in).fold(0, u128::saturating_add)
    }

    /// Moves an element to another slot. That changes only those two slots and the ones between.
    pub fn shift(&mut self, element: usize, to: usize) {
        let from = std::mem::replace(&mut self.slots[element], to);
        self.members[from] -= 1;
        self.members[to] += 1;
        self.stretch(element, to, from);
        for other in self.slice.neighbours(element).chain([element]) {
            let exit = self.exits[other];
            // An exit changes only if the moved element may have set it, or now comes after it.
            if exit == from || exit < to {
                self.exits[other] = self.exit_of(other);
                self.stretch(other, exit, self.exits[other]);
            }
        }
    }

    /// Adds an element to the frontier in the slots `start..end`, or removes it from those in
    /// `end..start`.
    fn stretch(&mut self, element: usize, start: usize, end: usize) {
        let level = self.slice.elements[element].level;
        let change = if start < end { self.sizes[element] } else { -self.sizes[element] };
        for slot in start.min(end)..start.max(end) {
            let width = &mut self.widths[slot * self.levels + level];
            self.spreads[slot] += change * (2 * *width + change);
            *width += change;
        }
    }

    fn exit_of(&self, element: usize) -> usize {
        self.slice.exit_of(element, &self.slots, self.members.len())
    }
}

impl Slice {
    /// Returns an element's *exit*: the time at which it leaves the frontier, because it and all
    /// its neighbours have been scanned. `times` says when each element is scanned. A tracked
    /// element stays until `end`.
    #[inline]
    pub(super) fn exit_of(&self, element: usize, times: &[usize], end: usize) -> usize {
        if self.elements[element].tracked_bit != 0 {
            return end;
        }
        self.neighbours(element).fold(times[element], |latest, other| latest.max(times[other]))
    }
}
