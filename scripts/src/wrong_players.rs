//! Finding what a script may compare `player` with, other than `"left"` and `"right"`.
//!
//! This reads the text roughly, and gives only suspects. [`players`](super::players) passes each to
//! the script as the player, and refuses the script only if that gives moves which neither real player
//! has. So a wrong guess here costs only a little time.

use mlua::{IntoLua, Lua, Value};

use super::tokens::{
    PlayerParameter, Token, calls, definitions, is_comparison, text_at, text_before,
};

/// More suspects than this would make the check slow.
const MOST_SUSPECTS: usize = 16;

/// A constant that a script may mistake for a player.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Constant {
    Text(String),
    Integer(i64),
    Boolean(bool),
    /// A variable of this name that is never set, and so is nil.
    Unset(String),
}

pub(super) struct Suspect {
    pub constant: Constant,
    pub line: usize,
}

impl Constant {
    /// A slightly different constant, to try as a control. A script that treats the two alike is not
    /// comparing the player with this one: it may look only at the first letter, say.
    pub fn near_miss(&self) -> Self {
        match self {
            Self::Text(text) => Self::Text(format!("{text}?")),
            _ => Self::Text("?".to_owned()),
        }
    }
}

impl std::fmt::Display for Constant {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Text(text) => write!(out, "{text:?}"),
            Self::Integer(number) => write!(out, "{number}"),
            Self::Boolean(truth) => write!(out, "{truth}"),
            Self::Unset(name) => write!(out, "`{name}`, a variable that is never set"),
        }
    }
}

impl IntoLua for &Constant {
    fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
        match self {
            Constant::Text(text) => text.as_str().into_lua(lua),
            Constant::Integer(number) => Ok(Value::Integer(*number)),
            Constant::Boolean(truth) => Ok(Value::Boolean(*truth)),
            Constant::Unset(_) => Ok(Value::Nil),
        }
    }
}

fn constant_of(token: Token) -> Option<Constant> {
    let text = token.string().map(|text| Constant::Text(text.to_owned()));
    let integer = || token.text.parse().ok().map(Constant::Integer);
    text.or_else(integer).or_else(|| token.text.parse().ok().map(Constant::Boolean))
}

/// Returns two lists. The first has the names of the variables that may hold the player, in the
/// function that is given it and in those that it is passed to. The second has the *stand-ins*: all
/// that the script passes for those variables, and so may rightly compare them with.
fn names_of_the_player<'a>(
    tokens: &[Token<'a>],
    given: PlayerParameter,
) -> (Vec<&'a str>, Vec<&'a str>) {
    let definitions = definitions(tokens);
    let calls = calls(tokens, &definitions);
    // Each argument that is a single token, with the parameter that takes it.
    let mut passings = Vec::new();
    for call in &calls {
        for function in definitions.iter().filter(|function| function.name == call.function) {
            passings
                .extend(call.arguments.iter().copied().zip(function.parameters.iter().copied()));
        }
    }
    // As in `who = who or "both"`.
    for five in tokens.windows(5).filter(|five| five[1].text == "=" && five[3].text == "or") {
        passings.push((five[4].text, five[0].text));
    }
    let entry_points = definitions.iter().filter(|function| function.name == given.function);
    let mut names =
        Vec::from_iter(entry_points.filter_map(|it| it.parameters.get(given.place).copied()));
    names.push("player");
    while let Some(&(_, parameter)) = passings.iter().find(|(argument, parameter)| {
        names.contains(argument) && !parameter.is_empty() && !names.contains(parameter)
    }) {
        names.push(parameter);
    }
    passings.retain(|(_, parameter)| names.contains(parameter));
    (names, passings.into_iter().map(|(argument, _)| argument).collect())
}

/// The constants that the operand at `place` may be. For a variable, those are the constants that are
/// assigned where it first appears outside a comparison.
fn constants_at(tokens: &[Token], place: usize) -> Vec<Constant> {
    let operand = tokens[place];
    if !operand.is_name() {
        return Vec::from_iter(constant_of(operand));
    }
    if text_before(tokens, place) == "."
        || matches!(text_at(tokens, place + 1), "." | "[" | "(" | ":")
    {
        return Vec::new();
    }
    let is_compared = |place| {
        is_comparison(text_before(tokens, place)) || is_comparison(text_at(tokens, place + 1))
    };
    let mut mentions = (0..tokens.len()).filter(|&place| tokens[place].text == operand.text);
    let Some(first) = mentions.find(|&place| !is_compared(place)) else {
        return vec![Constant::Unset(operand.text.to_owned())];
    };
    // As in `local LEFT, RIGHT = 1, 2`.
    let rest_of_line = tokens[first..].iter().take_while(|it| it.line == tokens[first].line);
    let values = rest_of_line.skip_while(|it| it.is_name() || it.text == ",");
    let values = values.take_while(|it| matches!(it.text, "=" | ",") || it.is_constant());
    values.copied().filter_map(constant_of).collect()
}

/// Whether a word is a player's name in any case, with at most one typo, or its first letter.
pub(super) fn resembles_a_player(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let resembles = |name: &str| word == name[..1] || strsim::osa_distance(&word, name) <= 1;
    word.len() <= 6 && (resembles("left") || resembles("right"))
}

/// The constants that a script compares the player with, and the strings and keys in it that are
/// nearly the name of a player.
pub(super) fn suspects(tokens: &[Token], given: PlayerParameter) -> Vec<Suspect> {
    let (names, stand_ins) = names_of_the_player(tokens, given);
    let unquoted = |text: &str| text.replace(['"', '\''], "");
    let is_stand_in = |text| stand_ins.iter().any(|other| unquoted(other) == unquoted(text));
    let mut compared = Vec::new();
    let mut lookalikes = Vec::new();
    for (place, three) in tokens.windows(3).enumerate() {
        let [before, middle, after] = [three[0], three[1], three[2]];
        let suspect = |constant| Suspect { constant, line: middle.line };
        if is_comparison(middle.text) {
            for (one, other) in [(before, place + 2), (after, place)] {
                if names.contains(&one.text) && !is_stand_in(tokens[other].text) {
                    compared.extend(constants_at(tokens, other).into_iter().map(suspect));
                }
            }
        }
        let is_key = matches!(before.text, "{" | "," | ";" | ".") && after.text == "=";
        let text = match constant_of(middle) {
            Some(Constant::Text(text)) => Some(text),
            _ => is_key.then(|| middle.text.to_owned()),
        };
        let text = text.filter(|text| resembles_a_player(text));
        lookalikes.extend(text.map(Constant::Text).map(suspect));
    }
    let mut suspects = Vec::<Suspect>::new();
    for suspect in compared.into_iter().chain(lookalikes) {
        let is_a_player =
            matches!(&suspect.constant, Constant::Text(text) if text == "left" || text == "right");
        let is_new = suspects.iter().all(|known| known.constant != suspect.constant);
        if !is_a_player && is_new && suspects.len() < MOST_SUSPECTS {
            suspects.push(suspect);
        }
    }
    suspects
}
