//! A position with its ruleset, whose type is erased. Every method here is compiled once for each
//! ruleset, so whatever can be built from them belongs elsewhere.

use std::{
    any::Any,
    fmt,
    hash::{Hash, Hasher},
    ops::ControlFlow,
    rc::Rc,
};

use super::{
    Asked, Context, Convention, Fallible, Piece,
    one_pass::Solution,
    solver::{About, Solver},
    tables::Question,
    winner::{Estimate, Parts, Searchable, Searches, ValueRange},
};
use crate::{
    Arena, Game, Player,
    heaps::HeapRules,
    rules::FullRules,
    shapes::{Bounds, Enumerate, Key, Shape, Sketch},
};

/// About this many positions count as the smallest.
const SMALL_POSITIONS: usize = 200;
/// They are taken from the lists that the shape gives, up to this bound.
const SMALL_DEGREES: u32 = 64;

pub(super) type AnyPosition = Rc<dyn ErasedPosition>;

/// The options from which the mover goes on to win.
pub(super) struct Winning {
    pub options: Vec<AnyPosition>,
    pub has_any_option: bool,
}

/// The methods of a position's shape, its rules and its [`Solver`]. It is displayed as its text.
pub(super) trait ErasedPosition: Any + fmt::Display {
    fn about(&self) -> &About;

    fn text(&self) -> String;
    fn size(&self) -> Result<u32, String>;
    fn large_size(&self) -> Result<i64, String>;
    fn field(&self, place: usize) -> Option<i64>;
    fn sketch(&self) -> Sketch;
    fn column(&self, name: &str) -> Option<i64>;
    fn difficulty(&self) -> Result<u32, String>;
    fn own_mistake(&self) -> Option<String>;

    fn options(&self, player: Player) -> Fallible<Vec<AnyPosition>>;
    fn gains(&self, player: Player) -> Fallible<Vec<i64>>;
    /// Some of the smallest positions of its rules.
    fn small_positions(&self) -> Vec<AnyPosition>;
    fn summands(&self) -> Vec<AnyPosition>;
    fn components(&self) -> Fallible<Vec<AnyPosition>>;
    fn normalized(&self) -> Fallible<AnyPosition>;

    /// Its value. The values of its subpositions are remembered, and with `keep` its own is too.
    fn value(&self, arena: &mut Arena, keep: bool) -> Fallible<Game>;
    fn cheap_value(&self, arena: &mut Arena, size_hint: u32) -> Fallible<Option<Game>>;
    fn small_value(&self, context: &mut Context, size_hint: u32) -> Fallible<Option<Game>>;

    /// This and `winning_options` return `None` if the rules are not solved [in one
    /// pass](super::one_pass).
    fn in_one_pass(&self, arena: &mut Arena, question: Question) -> Fallible<Option<Solution>>;
    fn winning_options(&self, arena: &mut Arena, question: Question) -> Fallible<Option<Winning>>;
    fn export(&self, asked: Asked, piece: &mut Piece);

    fn as_heap(&self) -> Option<(&HeapRules, usize)>;
    fn split(&self, convention: Convention) -> Fallible<Vec<AnyPosition>>;
    fn key(&self) -> Key;
    fn negative(&self) -> Fallible<Option<AnyPosition>>;
    fn size_hint(&self) -> Fallible<u32>;
    fn range(&self) -> ValueRange;
    fn move_order_score(&self, size_hint: u32) -> Fallible<[i32; 2]>;
    fn cut(
        &self,
        context: &mut Context,
        player: Player,
        strips: &mut Vec<Game>,
    ) -> Fallible<Option<Estimate>>;
    fn enter(&self, arena: &mut Arena, depth: u32) -> Fallible<()>;

    /// Searches that are compiled for this position's ruleset, if all the parts are of that one.
    fn searches(&self, parts: &[&dyn ErasedPosition]) -> Option<Box<dyn Searches + '_>>;
}

impl PartialEq for dyn ErasedPosition {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for dyn ErasedPosition {}

impl Hash for dyn ErasedPosition {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key().hash(hasher);
    }
}

/// The one implementation of [`ErasedPosition`].
pub(super) struct Typed<R: FullRules> {
    solver: Rc<Solver<R>>,
    pub position: R::Position,
}

impl<R: FullRules> Typed<R> {
    #[inline(never)]
    pub fn new(solver: &Rc<Solver<R>>, position: R::Position) -> Rc<Self> {
        Rc::new(Self { solver: Rc::clone(solver), position })
    }

    fn rules(&self) -> &R {
        &self.solver.rules
    }

    fn erase(&self, position: R::Position) -> AnyPosition {
        Self::new(&self.solver, position)
    }

    #[inline(never)]
    fn erase_all(&self, positions: Vec<R::Position>) -> Vec<AnyPosition> {
        let mut erased = Vec::with_capacity(positions.len());
        for position in positions {
            erased.push(self.erase(position));
        }
        erased
    }
}

impl<R: FullRules> fmt::Display for Typed<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}

impl<R: FullRules> ErasedPosition for Typed<R> {
    fn about(&self) -> &About {
        &self.solver.about
    }

    fn text(&self) -> String {
        self.rules().shape().write(&self.position)
    }

