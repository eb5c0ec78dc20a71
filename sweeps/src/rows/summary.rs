//! `count_by` and `top`: each unit sums up its rows as records, and a shuffle joins those.
//!
//! A record's key is a hash of its group. Its bytes are a tag and then cells: for a count, the
//! group's, followed by the reason if its rows are unsolved; and for one of the greatest rows, that
//! row's. Its number is the count, or the row's *rank*: its cell in the column `by`, as an integer
//! that sorts the same way.

use std::{
    cmp::{Ordering, Reverse},
    collections::{BTreeMap, BinaryHeap},
};

use anyhow::Result;
use gamesweep_games::{Arena, Error, Fault};
use gamesweep_schemas::{Column, EachBatch, Ranking, Size, records::Raw};
use xxhash_rust::xxh3::xxh3_128;

use super::output::Top;
use crate::{
    execution::{Combine, Estimate, Extent, Flush, SHORT_RUN, Sorter, Stage, Unit},
    graph::{Shuffle, small_buckets},
    table::{Batcher, Cell, Heading, Row, Slot, UNSOLVED},
};

pub(super) type EachRecord<'a> = dyn FnMut(Raw) -> Result<()> + 'a;

/// About the bytes that one group of [`Leaders`] takes, and that each of its rows takes beside
/// its cells.
const GROUP_BYTES: usize = 200;
const LEADER_BYTES: usize = 64;

/// The tags of the two sorts of record.
const COUNTED: u8 = b'c';
const GREATEST: u8 = b't';

/// The greatest rows of one group so far, in a heap with the worst on top. A tie goes to the row
/// with the lesser encoding, which starts with the first column: the id, if the rows are values.
#[derive(Default)]
struct Leaders(BinaryHeap<(Reverse<i64>, Vec<u8>)>);

impl Leaders {
    /// The worst row, if there are `n` already.
    fn last_place(&self, n: usize) -> Option<&(Reverse<i64>, Vec<u8>)> {
        self.0.peek().filter(|_| self.0.len() >= n)
    }

    fn offer(&mut self, n: usize, rank: i64, row: &[u8]) {
        if self.last_place(n).is_none_or(|(worst, other)| (Reverse(rank), row) < (*worst, other)) {
            self.0.push((Reverse(rank), row.to_vec()));
            if self.0.len() > n {
                self.0.pop();
            }
        }
    }
}

struct TopSlots {
    by: Slot,
    per: Vec<Slot>,
    n: usize,
    columns: Vec<Slot>,
}

/// One unit's summary.
pub(super) struct Summary {
    count_by: Option<Vec<Slot>>,
    top: Option<TopSlots>,
    sorter: Sorter,
    leaders: BTreeMap<u128, Leaders>,
    /// About how much the leaders take, and how much they may before they are given out.
    leader_bytes: usize,
    most_leader_bytes: usize,
    /// Buffers for encoding the current row's group, and the row itself.
    group: Vec<u8>,
    row: Vec<u8>,
}

/// The key of a row's group. A game goes by its id, since its text may be NULL.
#[inline]
fn group_key(
    tag: u8,
    slots: &[Slot],
    arena: &mut Arena,
    row: Row,
    reason: Option<&str>,
    bytes: &mut Vec<u8>,
) -> Result<u128, Fault> {
    bytes.clear();
    bytes.push(tag);
    for &slot in slots {
        if slot.holds_games() {
            let id = slot.game(arena, row)?.map(|game| arena.id(game)).transpose()?;
            id.map_or(Cell::Null, Cell::Id).encode(bytes);
        } else {
            let mut cell = Cell::Null;
            slot.fill(arena, row, &mut cell)?;
            cell.encode(bytes);
        }
    }
    if let Some(reason) = reason {
        bytes.extend_from_slice(reason.as_bytes());
    }
    Ok(xxh3_128(bytes))
}

