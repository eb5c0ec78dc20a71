//! Labelling all the sums of some atoms at once, a layer at a time.
//!
//! Read two other modules first. [`forms`](super::forms) writes each heap as a sum of *atoms*.
//! [`diagram`](super::diagram) stores *functions*: one of *level* `k` gives a *label* (an outcome
//! or a misère Grundy value) to every sum of the first `k` atoms, and its *layer* `j` covers the
//! sums with `j` copies of the last of those.
//!
//! Let `X` be any sum of the first `k` atoms, and fix a sum `Y` of later ones. The problem at level
//! `k` is to find the label of `X + Y` as a function of `X`. It is decided by the moves in `X` and
//! by the *outer* functions, which give the label of `X + Y'` for each option `Y'` of `Y`.
//!
//! The layers are found in turn. Each is the same problem one level down, with the copies of the
//! last atom counted as part of `Y`. A move in one of those copies leads to the layer before, and
//! so gives a further outer function. Once a layer repeats in step with the outer functions, all
//! later ones repeat too, by induction.
//!
//! Every function that arises is constant on the classes of the quotient. So this ends if the
//! quotient is finite, and no level has more distinct functions than the quotient has elements.

use hashbrown::HashMap;

use super::{
    diagram::{Diagram, Function},
    forms::{Atom, Forms},
    meter::Meter,
    monoid::{Element, Labelling, MAX_ORDER, Monoid},
};
use crate::{Error, Result, stack::with_stack};

/// A quotient is given up when this many copies of one heap have not begun to repeat.
const MAX_LAYERS: usize = 128;
/// It is also given up when the tables reach this size.
const MAX_BYTES: usize = 128 << 20;

/// A function that solves the problem of its level for many sets of outer functions.
///
/// A label is a mex, so it is right if the options have every lower label and none has the same
/// [exact](Labelling::is_exact) one. The outer functions in `needs` supply the lower labels that
/// the moves in `X` do not. So the function is right for any outer functions that include those, as
/// long as none of them gives any sum the same exact label as it does.
struct Solution {
    function: Function,
    needs: Box<[Function]>,
}

#[derive(Default)]
struct Solutions {
    all: Vec<Solution>,
    /// The places in `all` of the solutions that have a given layer 0.
    by_first_layer: HashMap<Function, Vec<usize>>,
}

pub(super) struct Layers {
    diagram: Diagram,
    /// The solutions of each level. At level 0, a solution's place is its label.
    solutions: Vec<Solutions>,
    /// The function that gives the label of `X` alone, with `Y` empty, at the highest level so far.
    root: Function,
}

impl Layers {
    pub fn new(labelling: Labelling) -> Self {
        // The empty sum is won, and its misère Grundy value is 1.
        Self { diagram: Diagram::new(labelling), solutions: vec![Solutions::default()], root: 1 }
    }

    /// The quotient of the sums of all the atoms, and the element of each atom.
    pub fn quotient(&mut self, forms: &Forms, meter: &mut Meter) -> Result<(Monoid, Vec<Element>)> {
        let top = forms.atom_count();
        let mut work = Work { layers: self, forms, meter };
        for level in work.layers.solutions.len()..=top {
            work.layers.diagram.add_level();
            work.layers.solutions.push(Solutions::default());
            work.layers.root =
                work.solve_by_layers(level, &[], work.layers.root, Vec::new())?.function;
        }
        // Two sums are indistinguishable just when they shift the root to the same function. So the
        // elements are the functions that a breadth-first search reaches by adding atoms.
        let mut functions = vec![self.root];
        let mut elements = HashMap::<_, _>::from_iter([(self.root, 0)]);
        let mut actions = vec![Vec::new(); top];
        let mut labels = Vec::new();
        while let Some(&function) = functions.get(labels.len()) {
            labels.push(self.diagram.label(top, function));
            for (atom, action) in (0..).zip(&mut actions) {
                let shifted = self.diagram.shift(top, function, atom);
                action.push(*elements.entry(shifted).or_insert_with(|| {
                    functions.push(shifted);
                    (functions.len() - 1) as Element
                }));
                if functions.len() > MAX_ORDER {
                    return Err(Error::LargeQuotient);
                }
            }
            meter.spend(16 * top)?;
            self.check_size(meter)?;
        }
        let atoms = actions.iter().map(|action| action[0]).collect();
        Ok((Monoid::from_actions(labels, &actions, meter)?, atoms))
    }

    pub fn bytes(&self) -> usize {
        self.diagram.bytes
    }

    fn check_size(&self, meter: &Meter) -> Result<()> {
        meter.check_memory(self.diagram.bytes)?;
        if self.diagram.bytes > MAX_BYTES { Err(Error::LargeQuotient) } else { Ok(()) }
    }
}

/// Borrows all that the recursion over the levels needs.
struct Work<'a> {
    layers: &'a mut Layers,
    forms: &'a Forms,
    meter: &'a mut Meter,
}

