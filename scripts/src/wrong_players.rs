//! Finding what a script may compare `player` with, other than `"left"` and `"right"`.
//!
//! This reads the text roughly, and gives only suspects. A script is refused when one of them, passed
//! as the player, really opens moves of its own. So a wrong guess here costs only a little time.

use mlua::{IntoLua, Lua, Value};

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
    /// A constant much like it. A script that treats the two alike does not compare the player with
    /// either: it may look only at the first letter, say.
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

/// A word, a number, a quoted string, `==`, `~=`, or any other single character.
#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    line: usize,
}

impl Token<'_> {
    fn constant(self) -> Option<Constant> {
        if let Some(quoted) = self.text.strip_prefix(['"', '\'']) {
            return Some(Constant::Text(quoted.strip_suffix(['"', '\''])?.to_owned()));
        }
        let integer = self.text.parse().ok().map(Constant::Integer);
        integer.or(self.text.parse().ok().map(Constant::Boolean))
    }

    fn is_name(self) -> bool {
        let starts_well = self.text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        starts_well && !matches!(self.text, "nil" | "true" | "false" | "not")
    }
}

fn tokens(script: &str) -> Vec<Token<'_>> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    for (mut rest, line) in script.lines().map(str::trim_start).zip(1..) {
        while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("--")) {
            let after_first = &rest[first.len_utf8()..];
            let is_negative = first == '-' && after_first.starts_with(|c: char| c.is_ascii_digit());
            let more = match first {
                '"' | '\'' => after_first.find(first).map_or(after_first.len(), |end| end + 1),
                '=' | '~' => usize::from(after_first.starts_with('=')),
                _ if is_in_word(first) || is_negative => {
                    after_first.find(|c| !is_in_word(c)).unwrap_or(after_first.len())
                }
                _ => 0,
            };
            let (text, after) = rest.split_at(first.len_utf8() + more);
            tokens.push(Token { text, line });
            rest = after.trim_start();
        }
    }
    tokens
}

/// The arguments or parameters in the brackets that `tokens` start with. Each that is more than one
/// token is given as the empty string.
fn in_brackets<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let mut items = Vec::new();
    let mut depth = 0;
    let mut start = 1;
    for (place, token) in tokens.iter().enumerate() {
        if depth == 1 && matches!(token.text, "," | ")") {
            items.push(if place == start + 1 { tokens[start].text } else { "" });
            start = place + 1;
        }
        match token.text {
            "(" | "{" | "[" => depth += 1,
            ")" | "}" | "]" => depth -= 1,
            _ => {}
        }
        if depth <= 0 {
            break;
        }
    }
    items
}

/// Each function that is defined with a name, and its parameters.
fn definitions<'a>(tokens: &[Token<'a>]) -> Vec<(&'a str, Vec<&'a str>)> {
    let mut definitions = Vec::new();
    for keyword in (0..tokens.len()).filter(|&place| tokens[place].text == "function") {
        let Some(distance) = tokens[keyword..].iter().position(|it| it.text == "(") else { break };
        // It is either `function name(` or `name = function(`.
        let name = if distance > 1 { keyword + distance - 1 } else { keyword.saturating_sub(2) };
        definitions.push((tokens[name].text, in_brackets(&tokens[keyword + distance..])));
    }
    definitions
}

/// The names that the player goes by: in `options`, and in the functions that it is passed to.
fn names_of_the_player<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let definitions = definitions(tokens);
    let parameters_at = |function: &'a str, place: usize| {
        let named = definitions.iter().filter(move |(name, _)| *name == function);
        named.filter_map(move |(_, parameters)| parameters.get(place).copied())
    };
    let calls = (1..tokens.len()).filter(|&place| tokens[place].text == "(");
    let calls = Vec::from_iter(calls.map(|at| (tokens[at - 1].text, in_brackets(&tokens[at..]))));
    let mut names = Vec::from_iter(parameters_at("options", 1).chain(["player"]));
    let mut next = 0;
    while let Some(&name) = names.get(next) {
        for (function, arguments) in &calls {
            let place = arguments.iter().position(|argument| *argument == name);
            for parameter in place.into_iter().flat_map(|place| parameters_at(function, place)) {
                if !parameter.is_empty() && !names.contains(&parameter) {
                    names.push(parameter);
                }
            }
        }
        next += 1;
    }
    names
}

/// What the operand at `place` may be: itself, or the constants that its variable starts with.
fn constants_at(tokens: &[Token], place: usize) -> Vec<Constant> {
    let operand = tokens[place];
    if !operand.is_name() {
        return Vec::from_iter(operand.constant());
    }
    let follows = |place: usize, texts: &[&str]| {
        place.checked_sub(1).is_some_and(|before| texts.contains(&tokens[before].text))
    };
    let precedes = |place: usize, texts: &[&str]| {
        tokens.get(place + 1).is_some_and(|after| texts.contains(&after.text))
    };
    if follows(place, &["."]) || precedes(place, &[".", "[", "(", ":"]) {
        return Vec::new();
    }
    let is_compared = |place| follows(place, &["==", "~="]) || precedes(place, &["==", "~="]);
    let mut mentions = (0..tokens.len()).filter(|&place| tokens[place].text == operand.text);
    let Some(first) = mentions.find(|&place| !is_compared(place)) else {
        return vec![Constant::Unset(operand.text.to_owned())];
    };
    // As in `local LEFT, RIGHT = 1, 2`.
    let rest_of_line = tokens[first..].iter().take_while(|it| it.line == tokens[first].line);
    let values = rest_of_line.skip_while(|it| it.is_name() || it.text == ",");
    let values = values.take_while(|it| matches!(it.text, "=" | ",") || it.constant().is_some());
    values.filter_map(|token| token.constant()).collect()
}

/// Whether a word is a player's name in another case, with one slip, or cut to its first letter.
fn resembles_a_player(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let resembles = |name: &str| word == name[..1] || strsim::osa_distance(&word, name) <= 1;
    word.len() <= 6 && (resembles("left") || resembles("right"))
}

/// The constants that a script compares the player with, and the strings and keys in it that are
/// nearly the name of a player.
pub(super) fn suspects(script: &str) -> Vec<Suspect> {
    let tokens = tokens(script);
    let names = names_of_the_player(&tokens);
    let mut compared = Vec::new();
    let mut lookalikes = Vec::new();
    for (place, three) in tokens.windows(3).enumerate() {
        let [before, middle, after] = [three[0], three[1], three[2]];
        let suspect = |constant| Suspect { constant, line: middle.line };
        if matches!(middle.text, "==" | "~=") {
            for (one, other) in [(before, place + 2), (after, place)] {
                if names.contains(&one.text) {
                    compared.extend(constants_at(&tokens, other).into_iter().map(suspect));
                }
            }
        }
        let is_key = matches!(before.text, "{" | "," | ";" | ".") && after.text == "=";
        let text = match middle.constant() {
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
