//! Rectangular boards as bit sets.

use super::{
    all::{All, board_sizes},
    census::AnyCensus,
    dimensions,
    words::{self, Words},
};

/// A set of cells. Cell `(row, column)` is bit `row * (columns + 1) + column`: the spare column
/// keeps a sideways step from wrapping into the next row.
pub(crate) type Cells = u128;

/// `N` disjoint sets of cells on one board. Packed, since tables hold millions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C, packed(4))]
pub struct Board<const N: usize> {
    planes: [Cells; N],
    rows: u8,
    columns: u8,
}

/// The letter of a cell that is in no plane, then the letters of the planes.
pub(crate) type Letters = &'static str;

/// Computes with `$word` as `u64` if the cells fit, since shifts of a `u128` are slow.
macro_rules! in_words {
    ($fits:expr, $word:ident => $body:expr) => {
        if $fits {
            type $word = u64;
            $body
        } else {
            type $word = u128;
            $body
        }
    };
}
pub(crate) use in_words;

/// The cells of a set, each alone.
#[inline]
pub(crate) fn each_cell(mut cells: Cells) -> impl Iterator<Item = Cells> {
    std::iter::from_fn(move || {
        let cell = cells & cells.wrapping_neg();
        cells ^= cell;
        (cell != 0).then_some(cell)
    })
}

/// `cells` moved by `step` bits.
#[inline]
pub(crate) fn shifted(cells: Cells, step: i32) -> Cells {
    if step >= 0 {
        cells.unbounded_shl(step as u32)
    } else {
        cells.unbounded_shr(step.unsigned_abs())
    }
}

fn fits(rows: usize, columns: usize) -> Result<(), String> {
    match rows.saturating_mul(columns + 1) <= Cells::BITS as usize {
        true => Ok(()),
        false => Err(format!(
            "a {rows}×{columns} board is too large: rows × (columns + 1) is at most 128"
        )),
    }
}

impl<const N: usize> Board<N> {
    #[inline]
    pub fn new(planes: [Cells; N], rows: u32, columns: u32) -> Self {
        Self { planes, rows: rows as u8, columns: columns as u8 }
    }

    #[inline]
    pub fn planes(&self) -> [Cells; N] {
        self.planes
    }

    #[inline]
    pub fn with(&self, planes: [Cells; N]) -> Self {
        Self { planes, ..*self }
    }

    #[inline]
    pub fn stride(&self) -> u32 {
        u32::from(self.columns) + 1
    }

    /// The steps to the four neighbours, then to the four diagonal ones.
    #[inline]
    pub fn steps(&self) -> [i32; 8] {
        let down = self.stride() as i32;
        [1, -1, down, -down, down + 1, down - 1, 1 - down, -1 - down]
    }

    #[inline]
    pub fn occupied(&self) -> Cells {
        self.planes().into_iter().fold(0, |all, plane| all | plane)
    }

    /// Reads rows of `letters`, or a size such as `5x7`. That is filled with the letters of
    /// `start` in turn, along each row and down each column.
    pub fn parse(text: &str, letters: Letters, start: &str) -> Result<Self, String> {
        if let Some((rows, columns)) = dimensions::parse(text) {
            fits(rows, columns)?;
            let row = |first| String::from_iter(start.chars().cycle().skip(first).take(columns));
            return Self::parse(&Vec::from_iter((0..rows).map(row)).join("|"), letters, start);
        }
        let text: String = text.chars().filter(|c| !c.is_whitespace()).collect();
        let rows: Vec<&str> = if text.is_empty() { vec![] } else { text.split('|').collect() };
        let columns = rows.first().map_or(0, |row| row.chars().count());
        for (place, row) in rows.iter().enumerate() {
            if let Some(c) = row.chars().find(|c| !letters.contains(c.to_ascii_lowercase())) {
                let known = Vec::from_iter(letters.chars().map(|c| format!("`{c}`"))).join(", ");
                return Err(format!(
                    "unknown letter `{c}` in row {}: a cell is one of {known}",
                    place + 1
                ));
            }
            if row.len() != columns || columns == 0 {
                let (place, cells) = (place + 1, row.len());
                return Err(format!(
                    "ragged board: row {place} has {cells} cells, and row 1 has {columns}"
                ));
            }
        }
        fits(rows.len(), columns)?;
        let word = rows.concat().to_ascii_lowercase();
        let word: Vec<u32> =
            word.chars().filter_map(|c| letters.find(c)).map(|i| i as u32).collect();
        Ok(Self::from_word(&word, columns))
    }

