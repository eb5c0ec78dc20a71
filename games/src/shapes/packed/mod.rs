//! The shapes that a script may declare. A position of any of them is a few machine words, which
//! compiled code reads and writes as they are.

mod graphs;
mod grid_regions;
mod grids;
mod lists;
mod options;
mod tuples;

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_128;

use self::{graphs::Graphs, grids::LetterGrids, lists::Lists, tuples::Tuples};
pub use self::{
    graphs::PackedGraph,
    grids::PackedGrid,
    options::{MOST_POINTS, OptionList, OptionParts},
};
use super::{All, AnyCensus, Key, Sketch, strip::list_letters};
use crate::{Dice, suggest::unknown};

/// A position. A tuple, a row or some heaps have a word for each number. [`PackedGrid`] and
/// [`PackedGraph`] describe the others.
pub type Packed = SmallVec<[u64; 5]>;

/// The greatest number in a position, which is Lua's greatest integer.
const GREATEST_NUMBER: u64 = i64::MAX as u64;
/// These characters have a meaning in notation, so they cannot be pieces.
const RESERVED: &str = ".#|:$()^+\"'";

/// The value of `shape`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ShapeKind {
    /// The names of its fields.
    Tuple(Vec<String>),
    Row,
    Heaps,
    Grid,
    Graph,
    Digraph,
}

/// What a script says of its positions, under the names that it uses.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub shape: ShapeKind,
    pub pieces: Option<String>,
    pub regions: Option<String>,
    pub symmetry: Option<String>,
    pub start: Option<String>,
}

/// What is wrong with a [`Declaration`].
pub struct BadDeclaration {
    /// The name that the script has set wrongly.
    pub name: &'static str,
    pub cause: String,
}

/// The operations on the packed positions of one kind of shape.
pub(crate) trait Layout {
    fn parse(&self, text: &str) -> Result<Packed, String>;
    fn write(&self, position: &[u64]) -> String;
    /// The `size` column. It saturates at `u64::MAX`.
    fn size(&self, position: &[u64]) -> u64;
    fn sketch(&self, position: &[u64]) -> Sketch;

    /// Calls `each` with the position's regions, or with itself if none are declared.
    fn each_region(&self, position: &[u64], each: &mut dyn FnMut(&[u64])) {
        each(position);
    }

    /// The one position that stands for all those that are symmetric to this.
    fn normal_form(&self, position: &[u64]) -> Packed;

    /// Returns a hash that this position shares with those that are symmetric to it, and no others.
    fn class_key(&self, position: &[u64]) -> Key {
        key_of_words(&self.normal_form(position))
    }

    /// Returns some positions that are symmetric to this, on which to check the declared symmetry.
    fn images(&self, position: &[u64], dice: &mut Dice) -> Vec<Packed>;

    fn census(&self, all: &All) -> Result<AnyCensus<Packed>, String>;

    /// Returns censuses of small positions, on which to check a script. `degree` counts from 1, and
    /// is a measure of size that each shape chooses, such as a board's number of cells.
    fn small_positions(&self, degree: u32) -> Vec<AnyCensus<Packed>>;

    /// The positions that a search for records starts from.
    fn smallest(&self) -> Vec<Packed>;

    /// Makes one small random change, for a search for records. Returns `None` if the change that
    /// was picked gives no position.
    fn change(&self, position: &[u64], dice: &mut Dice) -> Option<Packed>;

    /// Combines two positions at random, for a search for records. Returns `None` if that gives no
    /// position, as when the result is too large.
    fn join(&self, first: &[u64], second: &[u64], dice: &mut Dice) -> Option<Packed>;
}

/// A declared shape. Each thread has its own.
pub struct PackedShape {
    declaration: Declaration,
    letters: Letters,
    pub(crate) layout: Box<dyn Layout>,
}

#[inline]
pub(crate) fn key_of_words(words: &[u64]) -> Key {
    xxh3_128(bytemuck::cast_slice(words))
}

fn bad<T>(name: &'static str, cause: impl Into<String>) -> Result<T, BadDeclaration> {
    Err(BadDeclaration { name, cause: cause.into() })
}

impl Declaration {
    fn check_symmetry(&self) -> Result<(), BadDeclaration> {
        let Some(symmetry) = &self.symmetry else { return Ok(()) };
        let known: &[&str] = match self.shape {
            ShapeKind::Tuple(_) => &["any order"],
            ShapeKind::Row => &["reversal"],
            ShapeKind::Grid => &["mirror", "rectangle", "square"],
            ShapeKind::Heaps => return bad("symmetry", "heaps have no order, and no `symmetry`"),
            ShapeKind::Graph | ShapeKind::Digraph => {
                return bad("symmetry", "isomorphic graphs are always equal: leave out `symmetry`");
            }
        };
        if !known.contains(&symmetry.as_str()) {
            return bad("symmetry", unknown("symmetry of this shape", symmetry, known));
        }
        Ok(())
    }

