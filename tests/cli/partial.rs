//! What is finished can be read, whatever became of the rest.

use rustix::process::Signal;

use crate::{
    lab::{Lab, Run, eventually},
    limits::HEAPS,
    network::{coordinator, worker},
};

/// The last position never ends, and the limit is too long to stop it.
const STUCK: &str = "steps.rows = { kind = 'ruleset', rules = 'heaps.lua', positions = [0, 1, 2, 3, 'never'], time_limit = '1h'";

fn lab(more: &str) -> (Lab, Run) {
    let lab = Lab::new();
    lab.write("heaps.lua", HEAPS);
    lab.write("s.toml", format!("{STUCK}{more} }}"));
    let run = lab.run("runs/s");
    (lab, run)
}

fn is_stuck(run: &Run) -> bool {
    run.status().is_some_and(|status| {
        status["slow"][0]["name"] == "never" && status["steps"][0]["units_done"] == 4
    })
}

#[test]
fn rows_so_far_are_there_during_a_run_and_after_any_end() {
    for signal in [Signal::INT, Signal::KILL] {
        let (lab, run) = lab(", top = { by = 'birthday', n = 2 }");
        let process = lab.start(&["run", "s.toml"]);
        assert!(eventually(|| is_stuck(&run)));
        let status = lab
            .gamesweep(&["status", "runs/s"])
            .is(0, &["\"never\" has taken", "subposition", "time left unknown"]);
        assert!(status.stdout.contains("rows_partial covers 4 of 5 units"), "{status:?}");
        let check = || {
            assert_eq!(run.ask("SELECT value FROM rows_partial ORDER BY position"), "0\n*\n*2\n*3");
            assert_eq!(run.ask("SELECT value FROM rows_top_partial"), "*3\n*2");
        };
        check();
        process.signal(signal);
        process.wait();
        check();
        assert!(lab.ok(&["report", "runs/s", "--out", "-"]).contains("<td>*3</td>"));

        lab.attempt(&lab.read("s.toml").replace(", 'never'", ""), &[])
            .is(0, &["kept 4 rows", "0 new rows"]);
        lab.is_as_if_fresh();
    }
}

#[test]
fn counts_so_far_are_fetched_with_their_coverage() {
    let (lab, run) = lab(", count_by = ['outcome'], top = { by = 'birthday', n = 1 }");
    let _server = coordinator(&lab, "s.toml", &[]);
    let _worker = worker(&lab, "runs/s/join.toml");
    assert!(eventually(|| is_stuck(&run)));
    lab.gamesweep(&["fetch", "--join", "runs/s/join.toml", "--out", "home"])
        .is(1, &["not complete"]);
    lab.run("home").expect("SELECT outcome, count FROM rows_partial", &["N,3", "P,1"]);
    for directory in ["runs/s", "home"] {
        lab.gamesweep(&["sql", directory, "SELECT value FROM rows_top_partial"])
            .is(0, &["*3", "rows_top_partial covers 4 of 5 units (80%)"]);
    }
}

#[test]
fn a_position_that_fails_takes_no_other_with_it() {
    let (lab, run) = lab("");
    let heaps = String::from_iter((0..3000).map(|line| format!("{}\n", line % 7)));
    lab.write("heaps.txt", format!("{heaps}bad\n{heaps}"));
    let sweep = "steps.rows = { kind = 'ruleset', rules = 'heaps.lua', file = 'heaps.txt' }";
    for _ in 0..2 {
        lab.attempt(sweep, &[]).is(2, &["step `rows`", "position \"bad\"", "no such heap"]);
        assert_eq!(run.status().unwrap()["steps"][0]["tables"][0]["rows"], 6000);
        assert_eq!(run.ask("SELECT count(*) FROM rows_partial"), "6000");
        run.expect("SELECT count(*) FROM rows_partial", &["6000"]);
    }
    lab.write("heaps.txt", heaps.repeat(2));
    lab.attempt(sweep, &[]).is(0, &["kept 6,000 rows", "0 new rows"]);
    lab.is_as_if_fresh();
}

#[test]
fn small_results_that_wait_for_their_block_are_read_and_fetched() {
    let (lab, run) = lab("");
    lab.write("s.toml", "steps.rows = { kind = 'ruleset', rules = 'cram', positions = ['.', '..', '(.........|)^9'] }");
    let _server = coordinator(&lab, "s.toml", &[]);
    let _worker = worker(&lab, "runs/s/join.toml");
    assert!(eventually(|| run.units_done() == 2));
    lab.gamesweep(&["fetch", "--join", "runs/s/join.toml", "--out", "home"]).is(1, &[]);
    for directory in ["runs/s", "home"] {
        assert_eq!(lab.run(directory).ask("SELECT value FROM rows_partial ORDER BY size"), "0\n*");
    }
}
