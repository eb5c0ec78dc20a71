//! The DuckDB views of a run.
//!
//! The run may be a stranger's, so loading its views must do nothing but define them. Three things
//! guard against SQL injection:
//!
//! - No semicolon from a sweep or a path reaches the SQL. So every statement starts with words of
//!   ours, even if DuckDB disagrees with us about where a quote or a comment ends.
//! - A view's query is passed as a string to DuckDB's function `query`, which accepts only one
//!   SELECT. A macro's query has parameters, so it cannot be passed in that way.
//! - We call table functions by their full names, which no macro can take.

mod earlier;
mod mentions;
mod names;
mod quote;
mod select;

use anyhow::{Result, anyhow, ensure};
pub use earlier::in_earlier_wording;
pub use mentions::{Mention, mentions};
pub use names::{check_query_name, check_view_name};
use quote::literal;
pub use select::Select;

use crate::{Column, Plan, Query};

/// A table of a run, as DuckDB is to see it.
#[derive(Clone, Debug)]
pub struct Table {
    pub name: String,
    pub columns: Vec<Column>,
    pub source: Source,
}

/// Where a table's Parquet files are. A path is absolute, or relative to where DuckDB starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A glob of all its files. The view has the table's name.
    Finished(String),
    /// Paths or globs, each of which matches a file. The list may be empty. The view is
    /// `NAME_partial`.
    Partial(Vec<String>),
}

const HEADING: &str = "-- Views made by gamesweep. In this directory: duckdb -init views.sql\n";

/// `fraction(2.0625)` is `33/16`. Multiplying a double by 2^62 is exact. These macros bind no
/// variable of their own, since it would capture a column of that name in their argument.
const FRACTION: &str = "\
CREATE OR REPLACE MACRO gamesweep_denominator(x) AS
  CASE WHEN x * pow(2, 62) = floor(x * pow(2, 62))
  THEN pow(2, 62) / gcd(((abs(x::DOUBLE) - floor(abs(x::DOUBLE))) * pow(2, 62))::BIGINT, pow(2, 62)::BIGINT) END;
CREATE OR REPLACE MACRO fraction(x) AS
  (x * gamesweep_denominator(x))::HUGEINT::VARCHAR
  || CASE WHEN x = floor(x) THEN '' ELSE '/' || gamesweep_denominator(x)::HUGEINT::VARCHAR END;
";

/// Python's `execute` takes this for one nested comment. DuckDB's shell does not nest comments,
/// and obeys the command.
const GO_ON_AFTER_ERRORS: &str = "\
-- A mistaken query must not stop the rest. Only the shell sees this command.
/* /* */
.bail off
-- */
";

/// DuckDB would otherwise download an extension that a query needs as soon as the view is defined.
const INSTALL_NOTHING: &str = "\
SET VARIABLE gamesweep_installs = current_setting('autoinstall_known_extensions');
SET autoinstall_known_extensions = false;
";
const INSTALL_AS_BEFORE: &str = "\
SET autoinstall_known_extensions = getvariable('gamesweep_installs');
RESET VARIABLE gamesweep_installs;
";

/// DuckDB's table functions that write files, start things or change how SQL is read when they are
/// selected from.
const FUNCTIONS_WITH_EFFECTS: [&str; 10] = [
    "enable_logging",
    "enable_profiling",
    "create_external_resource",
    "destroy_external_resource",
    "register_external_resource",
    "register_external_resource_type",
    "deregister_external_resource",
    "add_grammar_extension",
    "remove_grammar_extension",
    "start_ui",
];

/// A name of a table, a query or a parameter, in quotes.
fn quoted_name(name: &str) -> Result<String> {
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    ensure!(is_plain, "{name:?} is not a plain identifier");
    Ok(format!("\"{name}\""))
}

/// The rows of a SELECT that is given as a string.
fn rows_of(select: &str) -> String {
    format!("FROM system.main.query({})", literal(select))
}

