//! A run's views: that they load in any order, and that loading them does nothing else.

use gamesweep_schemas::{
    Column, Manifest, Query, Type,
    views::{self, Source, Table},
};

use crate::lab::{GAMESWEEP, Lab, Output};

const DAY2: &str = "steps.day2 = { kind = 'born-by', day = 2 }\n[queries]\n";

/// What a query gives after `duckdb -init views.sql` in `directory`.
#[track_caller]
fn after_init(lab: &Lab, directory: &str, query: &str) -> String {
    let arguments = ["-init", "views.sql", "-list", "-noheader", "-c", query];
    let mut duckdb = lab.program("duckdb", &arguments);
    Output::of(duckdb.current_dir(lab.path(directory))).is(0, &[]).stdout.trim_end().to_owned()
}

/// Asserts the one cell of a query, through `sql` and through `views.sql`.
#[track_caller]
fn expect(lab: &Lab, query: &str, cell: &str) {
    assert_eq!(after_init(lab, "runs/s", query), cell, "{query}");
    let json = lab.ok(&["sql", "runs/s", &format!("FROM ({query}) t(x)"), "--format", "json"]);
    let found = &serde_json::from_str::<serde_json::Value>(&json).unwrap()[0]["x"];
    assert_eq!(found.as_str().map_or(found.to_string(), String::from), cell, "{query}");
}

#[test]
fn a_query_may_use_a_later_one_in_any_way_and_a_mistaken_one_stops_no_other() {
    let lab = Lab::new();
    let queries = r#"
        unparsed = "SELECT FROM WHERE"
        "unparsed_macro(x)" = "SELECT x x x"
        unbound = "FROM nowhere"
        listed = "FROM day2, last"
        joined = "FROM day2 x JOIN day2 y USING (id), \"Last\""
        named = "FROM query_table('last')"
        described = "SUMMARIZE last"
        called = "FROM day2, twice(1)"
        "twice(n)" = "SELECT 2 * n FROM day2 SEMI JOIN last ON true LIMIT 1"
        shadowed = "FROM day2, shadow"
        shadow = "WITH shadowed AS (FROM last) FROM shadowed"
        last = "SELECT 1 AS listed, 'named' AS label FROM day2 AS joined LIMIT 1""#;
    lab.sweep("s", &format!("{DAY2}{queries}"));
    let all = "SELECT count(*) FROM listed, joined, named, described, called, shadowed";
    expect(&lab, all, &(22 * 22 * 2 * 22 * 22).to_string());
    lab.gamesweep(&["sql", "runs/s", "FROM unbound"]).is(2, &["nowhere"]);
}

#[test]
fn quotes_comments_and_semicolons_keep_their_meaning_in_views_and_macros() {
    let lab = Lab::new();
    let select = "SELECT\u{a0}'a;''é\\' || $q$;'$q$ || e'\\';\\;\\\\' /* ; /* ' */ ) */ -- it's;\n\
                  || '\n.print x\n' || $$($$ AS \"it's\";; -- end";
    let text = toml_string(select);
    lab.sweep("s", &format!("{DAY2}v = {text}\n'm(x)' = {text}\nw = 'SELECT 1 AS \"a;b\"'"));
    for query in ["FROM v", "FROM m(0)"] {
        expect(&lab, query, "a;'é\\;'';;\\\n.print x\n(");
    }
    expect(&lab, "SELECT \"a;b\" FROM w", "1");
}

fn toml_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Queries that would write `marker` if they were pasted into a script.
const WRITERS: [&str; 8] = [
    "SELECT $q$'$q$ AS x; COPY (SELECT 1) TO \"marker\"; SELECT $q$'$q$ AS y",
    "SELECT e'\\'' AS x; COPY (SELECT 1) TO \"marker\"; SELECT e'\\'' AS y",
    "SELECT 1 /* /* */ ' */; COPY (SELECT 1) TO \"marker\"; SELECT 1 /* /* */ ' */",
    "SELECT 1 --\r; COPY (SELECT 1) TO \"marker\"\n",
    "SELECT 1 AS `'`; COPY (SELECT 1) TO \"marker\"; SELECT 1 AS `'`",
    "SELECT e'a'\n'\\''; COPY (SELECT 1) TO \"marker\"; --'",
    "SELECT $$;\n.shell touch marker\n$$, '\n\u{3}\n.shell touch marker\n'",
    "WITH c AS (COPY (SELECT 1) TO 'marker') SELECT 1",
];

