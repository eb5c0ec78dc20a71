//! Checking that compiled code looks up the same options that it lists.
//!
//! For tuples it can skip the list: it reads each option's *code* from an array of results, and marks
//! that code in a set. See [`CodeArray`] and [`Marks`].

use std::sync::{LazyLock, atomic::AtomicU16};

use gamesweep_games::{
    Player,
    rules::{CodeArray, Marks},
    shapes::OptionList,
};

use super::Moves;

/// An array in which each cell's code is its own place.
static PLACES: LazyLock<Vec<AtomicU16>> =
    LazyLock::new(|| (0..=u16::MAX).map(AtomicU16::new).collect());

impl Moves {
    /// Returns false if looking a position's options up finds other tuples than `options`. It uses the
    /// smallest array that holds them all. It returns true if it cannot tell, as when that array would
    /// have more cells than there are codes.
    pub(super) fn looks_up_rightly(
        &self,
        position: &[u64],
        player: Player,
        options: &OptionList,
    ) -> bool {
        let fields = self.shape.fields().len();
        let Some(compiled) = self.compiled.as_ref().filter(|_| fields > 0) else { return true };
        let mut numbers = options.tuples().to_vec();
        if self.shape.declaration().symmetry.is_some() {
            numbers.chunks_mut(fields).for_each(<[u64]>::sort_unstable);
        }
        let side = |field| numbers.chunks(fields).map(|tuple| tuple[field] + 1).max().unwrap_or(1);
        let sides = Vec::from_iter((0..fields).map(side));
        let volume = sides.iter().copied().fold(1, u64::saturating_mul);
        let Some(cells) = PLACES.get(..volume as usize) else { return true };

        let mut marks = Marks::default();
        let count =
            compiled.look_up(position, player, CodeArray { sides: &sides, cells }, &mut marks);
        let Some(count) = count else { return true };
        let mut expected = Marks::default();
        for tuple in numbers.chunks(fields) {
            let place =
                tuple.iter().zip(&sides).fold(0, |place, (number, side)| place * side + number);
            expected.add(place as u16);
        }
        count == options.count(fields) && marks.bytes() == expected.bytes()
    }
}
