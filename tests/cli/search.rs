//! The step `search`. Its records are checked against censuses.

use rustix::process::Signal;

use crate::{
    lab::{Lab, eventually},
    manual::blocks,
    network::{coordinator, worker},
};

/// A search of two units a round.
fn step(rules: &str, maximize: &str, keys: &str) -> String {
    format!(
        "[steps.found]\nkind = 'search'\nrules = '{rules}'\nmaximize = '{maximize}'\n\
         seed = 1\npopulation = 64\n{keys}\n"
    )
}

fn regions(rounds: u32) -> String {
    step(
        "domineering",
        "temperature",
        &format!("sizes = {{ from = 8, to = 16 }}\nrounds = {rounds}"),
    )
}

const WORDS: &str = r#"
function options(word, player)
  local moves = {}
  for i in word:gmatch(player == "left" and "()x" or "()o") do
    table.insert(moves, word:sub(1, i - 1))
  end
  return moves
end
"#;
const NEIGHBOURS: &str = r#"
function neighbours(word) return { word .. "x", word .. "o", word:sub(1, -2) } end
"#;

#[test]
fn the_example_meets_the_known_records() {
    let lab = Lab::new();
    lab.gamesweep(&["run", "records"]).is(0, &["new record at size 14", "##"]);
    let run = lab.run("runs/records");
    // The census of `hottest-regions`.
    run.expect(
        "SELECT string_agg(temperature, ' ' ORDER BY cells) FROM hottest",
        &["1 1 5/4 5/4 3/2 3/2 3/2 7/4 7/4 7/4 2 15/8 2 2"],
    );
    run.expect("SELECT max(score) >= 2 FROM graphs", &["true"]);
    run.expect("SELECT bool_and(score = temperature - degree) FROM graphs", &["true"]);
    run.expect("SELECT count(*), count(DISTINCT position) FROM regions WHERE size > 4", &["65,65"]);
    run.same_rows(
        "SELECT size, max(score) FROM regions GROUP BY ALL",
        "SELECT size, max(score) FROM regions_records GROUP BY ALL",
    );
    lab.ok(&["report", "runs/records"]);
    let page = lab.read("runs/records/report.html");
    assert!(page.contains("The best score by round") && page.contains("size 14, score 2,"));
}

#[test]
fn every_ruleset_reaches_the_best_of_its_census_with_exact_values() {
    for (rules, goal, all, size) in [
        ("cram", "grundy", "cells = 10", 10),
        ("toads-and-frogs", "temperature", "length = 8", 8),
        ("toppling-dominoes", "left_options", "length = 7", 7),
        ("clobber", "birthday", "length = 6", 6),
        ("konane", "temperature", "length = 6", 6),
        ("nogo", "temperature", "length = 6", 6),
        ("amazons", "temperature", "length = 5", 5),
        ("end-nim", "atomic_weight", "heaps = 3, counters = 3", 3),
        ("0.77", "grundy", "heaps = 2, counters = 30", 2),
    ] {
        let lab = Lab::new();
        let search = step(rules, goal, &format!("sizes = {size}\nrounds = 2\nkeep = 3"));
        let census = format!(
            "[steps.census]\nkind = 'ruleset'\nrules = '{rules}'\nall = {{ {all} }}\n\
             with = {{ score = '{goal}' }}\ncolumns = []\n"
        );
        let run = lab.sweep("s", &(search + &census));
        let best = |table| format!("(SELECT max(score::DOUBLE) FROM {table} WHERE size = {size})");
        run.expect(
            &format!("SELECT {} >= {}, '{rules}'", best("found"), best("census")),
            &[&format!("true,{rules}")],
        );
        lab.write("found.txt", run.sql("SELECT position FROM found"));
        let again =
            format!("steps.found = {{ kind = 'ruleset', rules = '{rules}', file = 'found.txt' }}");
        let rows = "SELECT position, size, id, value FROM found ORDER BY ALL";
        assert_eq!(run.sql(rows), lab.sweep("again", &again).sql(rows));
    }
}

#[test]
fn the_rows_depend_on_the_sweep_alone() {
    let lab = Lab::new();
    let expected = lab.sweep("s", &regions(3)).contents();
    lab.ok(&["run", "s.toml", "--out", "small", "--threads", "1", "--memory", "24MiB"]);
    lab.run("small").equals(&expected);

    let shards = ["0/2", "1/2"]
        .map(|share| lab.start(&["run", "s.toml", "--out", "shards", "--shard", share]));
    for shard in shards {
        shard.wait().is(0, &[]);
    }
    lab.run("shards").equals(&expected);

    lab.write("served.toml", regions(3));
    let server = coordinator(&lab, "served.toml", &[]);
    let _workers = [(); 2].map(|()| worker(&lab, "runs/served/join.toml"));
    server.wait().is(0, &["new record"]);
    lab.run("runs/served").equals(&expected);
}

