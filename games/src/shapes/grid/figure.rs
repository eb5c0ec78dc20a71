//! Random changes to the cells of a board, however that is packed.

use smallvec::SmallVec;

use crate::Dice;

/// [`Figure::join`] tries this many placements.
const JOIN_TRIES: usize = 6;

#[derive(Clone, Copy)]
struct Cell {
    row: i32,
    column: i32,
    /// A number that stands for its letter.
    letter: usize,
}

impl Cell {
    fn is_at(self, other: Self) -> bool {
        (self.row, self.column) == (other.row, other.column)
    }

    fn random_neighbour(self, at_corners: bool, dice: &mut Dice) -> Self {
        let steps = [(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)];
        let (down, across) = steps[dice.below(if at_corners { 8 } else { 4 })];
        Self { row: self.row + down, column: self.column + across, ..self }
    }
}

/// The cells of a board, on a grid that has no edges.
pub(crate) struct Figure(SmallVec<[Cell; 32]>);

impl Figure {
    /// Makes a figure from the row, the column and the letter of each cell.
    pub fn new(cells: impl Iterator<Item = (usize, usize, usize)>) -> Self {
        let cell = |(row, column, letter)| Cell { row: row as i32, column: column as i32, letter };
        Self(cells.map(cell).collect())
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// Returns the height and width of the figure's bounding box, and then the row, column and
    /// letter of each cell within that box. Returns `None` if there is no cell.
    pub fn framed(&self) -> Option<(usize, usize, impl Iterator<Item = (usize, usize, usize)>)> {
        let rows = || self.0.iter().map(|cell| cell.row);
        let columns = || self.0.iter().map(|cell| cell.column);
        let top = rows().min()?;
        let left = columns().min()?;
        let height = rows().max()? - top + 1;
        let width = columns().max()? - left + 1;
        let placed = move |cell: &Cell| {
            ((cell.row - top) as usize, (cell.column - left) as usize, cell.letter)
        };
        Some((height as usize, width as usize, self.0.iter().map(placed)))
    }

    /// Adds, removes, moves or replaces a cell, or stretches the figure. A new cell gets `letter`.
    /// A cell is replaced only if the game has `several_letters`. `at_corners` says whether cells
    /// that meet at a corner are neighbours.
    pub fn change(
        mut self,
        letter: usize,
        several_letters: bool,
        at_corners: bool,
        dice: &mut Dice,
    ) -> Option<Self> {
        match dice.below(if several_letters { 12 } else { 8 }) {
            0..3 => self.add_at_edge(letter, at_corners, dice),
            3..5 => _ = self.remove_one(dice)?,
            5..7 => {
                let moved = self.remove_one(dice)?;
                self.add_at_edge(moved.letter, at_corners, dice);
            }
            7 => self.stretch(dice),
            _ => {
                let cell = self.remove_one(dice)?;
                self.add(Cell { letter, ..cell });
            }
        }
        Some(self)
    }

    fn add(&mut self, cell: Cell) {
        if !self.0.iter().any(|other| other.is_at(cell)) {
            self.0.push(cell);
        }
    }

    /// Adds a cell in a free place beside a random one of its cells.
    fn add_at_edge(&mut self, letter: usize, at_corners: bool, dice: &mut Dice) {
        let before = self.0.len();
        while self.0.len() == before {
            let from = dice.pick(&self.0).copied().unwrap_or(Cell { row: 0, column: 0, letter });
            self.add(Cell { letter, ..from.random_neighbour(at_corners, dice) });
        }
    }

    fn remove_one(&mut self, dice: &mut Dice) -> Option<Cell> {
        (!self.0.is_empty()).then(|| self.0.swap_remove(dice.below(self.0.len())))
    }

    /// Doubles one of its rows or columns, or takes one out, so that an arm gets longer or shorter.
    fn stretch(&mut self, dice: &mut Dice) {
        let is_transposed = dice.one_in(2);
        let is_longer = dice.one_in(2);
        self.transpose_if(is_transposed);
        let line = dice.pick(&self.0).map_or(0, |cell| cell.row);
        for cell in std::mem::take(&mut self.0) {
            if cell.row < line || (cell.row == line && is_longer) {
                self.0.push(cell);
            }
            if cell.row > line || (cell.row == line && is_longer) {
                self.0.push(Cell { row: cell.row + if is_longer { 1 } else { -1 }, ..cell });
            }
        }
        self.transpose_if(is_transposed);
    }

    fn transpose_if(&mut self, is_transposed: bool) {
        if is_transposed {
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
        self.transpose_if(dice.one_in(2));
    }

    /// Places another figure so that one of its cells is on or beside a cell of this one. Of a few
    /// random placements, it takes the one in which the fewest cells overlap.
    pub fn join(&self, mut other: Self, at_corners: bool, dice: &mut Dice) -> Option<Self> {
        let mut best = Self(SmallVec::new());
        let shares_a_cell = dice.one_in(2);
        for _ in 0..JOIN_TRIES {
            other.reorient(dice);
            let mut target = *dice.pick(&self.0)?;
            let handle = *dice.pick(&other.0)?;
            if !shares_a_cell {
                target = target.random_neighbour(at_corners, dice);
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
