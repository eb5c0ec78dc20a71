//! Snort and Col: colour a vertex, never beside the other colour (Snort) or your own (Col).
//!
//! A partly coloured graph is written as its graph6, a colon, and a letter for each vertex: `x` or
//! `o` for a colour, `l` or `r` for a tint, or `.`. As in CGSuite, a tint acts as a neighbour of
//! that colour does: only Left may colour an `l` in Snort, and only Right in Col. The graph may
//! also be written as sparse6, or as the size of a grid, such as `3x4`.

use smallvec::SmallVec;

use crate::{
    Dice, Player,
    rules::{Moves, RecordHints, SolverHints, hints::score_by_mobility, moves::Column},
    shapes::{
        All, AnyCensus, Enumerate, Mapped, Mutate, Mutated, Shape, Sketch,
        graph::{self, Adjacency, BLANK, LetteredGraph, MAX_VERTICES, all_vertices, each_vertex},
        spilled_bytes,
        strip::Strip,
    },
};

/// Left's letter, then Right's.
const COLOURS: [u8; 2] = *b"xo";
const TINTS: [u8; 2] = *b"lr";

pub(super) struct Colouring {
    /// Whether colouring a vertex closes its neighbours to the mover, as in Col. In Snort it closes
    /// them to the opponent.
    bars_own: bool,
}

pub(super) const SNORT: Colouring = Colouring { bars_own: false };
pub(super) const COL: Colouring = Colouring { bars_own: true };

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Graph {
    neighbours: Adjacency,
    /// The vertices that each player has coloured.
    coloured: [u64; 2],
    /// The vertices that each player may still colour. Components leave out all other vertices.
    open: [u64; 2],
}

impl Graph {
    /// The most neighbours that a vertex has.
    fn degree(&self) -> i64 {
        self.neighbours.iter().map(|set| set.count_ones().into()).max().unwrap_or(0)
    }

    /// The graph that has only the vertices in `order`, numbered in that order, and these edges.
    fn relabelled(&self, order: &[usize], neighbours: &[u64]) -> Self {
        let mut bit = [0; MAX_VERTICES];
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
    /// The player who may no longer colour the neighbours of a vertex that `mover` colours.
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

    /// Converts a graph's letters to sets of vertices. Fails if two colours clash.
    fn pack(
        &self,
        LetteredGraph { neighbours, letters, .. }: LetteredGraph,
    ) -> Result<Graph, String> {
        let open = [all_vertices(neighbours.len()); 2];
        let mut graph = Graph { neighbours, coloured: [0; 2], open };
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

    fn unpack(&self, graph: &Graph) -> LetteredGraph {
        let mut letters = Strip::from_elem(BLANK, graph.neighbours.len());
        for (sets, names) in [(graph.coloured, COLOURS), (self.tinted(graph), TINTS)] {
            for (set, name) in sets.into_iter().zip(names) {
                each_vertex(set).for_each(|vertex| letters[vertex] = name);
            }
        }
        LetteredGraph { neighbours: graph.neighbours.clone(), letters, is_directed: false }
    }

    /// One connected part of a graph, or `None` if the graph's colours clash.
    fn random_part(&self, graph: LetteredGraph, dice: &mut Dice) -> Option<Graph> {
        let part = graph.random_part(dice)?;
        let whole = self.pack(graph).ok()?;
        Some(whole.relabelled(&part, &whole.neighbours))
    }

    /// Returns, for each player, the vertices whose tint must be written. They are uncoloured and
    /// have that player's tint, though no neighbour has that player's colour.
    fn tinted(&self, graph: &Graph) -> [u64; 2] {
        let uncoloured =
            all_vertices(graph.neighbours.len()) & !(graph.coloured[0] | graph.coloured[1]);
        Player::BOTH.map(|player| {
            let own = each_vertex(graph.coloured[player as usize]);
            let beside = own.fold(0, |beside, vertex| beside | graph.neighbours[vertex]);
            uncoloured & !beside & !graph.open[self.barred(player) as usize]
        })
    }
}

impl Shape for Colouring {
    type Position = Graph;

    fn parse(&self, text: &str) -> Result<Graph, String> {
        self.pack(LetteredGraph::parse(text, ".xolr", false)?)
    }

    fn write(&self, graph: &Graph) -> String {
        self.unpack(graph).write()
    }

    fn size(&self, graph: &Graph) -> Result<u32, String> {
        Ok(graph.neighbours.len() as u32)
    }

    /// A table shows a graph as it was given, in graph6 or sparse6, so that its row can be matched
    /// with its line in the input file.
    fn spelling<'a>(&self, text: &'a str) -> Option<&'a str> {
        Some(graph::without_header(text))
    }

