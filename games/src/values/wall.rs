//! One wall of a thermograph, from height 0 up.

use smallvec::{SmallVec, smallvec};

use crate::{Dyadic, Result};

/// Right's wall is stored negated, so that both players' walls have the same shape: as the height
/// grows, the value falls with slope one or stays level, and past the last corner it stays level.
///
/// The first corner is at height 0, and the slope changes at each of the others.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Wall(SmallVec<[Corner; 2]>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Corner {
    height: Dyadic,
    value: Dyadic,
}

impl Wall {
    pub fn mast(value: Dyadic) -> Self {
        Self(smallvec![Corner { height: Dyadic::ZERO, value }])
    }

    /// The wall that takes `value` at the given ascending heights and is straight between them.
    fn through(heights: impl Iterator<Item = Dyadic>, value: impl Fn(Dyadic) -> Dyadic) -> Self {
        let mut corners = SmallVec::<[Corner; 2]>::new();
        for height in heights {
            let corner = Corner { height, value: value(height) };
            // A point at which the slope does not change is not a corner.
            if let [.., a, b] = corners[..]
                && (a.value == b.value) == (b.value == corner.value)
            {
                corners.pop();
            }
            corners.push(corner);
        }
        if let [.., a, b] = corners[..]
            && a.value == b.value
        {
            corners.pop();
        }
        Self(corners)
    }

    pub fn at(&self, height: Dyadic) -> Dyadic {
        let above = self.0.partition_point(|corner| corner.height <= height);
        let below = self.0[above - 1];
        match self.0.get(above) {
            Some(next) if next.value != below.value => below.value - (height - below.height),
            _ => below.value,
        }
    }

    /// Lists the heights at which either wall has a corner, in ascending order.
    pub fn corners_with(&self, other: &Self) -> Vec<Dyadic> {
        let mut heights: Vec<Dyadic> = self.0.iter().chain(&other.0).map(|c| c.height).collect();
        heights.sort_unstable();
        heights.dedup();
        heights
    }

    /// The lesser of two walls at each height.
    pub fn min(&self, other: &Self) -> Self {
        let mut heights = self.corners_with(other);
        let gap = |height| self.at(height) - other.at(height);
        for index in (1..heights.len()).rev() {
            let below = gap(heights[index - 1]);
            let above = gap(heights[index]);
            if below.min(above) < Dyadic::ZERO && below.max(above) > Dyadic::ZERO {
                // The walls cross between these heights, where their slopes differ by exactly one.
                heights.insert(index, heights[index - 1] + below.max(-below));
            }
        }
        Self::through(heights.into_iter(), |height| self.at(height).min(other.at(height)))
    }

    /// Whether it is one slope from height 0 to `top`.
    pub fn is_straight_up_to(&self, top: Dyadic) -> bool {
        self.at(Dyadic::ZERO) - self.at(top) == top
    }

    /// Returns the temperature and walls of a game that is not a number. `replies` holds, for each
    /// player, the least of the opponent's walls among that player's options. Taxed by the height,
    /// these are the two scaffolds, and the temperature is the height at which they meet.
    pub fn meet(replies: [&Self; 2]) -> Result<(Dyadic, [Self; 2])> {
        let scaffold = |side: usize, height| -replies[side].at(height) - height;
        let gap = |height| scaffold(0, height) + scaffold(1, height);
        let mut heights = replies[0].corners_with(replies[1]);
        // The scaffolds are still apart at this many of the heights.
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
