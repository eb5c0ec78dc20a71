//! Bridges in Domineering, at which a thin region often falls into a sum.
//!
//! A *bridge* `□` is a cell that has just two neighbours, on opposite sides, with a region `G`
//! beyond one and a separate region `H` beyond the other. Only one player can use it. Cutting it
//! off from `G` can only hurt that player, and giving each side a copy of it can only help. So the
//! whole lies between `G + □H` and `G□ + □H`. If `G□ = G`, it is therefore `G + □H` (Conway, *On
//! Numbers and Games*, chapter 10).

use crate::{
    rules::Cut,
    shapes::grid::{Board, each_cell, sides},
};

/// A region of fewer cells than this is quicker to evaluate than to cut.
const FEW_CELLS: u32 = 10;

/// Appends the cuts of a connected region at its bridges.
#[inline]
pub(super) fn cuts(board: &Board<1>, out: &mut Vec<Cut<Board<1>>>) {
    let [empty] = board.planes();
    let cells = empty.count_ones();
    if cells < FEW_CELLS {
        return;
    }
    let [east, west, south, north] = sides!(empty, board.stride());
    let bridges = empty & (east & west & !(south | north) | south & north & !(east | west));
    for bridge in each_cell(bridges) {
        let Some(first) = board.regions(empty ^ bridge, false).next() else { continue };
        // The two neighbours may be connected by another path.
        if first == empty ^ bridge {
            continue;
        }
        for side in [first, empty ^ bridge ^ first] {
            // A larger side would cost about as much as the whole. A side of one cell always gains
            // by the bridge, so its cut never holds.
            if (2..=cells * 3 / 4).contains(&side.count_ones()) {
                out.push(Cut {
                    side: board.with([side]),
                    side_with_bridge: board.with([side | bridge]),
                    rest: board.with([empty ^ side]),
                });
            }
        }
    }
}
