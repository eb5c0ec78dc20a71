//! Random changes to boards. Each result is one connected region, with all other cells blocked.

use super::{Board, Cells, Figure, Grids, each_cell};
use crate::{
    Dice,
    shapes::{Mutate, Mutated},
};

fn figure_of<const N: usize>(board: &Board<N>) -> Figure {
    let stride = board.stride() as usize;
    let cells_of = |(plane, set)| {
        let bits = each_cell(set).map(|cell| cell.trailing_zeros() as usize);
        bits.map(move |bit| (bit / stride, bit % stride, plane))
    };
    Figure::new(board.planes().into_iter().enumerate().flat_map(cells_of))
}

/// The smallest board that holds a figure, or `None` if it is empty or too large for any.
fn board_of<const N: usize>(figure: &Figure) -> Option<Board<N>> {
    let (rows, columns, cells) = figure.framed()?;
    if rows * (columns + 1) > Cells::BITS as usize {
        return None;
    }
    let mut planes = [0; N];
    for (row, column, plane) in cells {
        planes[plane] |= 1 << (row * (columns + 1) + column);
    }
    Some(Board::new(planes, rows as u32, columns as u32))
}

impl<const N: usize> Grids<N> {
    fn plane_of(&self, letter: u8) -> Option<usize> {
        self.plane_letters().into_iter().position(|known| known == letter)
    }

    /// Picks one connected part of a figure, a larger one being likelier. Returns `None` if the
    /// figure fits on no board, or the part is illegal.
    fn random_part(&self, figure: &Figure, dice: &mut Dice) -> Option<Board<N>> {
        let board = board_of::<N>(figure)?;
        let cell = each_cell(board.unblocked()).nth(dice.below(figure.size()))?;
        let mut regions = board.regions(board.unblocked(), self.joins_at_corners);
        let part = board.only(regions.find(|region| region & cell != 0)?);
        self.is_legal(&part).then_some(part)
    }

    fn changed_figure(&self, board: &Board<N>, dice: &mut Dice) -> Option<Figure> {
        let plane = self.plane_of(*dice.pick(self.new_letters.as_bytes())?)?;
        figure_of(board).change(plane, N > 1, self.joins_at_corners, dice)
    }
}

impl<const N: usize> Mutate for Grids<N> {
    fn smallest(&self) -> Result<Vec<Board<N>>, String> {
        let alone = |letter| {
            let figure = Figure::new([(0, 0, self.plane_of(letter)?)].into_iter());
            board_of(&figure).filter(|board| self.is_legal(board))
        };
        Ok(self.new_letters.bytes().filter_map(alone).collect())
    }

    fn change(&self, board: &Board<N>, dice: &mut Dice) -> Mutated<Board<N>> {
        Ok(self.changed_figure(board, dice).and_then(|figure| self.random_part(&figure, dice)))
    }

    fn join(&self, first: &Board<N>, second: &Board<N>, dice: &mut Dice) -> Mutated<Board<N>> {
        let both = figure_of(first).join(figure_of(second), self.joins_at_corners, dice);
        Ok(both.and_then(|figure| self.random_part(&figure, dice)))
    }
}
