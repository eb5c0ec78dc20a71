//! What tells an entry from a comment or a title.

use super::{header::same_name, spreadsheet};

/// What the entries of a step are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    Games,
    Positions,
    HeapRules,
}

impl Subject {
    /// What messages call one entry.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Games => "game",
            Self::Positions => "position",
            Self::HeapRules => "heap rule",
        }
    }

    /// Whether a heading names the column that holds the entries in the step's own table, in the
    /// singular or the plural.
    pub(super) fn is_own_column(self, heading: &str) -> bool {
        let names = match self {
            Self::Games => ["input", "inputs"],
            Self::Positions => ["position", "positions"],
            Self::HeapRules => ["rules", "rule"],
        };
        !heading.starts_with('#') && names.iter().any(|name| same_name(heading, name))
    }
}

/// What entries look like.
pub(crate) struct Grammar<'a> {
    pub subject: Subject,
    /// Whether an entry may start with `#`.
    pub has_hashes: bool,
    /// Says why a text is not an entry, if it is not.
    pub check: &'a mut dyn FnMut(&str) -> Result<(), String>,
}

impl Grammar<'_> {
    pub(super) fn is_entry(&mut self, cell: &str) -> bool {
        !cell.is_empty() && (self.check)(spreadsheet::unwrapped(cell)).is_ok()
    }

    /// Whether some text is a comment. On a board `#` is a blocked cell, so there a comment has a
    /// space after its hashes, and then a word that is no run of cells.
    pub(crate) fn is_comment(&self, text: &str) -> bool {
        if !text.starts_with('#') {
            return text.starts_with("//");
        }
        if !self.has_hashes {
            // A spreadsheet's error, such as `#NAME?`, is a spoilt entry and no comment.
            return !spreadsheet::is_error(text);
        }
        let rest = text.trim_start_matches('#');
        let is_cell = |c: char| "#.|xoXO".contains(c) || c.is_whitespace();
        let is_spaced_board =
            rest.contains('|') && rest.split_whitespace().all(|word| word.chars().count() == 1);
        rest.starts_with(char::is_whitespace) && !rest.chars().all(is_cell) && !is_spaced_board
    }
}
