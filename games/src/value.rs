//! Single values, for Rust programs.

use std::{cell::RefCell, cmp::Ordering, fmt, str::FromStr};

use crate::{
    Arena, Fault, Game, Outcome, Player, Rational,
    notation::{Expression, Scope},
    solve::Library,
};

/// The memory that each thread may keep for its values' subpositions.
const BUDGET: usize = 1 << 30;

thread_local! {
    static ARENA: RefCell<Arena> = RefCell::new(Arena::with_budget(BUDGET));
}

/// Why a text is no value, or an operation has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// A short partizan game in canonical form. Values are equal just when the games are.
///
/// It is parsed from anything that `gamesweep eval` takes as a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    form: Vec<u8>,
}

fn compute<T>(task: impl FnMut(&mut Arena) -> Result<T, Fault>) -> Result<T, Error> {
    ARENA.with_borrow_mut(|arena| arena.with_room(task)).map_err(|fault| Error(fault.to_string()))
}

impl Value {
    fn make(mut game: impl FnMut(&mut Arena) -> Result<Game, Fault>) -> Result<Self, Error> {
        compute(|arena| {
            let game = game(arena)?;
            let mut form = Vec::new();
            arena.write_form(game, &mut form)?;
            Ok(Self { form })
        })
    }

    fn ask<T>(&self, question: impl Fn(&mut Arena, Game) -> crate::Result<T>) -> Result<T, Error> {
        compute(|arena| Ok(self.game(arena).and_then(|game| question(arena, game))?))
    }

    fn game(&self, arena: &mut Arena) -> crate::Result<Game> {
        arena.read_form(&self.form)
    }

    /// The value of a table's `form` column.
    pub fn from_form(form: &[u8]) -> Result<Self, Error> {
        Self::make(|arena| Ok(arena.read_foreign_form(form)?))
    }

    /// Its `form` column.
    pub fn form(&self) -> &[u8] {
        &self.form
    }

    /// Its `id` column, as the UUID's 128 bits.
    pub fn id(&self) -> Result<u128, Error> {
        self.ask(Arena::id)
    }

    /// Its text, unless that is longer than `limit`: a text can be exponentially long.
    pub fn text(&self, limit: usize) -> Result<Option<String>, Error> {
        self.ask(|arena, game| arena.text(game, limit))
    }

    /// The disjunctive sum.
    pub fn plus(&self, other: &Self) -> Result<Self, Error> {
        Self::make(|arena| {
            let g = self.game(arena)?;
            let h = other.game(arena)?;
            Ok(arena.add(g, h)?)
        })
    }

    /// The game with the players' roles swapped.
    pub fn negative(&self) -> Result<Self, Error> {
        Self::make(|arena| Ok(self.game(arena).and_then(|game| arena.negate(game))?))
    }

    /// How it compares with another value; `None` if they are confused.
    pub fn compare(&self, other: &Self) -> Result<Option<Ordering>, Error> {
        self.ask(|arena, game| other.game(arena).and_then(|other| arena.compare(game, other)))
    }

    /// Who wins it.
    pub fn outcome(&self) -> Result<Outcome, Error> {
        self.ask(Arena::outcome)
    }

    /// The number that play stops at if `player` starts.
    pub fn stop(&self, player: Player) -> Result<Rational, Error> {
        self.ask(|arena, game| Ok(arena.stops(game)?[player as usize].to_rational()))
    }

    /// Its mean value.
    pub fn mean(&self) -> Result<Rational, Error> {
        self.ask(|arena, game| Ok(arena.mean(game)?.to_rational()))
    }

    /// Its temperature. A number `m/2^k` in lowest terms has `-1/2^k`.
    pub fn temperature(&self) -> Result<Rational, Error> {
        self.ask(|arena, game| Ok(arena.temperature(game)?.to_rational()))
    }
}

impl FromStr for Value {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let library = &mut Library::default();
        let parsed = Expression::parse_value(text, Scope { variables: &[], library });
        let expression = parsed.map_err(|error| Error(error.to_string()))?;
        Self::make(|arena| expression.value(arena, library, &[]))
    }
}
