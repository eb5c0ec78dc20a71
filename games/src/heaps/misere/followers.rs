//! The genus of a sum of heaps, from those of all its followers.
//!
//! A genus already tells what `*` and `*2` do to a game. So only the *wild part* of a sum is looked
//! up: its [atoms](super::forms) other than those two. In Grundy's game, say, no heap below 13 has
//! a wild part.

use hashbrown::HashMap;

use super::{
    forms::{Atom, AtomSum, Forms, STAR, STAR_TWO},
    genus::{Genus, Shifted},
    meter::Meter,
};
use crate::{Error, Fault, MAX_DEPTH, Result, heaps::HeapOptions, stack::with_stack, watch};

/// The key of some atoms is the sum of their hashes, so a move changes it by a fixed amount.
type Key = u128;

fn key_of(atom: &Atom) -> Key {
    xxhash_rust::xxh3::xxh3_128(&atom.to_le_bytes())
}

/// The place of a genus among the distinct ones.
type GenusId = u32;

/// A sum, as the key of its wild part and the Nim heaps beside that.
#[derive(Clone, Copy)]
struct KeyedSum {
    key: Key,
    twos: u32,
    has_star: bool,
}

impl KeyedSum {
    fn of(sum: &AtomSum) -> Self {
        let atoms = sum.atoms();
        Self {
            key: wild_part(sum).iter().map(key_of).fold(0, Key::wrapping_add),
            twos: atoms.iter().filter(|&&atom| atom == STAR_TWO).count() as u32,
            has_star: atoms.contains(&STAR),
        }
    }
}

fn wild_part(sum: &AtomSum) -> &[Atom] {
    &sum.atoms()[sum.atoms().partition_point(|&atom| atom <= STAR_TWO)..]
}

/// The genus of each wild part so far. Nearly all the time goes on waiting for this table's memory,
/// so it keeps each key beside its genus, and can fetch many at once.
#[derive(Default)]
struct GenusTable {
    /// It uses linear probing. A key is stored as bytes, since a `u128` would need padding.
    slots: Vec<([u8; 16], GenusId)>,
    count: usize,
}

const EMPTY: GenusId = GenusId::MAX;

impl GenusTable {
    #[inline]
    fn own_slot(&self, key: Key) -> usize {
        ((Key::from(key as u64) * self.slots.len() as Key) >> u64::BITS) as usize
    }

    /// The slot that has a key, or else the empty one where it belongs.
    #[inline]
    fn find(&self, key: Key) -> usize {
        let mut slot = self.own_slot(key);
        while self
            .slots
            .get(slot)
            .is_some_and(|&(other, id)| id != EMPTY && other != key.to_le_bytes())
        {
            slot = if slot + 1 == self.slots.len() { 0 } else { slot + 1 };
        }
        slot
    }

    #[inline]
    fn get(&self, key: Key) -> Option<GenusId> {
        self.slots.get(self.find(key)).map(|slot| slot.1).filter(|&id| id != EMPTY)
    }

    /// Brings the slots of some keys into the processor's cache.
    #[inline]
    fn touch(&self, keys: impl Iterator<Item = Key>) {
        let slots = keys.filter_map(|key| self.slots.get(self.own_slot(key)));
        std::hint::black_box(slots.fold(0, |all, slot| all ^ slot.1));
    }

    fn insert(&mut self, key: Key, id: GenusId) {
        self.count += 1;
        if 3 * self.count > 2 * self.slots.len() {
            let larger = vec![([0; 16], EMPTY); (self.count * 5 / 2).max(256)];
            let old = std::mem::replace(&mut self.slots, larger);
            for entry in old.into_iter().filter(|entry| entry.1 != EMPTY) {
                let slot = self.find(Key::from_le_bytes(entry.0));
                self.slots[slot] = entry;
            }
        }
        let slot = self.find(key);
        self.slots[slot] = (key.to_le_bytes(), id);
    }
}

pub(super) struct Followers {
    forms: Forms,
    /// The options of each atom. Each has, in place of its key, the change that the move makes to a
    /// key.
    moves: Vec<Vec<KeyedSum>>,
    known: GenusTable,
    genera: Vec<Genus>,
    ids: HashMap<Genus, GenusId>,
}

impl Followers {
    pub fn new() -> Self {
        Self {
            forms: Forms::with_star_two(),
            moves: Vec::new(),
            known: GenusTable::default(),
            genera: Vec::new(),
            ids: HashMap::new(),
        }
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        3 * self.forms.bytes + size_of_val(&self.known.slots[..]) + 128 * self.genera.len()
    }

    pub fn genus(
        &mut self,
        heaps: &[usize],
        rules: &dyn HeapOptions,
        meter: &mut Meter,
    ) -> Result<Genus, Fault> {
        let count = heaps.iter().max().map_or(0, |largest| largest.saturating_add(1));
        self.forms.extend_to(count, rules, meter)?;
        for atom in self.moves.len() as Atom..self.forms.atom_count() as Atom {
            let moves = self.forms.options(atom).iter().map(|option| {
                let keyed = KeyedSum::of(option);
                KeyedSum { key: keyed.key.wrapping_sub(key_of(&atom)), ..keyed }
            });
            self.moves.push(moves.collect());
        }
        let sum = self.forms.sum_of(heaps);
        let KeyedSum { key, twos, has_star } = KeyedSum::of(&sum);
        let id = match self.known.get(key) {
            Some(id) => id,
            None => self.work_out(wild_part(&sum), key, 0, meter)?,
        };
        Ok(Shifted { genus: &self.genera[id as usize], twos: twos as usize, has_star }.to_genus())
    }

    /// Finds the genus of a wild part that is not yet known. Its atoms are in ascending order.
    fn work_out(
        &mut self,
        atoms: &[Atom],
        key: Key,
        depth: usize,
        meter: &mut Meter,
    ) -> Result<GenusId> {
        if depth > MAX_DEPTH as usize {
            return Err(Error::TooDeep);
        }
        watch::count_subposition();
        let mut options = Vec::with_capacity(256);
        for (place, &atom) in atoms.iter().enumerate() {
            if atoms[..place].last() == Some(&atom) {
                continue;
            }
            meter.spend(8 * self.moves[atom as usize].len())?;
            self.known
                .touch(self.moves[atom as usize].iter().map(|keyed| key.wrapping_add(keyed.key)));
            for index in 0..self.moves[atom as usize].len() {
                let keyed = self.moves[atom as usize][index];
                let key = key.wrapping_add(keyed.key);
                let id = match self.known.get(key) {
                    Some(id) => id,
                    None => {
                        let left = wild_part(&self.forms.options(atom)[index]);
                        let mut option = [&atoms[..place], left, &atoms[place + 1..]].concat();
                        option.sort_unstable();
                        with_stack(|| self.work_out(&option, key, depth + 1, meter))?
                    }
                };
                options.push((id, keyed.twos, keyed.has_star));
            }
        }
        let options = Vec::from_iter(options.into_iter().map(|(id, twos, has_star)| Shifted {
            genus: &self.genera[id as usize],
            twos: twos as usize,
            has_star,
        }));
        let genus = Genus::of_shifted(&options);
        let id = *self.ids.entry(genus).or_insert_with_key(|genus| {
            self.genera.push(genus.clone());
            self.genera.len() as GenusId - 1
        });
        meter.check_memory(self.bytes())?;
        self.known.insert(key, id);
        Ok(id)
    }
}
