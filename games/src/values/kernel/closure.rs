//! A set of games with all their subpositions, laid out in flat arrays for the kernel.

use hashbrown::HashMap;

use crate::{Arena, Error, Game, Leaf, Options, Player, Result};

/// A leaf born later than this is not expanded into subpositions, so `1000000000000` is cheap.
const LATEST_EXPANDED: u64 = 128;

/// Each subposition is numbered after its options. It holds no handles, so threads can share it.
#[derive(Default)]
pub struct Closure {
    /// The left options of subposition `i` are `options[starts[2i]..starts[2i + 1]]`, and its
    /// right options follow.
    pub(super) starts: Vec<u32>,
    pub(super) options: Vec<u32>,
    /// Lists the leaves that are not expanded, by ascending index.
    pub(super) unexpanded: Vec<(u32, Leaf)>,
    /// Holds the indices of the games themselves.
    pub(super) roots: Vec<u32>,
}

impl Closure {
    pub fn new(arena: &mut Arena, games: &[Game]) -> Result<Self> {
        let mut closure = Self { starts: vec![0], ..Self::default() };
        let mut indices = HashMap::new();
        for &game in games {
            let index = closure.add(arena, game, &mut indices)?;
            closure.roots.push(index);
        }
        Ok(closure)
    }

    fn add(
        &mut self,
        arena: &mut Arena,
        game: Game,
        indices: &mut HashMap<Game, u32>,
    ) -> Result<u32> {
        if let Some(&index) = indices.get(&game) {
            return Ok(index);
        }
        let sides = match arena.as_leaf(game).filter(|leaf| leaf.birthday() > LATEST_EXPANDED) {
            Some(leaf) => {
                self.unexpanded.push((self.len() as u32, leaf));
                [Options::new(), Options::new()]
            }
            // `map_options` collects handles, so each index is wrapped as one and unwrapped below.
            None => arena.map_options(game, |arena, _, g| self.add(arena, g, indices).map(Game))?,
        };
        let index = self.len() as u32;
        for side in sides {
            self.options.extend(side.iter().map(|index| index.0));
            self.starts.push(u32::try_from(self.options.len()).map_err(|_| Error::OutOfMemory)?);
        }
        indices.insert(game, index);
        Ok(index)
    }

    pub fn bytes(&self) -> usize {
        4 * (self.starts.len() + self.options.len() + self.roots.len())
    }

    /// Returns the bytes that the kernel needs for these contexts: for each subposition and player,
    /// 256 bits in a column and as many in rows.
    pub fn column_bytes(&self) -> usize {
        128 * self.len()
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len() / 2
    }

    #[inline]
    pub(super) fn options(&self, index: usize, player: Player) -> &[u32] {
        let side = 2 * index + player as usize;
        &self.options[self.starts[side] as usize..self.starts[side + 1] as usize]
    }

    pub(super) fn is_unexpanded(&self, index: u32) -> bool {
        self.unexpanded.binary_search_by_key(&index, |&(index, _)| index).is_ok()
    }

    /// Groups the subpositions that are options of others into levels, such that each has all its
    /// options in earlier levels.
    pub(super) fn inner_levels(&self) -> Vec<Vec<u32>> {
        let mut inner = vec![false; self.len()];
        self.options.iter().for_each(|&option| inner[option as usize] = true);
        let mut heights = vec![0; self.len()];
        let mut levels: Vec<Vec<u32>> = Vec::new();
        for index in (0..self.len()).filter(|&index| inner[index]) {
            let options = Player::BOTH.iter().flat_map(|&player| self.options(index, player));
            let height = options.map(|&option| heights[option as usize] + 1).max().unwrap_or(0);
            heights[index] = height;
            levels.resize(levels.len().max(height + 1), Vec::new());
            levels[height].push(index as u32);
        }
        levels
    }

    /// Makes every subposition a value of `arena`.
    pub(super) fn values(&self, arena: &mut Arena) -> Result<Vec<Game>> {
        let mut values = Vec::with_capacity(self.len());
        let mut unexpanded = self.unexpanded.iter().peekable();
        for index in 0..self.len() {
            let [mut left, mut right] = Player::BOTH.map(|player| -> Options {
                self.options(index, player).iter().map(|&option| values[option as usize]).collect()
            });
            values.push(match unexpanded.next_if(|next| next.0 as usize == index) {
                Some(&(_, leaf)) => arena.leaf(leaf)?,
                None => arena.canonical(&mut left, &mut right)?,
            });
        }
        Ok(values)
    }
}
