//! Quoting users' text as SQL strings that contain no semicolon.

use std::fmt::Write;

/// Whether a character could end a statement, or a line of DuckDB's shell.
pub(super) fn needs_escape(c: char) -> bool {
    c == ';' || (c.is_ascii_control() && c != '\n' && c != '\t')
}

/// Appends a character to an `e'...'` string.
fn push_escaped(out: &mut String, c: char) {
    match c {
        '\'' => out.push_str("''"),
        '\\' => out.push_str("\\\\"),
        _ if needs_escape(c) => {
            let _ = write!(out, "\\{:03o}", u32::from(c));
        }
        _ => out.push(c),
    }
}

/// The SQL string literal for a text.
pub(super) fn literal(text: &str) -> String {
    if !text.contains(needs_escape) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let mut escaped = String::new();
    text.chars().for_each(|c| push_escaped(&mut escaped, c));
    format!("e'{escaped}'")
}

/// Rewrites the literal `e'INSIDE'` so that it has the same meaning and no semicolon.
pub(super) fn escaped_literal(inside: &str) -> String {
    let mut escaped = String::new();
    let mut chars = inside.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some(next) if next == '\'' || needs_escape(next) => {
                    push_escaped(&mut escaped, next)
                }
                next => escaped.extend([c].into_iter().chain(next)),
            },
            _ if needs_escape(c) => push_escaped(&mut escaped, c),
            _ => escaped.push(c),
        }
    }
    format!("e'{escaped}'")
}
