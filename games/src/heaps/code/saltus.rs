//! Periods with a *saltus*: after each period the values repeat, but are larger by that much.

use super::{Code, automaton};
use crate::{
    Result,
    heaps::period::{Period, distance_to_repeat},
};

/// A period whose values grow, and which has been proved.
#[derive(Clone, Copy, Debug)]
pub(in crate::heaps) struct Saltus {
    pub period: Period,
    pub saltus: u16,
    /// How many heaps, counted from 0, are needed to find and prove it.
    pub heaps: usize,
}

/// The claim that a heap of `n + period` has a value `saltus` more than one of `n`, for all `n`
/// from `start` on. The start is at least 1, and the code's digits repeat in step with the period.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub start: usize,
    pub period: usize,
    pub saltus: usize,
}

impl Saltus {
    /// The period with a positive saltus that `values` show, if it can be proved in `bytes`.
    pub fn proved_by(values: &[u16], code: &Code, bytes: usize) -> Result<Option<Self>> {
        let Some((period, saltus)) = apparent_period(values) else { return Ok(None) };
        let in_step = code.in_step(period.period);
        let claim = Claim {
            start: period.preperiod.max(1),
            period: in_step,
            saltus: usize::from(saltus) * (in_step / period.period),
        };
        // With fewer heaps than this, `apparent_period` might not find this period.
        let to_find = 2 * (claim.start + claim.period + 1);
        let heaps = if values.len() < to_find {
            None
        } else if code.most_parts() >= 2 {
            automaton::proves(claim, code, values, bytes)?.then_some(to_find)
        } else {
            Some(heaps_without_splits(claim, code, values).max(to_find))
        };
        Ok(heaps.filter(|&heaps| heaps <= values.len()).map(|heaps| Self { period, saltus, heaps }))
    }
}

/// The least period of the differences in the second half of `values`, and how far back it holds.
fn apparent_period(values: &[u16]) -> Option<(Period, u16)> {
    let differences = Vec::from_iter(values.windows(2).map(|two| two[1].wrapping_sub(two[0])));
    let period = distance_to_repeat(&differences, differences.len() / 2)?;
    let last = values.len() - 1;
    let saltus = values[last].checked_sub(values[last - period]).filter(|&saltus| saltus > 0)?;
    let misses = |(earlier, &later): (&u16, &u16)| earlier.checked_add(saltus) != Some(later);
    let last_miss = values.iter().zip(&values[period..]).rposition(misses);
    Some((Period { preperiod: last_miss.map_or(0, |heap| heap + 1), period }, saltus))
}

/// How many heaps prove a claim, if no move splits a heap. The values must satisfy the claim.
///
/// Call a value *low* if it is at most the saltus more than some value up to the end of the first
/// period. Suppose that a heap `n` is not low, and that no low heap is within reach of the digits
/// that do not repeat. Then `n` reaches every low value by a repeating digit, and so does
/// `n + period`. Above those, the values of the options of `n + period` are just those of `n`, plus
/// the saltus. So the claim holds at `n`, and a whole period of such heaps proves it by induction.
fn heaps_without_splits(claim: Claim, code: &Code, values: &[u16]) -> usize {
    let early = values[..claim.start + claim.period].iter().copied().max().unwrap_or(0);
    let is_low = |&value: &u16| usize::from(value) <= usize::from(early) + claim.saltus;
    values.iter().rposition(is_low).unwrap_or(0) + 1 + code.lead() + claim.period
}
