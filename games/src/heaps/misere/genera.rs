//! The genus of sums of heaps, by the quickest method that reaches them.
//!
//! A quotient like the usual one, but of misère Grundy values and with `*2` among its heaps, gives
//! the genus of any sum at once. It is often infinite even where the usual one is finite, as for
//! Kayles. Past its last heap, a genus comes from the sum's [followers](super::followers).

use super::{
    followers::Followers,
    genus::Genus,
    meter::Meter,
    monoid::Labelling,
    quotient::{Limits, Quotient},
};
use crate::{
    Error, Fault,
    heaps::{HeapOptions, Resources, Sequence, plain},
};

/// The quotient is given up past these limits, since the followers do as well for small heaps.
const LIMITS: Limits = Limits { order: 300, steps_per_heap: 100_000_000 };
/// A table of heaps gets this many steps for their followers, which is a few seconds.
const STEPS_OF_TABLE: u64 = 500_000_000;

/// What is known of the genera of one game's sums. Every call must be given the same rules.
pub struct Genera {
    quotient: Quotient,
    followers: Followers,
    /// The Grundy values in normal play are in `sequence` if the rules are
    /// [written](HeapOptions::written), and otherwise in `normal_values`.
    sequence: Option<Sequence>,
    normal_values: Vec<u16>,
}

impl Genera {
    pub fn new(rules: &dyn HeapOptions) -> Result<Self, Fault> {
        Ok(Self {
            quotient: Quotient::with_labelling(Labelling::Grundy, rules)?,
            followers: Followers::new(),
            sequence: rules.written().cloned().map(Sequence::new),
            normal_values: Vec::new(),
        })
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        let terms = self.sequence.as_ref().map_or(&self.normal_values[..], Sequence::terms);
        self.quotient.bytes() + self.followers.bytes() + size_of_val(terms)
    }

    /// The genus of a sum of heaps, however long that takes. After an error, start afresh.
    pub fn of(
        &mut self,
        heaps: &[usize],
        rules: &dyn HeapOptions,
        bytes: usize,
    ) -> Result<Genus, Fault> {
        self.extend_to(heaps.iter().max().map_or(0, |heap| heap.saturating_add(1)), rules, bytes)?;
        match self.by_quotient(heaps) {
            Some(genus) => Ok(genus),
            None => self.followers.genus(heaps, rules, &mut Meter::new(bytes)),
        }
    }

    /// The genus of a sum if that is known, or if its followers take no more than this many steps.
    pub(super) fn if_quick(
        &mut self,
        heaps: &[usize],
        rules: &dyn HeapOptions,
        bytes: usize,
        steps: u64,
    ) -> Result<Option<Genus>, Fault> {
        if let Some(genus) = self.by_quotient(heaps) {
            return Ok(Some(genus));
        }
        let meter = &mut Meter::new(bytes);
        meter.allow(steps);
        match self.followers.genus(heaps, rules, meter) {
            Err(Fault::Engine(Error::LargeQuotient)) => Ok(None),
            genus => genus.map(Some),
        }
    }

    /// Lists the genus of each of the first `heaps` heaps, or of as many as a fixed amount of work
    /// gives. That number is the same on every machine.
    pub fn of_each_heap(
        mut self,
        heaps: usize,
        rules: &dyn HeapOptions,
        bytes: usize,
    ) -> Result<impl Iterator<Item = Result<Genus, Fault>>, Fault> {
        self.extend_to(heaps, rules, bytes)?;
        let mut meter = Meter::new(bytes);
        meter.allow(STEPS_OF_TABLE);
        Ok((0..heaps).map_while(move |heap| {
            let genus = match self.by_quotient(&[heap]) {
                Some(genus) => Ok(genus),
                None => self.followers.genus(&[heap], rules, &mut meter),
            };
            (genus != Err(Error::LargeQuotient.into())).then_some(genus)
        }))
    }

    /// Takes the quotient as far towards `heaps` as is worth while, and the normal values with it.
    fn extend_to(
        &mut self,
        heaps: usize,
        rules: &dyn HeapOptions,
        bytes: usize,
    ) -> Result<(), Fault> {
        match self.quotient.extend_within(heaps, rules, bytes, LIMITS) {
            Err(Fault::Engine(Error::LargeQuotient)) => {}
            other => other?,
        }
        let reached = if self.quotient.period().is_some() { heaps } else { self.quotient.heaps() };
        match &mut self.sequence {
            Some(sequence) => Ok(sequence.extend_to(reached, Resources::with_bytes(bytes))?),
            None => plain::extend_by_options(rules, &mut self.normal_values, reached),
        }
    }

    fn by_quotient(&self, heaps: &[usize]) -> Option<Genus> {
        let monoid = self.quotient.monoid();
        let star_two = self.quotient.nim_heap(2)?;
        let mut sums = vec![self.quotient.product(heaps)?];
        // Every genus alternates in the end, and so do the elements, since the quotient is reduced.
        while !matches!(sums[..], [.., earlier, _, last] if earlier == last) {
            sums.push(monoid.times(sums[sums.len() - 1], star_two));
        }
        let mut normal = 0;
        for &heap in heaps {
            normal ^= match &self.sequence {
                Some(sequence) => u32::try_from(sequence.grundy(heap)?).ok()?,
                None => (*self.normal_values.get(heap)?).into(),
            };
        }
        Some(Genus::new(normal, sums.into_iter().map(|sum| monoid.label(sum).into()).collect()))
    }
}
