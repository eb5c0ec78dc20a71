//! The parts of a census.
//!
//! A census is cut into *slices*, such as the boards of one size, with the smaller positions first.
//! It is solved once for each *setting* of a script's parameters. Usually each slice is a part
//! under each setting, but if there are very many settings, a part is the whole census under some
//! of them.
//!
//! If threads share a memo, each unit stores what that knows of its own positions, as a *piece*. A
//! part then waits for the smaller ones, and reads their pieces. So rows that depend on each other
//! are computed once, however many workers share them or however often the run is resumed.

use std::sync::Arc;

use anyhow::Result;
use bytesize::ByteSize;
use gamesweep_games::{
    Error, Fault,
    shapes::{All, Share, Tile},
    solve::{AnyRules, Piece, Slice},
};
use gamesweep_schemas::{Class, Fingerprint, Size};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_128;

use super::{Positions, Question, rows::ShareOfSlice};
use crate::{
    execution::{Estimate, Unit, units_for},
    inputs::all,
    rows::{Consumer, Needs, Part, Producer, read_piece},
};

/// A slice of fewer positions stores no pieces, since it is quicker to compute again than to wait
/// for.
const LEAST_WORTH_STORING: u64 = 1000;
/// Later slices wait for one that stores pieces. So that threads do not idle meanwhile, it is cut
/// into this many units, if each then has this many positions.
const ENOUGH_UNITS: u64 = 8;
const SHORT_UNIT: u64 = 500;
/// A part reads the pieces of at most this many others.
const MOST_FOLLOWED: usize = 512;
/// A census is cut into slices if it has at most this many settings.
const MOST_SLICED_SETTINGS: usize = 16;
/// So is one of at least [`LARGE_CENSUS`] positions, with up to this many settings.
const MOST_SLICED_SETTINGS_IF_LARGE: usize = 256;
const LARGE_CENSUS: u64 = 1 << 20;
/// Otherwise the settings are grouped into at most this many parts.
const MOST_GROUPS: usize = 256;
/// The least size of those groups, if they are not made by the first parameter.
const LEAST_GROUP_SIZE: usize = 16;
/// If tuples do not fit in memory, the error advises this many bytes for each, and this many more.
const ADVISED_BYTES_A_TUPLE: u64 = 5;
const ADVISED_SPARE_BYTES: u64 = 64 << 20;
/// Loading a script with new parameters takes about this many microseconds.
const COST_OF_LOADING: u64 = 3000;

/// A census of one ruleset, which is to be cut into parts.
pub(super) struct Census<Q> {
    pub solver: Arc<Positions<Q>>,
    /// All its positions as one slice.
    pub whole: Slice,
    pub slices: Vec<Slice>,
    /// The range of each field, if positions are tuples.
    pub ranges: Option<Tile>,
    /// The values of the script's parameters in each setting. Other rules have one empty setting.
    pub settings: Vec<Vec<i64>>,
    /// Whether threads share a memo of it.
    pub has_memo: bool,
    /// It tells the census from any other, whatever their bounds.
    pub lineage: Fingerprint,
}

/// The slices of a census of tuples, which are diagonals of tiles. `growth` has the ranges that the
/// census has grown through, and the slices of each leave out the one before.
pub(super) fn diagonals(rules: &AnyRules, growth: &[Tile]) -> Result<Vec<Slice>, Fault> {
    let mut slices = Vec::new();
    for (place, ranges) in growth.iter().enumerate() {
        for tiles in ranges.diagonals(growth[..place].last()) {
            slices.push(rules.whole(All::Tuples(tiles))?);
        }
    }
    Ok(slices)
}

impl<Q: Question> Census<Q> {
    pub fn parts(self) -> Vec<Part> {
        let is_large = self.whole.count().positions >= LARGE_CENSUS;
        let most = if is_large { MOST_SLICED_SETTINGS_IF_LARGE } else { MOST_SLICED_SETTINGS };
        let census = Arc::new(self);
        if census.settings.len() > most {
            return Self::parts_by_settings(&census);
        }
        let mut parts = Vec::new();
        for values in &census.settings {
            // The slices so far that store pieces, each with its index among the parts.
            let mut storing = Vec::<(usize, Arc<OneSlice<Q>>)>::new();
            for slice in &census.slices {
                let followed = &storing[storing.len().saturating_sub(MOST_FOLLOWED)..];
                let bounds = if values.is_empty() {
                    json!(slice.name())
                } else {
                    json!((values, slice.name()))
                };
                let one = Arc::new(OneSlice {
                    census: Arc::clone(&census),
                    slice: slice.clone(),
                    values: values.clone(),
                    name: Fingerprint::of(format!("{} {bounds}", census.lineage)),
                    stores_pieces: census.has_memo
                        && (census.ranges.is_some()
                            || slice.count().positions >= LEAST_WORTH_STORING),
                    followed: followed.iter().map(|(_, it)| (it.slice.clone(), it.name)).collect(),
                });
                let mut part = Part::new(Arc::clone(&one)).within(bounds, all::file_rank(slice));
                part.follows = followed.iter().map(|(place, _)| *place).collect();
                if one.stores_pieces {
                    storing.push((parts.len(), one));
                }
                parts.push(part);
            }
        }
        parts
    }

