//! A position of any ruleset. This is where the rules' types are erased, and where each solver
//! gets its table and its method.

use std::{borrow::Cow, cell::RefCell, rc::Rc};

use crate::{
    Arena, Fault, Game, Player,
    rules::{Margin, Sweepable},
    shapes::Sketch,
    solve::{Plain, Ruled, Term, place, winning_moves},
    watch::{self, Namer, blame},
};

/// A position as a table needs it. It is not evaluated until [`value`](Self::value) is called.
pub trait Position {
    fn text(&self) -> String;

    /// Only a user's rules can fail here.
    fn size(&self) -> Result<u32, Fault>;

    /// One of the ruleset's own columns, if it has that one.
    fn column(&self, name: &str) -> Option<i64>;

    /// Its value. This never clears the arena, and names the watch's row if that has no name.
    fn value(&self, arena: &mut Arena) -> Result<Game, Fault>;

    /// See [`Changeable::difficulty`](crate::rules::Changeable::difficulty).
    fn difficulty(&self) -> Result<u32, Fault>;

    /// It as a term of a sum that is to be searched.
    fn term(&self) -> Term;
}

/// A position that someone asks about.
pub trait Playable: Position {
    fn sketch(&self) -> Sketch;

    fn options(&self, player: Player) -> Result<Vec<String>, Fault>;

    /// The options, each as the positions that it is the sum of.
    fn options_in_parts(&self, player: Player) -> Result<Vec<Vec<String>>, Fault>;

    fn components(&self) -> Result<Vec<String>, Fault>;

    fn normalized(&self) -> Result<String, Fault>;

    /// See [`Sweepable::margins`].
    fn margins(&self) -> Option<[Margin; 2]>;

    /// See [`Sweepable::own_mistake`].
    fn own_mistake(&self) -> Option<String>;

    /// The value from the moves alone, with no splitting and no symmetry.
    fn plain_value(&self, arena: &mut Arena) -> Result<Game, Fault>;

    /// The distinct options from which `player` goes on to win.
    fn winning_moves(&self, arena: &mut Arena, player: Player) -> Result<Vec<String>, Fault>;
}

/// Rules, with one thread's solvers for them.
pub(super) struct Solved<R: Sweepable> {
    pub rules: Rc<R>,
    ruled: Rc<Ruled<R>>,
    plain: RefCell<Plain<R>>,
    /// The position that the watch's row is about, and how the watch gets its text.
    subject: Rc<RefCell<Option<R::Position>>>,
    namer: Namer,
}

impl<R: Sweepable> Solved<R> {
    pub fn new(name: &str, rules: R) -> Self {
        let (rules, subject) = (Rc::new(rules), Rc::new(RefCell::new(None)));
        let namer = {
            let (rules, subject) = (Rc::clone(&rules), Rc::clone(&subject));
            move || subject.borrow().as_ref().map(|it| rules.write(it)).unwrap_or_default()
        };
        Self {
            ruled: Rc::new(Ruled::new(name, Rc::clone(&rules))),
            plain: RefCell::new(Plain::new(Rc::clone(&rules))),
            rules,
            subject,
            namer: Rc::new(namer),
        }
    }

    pub fn written(&self, positions: &[R::Position]) -> Vec<String> {
        positions.iter().map(|position| self.rules.write(position)).collect()
    }
}

pub(super) struct Typed<'a, R: Sweepable> {
    pub solved: &'a Solved<R>,
    pub position: Cow<'a, R::Position>,
    /// The text that it came in, if the rules keep that.
    pub spelling: Option<String>,
    /// Its size, if a census gave that.
    pub size: Option<u32>,
    /// Whether its value may be wanted again.
    pub keep: bool,
}

impl<R: Sweepable> Typed<'_, R> {
    #[inline]
    fn name_the_row(&self) {
        if let Some(spelling) = &self.spelling {
            watch::name(|| spelling.clone());
        }
        watch::name_later(|| {
            self.solved.subject.replace(Some(R::Position::clone(&self.position)));
            Rc::clone(&self.solved.namer)
        });
    }
}

impl<R: Sweepable> Position for Typed<'_, R> {
    fn text(&self) -> String {
        self.spelling.clone().unwrap_or_else(|| self.solved.rules.write(&self.position))
    }

    fn size(&self) -> Result<u32, Fault> {
        match self.size {
            Some(size) => Ok(size),
            None => self.solved.rules.size(&self.position).map_err(blame),
        }
    }

    fn column(&self, name: &str) -> Option<i64> {
        let column = R::COLUMNS.iter().find(|column| column.name == name)?;
        Some((column.of)(&self.position))
    }

    fn value(&self, arena: &mut Arena) -> Result<Game, Fault> {
        self.name_the_row();
        self.solved
            .ruled
            .canonical
            .borrow_mut()
            .value(arena, &self.position, self.keep)
            .map_err(blame)
    }

    fn difficulty(&self) -> Result<u32, Fault> {
        self.solved.rules.difficulty(&self.position).map_err(blame)
    }

    fn term(&self) -> Term {
        self.name_the_row();
        Term::position(place(&self.solved.ruled, R::Position::clone(&self.position)))
    }
}

impl<R: Sweepable> Playable for Typed<'_, R> {
    fn sketch(&self) -> Sketch {
        self.solved.rules.sketch(&self.position)
    }

    fn options(&self, player: Player) -> Result<Vec<String>, Fault> {
        let mut options = Vec::new();
        self.solved.rules.options(&self.position, player, &mut options).map_err(blame)?;
        Ok(self.solved.written(&options))
    }

    fn options_in_parts(&self, player: Player) -> Result<Vec<Vec<String>>, Fault> {
        let (rules, mut options) = (&self.solved.rules, Vec::new());
        rules.options(&self.position, player, &mut options).map_err(blame)?;
        let parts = |option| {
            let mut summands = Vec::new();
            rules.summands(option, &mut summands);
            self.solved.written(&summands)
        };
        Ok(options.iter().map(parts).collect())
    }

    fn components(&self) -> Result<Vec<String>, Fault> {
        let mut parts = Vec::new();
        self.solved.rules.components(&self.position, &mut parts).map_err(blame)?;
        Ok(self.solved.written(&parts))
    }

    fn normalized(&self) -> Result<String, Fault> {
        let rules = &self.solved.rules;
        Ok(rules.write(&rules.normalize(R::Position::clone(&self.position)).map_err(blame)?))
    }

    fn margins(&self) -> Option<[Margin; 2]> {
        self.solved.rules.margins(&self.position)
    }

    fn own_mistake(&self) -> Option<String> {
        self.solved.rules.own_mistake(&self.position)
    }

    fn plain_value(&self, arena: &mut Arena) -> Result<Game, Fault> {
        self.solved.plain.borrow_mut().value(arena, &self.position).map_err(blame)
    }

    fn winning_moves(&self, arena: &mut Arena, player: Player) -> Result<Vec<String>, Fault> {
        let values = &mut self.solved.ruled.canonical.borrow_mut();
        let moves = winning_moves(&*self.solved.rules, values, arena, &self.position, player);
        Ok(self.solved.written(&moves.map_err(blame)?))
    }
}
