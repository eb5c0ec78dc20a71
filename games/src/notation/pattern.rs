//! Positions with repeats and numbers in them, such as `(xo)^n` and `$(n - 1)x3`.

use super::{number::Number, tree::NodeId};
use crate::Fault;

/// A position may have at most this many characters, once it is written out.
const LONGEST: usize = 100_000;

/// Tells whether a text may have repeats or numbers to write out. If not, it is a plain position.
pub fn may_be_pattern(text: &str) -> bool {
    text.contains(")^") || text.contains('$')
}

/// A part of a pattern. Its nodes are numbers, which are found when the pattern is written out.
#[derive(Clone, Debug)]
pub(super) enum Piece {
    Text(String),
    Number(NodeId),
    /// Begins a group, whose `End` is the piece at `end`.
    Repeat {
        count: NodeId,
        end: usize,
    },
    End,
}

#[derive(Clone, Debug)]
pub(super) struct Pattern {
    pub pieces: Vec<Piece>,
    /// The ruleset wants this between repeats.
    pub separator: &'static str,
    /// Says what is wrong with a part that looks like a pattern but was kept as text. A script may
    /// accept such text, so this is reported only if the rules refuse it.
    pub deferred_error: Option<String>,
}

impl Pattern {
    pub fn numbers(&self) -> impl Iterator<Item = NodeId> {
        self.pieces.iter().filter_map(|piece| match *piece {
            Piece::Number(number) | Piece::Repeat { count: number, .. } => Some(number),
            Piece::Text(_) | Piece::End => None,
        })
    }

    /// Writes the pattern out in full. `evaluate` gives the number that each node stands for.
    pub fn write(
        &self,
        mut evaluate: impl FnMut(NodeId) -> Result<Number, Fault>,
    ) -> Result<String, Fault> {
        let mut text = String::new();
        // This has, for each open group, where it starts in the text and how often it is repeated.
        let mut groups: Vec<(usize, usize)> = Vec::new();
        let mut index = 0;
        while let Some(piece) = self.pieces.get(index) {
            match *piece {
                Piece::Text(ref part) => text.push_str(part),
                Piece::Number(number) => text.push_str(&whole(evaluate(number)?)?.to_string()),
                Piece::Repeat { count, end } => {
                    let count = whole(evaluate(count)?)?;
                    let count = usize::try_from(count)
                        .map_err(|_| format!("a group cannot be repeated {count} times"))?;
                    text.push_str(self.separator);
                    match count {
                        0 => index = end,
                        _ => groups.push((text.len(), count)),
                    }
                }
                Piece::End => {
                    let (start, count) = groups.pop().expect("every group was begun");
                    text.push_str(self.separator);
                    let group = text.split_off(start);
                    if count.saturating_mul(group.len()).saturating_add(start) > LONGEST {
                        return Err(
                            format!("it would be more than {LONGEST} characters long").into()
                        );
                    }
                    text.push_str(&group.repeat(count));
                }
            }
            index += 1;
        }
        if self.pieces.iter().any(|piece| matches!(piece, Piece::End)) {
            // Rows repeat as `(..|)^n` or `(|..)^n`, which leaves one bar over.
            return Ok(text.trim_matches('|').to_owned());
        }
        Ok(text)
    }

    /// Adds the likely cause to the error with which the rules refused the written text.
    pub fn explain(&self, refusal: Fault) -> Fault {
        match &self.deferred_error {
            Some(deferred_error) => format!("{deferred_error} (as it stands: {refusal})").into(),
            None => refusal,
        }
    }
}

fn whole(number: Number) -> Result<i64, String> {
    let refusal = || format!("a position takes whole numbers, not {number}; `floor` rounds down");
    number.as_integer().ok_or_else(refusal)
}
