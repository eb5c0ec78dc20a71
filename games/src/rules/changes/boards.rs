//! Changes to boards. A search keeps to connected regions of any shape, whose other cells are blocked.

use smallvec::SmallVec;

use super::{Changeable, Made};
use crate::{
    Dice,
    rules::{
        Ruleset,
        amazons::Amazons,
        clobber::Clobber,
        domineering::Dominoes,
        konane::Konane,
        nogo::{NoGo, smothered},
    },
    shapes::board::{Board, Cells, Pieces, each_cell},
};

/// What differs between the rulesets on boards.
pub(in crate::rules) trait OnBoards<const N: usize> {
    /// The planes that a new cell may be in.
    const PLANES: &'static [usize];
    /// Whether cells that meet at a corner are connected.
    const HAS_CORNERS: bool = false;
    /// Whether a quarter turn keeps the value.
    const TURNS: bool = true;

    fn is_legal(_board: &Board<N>) -> bool {
        true
    }

    /// See [`Changeable::difficulty`].
    fn guess(board: &Board<N>) -> u32;
}

/// How many pairs of these cells share a side.
fn sides_shared(cells: Cells, stride: u32) -> u32 {
    (cells & cells >> 1).count_ones() + (cells & cells.unbounded_shr(stride)).count_ones()
}

impl<const CRAM: bool> OnBoards<1> for Dominoes<CRAM> {
    const PLANES: &'static [usize] = &[0];
    const TURNS: bool = CRAM;

    /// A thin region falls apart at once, and each loop in it puts that off.
    fn guess(board: &Board<1>) -> u32 {
        let cells = board.occupied().count_ones();
        let loops = (sides_shared(board.occupied(), board.stride()) + 1).saturating_sub(cells);
        (cells + 2 * loops).saturating_sub(8) * 5 / 12
    }
}

impl OnBoards<3> for Clobber {
    /// An empty cell is no more than a blocked one.
    const PLANES: &'static [usize] = &[0, 1];

    fn guess(board: &Pieces) -> u32 {
        let [left, right, _] = board.planes();
        ((left | right).count_ones() + sides_shared(left | right, board.stride())) / 3
    }
}

impl OnBoards<3> for Konane {
    const PLANES: &'static [usize] = &[0, 1, 2];

    fn guess(board: &Pieces) -> u32 {
        let [left, right, empty] = board.planes().map(Cells::count_ones);
        2 + (left + right + left.min(right).min(empty)) / 4
    }
}

impl OnBoards<3> for NoGo {
    const PLANES: &'static [usize] = &[0, 1, 2, 2];

    fn is_legal(board: &Pieces) -> bool {
        smothered(board).is_none()
    }

    fn guess(board: &Pieces) -> u32 {
        1 + board.planes()[2].count_ones()
    }
}

impl OnBoards<3> for Amazons {
    const PLANES: &'static [usize] = &[0, 1, 2, 2, 2, 2];
    const HAS_CORNERS: bool = true;

    fn guess(board: &Pieces) -> u32 {
        let [left, right, empty] = board.planes().map(Cells::count_ones);
        1 + empty + (left + right).min(empty)
    }
}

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

    fn beside(self, has_corners: bool, dice: &mut Dice) -> Self {
        let steps = [(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)];
        let (down, across) = steps[dice.below(if has_corners { 8 } else { 4 })];
        Self { row: self.row + down, column: self.column + across, ..self }
    }
}

/// The cells of a board, on a plane with no edges.
struct Shape(SmallVec<[Cell; 32]>);

impl Shape {
    fn of<const N: usize>(board: &Board<N>) -> Self {
        let (stride, mut cells) = (board.stride() as i32, SmallVec::new());
        for (plane, set) in board.planes().into_iter().enumerate() {
            for cell in each_cell(set) {
                let bit = cell.trailing_zeros() as i32;
                cells.push(Cell { row: bit / stride, column: bit % stride, plane });
            }
        }
        Self(cells)
    }

