//! How many graphs there are, up to isomorphism, so that a census can be sized without listing it.
//! The methods are in Harary and Palmer, *Graphical Enumeration* (1973).

use num_integer::gcd;

use crate::shapes::partitions::Partitions;

/// The number of all graphs or digraphs on this many vertices, by Burnside's lemma: it is the mean,
/// over the permutations of the vertices, of the number of graphs that each leaves as they are.
pub(super) fn all(vertices: u32, is_directed: bool) -> i128 {
    let permutations: i128 = (1..=i128::from(vertices)).product();
    let mut fixed = 0;
    Partitions::each_of_size(vertices, |cycles| {
        let mut orbits_of_pairs = 0;
        // This becomes the number of permutations whose cycles have these lengths.
        let mut alike = permutations;
        for (place, &cycle) in cycles.iter().enumerate() {
            let earlier = &cycles[..place];
            let across: u64 = earlier.iter().map(|&other| gcd(cycle, other)).sum();
            orbits_of_pairs +=
                if is_directed { cycle - 1 + 2 * across } else { cycle / 2 + across };
            let repeats = 1 + earlier.iter().filter(|&&other| other == cycle).count();
            alike /= i128::from(cycle) * repeats as i128;
        }
        fixed += alike << orbits_of_pairs;
    });
    fixed / permutations
}

/// The sum of `d * counts[d]` over the divisors `d` of `n`, as far as `counts` goes.
fn weighted_by_divisors(counts: &[i128], n: usize) -> i128 {
    let divisors = (1..counts.len()).filter(|&divisor| n.is_multiple_of(divisor));
    divisors.map(|divisor| divisor as i128 * counts[divisor]).sum()
}

/// The number of connected graphs or digraphs. Any graph is a multiset of connected ones, so this
/// undoes the Euler transform.
pub(super) fn connected(vertices: u32, is_directed: bool) -> i128 {
    let mut totals = vec![1];
    let mut counts = vec![0];
    for n in 1..=vertices as usize {
        totals.push(all(n as u32, is_directed));
        let known: i128 = (1..=n).map(|k| weighted_by_divisors(&counts, k) * totals[n - k]).sum();
        counts.push(totals[n] - known / n as i128);
    }
    counts[vertices as usize]
}

/// The number of trees or oriented trees, from those of rooted ones by Otter's formula.
pub(super) fn trees(vertices: u32, is_directed: bool) -> i128 {
    let vertices = vertices as usize;
    let directions = if is_directed { 2 } else { 1 };
    let mut rooted = vec![0, 1];
    for n in 1..vertices {
        let sum: i128 = (1..=n).map(|k| weighted_by_divisors(&rooted, k) * rooted[n + 1 - k]).sum();
        rooted.push(directions * sum / n as i128);
    }
    let pairs: i128 = (1..vertices).map(|part| rooted[part] * rooted[vertices - part]).sum();
    if is_directed {
        return rooted[vertices] - pairs;
    }
    let equal_halves = if vertices.is_multiple_of(2) { rooted[vertices / 2] } else { 0 };
    rooted[vertices] - (pairs - equal_halves) / 2
}
