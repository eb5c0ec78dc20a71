//! The facts about a value. The value columns, `eval` and expressions all take them from [`FACTS`],
//! so a new one needs only an entry there.

use std::borrow::Cow;

use crate::{
    Arena, Dyadic, Error, Game, Id,
    Player::{self, Left, Right},
    Report, Result,
};

/// The exact result of a fact for one value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Datum {
    /// The fact is not defined for this value.
    Null,
    Boolean(bool),
    Integer(i64),
    Number(Dyadic),
    Game(Game),
    Id(Id),
    Ids(Vec<Id>),
    Text(Cow<'static, str>),
    Bytes(Vec<u8>),
}

type Function<T> = fn(&mut Arena, Game) -> Result<T>;

/// A fact's type, with the function that finds it. `None` is [`Datum::Null`].
#[derive(Clone, Copy, Debug)]
pub enum Compute {
    Boolean(Function<bool>),
    Integer(Function<Option<i64>>),
    Number(Function<Dyadic>),
    Game(Function<Option<Game>>),
    Id(Function<Id>),
    Ids(Function<Vec<Id>>),
    Text(Function<Cow<'static, str>>),
    Bytes(Function<Vec<u8>>),
}

#[derive(Debug)]
pub struct Fact {
    pub name: &'static str,
    pub compute: Compute,
    /// Whether tables have it without asking.
    pub is_default: bool,
    /// This is raised when a correction changes its answers, so that they are computed again.
    pub revision: u32,
    /// The last revision that changed an answer for a value born by day four. A step that has only
    /// such values uses this in place of `revision`, since those steps are costly to run again.
    pub revision_to_day_four: u32,
    /// Says whether it is the same for all the forms that `BornBy` merges when it only counts them.
    pub survives_merging: bool,
    /// A row typically takes this many bytes for it, once compressed.
    pub bytes: f64,
    /// For a column that grows with the form, its compressed bytes for each byte of a large one.
    pub share_of_form: f64,
}

impl Fact {
    pub fn find(name: &str) -> Option<&'static Self> {
        FACTS.iter().find(|fact| fact.name == name)
    }

    pub fn holds_games(&self) -> bool {
        matches!(self.compute, Compute::Game(_))
    }

    #[inline]
    pub fn of(&self, arena: &mut Arena, game: Game) -> Result<Datum> {
        Ok(match self.compute {
            Compute::Boolean(find) => Datum::Boolean(find(arena, game)?),
            Compute::Integer(find) => find(arena, game)?.map_or(Datum::Null, Datum::Integer),
            Compute::Number(find) => Datum::Number(find(arena, game)?),
            Compute::Game(find) => find(arena, game)?.map_or(Datum::Null, Datum::Game),
            Compute::Id(find) => Datum::Id(find(arena, game)?),
            Compute::Ids(find) => Datum::Ids(find(arena, game)?),
            Compute::Text(find) => Datum::Text(find(arena, game)?),
            Compute::Bytes(find) => Datum::Bytes(find(arena, game)?),
        })
    }

    const fn by_default(self) -> Self {
        Self { is_default: true, ..self }
    }

    /// Marks a fact that [survives merging](Self::survives_merging).
    const fn merged(self) -> Self {
        Self { survives_merging: true, ..self }
    }

    /// Marks a correction that concerns only values born after day four.
    const fn revised_past_day_four(self, revision: u32) -> Self {
        Self { revision, ..self }
    }

    /// Marks a column whose size [grows with the form](Self::share_of_form).
    const fn growing(self, share_of_form: f64) -> Self {
        Self { share_of_form, ..self }
    }

    const fn bytes(self, bytes: f64) -> Self {
        Self { bytes, ..self }
    }
}

const fn fact(name: &'static str, compute: Compute) -> Fact {
    Fact {
        name,
        compute,
        is_default: false,
        revision: 1,
        revision_to_day_four: 1,
        survives_merging: false,
        bytes: 0.3,
        share_of_form: 0.0,
    }
}

use Compute::{Boolean, Bytes, Ids, Integer, Number, Text};

