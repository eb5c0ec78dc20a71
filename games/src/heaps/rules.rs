//! The rules of heap games, and how they are written.

use std::{fmt, str::FromStr};

use super::{code::Code, moves::Moves, set::MoveSet};
use crate::Player;

/// The most digits after the point of a code.
const MAX_DIGITS: usize = 255;
/// The largest number that an all-but subtraction game may leave out.
const MAX_EXCLUDED: u32 = 10_000;

/// What a move may do to one heap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum HeapRules {
    /// Digit `k` says what taking `k` counters may leave. Zeros at the end are dropped, except
    /// digit 0.
    Octal(Vec<u8>),
    /// Any other code: one with a digit from 8 on, or with digits that repeat for ever.
    Code(Code),
    /// Take any number but a few. The code has the digit 0 for those, and 3 for the rest.
    AllBut(Code),
    /// Split a heap into two unequal ones.
    Grundy,
    /// Take one of these numbers.
    Subtraction(MoveSet),
    /// Left takes one of the first set of numbers, and Right one of the second.
    Partizan([MoveSet; 2]),
}

impl HeapRules {
    /// Raised when a correction changes any heap's value, so that runs compute it again.
    pub const REVISION: u32 = 1;

    /// Tells whether a text looks like an attempt at heap rules, even if it has a mistake.
    pub fn is_meant_by(text: &str) -> bool {
        let (word, rest) = first_word(text);
        matches!(&*word, "grundy" | "subtract")
            || after_all_but(text).is_some()
            || (word == "c" && rest.starts_with(['.', '·']))
            || (word.is_empty()
                && rest.starts_with(|c: char| c.is_ascii_digit() || ".·".contains(c)))
    }

    /// Whether a move may leave several heaps. Only then does a heap take much longer the larger it is.
    pub fn splits(&self) -> bool {
        match self {
            Self::Octal(digits) => digits.iter().any(|digit| digit & 4 != 0),
            Self::Code(code) | Self::AllBut(code) => code.most_parts() >= 2,
            Self::Grundy => true,
            Self::Subtraction(_) | Self::Partizan(_) => false,
        }
    }

    pub fn is_impartial(&self) -> bool {
        !matches!(self, Self::Partizan(_))
    }

    /// The most counters that a move takes, or `None` if a move may take any number.
    #[inline]
    pub fn largest_move(&self) -> Option<usize> {
        match self {
            Self::Octal(digits) => Some(digits.len() - 1),
            Self::Code(code) | Self::AllBut(code) => code.ends().then(|| code.lead()),
            Self::Grundy => Some(0),
            Self::Subtraction(set) => Some(set.largest() as usize),
            Self::Partizan([left, right]) => Some(left.largest().max(right.largest()) as usize),
        }
    }

    /// Whether the values may have a period with a saltus. Those of other rules cannot (Austin).
    pub fn may_have_saltus(&self) -> bool {
        self.code().is_some()
    }

    pub(super) fn code(&self) -> Option<&Code> {
        match self {
            Self::Code(code) | Self::AllBut(code) => Some(code),
            Self::Octal(_) | Self::Grundy | Self::Subtraction(_) | Self::Partizan(_) => None,
        }
    }

    /// Lists a player's moves, unless the rules have a [`code`](Self::code), which lists its own.
    pub(super) fn moves(&self, player: Player) -> Moves {
        let subtracting = |set: &MoveSet| {
            let set: Vec<usize> = set.iter().map(|taken| taken as usize).collect();
            Moves { leave_none: set.clone(), leave_one: set, ..Moves::default() }
        };
        match self {
            Self::Octal(digits) => {
                let with = |bit| (0..digits.len()).filter(|&k| digits[k] & bit != 0).collect();
                Moves {
                    leave_none: with(1),
                    leave_one: with(2),
                    leave_two: with(4),
                    unequal: false,
                }
            }
            Self::Code(_) | Self::AllBut(_) => Moves::default(),
            Self::Grundy => Moves { leave_two: vec![0], unequal: true, ..Moves::default() },
            Self::Subtraction(set) => subtracting(set),
            Self::Partizan(sets) => subtracting(&sets[player as usize]),
        }
    }

