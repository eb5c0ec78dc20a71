//! Interruptions, shards, changed sweeps and failing units.

use rustix::process::Signal;

use crate::{
    UNDISTURBED,
    lab::{GAMESWEEP, Lab, Output, eventually},
    mixed,
};

#[test]
fn kills_at_many_points_lose_only_the_units_in_flight() {
    let (lab, run) = mixed();
    let mut kills = 0;
    for signal in [Signal::KILL, Signal::KILL, Signal::TERM, Signal::INT].into_iter().cycle() {
        let before = run.units_done();
        let mut process = lab.start(&["run", "mixed.toml", "--threads", ["1", "3"][kills % 2]]);
        assert!(eventually(|| process.has_ended() || run.units_done() > before + kills as u64 % 3));
        if !process.has_ended() {
            process.signal(signal);
        }
        let output = process.wait();
        assert!(
            before == 0
                || output.stderr.contains(&format!("kept {before} unit"))
                || output.stderr.contains("already complete"),
            "{output:?}"
        );
        if output.code == Some(0) {
            break;
        }
        assert!(run.units_done() > before);
        assert_eq!(run.status().unwrap()["running"], false);
        if kills.is_multiple_of(8) {
            run.verify().is(0, &[]);
            lab.ok(&["sql", "runs/mixed", "SHOW TABLES"]);
        }
        kills += 1;
    }
    assert!(kills >= 3, "only {kills} kills");
    run.equals(&UNDISTURBED);
}

#[test]
fn a_finished_sweep_computes_nothing() {
    let lab = Lab::new();
    let run = lab.example("survey");
    let times = || {
        Vec::from_iter(
            run.files("")
                .iter()
                .map(|file| (file.clone(), file.metadata().unwrap().modified().unwrap())),
        )
    };
    let before = times();
    lab.gamesweep(&["run", "survey"]).is(0, &["nothing to compute"]);
    lab.gamesweep(&["resume", "runs/survey"]).is(0, &["nothing to compute"]);
    assert_eq!(times(), before);
}

#[test]
fn little_memory_changes_no_row() {
    let (lab, run) = mixed();
    lab.ok(&["run", "mixed.toml", "--threads", "1", "--memory", "24MiB"]);
    run.equals(&UNDISTURBED);
}

#[test]
fn shards_overlap_die_and_stay_away() {
    let (lab, run) = mixed();
    let shard = |share| lab.start(&["run", "mixed.toml", "--shard", share, "--threads", "1"]);
    let doomed = shard("1/4");
    let others = ["0/4", "0/4", "2/3"].map(shard);
    assert!(eventually(|| run.units_done() > 5));
    drop(doomed);
    for process in others {
        process.wait().is(0, &["is complete"]);
    }
    run.equals(&UNDISTURBED);
}

#[test]
fn a_changed_sweep_keeps_what_it_can_and_mixes_nothing() {
    let lab = Lab::new();
    let sweep = |seed: u32, more: &str| {
        format!(
            "[steps]\nday2 = {{ kind = 'born-by', day = 2 }}\ndrawn = {{ kind = 'sample', options_from = 'day2', forms = 500, seed = {seed} }}\nminus = {{ kind = 'map', over = {{ g = 'drawn' }}, expression = '-g' }}\n{more}"
        )
    };
    let run = lab.sweep("s", &sweep(1, ""));
    let kept = || run.files("tables/day2")[0].metadata().unwrap().modified().unwrap();
    let first = run.contents();
    let time = kept();
    lab.write("s.toml", sweep(2, ""));
    lab.gamesweep(&["run", "s.toml"]).is(2, &["`drawn`, `minus`", "--out", "--recompute"]);
    run.equals(&first);
    lab.sweep("s", &format!("# A comment.\n{}", sweep(1, "day1 = { kind = 'born-by', day = 1 }")));
    run.expect("SELECT count(*) FROM day1", &["4"]);
    lab.write("s.toml", sweep(2, ""));
    lab.ok(&["run", "s.toml", "--recompute"]);
    let fresh = lab.sweep("fresh", &sweep(2, "day1 = { kind = 'born-by', day = 1 }"));
    // `day1` left the sweep, and is still there; the old results are set aside.
    run.equals(&fresh.contents());
    assert_eq!((kept(), run.files("set-aside").len()), (time, 2));
    lab.write("s.toml", sweep(2, "day1 = { kind = 'born-by', day = 0 }"));
    lab.gamesweep(&["run", "s.toml"]).is(2, &["`day1`"]);
}

#[test]
fn a_directory_of_other_files_is_refused() {
    let lab = Lab::new();
    for name in ["thesis.tex", "manifest.json"] {
        lab.write(&format!("{name}.d/{name}"), "{}");
        lab.gamesweep(&["run", "survey", "--out", &format!("{name}.d")])
            .is(2, &["other files", name]);
        assert_eq!(lab.run(&format!("{name}.d")).files("").len(), 1);
    }
}

#[test]
fn a_write_that_fails_stops_the_run_and_it_resumes() {
    let (lab, run) = mixed();
    let limited = ["-c", "ulimit -f 400; exec \"$0\" run mixed.toml", GAMESWEEP];
    Output::of(&mut lab.program("sh", &limited))
        .is(1, &["cannot write", "File too large", "resumes"]);
    run.verify().is(0, &["unfinished"]);
    run.expect("SELECT count(*) FROM drawn_partial", &["0"]);
    std::fs::remove_file(lab.path("mixed.toml")).unwrap();
    lab.ok(&["resume", "runs/mixed"]);
    run.equals(&UNDISTURBED);
}

#[test]
fn a_unit_that_passes_its_memory_is_named_and_the_rest_finishes() {
    let lab = Lab::new();
    lab.write("s.toml", r#"[steps]
        boards = { kind = "ruleset", rules = "domineering", positions = ["..|..", ".....|.....|.....|.....|....."] }
        minus = { kind = "map", over = { g = "boards" }, expression = "-g" }
        day2 = { kind = "born-by", day = 2 }"#);
    let position = ".....|.....|.....|.....|.....";
    lab.gamesweep(&["run", "s.toml", "--memory", "1MiB"])
        .is(1, &["step `boards`", position, "--memory"]);
    lab.gamesweep(&["status", "runs/s"]).is(0, &["missing: step `boards`", position]);
    let run = lab.run("runs/s");
    let states = Vec::from_iter(
        run.status().unwrap()["steps"].as_array().unwrap().iter().map(|step| step["state"].clone()),
    );
    assert_eq!(states, ["failed", "waiting", "complete"]);
    lab.ok(&["resume", "runs/s", "--memory", "1GiB"]);
    run.expect("SELECT value FROM minus ORDER BY ALL", &["+-1", "0"]);
}

#[test]
fn a_ruleset_in_rust_is_swept() {
    let lab = Lab::new();
    let program = std::path::Path::new(GAMESWEEP).with_file_name("examples").join("subtraction");
    lab.write(
        "good.toml",
        "[steps]
         heaps = { kind = 'ruleset', rules = 'subtraction', all = { size = 3 } }
         found = { kind = 'search', rules = 'subtraction', maximize = 'mean', sizes = 3, rounds = 1, seed = 1 }",
    );
    Output::of(&mut lab.program(&program, &["run", "good.toml"])).is(0, &[]);
    lab.run("runs/good")
        .expect("SELECT position, value FROM heaps ORDER BY size", &["1,1", "2,{1|0}", "3,1/2"]);
    lab.run("runs/good")
        .same_rows("SELECT position, id FROM heaps", "SELECT position, id FROM found");
}
