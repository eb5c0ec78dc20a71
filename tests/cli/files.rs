//! Files as people have them.

mod typed;

use crate::lab::{Lab, Output};

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Asserts that every file, with its `column`, gives the rows of the first.
fn all_alike(kind: &str, columns: &str, files: &[(&str, &str, Vec<u8>)]) {
    let lab = Lab::new();
    let mut sweep = "[steps]\n".to_owned();
    for (place, (extension, column, bytes)) in files.iter().enumerate() {
        lab.write(&format!("{place}.{extension}"), bytes);
        let column =
            if column.is_empty() { String::new() } else { format!(", column = '{column}'") };
        sweep += &format!("s{place} = {{ {kind}, file = '{place}.{extension}'{column} }}\n");
    }
    let run = lab.sweep("s", &sweep);
    for place in 1..files.len() {
        run.same_rows(
            &format!("SELECT {columns} FROM s0"),
            &format!("SELECT {columns} FROM s{place}"),
        );
    }
}

#[test]
fn games_read_alike_however_they_are_saved() {
    all_alike("kind = 'list'", "id", &[
        ("txt", "", "-1/2\n{1,*|^}\n+-1\nTiny(2)\n".into()),
        ("txt", "", "\u{feff}// Mine, values\r\n\r\n −½ \r\n{1, ∗ | ↑}  # Why.\r\n±1\r\nTINY(2)".into()),
        ("txt", "", utf16("-0.5\r\n\"{1,*|^}\"\r\n+-1\r\ntiny(2)\r\n")),
        ("csv", "", "Game\n-1/2\n\"{1,*|^}\"\n'+-1\nTiny(2)\n,\n".into()),
        ("csv", "game", "Run 3, game, 2026\n,,\nname, Game ,note\na,-1/2,\nb, \"{1,*|^}\",\"two\nlines\"\nc,+-1,\nd,Tiny(2),x\n".into()),
        ("csv", "game", "sep=;\nname;game\na;-1/2\nb;{1,*|^}\nc;+-1\nd;Tiny(2)\n".into()),
        ("csv", "game", "name,game\na,-1/2\nname,game\nname,game\nb,\"{1,*|^}\"\nc,+-1\n\u{feff}Name,Game\nd,Tiny(2)\n".into()),
        ("csv", "", "game\n-1/2\n{1,*|^}\ngame\n+-1\nTiny(2)\n".into()),
        ("csv", "game", b"By M\xFCller\nname,game\n\xE9,-1/2\nb,\"{1,*|^}\"\nc,+-1\nd,Tiny(2)\n".into()),
        ("csv", "", "value,Input\na,-1/2\nb,\"{1,⋆|^}\"\nc,+-1\nd,⧾₂\n".into()),
        ("txt", "game", utf16("n\tgame\r\n1\t-1/2\r\n2\t{1,*|^}\r\n3\t+-1\r\n4\tTiny(2)\r\n")),
    ]);
}

#[test]
fn a_board_may_start_with_a_hash() {
    all_alike(
        "kind = 'ruleset', rules = 'amazons'",
        "position, id",
        &[
            ("txt", "", "#x.|..o\n##\nx.\n".into()),
            ("txt", "", "# My boards\r\n#X.|..O\r\n## \r\n// Last.\r\nx. # small\r\n".into()),
            ("csv", "board", "board,n\n#x.|..o,1\n# A comment, with a comma\n##,2\nx.,3\n".into()),
        ],
    );
}

#[test]
fn heap_rules_read_alike_however_they_are_typed() {
    let clean = "0.77\n0.4\nsubtract 1 3 4\nsubtract 1 2 | 3\n";
    all_alike(
        "kind = 'heaps', heaps = 50",
        "rules",
        &[
            ("txt", "", clean.into()),
            ("txt", "", "0,77\n0,4\nsubtract 1,3,4\nsubtract {1,2} | {3}\n".into()),
            ("csv", "", "0,77\n0,4\nsubtract {1,3,4}\nsubtract 1,2|3\n".into()),
            ("csv", "", "Rules\n0,77\n0,4\nsubtract 1,3,4\n\"subtract {1, 2 | 3}\"\n".into()),
            ("csv", "", "name;rules\na;0,77\nb;0,4\nc;subtract 1,3,4\nd;subtract 1,2|3\n".into()),
            (
                "csv",
                "",
                "rule,n\n\"0,77\",1\n0.4,2\n\"subtract 1,3,4\",3\nsubtract 1 2|3,4\n".into(),
            ),
            ("txt", "", utf16("n\trules\n1\t0,77\n2\t0,4\n3\tsubtract 1,3,4\n4\tsubtract 1,2|3\n")),
        ],
    );
}

