//! Any ruleset, as the pipeline and the commands use it: positions from text, and from censuses.

use std::{borrow::Cow, ops::ControlFlow, rc::Rc};

use super::position::{Playable, Position, Solved, Typed};
use crate::{
    Arena, Dice, Fault, Game,
    rules::Sweepable,
    shapes::{All, Bounds, Count, Share, Sketch},
    watch::blame,
};

/// A part of a census. It is plain data, which any thread's copy of the ruleset can visit.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    all: All,
    count: Count,
    /// That of the census that it was cut from. It affects speed alone.
    largest_option: u32,
}

impl Slice {
    /// Such as `cells=13`. For one ruleset, the name settles the positions, their order and their
    /// shares.
    pub fn name(&self) -> String {
        self.all.to_string()
    }

    pub fn count(&self) -> Count {
        self.count
    }
}

/// One step from a position towards a new one.
pub enum Mutation {
    Change,
    /// With this position.
    Join(String),
}

/// A ruleset with one thread's tables of known values, which its clones share.
#[derive(Clone)]
pub struct AnyRules {
    erased: Rc<dyn Erased>,
    revision: u32,
    is_impartial: bool,
    separator: &'static str,
    columns: Rc<[&'static str]>,
}

impl AnyRules {
    pub(super) fn new<R: Sweepable>(name: &str, rules: R) -> Self {
        Self {
            is_impartial: rules.is_impartial(),
            erased: Rc::new(Solved::new(name, rules)),
            revision: R::REVISION,
            separator: R::SEPARATOR,
            columns: R::COLUMNS.iter().map(|column| column.name).collect(),
        }
    }

    /// See [`Sweepable::REVISION`].
    pub fn revision(&self) -> u32 {
        self.revision
    }

    pub fn is_impartial(&self) -> bool {
        self.is_impartial
    }

    /// What goes between the repeats in a family such as `(3 1)^n`.
    pub fn separator(&self) -> &'static str {
        self.separator
    }

    /// The names of its own integer columns, which tables have on request.
    pub fn columns(&self) -> &[&'static str] {
        &self.columns
    }

    pub fn position(&self, text: &str) -> Result<Box<dyn Playable + '_>, Fault> {
        self.erased.position(text)
    }

    /// Checks a position, and returns it as tables show it.
    pub fn read(&self, text: &str) -> Result<String, Fault> {
        Ok(self.position(text)?.text())
    }

    pub fn value(&self, arena: &mut Arena, text: &str) -> Result<Game, Fault> {
        self.position(text)?.value(arena)
    }

    pub fn sketch(&self, text: &str) -> Result<Sketch, Fault> {
        Ok(self.position(text)?.sketch())
    }

    /// Where a search for records begins, unless it is told.
    pub fn smallest(&self) -> Result<Vec<String>, Fault> {
        self.erased.smallest()
    }

    /// What some steps make of a position, if anything, as the representative of its symmetries.
    pub fn mutated(&self, text: &str, steps: &[Mutation], dice: &mut Dice) -> Varied<'_> {
        self.erased.mutated(text, steps, dice)
    }

    /// A census as one slice, in which each share has positions of every size. Runs of format 1
    /// were cut so.
    pub fn whole(&self, all: All) -> Result<Slice, Fault> {
        self.erased.whole(all)
    }

    /// A census in disjoint slices, smallest first. A larger census has the same slices and more,
    /// except that a block of largest heaps which a bound cuts short is a slice of another name.
    /// [`All::Size`] has none: see [`list`](Self::list).
    pub fn slices(&self, all: All) -> Result<Vec<Slice>, Fault> {
        let largest_option = self.whole(all)?.largest_option;
        let slice = |all| Ok(Slice { largest_option, ..self.whole(all)? });
        all.slices().into_iter().map(slice).collect()
    }

    /// Calls `each` with the positions of one share of a slice, always in the same order, until
    /// it fails.
    pub fn visit<E: From<Fault>>(
        &self,
        slice: &Slice,
        share: Share,
        mut each: impl FnMut(&dyn Position) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut failure = None;
        self.erased.visit(slice, share, &mut |position| go_on(each(position), &mut failure))?;
        failure.map_or(Ok(()), Err)
    }

    /// Calls `each` with every size in turn, and the sorted positions that a user's rules list for
    /// it and for no smaller size.
    pub fn list<E: From<Fault>>(
        &self,
        sizes: Bounds,
        mut each: impl FnMut(u32, Vec<String>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut failure = None;
        self.erased.list(sizes, &mut |size, texts| go_on(each(size, texts), &mut failure))?;
        failure.map_or(Ok(()), Err)
    }
}

