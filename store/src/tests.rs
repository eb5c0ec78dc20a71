//! The store on a real directory, with made-up rows.

use std::{fs, os::unix::fs::symlink, sync::Arc};

use arrow_array::{Int64Array, RecordBatch};
use gamesweep_schemas::{
    Checks, Column, Division, Fingerprint, Notes, Plan, Retention, StageSpec, StoredSweep, Type,
    Unsolved,
};

use crate::*;

fn part(fingerprint: u128, lineage: u128) -> StageSpec {
    StageSpec {
        fingerprint: Fingerprint(fingerprint),
        step: "t".into(),
        table: Some("t".into()),
        columns: vec![Column::new("n", Type::Integer)],
        lineage: Some(Fingerprint(lineage)),
        retention: Retention::Temporary,
        ..StageSpec::default()
    }
}

struct Fixture {
    directory: tempfile::TempDir,
    run: RunDirectory,
}

impl Fixture {
    fn new(parts: &[StageSpec]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let run = RunDirectory::for_output(&directory.path().join("run")).unwrap();
        let fixture = Self { directory, run };
        assert!(fixture.prepare(&fixture.found(), parts, Changes::Refuse).unwrap());
        fixture
    }

    fn found(&self) -> ExistingRun {
        ExistingRun::in_run(&self.run).unwrap()
    }

    fn prepare(
        &self,
        found: &ExistingRun,
        parts: &[StageSpec],
        changes: Changes,
    ) -> anyhow::Result<bool> {
        let plan = Plan { stages: parts.to_vec(), steps: vec!["t".into()], queries: Vec::new() };
        let stored =
            self.run.prepare(found, &StoredSweep::default(), &plan, &|_, _| Ok(()), changes)?;
        Ok(stored.is_some())
    }

    fn stage(&self, spec: &StageSpec, units: u64) -> Arc<StageStore> {
        let store =
            StageStore::divided(&self.run, spec, Division { units, inputs: Vec::new() }).unwrap();
        store.make_directories().unwrap();
        Arc::new(store)
    }

    /// Computes a part of one unit.
    fn finish(&self, spec: &StageSpec, numbers: &[i64]) {
        let store = self.stage(spec, 1);
        commit(&store, 0, numbers, Notes::default()).unwrap();
        assert!(store.compact_and_seal().unwrap());
    }

    fn survey(&self) -> Survey {
        Survey::of(&self.run, self.run.required_manifest().unwrap(), Depth::Bytes).unwrap()
    }

    /// The table's rows so far, sorted.
    fn rows(&self) -> Vec<i64> {
        let survey = self.survey();
        let scratch = Scratch::temporary().unwrap();
        let mut rows = Vec::new();
        assert!(survey.problems.is_empty(), "{:?}", survey.problems);
        for path in survey.rows_so_far(&survey.manifest.plan.tables()[0], &scratch).unwrap() {
            let read = read_table_file(&path, &[0], &mut |batch: &RecordBatch| {
                rows.extend(
                    batch.column(0).as_any().downcast_ref::<Int64Array>().unwrap().values(),
                );
                std::ops::ControlFlow::Continue(())
            });
            assert!(read.unwrap().is_continue());
        }
        rows.sort_unstable();
        rows
    }
}

fn commit(
    store: &Arc<StageStore>,
    unit: u64,
    numbers: &[i64],
    notes: Notes,
) -> anyhow::Result<Committed> {
    let mut upload = Upload::begin(store.clone(), unit);
    let numbers = Arc::new(Int64Array::from(numbers.to_vec()));
    upload.push(RecordBatch::try_new(store.spec.schema(), vec![numbers])?)?;
    upload.commit(notes)
}

/// An attempt under a time limit, at rows that are their own hashes.
fn attempt(store: &Arc<StageStore>, rows: [Option<i64>; 3]) -> anyhow::Result<Committed> {
    let mut checks = Checks::default();
    let solved = Vec::from_iter(rows.into_iter().flatten());
    (0..).zip(rows).for_each(|(place, row)| checks.add(place, row.map(i64::cast_unsigned)));
    let unsolved = Unsolved { rows: 3 - solved.len() as u64, ..Unsolved::default() };
    commit(store, 0, &solved, Notes { unsolved, checks: Some(checks), ..Notes::default() })
}

#[test]
fn small_results_can_be_read_before_and_after_they_share_a_file() {
    let fixture = Fixture::new(&[part(1, 0)]);
    let store = fixture.stage(&part(1, 0), 3);
    for unit in [2, 0, 2] {
        commit(&store, unit, &[unit as i64], Notes::default()).unwrap();
    }
    assert!(!store.compact_and_seal().unwrap() && store.final_files().count() == 0);
    assert_eq!(fixture.rows(), [0, 2]);
    commit(&store, 1, &[1], Notes::default()).unwrap();
    assert!(store.compact_and_seal().unwrap() && fixture.survey().is_complete());
    assert_eq!((fixture.rows(), store.final_files().count()), (vec![0, 1, 2], 1));
}

