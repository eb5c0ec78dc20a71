//! Lists of numbers, written as `3 5 2`: rows, whose order matters, and heaps, which are kept
//! largest first.

use smallvec::smallvec;

use super::{GREATEST_NUMBER, Layout, Packed, key_of_words};
use crate::{
    Dice,
    shapes::{
        All, AnyCensus, Bounds, Enumerate, Key, Sketch,
        census::Mapped,
        counters::{self, Row, Rows},
        partitions::{Multisets, Partitions},
        sequence::{self, MAX_LENGTH},
    },
};

pub(super) enum Lists {
    Rows { is_reversible: bool },
    Heaps,
}

pub(super) fn parse_numbers(text: &str) -> Result<Packed, String> {
    let mut numbers = Packed::new();
    for number in counters::parse_numbers(text, "3 5") {
        match number? {
            Some(number) if number <= GREATEST_NUMBER => numbers.push(number),
            _ => return Err(format!("a number in a position is at most {GREATEST_NUMBER}")),
        }
    }
    if numbers.len() > MAX_LENGTH {
        return Err(format!("a position has at most {MAX_LENGTH} numbers"));
    }
    Ok(numbers)
}

pub(super) fn write_numbers(numbers: &[u64]) -> String {
    counters::write_numbers(numbers.iter().copied())
}

pub(super) fn sum_of(numbers: &[u64]) -> u64 {
    numbers.iter().copied().fold(0, u64::saturating_add)
}

pub(super) fn sketch_numbers(numbers: &[u64]) -> Sketch {
    counters::sketch_heaps(numbers.iter().copied())
}

/// Picks a number that is within two of this one or, one time in four, any that is no larger.
pub(super) fn similar_number(number: u64, dice: &mut Dice) -> u64 {
    if dice.one_in(4) {
        return dice.below(number as usize + 1) as u64;
    }
    (number + dice.below(5) as u64).saturating_sub(2).min(GREATEST_NUMBER)
}

fn reversed(row: &[u64]) -> Packed {
    row.iter().rev().copied().collect()
}

/// The outline of a partition's Young diagram, with a 0 for each step across and a 1 for each step
/// up, or `None` if that takes more than a word. It is quicker to hash than the parts are.
#[inline]
fn outline(heaps: &[u64]) -> Option<u64> {
    let fits = heaps.first().is_none_or(|&largest| largest + heaps.len() as u64 <= 64);
    let steps = heaps.iter().rev().enumerate();
    fits.then(|| {
        steps.fold(0, |outline, (below, &heap)| {
            outline | 1 << ((heap as u32).wrapping_add(below as u32) & 63)
        })
    })
}

impl Lists {
    /// The position that a list of numbers stands for.
    fn position(&self, numbers: impl Into<Packed>) -> Packed {
        let mut numbers = numbers.into();
        if let Self::Heaps = self {
            numbers.retain(|heap| *heap > 0);
            numbers.sort_unstable_by(|a, b| b.cmp(a));
        }
        numbers
    }

    /// Whether the list may be reversed, and its reversal comes earlier in dictionary order.
    #[inline]
    fn reversal_is_less(&self, list: &[u64]) -> bool {
        matches!(self, Self::Rows { is_reversible: true }) && list.iter().rev().lt(list)
    }
}

impl Layout for Lists {
    fn parse(&self, text: &str) -> Result<Packed, String> {
        Ok(self.position(parse_numbers(text)?))
    }

    fn write(&self, list: &[u64]) -> String {
        match self {
            Self::Heaps if list.is_empty() => "0".to_owned(),
            _ => write_numbers(list),
        }
    }

    fn size(&self, list: &[u64]) -> u64 {
        match self {
            Self::Rows { .. } => list.len() as u64,
            Self::Heaps => sum_of(list),
        }
    }

    fn sketch(&self, list: &[u64]) -> Sketch {
        sketch_numbers(list)
    }

    fn normal_form(&self, list: &[u64]) -> Packed {
        if self.reversal_is_less(list) { reversed(list) } else { Packed::from_slice(list) }
    }

    fn class_key(&self, list: &[u64]) -> Key {
        match self {
            Self::Heaps if let Some(outline) = outline(list) => key_of_words(&[outline]),
            // Adding 1 keeps the key of one large heap apart from that of an equal outline.
            Self::Heaps => key_of_words(list).wrapping_add(1),
            _ if self.reversal_is_less(list) => key_of_words(&reversed(list)),
            _ => key_of_words(list),
        }
    }

    fn images(&self, list: &[u64], _: &mut Dice) -> Vec<Packed> {
        match self {
            Self::Rows { is_reversible: true } => vec![reversed(list)],
            _ => Vec::new(),
        }
    }

    fn census(&self, all: &All) -> Result<AnyCensus<Packed>, String> {
        match (self, all) {
            (Self::Rows { .. }, All::Lowered(rows)) => {
                let convert = |row: Row| row.into_iter().map(|heap| u64::from(heap) - 1).collect();
                Ok(Box::new(Mapped { census: Rows.census(rows)?, convert }))
            }
            (Self::Rows { .. }, _) => {
                let convert = |row: Row| row.into_iter().map(u64::from).collect();
                Ok(Box::new(Mapped { census: Rows.census(all)?, convert }))
            }
            (Self::Heaps, &All::Size(sizes)) => Ok(Box::new(Partitions::new(sizes)?)),
            (Self::Heaps, &All::Heaps { heaps, counters }) => {
                Ok(Box::new(Multisets::new(heaps, counters)?))
            }
            _ => Err("for these rules `all` is `{ size = N }` or `{ heaps = H, counters = C }`"
                .to_owned()),
        }
    }

    fn small_positions(&self, degree: u32) -> Vec<AnyCensus<Packed>> {
        // A row's length and its greatest number add up to one more than the degree.
        let rows = |length| All::Heaps {
            heaps: Bounds::just(length),
            counters: Bounds::just(degree + 1 - length),
        };
        let censuses = match self {
            Self::Rows { .. } => (1..=degree).map(rows).collect(),
            Self::Heaps => vec![All::Size(Bounds::just(degree))],
        };
        censuses.iter().flat_map(|all| self.census(all)).collect()
    }

    fn smallest(&self) -> Vec<Packed> {
        vec![smallvec![1]]
    }

    fn change(&self, list: &[u64], dice: &mut Dice) -> Option<Packed> {
        let similar = |number, dice: &mut Dice| similar_number(number, dice).max(1);
        Some(self.position(sequence::edit(list, dice, similar)?))
    }

    fn join(&self, first: &[u64], second: &[u64], dice: &mut Dice) -> Option<Packed> {
        Some(self.position(sequence::splice(first, second, dice)?))
    }
}
