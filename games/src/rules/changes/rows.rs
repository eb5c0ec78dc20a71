//! Changes to strips of letters and rows of heaps.

use super::{Changeable, Made};
use crate::{
    Dice,
    rules::{
        Ruleset, Sweepable,
        end_nim::EndNim,
        heap_rows::HeapRows,
        toads_and_frogs::{self, ToadsAndFrogs},
        toppling_dominoes::{self, TopplingDominoes},
    },
    shapes::strip::Strip,
};

/// The most that every ruleset here holds.
const MOST_ITEMS: usize = 1000;
const MOST_COUNTERS: usize = 10_000;

/// A row after one edit. `near` gives an item to put beside one, or in its place.
fn edited<T: Copy>(row: &[T], dice: &mut Dice, near: impl Fn(T, &mut Dice) -> T) -> Option<Vec<T>> {
    let (mut row, place) = (row.to_vec(), dice.below(row.len()));
    let item = near(*row.get(place)?, dice);
    match dice.below(8) {
        0 | 1 => row.insert(dice.below(row.len() + 1), item),
        2 | 3 => row[place] = item,
        4 => _ = row.remove(place),
        5 => {
            let moved = row.remove(place);
            row.insert(dice.below(row.len() + 1), moved);
        }
        way => {
            let end = (place + 2 + dice.below(3)).min(row.len());
            match way {
                6 => row[place..end].reverse(),
                _ => _ = row.splice(place..place, row[place..end].to_vec()),
            }
        }
    }
    Some(row).filter(|row| (1..=MOST_ITEMS).contains(&row.len()))
}

/// One row and then the other: whole, or the start of the first and the end of the second.
fn spliced<T: Copy>(first: &[T], second: &[T], dice: &mut Dice) -> Option<Vec<T>> {
    let row = match dice.one_in(2) {
        true => [first, second].concat(),
        false => {
            [&first[..dice.below(first.len() + 1)], &second[dice.below(second.len())..]].concat()
        }
    };
    Some(row).filter(|row| (1..=MOST_ITEMS).contains(&row.len()))
}

fn edited_strip(strip: &Strip, letters: &str, dice: &mut Dice) -> Option<Strip> {
    let any = |_, dice: &mut Dice| letters.as_bytes()[dice.below(letters.len())];
    edited(strip, dice, any).map(Strip::from_vec)
}

fn each_letter(letters: &str) -> Vec<Strip> {
    letters.bytes().map(|letter| Strip::from_slice(&[letter])).collect()
}

/// A heap that is a little larger than this one, or any smaller.
fn heap_near(heap: usize, dice: &mut Dice) -> usize {
    let near = match dice.one_in(4) {
        true => 1 + dice.below(heap),
        false => heap.saturating_add(dice.below(5)).saturating_sub(2),
    };
    near.clamp(1, MOST_COUNTERS)
}

fn logarithm(number: usize) -> u32 {
    number.max(1).ilog2()
}

impl Changeable for ToadsAndFrogs {
    fn smallest(&self) -> Result<Vec<Strip>, String> {
        Ok(each_letter(toads_and_frogs::LETTERS))
    }

    fn changed(&self, strip: &Strip, dice: &mut Dice) -> Made<Strip> {
        Ok(edited_strip(strip, toads_and_frogs::LETTERS, dice))
    }

    fn joined(&self, first: &Strip, second: &Strip, dice: &mut Dice) -> Made<Strip> {
        Ok(spliced(first, second, dice).map(Strip::from_vec))
    }

    /// A reflection swaps the players.
    fn representative(&self, strip: Strip) -> Result<Strip, String> {
        Ok(strip)
    }

    fn difficulty(&self, strip: &Strip) -> Result<u32, String> {
        let empty = strip.iter().filter(|&&letter| letter == b'.').count();
        Ok((strip.len() / 4 + empty.min(strip.len() - empty)) as u32)
    }
}

impl Changeable for TopplingDominoes {
    fn smallest(&self) -> Result<Vec<Strip>, String> {
        Ok(each_letter(toppling_dominoes::LETTERS))
    }

    fn changed(&self, row: &Strip, dice: &mut Dice) -> Made<Strip> {
        Ok(edited_strip(row, toppling_dominoes::LETTERS, dice))
    }

    fn joined(&self, first: &Strip, second: &Strip, dice: &mut Dice) -> Made<Strip> {
        Ok(spliced(first, second, dice).map(Strip::from_vec))
    }

    fn representative(&self, row: Strip) -> Result<Strip, String> {
        self.normalize(row)
    }

    fn difficulty(&self, row: &Strip) -> Result<u32, String> {
        Ok(logarithm(row.len().pow(3) / 32))
    }
}

impl Changeable for EndNim {
    fn smallest(&self) -> Result<Vec<Self::Position>, String> {
        Ok(vec![self.parse("1")?])
    }

    fn changed(&self, row: &Self::Position, dice: &mut Dice) -> Made<Self::Position> {
        let near = |heap: u16, dice: &mut Dice| heap_near(heap.into(), dice) as u16;
        Ok(edited(row, dice, near).map(Into::into))
    }

    fn joined(
        &self,
        first: &Self::Position,
        second: &Self::Position,
        dice: &mut Dice,
    ) -> Made<Self::Position> {
        Ok(spliced(first, second, dice).map(Into::into))
    }

    /// A reflection swaps the players.
    fn representative(&self, row: Self::Position) -> Result<Self::Position, String> {
        Ok(row)
    }

    fn difficulty(&self, row: &Self::Position) -> Result<u32, String> {
        let counters: usize = row.iter().copied().map(usize::from).sum();
        let largest = row.iter().copied().max().map_or(0, usize::from);
        Ok(logarithm((counters.pow(2) / 16).saturating_mul(largest)))
    }
}

impl Changeable for HeapRows {
    fn smallest(&self) -> Result<Vec<Self::Position>, String> {
        Ok(vec![self.parse("1")?])
    }

    fn changed(&self, row: &Self::Position, dice: &mut Dice) -> Made<Self::Position> {
        Ok(edited(row, dice, heap_near).map(Into::into))
    }

    fn joined(
        &self,
        first: &Self::Position,
        second: &Self::Position,
        dice: &mut Dice,
    ) -> Made<Self::Position> {
        Ok(spliced(first, second, dice).map(Into::into))
    }

    fn representative(&self, mut row: Self::Position) -> Result<Self::Position, String> {
        row.sort_unstable();
        Ok(row)
    }

    /// Nimbers add at once, and other values do not.
    fn difficulty(&self, row: &Self::Position) -> Result<u32, String> {
        let counters = self.bulk(row)? as usize;
        Ok(if self.is_impartial() { 0 } else { row.len() as u32 + logarithm(counters) })
    }
}
