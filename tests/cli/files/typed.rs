//! Entries from files whose cells have types: Excel workbooks and Parquet.

use crate::lab::{Lab, Output};

/// `book` saves a workbook, given the rows of each sheet. `parquet` saves one column of a type.
const WRITERS: &str = "
import datetime, openpyxl, pyarrow, pyarrow.parquet
def book(name, **sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.sheet_state = 'hidden' if title == 'Hidden' else 'visible'
        for row in rows:
            sheet.append(row if isinstance(row, list) else [row])
    workbook.save(name + '.xlsx')
def parquet(name, kind, *numbers):
    column = pyarrow.array(numbers, 'double').cast(kind)
    pyarrow.parquet.write_table(pyarrow.table({'x': column}), name + '.parquet')
";

const GAMES: &str = "kind = 'list'";
const CODES: &str = "kind = 'heaps', heaps = 50";
const SCRIPT: &str = "kind = 'ruleset', rules = 'any.lua'";

/// A directory with the files that some Python writes.
fn lab_with(python: &str) -> Lab {
    let lab = Lab::new();
    lab.write("any.lua", "function options() return {} end");
    Output::of(&mut lab.program("python3", &["-c", &format!("{WRITERS}{python}")])).is(0, &[]);
    lab
}

/// Asserts the entries, sorted and with spaces between, that each step reads from its file.
fn assert_reads(lab: &Lab, cases: &[(&str, &str, &str)]) {
    let mut sweep = "[steps]\n".to_owned();
    for (place, (kind, file, _)) in cases.iter().enumerate() {
        sweep += &format!("s{place} = {{ {kind}, {file} }}\n");
    }
    let run = lab.sweep("read", &sweep);
    for (place, &(kind, _, entries)) in cases.iter().enumerate() {
        let column = match kind {
            GAMES => "input",
            CODES => "rules",
            _ => "position",
        };
        let query = format!("SELECT string_agg({column}, ' ' ORDER BY {column}) FROM s{place}");
        run.expect(&query, &[entries]);
    }
    lab.gamesweep(&["resume", "runs/read"]).is(0, &["nothing to compute"]);
}

fn assert_refuses(lab: &Lab, cases: &[(&str, &str, &str)]) {
    for (kind, file, cause) in cases {
        lab.attempt(&format!("steps.a = {{ {kind}, file = '{file}' }}"), &[]).is(2, &[cause]);
    }
}

#[test]
fn a_workbook_is_read() {
    let lab = lab_with(
        "
book('codes', A=[['My codes'], [], ['name', 'Rules', 'found'],
    ['Kayles', 0.77, datetime.date(2026, 1, 2)], ['b', 0.10, '#N/A'], ['c', 0.25], ['d', 4],
    ['e', '0,137', None, 'a note']])
book('margin', A=[[], [None, '# Mine'], [None, 0.5], [None, ' ^* '], [None, 10**15 - 1]])
book('sheets', Notes=['Ask me'], Data=['game', 1, 'game', 2], Hidden=['game', 3])
book('two', A=['game', 1], B=[['n', 'g'], [1, 2]], C=[3])
book('script', A=['position', '10-11-12', 0.5, 12])
",
    );
    assert_reads(
        &lab,
        &[
            (CODES, "file = 'codes.xlsx'", "0.1 0.137 0.25 0.77 4.0"),
            (GAMES, "file = 'margin.xlsx'", "1/2 999999999999999 ^*"),
            (GAMES, "file = 'sheets.xlsx'", "1 2"),
            (GAMES, "file = 'sheets.xlsx', column = 'hidden!game'", "3"),
            (GAMES, "file = 'two.xlsx', column = 'g'", "2"),
            (GAMES, "file = 'two.xlsx', column = 'C!'", "3"),
            (SCRIPT, "file = 'script.xlsx'", "0.5 10-11-12 12"),
        ],
    );
}

#[test]
fn what_a_spreadsheet_may_have_changed_is_refused_with_its_row() {
    let lab = lab_with(
        "
for name, cell in dict(date=datetime.date(2026, 1, 2), error='#NAME?', truth=True, tenth=0.1,
                       formula='=A1+1', large=10**15, long=0.123456701234567).items():
    book(name, A=[4, cell])
book('sheets', A=['game', 1], B=['game', 2])
book('wide', A=[[1, 2]])
book('gap', A=[['n', 'input'], [1, '*'], [2]])
book('empty')
open('cut.xlsx', 'wb').write(open('date.xlsx', 'rb').read()[:999])
",
    );
    // Python's library cannot store the result of a formula.
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let switch = rust_xlsxwriter::Formula::new("+-1/2").set_result("-0.5");
    workbook.add_worksheet().write(0, 0, 4).unwrap().write(1, 0, switch).unwrap();
    workbook.save(lab.path("switch.xlsx")).unwrap();
    assert_refuses(
        &lab,
        &[
            (SCRIPT, "date.xlsx", "date.xlsx, sheet `A`, row 2: this cell holds a date"),
            (SCRIPT, "error.xlsx", "row 2: this cell holds a spreadsheet's error"),
            (SCRIPT, "truth.xlsx", "row 2: this cell holds TRUE or FALSE"),
            (GAMES, "tenth.xlsx", "row 2: `0.1` is not a game"),
            (GAMES, "formula.xlsx", "row 2: the formula `=A1+1` has no stored result"),
            (GAMES, "switch.xlsx", "row 2: this cell holds `+-1/2` as a formula"),
            (GAMES, "large.xlsx", "row 2: `1000000000000000` may have been rounded"),
            (CODES, "long.xlsx", "row 2: `0.123456701234567` may have been rounded"),
            (GAMES, "sheets.xlsx", "several sheets, so choose one, as in `column = \"A!\"`: A, B"),
            (GAMES, "wide.xlsx", "row 1: there are several columns"),
            (GAMES, "gap.xlsx", "row 3: the column `input` is empty"),
            (GAMES, "empty.xlsx", "holds no game"),
            (GAMES, "cut.xlsx", "cannot be read as an .xlsx workbook"),
        ],
    );
}

#[test]
fn exported_tables_read_back() {
    let lab = Lab::new();
    let first = lab.sweep(
        "first",
        "[steps]
         games = { kind = 'list', games = ['+-1', '1/2', '-3/1024', '{1,*|0}', '9007199254740993/2'], columns = ['id', 'value'] }
         day = { kind = 'born-by', day = 2 }
         codes = { kind = 'heaps', rules = ['0.77', '4.0', 'subtract 1 2 | 3'], heaps = 50 }
         boards = { kind = 'ruleset', rules = 'domineering', positions = ['#.|..', '2x3'] }",
    );
    let mut sweep = "[steps]\n".to_owned();
    for (table, keys) in [
        ("games", "kind = 'list', columns = ['id', 'value']"),
        ("day", "kind = 'list', column = 'mean'"),
        ("codes", CODES),
        ("boards", "kind = 'ruleset', rules = 'domineering'"),
    ] {
        let file = format!("{table}.xlsx");
        let query = format!("FROM {table}");
        lab.ok(&["sql", "runs/first", &query, "--format", "xlsx", "--out", &file]);
        sweep += &format!("{table} = {{ {keys}, file = '{file}' }}\n");
    }
    let second = lab.sweep("second", &sweep);
    for query in ["FROM games", "SELECT mean FROM day", "FROM codes", "FROM boards"] {
        let query = format!("{query} ORDER BY ALL");
        assert_eq!(first.sql(&query), second.sql(&query));
    }
}

#[test]
fn a_float_is_an_entry_only_where_it_cannot_have_been_rounded() {
    let lab = lab_with(
        "
for kind, bits in dict(float16=11, float32=24, float64=53).items():
    parquet(kind, kind, 2.0**bits - 1, -0.375)
    parquet(kind + '_large', kind, 1, -2.0**bits)
    parquet(kind + '_tenth', kind, 0.1)
parquet('rounded', 'float32', 1000000.1)
parquet('huge', 'float64', 1e300)
parquet('codes', 'float32', 0.77, 0.25, 4)
parquet('long', 'float32', 0.1234567012)
import polars
wide = polars.Series([2**100], dtype=polars.Int128)
polars.DataFrame({'wide': wide, 'input': ['^']}).write_parquet('wide.parquet')
polars.DataFrame({'wide': wide}).write_parquet('only.parquet')
",
    );
    assert_reads(
        &lab,
        &[
            (GAMES, "file = 'float16.parquet'", "-3/8 2047"),
            (GAMES, "file = 'float32.parquet'", "-3/8 16777215"),
            (GAMES, "file = 'float64.parquet'", "-3/8 9007199254740991"),
            (CODES, "file = 'codes.parquet'", "0.25 0.77 4.0"),
            (GAMES, "file = 'wide.parquet'", "^"),
        ],
    );
    assert_refuses(
        &lab,
        &[
            (GAMES, "float16_large.parquet", "row 2: `-2048` may have been rounded"),
            (GAMES, "float32_large.parquet", "row 2: `-16777216` may have been rounded"),
            (GAMES, "float64_large.parquet", "row 2: `-9007199254740992` may have been rounded"),
            (GAMES, "float16_tenth.parquet", "may have been rounded"),
            (GAMES, "float32_tenth.parquet", "`0.1` is not a game"),
            (GAMES, "float64_tenth.parquet", "`0.1` is not a game"),
            (GAMES, "rounded.parquet", "may have been rounded"),
            (SCRIPT, "huge.parquet", "may have been rounded"),
            (CODES, "long.parquet", "may have been rounded"),
            (GAMES, "only.parquet", "integers of up to 64 bits"),
        ],
    );
}
