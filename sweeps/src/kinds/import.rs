//! `import`: the rows of a finished step of another run.
//!
//! A table with `id` and `form` is read as values, so it can have any value column. If it has only
//! `id`, its step is planned again from the other run's sweep, and is computed again only for a stage
//! that needs a column which the files lack. Any other table is copied as plain cells.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use gamesweep_games::notation::unknown;
use gamesweep_schemas::{
    Column, Fingerprint, ListedReceipt, Manifest, ReceiptDigest, Size, StageRecord, StoredFile,
    Table,
    layout::{self, Blocks},
};
use parquet::arrow::{ProjectionMask, arrow_reader::ParquetRecordBatchReaderBuilder};

use crate::{
    execution::{Estimate, Trimmer, Unit},
    file::{document::Keys, files::Files},
    graph::Definition,
    kind::{ForeignSweep, Kind, Planning},
    rows::{Consumer, ImportOrigin, Needs, Part, Producer, Source},
    table::{Heading, Order, Row, StoredRows, ValueColumn, Values},
};

pub(super) const KIND: Kind = Kind { name: "import", keys: &["run", "step"], plan };

const UNFINISHED: &str = "it is not finished: resume that run first";

fn plan(keys: Keys, planner: &mut dyn Planning) -> Result<Source> {
    let run_item = keys.required("run")?;
    let step_item = keys.required("step")?;
    let run = run_item.text()?.trim_end_matches(['/', '\\']);
    let name = step_item.text()?;
    let files = planner.files();
    let path = format!("{run}/{}", layout::MANIFEST);
    let manifest = files
        .check_size(&path, Manifest::MAX_BYTES)
        .and_then(|()| Manifest::read(files.open(&path)?));
    let manifest = manifest.map_err(|error| {
        run_item.error(format!("cannot import from the run `{run}`: {error:#}"))
    })?;
    let tables = manifest.plan.tables();
    let Some(table) = tables.iter().find(|table| table.name == name) else {
        let known = Vec::from_iter(tables.iter().map(|table| table.name));
        return Err(step_item.error(unknown("step", name, &known)));
    };
    let source = import(planner, run, &manifest, table);
    source
        .map_err(|error| step_item.error(format!("cannot import `{name}` from `{run}`: {error:#}")))
}

fn import(
    planner: &mut dyn Planning,
    run: &str,
    manifest: &Manifest,
    table: &Table,
) -> Result<Source> {
    let files = Arc::new(TableFiles::find(planner.files(), run, manifest, table)?);
    let names = Vec::from_iter(table.columns.iter().map(|column| column.name.clone()));
    let definition = Definition::new("import").with("rows", &files.digests).with("columns", &names);
    let read_as = |heading: Heading| {
        let definition = definition.clone().with("has_values", heading.values.is_some());
        Source::new(
            definition,
            heading.clone(),
            Part::new(Imported { table: files.clone(), heading }),
        )
    };
    let copy = read_as(Heading::of_stored(table.columns));
    let has = |name: &str| names.iter().any(|other| other == name);
    let mut source = if has("id") && has("form") {
        let mut own = table.columns.to_vec();
        own.retain(|column| ValueColumn::find(&column.name).is_none());
        // The original step is planned only to learn its greatest `width`.
        let sums = if has("width") { original(planner, run, manifest, table)? } else { None };
        let widest = sums.and_then(|sums| sums.heading.values?.widest);
        let values = Some(Values { order: Order::Repeating, widest });
        read_as(Heading { values, ..Heading::of_stored(&own) })
    } else if has("id")
        && let Some(original) = original(planner, run, manifest, table)?
    {
        let definition = original.definition.clone().containing("import", &definition);
        Source { definition, ..original }
    } else {
        return Ok(copy);
    };
    source.origin =
        ImportOrigin { columns: Some(names), stored: Some(Arc::new(copy)), ..source.origin };
    Ok(source)
}

/// Plans a table's step from the other run's sweep, to compute values that the table does not hold.
fn original(
    planner: &mut dyn Planning,
    run: &str,
    manifest: &Manifest,
    table: &Table,
) -> Result<Option<Source>> {
    if table.name != table.step {
        return Ok(None);
    }
    let files = planner.files();
    let stored = manifest.sweep.files.clone();
    let sweep = ForeignSweep {
        path: &format!("the sweep of {run}"),
        text: &manifest.sweep.text,
        files: Arc::new(StoredInputs { files, run: run.to_owned(), stored }),
        misreads_entries: manifest.sweep.history.inherited.misreads_entries,
    };
    planner.foreign_step(sweep, table.step)
}

/// The files of another run's sweep, which that run keeps under their hashes.
struct StoredInputs {
    files: Arc<dyn Files>,
    run: String,
    stored: BTreeMap<String, StoredFile>,
}

