//! What a unit reports besides its rows: which rows it left unsolved, and the values that it found.

use anyhow::{Context, Result};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

/// The rows that were left without a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unsolved {
    pub rows: u64,
    /// The shortest `time_limit` that one of them passed, in milliseconds.
    pub least_time: Option<u64>,
    /// The smallest memory limit of a thread that one of them passed, in bytes.
    pub least_memory: Option<u64>,
    /// Whether one met a bug, which another build may not have.
    pub bug: bool,
}

impl Unsolved {
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    pub fn add(&mut self, other: Self) {
        let least = |a: Option<u64>, b: Option<u64>| a.into_iter().chain(b).min();
        self.rows = self.rows.saturating_add(other.rows);
        self.least_time = least(self.least_time, other.least_time);
        self.least_memory = least(self.least_memory, other.least_memory);
        self.bug |= other.bug;
    }
}

/// Checksums that let two attempts at a unit be compared even if they solved different rows. Row
/// `i` goes to lane `i % 256`. A lane combines the hashes of its rows' values, and is `None` if any
/// of its rows is unsolved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checks(Vec<Option<u64>>);

impl Checks {
    const LANES: u64 = 256;

    /// Adds the next row, whose number is `row`. `hash` is the hash of its value, or `None` if it
    /// is unsolved.
    pub fn add(&mut self, row: u64, hash: Option<u64>) {
        let Some(lane) = self.0.get_mut((row % Self::LANES) as usize) else {
            self.0.push(hash);
            return;
        };
        *lane = lane.zip(hash).map(|(sum, hash)| sum.rotate_left(1).wrapping_add(hash));
    }

    fn agree(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(a, b)| a.is_none() || b.is_none() || a == b)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notes {
    pub unsolved: Unsolved,
    /// These are present only if the unit ran under a `time_limit`.
    pub checks: Option<Checks>,
    /// Whether its records depend on how far it got in the time that it had. Two attempts at such a
    /// unit may rightly differ, so they are not compared.
    #[serde(rename = "is_progress", default, skip_serializing_if = "std::ops::Not::not")]
    pub depends_on_timing: bool,
    /// Lines for the coordinator to log when the result is committed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub news: Vec<String>,
    /// For a unit of a `solve` step, the nodes that it searched and has not yet reported. The
    /// coordinator adds them to the step's count, and clears this before it stores the notes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nodes: Option<u64>,
    /// Data for later units. The coordinator stores it without reading it.
    #[serde(skip)]
    pub body: Bytes,
}

impl Notes {
    /// Whether the two attempts agree on every row that both solved, as far as their checks can
    /// tell.
    pub fn agree(&self, other: &Self) -> bool {
        match (&self.checks, &other.checks) {
            (Some(ours), Some(theirs)) => ours.agree(theirs),
            _ => true,
        }
    }

    /// Encodes the notes as a line of JSON followed by the body. Empty notes take no bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        if *self == Self::default() {
            return Ok(Vec::new());
        }
        let mut bytes = serde_json::to_vec(self)?;
        bytes.push(b'\n');
        bytes.extend_from_slice(&self.body);
        Ok(bytes)
    }

    pub fn from_bytes(bytes: Bytes) -> Result<Self> {
        if bytes.is_empty() {
            return Ok(Self::default());
        }
        let end = bytes.iter().position(|&byte| byte == b'\n').context("notes are cut short")?;
        Ok(Self { body: bytes.slice(end + 1..), ..serde_json::from_slice(&bytes[..end])? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attempt(hashes: [Option<u64>; 3]) -> Notes {
        let mut checks = Checks::default();
        (0..).zip(hashes).for_each(|(row, hash)| checks.add(row, hash));
        Notes { checks: Some(checks), body: Bytes::from_static(b"a\nb"), ..Notes::default() }
    }

    #[test]
    fn attempts_agree_unless_a_row_has_two_values() {
        let first = attempt([Some(1), Some(2), None]);
        assert!(first.agree(&attempt([Some(1), None, Some(3)])));
        assert!(!first.agree(&attempt([Some(9), None, Some(3)])));
        assert_eq!(Notes::from_bytes(first.to_bytes().unwrap().into()).unwrap(), first);
    }
}
