//! The top of a search, as plain data: so that many machines can share it, and it can be stored.
//!
//! A [`Node`] is a line of play. A [`Proof`] says which nodes are worth working on now, and takes
//! in what that work finds. Who finds what may vary, but each finding is true of the sum alone.

use std::collections::BTreeMap;

use super::{
    play::Found,
    sum::{Start, Sum},
};
use crate::{Arena, Error, Outcome, Player};

/// A search that ends within so many steps is not worth cutting up.
const FEW_STEPS: u64 = 20_000;
/// How many moves below its node a task keeps account of.
const TASK_DEPTH: u32 = 2;

/// A node is worked on if it is likely to be needed; and while there are few of those, if it may be.
const LIKELY: f64 = 0.85;
const POSSIBLE: f64 = 0.3;
const FEW_TASKS: usize = 4;

/// The first step of a node is a goal: these two ask about a player's start, in [`Player::BOTH`].
const STARTS: [u32; 2] = [0, 1];
/// This one's children are the sum beside a heap of 0, 1, 2 and so on.
const GRUNDY: u32 = 2;

/// A goal, and then the place of each move among the [moves](Sum::moves).
pub type Node = Vec<u32>;

/// What is to be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wanted {
    pub outcome: bool,
    /// They tell the outcome too.
    pub moves: bool,
    pub grundy: bool,
}

/// What is known of the player who is to move at a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Finding {
    Loses,
    Wins,
    /// By this move, and by no earlier one.
    WinsBy(u32),
    /// A goal that does not apply, or that another answers.
    Needless,
    /// Not settled yet. It has this many moves.
    Open(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    wanted: Wanted,
    findings: BTreeMap<Node, Finding>,
}

/// Each is there if it was wanted, and applies.
pub struct Answers {
    pub outcome: Option<Outcome>,
    /// A winning move for Left, and for Right. Which one depends on the sum alone.
    pub moves: [Option<Sum>; 2],
    pub grundy: Option<u32>,
}

fn child(node: &[u32], place: u32) -> Node {
    [node, &[place]].concat()
}

/// Keeping account.
impl Proof {
    pub fn new(wanted: Wanted) -> Self {
        Self { wanted, findings: BTreeMap::new() }
    }

    /// As much of it as a task needs, to [work](Self::work) on.
    pub fn for_task(&self) -> Self {
        let mut part = Self::new(self.wanted);
        let left = vec![Player::Left as u32];
        if self.is_settled(&left) {
            part.findings.extend(self.get(&left).map(|finding| (left, finding)));
        }
        part
    }

    /// Its findings. Stored runs depend on this layout.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut words = Vec::new();
        for (node, finding) in &self.findings {
            words.extend(match *finding {
                Finding::Loses => [0, 0],
                Finding::Wins => [1, 0],
                Finding::WinsBy(place) => [2, place],
                Finding::Needless => [3, 0],
                Finding::Open(moves) => [4, moves],
            });
            words.push(node.len() as u32);
            words.extend(node);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    /// Takes in the findings of another proof of the same sum.
    pub fn add_bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let words = Vec::from_iter(bytes.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)));
        let mut rest = &words[..];
        while let [kind, number, length, more @ ..] = rest {
            let finding = match kind {
                0 => Finding::Loses,
                1 => Finding::Wins,
                2 => Finding::WinsBy(*number),
                3 => Finding::Needless,
                4 => Finding::Open(*number),
                _ => return Err(Error::BadForm),
            };
            let (node, after) = more.split_at_checked(*length as usize).ok_or(Error::BadForm)?;
            self.add(node, finding);
            rest = after;
        }
        Ok(())
    }

    fn get(&self, node: &[u32]) -> Option<Finding> {
        self.findings.get(node).copied()
    }

    fn is_settled(&self, node: &[u32]) -> bool {
        !matches!(self.get(node), None | Some(Finding::Open(_)))
    }

    /// Whether it matters which of a node's moves is the first to win.
    fn is_ordered(&self, node: &[u32]) -> bool {
        node == [GRUNDY] || (node.len() == 1 && self.wanted.moves)
    }

    /// Takes in a finding with all that follows from it, and drops what it makes needless.
    fn add(&mut self, node: &[u32], finding: Finding) {
        if (1..=node.len()).any(|length| self.is_settled(&node[..length])) {
            return;
        }
        self.findings.insert(node.to_vec(), finding);
        if let Finding::Open(_) = finding {
            return self.review(node);
        }
        let below = self.findings.extract_if(child(node, 0)..=child(node, u32::MAX), |_, _| true);
        below.for_each(drop);
        if let Some((_, parent)) = node.split_last() {
            self.review(parent);
        }
    }

    /// Settles an open node, if its children do.
    fn review(&mut self, node: &[u32]) {
        let Some(Finding::Open(moves)) = self.get(node) else { return };
        let mut all_fail = true;
        for place in 0..moves {
            match self.get(&child(node, place)) {
                Some(Finding::Wins) => {}
                Some(Finding::Loses) if all_fail => return self.add(node, self.win(node, place)),
                Some(Finding::Loses) => return self.add(node, Finding::Wins),
                _ if self.is_ordered(node) => return,
                _ => all_fail = false,
            }
        }
        if all_fail {
            self.add(node, Finding::Loses);
        }
    }

    fn win(&self, node: &[u32], place: u32) -> Finding {
        if self.is_ordered(node) { Finding::WinsBy(place) } else { Finding::Wins }
    }

    pub fn is_complete(&self) -> bool {
        self.open_goals().is_empty()
    }

    fn open_goals(&self) -> Vec<u32> {
        let starts = STARTS.into_iter().filter(|_| self.wanted.outcome || self.wanted.moves);
        let mut goals = Vec::from_iter(starts.filter(|&goal| !self.is_settled(&[goal])));
        // The Grundy value starts from the same search as the outcome.
        if goals.is_empty() && self.wanted.grundy && !self.is_settled(&[GRUNDY]) {
            goals.push(GRUNDY);
        }
        goals
    }
}

