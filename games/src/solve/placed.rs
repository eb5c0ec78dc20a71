//! A position with its ruleset, whose type is erased.

use std::{any::Any, rc::Rc};

use super::{
    play::{Convention, Found, Play, Range},
    question::Question,
    ruled::Ruled,
};
use crate::{Arena, Game, Player, rules::Sweepable, values::known::Key};

pub(crate) type AnyPlaced = Rc<dyn Placed>;

/// The methods of [`Play`], on one position.
pub(crate) trait Placed: Any {
    fn rules(&self) -> &str;
    /// The text of each position that this is the sum of.
    fn texts(&self) -> Vec<String>;
    fn is_impartial(&self) -> bool;
    fn options(&self, arena: &mut Arena, player: Player) -> Found<Vec<AnyPlaced>>;
    fn split(&self, convention: Convention) -> Found<Vec<AnyPlaced>>;
    fn key(&self) -> Key;
    fn opposite(&self) -> Found<Option<AnyPlaced>>;
    fn bulk(&self) -> Found<u32>;
    fn range(&self) -> Range;
    fn promise(&self, bulk: u32) -> Found<[i32; 2]>;
    fn small_value(&self, arena: &mut Arena, bulk: u32) -> Found<Option<Game>>;
    /// Its value if the rules always count it as small, whatever the tables hold.
    fn evident_value(&self, arena: &mut Arena, bulk: u32) -> Found<Option<Game>>;
    fn enter(&self, arena: &mut Arena, depth: u32) -> Found<()>;

    /// Answers with no erased calls, if all the parts are of this one's ruleset.
    fn ask(
        &self,
        arena: &mut Arena,
        parts: &[&dyn Placed],
        question: Question,
    ) -> Option<Found<u32>>;
}

struct Typed<R: Sweepable> {
    ruled: Rc<Ruled<R>>,
    position: R::Position,
}

pub(crate) fn place<R: Sweepable>(ruled: &Rc<Ruled<R>>, position: R::Position) -> AnyPlaced {
    Rc::new(Typed { ruled: Rc::clone(ruled), position })
}

impl<R: Sweepable> Typed<R> {
    fn each(&self, list: impl FnOnce(&mut Vec<R::Position>) -> Found<()>) -> Found<Vec<AnyPlaced>> {
        let mut positions = Vec::new();
        list(&mut positions)?;
        Ok(positions.into_iter().map(|position| place(&self.ruled, position)).collect())
    }
}

impl<R: Sweepable> Placed for Typed<R> {
    fn rules(&self) -> &str {
        &self.ruled.name
    }

    fn texts(&self) -> Vec<String> {
        let (rules, mut summands) = (&self.ruled.rules, Vec::new());
        rules.summands(&self.position, &mut summands);
        summands.iter().map(|summand| rules.write(summand)).collect()
    }

    fn is_impartial(&self) -> bool {
        self.ruled.rules.is_impartial()
    }

    fn options(&self, arena: &mut Arena, player: Player) -> Found<Vec<AnyPlaced>> {
        self.each(|out| self.ruled.options(arena, &self.position, player, out))
    }

    fn split(&self, convention: Convention) -> Found<Vec<AnyPlaced>> {
        self.each(|out| self.ruled.split(&self.position, convention, out))
    }

    fn key(&self) -> Key {
        self.ruled.key(&self.position)
    }

    fn opposite(&self) -> Found<Option<AnyPlaced>> {
        Ok(self.ruled.opposite(&self.position)?.map(|opposite| place(&self.ruled, opposite)))
    }

    fn bulk(&self) -> Found<u32> {
        self.ruled.bulk(&self.position)
    }

    fn range(&self) -> Range {
        self.ruled.range(&self.position)
    }

    fn promise(&self, bulk: u32) -> Found<[i32; 2]> {
        self.ruled.promise(&self.position, bulk)
    }

    fn small_value(&self, arena: &mut Arena, bulk: u32) -> Found<Option<Game>> {
        self.ruled.small_value(arena, &self.position, bulk)
    }

    fn evident_value(&self, arena: &mut Arena, bulk: u32) -> Found<Option<Game>> {
        self.ruled.evident_value(arena, &self.position, bulk)
    }

    fn enter(&self, arena: &mut Arena, depth: u32) -> Found<()> {
        self.ruled.enter(arena, &self.position, depth)
    }

    fn ask(
        &self,
        arena: &mut Arena,
        parts: &[&dyn Placed],
        question: Question,
    ) -> Option<Found<u32>> {
        let own = |&part: &&dyn Placed| {
            let part = (part as &dyn Any).downcast_ref::<Self>()?;
            Rc::ptr_eq(&part.ruled, &self.ruled).then(|| part.position.clone())
        };
        let parts = parts.iter().map(own).collect::<Option<Vec<_>>>()?;
        Some(question.ask(&*self.ruled, arena, &parts))
    }
}
