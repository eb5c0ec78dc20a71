//! Arithmetic and comparisons on any numbers, as Lua 5.4 defines them. Compiled code does the usual
//! cases of integers itself.

use std::cmp::Ordering;

use super::{
    Operands, Runtime, Value,
    value::{TWO_TO_THE_63, float_as_integer},
};
use crate::compiler::types::Tag;

/// Applies one function to two integers, and another to any other two numbers.
#[inline]
fn by_kind(
    [a, b, ..]: Operands,
    on_integers: impl FnOnce(i64, i64) -> Option<i64>,
    on_floats: impl FnOnce(f64, f64) -> f64,
) -> Option<Value> {
    match a.as_integer().zip(b.as_integer()) {
        Some((a, b)) => on_integers(a, b).map(Value::integer),
        None => Some(Value::float(on_floats(a.as_float()?, b.as_float()?))),
    }
}

pub fn add(_: &mut Runtime, operands: Operands) -> Option<Value> {
    by_kind(operands, |a, b| Some(a.wrapping_add(b)), |a, b| a + b)
}

pub fn subtract(_: &mut Runtime, operands: Operands) -> Option<Value> {
    by_kind(operands, |a, b| Some(a.wrapping_sub(b)), |a, b| a - b)
}

pub fn multiply(_: &mut Runtime, operands: Operands) -> Option<Value> {
    by_kind(operands, |a, b| Some(a.wrapping_mul(b)), |a, b| a * b)
}

pub fn divide(_: &mut Runtime, [a, b, ..]: Operands) -> Option<Value> {
    Some(Value::float(a.as_float()? / b.as_float()?))
}

pub fn power(_: &mut Runtime, [a, b, ..]: Operands) -> Option<Value> {
    let base = a.as_float()?;
    let exponent = b.as_float()?;
    Some(Value::float(if exponent == 2.0 { base * base } else { base.powf(exponent) }))
}

/// The remainder that has the sign of `a`.
fn remainder(a: i64, b: i64) -> Option<i64> {
    (b != 0).then(|| a.wrapping_rem(b))
}

pub fn floor_divide(_: &mut Runtime, operands: Operands) -> Option<Value> {
    let on_integers = |a: i64, b: i64| {
        let is_rounded_up = remainder(a, b)? != 0 && (a < 0) != (b < 0);
        Some(a.wrapping_div(b) - i64::from(is_rounded_up))
    };
    by_kind(operands, on_integers, |a, b| (a / b).floor())
}

/// The remainder that has the sign of the divisor.
pub fn modulo(_: &mut Runtime, operands: Operands) -> Option<Value> {
    let on_integers = |a, b: i64| {
        let rest = remainder(a, b)?;
        Some(if rest != 0 && (rest < 0) != (b < 0) { rest + b } else { rest })
    };
    by_kind(operands, on_integers, |a, b| {
        let rest = a % b;
        if (rest > 0.0 && b < 0.0) || (rest < 0.0 && b > 0.0) { rest + b } else { rest }
    })
}

pub fn fmod(_: &mut Runtime, operands: Operands) -> Option<Value> {
    by_kind(operands, remainder, |a, b| a % b)
}

pub fn negate(_: &mut Runtime, [a, ..]: Operands) -> Option<Value> {
    by_kind([a; 4], |a, _| Some(a.wrapping_neg()), |a, _| -a)
}

pub fn abs(_: &mut Runtime, [a, ..]: Operands) -> Option<Value> {
    by_kind([a; 4], |a, _| Some(a.wrapping_abs()), |a, _| a.abs())
}

/// The integer that a number equals.
pub fn whole(_: &mut Runtime, [a, ..]: Operands) -> Option<Value> {
    a.as_whole().map(Value::integer)
}

/// A shift to the left, which goes to the right if its count is negative.
fn shifted(number: i64, count: i64) -> i64 {
    let places = count.unsigned_abs().min(64) as u32;
    let bits = number as u64;
    (if count < 0 { bits.unbounded_shr(places) } else { bits.unbounded_shl(places) }) as i64
}

pub fn shift_left(_: &mut Runtime, [a, b, ..]: Operands) -> Option<Value> {
    Some(Value::integer(shifted(a.as_whole()?, b.as_whole()?)))
}

pub fn shift_right(_: &mut Runtime, [a, b, ..]: Operands) -> Option<Value> {
    Some(Value::integer(shifted(a.as_whole()?, b.as_whole()?.wrapping_neg())))
}

fn rounded(number: Value, round: fn(f64) -> f64) -> Option<Value> {
    number.as_integer().or_else(|| float_as_integer(round(number.as_float()?))).map(Value::integer)
}

pub fn floor(_: &mut Runtime, [a, ..]: Operands) -> Option<Value> {
    rounded(a, f64::floor)
}

pub fn ceil(_: &mut Runtime, [a, ..]: Operands) -> Option<Value> {
    rounded(a, f64::ceil)
}

pub fn sqrt(_: &mut Runtime, [a, ..]: Operands) -> Option<Value> {
    Some(Value::float(a.as_float()?.sqrt()))
}

