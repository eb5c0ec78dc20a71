//! A sequence that grows until its period is proved.

use super::{period::Period, plain, rules::HeapRules, splitting, subtraction};
use crate::{Error, Outcome, Player, Result, values::kernel::Instructions, watch};

/// The first look for a period comes after so many heaps.
const FIRST_LOOK: usize = 192;
/// The most heaps between two looks, as a share of those before, once a sequence is long.
const LONG_GROWTH: usize = 4;
const LONG: usize = 1 << 12;
/// Below so many heaps, trying every split is as fast as anything. It is above any octal move.
const FEW_SPLITS: usize = 256;
/// The tables that speed up splitting take at least, and at most, so many bytes.
const TABLE_BYTES: [usize; 2] = [1 << 20, 1 << 26];

/// What a computation may use. It decides the speed, and never an answer.
#[derive(Clone, Copy, Debug)]
pub struct Means {
    pub bytes: usize,
    pub instructions: Instructions,
}

impl Means {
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

/// What each heap is worth, from heap 0 on.
#[derive(Clone, Debug)]
pub struct Sequence {
    rules: HeapRules,
    /// Grundy values, or who wins if the rules are partizan. They end with the proof of a period.
    terms: Vec<u16>,
    period: Option<Period>,
}

impl Sequence {
    pub fn new(rules: HeapRules) -> Self {
        Self { rules, terms: Vec::new(), period: None }
    }

    /// Takes up the [`terms`](Self::terms) of a sequence with the same rules.
    pub fn resume(rules: HeapRules, terms: Vec<u16>) -> Self {
        let mut sequence = Self { rules, terms, period: None };
        sequence.look_for_period();
        sequence
    }

    /// The least memory in which a sequence can reach `heaps`.
    pub fn bytes_for(heaps: usize) -> usize {
        heaps.saturating_mul(size_of::<u16>()).saturating_add(TABLE_BYTES[0])
    }

    /// Goes on until the period is proved, or there are `heaps` terms. After an error, the terms
    /// that there are still hold.
    pub fn extend_to(&mut self, heaps: usize, means: Means) -> Result<()> {
        while self.period.is_none() && self.terms.len() < heaps {
            let known = self.terms.len();
            let more = if known < LONG { known.max(FIRST_LOOK) } else { known / LONG_GROWTH };
            let room = means.bytes.saturating_sub(TABLE_BYTES[0]) / size_of::<u16>();
            let end = (known + more).min(heaps).min(room);
            if end <= known || self.terms.try_reserve_exact(end - known).is_err() {
                return Err(Error::OutOfMemory);
            }
            if known >= LONG {
                watch::check()?;
            }
            self.compute(end, means)?;
            self.look_for_period();
        }
        Ok(())
    }

    fn compute(&mut self, end: usize, means: Means) -> Result<()> {
        let Self { rules, terms, .. } = self;
        if let HeapRules::Subtraction(set) = rules
            && let Some(set) = set.as_word()
        {
            subtraction::extend_values(set, terms, end);
            return Ok(());
        }
        if !rules.is_impartial() {
            let moves = Player::BOTH.map(|player| rules.moves(player));
            return plain::extend_outcomes(&moves, terms, end);
        }
        let moves = rules.moves(Player::Left);
        if moves.leave_two.is_empty() {
            return plain::extend_values(&moves, terms, end);
        }
        plain::extend_values(&moves, terms, end.min(FEW_SPLITS))?;
        let table_bytes = (means.bytes - end * size_of::<u16>()).min(TABLE_BYTES[1]);
        splitting::extend_values(&moves, terms, end, table_bytes, means.instructions)
    }

    fn look_for_period(&mut self) {
        self.period = Period::proved_by(&self.terms, &self.rules);
        if let Some(period) = self.period {
            self.terms.truncate(period.heaps_to_prove(&self.rules));
        }
    }

    pub fn rules(&self) -> &HeapRules {
        &self.rules
    }

    /// One for each heap that was needed: the fewest that prove the period, or else all that were
    /// asked for. They are for storing, and for [`resume`](Self::resume).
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

    /// The period of the outcomes, if that of the whole sequence is proved. A subtraction game's
    /// may be proved sooner: see [`outcome_period`].
    pub fn outcome_period(&self) -> Option<Period> {
        let period = self.period?;
        Some(if self.rules.is_impartial() { period.of_outcomes(&self.terms) } else { period })
    }

    pub fn largest(&self) -> Option<Largest> {
        let value = self.terms.iter().copied().max().filter(|_| self.rules.is_impartial())?;
        Some(Largest { value, heap: self.terms.iter().position(|&term| term == value)? })
    }

    /// For any heap that was reached, or that the period covers, if the rules are impartial.
    #[inline]
    pub fn grundy(&self, heap: usize) -> Option<u16> {
        self.term(heap).filter(|_| self.rules.is_impartial())
    }

    /// For any heap that was reached, or that the period covers.
    #[inline]
    pub fn outcome(&self, heap: usize) -> Option<Outcome> {
        Some(self.rules.outcome_of_term(self.term(heap)?))
    }

    #[inline]
    fn term(&self, heap: usize) -> Option<u16> {
        self.terms.get(self.period.map_or(heap, |period| period.first_like(heap))).copied()
    }
}

impl HeapRules {
    /// The outcome of a heap with this one of a sequence's [`terms`](Sequence::terms).
    #[inline]
    pub fn outcome_of_term(&self, term: u16) -> Outcome {
        match term {
            _ if !self.is_impartial() => plain::outcome(term),
            0 => Outcome::P,
            _ => Outcome::N,
        }
    }
}

/// The period of the outcomes, if `heaps` heaps prove it. For a subtraction game this needs no
/// Grundy values, and is much the quicker for it.
#[inline]
pub fn outcome_period(rules: &HeapRules, heaps: usize, means: Means) -> Result<Option<Period>> {
    /// A walk never reads the clock, so a longer one is left to a sequence.
    const LONGEST_WALK: usize = 1 << 22;
    let mut sequence = Sequence::new(match rules {
        HeapRules::Subtraction(set) => {
            let walked =
                set.as_word().and_then(|set| subtraction::outcome_period(set, LONGEST_WALK));
            if let Some(period) = walked {
                return Ok((period.heaps_to_prove(rules) <= heaps).then_some(period));
            }
            HeapRules::Partizan([set.clone(), set.clone()])
        }
        _ => rules.clone(),
    });
    sequence.extend_to(heaps, means)?;
    Ok(sequence.outcome_period())
}
