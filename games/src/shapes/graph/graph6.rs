//! The graph6 and sparse6 formats, from Brendan McKay's description in nauty's `formats.txt`.

use smallvec::smallvec;

use super::Adjacency;

pub(crate) const MAX_VERTICES: usize = 64;

pub(crate) fn without_header(text: &str) -> &str {
    let text = text.trim();
    text.strip_prefix(">>graph6<<").or_else(|| text.strip_prefix(">>sparse6<<")).unwrap_or(text)
}

pub(super) fn parse(text: &str) -> Result<Adjacency, String> {
    if text.starts_with(['&', ';']) {
        return Err("directed and incremental formats are not read: use graph6 or sparse6".into());
    }
    let sparse = text.strip_prefix(':');
    let mut digits = Vec::new();
    for c in sparse.unwrap_or(text).chars() {
        match c {
            '?'..='~' => digits.push(c as usize - 63),
            _ => return Err(format!("`{c}` is not a graph6 character: those go from `?` to `~`")),
        }
    }
    let (vertices, body) = match digits[..] {
        [] => return Err("a graph needs its size: the graph with no vertices is `?`".into()),
        [63, a, b, c, ref body @ ..] => (a << 12 | b << 6 | c, body),
        [vertices, ref body @ ..] => (vertices, body),
    };
    if vertices > MAX_VERTICES {
        return Err(format!("a graph has at most {MAX_VERTICES} vertices"));
    }
    let bits = body.iter().flat_map(|digit| (0..6).rev().map(move |bit| digit >> bit & 1));
    let edges = match sparse {
        Some(_) => sparse_edges(vertices, &Vec::from_iter(bits))?,
        None => dense_edges(vertices, &Vec::from_iter(bits))?,
    };
    let mut graph: Adjacency = smallvec![0; vertices];
    for (a, b) in edges {
        graph[a] |= 1 << b;
        graph[b] |= 1 << a;
    }
    Ok(graph)
}

/// The pairs of vertices in graph6's order.
fn pairs(vertices: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..vertices).flat_map(|b| (0..b).map(move |a| (a, b)))
}

fn dense_edges(vertices: usize, bits: &[usize]) -> Result<Vec<(usize, usize)>, String> {
    let count = pairs(vertices).count();
    let wanted = count.div_ceil(6);
    let found = bits.len() / 6;
    if wanted != found {
        return Err(format!(
            "graph6 for {vertices} vertices has {wanted} characters after the size, not {found} \
             (letter case matters)"
        ));
    }
    if bits[count..].contains(&1) {
        return Err("this graph6 has stray bits in its last character (letter case matters)".into());
    }
    Ok(pairs(vertices).zip(bits).filter(|&(_, &bit)| bit == 1).map(|(pair, _)| pair).collect())
}

fn sparse_edges(vertices: usize, bits: &[usize]) -> Result<Vec<(usize, usize)>, String> {
    let width = (usize::BITS - vertices.saturating_sub(1).leading_zeros()) as usize;
    let mut edges = Vec::new();
    let mut current = 0;
    for (place, item) in bits.chunks_exact(width + 1).enumerate() {
        let other = item[1..].iter().fold(0, |number, bit| number << 1 | bit);
        current += item[0];
        if other.max(current) >= vertices {
            // Only the padding of the last character may run past the vertices.
            if bits.len() - place * (width + 1) >= 6 {
                return Err(format!("this sparse6 names a vertex beyond its {vertices}"));
            }
            break;
        } else if other > current {
            current = other;
        } else if other == current {
            return Err(format!("vertex {current} has a loop"));
        } else {
            edges.push((other, current));
        }
    }
    Ok(edges)
}

pub(super) fn write(graph: &[u64]) -> String {
    let n = graph.len() as u8;
    let mut digits = if n < 63 { vec![n] } else { vec![63, 0, n >> 6, n & 63] };
    let bits = Vec::from_iter(pairs(graph.len()).map(|(a, b)| (graph[a] >> b & 1) as u8));
    digits.extend(
        bits.chunks(6).map(|bits| bits.iter().fold(0, |d, bit| d << 1 | bit) << (6 - bits.len())),
    );
    digits.into_iter().map(|digit| char::from(digit + 63)).collect()
}
