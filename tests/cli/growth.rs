//! Runs whose bounds or entries change.

use std::{fs, path::PathBuf, time::SystemTime};

use crate::{
    lab::{Lab, Run},
    network::{coordinator, worker},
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
