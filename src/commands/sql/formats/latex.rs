//! A LaTeX `tabular`, which needs no package.

use std::io::Write;

use anyhow::Result;
use gamesweep_games::{
    notation::{typeset, unknown},
    values::facts::{Compute, FACTS, Fact},
};
use gamesweep_schemas::bad_input;

use crate::{
    commands::sql::cell::{Cell, Column, Kind, Printer},
    draw::latex_text,
};

/// The columns of our tables that hold games, or numbers that `fraction` makes into text.
/// A cell's text cannot tell, since `1/2` or `v` may as well be a position.
fn game_columns() -> Vec<&'static str> {
    let holds_games = |fact: &&Fact| matches!(fact.compute, Compute::Game(_) | Compute::Number(_));
    FACTS.iter().filter(holds_games).map(|fact| fact.name).collect()
}

/// Which columns of text are set as mathematics.
#[derive(Clone, Copy)]
pub enum Typeset<'a> {
    Nothing,
    /// The columns whose names are those of games or numbers in our tables.
    Usual,
    Named(&'a [String]),
}

struct ColumnStyle {
    name: String,
    holds_games: bool,
    /// How many of its cells of text read as games, and how many do not.
    games: u64,
    others: u64,
}

pub struct Latex<'a, W> {
    out: W,
    typeset: Typeset<'a>,
    columns: Vec<ColumnStyle>,
}

/// A number as DuckDB or `fraction` writes it.
fn plain_number(text: &str) -> String {
    let power =
        text.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)));
    match power {
        Some((digits, power)) => format!("{digits}\\times10^{{{power}}}"),
        None if text.to_lowercase().ends_with("nan") => "\\mathrm{NaN}".to_owned(),
        None => text.replace("inf", "\\infty"),
    }
}

impl<'a, W: Write> Latex<'a, W> {
    pub fn start(columns: &[Column], typeset: Typeset<'a>, mut out: W) -> Result<Self> {
        let names = Vec::from_iter(columns.iter().map(|column| &*column.name));
        let games = match typeset {
            Typeset::Nothing => Vec::new(),
            Typeset::Usual => game_columns(),
            Typeset::Named(named) => named.iter().map(|name| name.trim()).collect(),
        };
        let is_among =
            |name: &str, list: &[&str]| list.iter().any(|other| other.eq_ignore_ascii_case(name));
        if let Typeset::Named(_) = typeset
            && let Some(missing) = games.iter().find(|name| !is_among(name, &names))
        {
            return Err(bad_input!("--typeset: {}", unknown("column", missing, &names)));
        }
        let side = |column: &Column| if column.kind.is_number() { 'r' } else { 'l' };
        let sides = String::from_iter(columns.iter().map(side));
        let headings = Vec::from_iter(names.iter().map(|name| latex_text(name))).join(" & ");
        writeln!(out, "\\begin{{tabular}}{{{sides}}}\n\\hline\n{headings} \\\\\n\\hline")?;
        let style = |name: &&str| ColumnStyle {
            name: name.to_string(),
            holds_games: is_among(name, &games),
            games: 0,
            others: 0,
        };
        Ok(Self { out, typeset, columns: names.iter().map(style).collect() })
    }

    fn cell(&mut self, index: usize, Cell { kind, text }: &Cell) -> String {
        let mathematics = match self.typeset {
            Typeset::Nothing => None,
            _ => typeset(text),
        };
        if kind.is_number() {
            return format!("${}$", mathematics.unwrap_or_else(|| plain_number(text)));
        }
        let column = &mut self.columns[index];
        match mathematics {
            Some(_) => column.games += 1,
            None => column.others += u64::from(*kind == Kind::Text),
        }
        match mathematics {
            Some(mathematics) if column.holds_games => format!("${mathematics}$"),
            _ => latex_text(text),
        }
    }

    /// Says where the choice of columns may not be the one that was meant.
    fn advise(&self) {
        for ColumnStyle { name, holds_games, games, others } in &self.columns {
            let may_be_games = *games > 0 && *others == 0 && name != "position";
            if *holds_games && *others > 0 {
                tracing::warn!(
                    "`{name}` has cells that are no printed games, and stay text: {others}"
                );
            } else if !holds_games && may_be_games && matches!(self.typeset, Typeset::Usual) {
                tracing::warn!(
                    "`{name}` stays text; if it holds games, list it with the others in --typeset=COLUMNS"
                );
            }
        }
    }
}

impl<W: Write> Printer for Latex<'_, W> {
    fn row(&mut self, cells: &[Option<Cell>]) -> Result<()> {
        let mut texts = Vec::new();
        for (index, cell) in cells.iter().enumerate() {
            texts.push(cell.as_ref().map_or(String::new(), |cell| self.cell(index, cell)));
        }
        let row = texts.join(" & ");
        // Without more height, a fraction or an index touches the row above it.
        let is_tall = [r"\frac{", "}^{", "}_{"].iter().any(|part| row.contains(part));
        let strut = if is_tall { r"\rule[-1.1ex]{0pt}{3.5ex}" } else { "" };
        Ok(writeln!(self.out, r"{row}{strut} \\")?)
    }

    fn finish(&mut self) -> Result<()> {
        self.advise();
        Ok(writeln!(self.out, "\\hline\n\\end{{tabular}}")?)
    }
}
