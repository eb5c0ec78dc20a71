//! A process that goes on after another has given its run a different sweep.

use std::{collections::BTreeMap, fs, path::PathBuf};

use rustix::process::Signal;

use crate::{
    lab::{Lab, Process, eventually},
    limits::HEAPS,
    network::{coordinator, worker},
};

const CHANGED: &str = "another process has changed the sweep of runs/s";

fn day(day: u32) -> String {
    format!("steps.day{day} = {{ kind = 'born-by', day = {day} }}\n")
}

/// Every file of the run with its contents, but for temporary files and processes' words.
fn snapshot(lab: &Lab) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = lab.run("runs/s").files("");
    files.retain(|file| {
        let path = file.to_str().unwrap();
        !path.contains("/.tmp-") && !path.contains("/activity/")
    });
    files.into_iter().map(|file| (file.clone(), fs::read(file).unwrap())).collect()
}

/// Lets a suspended process go on, and asserts that it stops without changing the run.
#[track_caller]
fn changes_nothing(lab: &Lab, old: Process) {
    let before = snapshot(lab);
    old.signal(Signal::CONT);
    old.wait().is(1, &[CHANGED]);
    assert!(snapshot(lab) == before);
}

#[test]
fn a_suspended_run_leaves_alone_what_another_sweep_has_finished() {
    for flags in [&[][..], &["--shard", "0/2"]] {
        let lab = Lab::new();
        lab.write("heaps.lua", HEAPS);
        let sweep = |position: &str| {
            let keys = "kind = 'ruleset', rules = 'heaps.lua', time_limit = '1h'";
            format!("steps.rows = {{ {keys}, positions = ['{position}'] }}")
        };
        lab.write("s.toml", sweep("never"));
        let old = lab.start(&[&["run", "s.toml", "--threads", "1"], flags].concat());
        let run = lab.run("runs/s");
        assert!(eventually(|| run.status().is_some_and(|status| status["running"] == true)));
        old.signal(Signal::STOP);
        lab.attempt(&sweep("3"), &[]).is(0, &["is complete"]);
        changes_nothing(&lab, old);
        run.verify().is(0, &["the run is complete"]);
        run.expect("SELECT value FROM rows", &["*3"]);
    }
}

#[test]
fn an_old_coordinator_leaves_the_new_ones_join_file_and_credentials_alone() {
    for has_finished in [false, true] {
        let lab = Lab::new();
        lab.write("s.toml", day(1));
        let old = coordinator(&lab, "s.toml", &["--keep-serving"]);
        if has_finished {
            worker(&lab, "runs/s/join.toml").wait().is(0, &[]);
            assert!(eventually(|| old.log().contains("serving `fetch`")));
        }
        old.signal(Signal::STOP);
        lab.write("s.toml", day(1) + &day(2));
        let new = coordinator(&lab, "s.toml", &[]);
        old.signal(Signal::TERM);
        changes_nothing(&lab, old);
        assert_eq!(lab.run("state").files("").len(), 1);
        worker(&lab, "runs/s/join.toml").wait().is(0, &[]);
        new.wait().is(0, &["is complete"]);
    }
}

#[test]
fn a_change_of_only_a_query_stops_an_idle_coordinator() {
    let lab = Lab::new();
    lab.write("s.toml", day(1));
    let old = coordinator(&lab, "s.toml", &[]);
    lab.attempt(&(day(1) + "queries.all_of_them = 'FROM day1'"), &[]).is(0, &[]);
    old.wait().is(1, &[CHANGED]);
    lab.run("runs/s").expect("SELECT count(*) FROM all_of_them", &["4"]);
}