pub static FACTS: &[Fact] = &[
    fact("id", Compute::Id(Arena::id)).by_default().bytes(16.0),
    fact("value", Compute::Game(|_, g| Ok(Some(g)))).by_default().bytes(12.0).growing(0.38),
    fact("form", Bytes(form)).by_default().bytes(20.0).growing(0.56),
    fact("birthday", Integer(|a, g| integer(a.birthday(g)?))).by_default().merged(),
    fact("left_options", Integer(|a, g| integer(a.option_count(g, Left)?))).by_default().merged(),
    fact("right_options", Integer(|a, g| integer(a.option_count(g, Right)?))).by_default().merged(),
    fact("outcome", Text(|a, g| Ok(a.outcome(g)?.letter().into()))).by_default().merged(),
    fact("left_stop", Number(|a, g| Ok(a.stops(g)?[0]))).by_default().merged(),
    fact("right_stop", Number(|a, g| Ok(a.stops(g)?[1]))).by_default().merged(),
    fact("mean", Number(Arena::mean)).by_default().merged(),
    fact("temperature", Number(Arena::temperature)).by_default().merged(),
    fact("is_number", Boolean(|a, g| Ok(a.is_number(g)))).by_default().merged(),
    fact("is_all_small", Boolean(Arena::is_all_small)).by_default().merged(),
    fact("is_nimber", Boolean(|a, g| Ok(a.is_nimber(g)))),
    fact("grundy", Integer(|a, g| Ok(grundy(a, g)))),
    fact("followers", Integer(followers)).bytes(1.0).revised_past_day_four(2),
    fact("stop_count", Integer(stop_count)).bytes(2.0).revised_past_day_four(2),
    fact("is_bent", Boolean(Arena::is_bent)).merged(),
    fact("negative_id", Compute::Id(|a, g| a.negate(g).and_then(|g| a.id(g)))).bytes(16.0),
    fact("left_option_ids", Ids(|a, g| option_ids(a, g, Left))).bytes(4.0).growing(0.08),
    fact("right_option_ids", Ids(|a, g| option_ids(a, g, Right))).bytes(4.0).growing(0.08),
    fact("atomic_weight", Compute::Game(atomic_weight)),
    fact("reduced", Compute::Game(|a, g| a.reduced(g).map(Some))).bytes(1.0),
    fact("ups_below", Integer(|a, g| a.ups_bound(g, Left))),
    fact("ups_above", Integer(|a, g| a.ups_bound(g, Right))),
    fact("thermograph", Text(thermograph)).merged().bytes(1.0),
    fact("feet_mover", Text(|a, g| Ok(a.report(g, Report::Mover)?.into()))),
    fact("feet_weight", Text(|a, g| Ok(a.report(g, Report::Weight)?.into()))).bytes(3.0),
    fact("feet_menu", Text(|a, g| Ok(a.report(g, Report::Menu)?.into()))).bytes(3.0),
    fact("feet_chooser", Text(|a, g| Ok(a.report(g, Report::Chooser)?.into()))).bytes(3.0),
    fact("feet_tree", Text(|a, g| Ok(a.report(g, Report::Tree)?.into()))).bytes(3.0),
];

fn integer(number: impl TryInto<i64>) -> Result<Option<i64>> {
    number.try_into().map(Some).map_err(|_| Error::Overflow)
}

fn grundy(arena: &Arena, game: Game) -> Option<i64> {
    let leaf = arena.as_leaf(game)?;
    arena.is_nimber(game).then_some(leaf.nimber.into())
}

fn followers(arena: &mut Arena, game: Game) -> Result<Option<i64>> {
    arena.followers(game)?.try_into().map(Some).map_err(|_| Error::TooManyFollowers)
}

fn stop_count(arena: &mut Arena, game: Game) -> Result<Option<i64>> {
    arena.stop_count(game)?.try_into().map(Some).map_err(|_| Error::TooManyStops)
}

fn form(arena: &mut Arena, game: Game) -> Result<Vec<u8>> {
    let mut form = Vec::with_capacity(256);
    arena.write_form(game, &mut form)?;
    Ok(form)
}

fn option_ids(arena: &mut Arena, game: Game, player: Player) -> Result<Vec<Id>> {
    Ok(arena.options_with_ids(game, player)?.into_iter().map(|(id, _)| id).collect())
}

fn atomic_weight(arena: &mut Arena, game: Game) -> Result<Option<Game>> {
    arena.is_all_small(game)?.then(|| arena.atomic_weight(game)).transpose()
}

/// `[[height, left wall, right wall], ...]` in exact decimals.
fn thermograph(arena: &mut Arena, game: Game) -> Result<Cow<'static, str>> {
    let levels = arena.thermograph(game)?.into_iter();
    let levels = levels
        .map(|level| [level.height, level.left, level.right].map(Dyadic::to_decimal).join(", "));
    Ok(format!("[[{}]]", Vec::from_iter(levels).join("], [")).into())
}
