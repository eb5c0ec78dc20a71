//! Any ruleset, as the pipeline and the commands use it: positions from text, and from censuses.

use std::{ops::ControlFlow, rc::Rc};

use super::{
    Asked, Fallible, Filled, Position, ScriptInfo,
    erased::{AnyPosition, Typed},
    memo::{Memo, PieceReader},
    solver::{About, Solver},
};
use crate::{
    Arena, Dice, Fault, Game,
    rules::FullRules,
    shapes::{All, Bounds, Count, Enumerate, Key, Mutate, Shape, Share, Sketch, Tile},
    watch::blame,
};

/// A part of a census. It is plain data, which any thread's copy of the ruleset can visit.
#[derive(Clone, Debug)]
pub struct Slice {
    all: All,
    count: Count,
    /// The size of the largest option in the census that this was cut from. It affects only speed.
    largest_option: u32,
}

impl Slice {
    /// A name such as `cells=13`. For one ruleset, it settles the positions, their order and their
    /// shares.
    pub fn name(&self) -> String {
        self.all.to_string()
    }

    pub fn count(&self) -> Count {
        self.count
    }

    /// How many tiles it has, if it is a diagonal of a table of tuples. Each is then one share.
    pub fn tiles(&self) -> Option<usize> {
        let All::Tuples(tiles) = &self.all else { return None };
        Some(tiles.len())
    }
}

/// The tiles of one share, if the census is of tuples.
fn tiles_of(all: &All, share: Share) -> Option<&[Tile]> {
    let All::Tuples(tiles) = all else { return None };
    let places = share.of(tiles.len() as u64);
    Some(&tiles[places.start as usize..places.end as usize])
}

/// One way to make a new position from an old one.
pub enum Mutation {
    Change,
    /// Joins it with this position.
    Join(String),
}

/// A ruleset with one thread's tables of known values, which its clones share.
#[derive(Clone)]
pub struct AnyRules(Rc<dyn PositionSource>);

impl AnyRules {
    pub(super) fn new<R: FullRules>(solver: Solver<R>) -> Self {
        Self(Rc::new(solver))
    }

    /// What the rules have declared, if they are a script with a shape.
    pub fn script(&self) -> Option<&ScriptInfo> {
        self.0.about().script.as_ref()
    }

    /// Whether threads share a memo of such a table, so that its pieces are worth keeping.
    pub fn has_memo(&self, asked: Asked) -> bool {
        !self.0.memos(asked).is_empty()
    }

    /// Makes room in the memos for a table of tuples.
    pub fn reserve(&self, arena: &mut Arena, asked: Asked, table: &Tile) -> Fallible<()> {
        for mut memo in self.0.memos(asked) {
            memo.reserve(arena, &table.corner(), table.count())?;
        }
        Ok(())
    }

    /// Runs `import`, unless this process has had the piece of this name, or has made it. Any other
    /// thread that calls this for the same memo meanwhile waits.
    pub fn import_once<E>(
        &self,
        asked: Asked,
        name: Key,
        import: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        self.0.memos(asked).first().map_or(Ok(()), |memo| memo.import_once(name, import))
    }

    /// Solves one share of a table of tuples all at once, which is quicker than row by row. Returns
    /// `None` for any other census, and for the values of partizan rules.
    pub fn fill(
        &self,
        arena: &mut Arena,
        slice: &Slice,
        share: Share,
        asked: Asked,
        wants_grundy: bool,
    ) -> Fallible<Option<Filled>> {
        let Some(tiles) = tiles_of(&slice.all, share) else { return Ok(None) };
        self.0.fill(arena, tiles, asked, wants_grundy).map_err(blame)
    }

    /// Puts in the memos what a [piece](super::Piece) knows of one share of a slice.
    pub fn import(
        &self,
        arena: &mut Arena,
        asked: Asked,
        slice: &Slice,
        share: Share,
        piece: &[u8],
    ) -> Fallible<()> {
        let Some(mut piece) = PieceReader::new(piece) else { return Ok(()) };
        self.0.import(arena, asked, &slice.all, share, &mut piece)
    }

    pub(super) fn rest(&self) {
        self.0.rest();
    }

    /// It is raised when a correction changes any of the ruleset's rows.
    pub fn revision(&self) -> u32 {
        self.0.about().revision
    }

    pub fn is_impartial(&self) -> bool {
        self.0.about().is_impartial
    }