impl Summary {
    pub fn new(
        heading: &Heading,
        count_by: Option<&[String]>,
        top: Option<&Top>,
        flush: Flush,
    ) -> Result<Self> {
        let top = match top {
            Some(Top { by, per, n, columns }) => {
                let by = heading.slots(std::slice::from_ref(by))?[0];
                Some(TopSlots {
                    by,
                    per: heading.slots(per)?,
                    n: *n,
                    columns: heading.slots(columns)?,
                })
            }
            None => None,
        };
        Ok(Self {
            count_by: count_by.map(|names| heading.slots(names)).transpose()?,
            top,
            sorter: Sorter::flushing(Combine::Add, flush),
            leaders: BTreeMap::new(),
            leader_bytes: 0,
            most_leader_bytes: match flush {
                Flush::Early => SHORT_RUN,
                Flush::Late => usize::MAX,
            },
            group: Vec::new(),
            row: Vec::new(),
        })
    }

    /// Adds a row, or changes nothing if that fails. A row that is unsolved for some `reason` is
    /// counted apart, and is not ranked.
    #[inline]
    pub fn push(
        &mut self,
        arena: &mut Arena,
        row: Row,
        weight: u64,
        reason: Option<&'static str>,
    ) -> Result<(), Fault> {
        let contender = if reason.is_none() { self.contender(arena, row)? } else { None };
        if let Some(slots) = &self.count_by {
            let key = group_key(COUNTED, slots, arena, row, reason, &mut self.group)?;
            self.sorter.add(key, i64::try_from(weight).map_err(|_| Error::Overflow)?, |bytes| {
                bytes.push(COUNTED);
                for slot in slots {
                    slot.cell(arena, row)?.encode(bytes);
                }
                if let Some(reason) = reason {
                    Cell::text(reason).encode(bytes);
                }
                Ok::<_, Fault>(())
            })?;
        }
        if let (Some((key, rank)), Some(top)) = (contender, &self.top) {
            let leaders = self.leaders.entry(key).or_default();
            if leaders.0.is_empty() {
                self.leader_bytes += GROUP_BYTES;
            }
            if leaders.0.len() < top.n {
                self.leader_bytes += LEADER_BYTES + self.row.len();
            }
            leaders.offer(top.n, rank, &self.row);
        }
        Ok(())
    }

    /// The group and the rank of a row that may be among the greatest, whose encoding is left in
    /// `self.row`. Returns `None`, and computes no more cells, as soon as the row is known not to
    /// be.
    fn contender(&mut self, arena: &mut Arena, row: Row) -> Result<Option<(u128, i64)>, Fault> {
        let Some(top) = &self.top else { return Ok(None) };
        let Some(rank) = top.by.cell(arena, row)?.rank() else { return Ok(None) };
        let key = group_key(GREATEST, &top.per, arena, row, None, &mut self.group)?;
        let last = self.leaders.get(&key).and_then(|leaders| leaders.last_place(top.n));
        // If the row ties with the worst of a full group, it must have a lesser encoding than that.
        let rival = match last {
            Some((Reverse(worst), _)) if rank < *worst => return Ok(None),
            Some((Reverse(worst), rival)) if rank == *worst => Some(rival),
            _ => None,
        };
        self.row.clear();
        self.row.push(GREATEST);
        for slot in &top.columns {
            slot.cell(arena, row)?.encode(&mut self.row);
            if rival.is_some_and(|rival| self.row > *rival) {
                return Ok(None);
            }
        }
        Ok(Some((key, rank)))
    }

    #[inline]
    pub fn flush_if_full(&mut self, out: &mut EachBatch) -> Result<()> {
        if self.leader_bytes < self.most_leader_bytes {
            self.sorter.flush_if_full(out)
        } else {
            self.finish(out)
        }
    }

    pub fn finish(&mut self, out: &mut EachBatch) -> Result<()> {
        self.leader_bytes = 0;
        for (key, leaders) in std::mem::take(&mut self.leaders) {
            for (Reverse(rank), row) in leaders.0.into_sorted_vec() {
                self.sorter.append(Raw { key, bytes: &row, number: rank })?;
            }
        }
        self.sorter.flush(out)
    }
}

/// Gives rows sorted by the cells at `places`, keeping the order of those that tie.
fn give_sorted(
    columns: &[Column],
    mut rows: Vec<Vec<Cell>>,
    places: &[usize],
    out: &mut EachBatch,
) -> Result<()> {
    rows.sort_by(|a, b| {
        let [a, b] = [a, b].map(|row| places.iter().map(move |&place| &row[place]));
        a.partial_cmp(b).unwrap_or(Ordering::Equal)
    });
    let mut batcher = Batcher::new(columns);
    rows.iter().try_for_each(|row| batcher.push(row, out))?;
    batcher.flush(out)
}