    fn sketch(&self, graph: &Graph) -> Sketch {
        self.unpack(graph).sketch()
    }

    fn allocated_bytes(&self, graph: &Graph) -> usize {
        spilled_bytes(&graph.neighbours)
    }
}

impl Enumerate for Colouring {
    fn census(&self, all: &All) -> Result<AnyCensus<Graph>, String> {
        let convert = |neighbours: Adjacency| Graph {
            coloured: [0; 2],
            open: [all_vertices(neighbours.len()); 2],
            neighbours,
        };
        Ok(Box::new(Mapped { census: graph::census(all, false)?, convert }))
    }
}

/// A search for records keeps to connected graphs.
impl Mutate for Colouring {
    fn smallest(&self) -> Result<Vec<Graph>, String> {
        Ok(vec![self.parse("1x1")?])
    }

    fn change(&self, graph: &Graph, dice: &mut Dice) -> Mutated<Graph> {
        let changed = self.unpack(graph).change(dice);
        Ok(changed.and_then(|changed| self.random_part(changed, dice)))
    }

    fn join(&self, first: &Graph, second: &Graph, dice: &mut Dice) -> Mutated<Graph> {
        let both = self.unpack(first).join(&self.unpack(second), dice);
        Ok(both.and_then(|both| self.random_part(both, dice)))
    }
}

impl Moves for Colouring {
    type Position = Graph;
    type Shape = Self;

    const COLUMNS: &'static [Column<Graph>] = &[Column { name: "degree", of: Graph::degree }];

    fn shape(&self) -> &Self {
        self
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
            let part = graph::component(&live, rest.trailing_zeros() as usize);
            rest ^= part;
            let order = SmallVec::<[usize; 16]>::from_iter(each_vertex(part));
            out.push(graph.relabelled(&order, &live));
        }
        Ok(())
    }

    /// Sorts the vertices by a hash of their tints and their surroundings, from three rounds of
    /// colour refinement. Isomorphic graphs mostly, but not always, come out the same.
    fn normalize(&self, graph: Graph) -> Result<Graph, String> {
        let tint =
            |vertex: usize| (graph.open[0] >> vertex & 1) + 2 * (graph.open[1] >> vertex & 1);
        let mut hashes: Adjacency = (0..graph.neighbours.len()).map(tint).collect();
        for _ in 0..3 {
            let mix = |x: u64| {
                (x ^ x >> 29).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(23)
            };
            let around =
                |set| each_vertex(set).fold(0, |sum: u64, v| sum.wrapping_add(mix(hashes[v])));
            hashes = hashes
                .iter()
                .zip(&graph.neighbours)
                .map(|(&own, &set)| mix(own ^ mix(around(set))))
                .collect();
        }
        let mut order = SmallVec::<[usize; 16]>::from_iter(0..hashes.len());
        order.sort_by_key(|&vertex| hashes[vertex]);
        Ok(graph.relabelled(&order, &graph.neighbours))
    }
}

impl SolverHints for Colouring {
    const SPLITS_IN_MISERE: bool = true;

    fn negative(&self, graph: &Graph) -> Option<Graph> {
        let swapped = |[left, right]: [u64; 2]| [right, left];
        Some(Graph {
            coloured: swapped(graph.coloured),
            open: swapped(graph.open),
            ..graph.clone()
        })
    }

    fn move_order_score(&self, graph: &Graph, size_hint: u32) -> Result<[i32; 2], String> {
        Ok(score_by_mobility(graph.open.map(|open| open.count_ones() as i32), size_hint))
    }
}

impl RecordHints for Colouring {
    fn representative(&self, graph: Graph) -> Result<Graph, String> {
        let order = graph::canonical_order(&graph.neighbours, &self.unpack(&graph).letters);
        Ok(graph.relabelled(&order, &graph.neighbours))
    }

    fn difficulty(&self, graph: &Graph) -> Result<u32, String> {
        let vertices = graph.neighbours.len() as u32;
        let edges = graph.neighbours.iter().map(|set| set.count_ones()).sum::<u32>() / 2;
        let cycles = (edges + 1).saturating_sub(vertices).min(vertices / 2);
        // Vertices that have the same neighbours give the same options.
        let is_first = |&a: &usize| !graph.neighbours[..a].contains(&graph.neighbours[a]);
        let distinct = (0..graph.neighbours.len()).filter(is_first).count() as u32;
        Ok((vertices * 3 / 4 + cycles + distinct / 2).saturating_sub(4).max(3))
    }
}
