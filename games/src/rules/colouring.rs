//! Snort and Col: colour a vertex, never beside the other colour (Snort) or your own (Col).
//!
//! A partly coloured graph is written as its graph6, a colon, and a letter for each vertex: `x` or
//! `o` for a colour, `l` or `r` for a tint, or `.`. As in CGSuite, a tint acts as a neighbour of
//! that colour does: only Left may colour an `l` in Snort, and only Right in Col.

use super::{
    hints::by_mobility,
    ruleset::{Column, Ruleset, Sweepable},
};
use crate::{
    Player,
    shapes::{
        Sketch, dimensions,
        graph6::{self, Adjacency},
        strip,
    },
};

/// Left's letter, then Right's.
const COLOURS: [u8; 2] = *b"xo";
const TINTS: [u8; 2] = *b"lr";

pub(super) struct Colouring {
    /// Whether a colour bars the neighbours to its own player, and not to the opponent.
    bars_own: bool,
}

pub(super) const SNORT: Colouring = Colouring { bars_own: false };
pub(super) const COL: Colouring = Colouring { bars_own: true };

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Graph {
    pub neighbours: Adjacency,
    coloured: [u64; 2],
    /// The vertices that each player may still colour. A component keeps only these.
    open: [u64; 2],
}

pub(super) fn each_vertex(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let vertex = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        vertex
    })
}

/// The cells of a board, row by row, each joined to those that share a side with it.
fn grid(rows: usize, columns: usize) -> Result<Adjacency, String> {
    let vertices = rows.saturating_mul(columns);
    if vertices > graph6::MAX_VERTICES {
        return Err(format!("a graph has at most {} vertices", graph6::MAX_VERTICES));
    }
    let distance = |a: usize, b: usize| {
        (a / columns).abs_diff(b / columns) + (a % columns).abs_diff(b % columns)
    };
    let around = |a| (0..vertices).filter(|&b| distance(a, b) == 1).map(|b| 1u64 << b).sum();
    Ok((0..vertices).map(around).collect())
}

impl Graph {
    fn vertices(&self) -> u64 {
        u64::MAX.unbounded_shr(64 - self.neighbours.len() as u32)
    }

    /// The most neighbours that a vertex has.
    fn degree(&self) -> i64 {
        self.neighbours.iter().map(|set| set.count_ones().into()).max().unwrap_or(0)
    }

    /// The graph on the vertices in `order`, numbered so, with these neighbours.
    pub fn relabelled(&self, order: &[usize], neighbours: &[u64]) -> Self {
        let mut bit = [0; graph6::MAX_VERTICES];
        for (place, &vertex) in order.iter().enumerate() {
            bit[vertex] = 1 << place;
        }
        let moved = |set: u64| each_vertex(set).map(|vertex| bit[vertex]).sum();
        Self {
            neighbours: order.iter().map(|&vertex| moved(neighbours[vertex])).collect(),
            coloured: self.coloured.map(moved),
            open: self.open.map(moved),
        }
    }
}

impl Colouring {
    fn barred(&self, mover: Player) -> Player {
        if self.bars_own { mover } else { mover.opponent() }
    }

    fn colour(&self, graph: &mut Graph, vertex: usize, player: Player) {
        graph.coloured[player as usize] |= 1 << vertex;
        graph.open = graph.open.map(|open| open & !(1 << vertex));
        self.tint(graph, graph.neighbours[vertex], player);
    }

    #[inline]
    fn tint(&self, graph: &mut Graph, vertices: u64, player: Player) {
        graph.open[self.barred(player) as usize] &= !vertices;
    }

    /// A graph with a letter for each vertex.
    pub fn lettered(&self, neighbours: Adjacency, letters: &[u8]) -> Result<Graph, String> {
        let vertices = neighbours.len();
        let mut graph = Graph { neighbours, coloured: [0; 2], open: [0; 2] };
        graph.open = [graph.vertices(); 2];
        if letters.len() != vertices {
            return Err(format!("{} colours for {vertices} vertices", letters.len()));
        }
        for (vertex, &letter) in letters.iter().enumerate() {
            for player in Player::BOTH {
                if letter == TINTS[player as usize] {
                    self.tint(&mut graph, 1 << vertex, player);
                } else if letter == COLOURS[player as usize] {
                    if graph.open[player as usize] >> vertex & 1 == 0 {
                        return Err(format!(
                            "the colour of vertex {vertex} clashes with a neighbour's"
                        ));
                    }
                    self.colour(&mut graph, vertex, player);
                }
            }
        }
        Ok(graph)
    }

    pub fn letters(&self, graph: &Graph) -> Vec<u8> {
        let mut letters = vec![b'.'; graph.neighbours.len()];
        for (sets, names) in [(graph.coloured, COLOURS), (self.tinted(graph), TINTS)] {
            for (set, name) in sets.into_iter().zip(names) {
                each_vertex(set).for_each(|vertex| letters[vertex] = name);
            }
        }
        letters
    }

