//! Bounds on a Domineering position, from the moves that a player cannot be denied and the most
//! that the opponent can then make. The idea is from Bullock, *Domineering: Solving Large
//! Combinatorial Search Spaces* (2002).
//!
//! The player marks out disjoint areas, and plays in nothing else:
//!
//! - a *safe* area is a domino that the opponent cannot touch;
//! - a *protective* area is a 2×2 square against a wall, where a move along the open side leaves a
//!   safe area. No two are side by side, so one move spoils one;
//! - a *vulnerable* area is any other domino. One move may spoil two that are side by side.
//!
//! The opponent needs two cells for each move. So gains are counted in half moves: two for a move,
//! and one for each cell that it denies the opponent.

use std::sync::LazyLock;

use crate::{
    rules::{ONE_MOVE, ValueBounds},
    shapes::grid::{Cells, in_words},
    values::kernel::Instructions,
};

/// The gain from a protective area: two moves and four cells.
const PROTECTIVE_GAIN: i32 = 8;

/// How many vulnerable areas there are of each of the [`KINDS`].
type Vulnerable = [usize; 4];

struct Kind {
    gain: u8,
    /// Whether the area is beside another.
    is_crowded: bool,
    /// Any more than this are left unused, which keeps [`GAINS`] small.
    most: usize,
}

/// An area gains less if the opponent could use only one of its cells.
const KINDS: [Kind; 4] = [
    Kind { gain: 4, is_crowded: true, most: 31 },
    Kind { gain: 3, is_crowded: true, most: 7 },
    Kind { gain: 4, is_crowded: false, most: 7 },
    Kind { gain: 3, is_crowded: false, most: 7 },
];

/// Returns the index in [`GAINS`] of these counts. Each is first capped at its kind's `most`.
fn place(areas: Vulnerable) -> usize {
    KINDS.iter().zip(areas).fold(0, |place, (kind, n)| place * (kind.most + 1) + n.min(kind.most))
}

/// Takes away one area of a kind, or returns `None` if there is none.
fn without(mut areas: Vulnerable, kind: usize) -> Option<Vulnerable> {
    areas[kind] = areas[kind].checked_sub(1)?;
    Some(areas)
}

/// What the player gains from vulnerable areas with best play, moving first and moving second.
static GAINS: LazyLock<Vec<[u8; 2]>> = LazyLock::new(|| {
    let mut gains: Vec<[u8; 2]> = Vec::new();
    for next in 0..=place([usize::MAX; 4]) {
        let mut areas = [0; 4];
        let mut rest = next;
        for (count, kind) in areas.iter_mut().zip(&KINDS).rev() {
            *count = rest % (kind.most + 1);
            rest /= kind.most + 1;
        }
        let mut first = 0;
        let mut second = if next == 0 { 0 } else { u8::MAX };
        for (one, kind) in KINDS.iter().enumerate() {
            let Some(fewer) = without(areas, one) else { continue };
            first = first.max(kind.gain + gains[place(fewer)][1]);
            second = second.min(gains[place(fewer)][0]);
            for other in (0..4).filter(|&other| kind.is_crowded && KINDS[other].is_crowded) {
                if let Some(fewest) = without(fewer, other) {
                    second = second.min(gains[place(fewest)][0]);
                }
            }
        }
        gains.push([first, second]);
    }
    gains
});

/// The areas that a player has marked out.
struct Cover {
    safe: i32,
    protective: i32,
    vulnerable: Vulnerable,
    /// The cells that the opponent could use, less those sure to be left over.
    usable: i32,
}

impl Cover {
    /// How many half moves the player is ahead, moving first and moving second.
    #[inline(always)]
    fn leads(&self) -> [i32; 2] {
        let [first, second] = GAINS[place(self.vulnerable)].map(i32::from);
        // The players take protective areas in turn, and an odd one changes whose turn it is.
        let gains = match self.protective % 2 {
            0 => [first, second],
            _ => [PROTECTIVE_GAIN + second, first],
        };
        gains.map(|gain| gain + self.protective / 2 * PROTECTIVE_GAIN + 2 * self.safe - self.usable)
    }

    #[inline(always)]
    fn bounds(&self) -> ValueBounds {
        let [first, second] = self.leads().map(|lead| (lead + 1) >> 1);
        // If both have equally many moves the first player runs out first, and so needs one more.
        ValueBounds { first: first - 1, second }
    }
}

