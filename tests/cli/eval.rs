use serde_json::{Value, json};

use crate::lab::{GAMESWEEP, Lab, Output};

#[test]
fn json_has_the_columns_with_exact_numbers() {
    let printed = Lab::new().ok(&["eval", "-1/2", "{{0,*|-1}|-2}", "--json", "{^^|v}"]);
    let rows: Vec<Value> =
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let column = |name: &str| Value::from_iter(rows.iter().map(|row| row[name].clone()));
    assert_eq!(column("mean"), json!(["-1/2", "-5/4", "0"]));
    assert_eq!(column("atomic_weight"), json!([null, null, "1/2"]));
    assert_eq!(column("reduced"), json!(["-1/2", "{0|-1||-2}", "0"]));
    assert_eq!(column("birthday"), json!([2, 3, 4]));
    assert_eq!(rows[0].as_object().unwrap().len(), 16);
}

#[test]
fn lines_come_from_standard_input_and_a_bad_one_is_named() {
    let lab = Lab::new();
    lab.write(
        "in.txt",
        "\u{feff}^ > *2\r\n\r\n# A comment.\r\ncool(*, -2)\r\n* || 0\r\nincentives(↑)\r\n",
    );
    let input = std::fs::File::open(lab.path("in.txt")).unwrap();
    let output = Output::of(lab.program(GAMESWEEP, &["eval"]).stdin(input))
        .is(2, &["line 4", "greater than -1"]);
    assert_eq!(output.stdout, "true\ntrue\n^*\n");
}

#[test]
fn a_card_shows_a_position_and_its_winning_moves() {
    let card = Lab::new().ok(&["eval", "--moves", "toads_and_frogs(\"t.f\")"]);
    assert!(card.starts_with("*\n  outcome        N"), "{card}");
    assert!(card.contains("Left wins by   \".tf\"\n  Right wins by  \"tf.\""), "{card}");
}

#[test]
fn thermographs_and_boards_are_drawn() {
    let lab = Lab::new();
    let svg = lab.ok(&["eval", "--svg", "domineering('..|.#|..')"]);
    assert_eq!((svg.starts_with("<svg xmlns"), svg.matches("<rect").count()), (true, 6));
    let tikz = lab.ok(&["eval", "--tikz", "{4|1||-1}"]);
    assert!(
        tikz.starts_with("\\begin{tikzpicture}")
            && tikz.contains("{7/4}")
            && tikz.contains("{3/4}"),
        "{tikz}"
    );
}

#[test]
fn flags_may_follow_games_that_start_with_a_minus() {
    let games = ["-v", "--1", "-cool(1, 1)", "-{0|*}", "-1 = -1"];
    let flags = ["--memory=1GB", "--threads", "1", "--json", "--", "--vv"];
    let printed = Lab::new().ok(&[&["eval"][..], &games, &flags].concat());
    let value = |line| serde_json::from_str::<Value>(line).unwrap()["value"].clone();
    let values = Value::from_iter(printed.lines().map(value));
    assert_eq!(values, json!(["^", "1", "-1", "v", true, "vv"]));
    Lab::new().gamesweep(&["eval", "-1", "--jsn"]).is(2, &["--json"]);
    Lab::new().gamesweep(&["eval", "-1 2"]).is(2, &["`-1 2`", "character 4"]);
}

#[test]
fn boards_repeats_and_facts_are_read_from_utf_16() {
    let lab = Lab::new();
    let text = "\u{feff}domineering('3x3') = ±1\r\noutcome(clobber('((xo)^1)^3'))\r\n";
    let bytes = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    std::fs::write(lab.path("in.txt"), bytes).unwrap();
    let input = std::fs::File::open(lab.path("in.txt")).unwrap();
    let output = Output::of(lab.program(GAMESWEEP, &["eval"]).stdin(input)).is(0, &[]);
    assert_eq!(output.stdout, "true\nP\n");
}

#[test]
fn json_has_a_line_for_each_input_even_a_bad_one() {
    let lab = Lab::new();
    let inputs = ["-1", "{1|", "cool(*, -2)", "*"];
    lab.write("in.txt", inputs.join("\n# A comment.\n"));
    for command in ["eval", "solve"] {
        let file = std::fs::File::open(lab.path("in.txt")).unwrap();
        let from_file = Output::of(lab.program(GAMESWEEP, &[command, "--json"]).stdin(file));
        let from_arguments = lab.gamesweep(&[&[command, "--json"], &inputs[..]].concat());
        for output in [from_file, from_arguments] {
            let printed = output.is(2, &["2 expressions had no answer"]).stdout;
            let rows: Vec<Value> =
                printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
            let column = |name: &str| Value::from_iter(rows.iter().map(|row| row[name].clone()));
            assert_eq!(column("input"), json!(inputs));
            assert_eq!(column("outcome"), json!(["R", null, null, "N"]));
            assert_eq!(rows[2]["error"], "a game can be cooled only by a number greater than -1");
            assert!(rows[1]["error"].is_string() && rows[3].get("error").is_none());
        }
    }
}

#[test]
fn a_script_never_takes_the_name_of_other_rules() {
    let lab = Lab::new();
    let script = |mover: &str| {
        format!(
            "function options(p, who) return p == 'a' and who == '{mover}' and {{ 'b' }} or {{}} end"
        )
    };
    for path in ["a/hop.lua", "copy/hop.lua", "End_Nim.lua", "grundy.lua"] {
        lab.write(path, script("left"));
    }
    lab.write("b/Hop.lua", script("right"));
    for command in ["eval", "solve"] {
        let beside = |path| {
            lab.gamesweep(&[command, "--json", "--rules", "a/hop.lua", "--rules", path, "hop('a')"])
        };
        beside("b/Hop.lua").is(2, &["a/hop.lua and b/Hop.lua", "rename"]);
        beside("End_Nim.lua").is(2, &["would hide the built-in rules `End_Nim`"]);
        beside("grundy.lua").is(2, &["would hide the built-in rules `grundy`"]);
        beside("copy/hop.lua").is(0, &[r#""outcome":"L""#]);
    }
    // A step names its script by its path, so nothing is hidden there.
    let run = lab.sweep(
        "s",
        "[steps]
        a = { kind = 'ruleset', rules = 'a/hop.lua', positions = ['a'] }
        b = { kind = 'ruleset', rules = 'b/Hop.lua', positions = ['a'] }
        c = { kind = 'ruleset', rules = 'End_Nim.lua', positions = ['a'] }
        d = { kind = 'ruleset', rules = 'end-nim', positions = ['2'] }",
    );
    run.expect("SELECT a.value, b.value, c.value, d.value FROM a, b, c, d", &["1,-1,1,*2"]);
}

#[test]
fn a_line_that_is_not_text_gets_its_own_object_and_the_rest_are_answered() {
    let lab = Lab::new();
    lab.write("lines", b"1\n\xb11\n*\n");
    let mut command = lab.program(GAMESWEEP, &["solve", "--json"]);
    command.stdin(std::fs::File::open(lab.path("lines")).unwrap());
    let output = Output::of(&mut command).is(2, &["line 2 is not UTF-8"]);
    let has_error = Vec::from_iter(output.stdout.lines().map(|line| line.contains("\"error\"")));
    assert_eq!(has_error, [false, true, false]);
}