    /// The octal game with these digits, the first of which is before the point.
    pub(super) fn octal(mut digits: Vec<u8>) -> Self {
        while digits.len() > 1 && digits.last() == Some(&0) {
            digits.pop();
        }
        Self::Octal(digits)
    }
}

impl FromStr for HeapRules {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (word, rest) = first_word(text);
        if let Some(excluded) = after_all_but(if word == "subtract" { rest } else { text }) {
            return read_all_but(excluded);
        }
        match &*word {
            "grundy" if rest.is_empty() => Ok(Self::Grundy),
            "subtract" => read_subtraction(rest),
            // *Winning Ways* raises the point, and many languages write a comma for it.
            "" | "c" if Self::is_meant_by(text) => read_code(&text.trim().replace(['·', ','], ".")),
            _ => {
                Err("heap rules are written `0.77`, `0.3F`, `0.[3]`, `grundy`, `subtract 2 4 7`, \
                      `subtract all but 2 4` or `subtract 1 2 | 2 3`"
                    .into())
            }
        }
    }
}

/// The letters that some text starts with, in lower case, and the rest.
fn first_word(text: &str) -> (String, &str) {
    let text = text.trim();
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()));
    (word.to_lowercase(), rest)
}

/// What follows the words `all but`, `all-but` or `allbut`, if some text starts with them.
fn after_all_but(text: &str) -> Option<&str> {
    let (word, rest) = first_word(text);
    let (second, after_both) = first_word(rest.trim_start_matches(['-', '_']));
    match (&*word, &*second) {
        ("allbut", _) => Some(rest),
        ("all", "but") => Some(after_both),
        _ => None,
    }
}

fn read_all_but(text: &str) -> Result<HeapRules, String> {
    if text.contains('|') {
        return Err("an all-but set is for both players, so it takes no `|`".into());
    }
    if !text.contains(|c: char| c.is_ascii_digit()) {
        return Err("name what is left out, as in `subtract all but 2 4`; Nim is `0.[3]`".into());
    }
    let excluded = read_set(text)?;
    if excluded.largest() > MAX_EXCLUDED {
        return Err(format!("an all-but set leaves out numbers up to {MAX_EXCLUDED}"));
    }
    let mut digits = vec![3; excluded.largest() as usize + 1];
    for taken in excluded.iter().chain([0]) {
        digits[taken as usize] = 0;
    }
    Ok(HeapRules::AllBut(Code::new(digits, vec![3])))
}

fn read_code(text: &str) -> Result<HeapRules, String> {
    // A spreadsheet saves `4.0` as `4`.
    let (before, after) = text.split_once('.').unwrap_or((text, ""));
    if after.contains('.') {
        return Err("a code has only one point, or one comma in its place".into());
    }
    let (first, repeating) = match after.find(['[', '(']) {
        None => (after, ""),
        Some(place) => match inside_brackets(&after[place..]) {
            Some(repeating) if !repeating.is_empty() => (&after[..place], repeating),
            _ => return Err("digits that repeat stand in brackets at the end: `0.7[03]`".into()),
        },
    };
    let digit_0 = match read_digits(before)?[..] {
        [] if after.is_empty() => return Err("a code needs a digit".into()),
        [] => 0,
        [digit] if digit % 4 == 0 => digit,
        _ => {
            return Err(
                "a code starts with `0.` or `4.`, or with `8.` or `C.`, since a move that \
                        takes nothing must split the heap"
                    .into(),
            );
        }
    };
    if first.len() + repeating.len() > MAX_DIGITS {
        return Err(format!("a code has at most {MAX_DIGITS} digits after the point"));
    }
    let code = Code::new([vec![digit_0], read_digits(first)?].concat(), read_digits(repeating)?);
    Ok(match code.as_octal() {
        Some(digits) => HeapRules::Octal(digits.to_vec()),
        None => HeapRules::Code(code),
    })
}

fn read_digits(text: &str) -> Result<Vec<u8>, String> {
    let read = |c: char| match c.to_digit(16) {
        Some(digit) => Ok(digit as u8),
        None => Err(format!("a code has a point and the digits 0 to 9 and A to F, not `{c}`")),
    };
    text.chars().map(read).collect()
}

