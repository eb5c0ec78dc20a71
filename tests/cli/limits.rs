//! `time_limit`, and rows that do not fit in `--memory`.

use std::time::Duration;

use rustix::process::Signal;

use crate::{
    lab::{Lab, eventually},
    network::{coordinator, worker},
};

/// Nim heaps, beside `slow`, which takes a while, and `never`, which never ends.
pub const HEAPS: &str = "
function options(p)
  if p == 'never' then while true do end end
  if p == 'slow' then for _ = 1, 30000000 do end return { '2' } end
  if p == 'bad' then error('no such heap') end
  local smaller = {}
  for n = 0, tonumber(p) - 1 do smaller[#smaller + 1] = tostring(n) end
  return smaller
end";

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("heaps.lua", HEAPS);
    lab
}

fn sweep(positions: &str, limit: &str) -> String {
    let keys = format!("kind = 'ruleset', rules = 'heaps.lua', positions = [{positions}]{limit}");
    format!(
        "[steps]
        rows = {{ {keys}, top = {{ by = 'size', n = 1 }} }}
        counts = {{ {keys}, count_by = ['outcome'], top = {{ by = 'count', n = 9 }} }}
        hot = {{ {keys}, where = ['temperature > 0'], columns = [] }}
        twice = {{ kind = 'map', over = {{ g = 'rows' }}, expression = 'g + 1' }}"
    )
}

#[test]
fn a_row_past_its_limit_is_unsolved_until_the_limit_is_raised() {
    let lab = lab();
    let positions = "1, 2, 'slow'";
    let run = lab.run("runs/s");
    lab.attempt(&sweep(positions, ", time_limit = '10ms'"), &[])
        .is(0, &["`rows` has 1 unsolved row"]);
    run.expect(
        "SELECT position, size, value, id IS NULL, unsolved FROM rows ORDER BY ALL",
        &["1,1,*,false,NULL", "2,1,*2,false,NULL", "slow,4,NULL,true,time"],
    );
    for table in ["counts", "counts_top"] {
        run.expect(&format!("FROM {table} ORDER BY ALL"), &["N,NULL,2", "NULL,time,1"]);
    }
    run.expect("SELECT position, unsolved FROM hot", &["slow,time"]);
    run.expect("SELECT size, (SELECT count(*) FROM twice) FROM rows_top", &["1,2"]);
    assert_eq!(run.status().unwrap()["steps"][0]["unsolved"], 1);
    lab.gamesweep(&["run", "s.toml"]).is(0, &["nothing to compute", "1 unsolved row"]);
    lab.gamesweep(&["verify", "runs/s", "--recompute", "100%"]).is(0, &["all gave"]);
    lab.ok(&["report", "runs/s"]);
    assert!(lab.read("runs/s/report.html").contains("1 row unsolved"));

    lab.attempt(&sweep(positions, ", time_limit = '11ms'"), &[])
        .is(0, &["trying 1 unsolved row again", "1 unsolved row."]);
    let output = lab
        .attempt(&sweep(positions, ", time_limit = '1h'"), &[])
        .is(0, &["trying 1 unsolved row again"]);
    assert!(!output.stdout.contains("has 1 unsolved"));
    run.expect("SELECT value, unsolved FROM rows WHERE position = 'slow'", &["0,NULL"]);
    lab.is_as_if_fresh();
    lab.attempt(&sweep(positions, ""), &[]).is(0, &[]);
    lab.is_as_if_fresh();
}

#[test]
fn a_limit_stops_a_script_on_a_worker_and_survives_growth_and_import() {
    let lab = lab();
    let run = lab.run("runs/s");
    lab.write("s.toml", sweep("1, 'never'", ", time_limit = '50ms'"));
    let server = coordinator(&lab, "s.toml", &[]);
    worker(&lab, "runs/s/join.toml").wait().is(0, &[]);
    server.wait().is(0, &["1 unsolved row"]);
    lab.attempt(&sweep("1, 'never', 3", ", time_limit = '50ms'"), &[])
        .is(0, &["kept 1 row", "taking over 1 unsolved row", "has 1 unsolved row"]);
    lab.is_as_if_fresh();
    let copy = lab.sweep("copy", "[steps]\nrows = { kind = 'import', run = 'runs/s', step = 'rows' }\nsums = { kind = 'sums', of = 'rows', width = 1 }");
    let query = "SELECT position, value, unsolved FROM rows ORDER BY ALL";
    assert_eq!(copy.sql(query), run.sql(query));
    copy.expect("SELECT value FROM sums ORDER BY ALL", &["*", "*3"]);
}

