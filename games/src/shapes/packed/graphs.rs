//! Graphs and digraphs with a letter on each vertex. Their notation, censuses and changes are
//! those of the built-in graphs.

use std::cell::RefCell;

use smallvec::SmallVec;

use super::{Layout, Letters, Packed, key_of_words};
use crate::{
    Dice,
    shapes::{
        All, AnyCensus, Bounds, GraphClass, Key, Sketch,
        census::Mapped,
        graph::{
            self, Adjacency, BLANK, Labeller, LetteredGraph, MAX_VERTICES, all_vertices,
            each_vertex,
        },
    },
};

/// Marks a vertex that a script has removed. Such vertices are dropped when the option is recorded.
const REMOVED: u8 = 0;
/// This many normal forms are remembered, since finding one takes microseconds.
const REMEMBERED_FORMS: usize = 1 << 13;

/// A graph. Its first word is the number of vertices. A word follows for each vertex, with the set
/// of those that it has an edge or an arc to. Then come the letters, and zeros up to a whole word.
///
/// Vertices count from 0 here, and from 1 in scripts.
#[derive(Clone, Copy)]
pub struct PackedGraph<W>(pub W);

impl<W: AsRef<[u64]>> PackedGraph<W> {
    #[inline]
    pub fn vertices(&self) -> usize {
        self.0.as_ref()[0] as usize
    }

    #[inline]
    pub fn neighbours(&self) -> &[u64] {
        &self.0.as_ref()[1..=self.vertices()]
    }

    #[inline]
    pub fn letters(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.0.as_ref()[1 + self.vertices()..])[..self.vertices()]
    }

    /// The vertex that a script calls by this number, or `None` if there is none or it is removed.
    #[inline]
    pub fn vertex(&self, number: i64) -> Option<usize> {
        let vertex = (number as usize).wrapping_sub(1);
        self.letters().get(vertex).is_some_and(|&letter| letter != REMOVED).then_some(vertex)
    }

    /// The set of the vertices whose letters pass a test.
    #[inline]
    fn vertices_with(&self, test: impl Fn(u8) -> bool) -> u64 {
        self.letters().iter().rev().fold(0, |set, &letter| set << 1 | u64::from(test(letter)))
    }

    /// The set of the vertices that have not been removed.
    #[inline]
    pub(super) fn present(&self) -> u64 {
        self.vertices_with(|letter| letter != REMOVED)
    }

    /// Appends the graph that has only the vertices in `kept`, in their order.
    #[inline]
    pub(super) fn append_subgraph(&self, kept: u64, out: &mut Vec<u64>) {
        if kept == all_vertices(self.vertices()) {
            return out.extend_from_slice(self.0.as_ref());
        }
        self.append_relabelled(each_vertex(kept), out);
    }

    /// Appends the graph that has only the vertices in `order`, numbered in that order.
    #[inline]
    fn append_relabelled(&self, order: impl Iterator<Item = usize> + Clone, out: &mut Vec<u64>) {
        let mut new_numbers = [0u8; MAX_VERTICES];
        let mut letters = [0u8; MAX_VERTICES];
        let mut kept = 0u64;
        let mut count = 0;
        let own_letters = self.letters();
        for vertex in order.clone() {
            new_numbers[vertex] = count as u8;
            letters[count] = own_letters[vertex];
            kept |= 1 << vertex;
            count += 1;
        }
        let neighbours = self.neighbours();
        out.push(count as u64);
        out.extend(order.map(|vertex| {
            let others = each_vertex(neighbours[vertex] & kept);
            others.fold(0, |set, other| set | 1 << new_numbers[other])
        }));
        let words = &letters.as_chunks().0[..count.div_ceil(8)];
        out.extend(words.iter().map(|&bytes| u64::from_ne_bytes(bytes)));
    }
}

impl<W: AsRef<[u64]> + AsMut<[u64]>> PackedGraph<W> {
    #[inline]
    pub fn set_letter(&mut self, vertex: usize, letter: u8) {
        let start = 1 + self.vertices();
        bytemuck::cast_slice_mut(&mut self.0.as_mut()[start..])[vertex] = letter;
    }

    #[inline]
    pub fn set_arc(&mut self, from: usize, to: usize, is_there: bool) {
        let set = &mut self.0.as_mut()[1 + from];
        *set = *set & !(1 << to) | u64::from(is_there) << to;
    }

    #[inline]
    pub fn remove_vertex(&mut self, vertex: usize) {
        let count = self.vertices();
        let neighbours = &mut self.0.as_mut()[1..=count];
        neighbours[vertex] = 0;
        for set in neighbours {
            *set &= !(1 << vertex);
        }
        self.set_letter(vertex, REMOVED);
    }
}

fn pack(neighbours: &[u64], letters: &[u8]) -> Packed {
    let mut words = Packed::from_slice(&[neighbours.len() as u64]);
    words.extend_from_slice(neighbours);
    words.resize(words.len() + letters.len().div_ceil(8), 0);
    bytemuck::cast_slice_mut(&mut words[1 + neighbours.len()..])[..letters.len()]
        .copy_from_slice(letters);
    words
}

pub(super) struct Graphs {
    letters: Letters,
    regions: Option<Letters>,
    is_directed: bool,
    labeller: RefCell<Labeller>,
    /// A direct-mapped cache from the key of a graph to its normal form.
    normal_forms: RefCell<Vec<(Key, Packed)>>,
    /// A buffer in which each region is built.
    region: RefCell<Vec<u64>>,
}

