//! One thread's part in the work on hard rows, as a leader or as a helper.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use super::{
    Fact, HardRow,
    facts::MOST_IN_A_MESSAGE,
    messages::{Id, LedRow, News, NodeId, Order, Question, Reply, Report, Task},
};
use crate::{
    Arena, Error, Fault, FaultClass,
    clock::processor_time,
    shapes::Key,
    solve::{
        Context, Fallible, Library, Sum,
        winner::{SharedTable, Table, random_id},
    },
    watch::{self, Listener},
};

/// A row is hard if it takes longer than this.
const FIRST_TRY: Duration = Duration::from_millis(50);
/// A helper looks for other work when it has helped for this long and its task ends.
const LONGEST_STAY: Duration = Duration::from_secs(2);
/// The interval between reports while the hub cannot be reached.
const RETRY_INTERVAL: Duration = Duration::from_millis(400);
/// A thread that has no task reports this many times in an interval.
const IDLE_REPORTS: u32 = 8;
/// No fact has this level of work, so none is reported while it is the least.
const NO_FACTS: u8 = u8::MAX;

/// A thread's way to the [hub](super::Hub). A simulation replaces its clock too.
pub trait HubLink {
    /// Returns `None` if the hub cannot be reached just now.
    fn exchange(&self, report: Report) -> Option<Reply>;

    /// The processor time that the thread has had, when the engine has taken this many steps on it.
    fn effort(&self, _steps: u64) -> Duration {
        processor_time()
    }

    fn wait(&self, time: Duration) {
        std::thread::sleep(time);
    }
}

/// What the thread does when the engine consults it as a [`Listener`], every few thousand steps.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Nothing,
    /// It ends the first try at this effort, and the row is then begun again as a hard one. The
    /// effort is `None` until the engine first consults it.
    FirstTry(Option<Duration>),
    /// It reports from time to time, about this task or as a leader that works alone.
    Reporting(Option<NodeId>),
    /// It makes the engine stop.
    Stopping,
}

/// What follows a task.
enum Next {
    Report(News),
    Obey(Order),
}

/// One thread's state as a leader or a helper.
pub struct Team {
    link: Box<dyn HubLink>,
    id: Id,
    table: Arc<SharedTable>,
    phase: Cell<Phase>,
    row: RefCell<Option<LedRow>>,
    question: RefCell<Option<Question>>,
    /// Whether the leader has met a fault in a task, and so asks no more questions about its row.
    is_alone: Cell<bool>,
    /// The order that stopped the engine.
    order: Cell<Option<Order>>,
    /// How long to work between reports.
    interval: Cell<Duration>,
    /// The least level of work at which a fact is reported.
    least_work: Cell<u8>,
    /// The facts for the next report.
    facts: RefCell<Vec<Fact>>,
    /// The engine's steps so far, from which a simulation tells the time.
    steps: Cell<u64>,
    /// The nodes of the thread's searches so far.
    nodes: Cell<u64>,
    /// What `nodes` was when they were last taken.
    nodes_reported: Cell<u64>,
    /// The effort at the last report.
    effort_reported: Cell<Duration>,
}

impl Listener for Team {
    fn should_stop(&self, steps: u64) -> bool {
        self.steps.set(self.steps.get() + steps);
        let effort = self.effort();
        match self.phase.get() {
            Phase::FirstTry(None) => self.phase.set(Phase::FirstTry(Some(effort + FIRST_TRY))),
            Phase::FirstTry(Some(end)) if effort >= end => self.phase.set(Phase::Stopping),
            Phase::Reporting(task)
                if effort >= self.effort_reported.get() + self.interval.get() =>
            {
                let order = self.report(task.map_or(News::Idle, News::Working), false);
                if task.is_some() && !matches!(order, None | Some(Order::GoOn)) {
                    self.order.set(order);
                    self.phase.set(Phase::Stopping);
                }
            }
            _ => {}
        }
        self.phase.get() == Phase::Stopping
    }
}

/// Tells the hub that a row has ended, however it did.
struct EndOfRow<'a>(&'a Team);

impl Drop for EndOfRow<'_> {
    fn drop(&mut self) {
        self.0.leave(News::Idle);
        self.0.row.take();
    }
}

