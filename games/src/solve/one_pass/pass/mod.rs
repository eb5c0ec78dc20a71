//! The recursion of a pass, under one convention.
//!
//! Play may be far longer than the stack allows, and each level holds a list of options that *wait*
//! to be solved. When the recursion gets too deep or those take too much memory, it unwinds. The
//! position half way down becomes a *checkpoint*, and is solved first. The recursion is then begun
//! again, and finds that position in the memo.

mod pieces;
mod scores;
mod tuples;
mod winning;

use std::rc::Rc;

use hashbrown::HashMap;

use super::solution::{Goal, Solution};
use crate::{
    Arena, Error, Fault, Player,
    rules::{Addresses, Marks, Tabulate},
    shapes::Key,
    solve::{
        Convention, Fallible,
        memo::{Memo, MemoSource},
        path::{Checkpoints, explain_line, text_of_sum},
    },
    watch,
};

/// The recursion unwinds when it is this many moves deep.
const GREATEST_DEPTH: usize = 1024;
/// From this depth on, it also unwinds if the waiting options take more than
/// [`MOST_WAITING_BYTES`].
const LEAST_DEPTH: usize = 32;
const MOST_WAITING_BYTES: usize = 8 << 20;
/// A level is reckoned to take this many times the bytes of its listed options.
const LEVEL_BYTES_FACTOR: usize = 3;
/// Between checkpoints, a spare level is freed if its listed options take this many bytes.
const LARGE_LEVEL_BYTES: usize = 4 << 10;
/// `Pass::has_moves` is emptied when it has this many parts.
const REMEMBERED_PARTS: usize = 1 << 14;

/// A sum of parts, whose turn it is, and what is wanted of it.
#[derive(Clone)]
struct Question<P> {
    parts: Vec<P>,
    mover: Player,
    goal: Goal,
}

/// Why the recursion has no answer yet.
enum Stop {
    Fault(Fault),
    /// It is too deep, and each level adds its question to `Pass::unwound` as it returns.
    Deep,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Fault(error.into())
    }
}

impl From<String> for Stop {
    fn from(message: String) -> Self {
        Self::Fault(message.into())
    }
}

/// The room that one level of the recursion works in.
struct Level<R: Tabulate> {
    listed: R::Listed,
    addresses: Addresses,
    /// The Grundy values of the options so far.
    values: Vec<u32>,
    /// The weights and places of the options that the memo does not know.
    unknown: Vec<(u64, usize)>,
    parts: Vec<R::Position>,
}

impl<R: Tabulate> Default for Level<R> {
    fn default() -> Self {
        Self {
            listed: R::Listed::default(),
            addresses: Addresses::default(),
            values: Vec::new(),
            unknown: Vec::new(),
            parts: Vec::new(),
        }
    }
}

pub(super) struct Pass<R: Tabulate> {
    rules: Rc<R>,
    convention: Convention,
    is_impartial: bool,
    /// There is one memo for impartial rules, and otherwise one for each mover.
    pub memos: Vec<Memo>,
    pub has_met_sums: bool,
    /// Levels that are not in use. Each is boxed, since it is taken and put back for every position.
    spare_levels: Vec<Box<Level<R>>>,
    depth: usize,
    waiting_bytes: usize,
    /// The questions of a recursion that got too deep, the deepest first.
    unwound: Vec<Question<R::Position>>,
    marks: Marks,
    /// A buffer for the parts of the position that is asked about.
    roots: Vec<R::Position>,
    /// A buffer for one address.
    address: Addresses,
    /// Whether either player can move in a part, by its key.
    has_moves: HashMap<Key, bool>,
}

impl<R: Tabulate> Pass<R> {
    pub fn new(rules: Rc<R>, source: &MemoSource, convention: Convention) -> Self {
        let is_impartial = rules.is_impartial();
        let movers = &Player::BOTH[..if is_impartial { 1 } else { 2 }];
        let memo = |mover| source.open(&format!("{convention:?} {mover:?}"));
        Self {
            rules,
            convention,
            is_impartial,
            memos: movers.iter().map(memo).collect(),
            has_met_sums: false,
            spare_levels: Vec::new(),
            depth: 0,
            waiting_bytes: 0,
            unwound: Vec::new(),
            marks: Marks::default(),
            roots: Vec::new(),
            address: Addresses::default(),
            has_moves: HashMap::new(),
        }
    }

