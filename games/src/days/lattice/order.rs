//! Finite partial orders, stored as their Hasse diagrams, and intervals of their down-sets.

/// Says, for each element of an order, whether it is in the set.
pub type Set = Vec<bool>;

/// A finite partial order on `0..len`, numbered so that no element is below an earlier one.
#[derive(Clone, Debug)]
pub struct Order {
    /// The lower covers of `e` are `covers[starts[2e]..starts[2e + 1]]`, and its upper ones follow.
    starts: Vec<u32>,
    covers: Vec<u32>,
    /// How many lower and upper covers each element has.
    degrees: Vec<[u32; 2]>,
}

impl Order {
    /// Builds the order in which `a` is below `b` when `is_below(a, b)`. That is asked only for
    /// `a < b`, and must be transitive.
    pub fn new(len: usize, is_below: impl Fn(usize, usize) -> bool) -> Self {
        let mut beneath: Vec<Vec<u64>> = Vec::with_capacity(len);
        let mut lower_covers = vec![Vec::new(); len];
        for (element, covers) in lower_covers.iter_mut().enumerate() {
            let mut reached = vec![0u64; len.div_ceil(64)];
            for other in (0..element).rev() {
                if reached[other / 64] >> (other % 64) & 1 == 0 && is_below(other, element) {
                    covers.push(other as u32);
                    reached[other / 64] |= 1 << (other % 64);
                    reached.iter_mut().zip(&beneath[other]).for_each(|(all, more)| *all |= more);
                }
            }
            beneath.push(reached);
        }
        Self::from_lower_covers(&lower_covers)
    }

    fn from_lower_covers(lower_covers: &[Vec<u32>]) -> Self {
        let mut upper_covers = vec![Vec::new(); lower_covers.len()];
        for (element, covers) in lower_covers.iter().enumerate() {
            for &lower in covers {
                upper_covers[lower as usize].push(element as u32);
            }
        }
        let mut order = Self { starts: vec![0], covers: Vec::new(), degrees: Vec::new() };
        for (lower, upper) in lower_covers.iter().zip(&upper_covers) {
            order.degrees.push([lower.len() as u32, upper.len() as u32]);
            for side in [lower, upper] {
                order.covers.extend(side);
                order.starts.push(order.covers.len() as u32);
            }
        }
        order
    }

    pub fn len(&self) -> usize {
        self.starts.len() / 2
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn lower_covers(&self, element: usize) -> impl Iterator<Item = usize> {
        self.side(2 * element)
    }

    pub fn upper_covers(&self, element: usize) -> impl Iterator<Item = usize> {
        self.side(2 * element + 1)
    }

    /// The lower and upper covers of each element in turn.
    #[inline(always)]
    pub(super) fn all_covers(&self) -> impl Iterator<Item = [&[u32]; 2]> {
        let mut rest = &self.covers[..];
        self.degrees.iter().map(move |&[lower, upper]| {
            let (lower, later) = rest.split_at(lower as usize);
            let (upper, later) = later.split_at(upper as usize);
            rest = later;
            [lower, upper]
        })
    }

    fn side(&self, side: usize) -> impl Iterator<Item = usize> {
        let covers = &self.covers[self.starts[side] as usize..self.starts[side + 1] as usize];
        covers.iter().map(|&cover| cover as usize)
    }

    /// The elements at or below `element`.
    pub(super) fn at_most(&self, element: usize) -> Set {
        let mut set = vec![false; self.len()];
        set[element] = true;
        for other in (0..element).rev() {
            set[other] = self.upper_covers(other).any(|upper| set[upper]);
        }
        set
    }

    /// The elements at or above `element`.
    pub(super) fn at_least(&self, element: usize) -> Set {
        let mut set = vec![false; self.len()];
        set[element] = true;
        for other in element + 1..self.len() {
            set[other] = self.lower_covers(other).any(|lower| set[lower]);
        }
        set
    }

    /// Restricts the order to `elements`, which must be sorted and must include every element that
    /// lies between two of them.
    pub(super) fn among(&self, elements: &[usize]) -> Self {
        let covers_among = |&element: &usize| {
            let indices =
                self.lower_covers(element).filter_map(|e| elements.binary_search(&e).ok());
            indices.map(|index| index as u32).collect()
        };
        Self::from_lower_covers(&elements.iter().map(covers_among).collect::<Vec<_>>())
    }
}

/// An interval is all the down-sets that contain the down-set `least` and lie within `greatest`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interval {
    pub least: Set,
    pub greatest: Set,
}

impl Interval {
    /// Every down-set of an order.
    pub fn whole(order: &Order) -> Self {
        Self { least: vec![false; order.len()], greatest: vec![true; order.len()] }
    }

    pub fn is_empty(&self) -> bool {
        self.least.iter().zip(&self.greatest).any(|(&least, &greatest)| least && !greatest)
    }

    /// Lists the elements that some of its down-sets hold and others lack, in ascending order.
    pub fn free(&self) -> Vec<usize> {
        (0..self.least.len()).filter(|&e| self.greatest[e] && !self.least[e]).collect()
    }

    /// The images of its down-sets in a mirror: see [`Pieces::new`](super::Pieces::new).
    pub(super) fn mirrored(&self, mirror: &[usize]) -> Self {
        Self { least: mirrored(&self.greatest, mirror), greatest: mirrored(&self.least, mirror) }
    }

    /// Narrows it to the down-sets that hold `element` if `held`, or else to those that lack it.
    pub(super) fn pinned(&self, order: &Order, element: usize, held: bool) -> Self {
        let mut part = self.clone();
        if held {
            part.least.iter_mut().zip(order.at_most(element)).for_each(|(e, below)| *e |= below);
        } else {
            let above = order.at_least(element);
            part.greatest.iter_mut().zip(above).for_each(|(e, above)| *e &= !above);
        }
        part
    }
}

/// The image of a down-set in a mirror.
pub(super) fn mirrored(set: &[bool], mirror: &[usize]) -> Set {
    mirror.iter().map(|&opposite| !set[opposite]).collect()
}
