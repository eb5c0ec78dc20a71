//! The one place that all the threads on hard rows report to. It has no clock, sockets or files, and it
//! never looks at a position.
//!
//! Tasks are chosen by their *need*, which a *survey* of the proof works out: see [`super::proof`].
//! A *table* is one process's transposition table, and rows with the same *scope* can use each other's facts.

use std::{collections::BTreeMap, time::Duration};

use hashbrown::{HashMap, HashSet};

use super::{
    Fact,
    facts::{FactLog, NO_TABLE},
    messages::{Id, LedRow, News, NodeId, Order, Question, Reply, Report, Task},
    proof::{FirstMoveRate, Proof},
};
use crate::{shapes::Key, solve::winner::work_level};

/// A thread reports a hundred times in the time that its row has taken so far, but within these bounds.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);
const LONGEST_INTERVAL: Duration = Duration::from_millis(100);
/// With many threads the interval is at least this long for each, so that the hub keeps up.
const INTERVAL_PER_THREAD: Duration = Duration::from_micros(250);
/// With more than a few threads, a proof is surveyed only when this long has passed for each of them.
const SURVEY_TIME_PER_THREAD: Duration = Duration::from_micros(50);
const FEW_THREADS: usize = 8;
/// A thread that has not reported for this long is taken for dead.
const LONGEST_SILENCE: Duration = Duration::from_secs(10);
/// A leader may be silent for this long, since a large table takes a while to grow. It gets only
/// [`LONGEST_SILENCE`] if another thread has begun to lead the same row.
const LONGEST_SILENCE_OF_A_LEADER: Duration = Duration::from_secs(600);
/// Helpers stay on a row for this long after a question, in case another follows.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// A task is split after this long even if nobody is idle, so that its parts' results are kept.
const LONGEST_TASK: Duration = Duration::from_secs(30);
/// No task is split further than this many moves from its question.
const GREATEST_DEPTH: u32 = 64;
/// A task is split unless each other thread on its row has a free leaf with this share of its need.
const GOOD_SHARE: f64 = 0.9;
/// A task is dropped when a free leaf has this many times its need.
const BETTER_FACTOR: f64 = 1.3;
/// The least level of work at which a fact is reported, if there is one table and if there are more.
const LEAST_WORK_ALONE: u8 = 9;
const LEAST_WORK_SHARED: u8 = 7;
/// With many threads a fact must have cost more. With one table, that is the first of these times the
/// number of threads. With several, it is the second times the threads times the tables.
const NODES_PER_THREAD: u64 = 8;
const NODES_PER_PAIR: u64 = 2;

struct Member {
    table: Id,
    /// The leader of the row that it is on.
    leader: Option<Id>,
    last_heard: Duration,
    /// The processor time that it has spent on its task.
    effort: Duration,
}

struct OpenRow {
    led: LedRow,
    began: Duration,
    /// It is `None` while the leader works alone, as between two questions.
    proof: Option<Proof>,
    last_survey: Duration,
    /// When it last had a proof.
    last_shared: Option<Duration>,
    /// It is carried from one question's proof to the next.
    first_move_rate: FirstMoveRate,
    /// The leader and its helpers.
    threads: HashSet<Id>,
    nodes: u64,
    /// The helpers' processor time that the leader has not been told of.
    helpers_effort: Duration,
}

/// How far a hard row has come.
#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    pub nodes: u64,
    pub nodes_per_second: f64,
    /// What is being asked now, as in `Left starts`. It is empty between questions.
    pub question: String,
    /// What each first move leaves, and whether it wins if that is settled.
    pub first_moves: Vec<(String, Option<bool>)>,
}

#[derive(Default)]
pub struct Hub {
    members: HashMap<Id, Member>,
    /// The rows, by their leaders.
    rows: BTreeMap<Id, OpenRow>,
    facts: HashMap<Key, FactLog>,
    /// How many members each table has.
    tables: HashMap<Id, usize>,
    /// The nodes that have been reported for each step, since they were last taken.
    nodes: BTreeMap<String, u64>,
    /// When to look for silent threads again.
    next_roll_call: Duration,
}