    /// Whether the Grundy values of parts add up to that of their sum.
    #[inline]
    fn adds_grundy_values(&self) -> bool {
        self.is_impartial && self.convention == Convention::Normal
    }

    /// Whether only those splits and symmetries may be used that keep every line of play.
    #[inline]
    fn keeps_lines(&self) -> bool {
        self.convention != Convention::Normal
    }

    /// Impartial rules are only ever asked for Left's moves.
    #[inline]
    fn turn(&self, player: Player) -> Player {
        if self.is_impartial { Player::Left } else { player }
    }

    /// The solution of a position in which the mover has no move.
    fn without_moves(&self) -> Solution {
        Solution::of_grundy((self.convention == Convention::Misere).into())
    }

    pub fn solve(
        &mut self,
        arena: &mut Arena,
        sum: &[R::Position],
        mover: Player,
        goal: Goal,
    ) -> Fallible<Solution> {
        let mut parts = std::mem::take(&mut self.roots);
        parts.clear();
        for position in sum {
            self.rules.split(position, self.keeps_lines(), &mut parts)?;
        }
        let solution = self.at_any_depth(arena, &mut parts, self.turn(mover), goal);
        self.roots = parts;
        solution
    }

    /// Solves a sum however long its play is, with checkpoints if it needs them.
    #[inline]
    fn at_any_depth(
        &mut self,
        arena: &mut Arena,
        parts: &mut Vec<R::Position>,
        mover: Player,
        goal: Goal,
    ) -> Fallible<Solution> {
        self.memos.iter_mut().for_each(Memo::refresh);
        // A panic in the rules may have left these behind.
        self.depth = 0;
        self.waiting_bytes = 0;
        self.unwound.clear();
        match self.of_sum(arena, parts, mover, goal) {
            Ok(solution) => Ok(solution),
            Err(Stop::Fault(fault)) => Err(fault),
            Err(Stop::Deep) => {
                self.by_checkpoints(arena, Question { parts: parts.clone(), mover, goal })
            }
        }
    }

    #[cold]
    fn by_checkpoints(
        &mut self,
        arena: &mut Arena,
        first: Question<R::Position>,
    ) -> Fallible<Solution> {
        let rules = Rc::clone(&self.rules);
        let mut checkpoints = Checkpoints::new(&text_of_sum(&*rules, &first.parts));
        let mut question = first;
        loop {
            let mut line = std::mem::take(&mut self.unwound);
            if !line.is_empty() {
                line.reverse();
                let half = line.len() / 2;
                let Question { parts, mover, goal } = &line[half];
                let name = format!("{} {mover:?} {goal:?}", text_of_sum(&*rules, parts));
                let waiting = std::mem::replace(&mut question, line[half].clone());
                if let Err(endless) = checkpoints.add(waiting, name, half) {
                    let steps = Vec::from_iter(line.into_iter().map(|question| question.parts));
                    return Err(explain_line(&*rules, endless, &steps)?);
                }
            }
            match self.of_sum(arena, &mut question.parts, question.mover, question.goal) {
                Ok(solution) => match checkpoints.take() {
                    Some(waiting) => question = waiting,
                    None => break Ok(solution),
                },
                Err(Stop::Fault(fault)) => break Err(fault),
                Err(Stop::Deep) => {}
            }
            self.spare_levels.retain(|level| rules.bytes(&level.listed) < LARGE_LEVEL_BYTES);
        }
    }

    #[inline]
    fn of_sum(
        &mut self,
        arena: &mut Arena,
        parts: &mut Vec<R::Position>,
        mover: Player,
        goal: Goal,
    ) -> Result<Solution, Stop> {
        if let [part] = &parts[..] {
            return self.of_part(arena, part, mover, goal);
        }
        self.has_met_sums |= parts.len() > 1;
        if !self.adds_grundy_values() {
            return self.of_whole_sum(arena, parts, mover, goal);
        }
        let mut value = 0;
        for part in parts.iter() {
            let solution = self.of_part(arena, part, mover, Goal::Grundy)?;
            value ^= solution.grundy().expect("a pass finds what it is asked for");
        }
        Ok(Solution::of_grundy(value))
    }

    /// Leaves a part's address in `self.address`.
    #[inline]
    fn find_address(&mut self, part: &R::Position) {
        self.address.clear();
        self.rules.address(part, &mut self.address);
    }

