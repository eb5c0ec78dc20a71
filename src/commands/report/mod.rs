//! `report`: one HTML page about a run, which needs nothing else to be read.

mod axes;
mod drawings;
mod grid;
mod images;
mod palette;
mod plots;
mod records;
mod tally;

use std::{io::Write, ops::ControlFlow, path::Path};

use anyhow::{Context, Result};
use bytesize::ByteSize;
use gamesweep_games::solve::Catalogue;
use gamesweep_schemas::{ReceiptDigest, Table, grouped};
use gamesweep_store::{Depth, Scratch, Survey};
use minijinja::{Environment, Value, context};

use self::{
    axes::Axis,
    drawings::Drawer,
    records::{Record, Records},
    tally::Tally,
};
use super::status::Status;
use crate::{preview, so_far::TableFiles};

const PAGE: &str = include_str!("page.html");
const FILE_NAME: &str = "report.html";
const FIRST_ROWS: usize = 10;
const LONGEST_CELL: usize = 120;

pub fn run(path: &Path, out: Option<&Path>, catalogue: &Catalogue) -> Result<()> {
    let survey = Survey::of_directory(path, Depth::Labels)?;
    let run = &survey.run;
    let manifest = &survey.manifest;
    let mut tables = Vec::new();
    let scratch = Scratch::temporary()?;
    for table in manifest.plan.tables() {
        let coverage = survey.coverage(&table);
        let finished = survey.is_table_finished(&table);
        let has_begun = finished || coverage.units > 0;
        let details = has_begun.then(|| describe(&survey, &table, &scratch, catalogue));
        let details = details.transpose()?;
        let coverage = coverage.to_string();
        tables.push(context! { name => table.name, finished, coverage, details });
    }
    let mut environment = Environment::new();
    environment.add_filter("grouped", |number: u64| grouped(number));
    environment.add_filter("shortened", |text: String| match text.chars().count() {
        len if len > LONGEST_CELL => format!("({len} characters)"),
        _ => text,
    });
    // The name's extension turns on the escaping of everything that is filled in.
    let page = environment.render_named_str(
        "page.html",
        PAGE,
        context! {
            tables,
            status => Status::of(&survey),
            sweep => manifest.sweep,
            provenance => manifest.provenance,
            format => manifest.format,
            version => gamesweep_schemas::VERSION,
        },
    )?;
    if out == Some(Path::new("-")) {
        return Ok(std::io::stdout().write_all(page.as_bytes())?);
    }
    let out = out.map_or_else(|| run.path(FILE_NAME), Path::to_owned);
    if out == run.path(FILE_NAME) {
        // The run may be a stranger's, and this path a link to one of the user's files. `run.write`
        // replaces a link and does not follow it.
        run.write(FILE_NAME, page.as_bytes())?;
    } else {
        std::fs::write(&out, page).with_context(|| format!("cannot write {}", out.display()))?;
    }
    Ok(writeln!(std::io::stdout(), "{}", out.display())?)
}

fn describe(
    survey: &Survey,
    table: &Table,
    scratch: &Scratch,
    catalogue: &Catalogue,
) -> Result<Value> {
    let contents = TableFiles::of(survey, table, scratch)?;
    let tally = Tally::of(&contents)?;
    let drawer = Drawer::new(survey, table.step, catalogue);
    let hottest = tally.hottest.iter().map(|hot| {
        let (value, picture) = drawer.hot_row(hot);
        context! {
            value,
            position => hot.position,
            temperature => preview::fraction(hot.temperature),
            picture => picture.map(Value::from_safe_string),
        }
    });
    let hottest = Vec::from_iter(hottest);
    let records = Records::of(&contents)?;
    let best = records.best().map(|Record { round, size, score, position }| {
        let picture = drawer.position(position).map(Value::from_safe_string);
        context! { round, size, position, picture, score => preview::fraction(*score) }
    });
    let bytes = contents.files.iter().flat_map(std::fs::metadata).map(|file| file.len()).sum();
    let mut rows = survey.size_so_far(table).rows;
    if survey.summary_preview(table).is_some() {
        rows = 0;
        contents.scan(&[0], |batch| {
            rows += batch.num_rows() as u64;
            ControlFlow::Continue(())
        })?;
    }
    let mut digest = ReceiptDigest::default();
    for seal in survey.parts(table).filter_map(|part| part.seal()) {
        for receipt in seal.all_receipts()? {
            digest.add(&receipt?);
        }
    }
    let axes = Axis::all_of(&contents)?;
    Ok(context! {
        hottest,
        best => Vec::from_iter(best),
        progress => records.progress(),
        rows,
        unsolved => if table.name == table.step { survey.unsolved(table.step) } else { 0 },
        size => ByteSize(bytes).to_string(),
        digest => survey.is_table_finished(table).then(|| digest.finish()),
        first_rows => preview::first_rows(&contents, FIRST_ROWS)?,
        charts => tally.charts(),
        plots => plots::of(&contents)?,
        grid => grid::Grid::of(&contents, &axes)?,
        images => images::of(&contents, &axes)?,
    })
}
