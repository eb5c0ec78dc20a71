//! A cursor over text, with typeset symbols spelled in ASCII.
//!
//! `sees` and its like only look at what comes next. `eat` consumes a token if it is there, and
//! `accept` skips spaces first. `expect` is an `accept` that fails if the token is missing.

/// How deeply brackets and signs may nest.
pub const MAX_NESTING: u32 = 20_000;

/// The words of conditions.
const KEYWORDS: [&str; 7] = ["and", "or", "not", "is", "null", "true", "false"];

pub(super) fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Tells whether a word is a multiple of down, such as `v`, `vv` or `v3`.
pub(super) fn is_downs(word: &str) -> bool {
    let rest = word.trim_start_matches(['v', 'V']);
    rest.len() < word.len() && rest.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_keyword(word: &str) -> bool {
    KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(word))
}

/// Whether `name` reads as a variable, and not as part of a game.
pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(is_word_character)
        && !is_downs(name)
}

/// What is wrong with an expression, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} (at character {column})")]
pub struct SyntaxError {
    pub message: String,
    /// Counted in characters, from 1.
    pub column: usize,
}

pub(super) type Parsed<T> = Result<T, SyntaxError>;

pub(super) struct Scanner<'a> {
    text: &'a str,
    /// Holds each character, with the offset in `text` of the symbol that it came from.
    chars: Vec<(char, usize)>,
    pub cursor: usize,
    /// Reading stops here, which is the end of the text or a closing quote.
    pub end: usize,
}

fn ascii(symbol: char) -> Option<&'static str> {
    Some(match symbol {
        '∗' | '＊' | '⁎' | '⋆' | '★' | '✱' => "*",
        '↑' => "^",
        '↓' => "v",
        '⇑' => "^^",
        '⇓' => "vv",
        '−' | '–' | '‐' | '‑' => "-",
        '±' => "+-",
        '‖' | '∥' => "||",
        '∣' => "|",
        '⁄' | '∕' => "/",
        '≤' => "<=",
        '≥' => ">=",
        '≠' => "!=",
        '“' | '”' => "\"",
        '‘' | '’' => "'",
        _ => return None,
    })
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut chars = Vec::with_capacity(text.len());
        for (offset, symbol) in text.char_indices() {
            match ascii(symbol) {
                Some(spelling) => chars.extend(spelling.chars().map(|c| (c, offset))),
                None => chars.push((symbol, offset)),
            }
        }
        Self { text, cursor: 0, end: chars.len(), chars }
    }

    pub fn peek_at(&self, ahead: usize) -> Option<char> {
        self.chars[..self.end].get(self.cursor + ahead).map(|&(c, _)| c)
    }

    pub fn peek(&self) -> Option<char> {
        self.peek_at(0)
    }

    /// Whether `token`, which is in lower case, comes next in either case.
    pub fn sees(&self, token: &str) -> bool {
        let mut ahead = token.chars().enumerate();
        ahead.all(|(i, wanted)| self.peek_at(i).is_some_and(|c| c.to_ascii_lowercase() == wanted))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.sees(token);
        if found {
            self.cursor += token.len();
        }
        found
    }

    pub fn skip_spaces(&mut self) {
        while self.peek().is_some_and(char::is_whitespace) {
            self.cursor += 1;
        }
    }

    /// Eats `token` after any spaces.
    pub fn accept(&mut self, token: &str) -> bool {
        self.skip_spaces();
        self.eat(token)
    }

    /// Returns the letters, digits and underscores that come next, without consuming them.
    pub fn word_ahead(&mut self) -> &'a str {
        self.look_ahead(|text| text.take_while(is_word_character))
    }

    /// Eats a whole word after any spaces.
    pub fn accept_word(&mut self, word: &str) -> bool {
        self.skip_spaces();
        self.sees(word)
            && !self.peek_at(word.len()).is_some_and(is_word_character)
            && self.eat(word)
    }

    /// Runs `question` on what lies ahead, and then moves back.
    pub fn look_ahead<T>(&mut self, question: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.cursor;
        let answer = question(self);
        self.cursor = start;
        answer
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.accept(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    /// Eats text in quotes, after any spaces. There are no escapes, as graph6 uses the backslash.
    pub fn quoted(&mut self) -> Parsed<&'a str> {
        self.skip_spaces();
        let Some(quote @ ('"' | '\'')) = self.peek() else {
            return Err(self.unexpected("text in quotes"));
        };
        self.cursor += 1;
        let text = self.take_while(|c| c != quote);
        self.expect(&quote.to_string())?;
        Ok(text)
    }

    /// Consumes the characters that pass `test`, and returns their original text.
    pub fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let start = self.cursor;
        while self.peek().is_some_and(&test) {
            self.cursor += 1;
        }
        self.since(start)
    }

    /// The original text from `start` to here.
    pub fn since(&self, start: usize) -> &'a str {
        &self.text[self.offset(start)..self.offset(self.cursor)]
    }

    fn offset(&self, index: usize) -> usize {
        self.chars.get(index).map_or(self.text.len(), |&(_, offset)| offset)
    }

    pub fn error_at(&self, index: usize, message: impl Into<String>) -> SyntaxError {
        let column = self.text[..self.offset(index)].chars().count() + 1;
        SyntaxError { message: message.into(), column }
    }

    pub fn unexpected(&self, wanted: &str) -> SyntaxError {
        let message = match self.text[self.offset(self.cursor)..].chars().next() {
            Some(found) => format!("expected {wanted}, found `{found}`"),
            None => format!("expected {wanted}, but the text ends"),
        };
        self.error_at(self.cursor, message)
    }
}
