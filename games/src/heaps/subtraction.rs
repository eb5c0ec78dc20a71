//! Impartial subtraction games whose set fits a word, in which bit `k` stands for the move `k`.
//!
//! The loops work forwards, as a sieve does. Once a heap has a value, one shift of the set rules
//! that value out for every heap that can move to it.

use super::period::Period;

const WORD: usize = u64::BITS as usize;

/// Adds Grundy values until there are `heaps`, a word of heaps at a time and value by value.
pub(super) fn extend_values(set: u64, values: &mut Vec<u16>, heaps: usize) {
    let start = values.len();
    // For each value, this has the heaps of the next word that can move to a heap with that value.
    // No value is more than the number of moves.
    let mut ruled_out = [0_u64; WORD];
    for (back, &value) in (1..WORD).zip(values.iter().rev()) {
        ruled_out[usize::from(value)] |= set >> back;
    }
    values.resize(heaps, 0);
    for word in values[start..].chunks_mut(WORD) {
        let mut without_value = u64::MAX >> (WORD - word.len());
        for (value, ruled_out) in (0..).zip(&mut ruled_out[..=set.count_ones() as usize]) {
            let mut free = without_value & !std::mem::take(ruled_out);
            while free != 0 {
                let heap = free.trailing_zeros();
                word[heap as usize] = value;
                without_value ^= 1 << heap;
                free &= !((set | 1) << heap);
                // This shifts by `64 - heap`, in two steps since that may be the whole word.
                *ruled_out |= set >> 1 >> (63 - heap);
            }
        }
    }
}

/// A walk steps from each P-position to the next.
#[derive(Clone, Copy)]
struct Walk {
    heap: usize,
    /// Bit `k` says that `heap + k` can move to a P-position before `heap`. All later outcomes
    /// depend on this word alone.
    ruled_out: u64,
}

impl Walk {
    const START: Self = Self { heap: 0, ruled_out: 0 };

    #[inline]
    fn step(&mut self, set: u64) {
        let ruled_out = self.ruled_out | (set | 1);
        let gap = ruled_out.trailing_ones();
        self.heap += gap as usize;
        self.ruled_out = ruled_out.unbounded_shr(gap);
    }
}

/// Finds the period of the outcomes in constant memory, unless the search passes `heaps` first.
#[inline]
pub(super) fn outcome_period(set: u64, heaps: usize) -> Option<Period> {
    let period = cycle_length(set, heaps)?;
    // Two walks go a period apart. The preperiod ends after the last heap at which they differ.
    let mut behind = Walk::START;
    let mut ahead = Walk::START;
    while ahead.heap < period {
        ahead.step(set);
    }
    let mut preperiod = 0;
    loop {
        let heap = behind.heap;
        let partner = ahead.heap - period;
        if heap != partner {
            preperiod = heap.min(partner) + 1;
        } else if behind.ruled_out == ahead.ruled_out {
            return Some(Period { preperiod, period });
        }
        if heap <= partner {
            behind.step(set);
        }
        if partner <= heap {
            ahead.step(set);
        }
    }
}

/// Finds the length of the cycle by Brent's method: save a state and wait for it to recur, saving a
/// later one at ever longer intervals.
#[inline]
fn cycle_length(set: u64, heaps: usize) -> Option<usize> {
    let mut walk = Walk::START;
    let mut steps = 8;
    (0..steps).for_each(|_| walk.step(set));
    while walk.heap < heaps {
        let saved = walk;
        steps *= 2;
        for _ in 0..steps {
            walk.step(set);
            if walk.ruled_out == saved.ruled_out {
                return Some(walk.heap - saved.heap);
            }
        }
    }
    None
}
