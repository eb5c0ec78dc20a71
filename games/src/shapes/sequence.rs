//! Random changes to any sequence, be it of letters or of heaps.

use crate::Dice;

/// The most letters or heaps in a position.
pub(super) const MAX_LENGTH: usize = 1000;

/// Makes one random edit. `similar` gives an item to insert, or to put in place of another. Returns
/// `None` if the sequence is empty, or would become empty or too long.
pub(super) fn edit<T: Copy>(
    items: &[T],
    dice: &mut Dice,
    similar: impl Fn(T, &mut Dice) -> T,
) -> Option<Vec<T>> {
    let mut items = items.to_vec();
    let place = dice.below(items.len());
    let new = similar(*items.get(place)?, dice);
    match dice.below(8) {
        0 | 1 => items.insert(dice.below(items.len() + 1), new),
        2 | 3 => items[place] = new,
        4 => _ = items.remove(place),
        5 => {
            let moved = items.remove(place);
            items.insert(dice.below(items.len() + 1), moved);
        }
        way => {
            // A run of two to four items is reversed or repeated.
            let end = (place + 2 + dice.below(3)).min(items.len());
            if way == 6 {
                items[place..end].reverse();
            } else {
                items = [&items[..end], &items[place..]].concat();
            }
        }
    }
    if_it_fits(items)
}

/// Joins two whole sequences or, half of the time, a random prefix of the first to a random suffix
/// of the second.
pub(super) fn splice<T: Copy>(first: &[T], second: &[T], dice: &mut Dice) -> Option<Vec<T>> {
    if dice.one_in(2) {
        return if_it_fits([first, second].concat());
    }
    let start = &first[..dice.below(first.len() + 1)];
    let end = &second[dice.below(second.len())..];
    if_it_fits([start, end].concat())
}

fn if_it_fits<T>(items: Vec<T>) -> Option<Vec<T>> {
    (1..=MAX_LENGTH).contains(&items.len()).then_some(items)
}
