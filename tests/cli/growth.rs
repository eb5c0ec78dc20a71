//! Runs whose bounds, entries or columns change.

use std::{fs, path::PathBuf, time::SystemTime};

use gamesweep_schemas::Manifest;

use crate::{
    lab::{Lab, Run},
    limits::HEAPS,
    network::{coordinator, worker},
    promises::with_stored,
};

fn stamps(run: &Run, directory: &str) -> Vec<(PathBuf, SystemTime)> {
    let stamp = |file: PathBuf| (file.clone(), fs::metadata(file).unwrap().modified().unwrap());
    run.files(directory).into_iter().map(stamp).collect()
}

fn census(cells: &str) -> String {
    format!(
        "[steps]
        regions = {{ kind = 'ruleset', rules = 'domineering', all = {{ cells = {cells} }}, top = {{ by = 'temperature', per = ['size'], n = 2 }} }}
        counts = {{ kind = 'ruleset', rules = 'domineering', all = {{ cells = {cells} }}, count_by = ['size', 'outcome'] }}
        minus = {{ kind = 'map', over = {{ g = 'regions' }}, expression = '-g' }}"
    )
}

#[test]
fn a_census_grows_and_shrinks_without_touching_what_it_has() {
    let lab = Lab::new();
    let run = lab.sweep("s", &census("7"));
    let seven = run.contents();
    let files = stamps(&run, "tables/regions");
    lab.attempt(&census("9"), &[])
        .is(0, &["`regions` has changed: kept 312 rows", "`counts` has changed: kept"]);
    let grown = stamps(&run, "tables/regions");
    assert!(files.iter().all(|file| grown.contains(file)));
    lab.is_as_if_fresh();
    let nine = run.contents();

    lab.attempt(&census("{ from = 8, to = 9 }"), &[]).is(0, &["not destroyed"]);
    run.expect("SELECT DISTINCT size FROM regions ORDER BY ALL", &["8", "9"]);
    lab.is_as_if_fresh();
    for (cells, contents) in [("7", seven), ("9", nine)] {
        lab.attempt(&census(cells), &[]).is(0, &["nothing to compute"]);
        run.equals(&contents);
    }
    lab.attempt(&census("9").replace("domineering", "cram"), &[]).is(2, &["--recompute"]);
}

#[test]
fn a_census_of_two_bounds_grows_in_either() {
    let lab = Lab::new();
    for (rules, bounds) in [
        ("end-nim", ["heaps = 2, counters = 33", "heaps = 3, counters = 35"]),
        (
            "clobber",
            [
                "rows = 2, columns = 2",
                "rows = { from = 1, to = 2 }, columns = { from = 2, to = 3 }",
            ],
        ),
    ] {
        let _ = fs::remove_dir_all(lab.path("runs"));
        for all in bounds {
            lab.attempt(
                &format!("steps.a = {{ kind = 'ruleset', rules = '{rules}', all = {{ {all} }} }}"),
                &[],
            )
            .is(0, &[]);
        }
        lab.is_as_if_fresh();
    }
}

#[test]
fn a_family_computes_only_its_new_members() {
    let lab = Lab::new();
    let family = |from: u32, to: u32| {
        let keys = format!(
            "kind = 'ruleset', rules = 'cram', positions = ['(.)^n|(.)^n'], n = {{ from = {from}, to = {to} }}"
        );
        format!(
            "[steps]
            rows = {{ {keys}, columns = ['outcome'], where = ['n != 2'], top = {{ by = 'birthday', n = 2 }} }}
            counts = {{ {keys}, count_by = ['value'] }}
            sums = {{ kind = 'sums', of = 'rows', width = 2 }}"
        )
    };
    lab.sweep("s", &family(1, 6));
    for (from, to, kept, new) in [(1, 9, 6, 3), (3, 4, 2, 0), (2, 11, 8, 2), (1, 6, 6, 0)] {
        let said = ["rows", "counts"].map(|step| {
            [format!("`{step}`: kept {kept} rows"), format!("`{step}`: computing {new} new rows")]
        });
        lab.attempt(&family(from, to), &[])
            .is(0, &Vec::from_iter(said.iter().flatten().map(String::as_str)));
        lab.is_as_if_fresh();
        lab.gamesweep(&["verify", "runs/s", "--recompute", "100%"]).is(0, &["all gave"]);
    }
}

