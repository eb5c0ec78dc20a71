//! What `sql` writes for papers, programs and spreadsheets.

use crate::lab::{GAMESWEEP, Lab, Output};

const AWKWARD: &str =
    "SELECT value AS \"a_b\", mean, birthday, NULL::VARCHAR AS z FROM games WHERE birthday > 1";

fn lab() -> Lab {
    let lab = Lab::new();
    lab.sweep("s", "steps.games = { kind = 'list', games = ['{1|0,*}', '1'] }\n[queries]\nbroken = 'FROM nowhere'\nlater = 'FROM sooner; -- ok'\nsooner = 'FROM games'");
    lab
}

#[test]
fn sql_writes_each_format_with_exact_fractions() {
    let lab = lab();
    let sql = |format| lab.ok(&["sql", "runs/s", AWKWARD, "--format", format]);
    assert_eq!(sql("csv"), "a_b,mean,birthday,z\n\"{1|0,*}\",1/2,2,\n");
    assert_eq!(
        sql("json"),
        "[\n{\"a_b\":\"{1|0,*}\",\"mean\":\"1/2\",\"birthday\":2,\"z\":null}\n]\n"
    );
    assert_eq!(
        sql("markdown"),
        "| a\\_b | mean | birthday | z |\n|---|---:|---:|---|\n| {1\\|0,\\*} | 1/2 | 2 |  |\n"
    );
    assert!(sql("latex").contains("\\{1\\textbar{}0,{*}\\} & $1/2$ & $2$ &  \\\\\n"));
    assert_eq!(
        lab.ok(&[
            "sql",
            "runs/s",
            "SELECT birthday, count(*) FROM later GROUP BY 1 ORDER BY 1",
            "--format",
            "bfile"
        ]),
        "1 1\n2 1\n"
    );
    lab.gamesweep(&["sql", "runs/s", "SELECT mean FROM games", "--format", "bfile"])
        .is(2, &["whole numbers"]);
    assert_eq!(
        lab.ok(&["sql", "runs/s", "SELECT 1/3 AS x", "--format", "csv"]),
        "x\n0.3333333333333333\n"
    );
}

#[test]
fn sql_keeps_every_digit_and_every_symbol() {
    let lab = lab();
    let sql = |query, format| lab.gamesweep(&["sql", "runs/s", query, "--format", format]);
    sql("SELECT 6.01e40", "csv").is(0, &["\n6.01e40\n"]);
    sql("SELECT pow(2, 70)", "csv").is(0, &["\n1180591620717411303424\n"]);
    sql("SELECT pow(3, 40)", "bfile").is(2, &["may be rounded"]);
    sql("SELECT 1::HUGEINT << 70", "bfile").is(0, &["1 1180591620717411303424\n"]);
    sql("SELECT '↑≤ωΩ', 'inf'::DOUBLE", "latex")
        .is(0, &[r"$\uparrow$$\leq$$\omega$$\Omega$ & $\infty$"]);
}

#[test]
fn sql_reports_a_bad_query_and_a_missing_duckdb() {
    let lab = lab();
    lab.gamesweep(&["sql", "runs/s", "FROM gmaes"]).is(2, &["gmaes"]);
    assert_eq!(
        lab.gamesweep(&["sql", "runs/s", "FROM gmaes", "--format", "json"])
            .is(2, &["gmaes"])
            .stdout,
        ""
    );
    lab.gamesweep(&["sql", "runs/s", "SHOW TABLES"]).is(0, &["sooner"]);
    Output::of(lab.program(GAMESWEEP, &["sql", "runs/s", "FROM games"]).env("PATH", ""))
        .is(1, &["pip install duckdb-cli"]);
}

#[test]
fn a_duckdbrc_is_obeyed_and_leaves_the_formats_alone() {
    let lab = lab();
    lab.write(
        "home/.duckdbrc",
        ".timer on\n.echo on\n.changes on\n.mode line\n.nullvalue ?\n.print hello\n\
         SET preserve_insertion_order = false;\nCREATE MACRO mine() AS 7;\nSELECT 1;\n",
    );
    let sql = |arguments: &[&str]| {
        let mut command = lab.program(GAMESWEEP, &["sql", "runs/s"]);
        Output::of(command.args(arguments).env("HOME", lab.path("home"))).is(0, &[]).stdout
    };
    for format in ["csv", "json", "markdown", "latex"] {
        let plain = lab.ok(&["sql", "runs/s", AWKWARD, "--format", format]);
        assert_eq!(sql(&[AWKWARD, "--format", format]), plain);
    }
    assert_eq!(sql(&["SELECT mine()", "--format", "bfile"]), "1 7\n");
}

#[test]
fn json_has_numbers_of_every_type_with_every_digit() {
    let query = "SELECT 1.50 a, -0.5::DECIMAL(3, 3) b, 1234567890123456789012.25 c, \
                 1::UHUGEINT << 127 d, 7::BIGNUM e, [1.5] f";
    assert_eq!(
        lab().ok(&["sql", "runs/s", query, "--format", "json"]),
        "[\n{\"a\":1.50,\"b\":-0.500,\"c\":1234567890123456789012.25,\
         \"d\":170141183460469231731687303715884105728,\"e\":7,\"f\":\"[1.5]\"}\n]\n"
    );
}

