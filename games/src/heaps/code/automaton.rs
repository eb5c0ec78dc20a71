//! Proving a period with a saltus for a code that splits heaps.
//!
//! A [`Claim`] gives every heap a value. By induction it is true just when each heap has options of
//! all lower values, and none of its own. That is a statement about sums and nim-sums of integers,
//! so a finite automaton decides it (Büchi's theorem).
//!
//! Write a heap as one of the first period, plus `q` periods. The automaton reads the binary digits
//! of `q` and of a value `v` together, the lowest first. It guesses a move, and then the digits of
//! the number of periods in each heap that is left. It accepts if those add up to the right total,
//! and the heaps' values have the nim-sum `v`. The subset construction then visits all that can
//! happen for any `q` and `v`.

use std::cmp::Ordering;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::{Code, MOST_PARTS, saltus::Claim};
use crate::{Error, Result, watch};

/// A claim stays unproved after this many steps, which take a few seconds.
const MOST_STEPS: usize = 1 << 27;
/// It also stays unproved past this many distinct guesses, or this many in all the states visited.
const MOST_GUESSES: usize = 1 << 19;
const MOST_HELD: usize = 1 << 23;
/// Making a new guess counts as this many steps.
const STEPS_PER_GUESS: usize = 8;
const BYTES_PER_GUESS: usize = 200;

/// What is left to check of a move, after some digits have been read.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Guess {
    /// The carries of the values of the heaps that are in the periodic part, in ascending order.
    carries: SmallVec<[u32; MOST_PARTS]>,
    /// The remaining digits of the nim-sum of the other heaps' values.
    fixed: u32,
    /// The carry in the sum of the periods that are taken or left, minus `q`. It must end at 0.
    excess: i32,
    /// Whether the move may take any number of periods more.
    may_take_more: bool,
}

/// The digits of `q` and `v` at one place.
const DIGITS: [[u32; 2]; 4] = [[0, 0], [0, 1], [1, 0], [1, 1]];

impl Guess {
    /// Lists the ways to go on, given the next digits of `q` and `v`.
    fn after(&self, [q, v]: [u32; 2], saltus: u32) -> impl Iterator<Item = Self> {
        let unknowns = self.carries.len() + usize::from(self.may_take_more);
        (0..1_u32 << unknowns).filter_map(move |digits| {
            let excess = self.excess + digits.count_ones().cast_signed() - q.cast_signed();
            let sums = self
                .carries
                .iter()
                .zip(0..)
                .map(|(carry, place)| carry + (digits >> place & 1) * saltus);
            let nim_sum = sums.clone().fold(self.fixed, |all, sum| all ^ sum);
            if excess % 2 != 0 || nim_sum % 2 != v {
                return None;
            }
            let mut carries = SmallVec::from_iter(sums.map(|sum| sum / 2));
            carries.sort_unstable();
            Some(Self { carries, fixed: self.fixed / 2, excess: excess / 2, ..*self })
        })
    }

    /// Whether the move can be completed if all further digits of `q` and `v` are 0.
    fn accepts(&self, saltus: u32) -> bool {
        match self.excess.cmp(&0) {
            Ordering::Less => self.after([0, 0], saltus).any(|next| next.accepts(saltus)),
            Ordering::Equal => self.carries.iter().fold(self.fixed, |all, carry| all ^ carry) == 0,
            Ordering::Greater => false,
        }
    }
}

/// A state of the deterministic automaton.
#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    /// The carry of the value that is claimed for the heap.
    carry: u32,
    /// How `v` compares with that value, in the digits so far.
    order: Ordering,
    /// The numbers of the guesses that are still possible, in ascending order.
    guesses: Vec<u32>,
}

/// The guesses that have been met, by number.
#[derive(Default)]
struct Guesses {
    saltus: u32,
    all: Vec<Guess>,
    numbers: HashMap<Guess, u32>,
    accepts: Vec<bool>,
    /// For the guesses that have been expanded, where each of [`DIGITS`] leads.
    next: Vec<[SmallVec<[u32; 4]>; 4]>,
}

impl Guesses {
    fn are_too_many(&self) -> bool {
        self.all.len() > MOST_GUESSES
    }

    fn number(&mut self, guess: Guess) -> u32 {
        *self.numbers.entry(guess).or_insert_with_key(|guess| {
            self.accepts.push(guess.accepts(self.saltus));
            self.all.push(guess.clone());
            self.all.len() as u32 - 1
        })
    }

    /// The guesses that some others lead to, given the digits at place `input` of [`DIGITS`].
    fn after(&mut self, guesses: &[u32], input: usize) -> Vec<u32> {
        let saltus = self.saltus;
        while guesses.last().is_some_and(|&last| last as usize >= self.next.len()) {
            let guess = self.all[self.next.len()].clone();
            let next = DIGITS
                .map(|digits| guess.after(digits, saltus).map(|next| self.number(next)).collect());
            self.next.push(next);
        }
        let next = guesses.iter().flat_map(|&guess| &self.next[guess as usize][input]);
        let mut next = Vec::from_iter(next.copied());
        next.sort_unstable();
        next.dedup();
        next
    }
}

