//! Each step kind, against the same question asked another way.

use gamesweep_games::values::facts::FACTS;

use crate::lab::Lab;

const DAYS: &str = "[steps]\nday1 = { kind = 'born-by', day = 1 }\nday2 = { kind = 'born-by', day = 2 }\nday3 = { kind = 'born-by', day = 3 }\n";

#[test]
fn the_kernel_agrees_with_building_each_sum() {
    let run = Lab::new().sweep("s", &format!(r#"{DAYS}
        pairs = {{ kind = "outcomes", left = "day3", right = "day2" }}
        built = {{ kind = "map", over = {{ g = "day3", x = "day2" }}, expression = "g + x", columns = ["outcome"] }}
        zeros = {{ kind = "outcomes", left = "day3", right = "day2", where = ["outcome = P"] }}
        by_left = {{ kind = "outcomes", left = "day3", right = "day2", count_by = ["left_id", "outcome"] }}
        by_right = {{ kind = "outcomes", left = "day3", right = "day2", count_by = ["right_id", "outcome"], where = "outcome != N" }}
        merged = {{ kind = "separation", games = "day3", contexts = "day2" }}"#));
    for (one, other) in [
        ("FROM pairs", "SELECT g_id, x_id, outcome FROM built"),
        ("FROM zeros", "FROM pairs WHERE outcome = 'P'"),
        ("FROM by_left", "SELECT left_id, outcome, count(*) FROM pairs GROUP BY ALL"),
        ("FROM by_right", "SELECT right_id, outcome, count(*) FROM pairs WHERE outcome != 'N' GROUP BY ALL"),
        (
            "SELECT id, class FROM merged_classes",
            "SELECT left_id, min(left_id) OVER (PARTITION BY word)
             FROM (SELECT left_id, string_agg(outcome, '' ORDER BY right_id) AS word FROM pairs GROUP BY ALL)",
        ),
        (
            "SELECT classes, merged_pairs FROM merged",
            "SELECT count(*), sum(n * (n - 1) // 2) FROM (SELECT count(*) AS n FROM merged_classes GROUP BY class)",
        ),
    ] {
        run.same_rows(one, other);
    }
}

#[test]
fn a_pool_of_several_pieces_separates_alike_in_any_memory() {
    let lab = Lab::new();
    lab.write(
        "s.toml",
        format!(
            r#"{DAYS}
        drawn = {{ kind = "sample", options_from = "day3", forms = 1000, seed = 1 }}
        wide = {{ kind = "sums", of = "day2", width = 11, columns = [] }}
        seven = {{ kind = "sums", of = "day2", width = 7, columns = [] }}
        by_wide = {{ kind = "separation", games = "drawn", contexts = "wide" }}
        by_seven = {{ kind = "separation", games = "drawn", contexts = "seven" }}"#
        ),
    );
    lab.ok(&["run", "s.toml", "--threads", "1", "--memory", "4GiB"]);
    let run = lab.run("runs/s");
    run.expect("SELECT count(*) > 2 * 65536 FROM wide", &["true"]);
    run.same_rows("FROM by_wide_classes WHERE width <= 7", "FROM by_seven_classes");
    let audit = lab.ok(&[
        "verify",
        "runs/s",
        "--recompute",
        "100%",
        "--threads",
        "1",
        "--memory",
        "256MiB",
    ]);
    assert!(audit.contains(&format!("recomputed {} units: all gave", run.units_done())), "{audit}");
}

#[test]
fn counting_like_sides_together_agrees_with_visiting_each_value() {
    let merged = FACTS.iter().filter(|fact| fact.survives_merging).map(|fact| fact.name);
    let columns = Vec::from_iter(merged);
    for keys in [
        "day = 3",
        "day = 4, max_options = 1",
        "day = 4, class = 'all-small'",
        "day = 4, class = 'transitive'",
    ] {
        let step = |name, key| {
            format!("steps.{name} = {{ kind = 'born-by', {keys}, {key} = {columns:?} }}\n")
        };
        let run = Lab::new().sweep("s", &(step("counted", "count_by") + &step("plain", "columns")));
        run.same_rows(
            "FROM counted",
            &format!("SELECT {}, count(*) FROM plain GROUP BY ALL", columns.join(", ")),
        );
    }
}

#[test]
fn where_top_and_count_by_agree_with_sql() {
    let step =
        |name: &str, keys: &str| format!("{name} = {{ kind = 'born-by', day = 3, {keys} }}\n");
    let conditions = [
        ("temperature >= 1/2", "temperature >= 0.5"),
        ("mean < 1/3', 'mean > -0.3", "mean < 1/3 AND mean > -0.3"),
        ("outcome = N', 'not is_all_small", "outcome = 'N' AND NOT is_all_small"),
        ("left_stop = right_stop', 'birthday != 3", "left_stop = right_stop AND birthday != 3"),
        ("value > 0", "outcome = 'L'"),
        ("value || 0", "outcome = 'N'"),
        ("value = {0|0} + 2/2", "value = '1*'"),
        ("atomic_weight is not null", "is_all_small"),
    ];
    let filtered = conditions.iter().enumerate().map(|(place, (condition, _))| {
        step(&format!("w{place}"), &format!("where = ['{condition}']"))
    });
    let others = [
        step("own", "where = ['value = -value'], count_by = []"),
        step("hot", "top = { by = 'temperature', per = 'outcome', n = 7 }"),
        step(
            "both",
            "count_by = ['outcome', 'mean'], top = { by = 'temperature', per = 'outcome', n = 7 }",
        ),
        step("common", "count_by = ['temperature'], top = { by = 'count', n = 2 }"),
        step("bare", "columns = [], top = { by = 'mean', n = 3 }"),
    ];
    let run = Lab::new().sweep(
        "s",
        &String::from_iter([DAYS.to_owned()].into_iter().chain(filtered).chain(others)),
    );
    for (place, (_, sql)) in conditions.iter().enumerate() {
        run.same_rows(&format!("FROM w{place}"), &format!("FROM day3 WHERE {sql}"));
    }
    run.expect("FROM own", &["30"]);
    run.same_rows("FROM hot_top", "FROM day3 QUALIFY row_number() OVER (PARTITION BY outcome ORDER BY temperature DESC, id) <= 7");
    run.same_rows("FROM both_top", "FROM hot_top");
    run.same_rows("FROM \"both\"", "SELECT outcome, mean, count(*) FROM day3 GROUP BY ALL");
    run.same_rows("FROM common_top", "FROM common ORDER BY count DESC LIMIT 2");
    run.same_rows("FROM bare_top", "SELECT id, mean FROM day3 ORDER BY mean DESC, id LIMIT 3");
}

#[test]
fn a_pool_is_the_distinct_kept_values_whatever_the_columns() {
    let run = Lab::new().sweep("s", &format!(r#"{DAYS}
        weights = {{ kind = "map", over = {{ g = "day3" }}, expression = "atomic_weight(g)", columns = [] }}
        again = {{ kind = "map", over = {{ w = "weights" }}, expression = "w" }}
        hot = {{ kind = "born-by", day = 2, where = ["temperature > 0"], columns = ["mean"] }}
        doubled = {{ kind = "sums", of = "hot", width = 2 }}
        pairs = {{ kind = "map", over = {{ g = "hot", h = "hot" }}, expression = "g + h" }}"#));
    run.expect("SELECT count(*), count(id) FROM weights", &["1474,67"]);
    run.expect("SELECT list(value ORDER BY mean) FROM again", &["[-2, -1, 0, 1, 2]"]);
    run.same_rows("SELECT id FROM doubled", "SELECT id FROM hot UNION SELECT id FROM pairs");
}

#[test]
fn empty_pools_give_empty_tables() {
    let run = Lab::new().sweep("s", &format!(r#"{DAYS}
        nothing = {{ kind = "list", games = [] }}
        a = {{ kind = "sums", of = "nothing", width = 3 }}
        b = {{ kind = "outcomes", left = "day1", right = "nothing" }}
        c = {{ kind = "map", over = {{ g = "day1", h = "nothing" }}, expression = "g", top = {{ by = "mean" }} }}
        d = {{ kind = "separation", games = "day1", contexts = "nothing" }}
        e = {{ kind = "separation", games = "nothing", contexts = "day1" }}"#));
    run.expect("SELECT count(*) FROM (SELECT 1 FROM a UNION ALL SELECT 1 FROM b UNION ALL SELECT 1 FROM c_top)", &["0"]);
    run.expect("FROM d UNION ALL FROM e", &["1,0,1,6", "1,4,0,0"]);
}

#[test]
fn huge_and_deep_values_pass_through_the_workers() {
    let deep = format!("{}-1{}", "{0|".repeat(10_000), "}".repeat(10_000));
    let run = Lab::new().sweep("s", &format!(r#"{DAYS}
        odd = {{ kind = "list", games = ["1000000000000", "-1000000000000", "*1000", "{{0|1/2147483648}}", "{deep}"] }}
        pairs = {{ kind = "outcomes", left = "odd", right = "day1", count_by = ["outcome"] }}"#));
    run.expect(
        "SELECT birthday, value FROM odd ORDER BY ALL",
        &[
            "33,1/4294967296",
            "1000,*1000",
            "10001,NULL",
            "1000000000000,-1000000000000",
            "1000000000000,1000000000000",
        ],
    );
    run.expect("SELECT sum(count), sum(count) FILTER (outcome = 'P') FROM pairs", &["20,NULL"]);
}

#[test]
fn a_number_that_no_double_equals_is_an_error() {
    let lab = Lab::new();
    lab.write("s.toml", "steps.big = { kind = 'list', games = ['{4611686018427387904|1/4}'] }");
    lab.gamesweep(&["run", "s.toml"])
        .is(2, &["`big`", "{4611686018427387904|1/4}", "18446744073709551617/8"]);
}

#[test]
fn a_step_is_imported_with_or_without_its_forms() {
    let lab = Lab::new();
    lab.write("games.txt", "*\n^\n{2|0}\n^\n3\n");
    lab.sweep("first", "[steps]\nfull = { kind = 'list', file = 'games.txt' }\nbare = { kind = 'list', file = 'games.txt', columns = ['mean'], where = 'mean < 2' }");
    let run = lab.sweep("second", r#"[steps]
        full = { kind = "import", run = "runs/first", step = "full" }
        bare = { kind = "import", run = "runs/first", step = "bare" }
        weighed = { kind = "import", run = "runs/first", step = "full", columns = ["atomic_weight"], where = "value > 0" }
        minus = { kind = "map", over = { g = "bare" }, expression = "-g" }"#);
    run.same_rows("FROM \"full\"", "FROM '../first/tables/full/*.parquet'");
    run.same_rows("FROM bare", "FROM '../first/tables/bare/*.parquet'");
    run.expect("SELECT input, atomic_weight FROM weighed ORDER BY ALL", &["3,NULL", "^,1", "^,1"]);
    run.expect("SELECT value FROM minus ORDER BY ALL", &["*", "v", "{0|-2}"]);
    let expected = run.contents();
    std::fs::remove_dir_all(lab.path("runs/first")).unwrap();
    std::fs::remove_dir_all(lab.path("runs/second/tables")).unwrap();
    lab.ok(&["resume", "runs/second"]);
    run.equals(&expected);
}

#[test]
fn an_import_tells_an_unfinished_table_from_an_unreadable_one() {
    let lab = Lab::new();
    let record =
        lab.sweep("first", "steps.day = { kind = 'born-by', day = 1 }").files("stages").remove(0);
    let import =
        || lab.attempt("steps.day = { kind = 'import', run = 'runs/first', step = 'day' }", &[]);
    std::fs::write(&record, "{").unwrap();
    import().is(2, &["is damaged"]);
    std::fs::remove_file(&record).unwrap();
    import().is(2, &["not finished"]);
    std::fs::create_dir(&record).unwrap();
    import().is(2, &["cannot read"]);
}

#[test]
fn imported_sums_keep_their_widths() {
    let lab = Lab::new();
    lab.sweep(
        "first",
        &format!(
            r#"{DAYS}
        full = {{ kind = "sums", of = "day2", width = 3 }}
        bare = {{ kind = "sums", of = "day2", width = 3, columns = [] }}"#
        ),
    );
    let run = lab.sweep(
        "second",
        &format!(
            r#"{DAYS}
        own = {{ kind = "sums", of = "day2", width = 3 }}
        whole = {{ kind = "import", run = "runs/first", step = "full" }}
        bare = {{ kind = "import", run = "runs/first", step = "bare" }}
        by_own = {{ kind = "separation", games = "day3", contexts = "own" }}
        by_whole = {{ kind = "separation", games = "day3", contexts = "whole" }}
        by_bare = {{ kind = "separation", games = "day3", contexts = "bare" }}"#
        ),
    );
    run.expect("SELECT width, contexts FROM by_whole ORDER BY ALL", &["1,22", "2,184", "3,866"]);
    run.same_rows("FROM by_whole", "FROM by_own");
    run.same_rows("FROM by_bare", "FROM by_own");
}

#[test]
fn counting_no_rows_gives_zero() {
    let text =
        "steps.hot = { kind = 'born-by', day = 2, where = 'temperature > 1', count_by = [] }";
    Lab::new().sweep("s", text).expect("FROM hot", &["0"]);
}

#[test]
fn sums_go_to_the_widest_width() {
    let run = Lab::new().sweep(
        "s",
        r#"[steps]
        one = { kind = "list", games = ["1", "*"] }
        wide = { kind = "sums", of = "one", width = 256 }"#,
    );
    run.expect(
        "SELECT count(*), max(mean), max(width) FILTER (value = '0') FROM wide",
        &["513,256.0,2"],
    );
}

#[test]
fn censuses_give_the_known_figures() {
    let run = Lab::new().sweep("s", r#"[steps]
        boards = { kind = "ruleset", rules = "domineering", all = { rows = 4, columns = 4 } }
        strips = { kind = "ruleset", rules = "toads-and-frogs", all = { length = 5 } }
        family = { kind = "ruleset", rules = "clobber", positions = ["(xxo)^n"], n = { from = 1, to = 6 } }
        heaps = { kind = "ruleset", rules = "end-nim", positions = ["(3)^2 1"] }"#);
    run.expect("SELECT count(*), count(DISTINCT id), count(*) FILTER (temperature > 0), fraction(max(temperature)) FROM boards", &["65536,717,29879,7/4"]);
    run.expect("SELECT count(DISTINCT position), count(DISTINCT id) FROM strips", &["363,26"]);
    run.expect(
        "SELECT list(ups ORDER BY n), max(size) FROM (SELECT n, size, value AS ups FROM family)",
        &["[^, ^, ^^, ^^, ^3, ^3],18"],
    );
    run.expect("SELECT position, size FROM heaps", &["3 3 1,3"]);
}
