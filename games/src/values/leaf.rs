//! Number + ups + nimber: the values that are stored without their options.

use std::{fmt, ops};

use crate::{Dyadic, Error, Player, Result};

const MAX_UPS: u64 = 1 << 61;
const MAX_NIMBER: u32 = (1 << 31) - 1;

/// `number + ups·↑ + *nimber`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Leaf {
    pub number: Dyadic,
    pub ups: i64,
    pub nimber: u32,
}

impl Leaf {
    pub fn number(number: Dyadic) -> Self {
        Self { number, ups: 0, nimber: 0 }
    }

    pub fn is_number(self) -> bool {
        self.ups == 0 && self.nimber == 0
    }

    pub(crate) fn checked(self) -> Result<Self> {
        self.number.checked()?;
        if self.ups.unsigned_abs() > MAX_UPS || self.nimber > MAX_NIMBER {
            return Err(Error::Overflow);
        }
        Ok(self)
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            number: self.number + other.number,
            ups: self.ups + other.ups,
            nimber: self.nimber ^ other.nimber,
        }
    }

    pub(crate) fn at_most(self, other: Self) -> bool {
        if self.number != other.number {
            return self.number < other.number;
        }
        // ↑ exceeds every nimber but *, and ⇑ exceeds them all.
        match (other.ups - self.ups, self.nimber ^ other.nimber) {
            (0, nimber) => nimber == 0,
            (1, nimber) => nimber != 1,
            (ups, _) => ups > 0,
        }
    }

    /// Lists a player's options in the canonical form.
    pub(crate) fn options(self, player: Player) -> Result<Vec<Self>> {
        let base = Self::number(self.number);
        let star = |nimber| Self { nimber, ..base };
        Ok(match (player.view(self.ups), self.nimber) {
            (0, 0) if self.number.is_integer() && player.view(self.number) <= Dyadic::ZERO => {
                vec![]
            }
            (0, 0) => vec![Self::number(self.number - player.view(self.number.step()))],
            (0, nimber) if nimber > u32::from(u16::MAX) => return Err(Error::TooWide),
            (0, nimber) => (0..nimber).map(star).collect(),
            (1, 1) => vec![base, star(1)],
            (1.., _) => vec![base],
            (_, nimber) => vec![Self { ups: self.ups + player.view(1), ..star(nimber ^ 1) }],
        })
    }

    /// For positive `n`, Right's moves take `n·↑ + *m` down one up at a time, adding a star each
    /// time, while Left's go to 0. Returns the nimber at which that *chain* ends.
    pub(super) fn end_of_chain(self) -> u32 {
        self.nimber ^ (self.ups & 1) as u32
    }

    pub(crate) fn birthday(self) -> u64 {
        let size = self.number.max(-self.number);
        let whole = size.floor().parts().0 as u64;
        let number = if size.is_integer() { whole } else { whole + 1 + u64::from(size.parts().1) };
        // Each up adds a day. A chain that ends at 0 goes through ↑*, which has * as an option.
        let ups = self.ups.unsigned_abs();
        let nimber = if ups > 0 { self.end_of_chain().max(1) } else { self.nimber };
        number + ups + u64::from(nimber)
    }
}

impl ops::Neg for Leaf {
    type Output = Self;
    fn neg(self) -> Self {
        Self { number: -self.number, ups: -self.ups, nimber: self.nimber }
    }
}

impl fmt::Display for Leaf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.number != Dyadic::ZERO || self.is_number() {
            write!(f, "{}", self.number)?;
        }
        let arrow = if self.ups > 0 { '^' } else { 'v' };
        match self.ups.unsigned_abs() {
            0 => {}
            1 => write!(f, "{arrow}")?,
            2 => write!(f, "{arrow}{arrow}")?,
            ups => write!(f, "{arrow}{ups}")?,
        }
        match self.nimber {
            0 => Ok(()),
            1 => f.write_str("*"),
            nimber => write!(f, "*{nimber}"),
        }
    }
}
