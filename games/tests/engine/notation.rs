use gamesweep_games::{Arena, notation::MAX_NESTING};

use crate::{day, read, same, show, try_read};

#[test]
fn the_usual_spellings_are_printed() {
    let arena = &mut Arena::default();
    let spellings = "3 -5/8 * *2 ^ v ^^ ^3 1/2^* 3*2 {1,1*2|0} {2||1|0} +-1 +-{1,1*} +-{3|2} Tiny(2) \
        2Tiny(2) Miny(1/2) ^<2> ^[2] v<2>* -7/4^[2] v[3]* ^<5> -4v {1*|-1*} +-{2Tiny(2)}";
    for text in spellings.split_whitespace() {
        let game = read(arena, text);
        assert_eq!(show(arena, game), text);
    }
}

#[test]
fn other_spellings_are_read() {
    for (text, value) in [
        ("^2", "^^"),
        ("0.5", "1/2"),
        ("-.25", "-1/4"),
        ("2/4", "1/2"),
        ("3/6", "1/2"),
        ("1+*", "1*"),
        ("3+-1", "{4|2}"),
        ("3 + -1", "2"),
        ("3 - 1^", "2v"),
        ("-4v", "v - 4"),
        ("- 4v", "^ - 4"),
        ("2^3", "2 + ^ + ^ + ^"),
        (" { 1 , * | 0 } ", "{1|0}"),
        ("{|}", "0"),
        ("^<2>", "{0|v*}"),
        ("^[2]", "{^|*}"),
        ("^[3]", "^ + ^<2> + ^<3>"),
        ("{2|1||0}", "{{2|1}|0}"),
        ("{⇑∗‖−½|⇓}", "{^^*|{-1/2|vv}}"),
        ("↓", "v"),
        ("1½↑", "3/2^"),
        ("3±1", "{4|2}"),
        ("TINY(2)", "{0||0|-2}"),
        ("VV*", "vv*"),
        ("1↑⋆2", "1^*2"),
        ("⧾2", "{0||0|-2}"),
        ("⧿₁₂", "{12|0||0}"),
        ("3⧾_1/2", "3 + Tiny(1/2)"),
        ("⧿_{½} + ⋆", "Miny(1/2) + *"),
        ("⋆⧾{2|1}", "* + Tiny({2|1})"),
        ("{⧾(1 + 1)|-⧿2}", "{Tiny(2)|Tiny(2)}"),
        ("⧾⧾⧾1", "^"),
    ] {
        same(text, value);
    }
}

#[test]
fn mistakes_are_named() {
    for (text, cause) in [
        ("{1|0}}", "closes nothing (at character 6)"),
        ("1/3", "power of two"),
        ("0.1", "power of two"),
        ("1/0", "zero"),
        ("⧾", "expected a game"),
        ("⧾2*", "may belong to the subscript"),
        ("{2|1|0}", "ambiguous"),
        ("{1|0", "never closed"),
        ("{1}", "needs a `|`"),
        ("{1,|0}", "expected a game"),
        ("", "expected a game"),
        ("1 2", "found `2`"),
        ("1 *", "no spaces"),
        ("^v", "found `v`"),
        ("g", "unknown variable `g`"),
        ("coll(1, 1)", "did you mean"),
        ("cool(1)", "cool(g, t)"),
        ("99999999999999999999999999999999999999999", "out of range"),
        ("*99999999999", "out of range"),
        ("domineering(\"..|.\")", "ragged"),
    ] {
        let error = try_read(&mut Arena::default(), text).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn all_of_day_three_and_its_translates_read_back() {
    let arena = &mut Arena::default();
    let shifts = ["0", "-3/2", "*", "^[2]"].map(|text| read(arena, text));
    for game in day(arena, 3) {
        for shift in shifts {
            let game = arena.add(game, shift).unwrap();
            let text = show(arena, game);
            assert_eq!(read(arena, &text), game, "{text}");
        }
    }
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    let nested = |depth: u32| "{0|".repeat(depth as usize) + "-1" + &"}".repeat(depth as usize);
    let small_stack = std::thread::Builder::new().stack_size(128 << 10);
    let deep = move || {
        let arena = &mut Arena::default();
        let game = read(arena, &nested(MAX_NESTING));
        assert_eq!(arena.birthday(game).unwrap(), u64::from(MAX_NESTING) + 1);
        assert_eq!(arena.temperature(game).unwrap().to_string(), "0");
        let (mut form, text) = (Vec::new(), show(arena, game));
        arena.write_form(game, &mut form).unwrap();
        assert_eq!([arena.read_form(&form).unwrap(), read(arena, &text)], [game; 2]);
        for text in [nested(MAX_NESTING + 1), "(".repeat(1 << 20), "-".repeat(1 << 20)] {
            assert!(try_read(arena, &text).unwrap_err().to_string().contains("nested more than"));
        }
        assert!(try_read(arena, "^1000000000 + +-1").unwrap_err().to_string().contains("deep"));
        same(&vec!["1"; 100_000].join("+"), "100000");
    };
    small_stack.spawn(deep).unwrap().join().unwrap();
}
