//! Thirty-two small values that every value is compared with when it is made.
//!
//! If `G <= H`, whatever is below `G` is below `H`; and a landmark between them proves it. So two
//! bit masks settle most comparisons of small games without a look at their options.

use std::sync::LazyLock;

use crate::{Dyadic, Leaf, Player};

/// For each player, the landmarks that the player likes no better than some value: for Left those
/// at or below it, and for Right those at or above it.
pub(crate) type Bearings = [u32; 2];

/// Day two, and the next few infinitesimals.
struct Landmarks {
    /// Children first. The hot ones, which come last, have no leaf.
    leaves: Vec<Leaf>,
    options: Vec<[u32; 2]>,
}

static LANDMARKS: LazyLock<Landmarks> = LazyLock::new(|| {
    let leaf = |halves: i128, ups, nimber| Leaf {
        number: Dyadic::new(halves, 1).unwrap_or_default(),
        ups,
        nimber,
    };
    let mut leaves = Vec::from_iter((0..5).map(|nimber| leaf(0, 0, nimber)));
    let positive = [
        (2, 0, 0),
        (4, 0, 0),
        (1, 0, 0),
        (2, 0, 1),
        (0, 1, 0),
        (0, 1, 1),
        (0, 1, 2),
        (0, 1, 3),
        (0, 2, 0),
        (0, 2, 1),
    ];
    leaves.extend(
        positive.into_iter().flat_map(|(halves, ups, nimber)| {
            [leaf(halves, ups, nimber), -leaf(halves, ups, nimber)]
        }),
    );
    let mask = |some: &[Leaf]| {
        leaves.iter().rev().fold(0, |mask, leaf| mask << 1 | u32::from(some.contains(leaf)))
    };
    let sides =
        |leaf: &Leaf| Player::BOTH.map(|player| mask(&leaf.options(player).unwrap_or_default()));
    let mut options = Vec::from_iter(leaves.iter().map(sides));
    let [zero, star, one, minus_one] =
        [leaf(0, 0, 0), leaf(0, 0, 1), leaf(2, 0, 0), leaf(-2, 0, 0)].map(|leaf| mask(&[leaf]));
    options.extend(
        [zero, star, zero | star].into_iter().flat_map(|small| [[one, small], [small, minus_one]]),
    );
    options.push([one, minus_one]);
    Landmarks { leaves, options }
});

/// Fills in the bearings from landmark `first` on. `reaches` holds, for each player, the union of
/// the player's bearings of that player's options. For Left, `X <= G` unless some `G^R <= X` or
/// some `X^L >= G`.
fn extend(mut bearings: Bearings, reaches: [u32; 2], first: usize) -> Bearings {
    for (bit, options) in LANDMARKS.options.iter().enumerate().skip(first) {
        let spared = [0, 1].map(|side| options[side] & bearings[1 - side] == 0);
        for side in 0..2 {
            bearings[side] |= u32::from(spared[side]) << bit & !reaches[1 - side];
        }
    }
    bearings
}

pub(crate) fn of_leaf(leaf: Leaf) -> Bearings {
    let mask = |test: &dyn Fn(Leaf) -> bool| {
        LANDMARKS.leaves.iter().rev().fold(0, |mask, &other| mask << 1 | u32::from(test(other)))
    };
    // Beside a hot game, a move in a leaf never wins where a move in the hot game would not.
    extend(
        [mask(&|other| other.at_most(leaf)), mask(&|other| leaf.at_most(other))],
        [0; 2],
        LANDMARKS.leaves.len(),
    )
}

/// The leaf that a value with these bearings equals, if it is a landmark.
#[inline]
pub(crate) fn leaf_at([below, above]: Bearings) -> Option<(usize, Leaf)> {
    let place = (below & above != 0).then(|| (below & above).trailing_zeros() as usize)?;
    Some((place, *LANDMARKS.leaves.get(place)?))
}

/// Finds the bearings of forms, remembering recent ones.
pub(crate) struct Compass(Vec<[[u32; 2]; 2]>);

impl Compass {
    const BITS: u32 = 13;

    pub fn new() -> Self {
        let mut slots = vec![[[0; 2]; 2]; 1 << Self::BITS];
        // An empty slot looks like the entry for no reaches, which belongs in the first.
        slots[0][1] = extend([0; 2], [0; 2], 0);
        Self(slots)
    }

    #[inline]
    pub fn of_form(&mut self, reaches: [u32; 2]) -> Bearings {
        let key = u64::from(reaches[0]) << 32 | u64::from(reaches[1]);
        let slot =
            &mut self.0[(key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - Self::BITS)) as usize];
        if slot[0] != reaches {
            *slot = [reaches, extend([0; 2], reaches, 0)];
        }
        slot[1]
    }
}
