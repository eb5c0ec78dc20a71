//! A value as compiled code holds it.

use crate::compiler::types::Tag;

/// A Lua value. If its tag is that of a table, a function, a board or a graph, its bits are the
/// address of one that lives at least until the call of `moves` ends. All the `unsafe` of the runtime
/// rests on that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub(in crate::compiler) struct Value {
    pub tag: Tag,
    pub bits: u64,
}

/// 2^63, the least float that is too large for an integer.
pub(super) const TWO_TO_THE_63: f64 = 9_223_372_036_854_775_808.0;

/// The integer that a float equals, if there is one.
pub(crate) fn float_as_integer(number: f64) -> Option<i64> {
    let integer = number as i64;
    (integer as f64 == number && number < TWO_TO_THE_63).then_some(integer)
}

impl Value {
    pub const NIL: Self = Self { tag: Tag::Nil, bits: 0 };

    pub fn boolean(truth: bool) -> Self {
        Self { tag: if truth { Tag::True } else { Tag::False }, bits: 0 }
    }

    pub fn integer(number: i64) -> Self {
        Self { tag: Tag::Integer, bits: number as u64 }
    }

    pub fn float(number: f64) -> Self {
        Self { tag: Tag::Float, bits: number.to_bits() }
    }

    pub fn letter(byte: u8) -> Self {
        Self { tag: Tag::String, bits: byte.into() }
    }

    pub fn is_nil(self) -> bool {
        self.tag == Tag::Nil
    }

    /// Its number if it is an integer, and not if it is a float.
    pub fn as_integer(self) -> Option<i64> {
        (self.tag == Tag::Integer).then_some(self.bits as i64)
    }

    /// Its number if it is an integer, or a float that equals one.
    #[inline]
    pub fn as_whole(self) -> Option<i64> {
        match self.tag {
            Tag::Integer => Some(self.bits as i64),
            Tag::Float => float_as_integer(f64::from_bits(self.bits)),
            _ => None,
        }
    }

    /// Like [`Self::as_whole`], for an optional argument: nil gives the default.
    pub fn as_whole_or(self, default: i64) -> Option<i64> {
        if self.is_nil() { Some(default) } else { self.as_whole() }
    }

    pub fn as_float(self) -> Option<f64> {
        match self.tag {
            Tag::Integer => Some(self.bits as i64 as f64),
            Tag::Float => Some(f64::from_bits(self.bits)),
            _ => None,
        }
    }

    pub fn as_letter(self) -> Option<u8> {
        u8::try_from(self.bits).ok().filter(|_| self.tag == Tag::String)
    }
}