    /// The least board that holds it, if any does.
    fn board<const N: usize>(&self) -> Option<Board<N>> {
        let rows = || self.0.iter().map(|cell| cell.row);
        let columns = || self.0.iter().map(|cell| cell.column);
        let (top, left) = (rows().min()?, columns().min()?);
        let (height, width) = (rows().max()? - top + 1, columns().max()? - left + 1);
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
    fn sprout(&mut self, plane: usize, has_corners: bool, dice: &mut Dice) {
        let before = self.0.len();
        while self.0.len() == before {
            let from = dice.pick(&self.0).copied().unwrap_or(Cell { row: 0, column: 0, plane });
            self.add(Cell { plane, ..from.beside(has_corners, dice) });
        }
    }

    fn remove_one(&mut self, dice: &mut Dice) -> Option<Cell> {
        (!self.0.is_empty()).then(|| self.0.swap_remove(dice.below(self.0.len())))
    }

    /// Doubles one of its rows or columns, or takes one out, so that an arm gets longer or shorter.
    fn stretch(&mut self, dice: &mut Dice) {
        let (is_turned, is_longer) = (dice.one_in(2), dice.one_in(2));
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
        for cell in self.0.iter_mut().filter(|_| is_turned) {
            (cell.row, cell.column) = (cell.column, cell.row);
        }
    }

    /// Takes one of its eight orientations.
    fn tumble(&mut self, dice: &mut Dice) {
        let [down, across] = [(); 2].map(|()| if dice.one_in(2) { -1 } else { 1 });
        for cell in &mut self.0 {
            (cell.row, cell.column) = (cell.row * down, cell.column * across);
        }
        self.turn_if(dice.one_in(2));
    }
}

/// One connected part of a shape, if that is a position. The larger a part, the likelier.
fn some_part<R: OnBoards<N>, const N: usize>(shape: &Shape, dice: &mut Dice) -> Option<Board<N>> {
    let board = shape.board::<N>()?;
    let cell = each_cell(board.occupied()).nth(dice.below(shape.0.len()))?;
    let region = board.regions(board.occupied(), R::HAS_CORNERS).find(|it| it & cell != 0)?;
    Some(board.only(region)).filter(R::is_legal)
}

fn changed<R: OnBoards<N>, const N: usize>(board: &Board<N>, dice: &mut Dice) -> Option<Board<N>> {
    let (mut shape, plane) = (Shape::of(board), *dice.pick(R::PLANES)?);
    // With one plane, a cell has nothing to turn into.
    match dice.below(if N == 1 { 8 } else { 12 }) {
        0..3 => shape.sprout(plane, R::HAS_CORNERS, dice),
        3..5 => _ = shape.remove_one(dice)?,
        5..7 => {
            let moved = shape.remove_one(dice)?;
            shape.sprout(moved.plane, R::HAS_CORNERS, dice);
        }
        7 => shape.stretch(dice),
        _ => {
            let cell = shape.remove_one(dice)?;
            shape.add(Cell { plane, ..cell });
        }
    }
    some_part::<R, N>(&shape, dice)
}

/// Lays a cell of the second board on or beside one of the first. Of a few such ways it takes that
/// which hides the fewest cells.
fn joined<R: OnBoards<N>, const N: usize>(
    first: &Board<N>,
    second: &Board<N>,
    dice: &mut Dice,
) -> Option<Board<N>> {
    let (first, mut second) = (Shape::of(first), Shape::of(second));
    let mut best = Shape(SmallVec::new());
    let shares_a_cell = dice.one_in(2);
    for _ in 0..6 {
        second.tumble(dice);
        let (mut target, handle) = (*dice.pick(&first.0)?, *dice.pick(&second.0)?);
        if !shares_a_cell {
            target = target.beside(R::HAS_CORNERS, dice);
        }
        let (down, across) = (target.row - handle.row, target.column - handle.column);
        let mut both = Shape(first.0.clone());
        for &cell in &second.0 {
            both.add(Cell { row: cell.row + down, column: cell.column + across, ..cell });
        }
        if both.0.len() > best.0.len() {
            best = both;
        }
    }
    some_part::<R, N>(&best, dice)
}

impl<R: OnBoards<N> + Ruleset<Position = Board<N>>, const N: usize> Changeable for R {
    fn smallest(&self) -> Result<Vec<Board<N>>, String> {
        let alone = |&plane| Shape([Cell { row: 0, column: 0, plane }][..].into()).board();
        Ok(R::PLANES.iter().filter_map(alone).filter(R::is_legal).collect())
    }

    fn changed(&self, board: &Board<N>, dice: &mut Dice) -> Made<Board<N>> {
        Ok(changed::<R, N>(board, dice))
    }

    fn joined(&self, first: &Board<N>, second: &Board<N>, dice: &mut Dice) -> Made<Board<N>> {
        Ok(joined::<R, N>(first, second, dice))
    }

    fn representative(&self, board: Board<N>) -> Result<Board<N>, String> {
        Ok(if R::TURNS { board.normalized_lying() } else { board.normalized() })
    }

    fn difficulty(&self, board: &Board<N>) -> Result<u32, String> {
        Ok(R::guess(board))
    }
}
