//! Telling graphs apart up to isomorphism, which must keep the letters.

use canonaut::structs::CanonautManager;
use smallvec::SmallVec;
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::{MAX_VERTICES, all_vertices, each_vertex};
use crate::shapes::Key;

/// Finds nauty's canonical labellings.
pub(crate) struct Labeller {
    manager: CanonautManager,
    rows: Vec<usize>,
    colours: Vec<u32>,
}

impl Labeller {
    pub fn new(is_directed: bool) -> Self {
        let mut manager = CanonautManager::new(MAX_VERTICES).with_canonization();
        if is_directed {
            manager = manager.with_digraph();
        }
        Self { manager, rows: Vec::new(), colours: Vec::new() }
    }

    /// An order of the vertices under which isomorphic graphs are equal.
    pub fn order(&mut self, neighbours: &[u64], letters: &[u8]) -> SmallVec<[usize; 32]> {
        if neighbours.len() < 2 {
            return (0..neighbours.len()).collect();
        }
        // In nauty's sets, the first vertex is the highest bit.
        self.rows.clear();
        self.rows.extend(neighbours.iter().map(|set| set.reverse_bits() as usize));
        self.colours.clear();
        self.colours.extend(letters.iter().copied().map(u32::from));
        self.manager.canonize_with_colors(&self.rows, &self.colours);
        self.manager.labeling()[..neighbours.len()].iter().map(|&vertex| vertex as usize).collect()
    }
}

/// Returns a hash of a tree's isomorphism class, or `None` if the graph is no tree. It is many
/// times quicker than a canonical labelling.
///
/// Leaves are cut off, a layer at a time, and each adds the hash of its branch to its neighbour.
/// What is left is the tree's centre, which is one vertex or two.
#[inline]
pub(crate) fn tree_key(neighbours: &[u64], letters: &[u8]) -> Option<Key> {
    let hash_of = |branch: Key| xxh3_128(&branch.to_le_bytes());
    let mut branches = SmallVec::<[Key; 32]>::from_iter(letters.iter().map(|&it| Key::from(it)));
    let mut remaining = all_vertices(neighbours.len());
    let mut count = neighbours.len();
    let mut candidates = remaining;
    while count > 2 {
        let is_leaf = |&vertex: &usize| (neighbours[vertex] & remaining).is_power_of_two();
        let leaves = each_vertex(candidates).filter(is_leaf).fold(0u64, |set, it| set | 1 << it);
        remaining ^= leaves;
        candidates = 0;
        for leaf in each_vertex(leaves) {
            // If its neighbour was a leaf too, the two are a component, and the graph is no tree.
            let inner = each_vertex(neighbours[leaf] & remaining).next()?;
            branches[inner] = branches[inner].wrapping_add(hash_of(branches[leaf]));
            candidates |= 1 << inner;
            count -= 1;
        }
        if leaves == 0 {
            return None;
        }
    }
    let first = each_vertex(remaining).next()?;
    if count == 2 && neighbours[first] & remaining == 0 {
        return None;
    }
    let centre =
        each_vertex(remaining).fold(0, |sum: Key, it| sum.wrapping_add(hash_of(branches[it])));
    Some(xxh3_128_with_seed(&centre.to_le_bytes(), 1))
}
