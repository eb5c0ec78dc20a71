//! Scores: by minimax over the memo, for a table, and by alpha-beta, for one large position. A score
//! here is what the mover gains from now on, less what the opponent does.

use std::cmp::Reverse;

use super::{Goal, LEVEL_BYTES_FACTOR, Level, Pass, Solution, Stop};
use crate::{
    Arena, Error, Player,
    rules::Tabulate,
    shapes::{Key, key_of},
    solve::{Context, Fallible, scoring::Precision},
};

/// What alpha-beta has proved of a score. `i16::MIN` and `i16::MAX` mean that there is no such
/// bound.
#[derive(Clone, Copy)]
struct Bounds {
    least: i16,
    greatest: i16,
}

impl Bounds {
    #[inline]
    fn of(context: &Context, key: Key) -> Self {
        match context.known(key) {
            Some(fact) => Self { least: (fact >> 16) as i16, greatest: fact as i16 },
            None => Self { least: i16::MIN, greatest: i16::MAX },
        }
    }

    /// A bound that shows on which side of the target the score is, if it has one.
    #[inline]
    fn against(self, target: i64) -> Option<i64> {
        let least = Some(self.least).filter(|&it| it > i16::MIN && i64::from(it) >= target);
        let greatest = Some(self.greatest).filter(|&it| it < i16::MAX && i64::from(it) < target);
        least.or(greatest).map(i64::from)
    }

    /// Adds a bound, which is a lower one if it reaches `target`, and packs both for the table. It
    /// fails if the bound does not fit in 16 bits.
    #[inline]
    fn with(mut self, bound: i64, target: i64) -> Result<u32, Error> {
        let own = if bound >= target { &mut self.least } else { &mut self.greatest };
        *own = bound.try_into().map_err(|_| Error::LargeScore)?;
        Ok(u32::from(self.least as u16) << 16 | u32::from(self.greatest as u16))
    }
}

/// One move of a sum that alpha-beta has yet to search.
struct Candidate {
    gain: i64,
    /// The place of the part that it is made in, and its place among that part's options.
    part: usize,
    option: usize,
    /// The key of the sum that it leaves.
    key: Key,
}

impl<R: Tabulate> Pass<R> {
    /// The score of a sum, from those of all its options.
    #[inline(never)]
    pub(super) fn by_minimax(
        &mut self,
        arena: &mut Arena,
        sum: &[R::Position],
        mover: Player,
        level: &mut Level<R>,
    ) -> Result<Solution, Stop> {
        let Level { listed, addresses, parts, .. } = level;
        let next = self.turn(mover.opponent());
        let mut best = None;
        for (place, part) in sum.iter().enumerate().filter(|&(at, it)| !sum[..at].contains(it)) {
            let count = self.rules.list(part, mover, listed)?;
            arena.spend(1 + count)?;
            addresses.clear();
            self.rules.addresses(listed, true, addresses)?;
            self.memos[next as usize].prefetch(&addresses.words);
            self.waiting_bytes += LEVEL_BYTES_FACTOR * self.rules.bytes(listed);
            for option in 0..count {
                let known = self.known_option(addresses.of_option(option), next, Goal::Score);
                let solution = match known {
                    Some(solution) if sum.len() == 1 => solution,
                    _ => {
                        parts.clear();
                        parts.extend(sum[..place].iter().chain(&sum[place + 1..]).cloned());
                        self.rules.parts_of(listed, option, parts);
                        self.of_sum(arena, parts, next, Goal::Score)?
                    }
                };
                best = best.max(Some(self.rules.gain(listed, option) - solution.score()));
            }
        }
        Ok(Solution::of_score(best.unwrap_or(0))?)
    }

    /// The score of a sum by alpha-beta. `salt` keeps its keys apart from all others in the table.
    pub fn by_alpha_beta(
        &mut self,
        context: &mut Context,
        sum: &[R::Position],
        mover: Player,
        precision: Precision,
        salt: Key,
    ) -> Fallible<i64> {
        let mut parts = Vec::new();
        for position in sum {
            self.rules.split(position, true, &mut parts)?;
        }
        let mover = self.turn(mover);
        let salts = Player::BOTH.map(|mover| key_of(&("scoring", salt, mover as usize)));
        let key = parts.iter().fold(0, |key: Key, part| key.wrapping_add(self.key_of_part(part)));
        let mut bound = |target| self.bound(context, &parts, key, mover, target, &salts);
        if let Precision::Against(target) = precision {
            return bound(target);
        }
        // Each search asks only whether the score reaches a target, which cuts off the most.
        let mut least = None;
        let mut greatest = None;
        loop {
            let target = match (least, greatest) {
                (Some(least), Some(greatest)) if least == greatest => return Ok(least),
                (Some(least), Some(greatest)) => least + (greatest - least + 1) / 2,
                (Some(least), None) => least + 1 + least / 2,
                (None, Some(greatest)) => greatest + greatest / 2,
                (None, None) => 0,
            };
            match bound(target)? {
                found if found >= target => least = Some(found),
                found => greatest = Some(found),
            }
        }
    }

