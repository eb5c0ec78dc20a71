//! Random changes to graphs. They add no letter that is not there already.

use super::{BLANK, LetteredGraph, MAX_VERTICES, component, each_vertex, undirected};
use crate::Dice;

impl LetteredGraph {
    fn random_vertex(&self, dice: &mut Dice) -> Option<usize> {
        (!self.letters.is_empty()).then(|| dice.below(self.letters.len()))
    }

    fn random_neighbour(&self, vertex: usize, dice: &mut Dice) -> Option<usize> {
        let set = self.neighbours[vertex];
        each_vertex(set).nth(dice.below(set.count_ones() as usize))
    }

    /// In a digraph this is the arc from `a` to `b`.
    fn set_edge(&mut self, a: usize, b: usize, is_there: bool) {
        if a != b && (self.neighbours[a] >> b & 1 == 1) != is_there {
            self.neighbours[a] ^= 1 << b;
            if !self.is_directed {
                self.neighbours[b] ^= 1 << a;
            }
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
        self.neighbours[vertex] = 0;
        self.neighbours.iter_mut().for_each(|set| *set &= !(1 << vertex));
    }

    /// Moves the edges of `gone` to `kept`, which leaves `gone` isolated.
    fn merge(&mut self, kept: usize, gone: usize) {
        each_vertex(self.neighbours[gone]).for_each(|other| self.set_edge(kept, other, true));
        for other in 0..self.neighbours.len() {
            if self.neighbours[other] >> gone & 1 == 1 {
                self.set_edge(other, kept, true);
            }
        }
        self.isolate(gone);
    }

    /// Makes one small change, or returns `None` if the one that it picked cannot be made.
    pub fn change(mut self, dice: &mut Dice) -> Option<Self> {
        let vertex = self.random_vertex(dice)?;
        let other = self.random_vertex(dice)?;
        match dice.below(10) {
            0 | 1 => _ = self.add_vertex(BLANK, 1 << vertex)?,
            2 => _ = self.add_vertex(self.letters[vertex], self.neighbours[vertex])?,
            3 => self.isolate(vertex),
            4 => self.set_edge(vertex, other, true),
            way => {
                // An edge is removed, subdivided, contracted or moved.
                let neighbour = self.random_neighbour(vertex, dice)?;
                self.set_edge(vertex, neighbour, false);
                match way {
                    5 => {}
                    6 => _ = self.add_vertex(BLANK, 1 << vertex | 1 << neighbour)?,
                    7 => self.merge(vertex, neighbour),
                    _ => self.set_edge(vertex, other, true),
                }
            }
        }
        Some(self)
    }

    /// Adds another graph, which shares a vertex with this one or is joined to it by an edge.
    pub fn join(mut self, other: &Self, dice: &mut Dice) -> Option<Self> {
        let before = self.letters.len();
        let ours = self.random_vertex(dice)?;
        let theirs = before + other.random_vertex(dice)?;
        if before + other.letters.len() > MAX_VERTICES {
            return None;
        }
        self.letters.extend_from_slice(&other.letters);
        self.neighbours.extend(other.neighbours.iter().map(|set| set << before));
        if dice.one_in(2) {
            self.merge(ours, theirs);
        } else {
            self.set_edge(ours, theirs, true);
        }
        Some(self)
    }

    /// The vertices of one connected part. A larger part is likelier.
    pub fn random_part(&self, dice: &mut Dice) -> Option<Vec<usize>> {
        let part = component(&undirected(&self.neighbours), self.random_vertex(dice)?);
        Some(each_vertex(part).collect())
    }
}
