//! Interned strings. Each has a number, and two are equal just if their numbers are.

use std::{collections::HashMap, rc::Rc};

use super::{Operands, Runtime, Value};
use crate::{compiler::types::Tag, players::PLAYERS};

/// A string of one byte has that byte as its number. All others are numbered from here.
const FIRST_NUMBER: u64 = 256;
// The strings in `KNOWN` are added first, so their numbers are fixed. "right" is `LEFT + 1`.
pub const LEFT: u64 = FIRST_NUMBER;
pub const ROWS: u64 = FIRST_NUMBER + 2;
pub const COLUMNS: u64 = FIRST_NUMBER + 3;
pub const VERTICES: u64 = FIRST_NUMBER + 4;
const KNOWN: [&str; 5] = [PLAYERS[0], PLAYERS[1], "rows", "columns", "vertices"];
/// What a string takes beside its own bytes, in words.
const WORDS_OF_AN_ENTRY: usize = 12;
/// These make a pattern more than a plain search.
const MAGIC: &[u8] = b"^$*+?.([%-";

pub(super) struct Strings {
    /// Every byte in order, so that the text of a string of one byte can be borrowed.
    bytes: [u8; 256],
    texts: Vec<Rc<[u8]>>,
    numbers: HashMap<Rc<[u8]>, u64>,
    /// This many of them are constants. The rest were made during the call.
    constants: usize,
}

impl Strings {
    pub fn new() -> Self {
        let bytes = std::array::from_fn(|byte| byte as u8);
        let mut strings = Self { bytes, texts: Vec::new(), numbers: HashMap::new(), constants: 0 };
        for text in KNOWN {
            strings.add_constant(text.as_bytes());
        }
        strings
    }

    pub fn add_constant(&mut self, text: &[u8]) -> Value {
        let string = self.add(text);
        self.constants = self.texts.len();
        string
    }

    fn add(&mut self, text: &[u8]) -> Value {
        if let &[byte] = text {
            return Value::letter(byte);
        }
        let bits = self.numbers.get(text).copied().unwrap_or_else(|| {
            let number = FIRST_NUMBER + self.texts.len() as u64;
            self.numbers.insert(Rc::clone(self.texts.push_mut(text.into())), number);
            number
        });
        Value { tag: Tag::String, bits }
    }

    /// Forgets the strings of the last call.
    #[inline]
    pub fn keep_only_constants(&mut self) {
        while self.texts.len() > self.constants {
            self.texts.pop().map(|text| self.numbers.remove(&text));
        }
    }

    pub fn text(&self, string: Value) -> Option<&[u8]> {
        if string.tag != Tag::String {
            return None;
        }
        match string.bits.checked_sub(FIRST_NUMBER) {
            Some(place) => self.texts.get(place as usize).map(|text| &text[..]),
            None => self.bytes.get(string.bits as usize).map(std::slice::from_ref),
        }
    }

    /// Appends a string or an integer. How Lua writes a float is left to Lua.
    fn append(&self, value: Value, out: &mut Vec<u8>) -> Option<()> {
        match value.as_integer() {
            Some(number) => out.extend_from_slice(number.to_string().as_bytes()),
            None => out.extend_from_slice(self.text(value)?),
        }
        Some(())
    }
}

impl Runtime {
    fn text(&self, string: Value) -> Option<&[u8]> {
        self.constants.strings.text(string)
    }

    /// Makes a string that lasts for the call. It is not kept on the heap, but takes as much room there,
    /// so that the heap's limit covers strings too.
    fn new_string(&mut self, text: &[u8]) -> Option<Value> {
        self.heap.allocate::<u64>(WORDS_OF_AN_ENTRY + text.len() / size_of::<u64>())?;
        self.work(text.len())?;
        Some(self.constants.strings.add(text))
    }
}