    /// Makes a part for each value of the first parameter, so that raising its bound adds parts. If
    /// that gives too many, or one for each setting, the settings are cut into equal groups
    /// instead.
    fn parts_by_settings(census: &Arc<Self>) -> Vec<Part> {
        let mut groups = Vec::from_iter(census.settings.chunk_by(|a, b| a[0] == b[0]));
        if groups.len() > MOST_GROUPS || groups.len() == census.settings.len() {
            let in_a_part = census.settings.len().div_ceil(MOST_GROUPS).max(LEAST_GROUP_SIZE);
            groups = census.settings.chunks(in_a_part.next_power_of_two()).collect();
        }
        let part = |settings: &[Vec<i64>]| {
            let bounds = (Fingerprint::of(json!(settings).to_string()), census.whole.name());
            Part::new(ManySettings { census: Arc::clone(census), settings: settings.to_vec() })
                .within(bounds, 0)
        };
        groups.into_iter().map(part).collect()
    }

    /// Opens the rules under one setting, with room in the memo for any tuples.
    fn open(&self, unit: &mut Unit, values: &[i64]) -> Result<AnyRules> {
        let rules = unit.library.open_with(&self.solver.rules, values)?;
        let Some(ranges) = &self.ranges else { return Ok(rules) };
        match rules.reserve(unit.arena, self.solver.question.asked(), ranges) {
            Err(fault) if fault.engine_error() == Some(Error::OutOfMemory) => {
                let sides = ranges.corner().into_iter().map(|greatest| greatest + 1);
                let bytes = sides.fold(ADVISED_BYTES_A_TUPLE, u64::saturating_mul);
                let wanted = ByteSize(bytes.saturating_add(ADVISED_SPARE_BYTES));
                Err(Class::Resources.error(format!(
                    "this table does not fit in memory: give --memory {wanted} or more"
                )))
            }
            reserved => Ok(reserved.map(|()| rules)?),
        }
    }
}

/// One slice under one setting.
struct OneSlice<Q> {
    census: Arc<Census<Q>>,
    slice: Slice,
    values: Vec<i64>,
    /// It tells the slice from any other, of any census or setting.
    name: Fingerprint,
    stores_pieces: bool,
    /// The slices of its inputs, with their names.
    followed: Vec<(Slice, Fingerprint)>,
}

fn name_of_piece(slice: Fingerprint, unit: u64) -> u128 {
    xxh3_128(format!("{slice} {unit}").as_bytes())
}

impl<Q: Question> OneSlice<Q> {
    /// Puts in the memo those pieces of the smaller slices that this process does not have yet.
    fn import(&self, unit: &mut Unit, rules: &AnyRules) -> Result<()> {
        let asked = self.census.solver.question.asked();
        for (input, (slice, name)) in self.followed.iter().enumerate() {
            let parts = unit.inputs.sizes[input].units;
            for index in 0..parts {
                rules.import_once(asked, name_of_piece(*name, index), || {
                    let piece = read_piece(unit.inputs, input, index)?;
                    match rules.import(unit.arena, asked, slice, Share { index, parts }, &piece) {
                        // Whatever does not fit is computed again when it is needed.
                        Err(fault) if fault.engine_error() == Some(Error::OutOfMemory) => Ok(()),
                        imported => anyhow::Ok(imported?),
                    }
                })?;
            }
        }
        Ok(())
    }
}

impl<Q: Question> Producer for Arc<OneSlice<Q>> {
    fn units(&self, _: &[Size], _: &Needs) -> u64 {
        let usual = all::units_of(&self.slice);
        if !self.stores_pieces || self.slice.tiles().is_some() {
            return usual;
        }
        usual.max((self.slice.count().positions / SHORT_UNIT).min(ENOUGH_UNITS))
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        all::rows_of(&self.slice)
    }

    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Consumer) -> Result<()> {
        let rules = &self.census.open(unit, &self.values)?;
        self.import(unit, rules)?;
        let share = Share { index: unit.index, parts: unit.division.units };
        let positions = ShareOfSlice {
            solver: &*self.census.solver,
            rules,
            values: &self.values,
            slice: &self.slice,
            share,
        };
        let mut piece = self.stores_pieces.then(Piece::default);
        positions.produce(unit, needs, rows, piece.as_mut())?;
        let Some(piece) = piece else { return Ok(()) };
        rows.note_piece(piece.into_bytes());
        // This process has the piece already.
        let asked = self.census.solver.question.asked();
        rules.import_once(asked, name_of_piece(self.name, unit.index), || Ok(()))
    }
}

/// The whole census under each of some settings.
struct ManySettings<Q> {
    census: Arc<Census<Q>>,
    settings: Vec<Vec<i64>>,
}

impl<Q: Question> Producer for ManySettings<Q> {
    fn units(&self, _: &[Size], _: &Needs) -> u64 {
        let count = self.census.whole.count();
        let cost = count.positions.saturating_mul(count.cost).saturating_add(COST_OF_LOADING);
        // The units are counted for all the census's settings, and this part takes its proportion.
        let all_settings = self.census.settings.len() as u64;
        let all_units = units_for(all_settings, (all::MICROSECONDS_A_UNIT / cost).max(1));
        let settings = self.settings.len() as u64;
        (all_units * settings).div_ceil(all_settings).min(settings)
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        let one = all::rows_of(&self.census.whole);
        Estimate { rows: one.rows.saturating_mul(self.settings.len() as u64), ..one }
    }

    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Consumer) -> Result<()> {
        for place in unit.share(self.settings.len() as u64) {
            let values = &self.settings[place as usize];
            let rules = &self.census.open(unit, values)?;
            let positions = ShareOfSlice {
                solver: &*self.census.solver,
                rules,
                values,
                slice: &self.census.whole,
                share: Share::WHOLE,
            };
            positions.produce(unit, needs, rows, None)?;
        }
        Ok(())
    }
}