impl OpenRow {
    fn new(led: LedRow, now: Duration) -> Self {
        Self {
            led,
            began: now,
            proof: None,
            last_survey: now,
            last_shared: None,
            first_move_rate: FirstMoveRate::default(),
            threads: HashSet::new(),
            nodes: 0,
            helpers_effort: Duration::ZERO,
        }
    }

    fn set_question(&mut self, question: Option<Question>, now: Duration) {
        if let Some(old) = self.proof.take_if(|proof| Some(&proof.question) != question.as_ref()) {
            self.first_move_rate = old.first_move_rate;
        }
        if let Some(question) = question {
            self.proof.get_or_insert_with(|| Proof::new(question, self.first_move_rate));
            self.last_shared = Some(now);
        }
    }

    fn wants_help(&self, now: Duration) -> bool {
        self.proof.as_ref().is_some_and(|proof| proof.answer().is_none())
            || self.last_shared.is_some_and(|then| now < then + LONGEST_PAUSE)
    }

    fn survey_if_due(&mut self, now: Duration) -> Vec<Fact> {
        let threads = self.threads.len();
        let is_due = threads <= FEW_THREADS
            || now >= self.last_survey + SURVEY_TIME_PER_THREAD * threads as u32;
        let Some(proof) = self.proof.as_mut().filter(|proof| proof.has_changed && is_due) else {
            return Vec::new();
        };
        self.last_survey = now;
        proof.survey()
    }

    /// What a thread should do about the task that it has. `None` means to drop it.
    fn review(&self, thread: Id, node: NodeId, effort: Duration) -> Option<Order> {
        let proof = self.proof.as_ref()?;
        let need = proof.need_of_task(thread, node)?;
        let is_leader = thread == self.led.leader;
        if proof.free_leaves(is_leader).next().is_some_and(|(_, best)| best > need * BETTER_FACTOR)
        {
            return None;
        }
        let others = self.threads.len() - 1;
        let good_leaves = proof.free_leaves(false).take(others);
        let good_leaves = good_leaves.filter(|&(_, other)| other >= need * GOOD_SHARE).count();
        let should_split = node.depth == 0 || good_leaves < others || effort >= LONGEST_TASK;
        Some(if should_split && node.depth < GREATEST_DEPTH { Order::Split } else { Order::GoOn })
    }

    /// A new task for a thread: the `next_leaf` of its last split if that is free, or else the
    /// best.
    fn next_order(&mut self, thread: Id, table: Id, next_leaf: Option<NodeId>) -> Order {
        let Some(proof) = &mut self.proof else { return Order::Wait };
        let is_leader = thread == self.led.leader;
        proof.release(thread);
        if let Some(wins) = proof.answer() {
            return if is_leader { Order::Answer(wins) } else { Order::Wait };
        }
        for node in [next_leaf, proof.best_leaf(table, is_leader)].into_iter().flatten() {
            if let Some(line) = proof.assign(thread, node) {
                let is_in_row_order = node.depth == 0 && proof.question.is_in_row_order;
                let row = self.led.clone();
                return Order::Work(Box::new(Task { row, node, line, is_in_row_order }));
            }
        }
        Order::Wait
    }
}