    /// The board whose cells, row by row, have these places among the letters.
    fn from_word(word: &[u32], columns: usize) -> Self {
        let (mut planes, mut rows) = ([0; N], 0);
        for row in word.chunks(columns.max(1)) {
            for (plane, letter) in planes.iter_mut().zip(1..) {
                let bits =
                    row.iter().rev().fold(0, |bits, &cell| bits << 1 | Cells::from(cell == letter));
                *plane |= bits << (rows * (columns as u32 + 1));
            }
            rows += 1;
        }
        Self::new(planes, rows, columns as u32)
    }

    pub fn write(&self, letters: Letters) -> String {
        let (letters, stride) = (letters.as_bytes(), self.stride() as usize);
        let mut text = vec![letters[0]; (usize::from(self.rows) * stride).saturating_sub(1)];
        text.iter_mut().skip(stride - 1).step_by(stride).for_each(|spare| *spare = b'|');
        for (plane, &letter) in self.planes().into_iter().zip(&letters[1..]) {
            each_cell(plane).for_each(|cell| text[cell.trailing_zeros() as usize] = letter);
        }
        // The letters are ASCII.
        String::from_utf8(text).unwrap_or_default()
    }

    /// Every board or strip whose cells are among `letters`, given by their places.
    pub fn census(
        all: All,
        letters: &'static [u32],
        cost: u64,
        other_all: &str,
    ) -> Result<AnyCensus<Self>, String> {
        let sizes = match all {
            All::Length(lengths) => {
                fits(1, lengths.greatest() as usize)?;
                lengths.sizes().map(|length| (1, length)).collect()
            }
            All::Boards { rows, columns } => {
                fits(rows.greatest() as usize, columns.greatest() as usize)?;
                board_sizes(rows, columns)
            }
            _ => return Err(other_all.to_owned()),
        };
        let boards =
            |(rows, columns)| Words { columns, ..Words::all(letters.len(), rows * columns) };
        words::census(sizes.into_iter().map(boards), cost, move |word, words| {
            let cells: smallvec::SmallVec<[u32; 64]> =
                word.iter().map(|&i| letters[i as usize]).collect();
            let board = Self::from_word(&cells, words.columns as usize);
            (board, board.occupied().count_ones())
        })
    }

    /// A 128-bit hash of its cells and its width.
    #[inline]
    pub fn fingerprint(&self) -> u128 {
        if self.occupied() > u64::MAX.into() {
            return crate::rules::fingerprint(self);
        }
        let mut words = [u64::from(self.columns).to_le_bytes(); 4];
        for (word, plane) in words[1..].iter_mut().zip(self.planes()) {
            *word = (plane as u64).to_le_bytes();
        }
        xxhash_rust::xxh3::xxh3_128(words[..=N].as_flattened())
    }

    /// The connected parts of `cells`, by sides or, with `corners`, by corners too.
    #[inline]
    pub fn regions(&self, mut cells: Cells, corners: bool) -> impl Iterator<Item = Cells> + use<N> {
        let down = self.stride();
        std::iter::from_fn(move || {
            let region = (cells != 0).then(|| in_words!(cells <= u64::MAX.into(), Word => {
                let cells = cells as Word;
                let mut region = cells & cells.wrapping_neg();
                loop {
                    // A carry runs along a row in one step.
                    region |= cells & !cells.wrapping_add(region);
                    let wide = region | region << 1 | region >> 1;
                    let from = if corners { wide } else { region };
                    let grown = (wide | from.unbounded_shl(down) | from.unbounded_shr(down)) & cells;
                    if grown == region || grown == cells {
                        break Cells::from(grown);
                    }
                    region = grown;
                }
            }))?;
            cells ^= region;
            Some(region)
        })
    }

    /// The board with only the cells of `region` left.
    #[inline]
    pub fn only(&self, region: Cells) -> Self {
        self.with(self.planes().map(|plane| plane & region))
    }

