//! The Grundy values of a game whose moves split heaps.
//!
//! There are three methods. The [`sparse`] one suits a game with a sparse [`space`], and tries
//! little more than the splits that have a rare part. For any other game the sieve tries every
//! split, with AVX2. Without those instructions or the memory for it, [`marks`] tries them plainly.

mod marks;
mod planes;
#[cfg(target_arch = "x86_64")]
mod sieve;
mod space;
mod sparse;

use sparse::Sparse;

use super::moves::Moves;
use crate::{Result, values::kernel::Instructions};

/// Adds values until there are `heaps`, with tables of about `bytes`. `values` must already hold at
/// least [`planes::BLOCK`] heaps, and more heaps than any move takes counters.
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
        instructions.with_avx2_and_bits(
            #[inline(always)]
            |chosen| match sparse {
                Some(sparse) => sparse.extend(values, heaps),
                #[cfg(target_arch = "x86_64")]
                None if chosen == Instructions::Best && sieve::bytes_for(heaps) <= bytes => {
                    // SAFETY: `Best` is chosen only if the processor has AVX2, BMI1 and BMI2.
                    unsafe { sieve::extend_values(moves, values, heaps) }
                }
                None => marks::extend_values(moves, values, heaps),
            },
        )?;
    }
    Ok(())
}
