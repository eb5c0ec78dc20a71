//! What the methods of boards and graphs do. The interpreter and compiled code both call these.
//! Rows, columns and vertices count from 1, and an error is a message for the user.

use gamesweep_games::shapes::{Letters, PackedGraph, PackedGrid};

/// The letter that `get` gives for a vertex that does not exist.
const ABSENT: u8 = b'#';

#[cold]
pub(crate) fn unknown_letter(letter: &str, letters: &Letters) -> String {
    format!("{letter} is an unknown letter: with these `pieces`, a letter is {}", letters.list())
}

#[inline]
fn check_letter(letter: u8, letters: &Letters) -> Result<(), String> {
    if letters.contains(letter) {
        return Ok(());
    }
    Err(unknown_letter(&format!("\"{}\"", letter.escape_ascii()), letters))
}

#[inline]
pub(crate) fn set_cell(
    mut board: PackedGrid<&mut [u64]>,
    row: i64,
    column: i64,
    letter: u8,
    letters: &Letters,
) -> Result<(), String> {
    check_letter(letter, letters)?;
    let Some(place) = board.place(row, column) else {
        let size = format!("{}×{}", board.rows(), board.columns());
        return Err(format!("`set` cannot reach row {row}, column {column} of a {size} board"));
    };
    board.cells_mut()[place] = letter;
    Ok(())
}

#[inline]
fn existing(graph: &PackedGraph<&mut [u64]>, number: i64) -> Result<usize, String> {
    graph.vertex(number).ok_or_else(|| {
        let last = graph.vertices();
        format!("the graph has no vertex {number}: they count from 1 to {last}, less any removed")
    })
}

#[inline]
pub(crate) fn vertex_letter(graph: PackedGraph<&[u64]>, number: i64) -> u8 {
    graph.vertex(number).map_or(ABSENT, |vertex| graph.letters()[vertex])
}

/// The vertices that a vertex has an edge or an arc to, as a set whose lowest bit is vertex 1.
#[inline]
pub(crate) fn neighbours(graph: PackedGraph<&[u64]>, number: i64) -> u64 {
    graph.vertex(number).map_or(0, |vertex| graph.neighbours()[vertex])
}

#[inline]
pub(crate) fn is_adjacent(graph: PackedGraph<&[u64]>, from: i64, to: i64) -> bool {
    graph.vertex(to).is_some_and(|to| neighbours(graph, from) >> to & 1 == 1)
}

#[inline]
pub(crate) fn set_vertex(
    mut graph: PackedGraph<&mut [u64]>,
    number: i64,
    letter: u8,
    letters: &Letters,
) -> Result<(), String> {
    check_letter(letter, letters)?;
    graph.set_letter(existing(&graph, number)?, letter);
    Ok(())
}

/// Adds or removes an edge. In a digraph that is the one arc, which may be a loop.
#[inline]
pub(crate) fn set_edge(
    mut graph: PackedGraph<&mut [u64]>,
    [from, to]: [i64; 2],
    is_there: bool,
    is_directed: bool,
) -> Result<(), String> {
    let from = existing(&graph, from)?;
    let to = existing(&graph, to)?;
    if from == to && is_there && !is_directed {
        return Err(format!(
            "a graph cannot have a loop, as `add_edge` makes at vertex {}",
            to + 1
        ));
    }
    graph.set_arc(from, to, is_there);
    if !is_directed {
        graph.set_arc(to, from, is_there);
    }
    Ok(())
}

/// Removing a vertex a second time does nothing.
#[inline]
pub(crate) fn remove_vertex(mut graph: PackedGraph<&mut [u64]>, number: i64) -> Result<(), String> {
    if !(1..=graph.vertices() as i64).contains(&number) {
        // This always fails, with the usual message.
        existing(&graph, number)?;
    }
    graph.remove_vertex(number as usize - 1);
    Ok(())
}
