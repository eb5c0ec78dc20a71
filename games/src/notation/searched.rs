//! Sums from expressions, and comparisons that are settled without building either side.

use std::cmp::Ordering;

use super::{
    expression::{Answer, Expression, Scope},
    written::{Part, Summand, Written},
};
use crate::{
    Arena, Error, Fault, Game, Options, Outcome,
    solve::{Convention, Library, Sum, Term},
};

type Evaluated<T> = Result<T, Fault>;

/// The first attempt to build both sides' values gets this many steps. Most comparisons need no
/// more.
const FIRST_STEPS: u64 = 5_000;

/// Reads a sum that has no variables, for the solver to search.
pub fn read_sum(
    arena: &mut Arena,
    library: &mut Library,
    text: &str,
    convention: Convention,
) -> Evaluated<Sum> {
    let expression = Expression::parse_value(text, Scope { variables: &[], library });
    expression.map_err(|error| error.to_string())?.as_sum(arena, library, &[], convention)
}

impl Expression {
    /// Returns the sum that the expression spells out, for the solver to search.
    pub fn as_sum(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        parameters: &[i64],
        convention: Convention,
    ) -> Evaluated<Sum> {
        let written = self.as_written(arena, library, parameters)?;
        sum_of(arena, library, &written, convention)
    }

    /// Returns the [answer](Self::answer). A comparison of two games may be settled by searching
    /// their difference.
    ///
    /// Searching is far quicker on large positions and on sums of a few values with many options.
    /// Building the values is quicker on sums that stay simple. So the two take turns, with four
    /// times as many steps in each round. Each goes on from what the arena has kept.
    pub fn answer_or_search(&self, arena: &mut Arena, library: &mut Library) -> Evaluated<Answer> {
        if !self.is_comparison() {
            return self.answer(arena, library);
        }
        let mut steps = FIRST_STEPS;
        loop {
            if library.context(arena).has_room_for_values()
                && let Some(answer) = arena.within_steps(steps, |it| self.answer(it, library))?
            {
                return Ok(answer);
            }
            match arena.within_steps(4 * steps, |arena| self.holds_by_search(arena, library)) {
                Ok(Some(truth)) => return Ok(Answer::Truth(truth)),
                Ok(None) => steps = (4 * steps).min(u64::MAX / 4),
                Err(fault) if fault.engine_error() == Some(Error::OutOfTime) => return Err(fault),
                // Building the values has other limits, and reports its own error if it meets one.
                Err(_) => return self.answer(arena, library),
            }
        }
    }

    fn holds_by_search(&self, arena: &mut Arena, library: &mut Library) -> Evaluated<bool> {
        let written = self.as_written(arena, library, &[])?;
        let sum = sum_of(arena, library, &written, Convention::Normal)?;
        let order = match sum.outcome(&mut library.context(arena))? {
            Outcome::L => Some(Ordering::Greater),
            Outcome::R => Some(Ordering::Less),
            Outcome::P => Some(Ordering::Equal),
            Outcome::N => None,
        };
        Ok(written.relation.is_some_and(|relation| relation.holds(order)))
    }
}

fn sum_of(
    arena: &mut Arena,
    library: &mut Library,
    written: &Written,
    convention: Convention,
) -> Evaluated<Sum> {
    let mut reader = Reader { arena, library, forms: Vec::new(), values: Vec::new() };
    for form in &written.forms {
        let value = match convention {
            Convention::Normal => Some(reader.value_of_form(&form.options)?),
            Convention::Misere | Convention::Scoring => None,
        };
        let [left, right] = form.options.each_ref().map(|side| {
            side.iter().map(|option| reader.terms(option)).collect::<Evaluated<Vec<_>>>()
        });
        reader.forms.push(Term::form([left?, right?], value));
        reader.values.extend(value);
    }
    Ok(Sum::new(reader.terms(&written.parts)?, convention))
}

/// Converts the parts of a [`Written`] to the solver's terms.
struct Reader<'a> {
    arena: &'a mut Arena,
    library: &'a mut Library,
    /// The forms that have been converted so far.
    forms: Vec<Term>,
    /// The value of each of those forms. It stays empty unless play is normal.
    values: Vec<Game>,
}

impl Reader<'_> {
    fn terms(&mut self, parts: &[Part]) -> Evaluated<Vec<Term>> {
        let mut terms = Vec::new();
        for part in parts {
            let term = match &part.summand {
                Summand::Position { rules, text } => {
                    self.library.open(rules)?.position(text)?.term()
                }
                Summand::Value(game) => Term::value(self.arena, *game)?,
                Summand::Form(index) => self.forms[*index].clone(),
            };
            terms.push(if part.is_negated { term.negated() } else { term });
        }
        Ok(terms)
    }

    fn value_of_form(&mut self, options: &[Vec<Vec<Part>>; 2]) -> Evaluated<Game> {
        let [left, right] = options.each_ref().map(|side| {
            side.iter().map(|option| self.value_of_sum(option)).collect::<Evaluated<Options>>()
        });
        Ok(self.arena.game(&left?, &right?)?)
    }

    fn value_of_sum(&mut self, parts: &[Part]) -> Evaluated<Game> {
        let mut sum = Game::ZERO;
        for part in parts {
            let value = match &part.summand {
                Summand::Position { rules, text } => {
                    self.library.open(rules)?.value(self.arena, text)?
                }
                Summand::Value(game) => *game,
                Summand::Form(index) => self.values[*index],
            };
            sum = if part.is_negated {
                self.arena.subtract(sum, value)?
            } else {
                self.arena.add(sum, value)?
            };
        }
        Ok(sum)
    }
}
