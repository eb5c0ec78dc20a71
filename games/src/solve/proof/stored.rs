//! Proofs and their nodes as bytes, which runs store.
//!
//! The bytes begin with [`LAYOUT`]. Release 0.1 wrote none, and named a move by its place in an
//! order that tuning may change. Such bytes are skipped, and what they held is proved again.

use super::{Finding, Node, Proof, Step};
use crate::Error;

const LAYOUT: &[u8] = b"named";

impl Node {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = LAYOUT.to_vec();
        write_steps(&self.0, &mut bytes);
        bytes
    }

    /// Returns `None` if the bytes are in another layout.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        read_steps(&mut bytes.strip_prefix(LAYOUT)?).map(Self)
    }
}

impl Proof {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = LAYOUT.to_vec();
        for (node, finding) in &self.findings {
            let (tag, moves) = match finding {
                Finding::Loses => (0, &[][..]),
                Finding::Wins => (1, &[][..]),
                Finding::WinsBy(step) => (2, std::slice::from_ref(step)),
                Finding::Needless => (3, &[][..]),
                Finding::Open(moves) => (4, &moves[..]),
            };
            bytes.push(tag);
            write_steps(node, &mut bytes);
            write_steps(moves, &mut bytes);
        }
        bytes
    }

    /// Takes in the findings of another proof of the same sum. If they are in another layout it
    /// takes none, and returns `false`.
    pub fn add_bytes(&mut self, bytes: &[u8]) -> Result<bool, Error> {
        let Some(mut rest) = bytes.strip_prefix(LAYOUT) else { return Ok(false) };
        while !rest.is_empty() {
            let (node, finding) = read_finding(&mut rest).ok_or(Error::BadForm)?;
            self.add(&node, finding);
        }
        Ok(true)
    }
}

fn write_steps(steps: &[Step], bytes: &mut Vec<u8>) {
    bytes.extend((steps.len() as u32).to_le_bytes());
    for &step in steps {
        let (tag, number) = match step {
            Step::LeftStarts => (0, 0),
            Step::RightStarts => (1, 0),
            Step::Grundy => (2, 0),
            Step::Heap(size) => (3, size.into()),
            Step::Move(name) => (4, name),
        };
        bytes.push(tag);
        bytes.extend(number.to_le_bytes());
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

fn read_steps(bytes: &mut &[u8]) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    for _ in 0..u32::from_le_bytes(take(bytes)?) {
        let [tag] = take(bytes)?;
        let number = u128::from_le_bytes(take(bytes)?);
        steps.push(match tag {
            0 => Step::LeftStarts,
            1 => Step::RightStarts,
            2 => Step::Grundy,
            3 => Step::Heap(number.try_into().ok()?),
            4 => Step::Move(number),
            _ => return None,
        });
    }
    Some(steps)
}

fn read_finding(bytes: &mut &[u8]) -> Option<(Vec<Step>, Finding)> {
    let [tag] = take(bytes)?;
    let node = read_steps(bytes)?;
    let moves = read_steps(bytes)?;
    let finding = match tag {
        0 => Finding::Loses,
        1 => Finding::Wins,
        2 => Finding::WinsBy(*moves.first()?),
        3 => Finding::Needless,
        4 => Finding::Open(moves),
        _ => return None,
    };
    Some((node, finding))
}
