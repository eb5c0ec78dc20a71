//! Grids with any letters, a byte for each cell. Their notation, censuses and changes are those of
//! the built-in grids, which pack the same boards as bit sets.

use smallvec::smallvec;

use super::{Layout, Letters, Packed, grid_regions};
use crate::{
    Dice,
    shapes::{
        All, AnyCensus, Bounds, Sketch,
        census::Mapped,
        grid::{Board, Figure, LetterRows, Regions, board_sizes_of, boards_of},
    },
};

/// The most rows, and columns, of a grid.
const LONGEST_SIDE: usize = 64;
pub(super) const BLOCKED: u8 = b'#';
/// Roughly how many microseconds a position of a census takes.
const COST: u64 = 20;

/// A board. Its first word holds the number of rows in its low half and of columns in its high
/// half. The letters follow, row by row, and then zeros up to a whole word.
#[derive(Clone, Copy)]
pub struct PackedGrid<W>(pub W);

impl<W: AsRef<[u64]>> PackedGrid<W> {
    #[inline]
    pub fn rows(&self) -> usize {
        self.0.as_ref()[0] as u32 as usize
    }

    #[inline]
    pub fn columns(&self) -> usize {
        (self.0.as_ref()[0] >> 32) as usize
    }

    #[inline]
    pub fn cells(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.0.as_ref()[1..])[..self.rows() * self.columns()]
    }

    /// The place among the cells of a row and a column that count from 1, or `None` if that is
    /// outside the board.
    #[inline]
    pub fn place(&self, row: i64, column: i64) -> Option<usize> {
        let row = (row as usize).wrapping_sub(1);
        let column = (column as usize).wrapping_sub(1);
        (row < self.rows() && column < self.columns()).then(|| row * self.columns() + column)
    }

    /// The letter at a row and a column that count from 1. Outside the board, all is blocked.
    pub fn get(&self, row: i64, column: i64) -> u8 {
        self.place(row, column).map_or(BLOCKED, |place| self.cells()[place])
    }
}

impl PackedGrid<Packed> {
    #[inline]
    pub(super) fn zeroed(rows: usize, columns: usize) -> Self {
        let mut words: Packed = smallvec![0; 1 + (rows * columns).div_ceil(8)];
        words[0] = rows as u64 | (columns as u64) << 32;
        Self(words)
    }

    fn from_cells(columns: usize, cells: &[u8]) -> Self {
        let mut grid = Self::zeroed(cells.len().checked_div(columns).unwrap_or(0), columns);
        grid.cells_mut().copy_from_slice(cells);
        grid
    }
}

impl<W: AsRef<[u64]> + AsMut<[u64]>> PackedGrid<W> {
    #[inline]
    pub fn cells_mut(&mut self) -> &mut [u8] {
        let count = self.rows() * self.columns();
        &mut bytemuck::cast_slice_mut(&mut self.0.as_mut()[1..])[..count]
    }
}

/// One of the eight ways to read a board: which cell comes first, and the steps to the next row
/// and the next column.
#[derive(Clone, Copy)]
struct View {
    rows: usize,
    columns: usize,
    first: isize,
    down: isize,
    across: isize,
}

impl View {
    /// `way` is from 0 to 7. Bit 0 reverses the columns, bit 1 reverses the rows, and bit 2 then
    /// transposes the board.
    #[inline]
    fn new(rows: usize, columns: usize, way: usize) -> Self {
        let mut view = Self { rows, columns, first: 0, down: columns as isize, across: 1 };
        if way & 1 != 0 {
            view.first += columns as isize - 1;
            view.across = -1;
        }
        if way & 2 != 0 {
            view.first += (rows as isize - 1) * columns as isize;
            view.down = -view.down;
        }
        if way & 4 != 0 {
            std::mem::swap(&mut view.rows, &mut view.columns);
            std::mem::swap(&mut view.down, &mut view.across);
        }
        view
    }

    #[inline]
    fn letter(self, cells: &[u8], row: usize, column: usize) -> u8 {
        cells[(self.first + row as isize * self.down + column as isize * self.across) as usize]
    }

