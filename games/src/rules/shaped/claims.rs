//! Whether what a script claims is true of a position: `impartial`, `symmetry`, `regions`, and that
//! a graph's vertex numbers do not matter.
//!
//! Each claim says that two positions have the same moves. So it is checked by listing both sets of
//! options, with no values. If it holds at every position, it keeps every line of play.

use std::ops::ControlFlow;

use hashbrown::HashSet;

use super::{
    ShapedRules,
    lines_of_play::{LinesOfPlay, with_gain},
};
use crate::{
    Dice, Player,
    shapes::{Bounds, Enumerate, Key, OptionList, Packed, ShapeKind},
    suggest::excerpt,
    watch,
};

/// A message shows this many characters of a position.
const CHARACTERS_SHOWN: usize = 200;
/// About this many small positions are tried, to learn whether a script writes a move in two ways.
const SMALL_POSITIONS: usize = 200;
/// They have at most this degree, which is the measure of size in `Layout::small_positions`.
const SMALL_DEGREES: u32 = 30;
/// The move to blame for endless play is looked for among this many of the line's last positions.
const LAST_POSITIONS: usize = 64;

/// What the checks of one copy of a script have learnt.
#[derive(Default)]
pub(super) struct Claims {
    lines_of_play: LinesOfPlay,
    /// Whether the script has been seen to write the same move in two ways, as when it trims only
    /// one end of a row that may be reversed.
    writes_moves_differently: bool,
    has_tried_small_positions: bool,
    /// How many positions have been checked. It seeds the random choices of the next check.
    checks: u64,
}

/// A sum of positions, and whose moves in it are meant.
#[derive(Clone, Copy)]
struct Side<'a> {
    parts: &'a [Packed],
    player: Player,
}

/// One move in a [`Side`].
struct Move {
    /// The index of the part that it is made in.
    part: usize,
    /// Its index among that part's options.
    index: usize,
    /// The whole sum after the move.
    option: Vec<Packed>,
    gain: i64,
}

fn name_of(player: Player) -> &'static str {
    ["Left", "Right"][player as usize]
}

impl ShapedRules {
    /// The first mistake that is found at a position, with that position.
    pub(super) fn mistake_at(&self, position: &[u64]) -> Option<(Packed, String)> {
        let message =
            self.script.moves.own_mistake(position).or_else(|| self.false_claim(position));
        Some((Packed::from_slice(position), message?))
    }

    /// Checks a random option of a position, if the script declares `regions`. The solver splits
    /// each option at once and never lists its moves, so it may not be checked otherwise.
    pub(super) fn mistake_in_an_option(&self, position: &[u64]) -> Option<(Packed, String)> {
        self.script.shape.declaration().regions.as_ref()?;
        let dice = &mut Dice::new(&[self.claims.borrow().checks]);
        let player = *dice.pick(&Player::BOTH)?;
        let moves = self.moves_in(Side { parts: &[Packed::from_slice(position)], player })?;
        let part = dice.pick(&moves)?.option.first()?;
        Some((part.clone(), self.false_claim(part)?))
    }

    /// Describes the first claim that is false at a position, if there is one.
    fn false_claim(&self, position: &[u64]) -> Option<String> {
        let layout = &self.script.shape.layout;
        let declaration = self.script.shape.declaration();
        let whole = [Packed::from_slice(position)];
        let sides = Player::BOTH.map(|player| Side { parts: &whole, player });
        if self.script.is_impartial
            && let Some(difference) = self.difference(sides[0], sides[1])
        {
            return Some(format!("{difference}: {} is wrong", self.claim("impartial")));
        }
        let sides = &sides[..if self.script.is_impartial { 1 } else { 2 }];
        let compare = |parts: &[Packed]| {
            if parts == whole {
                return None;
            }
            sides.iter().find_map(|&side| self.difference(side, Side { parts, ..side }))
        };

        self.claims.borrow_mut().checks += 1;
        let dice = &mut Dice::new(&[self.claims.borrow().checks]);
        let images = layout.images(position, dice);
        if let Some(difference) = images.into_iter().find_map(|image| compare(&[image])) {
            return Some(match declaration.shape {
                ShapeKind::Graph | ShapeKind::Digraph => format!(
                    "{difference}, which is the same graph: the rules must not depend on how the \
                     vertices are numbered"
                ),
                _ => format!("{difference}: {} is wrong", self.claim("symmetry")),
            });
        }
        let mut regions = Vec::new();
        layout.each_region(position, &mut |region| regions.push(Packed::from_slice(region)));
        let difference = compare(&regions)?;
        Some(format!("{difference}: {} is wrong", self.claim("regions")))
    }

