//! Rectangular grids of letters, written row by row as `xo.|.#x`.

mod board;
mod figure;
mod letter_rows;
mod mutate;
mod regions;

pub(crate) use self::board::{Board, Cells, Pieces, beside, each_cell, in_words, shifted, sides};
use self::letter_rows::CheckSize;
pub(crate) use self::{figure::Figure, letter_rows::LetterRows, regions::Regions};
use super::{
    All, AnyCensus, Enumerate, Key, Shape,
    all::board_sizes,
    census::Filtered,
    words::{self, Words},
};

/// The boards of one game, whose cells are blocked or hold one of `N` other letters.
#[derive(Clone, Copy)]
pub(crate) struct Grids<const N: usize> {
    /// The letter of a blocked cell, then the letter of each plane of a [`Board`].
    pub letters: &'static str,
    /// A size such as `5x7` is filled with these in turn, along each row and down each column.
    pub start: &'static str,
    /// The letters that a census puts in the cells. Their order is its dictionary order.
    pub census_letters: &'static str,
    /// Roughly how many microseconds a position of a census takes.
    pub census_cost: u64,
    /// A search for records picks a new cell's letter from these. A repeated one is likelier.
    pub new_letters: &'static str,
    /// Whether cells that meet at a corner are connected.
    pub joins_at_corners: bool,
    pub illegal_group: Option<IllegalGroup<N>>,
}

/// A kind of group of cells that no position may have, such as one with no liberty in NoGo.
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

/// The rows and columns of the boards that `all` asks for.
pub(super) fn board_sizes_of(
    all: &All,
    has_pieces: bool,
    check_size: CheckSize,
) -> Result<Vec<(u32, u32)>, String> {
    match *all {
        All::Length(lengths) => {
            check_size(1, lengths.greatest() as usize)?;
            Ok(lengths.sizes().map(|length| (1, length)).collect())
        }
        All::Boards { rows, columns } => {
            check_size(rows.greatest() as usize, columns.greatest() as usize)?;
            Ok(board_sizes(rows, columns))
        }
        _ => {
            let regions = if has_pieces { "" } else { "`{ cells = N }`, " };
            let boards = "`{ rows = R, columns = C }` or `{ length = N }`";
            Err(format!("for these rules `all` is {regions}{boards}"))
        }
    }
}

/// Returns the census of all the boards of these sizes over an alphabet of this many `letters`.
/// `make` takes the index of each cell's letter and the number of columns, and gives the board and
/// its size.
pub(super) fn boards_of<P: 'static>(
    sizes: Vec<(u32, u32)>,
    letters: usize,
    cost: u64,
    make: impl Fn(&[u32], usize) -> (P, u32) + 'static,
) -> Result<AnyCensus<P>, String> {
    let boards = |(rows, columns)| Words { columns, ..Words::all(letters, rows * columns) };
    let make = move |word: &[u32], words: Words| make(word, words.columns as usize);
    words::census(sizes.into_iter().map(boards), cost, make)
}

impl<const N: usize> Grids<N> {
    fn plane_letters(&self) -> [u8; N] {
        std::array::from_fn(|plane| self.letters.as_bytes()[plane + 1])
    }

    fn is_legal(&self, board: &Board<N>) -> bool {
        self.illegal_group.is_none_or(|illegal| (illegal.find)(board).is_none())
    }

    /// Every board of these sizes, legal or not.
    fn boards(&self, sizes: Vec<(u32, u32)>) -> Result<AnyCensus<Board<N>>, String> {
        // The letters of a word are indexes into `census_letters`. A plane whose letter is not
        // among those gets an index that no word has, and so stays empty.
        const UNUSED: u32 = u32::MAX;
        let place = |letter| self.census_letters.bytes().position(|known| known == letter);
        let planes = self.plane_letters().map(|it| place(it).map_or(UNUSED, |at| at as u32));
        let letters = self.census_letters.len();
        boards_of(sizes, letters, self.census_cost, move |word, columns| {
            let board = Board::from_word(word, columns, planes);
            (board, board.unblocked().count_ones())
        })
    }
}

impl<const N: usize> Shape for Grids<N> {
    type Position = Board<N>;

    fn parse(&self, text: &str) -> Result<Board<N>, String> {
        let rows = LetterRows::parse(text, self.letters, self.start, check_size)?;
        let board = Board::from_word(&rows.cells, rows.columns, self.plane_letters());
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
        Ok(board.unblocked().count_ones())
    }

    #[inline]
    fn key(&self, board: &Board<N>) -> Key {
        board.key()
    }
}

impl<const N: usize> Enumerate for Grids<N> {
    fn census(&self, all: &All) -> Result<AnyCensus<Board<N>>, String> {
        let has_pieces = N > 1;
        let census: AnyCensus<Board<N>> = match *all {
            All::Cells(cells) if !has_pieces => Box::new(Regions::new(cells)?),
            _ => self.boards(board_sizes_of(all, has_pieces, check_size)?)?,
        };
        if self.illegal_group.is_none() {
            return Ok(census);
        }
        let shape = *self;
        Ok(Box::new(Filtered { census, keeps: move |board: &Board<N>| shape.is_legal(board) }))
    }
}