    /// What goes between the repeats in a family such as `(3 1)^n`.
    pub fn separator(&self) -> &'static str {
        self.0.about().separator
    }

    /// The names of its own integer columns, which tables have on request.
    pub fn columns(&self) -> &[&'static str] {
        &self.0.about().columns
    }

    pub fn position(&self, text: &str) -> Fallible<Position> {
        let position = Position::new(self.0.clone().parse(text).map_err(blame)?);
        Ok(Position { spelling: self.0.spelling(text).map(str::to_owned), ..position })
    }

    /// Checks a position, and returns it as tables show it.
    pub fn read(&self, text: &str) -> Fallible<String> {
        Ok(self.position(text)?.text())
    }

    pub fn value(&self, arena: &mut Arena, text: &str) -> Fallible<Game> {
        self.position(text)?.value(arena)
    }

    pub fn sketch(&self, text: &str) -> Fallible<Sketch> {
        Ok(self.position(text)?.sketch())
    }

    /// The positions that a search for records starts from, unless the user gives some.
    pub fn smallest(&self) -> Fallible<Vec<String>> {
        self.0.smallest().map_err(blame)
    }

    /// Applies some mutations to a position, and returns the representative of the result's
    /// symmetries. It is `None` if any of them gives no legal position.
    pub fn mutated(
        &self,
        text: &str,
        mutations: &[Mutation],
        dice: &mut Dice,
    ) -> Fallible<Option<Position>> {
        Ok(self.0.clone().mutated(text, mutations, dice).map_err(blame)?.map(Position::new))
    }

    /// A census as one slice, in which each share has positions of every size.
    pub fn whole(&self, all: All) -> Fallible<Slice> {
        Ok(self.0.whole(all)?)
    }

    /// A census in disjoint slices, smallest first. A larger census has the same slices and more,
    /// except that a block of largest heaps which a bound cuts short is a slice of another name.
    /// For rules with no shape, [`All::Size`] has none: see [`list`](Self::list).
    pub fn slices(&self, all: All) -> Fallible<Vec<Slice>> {
        let largest_option = self.whole(all.clone())?.largest_option;
        let slice = |all| Ok(Slice { largest_option, ..self.whole(all)? });
        all.slices().into_iter().map(slice).collect()
    }

    /// Calls `each` with the positions of one share of a slice, always in the same order, until
    /// it fails.
    pub fn visit<E: From<Fault>>(
        &self,
        slice: &Slice,
        share: Share,
        mut each: impl FnMut(&Position) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut failure = None;
        let each = &mut |erased, size| {
            let keep = size <= slice.largest_option;
            go_on(each(&Position { erased, spelling: None, size: Some(size), keep }), &mut failure)
        };
        self.0.clone().visit(&slice.all, share, each).map_err(Fault::from)?;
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
        let each = &mut |size, mut texts: Vec<String>| {
            // Every process must have the same list, even if the rules walked a hash table.
            texts.sort_unstable();
            go_on(each(size, texts), &mut failure)
        };
        self.0.list(sizes, each).map_err(blame)?;
        failure.map_or(Ok(()), Err)
    }
}

/// Keeps a caller's error aside, since its type cannot pass through [`PositionSource`].
#[inline]
fn go_on<E>(result: Result<(), E>, failure: &mut Option<E>) -> ControlFlow<()> {
    let Err(error) = result else { return ControlFlow::Continue(()) };
    *failure = Some(error);
    ControlFlow::Break(())
}

/// Takes a position and its size.
type EachPosition<'a> = dyn FnMut(AnyPosition, u32) -> ControlFlow<()> + 'a;
/// Takes a size and the texts of its positions.
type EachSize<'a> = dyn FnMut(u32, Vec<String>) -> ControlFlow<()> + 'a;

