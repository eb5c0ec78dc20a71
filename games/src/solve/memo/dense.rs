//! The codes of all the tuples within some bounds, in one array.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use super::{PARTIAL, UNKNOWN, pool::Charge};
use crate::rules::CodeArray;

/// The last field moves fastest, as in a census.
#[derive(Default)]
pub(super) struct Dense {
    /// Each field's numbers are less than its side.
    sides: Vec<u64>,
    cells: Box<[AtomicU16]>,
    _charge: Option<Charge>,
}

/// How many cells an array with these sides has. The count stops at `u64::MAX`.
pub(super) fn cells(sides: &[u64]) -> u64 {
    sides.iter().copied().fold(1, u64::saturating_mul)
}

#[inline(always)]
fn place(sides: &[u64], tuple: &[u64]) -> Option<usize> {
    let mut place = 0u64;
    for (&number, &side) in tuple.iter().zip(sides) {
        if number >= side {
            return None;
        }
        // The array fits in memory, so this cannot overflow.
        place = place.wrapping_mul(side).wrapping_add(number);
    }
    Some(place as usize)
}

impl Dense {
    /// A larger array with the same entries. The system gives it memory only as that is written.
    pub fn grown(&self, sides: Vec<u64>, charge: Charge) -> Self {
        let cells = bytemuck::zeroed_slice_box(cells(&sides) as usize);
        let grown = Self { sides, cells, _charge: Some(charge) };
        let mut tuple = vec![0; self.sides.len()];
        for cell in &self.cells {
            let code = u32::from(cell.load(Relaxed));
            if code != UNKNOWN {
                grown.set(&tuple, code);
            }
            for (number, &side) in tuple.iter_mut().zip(&self.sides).rev() {
                *number += 1;
                if *number < side {
                    break;
                }
                *number = 0;
            }
        }
        grown
    }

    pub fn cells(&self) -> u64 {
        self.cells.len() as u64
    }

    pub fn side(&self, field: usize) -> u64 {
        self.sides.get(field).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn code(&self, sides: &[u64], tuple: &[u64]) -> u16 {
        let cell = place(sides, tuple).and_then(|place| self.cells.get(place));
        cell.map_or(UNKNOWN as u16, |cell| cell.load(Relaxed))
    }

    #[inline]
    pub fn get(&self, tuple: &[u64]) -> u32 {
        self.code(&self.sides, tuple).into()
    }

    /// Stores a code, and says whether the array could take it.
    #[inline]
    pub fn set(&self, tuple: &[u64], code: u32) -> bool {
        let cell = place(&self.sides, tuple).and_then(|place| self.cells.get(place));
        let (Some(cell), Ok(short)) = (cell, u16::try_from(code)) else { return false };
        // A race may put a partial code over a whole one, which then has to be worked out again.
        if code > PARTIAL || u32::from(cell.load(Relaxed)) == UNKNOWN {
            cell.store(short, Relaxed);
        }
        true
    }

    #[inline]
    pub fn as_array(&self) -> CodeArray<'_> {
        CodeArray { sides: &self.sides, cells: &self.cells }
    }

    /// Calls `visit` with the code of each of some tuples. This is the innermost loop of a table of
    /// winning moves, so it is compiled for each small number of fields.
    #[inline(always)]
    pub fn each(&self, tuples: &[u64], mut visit: impl FnMut(u16)) {
        match self.sides[..] {
            // There is no array yet. One unknown code stands for all the tuples.
            [] => visit(UNKNOWN as u16),
            [x] => self.each_of([x], tuples, visit),
            [x, y] => self.each_of([x, y], tuples, visit),
            [x, y, z] => self.each_of([x, y, z], tuples, visit),
            ref sides => tuples.chunks(sides.len()).for_each(|it| visit(self.code(sides, it))),
        }
    }

    #[inline(always)]
    fn each_of<const N: usize>(&self, sides: [u64; N], tuples: &[u64], mut visit: impl FnMut(u16)) {
        let cells = &self.cells[..];
        for tuple in tuples.as_chunks::<N>().0 {
            let cell = place(&sides, tuple).and_then(|place| cells.get(place));
            visit(cell.map_or(UNKNOWN as u16, |cell| cell.load(Relaxed)));
        }
    }
}