    /// The board cut down to its occupied cells, and the least of its four reflections.
    #[inline]
    pub fn normalized(&self) -> Self {
        let (occupied, stride) = (self.occupied(), self.stride());
        if occupied == 0 {
            return Self::new([0; N], 0, 0);
        }
        in_words!(u32::from(self.rows) * stride <= u64::BITS, Word => {
            let occupied = occupied as Word;
            let row_mask = Word::MAX >> (Word::BITS - stride);
            let skipped = occupied.trailing_zeros() / stride * stride;
            let (mut used, mut rows, mut rest) = (0, 0, occupied >> skipped);
            while rest != 0 {
                (used, rows, rest) = (used | rest & row_mask, rows + 1, rest.unbounded_shr(stride));
            }
            let first = used.trailing_zeros();
            let columns = Word::BITS - used.leading_zeros() - first;
            let (mut upright, mut flipped) = ([0; N], [0; N]);
            for (plane, cells) in self.planes().into_iter().enumerate() {
                let mut rest = cells as Word >> (skipped + first);
                for row in 0..rows {
                    let bits = rest & (row_mask >> first);
                    upright[plane] |= bits << (row * (columns + 1));
                    flipped[plane] = Word::unbounded_shl(flipped[plane], columns + 1) | bits;
                    rest = rest.unbounded_shr(stride);
                }
            }
            let spare = Word::BITS + 1 - rows * (columns + 1);
            let turned = |planes: [Word; N]| planes.map(|plane| plane.reverse_bits() >> spare);
            let least = upright.min(flipped).min(turned(upright)).min(turned(flipped));
            Self::new(least.map(Cells::from), rows, columns)
        })
    }

    /// [`normalized`](Self::normalized) for rules that treat rows and columns alike.
    #[inline]
    pub fn normalized_lying(&self) -> Self {
        let board = self.normalized();
        if board.rows < board.columns {
            return board;
        }
        let Some(turned) = board.transposed() else { return board };
        let turned = turned.normalized();
        if board.rows > board.columns || turned.planes() < board.planes() { turned } else { board }
    }

    /// The board with rows and columns swapped, if that fits.
    pub fn transposed(&self) -> Option<Self> {
        let (rows, columns, stride) =
            (u32::from(self.rows), u32::from(self.columns), self.stride());
        if columns * (rows + 1) > Cells::BITS {
            return None;
        }
        in_words!(rows * columns + rows.max(columns) <= u64::BITS, Word => {
            let turn = |plane: Cells| {
                let mut turned: Word = 0;
                for row in 0..rows {
                    let mut cells = (plane as Word >> (row * stride)) & !(Word::MAX << columns);
                    while cells != 0 {
                        turned |= 1 << (cells.trailing_zeros() * (rows + 1) + row);
                        cells &= cells - 1;
                    }
                }
                Cells::from(turned)
            };
            Some(Self::new(self.planes().map(turn), columns, rows))
        })
    }
}

/// Boards of Left's pieces, Right's pieces and empty cells; the rest is blocked.
pub(crate) type Pieces = Board<3>;

pub(crate) const PIECE_LETTERS: Letters = "#xo.";
pub(crate) const BOARDS_OR_STRIPS: &str =
    "for these rules `all` is `{ rows = R, columns = C }` or `{ length = N }`";

impl Pieces {
    /// The mover's pieces, the opponent's, and the empty cells.
    #[inline]
    pub fn seen_by(&self, player: crate::Player) -> [Cells; 3] {
        let planes = self.planes();
        [planes[player as usize], planes[player.opponent() as usize], planes[2]]
    }

    /// The inverse of [`seen_by`](Self::seen_by).
    #[inline]
    pub fn after(&self, player: crate::Player, planes: [Cells; 3]) -> Self {
        self.with(self.with(planes).seen_by(player))
    }

    pub fn colours_swapped(&self) -> Self {
        self.with(self.seen_by(crate::Player::Right))
    }
}

/// The methods of `Ruleset` that all games on a `Board` share.
macro_rules! board_methods {
    ($letters:expr) => {
        board_methods!($letters, start = ".");
    };
    ($letters:expr, start = $start:expr) => {
        fn parse(&self, text: &str) -> Result<Self::Position, String> {
            Self::Position::parse(text, $letters, $start)
        }

        fn write(&self, board: &Self::Position) -> String {
            board.write($letters)
        }

        fn size(&self, board: &Self::Position) -> Result<u32, String> {
            Ok(board.occupied().count_ones())
        }
    };
}
pub(crate) use board_methods;
