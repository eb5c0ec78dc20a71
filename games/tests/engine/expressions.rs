//! The language beyond games: numbers, conditions, patterns, and sums as they are written.

use gamesweep_games::{
    Arena, Error, Fault, Game,
    notation::{
        Answer, Dollars, Expression, Memo, Number, Part, Quantity, Scope, Summand, Type, Variable,
        Variables, Written,
    },
    solve::Library,
    values::facts::{Datum, FACTS},
};

use crate::{day, read, same, show, try_read};

const PARAMETERS: [Variable; 2] =
    [Variable { name: "a", kind: Type::Number }, Variable { name: "b", kind: Type::Number }];

/// The facts of a game, then `position`, `a` and a NULL `n`.
struct Row(Game);

impl Variables for Row {
    fn get(&self, arena: &mut Arena, _: &mut Library, place: usize) -> Result<Quantity, Fault> {
        Ok(match place.checked_sub(FACTS.len()) {
            None => FACTS[place].of(arena, self.0)?.into(),
            Some(0) => Quantity::Text("..|.#".into()),
            Some(1) => Quantity::Number(5.into()),
            Some(_) => Quantity::Null,
        })
    }
}

fn formula(text: &str) -> Result<Expression, String> {
    let facts = FACTS.iter().map(|fact| (fact.name, Type::of(fact)));
    let own = [("position", Type::Text), ("a", Type::Number), ("n", Type::Number)];
    let columns = Vec::from_iter(facts.chain(own).map(|(name, kind)| Variable { name, kind }));
    let parsed = Expression::parse_formula(text, &columns, &mut Library::default());
    parsed.map_err(|error| error.to_string())
}

/// What a formula comes to in the row of `{2|-1}`.
fn in_a_row(text: &str) -> String {
    let arena = &mut Arena::default();
    let library = &mut Library::default();
    let row = Row(read(arena, "{2|-1}"));
    let formula = formula(text).unwrap_or_else(|error| panic!("{text}: {error}"));
    match formula.evaluate(arena, library, &row, &mut Memo::default()).unwrap() {
        Quantity::Null => "null".to_owned(),
        Quantity::Boolean(truth) => truth.to_string(),
        Quantity::Number(number) => format!("number {number}"),
        Quantity::Game(game) => show(arena, game),
        other => format!("{other:?}"),
    }
}

#[test]
fn formulas_are_exact_and_typed() {
    for (text, result) in [
        ("temperature - a", "number -7/2"),
        ("2*a + 1", "number 11"),
        ("1 + a * 2 - 3", "number 8"),
        ("a / 3 * 3", "number 5"),
        ("temperature / a", "number 3/10"),
        ("floor((a + 2)/2) + ceil(-a / 2)", "number 1"),
        ("-a % 3", "number 1"),
        ("power(2, -a) + abs(-1) + min(a, 2) + max(a, 2)", "number 257/32"),
        ("birthday(value + value)", "number 1"),
        ("value + a", "{7|4}"),
        ("{a|-a}", "+-5"),
        ("{2 * a|*(a - 1)}", "{10|*4}"),
        ("times(a - 2, ^) + *a", "^3*5"),
        ("if(a % 2 = 1, *, 1/2)", "*"),
        ("toads_and_frogs('t(.)^(a - 4)f')", "*"),
        ("a / (a - 5)", "null"),
        ("atomic_weight(value)", "null"),
        ("value + a / 3", "null"),
        ("n + 1", "null"),
    ] {
        assert_eq!(in_a_row(text), result, "{text}");
    }
}

