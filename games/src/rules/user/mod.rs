//! Rules that a user wrote, in Rust or in a script.

mod check_time;
mod ruleset;
mod sample;
mod tabulate;

use std::rc::Rc;

use hashbrown::HashSet;
use xxhash_rust::xxh3::xxh3_128;

pub(super) use self::check_time::as_a_check;
use self::check_time::ensure_time_to_check;
pub(crate) use self::{check_time::CheckTime, sample::Sample};
pub use self::{check_time::is_checking, ruleset::Ruleset};
use super::{
    Moves, Parts, RecordHints, SolverHints,
    hints::{score_by_mobility, score_by_size},
};
use crate::{
    Dice, Player,
    shapes::{All, AnyCensus, Bounds, EachSize, Enumerate, Key, Mutate, Mutated, Shape, key_of},
    watch::unless_stopped,
};

/// A search for records looks for its first positions among the sizes up to this.
const LARGEST_START: u32 = 64;

/// A [`Ruleset`] as the engine needs it. It is its own shape, since it reads its own positions.
pub(crate) struct UserRules<R: Ruleset> {
    rules: R,
    extras: Extras<R>,
    sample: Rc<Sample>,
}

/// What scripts do beyond [`Ruleset`]. The default serves rules in Rust.
pub struct Extras<R: Ruleset> {
    /// Appends a player's options, and those that leave a list of parts, in one call.
    pub all_options: AllOptions<R, R::Position>,
    /// Looks for a mistake that only scripts can make. That may leave this copy of the rules unfit
    /// for any other use.
    pub own_mistake: fn(&R, &R::Position) -> Option<String>,
    /// Whether `components` and `normalize` are known to change nothing.
    pub keeps_positions_whole: bool,
}

type AllOptions<R, P> = fn(&R, &P, Player, &mut Vec<P>, &mut Vec<Vec<P>>) -> Result<(), String>;

impl<R: Ruleset> Default for Extras<R> {
    fn default() -> Self {
        Self {
            all_options: |rules, position, player, whole, split| {
                rules.options(position, player, whole)?;
                rules.split_options(position, player, split)
            },
            own_mistake: |_, _| None,
            keeps_positions_whole: false,
        }
    }
}

impl<R: Ruleset> UserRules<R> {
    /// The positions that the rules are asked about go to `sample`.
    pub fn new(rules: R, extras: Extras<R>, sample: Rc<Sample>) -> Self {
        Self { rules, extras, sample }
    }

    /// Offers a position to the sample, before the rules are asked about it. During a check it
    /// samples nothing, and fails if the check's time is up.
    #[inline]
    fn before_call(&self, position: &R::Position) -> Result<(), String> {
        if is_checking() {
            return ensure_time_to_check().map_err(|error| error.to_string());
        }
        self.sample.note_played(|| self.rules.write(position));
        Ok(())
    }
}

impl<R: Ruleset> Shape for UserRules<R> {
    type Position = Parts<R::Position>;

    fn parse(&self, text: &str) -> Result<Self::Position, String> {
        let position = unless_stopped(|| self.rules.parse(text))?;
        if !is_checking() {
            self.sample.note_given(text);
        }
        Ok(Parts::One(position))
    }

    fn write(&self, position: &Self::Position) -> String {
        position.write(|part| self.rules.write(part))
    }

    fn size(&self, position: &Self::Position) -> Result<u32, String> {
        let add =
            |sum: u32, part| Ok(sum.saturating_add(unless_stopped(|| self.rules.size(part))?));
        position.all().iter().try_fold(0, add)
    }

    fn allocated_bytes(&self, position: &Self::Position) -> usize {
        let is_inline = matches!(position, Parts::One(_)) && !std::mem::needs_drop::<R::Position>();
        if is_inline { 0 } else { 32 + self.write(position).len() }
    }

    /// This hashes the text, because a user's `Hash` may leave things out.
    fn key(&self, position: &Self::Position) -> Key {
        match position {
            Parts::One(position) => xxh3_128(self.rules.write(position).as_bytes()),
            Parts::Sum(parts) => {
                key_of(&Vec::from_iter(parts.iter().map(|it| self.rules.write(it))))
            }
        }
    }
}

impl<R: Ruleset> Enumerate for UserRules<R> {
    fn census(&self, _: &All) -> Result<AnyCensus<Self::Position>, String> {
        Err("for these rules `all` is `{ size = N }`".to_owned())
    }

