//! The number of down-sets in an interval, with a standard error from independent walks.

use super::{Pieces, lanes::LANES, pieces::Purpose};

/// The walks are divided into *shares*, numbered from 0 without end, of about this many each.
const WALKS_IN_A_SHARE: u64 = 8 * LANES as u64;

/// Some independent estimates of the size of one piece.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub piece: usize,
    pub walks: u64,
    pub sum: f64,
    pub sum_of_squares: f64,
}

impl Pieces {
    /// Runs one share of the walks. They go to the pieces in proportion to their rough sizes,
    /// rounded up over all the shares so far, so share 0 visits every piece.
    pub fn tally(&self, seed: u64, share: u64) -> Vec<Tally> {
        self.tally_stretched(seed, share, 1)
    }

    /// Estimates the cost of a share, in visits to an element. A sweep's overhead is about 64
    /// visits.
    pub fn visits_in_a_share(&self) -> u64 {
        let mut visits = 0.0;
        for (piece, fraction) in self.pieces.iter().zip(self.rough_fractions()) {
            visits += fraction * (piece.sweeps * (piece.free.len() as u64 + 64)) as f64;
        }
        visits as u64 * (WALKS_IN_A_SHARE / LANES as u64)
    }

    /// Runs a share with walks `stretch` times as long, which must change nothing but the variance.
    pub(super) fn tally_stretched(&self, seed: u64, share: u64, stretch: u64) -> Vec<Tally> {
        let mut tallies = Vec::new();
        for (index, (piece, fraction)) in self.pieces.iter().zip(self.rough_fractions()).enumerate()
        {
            let key = self.key(seed, Purpose::Estimating).branch(index as u64);
            let blocks_before = |share: u64| {
                (share as f64 * (WALKS_IN_A_SHARE / LANES as u64) as f64 * fraction).ceil() as u64
            };
            let mut tally = Tally { piece: index, ..Tally::default() };
            for block in blocks_before(share)..blocks_before(share + 1) {
                let sweeps = stretch * piece.sweeps;
                for size in piece.sizes(key.branch(block), sweeps, self.instructions) {
                    tally.walks += 1;
                    tally.sum += size;
                    tally.sum_of_squares += size * size;
                }
            }
            if tally.walks > 0 {
                tallies.push(tally);
            }
        }
        tallies
    }
}

/// Adds up the tallies of shares 0, 1, 2…. Add them in that order, since rounding depends on it.
#[derive(Clone, Debug, Default)]
pub struct Estimate {
    pieces: Vec<Tally>,
}

impl Estimate {
    pub fn add(&mut self, tally: Tally) {
        while self.pieces.len() <= tally.piece {
            self.pieces.push(Tally { piece: self.pieces.len(), ..Tally::default() });
        }
        let total = &mut self.pieces[tally.piece];
        total.walks += tally.walks;
        total.sum += tally.sum;
        total.sum_of_squares += tally.sum_of_squares;
    }

    /// Returns all that has been added, as one tally for each piece.
    pub fn tallies(&self) -> &[Tally] {
        &self.pieces
    }

    pub fn walks(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.walks).sum()
    }

    pub fn count(&self) -> f64 {
        self.pieces.iter().map(|piece| piece.sum / piece.walks as f64).sum()
    }

    pub fn standard_error(&self) -> f64 {
        let variance_of_mean = |piece: &Tally| {
            let walks = piece.walks as f64;
            let mean = piece.sum / walks;
            (piece.sum_of_squares / walks - mean * mean).max(0.0) / (walks - 1.0)
        };
        self.pieces.iter().map(variance_of_mean).sum::<f64>().sqrt()
    }
}
