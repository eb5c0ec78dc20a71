//! `for`, `with`, `where` and `union`.

use std::fs;

use crate::{
    lab::{Lab, Output},
    limits::HEAPS,
    network::{coordinator, worker},
};

#[test]
fn each_entry_is_repeated_for_every_tuple() {
    let lab = Lab::new();
    lab.write("rows.txt", "# End-Nim rows\n$a ($(a * b) 1)^b\n7\n");
    let run = lab.sweep(
        "s",
        r#"[steps]
        strips = { kind = "ruleset", rules = "toads-and-frogs", positions = ["(t)^a(.)^(2*b - 3)(f)^c"], for = { a = { from = 2, to = 5 }, b = { from = 2, to = "a - 1", step = 2 }, c = [2, 0, "b"] } }
        heaps = { kind = "ruleset", rules = "end-nim", file = "rows.txt", for = { a = 3, b = [1, 2] } }
        nested = { kind = "ruleset", rules = "clobber", positions = ["((xo)^n.)^2", "1x$n"], n = { from = 1, to = 2 } }
        games = { kind = "list", games = ["{a|-b} + *b", "cram('$(b)x1') + 1/a", "^"], for = { a = [-2, 0], b = [3] } }
        to = { kind = "list", games = ["from"], for = { from = [1], order = [2, 3] }, with = { select = "from * order" } }"#,
    );
    run.expect(
        "SELECT a, b, c, position FROM strips ORDER BY ALL",
        &[
            "3,2,0,ttt.",
            "3,2,2,ttt.ff",
            "4,2,0,tttt.",
            "4,2,2,tttt.ff",
            "5,2,0,ttttt.",
            "5,2,2,ttttt.ff",
            "5,4,0,ttttt.....",
            "5,4,2,ttttt.....ff",
            "5,4,4,ttttt.....ffff",
        ],
    );
    run.expect(
        "SELECT a, b, position FROM heaps ORDER BY ALL",
        &["3,1,3 3 1", "3,2,3 6 1 6 1", "NULL,NULL,7"],
    );
    run.expect(
        "SELECT n, position FROM nested ORDER BY ALL",
        &["1,x", "1,xo.xo.", "2,xo", "2,xoxo.xoxo."],
    );
    run.expect(
        "SELECT input[1], a, b, value FROM games ORDER BY ALL",
        &["^,NULL,NULL,^", "c,-2,3,-1/2*", "c,0,3,NULL", "{,-2,3,{-2*3|-3*3}", "{,0,3,{*3|-3*3}"],
    );
    run.expect(r#"SELECT "order", "select" FROM "to" ORDER BY ALL"#, &["2,2.0", "3,3.0"]);
}

#[test]
fn computed_columns_and_conditions_agree_with_sql() {
    let with = "with = { spread = 'left_stop - right_stop', third = 'spread / 3', wide = 'third >= 1/3', minus = '-value', cooled = 'outcome(cool(value, 1))' }";
    let run = Lab::new().sweep(
        "s",
        &format!(
            "[steps]
            day3 = {{ kind = 'born-by', day = 3, columns = ['value', 'left_stop', 'right_stop', 'mean', 'outcome', 'is_number', 'negative_id', 'grundy'], {with} }}
            kept = {{ kind = 'born-by', day = 3, columns = [], {with}, where = 'wide and (mean < 0 or not outcome = N)' }}
            nulls = {{ kind = 'born-by', day = 3, columns = [], where = 'not grundy > 1 or is_number' }}
            counts = {{ kind = 'born-by', day = 3, {with}, count_by = ['wide', 'spread'] }}
            by_game = {{ kind = 'born-by', day = 3, with = {{ cold = 'cool(value, 2)' }}, count_by = ['cold'] }}
            ranked = {{ kind = 'born-by', day = 3, columns = ['form'], {with}, top = {{ by = 'third', per = 'cooled', n = 2 }} }}
            cold = {{ kind = 'map', over = {{ g = 'day3' }}, expression = 'cool(g, 2)', count_by = ['value'] }}
            pairs = {{ kind = 'outcomes', left = 'ranked_top', right = 'kept' }}
            ties = {{ kind = 'outcomes', left = 'ranked_top', right = 'kept', with = {{ same = 'left_id = right_id' }}, count_by = ['same', 'outcome'] }}"
        ),
    );
    run.expect(
        "SELECT DISTINCT typeof(spread), typeof(wide), typeof(minus), typeof(cooled) FROM day3",
        &["DOUBLE,BOOLEAN,VARCHAR,VARCHAR"],
    );
    run.same_rows(
        "SELECT id, spread, third, wide, minus FROM day3",
        "SELECT g.id, g.left_stop - g.right_stop AS gap, gap / 3, gap >= 1, h.value
         FROM day3 g JOIN day3 h ON h.id = g.negative_id",
    );
    run.same_rows(
        "SELECT id FROM kept",
        "SELECT id FROM day3 WHERE wide AND (mean < 0 OR outcome != 'N')",
    );
    run.same_rows("FROM nulls", "SELECT id FROM day3 WHERE NOT grundy > 1 OR is_number");
    run.same_rows("FROM counts", "SELECT wide, spread, count(*) FROM day3 GROUP BY ALL");
    run.same_rows("FROM by_game", "FROM cold");
    run.same_rows(
        "FROM ranked_top",
        "FROM ranked QUALIFY row_number() OVER (PARTITION BY cooled ORDER BY third DESC, id) <= 2",
    );
    run.same_rows(
        "FROM ties",
        "SELECT left_id = right_id, outcome, count(*) FROM pairs GROUP BY ALL",
    );
}

#[test]
fn computed_columns_are_imported_and_added_to_imports() {
    let lab = Lab::new();
    let keys = "kind = 'list', games = ['{n|0}'], for = { n = [1, 2, 3] }, with = { third = 'n / 3', minus = '-value' }";
    lab.sweep(
        "first",
        &format!("[steps]\nfull = {{ {keys} }}\nbare = {{ {keys}, columns = ['mean'] }}"),
    );
    let run = lab.sweep(
        "s",
        "[steps]
        full = { kind = 'import', run = 'runs/first', step = 'full', with = { twice = 'value + value' } }
        stored = { kind = 'import', run = 'runs/first', step = 'bare', with = { sixth = 'mean / 3' }, where = 'sixth = 1/3' }
        exact = { kind = 'import', run = 'runs/first', step = 'bare', where = 'third = 1/3 or minus = {0|-3}' }",
    );
    run.expect(
        "SELECT n, minus, twice FROM \"full\" ORDER BY n",
        &["1,{0|-1},1", "2,{0|-2},2", "3,{0|-3},3"],
    );
    run.expect("SELECT n, sixth = 1 / 3 FROM stored", &["2,true"]);
    run.expect("SELECT n FROM exact ORDER BY n", &["1", "3"]);
}

#[test]
fn a_family_grows_on_a_cluster_and_a_changed_formula_is_refused() {
    let lab = Lab::new();
    let sweep = |to: u32, formula: &str, condition: &str| {
        let keys = format!(
            "for = {{ a = {{ from = 1, to = {to} }}, b = {{ from = 1, to = 'a' }} }}, with = {{ x = '{formula}' }}, where = '{condition}'"
        );
        format!(
            "[steps]
            boards = {{ kind = 'ruleset', rules = 'cram', positions = ['$(a)x$(b)'], {keys} }}
            counts = {{ kind = 'list', games = ['{{a|b}}'], {keys}, count_by = ['x'] }}
            all = {{ kind = 'union', of = ['boards'] }}"
        )
    };
    lab.sweep("s", &sweep(3, "a * b", "x > 0"));
    lab.attempt(&sweep(3, "a * b", "x>0"), &[]).is(0, &["nothing to compute"]);
    for (formula, condition) in [("a + b", "x > 0"), ("a * b", "x > 0 and a > 1")] {
        lab.attempt(&sweep(3, formula, condition), &[]).is(2, &["boards", "counts", "--recompute"]);
    }
    lab.write("s.toml", sweep(4, "a * b", "x > 0"));
    let server = coordinator(&lab, "s.toml", &[]);
    worker(&lab, "runs/s/join.toml").wait().is(0, &[]);
    server.wait().is(0, &["`boards`: kept 6 rows", "`counts`: computing 4 new rows"]);
    lab.is_as_if_fresh();
    lab.attempt(&sweep(2, "a * b", "x > 0"), &[]).is(0, &["`boards`: computing 0 new rows"]);
    lab.is_as_if_fresh();
}

#[test]
fn an_unsolved_row_has_only_the_computed_columns_that_need_no_game() {
    let lab = Lab::new();
    lab.write("heaps.lua", HEAPS);
    let keys = "kind = 'ruleset', rules = 'heaps.lua', positions = ['1', 'never']";
    let run = lab.sweep(
        "s",
        &format!(
            "[steps]
            limited = {{ {keys}, time_limit = '1s', with = {{ twice = '2 * size', lacks = 'grundy is null' }} }}
            ruled_out = {{ {keys}, with = {{ long = 'size > 1' }}, where = 'is_nimber and not long' }}"
        ),
    );
    run.expect(
        "SELECT position, twice, lacks, unsolved FROM limited ORDER BY ALL",
        &["1,2.0,false,NULL", "never,10.0,NULL,time"],
    );
    run.expect("SELECT position FROM ruled_out", &["1"]);
}

#[test]
fn a_computed_cell_is_never_rounded_or_grouped_wrongly() {
    let long = "{n|{n|0}} + {n/2|0} + {n/4|*} + {n/8|^} + {n/16|*2} + {n/32|v} + {n/64|*3} + {n/128|0} + +-(3 * n)";
    for (keys, cause) in [
        ("with = { x = 'power(2, 60) + n' }".to_owned(), "no double equals"),
        (format!("with = {{ x = '{long}' }}, count_by = ['x']"), "group by `id(x)`"),
    ] {
        let sweep = format!("steps.a = {{ kind = 'list', games = ['n'], n = [1], {keys} }}");
        Lab::new().attempt(&sweep, &[]).is(2, &["n = 1", cause]);
    }
}

#[test]
fn a_union_has_each_value_once_and_is_a_pool() {
    let lab = Lab::new();
    let sweep = |of: &str| {
        format!(
            "[steps]
            day2 = {{ kind = 'born-by', day = 2 }}
            none = {{ kind = 'born-by', day = 1, where = 'temperature > 5' }}
            mine = {{ kind = 'list', games = ['*', '*3', '{{5|0}}', '*3', 'atomic_weight(1)'] }}
            wide = {{ kind = 'sums', of = 'day2', width = 2, columns = [] }}
            joined = {{ kind = 'union', of = [{of}] }}
            minus = {{ kind = 'map', over = {{ g = 'joined' }}, expression = '-g' }}"
        )
    };
    let run = lab.sweep("s", &sweep("'mine', 'none', 'wide', 'day2'"));
    let wanted = "SELECT id FROM wide UNION SELECT id FROM mine WHERE id IS NOT NULL";
    run.same_rows("SELECT id FROM joined", wanted);
    run.same_rows("SELECT g_id FROM minus", wanted);
    run.same_rows("FROM joined SEMI JOIN day2 USING (id)", "FROM day2");
    lab.attempt(&sweep("'day2', 'wide', 'mine', 'mine', 'none'"), &[])
        .is(0, &["nothing to compute"]);
}

#[test]
fn a_mistaken_family_or_formula_is_refused_with_its_line() {
    let lab = Lab::new();
    lab.write("boards.txt", "..\n(.)^c\n");
    let strip = "kind = 'ruleset'\nrules = 'cram'\npositions = ['..',\n'(.)^a']";
    let games = "kind = 'list'\ngames = ['{a|b}', '{b|a}']";
    let day = "kind = 'born-by'\nday = 1";
    for (start, keys, line, cause) in [
        (strip, "for = { b = [1] }", 5, "unknown parameter `a`"),
        (strip, "for = { a = [1], b = [1] }", 6, "no position uses `b`"),
        (strip, "for = { a = [-1, 1] }", 5, "with a = -1: a group cannot be repeated"),
        (strip, "for = { a = [1, 500] }", 5, "with a = 500: "),
        (strip, "for = { a = { from = 3, to = 2 } }", 6, "`a` takes no value"),
        (strip, "for = { a = { from = 1, to = 2, step = 0 } }", 6, "at least 1"),
        (strip, "for = { a = { from = 1, too = 2 } }", 6, "did you mean `to`"),
        (strip, "for = { a = [1.5] }", 6, "whole numbers"),
        (strip, "for = { a = [1], size = [1] }", 6, "collide with the column `size`"),
        (strip, "for = { a = [1], A = [1] }", 6, "collide with the column `a`"),
        (strip, "for = { v = [1] }", 6, "are downs"),
        (strip, "for = {}", 6, "needs a parameter"),
        (strip, "for = { a = [1] }\nn = [1]", 7, "inside `for`"),
        (games, "for.a = { from = 1, to = 'b' }\nfor.b = [1]", 4, "unknown variable `b`"),
        (games, "for.a = [3]\nfor.b = ['a / 2']", 5, "with a = 3: 3/2 is no whole number"),
        (games, "for.a = [0]\nfor.b = ['1 / a']", 5, "division by zero"),
        (games, "for.a = [1]\nfor.b = { from = 1, to = 'power(10, 18)' }", 5, "10,000,000 rows"),
        (games, "for = { a = [1, 2], b = { from = 1, to = 3_000_000 } }", 4, "10,000,000 rows"),
        (day, "with = { mean = '1' }", 4, "collide with the column `mean`"),
        (day, "with = { a = 'b', b = '1' }", 4, "unknown column `b`"),
        (day, "with = { a = 'mean + outcome' }", 4, "is an outcome"),
        (day, "with = { a = 'value' }\ntop = { by = 'a' }", 5, "column of numbers"),
        (day, "where = ['mean > 0',\n'mean + 1']", 5, "expected a condition"),
        ("kind = 'union'", "of = []", 3, "needs some steps"),
        ("kind = 'union'", "of = ['x']", 3, "x -> x"),
    ] {
        lab.attempt(&format!("[steps.x]\n{start}\n{keys}"), &[])
            .is(2, &[&format!("s.toml:{line}: "), cause]);
    }
    let from_file = "steps.x = { kind = 'ruleset', rules = 'cram', file = 'boards.txt', n = [1] }";
    lab.attempt(from_file, &[]).is(2, &["boards.txt:2: ", "unknown parameter `c`"]);
    assert!(!lab.path("runs").exists());
}

/// The stored run was made before `for` and `with`, in format 1. It must never be made again.
#[test]
fn a_run_in_format_1_with_n_and_where_resumes_and_grows() {
    let lab = Lab::new();
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/format-1-families");
    fs::create_dir(lab.path("runs")).unwrap();
    Output::of(&mut lab.program("cp", &["-R", stored, "runs/s"])).is(0, &[]);
    let run = lab.run("runs/s");
    let expected = lab.run("runs/s").contents();
    lab.gamesweep(&["resume", "runs/s"]).is(0, &["nothing to compute"]);
    lab.gamesweep(&["verify", "runs/s", "--recompute", "100%"]).is(0, &["all gave"]);
    fs::remove_file(&run.files("tables/strips")[0]).unwrap();
    lab.ok(&["resume", "runs/s"]);
    run.equals(&expected);

    let manifest: serde_json::Value =
        serde_json::from_str(&lab.read("runs/s/manifest.json")).unwrap();
    let sweep = manifest["sweep"]["text"].as_str().unwrap();
    let grown = sweep.replace("n = { from = 1, to = 4 }", "for = { n = { from = 1, to = 5 } }");
    lab.attempt(&grown, &[]).is(0, &["`strips`: computing 2 new rows"]);
    lab.is_as_if_fresh();
}

/// The stored run was made by the second release. It must never be made again.
#[test]
fn a_resumed_run_loses_the_rows_that_were_corrected_and_keeps_the_others() {
    let lab = Lab::new();
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/format-2-corrected");
    Output::of(&mut lab.program("cp", &["-R", stored, "old"])).is(0, &[]);
    let run = lab.run("old");
    run.verify().is(0, &["the run is complete"]);
    run.expect("SELECT value, x FROM switches, fine", &["NULL,1.0"]);
    let right = run.files("tables/halves");
    lab.gamesweep(&["resume", "old"])
        .is(2, &["kept 1 unit", "no double equals", "n = 41: `stop_count` is out of range"]);
    run.expect("SELECT value FROM switches", &["+-3/2"]);
    assert_eq!(run.files("tables/halves"), right);
    assert_eq!(run.ask("SELECT n FROM stars_partial"), "40");
}

#[test]
fn a_count_past_its_limit_is_an_error_wherever_it_is_used() {
    let lab = Lab::new();
    let cause = ["`stop_count` is out of range"];
    lab.gamesweep(&["eval", "stop_count(*41)"]).is(2, &cause);
    lab.gamesweep(&["eval", "followers(+-4611686018427387904) is null"]).is(2, &["`followers`"]);
    for keys in [
        "where = ['stop_count > 1']",
        "with = { x = 'stop_count(value) % 2' }",
        "count_by = ['stop_count']",
        "top = { by = 'stop_count' }",
    ] {
        let sweep = format!("steps.a = {{ kind = 'list', games = ['*40', '*41'], {keys} }}");
        lab.attempt(&sweep, &["--recompute"]).is(2, &cause);
    }
}