pub fn concatenate(runtime: &mut Runtime, [a, b, ..]: Operands) -> Option<Value> {
    let mut text = Vec::new();
    runtime.constants.strings.append(a, &mut text)?;
    runtime.constants.strings.append(b, &mut text)?;
    runtime.new_string(&text)
}

pub fn to_string(runtime: &mut Runtime, [value, ..]: Operands) -> Option<Value> {
    let mut text = Vec::new();
    runtime.constants.strings.append(value, &mut text)?;
    runtime.new_string(&text)
}

/// `table.concat` of a whole list.
pub fn join(runtime: &mut Runtime, operands: Operands) -> Option<Value> {
    let [list, separator, Value::NIL, Value::NIL] = operands else { return None };
    if !matches!(separator.tag, Tag::Nil | Tag::String) {
        return None;
    }
    let mut text = Vec::new();
    for (place, &item) in list.as_table()?.as_sequence()?.iter().enumerate() {
        if place > 0 && !separator.is_nil() {
            text.extend_from_slice(runtime.text(separator)?);
        }
        runtime.constants.strings.append(item, &mut text)?;
        if text.len() > runtime.heap.end.saturating_sub(runtime.heap.free) {
            // The text has outgrown the heap. This fails, and leaves the heap marked as run out.
            runtime.heap.allocate::<u64>(text.len())?;
        }
    }
    runtime.new_string(&text)
}

/// The place from 1 that an index stands for. A negative one counts from the end.
fn from_the_start(index: i64, text: &[u8]) -> i64 {
    if index < 0 { index.saturating_add(text.len() as i64 + 1) } else { index }
}

pub fn sub(runtime: &mut Runtime, [text, from, to, _]: Operands) -> Option<Value> {
    let text = runtime.text(text)?;
    let from = from_the_start(from.as_whole()?, text).max(1);
    let to = from_the_start(to.as_whole_or(-1)?, text).min(text.len() as i64);
    let part = if from > to { Vec::new() } else { text[from as usize - 1..to as usize].to_vec() };
    runtime.new_string(&part)
}

pub fn upper(runtime: &mut Runtime, [text, ..]: Operands) -> Option<Value> {
    let text = runtime.text(text)?.to_ascii_uppercase();
    runtime.new_string(&text)
}

pub fn lower(runtime: &mut Runtime, [text, ..]: Operands) -> Option<Value> {
    let text = runtime.text(text)?.to_ascii_lowercase();
    runtime.new_string(&text)
}

pub fn length(runtime: &mut Runtime, [text, ..]: Operands) -> Option<Value> {
    Some(Value::integer(runtime.text(text)?.len() as i64))
}

/// `string.byte`, where that has just one result.
pub fn byte(runtime: &mut Runtime, operands: Operands) -> Option<Value> {
    let [text, place, Value::NIL, _] = operands else { return None };
    let text = runtime.text(text)?;
    let place = from_the_start(place.as_whole_or(1)?, text);
    Some(Value::integer((*text.get((place as usize).wrapping_sub(1))?).into()))
}

/// `string.find` of plain text. Its second result is left in the runtime.
pub fn find(runtime: &mut Runtime, operands: Operands) -> Option<Value> {
    let [text, wanted, from, is_plain] = operands;
    runtime.work(runtime.text(text)?.len().saturating_mul(runtime.text(wanted)?.len()))?;
    let text = runtime.text(text)?;
    let wanted = runtime.text(wanted)?;
    if is_plain.tag <= Tag::False && wanted.iter().any(|byte| MAGIC.contains(byte)) {
        return None;
    }
    let from = from_the_start(from.as_whole_or(1)?, text).max(1) as usize - 1;
    let start = (from..=text.len()).find(|&start| text[start..].starts_with(wanted));
    let end = start.map(|start| start + wanted.len());
    let number = |place: Option<usize>| place.map_or(Value::NIL, |it| Value::integer(it as i64));
    runtime.results[1] = number(end);
    Some(number(start.map(|start| start + 1)))
}
