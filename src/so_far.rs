//! A table's rows as Parquet files, whether it is finished or not.

use std::{ops::ControlFlow, path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use arrow_array::RecordBatch;
use gamesweep_schemas::{
    Column, EachBatch, Fingerprint, Preview, Selection, Size, Table, layout,
    records::Keys,
    views::{self, Source},
};
use gamesweep_store::{Scratch, StageStore, Survey, read_table_file};
use gamesweep_sweeps::so_far;

/// Files that hold a table's rows so far.
pub struct TableFiles {
    pub columns: Vec<Column>,
    pub files: Vec<PathBuf>,
}

impl TableFiles {
    /// Collects a table's files. Rows that are not yet in one are written to `scratch`. A table of
    /// counts, or of the greatest rows, is made from the units that are done.
    pub fn of(survey: &Survey, table: &Table, scratch: &Scratch) -> Result<Self> {
        let columns = table.columns;
        let files = match survey.summary_preview(table) {
            None => survey.rows_so_far(table, scratch)?,
            Some(preview) => vec![
                scratch.write(columns, |out| summarise(survey, columns, preview, scratch, out))?,
            ],
        };
        Ok(Self { columns: columns.to_vec(), files })
    }

    /// The place of a column.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    /// Reads the columns at `indices`, which must ascend, until `each` breaks.
    pub fn scan(
        &self,
        indices: &[usize],
        mut each: impl FnMut(&RecordBatch) -> ControlFlow<()>,
    ) -> Result<()> {
        for path in &self.files {
            if read_table_file(path, indices, &mut each)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn read(&self, out: &mut EachBatch) -> Result<()> {
        let mut result = Ok(());
        self.scan(&Vec::from_iter(0..self.columns.len()), |batch| {
            result = out(batch.clone());
            if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        result
    }
}

/// Makes the rows so far of a table of counts or of greatest rows.
fn summarise(
    survey: &Survey,
    columns: &[Column],
    preview: &Preview,
    scratch: &Scratch,
    out: &mut EachBatch,
) -> Result<()> {
    let (stages, ranking) = match preview {
        Preview::Counts(stages) => (stages, None),
        Preview::TopOfRecords(stages, ranking) => (stages, Some(ranking)),
        Preview::TopOfTable(name, ranking) => {
            let table = survey
                .ranked_table(name)
                .with_context(|| format!("the run has no table `{name}`"))?;
            let rows = TableFiles::of(survey, &table, scratch)?;
            return so_far::top_of_table(
                columns,
                ranking,
                table.columns,
                |each| rows.read(each),
                out,
            );
        }
        Preview::Input | Preview::Drafts => return Ok(()),
    };
    let records = Records::of(survey, stages);
    let read = |keys: &Keys, each: &mut EachBatch| records.read(keys, each);
    so_far::summary_of_records(columns, ranking, records.size, &read, out)
}

/// A snapshot of which units of some stages are done. Their records are read a range of keys at a
/// time, and every range must come from the same units.
struct Records {
    stages: Vec<(Arc<StageStore>, Vec<bool>)>,
    size: Size,
}

impl Records {
    fn of(survey: &Survey, stages: &[Fingerprint]) -> Self {
        let stores = Vec::from_iter(stages.iter().filter_map(|&stage| survey.store(stage)));
        let size = Size::total(&Vec::from_iter(stores.iter().map(|store| store.size_so_far())));
        Self {
            stages: stores.into_iter().map(|store| (store.clone(), store.done())).collect(),
            size,
        }
    }

    fn read(&self, keys: &Keys, each: &mut EachBatch) -> Result<()> {
        for (store, done) in &self.stages {
            for (unit, _) in (0..).zip(done).filter(|&(_, &is_done)| is_done) {
                let selection = Selection::Keys { units: unit..unit + 1, keys: keys.clone() };
                store.read_unit(&selection, each)?;
            }
            store.close_packs();
        }
        Ok(())
    }
}

/// The run's views, in which the unfinished tables that are `wanted` have all their rows so far.
/// Paths in the run start with `root`.
pub fn views(
    survey: &Survey,
    root: &str,
    scratch: &Scratch,
    wanted: impl Fn(&Table) -> bool,
) -> Result<String> {
    let named = |path: &PathBuf| match path.strip_prefix(survey.run.root()) {
        Ok(inside) => format!("{root}{}", inside.display()),
        Err(_) => path.display().to_string(),
    };
    let mut tables = Vec::new();
    for table in survey.manifest.plan.tables() {
        let source = if survey.is_table_finished(&table) {
            Source::Finished(format!("{root}{}", layout::table_glob(table.name)))
        } else if wanted(&table) {
            Source::Partial(
                TableFiles::of(survey, &table, scratch)?.files.iter().map(named).collect(),
            )
        } else {
            Source::Partial(Vec::new())
        };
        tables.push(views::Table {
            name: table.name.to_owned(),
            columns: table.columns.to_vec(),
            source,
        });
    }
    Ok(views::sql(&tables, &survey.manifest.plan.queries))
}

/// Writes `views.sql` for a run that nothing is working on, with the rows so far that it names.
pub fn write_views(survey: &Survey) -> Result<()> {
    let sql = if survey.is_complete() {
        survey.views()
    } else {
        views(survey, "", &Scratch::in_run(&survey.run)?, |_| true)?
    };
    survey.run.write(layout::VIEWS, sql.as_bytes())
}
