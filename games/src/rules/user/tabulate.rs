//! [`Tabulate`] for a user's rules with no shape. A position's address is the hash of its text.

use super::{Ruleset, UserRules};
use crate::{
    Player,
    rules::{Addresses, Moves, Parts, Tabulate},
    shapes::Shape,
    watch,
};

/// A guess at the memory that one option takes, in bytes.
const OPTION_BYTES: usize = 128;

pub(crate) struct Listed<P> {
    options: Vec<Parts<P>>,
    /// The parts of all the options, one after another.
    parts: Vec<Parts<P>>,
    /// Where each option ends in `parts`.
    ends: Vec<usize>,
}

impl<P> Default for Listed<P> {
    fn default() -> Self {
        Self { options: Vec::new(), parts: Vec::new(), ends: Vec::new() }
    }
}

impl<R: Ruleset> Tabulate for UserRules<R> {
    type Listed = Listed<R::Position>;

    fn split(
        &self,
        position: &Self::Position,
        keeps_lines: bool,
        out: &mut Vec<Self::Position>,
    ) -> Result<(), String> {
        if keeps_lines || self.extras.keeps_positions_whole {
            self.summands(position, out);
            return Ok(());
        }
        let first = out.len();
        self.components(position, out)?;
        for part in &mut out[first..] {
            *part = self.normalize(part.clone())?;
        }
        Ok(())
    }

    fn address(&self, part: &Self::Position, out: &mut Addresses) {
        out.add_key(self.key(part));
    }

    fn list(
        &self,
        part: &Self::Position,
        player: Player,
        out: &mut Self::Listed,
    ) -> Result<usize, String> {
        // Rules in Rust may take any time over a move.
        watch::check().map_err(|error| error.to_string())?;
        out.options.clear();
        self.options(part, player, &mut out.options)?;
        Ok(out.options.len())
    }

    fn addresses(
        &self,
        listed: &mut Self::Listed,
        keeps_lines: bool,
        out: &mut Addresses,
    ) -> Result<(), String> {
        listed.parts.clear();
        listed.ends.clear();
        for option in &listed.options {
            let first = listed.parts.len();
            self.split(option, keeps_lines, &mut listed.parts)?;
            listed.parts[first..].iter().for_each(|part| self.address(part, out));
            listed.ends.push(listed.parts.len());
            out.end_option();
        }
        Ok(())
    }

    fn parts_of(&self, listed: &Self::Listed, option: usize, out: &mut Vec<Self::Position>) {
        let first = option.checked_sub(1).map_or(0, |before| listed.ends[before]);
        out.extend_from_slice(&listed.parts[first..listed.ends[option]]);
    }

    fn option(&self, listed: &Self::Listed, option: usize) -> Self::Position {
        listed.options[option].clone()
    }

    /// A shorter text is likely to be a smaller position. Asking the rules would cost more.
    fn weight(&self, listed: &Self::Listed, option: usize) -> u64 {
        self.write(&listed.options[option]).len() as u64
    }

    fn bytes(&self, listed: &Self::Listed) -> usize {
        listed.options.len() * OPTION_BYTES
    }
}
