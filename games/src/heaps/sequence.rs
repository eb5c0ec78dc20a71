//! A sequence that grows until its period is proved.

use super::{
    code::{self, Saltus},
    options::RuleOptions,
    period::Period,
    plain,
    rules::HeapRules,
    splitting, subtraction,
};
use crate::{Error, Outcome, Player, Result, values::kernel::Instructions, watch};

/// The first search for a period comes after this many heaps.
const FIRST_SEARCH: usize = 192;
/// Between two searches a sequence doubles, until it has this many heaps.
const LONG: usize = 1 << 12;
/// From then on it grows by its length divided by this.
const LONG_GROWTH: usize = 4;
/// Below this many heaps, trying every split is as fast as anything. It exceeds any octal move.
const FEW_SPLITS: usize = 256;
/// These bound the memory of the tables that speed up splitting.
const MIN_TABLE_BYTES: usize = 1 << 20;
const MAX_TABLE_BYTES: usize = 1 << 26;

/// Says what a computation may use. That decides its speed, and never an answer.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    pub bytes: usize,
    pub instructions: Instructions,
}

impl Resources {
    pub fn with_bytes(bytes: usize) -> Self {
        Self { bytes, instructions: Instructions::Best }
    }
}

/// The largest Grundy value of a sequence, and the first heap that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Largest {
    pub value: u16,
    pub heap: usize,
}

/// The Grundy values or outcomes of the heaps of one game, from heap 0 on.
#[derive(Clone, Debug)]
pub struct Sequence {
    rules: HeapRules,
    /// Holds Grundy values, or who wins if the rules are partizan. It ends once a period is proved.
    terms: Vec<u16>,
    period: Option<Period>,
    /// How much the values grow in each period.
    saltus: u16,
    is_misere: bool,
}

impl Sequence {
    pub fn new(rules: HeapRules) -> Self {
        Self { rules, terms: Vec::new(), period: None, saltus: 0, is_misere: false }
    }

    /// The sequence of single heaps in misère play. No move may split a heap, since misère Grundy
    /// values do not add. The theorems about periods then hold as they do in normal play.
    pub(super) fn misere(rules: HeapRules) -> Self {
        Self { is_misere: true, ..Self::new(rules) }
    }

    /// Continues from the stored [`terms`](Self::terms) of a sequence with the same rules.
    pub fn resume(rules: HeapRules, terms: Vec<u16>) -> Result<Self> {
        let mut sequence = Self { terms, ..Self::new(rules) };
        sequence.look_for_period(usize::MAX)?;
        Ok(sequence)
    }

    /// The least memory in which a sequence can reach `heaps`.
    pub fn bytes_for(heaps: usize) -> usize {
        heaps.saturating_mul(size_of::<u16>()).saturating_add(MIN_TABLE_BYTES)
    }

    /// Computes terms until the period is proved or there are `heaps` of them. After an error, the
    /// terms so far are still right.
    pub fn extend_to(&mut self, heaps: usize, resources: Resources) -> Result<()> {
        while self.period.is_none() && self.terms.len() < heaps {
            let known = self.terms.len();
            let more = if known < LONG { known.max(FIRST_SEARCH) } else { known / LONG_GROWTH };
            let room = resources.bytes.saturating_sub(MIN_TABLE_BYTES) / size_of::<u16>();
            let end = (known + more).min(heaps).min(room);
            if end <= known || self.terms.try_reserve_exact(end - known).is_err() {
                return Err(Error::OutOfMemory);
            }
            if known >= LONG {
                watch::check()?;
            }
            self.compute(end, resources)?;
            self.look_for_period(resources.bytes)?;
        }
        Ok(())
    }

    fn compute(&mut self, end: usize, resources: Resources) -> Result<()> {
        let Self { rules, terms, is_misere, .. } = self;
        if *is_misere && rules.is_impartial() {
            let options = RuleOptions::new(rules.clone(), Player::Left);
            return plain::extend_misere_values(&options, terms, end);
        }
        if let HeapRules::Subtraction(set) = rules
            && let Some(set) = set.as_word()
        {
            subtraction::extend_values(set, terms, end);
            return Ok(());
        }
        if let Some(code) = rules.code() {
            return code::extend_values(code, terms, end, resources.bytes - end * size_of::<u16>());
        }
        if !rules.is_impartial() {
            let moves = Player::BOTH.map(|player| rules.moves(player));
            return plain::extend_outcomes(&moves, terms, end, *is_misere);
        }
        let moves = rules.moves(Player::Left);
        if moves.leave_two.is_empty() {
            return plain::extend_values(&moves, terms, end);
        }
        plain::extend_values(&moves, terms, end.min(FEW_SPLITS))?;
        let table_bytes = (resources.bytes - end * size_of::<u16>()).min(MAX_TABLE_BYTES);
        splitting::extend_values(&moves, terms, end, table_bytes, resources.instructions)
    }

