//! Strips of letters.

use smallvec::SmallVec;

use super::{
    All, AnyCensus, Enumerate, Mutate, Mutated, Shape,
    sequence::{self, MAX_LENGTH},
    spilled_bytes,
    words::{self, Words},
};
use crate::Dice;

/// Roughly how many microseconds a position of a census takes.
const COST: u64 = 5;

/// A sequence of ASCII letters.
pub(crate) type Strip = SmallVec<[u8; 24]>;

/// The strips that can be made of some letters.
pub(crate) struct Strips {
    pub letters: &'static str,
}

/// Reads letters in either case. In an error, `hint` leads up to the list of known letters.
pub(super) fn parse_letters(text: &str, letters: &str, hint: &str) -> Result<Strip, String> {
    let mut strip = Strip::new();
    for c in text.chars().filter(|c| !c.is_whitespace()) {
        let unknown = || format!("unknown letter `{c}`: {hint} {}", list_letters(letters));
        strip.push(known_letter(c, letters).ok_or_else(unknown)?);
    }
    check_length(strip.len())?;
    Ok(strip)
}

/// Finds `c` among the ASCII `letters`. If it is not there, its other case is tried.
pub(super) fn known_letter(c: char, letters: &str) -> Option<u8> {
    let cases = [c, c.to_ascii_lowercase(), c.to_ascii_uppercase()];
    cases.into_iter().find(|&case| letters.contains(case)).map(|letter| letter as u8)
}

/// The letters, as a message shows them.
pub(super) fn list_letters(letters: &str) -> String {
    Vec::from_iter(letters.chars().map(|c| format!("`{c}`"))).join(", ")
}

fn check_length(length: usize) -> Result<(), String> {
    if length > MAX_LENGTH {
        return Err(format!("a strip of {length} is too long: the limit is {MAX_LENGTH}"));
    }
    Ok(())
}

/// `strip` with each of two letters in place of the other.
pub(crate) fn swap_letters(strip: &[u8], [a, b]: [u8; 2]) -> Strip {
    strip.iter().map(|&c| if c == a || c == b { a ^ b ^ c } else { c }).collect()
}

impl Shape for Strips {
    type Position = Strip;

    fn parse(&self, text: &str) -> Result<Strip, String> {
        parse_letters(text, self.letters, "a strip is one row of")
    }

    fn write(&self, strip: &Strip) -> String {
        strip.iter().map(|&letter| char::from(letter)).collect()
    }

    #[inline]
    fn size(&self, strip: &Strip) -> Result<u32, String> {
        Ok(strip.len() as u32)
    }

    fn allocated_bytes(&self, strip: &Strip) -> usize {
        spilled_bytes(strip)
    }
}

impl Enumerate for Strips {
    fn census(&self, all: &All) -> Result<AnyCensus<Strip>, String> {
        let &All::Length(lengths) = all else {
            return Err("for these rules `all` is `{ length = N }`".to_owned());
        };
        check_length(lengths.greatest() as usize)?;
        let letters = self.letters.as_bytes();
        let strips = lengths.sizes().map(|length| Words::all(letters.len(), length));
        words::census(strips, COST, move |word, _| {
            let strip = word.iter().map(|&letter| letters[letter as usize]).collect();
            (strip, word.len() as u32)
        })
    }
}

impl Mutate for Strips {
    fn smallest(&self) -> Result<Vec<Strip>, String> {
        Ok(self.letters.bytes().map(|letter| Strip::from_slice(&[letter])).collect())
    }

    fn change(&self, strip: &Strip, dice: &mut Dice) -> Mutated<Strip> {
        let letters = self.letters.as_bytes();
        let any_letter = |_, dice: &mut Dice| letters[dice.below(letters.len())];
        Ok(sequence::edit(strip, dice, any_letter).map(Strip::from_vec))
    }

    fn join(&self, first: &Strip, second: &Strip, dice: &mut Dice) -> Mutated<Strip> {
        Ok(sequence::splice(first, second, dice).map(Strip::from_vec))
    }
}