/// The table of a step with `count_by`.
pub(crate) struct Counts {
    pub shuffle: Shuffle,
    pub columns: Vec<Column>,
}

impl Counts {
    /// Gives the rows of the records that `read` gives.
    pub(super) fn give(
        columns: &[Column],
        read: impl FnOnce(&mut EachRecord) -> Result<()>,
        out: &mut EachBatch,
    ) -> Result<()> {
        let mut sorter = Sorter::new(Combine::Add);
        read(&mut |raw| match raw.bytes {
            [COUNTED, bytes @ ..] => Ok(sorter.combine(Raw { bytes, ..raw })?),
            _ => Ok(()),
        })?;
        let mut rows = Vec::new();
        for Raw { bytes, number, .. } in sorter.sorted() {
            rows.push(Self::row(columns, Cell::decode_all(bytes)?, number));
        }
        give_sorted(columns, rows, &Vec::from_iter(0..columns.len()), out)
    }

    /// One row of the table. A group of solved rows has no cell for `unsolved`, so it gets a NULL.
    fn row(columns: &[Column], mut group: Vec<Cell>, count: i64) -> Vec<Cell> {
        group.resize(columns.len() - 1, Cell::Null);
        group.push(Cell::Integer(count));
        group
    }

    fn has_groups(&self) -> bool {
        self.columns.iter().filter(|column| column.name != UNSOLVED).count() > 1
    }
}

impl Extent for Counts {
    fn units(&self, inputs: &[Size]) -> u64 {
        small_buckets(self.shuffle.size(inputs))
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        if self.columns.len() == 1 {
            Estimate::exact(1)
        } else {
            Estimate::at_most(self.shuffle.size(inputs).rows)
        }
    }
}

impl Stage for Counts {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        // As in SQL, counting nothing with no groups gives 0.
        if !self.has_groups() && self.shuffle.size(unit.inputs.sizes).rows == 0 && unit.index == 0 {
            return give_sorted(
                &self.columns,
                vec![Self::row(&self.columns, Vec::new(), 0)],
                &[],
                out,
            );
        }
        Self::give(&self.columns, |each| self.shuffle.read(unit.inputs, unit.bucket(), each), out)
    }
}

/// The table `NAME_top`.
pub(crate) struct Greatest {
    pub shuffle: Shuffle,
    pub columns: Vec<Column>,
    pub ranking: Ranking,
}

impl Greatest {
    /// Gives the rows of the records that `read` gives.
    pub(super) fn give(
        columns: &[Column],
        ranking: &Ranking,
        read: impl FnOnce(&mut EachRecord) -> Result<()>,
        out: &mut EachBatch,
    ) -> Result<()> {
        let mut groups = BTreeMap::<u128, Leaders>::new();
        read(&mut |raw| {
            if let [GREATEST, row @ ..] = raw.bytes {
                groups.entry(raw.key).or_default().offer(ranking.n, raw.number, row);
            }
            Ok(())
        })?;
        let rows = groups.into_values().flat_map(|leaders| leaders.0.into_sorted_vec());
        let rows = rows.map(|(_, row)| Cell::decode_all(&row)).collect::<Result<_>>()?;
        let place = |name: &String| columns.iter().position(|column| column.name == *name);
        give_sorted(columns, rows, &Vec::from_iter(ranking.per.iter().filter_map(place)), out)
    }
}

impl Extent for Greatest {
    fn units(&self, inputs: &[Size]) -> u64 {
        small_buckets(self.shuffle.size(inputs))
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        let Ranking { per, n, .. } = &self.ranking;
        Estimate::at_most(if per.is_empty() { *n as u64 } else { self.shuffle.size(inputs).rows })
    }
}

impl Stage for Greatest {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let bucket = |each: &mut EachRecord| self.shuffle.read(unit.inputs, unit.bucket(), each);
        Self::give(&self.columns, &self.ranking, bucket, out)
    }
}
