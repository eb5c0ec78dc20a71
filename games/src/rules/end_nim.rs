//! End-Nim: Left takes any number from the leftmost heap, and Right from the rightmost.

use smallvec::SmallVec;

use super::ruleset::{Ruleset, Sweepable};
use crate::{
    Player,
    shapes::{
        Sketch,
        all::All,
        census::AnyCensus,
        strip,
        words::{self, Words},
    },
};

const MAX_HEAPS: usize = 1000;
const MAX_COUNTERS: u16 = 10_000;

type Row = SmallVec<[u16; 12]>;

pub(super) struct EndNim;

fn too_large() -> String {
    format!("a row has at most {MAX_HEAPS} heaps, of at most {MAX_COUNTERS} counters")
}

impl Ruleset for EndNim {
    type Position = Row;

    fn parse(&self, text: &str) -> Result<Row, String> {
        let mut row = Row::new();
        for word in text.split_whitespace() {
            if !word.bytes().all(|byte| byte.is_ascii_digit()) {
                return Err(format!(
                    "`{word}` is no heap: write whole numbers and spaces, as in `3 5 2`"
                ));
            }
            let heap =
                word.parse().ok().filter(|&heap| heap <= MAX_COUNTERS && row.len() < MAX_HEAPS);
            // An empty heap is no heap.
            row.extend(Some(heap.ok_or_else(too_large)?).filter(|&heap| heap > 0));
        }
        Ok(row)
    }

    fn write(&self, row: &Row) -> String {
        use std::fmt::Write;
        let mut text = String::with_capacity(2 * row.len());
        for &heap in row {
            match char::from_digit(heap.into(), 10) {
                Some(digit) => text.extend([digit, ' ']),
                None => _ = write!(text, "{heap} "),
            }
        }
        text.pop();
        text
    }

    fn size(&self, row: &Row) -> Result<u32, String> {
        Ok(row.len() as u32)
    }

    fn options(&self, row: &Row, player: Player, out: &mut Vec<Row>) -> Result<(), String> {
        let Some(last) = row.len().checked_sub(1) else { return Ok(()) };
        let (end, rest) = match player {
            Player::Left => (0, &row[1..]),
            Player::Right => (last, &row[..last]),
        };
        // Smallest first, so that a solver goes as deep as there are heaps, and not counters.
        out.push(Row::from_slice(rest));
        for heap in 1..row[end] {
            let mut option = Row::from_slice(row);
            option[end] = heap;
            out.push(option);
        }
        Ok(())
    }
}

impl Sweepable for EndNim {
    const KEEPS_PLAY: bool = true;
    const ALL_SMALL: bool = true;
    const SEPARATOR: &'static str = " ";
    const OTHER_ALL: &'static str = "for these rules `all` is `{ heaps = H, counters = C }`";

    fn census(&self, all: All) -> Result<AnyCensus<Row>, String> {
        let All::Heaps { heaps, counters } = all else {
            return Err(Self::OTHER_ALL.to_owned());
        };
        if heaps.greatest() as usize > MAX_HEAPS || counters.greatest() > MAX_COUNTERS.into() {
            return Err(too_large());
        }
        let rows = |length| Words {
            needed: counters.least() - 1,
            ..Words::all(counters.greatest() as usize, length)
        };
        words::census(heaps.sizes().map(rows), 10, |word, _| {
            // The ends change fastest, so rows that are options of each other fall in one share.
            let mut row: Row = word.iter().map(|&letter| letter as u16 + 1).collect();
            row.rotate_right(1);
            (row, word.len() as u32)
        })
    }

    fn opposite(&self, row: &Row) -> Option<Row> {
        Some(row.iter().rev().copied().collect())
    }

    fn sketch(&self, row: &Row) -> Sketch {
        Sketch::Heaps(row.to_vec())
    }

    fn heap_bytes(&self, row: &Row) -> usize {
        strip::spilled(row)
    }
}
