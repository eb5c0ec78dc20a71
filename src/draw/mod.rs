//! Thermographs and boards, drawn once and written as SVG or TikZ.

mod board;
mod picture;
mod thermograph;

use gamesweep_games::{Arena, Game, Result, shapes::Sketch};
pub use picture::{Picture, latex_text};

pub fn position(sketch: &Sketch) -> Picture {
    board::draw(sketch)
}

/// A value's thermograph, after its position's board if it has one.
pub fn value(arena: &mut Arena, game: Game, board: Option<&Sketch>) -> Result<Picture> {
    let graph = thermograph::draw(&arena.thermograph(game)?);
    Ok(match board {
        Some(sketch) => board::draw(sketch).beside(graph),
        None => graph,
    })
}