#[test]
fn conditions_follow_sql() {
    let holding = [
        "temperature >= 1.5",
        "temperature>1/3",
        "mean ≠ 0.1",
        "birthday = '3'",
        "left_stop > right_stop",
        "NOT is_number",
        "is_number = FALSE",
        "is_number = 'false'",
        "is_number = is_all_small",
        "outcome = n",
        "outcome != 'P'",
        "outcome = outcome(-value)",
        "position = ..|.#",
        "position = \"..|.#\" and a = 5",
        "(position <> .. or a = 1) and not (a < 5)",
        "value = {2|-1}",
        "value = '{2|-1}'",
        "value || 0",
        "value < 3*2",
        "value = reduced",
        "value + value = 2 * mean",
        "id != negative_id",
        "id > 00000000-0000-0000-0000-000000000000",
        "atomic_weight is null",
        "mean IS NOT NULL",
        "n = 1 or a = 5",
        "a = 5 or a = 4 and a = 3",
    ];
    for text in holding {
        assert_eq!(in_a_row(text), "true", "{text}");
    }
    for text in ["n = 1 and a = 4", "not (n = 1 or a = 5)", "value >= 0", "not value || 0"] {
        assert_eq!(in_a_row(text), "false", "{text}");
    }
    for text in ["n = 1", "n != 1", "not n = 1", "n = 1 and a = 5", "atomic_weight > 0"] {
        assert_eq!(in_a_row(text), "null", "{text}");
    }
}

#[test]
fn each_conjunct_has_its_own_columns_and_rulesets() {
    let whole = "a > 1 + 1 and (value = cram('(.)^a') and n = 2 * 3) and (a = 1 or n is null)";
    let a = FACTS.len() + 1;
    let n = FACTS.len() + 2;
    let parts = formula(whole).unwrap().conjuncts();
    let told = |part: &Expression| (part.uses(a), part.uses(n), part.rulesets().count());
    let wanted = [(true, false, 0), (true, false, 1), (false, true, 0), (true, true, 0)];
    assert_eq!(Vec::from_iter(parts.iter().map(told)), wanted);
}

#[test]
fn a_double_is_taken_exactly_or_not_at_all() {
    for x in [0.0, -2.5, 1.0 / 3.0, -1e-9, 1e18] {
        assert_eq!(Number::from_f64(x).and_then(Number::to_f64), Some(x));
    }
    for x in [1e19, 1e60, 1e-60, f64::NAN] {
        assert_eq!(Number::from_f64(x), None);
    }
}

#[test]
fn a_dyadic_is_never_rounded_and_another_fraction_only_once() {
    let double = |text: &str| {
        let arena = &mut Arena::default();
        let library = &mut Library::default();
        let number = Expression::parse_number(text, &[], library).unwrap();
        number.number_at(arena, library, &[]).unwrap().to_f64()
    };
    for text in ["1 + power(1/2, 53)", "1 + power(1/2, 63)", "power(1/2, 100) - 3/4"] {
        assert_eq!(double(text), None, "{text}");
    }
    assert_eq!(double("-3 * power(1/2, 100)"), Some(-3.0 / (1u128 << 100) as f64));
    assert_eq!(double("-1/3"), Some(-1.0 / 3.0));
    // The standard library reads a decimal as the nearest double.
    for text in ["0.9007199254740993", "-1.00000000000000011102230246251566", "7.3177701707893310"]
    {
        assert_eq!(double(text), text.parse().ok(), "{text}");
    }
}

fn value_with(text: &str, a: i64, arena: &mut Arena) -> Result<Game, Fault> {
    let library = &mut Library::default();
    let game = Expression::parse_game(text, &PARAMETERS, library);
    game.map_err(|error| error.to_string())?.value_at(arena, library, &[a, 2])
}

