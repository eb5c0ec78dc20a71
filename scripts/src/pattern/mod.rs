//! A rehearsal of Lua's pattern matching, which can be stopped where the real one cannot.
//!
//! A match that could take long is first made here, paying for its steps. If it ends, Lua makes it
//! again, so every result and every error about a pattern is Lua's own.

use super::budget::{self, Spent};

/// A match that surely takes at most this many steps needs no rehearsal.
const QUICK: u64 = 250_000;
/// So many steps of a match cost as much as one instruction.
const STEPS_AN_INSTRUCTION: u64 = 4;
const MAX_CAPTURES: usize = 32;
/// Beyond the 200 levels at which Lua gives up.
const MAX_DEPTH: u32 = 250;

/// What a function of the string library looks for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Search {
    /// The pattern as plain text.
    Plain,
    /// Up to so many matches, as `find`, `match` and `gsub` do.
    AtMost(u64),
    /// Every match, as `gmatch` does, to which `^` is no anchor.
    Every,
}

impl Search {
    /// `find` takes a pattern with no special characters for plain text, even a stray `)`.
    pub fn of_find(pattern: &[u8]) -> Self {
        let is_special = |byte| b"^$*+?.([%-".contains(byte);
        if pattern.iter().any(is_special) { Self::AtMost(1) } else { Self::Plain }
    }
}

/// Whether a search is sure to be short; if so, it is accounted for.
#[inline]
pub(super) fn is_quick(length: usize, pattern: &[u8]) -> Result<bool, Spent> {
    let places = length as u64 + 1;
    let mut bound = places.saturating_mul(pattern.len() as u64 + 1);
    let (mut choices, mut previous) = (1, 0);
    for &byte in pattern {
        if bound > QUICK {
            break;
        }
        match (previous, byte) {
            // The start and each repeat choose a place, in order: a binomial coefficient.
            (_, b'*' | b'+' | b'-') => {
                bound = bound * (places + choices) / (choices + 1);
                choices += 1;
            }
            (b'%', b'b' | b'1'..=b'9') => bound *= places,
            (_, b'?') => bound *= 2,
            _ => {}
        }
        previous = byte;
    }
    if bound > QUICK {
        return Ok(false);
    }
    budget::may_take(bound / STEPS_AN_INSTRUCTION).map(|()| true)
}

/// Makes a search from `start`, and pays for it.
pub(super) fn rehearse(
    subject: &[u8],
    pattern: &[u8],
    start: usize,
    search: Search,
) -> Result<(), Spent> {
    let mut matcher = Matcher::new(subject, pattern);
    match matcher.search(start, search, |_, _| {}) {
        Err(Halt::Spent(spent)) => Err(spent),
        Ok(()) | Err(Halt::Malformed) => budget::spend(matcher.unpaid / STEPS_AN_INSTRUCTION),
    }
}

#[derive(Debug)]
enum Halt {
    /// Lua will raise an error at the same point.
    Malformed,
    Spent(Spent),
}

#[derive(Clone, Copy, PartialEq)]
enum Capture {
    Open { start: usize },
    Closed { start: usize, end: usize },
    Position,
}

struct Matcher<'a> {
    subject: &'a [u8],
    pattern: &'a [u8],
    captures: Vec<Capture>,
    unpaid: u64,
}

/// Where a match ends, if there is one.
type End = Result<Option<usize>, Halt>;

impl<'a> Matcher<'a> {
    fn new(subject: &'a [u8], pattern: &'a [u8]) -> Self {
        Self { subject, pattern, captures: Vec::new(), unpaid: 0 }
    }

    #[inline]
    fn count(&mut self, steps: usize) -> Result<(), Halt> {
        self.unpaid += steps as u64;
        if self.unpaid >= 1 << 14 {
            let steps = std::mem::take(&mut self.unpaid) / STEPS_AN_INSTRUCTION;
            budget::spend(steps).map_err(Halt::Spent)?;
        }
        Ok(())
    }

