//! Ids: the same 128 bits for equal games in every process, run and release.
//!
//! An id is the XXH3-128 hash (seed 0) of these bytes, all integers little-endian:
//!
//! - number + ups + nimber: `0`, numerator (16 bytes), exponent of the denominator (4), ups (8),
//!   nimber (8);
//! - any other value: `1`, the number of left options (4), then the ids (16 each) of the left
//!   options in ascending order, then those of the right options.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_128;

use crate::{Arena, Game, Player, Result};

/// A structural hash of a canonical form.
pub type Id = u128;

impl Arena {
    #[inline]
    pub fn id(&mut self, game: Game) -> Result<Id> {
        match self.known.ids.get(game) {
            Some(id) => Ok(id),
            None => self.descend(|arena| arena.hash_structure(game)),
        }
    }

    fn hash_structure(&mut self, game: Game) -> Result<Id> {
        let mut bytes = SmallVec::<[u8; 192]>::new();
        if let Some(leaf) = self.as_leaf(game) {
            let (numerator, exponent) = leaf.number.parts();
            bytes.push(0);
            bytes.extend_from_slice(&numerator.to_le_bytes());
            bytes.extend_from_slice(&exponent.to_le_bytes());
            bytes.extend_from_slice(&leaf.ups.to_le_bytes());
            bytes.extend_from_slice(&u64::from(leaf.nimber).to_le_bytes());
        } else {
            bytes.push(1);
            bytes.extend_from_slice(&u32::from(self.nodes[game.index()].counts[0]).to_le_bytes());
            for player in Player::BOTH {
                let span = self.span(game, player)?;
                let options = self.options_with_ids(game, player)?;
                if self.known.pool_by_id.len() < span.end {
                    self.known.pool_by_id.resize(span.end + 1024, Game::ZERO);
                }
                for (index, (id, option)) in span.zip(options) {
                    bytes.extend_from_slice(&id.to_le_bytes());
                    self.known.pool_by_id[index] = option;
                }
            }
        }
        Ok(self.known.ids.set(game, xxh3_128(&bytes)))
    }

    /// Returns a player's canonical options with their ids, sorted by id.
    pub fn options_with_ids(
        &mut self,
        game: Game,
        player: Player,
    ) -> Result<SmallVec<[(Id, Game); 6]>> {
        let mut options = SmallVec::<[(Id, Game); 6]>::new();
        for index in self.span(game, player)? {
            let option = self.pool[index];
            options.push((self.id(option)?, option));
        }
        options.sort_unstable_by_key(|&(id, _)| id);
        Ok(options)
    }
}