impl Work<'_> {
    fn solution(&self, level: usize, place: usize) -> &Solution {
        &self.layers.solutions[level].all[place]
    }

    /// Returns the place of the solution for some outer functions, which are in ascending order.
    fn solve(&mut self, level: usize, outer: &[Function]) -> Result<usize> {
        if level == 0 {
            return Ok(self.solve_level_zero(outer));
        }
        self.meter.spend(8 * outer.len())?;
        let first = with_stack(|| self.solve_layer(level, outer, 0, &[]))?;
        let first_layer = self.solution(level - 1, first).function;
        if let Some(known) = self.look_up(level, outer, first_layer)? {
            return Ok(known);
        }
        let mut needs = Vec::new();
        self.note_needs(level, outer, 0, &[], first, &mut needs);
        let solution = with_stack(|| self.solve_by_layers(level, outer, first_layer, needs))?;
        self.layers.diagram.bytes += 64 + size_of_val(&*solution.needs);
        self.layers.check_size(self.meter)?;
        let Solutions { all, by_first_layer } = &mut self.layers.solutions[level];
        by_first_layer.entry(first_layer).or_default().push(all.len());
        all.push(solution);
        Ok(all.len() - 1)
    }

    /// At level 0 no atoms are left, so the only options are the outer ones, and the label is their mex.
    fn solve_level_zero(&mut self, outer: &[Function]) -> usize {
        let mex = (0..).zip(outer).take_while(|(label, other)| label == *other).count();
        let label = self.layers.diagram.labelling.label(mex);
        let known = &mut self.layers.solutions[0].all;
        for function in known.len() as Function..=label.into() {
            known.push(Solution { function, needs: (0..function).collect() });
        }
        label.into()
    }

    fn look_up(
        &mut self,
        level: usize,
        outer: &[Function],
        first_layer: Function,
    ) -> Result<Option<usize>> {
        let Layers { diagram, solutions, .. } = &mut *self.layers;
        let Solutions { all, by_first_layer } = &solutions[level];
        let Some(candidates) = by_first_layer.get(&first_layer) else { return Ok(None) };
        self.meter.spend(candidates.len())?;
        Ok(candidates.iter().copied().find(|&place| {
            let Solution { function, needs } = &all[place];
            needs.iter().rev().all(|needed| outer.binary_search(needed).is_ok())
                && !outer.iter().any(|&other| diagram.agree_somewhere(level, *function, other))
        }))
    }

    /// Finds the layers after the first, until they repeat.
    fn solve_by_layers(
        &mut self,
        level: usize,
        outer: &[Function],
        first_layer: Function,
        mut needs: Vec<Function>,
    ) -> Result<Solution> {
        let (preperiod, period) = self.layers.diagram.common_cycle(level, outer);
        let mut layers = vec![first_layer];
        for copies in 1..MAX_LAYERS {
            let own = self.options_of_last_atom(level, layers[copies - 1])?;
            let solved = self.solve_layer(level, outer, copies, &own)?;
            self.note_needs(level, outer, copies, &own, solved, &mut needs);
            layers.push(self.solution(level - 1, solved).function);
            // The next layer depends only on this one, and on the outer functions' next layers. So
            // the layers repeat if this one equals an earlier one, a multiple of the outer period
            // back, whose successor is past the outer preperiod.
            let repeated = (preperiod.saturating_sub(1)..copies).find(|&earlier| {
                layers[earlier] == layers[copies] && (copies - earlier).is_multiple_of(period)
            });
            if let Some(earlier) = repeated {
                let function = self.layers.diagram.function(level, &layers, earlier + 1);
                needs.sort_unstable();
                return Ok(Solution { function, needs: needs.into() });
            }
        }
        Err(Error::LargeQuotient)
    }

    /// Lists, in ascending order, the functions that the moves in one copy of a level's last atom
    /// lead to. `before` is the layer with one copy fewer.
    fn options_of_last_atom(&mut self, level: usize, before: Function) -> Result<Vec<Function>> {
        let diagram = &mut self.layers.diagram;
        let options = self.forms.options(level as Atom - 1);
        self.meter.spend(8 * options.len())?;
        let mut functions = Vec::from_iter(options.iter().map(|option| {
            option.atoms().iter().fold(before, |sum, &atom| diagram.shift(level - 1, sum, atom))
        }));
        functions.sort_unstable();
        functions.dedup();
        Ok(functions)
    }

    /// Solves the layer with this many `copies` of the last atom, and returns the place of its
    /// solution one level down. `own` has the functions that the moves in those copies lead to.
    fn solve_layer(
        &mut self,
        level: usize,
        outer: &[Function],
        copies: usize,
        own: &[Function],
    ) -> Result<usize> {
        let mut below = Vec::with_capacity(own.len() + outer.len());
        below.extend_from_slice(own);
        below.extend(outer.iter().map(|&other| self.layers.diagram.layer(level, other, copies)));
        below.sort_unstable();
        below.dedup();
        self.solve(level - 1, &below)
    }

    /// Adds to `needs` enough of the outer functions to supply what a solved layer needs.
    fn note_needs(
        &self,
        level: usize,
        outer: &[Function],
        copies: usize,
        own: &[Function],
        solved: usize,
        needs: &mut Vec<Function>,
    ) {
        for needed in &self.solution(level - 1, solved).needs {
            let supplies =
                |&other: &Function| self.layers.diagram.layer(level, other, copies) == *needed;
            if own.binary_search(needed).is_err() && !needs.iter().any(supplies) {
                needs.extend(outer.iter().copied().find(supplies));
            }
        }
    }
}