#[test]
fn a_file_that_is_edited_grows_its_run_on_a_cluster() {
    let lab = Lab::new();
    let games = |numbers: &mut dyn Iterator<Item = u32>| {
        String::from_iter(numbers.map(|n| format!("{{{n}|*}}\n")))
    };
    lab.write("games.txt", games(&mut (0..60_000)) + "atomic_weight(1)\n");
    lab.sweep("s", "steps.games = { kind = 'list', file = 'games.txt' }");
    lab.write("games.txt", games(&mut (1000..60_500).rev().chain([2000])) + "atomic_weight(1)\n");
    let server = coordinator(&lab, "s.toml", &[]);
    worker(&lab, "runs/s/join.toml").wait().is(0, &[]);
    server.wait().is(0, &["kept 59,002 rows", "computing 500 new rows"]);
    lab.is_as_if_fresh();
}

#[test]
fn more_values_and_a_lower_error_keep_the_draws_and_walks_that_are_done() {
    let sized = |values: u64, error: f64| {
        format!(
            "[steps]
            drawn = {{ kind = 'uniform', day = 3, values = {values}, seed = 5 }}
            size = {{ kind = 'estimate', day = 3, error = {error}, seed = 5 }}"
        )
    };
    let lab = Lab::new();
    let run = lab.sweep("s", &sized(20_000, 0.002));
    let small = run.contents();
    let kept = stamps(&run, "kept");
    lab.attempt(&sized(33_333, 0.0006), &[]).is(0, &[]);
    let grown = stamps(&run, "kept");
    assert!(kept.len() > 5 && kept.iter().all(|file| grown.contains(file)));
    lab.is_as_if_fresh();
    run.expect(
        "SELECT abs(count - 1474) < 4 * standard_error, standard_error <= 0.0006 * count FROM size",
        &["true,true"],
    );
    lab.attempt(&sized(20_000, 0.002), &[]).is(0, &[]);
    run.equals(&small);
    lab.attempt(&sized(20_000, 0.002).replace("seed = 5", "seed = 6"), &[]).is(2, &["--recompute"]);
}

#[test]
fn sums_grow_by_their_new_widths_alone() {
    let lab = Lab::new();
    let sweep = |width: u32| {
        format!(
            "[steps]
            day2 = {{ kind = 'born-by', day = 2 }}
            universe = {{ kind = 'sums', of = 'day2', width = {width} }}
            merged = {{ kind = 'separation', games = 'day2', contexts = 'universe' }}"
        )
    };
    let run = lab.sweep("s", &sweep(3));
    let before = [stamps(&run, "tables/universe"), stamps(&run, "kept")].concat();
    lab.attempt(&sweep(4), &[]).is(0, &["`universe` has changed: kept"]);
    assert!(before.iter().all(|file| stamps(&run, "").contains(file)));
    lab.is_as_if_fresh();
    lab.attempt(&sweep(2), &[]).is(0, &[]);
    lab.is_as_if_fresh();
}

#[test]
fn a_renamed_step_keeps_its_rows_and_twins_do_not_mix() {
    let lab = Lab::new();
    let step = |name: &str, games: &str| {
        format!("steps.{name} = {{ kind = 'list', games = [{games}] }}\n")
    };
    let run = lab.sweep("s", &(step("a", "1, 2") + &step("b", "1, 2")));
    lab.attempt(&(step("b", "1, 2") + &step("c", "1, 2")), &[]).is(0, &["nothing to compute"]);
    lab.attempt(&(step("b", "1, 2") + &step("c", "2, 3")), &[]).is(0, &["`c`: kept 1 row"]);
    run.expect("SELECT list(value ORDER BY value) FROM b UNION ALL SELECT list(value ORDER BY value) FROM c", &["[1, 2]", "[2, 3]"]);
    lab.is_as_if_fresh();
}