#[test]
fn a_list_may_grow_as_its_limit_is_raised() {
    let lab = lab();
    lab.attempt(&sweep("1, 'slow'", ", time_limit = '10ms'"), &[]).is(0, &["has 1 unsolved row"]);
    lab.attempt(&sweep("1, 'slow', 2", ", time_limit = '1h'"), &[]).is(0, &["kept 1 row"]);
    lab.run("runs/s").expect("SELECT count(value), count(unsolved) FROM rows", &["3,0"]);
    lab.is_as_if_fresh();
}

#[test]
fn a_row_past_the_memory_is_unsolved_until_there_is_more() {
    let lab = Lab::new();
    let boards = "steps.boards = { kind = 'ruleset', rules = 'domineering', positions = ['..|..', '.....|.....|.....|.....|.....']";
    let run = lab.run("runs/s");
    let small = ["--memory", "1MiB", "--threads", "1"];
    lab.attempt(&format!("{boards} }}"), &small).is(1, &["--memory", "`time_limit`"]);
    assert_eq!(run.ask("SELECT value FROM boards_partial"), "+-1");
    lab.attempt(&format!("{boards}, time_limit = '1h' }}"), &small).is(0, &["1 unsolved row"]);
    run.expect("SELECT size, unsolved FROM boards ORDER BY ALL", &["4,NULL", "25,memory"]);
    lab.gamesweep(&["resume", "runs/s", "--memory", "1GiB"])
        .is(0, &["trying 1 unsolved row again"]);
    lab.is_as_if_fresh();
}

#[test]
fn lists_maps_and_censuses_take_a_limit_too() {
    let lab = Lab::new();
    let sweep = |limit: &str| {
        format!(
            "[steps]
            day1 = {{ kind = 'born-by', day = 1 }}
            listed = {{ kind = 'list', games = ['*', '{HARD}'], time_limit = '{limit}' }}
            mapped = {{ kind = 'map', over = {{ g = 'day1' }}, expression = 'g + {HARD}', columns = [], time_limit = '{limit}' }}
            census = {{ kind = 'ruleset', rules = 'cram', all = {{ cells = 4 }}, time_limit = '{limit}' }}
            pooled = {{ kind = 'sums', of = 'mapped', width = 1 }}"
        )
    };
    const HARD: &str = r#"domineering(".....|.....|.....|.....|.....")"#;
    lab.attempt(&sweep("1ms"), &[])
        .is(0, &["`listed` has 1 unsolved row", "`mapped` has 4 unsolved rows"]);
    lab.attempt(&sweep("1h"), &[]).is(0, &["trying 4 unsolved rows again"]);
    lab.run("runs/s").expect("SELECT value FROM pooled ORDER BY ALL", &["*", "-1", "0", "1"]);
    lab.is_as_if_fresh();
}

#[test]
fn a_bad_limit_is_refused_with_its_line() {
    let lab = Lab::new();
    for limit in ["'10'", "'0s'", "'soon'", "10"] {
        lab.attempt(
            &format!("\nsteps.a = {{ kind = 'list', games = [1], time_limit = {limit} }}"),
            &[],
        )
        .is(2, &["s.toml:2", "`time_limit` takes"]);
    }
    lab.attempt("steps.a = { kind = 'born-by', day = 1, time_limit = '1s' }", &[])
        .is(2, &["time_limit"]);
}

#[test]
fn time_in_which_the_run_is_suspended_does_not_count() {
    let lab = lab();
    let positions = "'slow', 'slow', 'slow'";
    let keys = format!("rules = 'heaps.lua', positions = [{positions}], time_limit = '3s'");
    lab.write("s.toml", format!("steps.rows = {{ kind = 'ruleset', {keys} }}"));
    let process = lab.start(&["run", "s.toml", "--threads", "1"]);
    assert!(eventually(|| process.log().contains("computing")));
    std::thread::sleep(Duration::from_millis(200));
    process.signal(Signal::STOP);
    std::thread::sleep(Duration::from_millis(3500));
    process.signal(Signal::CONT);
    process.wait().is(0, &[]);
    lab.run("runs/s").expect("SELECT count(value), count(unsolved) FROM rows", &["3,0"]);
}