    /// Gives `found` the start and the end of each match.
    fn search(
        &mut self,
        mut at: usize,
        search: Search,
        mut found: impl FnMut(usize, usize),
    ) -> Result<(), Halt> {
        let (mut wanted, anchored) = match search {
            Search::Plain => (1, None),
            Search::AtMost(matches) => (matches, self.pattern.strip_prefix(b"^")),
            Search::Every => (u64::MAX, None),
        };
        let (pattern, mut last_end) = (anchored.unwrap_or(self.pattern), None);
        while wanted > 0 && at <= self.subject.len() {
            self.captures.clear();
            let end = match search {
                Search::Plain => self.literal(at, pattern)?,
                _ => self.sequence(at, pattern, 0)?,
            };
            match end {
                Some(end) if last_end != Some(end) => {
                    found(at, end);
                    (at, last_end, wanted) = (end, Some(end), wanted - 1);
                }
                _ => at += 1,
            }
            if anchored.is_some() {
                break;
            }
        }
        Ok(())
    }

    fn literal(&mut self, at: usize, text: &[u8]) -> End {
        let rest = &self.subject[at..];
        let mut alike = 0;
        if rest.len() >= text.len() {
            alike = rest.chunks(64).zip(text.chunks(64)).take_while(|(a, b)| a == b).count();
        }
        self.count(1 + alike)?;
        Ok(rest.starts_with(text).then_some(at + text.len()))
    }

    /// Matches all of `items` at `at`.
    fn sequence(&mut self, mut at: usize, mut items: &'a [u8], depth: u32) -> End {
        if depth > MAX_DEPTH {
            return Err(Halt::Malformed);
        }
        loop {
            self.count(1)?;
            let (end, rest) = match items {
                [] => return Ok(Some(at)),
                [b'$'] => return Ok((at == self.subject.len()).then_some(at)),
                [b'(', b')', rest @ ..] => return self.open(Capture::Position, at, rest, depth),
                [b'(', rest @ ..] => {
                    return self.open(Capture::Open { start: at }, at, rest, depth);
                }
                [b')', rest @ ..] => return self.close(at, rest, depth),
                [b'%', b'b', open, close, rest @ ..] => (self.balanced(at, *open, *close)?, rest),
                [b'%', b'f', b'[', ..] => {
                    let (set, rest) = split_class(&items[2..])?;
                    (self.is_frontier(at, set)?.then_some(at), rest)
                }
                [b'%', b'b' | b'f', ..] => return Err(Halt::Malformed),
                [b'%', digit @ b'0'..=b'9', rest @ ..] => (self.repeated(at, *digit)?, rest),
                _ => {
                    let (class, rest) = split_class(items)?;
                    match (self.is_in(at, class)?, rest) {
                        (false, [b'*' | b'-' | b'?', rest @ ..]) => (Some(at), rest),
                        (false, _) => return Ok(None),
                        (true, [b'*', rest @ ..]) => return self.longest(at, class, rest, depth),
                        (true, [b'+', rest @ ..]) => {
                            return self.longest(at + 1, class, rest, depth);
                        }
                        (true, [b'-', rest @ ..]) => return self.shortest(at, class, rest, depth),
                        (true, [b'?', rest @ ..]) => {
                            match self.sequence(at + 1, rest, depth + 1)? {
                                None => (Some(at), rest),
                                end => return Ok(end),
                            }
                        }
                        (true, _) => (Some(at + 1), rest),
                    }
                }
            };
            let Some(end) = end else { return Ok(None) };
            (at, items) = (end, rest);
        }
    }

    #[inline]
    fn is_in(&mut self, at: usize, class: &[u8]) -> Result<bool, Halt> {
        self.count(class.len() / 2)?;
        Ok(self.subject.get(at).is_some_and(|&byte| class_has(class, byte)))
    }

    fn is_frontier(&mut self, at: usize, set: &[u8]) -> Result<bool, Halt> {
        self.count(set.len())?;
        let before = self.subject[..at].last().copied().unwrap_or(0);
        let after = self.subject.get(at).copied().unwrap_or(0);
        Ok(!class_has(set, before) && class_has(set, after))
    }

    fn longest(&mut self, least: usize, class: &[u8], rest: &'a [u8], depth: u32) -> End {
        let mut most = least;
        while self.is_in(most, class)? {
            most += 1;
        }
        self.count(most - least)?;
        for at in (least..=most).rev() {
            if let Some(end) = self.sequence(at, rest, depth + 1)? {
                return Ok(Some(end));
            }
        }
        Ok(None)
    }

    fn shortest(&mut self, mut at: usize, class: &[u8], rest: &'a [u8], depth: u32) -> End {
        loop {
            let end = self.sequence(at, rest, depth + 1)?;
            if end.is_some() || !self.is_in(at, class)? {
                return Ok(end);
            }
            at += 1;
        }
    }

