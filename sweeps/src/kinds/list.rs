//! `list`: games that the user gives.

use std::sync::Arc;

use anyhow::Result;
use gamesweep_games::{Arena, Fault, solve::Library, watch};

use crate::{
    file::document::Keys,
    graph::Definition,
    inputs::{
        entries::excerpt,
        family::{Family, Parameters},
    },
    kind::{Kind, Planning},
    rows::{Answer, Listing, Needs, Solver, Source, if_defined},
    table::{Cells, Heading, Order, Own, Role, Text},
};

pub(super) const KIND: Kind =
    Kind { name: "list", keys: &["games", "file", "column", "for", "n", "time_limit"], plan };

fn plan(keys: Keys, planner: &mut dyn Planning) -> Result<Source> {
    let item = keys.one_of(&["games", "file"])?;
    let mut heading = Heading::of_values(Order::Repeating);
    let input = heading.add("input", Role::Name);
    let family = Family::parse(keys, planner.catalogue().library())?;
    let parameters = family.add_columns(&mut heading)?;
    let entries = family.games(planner.loader(), item)?;
    let definition = Definition::new("list")
        .with("for", &parameters.names)
        .revisions(&parameters.revisions_in(&entries, &mut planner.catalogue().library())?);
    let listing = Listing {
        entries: Arc::new(entries),
        text: input,
        parameters: parameters.columns.clone(),
        solver: Arc::new(Games { input, parameters }),
        // A unit holds its rows' answers until it ends, beside the arena.
        per_unit: 10_000,
    };
    Ok(Source::listed(definition, heading, listing))
}

struct Games {
    input: Own<Text>,
    parameters: Parameters,
}

impl Solver for Games {
    fn solve(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        cells: &Cells,
        _: &Needs,
    ) -> Result<Answer, Fault> {
        let text = cells.text(self.input);
        watch::name(|| excerpt(text) + &self.parameters.describe(cells));
        let game = self.parameters.parse_game(text, library)?;
        if_defined(game.value_at(arena, library, &self.parameters.tuple(cells))).map(Answer::value)
    }

    fn describe(&self, cells: &Cells) -> String {
        format!("game `{}`{}", excerpt(cells.text(self.input)), self.parameters.describe(cells))
    }
}
