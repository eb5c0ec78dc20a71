//! Rules that a user wrote, in Rust or in a script.

use std::rc::Rc;

use hashbrown::HashSet;
use xxhash_rust::xxh3::xxh3_128;

use super::{
    check_time::{ensure_time_to_check, is_checking},
    hints::{by_mobility, effort, fingerprint},
    ruleset::{EachSize, Ruleset, Sweepable},
    sample::Sample,
};
use crate::{Player, shapes::all::Bounds, watch::unless_stopped};

/// Makes any ruleset sweepable, through its `positions`.
pub struct UserRules<R: Ruleset> {
    pub(super) rules: R,
    extras: Extras<R>,
    pub(super) sample: Rc<Sample>,
}

/// What scripts do beyond [`Ruleset`]. The default serves rules in Rust.
pub struct Extras<R: Ruleset> {
    /// Appends a player's options, and those that leave a list of parts, in one call.
    pub all_options: AllOptions<R, R::Position>,
    /// See [`Sweepable::own_mistake`].
    pub own_mistake: fn(&R, &R::Position) -> Option<String>,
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
        }
    }
}

impl<R: Ruleset> UserRules<R> {
    /// The positions that the rules are asked about go to `sample`.
    pub fn new(rules: R, extras: Extras<R>, sample: Rc<Sample>) -> Self {
        Self { rules, extras, sample }
    }

    /// Comes before each question about a position: samples it or, during a check, minds the time.
    #[inline]
    fn meet(&self, position: &R::Position) -> Result<(), String> {
        if is_checking() {
            return ensure_time_to_check().map_err(|error| error.to_string());
        }
        self.sample.note_played(|| self.rules.write(position));
        Ok(())
    }
}

/// A position of a user's rules, or what a move that splits one leaves.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Parts<P> {
    One(P),
    Sum(Box<[P]>),
}

impl<P> Parts<P> {
    fn all(&self) -> &[P] {
        match self {
            Self::One(position) => std::slice::from_ref(position),
            Self::Sum(parts) => parts,
        }
    }
}

impl<P> From<Vec<P>> for Parts<P> {
    fn from(parts: Vec<P>) -> Self {
        match <[P; 1]>::try_from(parts) {
            Ok([position]) => Self::One(position),
            Err(parts) => Self::Sum(parts.into()),
        }
    }
}

impl<R: Ruleset> Ruleset for UserRules<R> {
    type Position = Parts<R::Position>;

    fn parse(&self, text: &str) -> Result<Self::Position, String> {
        let position = unless_stopped(|| self.rules.parse(text))?;
        if !is_checking() {
            self.sample.note_given(text);
        }
        Ok(Parts::One(position))
    }

    fn write(&self, position: &Self::Position) -> String {
        match position {
            Parts::One(position) => self.rules.write(position),
            Parts::Sum(parts) => {
                Vec::from_iter(parts.iter().map(|it| self.rules.write(it))).join(" + ")
            }
        }
    }

    fn size(&self, position: &Self::Position) -> Result<u32, String> {
        let add =
            |sum: u32, part| Ok(sum.saturating_add(unless_stopped(|| self.rules.size(part))?));
        position.all().iter().try_fold(0, add)
    }

    fn options(
        &self,
        position: &Self::Position,
        player: Player,
        out: &mut Vec<Self::Position>,
    ) -> Result<(), String> {
        let parts = position.all();
        for (place, part) in parts.iter().enumerate() {
            self.meet(part)?;
            let mut whole = Vec::new();
            let mut split = Vec::new();
            let all_options = self.extras.all_options;
            unless_stopped(|| all_options(&self.rules, part, player, &mut whole, &mut split))?;
            let options =
                whole.into_iter().map(Parts::One).chain(split.into_iter().map(Parts::from));
            out.extend(options.map(|option| match position {
                Parts::One(_) => option,
                Parts::Sum(_) => {
                    [&parts[..place], option.all(), &parts[place + 1..]].concat().into()
                }
            }));
        }
        Ok(())
    }

    fn is_impartial(&self) -> bool {
        self.rules.is_impartial()
    }

    fn components(
        &self,
        position: &Self::Position,
        out: &mut Vec<Self::Position>,
    ) -> Result<(), String> {
        let mut components = Vec::new();
        for part in position.all() {
            self.meet(part)?;
            unless_stopped(|| self.rules.components(part, &mut components))?;
            out.extend(components.drain(..).map(Parts::One));
        }
        Ok(())
    }

    fn normalize(&self, position: Self::Position) -> Result<Self::Position, String> {
        match position {
            Parts::One(position) => {
                self.meet(&position)?;
                unless_stopped(|| self.rules.normalize(position)).map(Parts::One)
            }
            sum => Ok(sum),
        }
    }
}

impl<R: Ruleset> Sweepable for UserRules<R> {
    const MAY_CYCLE: bool = true;
    const OTHER_ALL: &'static str = "for these rules `all` is `{ size = N }`";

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

    fn own_mistake(&self, position: &Self::Position) -> Option<String> {
        position.all().iter().find_map(|part| (self.extras.own_mistake)(&self.rules, part))
    }

    fn heap_bytes(&self, position: &Self::Position) -> usize {
        let is_inline = matches!(position, Parts::One(_)) && !std::mem::needs_drop::<R::Position>();
        if is_inline { 0 } else { 32 + self.write(position).len() }
    }

    fn summands(&self, position: &Self::Position, out: &mut Vec<Self::Position>) {
        out.extend(position.all().iter().cloned().map(Parts::One));
    }

    fn promise(&self, part: &Self::Position, bulk: u32) -> Result<[i32; 2], String> {
        if self.is_impartial() {
            return Ok([-effort(bulk); 2]);
        }
        let (mut moves, mut options) = ([0; 2], Vec::new());
        for player in Player::BOTH {
            self.options(part, player, &mut options)?;
            moves[player as usize] = options.drain(..).len().min(1 << 16) as i32;
        }
        Ok(by_mobility(moves, bulk))
    }

    /// A user's `Hash` may leave things out, but the text may not.
    fn fingerprint(&self, position: &Self::Position) -> u128 {
        match position {
            Parts::One(position) => xxh3_128(self.rules.write(position).as_bytes()),
            Parts::Sum(parts) => {
                fingerprint(&Vec::from_iter(parts.iter().map(|it| self.rules.write(it))))
            }
        }
    }
}