    fn look_for_period(&mut self, bytes: usize) -> Result<()> {
        self.period = Period::proved_by(&self.terms, &self.rules);
        if let Some(period) = self.period {
            self.terms.truncate(period.heaps_to_prove(&self.rules));
        } else if let Some(code) = self.rules.code()
            && let Some(Saltus { period, saltus, heaps }) =
                Saltus::proved_by(&self.terms, code, bytes)?
        {
            self.period = Some(period);
            self.saltus = saltus;
            self.terms.truncate(heaps);
        }
        Ok(())
    }

    pub fn rules(&self) -> &HeapRules {
        &self.rules
    }

    /// Returns a term for each heap that was needed: the fewest that prove the period, or else all
    /// that were asked for. They can be stored, and given to [`resume`](Self::resume).
    pub fn terms(&self) -> &[u16] {
        &self.terms
    }

    pub fn is_periodic(&self) -> bool {
        self.period.is_some()
    }

    /// The proved period of the Grundy values.
    pub fn period(&self) -> Option<Period> {
        self.period.filter(|_| self.rules.is_impartial())
    }

    /// How much the Grundy values grow in each period, if one is proved.
    pub fn saltus(&self) -> Option<u16> {
        self.period().map(|_| self.saltus)
    }

    /// The period of the outcomes, if that of the whole sequence is proved. A subtraction game's
    /// may be proved sooner: see [`outcome_period`].
    pub fn outcome_period(&self) -> Option<Period> {
        let period = self.period?;
        if self.saltus > 0 {
            // No heap after the first period has the value 0.
            let last_lost = self.terms.iter().rposition(|&value| value == 0);
            return Some(Period { preperiod: last_lost.map_or(0, |heap| heap + 1), period: 1 });
        }
        Some(if self.rules.is_impartial() { period.of_outcomes(&self.terms) } else { period })
    }

    pub fn largest(&self) -> Option<Largest> {
        let value = self.terms.iter().copied().max().filter(|_| self.rules.is_impartial())?;
        Some(Largest { value, heap: self.terms.iter().position(|&term| term == value)? })
    }

    /// Returns `None` if the rules are partizan, or if the heap is past the terms with no period.
    #[inline]
    pub fn grundy(&self, heap: usize) -> Option<u128> {
        let term = self.term(heap).filter(|_| self.rules.is_impartial())?;
        Some(u128::from(term) + self.growth(heap))
    }

    /// Returns `None` if the heap is past the terms and no period is proved.
    #[inline]
    pub fn outcome(&self, heap: usize) -> Option<Outcome> {
        let term = self.term(heap)?;
        Some(if self.growth(heap) > 0 { Outcome::N } else { self.rules.outcome_of_term(term) })
    }

    /// How much the saltus has added to a heap's value, since the first period.
    #[inline]
    fn growth(&self, heap: usize) -> u128 {
        let Some(period) = self.period.filter(|_| self.saltus > 0) else { return 0 };
        (heap.saturating_sub(period.preperiod) / period.period) as u128 * u128::from(self.saltus)
    }

    #[inline]
    fn term(&self, heap: usize) -> Option<u16> {
        self.terms.get(self.period.map_or(heap, |period| period.first_like(heap))).copied()
    }
}

impl HeapRules {
    /// Returns the outcome that one of a sequence's [`terms`](Sequence::terms) stands for.
    #[inline]
    pub fn outcome_of_term(&self, term: u16) -> Outcome {
        if !self.is_impartial() {
            return plain::outcome(term);
        }
        if term == 0 { Outcome::P } else { Outcome::N }
    }
}

/// The period of the outcomes, if `heaps` heaps prove it. For a subtraction game this needs no
/// Grundy values, and is much the quicker for it.
#[inline]
pub fn outcome_period(
    rules: &HeapRules,
    heaps: usize,
    resources: Resources,
) -> Result<Option<Period>> {
    /// The quick method never checks the time limit, so it gives up after this many heaps.
    const LONGEST_WALK: usize = 1 << 22;
    let mut sequence = Sequence::new(match rules {
        HeapRules::Subtraction(set) => {
            let walked =
                set.as_word().and_then(|set| subtraction::outcome_period(set, LONGEST_WALK));
            if let Some(period) = walked {
                return Ok((period.heaps_to_prove(rules) <= heaps).then_some(period));
            }
            // A sequence with partizan rules holds outcomes, and not Grundy values.
            HeapRules::Partizan([set.clone(), set.clone()])
        }
        _ => rules.clone(),
    });
    sequence.extend_to(heaps, resources)?;
    Ok(sequence.outcome_period())
}
