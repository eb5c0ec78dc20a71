//! `plan`: what a sweep would make.

use std::{io::Write, path::Path};

use anyhow::Result;
use bytesize::ByteSize;
use gamesweep_games::solve::Catalogue;
use gamesweep_schemas::grouped;
use gamesweep_store::RunDirectory;
use gamesweep_sweeps::{Estimate, Precision};

use crate::{
    preview::{estimated, print_aligned},
    room,
    sources::SweepSource,
};

pub fn run(sweep: &Path, catalogue: Catalogue) -> Result<()> {
    let source = SweepSource::find(sweep, catalogue)?;
    let sweep = source.plan_read_only()?.sweep;
    let mut rows = vec![["step", "table", "units", "rows", "bytes"].map(String::from).to_vec()];
    for table in sweep.plan.tables() {
        let stage = table.parts[0];
        let step = &sweep.plan.stages[stage].step;
        let own = room::stages_of(&sweep, step);
        let units = own.fold(0, |units: u64, other| units.saturating_add(sweep.forecast(other).1));
        let estimate = Estimate::total(table.parts.iter().map(|&part| sweep.forecast(part).0));
        // A step's units are shown only beside its first table. Row 0 holds the headings.
        let is_first = rows.len() == 1 || rows.last().is_some_and(|last| last[0] != *step);
        let bound = if estimate.precision == Precision::AtMost { "up to" } else { "about" };
        let bytes =
            format!("{bound} {}", ByteSize(sweep.table_bytes(stage, estimate.rows).max(1024)));
        let units = if is_first { grouped(units) } else { String::new() };
        rows.push(vec![step.clone(), table.name.to_owned(), units, estimated(estimate), bytes]);
    }
    let mut out = std::io::stdout().lock();
    print_aligned(&mut out, &rows)?;
    writeln!(
        out,
        "\nUnits are a guess where they depend on how many values an earlier step finds."
    )?;
    for step in &sweep.plan.steps {
        let kept: u64 = room::stages_of(&sweep, step).map(|stage| sweep.kept_bytes(stage)).sum();
        if kept > 0 {
            writeln!(out, "`{step}` also keeps about {} of drawn forms.", ByteSize(kept))?;
        }
    }
    room::check_units(&sweep)?;
    if let Ok(run) = RunDirectory::for_output(&source.default_out)
        && let Err(error) = room::check_tables(&sweep, &run)
    {
        tracing::warn!("`run` needs an --out with more room: {error}");
    }
    Ok(())
}
