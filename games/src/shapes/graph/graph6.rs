//! The graph6, sparse6 and digraph6 formats, from Brendan McKay's description in nauty's
//! `formats.txt`.
//!
//! Each character stands for a digit of six bits, which is its ASCII code less 63. The first digit
//! is the number of vertices, unless it is 63, in which case the next three digits hold that
//! number.

use smallvec::smallvec;

use super::Adjacency;

pub(crate) const MAX_VERTICES: usize = 64;

pub(crate) fn without_header(text: &str) -> &str {
    let text = text.trim();
    let headers = [">>graph6<<", ">>sparse6<<", ">>digraph6<<"];
    headers.into_iter().find_map(|header| text.strip_prefix(header)).unwrap_or(text)
}

/// The number of vertices that a text starts with, and the bits that follow it.
fn size_and_bits(text: &str) -> Result<(usize, Vec<usize>), String> {
    let mut digits = Vec::new();
    for c in text.chars() {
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
    Ok((vertices, bits.collect()))
}

/// Reads digraph6, which starts with `&`. A digraph may have loops.
pub(super) fn parse_digraph(text: &str) -> Result<Adjacency, String> {
    let (vertices, bits) = size_and_bits(&text[1..])?;
    let mut graph: Adjacency = smallvec![0; vertices];
    for (from, to) in dense_edges(vertices, true, &bits)? {
        graph[from] |= 1 << to;
    }
    Ok(graph)
}

pub(super) fn parse(text: &str) -> Result<Adjacency, String> {
    if text.starts_with(['&', ';']) {
        return Err("directed and incremental formats are not read: use graph6 or sparse6".into());
    }
    let sparse = text.strip_prefix(':');
    let (vertices, bits) = size_and_bits(sparse.unwrap_or(text))?;
    let edges = match sparse {
        Some(_) => sparse_edges(vertices, &bits)?,
        None => dense_edges(vertices, false, &bits)?,
    };
    let mut graph: Adjacency = smallvec![0; vertices];
    for (a, b) in edges {
        graph[a] |= 1 << b;
        graph[b] |= 1 << a;
    }
    Ok(graph)
}

/// The pairs of vertices, in the order of graph6 or digraph6.
fn pairs(vertices: usize, is_directed: bool) -> impl Iterator<Item = (usize, usize)> {
    (0..vertices).flat_map(move |major| {
        let minors = 0..if is_directed { vertices } else { major };
        minors.map(move |minor| (major, minor))
    })
}

fn dense_edges(
    vertices: usize,
    is_directed: bool,
    bits: &[usize],
) -> Result<Vec<(usize, usize)>, String> {
    let format = if is_directed { "digraph6" } else { "graph6" };
    let count = pairs(vertices, is_directed).count();
    let wanted = count.div_ceil(6);
    let found = bits.len() / 6;
    if wanted != found {
        return Err(format!(
            "{format} for {vertices} vertices has {wanted} characters after the size, not {found} \
             (letter case matters)"
        ));
    }
    if bits[count..].contains(&1) {
        return Err(format!(
            "this {format} has stray bits in its last character (letter case matters)"
        ));
    }
    Ok(pairs(vertices, is_directed)
        .zip(bits)
        .filter(|&(_, &bit)| bit == 1)
        .map(|(pair, _)| pair)
        .collect())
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

pub(super) fn write(graph: &[u64], is_directed: bool) -> String {
    let n = graph.len() as u8;
    let size: &[u8] = if n < 63 { &[n] } else { &[63, 0, n >> 6, n & 63] };
    let mut text = String::with_capacity(8 + graph.len().pow(2) / 6);
    text.extend(is_directed.then_some('&'));
    text.extend(size.iter().map(|digit| char::from(digit + 63)));
    let mut digit = 0;
    let mut bits = 0;
    for (a, b) in pairs(graph.len(), is_directed) {
        digit = digit << 1 | (graph[a] >> b & 1) as u8;
        bits += 1;
        if bits == 6 {
            text.push(char::from(digit + 63));
            digit = 0;
            bits = 0;
        }
    }
    if bits > 0 {
        text.push(char::from((digit << (6 - bits)) + 63));
    }
    text
}
