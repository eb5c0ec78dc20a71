//! The summary of a value that settles most comparisons.

use crate::values::landmarks::Bearings;

/// What settles most comparisons of a value without a look at its options.
#[derive(Clone, Copy)]
pub(crate) struct Glance {
    /// Rounded in a way that keeps order.
    pub stops: [f32; 2],
    pub bearings: Bearings,
}

impl Glance {
    /// Whether this value is at most the other, if that can be told.
    #[inline(always)]
    pub fn le(&self, other: &Self) -> Option<bool> {
        let ([below, above], [other_below, other_above]) = (self.bearings, other.bearings);
        let (g, h) = (self.stops, other.stops);
        let no = (g[0] > h[0]) | (g[1] > h[1]) | (below & !other_below | other_above & !above != 0);
        let yes = (g[0] < h[1]) | (above & other_below != 0);
        (yes | no).then_some(yes)
    }
}
