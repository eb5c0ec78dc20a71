//! NoGo: put a stone on an empty point, so that every group on the board keeps a liberty.

use std::ops::ControlFlow;

use super::{
    hints::MOVE,
    ruleset::{Ruleset, Sweepable},
};
use crate::{
    Player,
    shapes::{
        all::All,
        board::{BOARDS_OR_STRIPS, Cells, PIECE_LETTERS, Pieces, each_cell, in_words},
        census::{AnyCensus, Census, Count, EachPosition, Share},
    },
};

pub(super) struct NoGo;

#[inline]
fn beside(cells: Cells, stride: u32) -> Cells {
    cells << 1 | cells >> 1 | cells.unbounded_shl(stride) | cells.unbounded_shr(stride)
}

/// The liberties of one colour's groups.
#[derive(Default)]
struct Liberties {
    /// Those that are some group's last.
    last: Cells,
    /// Those of groups that have others.
    spare: Cells,
}

impl Liberties {
    #[inline]
    fn of(board: &Pieces, player: Player) -> Self {
        let [stones, _, empty] = board.seen_by(player);
        let mut all = Self::default();
        for group in board.regions(stones, false) {
            let liberties = beside(group, board.stride()) & empty;
            match liberties & liberties.wrapping_sub(1) {
                0 => all.last |= liberties,
                _ => all.spare |= liberties,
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

/// A group that has no liberty.
pub(super) fn smothered(board: &Pieces) -> Option<Cells> {
    let [left, right, empty] = board.planes();
    let mut groups = board.regions(left, false).chain(board.regions(right, false));
    groups.find(|&group| beside(group, board.stride()) & empty == 0)
}

/// The board less stones that neither have a liberty nor join others.
#[inline]
fn without_idle_stones(board: &Pieces) -> Pieces {
    let ([left, right, empty], stride) = (board.planes(), board.stride());
    let breathing = beside(empty, stride);
    let prune = |mut stones: Cells| {
        while stones & !breathing != 0 {
            let (east, west) = (stones << 1, stones >> 1);
            let (south, north) = (stones.unbounded_shl(stride), stones.unbounded_shr(stride));
            let joining = east & west | south & north | (east | west) & (south | north);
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

impl Ruleset for NoGo {
    type Position = Pieces;

    fn parse(&self, text: &str) -> Result<Pieces, String> {
        let board = Pieces::parse(text, PIECE_LETTERS, ".")?;
        let Some(group) = smothered(&board) else { return Ok(board) };
        let (cell, stride) = (group.trailing_zeros(), board.stride());
        let (row, column) = (cell / stride + 1, cell % stride + 1);
        Err(format!("the group at row {row}, column {column} has no liberty"))
    }

    fn write(&self, board: &Pieces) -> String {
        board.write(PIECE_LETTERS)
    }

    fn size(&self, board: &Pieces) -> Result<u32, String> {
        Ok(board.occupied().count_ones())
    }

    fn options(&self, board: &Pieces, player: Player, out: &mut Vec<Pieces>) -> Result<(), String> {
        let [own, enemy, empty] = board.seen_by(player);
        let points = each_cell(legal_points(board)[player as usize]);
        out.extend(points.map(|point| board.after(player, [own | point, enemy, empty ^ point])));
        Ok(())
    }

    /// Stones of opposite colours are no more to each other than a wall.
    fn components(&self, board: &Pieces, out: &mut Vec<Pieces>) -> Result<(), String> {
        let board = without_idle_stones(board);
        let ([left, right, empty], stride) = (board.planes(), board.stride());
        in_words!(board.occupied() <= u64::MAX.into(), Word => {
            let beside = |cells: Word| {
                cells << 1 | cells >> 1 | cells.unbounded_shl(stride) | cells.unbounded_shr(stride)
            };
            let sides = [(left | empty) as Word, (right | empty) as Word];
            let mut rest = empty as Word;
            while rest != 0 {
                let (mut part, mut before) = (rest & rest.wrapping_neg(), 0);
                while part != before {
                    before = part;
                    for side in sides {
                        part |= beside(part & side) & side;
                    }
                }
                rest &= !part;
                // The last liberty of a part can never be filled.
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
        let is_strip = board.occupied() >> (board.stride() - 1) == 0;
        Ok(if is_strip { shortened(board) } else { board }.normalized_lying())
    }
}

/// Those boards of a census in which every group has a liberty.
struct Legal(AnyCensus<Pieces>);

impl Census<Pieces> for Legal {
    fn count(&self) -> Count {
        Count { exact: false, ..self.0.count() }
    }

    fn visit(&self, share: Share, each: &mut EachPosition<Pieces>) -> ControlFlow<()> {
        self.0.visit(share, &mut |board, size| match smothered(board) {
            Some(_) => ControlFlow::Continue(()),
            None => each(board, size),
        })
    }
}

impl Sweepable for NoGo {
    const KEEPS_PLAY: bool = true;
    const SMALL: u32 = 4;
    const OTHER_ALL: &'static str = BOARDS_OR_STRIPS;

    fn census(&self, all: All) -> Result<AnyCensus<Pieces>, String> {
        Ok(Box::new(Legal(Pieces::census(all, &[3, 1, 2], 10, Self::OTHER_ALL)?)))
    }

    #[inline]
    fn fingerprint(&self, board: &Pieces) -> u128 {
        board.fingerprint()
    }

    fn opposite(&self, board: &Pieces) -> Option<Pieces> {
        Some(board.colours_swapped())
    }

    #[inline]
    fn bulk(&self, board: &Pieces) -> Result<u32, String> {
        Ok(board.planes()[2].count_ones())
    }

    /// Points that only one player may use count for that player, and threats to make them too.
    #[inline]
    fn promise(&self, board: &Pieces, bulk: u32) -> Result<[i32; 2], String> {
        let ([left, right, empty], stride) = (board.planes(), board.stride());
        let legal = legal_points(board);
        let count = |cells: Cells| cells.count_ones() as i32;
        let shared = legal[0] & legal[1];
        let (east, west) = (empty << 1, empty >> 1);
        let (south, north) = (empty.unbounded_shl(stride), empty.unbounded_shr(stride));
        let roomy = east & west | south & north | (east | west) & (south | north);
        let near = [beside(left, stride), beside(right, stride)];
        let worth = |own: usize| {
            let leaning = shared & !near[1 - own];
            count(legal[own]) * (MOVE * 17 / 32)
                + count(leaning & !roomy) * (MOVE * 5 / 16)
                + count(leaning & roomy) * (MOVE / 8)
        };
        let lead = worth(0) - worth(1);
        let effort = (bulk * bulk) as i32 / 2 + 64 * count(shared);
        Ok([lead - effort, -lead - effort])
    }
}