fn read_subtraction(text: &str) -> Result<HeapRules, String> {
    // One pair of brackets may hold both sets, as in `{1, 2 | 3}`.
    let text = match inside_brackets(text) {
        Some(both) if both.contains('|') => both,
        _ => text,
    };
    match text.split('|').collect::<Vec<_>>()[..] {
        [both] => Ok(HeapRules::Subtraction(read_set(both)?)),
        [left, right] => Ok(HeapRules::Partizan([read_set(left)?, read_set(right)?])),
        _ => Err("one `|` parts Left's moves from Right's, and there are more".into()),
    }
}

/// What is inside the one pair of brackets that encloses some text, if there is such a pair.
fn inside_brackets(text: &str) -> Option<&str> {
    [('{', '}'), ('(', ')'), ('[', ']')].into_iter().find_map(|(open, close)| {
        let inside = text.trim().strip_prefix(open)?.strip_suffix(close)?;
        (!inside.contains([open, close])).then_some(inside)
    })
}

/// Whether a word could be one number with commas between its thousands, such as `1,200`.
fn may_have_thousands(word: &str) -> bool {
    let Some((first, rest)) = word.split_once(',') else { return false };
    (1..=3).contains(&first.len())
        && rest.split(',').all(|group| group.len() == 3)
        && word.bytes().all(|byte| byte.is_ascii_digit() || byte == b',')
}

fn read_move(word: &str) -> Result<u32, String> {
    match word.parse() {
        Ok(0) => Err("a move of 0 takes nothing, so the game would never end".into()),
        Ok(taken) => Ok(taken),
        Err(_) => Err(format!(
            "`{word}` is not a move: write whole numbers from 1 to {}, with spaces or commas \
             between",
            u32::MAX
        )),
    }
}

fn read_set(text: &str) -> Result<MoveSet, String> {
    let inside = inside_brackets(text);
    let words = Vec::from_iter(inside.unwrap_or(text).split_whitespace());
    // In a set such as `{100,200}`, only commas separate the members.
    let is_plain_set = inside.is_some() && words.len() == 1;
    let mut set = Vec::new();
    for word in words {
        let word = word.trim_matches(',');
        if may_have_thousands(word) && (!is_plain_set || word.contains(",0")) {
            return Err(format!(
                "`{word}` is not a move as it stands, since a comma may part moves or thousands: \
                 write `{}` for one move, or a space after each comma for several",
                word.replace(',', "")
            ));
        }
        for number in word.split(',').filter(|number| !number.is_empty()) {
            if number.len() == 3 && number.starts_with('0') && word.contains(',') {
                return Err(format!("`{word}` seems to have a comma between thousands: drop it"));
            }
            set.push(read_move(number)?);
        }
    }
    if set.is_empty() {
        return Err("each player needs a move, as in `subtract 2 4 7` or `subtract 1 | 2 3`".into());
    }
    Ok(MoveSet::new(set))
}

impl fmt::Display for HeapRules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let write_set = |f: &mut fmt::Formatter<'_>, before: &str, set: &MoveSet| {
            f.write_str(before)?;
            set.iter().try_for_each(|taken| write!(f, " {taken}"))
        };
        match self {
            Self::Octal(digits) if digits.len() == 1 => write!(f, "{}.0", digits[0]),
            Self::Octal(digits) => {
                write!(f, "{}.", digits[0])?;
                digits[1..].iter().try_for_each(|digit| write!(f, "{digit}"))
            }
            Self::Code(code) => code.fmt(f),
            Self::AllBut(code) => {
                f.write_str("subtract all but")?;
                let mut excluded = (1..=code.lead()).filter(|&taken| !code.allows(taken, 1));
                excluded.try_for_each(|taken| write!(f, " {taken}"))
            }
            Self::Grundy => f.write_str("grundy"),
            Self::Subtraction(set) => write_set(f, "subtract", set),
            Self::Partizan([left, right]) => {
                write_set(f, "subtract", left)?;
                write_set(f, " |", right)
            }
        }
    }
}