/// Keeps a caller's error aside, since its type cannot pass through [`Erased`].
#[inline]
fn go_on<E>(result: Result<(), E>, failure: &mut Option<E>) -> ControlFlow<()> {
    let Err(error) = result else { return ControlFlow::Continue(()) };
    *failure = Some(error);
    ControlFlow::Break(())
}

type Varied<'a> = Result<Option<Box<dyn Position + 'a>>, Fault>;
type Visitor<'a> = dyn FnMut(&dyn Position) -> ControlFlow<()> + 'a;
type Lister<'a> = dyn FnMut(u32, Vec<String>) -> ControlFlow<()> + 'a;

/// Where positions come from.
trait Erased {
    fn position(&self, text: &str) -> Result<Box<dyn Playable + '_>, Fault>;
    fn whole(&self, all: All) -> Result<Slice, Fault>;
    fn visit(&self, slice: &Slice, share: Share, each: &mut Visitor) -> Result<(), Fault>;
    fn list(&self, sizes: Bounds, each: &mut Lister) -> Result<(), Fault>;
    fn smallest(&self) -> Result<Vec<String>, Fault>;
    fn mutated(&self, text: &str, steps: &[Mutation], dice: &mut Dice) -> Varied<'_>;
}

impl<R: Sweepable> Erased for Solved<R> {
    fn position(&self, text: &str) -> Result<Box<dyn Playable + '_>, Fault> {
        let position = Cow::Owned(self.rules.parse(text).map_err(blame)?);
        let spelling = self.rules.spelling(text).map(str::to_owned);
        Ok(Box::new(Typed { solved: self, position, spelling, size: None, keep: true }))
    }

    fn whole(&self, all: All) -> Result<Slice, Fault> {
        let census = self.rules.census(all)?;
        Ok(Slice { all, count: census.count(), largest_option: census.largest_option() })
    }

    fn visit(&self, slice: &Slice, share: Share, each: &mut Visitor) -> Result<(), Fault> {
        let _ = self.rules.census(slice.all)?.visit(share, &mut |position, size| {
            each(&Typed {
                solved: self,
                position: Cow::Borrowed(position),
                spelling: None,
                size: Some(size),
                keep: size <= slice.largest_option,
            })
        });
        Ok(())
    }

    fn list(&self, sizes: Bounds, each: &mut Lister) -> Result<(), Fault> {
        let each = &mut |size, positions: &[R::Position]| {
            let mut texts = self.written(positions);
            // Every process must have the same list, even if the rules walked a hash table.
            texts.sort_unstable();
            each(size, texts)
        };
        self.rules.list(sizes, each).map_err(blame)
    }

    fn smallest(&self) -> Result<Vec<String>, Fault> {
        Ok(self.written(&self.rules.smallest().map_err(blame)?))
    }

    fn mutated(&self, text: &str, steps: &[Mutation], dice: &mut Dice) -> Varied<'_> {
        let rules = &self.rules;
        let mut position = rules.parse(text).map_err(blame)?;
        for step in steps {
            let made = match step {
                Mutation::Change => rules.changed(&position, dice),
                Mutation::Join(text) => {
                    rules.joined(&position, &rules.parse(text).map_err(blame)?, dice)
                }
            };
            let Some(made) = made.map_err(blame)? else { return Ok(None) };
            position = made;
        }
        let position = Cow::Owned(rules.representative(position).map_err(blame)?);
        Ok(Some(Box::new(Typed { solved: self, position, spelling: None, size: None, keep: true })))
    }
}
