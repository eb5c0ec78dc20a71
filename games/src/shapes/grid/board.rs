//! Rectangular boards as bit sets.

use super::LetterRows;
use crate::{
    Player,
    shapes::{Key, key_of},
};

/// A set of cells. Cell `(row, column)` is bit `row * (columns + 1) + column`: the spare column
/// keeps a sideways step from wrapping into the next row.
pub(crate) type Cells = u128;

/// `N` disjoint sets of cells, called planes, on one board. A cell that is in none is blocked. The
/// fields are packed because tables hold millions of boards.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C, packed(4))]
pub(crate) struct Board<const N: usize> {
    planes: [Cells; N],
    rows: u8,
    columns: u8,
}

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

/// A set of cells, in any word, moved one step east, west, south and north.
macro_rules! sides {
    ($cells:expr, $stride:expr) => {
        [$cells << 1, $cells >> 1, $cells.unbounded_shl($stride), $cells.unbounded_shr($stride)]
    };
}
pub(crate) use sides;

/// At index `n` this has the bits 0, `n`, `2n` and so on.
static EVERY_NTH_BIT: [Cells; 130] = {
    let mut table = [0; 130];
    let mut n = 1;
    while n < table.len() {
        let mut bit = 0;
        while bit < Cells::BITS as usize {
            table[n] |= 1 << bit;
            bit += n;
        }
        n += 1;
    }
    table
};

/// Each cell of a set, as a set of its own.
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

