use mlua::{Function, Lua};

use super::*;

/// What Lua finds: the first match's span, or how many matches there are.
const REAL: &str = r#"
return function(how, subject, pattern, start)
  if how == "gsub" then return { select(2, subject:gsub(pattern, "")) } end
  if how == "gmatch" then
    local count = 0
    for _ in subject:gmatch(pattern, start + 1) do count = count + 1 end
    return { count }
  end
  local first, last = subject:find(pattern, start + 1, how == "plain")
  return first and { first - 1, last } or {}
end"#;

const PIECES: &str = "a a b b . . * * + - - ? ( ) () (.) (a*) (.-) %1 %2 %0 ^ $ [ ] [^ [ab] [^a] \
    [a-c] []] [%]-] [+-%%] % %a %A %c %d %g %l %p %s %S %u %w %x %z %. %b() %baa %b %f[a] %f[^%z] %f";

#[test]
fn the_rehearsal_finds_what_lua_finds() {
    let lua = Lua::new();
    let real: Function = lua.load(REAL).eval().unwrap();
    let (pieces, mut seed) = (Vec::from_iter(PIECES.split(' ')), 1_u64);
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % bound
    };
    let (letters, mut matches, mut errors) = (b"aaaaabbb()]%-^.F7 \x0b\0\xE9", 0, 0);
    for _ in 0..40_000 {
        let pattern = String::from_iter((0..below(7)).map(|_| pieces[below(pieces.len())]));
        let subject = Vec::from_iter((0..below(12)).map(|_| letters[below(letters.len())]));
        let (how, search, start) = match below(8) {
            0 => ("plain", Search::Plain, below(3)),
            1 | 2 => ("gsub", Search::AtMost(u64::MAX), 0),
            3 | 4 => ("gmatch", Search::Every, below(3)),
            _ => ("find", Search::of_find(pattern.as_bytes()), below(3)),
        };
        budget::start_call(budget::STEPS);
        let mut spans = Vec::new();
        let mut matcher = Matcher::new(&subject, pattern.as_bytes());
        let ours = matcher.search(start, search, |start, end| spans.extend([start, end]));
        let case =
            format!("{how} {pattern:?} in {:?} from {start}", subject.escape_ascii().to_string());
        match real.call::<Vec<usize>>((how, lua.create_string(&subject).unwrap(), &*pattern, start))
        {
            Ok(theirs) => {
                matches += usize::from(!spans.is_empty());
                let found = if how.starts_with('g') { vec![spans.len() / 2] } else { spans };
                assert!(ours.is_ok() && found == theirs, "{case}: {found:?} for {theirs:?}");
            }
            Err(error) => {
                errors += 1;
                // Lua sees that only when it gives the captures out.
                assert!(
                    ours.is_err() || error.to_string().contains("unfinished capture"),
                    "{case}"
                );
            }
        }
    }
    assert!(matches > 5000 && errors > 2000, "{matches} matches and {errors} errors");
}

#[test]
fn a_match_is_cut_off_only_if_it_is_long() {
    let subject = [b'a'; 10_000];
    budget::start_call(100_000);
    assert_eq!(rehearse(&subject, b"^a*a*a*a*$", 0, Search::AtMost(1)), Ok(()));
    for pattern in ["a*a*a*b", ".-.-.-b", "%bab", "(a*)%1b", &("a?".repeat(40) + "b")] {
        budget::start_call(100_000);
        assert_eq!(is_quick(subject.len(), pattern.as_bytes()), Ok(false));
        assert_eq!(rehearse(&subject, pattern.as_bytes(), 0, Search::Every), Err(Spent::Steps));
    }
}