    /// Whether it reads earlier in a dictionary than another view with as many rows.
    #[inline]
    fn precedes(self, other: Self, cells: &[u8]) -> bool {
        for row in 0..self.rows {
            for column in 0..self.columns {
                let own = self.letter(cells, row, column);
                let others = other.letter(cells, row, column);
                if own != others {
                    return own < others;
                }
            }
        }
        false
    }

    #[inline]
    fn board(self, cells: &[u8]) -> Packed {
        let mut board = PackedGrid::zeroed(self.rows, self.columns);
        for (row, letters) in board.cells_mut().chunks_mut(self.columns.max(1)).enumerate() {
            for (column, letter) in letters.iter_mut().enumerate() {
                *letter = self.letter(cells, row, column);
            }
        }
        board.0
    }
}

pub(super) struct LetterGrids {
    letters: Letters,
    regions: Option<Letters>,
    /// The [views](View::new) `0..ways` are the symmetries that the script has declared.
    ways: usize,
    start: String,
}

fn check_size(rows: usize, columns: usize) -> Result<(), String> {
    if rows.max(columns) > LONGEST_SIDE {
        return Err(format!(
            "a {rows}×{columns} board is too large: each side is at most {LONGEST_SIDE}"
        ));
    }
    Ok(())
}

impl LetterGrids {
    pub fn new(
        letters: Letters,
        regions: Option<Letters>,
        symmetry: Option<&str>,
        start: String,
    ) -> Self {
        let ways = match symmetry {
            Some("mirror") => 2,
            Some("rectangle") => 4,
            Some(_) => 8,
            None => 1,
        };
        Self { letters, regions, ways, start }
    }

    fn boards(&self, sizes: Vec<(u32, u32)>, letters: String) -> Result<AnyCensus<Packed>, String> {
        for &(rows, columns) in &sizes {
            check_size(rows as usize, columns as usize)?;
        }
        boards_of(sizes, letters.len(), COST, move |word, columns| {
            let mut board = PackedGrid::zeroed(word.len() / columns, columns);
            let mut size = 0;
            for (cell, &letter) in board.cells_mut().iter_mut().zip(word) {
                *cell = letters.as_bytes()[letter as usize];
                size += u32::from(*cell != BLOCKED);
            }
            (board.0, size)
        })
    }

    /// The letters that a census puts in the cells. As for built-in rules, a board with pieces has
    /// no blocked cell.
    fn census_letters(&self) -> String {
        match self.letters.pieces() {
            "" => "#.".to_owned(),
            pieces => format!(".{pieces}"),
        }
    }

    /// The letters that a search for records gives to new cells.
    fn new_letters(&self) -> String {
        match &self.regions {
            Some(regions) => regions.all.clone(),
            None => format!(".{}", self.letters.pieces()),
        }
    }

    fn figure(board: &[u64]) -> Figure {
        let board = PackedGrid(board);
        let columns = board.columns();
        let cells = board.cells().iter().enumerate().filter(|(_, letter)| **letter != BLOCKED);
        Figure::new(cells.map(|(place, &letter)| (place / columns, place % columns, letter.into())))
    }

    fn board(figure: &Figure) -> Option<Packed> {
        let (rows, columns, cells) = figure.framed()?;
        check_size(rows, columns).ok()?;
        let mut board = PackedGrid::zeroed(rows, columns);
        board.cells_mut().fill(BLOCKED);
        for (row, column, letter) in cells {
            board.cells_mut()[row * columns + column] = letter as u8;
        }
        Some(board.0)
    }

    /// Converts a figure to a board. If regions are declared it picks one of them, since a search
    /// for records keeps to a single region.
    fn random_part(&self, figure: &Figure, dice: &mut Dice) -> Option<Packed> {
        let mut parts = Vec::new();
        self.each_region(&Self::board(figure)?, &mut |part| parts.push(Packed::from_slice(part)));
        // A larger part is likelier.
        let mut cell = dice.below(parts.iter().map(|part| self.size(part) as usize).sum());
        for part in parts {
            let size = self.size(&part) as usize;
            if cell < size {
                return Some(part);
            }
            cell -= size;
        }
        None
    }
}