/// The ways to get the positions of a [`Solver`] whose type is not known.
trait PositionSource {
    fn about(&self) -> &About;
    fn parse(self: Rc<Self>, text: &str) -> Result<AnyPosition, String>;
    fn spelling<'a>(&self, text: &'a str) -> Option<&'a str>;
    fn whole(&self, all: All) -> Result<Slice, String>;
    fn visit(
        self: Rc<Self>,
        all: &All,
        share: Share,
        each: &mut EachPosition,
    ) -> Result<(), String>;
    fn memos(&self, asked: Asked) -> Vec<Memo>;
    fn fill(
        &self,
        arena: &mut Arena,
        tiles: &[Tile],
        asked: Asked,
        wants_grundy: bool,
    ) -> Fallible<Option<Filled>>;
    fn import(
        &self,
        arena: &mut Arena,
        asked: Asked,
        all: &All,
        share: Share,
        piece: &mut PieceReader,
    ) -> Fallible<()>;
    fn rest(&self);
    fn list(&self, sizes: Bounds, each: &mut EachSize) -> Result<(), String>;
    fn smallest(&self) -> Result<Vec<String>, String>;
    fn mutated(
        self: Rc<Self>,
        text: &str,
        mutations: &[Mutation],
        dice: &mut Dice,
    ) -> Result<Option<AnyPosition>, String>;
}

fn texts<S: Shape>(shape: &S, positions: &[S::Position]) -> Vec<String> {
    positions.iter().map(|position| shape.write(position)).collect()
}

impl<R: FullRules> PositionSource for Solver<R> {
    fn about(&self) -> &About {
        &self.about
    }

    fn parse(self: Rc<Self>, text: &str) -> Result<AnyPosition, String> {
        Ok(Typed::new(&self, self.rules.shape().parse(text)?))
    }

    fn spelling<'a>(&self, text: &'a str) -> Option<&'a str> {
        self.rules.shape().spelling(text)
    }

    fn whole(&self, all: All) -> Result<Slice, String> {
        let census = self.rules.shape().census(&all)?;
        Ok(Slice { all, count: census.count(), largest_option: census.largest_option() })
    }

    fn visit(
        self: Rc<Self>,
        all: &All,
        share: Share,
        each: &mut EachPosition,
    ) -> Result<(), String> {
        // One allocation serves for every position, unless `each` keeps hold of it.
        let mut last: Option<Rc<Typed<R>>> = None;
        let _ = self.rules.shape().census(all)?.visit(share, &mut |position, size| {
            match last.as_mut().and_then(Rc::get_mut) {
                Some(unshared) => unshared.position = position,
                None => last = Some(Typed::new(&self, position)),
            }
            each(last.clone().expect("it has just been set"), size)
        });
        Ok(())
    }

    fn memos(&self, asked: Asked) -> Vec<Memo> {
        Solver::memos(self, asked)
    }

    fn fill(
        &self,
        arena: &mut Arena,
        tiles: &[Tile],
        asked: Asked,
        wants_grundy: bool,
    ) -> Fallible<Option<Filled>> {
        Solver::fill(self, arena, tiles, asked, wants_grundy)
    }

    fn import(
        &self,
        arena: &mut Arena,
        asked: Asked,
        all: &All,
        share: Share,
        piece: &mut PieceReader,
    ) -> Fallible<()> {
        if let Some(tiles) = tiles_of(all, share)
            && self.import_tiles(arena, tiles, asked, piece)?
        {
            return Ok(());
        }
        let mut failure = None;
        let _ = self.rules.shape().census(all)?.visit(share, &mut |position, _| {
            if piece.is_at_end() {
                return ControlFlow::Break(());
            }
            go_on(Solver::import(self, arena, &position, asked, piece), &mut failure)
        });
        failure.map_or(Ok(()), Err)
    }

    fn rest(&self) {
        Solver::rest(self);
    }

    fn list(&self, sizes: Bounds, each: &mut EachSize) -> Result<(), String> {
        let shape = self.rules.shape();
        shape.list(sizes, &mut |size, positions| each(size, texts(shape, positions)))
    }

    fn smallest(&self) -> Result<Vec<String>, String> {
        let shape = self.rules.shape();
        Ok(texts(shape, &shape.smallest()?))
    }

    fn mutated(
        self: Rc<Self>,
        text: &str,
        mutations: &[Mutation],
        dice: &mut Dice,
    ) -> Result<Option<AnyPosition>, String> {
        let shape = self.rules.shape();
        let mut position = shape.parse(text)?;
        for mutation in mutations {
            let mutated = match mutation {
                Mutation::Change => shape.change(&position, dice)?,
                Mutation::Join(other) => shape.join(&position, &shape.parse(other)?, dice)?,
            };
            let Some(mutated) = mutated else { return Ok(None) };
            position = mutated;
        }
        Ok(Some(Typed::new(&self, self.rules.representative(position)?)))
    }
}