#[test]
fn parquet_is_read() {
    let lab = Lab::new();
    let first = lab.sweep("first", "steps.day2 = { kind = 'born-by', day = 2 }");
    first.sql("COPY day2 TO '../../days.parquet'");
    let run = lab.sweep("s", "[steps]\ntexts = { kind = 'list', file = 'days.parquet', column = 'value' }\nmeans = { kind = 'list', file = 'days.parquet', column = 'mean' }");
    run.same_rows("SELECT id FROM texts", "SELECT id FROM '../../days.parquet'");
    run.same_rows("SELECT mean FROM means", "SELECT mean FROM texts");
    for codec in ["gzip", "lz4", "brotli", "zstd", "uncompressed"] {
        first.sql(&format!(
            "COPY (SELECT value FROM day2) TO '../../{codec}.parquet' (COMPRESSION {codec})"
        ));
        let run =
            lab.sweep(codec, &format!("steps.a = {{ kind = 'list', file = '{codec}.parquet' }}"));
        run.same_rows("SELECT id FROM a", "SELECT id FROM '../../days.parquet'");
    }
}

#[test]
fn what_the_ruleset_parses_is_an_entry() {
    let lab = Lab::new();
    lab.write("any.lua", "function options() return {} end");
    let script = "rules = 'any.lua'";
    let named = "rules = 'any.lua', column = 'p'";
    let cases: [(&str, &str, &[u8], &str); 11] = [
        (script, "txt", b"3-4-5\n10-11-12\n2-Jan\n#N/A\n", "#N/A 10-11-12 2-Jan 3-4-5"),
        (script, "csv", b"position\n3-4-5\n40-50-60\n'10-11-12'\n", "10-11-12 3-4-5 40-50-60"),
        (script, "txt", "aŠ\naš\na…\na€\n".as_bytes(), "aŠ aš a… a€"),
        (script, "csv", b"sep=;\nposition;\na;\n\"b;\";\n", "a b;"),
        (script, "txt", b"cat\nrow\n", "cat row"),
        (script, "txt", b"'row'\n'//'\n''a'\n'b # c'\n// Done.\n", "'a // b # c row"),
        (named, "csv", b"n,p\n1,a\n2,p\nn,p\n3,b\n", "a b p"),
        ("rules = 'snort'", "g6", b"Graphs\nCf\n", "Cf Graphs"),
        ("rules = 'snort'", "txt", b"Cf\nGraphs\n", "Cf Graphs"),
        ("rules = 'snort'", "txt", b"graphs\nCf\n", "Cf"),
        ("rules = 'snort'", "csv", b"graph6\nGraphs\nCf\n", "Cf Graphs"),
    ];
    let mut sweep = "[steps]\n".to_owned();
    for (place, (keys, extension, bytes, _)) in cases.iter().enumerate() {
        lab.write(&format!("{place}.{extension}"), bytes);
        sweep +=
            &format!("s{place} = {{ kind = 'ruleset', {keys}, file = '{place}.{extension}' }}\n");
    }
    let run = lab.sweep("s", &sweep);
    for (place, (.., entries)) in cases.iter().enumerate() {
        run.expect(
            &format!("SELECT string_agg(position, ' ' ORDER BY position) FROM s{place}"),
            &[entries],
        );
    }
    lab.gamesweep(&["resume", "runs/s"]).is(0, &["nothing to compute"]);
}

