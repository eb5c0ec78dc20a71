//! Who wins a sum of one game's heaps in misère play, by the quickest theory that reaches it.

use super::{
    genera::Genera,
    genus::{Genus, Shifted},
    quotient::{Limits, Quotient},
};
use crate::{
    Error, Fault, Outcome, Player,
    heaps::{HeapRules, Resources, RuleOptions, Sequence},
};

/// A sum whose followers take no more steps than this, a few milliseconds, needs no quotient.
const FEW_STEPS: u64 = 1_000_000;
/// A quotient that takes more than this is seldom finite for many more heaps.
const LIMITS: Limits = Limits { order: 1000, steps_per_heap: 300_000_000 };

/// Some Nim heaps beside a sum. In misère play too, `*3` equals `*2 + *`.
#[derive(Clone, Copy, Default)]
pub(crate) struct NimHeaps {
    has_star: bool,
    twos: usize,
    /// The size of the one heap of more than three counters, or 0 if there is none.
    large: u32,
}

impl NimHeaps {
    /// Adds a heap. Returns `None` if that would be a second large one.
    pub fn plus(self, heap: u32) -> Option<Self> {
        if heap > 3 {
            return (self.large == 0).then_some(Self { large: heap, ..self });
        }
        let twos = self.twos + heap as usize / 2;
        Some(Self { has_star: self.has_star != (heap % 2 == 1), twos, ..self })
    }

    pub fn has_large(self) -> bool {
        self.large > 0
    }
}

/// What is known of one heap game in misère play. After an error, start afresh.
pub(crate) struct MisereHeaps {
    options: RuleOptions,
    /// This is used for single heaps, if no move splits one.
    sequence: Sequence,
    /// These two are made when they are first needed.
    quotient: Option<Quotient>,
    genera: Option<Genera>,
}

impl MisereHeaps {
    pub fn new(rules: HeapRules) -> Self {
        let options = RuleOptions::new(rules.clone(), Player::Left);
        Self { options, sequence: Sequence::misere(rules), quotient: None, genera: None }
    }

    pub fn rules(&self) -> &HeapRules {
        self.sequence.rules()
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        size_of_val(self.sequence.terms())
            + self.quotient.as_ref().map_or(0, Quotient::bytes)
            + self.genera.as_ref().map_or(0, Genera::bytes)
    }

    /// Whether `mover` wins by moving first. If the rules are partizan, the sum must be one heap.
    pub fn wins(
        &mut self,
        heaps: &[usize],
        beside: NimHeaps,
        mover: Player,
        bytes: usize,
    ) -> Result<bool, Fault> {
        if !self.rules().is_impartial() {
            self.extend_sequence(heaps[0], bytes)?;
            let outcome = self.sequence.outcome(heaps[0]).ok_or(Error::OutOfMemory)?;
            let own = if mover == Player::Left { Outcome::L } else { Outcome::R };
            return Ok(outcome == Outcome::N || outcome == own);
        }
        if beside.large == 0 && !self.is_in_sequence(heaps, beside) {
            self.try_quotient(heaps, bytes)?;
            if let Some(is_lost) = self.is_lost_by_quotient(heaps, beside) {
                return Ok(!is_lost);
            }
        }
        // A game plus `*n` is lost just when its misère Grundy value is `n`.
        Ok(self.grundy(heaps, NimHeaps { large: 0, ..beside }, bytes)? != beside.large)
    }

    /// The misère Grundy value of an impartial sum. No Nim heap `beside` it may be large.
    pub fn grundy(
        &mut self,
        heaps: &[usize],
        beside: NimHeaps,
        bytes: usize,
    ) -> Result<u32, Fault> {
        if self.is_in_sequence(heaps, beside) {
            self.extend_sequence(heaps[0], bytes)?;
            let value = self.sequence.grundy(heaps[0]).ok_or(Error::OutOfMemory)?;
            return Ok(u32::try_from(value).or(Err(Error::Overflow))? ^ u32::from(beside.has_star));
        }
        self.try_quotient(heaps, bytes)?;
        let is_lost_beside = |heap: &u32| {
            beside.plus(*heap).and_then(|all| self.is_lost_by_quotient(heaps, all)) == Some(true)
        };
        match (0..4).find(is_lost_beside) {
            Some(value) => Ok(value),
            None => Ok(self.genus(heaps, beside, bytes)?.misere()),
        }
    }

    /// The genus of an impartial sum. No Nim heap `beside` it may be large.
    pub fn genus(
        &mut self,
        heaps: &[usize],
        beside: NimHeaps,
        bytes: usize,
    ) -> Result<Genus, Fault> {
        let genus = match self.quick_genus(heaps, bytes)? {
            Some(genus) => genus,
            None => {
                let (genera, options) = self.genera()?;
                genera.of(heaps, options, bytes)?
            }
        };
        Ok(Shifted { genus: &genus, twos: beside.twos, has_star: beside.has_star }.to_genus())
    }

    fn genera(&mut self) -> Result<(&mut Genera, &RuleOptions), Fault> {
        let genera = self.genera.take().map_or_else(|| Genera::new(&self.options), Ok)?;
        Ok((self.genera.insert(genera), &self.options))
    }

    fn quick_genus(&mut self, heaps: &[usize], bytes: usize) -> Result<Option<Genus>, Fault> {
        let (genera, options) = self.genera()?;
        genera.if_quick(heaps, options, bytes, FEW_STEPS)
    }

    /// Whether the sequence of single heaps is enough to solve this sum.
    fn is_in_sequence(&self, heaps: &[usize], beside: NimHeaps) -> bool {
        heaps.len() == 1 && beside.twos == 0 && !self.rules().splits()
    }

    fn extend_sequence(&mut self, heap: usize, bytes: usize) -> Result<(), Error> {
        // Heaps are often asked for one by one, and each extension has a fixed cost.
        let known = self.sequence.terms().len();
        let heaps =
            if heap < known { known } else { heap.saturating_add(1).max(known + known / 8) };
        self.sequence.extend_to(heaps, Resources::with_bytes(bytes))
    }

    /// Takes the quotient as far as some heaps, if that is needed and worth while.
    fn try_quotient(&mut self, heaps: &[usize], bytes: usize) -> Result<(), Fault> {
        let mut quotient = match self.quotient.take() {
            Some(quotient) => quotient,
            None if self.quick_genus(heaps, bytes)?.is_some() => return Ok(()),
            None => Quotient::new(&self.options)?,
        };
        let count = heaps.iter().max().map_or(0, |heap| heap.saturating_add(1));
        match quotient.extend_within(count, &self.options, bytes, LIMITS) {
            Ok(()) | Err(Fault::Engine(Error::LargeQuotient | Error::OutOfMemory)) => {}
            Err(fault) => return Err(fault),
        }
        self.quotient = Some(quotient);
        Ok(())
    }

    /// Returns `None` if the quotient does not have all the heaps and the small Nim heaps.
    fn is_lost_by_quotient(&self, heaps: &[usize], beside: NimHeaps) -> Option<bool> {
        let quotient = self.quotient.as_ref()?;
        let mut product = quotient.product(heaps)?;
        for size in std::iter::repeat_n(2, beside.twos).chain(beside.has_star.then_some(1)) {
            product = quotient.monoid().times(product, quotient.nim_heap(size)?);
        }
        Some(quotient.monoid().label(product) == 0)
    }
}
