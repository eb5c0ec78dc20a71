//! The Grundy values of a game whose moves split heaps.
//!
//! A game with a sparse [`space`] needs only the splits that have a rare part, and a few more: that
//! is the [`sparse`] method. Any other game's splits go through a sieve. Without the instructions or
//! the memory for that, each gets one of the [`marks`].

mod marks;
mod planes;
#[cfg(target_arch = "x86_64")]
mod sieve;
mod space;
mod sparse;

use sparse::Sparse;

use super::moves::Moves;
use crate::{Result, values::kernel::Instructions};

/// Adds values until there are `heaps`, with tables of about `bytes`. There must already be a
/// block of values, and more than any move takes.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) fn extend_values(
    moves: &Moves,
    values: &mut Vec<u16>,
    heaps: usize,
    bytes: usize,
    instructions: Instructions,
) -> Result<()> {
    while values.len() < heaps {
        let sparse = Sparse::if_worthwhile(moves, values, bytes);
        #[cfg(target_arch = "x86_64")]
        if instructions == Instructions::Best
            && is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt")
        {
            // SAFETY: the processor has the instructions, as just checked.
            unsafe { extend_with_avx2(sparse, moves, values, heaps, bytes)? };
            continue;
        }
        match sparse {
            Some(sparse) => sparse.extend(values, heaps)?,
            None => marks::extend_values(moves, values, heaps)?,
        }
    }
    Ok(())
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn extend_with_avx2(
    sparse: Option<Sparse>,
    moves: &Moves,
    values: &mut Vec<u16>,
    heaps: usize,
    bytes: usize,
) -> Result<()> {
    match sparse {
        Some(sparse) => sparse.extend(values, heaps),
        None if sieve::bytes_for(heaps) <= bytes => sieve::extend_values(moves, values, heaps),
        None => marks::extend_values(moves, values, heaps),
    }
}
