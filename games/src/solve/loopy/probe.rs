//! A short look for a cycle. A search may prove who wins a loopy game without ever meeting one, and
//! its winning moves could then lead round in a circle.

use hashbrown::HashSet;

use crate::{
    Player,
    shapes::Key,
    solve::{
        Context, Convention, Fallible,
        erased::{AnyPosition, ErasedPosition},
    },
    watch::blame,
};

/// One look lists about this many options at most.
const MOST_OPTIONS: usize = 1 << 12;
const SHORT_PART_BYTES: usize = 2 * size_of::<Key>();

/// The parts of all of a part's options, for both players.
fn parts_after(part: &AnyPosition, convention: Convention) -> Fallible<Vec<AnyPosition>> {
    let mut parts = Vec::new();
    let players = if part.about().is_impartial { 1 } else { 2 };
    for &player in &Player::BOTH[..players] {
        for option in part.options(player)? {
            parts.extend(option.split(convention)?);
        }
    }
    Ok(parts)
}

/// Follows every line of play, depth first, and says whether one comes back to where it has been.
fn search(
    context: &mut Context,
    starts: Vec<AnyPosition>,
    convention: Convention,
) -> Fallible<bool> {
    // Each step of the line has its part's key, and the parts after it that are still to be tried.
    let mut line = vec![(None, starts)];
    let mut in_line = HashSet::new();
    let mut options = 0;
    while let Some((key, untried)) = line.last_mut() {
        let Some(part) = untried.pop() else {
            if let Some(key) = *key {
                in_line.remove(&key);
                if context.arena.charge(SHORT_PART_BYTES).is_ok() {
                    context.own.fates.short.insert(key);
                }
            }
            line.pop();
            continue;
        };
        let key = part.key().wrapping_add(convention as Key);
        if context.own.fates.short.contains(&key) {
            continue;
        }
        if options > MOST_OPTIONS {
            break;
        }
        in_line.insert(key);
        let after = parts_after(&part, convention)?;
        if after.iter().any(|it| in_line.contains(&it.key().wrapping_add(convention as Key))) {
            part.about().has_cycle.set(true);
            return Ok(true);
        }
        options += 1 + after.len();
        line.push((Some(key), after));
    }
    Ok(false)
}

/// Whether a cycle is soon found in play from some parts. Rules may fail on a position that no
/// search would ask them about, and then none is found.
pub(super) fn finds_cycle(
    context: &mut Context,
    parts: Vec<AnyPosition>,
    convention: Convention,
) -> Fallible<bool> {
    match search(context, parts, convention).map_err(blame) {
        Err(fault) if fault.is_of_the_input() => Ok(false),
        found => found,
    }
}

/// Whether a position's rules have shown a cycle. For a script with a shape, the first call looks
/// for one from its smallest positions.
pub(in crate::solve) fn has_shown_a_cycle(
    context: &mut Context,
    position: &dyn ErasedPosition,
    convention: Convention,
) -> Fallible<bool> {
    let about = position.about();
    if about.script.is_some() && !about.has_been_probed.replace(true) {
        let mut parts = Vec::new();
        for small in position.small_positions().iter().rev() {
            parts.extend(small.split(convention).unwrap_or_default());
        }
        finds_cycle(context, parts, convention)?;
    }
    Ok(about.has_cycle.get())
}