impl Team {
    pub(in crate::solve) fn new(link: Box<dyn HubLink>, table: Arc<SharedTable>) -> Self {
        Self {
            link,
            id: random_id(),
            table,
            phase: Cell::new(Phase::Nothing),
            row: RefCell::default(),
            question: RefCell::default(),
            is_alone: Cell::new(false),
            order: Cell::default(),
            interval: Cell::default(),
            least_work: Cell::new(NO_FACTS),
            facts: RefCell::default(),
            steps: Cell::default(),
            nodes: Cell::default(),
            nodes_reported: Cell::default(),
            effort_reported: Cell::default(),
        }
    }

    fn effort(&self) -> Duration {
        self.link.effort(self.steps.get())
    }

    pub(in crate::solve) fn set_nodes(&self, nodes: u64) {
        self.nodes.set(nodes);
    }

    /// Returns how many nodes have not been reported yet, and counts them as reported.
    pub(in crate::solve) fn take_nodes(&self) -> u64 {
        self.nodes.get() - self.nodes_reported.replace(self.nodes.get())
    }

    /// Keeps a new entry of the table for the next report, if it was costly enough.
    #[inline]
    pub(in crate::solve) fn offer(&self, key: Key, fact: u32, work: u8) {
        if work >= self.least_work.get() && self.facts.borrow().len() < MOST_IN_A_MESSAGE {
            self.facts.borrow_mut().push(Fact::new(key, fact, work));
        }
    }

    /// Returns the hub's order, or `None` if it cannot be reached.
    fn report(&self, news: News, is_leaving: bool) -> Option<Order> {
        let row = self.row.borrow().clone();
        let nodes = if row.is_some() { self.take_nodes() } else { 0 };
        let effort = self.effort();
        let reply = self.link.exchange(Report {
            thread: self.id,
            table: self.table.id(),
            row,
            question: self.question.borrow().clone(),
            news,
            is_leaving,
            nodes,
            effort: effort.saturating_sub(self.effort_reported.replace(effort)),
            facts: self.facts.take(),
        });
        self.interval.set(reply.as_ref().map_or(RETRY_INTERVAL, |reply| reply.interval));
        let Reply { order, facts, least_work, helpers_effort, .. } = reply?;
        self.least_work.set(least_work);
        watch::spend(helpers_effort);
        let mut table = Table::new(Arc::clone(&self.table));
        table.refresh();
        facts.iter().for_each(|fact| table.prefetch(fact.key()));
        facts.iter().for_each(|fact| table.import(fact.key(), fact.value, fact.work));
        Some(order)
    }

    fn leave(&self, news: News) {
        self.question.take();
        self.report(news, true);
        self.least_work.set(NO_FACTS);
        self.phase.set(Phase::Nothing);
    }

    /// Waits for a part of the interval, and says how long that was.
    fn pause(&self) -> Duration {
        let time = self.interval.get() / IDLE_REPORTS;
        self.link.wait(time);
        time
    }

    /// Solves a row. If that takes more than a moment, it is begun again with this thread as the leader
    /// of the `row`. The table still has what the first try proved.
    #[inline]
    pub fn solve_row<T>(
        self: &Rc<Self>,
        arena: &mut Arena,
        row: impl FnOnce() -> HardRow,
        mut solve: impl FnMut(&mut Arena) -> Fallible<T>,
    ) -> Fallible<T> {
        watch::with_listener(self.clone(), || {
            self.phase.set(Phase::FirstTry(None));
            let answer = solve(arena);
            let was_told_to_stop = self.phase.replace(Phase::Nothing) == Phase::Stopping;
            let is_hard = was_told_to_stop && is_stopped(&answer);
            if !is_hard {
                return answer;
            }
            self.begin_row(row());
            let _end = EndOfRow(self);
            let answer = solve(arena);
            // The row's costly entries must not crowd out those of later rows.
            self.table.begin_era();
            answer
        })
    }

    #[cold]
    fn begin_row(&self, row: HardRow) {
        *self.row.borrow_mut() = Some(LedRow { row, leader: self.id, name: watch::row_name() });
        self.is_alone.set(false);
        self.effort_reported.set(self.effort());
        self.report(News::Idle, false);
        self.phase.set(Phase::Reporting(None));
    }

    /// Whether the thread is leading a hard row.
    pub(in crate::solve) fn is_leading(&self) -> bool {
        self.row.borrow().as_ref().is_some_and(|led| led.leader == self.id)
    }