pub fn log(_: &mut Runtime, [a, base, ..]: Operands) -> Option<Value> {
    let number = a.as_float()?;
    if base.is_nil() {
        return Some(Value::float(number.ln()));
    }
    Some(Value::float(match base.as_float()? {
        2.0 => number.log2(),
        10.0 => number.log10(),
        base => number.ln() / base.ln(),
    }))
}

pub fn to_integer(_: &mut Runtime, [a, ..]: Operands) -> Option<Value> {
    a.as_float().map(|_| a.as_whole().map_or(Value::NIL, Value::integer))
}

pub fn unsigned_less(_: &mut Runtime, [a, b, ..]: Operands) -> Option<Value> {
    Some(Value::boolean((a.as_whole()? as u64) < b.as_whole()? as u64))
}

/// Compares an integer with a float exactly, which converting either would not.
fn compare_mixed(integer: i64, float: f64) -> Option<Ordering> {
    if !(-TWO_TO_THE_63..TWO_TO_THE_63).contains(&float) {
        return 0.0.partial_cmp(&float);
    }
    let below = float.floor();
    Some(integer.cmp(&(below as i64)).then(below.partial_cmp(&float)?))
}

/// The order of two numbers. It is `None` if one is not a number, and `Some(None)` if one is NaN.
pub(super) fn compare_numbers(a: Value, b: Value) -> Option<Option<Ordering>> {
    Some(match (a.as_integer(), b.as_integer()) {
        (Some(a), Some(b)) => Some(a.cmp(&b)),
        (Some(a), None) => compare_mixed(a, b.as_float()?),
        (None, Some(b)) => compare_mixed(b, a.as_float()?).map(Ordering::reverse),
        (None, None) => a.as_float()?.partial_cmp(&b.as_float()?),
    })
}

fn compare(runtime: &Runtime, a: Value, b: Value) -> Option<Option<Ordering>> {
    let strings = &runtime.constants.strings;
    match strings.text(a).zip(strings.text(b)) {
        Some((a, b)) => Some(Some(a.cmp(b))),
        None => compare_numbers(a, b),
    }
}

pub fn equal(_: &mut Runtime, [a, b, ..]: Operands) -> Option<Value> {
    Some(Value::boolean(
        compare_numbers(a, b).map_or(a == b, |order| order == Some(Ordering::Equal)),
    ))
}

pub fn less(runtime: &mut Runtime, [a, b, ..]: Operands) -> Option<Value> {
    Some(Value::boolean(compare(runtime, a, b)?.is_some_and(Ordering::is_lt)))
}

pub fn at_most(runtime: &mut Runtime, [a, b, ..]: Operands) -> Option<Value> {
    Some(Value::boolean(compare(runtime, a, b)?.is_some_and(Ordering::is_le)))
}

/// Of two equal numbers, `math.min` and `math.max` keep the first.
pub fn min(_: &mut Runtime, [a, b, ..]: Operands) -> Option<Value> {
    Some(if compare_numbers(b, a)? == Some(Ordering::Less) { b } else { a })
}

pub fn max(_: &mut Runtime, [a, b, ..]: Operands) -> Option<Value> {
    Some(if compare_numbers(a, b)? == Some(Ordering::Less) { b } else { a })
}

/// The last integer that a `for` over integers may reach, given its limit and its step.
pub fn last_count(_: &mut Runtime, [limit, step, ..]: Operands) -> Option<Value> {
    let is_rising = step.as_integer()? > 0;
    rounded(limit, if is_rising { f64::floor } else { f64::ceil }).or_else(|| {
        let limit = limit.as_float()?;
        let is_endless = if is_rising { limit > 0.0 } else { limit < 0.0 };
        is_endless.then(|| Value::integer(limit as i64))
    })
}

/// The first value of a numeric `for`. It counts in floats unless its start and step are both integers.
pub fn first_count(_: &mut Runtime, operands: Operands) -> Option<Value> {
    let [start, limit, step, _] = operands;
    let first = start.as_float()?;
    let last = limit.as_float()?;
    let stride = step.as_float()?;
    if first.is_nan() || last.is_nan() || stride.is_nan() || stride == 0.0 {
        return None;
    }
    Some(if start.tag == Tag::Integer && step.tag == Tag::Integer {
        start
    } else {
        Value::float(first)
    })
}

/// Whether the variable of a numeric `for` is still within its limit.
pub fn is_within(_: &mut Runtime, operands: Operands) -> Option<Value> {
    let [count, limit, step, _] = operands;
    let limit = if count.tag == Tag::Float { Value::float(limit.as_float()?) } else { limit };
    let beyond = if step.as_float()? > 0.0 { Ordering::Greater } else { Ordering::Less };
    Some(Value::boolean(compare_numbers(count, limit)?.is_some_and(|order| order != beyond)))
}

pub fn next_count(_: &mut Runtime, operands: Operands) -> Option<Value> {
    by_kind(operands, i64::checked_add, |count, step| count + step)
}