    #[inline]
    fn of_part(
        &mut self,
        arena: &mut Arena,
        part: &R::Position,
        mover: Player,
        goal: Goal,
    ) -> Result<Solution, Stop> {
        self.find_address(part);
        let code = self.memos[mover as usize].get(&self.address.words);
        if let Some(solution) = Solution::from_code(code, goal) {
            return Ok(solution);
        }
        let address = smallvec::SmallVec::<[u64; 4]>::from_slice(&self.address.words);
        let solution = self.one_move_deeper(arena, std::slice::from_ref(part), mover, goal)?;
        self.memos[mover as usize].set(arena, &address, solution.0)?;
        Ok(solution)
    }

    /// The solution of a sum whose parts cannot be solved apart.
    fn of_whole_sum(
        &mut self,
        arena: &mut Arena,
        parts: &mut Vec<R::Position>,
        mover: Player,
        goal: Goal,
    ) -> Result<Solution, Stop> {
        // Parts in which nobody can move would only make equal sums look different.
        let mut key: Key = 0;
        for place in (0..parts.len()).rev() {
            self.find_address(&parts[place]);
            let own = self.memos[0].key_at(&self.address.words);
            if self.has_moves(&parts[place], own)? {
                key = key.wrapping_add(own);
            } else {
                parts.swap_remove(place);
            }
        }
        match &parts[..] {
            [] => return Ok(self.without_moves()),
            [part] => return self.of_part(arena, part, mover, goal),
            _ => {}
        }
        let code = self.memos[mover as usize].get_by_key(key);
        if let Some(solution) = Solution::from_code(code, goal) {
            return Ok(solution);
        }
        let solution = self.one_move_deeper(arena, parts, mover, goal)?;
        self.memos[mover as usize].set_by_key(arena, key, solution.0)?;
        Ok(solution)
    }

    fn has_moves(&mut self, part: &R::Position, key: Key) -> Result<bool, String> {
        if let Some(&known) = self.has_moves.get(&key) {
            return Ok(known);
        }
        let listed = &mut R::Listed::default();
        let has_moves = self.rules.list(part, Player::Left, listed)? > 0
            || (!self.is_impartial && self.rules.list(part, Player::Right, listed)? > 0);
        if self.has_moves.len() == REMEMBERED_PARTS {
            self.has_moves.clear();
        }
        self.has_moves.insert(key, has_moves);
        Ok(has_moves)
    }

    /// Finds the solution of one part or a whole sum from its options.
    #[inline]
    fn one_move_deeper(
        &mut self,
        arena: &mut Arena,
        parts: &[R::Position],
        mover: Player,
        goal: Goal,
    ) -> Result<Solution, Stop> {
        if self.depth >= GREATEST_DEPTH
            || (self.depth >= LEAST_DEPTH && self.waiting_bytes > MOST_WAITING_BYTES)
        {
            return Err(Stop::Deep);
        }
        watch::count_subposition();
        let mut level = self.spare_levels.pop().unwrap_or_default();
        let waiting_bytes = self.waiting_bytes;
        self.depth += 1;
        let solution = match parts {
            _ if goal == Goal::Score => {
                arena.descend(|arena| self.by_minimax(arena, parts, mover, &mut level))
            }
            [part] => self.by_options(arena, part, mover, goal, &mut level),
            _ => {
                arena.descend(|arena| self.by_options_of_sum(arena, parts, mover, goal, &mut level))
            }
        };
        self.depth -= 1;
        self.waiting_bytes = waiting_bytes;
        self.spare_levels.push(level);
        if let Err(Stop::Deep) = solution {
            self.unwound.push(Question { parts: parts.to_vec(), mover, goal });
        }
        solution
    }

    #[inline]
    fn by_options(
        &mut self,
        arena: &mut Arena,
        part: &R::Position,
        mover: Player,
        goal: Goal,
        level: &mut Level<R>,
    ) -> Result<Solution, Stop> {
        let count = self.rules.list(part, mover, &mut level.listed)?;
        arena.spend(1 + count)?;
        if count == 0 {
            return Ok(self.without_moves());
        }
        let next = self.turn(mover.opponent());
        if let Some(tuples) = self.rules.as_tuples(&mut level.listed) {
            self.marks.clear();
            self.memos[next as usize].each_in_array(tuples, |code| self.marks.add(code));
            if let Some(solution) = self.marks.solution(goal) {
                return Ok(solution);
            }
        }
        arena.descend(|arena| self.by_each_option(arena, next, goal, level))
    }