impl Graphs {
    pub fn new(letters: Letters, regions: Option<Letters>, is_directed: bool) -> Self {
        Self {
            letters,
            regions,
            is_directed,
            labeller: RefCell::new(Labeller::new(is_directed)),
            normal_forms: RefCell::default(),
            region: RefCell::default(),
        }
    }

    fn unpack(&self, graph: &[u64]) -> LetteredGraph {
        let graph = PackedGraph(graph);
        LetteredGraph {
            neighbours: graph.neighbours().into(),
            letters: graph.letters().into(),
            is_directed: self.is_directed,
        }
    }

    fn relabelled(graph: &[u64], order: &[usize]) -> Packed {
        let mut words = Vec::with_capacity(graph.len());
        PackedGraph(graph).append_relabelled(order.iter().copied(), &mut words);
        words.into()
    }

    fn with_normal_form<T>(&self, words: &[u64], read: impl FnOnce(&Packed) -> T) -> T {
        let mut forms = self.normal_forms.borrow_mut();
        forms.resize(REMEMBERED_FORMS, (0, Packed::new()));
        let key = key_of_words(words);
        let known = &mut forms[key as usize % REMEMBERED_FORMS];
        if known.0 != key {
            let graph = PackedGraph(words);
            let order = self.labeller.borrow_mut().order(graph.neighbours(), graph.letters());
            *known = (key, Self::relabelled(words, &order));
        }
        read(&known.1)
    }

    /// Picks one connected part, since a search for records keeps to connected graphs.
    fn random_part(graph: &LetteredGraph, dice: &mut Dice) -> Option<Packed> {
        let part = graph.random_part(dice)?;
        Some(Self::relabelled(&pack(&graph.neighbours, &graph.letters), &part))
    }
}

impl Layout for Graphs {
    fn parse(&self, text: &str) -> Result<Packed, String> {
        let graph = LetteredGraph::parse(text, &self.letters.all, self.is_directed)?;
        Ok(pack(&graph.neighbours, &graph.letters))
    }

    fn write(&self, graph: &[u64]) -> String {
        self.unpack(graph).write()
    }

    fn size(&self, graph: &[u64]) -> u64 {
        graph[0]
    }

    fn sketch(&self, graph: &[u64]) -> Sketch {
        self.unpack(graph).sketch()
    }

    fn each_region(&self, words: &[u64], each: &mut dyn FnMut(&[u64])) {
        let Some(regions) = &self.regions else { return each(words) };
        let graph = PackedGraph(words);
        let mut rest = graph.vertices_with(|letter| regions.contains(letter));
        let both_ways;
        let mut neighbours = graph.neighbours();
        if self.is_directed {
            both_ways = graph::undirected(neighbours);
            neighbours = &both_ways;
        }
        let mut region = self.region.take();
        while rest != 0 {
            let part = graph::component_within(neighbours, rest.trailing_zeros() as usize, rest);
            rest ^= part;
            region.clear();
            graph.append_subgraph(part, &mut region);
            each(&region);
        }
        self.region.replace(region);
    }

    fn normal_form(&self, graph: &[u64]) -> Packed {
        self.with_normal_form(graph, Packed::clone)
    }

    fn class_key(&self, words: &[u64]) -> Key {
        let graph = PackedGraph(words);
        if !self.is_directed
            && let Some(key) = graph::tree_key(graph.neighbours(), graph.letters())
        {
            return key;
        }
        self.with_normal_form(words, |form| key_of_words(form))
    }

    /// These are the graph numbered backwards, numbered from its second vertex on, and shuffled.
    fn images(&self, graph: &[u64], dice: &mut Dice) -> Vec<Packed> {
        let count = PackedGraph(graph).vertices();
        let backwards = Vec::from_iter((0..count).rev());
        let rotated = Vec::from_iter((1..=count).map(|vertex| vertex % count));
        let mut shuffled = backwards.clone();
        for place in 1..count {
            shuffled.swap(place, dice.below(place + 1));
        }
        [backwards, rotated, shuffled].iter().map(|order| Self::relabelled(graph, order)).collect()
    }

    fn census(&self, all: &All) -> Result<AnyCensus<Packed>, String> {
        let convert = |neighbours: Adjacency| {
            pack(&neighbours, &SmallVec::<[u8; MAX_VERTICES]>::from_elem(BLANK, neighbours.len()))
        };
        Ok(Box::new(Mapped { census: graph::census(all, self.is_directed)?, convert }))
    }

    fn small_positions(&self, degree: u32) -> Vec<AnyCensus<Packed>> {
        let all = All::Graphs { vertices: Bounds::just(degree), class: GraphClass::All };
        Vec::from_iter(self.census(&all))
    }

    fn smallest(&self) -> Vec<Packed> {
        let letters = format!(".{}", self.letters.pieces());
        letters.bytes().map(|letter| pack(&[0], &[letter])).collect()
    }

    fn change(&self, graph: &[u64], dice: &mut Dice) -> Option<Packed> {
        Self::random_part(&self.unpack(graph).change(dice)?, dice)
    }

    fn join(&self, first: &[u64], second: &[u64], dice: &mut Dice) -> Option<Packed> {
        Self::random_part(&self.unpack(first).join(&self.unpack(second), dice)?, dice)
    }
}