    /// Answers a question about the leader's row, whose sum is given, with any helpers that come.
    /// Returns `None` if the leader must search alone.
    pub(super) fn ask(
        &self,
        context: &mut Context,
        sum: &Sum,
        question: Question,
    ) -> Fallible<Option<bool>> {
        if self.is_alone.get() {
            return Ok(None);
        }
        *self.question.borrow_mut() = Some(question);
        let answer = self.work_until_answered(context, sum);
        self.question.take();
        self.phase.set(Phase::Reporting(None));
        match answer {
            // A search on one thread may never come to the position that has the fault.
            Err(fault) if fault.class() == FaultClass::Input => {
                self.is_alone.set(true);
                Ok(None)
            }
            answer => answer.map(Some),
        }
    }

    /// While the hub cannot be reached, the leader finishes any task that it has and then keeps
    /// asking. It sets no limit on that: a worker whose coordinator stays away ends the whole
    /// process.
    fn work_until_answered(&self, context: &mut Context, sum: &Sum) -> Fallible<bool> {
        let mut next = Next::Report(News::Idle);
        loop {
            watch::check()?;
            let order = match next {
                Next::Report(news) => self.report(news, false),
                Next::Obey(order) => Some(order),
            };
            next = match order {
                Some(Order::Answer(wins)) => return Ok(wins),
                Some(Order::Work(task)) => self.work(context, sum, &task)?,
                _ => {
                    self.pause();
                    Next::Report(News::Idle)
                }
            };
        }
    }

    /// Helps with other threads' rows for a while, or until none needs it. `sum_of` makes a row's sum.
    pub fn help(
        self: &Rc<Self>,
        arena: &mut Arena,
        library: &mut Library,
        mut sum_of: impl FnMut(&mut Arena, &mut Library, &HardRow) -> Fallible<Sum>,
    ) {
        self.effort_reported.set(self.effort());
        let mut end = self.effort() + LONGEST_STAY;
        let mut next = Next::Report(News::Idle);
        let last_news = loop {
            let order = match next {
                // Once its stay is over, a helper leaves when it is idle or has solved its task.
                Next::Report(news @ (News::Idle | News::Solved { .. })) if self.effort() >= end => {
                    break news;
                }
                Next::Report(news) => self.report(news, false),
                Next::Obey(order) => Some(order),
            };
            let task = match order {
                Some(Order::Work(task)) => task,
                None | Some(Order::Leave) => break News::Idle,
                Some(_) => {
                    // Waiting takes no processor time, but it counts towards the stay.
                    end = end.saturating_sub(self.pause());
                    next = Next::Report(News::Idle);
                    continue;
                }
            };
            let last_row = self.row.replace(Some(task.row.clone()));
            if last_row.is_none_or(|last| last.row != task.row.row) {
                library.make_room_for_search(arena);
            }
            let worked = watch::with_listener(self.clone(), || {
                arena.with_room(|arena| {
                    self.phase.set(Phase::Nothing);
                    let sum = sum_of(arena, library, &task.row.row)?;
                    self.work(&mut library.context(arena), &sum, &task)
                })
            });
            next = worked.unwrap_or(Next::Report(News::Failed(task.node)));
        };
        self.leave(last_news);
    }

    /// Searches a task until it is solved, or the hub has another order.
    fn work(&self, context: &mut Context, sum: &Sum, task: &Task) -> Fallible<Next> {
        let node = task.node;
        context.review();
        if let Some(fact) = context.known(node.key) {
            return Ok(Next::Report(News::Solved { node, wins: fact != 0 }));
        }
        let began = context.nodes();
        self.phase.set(Phase::Reporting(Some(node)));
        let turn = task.turn(context, sum);
        let found = turn.clone().and_then(|turn| turn.sum.wins(context, turn.mover));
        self.phase.set(Phase::Nothing);
        let next = match self.order.take().filter(|_| is_stopped(&found)) {
            None => {
                let wins = found?;
                context.remember(node.key, wins.into(), began);
                Next::Report(News::Solved { node, wins })
            }
            Some(Order::Split) => {
                let turn = turn.or_else(|_| task.turn(context, sum))?;
                let expansions = turn.split(context, node, task.is_in_row_order)?;
                if expansions.is_empty() {
                    return Err("the position cannot be split".to_owned().into());
                }
                Next::Report(News::Split(expansions))
            }
            Some(order) => Next::Obey(order),
        };
        context.review();
        Ok(next)
    }
}

/// Whether a result is what the engine gives when it has been made to stop.
fn is_stopped<T>(result: &Result<T, Fault>) -> bool {
    result.as_ref().is_err_and(|fault| fault.engine_error() == Some(Error::OutOfTime))
}
