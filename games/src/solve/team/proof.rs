//! The top of one question's proof, as a graph of keys, and the choice of which leaf to search next.
//!
//! A search on one thread tries a move only when all before it have failed. Any other work may turn
//! out to be wasted, so each leaf gets a *need*: the chance that such a search would reach it. A
//! *survey* works the needs out by Bayes' rule.
//!
//! At each node, either the mover loses or some move is the first to win. Each case has a weight:
//!
//! - A loss weighs the node's `prior_odds`.
//! - An open move weighs the [chance](FirstMoveRate::chance) of its place in the order, times the
//!   `evidence` of the node that it leads to. A move that has been refuted weighs nothing.
//!
//! A move is reached unless an earlier one wins. So its need is its parent's, times the share of
//! the weight that the earlier moves do not have.

use hashbrown::HashMap;

use super::{
    Fact,
    line::{Action, Line},
    messages::{Expansion, Id, NodeId, Question},
};
use crate::{shapes::Key, solve::winner::work_level};

/// The odds that the mover loses the question itself. Odds of 1 to 2 are a chance of one in three.
const ROOT_ODDS: f64 = 0.5;
/// Odds and evidence are kept within these bounds, so that none is zero or infinite.
const LEAST_ODDS: f64 = 1e-12;
const GREATEST_ODDS: f64 = 1e12;
/// By this factor, a thread prefers the leaves whose parents were split by a thread that shares its
/// transposition table.
const HOME_ADVANTAGE: f64 = 1.1;

#[derive(Default)]
struct Node {
    /// Whether the mover wins, once that is known.
    wins: Option<bool>,
    /// The keys of its moves in order. There are none unless it has been split.
    moves: Vec<Key>,
    /// How its sum was simplified before they were listed.
    small_size: Option<u32>,
    /// The thread whose task it is.
    holder: Option<Id>,
    /// The table of the thread that split its parent. That is the likeliest to have entries for it.
    home: Id,
    /// Whether a helper has failed on it, so that it is left to the leader.
    is_for_leader: bool,
    /// How many positions the searches of it have looked at.
    work: u64,
    /// The parent through which it is most needed.
    parent: Key,
    need: f64,
    /// The odds that its mover loses, if it is needed and before its moves are looked at.
    prior_odds: f64,
    /// The factor by which the results of its moves raise those odds.
    evidence: f64,
    /// The number of the last walk over the graph that reached it.
    last_walk: u64,
}

/// How often a node that was won has been won by the first of its moves.
#[derive(Clone, Copy)]
pub(super) struct FirstMoveRate {
    wins_by_first: f64,
    wins: f64,
}

impl Default for FirstMoveRate {
    /// The rate starts at three in four, and that guess counts as much as eight real wins.
    fn default() -> Self {
        Self { wins_by_first: 6.0, wins: 8.0 }
    }
}

impl FirstMoveRate {
    /// The chance that, in a position that is won, the first move to win has this place.
    fn chance(self, place: usize) -> f64 {
        let first = self.wins_by_first / self.wins;
        // The later places share the rest as 1/2, 1/6, 1/12 and so on.
        if place == 0 { first } else { (1.0 - first) / (place * (place + 1)) as f64 }
    }
}

pub(super) struct Proof {
    pub question: Question,
    nodes: HashMap<NodeId, Node>,
    /// The node that each thread is working on.
    tasks: HashMap<Id, NodeId>,
    /// The leaves that were free at the last survey, the most needed first.
    leaves: Vec<NodeId>,
    /// What each of the question's moves leaves, with its key.
    first_moves: Vec<(Key, String)>,
    pub first_move_rate: FirstMoveRate,
    /// How many walks over the graph have begun. A survey makes two.
    walks: u64,
    /// Whether it has changed since the last survey.
    pub has_changed: bool,
}

fn child(parent: NodeId, key: Key) -> NodeId {
    NodeId { key, depth: parent.depth + 1 }
}

impl Node {
    fn is_free_leaf(&self) -> bool {
        self.wins.is_none() && self.moves.is_empty() && self.holder.is_none()
    }
}

impl Proof {
    pub fn new(question: Question, first_move_rate: FirstMoveRate) -> Self {
        let root = NodeId { key: question.key, depth: 0 };
        Self {
            question,
            nodes: HashMap::from([(root, Node { need: 1.0, ..Node::default() })]),
            tasks: HashMap::new(),
            leaves: vec![root],
            first_moves: Vec::new(),
            first_move_rate,
            walks: 0,
            has_changed: false,
        }
    }