impl Layout for LetterGrids {
    fn parse(&self, text: &str) -> Result<Packed, String> {
        let rows = LetterRows::parse(text, &self.letters.all, &self.start, check_size)?;
        Ok(PackedGrid::from_cells(rows.columns, &rows.cells).0)
    }

    fn write(&self, board: &[u64]) -> String {
        let board = PackedGrid(board);
        let mut text = String::with_capacity(board.rows() * (board.columns() + 1));
        for row in board.cells().chunks(board.columns().max(1)) {
            text.extend(row.iter().copied().map(char::from));
            text.push('|');
        }
        text.pop();
        text
    }

    fn size(&self, board: &[u64]) -> u64 {
        PackedGrid(board).cells().iter().filter(|&&letter| letter != BLOCKED).count() as u64
    }

    fn sketch(&self, board: &[u64]) -> Sketch {
        Sketch::Grid(self.write(board).split('|').map(str::to_owned).collect())
    }

    fn each_region(&self, board: &[u64], each: &mut dyn FnMut(&[u64])) {
        match &self.regions {
            Some(letters) => grid_regions::each_region(PackedGrid(board), letters, each),
            None => each(board),
        }
    }

    fn normal_form(&self, words: &[u64]) -> Packed {
        let board = PackedGrid(words);
        let rows = board.rows();
        let columns = board.columns();
        // A board that may be turned is laid with its longer side across.
        let ways = match (self.ways, rows.cmp(&columns)) {
            (8, std::cmp::Ordering::Less) => 0..4,
            (8, std::cmp::Ordering::Greater) => 4..8,
            (ways, _) => 0..ways,
        };
        let cells = board.cells();
        let mut least_way = ways.start;
        let mut least = View::new(rows, columns, least_way);
        for way in ways.skip(1) {
            let view = View::new(rows, columns, way);
            if view.precedes(least, cells) {
                least_way = way;
                least = view;
            }
        }
        if least_way == 0 { Packed::from_slice(words) } else { least.board(cells) }
    }

    fn images(&self, board: &[u64], _: &mut Dice) -> Vec<Packed> {
        let board = PackedGrid(board);
        let image = |way| View::new(board.rows(), board.columns(), way).board(board.cells());
        (1..self.ways).map(image).collect()
    }

    fn census(&self, all: &All) -> Result<AnyCensus<Packed>, String> {
        let has_pieces = !self.letters.pieces().is_empty();
        if !has_pieces && let All::Cells(cells) = *all {
            let convert = |region: Board<1>| {
                let rows = region.letter_rows("#.");
                PackedGrid::from_cells(rows.columns, &rows.cells).0
            };
            return Ok(Box::new(Mapped { census: Box::new(Regions::new(cells)?), convert }));
        }
        self.boards(board_sizes_of(all, has_pieces, check_size)?, self.census_letters())
    }

    /// These are the boards that have this many cells.
    fn small_positions(&self, degree: u32) -> Vec<AnyCensus<Packed>> {
        let divisors = Bounds::up_to(degree).sizes().filter(|&rows| degree.is_multiple_of(rows));
        let boards = |rows| self.boards(vec![(rows, degree / rows)], self.census_letters());
        divisors.flat_map(boards).collect()
    }

    fn smallest(&self) -> Vec<Packed> {
        self.new_letters().bytes().map(|letter| PackedGrid::from_cells(1, &[letter]).0).collect()
    }

    fn change(&self, board: &[u64], dice: &mut Dice) -> Option<Packed> {
        let letters = self.new_letters();
        let letter = *dice.pick(letters.as_bytes())?;
        let figure = Self::figure(board).change(letter.into(), letters.len() > 1, false, dice)?;
        self.random_part(&figure, dice)
    }

    fn join(&self, first: &[u64], second: &[u64], dice: &mut Dice) -> Option<Packed> {
        self.random_part(&Self::figure(first).join(Self::figure(second), false, dice)?, dice)
    }
}