/// A node that nothing is known of, and the chance that it will have to be settled.
struct Candidate {
    node: Node,
    need: f64,
}

/// The chance that the move at a place wins, given that all before it have failed.
fn chance_to_win(place: u32) -> f64 {
    let rank = f64::from(place) + 1.0;
    0.4 / (rank * rank.sqrt())
}

/// Choosing what to work on. The chances are guesses, and affect only how much work is wasted.
impl Proof {
    /// The nodes to work on side by side, most needed first. There are none once it is complete.
    pub fn tasks(&self) -> Vec<Node> {
        let mut candidates = Vec::new();
        for goal in self.open_goals() {
            self.survey(vec![goal], 1.0, &mut candidates);
        }
        candidates.sort_by(|a, b| b.need.total_cmp(&a.need));
        let needed = candidates.partition_point(|candidate| candidate.need >= LIKELY);
        let worthwhile = candidates.partition_point(|candidate| candidate.need >= POSSIBLE);
        candidates.truncate(needed.max(worthwhile.min(FEW_TASKS)));
        candidates.into_iter().map(|candidate| candidate.node).collect()
    }

    /// Lists the candidates at or below a node. Returns the factor by which all that is known of it
    /// raises the odds that its mover loses.
    fn survey(&self, node: Node, need: f64, candidates: &mut Vec<Candidate>) -> f64 {
        let Some(Finding::Open(moves)) = self.get(&node) else {
            candidates.push(Candidate { node, need });
            return 1.0;
        };
        // The chance that every move so far fails: as it now stands, and with nothing known.
        let (mut all_fail, mut beforehand) = (1.0, 1.0);
        for place in 0..moves {
            let (child, chance) = (child(&node, place), chance_to_win(place));
            beforehand *= 1.0 - chance;
            match self.get(&child) {
                Some(Finding::Wins) => continue,
                // Only at a goal, whose earlier moves must still be settled.
                Some(Finding::Loses) => break,
                _ => {}
            }
            let evidence = self.survey(child, need * all_fail, candidates);
            all_fail /= 1.0 + odds(chance) * evidence;
            if node == [GRUNDY] {
                break;
            }
        }
        odds(all_fail) / odds(beforehand)
    }
}

fn odds(chance: f64) -> f64 {
    chance / (1.0 - chance).max(1e-9)
}

/// Searching.
impl Proof {
    /// Settles a node. If it is stopped, it keeps what it had found near that node.
    pub fn work(&mut self, arena: &mut Arena, sum: &Sum, node: &[u32]) -> Found<()> {
        let (mut position, mut mover) = (sum.clone(), Player::Left);
        match node {
            [GRUNDY] => return self.work_on_grundy(arena, sum),
            [1] if sum.is_symmetric()? => {
                self.add(node, Finding::Needless);
                return Ok(());
            }
            [1, ..] => mover = Player::Right,
            _ => {}
        }
        for (length, &place) in node.iter().enumerate().skip(1) {
            if node[..length] == [GRUNDY] {
                position = sum.with_heap(arena, place)?;
                continue;
            }
            // What this thread has proved elsewhere may now settle the line higher up.
            if length > 1
                && let Some(wins) = arena.within_steps(0, |arena| position.wins(arena, mover))?
            {
                self.add(&node[..length], if wins { Finding::Wins } else { Finding::Loses });
                return Ok(());
            }
            let moves = moves_at(arena, &node[..length], &position, mover)?;
            let option = moves.into_iter().nth(place as usize);
            position = option.ok_or("the rules gave other moves before".to_owned())?;
            mover = mover.opponent();
        }
        self.explore(arena, node, &position, mover, TASK_DEPTH)
    }