#[test]
fn graphs_are_read_as_geng_writes_them() {
    let lab = Lab::new();
    let geng = ["nauty-geng", "geng"]
        .into_iter()
        .find(|name| lab.program(name, &["-help"]).output().is_ok());
    let graphs = |flags: &[&str]| -> String {
        let sizes = ["1", "2", "3", "4", "5", "6", "7", "8"].into_iter();
        let geng = geng.expect("nauty is missing; is this `tests/run`?");
        sizes
            .map(|size| {
                Output::of(&mut lab.program(geng, &[flags, &["-q", size, "0:9"]].concat())).stdout
            })
            .collect()
    };
    lab.write("dense.g6", graphs(&["-g"]));
    lab.write("sparse.s6", graphs(&["-s", "-h"]));
    let step = |name, file| {
        format!(
            "{name} = {{ kind = 'ruleset', rules = 'snort', file = '{file}', columns = ['degree', 'temperature'] }}\n"
        )
    };
    let run = lab.sweep(
        "s",
        &format!("[steps]\n{}{}", step("dense", "dense.g6"), step("sparse", "sparse.s6")),
    );
    run.same_rows("SELECT id, size, degree FROM dense", "SELECT id, size, degree FROM sparse");
    // OEIS A000088.
    run.expect("SELECT list(n ORDER BY size) FROM (SELECT size, count(*) AS n FROM dense WHERE size <= 4 GROUP BY ALL)", &["[1, 2, 4, 11]"]);
    run.expect("SELECT degree, temperature FROM dense WHERE position = 'F??Fw'", &["6,6.0"]);
}

#[test]
fn what_is_wrong_or_ambiguous_is_refused_with_its_line() {
    let lab = Lab::new();
    lab.write("any.lua", "function options() return {} end");
    let games = "kind = 'list'";
    let boards = "kind = 'ruleset', rules = 'domineering'";
    let script = "kind = 'ruleset', rules = 'any.lua'";
    let named = "kind = 'ruleset', rules = 'any.lua', column = 'p'";
    for (kind, name, contents, cause) in [
        (script, "a.txt", "row\nxx\n", "a.txt:1: `row` may be a position or a header"),
        (
            script,
            "a.csv",
            "Mine\nposition\nxx\n",
            "a.csv:2: `position` may be a position or a header",
        ),
        (script, "a.csv", "position\na\na;\n", "a.csv:3: `a;` may be"),
        (script, "a.csv", "position\n\"a\nb\"\n", "a.csv:2: `\"a` may be"),
        (script, "a.csv", "xx\n10-11-12\n", "a date"),
        (script, "a.txt", "xx\n//.\n", "a.txt:2: `//.` may be a position or a comment"),
        (script, "a.txt", "a\n'a\n", "a.txt:2: `'a` may be"),
        (script, "a.txt", "a\u{fffd}\n", "a character was lost"),
        (named, "a.csv", "p\na\np\nb\n", "a.csv:3: `p` may be a position or the header again"),
        (named, "a.csv", "n,p\n1,a\np,n\nb,2\n", "a.csv:3: the header is repeated"),
        ("kind = 'list', column = 'g'", "a.csv", "n,g\na,oops\nn,g\nb,2\n", "a.csv:2: `oops`"),
        ("kind = 'ruleset', rules = 'col'", "a.csv", "Graphs\nCf\n", "a position or a header"),
        (games, "a.txt", "1\n\n{1|\n", "a.txt:3: `{1|`"),
        (games, "a.txt", "oops\n1\n", "a.txt:1:"),
        (games, "a.csv", "1\n2-Jan\n", "a date"),
        (
            games,
            "a.csv",
            "1\n2026-01-02\n",
            "a.csv:2: `2026-01-02` is not a game: it looks like a date",
        ),
        (games, "a.csv", "1\n#NAME?\n", "spreadsheet's error"),
        (games, "a.csv", "name,game\na,1\n", "choose one with `column`: name, game"),
        (
            "kind = 'list', column = 'game'",
            "a.csv",
            "name,game\na,{1,*|0}\n",
            "a.csv:2: 3 cells under 2",
        ),
        (
            "kind = 'list', column = 'game'",
            "a.csv",
            "name,game\na,1\nb,\n",
            "a.csv:3: the column `game` is empty",
        ),
        ("kind = 'list', column = 'gmae'", "a.csv", "name,game\na,1\n", "did you mean `game`"),
        ("kind = 'list', column = 'game'", "a.csv", "game,name\n*,\"a\n^,b\n", "a.csv:2: a quote"),
        ("kind = 'list', column = 'game'", "a.csv", "n,game\n\"b,^\n\"d\",2\n", "a.csv:2: a quote"),
        ("kind = 'list', column = 'game'", "a.csv", "n,game\n# of moves,*\n", "a row or a comment"),
        ("kind = 'heaps'", "a.csv", "0.77\n0,4\n", "a.csv:2: `0,4` may be a heap rule or two"),
        ("kind = 'heaps'", "a.csv", "rules,note\n0,77,\n", "a.csv:2: 3 cells under 2"),
        ("kind = 'heaps'", "a.csv", "n,rules\n1,subtract 1,3\n", "a.csv:2: 3 cells under 2"),
        (games, "a.tsv", "1\t-2\n", "a.tsv:1: a tab"),
        (games, "a.csv", "12-11-26\n", "a date"),
        (boards, "a.txt", "..\t..\n", "a.txt:1: a tab"),
        (boards, "a.txt", "########\n# Boards\n########\n", "a board or a comment"),
        (boards, "a.txt", "# . z | . . .\n", "a board or a comment"),
        (script, "a.csv", "name,pos\na,xx\n", "several columns"),
        (boards, "a.txt", "..\n#.|.\n", "a.txt:2: `#.|.` is not a position: ragged"),
        (boards, "a.txt", "#z|..\n", "unknown letter `z`"),
        (boards, "a.txt", "# .|. .\n", "a board or a comment"),
        ("kind = 'ruleset', rules = 'col'", "a.g6", "Cf\ncf\n", "a.g6:2:"),
    ] {
        lab.write(name, contents);
        lab.write("s.toml", format!("steps.a = {{ {kind}, file = '{name}' }}"));
        lab.gamesweep(&["run", "s.toml"]).is(2, &[cause]);
    }
}