    fn root(&self) -> NodeId {
        NodeId { key: self.question.key, depth: 0 }
    }

    fn node(&mut self, id: NodeId) -> &mut Node {
        self.nodes.get_mut(&id).expect("an open node's children are in the graph")
    }

    pub fn answer(&self) -> Option<bool> {
        self.nodes[&self.root()].wins
    }

    /// What each first move leaves, and whether it wins if that is known.
    pub fn first_moves(&self) -> impl Iterator<Item = (&str, Option<bool>)> {
        self.first_moves.iter().map(|(key, text)| {
            let reply_wins = self.nodes.get(&child(self.root(), *key)).and_then(|node| node.wins);
            (text.as_str(), reply_wins.map(|wins| !wins))
        })
    }

    pub fn count_work(&mut self, thread: Id, nodes: u64) {
        if let Some(node) = self.tasks.get(&thread).and_then(|id| self.nodes.get_mut(id)) {
            node.work += nodes;
        }
    }

    /// The need of the node that a thread is working on, or `None` if that is no longer its task.
    pub fn need_of_task(&self, thread: Id, id: NodeId) -> Option<f64> {
        let node = self.nodes.get(&id)?;
        (node.holder == Some(thread) && node.wins.is_none()).then_some(node.need)
    }

    /// Takes back a thread's task, if it has one.
    pub fn release(&mut self, thread: Id) {
        if let Some(node) = self.tasks.remove(&thread).and_then(|id| self.nodes.get_mut(&id)) {
            node.holder.take_if(|holder| *holder == thread);
            self.has_changed = true;
        }
    }

    pub fn settle(&mut self, id: NodeId, wins: bool) {
        if let Some(node) = self.nodes.get_mut(&id) {
            node.wins = Some(wins);
            self.has_changed = true;
        }
    }

    pub fn keep_for_leader(&mut self, id: NodeId) {
        self.nodes.entry(id).and_modify(|node| node.is_for_leader = true);
    }

    /// Adds the moves of some nodes, and returns the leaf with which their thread should go on.
    pub fn expand(&mut self, expansions: Vec<Expansion>, home: Id) -> Option<NodeId> {
        let mut first_open = None;
        for Expansion { node: parent, small_size, moves } in expansions {
            let node = self.nodes.get_mut(&parent).filter(|node| node.is_free_leaf())?;
            node.moves = moves.iter().map(|it| it.key).collect();
            node.small_size = small_size;
            let need = node.need;
            self.has_changed = true;
            first_open =
                moves.iter().find(|it| it.is_refuted.is_none()).map(|it| child(parent, it.key));
            for found in moves {
                let new = Node { parent: parent.key, home, need, ..Node::default() };
                let node = self.nodes.entry(child(parent, found.key)).or_insert(new);
                node.wins = node.wins.or(found.is_refuted);
                self.first_moves.extend(found.text.map(|text| (found.key, text)));
            }
        }
        first_open
    }

    /// The free leaves and their needs, the most needed first.
    pub fn free_leaves(&self, is_leader: bool) -> impl Iterator<Item = (NodeId, f64)> {
        self.leaves.iter().filter_map(move |id| {
            let node = &self.nodes[id];
            (node.is_free_leaf() && (is_leader || !node.is_for_leader)).then_some((*id, node.need))
        })
    }

    /// The leaf that a thread with this table should take.
    pub fn best_leaf(&self, table: Id, is_leader: bool) -> Option<NodeId> {
        let (best, greatest_need) = self.free_leaves(is_leader).next()?;
        let close = self.free_leaves(is_leader);
        let mut close = close.take_while(|(_, need)| need * HOME_ADVANTAGE >= greatest_need);
        Some(close.find(|(id, _)| self.nodes[id].home == table).map_or(best, |(id, _)| id))
    }

    /// Gives a leaf to a thread, and returns the line that leads to it. `None` if it is not free.
    pub fn assign(&mut self, thread: Id, leaf: NodeId) -> Option<Line> {
        self.nodes.get_mut(&leaf).filter(|node| node.is_free_leaf())?.holder = Some(thread);
        self.tasks.insert(thread, leaf);
        let mut line = self.question.line.clone();
        let start = line.actions.len();
        let mut id = leaf;
        while id.depth > 0 {
            line.actions.insert(start, Action::Move(id.key));
            id = NodeId { key: self.nodes[&id].parent, depth: id.depth - 1 };
            if let Some(small_size) = self.nodes[&id].small_size {
                line.actions.insert(start, Action::Simplify(small_size));
            }
        }
        Some(line)
    }

