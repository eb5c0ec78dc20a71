//! Heap rules as a ruleset: a position is some heaps, and a move is made in one of them.

use smallvec::smallvec;

use crate::{
    Player,
    heaps::{HeapOptions, HeapRules, RuleOptions},
    rules::{Moves, RecordHints, SolverHints},
    shapes::counters::{HeapList, HeapLists, MAX_COUNTERS},
};

/// The most moves of one position that are listed.
const MAX_MOVES: usize = 1_000_000;

pub(crate) struct HeapGame {
    rules: HeapRules,
    moves: [RuleOptions; 2],
}

impl HeapGame {
    pub fn new(rules: HeapRules) -> Self {
        Self { moves: Player::BOTH.map(|player| RuleOptions::new(rules.clone(), player)), rules }
    }
}

impl Moves for HeapGame {
    type Position = HeapList;
    type Shape = HeapLists;

    const REVISION: u32 = HeapRules::REVISION;

    fn shape(&self) -> &HeapLists {
        &HeapLists
    }

    fn options(
        &self,
        heaps: &HeapList,
        player: Player,
        out: &mut Vec<HeapList>,
    ) -> Result<(), String> {
        let moves = &self.moves[player as usize];
        if heaps.iter().map(|&heap| moves.most_options(heap)).fold(0, usize::saturating_add)
            > MAX_MOVES
        {
            return Err(format!(
                "there are more than {MAX_MOVES} moves to list; `eval` gives the value without them"
            ));
        }
        for (place, &heap) in heaps.iter().enumerate() {
            moves.each(heap, |parts| {
                let mut option = HeapList::from_slice(&heaps[..place]);
                option.extend_from_slice(parts);
                option.extend_from_slice(&heaps[place + 1..]);
                out.push(option);
            });
        }
        Ok(())
    }

    fn is_impartial(&self) -> bool {
        self.rules.is_impartial()
    }

    fn components(&self, heaps: &HeapList, out: &mut Vec<HeapList>) -> Result<(), String> {
        out.extend(heaps.iter().map(|&heap| smallvec![heap]));
        Ok(())
    }
}

impl SolverHints for HeapGame {
    const SPLITS_IN_MISERE: bool = true;
    const MAY_BE_IMPARTIAL: bool = true;
    const SMALL_SIZE: u32 = u32::MAX;

    fn size_hint(&self, heaps: &HeapList) -> Result<u32, String> {
        let counters = heaps.iter().copied().fold(0, usize::saturating_add);
        Ok(u32::try_from(counters).unwrap_or(u32::MAX))
    }

    fn as_heap(&self, heaps: &HeapList) -> Option<(&HeapRules, usize)> {
        let &[heap] = &heaps[..] else { return None };
        // A small partizan heap is solved from its options, like any other position, so that the
        // values of the smaller heaps are kept.
        (self.is_impartial() || heap > MAX_COUNTERS.into()).then_some((&self.rules, heap))
    }
}

impl RecordHints for HeapGame {
    fn representative(&self, mut heaps: HeapList) -> Result<HeapList, String> {
        heaps.sort_unstable();
        Ok(heaps)
    }

    /// A sum of nimbers costs next to nothing, whereas a sum of partizan values takes time.
    fn difficulty(&self, heaps: &HeapList) -> Result<u32, String> {
        if self.is_impartial() {
            return Ok(0);
        }
        Ok(heaps.len() as u32 + self.size_hint(heaps)?.max(1).ilog2())
    }
}