#[test]
fn every_receipt_is_found_again_in_its_file_and_in_the_seal() {
    let fixture = Fixture::new(&[part(1, 0)]);
    let store = fixture.stage(&part(1, 0), 150);
    let numbers = |unit: u64| vec![unit as i64; unit as usize % 5];
    for unit in (0..150).rev() {
        commit(&store, unit, &numbers(unit), Notes::default()).unwrap();
        assert_eq!(store.compact_and_seal().unwrap(), unit == 0);
    }
    let reopened = fixture.survey().stages[0].clone().unwrap();
    assert_eq!((reopened.size_so_far().units, reopened.size_so_far().rows), (150, 300));
    for unit in 0..150 {
        let receipt = reopened.known_receipt(unit).unwrap().unwrap();
        assert_eq!(receipt.rows, unit % 5);
        assert_eq!(reopened.seal().unwrap().receipt(unit).unwrap(), receipt);
    }
    assert_eq!(commit(&reopened, 77, &numbers(77), Notes::default()).unwrap(), Committed::Stored);
    let error = commit(&reopened, 77, &numbers(72), Notes::default()).unwrap_err();
    assert!(error.to_string().contains("two different results"));
}

#[test]
fn a_process_of_an_old_sweep_changes_nothing_even_if_it_had_begun_to() {
    let fixture = Fixture::new(&[part(1, 0)]);
    let old = fixture.run.guarded_by(&fixture.run.required_manifest().unwrap());
    assert!(fixture.prepare(&fixture.found(), &[part(1, 0)], Changes::Refuse).unwrap());
    old.write("views.sql", b"old").unwrap();
    let about_to_be_renamed = old.temporary("work").unwrap();

    assert!(fixture.prepare(&fixture.found(), &[part(1, 0), part(2, 0)], Changes::Refuse).unwrap());
    fixture.run.write("views.sql", b"new").unwrap();
    assert!(about_to_be_renamed.persist(old.path("views.sql")).is_err());
    for refused in [old.write("views.sql", b"old"), old.remove("views.sql")] {
        assert!(refused.unwrap_err().is::<SweepChanged>());
    }
    old.remove_directory("stages");
    assert!(fixture.run.holds("views.sql", b"new").unwrap() && old.path("stages").exists());
}

#[test]
fn attempts_that_solved_different_rows_agree_and_two_values_do_not() {
    let fixture = Fixture::new(&[part(1, 0)]);
    let store = fixture.stage(&part(1, 0), 2);
    for rows in [[Some(1), None, Some(3)], [None, Some(2), None], [Some(1), Some(2), Some(3)]] {
        assert_eq!(attempt(&store, rows).unwrap(), Committed::Stored);
        assert_eq!(fixture.rows(), [1, 3]);
    }
    let error = attempt(&store, [None, Some(2), Some(4)]).unwrap_err();
    assert!(error.to_string().contains("two different results"));
    assert_eq!(fixture.run.list("conflicts").unwrap().len(), 1);
}

#[test]
fn parts_leave_a_table_and_return_and_another_lineage_is_refused() {
    let first = part(1, 0);
    let second = part(2, 0);
    let fixture = Fixture::new(&[first.clone(), second.clone()]);
    fixture.finish(&first, &[1]);
    fixture.finish(&second, &[2]);
    for (parts, rows) in [(vec![second.clone()], vec![2]), (vec![first, second], vec![1, 2])] {
        assert!(fixture.prepare(&fixture.found(), &parts, Changes::Refuse).unwrap());
        assert_eq!(fixture.rows(), rows);
    }
    let error = fixture.prepare(&fixture.found(), &[part(3, 9)], Changes::Refuse).unwrap_err();
    assert!(error.to_string().contains("--recompute"));
    assert_eq!(fixture.rows(), [1, 2]);
}

#[test]
fn a_process_that_read_an_old_manifest_sets_no_new_result_aside() {
    let old = part(1, 0);
    let new = [part(2, 9)];
    let fixture = Fixture::new(std::slice::from_ref(&old));
    fixture.finish(&old, &[1]);
    let slow_shard = fixture.found();
    assert!(fixture.prepare(&fixture.found(), &new, Changes::Recompute).unwrap());
    fixture.finish(&new[0], &[2]);
    assert!(!fixture.prepare(&slow_shard, &new, Changes::Recompute).unwrap());
    assert!(fixture.prepare(&fixture.found(), &new, Changes::Recompute).unwrap());
    assert_eq!((fixture.rows(), fixture.run.list("set-aside").unwrap().len()), (vec![2], 1));
}

#[test]
fn nothing_is_written_through_a_link() {
    let fixture = Fixture::new(&[part(1, 0)]);
    let run = &fixture.run;
    let outside = fixture.directory.path().join("outside");
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("mine"), "mine").unwrap();
    symlink(outside.join("mine"), run.path("views.sql")).unwrap();
    symlink(&outside, run.path("tables/t")).unwrap();
    run.write("views.sql", b"ours").unwrap();
    for refused in [
        run.write("tables/t/mine", b"ours"),
        run.remove("tables/t/mine"),
        run.make_directory("tables/t/new"),
        run.write("../outside/mine", b"ours"),
    ] {
        assert!(refused.unwrap_err().to_string().contains("link"));
    }
    run.remove_directory("tables/t");
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 1);
    assert_eq!(fs::read(outside.join("mine")).unwrap(), b"mine");
}
