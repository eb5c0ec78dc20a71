//! The views and the files of a stored run, once what they read is known to be sound.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use gamesweep_games::notation::unknown;
use gamesweep_schemas::{Query, Table, bad_input, views};
use gamesweep_store::{Depth, Scratch, Survey, check_file};

use crate::so_far::{self, TableFiles};

/// The checksums of a table with more bytes than this are left to `verify`.
const CHECKED_BYTES: u64 = 1 << 30;

/// The SQL that makes the views which `query` may use, or all of them. It may name files in
/// `scratch`.
pub fn views_of(run: &Path, query: Option<&str>, scratch: &Path) -> Result<String> {
    let mut survey = sound_survey(run)?;
    let queries = &mut survey.manifest.plan.queries;
    let used = query.and_then(|query| names_used(query, queries));
    if let Some(used) = &used {
        // Unused queries are left out, since each takes time to load.
        queries.retain(|query| used.contains(&query.name.to_lowercase()));
    }
    for fault in views::faults(&survey.manifest.plan) {
        tracing::warn!("{fault}; it is left out");
    }
    let is_used = |table: &Table| {
        let name = table.name.to_lowercase();
        used.as_ref()
            .is_none_or(|used| used.contains(&name) || used.contains(&format!("{name}_partial")))
    };
    warn_of_unfinished(&survey, is_used);
    check_tables(&survey, is_used)?;
    let root = plain_root(survey.run.root(), scratch)?;
    so_far::views(&survey, &root, &Scratch::within(scratch)?, is_used)
}

/// The Parquet files of the table that has this name in SQL. There is at least one, and some may be
/// in `scratch`.
pub fn files_of(run: &Path, name: &str, scratch: &Path) -> Result<Vec<PathBuf>> {
    let survey = sound_survey(run)?;
    let view = |table: &Table| {
        let suffix = if survey.is_table_finished(table) { "" } else { "_partial" };
        format!("{}{suffix}", table.name)
    };
    let tables = survey.manifest.plan.tables();
    let Some(table) = tables.iter().find(|table| view(table).eq_ignore_ascii_case(name)) else {
        if tables.iter().any(|table| table.name.eq_ignore_ascii_case(name)) {
            return Err(bad_input!("`{name}` is unfinished; `{name}_partial` has its rows so far"));
        }
        let views = Vec::from_iter(tables.iter().map(view));
        let views = Vec::from_iter(views.iter().map(String::as_str));
        return Err(bad_input!("{}", unknown("table", name, &views)));
    };
    check_tables(&survey, |other| other.name == table.name)?;
    let scratch = Scratch::within(scratch)?;
    let mut files = TableFiles::of(&survey, table, &scratch)?.files;
    if files.is_empty() {
        files.push(scratch.write(table.columns, |_| Ok(()))?);
    }
    Ok(files)
}

fn sound_survey(run: &Path) -> Result<Survey> {
    let survey = Survey::of_directory(run, Depth::Labels)?;
    refuse_strays(&survey)?;
    Ok(survey)
}

/// An absolute path to the run, with a final slash, so that the user's own files can stay relative
/// to where the user is. It goes through a link if DuckDB would take part of it for a pattern.
fn plain_root(root: &Path, scratch: &Path) -> Result<String> {
    let root = std::path::absolute(root)?;
    if let Some(plain) = root.to_str().filter(|root| !root.contains(['*', '?', '[', '\\'])) {
        return Ok(format!("{plain}/"));
    }
    let link = scratch.join("run");
    std::os::unix::fs::symlink(root, &link).context("cannot make a temporary link to the run")?;
    Ok(format!("{}/", link.display()))
}

/// The words of `sql` and of the queries that it may use. `None` if it can reach a view without
/// naming it.
fn names_used(sql: &str, queries: &[Query]) -> Option<BTreeSet<String>> {
    let mut words = BTreeSet::from_iter(views::mentions(sql).into_keys());
    let mut unused = Vec::from_iter(queries);
    while let Some(index) =
        unused.iter().position(|query| words.contains(&query.name.to_lowercase()))
    {
        words.extend(views::mentions(&unused.swap_remove(index).sql).into_keys());
    }
    let reaches_any = |word: &String| {
        matches!(&**word, "show" | "information_schema" | "query" | "query_table")
            || ["duckdb_", "sqlite_", "pg_"].iter().any(|start| word.starts_with(start))
    };
    (!words.iter().any(reaches_any)).then_some(words)
}

/// Fails if a table's directory has a stray file, which a glob would read as part of the table.
fn refuse_strays(survey: &Survey) -> Result<()> {
    for problem in &survey.problems {
        let path = survey.run.path(&problem.path);
        if problem.path.ends_with(".parquet") && path.exists() {
            return Err(anyhow!("{}: {}; `resume` sets it aside", path.display(), problem.what));
        }
    }
    Ok(())
}

fn warn_of_unfinished(survey: &Survey, is_used: impl Fn(&Table) -> bool) {
    let mut unfinished = survey.manifest.plan.tables();
    unfinished.retain(|table| !survey.is_table_finished(table));
    let names = Vec::from_iter(unfinished.iter().map(|table| format!("{}_partial", table.name)));
    if !names.is_empty() {
        tracing::warn!("the run is unfinished; its unfinished tables are {}", names.join(", "));
    }
    for table in unfinished.iter().filter(|table| is_used(table)) {
        tracing::info!("{}_partial covers {}", table.name, survey.coverage(table));
    }
}

/// Checks every byte of the tables that are used, unless that would take long.
/// DuckDB would read a flipped bit as another number.
fn check_tables(survey: &Survey, is_used: impl Fn(&Table) -> bool) -> Result<()> {
    for table in survey.manifest.plan.tables().iter().filter(|table| is_used(table)) {
        let paths = || {
            let files = survey.parts(table).flat_map(|part| part.final_files());
            files.map(|path| survey.run.path(&path))
        };
        let bytes: u64 = paths().flat_map(std::fs::metadata).map(|file| file.len()).sum();
        if bytes > CHECKED_BYTES {
            continue;
        }
        for path in paths() {
            check_file(&path)
                .map_err(|error| anyhow!("{}: {error:#}; `resume` mends it", path.display()))?;
        }
    }
    Ok(())
}