#[test]
fn a_b_file_holds_plain_integers_of_any_length() {
    let lab = lab();
    let bfile = |terms: &str| {
        lab.gamesweep(&["sql", "runs/s", &format!("SELECT {terms}"), "--format", "bfile"])
    };
    let long = "-1234567890123456789012345678901234567890123";
    assert_eq!(bfile(&format!("0, '{long}'")).stdout, format!("0 {long}\n"));
    assert_eq!(bfile(&format!("'{long}'::BIGNUM")).stdout, format!("1 {long}\n"));
    assert_eq!(bfile("2::DOUBLE, 3.00").stdout, "2 3\n");
    for terms in ["'007'", "'+7'", "'-0'", "'-+7'", "''", "NULL", "3.5", "'01', 1"] {
        bfile(terms).is(2, &["row 1", "whole numbers"]);
    }
    bfile("16777217::FLOAT").is(2, &["may be rounded"]);
    bfile(&format!("'{long}', 1")).is(2, &["too large for an index"]);
}

#[test]
fn only_columns_of_games_are_typeset() {
    let lab = lab();
    let query = "SELECT value, mean, value AS g, 'v' AS position FROM games WHERE birthday > 1";
    let latex = |flag| lab.gamesweep(&["sql", "runs/s", query, "--format", "latex", flag]);
    let game = r"$\{1\mid 0,{\ast}\}$";
    let text = r"\{1\textbar{}0,{*}\}";
    let row = |value, g| format!(r"{value} & $\frac{{1}}{{2}}$ & {g} & v\rule");
    latex("--typeset").is(0, &[&row(game, text), "`g` stays text"]);
    assert_eq!(latex("--typeset=value,g").is(0, &[&row(game, game)]).stderr, "");
    latex("--typeset=g").is(0, &[&row(text, game)]);
    latex("--typeset=valeu").is(2, &["did you mean `value`"]);
    lab.gamesweep(&["sql", "runs/s", "SELECT 'a_b' AS value", "--format", "latex", "--typeset"])
        .is(0, &["\na\\_b ", "stay text"]);
    lab.gamesweep(&["sql", "runs/s", query, "--format", "csv", "--typeset"]).is(2, &["latex"]);
}

#[test]
fn every_value_of_day_three_is_typeset_and_no_two_alike() {
    let lab = Lab::new();
    lab.sweep("s", "steps.day3 = { kind = 'born-by', day = 3 }");
    let table =
        lab.ok(&["sql", "runs/s", "SELECT value FROM day3", "--format", "latex", "--typeset"]);
    let set =
        std::collections::BTreeSet::from_iter(table.lines().filter(|row| row.starts_with('$')));
    assert_eq!(set.len(), 1474);
}

#[test]
fn a_workbook_keeps_text_as_text_and_rounds_nothing() {
    let lab = lab();
    let query = "SELECT '=1+1' AS \"=a\", '1/2', ' 007 ', '↑<&', mean, birthday, NULL, true, 1.50, \
                 1234567890123456, pow(2, -40), 1 / 3, 'inf'::DOUBLE FROM games WHERE birthday > 1";
    assert_eq!(lab.ok(&["sql", "runs/s", query, "--format", "xlsx", "--out", "t.xlsx"]), "");
    let read = "import openpyxl\n\
                heading, row = openpyxl.load_workbook('t.xlsx').active\n\
                print([cell.value for cell in row])\n\
                print(heading[0].data_type, ''.join(cell.data_type for cell in row), row[4].number_format)";
    assert_eq!(
        Output::of(&mut lab.program("python3", &["-c", read])).is(0, &[]).stdout,
        "['=1+1', '1/2', ' 007 ', '↑<&', 0.5, 2, None, True, 1.5, '1234567890123456', \
         '1/1099511627776', 0.3333333333333333, 'inf']\ns ssssnnnbnssns ?/2\n"
    );
}

#[test]
fn what_a_workbook_cannot_hold_is_refused_and_the_old_file_kept() {
    let lab = lab();
    lab.write("t.xlsx", "old");
    let xlsx =
        |query| lab.gamesweep(&["sql", "runs/s", query, "--format", "xlsx", "--out", "t.xlsx"]);
    xlsx("SELECT repeat('𝔾', 16384) AS long").is(2, &["row 1", "`long`", "32,767"]);
    xlsx("SELECT NULL FROM range(1048576)").is(2, &["1,048,575 rows"]);
    xlsx("SELECT error('late') FROM games").is(2, &["late"]);
    assert_eq!(lab.read("t.xlsx"), "old");
    lab.gamesweep(&["sql", "runs/s", "FROM games", "--format", "xlsx"]).is(2, &["--out"]);
}

#[test]
fn csv_points_to_xlsx_only_when_a_cell_is_at_risk() {
    let lab = lab();
    let csv = |query| lab.gamesweep(&["sql", "runs/s", query, "--format", "csv"]).is(0, &[]);
    let risky = csv("SELECT '=1+1' AS position").is(0, &["--format xlsx"]);
    assert_eq!(risky.stdout, "position\n=1+1\n");
    assert_eq!(csv("SELECT value, birthday, -1 AS n FROM games").stderr, "");
}
