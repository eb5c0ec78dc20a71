//! Checking a query without DuckDB. It is split by a lexer for PostgreSQL, whose tokens DuckDB shares.

use squawk_lexer::{LiteralKind, TokenKind};

use super::quote::{escaped_literal, literal, needs_escape};

/// The words that DuckDB lets a view or a subquery start with.
const STARTS: &str = "select from with values table ( pivot unpivot pivot_wider pivot_longer describe summarize show";

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
}

impl<'a> Token<'a> {
    fn is_comment(self) -> bool {
        matches!(self.kind, TokenKind::LineComment | TokenKind::BlockComment { .. })
    }

    pub fn is_blank(self) -> bool {
        self.kind == TokenKind::Whitespace || self.is_comment()
    }

    fn is_unclosed(self) -> bool {
        use LiteralKind::*;
        match self.kind {
            TokenKind::Literal { kind: Int { .. } | Numeric { .. } } => false,
            TokenKind::BlockComment { terminated }
            | TokenKind::QuotedIdent { terminated, .. }
            | TokenKind::Literal {
                kind:
                    Str { terminated }
                    | NationalStr { terminated }
                    | ByteStr { terminated }
                    | BitStr { terminated }
                    | DollarQuotedString { terminated }
                    | UnicodeEscStr { terminated }
                    | EscStr { terminated },
            } => !terminated,
            _ => false,
        }
    }

    /// What a closed token holds between its outer quotes.
    fn inside(self, quote: char) -> &'a str {
        let rest = self.text.split_once(quote).map_or("", |(_, rest)| rest);
        rest.strip_suffix(quote).unwrap_or(rest)
    }

    /// The token with the same meaning, and no semicolon in a string or a comment.
    fn rewritten(self) -> String {
        // The space keeps a string apart from a word before it.
        match self.kind {
            TokenKind::Literal {
                kind: LiteralKind::Str { .. } | LiteralKind::NationalStr { .. },
            } if self.text.contains(needs_escape) => {
                format!(" {}", literal(&self.inside('\'').replace("''", "'")))
            }
            TokenKind::Literal { kind: LiteralKind::EscStr { .. } } => {
                escaped_literal(self.inside('\''))
            }
            TokenKind::Literal { kind: LiteralKind::DollarQuotedString { .. } } => {
                let tagged = self.inside('$');
                let tag = tagged.find('$').map_or(0, |index| index + 1);
                format!(" {}", literal(&tagged[tag..tagged.len() - tag]))
            }
            TokenKind::Whitespace => self.text.replace(needs_escape, " "),
            _ if self.is_comment() => " ".to_owned(),
            _ => self.text.to_owned(),
        }
    }
}

pub(super) fn tokens(sql: &str) -> Vec<Token<'_>> {
    // Unlike PostgreSQL, DuckDB takes a no-break space and its like for a space.
    let mut spaced = String::new();
    for c in sql.chars() {
        if c.is_whitespace() && !c.is_ascii() {
            spaced.push_str(&" ".repeat(c.len_utf8()))
        } else {
            spaced.push(c)
        }
    }
    let mut tokens = Vec::new();
    let mut rest = sql;
    for token in squawk_lexer::tokenize(&spaced) {
        let (text, after) = rest.split_at(token.len as usize);
        tokens.push(Token { kind: token.kind, text });
        rest = after;
    }
    tokens
}

/// Text that looks like one SELECT, without the semicolons and comments after it.
pub struct Select<'a>(Vec<Token<'a>>);

impl<'a> Select<'a> {
    /// Checks for the mistakes that the tokens alone show. DuckDB finds the rest.
    pub fn read(sql: &'a str) -> Result<Self, &'static str> {
        let mut tokens = tokens(sql);
        if tokens.iter().any(|token| token.is_unclosed()) {
            return Err("a quote or a comment is never closed");
        }
        while tokens.pop_if(|last| last.is_blank() || last.kind == TokenKind::Semi).is_some() {}
        let first = tokens.iter().find(|token| !token.is_blank()).ok_or("the query is empty")?;
        if !STARTS.split(' ').any(|start| first.text.eq_ignore_ascii_case(start)) {
            return Err("a query starts with SELECT, FROM or WITH");
        }
        let mut depth = 0;
        for token in &tokens {
            match token.kind {
                TokenKind::Semi => return Err("a query is one SELECT, with no `;` inside it"),
                TokenKind::OpenParen => depth += 1,
                TokenKind::CloseParen => depth -= 1,
                _ => {}
            }
            if depth < 0 {
                break;
            }
        }
        if depth != 0 {
            return Err("its brackets do not balance");
        }
        Ok(Self(tokens))
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|token| token.text).collect()
    }

    /// The same query, spelt with no semicolon or control character.
    pub(super) fn without_semicolons(&self) -> Result<String, &'static str> {
        let text = String::from_iter(self.0.iter().map(|token| token.rewritten()));
        if text.contains(needs_escape) {
            return Err("in a macro, only a string may hold a `;` or a control character");
        }
        Ok(text)
    }
}
