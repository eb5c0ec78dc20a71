//! A script's text as tokens, and the functions that it defines and calls. The script has loaded, so
//! it is known to be valid Lua.

use std::ops::Range;

/// A word, a number, a string, `==`, `~=`, `<=`, `>=`, or any other single character.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub line: usize,
}

impl Token<'_> {
    /// Whether it is a name. Keywords count too, except for `nil`, `true`, `false` and `not`.
    pub fn is_name(self) -> bool {
        let starts_well = self.text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        starts_well && !matches!(self.text, "nil" | "true" | "false" | "not")
    }

    /// What is between the quotes, if it is a quoted string.
    pub fn string(&self) -> Option<&str> {
        self.text.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])
    }

    pub fn is_constant(self) -> bool {
        self.string().is_some()
            || self.text.parse::<i64>().is_ok()
            || self.text.parse::<bool>().is_ok()
    }
}

/// The text of the token at a place, or nothing if that is outside the script.
pub(super) fn text_at<'a>(tokens: &[Token<'a>], place: usize) -> &'a str {
    tokens.get(place).map_or("", |token| token.text)
}

pub(super) fn text_before<'a>(tokens: &[Token<'a>], place: usize) -> &'a str {
    place.checked_sub(1).map_or("", |before| text_at(tokens, before))
}

pub(super) fn is_comparison(text: &str) -> bool {
    matches!(text, "==" | "~=")
}

/// The length of the long string, such as `[==[...]==]`, that `text` starts with.
fn long_string(text: &str) -> Option<usize> {
    let after = text.strip_prefix('[')?;
    let level = after.bytes().take_while(|&byte| byte == b'=').count();
    after[level..].strip_prefix('[')?;
    let closing = format!("]{}]", "=".repeat(level));
    Some(text.find(&closing)? + closing.len())
}

/// The length of the token, comment or space that `text` starts with, whose first character is given.
fn length_of_first(text: &str, first: char) -> usize {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let rest = &text[first.len_utf8()..];
    if let Some(comment) = text.strip_prefix("--") {
        return 2 + long_string(comment).or(comment.find('\n')).unwrap_or(comment.len());
    }
    let is_negative = first == '-' && rest.starts_with(|c: char| c.is_ascii_digit());
    let more = match first {
        '[' => return long_string(text).unwrap_or(1),
        '"' | '\'' => {
            let mut is_escaped = false;
            let end = rest.find(|c| {
                let ends = c == first && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                ends
            });
            end.map_or(rest.len(), |end| end + 1)
        }
        '=' | '~' | '<' | '>' => usize::from(rest.starts_with('=')),
        _ if is_in_word(first) || is_negative => {
            rest.find(|c| !is_in_word(c)).unwrap_or(rest.len())
        }
        _ => 0,
    };
    first.len_utf8() + more
}

pub(super) fn tokens(mut script: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut line = 1;
    while let Some(first) = script.chars().next() {
        let (text, rest) = script.split_at(length_of_first(script, first));
        if !first.is_whitespace() && !text.starts_with("--") {
            tokens.push(Token { text, line });
        }
        line += text.matches('\n').count();
        script = rest;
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

/// The function that the engine passes the player to, and the place of that parameter from 0.
#[derive(Clone, Copy)]
pub(super) struct PlayerParameter {
    pub function: &'static str,
    pub place: usize,
}

/// A function that the script defines.
pub(super) struct Definition<'a> {
    pub name: &'a str,
    pub parameters: Vec<&'a str>,
    /// The places of the tokens between its parameters and its `end`.
    pub body: Range<usize>,
    /// The place of the bracket before its parameters.
    bracket: usize,
}

pub(super) struct Call<'a> {
    pub function: &'a str,
    pub arguments: Vec<&'a str>,
    pub place: usize,
}

pub(super) fn definitions<'a>(tokens: &[Token<'a>]) -> Vec<Definition<'a>> {
    let find = |text: &str, from: usize| (from..tokens.len()).find(|&at| tokens[at].text == text);
    let definition = |keyword: usize| {
        let bracket = find("(", keyword)?;
        // It is either `function name(` or `name = function(`.
        let name = if bracket > keyword + 1 { bracket - 1 } else { keyword.checked_sub(2)? };
        let start = find(")", bracket)? + 1;
        let mut depth = 1;
        let end = (start..tokens.len()).find(|&place| {
            match tokens[place].text {
                "function" | "if" | "do" => depth += 1,
                "end" => depth -= 1,
                _ => {}
            }
            depth == 0
        })?;
        let parameters = in_brackets(&tokens[bracket..]);
        Some(Definition { name: tokens[name].text, parameters, body: start..end, bracket })
    };
    (0..tokens.len()).filter(|&at| tokens[at].text == "function").filter_map(definition).collect()
}

/// The script's calls of its own functions.
pub(super) fn calls<'a>(tokens: &[Token<'a>], definitions: &[Definition]) -> Vec<Call<'a>> {
    let is_call = |&place: &usize| {
        tokens[place].text == "("
            && definitions.iter().any(|it| it.name == tokens[place - 1].text)
            && definitions.iter().all(|it| it.bracket != place)
    };
    let call = |place: usize| Call {
        function: tokens[place - 1].text,
        arguments: in_brackets(&tokens[place..]),
        place,
    };
    (1..tokens.len()).filter(is_call).map(call).collect()
}
