//! The facts about a value: exact for `Value`, and as the tables hold them for SQL.

use gamesweep::for_python::draw;
use gamesweep_games::{
    Dyadic, Fault,
    values::facts::{Datum, FACTS, Fact},
};
use pyo3::{IntoPyObjectExt, prelude::*, pybacked::PyBackedBytes, sync::PyOnceLock, types::PyType};

use crate::{
    BadInput,
    engine::{compute, each_game, form_of},
};

#[pyfunction]
pub fn fact_names() -> Vec<&'static str> {
    FACTS.iter().map(|fact| fact.name).collect()
}

fn find(name: &str) -> PyResult<&'static Fact> {
    Fact::find(name).ok_or_else(|| BadInput::new_err(format!("there is no fact `{name}`")))
}

/// Returns one fact about a game. A dyadic number becomes a `Fraction`, an id becomes a `UUID`, and
/// a game becomes its form.
#[pyfunction]
pub fn fact<'py>(py: Python<'py>, name: &str, form: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    let fact = find(name)?;
    let datum = compute(py, |arena, _| {
        let game = arena.read_foreign_form(form)?;
        Ok(match fact.of(arena, game)? {
            Datum::Game(game) => Datum::Bytes(form_of(arena, game)?),
            datum => datum,
        })
    })?;
    match datum {
        Datum::Null => Ok(py.None().into_bound(py)),
        Datum::Boolean(truth) => truth.into_bound_py_any(py),
        Datum::Integer(number) => number.into_bound_py_any(py),
        Datum::Number(number) => fraction(py, number),
        Datum::Id(id) => uuid(py, id),
        Datum::Ids(ids) => {
            let ids = ids.into_iter().map(|id| uuid(py, id));
            ids.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Datum::Text(text) => text.into_bound_py_any(py),
        Datum::Bytes(bytes) => bytes.into_bound_py_any(py),
        Datum::Game(_) => unreachable!("a game has become its form"),
    }
}

fn fraction(py: Python<'_>, number: Dyadic) -> PyResult<Bound<'_, PyAny>> {
    static FRACTION: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let (numerator, exponent) = number.parts();
    FRACTION.import(py, "fractions", "Fraction")?.call1((numerator, 1u128 << exponent))
}

fn uuid(py: Python<'_>, id: u128) -> PyResult<Bound<'_, PyAny>> {
    static UUID: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    UUID.import(py, "uuid", "UUID")?.call1((format!("{id:032x}"),))
}

#[derive(IntoPyObject)]
pub enum Cell {
    Double(f64),
    Id([u8; 16]),
    Text(String),
}

/// A fact that is a number, an id or a text, for each game of a batch.
#[pyfunction]
pub fn column(py: Python<'_>, name: &str, forms: Vec<PyBackedBytes>) -> PyResult<Vec<Cell>> {
    let fact = find(name)?;
    each_game(py, &forms, |arena, game| match fact.of(arena, game)? {
        Datum::Number(number) => {
            let inexact = || format!("the {name} is {number}, which no double equals");
            Ok(Cell::Double(number.to_f64().ok_or_else(inexact)?))
        }
        Datum::Id(id) => Ok(Cell::Id(id.to_be_bytes())),
        Datum::Text(text) => Ok(Cell::Text(text.into_owned())),
        _ => Err(Fault::from(format!("`{name}` has no function in SQL"))),
    })
}

/// Returns a thermograph as a list and as SVG. For each corner, the list has its height and the
/// places of the left and right walls at that height.
#[pyfunction]
pub fn thermograph<'py>(
    py: Python<'py>,
    form: &[u8],
) -> PyResult<(Vec<[Bound<'py, PyAny>; 3]>, String)> {
    let (levels, svg) = compute(py, |arena, _| {
        let game = arena.read_foreign_form(form)?;
        Ok((arena.thermograph(game)?, draw(arena, game, None)?.svg()))
    })?;
    let levels = levels.into_iter().map(|level| {
        Ok([fraction(py, level.height)?, fraction(py, level.left)?, fraction(py, level.right)?])
    });
    Ok((levels.collect::<PyResult<_>>()?, svg))
}
