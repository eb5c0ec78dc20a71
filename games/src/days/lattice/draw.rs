//! A uniform draw picks a piece in proportion to its size, and then draws exactly within it.
//!
//! If the interval is one piece, draws are exactly uniform. Otherwise the only error is in the
//! estimated sizes of the pieces. Each batch of draws estimates them afresh, so that this error
//! averages out along with the sampling error as a sample grows.

use std::ops::Range;

use super::{Pieces, lanes::LANES, order::mirrored, pieces::Purpose, walk::from_the_past};

/// A *batch* of this many draws uses one estimate of the pieces' sizes. Making any of its draws
/// costs the whole estimate.
pub const DRAWS_IN_A_BATCH: u64 = 1 << 14;

/// A draw, once its piece is chosen.
#[derive(Clone, Copy)]
struct Choice {
    index: u64,
    /// Says whether the draw is from the piece's mirror image.
    in_twin: bool,
}

impl Pieces {
    /// Calls `each` with the index and the down-set of each of these draws, in no particular
    /// order. A draw depends only on the interval, the seed and its index.
    pub fn draw<E>(
        &self,
        seed: u64,
        draws: Range<u64>,
        mut each: impl FnMut(u64, &[bool]) -> Result<(), E>,
    ) -> Result<(), E> {
        for batch in draws.start / DRAWS_IN_A_BATCH..draws.end.div_ceil(DRAWS_IN_A_BATCH) {
            let choices = self.choose(seed, batch, draws.end);
            for (piece_index, (piece, choices)) in self.pieces.iter().zip(choices).enumerate() {
                let key = self.key(seed, Purpose::Drawing).branch(batch).branch(piece_index as u64);
                let mut set = piece.least.clone();
                // This is only a first guess at how far back the walks must start.
                let mut runs = 8;
                // The piece's draws take its lanes in turn.
                for (block, choices) in choices.chunks(LANES).enumerate() {
                    let wanted = |choice: &Choice| choice.index >= draws.start;
                    if !choices.iter().any(wanted) {
                        continue;
                    }
                    let key = key.branch(block as u64);
                    let held = from_the_past(&piece.order, key, &mut runs, self.instructions);
                    for (lane, choice) in choices.iter().enumerate().filter(|(_, c)| wanted(c)) {
                        for (&element, lanes) in piece.free.iter().zip(&held) {
                            set[element] = lanes.get(lane);
                        }
                        if choice.in_twin {
                            each(choice.index, &mirrored(&set, &self.mirror))?;
                        } else {
                            each(choice.index, &set)?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Lists, for each piece, the draws of a batch that fall in it, up to draw `end`.
    fn choose(&self, seed: u64, batch: u64, end: u64) -> Vec<Vec<Choice>> {
        let mut total = 0.0;
        let mut bounds = self.weigh(seed, batch);
        for bound in &mut bounds {
            total += *bound;
            *bound = total;
        }
        let key = self.key(seed, Purpose::Choosing);
        let mut choices = vec![Vec::new(); bounds.len()];
        for index in (batch * DRAWS_IN_A_BATCH..end).take(DRAWS_IN_A_BATCH as usize) {
            let bits = key.branch(index).0;
            // The high 53 bits pick a piece, and the lowest picks between it and its twin.
            let point = (bits >> 11) as f64 / (1u64 << 53) as f64 * total;
            let piece_index = bounds[..bounds.len() - 1].partition_point(|&bound| bound <= point);
            let in_twin = self.pieces[piece_index].has_twin && bits & 1 == 1;
            choices[piece_index].push(Choice { index, in_twin });
        }
        choices
    }

    /// Estimates the sizes of the pieces for one batch. A piece with the fraction `p` of the whole
    /// gets `p(1 - p)` walks for each draw, which makes the error in `p` about as large as the
    /// sampling error. A piece that expects none of the draws, or all of them, keeps its rough
    /// size.
    pub(super) fn weigh(&self, seed: u64, batch: u64) -> Vec<f64> {
        let key = self.key(seed, Purpose::Weighing).branch(batch);
        let mut sizes = Vec::new();
        for (piece_index, (piece, fraction)) in
            self.pieces.iter().zip(self.rough_fractions()).enumerate()
        {
            let walks = (DRAWS_IN_A_BATCH as f64 * fraction * (1.0 - fraction)) as u64;
            let blocks = walks.div_ceil(LANES as u64);
            let mut sum = 0.0;
            for block in 0..blocks {
                let key = key.branch(piece_index as u64).branch(block);
                sum += piece.sizes(key, piece.sweeps, self.instructions).iter().sum::<f64>();
            }
            let walks = (blocks * LANES as u64) as f64;
            sizes.push(if blocks == 0 { piece.rough_size } else { sum / walks });
        }
        sizes
    }
}
