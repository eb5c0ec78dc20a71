//! The trees on some number of vertices, once for each isomorphism class. A general generator of
//! graphs takes a hundred times as long over them.
//!
//! A tree has one *centroid*, a vertex whose branches each hold less than half of all the vertices,
//! or else it is two rooted trees of equal size with their roots joined (Jordan, 1869). So it is a
//! multiset of smaller rooted trees, and these can be counted, and skipped, without being listed.

use std::ops::{ControlFlow, Range};

use smallvec::smallvec;

use super::Adjacency;

/// A rooted tree as a walk round it. From the lowest bit up, a 1 goes down to a new vertex, and a 0
/// goes back. The first step goes to the root.
#[derive(Clone, Copy)]
struct Rooted {
    walk: u64,
    vertices: usize,
}

impl Rooted {
    const VERTEX: Self = Self { walk: 1, vertices: 1 };

    /// The tree with one more branch at its root.
    fn joined_to(self, branch: Self) -> Self {
        let walk = self.walk | branch.walk << (2 * self.vertices - 1);
        Self { walk, vertices: self.vertices + branch.vertices }
    }

    /// Converts it to a graph, whose vertices are numbered in the order that the walk meets them.
    fn graph(self) -> Adjacency {
        let mut graph: Adjacency = smallvec![0; self.vertices];
        let mut parents = [0; 32];
        let mut here = 0;
        let mut walk = self.walk >> 1;
        for new in 1..self.vertices {
            while walk & 1 == 0 {
                here = parents[here];
                walk >>= 1;
            }
            graph[here] |= 1 << new;
            graph[new] |= 1 << here;
            parents[new] = here;
            here = new;
            walk >>= 1;
        }
        graph
    }
}

/// The forests that can be made from a list of rooted trees, each used any number of times. They
/// have a fixed order, and a forest's *rank* is its index among those with as many vertices.
struct Forests {
    /// The trees, smallest first.
    trees: Vec<Rooted>,
    /// `counts[k][n]` is the number of forests on `n` vertices that use only the first `k` trees.
    counts: Vec<Vec<u64>>,
}

type Each<'a> = dyn FnMut(Rooted) -> ControlFlow<()> + 'a;

impl Forests {
    /// Lists the rooted trees of up to `largest` vertices, and counts their forests of up to
    /// `total` vertices.
    fn new(largest: usize, total: usize) -> Self {
        let of_no_tree = (0..=total).map(|vertices| u64::from(vertices == 0)).collect();
        let mut forests = Self { trees: Vec::new(), counts: vec![of_no_tree] };
        for vertices in 1..=largest {
            for tree in forests.rooted_trees(vertices) {
                let mut counts = forests.counts[forests.trees.len()].clone();
                for more in vertices..=total {
                    counts[more] += counts[more - vertices];
                }
                forests.trees.push(tree);
                forests.counts.push(counts);
            }
        }
        forests
    }

    /// Returns the rooted trees on this many vertices whose branches are all in the list.
    fn rooted_trees(&self, vertices: usize) -> Vec<Rooted> {
        let mut trees = Vec::new();
        let _ = self.each(0..u64::MAX, vertices - 1, &mut |tree| {
            trees.push(tree);
            ControlFlow::Continue(())
        });
        trees
    }

    /// Takes each forest on this many vertices whose rank is in `ranks`, joins its trees to a new
    /// root, and calls `each` with the result.
    fn each(&self, ranks: Range<u64>, vertices: usize, each: &mut Each) -> ControlFlow<()> {
        self.extend(Rooted::VERTEX, vertices, self.trees.len(), ranks, each)
    }

    /// Does as [`each`](Self::each) does, but uses only the first `kinds` trees, and joins them to
    /// the root of `start`.
    fn extend(
        &self,
        start: Rooted,
        vertices: usize,
        kinds: usize,
        ranks: Range<u64>,
        each: &mut Each,
    ) -> ControlFlow<()> {
        if vertices == 0 {
            return if ranks.contains(&0) { each(start) } else { ControlFlow::Continue(()) };
        }
        for (last, &tree) in self.trees[..kinds].iter().enumerate() {
            // The forests whose last tree is this one come after those of the earlier trees.
            let before = self.counts[last][vertices];
            if tree.vertices > vertices || before >= ranks.end {
                break;
            }
            if self.counts[last + 1][vertices] > ranks.start {
                let own = ranks.start.saturating_sub(before)..ranks.end - before;
                self.extend(start.joined_to(tree), vertices - tree.vertices, last + 1, own, each)?;
            }
        }
        ControlFlow::Continue(())
    }
}

/// Calls `each` with those of the trees on this many vertices whose ranks are in a range.
pub(super) fn each_tree(
    vertices: usize,
    ranks: Range<u64>,
    each: &mut dyn FnMut(Adjacency) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let forests = Forests::new((vertices - 1) / 2, vertices - 1);
    forests.each(ranks.clone(), vertices - 1, &mut |tree| each(tree.graph()))?;
    // The trees that are made of two equal halves are ranked after those that have one centroid.
    let mut rank = forests.counts[forests.trees.len()][vertices - 1];
    if vertices % 2 == 1 || rank >= ranks.end {
        return ControlFlow::Continue(());
    }
    let halves = forests.rooted_trees(vertices / 2);
    for (last, &half) in halves.iter().enumerate() {
        let count = last as u64 + 1;
        let [first, end] = [ranks.start, ranks.end].map(|it| it.saturating_sub(rank).min(count));
        for &other in &halves[first as usize..end as usize] {
            each(half.joined_to(other).graph())?;
        }
        rank += count;
    }
    ControlFlow::Continue(())
}