    fn key_of_part(&mut self, part: &R::Position) -> Key {
        self.find_address(part);
        self.memos[0].key_at(&self.address.words)
    }

    /// A null-window search. It returns a lower bound if the score reaches the target, and
    /// otherwise an upper bound. The bound is on the same side of the target as the score.
    fn bound(
        &mut self,
        context: &mut Context,
        sum: &[R::Position],
        key: Key,
        mover: Player,
        target: i64,
        salts: &[Key; 2],
    ) -> Fallible<i64> {
        let entry = key.wrapping_add(salts[mover as usize]);
        let known = Bounds::of(context, entry);
        if let Some(bound) = known.against(target) {
            return Ok(bound);
        }
        let began = context.nodes();
        let mut levels =
            Vec::from_iter(sum.iter().map(|_| self.spare_levels.pop().unwrap_or_default()));
        let bound = context.descend(|context| {
            let candidates = self.candidates(context, sum, key, mover, &mut levels, salts)?;
            self.bound_by_moves(context, sum, (candidates, &mut levels), mover, target, salts)
        });
        self.spare_levels.append(&mut levels);
        let bound = bound?;
        context.remember(entry, known.with(bound, target)?, began);
        Ok(bound)
    }

    /// Lists the options of each part in a level of its own, and returns them with the greatest gains first.
    fn candidates(
        &mut self,
        context: &mut Context,
        sum: &[R::Position],
        key: Key,
        mover: Player,
        levels: &mut [Box<Level<R>>],
        salts: &[Key; 2],
    ) -> Fallible<Vec<Candidate>> {
        let salt = salts[self.turn(mover.opponent()) as usize];
        let mut candidates = Vec::new();
        for (part, (position, level)) in sum.iter().zip(levels).enumerate() {
            let rest =
                if sum.len() == 1 { 0 } else { key.wrapping_sub(self.key_of_part(position)) };
            let count = self.rules.list(position, mover, &mut level.listed)?;
            context.count_options(count)?;
            level.addresses.clear();
            self.rules.addresses(&mut level.listed, true, &mut level.addresses)?;
            let memo = &self.memos[0];
            candidates.reserve(count);
            for option in 0..count {
                let addresses = level.addresses.of_option(option).chunks(memo.address_words());
                let key =
                    addresses.fold(rest, |key, address| key.wrapping_add(memo.key_at(address)));
                context.prefetch(key.wrapping_add(salt));
                candidates.push(Candidate {
                    gain: self.rules.gain(&level.listed, option),
                    part,
                    option,
                    key,
                });
            }
        }
        candidates.sort_by_key(|candidate| Reverse(candidate.gain));
        Ok(candidates)
    }

    fn bound_by_moves(
        &mut self,
        context: &mut Context,
        sum: &[R::Position],
        (candidates, levels): (Vec<Candidate>, &mut [Box<Level<R>>]),
        mover: Player,
        target: i64,
        salts: &[Key; 2],
    ) -> Fallible<i64> {
        let next = self.turn(mover.opponent());
        // A move reaches the target just if the opponent's score then falls short of this.
        let reply_target = |candidate: &Candidate| candidate.gain - target + 1;
        for candidate in &candidates {
            let known = Bounds::of(context, candidate.key.wrapping_add(salts[next as usize]));
            if let Some(reply) = known.against(reply_target(candidate))
                && candidate.gain - reply >= target
            {
                return Ok(candidate.gain - reply);
            }
        }
        let mut best = None;
        for candidate @ &Candidate { gain, part, option, key } in &candidates {
            let known = Bounds::of(context, key.wrapping_add(salts[next as usize]));
            let reply = match known.against(reply_target(candidate)) {
                Some(reply) => reply,
                None => {
                    let Level { listed, parts, .. } = &mut *levels[part];
                    parts.clear();
                    parts.extend(sum[..part].iter().chain(&sum[part + 1..]).cloned());
                    self.rules.parts_of(listed, option, parts);
                    self.bound(context, parts, key, next, reply_target(candidate), salts)?
                }
            };
            best = best.max(Some(gain - reply));
            if gain - reply >= target {
                break;
            }
        }
        Ok(best.unwrap_or(0))
    }
}
