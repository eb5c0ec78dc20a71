//! Looking a tuple's options up while its script makes them, so that they need never be listed.
//!
//! A *code* is what the solver's memo stores for a position, such as an encoded Grundy value. The
//! script reads each option's code from a [`CodeArray`], and adds it to a set of [`Marks`].

use std::sync::atomic::AtomicU16;

/// There is a byte for every 16-bit code. A few more are never marked, so that a scan for the mex,
/// which reads eight bytes at a time, always finds an unmarked one.
const MARKS: usize = (1 << 16) + 16;

/// A set of codes. A code is a member if its byte in `marks` equals `mark`, so changing `mark`
/// empties the set.
pub struct Marks {
    pub(crate) marks: Box<[u8; MARKS]>,
    pub(crate) mark: u8,
}

impl Default for Marks {
    fn default() -> Self {
        Self { marks: bytemuck::zeroed_box(), mark: 1 }
    }
}

impl Marks {
    #[inline]
    pub fn clear(&mut self) {
        if self.mark == u8::MAX {
            self.marks.fill(0);
            self.mark = 0;
        }
        self.mark += 1;
    }

    #[inline]
    pub fn add(&mut self, code: u16) {
        self.marks[usize::from(code)] = self.mark;
    }

    #[inline]
    pub fn contains(&self, code: u16) -> bool {
        self.marks[usize::from(code)] == self.mark
    }

    /// Returns the bytes and the current mark, so that compiled code can add codes by itself.
    #[inline]
    pub fn bytes(&mut self) -> (&mut [u8], u8) {
        (&mut self.marks[..], self.mark)
    }
}

/// A row-major array with a code for each tuple in which every field `i` is less than `sides[i]`.
#[derive(Clone, Copy)]
pub struct CodeArray<'a> {
    pub sides: &'a [u64],
    pub cells: &'a [AtomicU16],
}
