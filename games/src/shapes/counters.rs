//! Heaps of counters, written as `3 5 2`: in a [row](Rows), or as [independent heaps](HeapLists).

use smallvec::{SmallVec, smallvec};

use super::{
    All, AnyCensus, Enumerate, Mutate, Mutated, Shape, Sketch,
    sequence::{self, MAX_LENGTH},
    spilled_bytes,
    words::{self, Words},
};
use crate::Dice;

/// The largest heap in a row, a census or a picture.
pub(crate) const MAX_COUNTERS: u16 = 10_000;
/// Roughly how many microseconds a position of a census takes.
const COST: u64 = 10;

pub(crate) type Row = SmallVec<[u16; 12]>;
pub(crate) type HeapList = SmallVec<[usize; 3]>;

/// Rows of small heaps, for games in which their order matters.
pub(crate) struct Rows;

/// Heaps of any size, for games that are played in each heap by itself.
pub(crate) struct HeapLists;

/// Reads the numbers in `text`. One that does not fit in 64 bits gives `None`. The message for a
/// word that is no number shows `example`.
pub(super) fn parse_numbers(
    text: &str,
    example: &str,
) -> impl Iterator<Item = Result<Option<u64>, String>> {
    text.split_whitespace().map(move |word| {
        if !word.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(format!(
                "`{word}` is no heap: write whole numbers and spaces, as in `{example}`"
            ));
        }
        Ok(word.parse().ok())
    })
}

/// The heaps in `text` that are not empty.
fn parse_heaps(text: &str, example: &str) -> impl Iterator<Item = Result<Option<usize>, String>> {
    let heaps = parse_numbers(text, example).filter(|heap| *heap != Ok(Some(0)));
    heaps.map(|heap| Ok(heap?.and_then(|heap| heap.try_into().ok())))
}

pub(super) fn write_numbers(numbers: impl ExactSizeIterator<Item = u64>) -> String {
    let mut text = String::with_capacity(8 + 2 * numbers.len());
    let mut digits = itoa::Buffer::new();
    for number in numbers {
        text.push_str(digits.format(number));
        text.push(' ');
    }
    text.pop();
    text
}

/// The sketch is empty if any heap has more than [`MAX_COUNTERS`].
pub(super) fn sketch_heaps(heaps: impl Iterator<Item = u64>) -> Sketch {
    let drawn = |heap| u16::try_from(heap).ok().filter(|&heap| heap <= MAX_COUNTERS);
    Sketch::Heaps(heaps.map(drawn).collect::<Option<_>>().unwrap_or_default())
}

/// Returns the rows that `all` asks for as [`Words`], in which the letter `n` stands for a heap of
/// `n + 1`. `what` is the subject of the message if the bounds are too large.
fn heap_words(all: &All, what: &str) -> Result<impl Iterator<Item = Words> + use<>, String> {
    let &All::Heaps { heaps, counters } = all else {
        return Err("for these rules `all` is `{ heaps = H, counters = C }`".to_owned());
    };
    if heaps.greatest() as usize > MAX_LENGTH || counters.greatest() > MAX_COUNTERS.into() {
        return Err(too_large(what));
    }
    Ok(heaps.sizes().map(move |length| Words {
        threshold: counters.least() - 1,
        ..Words::all(counters.greatest() as usize, length)
    }))
}

fn too_large(what: &str) -> String {
    format!("{what} has at most {MAX_LENGTH} heaps, of at most {MAX_COUNTERS} counters")
}

/// Picks a heap that is within two counters of this one or, one time in four, any that is no
/// larger.
fn similar_heap(heap: usize, dice: &mut Dice) -> usize {
    let similar = if dice.one_in(4) {
        1 + dice.below(heap)
    } else {
        heap.saturating_add(dice.below(5)).saturating_sub(2)
    };
    similar.clamp(1, MAX_COUNTERS.into())
}

impl Shape for Rows {
    type Position = Row;

