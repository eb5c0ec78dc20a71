//! Bridges in Domineering, at which a thin region often falls into a sum.
//!
//! Let a cell have just two neighbours, on opposite sides, with `G` beyond one and `H` beyond the
//! other. Only one player can use it. To cut a link hurts that player, and a second copy of the cell
//! helps, so the region lies between `G + □H` and `G□ + □H`. If `G□ = G`, it is therefore `G + □H`
//! (Conway, *On Numbers and Games*, chapter 10).

use crate::{
    rules::Cut,
    shapes::grid::{Board, each_cell, sides},
};

/// A smaller region is evaluated sooner than it is cut.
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
        for side in [first, empty ^ bridge ^ first] {
            // A larger side would cost about as much as the whole. A side of one cell always gains
            // by the bridge, so its cut never holds.
            if (2..=cells * 3 / 4).contains(&side.count_ones()) && first != empty ^ bridge {
                out.push(Cut {
                    side: board.with([side]),
                    side_with_bridge: board.with([side | bridge]),
                    rest: board.with([empty ^ side]),
                });
            }
        }
    }
}
