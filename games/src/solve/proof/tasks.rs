//! Choosing which nodes to work on. The chances here are guesses, and affect only how much work is
//! wasted.

use super::{Finding, Node, Proof, Step, child};

/// A node is worked on if the chance that it is needed is at least this.
const LIKELY: f64 = 0.85;
/// While that gives fewer than [`FEW_TASKS`], this chance is enough.
const POSSIBLE: f64 = 0.3;
const FEW_TASKS: usize = 4;

/// A node that nothing is known of, and the chance that it will have to be settled.
struct Candidate {
    node: Node,
    need: f64,
}

/// The chance that the move at a place in the order wins, given that all before it have failed.
fn chance_to_win(place: u32) -> f64 {
    let rank = f64::from(place) + 1.0;
    0.4 / (rank * rank.sqrt())
}

fn odds(chance: f64) -> f64 {
    chance / (1.0 - chance).max(1e-9)
}

impl Proof {
    /// The nodes to work on side by side, most needed first. A complete proof has none.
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

    /// Lists the candidates at or below a node. Returns the factor by which all that is known of
    /// the node raises the odds that its mover loses.
    fn survey(&self, node: Vec<Step>, need: f64, candidates: &mut Vec<Candidate>) -> f64 {
        let Some(steps) = self.steps_from(&node) else {
            candidates.push(Candidate { node: Node(node), need });
            return 1.0;
        };
        // These are the chance that every move so far fails, and what that was with nothing known.
        let mut all_fail = 1.0;
        let mut beforehand = 1.0;
        for (place, step) in (0..).zip(steps) {
            let child = child(&node, step);
            let chance = chance_to_win(place);
            beforehand *= 1.0 - chance;
            match self.findings.get(&child) {
                Some(Finding::Wins) => continue,
                // This happens only at a goal, whose earlier moves must still be settled.
                Some(Finding::Loses) => break,
                _ => {}
            }
            let evidence = self.survey(child, need * all_fail, candidates);
            all_fail /= 1.0 + odds(chance) * evidence;
            if node == [Step::Grundy] {
                break;
            }
        }
        odds(all_fail) / odds(beforehand)
    }
}
