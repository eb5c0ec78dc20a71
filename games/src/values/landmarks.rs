//! Comparing values through *landmarks*, without looking at their options.
//!
//! The landmarks are 32 small values that every value is compared with when it is made. A landmark
//! that is at most `G` but not at most `H` disproves `G <= H`, and one that lies between them
//! proves it. Both are tested with bit masks.

use std::sync::LazyLock;

use crate::{Dyadic, Leaf, Player};

/// Places a value `G` among the landmarks. Bit `i` of mask 0 says that landmark `i` is at most `G`,
/// and bit `i` of mask 1 says that it is at least `G`.
pub(crate) type LandmarkMasks = [u32; 2];

/// The landmarks are the 22 values born by day two, and the next ten infinitesimals.
struct Landmarks {
    /// Each landmark comes after its options. The hot ones come last, and are not in this list.
    leaves: Vec<Leaf>,
    /// Holds each landmark's left and right options, as masks of landmarks.
    options: Vec<[u32; 2]>,
}

static LANDMARKS: LazyLock<Landmarks> = LazyLock::new(|| {
    let leaf = |halves: i128, ups, nimber| Leaf {
        number: Dyadic::new(halves, 1).unwrap_or_default(),
        ups,
        nimber,
    };
    let mut leaves = Vec::from_iter((0..5).map(|nimber| leaf(0, 0, nimber)));
    let with_negatives = [
        leaf(2, 0, 0), // 1
        leaf(4, 0, 0), // 2
        leaf(1, 0, 0), // 1/2
        leaf(2, 0, 1), // 1*
        leaf(0, 1, 0), // ↑
        leaf(0, 1, 1), // ↑*
        leaf(0, 1, 2), // ↑*2
        leaf(0, 1, 3), // ↑*3
        leaf(0, 2, 0), // ⇑
        leaf(0, 2, 1), // ⇑*
    ];
    leaves.extend(with_negatives.into_iter().flat_map(|leaf| [leaf, -leaf]));
    let mask = |some: &[Leaf]| {
        leaves.iter().rev().fold(0, |mask, leaf| mask << 1 | u32::from(some.contains(leaf)))
    };
    let sides =
        |leaf: &Leaf| Player::BOTH.map(|player| mask(&leaf.options(player).unwrap_or_default()));
    let mut options = Vec::from_iter(leaves.iter().map(sides));

    // The seven hot landmarks are {1|0}, {1|*}, {1|0,*}, their negatives, and {1|-1}.
    let zero = mask(&[leaf(0, 0, 0)]);
    let star = mask(&[leaf(0, 0, 1)]);
    let one = mask(&[leaf(2, 0, 0)]);
    let minus_one = mask(&[leaf(-2, 0, 0)]);
    for small in [zero, star, zero | star] {
        options.push([one, small]);
        options.push([small, minus_one]);
    }
    options.push([one, minus_one]);
    Landmarks { leaves, options }
});

/// Fills in the masks of a game `G` from landmark `first` on, by the definition of order: `X <= G`
/// unless some `G^R <= X` or some `X^L >= G`. `reached[0]` has the landmarks that are at most some
/// `G^L`, and `reached[1]` those that are at least some `G^R`.
fn fill_masks(mut masks: LandmarkMasks, reached: [u32; 2], first: usize) -> LandmarkMasks {
    for (bit, options) in LANDMARKS.options.iter().enumerate().skip(first) {
        let has_no_good_move = [0, 1].map(|side| options[side] & masks[1 - side] == 0);
        for side in 0..2 {
            masks[side] |= u32::from(has_no_good_move[side]) << bit & !reached[1 - side];
        }
    }
    masks
}

pub(crate) fn of_leaf(leaf: Leaf) -> LandmarkMasks {
    let mask = |test: &dyn Fn(Leaf) -> bool| {
        LANDMARKS.leaves.iter().rev().fold(0, |mask, &other| mask << 1 | u32::from(test(other)))
    };
    // To compare a leaf with a hot landmark, only the options of the landmark are needed: a move
    // in the leaf never wins where a move in the hot game would not.
    fill_masks(
        [mask(&|other| other.at_most(leaf)), mask(&|other| leaf.at_most(other))],
        [0; 2],
        LANDMARKS.leaves.len(),
    )
}

/// Returns the index and the leaf of the landmark that a value equals, if there is such a leaf.
#[inline]
pub(crate) fn leaf_at([below, above]: LandmarkMasks) -> Option<(usize, Leaf)> {
    let index = (below & above != 0).then(|| (below & above).trailing_zeros() as usize)?;
    Some((index, *LANDMARKS.leaves.get(index)?))
}

/// A direct-mapped cache of [`fill_masks`]. A slot holds the argument `reached`, and then the
/// result.
pub(crate) struct MaskCache(Vec<[[u32; 2]; 2]>);

impl MaskCache {
    const BITS: u32 = 13;

    pub fn new() -> Self {
        let mut slots = vec![[[0; 2]; 2]; 1 << Self::BITS];
        // An empty slot has the key zero, which hashes to the first slot, so that one must be
        // right.
        slots[0][1] = fill_masks([0; 2], [0; 2], 0);
        Self(slots)
    }

    #[inline]
    pub fn of_form(&mut self, reached: [u32; 2]) -> LandmarkMasks {
        let key = u64::from(reached[0]) << 32 | u64::from(reached[1]);
        let slot =
            &mut self.0[(key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - Self::BITS)) as usize];
        if slot[0] != reached {
            *slot = [reached, fill_masks([0; 2], reached, 0)];
        }
        slot[1]
    }
}
