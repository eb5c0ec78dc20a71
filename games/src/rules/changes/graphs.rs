//! Changes to graphs. A search keeps to connected ones, and adds no colour or tint.

use super::{Changeable, Made, labelling::canonical_order};
use crate::{
    Dice,
    rules::colouring::{Colouring, Graph, each_vertex},
    shapes::graph6::{Adjacency, MAX_VERTICES},
};

/// A graph that is being changed, with the letter of each vertex.
#[derive(Default)]
struct Draft {
    neighbours: Adjacency,
    letters: Vec<u8>,
}

impl Draft {
    fn of(rules: &Colouring, graph: &Graph) -> Self {
        Self { neighbours: graph.neighbours.clone(), letters: rules.letters(graph) }
    }

    fn some_vertex(&self, dice: &mut Dice) -> Option<usize> {
        (!self.letters.is_empty()).then(|| dice.below(self.letters.len()))
    }

    fn some_neighbour(&self, vertex: usize, dice: &mut Dice) -> Option<usize> {
        let set = self.neighbours[vertex];
        each_vertex(set).nth(dice.below(set.count_ones() as usize))
    }

    fn set_edge(&mut self, a: usize, b: usize, is_there: bool) {
        if a != b && (self.neighbours[a] >> b & 1 == 1) != is_there {
            self.neighbours[a] ^= 1 << b;
            self.neighbours[b] ^= 1 << a;
        }
    }

    fn add_vertex(&mut self, letter: u8, neighbours: u64) -> Option<usize> {
        let vertex = Some(self.letters.len()).filter(|&count| count < MAX_VERTICES)?;
        self.letters.push(letter);
        self.neighbours.push(0);
        each_vertex(neighbours).for_each(|other| self.set_edge(vertex, other, true));
        Some(vertex)
    }

    fn isolate(&mut self, vertex: usize) {
        each_vertex(self.neighbours[vertex]).for_each(|other| self.set_edge(vertex, other, false));
    }

    /// Gives the edges of `gone` to `kept`.
    fn merge(&mut self, kept: usize, gone: usize) {
        each_vertex(self.neighbours[gone]).for_each(|other| self.set_edge(kept, other, true));
        self.isolate(gone);
    }

    fn change(&mut self, dice: &mut Dice) -> Option<()> {
        let (vertex, other) = (self.some_vertex(dice)?, self.some_vertex(dice)?);
        match dice.below(10) {
            0 | 1 => _ = self.add_vertex(b'.', 1 << vertex)?,
            2 => _ = self.add_vertex(self.letters[vertex], self.neighbours[vertex])?,
            3 => self.isolate(vertex),
            4 => self.set_edge(vertex, other, true),
            way => {
                let neighbour = self.some_neighbour(vertex, dice)?;
                self.set_edge(vertex, neighbour, false);
                match way {
                    5 => {}
                    6 => _ = self.add_vertex(b'.', 1 << vertex | 1 << neighbour)?,
                    7 => self.merge(vertex, neighbour),
                    _ => self.set_edge(vertex, other, true),
                }
            }
        }
        Some(())
    }

    /// Adds another graph, which shares a vertex with this one or is joined to it by an edge.
    fn join(&mut self, other: &Self, dice: &mut Dice) -> Option<()> {
        let before = self.letters.len();
        let (ours, theirs) = (self.some_vertex(dice)?, before + other.some_vertex(dice)?);
        for (vertex, &letter) in other.letters.iter().enumerate() {
            let earlier = other.neighbours[vertex] & !(u64::MAX << vertex);
            self.add_vertex(letter, earlier.unbounded_shl(before as u32))?;
        }
        match dice.one_in(2) {
            true => self.merge(ours, theirs),
            false => self.set_edge(ours, theirs, true),
        }
        Some(())
    }

    /// One connected part, unless its colours clash. The larger a part, the likelier.
    fn some_part(self, rules: &Colouring, dice: &mut Dice) -> Option<Graph> {
        let (mut part, mut fresh) = (0, 1 << self.some_vertex(dice)?);
        while fresh != 0 {
            part |= fresh;
            fresh = each_vertex(fresh).fold(0, |all, vertex| all | self.neighbours[vertex]) & !part;
        }
        let whole = rules.lettered(self.neighbours, &self.letters).ok()?;
        Some(whole.relabelled(&Vec::from_iter(each_vertex(part)), &whole.neighbours))
    }
}

impl Changeable for Colouring {
    fn smallest(&self) -> Result<Vec<Graph>, String> {
        Ok(vec![self.lettered([0][..].into(), b".")?])
    }

    fn changed(&self, graph: &Graph, dice: &mut Dice) -> Made<Graph> {
        let mut draft = Draft::of(self, graph);
        Ok(draft.change(dice).and_then(|()| draft.some_part(self, dice)))
    }

    fn joined(&self, first: &Graph, second: &Graph, dice: &mut Dice) -> Made<Graph> {
        let mut draft = Draft::of(self, first);
        Ok(draft.join(&Draft::of(self, second), dice).and_then(|()| draft.some_part(self, dice)))
    }

    fn representative(&self, graph: Graph) -> Result<Graph, String> {
        let order = canonical_order(&graph.neighbours, &self.letters(&graph));
        Ok(graph.relabelled(&order, &graph.neighbours))
    }

    fn difficulty(&self, graph: &Graph) -> Result<u32, String> {
        let vertices = graph.neighbours.len() as u32;
        let edges = graph.neighbours.iter().map(|set| set.count_ones()).sum::<u32>() / 2;
        let loops = (edges + 1).saturating_sub(vertices).min(vertices / 2);
        // Vertices that have the same neighbours give the same options.
        let is_first = |&a: &usize| !graph.neighbours[..a].contains(&graph.neighbours[a]);
        let distinct = (0..graph.neighbours.len()).filter(is_first).count() as u32;
        Ok((vertices * 3 / 4 + loops + distinct / 2).saturating_sub(4).max(3))
    }
}
