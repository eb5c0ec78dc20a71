//! Mistakes in a script are caught unasked, and no row that they may have spoilt is left.

use crate::lab::{Lab, Output};

const OPTIONS: &str = r#"
function options(strip, player)
  local found = {}
  for i = 1, #strip do
    local before, here = strip:sub(1, i - 1), strip:sub(i)
    if player == "left" and here:find("^x%.") then
      table.insert(found, before .. ".x" .. here:sub(3))
    elseif player == "right" and here:find("^%..o") then
      table.insert(found, before .. "o" .. here:sub(2, 2) .. "." .. here:sub(4))
    end
  end
  return found
end
"#;

const POSITIONS: &str = r#"
function positions(size)
  if size == 0 then return { "" } end
  local strips = {}
  for _, shorter in ipairs(positions(size - 1)) do
    for letter in ("xo."):gmatch(".") do table.insert(strips, shorter .. letter) end
  end
  return strips
end
"#;

const CENSUS: &str = "steps.a = { kind = 'ruleset', rules = 'hop.lua', all = { size = 6 } }";

/// Scripts with one mistake each, a position that shows it, and what the message must say.
fn mistakes() -> Vec<(String, &'static str, Vec<&'static str>)> {
    let with = |more: &str| format!("{OPTIONS}{more}\n");
    let cached = |key: &str| {
        with(&format!(
            "local memo, plain = {{}}, options
             function options(s, p) memo[{key}] = memo[{key}] or plain(s, p) return memo[{key}] end"
        ))
    };
    let in_a_helper = "local function is_left(who) return who == 'black' end
        function options(s, p) return (s == 'x.' and is_left(p)) and { '.x' } or {} end\n";
    vec![
        (cached("s"), "x.", vec!["options(\"x.\", \"", "loaded afresh"]),
        (cached("p .. #s"), "x..x.", vec!["options(", "loaded afresh"]),
        (OPTIONS.replace("local found = {}", "found = found or {}"), "x.", vec!["loaded afresh"]),
        (OPTIONS.replace("\"left\"", "\"Left\""), "x.", vec!["line 6", "\"Left\"", "from \"x.\""]),
        (OPTIONS.replace("\"right\"", "'rigth'"), "..o", vec!["line 8", "\"rigth\"", "\"..o\""]),
        (OPTIONS.replace("\"left\"", "1"), "x.", vec!["the player with 1,"]),
        (OPTIONS.replace("\"left\"", "LEFT"), "x.", vec!["`LEFT`, a variable that is never set"]),
        (
            format!("local L, R = 1, -1{}", OPTIONS.replace("\"right\"", "R")),
            "..o",
            vec!["the player with -1,"],
        ),
        (
            format!(
                "local mine = {{ Left = 'x' }}{}",
                OPTIONS.replace("player == \"left\"", "mine[player]")
            ),
            "x.",
            vec!["line 1", "\"Left\""],
        ),
        (in_a_helper.to_owned(), "x.", vec!["\"black\""]),
        (with("impartial = true"), "x.", vec!["only Left can move from \"x.\" to \".x\""]),
        (
            with(
                "function components(s) local t = {}
                   for p in s:gsub('xx', 'x x'):gmatch('%S+') do t[#t + 1] = p end return t end",
            ),
            "xx.",
            vec!["components(\"xx.\") gives [\"x\", \"x.\"], whose sum is 1, but \"xx.\" is 2"],
        ),
        (
            with("function normalize(s) return (s:gsub('%.$', '')) end"),
            "x.",
            vec!["normalize(\"x.\") gives \"x\", which is 0, but \"x.\" is 1"],
        ),
    ]
}

#[test]
fn a_test_of_the_player_that_cannot_tell_the_two_apart_is_refused() {
    let lab = Lab::new();
    let eval = |body: &str| {
        let helper = "local function is(who) return who:upper() == 'LEFT' end";
        lab.write("g.lua", format!("{helper}\nfunction options(s, player)\n{body}\nend"));
        lab.gamesweep(&["eval", "--rules", "g.lua", "g('x')"])
    };
    let branch =
        |test: &str| format!("if {test} then return s == 'x' and {{ '' }} or {{}} end return {{}}");
    for test in [
        "player:sub(1, 1) == 'L'",
        "player:upper() == 'Left'",
        "player:find('Left')",
        "player:match('^L')",
        "player[1] == 'l'",
        "not player == 'right'",
        "player == 'left' or 'Left'",
        "player",
        "s:sub(1, 1) == player",
        "side == 'left'",
    ] {
        has_no_answer(eval(&branch(test)).is(2, &["g.lua: line 3 "]));
    }
    let by_initial = |test: &str| format!("local initial = player:sub(1, 1) {}", branch(test));
    eval(&by_initial("initial == 'L'")).is(2, &["g.lua: line 3 "]);
    for body in [
        by_initial("initial == 'l'"),
        by_initial("initial == 'l' or initial == 'L'"),
        branch("player:upper() == 'LEFT'"),
        branch("player:find('^l')"),
        branch("not (player == 'right')"),
        branch("player and player == 'left'"),
        branch("is(player)"),
        format!("player = player:upper() {}", branch("player:sub(1, 1) == 'L'")),
        format!("--[[\nif player:find('Left') then end\n]] {}", branch("player == 'left'")),
    ] {
        assert!(eval(&body).is(0, &[]).stdout.starts_with("1\n"), "{body}");
    }
}

#[test]
fn a_helper_may_take_more_than_the_two_players() {
    let lab = Lab::new();
    let script = "local owner = { x = 'left', o = 'right' }
        local function cuts(stalk, who)
          local found = {}
          for i = 1, #stalk do
            if who == 'both' or owner[stalk:sub(i, i)] == who then
              found[#found + 1] = stalk:sub(1, i - 1)
            end
          end
          return found
        end
        function options(stalk, player) return cuts(stalk, player) end
        function neighbours(stalk) return cuts(stalk, 'both') end";
    lab.write("stalk.lua", script);
    assert!(lab.ok(&["eval", "--rules", "stalk.lua", "stalk('xo')"]).starts_with("1/2\n"));
}

#[track_caller]
fn has_no_answer(output: Output) {
    assert_eq!(output.stdout, "", "{}", output.stderr);
}

#[test]
fn every_command_refuses_a_script_whose_small_positions_show_a_mistake() {
    let lab = Lab::new();
    lab.write("s.toml", CENSUS);
    for (script, _, phrases) in mistakes() {
        lab.write("hop.lua", script + POSITIONS);
        for command in [
            &["run", "s.toml"][..],
            &["plan", "s.toml"],
            &["eval", "--rules", "hop.lua", "0"],
            &["solve", "--rules", "hop.lua", "hop('x')"],
        ] {
            has_no_answer(lab.gamesweep(command).is(2, &phrases));
        }
        lab.gamesweep(&["check-rules", "hop.lua", "--size", "5"]).is(2, &phrases);
        assert!(!lab.path("runs").exists());
    }
}

#[test]
fn a_script_that_lists_no_positions_is_checked_on_those_that_it_meets() {
    for (script, position, phrases) in mistakes() {
        let lab = Lab::new();
        lab.write("hop.lua", script);
        let game = format!("hop('{position}')");
        for command in ["eval", "solve"] {
            has_no_answer(lab.gamesweep(&[command, "--rules", "hop.lua", &game]).is(2, &phrases));
        }
        for kind in ["ruleset", "solve"] {
            let keys = format!("kind = '{kind}', rules = 'hop.lua', positions = ['{position}']");
            lab.attempt(&format!("steps.a = {{ {keys} }}"), &["--out", kind]).is(2, &phrases);
            assert!(lab.run(kind).files("tables").is_empty());
        }
    }
}

/// Kayles, with a claim that holds only for rows of up to 40 pins. Plain play could not reach those.
const KAYLES: &str = "impartial = true
    function options(row)
      local pins, moves = tonumber(row), {}
      for taken = 1, 2 do
        for left = 0, (pins - taken) // 2 do
          table.insert(moves, { tostring(left), tostring(pins - taken - left) })
        end
      end
      return moves
    end
    function positions(size) return { tostring(size) } end
    function normalize(row) return tonumber(row) > 40 and '1' or row end";

fn kayles(size: u32) -> String {
    format!(
        "[steps]
         day1 = {{ kind = 'born-by', day = 1 }}
         rows = {{ kind = 'ruleset', rules = 'k.lua', all = {{ size = {size} }} }}
         twice = {{ kind = 'sums', of = 'rows', width = 2 }}
         wins = {{ kind = 'solve', rules = 'k.lua', positions = ['5'] }}"
    )
}

#[test]
fn a_claim_that_fails_only_on_large_positions_takes_every_row_of_its_rules_with_it() {
    let lab = Lab::new();
    lab.write("k.lua", KAYLES);
    lab.attempt(&kayles(30), &[]).is(0, &[]);
    let run = lab.run("runs/s");
    let phrases = ["k.lua: `normalize` is wrong: normalize(\"41\") gives \"1\"", "No row"];
    lab.attempt(&kayles(60), &[]).is(2, &phrases);
    for table in ["rows", "twice", "wins"] {
        assert!(run.files(&format!("tables/{table}")).is_empty(), "{table}");
        assert_eq!(run.ask(&format!("SELECT count(*) FROM {table}_partial")), "0");
    }
    run.expect("SELECT count(*) FROM day1", &["4"]);
    run.verify().is(0, &["the run is unfinished"]);

    // The run remembers, even if it would not meet the mistake again.
    lab.gamesweep(&["resume", "runs/s"]).is(2, &phrases);
    lab.attempt(&kayles(30), &[]).is(2, &phrases);
    lab.write("k.lua", KAYLES.replace("> 40", "> 1000"));
    lab.attempt(&kayles(60), &[]).is(0, &[]);
    lab.is_as_if_fresh();
}

#[test]
fn a_worker_that_finds_a_mistake_ends_the_run() {
    let lab = Lab::new();
    lab.write("k.lua", KAYLES);
    lab.write("s.toml", kayles(60));
    let coordinator = lab.start(&["coordinator", "s.toml", "--listen", "127.0.0.1:0"]);
    let _worker = lab.start(&["worker", "--join", "runs/s/join.toml"]);
    coordinator.wait().is(2, &["normalize(\"41\")"]);
    assert!(lab.run("runs/s").files("tables/rows").is_empty());
}

#[test]
fn right_scripts_are_never_refused() {
    let lab = Lab::new();
    lab.write("hop.lua", format!("{OPTIONS}{POSITIONS}"));
    let expected = lab.sweep("plain", CENSUS).contents();
    let by_owner = "local plain, owner = options, { x = 'left', o = 'right', ['.'] = 'none' }
        function options(s, player)
          for cell in s:gmatch('.') do
            if owner[cell] ~= 'none' and owner[cell] == player then return plain(s, player) end
          end
          return {}
        end";
    for (place, script) in [
        "local memo, plain = { left = {}, right = {} }, options
         function options(s, p) memo[p][s] = memo[p][s] or plain(s, p) return memo[p][s] end",
        "local plain = options
         function options(s, player)
           if player == 'L' or player == 'Left' then player = 'left' end
           return plain(s, player)
         end",
        "local plain = options
         function options(s, player)
           player = player:sub(1, 1):upper()
           return plain(s, player == 'L' and 'left' or 'right')
         end",
        by_owner,
        // The order of the options changes from call to call, and they may be repeated.
        "local plain, calls = options, 0
         function options(s, p)
           local found = plain(s, p)
           calls = calls + 1
           table.insert(found, 1, found[calls % (#found + 1)] or found[1])
           return found
         end",
        // It is never asked about a position that `components` would split.
        "local plain = options
         function components(s) return s:find('^o') and { s:sub(2):match('^o*(.*)') } or { s } end
         function options(s, p) assert(not s:find('^o')) return plain(s, p) end",
        // A helper of the script's own, which only a search would take for ours.
        "function neighbours(row, column) return row + column end",
    ]
    .into_iter()
    .enumerate()
    {
        lab.write("hop.lua", format!("{OPTIONS}{POSITIONS}{script}"));
        lab.sweep(&format!("s{place}"), CENSUS).equals(&expected);
    }
}

#[test]
fn a_check_prints_nothing() {
    let lab = Lab::new();
    lab.write("p.lua", "function options(p, player) print(p, player) return {} end");
    let output = lab.gamesweep(&["eval", "--rules", "p.lua", "p('a')"]).is(0, &[]);
    assert_eq!(output.stderr, "a\tleft\na\tright\n");
}