    /// What the memo knows of an option, if that is enough for the goal.
    #[inline(always)]
    fn known_option(&self, addresses: &[u64], next: Player, goal: Goal) -> Option<Solution> {
        let memo = &self.memos[next as usize];
        if addresses.len() == memo.address_words() {
            return Solution::from_code(memo.get(addresses), goal);
        }
        if !self.adds_grundy_values() {
            return None;
        }
        let mut value = 0;
        for address in addresses.chunks(memo.address_words()) {
            value ^= Solution(memo.get(address)).grundy()?;
        }
        Some(Solution::of_grundy(value))
    }

    /// Looks all the listed options up, and then solves the unknown ones, smallest first.
    #[inline(never)]
    fn by_each_option(
        &mut self,
        arena: &mut Arena,
        next: Player,
        goal: Goal,
        level: &mut Level<R>,
    ) -> Result<Solution, Stop> {
        let Level { listed, addresses, values, unknown, parts } = level;
        addresses.clear();
        values.clear();
        unknown.clear();
        self.rules.addresses(listed, self.keeps_lines(), addresses)?;
        self.memos[next as usize].prefetch(&addresses.words);
        for option in 0..addresses.ends.len() {
            match self.known_option(addresses.of_option(option), next, goal) {
                Some(solution) if goal == Goal::Outcome && !solution.wins() => {
                    return Ok(Solution::WON);
                }
                Some(solution) => values.extend(solution.grundy()),
                None => unknown.push((self.rules.weight(listed, option), option)),
            }
        }
        unknown.sort_unstable();
        self.waiting_bytes += LEVEL_BYTES_FACTOR * self.rules.bytes(listed);
        for &(_, option) in unknown.iter() {
            let solution = match self.known_option(addresses.of_option(option), next, goal) {
                Some(solution) => solution,
                None => {
                    parts.clear();
                    self.rules.parts_of(listed, option, parts);
                    self.of_sum(arena, parts, next, goal)?
                }
            };
            if goal == Goal::Outcome && !solution.wins() {
                return Ok(Solution::WON);
            }
            values.extend(solution.grundy());
        }
        Ok(self.after_all_options(values, goal))
    }

    /// The solution of a position that has options, of which none has settled its outcome.
    #[inline]
    fn after_all_options(&mut self, values: &mut [u32], goal: Goal) -> Solution {
        if goal == Goal::Outcome {
            Solution::LOST
        } else {
            Solution::of_grundy(self.marks.mex_of(values))
        }
    }

    fn by_options_of_sum(
        &mut self,
        arena: &mut Arena,
        sum: &[R::Position],
        mover: Player,
        goal: Goal,
        level: &mut Level<R>,
    ) -> Result<Solution, Stop> {
        let Level { listed, addresses, values, parts, .. } = level;
        let next = self.turn(mover.opponent());
        let mut has_options = false;
        values.clear();
        for (place, part) in sum.iter().enumerate().filter(|&(at, it)| !sum[..at].contains(it)) {
            let count = self.rules.list(part, mover, listed)?;
            arena.spend(1 + count)?;
            has_options |= count > 0;
            addresses.clear();
            self.rules.addresses(listed, self.keeps_lines(), addresses)?;
            for option in 0..count {
                parts.clear();
                parts.extend(sum[..place].iter().chain(&sum[place + 1..]).cloned());
                self.rules.parts_of(listed, option, parts);
                let solution = self.of_sum(arena, parts, next, goal)?;
                if goal == Goal::Outcome && !solution.wins() {
                    return Ok(Solution::WON);
                }
                values.extend(solution.grundy());
            }
        }
        Ok(if has_options { self.after_all_options(values, goal) } else { self.without_moves() })
    }

    /// Leaves a position's address in `self.address`, and says whether it has one. It has none if it
    /// is the sum of several parts.
    #[inline]
    fn find_own_address(&mut self, position: &R::Position) -> Result<bool, String> {
        self.roots.clear();
        self.address.clear();
        self.rules.split(position, self.keeps_lines(), &mut self.roots)?;
        let [part] = &self.roots[..] else { return Ok(false) };
        self.rules.address(part, &mut self.address);
        Ok(true)
    }
}
