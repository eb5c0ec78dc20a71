//! The Grundy values of a game whose moves split heaps.
//!
//! Such a move takes some counters and *splits* the rest, the *total*, into two heaps, the *parts*.
//! The value of a split is the nim-sum of the values of its parts.
//!
//! There are three methods. The [`sparse`] one suits a game with a sparse [`space`], and tries
//! little more than the splits that have a rare part. For any other game the [`sieve`] tries every
//! split, with AVX2 or NEON. Without those or the memory for it, [`marks`] tries them plainly.

mod marks;
mod planes;
mod sieve;
mod space;
mod sparse;

use sparse::Sparse;

use super::moves::Moves;
use crate::{Result, values::kernel::Instructions};

/// Adds values until there are `heaps`, with tables of about `bytes`. `values` must already hold at
/// least [`planes::BLOCK`] heaps, and more heaps than any move takes counters.
pub(super) fn extend_values(
    moves: &Moves,
    values: &mut Vec<u16>,
    heaps: usize,
    bytes: usize,
    instructions: Instructions,
) -> Result<()> {
    while values.len() < heaps {
        let sparse = Sparse::if_worthwhile(moves, values, bytes);
        if sparse.is_none()
            && sieve::bytes_for(heaps) <= bytes
            && let Some(simd) = instructions.vectors()
        {
            return sieve::extend_values(simd, moves, values, heaps);
        }
        instructions.with_vectors(
            #[inline(always)]
            || match sparse {
                Some(sparse) => sparse.extend(values, heaps),
                None => marks::extend_values(moves, values, heaps),
            },
        )?;
    }
    Ok(())
}
