//! The connected regions of a board with any letters.

use smallvec::{SmallVec, smallvec};

use super::{Letters, PackedGrid, grids::BLOCKED};

/// Some cells of a board, as a bit set for each row.
type RowSets = SmallVec<[u64; 8]>;

/// Takes the region of the first cell in row `top` out of `cells`, and returns its rows from there
/// down. No row above has a cell.
#[inline]
fn take_region(cells: &mut [u64], top: usize) -> RowSets {
    let cells = &mut cells[top..];
    let mut region: RowSets = smallvec![cells[0] & cells[0].wrapping_neg()];
    let mut row = 0;
    // Each row that gains a cell is spread sideways, and then up or down.
    while let Some(&seeds) = region.get(row) {
        let mut spread = seeds;
        loop {
            let wider = (spread | spread << 1 | spread >> 1) & cells[row];
            if wider == spread {
                break;
            }
            spread = wider;
        }
        region[row] = spread;
        let below = cells.get(row + 1).map_or(0, |below| below & spread);
        match region.get_mut(row + 1) {
            Some(known) => *known |= below,
            None if below != 0 => region.push(below),
            None => {}
        }
        if row > 0 && spread & cells[row - 1] & !region[row - 1] != 0 {
            row -= 1;
            region[row] |= spread & cells[row];
        } else {
            row += 1;
        }
    }
    for (cells, taken) in cells.iter_mut().zip(&region) {
        *cells ^= taken;
    }
    region
}

/// Calls `each` with every connected region of the cells that have one of `letters`. A region is
/// cropped to its bounding box, in which all other cells are blocked.
pub(super) fn each_region(
    board: PackedGrid<&[u64]>,
    letters: &Letters,
    each: &mut dyn FnMut(&[u64]),
) {
    if (1..64).contains(&board.cells().len()) {
        return each_region_in_a_word(board, letters, each);
    }
    let rows = board.cells().chunks(board.columns().max(1));
    let mut cells: RowSets = rows.map(|row| members(row, letters)).collect();
    for top in 0..cells.len() {
        while cells[top] != 0 {
            crop(board, top, &take_region(&mut cells, top), each);
        }
    }
}

/// A quicker [`each_region`], for a board whose cells fit in the bits of one word.
fn each_region_in_a_word(
    board: PackedGrid<&[u64]>,
    letters: &Letters,
    each: &mut dyn FnMut(&[u64]),
) {
    let width = board.columns();
    let one_row = (1 << width) - 1;
    let first_column = (0..board.rows()).fold(0u64, |column, row| column | 1 << (row * width));
    let mut cells = members(board.cells(), letters);
    let mut rows = [0; 64];
    while cells != 0 {
        let mut region = cells & cells.wrapping_neg();
        loop {
            let beside = region << 1 & !first_column | (region & !first_column) >> 1;
            let wider = (region | beside | region << width | region >> width) & cells;
            if wider == region {
                break;
            }
            region = wider;
        }
        cells ^= region;
        let mut top = 0;
        while region & one_row == 0 {
            region >>= width;
            top += 1;
        }
        let mut height = 0;
        while region != 0 {
            rows[height] = region & one_row;
            region >>= width;
            height += 1;
        }
        crop(board, top, &rows[..height], each);
    }
}

/// Returns a bit set in which bit `i` says whether `cells[i]` is one of the letters.
#[inline]
fn members(cells: &[u8], letters: &Letters) -> u64 {
    cells.iter().rev().fold(0, |set, &letter| set << 1 | u64::from(letters.contains(letter)))
}

/// Crops the board to a region, and calls `each` with the result. `region` has a bit set for each
/// row from `top` down.
#[inline(always)]
fn crop(board: PackedGrid<&[u64]>, top: usize, region: &[u64], each: &mut dyn FnMut(&[u64])) {
    let used = region.iter().fold(0, |used, row| used | row);
    let left = used.trailing_zeros() as usize;
    let columns = 64 - used.leading_zeros() as usize - left;
    let mut part = PackedGrid::zeroed(region.len(), columns);
    let kept = part.cells_mut();
    let mut place = 0;
    for (row, &set) in region.iter().enumerate() {
        let given = &board.cells()[(top + row) * board.columns() + left..][..columns];
        let mut set = set >> left;
        for (kept, &given) in kept[place..].iter_mut().zip(given) {
            *kept = std::hint::select_unpredictable(set & 1 == 1, given, BLOCKED);
            set >>= 1;
        }
        place += columns;
    }
    each(&part.0);
}
