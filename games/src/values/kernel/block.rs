//! The vector loops: 256 games in lanes, one column for each subposition of the contexts.

use super::closure::Closure;
use crate::Player;

pub const LANES: usize = 256;
/// Rows are handled a cache line, 512 columns, at a time.
pub const STRIP: usize = 512;

/// Which instructions the kernel uses. Both give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instructions {
    /// AVX2 if this processor has it.
    Best,
    Portable,
}

/// One strip of one game's row.
pub type Row = [u64; STRIP / 64];

/// One bit for each lane: lane `64j + i` is bit `i` of word `j`.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Lanes([u64; 4]);

impl Lanes {
    #[inline(always)]
    fn zip(self, other: Self, op: impl Fn(u64, u64) -> u64) -> Self {
        let (a, b) = (self.0, other.0);
        Self([op(a[0], b[0]), op(a[1], b[1]), op(a[2], b[2]), op(a[3], b[3])])
    }
}

/// Defines a method whose body is compiled twice, and picks one copy at run time.
macro_rules! with_avx2 {
    ($(#[$doc:meta])* $vis:vis fn $name:ident($this:ident $(, $arg:ident: $type:ty)*) $body:block) => {
        $(#[$doc])*
        $vis fn $name(&mut self $(, $arg: $type)*) {
            #[inline(always)]
            fn portable($this: &mut Block $(, $arg: $type)*) $body

            #[cfg(target_arch = "x86_64")]
            if self.instructions == Instructions::Best && is_x86_feature_detected!("avx2") {
                #[target_feature(enable = "avx2")]
                fn avx2($this: &mut Block $(, $arg: $type)*) {
                    portable($this $(, $arg)*)
                }
                // SAFETY: the processor has AVX2, as just checked. `docs/performance.md` has what it
                // gains.
                return unsafe { avx2(self $(, $arg)*) };
            }
            portable(self $(, $arg)*)
        }
    };
}

pub struct Block {
    /// Indexed by player. Before a sweep: the lanes that the player wins by moving in the game.
    /// After it: those that the player wins going second.
    columns: [Vec<Lanes>; 2],
    rows: [Vec<Row>; 2],
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    instructions: Instructions,
}

impl Block {
    pub fn new(columns: usize, instructions: Instructions) -> Self {
        let columns = [0; 2].map(|_| vec![Lanes::default(); columns.next_multiple_of(STRIP)]);
        Self { columns, rows: Default::default(), instructions }
    }

    pub fn strips(&self) -> usize {
        self.columns[0].len() / STRIP
    }

    with_avx2! {
        /// Seeds each lane with the OR of the rows of its options.
        pub fn seed(block, player: Player, rows: &[Row], options: &[Vec<u32>]) {
            let strips = block.strips();
            let columns = block.columns[player as usize].as_chunks_mut::<STRIP>().0;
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
    }

    pub fn seed_win(&mut self, player: Player, lane: usize, column: usize) {
        self.columns[player as usize][column].0[lane / 64] |= 1 << (lane % 64);
    }

    with_avx2! {
        /// Adds the moves in the contexts, children first.
        pub fn sweep(block, contexts: &Closure) {
            let [left, right] = &mut block.columns;
            for place in 0..contexts.len() {
                let (mut left_starts, mut right_starts) = (left[place], right[place]);
                for &option in contexts.options(place, Player::Left) {
                    left_starts = left_starts.zip(left[option as usize], |a, b| a | b);
                }
                for &option in contexts.options(place, Player::Right) {
                    right_starts = right_starts.zip(right[option as usize], |a, b| a | b);
                }
                left[place] = right_starts.zip(right_starts, |a, _| !a);
                right[place] = left_starts.zip(left_starts, |a, _| !a);
            }
        }
    }

    with_avx2! {
        fn gather(block, places: &[u32]) {
            let strips = places.len().div_ceil(STRIP);
            let mut tiles = [Lanes::default(); STRIP];
            for (columns, rows) in block.columns.iter().zip(&mut block.rows) {
                if rows.len() < LANES * strips {
                    rows.resize(LANES * strips, Row::default());
                }
                for (strip, places) in places.chunks(STRIP).enumerate() {
                    for (slot, &place) in tiles.iter_mut().zip(places) {
                        *slot = columns[place as usize];
                    }
                    tiles[places.len()..].fill(Lanes::default());
                    for tile in &mut tiles.as_chunks_mut().0[..places.len().div_ceil(64)] {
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

    /// Each lane's row for each player, over the given columns.
    pub fn rows_of<'a>(&'a mut self, places: &[u32]) -> impl Fn(usize) -> [&'a [Row]; 2] + use<'a> {
        self.gather(places);
        let (rows, strips) = (&self.rows, places.len().div_ceil(STRIP));
        move |lane| [0, 1].map(|player| &rows[player][lane * strips..][..strips])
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
            *b = b.zip(change, |b, change| b ^ change);
        }
    }
}