impl Hub {
    /// Takes in a thread's report, and says what it should do next. `now` counts from any fixed moment.
    pub fn exchange(&mut self, report: Report, now: Duration) -> Reply {
        self.dismiss_the_silent(now);
        let Report { thread, table, row, question, news, is_leaving, nodes, effort, facts } =
            report;
        let is_leader = row.as_ref().is_some_and(|led| led.leader == thread);
        // The report that ended its last row may have been lost.
        if self.rows.get(&thread).is_some_and(|open| Some(&open.led) != row.as_ref()) {
            self.dismiss(thread);
        }
        self.register(thread, table, now).effort += effort;
        if let Some(led) = row {
            *self.nodes.entry(led.row.step.clone()).or_default() += nodes;
            let log = self.log_of(led.row.scope);
            facts.into_iter().for_each(|fact| log.add(fact, table));
            if is_leader {
                let row = self.rows.entry(thread).or_insert_with(|| OpenRow::new(led, now));
                row.set_question(question, now);
                self.put_on_row(thread, Some(thread));
            }
        }
        let mut order = None;
        let mut next_leaf = None;
        if let Some(row) = self.members[&thread].leader.and_then(|it| self.rows.get_mut(&it)) {
            row.nodes += nodes;
            if !is_leader {
                row.helpers_effort += effort;
            }
            let task = if let News::Working(node) = news { Some(node) } else { None };
            if let Some(proof) = &mut row.proof {
                proof.count_work(thread, nodes);
                next_leaf = take_news(proof, thread, table, news);
            }
            let concluded = row.survey_if_due(now);
            order = task.and_then(|node| row.review(thread, node, self.members[&thread].effort));
            let scope = row.led.row.scope;
            let log = self.log_of(scope);
            concluded.into_iter().for_each(|fact| log.add(fact, NO_TABLE));
        }
        if is_leaving {
            self.dismiss(thread);
            return self.reply(Order::Leave, thread, table, now);
        }
        let order = order.unwrap_or_else(|| self.new_order(thread, next_leaf, now));
        if matches!(order, Order::Leave) {
            self.dismiss(thread);
        }
        self.reply(order, thread, table, now)
    }

    fn register(&mut self, thread: Id, table: Id, now: Duration) -> &mut Member {
        if self.members.get(&thread).is_some_and(|member| member.table != table) {
            self.dismiss(thread);
        }
        let member = self.members.entry(thread).or_insert_with(|| {
            *self.tables.entry(table).or_default() += 1;
            Member { table, leader: None, last_heard: now, effort: Duration::ZERO }
        });
        member.last_heard = now;
        member
    }

    /// Moves a thread to the row of a leader, or to none. It gives up any task on another row.
    fn put_on_row(&mut self, thread: Id, leader: Option<Id>) {
        let Some(member) = self.members.get_mut(&thread) else { return };
        let old = std::mem::replace(&mut member.leader, leader);
        if let Some(row) = old.filter(|_| old != leader).and_then(|it| self.rows.get_mut(&it)) {
            row.threads.remove(&thread);
            row.proof.iter_mut().for_each(|proof| proof.release(thread));
        }
        if let Some(row) = leader.and_then(|leader| self.rows.get_mut(&leader)) {
            row.threads.insert(thread);
        }
    }

    /// Forgets a thread, and any row that it leads.
    fn dismiss(&mut self, thread: Id) {
        self.put_on_row(thread, None);
        for helper in self.rows.remove(&thread).into_iter().flat_map(|row| row.threads) {
            self.put_on_row(helper, None);
        }
        if let Some(member) = self.members.remove(&thread) {
            self.tables.entry(member.table).and_modify(|members| *members -= 1);
            self.tables.retain(|_, members| *members > 0);
        }
    }

    fn dismiss_the_silent(&mut self, now: Duration) {
        if now < self.next_roll_call {
            return;
        }
        self.next_roll_call = now + LONGEST_SILENCE / 10;
        let silences = self.members.iter().map(|(&id, it)| (id, now.saturating_sub(it.last_heard)));
        for (thread, silence) in Vec::from_iter(silences.filter(|it| it.1 > LONGEST_SILENCE)) {
            let is_only_leader = self.rows.get(&thread).is_some_and(|own| {
                self.rows.values().filter(|other| other.led.row == own.led.row).count() == 1
            });
            if !is_only_leader || silence > LONGEST_SILENCE_OF_A_LEADER {
                self.dismiss(thread);
            } else if let Some(proof) =
                self.rows.get_mut(&thread).and_then(|row| row.proof.as_mut())
            {
                proof.release(thread);
            }
        }
    }

    /// Finds a new task for a thread. A helper that is on no row joins the one that has fewest threads.
    fn new_order(&mut self, thread: Id, next_leaf: Option<NodeId>, now: Duration) -> Order {
        let Member { table, leader, .. } = self.members[&thread];
        let is_wanted = |leader: &Id| *leader == thread || self.rows[leader].wants_help(now);
        let least_helped = || {
            let leaders = self.rows.keys().copied().filter(is_wanted);
            leaders.min_by_key(|leader| self.rows[leader].threads.len())
        };
        let leader = leader.filter(is_wanted).or_else(least_helped);
        self.put_on_row(thread, leader);
        self.members.entry(thread).and_modify(|member| member.effort = Duration::ZERO);
        match leader.and_then(|leader| self.rows.get_mut(&leader)) {
            Some(row) => row.next_order(thread, table, next_leaf),
            None => Order::Leave,
        }
    }