#[test]
fn text_in_another_encoding_is_refused_with_its_line() {
    let lab = Lab::new();
    let games = "steps.a = { kind = 'list', file = 'a.txt' }";
    lab.write("a.txt", b"1\n\xB11\n");
    lab.attempt(games, &[]).is(2, &["a.txt:2:", "Save it as UTF-8"]);
    lab.write("a.txt", b"1\0\n\0");
    lab.attempt(games, &[]).is(2, &["UTF-16 with a byte-order mark"]);
    lab.write("a.lua", b"function options() return {} end\n-- M\xFCller\n");
    lab.attempt("steps.a = { kind = 'ruleset', rules = 'a.lua', positions = ['x'] }", &[])
        .is(2, &["a.lua: line 2 is not UTF-8"]);
}

/// The run holds a script and a list in Windows-1252, a list in UTF-16 with no byte-order mark, and
/// a Parquet file with the double 2^53.
#[test]
fn a_stored_run_keeps_the_files_that_would_now_be_refused() {
    let lab = Lab::new();
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/format-2-encodings");
    Output::of(&mut lab.program("cp", &["-R", stored, "old"])).is(0, &[]);
    lab.gamesweep(&["resume", "old"]).is(0, &["nothing to compute"]);
    lab.gamesweep(&["verify", "old", "--recompute", "100%"]).is(0, &["all gave the stored rows"]);
    lab.run("old").expect("SELECT position, value FROM words ORDER BY ALL", &["aŠ,0", "é,1"]);
    let imported = lab.sweep(
        "new",
        "[steps]
         words = { kind = 'import', run = 'old', step = 'words' }
         negatives = { kind = 'map', over = { g = 'words' }, expression = '-g' }",
    );
    imported.expect("SELECT value FROM negatives ORDER BY ALL", &["-1", "0"]);
}

#[test]
fn a_sweep_saved_on_windows_is_the_same_sweep() {
    let lab = Lab::new();
    lab.write("in/data/games.txt", "1\n*\n");
    lab.write("in/s.toml", "[steps.a]\nkind = 'list'\nfile = 'data/games.txt'\n");
    lab.ok(&["run", "in/s.toml"]);
    lab.write("in/data/games.txt", "1\r\n*\r\n");
    lab.write("in/s.toml", utf16("[steps.a]\r\nkind = 'list'\r\nfile = 'data\\games.txt'\r\n"));
    lab.gamesweep(&["run", "in/s.toml"]).is(0, &["nothing to compute"]);
}
