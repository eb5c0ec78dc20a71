//! The functions of the expression language. Every [fact](crate::values::facts) is one too.

use super::number::Number;
use crate::{Arena, Error, Game, Player, Result};

pub(super) type Operator = fn(&mut Arena, &[Game]) -> Result<Game>;
pub(super) type Arithmetic = fn(Number, Number) -> Result<Number>;

pub(super) enum Apply {
    /// It takes games and gives a game.
    Operator(Operator),
    /// It takes one or two numbers and gives a number.
    Arithmetic(Arithmetic),
}

pub(super) struct Function {
    pub name: &'static str,
    pub parameters: &'static [&'static str],
    pub apply: Apply,
}

type Names = &'static [&'static str];

const fn operator(name: &'static str, parameters: Names, apply: Operator) -> Function {
    Function { name, parameters, apply: Apply::Operator(apply) }
}

const fn arithmetic(name: &'static str, parameters: Names, apply: Arithmetic) -> Function {
    Function { name, parameters, apply: Apply::Arithmetic(apply) }
}

pub(super) static FUNCTIONS: &[Function] = &[
    operator("tiny", &["g"], tiny),
    operator("miny", &["g"], miny),
    operator("cool", &["g", "t"], |arena, x| arena.cool(x[0], x[1])),
    operator("heat", &["g", "t"], |arena, x| arena.heat(x[0], x[1])),
    operator("overheat", &["g", "s", "t"], |arena, x| arena.overheat(x[0], x[1], x[2])),
    // This hides the fact of the same name, which would be NULL without saying why.
    operator("atomic_weight", &["g"], |arena, x| arena.atomic_weight(x[0])),
    operator("ordinal_sum", &["g", "h"], |arena, x| arena.ordinal_sum(x[0], x[1])),
    operator("norton", &["g", "unit"], |arena, x| arena.norton(x[0], x[1])),
    arithmetic("floor", &["x"], |x, _| Ok(x.floor())),
    arithmetic("ceil", &["x"], |x, _| x.negative()?.floor().negative()),
    arithmetic("abs", &["x"], |x, _| Ok(x.max(x.negative()?))),
    arithmetic("min", &["x", "y"], |x, y| Ok(x.min(y))),
    arithmetic("max", &["x", "y"], |x, y| Ok(x.max(y))),
    arithmetic("power", &["x", "n"], Number::power),
];

/// The functions that give a set of values, and whose incentives those are.
pub(super) static INCENTIVES: &[(&str, &[Player])] = &[
    ("incentives", &Player::BOTH),
    ("left_incentives", &[Player::Left]),
    ("right_incentives", &[Player::Right]),
];

/// `{0 || 0 | -g}`.
pub(super) fn tiny(arena: &mut Arena, g: &[Game]) -> Result<Game> {
    let threat = arena.negate(g[0])?;
    let reply = arena.game(&[Game::ZERO], &[threat])?;
    arena.game(&[Game::ZERO], &[reply])
}

/// `{g | 0 || 0}`.
pub(super) fn miny(arena: &mut Arena, g: &[Game]) -> Result<Game> {
    let negative = tiny(arena, g)?;
    arena.negate(negative)
}

/// Adds the two pieces of a literal such as `2Tiny(2)`.
pub(super) fn add_pieces(arena: &mut Arena, pieces: &[Game]) -> Result<Game> {
    arena.add(pieces[0], pieces[1])
}

/// Returns `*n`.
pub(super) fn nimber(arena: &mut Arena, n: &[Game]) -> Result<Game> {
    let n = arena.as_integer(n[0]).filter(|&n| n >= 0).ok_or(Error::NoSuchNimber)?;
    arena.nimber(n.try_into().map_err(|_| Error::Overflow)?)
}