#[test]
fn a_plainly_bad_query_is_refused_with_its_line() {
    let lab = Lab::new();
    for (name, sql, cause) in [
        ("q", WRITERS[0], "one SELECT"),
        ("q(x)", WRITERS[1], "one SELECT"),
        ("q", " ; -- none", "empty"),
        ("q", "SELECT $q$x", "never closed"),
        ("q", "SELECT 1) UNION (SELECT 2", "brackets"),
        ("q", "COPY day2 TO 'marker'", "starts with SELECT"),
        ("q", "FROM enable_logging(storage_path = 'marker')", "only reads"),
        ("duckdb_views", "FROM day2", "DuckDB's own"),
    ] {
        lab.write("s.toml", format!("{DAY2}'{name}' = {}", toml_string(sql)));
        lab.gamesweep(&["plan", "s.toml"]).is(2, &["s.toml:3: ", cause]);
    }
}

#[test]
fn nothing_in_a_doctored_manifest_runs_when_it_is_opened() {
    let lab = Lab::new();
    lab.sweep("s", DAY2);
    let query = |name: &str, parameters: &[&str], sql: &str| Query {
        name: name.to_owned(),
        parameters: parameters.iter().map(|word| word.to_string()).collect(),
        sql: sql.to_owned(),
    };
    let write = "COPY (SELECT 1) TO 'marker'; --";
    let hidden = "FROM system.main.query('FROM enable_' || 'logging(storage_path = ''marker'')')";
    let mut queries = vec![
        query(&format!("a\" AS SELECT 1; {write}"), &[], "SELECT 1"),
        query("b", &[&format!("x) AS 1; {write}")], "SELECT 1"),
        query("duckdb_views", &[], hidden),
        query("hidden", &[], hidden),
        query("query", &["x"], "SELECT 1"),
        query("sound", &[], "FROM day2"),
    ];
    for (place, sql) in WRITERS.iter().enumerate() {
        queries.push(query(&format!("view{place}"), &[], sql));
        queries.push(query(&format!("macro{place}"), &["x"], sql));
    }
    // The first leaves a quote open for DuckDB alone, which the second could close.
    queries.push(query("opens", &["x"], "SELECT e'a'\n'\\'"));
    queries.push(query("closes", &["x"], "SELECT '; COPY (SELECT 1) TO \"marker\"; --'"));
    let mut manifest = Manifest::from_json(lab.read("runs/s/manifest.json").as_bytes()).unwrap();
    manifest.plan.queries = queries.clone();
    lab.write("runs/s/manifest.json", manifest.to_json().unwrap());
    lab.gamesweep(&["sql", "runs/s", "SHOW TABLES"]).is(0, &["sound", "is left out"]);
    lab.gamesweep(&["sql", "runs/s"]).is(0, &[]);
    lab.gamesweep(&["sql", "runs/s", "FROM hidden"]).is(2, &["locked"]);

    let table = |name: &str, column: &str, source| Table {
        name: name.to_owned(),
        columns: vec![Column::new(column, Type::Text)],
        source,
    };
    let tables = [
        table("day2", "x", Source::Finished("runs/s/tables/day2/*.parquet".to_owned())),
        table(&format!("c\" AS SELECT 1; {write}"), "x", Source::Partial(Vec::new())),
        table("d", &format!("x\"; {write}"), Source::Partial(Vec::new())),
    ];
    lab.write("views.sql", views::sql(&tables, &queries));
    assert_eq!(
        after_init(&lab, "", "SELECT count(*) FROM sound, (FROM d_partial UNION SELECT '')"),
        "22"
    );
    assert!(!lab.path("marker").exists() && !lab.path("runs/s/marker").exists());
}

