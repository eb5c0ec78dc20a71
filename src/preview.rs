//! Tables as text, for people.

use std::{io::Write, ops::ControlFlow};

use anyhow::Result;
use arrow_array::{Array, cast::AsArray, types::Float64Type, types::Int64Type};
use comfy_table::{CellAlignment, Table, presets};
use gamesweep_games::Dyadic;
use gamesweep_schemas::{Type, counted, grouped};
use gamesweep_store::Survey;
use gamesweep_sweeps::{Estimate, Precision};

use crate::{shell::quoted, so_far::TableFiles};

/// A table with at most this many rows is printed when a run ends.
const SMALL_TABLE: u64 = 25;
const WIDEST_CELL: usize = 48;

/// Writes an estimate, as in `1,474`, `about 6,000` or `at most 2.1e15`.
pub fn estimated(estimate: Estimate) -> String {
    let number = match estimate.rows {
        u64::MAX => return "over 1e19".to_owned(),
        rows if rows < 1 << 40 || estimate.precision == Precision::Exact => grouped(rows),
        rows => format!("{:.1e}", rows as f64),
    };
    match estimate.precision {
        Precision::Exact => number,
        Precision::About => format!("about {number}"),
        Precision::AtMost => format!("at most {number}"),
    }
}

/// A double as a fraction, unless it has the long digits of a rounded quotient.
pub fn fraction(number: f64) -> String {
    let plausible = |exact: &Dyadic| {
        let (numerator, exponent) = exact.parts();
        numerator.unsigned_abs() < 1 << 40 || exponent <= 16
    };
    match Dyadic::from_f64(number).filter(plausible) {
        Some(exact) => exact.to_string(),
        // A huge number with many significant bits is an estimate, and its full digits would look
        // exact.
        None if number.abs() >= 2f64.powi(63) && number.to_bits().trailing_zeros() < 13 => {
            format!("{number:e}")
        }
        // Without a precision, zeros would stand in for all digits past the seventeenth.
        None if number.fract() == 0.0 => format!("{number:.0}"),
        None => number.to_string(),
    }
}

/// One cell of a stored table; `None` for NULL.
pub fn cell(array: &dyn Array, kind: Type, row: usize) -> Option<String> {
    let id = |array: &dyn Array, row| {
        uuid::Uuid::from_slice(array.as_fixed_size_binary().value(row))
            .unwrap_or_default()
            .to_string()
    };
    array.is_valid(row).then(|| match kind {
        Type::Id => id(array, row),
        Type::Ids => {
            let ids = array.as_list::<i32>().value(row);
            Vec::from_iter((0..ids.len()).map(|row| id(&ids, row))).join(", ")
        }
        Type::Text => array.as_string::<i32>().value(row).to_owned(),
        Type::Blob => counted(array.as_binary::<i32>().value(row).len() as u64, "byte"),
        Type::Integer => array.as_primitive::<Int64Type>().value(row).to_string(),
        Type::Double => fraction(array.as_primitive::<Float64Type>().value(row)),
        Type::Boolean => array.as_boolean().value(row).to_string(),
    })
}

/// A header and the first rows of a table, without the ids and blobs if it has other columns.
pub fn first_rows(contents: &TableFiles, limit: usize) -> Result<Vec<Vec<String>>> {
    let columns = &contents.columns;
    let has_text =
        columns.iter().any(|column| matches!(&*column.name, "value" | "position" | "input"));
    let readable = |&index: &usize| {
        columns[index].kind != Type::Blob && !(has_text && columns[index].name == "id")
    };
    let indices = Vec::from_iter((0..columns.len()).filter(readable));
    let mut rows = vec![Vec::from_iter(indices.iter().map(|&index| columns[index].name.clone()))];
    contents.scan(&indices, |batch| {
        for row in 0..batch.num_rows().min(limit + 1 - rows.len()) {
            let cells = indices
                .iter()
                .zip(batch.columns())
                .map(|(&index, array)| cell(array, columns[index].kind, row));
            rows.push(cells.map(|cell| cell.unwrap_or_else(|| "NULL".to_owned())).collect());
        }
        if rows.len() > limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(rows)
}

/// Prints rows in columns, the first row being their headings. Numbers go to the right.
pub fn print_aligned(out: &mut impl Write, rows: &[Vec<String>]) -> Result<()> {
    let shown = |cell: &String| match cell.chars().count() {
        len if len > WIDEST_CELL => format!("({len} characters)"),
        _ => cell.replace(char::is_control, " "),
    };
    let is_number = |cell: &str| cell.bytes().all(|byte| b"0123456789,-/".contains(&byte));
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows.iter().map(|row| row.iter().map(shown)));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if rows[1..].iter().all(|row| is_number(&shown(&row[index]))) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    Ok(writeln!(out, "{}", table.trim_fmt())?)
}

/// Prints the small tables of a complete run, each table's size, and how to query it.
pub fn print_run(survey: &Survey) -> Result<()> {
    let mut out = std::io::stdout().lock();
    let plan = &survey.manifest.plan;
    let mut sizes = vec![vec!["table".to_owned(), "rows".to_owned()]];
    for table in plan.tables() {
        let rows = survey.size_so_far(&table).rows;
        sizes.push(vec![table.name.to_owned(), grouped(rows)]);
        if (1..=SMALL_TABLE).contains(&rows) {
            let mut files = Vec::new();
            for part in survey.parts(&table) {
                files
                    .extend(part.final_files_with_rows()?.iter().map(|path| survey.run.path(path)));
            }
            let contents = TableFiles { columns: table.columns.to_vec(), files };
            writeln!(out, "{}", table.name)?;
            print_aligned(&mut out, &first_rows(&contents, SMALL_TABLE as usize)?)?;
            writeln!(out)?;
        }
    }
    let run = quoted(survey.run.root());
    writeln!(out, "{run} is complete")?;
    print_aligned(&mut out, &sizes)?;
    for step in plan.steps.iter().filter(|step| survey.unsolved(step) > 0) {
        let rows = counted(survey.unsolved(step), "unsolved row");
        writeln!(
            out,
            "\n`{step}` has {rows}. The column `unsolved` says why. Any that lacked time or \
             memory are tried again if you raise its `time_limit`, or --memory"
        )?;
    }
    let views = plan.queries.iter().filter(|query| query.parameters.is_empty());
    let views = Vec::from_iter(views.map(|query| query.name.as_str()));
    if !views.is_empty() {
        writeln!(out, "\nQueries: {}", views.join(", "))?;
    }
    let first_table = &sizes[1][0];
    let first = views.first().copied().unwrap_or(first_table);
    writeln!(
        out,
        "\nAsk with DuckDB:\n  gamesweep sql {run} 'SELECT * FROM \"{first}\" LIMIT 20'"
    )?;
    Ok(writeln!(out, "  (cd {run} && duckdb -init views.sql)")?)
}
