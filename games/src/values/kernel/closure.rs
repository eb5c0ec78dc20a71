//! Some games with all their subpositions, as flat arrays.

use hashbrown::HashMap;

use crate::{Arena, Error, Game, Leaf, Options, Player, Result};

/// A leaf born later than this stays whole, so that `1000000000000` costs nothing.
const LATEST_EXPANDED: u64 = 128;

/// Subpositions numbered children first. It belongs to no arena, so threads can share it.
#[derive(Default)]
pub struct Closure {
    /// The left options of subposition `i` are `options[starts[2i]..starts[2i + 1]]`, and its
    /// right options follow.
    pub(super) starts: Vec<u32>,
    pub(super) options: Vec<u32>,
    /// The leaves that stay whole, by ascending place.
    pub(super) opaque: Vec<(u32, Leaf)>,
    /// The places of the games themselves.
    pub(super) roots: Vec<u32>,
}

impl Closure {
    pub fn new(arena: &mut Arena, games: &[Game]) -> Result<Self> {
        let mut closure = Self { starts: vec![0], ..Self::default() };
        let mut places = HashMap::new();
        for &game in games {
            let place = closure.add(arena, game, &mut places)?;
            closure.roots.push(place);
        }
        Ok(closure)
    }

    fn add(
        &mut self,
        arena: &mut Arena,
        game: Game,
        places: &mut HashMap<Game, u32>,
    ) -> Result<u32> {
        if let Some(&place) = places.get(&game) {
            return Ok(place);
        }
        let sides = match arena.as_leaf(game).filter(|leaf| leaf.birthday() > LATEST_EXPANDED) {
            Some(leaf) => {
                self.opaque.push((self.len() as u32, leaf));
                [Options::new(), Options::new()]
            }
            None => arena.map_options(game, |arena, _, g| self.add(arena, g, places).map(Game))?,
        };
        let place = self.len() as u32;
        for side in sides {
            self.options.extend(side.iter().map(|place| place.0));
            self.starts.push(u32::try_from(self.options.len()).map_err(|_| Error::OutOfMemory)?);
        }
        places.insert(game, place);
        Ok(place)
    }

    pub fn bytes(&self) -> usize {
        4 * (self.starts.len() + self.options.len() + self.roots.len())
    }

    /// What the kernel takes to hold these as its contexts: 256 lanes for two players, twice.
    pub fn column_bytes(&self) -> usize {
        128 * self.len()
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len() / 2
    }

    #[inline]
    pub(super) fn options(&self, place: usize, player: Player) -> &[u32] {
        let side = 2 * place + player as usize;
        &self.options[self.starts[side] as usize..self.starts[side + 1] as usize]
    }

    pub(super) fn is_opaque(&self, place: u32) -> bool {
        self.opaque.binary_search_by_key(&place, |&(place, _)| place).is_ok()
    }

    /// The subpositions that are options of others, in levels that depend only on earlier ones.
    pub(super) fn inner_levels(&self) -> Vec<Vec<u32>> {
        let mut inner = vec![false; self.len()];
        self.options.iter().for_each(|&option| inner[option as usize] = true);
        let mut heights = vec![0; self.len()];
        let mut levels: Vec<Vec<u32>> = Vec::new();
        for place in (0..self.len()).filter(|&place| inner[place]) {
            let options = Player::BOTH.iter().flat_map(|&player| self.options(place, player));
            let height = options.map(|&option| heights[option as usize] + 1).max().unwrap_or(0);
            heights[place] = height;
            levels.resize(levels.len().max(height + 1), Vec::new());
            levels[height].push(place as u32);
        }
        levels
    }

    /// Every subposition as a value of `arena`.
    pub(super) fn values(&self, arena: &mut Arena) -> Result<Vec<Game>> {
        let mut values = Vec::with_capacity(self.len());
        let mut opaque = self.opaque.iter().peekable();
        for place in 0..self.len() {
            let [mut left, mut right] = Player::BOTH.map(|player| -> Options {
                self.options(place, player).iter().map(|&option| values[option as usize]).collect()
            });
            values.push(match opaque.next_if(|next| next.0 as usize == place) {
                Some(&(_, leaf)) => arena.leaf(leaf)?,
                None => arena.canonical(&mut left, &mut right)?,
            });
        }
        Ok(values)
    }
}
