//! Strips of letters.

use smallvec::SmallVec;

use super::{
    all::All,
    census::AnyCensus,
    words::{self, Words},
};

const MAX_LENGTH: usize = 1000;
pub(crate) const STRIPS: &str = "for these rules `all` is `{ length = N }`";

/// ASCII letters, in lower case.
pub(crate) type Strip = SmallVec<[u8; 24]>;

/// `hint` leads up to the list of letters in an error.
pub(crate) fn parse(text: &str, letters: &str, hint: &str) -> Result<Strip, String> {
    let mut strip = Strip::new();
    for c in text.chars().filter(|c| !c.is_whitespace()) {
        if !letters.contains(c.to_ascii_lowercase()) {
            let known = Vec::from_iter(letters.chars().map(|c| format!("`{c}`"))).join(", ");
            return Err(format!("unknown letter `{c}`: {hint} {known}"));
        }
        strip.push(c.to_ascii_lowercase() as u8);
    }
    fits(strip.len()).map(|()| strip)
}

fn fits(length: usize) -> Result<(), String> {
    match length <= MAX_LENGTH {
        true => Ok(()),
        false => Err(format!("a strip of {length} is too long: the limit is {MAX_LENGTH}")),
    }
}

pub(crate) fn census(all: All, letters: &'static str) -> Result<AnyCensus<Strip>, String> {
    let All::Length(lengths) = all else { return Err(STRIPS.to_owned()) };
    fits(lengths.greatest() as usize)?;
    let strips = lengths.sizes().map(|length| Words::all(letters.len(), length));
    words::census(strips, 5, move |word, _| {
        (
            word.iter().map(|&letter| letters.as_bytes()[letter as usize]).collect(),
            word.len() as u32,
        )
    })
}

/// `strip` with each of two letters in place of the other.
pub(crate) fn swapped(strip: &[u8], [a, b]: [u8; 2]) -> Strip {
    strip.iter().map(|&c| if c == a || c == b { a ^ b ^ c } else { c }).collect()
}

/// The methods of `Ruleset` that all games on a strip share.
macro_rules! strip_methods {
    ($letters:expr) => {
        fn parse(&self, text: &str) -> Result<Strip, String> {
            crate::shapes::strip::parse(text, $letters, "a strip is one row of")
        }

        fn write(&self, strip: &Strip) -> String {
            strip.iter().map(|&letter| char::from(letter)).collect()
        }

        fn size(&self, strip: &Strip) -> Result<u32, String> {
            Ok(strip.len() as u32)
        }
    };
}
pub(crate) use strip_methods;

/// The bytes that a small vector holds on the heap.
pub(crate) fn spilled<A: smallvec::Array>(items: &SmallVec<A>) -> usize {
    if items.spilled() { 16 + items.capacity() * size_of::<A::Item>() } else { 0 }
}
