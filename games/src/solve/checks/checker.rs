//! Looking for mistakes among some positions, and for the smallest position that shows one.

use std::time::Duration;

use hashbrown::HashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    answers::{Answer, Question, one_sided_option},
    claims::Evaluation,
};
use crate::{
    Arena, Error, Fault, Player, clock::processor_time, rules::CheckTime, shapes::Bounds,
    solve::AnyRules,
};

/// One fresh copy of the rules is asked about at most this many positions.
const BATCH: usize = 256;
/// The answers of one fresh copy take at most about this many bytes.
const BATCH_BYTES: usize = 1 << 20;
/// Once the rules are known to be wrong, a good example is worth waiting for.
const TIME_FOR_SMALLEST: Duration = Duration::from_secs(6);
/// The smallest mistake is looked for among this many listed positions, and as many subpositions.
const CANDIDATES: usize = 50_000;

/// What is wrong with the rules at one position.
#[derive(Clone, Debug)]
pub struct Mistake {
    pub position: String,
    pub message: String,
}

/// Checks the copy of some rules that a thread has been using.
pub(in crate::solve) struct Checker<'a> {
    pub rules: AnyRules,
    /// Makes another copy, which has been asked nothing.
    pub load: &'a dyn Fn() -> Result<AnyRules, String>,
    pub with_neighbours: bool,
}

/// What a fresh copy of the rules answered about a position. A question on which it failed is left
/// out: rules may fail on what a computation never asks, such as the moves of an unsplit position.
struct FreshAnswers<'a> {
    position: &'a str,
    answers: Vec<(Question, Answer)>,
}

impl FreshAnswers<'_> {
    fn to(&self, question: Question) -> Option<&Answer> {
        self.answers.iter().find(|(asked, _)| *asked == question).map(|(_, answer)| answer)
    }

    fn options(&self) -> Option<(&Answer, &Answer)> {
        self.to(Question::Options(Player::Left)).zip(self.to(Question::Options(Player::Right)))
    }

    fn bytes(&self) -> usize {
        let items = self.answers.iter().flat_map(|(_, answer)| answer);
        items.map(|item| size_of::<String>() + item.len()).sum()
    }

    fn mistake(&self, message: String) -> Mistake {
        Mistake { position: self.position.to_owned(), message }
    }
}

