//! Operations on games. Those that SQL shares take and give whole batches.

use gamesweep::for_python::{LONGEST_TEXT, Solution, excerpt};
use gamesweep_games::{
    Arena, Fault, Player,
    notation::{self, Expression, Scope},
    solve::{Library, Wanted},
    watch,
};
use pyo3::{prelude::*, pybacked::PyBackedBytes};

use crate::engine::{compute, compute_once, each, each_game, form_of, read_all};

type Form = Vec<u8>;
type Forms = Vec<PyBackedBytes>;

#[pyfunction]
pub fn parse(py: Python<'_>, texts: Vec<String>) -> PyResult<Vec<Form>> {
    each(py, &texts, |arena, library, text| {
        evaluate(arena, library, text).map_err(|fault| fault.at(|| excerpt(text)))
    })
}

fn evaluate(arena: &mut Arena, library: &mut Library, text: &str) -> Result<Form, Fault> {
    let expression = Expression::parse_value(text, Scope { variables: &[], library })
        .map_err(|error| error.to_string())?;
    let game = expression.value(arena, library, &[])?;
    form_of(arena, game)
}

#[pyfunction]
pub fn canonical(py: Python<'_>, forms: Forms) -> PyResult<Vec<Form>> {
    each_game(py, &forms, form_of)
}

#[pyfunction]
pub fn from_options(py: Python<'_>, left: Forms, right: Forms) -> PyResult<Form> {
    compute(py, |arena, _| {
        let left = read_all(arena, &left)?;
        let right = read_all(arena, &right)?;
        let game = arena.game(&left, &right)?;
        form_of(arena, game)
    })
}

#[pyfunction]
pub fn add(py: Python<'_>, first: Forms, second: Forms) -> PyResult<Vec<Form>> {
    compute(py, |arena, _| {
        let pairs = read_all(arena, &first)?.into_iter().zip(read_all(arena, &second)?);
        let sums = pairs.map(|(g, h)| {
            watch::check()?;
            let sum = arena.add(g, h)?;
            form_of(arena, sum)
        });
        sums.collect()
    })
}

#[pyfunction]
pub fn negate(py: Python<'_>, forms: Forms) -> PyResult<Vec<Form>> {
    each_game(py, &forms, |arena, game| {
        let negative = arena.negate(game)?;
        form_of(arena, negative)
    })
}

#[pyfunction]
pub fn at_most(py: Python<'_>, first: Forms, second: Forms) -> PyResult<Vec<bool>> {
    // Only one side is put in canonical form: the first if it is constant, and else the second.
    // The question is then whether `player` likes the other side at least as much as that one.
    let is_first_constant = first.windows(2).all(|pair| pair[0] == pair[1]);
    let (values, forms, player) = if is_first_constant {
        (&first, &second, Player::Left)
    } else {
        (&second, &first, Player::Right)
    };
    compute(py, |arena, _| {
        let pairs = read_all(arena, values)?.into_iter().zip(forms);
        let answers = pairs.map(|(value, form)| {
            watch::check()?;
            Ok(arena.foreign_form_favours(player, form, value)?)
        });
        answers.collect()
    })
}

/// Returns the options of each game on the given side, in the order of their ids.
#[pyfunction]
pub fn options(py: Python<'_>, forms: Forms, sides: Vec<String>) -> PyResult<Vec<Vec<Form>>> {
    each(py, &Vec::from_iter(forms.iter().zip(sides)), |arena, _, (form, side)| {
        let player = match side.to_lowercase().as_str() {
            "left" => Player::Left,
            "right" => Player::Right,
            _ => return Err(notation::unknown("side", side, &["left", "right"]).into()),
        };
        let game = arena.read_foreign_form(form)?;
        let options = arena.options_with_ids(game, player)?;
        options.into_iter().map(|(_, option)| form_of(arena, option)).collect()
    })
}

#[pyfunction]
pub fn text(py: Python<'_>, forms: Forms) -> PyResult<Vec<String>> {
    each_game(py, &forms, |arena, game| {
        let too_long = || format!("a game's text has more than {LONGEST_TEXT} characters");
        Ok(arena.text(game, LONGEST_TEXT)?.ok_or_else(too_long)?)
    })
}

#[pyfunction]
pub fn typeset(text: &str) -> Option<String> {
    notation::typeset(text)
}

/// The fields of Python's `Solution`.
#[derive(IntoPyObject)]
pub struct Fields {
    outcome: Option<&'static str>,
    left_score: Option<i64>,
    right_score: Option<i64>,
    left_move: Option<String>,
    right_move: Option<String>,
    grundy: Option<u32>,
    genus: Option<String>,
}

#[pyfunction]
pub fn solve(
    py: Python<'_>,
    text: &str,
    misere: bool,
    grundy: bool,
    genus: bool,
    scoring: bool,
) -> PyResult<Fields> {
    let convention = Solution::convention(misere, scoring);
    let wanted = Wanted { outcome: true, moves: true, grundy, genus };
    let Solution { outcome, scores, left_move, right_move, grundy, genus } =
        compute_once(py, |arena, library| {
            Solution::find(arena, library, text, convention, wanted)
                .map_err(|fault| fault.at(|| excerpt(text)))
        })?;
    let [left_score, right_score] = scores.map_or([None; 2], |scores| scores.map(Some));
    Ok(Fields { outcome, left_score, right_score, left_move, right_move, grundy, genus })
}
