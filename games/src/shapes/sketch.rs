//! Pictures of positions.

/// A position, for drawing.
pub enum Sketch {
    /// Rows of letters.
    Grid(Vec<String>),
    Heaps(Vec<u16>),
    /// Each vertex's neighbours as a bit set, and the vertices of each player's colour and tint.
    Graph {
        neighbours: Vec<u64>,
        coloured: [u64; 2],
        tinted: [u64; 2],
    },
}
