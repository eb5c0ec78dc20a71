//! What threads and the hub say to each other. None of it is stored.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Fact, line::Line};
use crate::shapes::Key;

/// Each thread, and each table, has a random number of its own.
pub(super) type Id = u64;

/// A row that has turned out to be hard.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HardRow {
    /// Rows that have the same scope can use each other's facts.
    pub scope: Key,
    /// The name of the sweep's step that the row belongs to.
    pub step: String,
    /// Whatever a helper needs in order to make the row's sum.
    pub recipe: Vec<u8>,
}

/// A hard row that one thread leads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct LedRow {
    pub row: HardRow,
    pub leader: Id,
    /// What the leader's [watch](crate::watch) calls it.
    pub name: String,
}

/// Whether the mover wins at the end of a line of play.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Question {
    pub line: Line,
    /// The [key](super::line::Turn::key) of the line's end.
    pub key: Key,
    /// Whether to try its moves in the order that decides which winning move a row shows.
    pub is_in_row_order: bool,
    /// What progress calls it, as in `Left starts`.
    pub title: String,
}

/// A node of a proof: a position with its mover, so many moves after the question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct NodeId {
    pub key: Key,
    pub depth: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Task {
    pub row: LedRow,
    pub node: NodeId,
    pub line: Line,
    pub is_in_row_order: bool,
}

/// The moves at a node, in the order to try them.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Expansion {
    pub node: NodeId,
    /// The moves are those of the sum after a [simplification](super::line::Action) with this size,
    /// if any.
    pub small_size: Option<u32>,
    pub moves: Vec<Move>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Move {
    /// The key of the turn that it leads to.
    pub key: Key,
    /// Whether the opponent then wins, if that can be seen at once.
    pub is_refuted: Option<bool>,
    /// What it leaves. Only the first moves of a question have this.
    pub text: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum News {
    /// The thread has no task.
    Idle,
    Working(NodeId),
    Solved {
        node: NodeId,
        wins: bool,
    },
    /// The first expansion is of the task, and each other is of the first open move in the one before.
    Split(Vec<Expansion>),
    /// A helper has met a fault, which the leader will meet for itself if the node is needed.
    Failed(NodeId),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    pub(super) thread: Id,
    pub(super) table: Id,
    /// The row that the thread leads, or last helped with.
    pub(super) row: Option<LedRow>,
    /// What a leader wants to know now.
    pub(super) question: Option<Question>,
    pub(super) news: News,
    /// Whether the thread is done with the row, and wants no other task.
    pub(super) is_leaving: bool,
    /// The positions that it has looked at since its last report.
    pub(super) nodes: u64,
    /// The processor time that it has had since then.
    pub(super) effort: Duration,
    /// The costly facts that it has proved since then.
    pub(super) facts: Vec<Fact>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Order {
    /// The thread is to drop any task that it has, and take this one.
    Work(Box<Task>),
    GoOn,
    Split,
    /// There is no task for the thread just now.
    Wait,
    /// This is the answer to the leader's question.
    Answer(bool),
    /// No row needs help.
    Leave,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reply {
    pub(super) order: Order,
    /// How long to work before the next report.
    pub(super) interval: Duration,
    /// The facts that the thread's table has not been sent yet.
    pub(super) facts: Vec<Fact>,
    /// The least level of work at which a fact is worth reporting.
    pub(super) least_work: u8,
    /// The processor time that helpers have spent on the leader's row since its last report.
    pub(super) helpers_effort: Duration,
}

impl Report {
    /// The scope of the row that it is about, if there is one.
    pub fn scope(&self) -> Option<Key> {
        self.row.as_ref().map(|led| led.row.scope)
    }

    pub fn fact_count(&self) -> usize {
        self.facts.len()
    }
}

impl Reply {
    pub fn fact_count(&self) -> usize {
        self.facts.len()
    }
}