    fn size(&self) -> Result<u32, String> {
        self.rules().shape().size(&self.position)
    }

    fn large_size(&self) -> Result<i64, String> {
        self.rules().shape().large_size(&self.position)
    }

    fn field(&self, place: usize) -> Option<i64> {
        self.rules().field(&self.position, place)
    }

    fn sketch(&self) -> Sketch {
        self.rules().shape().sketch(&self.position)
    }

    fn column(&self, name: &str) -> Option<i64> {
        let column = R::COLUMNS.iter().find(|column| column.name == name)?;
        Some((column.of)(&self.position))
    }

    fn difficulty(&self) -> Result<u32, String> {
        self.rules().difficulty(&self.position)
    }

    fn own_mistake(&self) -> Option<String> {
        self.rules().own_mistake(&self.position)
    }

    fn options(&self, player: Player) -> Fallible<Vec<AnyPosition>> {
        let mut options = Vec::new();
        self.rules().options(&self.position, player, &mut options)?;
        self.solver.count_options(options.len());
        Ok(self.erase_all(options))
    }

    fn gains(&self, player: Player) -> Fallible<Vec<i64>> {
        Ok(self.rules().gains(&self.position, player)?)
    }

    fn small_positions(&self) -> Vec<AnyPosition> {
        let mut small = Vec::new();
        if R::MAY_CYCLE {
            let _ = self.rules().shape().list(Bounds::up_to(SMALL_DEGREES), &mut |_, positions| {
                small.extend(positions.iter().take(SMALL_POSITIONS).cloned());
                if small.len() < SMALL_POSITIONS {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            });
        }
        self.erase_all(small)
    }

    fn summands(&self) -> Vec<AnyPosition> {
        let mut summands = Vec::new();
        self.rules().summands(&self.position, &mut summands);
        self.erase_all(summands)
    }

    fn components(&self) -> Fallible<Vec<AnyPosition>> {
        let mut components = Vec::new();
        self.rules().components(&self.position, &mut components)?;
        Ok(self.erase_all(components))
    }

    fn normalized(&self) -> Fallible<AnyPosition> {
        Ok(self.erase(self.rules().normalize(self.position.clone())?))
    }

    fn value(&self, arena: &mut Arena, keep: bool) -> Fallible<Game> {
        self.solver.value(arena, &self.position, keep)
    }

    fn cheap_value(&self, arena: &mut Arena, size_hint: u32) -> Fallible<Option<Game>> {
        self.solver.cheap_value(arena, &self.position, size_hint)
    }

    fn small_value(&self, context: &mut Context, size_hint: u32) -> Fallible<Option<Game>> {
        self.solver.small_value(context, &self.position, size_hint)
    }

    fn in_one_pass(&self, arena: &mut Arena, question: Question) -> Fallible<Option<Solution>> {
        self.solver.in_one_pass(arena, std::slice::from_ref(&self.position), question)
    }

    fn winning_options(&self, arena: &mut Arena, question: Question) -> Fallible<Option<Winning>> {
        let Question { convention, mover, .. } = question;
        let Some(passes) = self.solver.passes_for(convention) else { return Ok(None) };
        let (options, count) =
            passes.borrow_mut().winning_options(arena, &self.position, convention, mover)?;
        Ok(Some(Winning { options: self.erase_all(options), has_any_option: count > 0 }))
    }

    fn export(&self, asked: Asked, piece: &mut Piece) {
        self.solver.export(&self.position, asked, piece);
    }

    fn as_heap(&self) -> Option<(&HeapRules, usize)> {
        self.rules().as_heap(&self.position)
    }

    fn split(&self, convention: Convention) -> Fallible<Vec<AnyPosition>> {
        let mut parts = Vec::new();
        self.solver.split(&self.position, convention, &mut parts)?;
        Ok(self.erase_all(parts))
    }

    fn key(&self) -> Key {
        self.solver.key(&self.position)
    }

    fn negative(&self) -> Fallible<Option<AnyPosition>> {
        Ok(self.solver.negative(&self.position)?.map(|negative| self.erase(negative)))
    }

    fn size_hint(&self) -> Fallible<u32> {
        self.solver.size_hint(&self.position)
    }

    fn range(&self) -> ValueRange {
        self.solver.range(&self.position)
    }

    fn move_order_score(&self, size_hint: u32) -> Fallible<[i32; 2]> {
        self.solver.move_order_score(&self.position, size_hint)
    }

    fn cut(
        &self,
        context: &mut Context,
        player: Player,
        strips: &mut Vec<Game>,
    ) -> Fallible<Option<Estimate>> {
        self.solver.cut(context, &self.position, player, strips)
    }

    fn enter(&self, arena: &mut Arena, depth: u32) -> Fallible<()> {
        self.solver.enter(arena, &self.position, depth)
    }

    fn searches(&self, parts: &[&dyn ErasedPosition]) -> Option<Box<dyn Searches + '_>> {
        let mut own = Vec::new();
        for &part in parts {
            let part = (part as &dyn Any).downcast_ref::<Self>()?;
            if !Rc::ptr_eq(&part.solver, &self.solver) {
                return None;
            }
            own.push(part.position.clone());
        }
        Some(Box::new(Parts { games: &*self.solver, parts: own }))
    }
}