    fn work_on_grundy(&mut self, arena: &mut Arena, sum: &Sum) -> Found<()> {
        let finding = match arena.within_steps(FEW_STEPS, |arena| sum.grundy(arena))? {
            Some(Some(grundy)) => Finding::WinsBy(grundy),
            Some(None) => Finding::Needless,
            None => Finding::Open(u32::MAX),
        };
        self.add(&[GRUNDY], finding);
        match self.get(&[Player::Left as u32]) {
            Some(Finding::Loses) => self.add(&[GRUNDY, 0], Finding::Loses),
            Some(Finding::Wins | Finding::WinsBy(_)) => self.add(&[GRUNDY, 0], Finding::Wins),
            _ => {}
        }
        Ok(())
    }

    fn explore(
        &mut self,
        arena: &mut Arena,
        node: &[u32],
        position: &Sum,
        mover: Player,
        depth: u32,
    ) -> Found<()> {
        let steps = if depth == 0 { u64::MAX } else { FEW_STEPS };
        let finding = match arena.within_steps(steps, |arena| position.wins(arena, mover))? {
            Some(false) => Finding::Loses,
            Some(true) if !self.is_ordered(node) => Finding::Wins,
            _ => return self.explore_moves(arena, node, position, mover, depth),
        };
        self.add(node, finding);
        Ok(())
    }

    fn explore_moves(
        &mut self,
        arena: &mut Arena,
        node: &[u32],
        position: &Sum,
        mover: Player,
        depth: u32,
    ) -> Found<()> {
        let moves = moves_at(arena, node, position, mover)?;
        if moves.is_empty() {
            let wins = position.wins(arena, mover)?;
            self.add(node, if wins { Finding::Wins } else { Finding::Loses });
        }
        self.add(node, Finding::Open(moves.len() as u32));
        for (place, option) in (0..).zip(&moves) {
            if !matches!(self.get(node), Some(Finding::Open(_))) {
                break;
            }
            self.explore(arena, &child(node, place), option, mover.opponent(), depth - 1)?;
        }
        Ok(())
    }

    /// The answers, with a search for whatever this lacks.
    pub fn answers(&self, arena: &mut Arena, sum: &Sum) -> Found<Answers> {
        let mut answers = Answers { outcome: None, moves: [None, None], grundy: None };
        if self.wanted.moves || self.wanted.outcome {
            let left = self.start(arena, sum, Player::Left)?;
            let mirrored = if sum.is_symmetric()? { sum.mirror(arena, &left)? } else { None };
            let right = match mirrored {
                Some(right) => right,
                None => self.start(arena, sum, Player::Right)?,
            };
            answers.outcome = Some(Outcome::from_first_player_wins([left.wins, right.wins]));
            answers.moves = [left.option, right.option];
        }
        if self.wanted.grundy {
            answers.grundy = match self.get(&[GRUNDY]) {
                Some(Finding::WinsBy(grundy)) => Some(grundy),
                _ => sum.grundy(arena)?,
            };
        }
        Ok(answers)
    }

    fn start(&self, arena: &mut Arena, sum: &Sum, mover: Player) -> Found<Start> {
        Ok(match self.get(&[mover as u32]) {
            Some(Finding::Loses) => Start { wins: false, option: None },
            Some(Finding::Wins) => Start { wins: true, option: None },
            Some(Finding::WinsBy(place)) => {
                let option = sum.moves(arena, mover)?.into_iter().nth(place as usize);
                Start { wins: true, option }
            }
            _ if self.wanted.moves => sum.start(arena, mover)?,
            _ => Start { wins: sum.wins(arena, mover)?, option: None },
        })
    }
}

/// Beside a heap that is tried for the Grundy value, every smaller heap has failed already.
fn moves_at(arena: &mut Arena, node: &[u32], position: &Sum, mover: Player) -> Found<Vec<Sum>> {
    let &[GRUNDY, heap] = node else { return position.moves(arena, mover) };
    let moves = position.without_last_term().moves(arena, mover)?;
    moves.iter().map(|option| Ok(option.with_heap(arena, heap)?)).collect()
}

impl Sum {
    pub fn solve(&self, arena: &mut Arena, wanted: Wanted) -> Found<Answers> {
        Proof::new(wanted).answers(arena, self)
    }
}
