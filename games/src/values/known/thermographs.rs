//! Millions of values share a few thousand thermographs, so walls are interned and each
//! operation on them is done once.

use hashbrown::HashMap;

use crate::{
    Dyadic, Result,
    values::{cache::Memo, wall::Wall},
};

/// The index of a wall in `Thermographs::walls`.
pub(crate) type WallId = u32;

pub(crate) struct Thermograph {
    pub temperature: Dyadic,
    pub mean: Dyadic,
    pub walls: [WallId; 2],
}

#[derive(Default)]
pub(crate) struct Thermographs {
    walls: Vec<Wall>,
    wall_ids: HashMap<Wall, WallId>,
    minima: HashMap<[WallId; 2], WallId>,
    pub graphs: Vec<Thermograph>,
    by_replies: HashMap<[WallId; 2], u32>,
    /// Holds each game's index in `graphs`, counted from 1 since 0 means unknown.
    pub of_game: Memo<u32>,
}

impl Thermographs {
    pub fn bytes(&self) -> usize {
        2 * size_of_val(&self.walls[..])
            + self.wall_ids.allocation_size()
            + self.minima.allocation_size()
            + size_of_val(&self.graphs[..])
            + self.by_replies.allocation_size()
            + self.of_game.bytes()
    }

    pub fn wall(&self, id: WallId) -> &Wall {
        &self.walls[id as usize]
    }

    fn intern(&mut self, wall: Wall) -> WallId {
        *self.wall_ids.entry(wall).or_insert_with_key(|wall| {
            self.walls.push(wall.clone());
            self.walls.len() as WallId - 1
        })
    }

    #[inline]
    pub fn min(&mut self, a: WallId, b: WallId) -> WallId {
        if a == b {
            return a;
        }
        let key = [a.min(b), a.max(b)];
        if let Some(&least) = self.minima.get(&key) {
            return least;
        }
        let least = self.intern(self.wall(a).min(self.wall(b)));
        self.minima.insert(key, least);
        least
    }

    /// Stores a thermograph, and returns its index counted from 1.
    pub fn add(&mut self, temperature: Dyadic, walls: [Wall; 2]) -> u32 {
        let mean = walls[0].at(temperature.max(Dyadic::ZERO));
        let walls = walls.map(|wall| self.intern(wall));
        self.graphs.push(Thermograph { temperature, mean, walls });
        self.graphs.len() as u32
    }

    /// Returns the index of the thermograph that [`Wall::meet`] makes of these walls.
    pub fn meet(&mut self, replies: [WallId; 2]) -> Result<u32> {
        if let Some(&graph) = self.by_replies.get(&replies) {
            return Ok(graph);
        }
        let (temperature, walls) = Wall::meet(replies.map(|id| self.wall(id)))?;
        let graph = self.add(temperature, walls);
        self.by_replies.insert(replies, graph);
        Ok(graph)
    }
}
