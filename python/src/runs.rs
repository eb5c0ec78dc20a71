//! The command line, and run directories. None of this runs in the user's interpreter, but for
//! `is_select`.

use std::{ffi::OsString, path::PathBuf};

use gamesweep::for_python::{self, Program, Programs};
use gamesweep_schemas::views::Select;
use pyo3::prelude::*;

use crate::{BadInput, Error};

/// Converts an error to a Python exception, with the message that the command line would print.
pub fn to_python_error(error: anyhow::Error) -> PyErr {
    let message = format!("{error:#}");
    if error.is::<gamesweep_schemas::BadInput>() {
        BadInput::new_err(message)
    } else {
        Error::new_err(message)
    }
}

/// Runs the command line and ends the process, as only that ends the threads of a run.
#[pyfunction]
pub fn main(py: Python<'_>, python: OsString, arguments: Vec<OsString>) {
    // `-P` keeps a file in the working directory from passing for a module.
    let module = |name| {
        let arguments = ["-P", "-m", name].map(OsString::from).to_vec();
        Some(Program { path: python.clone(), arguments })
    };
    let programs = Programs { gamesweep: module("gamesweep"), duckdb: module("duckdb_cli") };
    let status = py.detach(|| for_python::main(arguments, &programs));
    std::process::exit(status.into())
}

#[pyfunction]
pub fn run(py: Python<'_>, arguments: Vec<OsString>, text: Option<String>) -> PyResult<PathBuf> {
    py.detach(|| for_python::run(arguments, text)).map_err(to_python_error)
}

#[pyfunction]
pub fn status(py: Python<'_>, run: PathBuf) -> PyResult<String> {
    py.detach(|| for_python::status(&run)).map_err(to_python_error)
}

#[pyfunction]
pub fn views(
    py: Python<'_>,
    run: PathBuf,
    query: Option<&str>,
    scratch: PathBuf,
) -> PyResult<String> {
    py.detach(|| for_python::views_of(&run, query, &scratch)).map_err(to_python_error)
}

#[pyfunction]
pub fn table_files(
    py: Python<'_>,
    run: PathBuf,
    name: &str,
    scratch: PathBuf,
) -> PyResult<Vec<PathBuf>> {
    py.detach(|| for_python::files_of(&run, name, &scratch)).map_err(to_python_error)
}

#[pyfunction]
pub fn is_select(sql: &str) -> bool {
    Select::read(sql).is_ok()
}