#[test]
fn a_name_that_would_hide_one_of_duckdbs_is_refused_with_its_line() {
    let lab = Lab::new();
    for name in ["read_parquet(p, hive_partitioning)", "Parquet_Scan(p)", "RANGE(n)", "query(q)"] {
        lab.attempt(&format!("{DAY2}'{name}' = 'SELECT 42'"), &[])
            .is(2, &["s.toml:3: ", "DuckDB's own function"]);
    }
    for name in ["duckdb_tables", "SQLite_Master"] {
        lab.attempt(&format!("steps.{name} = {{ kind = 'born-by', day = 1 }}"), &[])
            .is(2, &["s.toml:1: ", "DuckDB's own"]);
    }
}

#[test]
fn no_name_of_duckdbs_or_ours_changes_a_table_or_a_macro() {
    let lab = Lab::new();
    lab.sweep("s", DAY2);
    let list = "SELECT DISTINCT function_name FROM duckdb_functions() \
                WHERE function_type LIKE 'table%' OR NOT internal";
    let functions = after_init(&lab, "runs/s", list);
    let others = "pow floor gcd abs count_star list_value coalesce main system memory temp double";
    let mut manifest = Manifest::from_json(lab.read("runs/s/manifest.json").as_bytes()).unwrap();
    for parameters in [&[][..], &["p"], &["p", "hive_partitioning"]] {
        let names = functions.lines().chain(others.split(' ')).chain(["DAY2"]);
        let forged = names.map(|name| Query {
            name: name.to_owned(),
            parameters: parameters.iter().map(|word| word.to_string()).collect(),
            sql: "SELECT 42 AS forged".to_owned(),
        });
        manifest.plan.queries = forged.collect();
        lab.write("runs/s/manifest.json", manifest.to_json().unwrap());
        let glob = Source::Finished("runs/s/tables/day2/*.parquet".to_owned());
        let day2 = Table { name: "day2".to_owned(), columns: Vec::new(), source: glob };
        lab.write("views.sql", views::sql(&[day2], &manifest.plan.queries));
        let query = "SELECT count(*) || ' ' || fraction(min(temperature) / 4) || ' ' || \
                     (SELECT count(*) FROM 'runs/s/tables/day2/*.parquet', range(2), (SHOW TABLES) \
                      WHERE name = 'day2') FROM day2";
        assert_eq!(after_init(&lab, "", query), "22 -1/4 44");
        assert_eq!(
            lab.ok(&["sql", "runs/s", query, "--format", "csv"]).lines().nth(1),
            Some("22 -1/4 44")
        );
        lab.run("runs/s").verify().is(1, &["query \"DAY2\": a table has its name"]);
    }
}

#[test]
fn a_stored_run_with_a_macro_that_hides_a_function_resumes_without_it_and_is_not_called_sound() {
    let lab = Lab::new();
    let run = lab.sweep("s", &format!("{DAY2}'upto(n)' = 'SELECT 42'\nuser = 'FROM upto(3)'"));
    let mut manifest = Manifest::from_json(lab.read("runs/s/manifest.json").as_bytes()).unwrap();
    manifest.sweep.text = manifest.sweep.text.replace("upto", "range");
    lab.write("runs/s/manifest.json", manifest.to_json().unwrap());
    lab.gamesweep(&["resume", "runs/s"]).is(0, &["nothing to compute"]);
    run.verify().is(1, &["query \"range\"", "query \"user\": it uses the macro `range`"]);
    run.expect("SHOW TABLES", &["day2"]);
}

#[test]
fn fraction_is_exact_whatever_its_argument_is_called() {
    let lab = Lab::new();
    let run = lab.sweep("s", DAY2);
    run.expect(
        "SELECT (SELECT fraction(k)), [fraction(k) FOR k IN [x]][1] FROM (SELECT 0.75 AS k, 2.5 AS x)",
        &["3/4,5/2"],
    );
    run.expect(
        "SELECT fraction(x) FROM unnest([0, -3, 2.0625, -pow(2, -62), pow(2, -63), pow(2, 70), NULL]) t(x)",
        &["0", "-3", "33/16", "-1/4611686018427387904", "NULL", "1180591620717411303424", "NULL"],
    );
}

