//! Rectangular grids of letters, written row by row as `xo.|.#x`.

mod board;
mod mutate;
mod regions;

pub(crate) use self::board::{Board, Cells, Pieces, beside, each_cell, in_words, shifted, sides};
use self::regions::Regions;
use super::{
    All, AnyCensus, Enumerate, Key, Shape,
    all::board_sizes,
    census::Filtered,
    dimensions,
    strip::list_letters,
    words::{self, Words},
};

/// The boards of one game, whose cells are blocked or hold one of `N` other letters.
#[derive(Clone, Copy)]
pub(crate) struct Grids<const N: usize> {
    /// The letter of a blocked cell, then the letter of each plane of a [`Board`].
    pub letters: &'static str,
    /// A size such as `5x7` is filled with these in turn, along each row and down each column.
    pub start: &'static str,
    /// The letters that a census puts in the cells, in the order that it counts in.
    pub census_letters: &'static str,
    /// Roughly how many microseconds a position of a census takes.
    pub census_cost: u64,
    /// A search for records picks a new cell's letter from these. A repeated one is likelier.
    pub new_letters: &'static str,
    /// Whether cells that meet at a corner are connected.
    pub joins_at_corners: bool,
    pub illegal_group: Option<IllegalGroup<N>>,
}

/// A kind of group of cells that no position may have.
#[derive(Clone, Copy)]
pub(crate) struct IllegalGroup<const N: usize> {
    pub find: fn(&Board<N>) -> Option<Cells>,
    /// The end of a message that begins with the group's place.
    pub reason: &'static str,
}

impl Grids<1> {
    /// Boards whose cells are only empty or blocked.
    pub const EMPTY_CELLS: Self = Self {
        letters: "#.",
        start: ".",
        census_letters: "#.",
        census_cost: 2,
        new_letters: ".",
        joins_at_corners: false,
        illegal_group: None,
    };
}

impl Grids<3> {
    /// Boards with Left's pieces and Right's.
    pub const PIECES: Self = Self {
        letters: "#xo.",
        start: ".",
        census_letters: ".xo",
        census_cost: 20,
        new_letters: "xo.",
        joins_at_corners: false,
        illegal_group: None,
    };
}

fn check_size(rows: usize, columns: usize) -> Result<(), String> {
    if rows.saturating_mul(columns + 1) > Cells::BITS as usize {
        return Err(format!(
            "a {rows}×{columns} board is too large: rows × (columns + 1) is at most 128"
        ));
    }
    Ok(())
}

impl<const N: usize> Grids<N> {
    fn plane_letters(&self) -> [u8; N] {
        std::array::from_fn(|plane| self.letters.as_bytes()[plane + 1])
    }

    fn is_legal(&self, board: &Board<N>) -> bool {
        self.illegal_group.is_none_or(|illegal| (illegal.find)(board).is_none())
    }

    fn starting_board(&self, rows: usize, columns: usize) -> Result<Board<N>, String> {
        check_size(rows, columns)?;
        let row = |first| self.start.bytes().cycle().skip(first).take(columns);
        let cells = Vec::from_iter((0..rows).flat_map(row));
        Ok(Board::from_word(&cells, columns, self.plane_letters()))
    }

    fn parse_rows(&self, text: &str) -> Result<Board<N>, String> {
        let text: String = text.chars().filter(|c| !c.is_whitespace()).collect();
        let rows: Vec<&str> = if text.is_empty() { vec![] } else { text.split('|').collect() };
        let columns = rows.first().map_or(0, |row| row.chars().count());
        for (number, row) in (1..).zip(&rows) {
            if let Some(c) = row.chars().find(|c| !self.letters.contains(c.to_ascii_lowercase())) {
                let known = list_letters(self.letters);
                return Err(format!(
                    "unknown letter `{c}` in row {number}: a cell is one of {known}"
                ));
            }
            if row.len() != columns || columns == 0 {
                let cells = row.len();
                return Err(format!(
                    "ragged board: row {number} has {cells} cells, and row 1 has {columns}"
                ));
            }
        }
        check_size(rows.len(), columns)?;
        let cells = rows.concat().to_ascii_lowercase();
        Ok(Board::from_word(cells.as_bytes(), columns, self.plane_letters()))
    }

    /// Every board of these sizes, legal or not.
    fn boards(&self, sizes: Vec<(u32, u32)>) -> Result<AnyCensus<Board<N>>, String> {
        // A word counts with the places of the census's letters. Some planes may have none.
        let place = |letter| self.census_letters.bytes().position(|known| known == letter);
        let planes = self.plane_letters().map(|it| place(it).map_or(u32::MAX, |at| at as u32));
        let letters = self.census_letters.len();
        let boards = |(rows, columns)| Words { columns, ..Words::all(letters, rows * columns) };
        words::census(sizes.into_iter().map(boards), self.census_cost, move |word, words| {
            let board = Board::from_word(word, words.columns as usize, planes);
            (board, board.occupied().count_ones())
        })
    }
}

impl<const N: usize> Shape for Grids<N> {
    type Position = Board<N>;

    fn parse(&self, text: &str) -> Result<Board<N>, String> {
        let board = match dimensions::parse(text) {
            Some((rows, columns)) => self.starting_board(rows, columns)?,
            None => self.parse_rows(text)?,
        };
        if let Some(IllegalGroup { find, reason }) = self.illegal_group
            && let Some(group) = find(&board)
        {
            let row = group.trailing_zeros() / board.stride() + 1;
            let column = group.trailing_zeros() % board.stride() + 1;
            return Err(format!("the group at row {row}, column {column} {reason}"));
        }
        Ok(board)
    }

    fn write(&self, board: &Board<N>) -> String {
        board.write(self.letters)
    }

    #[inline]
    fn size(&self, board: &Board<N>) -> Result<u32, String> {
        Ok(board.occupied().count_ones())
    }

    #[inline]
    fn key(&self, board: &Board<N>) -> Key {
        board.key()
    }
}

impl<const N: usize> Enumerate for Grids<N> {
    fn census(&self, all: All) -> Result<AnyCensus<Board<N>>, String> {
        let has_pieces = N > 1;
        let census: AnyCensus<Board<N>> = match all {
            All::Length(lengths) => {
                check_size(1, lengths.greatest() as usize)?;
                self.boards(lengths.sizes().map(|length| (1, length)).collect())?
            }
            All::Boards { rows, columns } => {
                check_size(rows.greatest() as usize, columns.greatest() as usize)?;
                self.boards(board_sizes(rows, columns))?
            }
            All::Cells(cells) if !has_pieces => Box::new(Regions::new(cells)?),
            _ => {
                let regions = if has_pieces { "" } else { "`{ cells = N }`, " };
                let boards = "`{ rows = R, columns = C }` or `{ length = N }`";
                return Err(format!("for these rules `all` is {regions}{boards}"));
            }
        };
        if self.illegal_group.is_none() {
            return Ok(census);
        }
        let shape = *self;
        Ok(Box::new(Filtered { census, keeps: move |board: &Board<N>| shape.is_legal(board) }))
    }
}