/// Whether a claim holds for all heaps. It is not proved if it is false, or takes too many steps.
/// `values` must reach the end of its first period.
pub(super) fn proves(claim: Claim, code: &Code, values: &[u16], bytes: usize) -> Result<bool> {
    let mut guesses = Guesses { saltus: claim.saltus as u32, ..Guesses::default() };
    let mut steps = 0;
    let Some(mut waiting) = first_states(claim, code, values, &mut guesses, &mut steps)? else {
        return Ok(false);
    };
    let mut visited = HashSet::new();
    let mut held = 0;
    while let Some(state) = waiting.pop() {
        if visited.contains(&state) {
            continue;
        }
        let is_option = state.guesses.iter().any(|&guess| guesses.accepts[guess as usize]);
        let order = if state.carry > 0 { Ordering::Less } else { state.order };
        let bears_out_claim = match order {
            Ordering::Less => is_option,
            Ordering::Equal => !is_option,
            Ordering::Greater => true,
        };
        held += 16 + state.guesses.len();
        if !bears_out_claim || steps > MOST_STEPS || held > MOST_HELD || guesses.are_too_many() {
            return Ok(false);
        }
        if held * size_of::<u32>() + guesses.all.len() * BYTES_PER_GUESS > bytes {
            return Err(Error::OutOfMemory);
        }
        for (input, [q, v]) in DIGITS.into_iter().enumerate() {
            let claimed = state.carry + q * guesses.saltus;
            let order = v.cmp(&(claimed % 2)).then(state.order);
            let next = guesses.after(&state.guesses, input);
            steps += STEPS_PER_GUESS + state.guesses.len();
            waiting.push(State { carry: claimed / 2, order, guesses: next });
        }
        visited.insert(state);
        watch::check()?;
    }
    Ok(true)
}

/// Gives each heap of the first period its state, which has all the moves that could be guessed.
/// Returns `None` if there are too many.
fn first_states(
    claim: Claim,
    code: &Code,
    values: &[u16],
    guesses: &mut Guesses,
    steps: &mut usize,
) -> Result<Option<Vec<State>>> {
    let Claim { start, period, .. } = claim;
    let end = start + period;
    let mut sets = vec![HashSet::new(); period];
    // A move that takes more than this is one of these with `may_take_more`.
    let most_taken = if code.ends() { code.lead() } else { code.lead() + period };
    for taken in 0..=most_taken {
        for parts in (0..=MOST_PARTS).filter(|&parts| code.allows(taken, parts)) {
            let choices = end.saturating_pow(parts as u32) / (1..=parts).product::<usize>();
            *steps = steps.saturating_add(choices.saturating_mul(STEPS_PER_GUESS));
            if *steps > MOST_STEPS || guesses.are_too_many() {
                return Ok(None);
            }
            watch::check()?;
            each_choice(parts, end, &mut Vec::new(), &mut |heaps| {
                let past_start = (taken + heaps.iter().sum::<usize>()) as i64 - start as i64;
                let value = |heap: &usize| u32::from(values[*heap]);
                let (early, periodic) = heaps.split_at(heaps.partition_point(|&heap| heap < start));
                let mut carries = SmallVec::from_iter(periodic.iter().map(value));
                carries.sort_unstable();
                let guess = Guess {
                    carries,
                    fixed: early.iter().map(value).fold(0, |all, value| all ^ value),
                    excess: past_start.div_euclid(period as i64) as i32,
                    may_take_more: taken > code.lead(),
                };
                if !guesses.are_too_many() {
                    sets[past_start.rem_euclid(period as i64) as usize]
                        .insert(guesses.number(guess));
                }
            });
        }
    }
    if guesses.are_too_many() {
        return Ok(None);
    }
    let states = sets.into_iter().zip(&values[start..]).map(|(set, &value)| {
        let mut guesses = Vec::from_iter(set);
        guesses.sort_unstable();
        State { carry: value.into(), order: Ordering::Equal, guesses }
    });
    Ok(Some(states.collect()))
}

/// Visits each ascending list of `parts` heaps from 1 to below `end` that starts with `chosen`.
fn each_choice(parts: usize, end: usize, chosen: &mut Vec<usize>, visit: &mut dyn FnMut(&[usize])) {
    if chosen.len() == parts {
        return visit(chosen);
    }
    for heap in chosen.last().copied().unwrap_or(1)..end {
        chosen.push(heap);
        each_choice(parts, end, chosen, visit);
        chosen.pop();
    }
}