#[test]
fn a_parameter_reads_as_the_number_in_its_place_or_is_refused() {
    let arena = &mut Arena::default();
    let tokens = ["a", "b", "2", "+-", "-", "+", "/", "%", "*", "^", " "];
    let mut texts = vec![String::new()];
    let mut compared = 0;
    for _ in 0..5 {
        let longer = texts.iter().flat_map(|text| tokens.map(|token| format!("{text}{token}")));
        texts = longer.collect();
        for text in texts.iter().filter(|text| text.contains('a')) {
            let Ok(found) = value_with(text, 4, arena).map(Some).or_else(|fault| {
                if fault.engine_error().is_some_and(Error::is_undefined) {
                    Ok(None)
                } else {
                    Err(())
                }
            }) else {
                continue;
            };
            let written = text.replace('a', "4").replace('b', "2");
            if let Ok(expected) = try_read(arena, &written) {
                assert_eq!(found, Some(expected), "{text} against {written}");
                compared += 1;
            }
        }
    }
    assert!(compared > 1000, "{compared}");
    for (text, written) in [("+-a/2", "+-3/2"), ("1+-(a + 2)/b", "{7/2|-3/2}"), ("+-1/b", "+-1/2")]
    {
        assert_eq!(value_with(text, 3, arena), Ok(read(arena, written)), "{text}");
    }
    assert_eq!(value_with("{power(1/2, a)|0}", 63, arena), Err(Error::Overflow.into()));
}

#[test]
fn only_expressions_that_a_correction_concerns_are_revised() {
    for text in ["+-a/2", "1 + power(1/2, a)", "1 + a / 4611686018427387904"] {
        assert_eq!(formula(text).unwrap().revision(), 2, "{text}");
    }
    for text in ["+-1/2", "{a/2|-a/2}", "temperature / a", "mean * 2 < 1/3"] {
        assert_eq!(formula(text).unwrap().revision(), 1, "{text}");
    }
}