    /// Draws all conclusions, drops the nodes that are needless, and ranks the leaves. Returns a fact
    /// for each node that its moves have settled.
    pub fn survey(&mut self) -> Vec<Fact> {
        let mut facts = Vec::new();
        self.walks += 1;
        self.weigh(self.root(), &mut facts);
        self.walks += 1;
        self.find_needs();
        self.nodes.retain(|_, node| node.last_walk == self.walks);
        self.leaves.sort_by(|a, b| self.nodes[b].need.total_cmp(&self.nodes[a].need));
        self.has_changed = false;
        facts
    }

    /// Settles a node if its moves do, and otherwise works out its evidence.
    fn weigh(&mut self, id: NodeId, facts: &mut Vec<Fact>) -> &Node {
        let walk = self.walks;
        let node = self.node(id);
        let is_weighed = std::mem::replace(&mut node.last_walk, walk) == walk;
        if is_weighed || node.wins.is_some() {
            return self.node(id);
        }
        let moves = std::mem::take(&mut node.moves);
        let mut work = node.work;
        let mut winning_place = None;
        let mut is_any_open = false;
        // These are the total weight of its moves before any was searched, and as it is now. The
        // odds of a loss have risen by the factor by which that weight has fallen.
        let mut prior_weight = 0.0;
        let mut weight = 0.0;
        for (place, &key) in moves.iter().enumerate() {
            let chance = self.first_move_rate.chance(place);
            let reply = self.weigh(child(id, key), facts);
            work = work.saturating_add(reply.work);
            prior_weight += chance;
            match reply.wins {
                Some(true) => {}
                Some(false) => winning_place = winning_place.or(Some(place)),
                None => {
                    is_any_open = true;
                    weight += chance * reply.evidence;
                }
            }
        }
        if let Some(place) = winning_place {
            self.first_move_rate.wins += 1.0;
            if place == 0 {
                self.first_move_rate.wins_by_first += 1.0;
            }
        }
        let node = self.node(id);
        if moves.is_empty() {
            node.evidence = 1.0;
        } else if winning_place.is_none() && is_any_open {
            node.evidence = (prior_weight / weight).clamp(LEAST_ODDS, GREATEST_ODDS);
            node.moves = moves;
        } else {
            node.wins = Some(winning_place.is_some());
            node.work = work;
            facts.push(Fact::new(id.key, winning_place.is_some().into(), work_level(work)));
        }
        node
    }

    /// Goes down the graph a move at a time, and lists the leaves. It marks each node that it reaches.
    fn find_needs(&mut self) {
        let walk = self.walks;
        let root = self.node(self.root());
        root.last_walk = walk;
        root.prior_odds = ROOT_ODDS;
        self.leaves.clear();
        let mut layer = vec![self.root()];
        while !layer.is_empty() {
            let mut next_layer = Vec::new();
            for id in layer {
                let node = &self.nodes[&id];
                if node.is_free_leaf() {
                    self.leaves.push(id);
                } else if node.wins.is_none() {
                    self.pass_need_on(id, &mut next_layer);
                }
            }
            layer = next_layer;
        }
    }

    /// Gives needs to an open node's children, and appends those that had not been reached.
    fn pass_need_on(&mut self, id: NodeId, reached: &mut Vec<NodeId>) {
        let walk = self.walks;
        let Node { ref moves, need, prior_odds, .. } = self.nodes[&id];
        let weight = |(place, &key): (usize, &Key)| {
            let reply = &self.nodes[&child(id, key)];
            let chance = self.first_move_rate.chance(place);
            (key, chance, if reply.wins.is_none() { chance * reply.evidence } else { 0.0 })
        };
        let weights = Vec::from_iter(moves.iter().enumerate().map(weight));
        let total = prior_odds + weights.iter().map(|(_, _, weight)| weight).sum::<f64>();
        // This is the weight of the cases in which none of the moves so far wins.
        let mut remaining = total;
        for (key, chance, weight) in weights {
            let own_need = need * remaining / total;
            remaining = (remaining - weight).max(prior_odds);
            let reply = self.node(child(id, key));
            let is_new = std::mem::replace(&mut reply.last_walk, walk) != walk;
            if is_new {
                reached.push(child(id, key));
            }
            if is_new || own_need > reply.need {
                reply.need = own_need;
                // The opponent loses there just if this move is the first to win.
                reply.prior_odds = (chance / remaining).clamp(LEAST_ODDS, GREATEST_ODDS);
                reply.parent = id.key;
            }
        }
    }
}