#[test]
fn a_search_is_read_after_a_kill_and_goes_on_or_back() {
    let lab = Lab::new();
    lab.write("s.toml", regions(2000));
    let run = lab.run("runs/s");
    let process = lab.start(&["run", "s.toml"]);
    assert!(eventually(|| run.units_done() >= 8));
    process.signal(Signal::KILL);
    process.wait();
    assert_eq!(run.ask("SELECT max(score) FROM found_partial WHERE size = 8"), "3/2");
    lab.gamesweep(&["status", "runs/s"]).is(0, &[" of 2,001 units"]);
    assert_eq!(run.ask("SELECT max(score) FROM found_records_partial WHERE size = 8"), "3/2");

    for rounds in [2, 5, 1] {
        lab.attempt(&regions(rounds), &[]).is(0, &[]);
        lab.is_as_if_fresh();
    }
    let output = lab.attempt(&regions(5), &[]).is(0, &[]);
    assert!(!output.stderr.contains("new record"), "{}", output.stderr);
    lab.attempt(&regions(5).replace("seed = 1", "seed = 2"), &[]).is(2, &["--recompute"]);
}

#[test]
fn where_bounds_what_counts_and_the_rows_are_a_pool() {
    let keys = "sizes = { from = 9, to = 9 }\nrounds = 2\nkeep = 4\n\
                with = { gap = 'left_stop - right_stop' }\nwhere = ['mean > 1', 'gap > 0']\n\
                top = { by = 'mean', n = 1 }\n\
                [steps.census]\nkind = 'ruleset'\nrules = 'domineering'\nall = { cells = { from = 9, to = 9 } }\n\
                where = ['mean > 1', 'left_stop > right_stop']\n\
                [steps.pool]\nkind = 'union'\nof = ['found']";
    let run = Lab::new().sweep("s", &step("domineering", "temperature", keys));
    run.same_rows(
        "SELECT score FROM found",
        "SELECT temperature FROM census ORDER BY temperature DESC LIMIT 4",
    );
    run.expect("SELECT bool_and(mean > 1 AND gap = left_stop - right_stop) FROM found", &["true"]);
    run.same_rows("SELECT DISTINCT id FROM found", "SELECT id FROM pool");
    run.same_rows("SELECT max(mean) FROM found", "SELECT mean FROM found_top");
}

#[test]
fn a_start_is_scored_in_round_zero_once_for_its_symmetries() {
    let keys =
        "sizes = 3\nrounds = 0\nstart = ['..|.#', '#.|..', '(.)^n']\nn = { from = 2, to = 4 }";
    let run = Lab::new().sweep("s", &step("domineering", "mean", keys));
    run.expect("SELECT size, value, round FROM found ORDER BY ALL", &["2,-1,0", "3,*,0", "3,-1,0"]);
}

#[test]
fn a_start_that_is_too_hard_is_unsolved_and_the_search_goes_on() {
    let keys = "sizes = 64\nrounds = 0\nstart = ['8x8', '2x2']\ntime_limit = '0.5s'";
    let run = Lab::new().sweep("s", &step("domineering", "temperature", keys));
    run.expect(
        "SELECT size, score, unsolved FROM found ORDER BY size",
        &["4,1.0,NULL", "64,NULL,time"],
    );
}

#[test]
fn a_script_needs_neighbours() {
    let lab = Lab::new();
    let sweep = step("words.lua", "value", "sizes = { from = 1, to = 6 }\nrounds = 2\nkeep = 2");
    lab.write("words.lua", WORDS);
    lab.attempt(&sweep, &[]).is(2, &["words.lua", "function neighbours(position)"]);
    lab.write("words.lua", format!("{WORDS}{NEIGHBOURS}"));
    // These are Hackenbush stalks.
    lab.sweep("s", &sweep).expect(
        "SELECT position, value FROM found WHERE size = 6 ORDER BY score DESC",
        &["xxxxxx,6", "xxxxxo,9/2"],
    );
}

#[test]
fn mistakes_are_refused_by_name() {
    let lab = Lab::new();
    let keys = "sizes = 5\nrounds = 1";
    for (sweep, cause) in [
        (step("cram", "temprature", keys), "temperature"),
        (step("cram", "degree", keys), "degree"),
        (step("cram", "position", keys), "`maximize` takes a number"),
        (step("cram", "grundy", "sizes = { from = 5, to = 4 }\nrounds = 1"), "to"),
        (step("cram", "grundy", "sizes = 5"), "rounds"),
        (step("cram", "grundy", &format!("{keys}\nstart = []")), "start"),
        (step("cram", "grundy", &format!("{keys}\nn = [1, 2]")), "needs a `start`"),
        (step("cram", "grundy", &format!("{keys}\nstart = ['..?']")), "?"),
        (step("cram", "grundy", &format!("{keys}\nwith = {{ score = 'mean' }}")), "`maximize`"),
    ] {
        lab.attempt(&sweep, &[]).is(2, &["s.toml", cause]);
    }
}

#[test]
fn the_sweep_of_its_page_runs() {
    let run = Lab::new().sweep("s", blocks(include_str!("../../docs/records.md"), "toml")[0]);
    run.expect("SELECT count(DISTINCT size), bool_and(score = grundy) FROM nimbers", &["5,true"]);
}