fn table_statement(table: &Table) -> Result<String> {
    check_view_name(&table.name)?;
    // Without the option, a directory named `a=b` above the run would become a column.
    let read = |files| {
        format!("SELECT * FROM system.main.read_parquet({files}, hive_partitioning = false)")
    };
    let rows = match &table.source {
        Source::Finished(glob) => read(literal(glob)),
        Source::Partial(paths) if paths.is_empty() => {
            let nulls = table.columns.iter().map(|Column { name, kind }| {
                format!("NULL::{} AS \"{}\"", kind.sql(), name.replace('"', "\"\""))
            });
            rows_of(&format!("SELECT {} WHERE false", Vec::from_iter(nulls).join(", ")))
        }
        Source::Partial(paths) => {
            read(format!("[{}]", Vec::from_iter(paths.iter().map(|path| literal(path))).join(", ")))
        }
    };
    let suffix = if matches!(table.source, Source::Partial(_)) { "_partial" } else { "" };
    let name = quoted_name(&format!("{}{suffix}", table.name))?;
    Ok(format!("CREATE OR REPLACE VIEW {name} AS {rows};\n"))
}

fn query_statement(query: &Query) -> Result<String> {
    let name = quoted_name(&query.name)?;
    let select = Select::read(&query.sql).map_err(anyhow::Error::msg)?;
    let words = mentions(&query.sql);
    if let Some(function) = FUNCTIONS_WITH_EFFECTS.iter().find(|name| words.contains_key(**name)) {
        return Err(anyhow!("a query only reads, so it cannot use `{function}`"));
    }
    if query.parameters.is_empty() {
        return Ok(format!("CREATE OR REPLACE VIEW {name} AS {};\n", rows_of(&select.text())));
    }
    let parameters = query.parameters.iter().map(|parameter| quoted_name(parameter));
    let parameters = parameters.collect::<Result<Vec<_>>>()?.join(", ");
    let body = select.without_semicolons().map_err(anyhow::Error::msg)?;
    Ok(format!("CREATE OR REPLACE MACRO {name}({parameters}) AS TABLE\n{body};\n"))
}

/// Checks what can be checked of a query's text without DuckDB.
pub fn check_text(query: &Query) -> Result<()> {
    query_statement(query).map(drop)
}

/// Fails with the reason if a query of a stored run can have no view. `tables` are the names of the
/// run's tables, and `queries` are all its queries.
fn check(query: &Query, tables: &[&str], queries: &[Query]) -> Result<()> {
    check_query_name(query)?;
    let name = query.name.to_lowercase();
    for table in tables.iter().map(|table| table.to_lowercase()) {
        ensure!(name != table && name != format!("{table}_partial"), "a table has its name");
    }
    for other in queries.iter().filter(|other| names::hides_a_function(other)) {
        // DuckDB's function would answer in place of the macro that was meant.
        let is_called = mentions::selects_from_call(&query.sql, &other.name);
        ensure!(!is_called, "it uses the macro `{}`, which is left out", other.name);
    }
    check_text(query)
}

/// The tables and queries of a stored run that can have no view, each with the reason.
pub fn faults(plan: &Plan) -> Vec<String> {
    let tables = Vec::from_iter(plan.tables().iter().map(|table| table.name));
    let mut faults = Vec::new();
    for name in &tables {
        if let Err(cause) = check_view_name(name) {
            faults.push(format!("table {name:?}: {cause}"));
        }
    }
    for query in &plan.queries {
        if let Err(cause) = check(query, &tables, &plan.queries) {
            faults.push(format!("query {:?}: {cause}", query.name));
        }
    }
    faults
}

/// The SQL that makes the views. It leaves out the queries that wait for an unfinished table, and
/// the tables and queries that have [`faults`].
pub fn sql(tables: &[Table], queries: &[Query]) -> String {
    let mut sql = format!("{HEADING}{FRACTION}");
    let mut waiting = Vec::new();
    for table in tables {
        sql.extend(table_statement(table));
        if matches!(table.source, Source::Partial(_)) {
            waiting.push(table.name.to_lowercase());
        }
    }
    let table_names = Vec::from_iter(tables.iter().map(|table| table.name.as_str()));
    let mut statements = String::new();
    for query in mentions::in_order(queries) {
        let words = mentions(&query.sql);
        let is_named =
            |name: &String| matches!(words.get(name), Some(Mention::Name | Mention::Table));
        if waiting.iter().any(is_named) {
            waiting.push(query.name.to_lowercase());
        } else if check(query, &table_names, queries).is_ok() {
            statements.extend(query_statement(query));
        }
    }
    if !statements.is_empty() {
        sql.extend([GO_ON_AFTER_ERRORS, INSTALL_NOTHING, &statements, INSTALL_AS_BEFORE]);
    }
    sql
}
