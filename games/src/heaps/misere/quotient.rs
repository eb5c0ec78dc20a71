//! A quotient that grows until the period of its heaps is proved.

use super::{
    builder::Builder,
    meter::Meter,
    monoid::{Element, IDENTITY, Labelling, Monoid},
    presentation::Presentation,
};
use crate::{
    Error, Fault, Outcome,
    heaps::{HeapOptions, Period},
};

/// Between two searches for a period, the number of heaps grows by itself divided by this.
const GROWTH: usize = 8;

/// The misère quotient of the sums of a game's first heaps, or of all once a period is proved.
/// It has been verified for sums of any size.
pub struct Quotient {
    builder: Builder,
    period: Option<Period>,
    /// Why the next heap could not be added.
    fault: Option<Fault>,
}

impl Quotient {
    /// Raised when a change alters a quotient's row or its heaps' rows, or where either gives up.
    pub const REVISION: u32 = 1;

    /// The quotient of no heaps. Every later call must be given the same `rules`.
    pub fn new(rules: &dyn HeapOptions) -> Result<Self, Fault> {
        Self::with_labelling(Labelling::Outcome, rules)
    }

    pub(super) fn with_labelling(
        labelling: Labelling,
        rules: &dyn HeapOptions,
    ) -> Result<Self, Fault> {
        let builder = Builder::new(labelling, rules, &mut Meter::new(usize::MAX))?;
        Ok(Self { builder, period: None, fault: None })
    }

    /// Adds heaps until the period is proved or there are `heaps` of them, in `bytes` of memory.
    /// After an error it is still the quotient of the heaps so far, but can take no more.
    pub fn extend_to(
        &mut self,
        heaps: usize,
        rules: &dyn HeapOptions,
        bytes: usize,
    ) -> Result<(), Fault> {
        self.extend_within(heaps, rules, bytes, Limits::NONE)
    }

    /// As [`extend_to`](Self::extend_to), but past `limits` it fails with [`Error::LargeQuotient`].
    pub(super) fn extend_within(
        &mut self,
        heaps: usize,
        rules: &dyn HeapOptions,
        bytes: usize,
        limits: Limits,
    ) -> Result<(), Fault> {
        let meter = &mut Meter::new(bytes);
        while self.period.is_none() && self.heaps() < heaps {
            if let Some(fault) = &self.fault {
                return Err(fault.clone());
            }
            let end = heaps.min(self.heaps() + self.heaps() / GROWTH + 1);
            self.fault = (self.heaps()..end)
                .try_for_each(|_| {
                    if self.order() > limits.order {
                        return Err(Error::LargeQuotient.into());
                    }
                    meter.allow(limits.steps_per_heap);
                    self.builder.add_heap(rules, meter)
                })
                .err();
            self.look_for_period(rules);
        }
        Ok(())
    }

    /// Applies the Quotient Periodicity Theorem: if the elements repeat for as long as Grundy values
    /// would have to, then they repeat for ever, and the quotient grows no more.
    fn look_for_period(&mut self, rules: &dyn HeapOptions) {
        let Some(rules) = rules.written() else { return };
        let elements = &mut self.builder.verified.heaps;
        self.period = Period::proved_by(elements, rules);
        if let Some(period) = self.period {
            elements.truncate(period.heaps_to_prove(rules));
        }
    }

    /// How many heaps it has, counting from 0. With a period, these are the fewest that prove it.
    pub fn heaps(&self) -> usize {
        self.builder.verified.heaps.len()
    }

    pub fn order(&self) -> usize {
        self.monoid().order()
    }

    /// The number of its elements that are P-positions.
    pub fn p_positions(&self) -> usize {
        self.monoid().elements().filter(|&element| self.monoid().label(element) == 0).count()
    }

    /// The proved period of the heaps' elements.
    pub fn period(&self) -> Option<Period> {
        self.period
    }

    /// The period of the heaps' outcomes, if that of their elements is proved.
    pub fn outcome_period(&self) -> Option<Period> {
        let period = self.period?;
        let labels =
            self.builder.verified.heaps.iter().map(|&element| self.monoid().label(element));
        Some(period.of_outcomes(&Vec::from_iter(labels)))
    }

    /// The outcome of a sum of heaps. Returns `None` if the quotient does not reach one of them.
    pub fn outcome(&self, heaps: &[usize]) -> Option<Outcome> {
        let is_lost = self.monoid().label(self.product(heaps)?) == 0;
        Some(if is_lost { Outcome::P } else { Outcome::N })
    }

    pub fn presentation(&self) -> Presentation<'_> {
        Presentation::new(self, &self.builder.verified.heaps)
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.builder.bytes()
    }

    pub(super) fn monoid(&self) -> &Monoid {
        self.builder.verified.monoid()
    }

    /// The element of `*` or `*2`, if that is among the sums.
    pub(super) fn nim_heap(&self, size: usize) -> Option<Element> {
        self.builder.verified.nim_heaps.get(size.checked_sub(1)?).copied()
    }

    pub(super) fn product(&self, heaps: &[usize]) -> Option<Element> {
        heaps.iter().try_fold(IDENTITY, |product, &heap| {
            let heap = self.period.map_or(heap, |period| period.first_like(heap));
            Some(self.monoid().times(product, *self.builder.verified.heaps.get(heap)?))
        })
    }
}

/// Says when to give a quotient up, where there is another way to the answer.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub order: usize,
    pub steps_per_heap: u64,
}

impl Limits {
    const NONE: Self = Self { order: usize::MAX, steps_per_heap: u64::MAX };
}