    fn list(&self, sizes: Bounds, each: &mut EachSize<Self::Position>) -> Result<(), String> {
        let mut seen = HashSet::new();
        for size in 1..=sizes.greatest() {
            let mut positions = unless_stopped(|| self.rules.positions(size))?;
            positions.retain(|position| seen.insert(position.clone()));
            let positions = Vec::from_iter(positions.into_iter().map(Parts::One));
            if size >= sizes.least() && each(size, &positions).is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl<R: Ruleset> Mutate for UserRules<R> {
    /// Rules that cannot list their positions start from the empty text, if they can read that.
    fn smallest(&self) -> Result<Vec<Self::Position>, String> {
        for size in 1..=LARGEST_START {
            let positions = match unless_stopped(|| self.rules.positions(size)) {
                Ok(positions) => positions,
                Err(cause) => return self.parse("").map(|empty| vec![empty]).or(Err(cause)),
            };
            if !positions.is_empty() {
                return Ok(positions.into_iter().map(Parts::One).collect());
            }
        }
        Ok(Vec::new())
    }

    fn change(&self, position: &Self::Position, dice: &mut Dice) -> Mutated<Self::Position> {
        let Parts::One(position) = position else { return Ok(None) };
        let mut neighbours = Vec::new();
        self.sample.note_use_of_neighbours();
        unless_stopped(|| self.rules.neighbours(position, &mut neighbours))?;
        // Every process must pick the same one, even if the rules walked a hash table.
        neighbours.sort_by_cached_key(|neighbour| self.rules.write(neighbour));
        Ok(dice.pick(&neighbours).cloned().map(Parts::One))
    }

    /// A [`Ruleset`] cannot join positions, so this makes one more change instead.
    fn join(
        &self,
        first: &Self::Position,
        _: &Self::Position,
        dice: &mut Dice,
    ) -> Mutated<Self::Position> {
        self.change(first, dice)
    }
}

impl<R: Ruleset> Moves for UserRules<R> {
    type Position = Parts<R::Position>;
    type Shape = Self;

    fn shape(&self) -> &Self {
        self
    }

    fn options(
        &self,
        position: &Self::Position,
        player: Player,
        out: &mut Vec<Self::Position>,
    ) -> Result<(), String> {
        for (place, part) in position.all().iter().enumerate() {
            self.before_call(part)?;
            let mut whole = Vec::new();
            let mut split = Vec::new();
            let all_options = self.extras.all_options;
            unless_stopped(|| all_options(&self.rules, part, player, &mut whole, &mut split))?;
            let options =
                whole.into_iter().map(Parts::One).chain(split.into_iter().map(Parts::from));
            out.extend(options.map(|option| position.after(place, option)));
        }
        Ok(())
    }

    fn is_impartial(&self) -> bool {
        self.rules.is_impartial()
    }

    fn summands(&self, position: &Self::Position, out: &mut Vec<Self::Position>) {
        out.extend(position.all().iter().cloned().map(Parts::One));
    }

    fn components(
        &self,
        position: &Self::Position,
        out: &mut Vec<Self::Position>,
    ) -> Result<(), String> {
        let mut components = Vec::new();
        for part in position.all() {
            self.before_call(part)?;
            unless_stopped(|| self.rules.components(part, &mut components))?;
            out.extend(components.drain(..).map(Parts::One));
        }
        Ok(())
    }

    fn normalize(&self, position: Self::Position) -> Result<Self::Position, String> {
        match position {
            Parts::One(position) => {
                self.before_call(&position)?;
                unless_stopped(|| self.rules.normalize(position)).map(Parts::One)
            }
            sum => Ok(sum),
        }
    }

    fn own_mistake(&self, position: &Self::Position) -> Option<String> {
        position.all().iter().find_map(|part| (self.extras.own_mistake)(&self.rules, part))
    }
}

impl<R: Ruleset> SolverHints for UserRules<R> {
    const MAY_BE_IMPARTIAL: bool = true;
    const MAY_CYCLE: bool = true;

    fn move_order_score(&self, part: &Self::Position, size_hint: u32) -> Result<[i32; 2], String> {
        if self.is_impartial() {
            return Ok(score_by_size(size_hint));
        }
        let mut moves = [0; 2];
        let mut options = Vec::new();
        for player in Player::BOTH {
            self.options(part, player, &mut options)?;
            moves[player as usize] = options.drain(..).len().min(1 << 16) as i32;
        }
        Ok(score_by_mobility(moves, size_hint))
    }
}

impl<R: Ruleset> RecordHints for UserRules<R> {
    fn representative(&self, position: Self::Position) -> Result<Self::Position, String> {
        let normalized = self.normalize(position.clone())?;
        Ok(if self.size(&normalized)? == self.size(&position)? { normalized } else { position })
    }

    /// All that is known of the rules is that each call of a script takes microseconds.
    fn difficulty(&self, position: &Self::Position) -> Result<u32, String> {
        Ok(5 + (self.size(position)? / 3).min(6))
    }
}