/// Marks out areas for one player. The two cells of that player's dominoes are `along` bits apart,
/// and those of the opponent's are `across` bits apart. A set of areas holds the lowest bit of
/// each.
#[inline(always)]
fn cover(empty: Cells, along: u32, across: u32) -> Cover {
    in_words!(empty <= u64::MAX.into(), Word => {
        let empty = empty as Word;
        let up = Word::unbounded_shl;
        let down = Word::unbounded_shr;
        let beside = |cells| up(cells, across) | down(cells, across);
        let dominoes = |starts| starts | up(starts, along);
        let count = |cells: Word| cells.count_ones() as i32;
        // This lays as many dominoes as fit, from the low end of each run of cells.
        let pack = |mut cells: Word| {
            let mut packed = 0;
            loop {
                let starts = cells & down(cells, along);
                let lowest = starts & !up(starts, along);
                if lowest == 0 {
                    break packed;
                }
                packed |= lowest;
                cells &= !dominoes(lowest);
            }
        };

        let usable = empty & beside(empty);
        let safe = pack(empty & !usable);

        let starts = empty & down(empty, along);
        // These cells have a wall `across` bits below them (`near`) or above them (`far`).
        let near = empty & !up(empty, across);
        let far = empty & !down(empty, across);
        let walled = near & down(near, along) | down(far & down(far, along), across);
        let mut candidates = starts & down(starts, across) & walled;
        let mut squares = 0;
        let mut protective = 0;
        while candidates != 0 {
            let start = dominoes(candidates & candidates.wrapping_neg());
            let square = start | up(start, across);
            squares |= square;
            protective += 1;
            let barred = square | beside(square);
            let barred = barred | down(barred, along);
            candidates &= !(barred | down(barred, across));
        }

        // A move that spoils a square and an area beside it leaves the walled side of the square,
        // which is as good as that area. So only other vulnerable areas crowd one.
        let vulnerable = pack(empty & !squares & !dominoes(safe));
        let exposed = dominoes(vulnerable);
        let touching = |cells: Word| vulnerable & (cells | down(cells, along));
        let crowded = touching(beside(exposed));
        // These areas have one cell that the opponent cannot use.
        let sheltered = touching(!usable);
        let kinds = [
            count(crowded & !sheltered) as usize,
            count(crowded & sheltered) as usize,
            count(vulnerable & !crowded & !sheltered) as usize,
            count(!crowded & sheltered) as usize,
        ];

        // The opponent wastes a cell in each odd run of cells that no area touches.
        let untouched = usable & !squares & !exposed;
        let mut odd_cells = untouched & !up(usable, across);
        let mut wasted = 0;
        while odd_cells != 0 {
            wasted |= odd_cells & far;
            odd_cells = up(up(odd_cells, across) & untouched, across) & untouched;
        }

        Cover {
            safe: count(safe),
            protective,
            vulnerable: kinds,
            usable: count(usable & !wasted),
        }
    })
}

/// Left's and Right's bounds on the `empty` cells of a board.
#[inline]
pub(super) fn bounds(empty: Cells, stride: u32) -> [ValueBounds; 2] {
    Instructions::Best.with_vectors(
        #[inline(always)]
        || [cover(empty, stride, 1).bounds(), cover(empty, 1, stride).bounds()],
    )
}

/// Roughly how far Left is ahead, as a score for ordering moves.
#[inline]
pub(super) fn lead(empty: Cells, stride: u32) -> i32 {
    Instructions::Best.with_vectors(
        #[inline(always)]
        || worth(empty, stride, 1) - worth(empty, 1, stride),
    )
}

/// Scores the player whose dominoes lie `along`. The score is a weighted sum of the number of that
/// player's moves, the most disjoint dominoes that fit, and the most that fit where the opponent
/// cannot touch them.
#[inline(always)]
fn worth(empty: Cells, along: u32, across: u32) -> i32 {
    in_words!(empty <= u64::MAX.into(), Word => {
        let empty = empty as Word;
        let sheltered = empty & !(empty.unbounded_shl(across) | empty.unbounded_shr(across));
        let mut worth = (empty & empty.unbounded_shr(along)).count_ones() as i32 * (ONE_MOVE / 8);
        for (cells, each) in [(sheltered, ONE_MOVE / 2), (empty, ONE_MOVE / 4)] {
            let mut starts = cells & cells.unbounded_shr(along);
            let mut packed = 0;
            while starts != 0 {
                let lowest = starts & !starts.unbounded_shl(along);
                packed |= lowest;
                starts &= !(lowest | lowest.unbounded_shl(along));
            }
            worth += packed.count_ones() as i32 * each;
        }
        worth
    })
}
