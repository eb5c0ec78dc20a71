//! Each heap as a sum of *atoms*: the heaps that are not known to equal anything simpler.
//!
//! The equalities hold in misère play beside any impartial game. They come from `* + * = 0` and from
//! Conway's simplification theorem: a game equals `T` if it has all the options of `T`, and each of
//! its other options has a move to `T`. If `T` is 0, the game must also be an N-position.

use smallvec::SmallVec;

use super::meter::Meter;
use crate::{Fault, Result, heaps::HeapOptions};

/// The number of an atom. Its options are sums of atoms with lower numbers.
pub(super) type Atom = u32;

/// Whatever the rules, the first atom is `*` and the second is `*2`, if there are that many.
pub(super) const STAR: Atom = 0;
pub(super) const STAR_TWO: Atom = 1;

/// Some atoms in ascending order, with [`STAR`] at most once.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct AtomSum(SmallVec<[Atom; 4]>);

impl AtomSum {
    pub fn of(atom: Atom) -> Self {
        Self(SmallVec::from_slice(&[atom]))
    }

    pub fn atoms(&self) -> &[Atom] {
        &self.0
    }

    pub fn plus(mut self, atoms: &[Atom]) -> Self {
        for &atom in atoms {
            if atom == STAR && self.0.first() == Some(&STAR) {
                self.0.remove(0);
            } else {
                self.0.insert(self.0.partition_point(|&other| other < atom), atom);
            }
        }
        self
    }

    pub fn without(&self, place: usize) -> Self {
        let mut rest = self.clone();
        rest.0.remove(place);
        rest
    }
}

/// The atoms of one game, and the *form* of each heap: the sum of atoms that it equals.
#[derive(Default)]
pub(super) struct Forms {
    /// The options of each atom, in ascending order.
    options: Vec<Vec<AtomSum>>,
    /// The sum that each heap equals.
    heaps: Vec<AtomSum>,
    pub bytes: usize,
}

impl Forms {
    /// Starts with `*` and `*2` as atoms, whether or not any heap equals them.
    pub fn with_star_two() -> Self {
        let zero = AtomSum::default();
        Self { options: vec![vec![zero.clone()], vec![zero, AtomSum::of(STAR)]], ..Self::default() }
    }

    pub fn atom_count(&self) -> usize {
        self.options.len()
    }

    pub fn options(&self, atom: Atom) -> &[AtomSum] {
        &self.options[atom as usize]
    }

    /// The sum that some heaps equal. The forms must reach all of them.
    pub fn sum_of(&self, heaps: &[usize]) -> AtomSum {
        heaps.iter().fold(AtomSum::default(), |sum, &heap| sum.plus(self.heaps[heap].atoms()))
    }

    /// Finds the forms of the first `heaps` heaps.
    pub fn extend_to(
        &mut self,
        heaps: usize,
        rules: &dyn HeapOptions,
        meter: &mut Meter,
    ) -> Result<(), Fault> {
        for heap in self.heaps.len()..heaps {
            meter.check_memory(
                self.bytes + rules.most_options(heap).saturating_mul(size_of::<AtomSum>()),
            )?;
            let mut options = Vec::new();
            rules.each_option(heap, &mut |parts| options.push(self.sum_of(parts)))?;
            meter.spend(16 * (options.len() + self.atom_count() + 1))?;
            options.sort_unstable();
            options.dedup();
            let form = self.simpler_sum(&options, meter)?.unwrap_or_else(|| {
                self.bytes += size_of_val(&options[..]);
                options.shrink_to_fit();
                self.options.push(options);
                AtomSum::of(self.options.len() as Atom - 1)
            });
            self.bytes += size_of::<AtomSum>();
            self.heaps.push(form);
        }
        Ok(())
    }

    /// Looks for a sum that equals the game with these options, among those that often do.
    fn simpler_sum(&self, options: &[AtomSum], meter: &mut Meter) -> Result<Option<AtomSum>> {
        let zero = AtomSum::default();
        // A move to `*` wins, since `*` is a P-position.
        let is_won = options.is_empty() || options.contains(&AtomSum::of(STAR));
        let atoms = 0..self.atom_count() as Atom;
        let with_nim_heap = atoms
            .clone()
            .take(2)
            .flat_map(|nim| options.iter().map(move |option| option.clone().plus(&[nim])));
        for sum in [zero.clone()].into_iter().chain(atoms.map(AtomSum::of)).chain(with_nim_heap) {
            if (sum != zero || is_won) && self.simplifies_to(options, &sum, meter)? {
                return Ok(Some(sum));
            }
        }
        Ok(None)
    }

    /// Whether a game with these options equals `sum` by Conway's theorem, apart from its rule for
    /// 0.
    fn simplifies_to(&self, options: &[AtomSum], sum: &AtomSum, meter: &mut Meter) -> Result<bool> {
        if options.binary_search(sum).is_ok() {
            return Ok(false);
        }
        let mut shared = Vec::new();
        for option in self.options_of(sum) {
            meter.spend(16)?;
            let Ok(place) = options.binary_search(&option) else { return Ok(false) };
            shared.push(place);
        }
        shared.sort_unstable();
        for (place, other) in options.iter().enumerate() {
            if shared.binary_search(&place).is_err() {
                meter.spend(4 * options.len())?;
                if !self.options_of(other).any(|next| next == *sum) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn options_of(&self, sum: &AtomSum) -> impl Iterator<Item = AtomSum> {
        sum.atoms().iter().enumerate().rev().flat_map(move |(place, &atom)| {
            let options = self.options(atom).iter().rev();
            options.map(move |option| sum.without(place).plus(option.atoms()))
        })
    }
}