    /// The letters that a cell or a vertex may have.
    fn letters(&self) -> Result<Letters, BadDeclaration> {
        let has_letters =
            matches!(self.shape, ShapeKind::Grid | ShapeKind::Graph | ShapeKind::Digraph);
        for (name, value) in [("pieces", &self.pieces), ("regions", &self.regions)] {
            if value.is_some() && !has_letters {
                return bad(name, format!("only a grid or a graph has `{name}`"));
            }
        }
        let mut all = String::from(".#");
        for piece in self.pieces.iter().flat_map(|pieces| pieces.chars()) {
            if !piece.is_ascii_graphic() || RESERVED.contains(piece) {
                let cause = "a piece is an ASCII letter, digit or sign, other than";
                return bad("pieces", format!("`{piece}` cannot be a piece: {cause} {RESERVED}"));
            }
            if all.contains(piece) {
                return bad("pieces", format!("`pieces` has `{piece}` twice"));
            }
            all.push(piece);
        }
        let letters = Letters::new(all);
        for (name, value) in [("regions", &self.regions), ("start", &self.start)] {
            let Some(value) = value else { continue };
            if value.is_empty() {
                return bad(name, format!("`{name}` needs at least one letter"));
            }
            if let Some(letter) = value.chars().find(|&letter| !letters.all.contains(letter)) {
                return bad(name, format!("`{name}` has {}", letters.refusal(letter)));
            }
        }
        if self.regions.as_ref().is_some_and(|regions| regions.contains('#')) {
            return bad("regions", "`#` is what lies between regions, so it cannot be in them");
        }
        Ok(letters)
    }
}

impl PackedShape {
    pub fn new(declaration: Declaration) -> Result<Self, BadDeclaration> {
        declaration.check_symmetry()?;
        let letters = declaration.letters()?;
        let regions = declaration.regions.clone().map(Letters::new);
        let symmetry = declaration.symmetry.as_deref();
        let layout: Box<dyn Layout> = match &declaration.shape {
            ShapeKind::Tuple(fields) => Box::new(Tuples::new(fields, symmetry.is_some())?),
            ShapeKind::Row => Box::new(Lists::Rows { is_reversible: symmetry.is_some() }),
            ShapeKind::Heaps => Box::new(Lists::Heaps),
            ShapeKind::Grid => {
                let start = declaration.start.clone().unwrap_or_else(|| ".".to_owned());
                Box::new(LetterGrids::new(letters.clone(), regions, symmetry, start))
            }
            ShapeKind::Graph => Box::new(Graphs::new(letters.clone(), regions, false)),
            ShapeKind::Digraph => Box::new(Graphs::new(letters.clone(), regions, true)),
        };
        Ok(Self { declaration, letters, layout })
    }

    pub fn declaration(&self) -> &Declaration {
        &self.declaration
    }

    pub fn letters(&self) -> &Letters {
        &self.letters
    }

    /// The names of a tuple's fields. Other shapes have none.
    pub fn fields(&self) -> &[String] {
        match &self.declaration.shape {
            ShapeKind::Tuple(fields) => fields,
            _ => &[],
        }
    }

    pub fn parse(&self, text: &str) -> Result<Packed, String> {
        self.layout.parse(text)
    }

    pub fn write(&self, position: &[u64]) -> String {
        self.layout.write(position)
    }
}

/// A set of ASCII letters, in the order that a script gave them.
#[derive(Clone)]
pub struct Letters {
    all: String,
    is_member: [bool; 256],
}

impl Letters {
    fn new(all: String) -> Self {
        let mut is_member = [false; 256];
        for letter in all.bytes() {
            is_member[usize::from(letter)] = true;
        }
        Self { all, is_member }
    }

    #[inline]
    pub fn contains(&self, letter: u8) -> bool {
        self.is_member[usize::from(letter)]
    }

    /// The letters, as a message lists them.
    pub fn list(&self) -> String {
        list_letters(&self.all)
    }

    /// The script's `pieces`. This holds only for a shape's full set of letters, which starts with
    /// `.` and `#`.
    fn pieces(&self) -> &str {
        &self.all[2..]
    }

    fn refusal(&self, letter: char) -> String {
        format!("the unknown letter `{letter}`, which is none of {}", self.list())
    }
}