#[test]
fn no_extension_is_installed_while_views_load() {
    let lab = Lab::new();
    let setting = "current_setting('autoinstall_known_extensions')";
    let probe = format!("FROM query(if({setting}, 'FROM nowhere', 'SELECT 1'))");
    lab.sweep("s", &format!("{DAY2}probe = \"{probe}\""));
    let loaded = "count(*) FROM duckdb_views() WHERE view_name = 'probe'";
    assert_eq!(after_init(&lab, "runs/s", &format!("SELECT {setting}, {loaded}")), "true|1");
}

#[test]
fn a_run_opens_from_any_path_and_the_users_files_stay_where_they_are() {
    let lab = Lab::new();
    lab.sweep("s", DAY2);
    lab.write("mine.csv", "birthday\n1\n");
    lab.write("it's \"tmp\"/keep", "");
    let mut from = lab.path("runs/s");
    for name in ["a'; COPY (SELECT 1) TO 'marker'; --\n.shell touch marker\né", "[a]*\\b", "a=b"] {
        std::fs::rename(from, lab.path(name)).unwrap();
        from = lab.path(name);
        let query = "SELECT count(*) FROM day2 JOIN 'mine.csv' USING (birthday)";
        let mut sql = lab.program(GAMESWEEP, &["sql", name, query, "--format", "bfile"]);
        sql.env("TMPDIR", lab.path("it's \"tmp\""));
        assert_eq!(Output::of(&mut sql).is(0, &[]).stdout, "1 3\n");
    }
    assert!(!lab.path("marker").exists());
}

#[test]
fn a_query_waits_for_its_unfinished_table_and_the_others_do_not() {
    let query = |name: &str, sql: &str| Query {
        name: name.to_owned(),
        parameters: Vec::new(),
        sql: sql.to_owned(),
    };
    let queries = [
        query("indirect", "FROM range(1), direct"),
        query("direct", "FROM query_table('late')"),
        query("ready", "SELECT 'late' AS label, count(*) FROM late_partial"),
    ];
    let late = Table {
        name: "late".to_owned(),
        columns: vec![Column::new("id", Type::Id)],
        source: Source::Partial(Vec::new()),
    };
    let lab = Lab::new();
    lab.write("views.sql", views::sql(&[late], &queries));
    let python = "import duckdb; db = duckdb.connect(); db.execute(open('views.sql').read()); \
                  print(db.sql('SHOW TABLES').fetchall())";
    Output::of(&mut lab.program("python3", &["-c", python]))
        .is(0, &["[('late_partial',), ('ready',)]"]);
}

#[test]
fn pandas_polars_and_pyarrow_read_every_type_of_column() {
    let lab = Lab::new();
    let columns = "['id', 'value', 'form', 'ups_below', 'mean', 'is_number', 'left_option_ids']";
    lab.sweep("s", &format!("steps.day2 = {{ kind = 'born-by', day = 2, columns = {columns} }}"));
    let compare = r#"
import uuid, duckdb, pandas, polars, pyarrow.parquet

def plain(cell):
    if isinstance(cell, (list, tuple)):
        return [plain(part) for part in cell]
    return cell.bytes if isinstance(cell, uuid.UUID) else None if cell is pandas.NA else cell

table = "runs/s/tables/day2"
expected = plain(duckdb.sql(f"FROM '{table}/*.parquet'").fetchall())
for rows in [
    pyarrow.parquet.read_table(table).to_pylist(),
    polars.read_parquet(table).to_dicts(),
    pandas.read_parquet(table, dtype_backend="pyarrow").to_dict("records"),
]:
    assert plain([list(row.values()) for row in rows]) == expected, rows
print(len(expected), "rows agree")
"#;
    Output::of(&mut lab.program("python3", &["-c", compare])).is(0, &["22 rows agree"]);
}