    fn open(&mut self, capture: Capture, at: usize, rest: &'a [u8], depth: u32) -> End {
        if self.captures.len() == MAX_CAPTURES {
            return Err(Halt::Malformed);
        }
        self.captures.push(capture);
        let end = self.sequence(at, rest, depth + 1)?;
        self.captures.pop();
        Ok(end)
    }

    fn close(&mut self, at: usize, rest: &'a [u8], depth: u32) -> End {
        for place in (0..self.captures.len()).rev() {
            if let Capture::Open { start } = self.captures[place] {
                self.captures[place] = Capture::Closed { start, end: at };
                let end = self.sequence(at, rest, depth + 1)?;
                self.captures[place] = Capture::Open { start };
                return Ok(end);
            }
        }
        Err(Halt::Malformed)
    }

    /// Matches the text of an earlier capture again.
    fn repeated(&mut self, at: usize, digit: u8) -> End {
        let place = digit.checked_sub(b'1').ok_or(Halt::Malformed)?;
        match self.captures.get(usize::from(place)) {
            Some(&Capture::Closed { start, end }) => self.literal(at, &self.subject[start..end]),
            Some(Capture::Position) => Ok(None),
            _ => Err(Halt::Malformed),
        }
    }

    fn balanced(&mut self, at: usize, open: u8, close: u8) -> End {
        if self.subject.get(at) != Some(&open) {
            return Ok(None);
        }
        let mut unclosed = 1;
        for place in at + 1..self.subject.len() {
            self.count(1)?;
            if self.subject[place] == close {
                unclosed -= 1;
                if unclosed == 0 {
                    return Ok(Some(place + 1));
                }
            } else if self.subject[place] == open {
                unclosed += 1;
            }
        }
        Ok(None)
    }
}

/// The first item of a pattern, which stands for one byte, and the rest.
#[inline]
fn split_class(items: &[u8]) -> Result<(&[u8], &[u8]), Halt> {
    let length = match items {
        [b'%', ..] => 2,
        [b'[', ..] => {
            // The first member may be `]`.
            let mut end = if items.get(1) == Some(&b'^') { 2 } else { 1 };
            loop {
                end += if items.get(end) == Some(&b'%') { 2 } else { 1 };
                if matches!(items.get(end), Some(b']') | None) {
                    break end + 1;
                }
            }
        }
        _ => 1,
    };
    items.split_at_checked(length).ok_or(Halt::Malformed)
}

#[inline]
fn class_has(class: &[u8], byte: u8) -> bool {
    match class {
        [b'.'] => true,
        [b'%', letter] => named_class_has(*letter, byte),
        [b'[', b'^', members @ .., b']'] => !set_has(members, byte),
        [b'[', members @ .., b']'] => set_has(members, byte),
        _ => class[0] == byte,
    }
}

fn set_has(mut members: &[u8], byte: u8) -> bool {
    loop {
        let (has, rest) = match members {
            [] => return false,
            [b'%', letter, rest @ ..] => (named_class_has(*letter, byte), rest),
            // A range has taken the `%` before this one, so Lua has it escape the closing bracket.
            [b'%'] => return byte == b']',
            [low, b'-', high, rest @ ..] => ((*low..=*high).contains(&byte), rest),
            [member, rest @ ..] => (*member == byte, rest),
        };
        if has {
            return true;
        }
        members = rest;
    }
}

fn named_class_has(letter: u8, byte: u8) -> bool {
    let has = match letter.to_ascii_lowercase() {
        b'a' => byte.is_ascii_alphabetic(),
        b'c' => byte.is_ascii_control(),
        b'd' => byte.is_ascii_digit(),
        b'g' => byte.is_ascii_graphic(),
        b'l' => byte.is_ascii_lowercase(),
        b'p' => byte.is_ascii_punctuation(),
        b's' => matches!(byte, b' ' | b'\t'..=b'\r'),
        b'u' => byte.is_ascii_uppercase(),
        b'w' => byte.is_ascii_alphanumeric(),
        b'x' => byte.is_ascii_hexdigit(),
        b'z' => byte == 0,
        _ => return letter == byte,
    };
    has == letter.is_ascii_lowercase()
}

#[cfg(test)]
mod tests;
