//! Functions on all the sums of some [atoms](super::forms), as decision diagrams.
//!
//! A function of *level* `k` gives a label to every sum of the first `k` atoms. At level 0 the only
//! sum is the empty one, and a function is just a label. Above that, a function is a sequence of
//! *layers* that repeats in the end. Layer `j` is a function of the level below, and labels the sums
//! that have `j` copies of the last atom. Each function is stored once, so equal ones have equal ids.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use super::{forms::Atom, monoid::Labelling};
use crate::{heaps::period::least_common_multiple, stack::with_stack};

/// The id of a function within its level.
pub(super) type Function = u32;

const UNKNOWN: Function = Function::MAX;

/// Where the layers of a function are stored. Those from `preperiod` on repeat for ever.
#[derive(Clone, Copy)]
struct Node {
    first: u32,
    preperiod: u16,
    period: u16,
}

impl Node {
    fn layers(self, all: &[Function]) -> &[Function] {
        &all[self.first as usize..][..usize::from(self.preperiod + self.period)]
    }
}

#[derive(Default)]
struct Level {
    nodes: Vec<Node>,
    layers: Vec<Function>,
    unique: HashTable<Function>,
    /// For each function and each atom of the level, the result of [`Diagram::shift`] if it is known.
    shifts: Vec<Function>,
    /// The known results of [`Diagram::agree_somewhere`].
    agreements: HashMap<(Function, Function), bool>,
}

pub(super) struct Diagram {
    pub labelling: Labelling,
    /// Level 0 stays empty.
    levels: Vec<Level>,
    hasher: DefaultHashBuilder,
    /// About how much memory it takes. This is the same on every machine.
    pub bytes: usize,
}

impl Diagram {
    pub fn new(labelling: Labelling) -> Self {
        Self { labelling, levels: vec![Level::default()], hasher: Default::default(), bytes: 0 }
    }

    pub fn add_level(&mut self) {
        self.levels.push(Level::default());
    }

    /// The preperiod and the period after which the layers of all these functions repeat.
    pub fn common_cycle(&self, level: usize, functions: &[Function]) -> (usize, usize) {
        let mut preperiod = 0;
        let mut period = 1_usize;
        for &function in functions {
            let node = self.levels[level].nodes[function as usize];
            preperiod = preperiod.max(node.preperiod.into());
            period = least_common_multiple(period, node.period.into());
        }
        (preperiod, period)
    }

    #[inline]
    pub fn layer(&self, level: usize, function: Function, copies: usize) -> Function {
        let Level { nodes, layers, .. } = &self.levels[level];
        let node = nodes[function as usize];
        let preperiod = usize::from(node.preperiod);
        let period = usize::from(node.period);
        let is_stored = copies < preperiod + period;
        let place = if is_stored { copies } else { preperiod + (copies - preperiod) % period };
        layers[node.first as usize + place]
    }

    /// The function with these layers, of which those from `preperiod` on repeat.
    pub fn function(&mut self, level: usize, layers: &[Function], preperiod: usize) -> Function {
        let (layers, preperiod) = shortest(layers, preperiod);
        let Level { nodes, layers: all, unique, shifts, .. } = &mut self.levels[level];
        let content = |&function: &Function| {
            let node = nodes[function as usize];
            (node.layers(all), usize::from(node.preperiod))
        };
        let hash = self.hasher.hash_one((layers, preperiod));
        if let Some(&known) = unique.find(hash, |known| content(known) == (layers, preperiod)) {
            return known;
        }
        let function = nodes.len() as Function;
        unique.insert_unique(hash, function, |known| self.hasher.hash_one(content(known)));
        let period = (layers.len() - preperiod) as u16;
        nodes.push(Node { first: all.len() as u32, preperiod: preperiod as u16, period });
        all.extend_from_slice(layers);
        shifts.resize(shifts.len() + level, UNKNOWN);
        self.bytes += 24 + 6 * (layers.len() + level);
        function
    }

    /// The function that gives each sum `X` the label that `function` gives `X + atom`.
    #[inline]
    pub fn shift(&mut self, level: usize, function: Function, atom: Atom) -> Function {
        let slot = function as usize * level + atom as usize;
        if self.levels[level].shifts[slot] == UNKNOWN {
            let shifted = with_stack(|| self.work_out_shift(level, function, atom));
            self.levels[level].shifts[slot] = shifted;
        }
        self.levels[level].shifts[slot]
    }

    fn work_out_shift(&mut self, level: usize, function: Function, atom: Atom) -> Function {
        let (preperiod, period) = self.common_cycle(level, &[function]);
        let layers = Vec::from_iter((0..preperiod + period).map(|copies| {
            if atom as usize == level - 1 {
                self.layer(level, function, copies + 1)
            } else {
                self.shift(level - 1, self.layer(level, function, copies), atom)
            }
        }));
        self.function(level, &layers, preperiod)
    }

    /// Whether the two functions give some sum the same exact label.
    pub fn agree_somewhere(&mut self, level: usize, a: Function, b: Function) -> bool {
        if level == 0 {
            return a == b && self.labelling.is_exact(a as u16);
        }
        let pair = (a.min(b), a.max(b));
        if let Some(&known) = self.levels[level].agreements.get(&pair) {
            return known;
        }
        let (preperiod, period) = self.common_cycle(level, &[a, b]);
        let agree = with_stack(|| {
            (0..preperiod + period).any(|copies| {
                let [a, b] = [a, b].map(|function| self.layer(level, function, copies));
                self.agree_somewhere(level - 1, a, b)
            })
        });
        self.levels[level].agreements.insert(pair, agree);
        self.bytes += 20;
        agree
    }

    /// The label of the empty sum.
    pub fn label(&self, level: usize, function: Function) -> u16 {
        (1..=level).rev().fold(function, |function, level| self.layer(level, function, 0)) as u16
    }
}

/// Writes a sequence that repeats from `preperiod` on with its least period and preperiod.
fn shortest(layers: &[Function], mut preperiod: usize) -> (&[Function], usize) {
    let cycle = &layers[preperiod..];
    let holds = |&period: &usize| {
        cycle.len().is_multiple_of(period) && cycle[period..] == cycle[..cycle.len() - period]
    };
    let period = (1..cycle.len()).find(holds).unwrap_or(cycle.len());
    while preperiod > 0 && layers[preperiod - 1] == layers[preperiod - 1 + period] {
        preperiod -= 1;
    }
    (&layers[..preperiod + period], preperiod)
}
