//! Compiled code against the interpreter, on random programs.

mod programs;

use std::time::{Duration, Instant};

use super::*;
use programs::{Program, random_program};

/// What became of some programs and their calls.
#[derive(Debug, Default)]
struct Tally {
    programs: u64,
    not_compiled: u64,
    /// The calls that compiled code finished.
    finished: u64,
    /// The calls that it gave up, and that the interpreter then finished.
    given_up: u64,
    /// The calls that failed in the interpreter too.
    errors: u64,
}

fn load_moves(text: &str) -> (Moves, Option<String>) {
    let source = Arc::new(Source::new("test.lua", text.to_owned()));
    let top_level = TopLevel::run(&source, &[]).unwrap_or_else(|error| panic!("{error}\n{text}"));
    Moves::new(&source, top_level.unwrap()).unwrap()
}

fn compare(seed: u64, tally: &mut Tally) {
    let Program { text, positions } = random_program(seed);
    let (moves, why_interpreted) = load_moves(&text);
    tally.programs += 1;
    if let Some(reason) = why_interpreted {
        let is_expected = reason.contains("beside a call") || reason.contains("may return at most");
        assert!(is_expected, "seed {seed}: {reason}\n{text}");
        tally.not_compiled += 1;
        return;
    }
    for (position, player) in positions.iter().zip(Player::BOTH.into_iter().cycle()) {
        let context = || format!("seed {seed}, at \"{position}\" for {player:?}\n{text}");
        let words = moves.shape.parse(position).unwrap();
        let [mut compiled, mut interpreted, mut listed] = [(); 3].map(|()| OptionList::default());
        let by_code = moves.compiled.as_ref().unwrap().list(&words, player, &mut compiled);
        let by_lua = moves.list_slowly(&words, player, &mut interpreted, None);
        // Errors, with their lines, and options are the same whichever way a call is made.
        assert_eq!(moves.list(&words, player, &mut listed), by_lua, "{}", context());
        assert!(by_lua.is_err() || listed == interpreted, "{}", context());
        assert!(
            by_lua.is_err() || moves.looks_up_rightly(&words, player, &listed),
            "{}",
            context()
        );
        match (by_code, by_lua) {
            (Ok(()), _) => tally.finished += 1,
            (Err(_), Ok(())) => tally.given_up += 1,
            (Err(_), Err(_)) => tally.errors += 1,
        }
    }
}

#[test]
fn compiled_code_gives_the_options_and_errors_of_the_interpreter() {
    let mut tally = Tally::default();
    (0..120).for_each(|seed| compare(seed, &mut tally));
    assert!(tally.not_compiled < tally.programs / 5, "{tally:?}");
    assert!(tally.finished > 3 * tally.given_up && tally.finished > tally.errors, "{tally:?}");
    assert!(tally.errors > 15, "{tally:?}");
}

#[test]
fn a_function_of_the_sandbox_is_not_taken_for_a_part_of_its_sort() {
    let text = "shape = { 'n' }
        local step = pairs({})
        function moves(n) if n > 0 and step() == nil then move(n - 1) end end";
    let reason = load_moves(text).1.unwrap();
    assert!(reason.contains("an iterator kept from `pairs`"), "{reason}");
}

/// Runs for `FUZZ_SECONDS`, from the seed `FUZZ_SEED`.
#[test]
#[ignore = "it runs for as long as it is told to"]
fn fuzz() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let end = Instant::now() + Duration::from_secs(setting("FUZZ_SECONDS", 60));
    let mut tally = Tally::default();
    for seed in (setting("FUZZ_SEED", 1000)..).take_while(|_| Instant::now() < end) {
        compare(seed, &mut tally);
    }
    println!("{tally:?}");
}

fn options(body: &str, position: &str) -> Result<usize, String> {
    let (moves, why_interpreted) =
        load_moves(&format!("shape = {{ 'n' }}\nfunction moves(n)\n{body}\nend"));
    assert_eq!(why_interpreted, None, "{body}");
    let listed = &mut OptionList::default();
    moves.list(&moves.shape.parse(position).unwrap(), Player::Left, listed)?;
    Ok(listed.count(1))
}

#[test]
fn compiled_code_is_stopped_by_the_limits() {
    budget::set_script_memory(16 << 20);
    for (body, cause) in [
        ("while true do end", "test.lua:3: too many steps"),
        ("::again:: goto again", "too many steps"),
        ("for i = 1, math.huge do end", "too many steps"),
        ("local function deeper(k) return 1 + deeper(k + 1) end deeper(0)", "test.lua"),
        ("local t = {} while true do t[#t + 1] = { n } end", "out of memory"),
        ("while true do move(n) end", "out of memory"),
        ("local s = 'ab' while true do s = s .. s end", "out of memory"),
    ] {
        let error = options(body, "3").unwrap_err();
        assert!(error.contains(cause), "{body}: {error}");
    }
}

#[test]
fn a_time_limit_stops_compiled_code() {
    let started = Instant::now();
    let limit = Some(Duration::from_millis(20));
    let error = gamesweep_games::watch::within(limit, || options("while true do end", "3"));
    assert!(error.unwrap_err().contains("out of time"), "after {:?}", started.elapsed());
}

#[test]
fn a_call_that_is_too_deep_or_too_large_for_compiled_code_is_interpreted() {
    let deep = "local function down(k) if k > 0 then down(k - 1) move(k) end end down(n)";
    assert_eq!(options(deep, "50000"), Ok(50_000));
    budget::set_script_memory(8 << 20);
    assert_eq!(options("for i = 1, n do local t = { i } end move(0)", "1000000"), Ok(1));
}
