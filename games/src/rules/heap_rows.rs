//! Heap rules as a ruleset: a position is some heaps, and a move is made in one of them.

use smallvec::{SmallVec, smallvec};

use super::ruleset::{Ruleset, Sweepable};
use crate::{
    Player,
    heaps::{HeapRules, Moves},
    shapes::{
        Sketch,
        all::All,
        census::AnyCensus,
        strip,
        words::{self, Words},
    },
};

const MAX_HEAPS: usize = 1000;
/// The largest heap in a census or a picture.
const MAX_COUNTERS: u16 = 10_000;
/// The most splits of one position that are listed.
const MAX_SPLITS: usize = 1_000_000;

type Row = SmallVec<[usize; 3]>;

pub(crate) struct HeapRows {
    rules: HeapRules,
    moves: [Moves; 2],
}

impl HeapRows {
    pub fn new(rules: HeapRules) -> Self {
        Self { moves: Player::BOTH.map(|player| rules.moves(player)), rules }
    }
}

impl Ruleset for HeapRows {
    type Position = Row;

    fn parse(&self, text: &str) -> Result<Row, String> {
        let mut row = Row::new();
        for word in text.split_whitespace() {
            if !word.bytes().all(|byte| byte.is_ascii_digit()) {
                return Err(format!(
                    "`{word}` is no heap: write whole numbers and spaces, as in `3 5 9`"
                ));
            }
            match word.parse() {
                // An empty heap is no heap.
                Ok(0) => {}
                Ok(heap) if row.len() < MAX_HEAPS => row.push(heap),
                Ok(_) => return Err(format!("a position has at most {MAX_HEAPS} heaps")),
                Err(_) => return Err(format!("a heap has at most {} counters", usize::MAX)),
            }
        }
        Ok(row)
    }

    fn write(&self, row: &Row) -> String {
        if row.is_empty() {
            return "0".to_owned();
        }
        Vec::from_iter(row.iter().map(usize::to_string)).join(" ")
    }

    fn size(&self, row: &Row) -> Result<u32, String> {
        Ok(row.len() as u32)
    }

    fn options(&self, row: &Row, player: Player, out: &mut Vec<Row>) -> Result<(), String> {
        let moves = &self.moves[player as usize];
        let totals = row.iter().flat_map(|&heap| moves.totals(heap));
        if totals.map(|total| total / 2).fold(0, usize::saturating_add) > MAX_SPLITS {
            return Err(format!(
                "there are more than {MAX_SPLITS} moves to list; `eval` gives the value without them"
            ));
        }
        for (place, &heap) in row.iter().enumerate() {
            moves.each(heap, |smaller, larger| {
                let mut option = Row::from_slice(&row[..place]);
                option.extend([smaller, larger].into_iter().filter(|&part| part > 0));
                option.extend_from_slice(&row[place + 1..]);
                out.push(option);
            });
        }
        Ok(())
    }

    fn is_impartial(&self) -> bool {
        self.rules.is_impartial()
    }

    fn components(&self, row: &Row, out: &mut Vec<Row>) -> Result<(), String> {
        out.extend(row.iter().map(|&heap| smallvec![heap]));
        Ok(())
    }
}

impl Sweepable for HeapRows {
    const REVISION: u32 = HeapRules::REVISION;
    const KEEPS_PLAY: bool = true;
    const SMALL: u32 = u32::MAX;
    const SEPARATOR: &'static str = " ";
    const OTHER_ALL: &'static str = "for these rules `all` is `{ heaps = H, counters = C }`";

    fn census(&self, all: All) -> Result<AnyCensus<Row>, String> {
        let All::Heaps { heaps, counters } = all else {
            return Err(Self::OTHER_ALL.to_owned());
        };
        if heaps.greatest() as usize > MAX_HEAPS || counters.greatest() > MAX_COUNTERS.into() {
            return Err(format!(
                "a census has at most {MAX_HEAPS} heaps, of at most {MAX_COUNTERS} counters"
            ));
        }
        let rows = |length| Words {
            needed: counters.least() - 1,
            ..Words::all(counters.greatest() as usize, length)
        };
        words::census(heaps.sizes().map(rows), 10, |word, _| {
            (word.iter().map(|&letter| letter as usize + 1).collect(), word.len() as u32)
        })
    }

    fn sketch(&self, row: &Row) -> Sketch {
        let drawn = |&heap: &usize| u16::try_from(heap).ok().filter(|&heap| heap <= MAX_COUNTERS);
        Sketch::Heaps(row.iter().map(drawn).collect::<Option<_>>().unwrap_or_default())
    }

    fn heap_bytes(&self, row: &Row) -> usize {
        strip::spilled(row)
    }

    fn bulk(&self, row: &Row) -> Result<u32, String> {
        let counters = row.iter().copied().fold(0, usize::saturating_add);
        Ok(u32::try_from(counters).unwrap_or(u32::MAX))
    }

    fn as_heap(&self, row: &Row) -> Option<(&HeapRules, usize)> {
        let &[heap] = &row[..] else { return None };
        // A small partizan heap goes by its moves, so that the values below it are kept.
        (self.is_impartial() || heap > MAX_COUNTERS.into()).then_some((&self.rules, heap))
    }
}
