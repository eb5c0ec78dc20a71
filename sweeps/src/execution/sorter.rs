//! Records gathered in memory, combined by key, and given out in key order.
//!
//! A sorter that fills up gives out what it has, as one sorted *run*, and starts again. So a key
//! may be in several runs, and whoever reads them combines those records.

use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use arrow_array::{FixedSizeBinaryArray, Int64Array, RecordBatch, builder::BinaryBuilder};
use arrow_buffer::Buffer;
use arrow_schema::SchemaRef;
use gamesweep_games::Error;
use gamesweep_schemas::{
    EachBatch, arrow_schema,
    records::{self, Raw},
};
use hashbrown::{HashTable, hash_table::Entry};

/// A sorter gives out its records when they reach this size. The size shapes the unit's result, so
/// it must not depend on the memory at hand.
const RUN_BYTES: usize = 24 << 20;
/// The size at which a sorter gives out its records if it gains little by combining more.
pub(crate) const SHORT_RUN: usize = 4 << 20;
const BATCH_BYTES: usize = 1 << 20;

static SCHEMA: LazyLock<SchemaRef> = LazyLock::new(|| arrow_schema(&records::columns()));

/// How much a unit gathers before it gives its records out.
#[derive(Clone, Copy)]
pub(crate) enum Flush {
    /// It gathers up to [`SHORT_RUN`] bytes.
    Early,
    /// It gathers up to [`RUN_BYTES`], and holds the rows that it ranks until it ends.
    Late,
}

/// What becomes of the numbers of two records with one key.
#[derive(Clone, Copy)]
pub(crate) enum Combine {
    Add,
    Least,
}

#[derive(Clone, Copy)]
struct Record {
    key: u128,
    number: i64,
    start: u32,
    len: u32,
}

pub(crate) struct Sorter {
    combine: Combine,
    run_bytes: usize,
    records: Vec<Record>,
    data: Vec<u8>,
    /// Indices into `records`. The keys are hashes already, so they are not hashed again.
    index: HashTable<u32>,
}

/// The length of a record that has been removed.
const REMOVED: u32 = u32::MAX;

impl Sorter {
    pub fn new(combine: Combine) -> Self {
        Self {
            combine,
            run_bytes: RUN_BYTES,
            records: Vec::new(),
            data: Vec::new(),
            index: HashTable::new(),
        }
    }

    /// A sorter that is full at [`SHORT_RUN`].
    pub fn short(combine: Combine) -> Self {
        Self { run_bytes: SHORT_RUN, ..Self::new(combine) }
    }

    pub fn flushing(combine: Combine, flush: Flush) -> Self {
        match flush {
            Flush::Early => Self::short(combine),
            Flush::Late => Self::new(combine),
        }
    }

    /// Combines `number` into the record with this key, or makes one whose bytes `fill` appends.
    #[inline]
    pub fn add<E: From<Error>>(
        &mut self,
        key: u128,
        number: i64,
        fill: impl FnOnce(&mut Vec<u8>) -> Result<(), E>,
    ) -> Result<(), E> {
        let records = &mut self.records;
        let key_at = |place: &u32| records[*place as usize].key;
        match self.index.entry(
            key as u64,
            |place| key_at(place) == key,
            |place| key_at(place) as u64,
        ) {
            Entry::Occupied(entry) => {
                let known = &mut records[*entry.get() as usize].number;
                *known = match self.combine {
                    Combine::Add => known.checked_add(number).ok_or(Error::Overflow)?,
                    Combine::Least => number.min(*known),
                };
            }
            Entry::Vacant(entry) => {
                let start = self.data.len();
                // Bytes left by a failed attempt would make the sorter fill sooner, and so change
                // the result.
                fill(&mut self.data).inspect_err(|_| self.data.truncate(start))?;
                records.push(Record::new(key, number, start, self.data.len())?);
                entry.insert(records.len() as u32 - 1);
            }
        }
        Ok(())
    }

    /// Adds a record, and combines it with any that has its key.
    pub fn combine(&mut self, Raw { key, bytes, number }: Raw) -> Result<(), Error> {
        self.add(key, number, |data| {
            data.extend_from_slice(bytes);
            Ok(())
        })
    }

    /// Adds a record that is never combined.
    pub fn append(&mut self, Raw { key, bytes, number }: Raw) -> Result<(), Error> {
        let start = self.data.len();
        self.data.extend_from_slice(bytes);
        self.records.push(Record::new(key, number, start, self.data.len())?);
        Ok(())
    }

    /// Appends a record, and gives out all the records if that fills the sorter.
    pub fn push(&mut self, raw: Raw, out: &mut EachBatch) -> Result<()> {
        self.append(raw)?;
        self.flush_if_full(out)
    }

    /// Drops the combined record with this key, if there is one.
    pub fn remove(&mut self, key: u128) {
        let found =
            self.index.find_entry(key as u64, |&place| self.records[place as usize].key == key);
        if let Ok(entry) = found {
            self.records[entry.remove().0 as usize].len = REMOVED;
        }
    }

    #[inline]
    pub fn flush_if_full(&mut self, out: &mut EachBatch) -> Result<()> {
        if self.data.len() + size_of_val(&self.records[..]) < self.run_bytes {
            Ok(())
        } else {
            self.flush(out)
        }
    }

    fn sort(&mut self) {
        self.index.clear();
        self.records.retain(|record| record.len != REMOVED);
        self.records.sort_unstable_by_key(|record| (record.key, record.start, record.number));
    }

    /// The records in key order.
    pub fn sorted(&mut self) -> impl Iterator<Item = Raw<'_>> {
        self.sort();
        self.records.iter().map(|record| Raw {
            key: record.key,
            bytes: record.bytes(&self.data),
            number: record.number,
        })
    }

    /// Gives out all the records in key order, and forgets them.
    pub fn flush(&mut self, out: &mut EachBatch) -> Result<()> {
        self.sort();
        let mut rest = &self.records[..];
        while !rest.is_empty() {
            let mut size = 0;
            let fits = |record: &&Record| {
                let before = size;
                size += record.len as usize + size_of::<Record>();
                before < BATCH_BYTES
            };
            let batch;
            (batch, rest) = rest.split_at(rest.iter().take_while(fits).count());
            out(self.batch(batch, size)?)?;
        }
        self.records.clear();
        self.data.clear();
        Ok(())
    }

    fn batch(&self, records: &[Record], size: usize) -> Result<RecordBatch> {
        let keys = Vec::from_iter(records.iter().map(|record| record.key.to_be()));
        let mut bytes = BinaryBuilder::with_capacity(records.len(), size);
        records.iter().for_each(|record| bytes.append_value(record.bytes(&self.data)));
        let columns: [arrow_array::ArrayRef; 3] = [
            Arc::new(FixedSizeBinaryArray::try_new(16, Buffer::from_vec(keys), None)?),
            Arc::new(bytes.finish()),
            Arc::new(Int64Array::from_iter_values(records.iter().map(|record| record.number))),
        ];
        RecordBatch::try_new(SCHEMA.clone(), columns.into())
            .context("cannot make a batch of records")
    }
}

impl Record {
    fn new(key: u128, number: i64, start: usize, end: usize) -> Result<Self, Error> {
        // Arrow's offsets are 32-bit and signed.
        i32::try_from(end).map_err(|_| Error::OutOfMemory)?;
        Ok(Self { key, number, start: start as u32, len: (end - start) as u32 })
    }

    fn bytes<'a>(&self, data: &'a [u8]) -> &'a [u8] {
        &data[self.start as usize..][..self.len as usize]
    }
}