#[test]
fn a_map_without_forms_is_a_pool_whenever_it_is_asked_to_be() {
    let map = "[steps]\nday2 = { kind = 'born-by', day = 2 }\nsums = { kind = 'map', over = { g = 'day2', h = 'day2' }, expression = 'g + h', columns = [] }\n";
    let pooled = format!("{map}pool = {{ kind = 'sums', of = 'sums', width = 1 }}");
    for (first, pool_inputs) in [(&*pooled, 1), (map, 2)] {
        let lab = Lab::new();
        let run = lab.sweep("s", first);
        lab.attempt(&pooled, &[]).is(0, &[]);
        run.same_rows("SELECT DISTINCT id FROM sums", "SELECT id FROM pool");
        // It reads the table, or else the two pools again.
        assert_eq!(run.record_of("sums", "pool").division.inputs.len(), pool_inputs);
    }
}

#[test]
fn a_later_pool_or_top_takes_its_values_from_the_table_that_lacks_them() {
    let lab = Lab::new();
    lab.write(
        "heap.lua",
        "function options(p, player)
           local n = tonumber(p)
           return n == 0 and {} or { tostring(player == 'left' and n - 1 or n // 2) }
         end",
    );
    let rows = "[steps]\nheaps = { kind = 'ruleset', rules = 'heap.lua', positions = [1, 2, 3, 4, 5, 6], columns = ['outcome']";
    let run = lab.sweep("s", &format!("{rows} }}"));
    let more = format!(
        "{rows}, top = {{ by = 'birthday', n = 2 }} }}\nsame = {{ kind = 'map', over = {{ g = 'heaps' }}, expression = 'g' }}\nbest = {{ kind = 'map', over = {{ g = 'heaps_top' }}, expression = 'g' }}"
    );
    lab.attempt(&more, &[]).is(0, &[]);
    run.same_rows("SELECT DISTINCT id FROM heaps", "SELECT id FROM same");
    run.same_rows("SELECT DISTINCT id FROM heaps_top", "SELECT id FROM best");
    let manifest: serde_json::Value =
        serde_json::from_str(&lab.read("runs/s/manifest.json")).unwrap();
    let stages = manifest["plan"]["stages"].as_array().unwrap();
    let from_nothing = stages.iter().filter(|stage| stage["inputs"].as_array().unwrap().is_empty());
    assert_eq!(from_nothing.count(), 1, "only one stage plays the positions");
    lab.is_as_if_fresh();
}

fn manifest(lab: &Lab) -> Manifest {
    Manifest::from_json(lab.read("runs/s/manifest.json").as_bytes()).unwrap()
}

/// The steps that have a stage with this role.
fn steps_with(lab: &Lab, role: &str) -> Vec<String> {
    let stages = manifest(lab).plan.stages.into_iter().filter(|spec| spec.role == role);
    let mut steps = Vec::from_iter(stages.map(|spec| spec.step));
    steps.dedup();
    steps
}

#[test]
fn added_columns_are_copied_and_nothing_is_solved_again() {
    let lab = Lab::new();
    let sweep = |cells: u32, more: &str, with: &str| {
        let keys =
            format!("columns = ['temperature'{more}], with = {{ a = 'temperature / 3'{with} }}");
        format!(
            "[steps]
            regions = {{ kind = 'ruleset', rules = 'domineering', all = {{ cells = {cells} }}, {keys}, top = {{ by = 'a', n = 2 }} }}
            games = {{ kind = 'list', games = ['{{n|0}}', 'atomic_weight(1)'], n = {{ from = 1, to = {cells} }}, {keys} }}
            minus = {{ kind = 'map', over = {{ g = 'regions' }}, expression = '-g' }}
            best = {{ kind = 'union', of = ['regions_top'] }}"
        )
    };
    let run = lab.sweep("s", &sweep(6, "", ""));
    let first = run.contents();
    let solved = [stamps(&run, "tables/regions"), stamps(&run, "tables/games")].concat();
    let dependent = stamps(&run, "tables/minus");
    // The first two need only the stored columns, and the others need the values.
    for (more, with) in [
        ("", ", b = 'temperature + 1'"),
        ("", ", b = 'temperature + 2'"),
        (", 'mean', 'form'", ", b = 'temperature + 2'"),
        (", 'value'", ", b = 'a * 3', c = 'value + *'"),
    ] {
        lab.attempt(&sweep(6, more, with), &[]).is(0, &["`regions` has changed: kept"]);
        lab.is_as_if_fresh();
        assert_eq!(steps_with(&lab, "add columns"), ["regions", "games"]);
        assert_eq!(stamps(&run, "tables/minus"), dependent);
    }
    let kept = Vec::from_iter(stamps(&run, "kept").into_iter().map(|(_, time)| time));
    assert!(solved.iter().all(|(_, time)| kept.contains(time)));
    assert!(run.files("set-aside").is_empty());
    lab.gamesweep(&["verify", "runs/s", "--recompute", "100%"]).is(0, &["all gave"]);
    lab.gamesweep(&["resume", "runs/s"]).is(0, &["nothing to compute"]);

    lab.write("s.toml", sweep(7, ", 'mean'", ", b = 'a + 1'"));
    let server = coordinator(&lab, "s.toml", &[]);
    worker(&lab, "runs/s/join.toml").wait().is(0, &[]);
    server.wait().is(0, &["`games`: computing 1 new row"]);
    lab.is_as_if_fresh();
    for name in ["boards", "regions"] {
        let renamed = sweep(7, ", 'mean'", ", b = 'a + 1'").replace("regions", name);
        lab.attempt(&renamed, &[]).is(0, &["nothing to compute"]);
    }
    lab.attempt(&sweep(6, "", ""), &[]).is(0, &[]);
    run.equals(&first);
    lab.attempt(&sweep(6, "", "").replace("/ 3", "/ 4"), &[]).is(2, &["--recompute"]);
    lab.attempt(&sweep(6, "", "").replace("['temperature']", "[]"), &[]).is(2, &["--recompute"]);
}

#[test]
fn every_kind_gains_columns() {
    let lab = Lab::new();
    let sweep = |columns: &str, who_wins: &str, with: &str| {
        let values = format!("columns = [{columns}]{with}");
        format!(
            "[steps]
            day2 = {{ kind = 'born-by', day = 2{with} }}
            bare = {{ kind = 'born-by', day = 2, {values} }}
            drawn = {{ kind = 'uniform', day = 3, values = 50, seed = 1, {values} }}
            sums = {{ kind = 'sums', of = 'bare', width = 2, {values} }}
            minus = {{ kind = 'map', over = {{ g = 'day2' }}, expression = '-g', {values} }}
            pooled = {{ kind = 'map', over = {{ g = 'day2' }}, expression = 'g + g', {values} }}
            both = {{ kind = 'union', of = ['pooled'], {values} }}
            hot = {{ kind = 'search', rules = 'domineering', maximize = 'temperature', sizes = 5, rounds = 1, seed = 1, {values} }}
            pairs = {{ kind = 'outcomes', left = 'day2', right = 'day2'{with} }}
            merged = {{ kind = 'separation', games = 'day2', contexts = 'sums'{with} }}
            octal = {{ kind = 'heaps', rules = ['0.07'], heaps = 500, sequence = true{with} }}
            wins = {{ kind = 'solve', rules = 'cram', positions = ['2x3', '3x3'], columns = ['outcome'{who_wins}]{with} }}"
        )
    };
    lab.sweep("s", &sweep("", "", ""));
    lab.attempt(&sweep("'mean'", ", 'grundy'", ""), &[]).is(0, &[]);
    lab.is_as_if_fresh();
    assert_eq!(steps_with(&lab, "add columns"), ["pooled"]);
    lab.attempt(&sweep("'mean'", ", 'grundy'", ", with = { one = '1' }"), &[]).is(0, &[]);
    lab.is_as_if_fresh();
    assert_eq!(steps_with(&lab, "add columns").len(), 11, "all but the search are copied");
    lab.gamesweep(&["verify", "runs/s", "--recompute", "100%"]).is(0, &["all gave"]);
    lab.gamesweep(&["resume", "runs/s"]).is(0, &["nothing to compute"]);
}

#[test]
fn a_count_gains_columns_without_being_counted_again() {
    let lab = Lab::new();
    let sweep = |with: &str, groups: &str| {
        let keys = format!(
            "kind = 'ruleset', rules = 'domineering', all = {{ cells = 6 }}, with = {{ {with}a = 'size % 2' }}, count_by = ['a'{groups}]"
        );
        format!(
            "[steps]
            plain = {{ {keys} }}
            ranked = {{ {keys}, columns = ['outcome'], top = {{ by = 'temperature', per = 'size', n = 2 }}, time_limit = '1h' }}
            groups = {{ {keys}, top = {{ by = 'count', n = 1 }} }}
            best = {{ kind = 'union', of = ['ranked_top'] }}"
        )
    };
    let run = lab.sweep("s", &sweep("", ""));
    let first = run.contents();
    let untouched = || {
        ["plain", "ranked", "groups_top", "best"].map(|it| stamps(&run, &format!("tables/{it}")))
    };
    let before = untouched();
    for with in ["b = 'temperature + 1', ", "c = 'value + *', b = 'mean * 2', "] {
        lab.attempt(&sweep(with, ""), &[]).is(0, &["computed 1 unit in"]);
        lab.is_as_if_fresh();
        assert_eq!(untouched(), before);
    }
    lab.gamesweep(&["verify", "runs/s", "--recompute", "100%"]).is(0, &["all gave"]);

    // New groups need the rows, which a count does not keep.
    lab.write("s.toml", sweep("b = 'mean > 0', ", ", 'b'"));
    let server = coordinator(&lab, "s.toml", &[]);
    worker(&lab, "runs/s/join.toml").wait().is(0, &[]);
    server.wait().is(0, &[]);
    lab.is_as_if_fresh();
    let wider = sweep("c = '1', b = 'mean > 0', ", ", 'b'");
    lab.attempt(&wider, &[]).is(0, &["computed 1 unit in"]);
    lab.is_as_if_fresh();
    for name in ["renamed", "plain"] {
        lab.attempt(&wider.replace("plain", name), &[]).is(0, &["nothing to compute"]);
    }
    lab.attempt(&sweep("", ""), &[]).is(0, &[]);
    run.equals(&first);
    assert!(run.files("set-aside").is_empty());
    lab.attempt(&sweep("", "").replace("% 2", "% 3"), &[]).is(2, &["--recompute"]);
}

#[test]
fn the_greatest_rows_of_a_count_gain_value_columns() {
    let lab = Lab::new();
    let sweep = |columns: &str| {
        format!(
            "[steps.regions]
            kind = 'ruleset'
            rules = 'domineering'
            all = {{ cells = 6 }}
            columns = [{columns}]
            count_by = ['outcome']
            top = {{ by = 'temperature', per = 'birthday', n = 2 }}"
        )
    };
    let run = lab.sweep("s", &sweep("'outcome'"));
    let first = run.contents();
    let counts = stamps(&run, "tables/regions");
    // The table has `birthday` already, since its rows are grouped by that.
    lab.attempt(&sweep("'outcome', 'birthday'"), &[]).is(0, &["nothing to compute"]);
    lab.is_as_if_fresh();
    for columns in ["'temperature', 'outcome'", "'mean', 'outcome', 'value', 'birthday'"] {
        lab.attempt(&sweep(columns), &[]).is(0, &["computed 1 unit in"]);
        lab.is_as_if_fresh();
        assert_eq!(stamps(&run, "tables/regions"), counts);
    }
    lab.gamesweep(&["resume", "runs/s"]).is(0, &["nothing to compute"]);
    lab.attempt(&sweep("'outcome'"), &[]).is(0, &[]);
    run.equals(&first);
    lab.attempt(&sweep("'mean'"), &[]).is(2, &["--recompute"]);
}

#[test]
fn a_count_is_made_again_if_its_greatest_rows_cannot_gain_a_column() {
    let lab = Lab::new();
    let sweep = |with: &str| {
        format!(
            "[steps]
            day2 = {{ kind = 'born-by', day = 2 }}
            sums = {{ kind = 'map', over = {{ g = 'day2' }}, expression = 'g + g', columns = [], count_by = [], top = {{ by = 'birthday' }}{with} }}"
        )
    };
    lab.sweep("s", &sweep(""));
    lab.attempt(&sweep(", with = { twice = 'mean * 2' }"), &[]).is(0, &[]);
    lab.is_as_if_fresh();
    lab.gamesweep(&["resume", "runs/s"]).is(0, &["nothing to compute"]);
}

#[test]
fn a_table_with_unsolved_rows_gains_columns_and_then_more_time() {
    let lab = Lab::new();
    lab.write("heaps.lua", HEAPS);
    let sweep = |positions: &str, keys: &str| {
        format!(
            "steps.rows = {{ kind = 'ruleset', rules = 'heaps.lua', positions = [{positions}], {keys} }}"
        )
    };
    let run = lab.sweep("s", &sweep("1, 2", "columns = []"));
    let wider = "columns = ['value'], with = { long = 'size > 1' }";
    let query = "SELECT position, value, long, unsolved FROM rows ORDER BY ALL";
    lab.attempt(&sweep("1, 2", &format!("{wider}, time_limit = '20ms'")), &[]).is(0, &[]);
    run.expect(query, &["1,*,false,NULL", "2,*2,false,NULL"]);
    lab.attempt(&sweep("1, 2, 'slow'", &format!("{wider}, time_limit = '20ms'")), &[]).is(0, &[]);
    run.expect(query, &["1,*,false,NULL", "2,*2,false,NULL", "slow,NULL,true,time"]);
    lab.attempt(&sweep("1, 2, 'slow'", &format!("{wider}, time_limit = '1h'")), &[]).is(0, &[]);
    run.expect(query, &["1,*,false,NULL", "2,*2,false,NULL", "slow,0,true,NULL"]);
    run.verify().is(0, &["the run is complete"]);
}

#[test]
fn the_killed_runs_of_earlier_releases_gain_columns_and_keep_their_work() {
    // The second has pieces of its sequence but no row yet, so it has nothing to copy.
    for (stored, kept, copied) in
        [("format-1-killed", "kept 10 units", 1), ("format-2-killed-heaps", "kept 4 units", 0)]
    {
        let lab = with_stored(stored, "runs/s");
        let sweep = manifest(&lab).sweep.text;
        let wider = sweep
            .replace("columns = [\"mean\"]", "columns = [\"mean\", \"value\"]")
            .replace("kind = \"heaps\"", "kind = \"heaps\"\nwith = { half = 'largest / 2' }");
        assert_ne!(wider, sweep);
        lab.attempt(&wider, &[]).is(0, &[kept]);
        assert_eq!(steps_with(&lab, "add columns").len(), copied);
        lab.is_as_if_fresh();
    }
}

#[test]
fn no_draw_is_made_twice_as_a_sample_grows() {
    let lab = Lab::new();
    let sweep = |values: u64| {
        format!("steps.drawn = {{ kind = 'uniform', day = 3, values = {values}, seed = 5 }}")
    };
    let run = lab.sweep("s", &sweep(700));
    for values in [900, 12_345] {
        lab.attempt(&sweep(values), &[]).is(0, &["`drawn` has changed: kept"]);
        lab.is_as_if_fresh();
    }
    assert!(manifest(&lab).former.iter().all(|stage| stage.spec.role != "draw"));
    lab.attempt(&sweep(900), &[]).is(0, &["nothing to compute"]);
    run.expect("SELECT sum(draws) FROM drawn", &["900"]);
}