#[test]
fn what_reads_two_ways_or_mixes_types_is_refused() {
    for (text, cause) in [
        ("temperatur > 1", "did you mean `temperature`"),
        ("a = 2*3", "arithmetic or a game"),
        ("2^3", "arithmetic or a game"),
        ("a^2", "power(x, n)"),
        ("value = 2*a", "product or a star"),
        ("value * 2", "times(3, g)"),
        ("+-1 * a", "times(3, g)"),
        ("*a/2", "`*(n/2)`"),
        ("-*(a + 1) % 2", "`*(n % 2)`"),
        ("+-{a}/2", "expected a number"),
        ("a/2/3", "two ways"),
        ("1 < a < 3", "do not chain"),
        ("mean = is_number", "different types"),
        ("outcome = X", "L, R, N or P"),
        ("outcome < N", "only = or !="),
        ("mean || 0", "never confused"),
        ("mean = null", "is null"),
        ("mean and is_number", "expected a condition"),
        ("value = 1/3", "power of two"),
        ("value = cool(*, -2)", "no value"),
        ("id = 3", "UUID"),
    ] {
        let error = formula(text).expect_err(text);
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn every_fact_is_a_function() {
    let arena = &mut Arena::default();
    let library = &mut Library::default();
    let games = day(arena, 2);
    for fact in FACTS {
        let call = formula(&format!("{}(value)", fact.name)).unwrap();
        for &game in &games {
            let found = call.evaluate(arena, library, &Row(game), &mut Memo::default());
            assert_eq!(found.unwrap(), fact.of(arena, game).unwrap().into(), "{}", fact.name);
        }
    }
    let mut answer = |text| {
        let expression = Expression::parse(text, Scope { variables: &[], library }).unwrap();
        expression.answer(arena, library).unwrap()
    };
    assert_eq!(answer("outcome(^*)"), Answer::Fact(Datum::Text("N".into())));
    assert_eq!(answer("outcome(^*) = 'N' and is_all_small(^*)"), Answer::Truth(true));
}

fn written_out(rules: &str, pattern: &str) -> Result<String, Fault> {
    let arena = &mut Arena::default();
    let library = &mut Library::default();
    let rules = library.open(rules)?;
    let separator = rules.separator();
    let dollars = Dollars::WriteNumbers;
    let parsed = Expression::parse_pattern(pattern, separator, dollars, &PARAMETERS, library);
    let check = |text: &str| rules.read(text).map(drop).map_err(|fault| fault.to_string());
    rules.read(&parsed.map_err(|error| error.to_string())?.write_at(
        arena,
        library,
        &[3, 2],
        check,
    )?)
}

#[test]
fn patterns_repeat_nest_and_write_numbers() {
    for (rules, pattern, position) in [
        ("toads-and-frogs", "(t)^a(.)^(2*b + 1)(f)^bf", "ttt.....fff"),
        ("clobber", "((xo)^b.)^2", "xoxo.xoxo."),
        ("clobber", "x(o(x)^a)^(b - 2)o", "xo"),
        ("domineering", "((.)^a|)^b", "...|..."),
        ("domineering", "$(b)x$(a)", "...|..."),
        ("cram", "$bx$a", "...|..."),
        ("end-nim", "$a ($(a * b) 1)^b", "3 6 1 6 1"),
        ("clobber", "2x4", "xoxo|oxox"),
        ("konane", "3 × 3", "xox|oxo|xox"),
        ("amazons", "1X2", ".."),
        ("domineering", "0x7", ""),
    ] {
        assert_eq!(written_out(rules, pattern).unwrap(), position, "{pattern}");
    }
    for (pattern, cause) in [
        ("(.)^c", "unknown parameter `c`"),
        ("$cx2", "unknown parameter"),
        ("(.)^(b - a)", "repeated -1 times"),
        ("(.)^(a / b)", "whole numbers"),
        ("(((.)^999)^999)^999", "100000 characters"),
        (".)^2", "no `(`"),
        ("12x12", "too large"),
        ("4000000000x4000000000", "too large"),
    ] {
        let error = written_out("domineering", pattern).unwrap_err().to_string();
        assert!(error.contains(cause), "{pattern}: {error}");
    }
    same("domineering('3x3')", "+-1");
    same("domineering('2x1')", "1");
    same("clobber('(xo)^3')", "0");
    same("snort('2x2')", "snort('Cr')");
    same("col('1x3:x..')", "col('Bg:x..')");
    let error = try_read(&mut Arena::default(), "clobber('(xo)^n')").unwrap_err().to_string();
    assert!(error.contains("family"), "{error}");
}

fn spell(arena: &mut Arena, sum: &Written, parts: &[Part]) -> String {
    let mut terms = Vec::new();
    for part in parts {
        let term = match &part.summand {
            Summand::Position { rules, text } => format!("{rules}:{text}"),
            Summand::Value(game) => show(arena, *game),
            Summand::Form(place) => {
                let sides = sum.forms[*place].options.each_ref().map(|options| {
                    Vec::from_iter(options.iter().map(|parts| spell(arena, sum, parts))).join(",")
                });
                format!("[{}]", sides.join("|"))
            }
        };
        terms.push(if part.is_negated { format!("~{term}") } else { term });
    }
    terms.join(" ")
}

#[test]
fn a_sum_is_handed_over_as_written() {
    let arena = &mut Arena::default();
    let library = &mut Library::default();
    for (text, parts) in [
        ("domineering('8x8') - cram('(.)^a')", "domineering:8x8 ~cram:..."),
        ("1/2 + 1/2 - (1 - b)", "1/2 1/2 ~1 2"),
        ("{0,*2|* + *} + ^<2>*", "[0,*2|* *] ^<2>*"),
        ("times(-b, * + ^) + +-1", "~* ~^ ~* ~^ [1|~1]"),
        ("*(a + 1) + cool({3|-1}, 1)", "*4 {2|0}"),
    ] {
        let expression = Expression::parse_game(text, &PARAMETERS, library).unwrap();
        let sum = expression.as_written(arena, library, &[3, 2]).unwrap();
        assert_eq!((&*spell(arena, &sum, &sum.parts), sum.relation), (parts, None));
    }
    let mut question = |text| {
        let expression = Expression::parse(text, Scope { variables: &[], library }).unwrap();
        expression.as_written(arena, library, &[])
    };
    assert!(question("1 > 0 and 2 > 0").is_err() && question("times(10000000, *)").is_err());
    let sum = question("cram('8x8') + 1 >= * - 2").unwrap();
    assert_eq!(spell(arena, &sum, &sum.parts), "cram:8x8 1 ~* 2");
    assert_eq!(format!("{:?}", sum.relation), "Some(AtLeast)");
}
