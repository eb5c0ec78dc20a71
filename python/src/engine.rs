//! Computing for Python, with the GIL released.
//!
//! In the user's interpreter a call gets little time and memory. Past either it raises `TooHard`,
//! and the package makes it again in a child process, which Ctrl-C can end at any moment.

use std::{cell::RefCell, path::PathBuf, sync::OnceLock, time::Duration};

use gamesweep::for_python;
use gamesweep_games::{
    Arena, Fault, Game,
    solve::{Catalogue, Library},
    watch,
};
use pyo3::{prelude::*, pybacked::PyBackedBytes};

use crate::{BadInput, Error, TooHard, runs::to_python_error};

/// How long one call may take in the user's interpreter, where this module is only a guest.
const GUEST_TIME: Duration = Duration::from_millis(400);
/// How many bytes each thread's arena may take in the user's interpreter.
const GUEST_MEMORY: usize = 128 << 20;

/// The arena's budget in a child process. It is never set in the user's interpreter.
static OWN_MEMORY: OnceLock<usize> = OnceLock::new();

thread_local! {
    static ENGINE: RefCell<Engine> = RefCell::new(Engine {
        arena: Arena::with_budget(OWN_MEMORY.get().copied().unwrap_or(GUEST_MEMORY)),
        library: Library::default(),
    });
}

struct Engine {
    arena: Arena,
    library: Library,
}

/// Sets up a child process. It lifts the limits of a guest, and adds the rulesets of some Lua
/// scripts for the calling thread.
#[pyfunction]
pub fn take_over_process(scripts: Vec<PathBuf>) -> PyResult<()> {
    OWN_MEMORY.get_or_init(for_python::take_over_process);
    let mut catalogue = Catalogue::default();
    for_python::add_script_files(&mut catalogue, &scripts).map_err(to_python_error)?;
    ENGINE.with_borrow_mut(|engine| engine.library = catalogue.library());
    Ok(())
}

/// Runs a task on this thread's arena. If memory runs out, it empties the arena and tries once
/// more.
pub fn compute<T: Send>(
    py: Python<'_>,
    mut task: impl FnMut(&mut Arena, &mut Library) -> Result<T, Fault> + Send,
) -> PyResult<T> {
    compute_once(py, |arena, library| arena.with_room(|arena| task(arena, library)))
}

/// Runs a task with no second try. The task must empty the arena itself if it runs out of memory.
pub fn compute_once<T: Send>(
    py: Python<'_>,
    task: impl FnOnce(&mut Arena, &mut Library) -> Result<T, Fault> + Send,
) -> PyResult<T> {
    let is_guest = OWN_MEMORY.get().is_none();
    let result = py.detach(|| {
        ENGINE.with_borrow_mut(|Engine { arena, library }| {
            let result = watch::within(is_guest.then_some(GUEST_TIME), || task(arena, library));
            library.check_what_was_met(arena).map_err(|rules| rules.message)?;
            result
        })
    });
    result.map_err(|fault| {
        use gamesweep_games::Error::{OutOfMemory, OutOfTime};
        match fault.engine_error() {
            Some(OutOfMemory | OutOfTime) if is_guest => TooHard::new_err(()),
            _ if fault.is_of_the_input() => BadInput::new_err(fault.to_string()),
            _ => Error::new_err(fault.to_string()),
        }
    })
}

/// The answer for each row of a batch.
pub fn each<Row: Sync, T: Send>(
    py: Python<'_>,
    rows: &[Row],
    answer: impl Fn(&mut Arena, &mut Library, &Row) -> Result<T, Fault> + Sync,
) -> PyResult<Vec<T>> {
    compute(py, |arena, library| {
        let answers = rows.iter().map(|row| {
            watch::check()?;
            answer(arena, library, row)
        });
        answers.collect()
    })
}

/// The answer for each game of a batch.
pub fn each_game<T: Send>(
    py: Python<'_>,
    forms: &[PyBackedBytes],
    answer: impl Fn(&mut Arena, Game) -> Result<T, Fault> + Sync,
) -> PyResult<Vec<T>> {
    each(py, forms, |arena, _, form| {
        let game = arena.read_foreign_form(form)?;
        answer(arena, game)
    })
}

/// Reads a batch of forms. A run of equal forms is read only once, since SQL passes a constant as a
/// whole batch of copies.
pub fn read_all(arena: &mut Arena, forms: &[PyBackedBytes]) -> Result<Vec<Game>, Fault> {
    let mut games = Vec::with_capacity(forms.len());
    for copies in forms.chunk_by(|a, b| a == b) {
        watch::check()?;
        games.resize(games.len() + copies.len(), arena.read_foreign_form(&copies[0])?);
    }
    Ok(games)
}

pub fn form_of(arena: &mut Arena, game: Game) -> Result<Vec<u8>, Fault> {
    let mut form = Vec::new();
    arena.write_form(game, &mut form)?;
    Ok(form)
}