    /// A claim, as a message names it.
    fn claim(&self, name: &str) -> String {
        match self.script.moves.line_of(name) {
            Some(line) => format!("`{name}` on line {line}"),
            None => format!("`{name}`"),
        }
    }

    /// Lists every move, or returns `None` if the script fails. That is not reported as a mistake,
    /// since a check may ask about positions that no run meets.
    fn moves_in(&self, Side { parts, player }: Side) -> Option<Vec<Move>> {
        let mut moves = Vec::new();
        let listed = &mut OptionList::default();
        for (part, position) in parts.iter().enumerate() {
            self.script.moves.list(position, player, listed).ok()?;
            for index in 0..listed.count(self.fields()) {
                let mut option = [&parts[..part], &parts[part + 1..]].concat();
                option.extend(listed.option(index, self.fields()).map(Packed::from_slice));
                moves.push(Move { part, index, option, gain: listed.gain(index) });
            }
        }
        Some(moves)
    }

    /// A hash of some positions' regions, which no symmetry changes.
    fn key_of_sum<'a>(&self, parts: impl IntoIterator<Item = &'a [u64]>) -> Key {
        let layout = &self.script.shape.layout;
        let mut sum: Key = 0;
        for part in parts {
            layout
                .each_region(part, &mut |region| sum = sum.wrapping_add(layout.class_key(region)));
        }
        sum
    }

    /// The sorted keys of all the options.
    fn option_keys(&self, Side { parts, player }: Side) -> Option<Vec<Key>> {
        let mut keys = Vec::new();
        let listed = &mut OptionList::default();
        for (place, part) in parts.iter().enumerate() {
            let others = parts[..place].iter().chain(&parts[place + 1..]);
            let rest = self.key_of_sum(others.map(|other| &other[..]));
            self.script.moves.list(part, player, listed).ok()?;
            for index in 0..listed.count(self.fields()) {
                let key = rest.wrapping_add(self.key_of_sum(listed.option(index, self.fields())));
                keys.push(with_gain(key, listed.gain(index)));
            }
        }
        keys.sort_unstable();
        keys.dedup();
        Some(keys)
    }

    /// Describes a move that one side has and the other lacks, if there is one.
    fn difference(&self, first: Side, second: Side) -> Option<String> {
        if self.option_keys(first)? == self.option_keys(second)? {
            return None;
        }
        let sides = [first, second];
        let moves = [self.moves_in(first)?, self.moves_in(second)?];
        // Options that look different may still be the same game, so they are played out.
        let signatures_of = |moves: &[Move]| {
            let options = moves.iter().map(|it| &it.option[..]);
            self.claims.borrow_mut().lines_of_play.signatures(self, options)
        };
        let signatures = signatures_of(&moves[0]).zip(signatures_of(&moves[1]));
        let mut keys: [Vec<Key>; 2] = match signatures {
            Some(signatures) => signatures.into(),
            // They could not be played out. Options that look different then count as different,
            // unless the script writes one move in two ways, or the computation has been stopped.
            None if self.writes_moves_differently() || watch::check().is_err() => return None,
            None => moves.each_ref().map(|moves| {
                let key = |it: &Move| self.key_of_sum(it.option.iter().map(|part| &part[..]));
                Vec::from_iter(moves.iter().map(key))
            }),
        };
        for (keys, moves) in keys.iter_mut().zip(&moves) {
            for (key, made) in keys.iter_mut().zip(moves) {
                *key = with_gain(*key, made.gain);
            }
        }
        for (own, other) in [(0, 1), (1, 0)] {
            let others = HashSet::<&Key>::from_iter(&keys[other]);
            if let Some(place) = keys[own].iter().position(|key| !others.contains(key)) {
                let made = self.describe_move(sides[own], &moves[own][place]);
                let player = name_of(sides[other].player);
                let lacking = self.quoted(sides[other].parts);
                return Some(format!("{made}, but {player} has no move like that in {lacking}"));
            }
        }
        self.claims.borrow_mut().writes_moves_differently = true;
        None
    }

    /// Whether the script is known to write the same move in two ways. The first call tries to find
    /// out from small positions and their options, since those can be played out.
    fn writes_moves_differently(&self) -> bool {
        if !std::mem::replace(&mut self.claims.borrow_mut().has_tried_small_positions, true) {
            let mut tried = 0;
            let _ = self.shaped.list(Bounds::up_to(SMALL_DEGREES), &mut |_, positions| {
                for position in positions.iter().take(SMALL_POSITIONS) {
                    let side = Side { parts: position.all(), player: Player::Left };
                    let options =
                        self.moves_in(side).into_iter().flatten().flat_map(|it| it.option);
                    for part in options.chain(position.all().iter().cloned()) {
                        // This is called only to have it set `writes_moves_differently`.
                        self.false_claim(&part);
                    }
                }
                tried += positions.len();
                if tried < SMALL_POSITIONS {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            });
        }
        self.claims.borrow().writes_moves_differently
    }

    fn quoted(&self, parts: &[Packed]) -> String {
        let quoted = |part: &Packed| {
            format!("\"{}\"", excerpt(&self.script.shape.write(part), CHARACTERS_SHOWN))
        };
        match parts {
            [] => "the empty sum".to_owned(),
            _ => Vec::from_iter(parts.iter().map(quoted)).join(" + "),
        }
    }

    /// Says who makes a move, from where to where, and on which line.
    fn describe_move(&self, Side { parts, player }: Side, made: &Move) -> String {
        let places = self.script.moves.places(&parts[made.part], player).unwrap_or_default();
        let place = places.get(made.index).map_or(String::new(), |place| format!("{place}: "));
        let name = name_of(player);
        let gain =
            if made.gain == 0 { String::new() } else { format!(" with points({})", made.gain) };
        format!(
            "{place}the player \"{}\" ({name}) can move from {} to {}{gain}",
            name.to_lowercase(),
            self.quoted(parts),
            self.quoted(&made.option)
        )
    }

    /// Describes the move to blame for a line of play that does not end. It prefers a move that
    /// leaves a region no smaller than its position, and then one that leads back into the line.
    pub(super) fn endless_move(&self, line: &[&Packed]) -> Option<String> {
        let line = &line[line.len().saturating_sub(LAST_POSITIONS)..];
        // A false claim can close a circle that the game does not have.
        if let Some((position, message)) = line.iter().find_map(|part| self.mistake_at(part)) {
            self.report(&position, &message);
            return Some(message);
        }
        let layout = &self.script.shape.layout;
        let classes = HashSet::<Key>::from_iter(line.iter().map(|part| layout.class_key(part)));
        let mut blamed: Option<((bool, bool), Side, Move)> = None;
        for &position in line {
            for player in Player::BOTH {
                let side = Side { parts: std::slice::from_ref(position), player };
                for made in self.moves_in(side)? {
                    let mut is_in_line = false;
                    let mut is_no_smaller = false;
                    for part in &made.option {
                        layout.each_region(part, &mut |region| {
                            is_in_line |= classes.contains(&layout.class_key(region));
                            is_no_smaller |=
                                self.amount_of_play(region) >= self.amount_of_play(position);
                        });
                    }
                    let rank = (is_no_smaller, is_in_line);
                    if blamed.as_ref().is_none_or(|(best, ..)| rank > *best) {
                        blamed = Some((rank, side, made));
                    }
                }
            }
        }
        blamed.map(|(_, side, made)| self.describe_move(side, &made))
    }
}
