//! What a stage makes of the rows that it keeps.

use gamesweep_schemas::Ranking;
use serde::Serialize;

use crate::table::ValueColumn;

/// The key `top`: the `n` rows that are greatest `by` one column, in each group of `per`.
#[derive(Clone, Serialize)]
pub(crate) struct Top {
    pub by: String,
    pub per: Vec<String>,
    pub n: usize,
    /// The columns of its table.
    pub columns: Vec<String>,
}

impl Top {
    pub fn ranking(&self) -> Ranking {
        Ranking { by: self.by.clone(), per: self.per.clone(), n: self.n }
    }
}

/// What a stage gives. It is hashed into fingerprints, so its names must never change.
#[derive(Clone, Serialize)]
pub(crate) enum Output {
    /// Rows with these columns.
    Table(Vec<String>),
    /// Records of values, marked with their `width` or else with 1.
    Pool { has_width: bool },
    /// Records of each unit's counts, of its greatest rows, or of both.
    Summary { count_by: Option<Vec<String>>, top: Option<Top> },
}

impl Output {
    pub(super) fn columns(&self) -> Vec<String> {
        match self {
            Self::Table(columns) => columns.clone(),
            Self::Pool { has_width: true } => ["id", "form", "width"].map(String::from).into(),
            Self::Pool { has_width: false } => ["id", "form"].map(String::from).into(),
            Self::Summary { count_by, top } => {
                let top = top.iter().flat_map(|top| &top.columns);
                count_by.iter().flatten().chain(top).cloned().collect()
            }
        }
    }

    /// The columns that it groups rows by.
    pub(super) fn groups(&self) -> impl Iterator<Item = &String> {
        let (count_by, per) = match self {
            Self::Summary { count_by, top } => {
                (count_by.as_ref(), top.as_ref().map(|top| &top.per))
            }
            _ => (None, None),
        };
        count_by.into_iter().chain(per).flatten()
    }

    /// Whether it groups by a column of games. A game's stored text is not enough for that, since
    /// it may be NULL.
    pub(super) fn needs_games(&self) -> bool {
        self.groups().any(|name| ValueColumn::find(name).is_some_and(ValueColumn::holds_games))
    }
}

pub(super) fn add_missing(names: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    for name in more {
        if !names.contains(&name) {
            names.push(name);
        }
    }
}
