//! A real coordinator and real workers.

use std::os::unix::fs::PermissionsExt;

use gamesweep_coordinator::service::Credentials;
use rustix::process::Signal;

use crate::{
    UNDISTURBED,
    lab::{Lab, Process, Run, eventually},
    limits::HEAPS,
    mixed,
};

const JOIN: &str = "runs/mixed/join.toml";

pub fn coordinator(lab: &Lab, sweep: &str, more: &[&str]) -> Process {
    let process = lab.start(&[&["coordinator", sweep, "--lease", "1s"], more].concat());
    assert!(eventually(|| process.log().contains("serving at")));
    process
}

pub fn worker(lab: &Lab, join: &str) -> Process {
    lab.start(&["worker", "--join", join, "--threads", "1"])
}

/// Waits for a few more units, or for the end.
fn progress(run: &Run) {
    let before = run.units_done();
    assert!(eventually(
        || run.units_done() > before + 3 || run.status().unwrap()["complete"] == true
    ));
}

#[test]
fn two_workers_give_the_rows_of_one_process() {
    let (lab, run) = mixed();
    let early = worker(&lab, JOIN);
    let server = coordinator(&lab, "mixed.toml", &[]);
    assert!(
        lab.read(JOIN).contains("address = \"127.0.0.1:") && !lab.read(JOIN).contains("PRIVATE")
    );
    assert_eq!(lab.path(JOIN).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    // A worker needs only a copy of the join file.
    let elsewhere = Lab::new();
    elsewhere.write("join.toml", lab.read(JOIN));
    for process in [worker(&elsewhere, "join.toml"), early, server] {
        process.wait().is(0, &["complete"]);
    }
    run.equals(&UNDISTURBED);
    assert_eq!(lab.read(JOIN), "complete = true\n");
    assert!(lab.run("state").files("").is_empty());
    worker(&lab, JOIN).wait().is(0, &["the run is complete"]);
}

#[test]
fn workers_are_killed_frozen_and_return() {
    let (lab, run) = mixed();
    let server = coordinator(&lab, "mixed.toml", &[]);
    let frozen = worker(&lab, JOIN);
    let killed = worker(&lab, JOIN);
    assert!(eventually(|| server.log().matches("joined").count() >= 2));
    progress(&run);
    frozen.signal(Signal::STOP);
    drop(killed);
    assert_eq!(run.status().unwrap()["complete"], false);
    assert!(eventually(|| server.log().matches("gone silent").count() >= 2));
    let late = worker(&lab, JOIN);
    progress(&run);
    frozen.signal(Signal::CONT);
    for process in [late, frozen, server] {
        process.wait().is(0, &["complete"]);
    }
    run.equals(&UNDISTURBED);
}

#[test]
fn a_stale_result_arrives_and_is_not_stored_twice() {
    let lab = Lab::new();
    lab.write("heaps.lua", HEAPS);
    // The first row lasts long enough to be seen, and the second keeps the run from ending.
    let step = |name, limit| {
        format!(
            "steps.{name} = {{ kind = 'ruleset', rules = 'heaps.lua', positions = ['never'], time_limit = '{limit}' }}\n"
        )
    };
    lab.write("s.toml", step("first", "8s") + &step("endless", "1h"));
    let server = coordinator(&lab, "s.toml", &[]);
    let run = lab.run("runs/s");
    let frozen = worker(&lab, "runs/s/join.toml");
    assert!(eventually(|| run.status().unwrap()["slow"][0]["step"] == "first"));
    frozen.signal(Signal::STOP);
    assert!(eventually(|| server.log().contains("gone silent")));
    let _other = lab.start(&["worker", "--join", "runs/s/join.toml", "--threads", "2"]);
    assert!(eventually(|| run.status().unwrap()["steps"][0]["state"] == "complete"));
    frozen.signal(Signal::CONT);
    assert!(eventually(|| server.log().contains("a late result of step `first`")));
    assert_eq!(run.ask("SELECT position, unsolved FROM first"), "never,time");
    run.verify().is(0, &[]);
}

#[test]
fn regrouping_a_large_pool_and_an_import_work_through_a_worker() {
    let lab = Lab::new();
    let first = lab.sweep("first", "steps.day2 = { kind = 'born-by', day = 2 }");
    lab.write("s.toml", "[steps]
        day2 = { kind = 'import', run = 'runs/first', step = 'day2' }
        small = { kind = 'born-by', day = 4, class = 'all-small', columns = [] }
        drawn = { kind = 'sample', options_from = 'small', forms = 300, seed = 5, min_options = 1 }
        each = { kind = 'ruleset', rules = 'end-nim', all = { heaps = 4, counters = 32 }, count_by = ['position'] }");
    let server = coordinator(&lab, "s.toml", &[]);
    worker(&lab, "runs/s/join.toml").wait().is(0, &[]);
    server.wait().is(0, &[]);
    let run = lab.run("runs/s");
    assert!(run.record_of("each", "regroup").division.units > 0);
    run.expect(
        "SELECT count(*), count(DISTINCT position), max(count) FROM each",
        &["1082400,1082400,1"],
    );
    assert!(run.record_of("small", "gather").size().unwrap().bytes > 16 << 20);
    // The first release drew these.
    run.expect(
        "SELECT count(*), md5(string_agg(id::VARCHAR || draws, ' ' ORDER BY id)) FROM drawn",
        &["64,d7f65a5276eb69b7a8772db91e664b57"],
    );
    assert_eq!(run.sql("FROM day2 ORDER BY id"), first.sql("FROM day2 ORDER BY id"));
}

#[test]
fn a_lost_input_or_a_huge_error_is_named_and_no_reason_to_rejoin() {
    let lab = Lab::new();
    lab.sweep("first", "steps.day2 = { kind = 'born-by', day = 2 }");
    lab.write("loud.lua", "function options(p) error(('noise '):rep(1 << 20)) end");
    for (name, keys, code, cause) in [
        ("lost", "kind = 'import', run = 'runs/first', step = 'day2'", 1, "cannot fetch"),
        ("loud", "kind = 'ruleset', rules = 'loud.lua', positions = ['x']", 2, "noise noise"),
    ] {
        lab.write(&format!("{name}.toml"), format!("steps.a = {{ {keys} }}"));
        let server = coordinator(&lab, &format!("{name}.toml"), &[]);
        let run = format!("runs/{name}");
        for input in lab.run(&run).files("inputs") {
            if std::fs::read(&input).unwrap().starts_with(b"PAR1") {
                std::fs::remove_file(input).unwrap();
            }
        }
        let log = worker(&lab, &format!("{run}/join.toml")).wait().is(1, &[cause]).stderr;
        assert!(log.len() < 50_000 && log.matches("joined").count() == 1, "{log}");
        server.wait().is(code, &["step `a`", cause]);
        lab.gamesweep(&["status", &run]).is(0, &[cause]);
    }
}

#[test]
fn workers_outlive_their_coordinators() {
    let (lab, run) = mixed();
    let mut server = coordinator(&lab, "mixed.toml", &[]);
    let secrets = lab.read(JOIN).split_once("token").unwrap().1.to_owned();
    let workers = [worker(&lab, JOIN), worker(&lab, JOIN)];
    for _ in 0..3 {
        progress(&run);
        drop(server);
        assert_eq!(run.status().unwrap()["complete"], false);
        server = lab.start(&["coordinator", "mixed.toml"]);
        assert!(eventually(|| server.log().contains("serving at")));
        assert!(lab.read(JOIN).ends_with(&secrets));
    }
    for process in workers.into_iter().chain([server]) {
        process.wait().is(0, &["complete"]);
    }
    run.equals(&UNDISTURBED);
}

#[test]
fn two_coordinators_share_one_run() {
    let (lab, run) = mixed();
    let mut servers = Vec::new();
    for join in ["a.toml", "b.toml"] {
        servers.push(coordinator(&lab, "mixed.toml", &[]));
        lab.write(join, lab.read(JOIN));
        assert!(eventually(|| run.status().unwrap()["running"] == true));
    }
    assert!(servers[1].log().contains("already working on this run"));
    let _workers = [worker(&lab, "a.toml"), worker(&lab, "b.toml")];
    for process in servers {
        process.wait().is(0, &["complete"]);
    }
    run.equals(&UNDISTURBED);
}

#[test]
fn a_wrong_token_or_certificate_is_turned_away() {
    let (lab, run) = mixed();
    let server = coordinator(&lab, "mixed.toml", &[]);
    let _other = coordinator(&lab, "survey", &[]);
    let join = lab.read(JOIN);
    let other = lab.read("runs/survey/join.toml");
    lab.write("token.toml", join.replace("token = \"", "token = \"0"));
    worker(&lab, "token.toml").wait().is(2, &["wrong token"]);
    lab.gamesweep(&["fetch", "--join", "token.toml", "--out", "copy"]).is(2, &["wrong token"]);
    lab.write(
        "certificate.toml",
        [join.split_once("certificate").unwrap().0, other.split_once("certificate").unwrap().1]
            .join("certificate"),
    );
    worker(&lab, "certificate.toml").wait().is(2, &["does not have the certificate"]);
    assert!(eventually(|| server.log().contains("wrong token")
        && server.log().contains("does not trust this run's certificate")));
    assert_eq!((run.units_done(), lab.path("copy").exists()), (0, false));
}

#[test]
fn files_scripts_and_huge_rows_travel_and_fetch_brings_the_run_home() {
    let lab = Lab::new();
    let elsewhere = Lab::new();
    lab.write("games.txt", format!("*\n{{1{}|0}}\n", " ".repeat(5 << 20)));
    lab.write("nim.lua", "function options(p) return #p > 0 and { p:sub(2), '' } or {} end");
    lab.write("s.toml", "[steps]\ngames = { kind = 'list', file = 'games.txt' }\nnim = { kind = 'ruleset', rules = 'nim.lua', positions = ['xx'] }");
    let server = coordinator(&lab, "s.toml", &["--keep-serving"]);
    std::fs::remove_file(lab.path("games.txt")).unwrap();
    elsewhere.write("join.toml", lab.read("runs/s/join.toml"));
    let fetch = ["fetch", "--join", "join.toml", "--out", "home"];
    elsewhere.gamesweep(&fetch).is(1, &["not complete"]);
    worker(&elsewhere, "join.toml").wait().is(0, &[]);
    elsewhere.ok(&fetch);
    server.signal(Signal::TERM);
    server.wait().is(0, &[]);
    assert_eq!(lab.read("runs/s/join.toml"), "complete = true\n");
    let home = elsewhere.run("home");
    home.equals(&lab.run("runs/s").contents());
    home.expect(
        "SELECT value, length(input) FROM games UNION ALL SELECT value, size FROM nim ORDER BY ALL",
        &["*,1", "*2,2", "{1|0},5242885"],
    );
    elsewhere.gamesweep(&["resume", "home"]).is(0, &["nothing to compute"]);
}

#[test]
fn a_unit_that_fails_on_workers_ends_the_run_with_its_error() {
    let lab = Lab::new();
    lab.write("bad.lua", "function options(p)\n  error('no')\nend");
    lab.write("s.toml", "steps.bad = { kind = 'ruleset', rules = 'bad.lua', positions = ['x'] }");
    let server = coordinator(&lab, "s.toml", &[]);
    worker(&lab, "runs/s/join.toml").wait().is(1, &["ended unfinished"]);
    server.wait().is(2, &["step `bad`", "bad.lua:2"]);

    let _server = coordinator(&lab, "s.toml", &["--keep-serving"]);
    lab.gamesweep(&["worker", "--join", "runs/s/join.toml", "--final-status", "3"])
        .is(3, &["ended unfinished"]);
    lab.gamesweep(&["worker", "--join", "none.toml", "--wait", "0s", "--final-status", "3"])
        .is(3, &["gave up"]);
}

#[test]
fn a_coordinator_with_given_credentials_tells_workers_why_it_cannot_start() {
    let lab = Lab::new();
    lab.write("s.toml", "steps.day = { kind = 'born-by', day = 1 }");
    lab.write("credentials.toml", Credentials::generate().unwrap().to_toml().unwrap());
    let first = coordinator(&lab, "s.toml", &["--credentials=credentials.toml"]);
    lab.write("join.toml", lab.read("runs/s/join.toml"));
    worker(&lab, "join.toml").wait().is(0, &[]);
    first.wait().is(0, &[]);

    lab.write("s.toml", "steps.day = { kind = 'list', games = ['*'] }");
    let join: String = lab.read("join.toml");
    let address = join.split('"').nth(1).unwrap();
    let server = lab.start(&[
        "coordinator",
        "s.toml",
        "--credentials=credentials.toml",
        "--listen",
        address,
    ]);
    assert!(eventually(|| server.log().contains("turning workers away")));
    worker(&lab, "join.toml").wait().is(2, &["turned us away", "`day`", "--recompute"]);
}

#[test]
fn a_coordinator_on_every_address_is_reached_by_ipv4_and_ipv6() {
    let lab = Lab::new();
    lab.write("s.toml", "steps.day = { kind = 'born-by', day = 1 }");
    let options = ["--listen=[::]:0", "--advertise=127.0.0.1", "--keep-serving"];
    let _server = coordinator(&lab, "s.toml", &options);
    let join = lab.read("runs/s/join.toml");
    let port = join.split('"').nth(1).unwrap().strip_prefix("127.0.0.1:").unwrap();
    lab.write("join.toml", &join);
    worker(&lab, "join.toml").wait().is(0, &["at 127.0.0.1:"]);
    if std::net::TcpListener::bind("[::1]:0").is_ok() {
        for host in ["[::1]", "::1"] {
            lab.gamesweep(&["worker", "--join=join.toml", &format!("--address={host}:{port}")])
                .is(0, &[&format!("at [::1]:{port}")]);
        }
    }
}

#[test]
fn a_coordinator_with_no_workers_sees_another_process_finish() {
    let lab = Lab::new();
    let server = coordinator(&lab, "survey", &[]);
    lab.example("survey");
    server.wait().is(0, &["is complete"]);
}