/// The cells that share a side with one of `cells`. Some of them may be off the board.
#[inline]
pub(crate) fn beside(cells: Cells, stride: u32) -> Cells {
    let [east, west, south, north] = sides!(cells, stride);
    east | west | south | north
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

    /// A board of the same size, with other planes.
    #[inline]
    pub fn with(&self, planes: [Cells; N]) -> Self {
        Self { planes, ..*self }
    }

    /// The cell below a cell is this many bits higher.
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

    /// The cells that are not blocked.
    #[inline]
    pub fn unblocked(&self) -> Cells {
        self.planes().into_iter().fold(0, |all, plane| all | plane)
    }

    /// Makes a board from the letter of each cell, row by row, and the letter of each plane.
    pub(super) fn from_word<T: Copy + Eq>(word: &[T], columns: usize, letters: [T; N]) -> Self {
        let mut planes = [0; N];
        let mut rows = 0;
        for row in word.chunks(columns.max(1)) {
            for (plane, letter) in planes.iter_mut().zip(letters) {
                let bits =
                    row.iter().rev().fold(0, |bits, &cell| bits << 1 | Cells::from(cell == letter));
                *plane |= bits << (rows * (columns as u32 + 1));
            }
            rows += 1;
        }
        Self::new(planes, rows, columns as u32)
    }

    pub(super) fn write(&self, letters: &str) -> String {
        let letters = letters.as_bytes();
        let stride = self.stride() as usize;
        let mut text = vec![letters[0]; (usize::from(self.rows) * stride).saturating_sub(1)];
        text.iter_mut().skip(stride - 1).step_by(stride).for_each(|spare| *spare = b'|');
        for (plane, &letter) in self.planes().into_iter().zip(&letters[1..]) {
            each_cell(plane).for_each(|cell| text[cell.trailing_zeros() as usize] = letter);
        }
        // The letters are ASCII.
        String::from_utf8(text).unwrap_or_default()
    }

    pub fn letter_rows(&self, letters: &str) -> LetterRows {
        let cells = self.write(letters).bytes().filter(|&letter| letter != b'|').collect();
        LetterRows { columns: self.columns.into(), cells }
    }

    /// A hash of the board's cells and its width.
    #[inline]
    pub(super) fn key(&self) -> Key {
        if self.unblocked() > u64::MAX.into() {
            return key_of(self);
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
            let region = (cells != 0).then(|| {
                in_words!(cells <= u64::MAX.into(), Word => {
                    let cells = cells as Word;
                    let mut region = cells & cells.wrapping_neg();
                    loop {
                        // A carry runs along a row in one step.
                        region |= cells & !cells.wrapping_add(region);
                        let wide = region | region << 1 | region >> 1;
                        let from = if corners { wide } else { region };
                        let tall = from.unbounded_shl(down) | from.unbounded_shr(down);
                        let grown = (wide | tall) & cells;
                        if grown == region || grown == cells {
                            break Cells::from(grown);
                        }
                        region = grown;
                    }
                })
            })?;
            cells ^= region;
            Some(region)
        })
    }

    /// How many pairs of these cells share a side.
    pub fn shared_sides(&self, cells: Cells) -> u32 {
        (cells & cells >> 1).count_ones()
            + (cells & cells.unbounded_shr(self.stride())).count_ones()
    }

    /// The board with only the cells of `region` left.
    #[inline]
    pub fn only(&self, region: Cells) -> Self {
        self.with(self.planes().map(|plane| plane & region))
    }

    /// The board cut down to its unblocked cells, and the least of its four reflections.
    #[inline]
    pub fn normalized(&self) -> Self {
        let unblocked = self.unblocked();
        let stride = self.stride();
        if unblocked == 0 {
            return Self::new([0; N], 0, 0);
        }
        in_words!(u32::from(self.rows) * stride <= u64::BITS, Word => {
            let unblocked = unblocked as Word;
            let row_mask = Word::MAX >> (Word::BITS - stride);
            let skipped = unblocked.trailing_zeros() / stride * stride;
            let mut used_columns = 0;
            let mut rows = 0;
            let mut rest = unblocked >> skipped;
            while rest != 0 {
                used_columns |= rest & row_mask;
                rows += 1;
                rest = rest.unbounded_shr(stride);
            }
            let first = used_columns.trailing_zeros();
            let columns = Word::BITS - used_columns.leading_zeros() - first;
            let mut upright = [0; N];
            let mut flipped = [0; N];
            for (plane, cells) in self.planes().into_iter().enumerate() {
                let mut rest = cells as Word >> (skipped + first);
                for row in 0..rows {
                    let bits = rest & (row_mask >> first);
                    upright[plane] |= bits << (row * (columns + 1));
                    flipped[plane] = Word::unbounded_shl(flipped[plane], columns + 1) | bits;
                    rest = rest.unbounded_shr(stride);
                }
            }
            // Reversing the bits turns a board half way round.
            let spare = Word::BITS + 1 - rows * (columns + 1);
            let turned = |planes: [Word; N]| planes.map(|plane| plane.reverse_bits() >> spare);
            let least = upright.min(flipped).min(turned(upright)).min(turned(flipped));
            Self::new(least.map(Cells::from), rows, columns)
        })
    }

    /// Like [`normalized`](Self::normalized), for rules that treat rows and columns alike.
    #[inline]
    pub fn normalized_with_turns(&self) -> Self {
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
        let rows = u32::from(self.rows);
        let columns = u32::from(self.columns);
        let stride = self.stride();
        if columns * (rows + 1) > Cells::BITS {
            return None;
        }
        if rows == 0 {
            return Some(Self::new([0; N], columns, rows));
        }
        in_words!(rows * columns + rows.max(columns) <= u64::BITS, Word => {
            // A product moves up to `rows` neighbouring cells, each to its own row of the result.
            let copies = EVERY_NTH_BIT[rows as usize] as Word;
            let first_column = EVERY_NTH_BIT[rows as usize + 1] as Word;
            let mut turned = [0 as Word; N];
            let mut first = 0;
            while first < columns {
                let count = rows.min(columns - first);
                let wanted = first_column & !Word::MAX.unbounded_shl(count * (rows + 1));
                for (turned, plane) in turned.iter_mut().zip(self.planes()) {
                    let mut rest = plane as Word >> first;
                    for row in 0..rows {
                        let cells = rest & !(Word::MAX << count);
                        *turned |= (cells.wrapping_mul(copies) & wanted) << (first * (rows + 1) + row);
                        rest = rest.unbounded_shr(stride);
                    }
                }
                first += count;
            }
            Some(Self::new(turned.map(Cells::from), columns, rows))
        })
    }
}

impl Board<1> {
    /// The same cells, as the first plane of a board with more.
    #[inline]
    pub(super) fn as_first_plane<const N: usize>(&self) -> Board<N> {
        let mut planes = [0; N];
        planes[0] = self.unblocked();
        Board { planes, rows: self.rows, columns: self.columns }
    }
}

/// Boards of Left's pieces, Right's pieces and empty cells; the rest is blocked.
pub(crate) type Pieces = Board<3>;

impl Pieces {
    /// The mover's pieces, the opponent's, and the empty cells.
    #[inline]
    pub fn seen_by(&self, player: Player) -> [Cells; 3] {
        let planes = self.planes();
        [planes[player as usize], planes[player.opponent() as usize], planes[2]]
    }

    /// The board after a move, from planes in the order of [`seen_by`](Self::seen_by).
    #[inline]
    pub fn after(&self, player: Player, planes: [Cells; 3]) -> Self {
        self.with(self.with(planes).seen_by(player))
    }

    pub fn colours_swapped(&self) -> Self {
        self.with(self.seen_by(Player::Right))
    }
}
