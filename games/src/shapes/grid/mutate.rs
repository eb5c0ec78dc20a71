//! Random changes to boards. They keep to connected regions, whose other cells are blocked.

use smallvec::{SmallVec, smallvec};

use super::{Board, Cells, Grids, each_cell};
use crate::{
    Dice,
    shapes::{Mutate, Mutated},
};

#[derive(Clone, Copy)]
struct Cell {
    row: i32,
    column: i32,
    plane: usize,
}

impl Cell {
    fn is_at(self, other: Self) -> bool {
        (self.row, self.column) == (other.row, other.column)
    }

    fn beside(self, at_corners: bool, dice: &mut Dice) -> Self {
        let steps = [(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)];
        let (down, across) = steps[dice.below(if at_corners { 8 } else { 4 })];
        Self { row: self.row + down, column: self.column + across, ..self }
    }
}

/// The cells of a board, on a grid that has no edges.
struct Figure(SmallVec<[Cell; 32]>);

impl Figure {
    fn of<const N: usize>(board: &Board<N>) -> Self {
        let stride = board.stride() as i32;
        let mut cells = SmallVec::new();
        for (plane, set) in board.planes().into_iter().enumerate() {
            for cell in each_cell(set) {
                let bit = cell.trailing_zeros() as i32;
                cells.push(Cell { row: bit / stride, column: bit % stride, plane });
            }
        }
        Self(cells)
    }

    /// The smallest board that holds the figure, or `None` if it is empty or too large for any.
    fn board<const N: usize>(&self) -> Option<Board<N>> {
        let rows = || self.0.iter().map(|cell| cell.row);
        let columns = || self.0.iter().map(|cell| cell.column);
        let top = rows().min()?;
        let left = columns().min()?;
        let height = rows().max()? - top + 1;
        let width = columns().max()? - left + 1;
        if height * (width + 1) > Cells::BITS as i32 {
            return None;
        }
        let mut planes = [0; N];
        for cell in &self.0 {
            planes[cell.plane] |= 1 << ((cell.row - top) * (width + 1) + cell.column - left);
        }
        Some(Board::new(planes, height as u32, width as u32))
    }

    fn add(&mut self, cell: Cell) {
        if !self.0.iter().any(|other| other.is_at(cell)) {
            self.0.push(cell);
        }
    }

    /// Adds a cell beside one that it has.
    fn add_at_edge(&mut self, plane: usize, at_corners: bool, dice: &mut Dice) {
        let before = self.0.len();
        while self.0.len() == before {
            let from = dice.pick(&self.0).copied().unwrap_or(Cell { row: 0, column: 0, plane });
            self.add(Cell { plane, ..from.beside(at_corners, dice) });
        }
    }

    fn remove_one(&mut self, dice: &mut Dice) -> Option<Cell> {
        (!self.0.is_empty()).then(|| self.0.swap_remove(dice.below(self.0.len())))
    }

    /// Doubles one of its rows or columns, or takes one out, so that an arm gets longer or shorter.
    fn stretch(&mut self, dice: &mut Dice) {
        let is_turned = dice.one_in(2);
        let is_longer = dice.one_in(2);
        self.turn_if(is_turned);
        let line = dice.pick(&self.0).map_or(0, |cell| cell.row);
        for cell in std::mem::take(&mut self.0) {
            if cell.row < line || (cell.row == line && is_longer) {
                self.0.push(cell);
            }
            if cell.row > line || (cell.row == line && is_longer) {
                self.0.push(Cell { row: cell.row + if is_longer { 1 } else { -1 }, ..cell });
            }
        }
        self.turn_if(is_turned);
    }

    fn turn_if(&mut self, is_turned: bool) {
        if is_turned {
            self.0.iter_mut().for_each(|cell| std::mem::swap(&mut cell.row, &mut cell.column));
        }
    }

    /// Gives the figure one of its eight orientations, at random.
    fn reorient(&mut self, dice: &mut Dice) {
        let [down, across] = [(); 2].map(|()| if dice.one_in(2) { -1 } else { 1 });
        for cell in &mut self.0 {
            cell.row *= down;
            cell.column *= across;
        }
        self.turn_if(dice.one_in(2));
    }

    /// Lays a cell of another figure on or beside one of this. It tries a few ways to do that, and
    /// takes the one that hides the fewest cells.
    fn join(&self, mut other: Self, at_corners: bool, dice: &mut Dice) -> Option<Self> {
        let mut best = Self(SmallVec::new());
        let shares_a_cell = dice.one_in(2);
        for _ in 0..6 {
            other.reorient(dice);
            let mut target = *dice.pick(&self.0)?;
            let handle = *dice.pick(&other.0)?;
            if !shares_a_cell {
                target = target.beside(at_corners, dice);
            }
            let down = target.row - handle.row;
            let across = target.column - handle.column;
            let mut both = Self(self.0.clone());
            for &cell in &other.0 {
                both.add(Cell { row: cell.row + down, column: cell.column + across, ..cell });
            }
            if both.0.len() > best.0.len() {
                best = both;
            }
        }
        Some(best)
    }
}

impl<const N: usize> Grids<N> {
    fn plane_of(&self, letter: u8) -> Option<usize> {
        self.plane_letters().into_iter().position(|known| known == letter)
    }

    /// One connected part of a figure, if that is a position. A larger part is likelier.
    fn random_part(&self, figure: &Figure, dice: &mut Dice) -> Option<Board<N>> {
        let board = figure.board::<N>()?;
        let cell = each_cell(board.occupied()).nth(dice.below(figure.0.len()))?;
        let mut regions = board.regions(board.occupied(), self.joins_at_corners);
        let part = board.only(regions.find(|region| region & cell != 0)?);
        self.is_legal(&part).then_some(part)
    }

    /// Adds, removes, moves or replaces a cell, or stretches the board.
    fn changed_figure(&self, board: &Board<N>, dice: &mut Dice) -> Option<Figure> {
        let mut figure = Figure::of(board);
        let plane = self.plane_of(*dice.pick(self.new_letters.as_bytes())?)?;
        // With one plane, a cell has nothing to turn into.
        match dice.below(if N == 1 { 8 } else { 12 }) {
            0..3 => figure.add_at_edge(plane, self.joins_at_corners, dice),
            3..5 => _ = figure.remove_one(dice)?,
            5..7 => {
                let moved = figure.remove_one(dice)?;
                figure.add_at_edge(moved.plane, self.joins_at_corners, dice);
            }
            7 => figure.stretch(dice),
            _ => {
                let cell = figure.remove_one(dice)?;
                figure.add(Cell { plane, ..cell });
            }
        }
        Some(figure)
    }
}

impl<const N: usize> Mutate for Grids<N> {
    fn smallest(&self) -> Result<Vec<Board<N>>, String> {
        let alone = |letter| {
            let cell = Cell { row: 0, column: 0, plane: self.plane_of(letter)? };
            Figure(smallvec![cell]).board().filter(|board| self.is_legal(board))
        };
        Ok(self.new_letters.bytes().filter_map(alone).collect())
    }

    fn change(&self, board: &Board<N>, dice: &mut Dice) -> Mutated<Board<N>> {
        Ok(self.changed_figure(board, dice).and_then(|figure| self.random_part(&figure, dice)))
    }

    fn join(&self, first: &Board<N>, second: &Board<N>, dice: &mut Dice) -> Mutated<Board<N>> {
        let both = Figure::of(first).join(Figure::of(second), self.joins_at_corners, dice);
        Ok(both.and_then(|figure| self.random_part(&figure, dice)))
    }
}