    fn reply(&mut self, order: Order, thread: Id, table: Id, now: Duration) -> Reply {
        let threads = self.members.len();
        // Each fact goes to every other table, so the traffic grows as tables times threads.
        let least_work = match self.tables.len() {
            0 | 1 => LEAST_WORK_ALONE.max(work_level(NODES_PER_THREAD * threads as u64)),
            tables => LEAST_WORK_SHARED.max(work_level(NODES_PER_PAIR * (tables * threads) as u64)),
        };
        let mut reply = Reply {
            order,
            interval: SHORTEST_INTERVAL,
            facts: Vec::new(),
            least_work,
            helpers_effort: Duration::ZERO,
        };
        let leader = self.members.get(&thread).and_then(|member| member.leader);
        if let Some(row) = leader.and_then(|leader| self.rows.get_mut(&leader)) {
            let interval = (now.saturating_sub(row.began) / 100).min(LONGEST_INTERVAL);
            reply.interval =
                interval.max(SHORTEST_INTERVAL).max(INTERVAL_PER_THREAD * threads as u32);
            if leader == Some(thread) {
                reply.helpers_effort = std::mem::take(&mut row.helpers_effort);
            }
            let scope = row.led.row.scope;
            reply.facts = self.log_of(scope).news_for(table);
        }
        reply
    }

    fn log_of(&mut self, scope: Key) -> &mut FactLog {
        self.facts.entry(scope).or_insert_with(|| FactLog::new(Vec::new()))
    }

    /// Whether an idle thread should report.
    pub fn wants_help(&mut self, now: Duration) -> bool {
        self.dismiss_the_silent(now);
        self.rows.values().any(|row| row.wants_help(now))
    }

    /// The progress of each hard row, with its step and its name.
    pub fn progress(&self, now: Duration) -> impl Iterator<Item = (&str, &str, Progress)> {
        self.rows.values().map(move |row| {
            let first_moves = row.proof.iter().flat_map(Proof::first_moves);
            let seconds = now.saturating_sub(row.began).as_secs_f64().max(0.001);
            let progress = Progress {
                nodes: row.nodes,
                nodes_per_second: row.nodes as f64 / seconds,
                question: row.proof.iter().map(|proof| proof.question.title.as_str()).collect(),
                first_moves: first_moves.map(|(text, wins)| (text.to_owned(), wins)).collect(),
            };
            (row.led.row.step.as_str(), row.led.name.as_str(), progress)
        })
    }

    /// The nodes that have been reported for each step since the last call.
    pub fn take_nodes(&mut self) -> BTreeMap<String, u64> {
        std::mem::take(&mut self.nodes)
    }

    /// Starts a scope from the facts that a run has `stored`, unless it has been started.
    pub fn restore(&mut self, scope: Key, stored: impl FnOnce() -> Vec<Fact>) {
        self.facts.entry(scope).or_insert_with(|| FactLog::new(stored()));
    }

    /// All the facts of each scope that has gained some since the last call.
    pub fn take_changed_facts(&mut self) -> Vec<(Key, Vec<Fact>)> {
        let mut changed = Vec::new();
        for (&scope, log) in &mut self.facts {
            if std::mem::take(&mut log.has_changed) {
                changed.push((scope, log.all()));
            }
        }
        changed
    }
}

/// Brings a proof up to date with a thread's news. After a split, it returns the leaf to go on
/// with.
fn take_news(proof: &mut Proof, thread: Id, table: Id, news: News) -> Option<NodeId> {
    if !matches!(news, News::Working(_)) {
        proof.release(thread);
    }
    match news {
        News::Idle | News::Working(_) => {}
        News::Solved { node, wins } => proof.settle(node, wins),
        News::Failed(node) => proof.keep_for_leader(node),
        News::Split(expansions) => return proof.expand(expansions, table),
    }
    None
}
