//! One wall of a thermograph, from height 0 up.

use smallvec::{SmallVec, smallvec};

use crate::{Dyadic, Result};

/// A wall as its own player counts, so that both players' walls have the same shape: as it rises
/// it falls with slope one or stays level, and past its last corner it is level for ever.
///
/// Corners are `(height, value)`. The first is at height 0, and the slope changes at each other.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Wall(SmallVec<[(Dyadic, Dyadic); 2]>);

impl Wall {
    pub fn mast(value: Dyadic) -> Self {
        Self(smallvec![(Dyadic::ZERO, value)])
    }

    /// The wall that takes `value` at the given ascending heights and is straight between them.
    fn through(heights: impl Iterator<Item = Dyadic>, value: impl Fn(Dyadic) -> Dyadic) -> Self {
        let mut corners = SmallVec::<[(Dyadic, Dyadic); 2]>::new();
        for height in heights {
            let corner = (height, value(height));
            if let [.., a, b] = corners[..]
                && (a.1 == b.1) == (b.1 == corner.1)
            {
                corners.pop();
            }
            corners.push(corner);
        }
        if let [.., a, b] = corners[..]
            && a.1 == b.1
        {
            corners.pop();
        }
        Self(corners)
    }

    pub fn at(&self, height: Dyadic) -> Dyadic {
        let above = self.0.partition_point(|corner| corner.0 <= height);
        let (base, value) = self.0[above - 1];
        match self.0.get(above) {
            Some(next) if next.1 != value => value - (height - base),
            _ => value,
        }
    }

    /// The heights at which either wall has a corner, ascending.
    pub fn corners_with(&self, other: &Self) -> Vec<Dyadic> {
        let mut heights: Vec<Dyadic> = self.0.iter().chain(&other.0).map(|c| c.0).collect();
        heights.sort_unstable();
        heights.dedup();
        heights
    }

    /// The lesser of two walls at each height.
    pub fn min(&self, other: &Self) -> Self {
        let mut heights = self.corners_with(other);
        let gap = |height| self.at(height) - other.at(height);
        for place in (1..heights.len()).rev() {
            let (below, above) = (gap(heights[place - 1]), gap(heights[place]));
            if below.min(above) < Dyadic::ZERO && below.max(above) > Dyadic::ZERO {
                // Their slopes differ by exactly one here.
                heights.insert(place, heights[place - 1] + below.max(-below));
            }
        }
        Self::through(heights.into_iter(), |height| self.at(height).min(other.at(height)))
    }

    /// Whether it is one slope from height 0 to `top`.
    pub fn is_straight_up_to(&self, top: Dyadic) -> bool {
        self.at(Dyadic::ZERO) - self.at(top) == top
    }

    /// The temperature and walls of a game that is no number. `replies` holds, for each player,
    /// the least of the opponent's walls among that player's options.
    pub fn meet(replies: [&Self; 2]) -> Result<(Dyadic, [Self; 2])> {
        let scaffold = |side: usize, height| -replies[side].at(height) - height;
        let gap = |height| scaffold(0, height) + scaffold(1, height);
        let mut heights = replies[0].corners_with(replies[1]);
        let open = heights.partition_point(|&height| gap(height) > Dyadic::ZERO);
        let temperature = match open.checked_sub(1).map(|last| heights[last]) {
            None => Dyadic::ZERO,
            // The gap closes at rate one where one scaffold is level, and otherwise at rate two.
            Some(base) => match heights.get(open) {
                Some(&next) if gap(base) - gap(next) == next - base => base + gap(base),
                _ => base + gap(base).half()?,
            },
        };
        heights.truncate(open);
        heights.push(temperature);
        let wall = |side| Self::through(heights.iter().copied(), |height| scaffold(side, height));
        Ok((temperature, [wall(0), wall(1)]))
    }
}