    /// The uncoloured vertices that have each player's tint with no neighbour to give it.
    fn tinted(&self, graph: &Graph) -> [u64; 2] {
        let uncoloured = graph.vertices() & !(graph.coloured[0] | graph.coloured[1]);
        Player::BOTH.map(|player| {
            let own = each_vertex(graph.coloured[player as usize]);
            let beside = own.fold(0, |beside, vertex| beside | graph.neighbours[vertex]);
            uncoloured & !beside & !graph.open[self.barred(player) as usize]
        })
    }
}

impl Ruleset for Colouring {
    type Position = Graph;

    fn parse(&self, text: &str) -> Result<Graph, String> {
        let text = graph6::without_header(text);
        let coloured = text.rsplit_once(':').filter(|(graph, _)| !graph.is_empty());
        let plain = coloured.map_or(text, |(graph, _)| graph);
        let neighbours = match dimensions::parse(plain) {
            Some((rows, columns)) => grid(rows, columns)?,
            None => graph6::parse(plain)?,
        };
        let letters = match coloured {
            Some((_, letters)) => strip::parse(letters, ".xolr", "a vertex is one of")?,
            None => strip::Strip::from_elem(b'.', neighbours.len()),
        };
        self.lettered(neighbours, &letters)
    }

    fn write(&self, graph: &Graph) -> String {
        let letters = self.letters(graph);
        let mut text = graph6::write(&graph.neighbours);
        if letters.iter().any(|&letter| letter != b'.') {
            text.push(':');
            text.extend(letters.into_iter().map(char::from));
        }
        text
    }

    fn size(&self, graph: &Graph) -> Result<u32, String> {
        Ok(graph.neighbours.len() as u32)
    }

    fn options(&self, graph: &Graph, player: Player, out: &mut Vec<Graph>) -> Result<(), String> {
        for vertex in each_vertex(graph.open[player as usize]) {
            let mut option = graph.clone();
            self.colour(&mut option, vertex, player);
            out.push(option);
        }
        Ok(())
    }

    fn components(&self, graph: &Graph, out: &mut Vec<Graph>) -> Result<(), String> {
        // An edge matters only while a move at one end could still bar the other.
        let mut live: Adjacency = graph.neighbours.iter().map(|_| 0).collect();
        for player in Player::BOTH {
            for vertex in each_vertex(graph.open[player as usize]) {
                live[vertex] |= graph.neighbours[vertex] & graph.open[self.barred(player) as usize];
            }
        }
        let mut rest = graph.open[0] | graph.open[1];
        while rest != 0 {
            let (mut part, mut fresh) = (0, rest & rest.wrapping_neg());
            while fresh != 0 {
                part |= fresh;
                fresh = each_vertex(fresh).fold(0, |all, vertex| all | live[vertex]) & !part;
            }
            rest ^= part;
            out.push(graph.relabelled(
                &smallvec::SmallVec::<[usize; 16]>::from_iter(each_vertex(part)),
                &live,
            ));
        }
        Ok(())
    }

    /// Sorts the vertices by what they and their neighbours look like. Isomorphic graphs mostly,
    /// not always, come out the same.
    fn normalize(&self, graph: Graph) -> Result<Graph, String> {
        let tint =
            |vertex: usize| (graph.open[0] >> vertex & 1) + 2 * (graph.open[1] >> vertex & 1);
        let mut looks: Adjacency = (0..graph.neighbours.len()).map(tint).collect();
        for _ in 0..3 {
            let mix = |x: u64| {
                (x ^ x >> 29).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(23)
            };
            let around =
                |set| each_vertex(set).fold(0, |sum: u64, v| sum.wrapping_add(mix(looks[v])));
            looks = looks
                .iter()
                .zip(&graph.neighbours)
                .map(|(&own, &set)| mix(own ^ mix(around(set))))
                .collect();
        }
        let mut order = smallvec::SmallVec::<[usize; 16]>::from_iter(0..looks.len());
        order.sort_by_key(|&vertex| looks[vertex]);
        Ok(graph.relabelled(&order, &graph.neighbours))
    }
}

impl Sweepable for Colouring {
    const KEEPS_PLAY: bool = true;
    const COLUMNS: &'static [Column<Graph>] = &[Column { name: "degree", of: Graph::degree }];
    const OTHER_ALL: &'static str =
        "graphs come from a file: write them with nauty's `geng`, and name it in `file`";

    /// So that a row can be matched with its line in the file, be that graph6 or sparse6.
    fn spelling<'a>(&self, text: &'a str) -> Option<&'a str> {
        Some(graph6::without_header(text))
    }

    fn opposite(&self, graph: &Graph) -> Option<Graph> {
        let swapped = |[left, right]: [u64; 2]| [right, left];
        Some(Graph {
            coloured: swapped(graph.coloured),
            open: swapped(graph.open),
            ..graph.clone()
        })
    }

    fn promise(&self, graph: &Graph, bulk: u32) -> Result<[i32; 2], String> {
        Ok(by_mobility(graph.open.map(|open| open.count_ones() as i32), bulk))
    }

    fn sketch(&self, graph: &Graph) -> Sketch {
        Sketch::Graph {
            neighbours: graph.neighbours.to_vec(),
            coloured: graph.coloured,
            tinted: self.tinted(graph),
        }
    }

    fn heap_bytes(&self, graph: &Graph) -> usize {
        strip::spilled(&graph.neighbours)
    }
}
