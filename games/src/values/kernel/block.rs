//! The vector loops of the outcome kernel.
//!
//! A block is a matrix of bits, with a *lane* for each of 256 games and a *column* for each
//! subposition of the contexts. A *row* is one game's bits in all the columns. Moves in the
//! contexts combine columns and moves in the games combine rows, so the matrix is transposed in
//! between.

use super::{Closure, Instructions, LANES, Lanes};
use crate::Player;

/// Rows are handled in strips of this many columns, which fill one cache line.
pub const STRIP: usize = 512;

/// This is one strip of one game's row.
pub type Row = [u64; STRIP / 64];

pub struct Block {
    /// Each player has a matrix. After `try_game_moves`, a bit says that the player wins by moving
    /// in the game. After `try_context_moves`, it says that the player wins going second.
    columns: [Vec<Lanes>; 2],
    rows: [Vec<Row>; 2],
    instructions: Instructions,
}

impl Block {
    pub fn new(columns: usize, instructions: Instructions) -> Self {
        let columns = [0; 2].map(|_| vec![Lanes::NONE; columns.next_multiple_of(STRIP)]);
        Self { columns, rows: Default::default(), instructions }
    }

    pub fn strips(&self) -> usize {
        self.columns[0].len() / STRIP
    }

    /// Tries `player`'s moves in the games: it sets each lane to the OR of the rows of its options.
    pub fn try_game_moves(&mut self, player: Player, rows: &[Row], options: &[Vec<u32>]) {
        self.instructions.with_vectors(
            #[inline(always)]
            || self.game_moves_kernel(player, rows, options),
        );
    }

    #[inline(always)]
    fn game_moves_kernel(&mut self, player: Player, rows: &[Row], options: &[Vec<u32>]) {
        let strips = self.strips();
        let columns = self.columns[player as usize].as_chunks_mut::<STRIP>().0;
        for (strip, columns) in columns.iter_mut().enumerate() {
            for (lane, options) in options.iter().enumerate().take(LANES) {
                let mut won = Row::default();
                for &option in options {
                    let row = &rows[option as usize * strips + strip];
                    won.iter_mut().zip(row).for_each(|(won, word)| *won |= word);
                }
                for (tile, word) in won.into_iter().enumerate() {
                    columns[tile * 64 + lane % 64].0[lane / 64] = word;
                }
            }
            for tile in columns.as_chunks_mut().0 {
                transpose(tile);
            }
        }
    }

    /// Records that `player` wins one sum by moving first. Call it before `try_context_moves`.
    pub fn set_win(&mut self, player: Player, lane: usize, column: usize) {
        self.columns[player as usize][column].0[lane / 64] |= 1 << (lane % 64);
    }

    /// Tries the moves in the contexts, visiting each subposition after its options.
    pub fn try_context_moves(&mut self, contexts: &Closure) {
        self.instructions.with_vectors(
            #[inline(always)]
            || self.context_moves_kernel(contexts),
        );
    }

    #[inline(always)]
    fn context_moves_kernel(&mut self, contexts: &Closure) {
        let [left, right] = &mut self.columns;
        for column in 0..contexts.len() {
            let mut left_wins_first = left[column];
            let mut right_wins_first = right[column];
            for &option in contexts.options(column, Player::Left) {
                left_wins_first = left_wins_first | left[option as usize];
            }
            for &option in contexts.options(column, Player::Right) {
                right_wins_first = right_wins_first | right[option as usize];
            }
            left[column] = !right_wins_first;
            right[column] = !left_wins_first;
        }
    }

    /// Returns a function that gives a lane's row for each player, over the `wanted` columns.
    pub fn rows_of<'a>(&'a mut self, wanted: &[u32]) -> impl Fn(usize) -> [&'a [Row]; 2] + use<'a> {
        self.instructions.with_vectors(
            #[inline(always)]
            || self.gather_kernel(wanted),
        );
        let rows = &self.rows;
        let strips = wanted.len().div_ceil(STRIP);
        move |lane| [0, 1].map(|player| &rows[player][lane * strips..][..strips])
    }

    #[inline(always)]
    fn gather_kernel(&mut self, wanted: &[u32]) {
        let strips = wanted.len().div_ceil(STRIP);
        let mut tiles = [Lanes::NONE; STRIP];
        for (columns, rows) in self.columns.iter().zip(&mut self.rows) {
            if rows.len() < LANES * strips {
                rows.resize(LANES * strips, Row::default());
            }
            for (strip, wanted) in wanted.chunks(STRIP).enumerate() {
                for (slot, &column) in tiles.iter_mut().zip(wanted) {
                    *slot = columns[column as usize];
                }
                tiles[wanted.len()..].fill(Lanes::NONE);
                for tile in &mut tiles.as_chunks_mut().0[..wanted.len().div_ceil(64)] {
                    transpose(tile);
                }
                for lane in 0..LANES {
                    for (tile, word) in rows[lane * strips + strip].iter_mut().enumerate() {
                        *word = tiles[tile * 64 + lane % 64].0[lane / 64];
                    }
                }
            }
        }
    }
}

/// Transposes four 64×64 bit matrices side by side, by swapping ever smaller blocks.
#[inline(always)]
fn transpose(tile: &mut [Lanes; 64]) {
    swap_blocks::<32>(tile, 0x0000_0000_FFFF_FFFF);
    swap_blocks::<16>(tile, 0x0000_FFFF_0000_FFFF);
    swap_blocks::<8>(tile, 0x00FF_00FF_00FF_00FF);
    swap_blocks::<4>(tile, 0x0F0F_0F0F_0F0F_0F0F);
    swap_blocks::<2>(tile, 0x3333_3333_3333_3333);
    swap_blocks::<1>(tile, 0x5555_5555_5555_5555);
}

#[inline(always)]
fn swap_blocks<const SIZE: usize>(tile: &mut [Lanes; 64], low_bits: u64) {
    for pair in tile.chunks_exact_mut(2 * SIZE) {
        let (upper, lower) = pair.split_at_mut(SIZE);
        for (a, b) in upper.iter_mut().zip(lower) {
            let change = a.zip(*b, |a, b| ((a >> SIZE) ^ b) & low_bits);
            *a = a.zip(change, |a, change| a ^ (change << SIZE));
            *b = *b ^ change;
        }
    }
}