impl Checker<'_> {
    /// The mistakes at any of these positions, by plain evaluation and with no limit of time.
    pub fn all_mistakes(&self, arena: &mut Arena, mut positions: &[String]) -> Vec<Mistake> {
        let mut mistakes = Vec::new();
        let time = CheckTime::UNLIMITED;
        if self.rules.script().is_some() {
            return positions.iter().filter_map(|it| own_mistake(&self.rules, it, time)).collect();
        }
        while let Some(found) = self.check_batch(arena, &mut positions, Evaluation::Plain, time) {
            mistakes.extend(found);
        }
        mistakes
    }

    /// A mistake at one of these positions, if one is found in time. The first are checked first.
    pub(super) fn first_mistake(
        &self,
        arena: &mut Arena,
        mut positions: &[String],
        evaluation: Evaluation,
        time: CheckTime,
    ) -> Option<Mistake> {
        if self.rules.script().is_some() {
            let mut in_time = positions.iter().take_while(|_| !time.is_up());
            return in_time.find_map(|position| own_mistake(&self.rules, position, time));
        }
        let time_for_batches = time.fraction(2);
        loop {
            let found = self.check_batch(arena, &mut positions, evaluation, time_for_batches)?;
            if !found.is_empty() {
                return found.into_iter().next();
            }
            if time_for_batches.is_up() {
                break;
            }
        }
        // A false claim may show at very few positions, and costs little to look for by itself.
        for position in positions.iter().take_while(|_| !time.is_up()) {
            match time.fraction(8).run(|| evaluation.false_claim(&self.rules, arena, position)) {
                Ok(Some(message)) => return Some(Mistake { position: position.clone(), message }),
                // A script that fails loses its caches, so that is not risked a second time.
                Err(Fault::Rules(_) | Fault::Endless(_)) => break,
                Ok(None) | Err(_) => {}
            }
        }
        None
    }

    /// Takes some positions off the front of a list, and returns the mistakes at them. Returns
    /// `None` if no position could be checked.
    fn check_batch(
        &self,
        arena: &mut Arena,
        positions: &mut &[String],
        evaluation: Evaluation,
        time: CheckTime,
    ) -> Option<Vec<Mistake>> {
        positions.first()?;
        let began = processor_time();
        let fresh = CheckTime::UNLIMITED.run(self.load).ok()?;
        // However slow a script is to load, one batch is checked.
        let batch_time = time.extended_by(processor_time() - began);
        let batch = self.ask_in_another_order(&fresh, positions, batch_time.fraction(4));
        *positions = &positions[batch.len()..];
        let mut mistakes = own_mistakes(&fresh, &batch, batch_time.fraction(4));
        // While it lives, the copy has a share of the memory for scripts.
        drop(fresh);

        // Each check would be misled by the mistakes that those before it find.
        if mistakes.is_empty() {
            mistakes = batch_time.run(|| self.inconsistencies(&batch));
        }
        if mistakes.is_empty() && self.rules.is_impartial() {
            mistakes = batch.iter().filter_map(partiality).collect();
        }
        if mistakes.is_empty() {
            mistakes = self.false_claims(arena, &batch, evaluation, batch_time);
        }
        Some(mistakes)
    }

    /// Asks about at least the first position. Right is asked before Left, unlike in a computation.
    fn ask_in_another_order<'a>(
        &self,
        fresh: &AnyRules,
        positions: &'a [String],
        time: CheckTime,
    ) -> Vec<FreshAnswers<'a>> {
        let questions = Question::all(self.with_neighbours);
        let mut batch = Vec::new();
        let mut bytes = 0;
        for position in positions.iter().take(BATCH) {
            let ask = |&question: &Question| Some((question, question.ask(fresh, position).ok()?));
            let answers = time.run(|| questions.iter().rev().filter_map(ask).collect());
            let answers = FreshAnswers { position, answers };
            bytes += answers.bytes();
            batch.push(answers);
            if bytes > BATCH_BYTES || time.is_up() {
                break;
            }
        }
        batch
    }

    /// Where the copy that is in use answers otherwise than the fresh one.
    fn inconsistencies(&self, batch: &[FreshAnswers]) -> Vec<Mistake> {
        let inconsistency = |fresh: &FreshAnswers| {
            fresh.answers.iter().rev().find_map(|(question, expected)| {
                let answer = question.ask(&self.rules, fresh.position).ok()?;
                let message = || question.inconsistency(fresh.position, &answer, expected);
                (answer != *expected).then(|| fresh.mistake(message()))
            })
        };
        // The positions are shuffled, in case this copy has not met them yet. A faulty cache
        // that confuses several is then likely to be filled differently in the two copies.
        let mut places = Vec::from_iter(0..batch.len());
        places.sort_by_cached_key(|&place| xxh3_64(batch[place].position.as_bytes()));
        let mut mistakes = vec![None; batch.len()];
        for place in places {
            mistakes[place] = inconsistency(&batch[place]);
        }
        mistakes.into_iter().flatten().collect()
    }

    fn false_claims(
        &self,
        arena: &mut Arena,
        batch: &[FreshAnswers],
        evaluation: Evaluation,
        time: CheckTime,
    ) -> Vec<Mistake> {
        let mut mistakes = Vec::new();
        for (place, fresh) in batch.iter().enumerate().filter(|(_, it)| it.options().is_some()) {
            if time.is_up() {
                break;
            }
            // One hard position must not take the time of all the others.
            let share = time.fraction((batch.len() - place).min(8) as u32);
            let mut check = |evaluation: Evaluation| {
                share.run(|| evaluation.false_claim(&self.rules, arena, fresh.position))
            };
            let found = match check(evaluation) {
                // A false claim can make the moves go round in a circle, which plain play does not.
                Err(Fault::Rules(_) | Fault::Endless(_)) if evaluation != Evaluation::Plain => {
                    check(Evaluation::Plain)
                }
                found => found,
            };
            mistakes.extend(found.ok().flatten().map(|message| fresh.mistake(message)));
        }
        mistakes
    }

    /// The mistake at the smallest position that can be found, among those that the rules list and
    /// the subpositions of the one at which a mistake was `found`.
    pub(super) fn smallest_like(&self, arena: &mut Arena, found: &Mistake) -> Mistake {
        let time = CheckTime::from_now(TIME_FOR_SMALLEST);
        let rank = |position: &str| {
            let size = self.rules.position(position).and_then(|position| position.size());
            (size.unwrap_or(u32::MAX), position.len(), position.to_owned())
        };
        let (size, ..) = time.run(|| rank(&found.position));
        let mut candidates = self.listed(size, CANDIDATES, time.fraction(8));
        let start = vec![found.position.clone()];
        candidates.extend(self.followers(start, CANDIDATES, time.fraction(8)));
        let mut ranked = time.run(|| Vec::from_iter(candidates.iter().map(|it| rank(it))));
        ranked.sort_unstable();
        ranked.dedup();
        let mut candidates = Vec::from_iter(ranked.into_iter().map(|(_, _, position)| position));

        // Plain evaluation names the very claim that is false, but it may not get as far.
        let mut smallest = found.clone();
        for (evaluation, parts) in [(Evaluation::OneMove, 2), (Evaluation::Plain, 1)] {
            if let Some(place) = candidates.iter().position(|it| *it == smallest.position) {
                candidates.truncate(place + 1);
            }
            let smaller = self.first_mistake(arena, &candidates, evaluation, time.fraction(parts));
            smallest = smaller.unwrap_or(smallest);
        }
        smallest
    }

    /// What the rules list, size by size, until there are `enough` positions or the time is up.
    pub(super) fn listed(&self, largest: u32, enough: usize, time: CheckTime) -> Vec<String> {
        let mut listed = Vec::new();
        let take = |_, positions: Vec<String>| {
            listed.extend(positions.into_iter().take(2 * enough));
            if listed.len() >= enough || time.is_up() {
                return Err(Fault::from(Error::OutOfTime));
            }
            Ok(())
        };
        // Rules need not be able to list their positions.
        let _ = time.run(|| self.rules.list(Bounds::up_to(largest.max(1)), take));
        listed
    }

    /// Some positions and then their subpositions, nearest first, until there are `enough`.
    pub(super) fn followers(
        &self,
        mut positions: Vec<String>,
        enough: usize,
        time: CheckTime,
    ) -> Vec<String> {
        let mut seen = HashSet::<String>::from_iter(positions.iter().cloned());
        let mut next = 0;
        while next < positions.len() && positions.len() < enough && !time.is_up() {
            let near = time.run(|| self.parts_and_options(&positions[next])).unwrap_or_default();
            positions.extend(near.into_iter().filter(|position| seen.insert(position.clone())));
            next += 1;
        }
        positions
    }

    fn parts_and_options(&self, position: &str) -> Result<Vec<String>, Fault> {
        let position = self.rules.position(position)?;
        let mut near = position.components()?;
        for player in Player::BOTH {
            near.extend(position.options_in_parts(player)?.into_iter().flatten());
        }
        Ok(near)
    }
}

/// The mistakes that only this kind of rules can make. Looking for them spoils the fresh copy.
fn own_mistakes(fresh: &AnyRules, batch: &[FreshAnswers], time: CheckTime) -> Vec<Mistake> {
    let in_time = batch.iter().take_while(|_| !time.is_up());
    in_time.filter_map(|answers| own_mistake(fresh, answers.position, time)).collect()
}

fn own_mistake(rules: &AnyRules, position: &str, time: CheckTime) -> Option<Mistake> {
    let message = time.run(|| rules.position(position).ok()?.erased.own_mistake())?;
    Some(Mistake { position: position.to_owned(), message })
}

/// An option that only one player has.
fn partiality(fresh: &FreshAnswers) -> Option<Mistake> {
    let (left, right) = fresh.options()?;
    one_sided_option(fresh.position, left, right).map(|message| fresh.mistake(message))
}
