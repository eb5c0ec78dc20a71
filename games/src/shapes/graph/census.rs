//! Censuses of graphs and digraphs, with one for each isomorphism class. Each is in nauty's
//! canonical labelling, except that a tree is numbered from its centroid.

use std::ops::ControlFlow;

use canonaut::enumerate::{EnumerateOptions, GraphEnumerator};
use smallvec::smallvec;

use super::{Adjacency, BLANK, Labeller, counts, each_vertex, trees::each_tree};
use crate::shapes::{
    All, AnyCensus, Bounds, GraphClass,
    census::{Census, Count, EachPosition, Share},
};

/// Raise this when the order, the shares or the labelling of a census change, as they may with
/// another version of canonaut. A test pins all three.
pub const REVISION: u32 = 1;

/// Roughly how many microseconds a graph takes.
const COST: u64 = 50;

struct GraphCensus {
    vertices: Bounds,
    class: GraphClass,
    is_directed: bool,
}

pub(crate) fn census(all: &All, is_directed: bool) -> Result<AnyCensus<Adjacency>, String> {
    let &All::Graphs { vertices, class } = all else {
        return Err("for these rules `all` is `{ vertices = N }`, with any `class`".to_owned());
    };
    let (noun, most) = match (class, is_directed) {
        (GraphClass::Trees, false) => ("trees", 30),
        (GraphClass::Trees, true) => ("oriented trees", 10),
        (_, false) => ("graphs", 12),
        (_, true) => ("digraphs", 8),
    };
    if vertices.greatest() > most {
        return Err(format!("a census of {noun} goes up to {most} vertices"));
    }
    Ok(Box::new(GraphCensus { vertices, class, is_directed }))
}

impl GraphCensus {
    /// Calls `each` with one share of the undirected graphs on this many vertices.
    fn each_graph(
        &self,
        vertices: u32,
        share: Share,
        mut each: impl FnMut(Adjacency) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if self.class == GraphClass::Trees {
            let places = share.of(counts::trees(vertices, false) as u64);
            return each_tree(vertices as usize, places, &mut each);
        }
        let mut options = EnumerateOptions::new(vertices as usize);
        options.canonical = true;
        options.connected = self.class == GraphClass::Connected;
        options.res = share.index;
        options.modulus = share.parts;
        let generated = GraphEnumerator::new(options).and_then(|mut graphs| {
            graphs.generate(|graph| {
                each(graph.adjacency().iter().map(|&row| (row as u64).reverse_bits()).collect())
            })
        });
        let summary = generated.expect("the bounds of a census are within the generator's");
        if summary.completed { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

impl Census<Adjacency> for GraphCensus {
    fn count(&self) -> Count {
        let count = match self.class {
            GraphClass::All => counts::all,
            GraphClass::Connected => counts::connected,
            GraphClass::Trees => counts::trees,
        };
        let positions: i128 = self.vertices.sizes().map(|it| count(it, self.is_directed)).sum();
        Count { positions: positions as u64, exact: true, cost: COST }
    }

    fn visit(&self, share: Share, each: &mut EachPosition<Adjacency>) -> ControlFlow<()> {
        for vertices in self.vertices.sizes() {
            if !self.is_directed {
                self.each_graph(vertices, share, |graph| each(graph, vertices))?;
                continue;
            }
            // An edge of a tree points one way or the other. Any other may also point both ways.
            let ways = if self.class == GraphClass::Trees { 2 } else { 3 };
            let labeller = &mut Labeller::new(true);
            self.each_graph(vertices, Share::WHOLE, |graph| {
                each_orientation(&graph, ways, share, |arcs| {
                    each(labelled(labeller, arcs), vertices)
                })
            })?;
        }
        ControlFlow::Continue(())
    }
}

/// Calls `each` with one share of a graph's orientations, one for each isomorphism class. Of those
/// that an automorphism turns into each other, it takes the least.
///
/// An orientation is numbered in base `ways`, with a digit for each edge `(a, b)`: 0 is an arc from
/// `b` to `a`, 1 is an arc from `a` to `b`, and 2 is both.
fn each_orientation(
    graph: &[u64],
    ways: u64,
    share: Share,
    mut each: impl FnMut(&[u64]) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let earlier_ends = |b: usize| each_vertex(graph[b]).filter(move |&a| a < b);
    let edges = Vec::from_iter((0..graph.len()).flat_map(|b| earlier_ends(b).map(move |a| (a, b))));
    let mut automorphisms = Vec::new();
    add_automorphisms(graph, &mut Vec::new(), &mut automorphisms);
    // The orientations that are taken are spread unevenly over the numbers. So the numbers go to
    // the shares in turn, and not in ranges.
    let numbers = (share.index..ways.pow(edges.len() as u32)).step_by(share.parts as usize);
    for mut number in numbers {
        let mut arcs: Adjacency = smallvec![0; graph.len()];
        for &(a, b) in &edges {
            let way = number % ways;
            number /= ways;
            arcs[a] |= u64::from(way != 0) << b;
            arcs[b] |= u64::from(way != 1) << a;
        }
        let direction = |a: usize, b: usize| (arcs[a] >> b & 1, arcs[b] >> a & 1);
        let gives_lesser = |image: &[u8]| {
            let moved = edges.iter().map(|&(a, b)| direction(image[a].into(), image[b].into()));
            moved.lt(edges.iter().map(|&(a, b)| direction(a, b)))
        };
        if !automorphisms.chunks(graph.len()).any(gives_lesser) {
            each(&arcs)?;
        }
    }
    ControlFlow::Continue(())
}

/// Appends every automorphism that sends the first vertices to `start`, each as the list of the
/// images of all the vertices.
fn add_automorphisms(graph: &[u64], start: &mut Vec<u8>, out: &mut Vec<u8>) {
    let vertex = start.len();
    if vertex == graph.len() {
        return out.extend_from_slice(start);
    }
    for image in 0..graph.len() as u8 {
        let agrees = |(earlier, &its_image): (usize, &u8)| {
            its_image != image
                && graph[vertex] >> earlier & 1 == graph[usize::from(image)] >> its_image & 1
        };
        if start.iter().enumerate().all(agrees) {
            start.push(image);
            add_automorphisms(graph, start, out);
            start.pop();
        }
    }
}

/// Returns a digraph in its canonical labelling.
fn labelled(labeller: &mut Labeller, arcs: &[u64]) -> Adjacency {
    let order = labeller.order(arcs, &[BLANK; 16][..arcs.len()]);
    let heads = |from: usize| {
        let places = order.iter().enumerate().filter(|&(_, &to)| arcs[from] >> to & 1 == 1);
        places.map(|(place, _)| 1u64 << place).sum()
    };
    order.iter().map(|&from| heads(from)).collect()
}