    fn separator(&self) -> &'static str {
        " "
    }

    fn parse(&self, text: &str) -> Result<Row, String> {
        let mut row = Row::new();
        for heap in parse_heaps(text, "3 5 2") {
            match heap? {
                Some(heap) if heap <= MAX_COUNTERS.into() && row.len() < MAX_LENGTH => {
                    row.push(heap as u16);
                }
                _ => return Err(too_large("a row")),
            }
        }
        Ok(row)
    }

    fn write(&self, row: &Row) -> String {
        write_numbers(row.iter().copied().map(u64::from))
    }

    #[inline]
    fn size(&self, row: &Row) -> Result<u32, String> {
        Ok(row.len() as u32)
    }

    fn sketch(&self, row: &Row) -> Sketch {
        Sketch::Heaps(row.to_vec())
    }

    fn allocated_bytes(&self, row: &Row) -> usize {
        spilled_bytes(row)
    }
}

impl Enumerate for Rows {
    fn census(&self, all: &All) -> Result<AnyCensus<Row>, String> {
        words::census(heap_words(all, "a row")?, COST, |word, _| {
            // A word's last two letters change fastest. The rotation makes them the two ends of the
            // row, so rows that differ only at their ends mostly fall in one share.
            let mut row: Row = word.iter().map(|&letter| letter as u16 + 1).collect();
            row.rotate_right(1);
            (row, word.len() as u32)
        })
    }
}

impl Mutate for Rows {
    fn smallest(&self) -> Result<Vec<Row>, String> {
        Ok(vec![smallvec![1]])
    }

    fn change(&self, row: &Row, dice: &mut Dice) -> Mutated<Row> {
        let similar = |heap: u16, dice: &mut Dice| similar_heap(heap.into(), dice) as u16;
        Ok(sequence::edit(row, dice, similar).map(Row::from))
    }

    fn join(&self, first: &Row, second: &Row, dice: &mut Dice) -> Mutated<Row> {
        Ok(sequence::splice(first, second, dice).map(Row::from))
    }
}

impl Shape for HeapLists {
    type Position = HeapList;

    fn separator(&self) -> &'static str {
        " "
    }

    fn parse(&self, text: &str) -> Result<HeapList, String> {
        let mut heaps = HeapList::new();
        for heap in parse_heaps(text, "3 5 9") {
            match heap? {
                Some(heap) if heaps.len() < MAX_LENGTH => heaps.push(heap),
                Some(_) => return Err(format!("a position has at most {MAX_LENGTH} heaps")),
                None => return Err(format!("a heap has at most {} counters", usize::MAX)),
            }
        }
        Ok(heaps)
    }

    fn write(&self, heaps: &HeapList) -> String {
        if heaps.is_empty() {
            return "0".to_owned();
        }
        write_numbers(heaps.iter().map(|&heap| heap as u64))
    }

    fn size(&self, heaps: &HeapList) -> Result<u32, String> {
        Ok(heaps.len() as u32)
    }

    fn sketch(&self, heaps: &HeapList) -> Sketch {
        sketch_heaps(heaps.iter().map(|&heap| heap as u64))
    }

    fn allocated_bytes(&self, heaps: &HeapList) -> usize {
        spilled_bytes(heaps)
    }
}

impl Enumerate for HeapLists {
    fn census(&self, all: &All) -> Result<AnyCensus<HeapList>, String> {
        words::census(heap_words(all, "a census")?, COST, |word, _| {
            let heaps = word.iter().map(|&letter| letter as usize + 1).collect();
            (heaps, word.len() as u32)
        })
    }
}

impl Mutate for HeapLists {
    fn smallest(&self) -> Result<Vec<HeapList>, String> {
        Ok(vec![smallvec![1]])
    }

    fn change(&self, heaps: &HeapList, dice: &mut Dice) -> Mutated<HeapList> {
        Ok(sequence::edit(heaps, dice, similar_heap).map(HeapList::from))
    }

    fn join(&self, first: &HeapList, second: &HeapList, dice: &mut Dice) -> Mutated<HeapList> {
        Ok(sequence::splice(first, second, dice).map(HeapList::from))
    }
}
