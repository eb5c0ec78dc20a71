//! The key `for`: named parameters, and the tuples of whole numbers that they take.

use anyhow::Result;
use gamesweep_games::{
    Arena,
    notation::{Expression, Type, Variable},
    solve::Library,
};
use gamesweep_schemas::grouped;

use crate::{file::document::Item, table::check_column_name};

/// The most rows that a family may have. Each is written out and checked before any work.
pub(super) const MOST_MEMBERS: u64 = 10_000_000;
const MOST_PARAMETERS: usize = 16;
/// The memory in which a bound or a count of repeats is worked out.
pub(super) const ARITHMETIC_BUDGET: usize = 16 << 20;

pub(super) struct Parameter<'a> {
    pub item: Item<'a>,
    values: Values<'a>,
}

enum Values<'a> {
    Listed(Vec<Bound<'a>>),
    Range { from: Bound<'a>, to: Bound<'a>, step: Option<Bound<'a>> },
}

/// A whole number, which may depend on the parameters before it.
struct Bound<'a> {
    item: Item<'a>,
    expression: Box<Expression>,
}

pub(super) fn variables<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<Variable<'a>> {
    names.into_iter().map(|name| Variable { name, kind: Type::Number }).collect()
}

/// The start of a message about one tuple, as in `with a = 3, b = 2: `.
pub(super) fn with_tuple(parameters: &[Parameter], tuple: &[i64]) -> String {
    let pairs = parameters.iter().zip(tuple);
    let pairs = Vec::from_iter(pairs.map(|(it, number)| format!("{} = {number}", it.item.key)));
    if pairs.is_empty() { String::new() } else { format!("with {}: ", pairs.join(", ")) }
}

impl<'a> Parameter<'a> {
    pub fn parse_all(items: &[Item<'a>], library: &mut Library) -> Result<Vec<Self>> {
        if let Some(item) = items.get(MOST_PARAMETERS) {
            return Err(item.key_error(format!("`for` takes at most {MOST_PARAMETERS} parameters")));
        }
        let mut parameters = Vec::new();
        for (place, &item) in items.iter().enumerate() {
            let earlier = Vec::from_iter(items[..place].iter().map(|item| item.key));
            check_column_name(item.key, &earlier).map_err(|cause| item.key_error(cause))?;
            let values = Values::parse(item, &variables(earlier), library)?;
            parameters.push(Self { item, values });
        }
        Ok(parameters)
    }

    /// Whether its values depend on the parameter at this place.
    pub fn uses(&self, place: usize) -> bool {
        let uses = |bound: &Bound| bound.expression.uses(place);
        match &self.values {
            Values::Listed(members) => members.iter().any(uses),
            Values::Range { from, to, step } => [from, to].into_iter().chain(step).any(uses),
        }
    }
}

impl<'a> Values<'a> {
    fn parse(item: Item<'a>, earlier: &[Variable], library: &mut Library) -> Result<Self> {
        let mut bound = |item: Item<'a>| {
            let wanted = "takes whole numbers, or arithmetic in quotes such as \"a - 1\"";
            let text = item.entry().map_err(|_| item.error(format!("`{}` {wanted}", item.key)))?;
            match Expression::parse_number(&text, earlier, library) {
                Ok(expression) => Ok(Bound { item, expression: Box::new(expression) }),
                Err(error) => Err(item.error(format!(
                    "{error}. Only the parameters before this one may be used here"
                ))),
            }
        };
        let Some((from, to)) = item.range(&["step"])? else {
            return Ok(Self::Listed(item.list().into_iter().map(bound).collect::<Result<_>>()?));
        };
        Ok(Self::Range {
            from: bound(from)?,
            to: bound(to)?,
            step: item.keys()?.get("step").map(bound).transpose()?,
        })
    }
}

/// Goes through the tuples in order, the last parameter moving fastest.
pub(super) struct Walk<'a> {
    parameters: &'a [Parameter<'a>],
    arena: Arena,
    library: Library,
    tuple: Vec<i64>,
    /// How many tuples have been met, including those that stayed unfinished because a later
    /// parameter had no value.
    tried: u64,
    /// The length of the longest tuple that has been met.
    deepest: usize,
}

impl<'a> Walk<'a> {
    /// Calls `visit` with each tuple. There must be some, and not too many.
    pub fn each(
        parameters: &'a [Parameter<'a>],
        library: Library,
        mut visit: impl FnMut(&[i64]) -> Result<()>,
    ) -> Result<()> {
        let arena = Arena::with_budget(ARITHMETIC_BUDGET);
        let mut walk = Self { parameters, arena, library, tuple: Vec::new(), tried: 0, deepest: 0 };
        walk.extend(&mut visit)?;
        match parameters.get(walk.deepest) {
            Some(Parameter { item, .. }) => Err(item.error(format!(
                "`{}` takes no value: a list needs a member, and `from` must be at most `to`",
                item.key
            ))),
            None => Ok(()),
        }
    }

    fn extend(&mut self, visit: &mut dyn FnMut(&[i64]) -> Result<()>) -> Result<()> {
        self.deepest = self.deepest.max(self.tuple.len());
        let Some(parameter) = self.parameters.get(self.tuple.len()) else {
            self.tried += 1;
            return visit(&self.tuple);
        };
        let tried = self.tried;
        for number in self.numbers(&parameter.values)? {
            self.tuple.push(number);
            self.extend(visit)?;
            self.tuple.pop();
            if self.tried > MOST_MEMBERS {
                let most = grouped(MOST_MEMBERS);
                let cause = format!("a family has at most {most} rows: narrow its parameters");
                return Err(parameter.item.error(cause));
            }
        }
        self.tried = self.tried.max(tried + 1);
        Ok(())
    }

    fn numbers(&mut self, values: &Values) -> Result<Box<dyn Iterator<Item = i64>>> {
        match values {
            Values::Listed(members) => {
                let numbers = members.iter().map(|member| self.number(member));
                let mut numbers = numbers.collect::<Result<Vec<_>>>()?;
                numbers.sort_unstable();
                numbers.dedup();
                Ok(Box::new(numbers.into_iter()))
            }
            Values::Range { from, to, step } => {
                let range = self.number(from)?..=self.number(to)?;
                let Some(step) = step else { return Ok(Box::new(range)) };
                match usize::try_from(self.number(step)?) {
                    Ok(stride @ 1..) => Ok(Box::new(range.step_by(stride))),
                    _ => Err(self.error(step, "`step` must be at least 1")),
                }
            }
        }
    }

    fn number(&mut self, bound: &Bound) -> Result<i64> {
        let Self { arena, library, tuple, .. } = self;
        let found = arena.with_room(|arena| bound.expression.number_at(arena, library, tuple));
        let number =
            found.map_err(|fault| self.error(bound, &fault.in_fixed_memory().to_string()))?;
        number.as_integer().ok_or_else(|| {
            self.error(bound, &format!("{number} is no whole number; `floor` rounds down"))
        })
    }

    fn error(&self, bound: &Bound, cause: &str) -> anyhow::Error {
        bound.item.error(with_tuple(self.parameters, &self.tuple) + cause)
    }
}