impl StoredInputs {
    fn path(&self, path: &str) -> Result<String> {
        let file =
            self.stored.get(path).with_context(|| format!("the run does not hold `{path}`"))?;
        let copy = format!("{}/{}", self.run, layout::input(file.hash));
        self.files.check_size(&copy, file.bytes)?;
        Ok(copy)
    }
}

impl Files for StoredInputs {
    fn read(&self, path: &str) -> Result<Bytes> {
        self.files.read(&self.path(path)?)
    }

    fn open(&self, path: &str) -> Result<std::fs::File> {
        self.files.open(&self.path(path)?)
    }

    fn check_size(&self, path: &str, limit: u64) -> Result<()> {
        self.files.check_size(&self.path(path)?, limit)
    }

    fn exists(&self, path: &str) -> bool {
        self.stored.contains_key(path)
    }

    fn include_table_file(&self, path: &str) -> Result<()> {
        self.files.include_table_file(&self.path(path)?)
    }
}

struct TableFiles {
    files: Arc<dyn Files>,
    paths: Vec<String>,
    columns: Vec<Column>,
    rows: u64,
    /// A digest of the rows of each of the table's parts.
    digests: Vec<Fingerprint>,
}

impl TableFiles {
    /// Makes a finished table's files part of the sweep.
    fn find(files: Arc<dyn Files>, run: &str, manifest: &Manifest, table: &Table) -> Result<Self> {
        let mut found = Self {
            files,
            paths: Vec::new(),
            columns: table.columns.to_vec(),
            rows: 0,
            digests: Vec::new(),
        };
        for &part in &table.parts {
            let mut paths = BTreeSet::new();
            let mut digest = ReceiptDigest::default();
            let mut note = |ListedReceipt { unit, units, receipt, .. }| {
                let stem = Blocks { units }.final_stem(unit, &receipt);
                paths.insert(layout::final_file(&manifest.plan.stages[part], &stem));
                digest.add(&receipt);
            };
            let Some(record) = found.record(run, manifest, part, &mut note)? else { continue };
            let size = record.size().context(UNFINISHED)?;
            for path in paths {
                let path = format!("{run}/{path}");
                found.files.include_table_file(&path)?;
                found.paths.push(path);
            }
            found.rows += size.rows;
            found.digests.push(digest.finish());
        }
        Ok(found)
    }

    /// Reads a stage's record. Returns `None` for a stage that only deals with unsolved rows, if
    /// there are none.
    fn record(
        &self,
        run: &str,
        manifest: &Manifest,
        stage: usize,
        each: &mut dyn FnMut(ListedReceipt),
    ) -> Result<Option<StageRecord>> {
        let spec = &manifest.plan.stages[stage];
        let earlier = spec.unsolved_from();
        let mut unsolved = 0;
        for &input in earlier {
            if let Some(record) = self.record(run, manifest, input, &mut drop)? {
                unsolved += record.size().context(UNFINISHED)?.unsolved;
            }
        }
        if !earlier.is_empty() && unsolved == 0 {
            return Ok(None);
        }
        let path = format!("{run}/{}", layout::stage_record(spec.fingerprint));
        if !self.files.exists(&path) {
            bail!(UNFINISHED);
        }
        self.files.check_size(&path, StageRecord::MAX_BYTES)?;
        let record = StageRecord::read(self.files.open(&path)?, each);
        record
            .map(Some)
            .with_context(|| format!("{path} is damaged; `resume` of that run mends it"))
    }
}

/// Reads an imported table, with a unit for each file.
struct Imported {
    table: Arc<TableFiles>,
    /// If the heading has values, they are read from the column `form`.
    heading: Heading,
}

impl Producer for Imported {
    fn units(&self, _: &[Size], _: &Needs) -> u64 {
        self.table.paths.len() as u64
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::exact(self.table.rows)
    }

    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Consumer) -> Result<()> {
        let TableFiles { files, paths, columns, .. } = &*self.table;
        let has_values = self.heading.values.is_some();
        let reader = StoredRows::new(columns, &self.heading, |name| {
            needs.has(name) || (has_values && name == "form")
        });
        let file =
            ParquetRecordBatchReaderBuilder::try_new(files.read(&paths[unit.index as usize])?)?;
        let projection =
            ProjectionMask::roots(file.parquet_schema(), reader.places.iter().copied());
        let mut trimmer = Trimmer::new(unit.memory);
        for batch in file.with_projection(projection).build()? {
            reader.each(&batch?, |stored| {
                trimmer.before_row(unit.arena);
                Ok(unit.arena.with_room(|arena| {
                    let game =
                        stored.form.as_ref().map(|form| arena.read_form(form)).transpose()?;
                    rows.push(arena, Row { own: &|request| request.give_from(&stored.own), game })
                })?)
            })?;
        }
        Ok(())
    }
}
