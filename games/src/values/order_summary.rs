//! The summary of a value that settles most comparisons.

use crate::values::landmarks::LandmarkMasks;

/// Holds what is needed to settle most comparisons of a value without looking at its options.
#[derive(Clone, Copy)]
pub(crate) struct OrderSummary {
    /// The left and right stops are rounded monotonically, so only strict inequalities are sure.
    pub stops: [f32; 2],
    /// These say how it compares with the [landmarks](super::landmarks).
    pub masks: LandmarkMasks,
}

impl OrderSummary {
    /// Tells whether this value is at most the other, or `None` if the summaries do not settle it.
    #[inline(always)]
    pub fn le(&self, other: &Self) -> Option<bool> {
        let [below, above] = self.masks;
        let [other_below, other_above] = other.masks;
        let g = self.stops;
        let h = other.stops;
        // `|` does not short-circuit, which avoids branches that are hard to predict.
        let disproved =
            (g[0] > h[0]) | (g[1] > h[1]) | (below & !other_below | other_above & !above != 0);
        let proved = (g[0] < h[1]) | (above & other_below != 0);
        (proved | disproved).then_some(proved)
    }
}
