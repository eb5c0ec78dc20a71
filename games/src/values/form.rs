//! The bytes of the `form` column, in which values are stored and sent between processes.
//!
//! After the version byte, `1`, come the distinct subpositions, children first, depth first with
//! each side in id order; the last is the value. All integers are LEB128, signed ones zigzagged.
//!
//! - number + ups + nimber: `0`, numerator, exponent of the denominator, ups, nimber;
//! - any other: the numbers of left and right options, then how many entries back each one is.

use smallvec::SmallVec;

use crate::{Arena, Dyadic, Error, Game, Leaf, Options, Player, Result};

const VERSION: u8 = 1;

impl Arena {
    /// Appends the form of `game` to `out`.
    pub fn write_form(&mut self, game: Game, out: &mut Vec<u8>) -> Result<()> {
        self.id(game)?;
        self.known.encoder.written_before = self.known.encoder.written;
        out.push(VERSION);
        self.write_entry(game, out)
    }

    fn write_entry(&mut self, game: Game, out: &mut Vec<u8>) -> Result<()> {
        if let Some(leaf) = self.as_leaf(game) {
            let (numerator, exponent) = leaf.number.parts();
            out.push(0);
            write_wide_varint(out, zigzag(numerator));
            out.push(exponent as u8);
            write_wide_varint(out, zigzag(leaf.ups.into()));
            write(out, leaf.nimber.into());
        } else {
            let span = self.whole_span(game);
            for index in span.clone() {
                let option = self.known.pool_by_id[index];
                if self.entry(option) <= self.known.encoder.written_before {
                    self.descend(|arena| arena.write_entry(option, out))?;
                }
            }
            for count in self.nodes[game.index()].counts {
                write(out, count.into());
            }
            for &option in &self.known.pool_by_id[span] {
                write(out, self.known.encoder.written + 1 - self.entry(option));
            }
        }
        let encoder = &mut self.known.encoder;
        encoder.written += 1;
        encoder.entries.set(game, encoder.written);
        Ok(())
    }

    /// Returns the number of the latest entry that was written for `game`, or 0 if there is none.
    #[inline]
    fn entry(&self, game: Game) -> u64 {
        self.known.encoder.entries.get(game).unwrap_or(0)
    }

    /// Reads a form that [`Arena::write_form`] wrote, trusting that it is canonical.
    pub fn read_form(&mut self, form: &[u8]) -> Result<Game> {
        let mut options = Options::new();
        let last = self.read_entries(form, &mut options, Self::intern)?;
        self.value_of_entry(last, &mut options, Self::intern)
    }

    /// Reads a form that may not be canonical, simplifying each entry.
    pub fn read_foreign_form(&mut self, form: &[u8]) -> Result<Game> {
        let mut options = Options::new();
        let last = self.read_entries(form, &mut options, Self::find_or_simplify)?;
        self.value_of_entry(last, &mut options, Self::find_or_simplify)
    }

    /// Tells whether `player` likes a form that may not be canonical at least as much as `other`.
    /// The form's options are added to the arena, but the form itself is not simplified.
    pub fn foreign_form_favours(
        &mut self,
        player: Player,
        form: &[u8],
        other: Game,
    ) -> Result<bool> {
        let mut options = Options::new();
        match self.read_entries(form, &mut options, Self::find_or_simplify)? {
            Entry::Leaf(leaf) => self.favours(player, leaf, other),
            Entry::Sides { left } => {
                self.sides_favour(options.split_at(left).into(), player, other)
            }
        }
    }

    fn find_or_simplify(&mut self, left: &mut [Game], right: &mut [Game]) -> Result<Game> {
        match self.interned(left, right) {
            Some(game) => Ok(game),
            None => self.game(left, right),
        }
    }

    /// Reads every entry, makes values of all but the last, and returns the last.
    #[inline]
    fn read_entries(
        &mut self,
        form: &[u8],
        options: &mut Options,
        make: impl MakeValue,
    ) -> Result<Entry> {
        let mut rest = form.strip_prefix(&[VERSION]).ok_or(Error::BadForm)?;
        let mut earlier = SmallVec::<[Game; 64]>::new();
        loop {
            let entry = self.read_entry(&mut rest, &earlier, options)?;
            if rest.is_empty() {
                return Ok(entry);
            }
            earlier.push(self.value_of_entry(entry, options, make)?);
        }
    }

    #[inline(always)]
    fn read_entry(
        &mut self,
        rest: &mut &[u8],
        earlier: &[Game],
        options: &mut Options,
    ) -> Result<Entry> {
        let left = read::<u16>(rest)?;
        if left == 0 {
            let number = Dyadic::new(unzigzag(read(rest)?), read(rest)?)?;
            let ups = unzigzag(read::<u64>(rest)?.into()) as i64;
            return self.leaf(Leaf { number, ups, nimber: read(rest)? }).map(Entry::Leaf);
        }
        let right = read::<u16>(rest)?;
        if right == 0 {
            return Err(Error::BadForm);
        }
        options.clear();
        for _ in 0..u32::from(left) + u32::from(right) {
            let index = earlier.len().checked_sub(read(rest)?);
            options.push(*index.and_then(|index| earlier.get(index)).ok_or(Error::BadForm)?);
        }
        Ok(Entry::Sides { left: left.into() })
    }

    #[inline(always)]
    fn value_of_entry(
        &mut self,
        entry: Entry,
        options: &mut Options,
        make: impl MakeValue,
    ) -> Result<Game> {
        match entry {
            Entry::Leaf(leaf) => Ok(leaf),
            Entry::Sides { left } => {
                let (left, right) = options.split_at_mut(left);
                make(self, left, right)
            }
        }
    }
}

/// An entry that has just been read.
enum Entry {
    Leaf(Game),
    /// The entry's options are in the reader's list, and the first `left` of them are Left's.
    Sides {
        left: usize,
    },
}

/// A function that makes a value from Left's and Right's options.
trait MakeValue: Fn(&mut Arena, &mut [Game], &mut [Game]) -> Result<Game> + Copy {}

impl<F: Fn(&mut Arena, &mut [Game], &mut [Game]) -> Result<Game> + Copy> MakeValue for F {}

fn zigzag(n: i128) -> u128 {
    ((n << 1) ^ (n >> 127)) as u128
}

fn unzigzag(n: u128) -> i128 {
    (n >> 1) as i128 ^ -((n & 1) as i128)
}

#[inline]
fn write(out: &mut Vec<u8>, n: u64) {
    if n < 0x80 { out.push(n as u8) } else { write_wide_varint(out, n.into()) }
}

fn write_wide_varint(out: &mut Vec<u8>, mut n: u128) {
    while n >= 0x80 {
        out.push(n as u8 | 0x80);
        n >>= 7;
    }
    out.push(n as u8);
}

#[inline]
fn read<T: TryFrom<u128> + From<u8>>(rest: &mut &[u8]) -> Result<T> {
    if let [byte @ ..0x80, tail @ ..] = *rest {
        *rest = tail;
        return Ok(T::from(*byte));
    }
    let mut n = 0;
    for shift in (0..126).step_by(7) {
        let &byte = rest.split_off_first().ok_or(Error::BadForm)?;
        n |= u128::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return T::try_from(n).map_err(|_| Error::BadForm);
        }
    }
    Err(Error::BadForm)
}
