//! NoGo: put a stone on an empty point, so that every group on the board keeps a liberty.

use crate::{
    Player,
    rules::{Moves, ONE_MOVE, RecordHints, SolverHints},
    shapes::grid::{Cells, Grids, IllegalGroup, Pieces, beside, each_cell, in_words, sides},
};

pub(super) struct NoGo;

/// The cells that share a side with at least two of `cells`.
#[inline]
fn beside_two(cells: Cells, stride: u32) -> Cells {
    let [east, west, south, north] = sides!(cells, stride);
    east & west | south & north | (east | west) & (south | north)
}

/// The liberties of one colour's groups.
#[derive(Default)]
struct Liberties {
    /// The points that are the only liberty of some group.
    last: Cells,
    /// The liberties of the groups that have more than one.
    spare: Cells,
}

impl Liberties {
    #[inline]
    fn of(board: &Pieces, player: Player) -> Self {
        let [stones, _, empty] = board.seen_by(player);
        let mut all = Self::default();
        for group in board.regions(stones, false) {
            let liberties = beside(group, board.stride()) & empty;
            let has_several = liberties & liberties.wrapping_sub(1) != 0;
            if has_several {
                all.spare |= liberties;
            } else {
                all.last |= liberties;
            }
        }
        all
    }
}

/// The points where Left may play, and where Right may.
#[inline]
fn legal_points(board: &Pieces) -> [Cells; 2] {
    let empty = board.planes()[2];
    let open = empty & beside(empty, board.stride());
    let [left, right] = Player::BOTH.map(|player| Liberties::of(board, player));
    [(open | left.spare) & !right.last, (open | right.spare) & !left.last]
}

fn group_without_liberty(board: &Pieces) -> Option<Cells> {
    let [left, right, empty] = board.planes();
    let mut groups = board.regions(left, false).chain(board.regions(right, false));
    groups.find(|&group| beside(group, board.stride()) & empty == 0)
}

/// Removes, until there are none, the stones that are beside no empty point and beside fewer than
/// two stones of their own colour. They give their group no liberty, and connect nothing.
#[inline]
fn without_idle_stones(board: &Pieces) -> Pieces {
    let [left, right, empty] = board.planes();
    let stride = board.stride();
    let breathing = beside(empty, stride);
    let prune = |mut stones: Cells| {
        while stones & !breathing != 0 {
            let joining = beside_two(stones, stride);
            if stones & !(breathing | joining) == 0 {
                break;
            }
            stones &= breathing | joining;
        }
        stones
    };
    board.with([prune(left), prune(right), empty])
}

/// A strip with each group cut down to one stone.
#[inline]
fn shortened(strip: Pieces) -> Pieces {
    let mut planes = strip.planes();
    loop {
        let doubled = planes[0] & planes[0] >> 1 | planes[1] & planes[1] >> 1;
        let Some(stone) = each_cell(doubled).next() else { return strip.with(planes) };
        let below = stone - 1;
        planes = planes.map(|plane| plane & below | plane >> 1 & !below);
    }
}

impl Moves for NoGo {
    type Position = Pieces;
    type Shape = Grids<3>;

    fn shape(&self) -> &Grids<3> {
        &Grids {
            census_cost: 10,
            new_letters: "xo..",
            illegal_group: Some(IllegalGroup {
                find: group_without_liberty,
                reason: "has no liberty",
            }),
            ..Grids::PIECES
        }
    }

    fn options(&self, board: &Pieces, player: Player, out: &mut Vec<Pieces>) -> Result<(), String> {
        let [own, enemy, empty] = board.seen_by(player);
        let points = each_cell(legal_points(board)[player as usize]);
        out.extend(points.map(|point| board.after(player, [own | point, enemy, empty ^ point])));
        Ok(())
    }

    /// A part is connected through empty points and through groups of stones. Neighbouring stones
    /// of opposite colours do not affect each other, so they make no connection.
    fn components(&self, board: &Pieces, out: &mut Vec<Pieces>) -> Result<(), String> {
        let board = without_idle_stones(board);
        let [left, right, empty] = board.planes();
        let stride = board.stride();
        in_words!(board.unblocked() <= u64::MAX.into(), Word => {
            let beside = |cells: Word| {
                let [east, west, south, north] = sides!(cells, stride);
                east | west | south | north
            };
            let passable = [(left | empty) as Word, (right | empty) as Word];
            let mut rest = empty as Word;
            while rest != 0 {
                let mut part = rest & rest.wrapping_neg();
                let mut before = 0;
                while part != before {
                    before = part;
                    for cells in passable {
                        part |= beside(part & cells) & cells;
                    }
                }
                rest &= !part;
                // A part's last empty point can never be filled, so a part with only one is
                // dropped.
                let points = part & empty as Word;
                if points & (points - 1) != 0 {
                    out.push(board.only(Cells::from(part)));
                }
            }
        });
        Ok(())
    }

    #[inline]
    fn normalize(&self, board: Pieces) -> Result<Pieces, String> {
        let is_strip = board.unblocked() >> (board.stride() - 1) == 0;
        Ok(if is_strip { shortened(board) } else { board }.normalized_with_turns())
    }
}

impl SolverHints for NoGo {
    const SPLITS_IN_MISERE: bool = true;
    const SMALL_SIZE: u32 = 4;

    fn negative(&self, board: &Pieces) -> Option<Pieces> {
        Some(board.colours_swapped())
    }

    #[inline]
    fn size_hint(&self, board: &Pieces) -> Result<u32, String> {
        Ok(board.planes()[2].count_ones())
    }

    /// A point that only one player may use counts for that player. A point that both may use
    /// counts less, and only for a player whose opponent has no stone beside it.
    #[inline]
    fn move_order_score(&self, board: &Pieces, size_hint: u32) -> Result<[i32; 2], String> {
        let [left, right, empty] = board.planes();
        let stride = board.stride();
        let legal = legal_points(board);
        let count = |cells: Cells| cells.count_ones() as i32;
        let shared = legal[0] & legal[1];
        let roomy = beside_two(empty, stride);
        let near = [beside(left, stride), beside(right, stride)];
        let worth = |own: usize| {
            let leaning = shared & !near[1 - own];
            count(legal[own]) * (ONE_MOVE * 17 / 32)
                + count(leaning & !roomy) * (ONE_MOVE * 5 / 16)
                + count(leaning & roomy) * (ONE_MOVE / 8)
        };
        let lead = worth(0) - worth(1);
        let effort = (size_hint * size_hint) as i32 / 2 + 64 * count(shared);
        Ok([lead - effort, -lead - effort])
    }
}

impl RecordHints for NoGo {
    fn representative(&self, board: Pieces) -> Result<Pieces, String> {
        Ok(board.normalized_with_turns())
    }

    fn difficulty(&self, board: &Pieces) -> Result<u32, String> {
        Ok(1 + board.planes()[2].count_ones())
    }
}
