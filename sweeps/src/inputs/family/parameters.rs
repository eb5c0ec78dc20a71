//! A family's parameters, as the columns of its rows.

use std::collections::BTreeSet;

use anyhow::Result;
use gamesweep_games::{Fault, notation::Expression, solve::Library};

use super::tuples::variables;
use crate::{
    inputs::entries::Entries,
    table::{Cells, Own, revisions_in},
};

#[derive(Clone, Default)]
pub(crate) struct Parameters {
    pub names: Vec<String>,
    pub columns: Vec<Own<i64>>,
}

impl Parameters {
    pub fn column(&self, name: &str) -> Option<Own<i64>> {
        Some(self.columns[self.names.iter().position(|known| known == name)?])
    }

    /// Reads a game in which the parameters are variables.
    pub fn parse_game(&self, text: &str, library: &mut Library) -> Result<Expression, Fault> {
        let variables = variables(self.names.iter().map(String::as_str));
        Expression::parse_game(text, &variables, library).map_err(|error| error.to_string().into())
    }

    /// The notation of some games, and the rulesets and facts that they call, with their revisions.
    pub fn revisions_in(
        &self,
        games: &Entries,
        library: &mut Library,
    ) -> Result<BTreeSet<(String, u32)>> {
        let mut revisions = BTreeSet::new();
        let mut last = String::new();
        games.each(0..games.len(), |_, entry| {
            // The members of a family share their text, which is parsed once for a run of them.
            let is_member = !entry.parameters.is_empty();
            if (is_member || may_be_revised(entry.text)) && entry.text != last {
                revisions.extend(revisions_in(&self.parse_game(entry.text, library)?, library)?);
                entry.text.clone_into(&mut last);
            }
            Ok(())
        })?;
        Ok(revisions)
    }

    /// The values of the parameters in a row. An entry that uses no parameter has none.
    pub fn tuple(&self, cells: &Cells) -> Vec<i64> {
        self.columns.iter().filter_map(|&column| cells.get(column).copied()).collect()
    }

    /// What follows a row's name in a message, as in ` with a = 3, b = 2`.
    pub fn describe(&self, cells: &Cells) -> String {
        let pairs = self.names.iter().zip(self.tuple(cells));
        let pairs = Vec::from_iter(pairs.map(|(name, number)| format!("{name} = {number}")));
        if pairs.is_empty() { String::new() } else { format!(" with {}", pairs.join(", ")) }
    }
}

/// Whether a game with no parameter may hold a call, or a switch of a quotient such as `+-1/2`.
/// Other games are taken to have no revisions, which spares a long list a second parsing.
fn may_be_revised(text: &str) -> bool {
    text.contains('(') || (text.contains(['+', '±']) && text.contains(['/', '⁄', '∕', '%']))
}
