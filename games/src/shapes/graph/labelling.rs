//! Canonical labelling of graphs, by refining a partition and singling out vertices (McKay, 1981).
//!
//! Snort and Col use it in the search for records. Censuses and scripts use nauty's labelling
//! instead, through [`Labeller`](super::Labeller).

use super::{all_vertices, each_vertex};

/// Disjoint sets of vertices, called cells, in an order that isomorphisms keep.
type Partition = Vec<u64>;

/// An order of the vertices, and the graph with its vertices numbered in that order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Labelled {
    neighbours: Vec<u64>,
    order: Vec<usize>,
}

/// An order of the vertices under which isomorphic graphs are equal. An isomorphism must keep the
/// `letters`.
pub(crate) fn canonical_order(neighbours: &[u64], letters: &[u8]) -> Vec<usize> {
    let mut partition = Vec::new();
    split(all_vertices(letters.len()), |vertex| letters[vertex].into(), &mut partition);
    least(neighbours, &refined(neighbours, partition)).order
}

/// Appends the parts of a cell in which `key` is constant, by ascending key.
fn split(mut cell: u64, key: impl Fn(usize) -> u32, out: &mut Partition) {
    while let Some(lowest) = each_vertex(cell).map(&key).min() {
        let part: u64 = each_vertex(cell).filter(|&it| key(it) == lowest).map(|it| 1 << it).sum();
        out.push(part);
        cell ^= part;
    }
}

/// Splits cells until the partition is equitable: any two vertices of one cell have equally many
/// neighbours in each cell.
fn refined(neighbours: &[u64], mut partition: Partition) -> Partition {
    let mut place = 0;
    let mut finer = Vec::new();
    while let Some(&splitter) = partition.get(place) {
        finer.clear();
        for &cell in &partition {
            split(cell, |vertex| (neighbours[vertex] & splitter).count_ones(), &mut finer);
        }
        place = if finer.len() > partition.len() { 0 } else { place + 1 };
        std::mem::swap(&mut partition, &mut finer);
    }
    partition
}

/// The partitions that come of singling out each vertex of the first cell that has several.
fn branches(neighbours: &[u64], partition: &Partition) -> impl Iterator<Item = Partition> {
    let place = partition.iter().position(|cell| !cell.is_power_of_two());
    place.into_iter().flat_map(move |place| {
        let cell = partition[place];
        // Swapping two vertices that have the same neighbours changes nothing.
        let are_twins =
            |a: usize, b: usize| (neighbours[a] ^ neighbours[b]) & !(1 << a | 1 << b) == 0;
        let is_new = move |&a: &usize| !each_vertex(cell).any(|b| b < a && are_twins(a, b));
        each_vertex(cell).filter(is_new).map(move |vertex| {
            let mut finer = partition.clone();
            finer.splice(place..=place, [1 << vertex, cell ^ 1 << vertex]);
            refined(neighbours, finer)
        })
    })
}

/// The labelling that always taking the first branch leads to.
fn first(neighbours: &[u64], partition: &Partition) -> Labelled {
    if let Some(branch) = branches(neighbours, partition).next() {
        return first(neighbours, &branch);
    }
    let order = Vec::from_iter(partition.iter().map(|cell| cell.trailing_zeros() as usize));
    let renumbered = |&vertex: &usize| {
        let places = (0..order.len()).filter(|&place| neighbours[vertex] & partition[place] != 0);
        places.map(|place| 1u64 << place).sum()
    };
    Labelled { neighbours: order.iter().map(renumbered).collect(), order }
}

/// The least of the labellings that a partition leads to. If the [`first`] labellings of two
/// branches give the same graph, an automorphism maps one to the other, so only one is followed.
fn least(neighbours: &[u64], partition: &Partition) -> Labelled {
    let mut distinct = Vec::from_iter(branches(neighbours, partition));
    if distinct.len() > 1 {
        let mut seen = hashbrown::HashSet::new();
        distinct.retain(|branch| seen.insert(first(neighbours, branch).neighbours));
    }
    let found = distinct.iter().map(|branch| least(neighbours, branch)).min();
    found.unwrap_or_else(|| first(neighbours, partition))
}
