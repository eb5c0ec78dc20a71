//! Records, in which a stage passes data that is in no table to later stages.
//!
//! A record is a 128-bit key, some bytes and a number. Each stage decides what they mean. Each
//! batch is sorted by key, so a range of keys can be read without the rest.

use std::{
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use anyhow::{Context, Result};
use arrow_array::{
    ArrayRef, BinaryArray, FixedSizeBinaryArray, Int64Array, RecordBatch, cast::AsArray,
    types::Int64Type,
};

use crate::columns::{Column, Type, arrow_schema};

/// A range of the top 64 bits of keys.
pub type Keys = RangeInclusive<u64>;

pub const ALL_KEYS: Keys = 0..=u64::MAX;

/// What a record takes in a batch besides its bytes: its key, its number and the offset of its bytes.
const FIXED_BYTES: usize = 16 + 8 + 4;

pub fn columns() -> Vec<Column> {
    vec![
        Column::new("key", Type::Id),
        Column::new("bytes", Type::Blob),
        Column::new("number", Type::Integer),
    ]
}

/// One record, before its stage gives it a type.
#[derive(Clone, Copy)]
pub struct Raw<'a> {
    pub key: u128,
    pub bytes: &'a [u8],
    pub number: i64,
}

impl Raw<'_> {
    /// A batch of this record alone.
    pub fn to_batch(self) -> Result<RecordBatch> {
        let arrays: [ArrayRef; 3] = [
            Arc::new(FixedSizeBinaryArray::try_from_iter([self.key.to_be_bytes()].into_iter())?),
            Arc::new(BinaryArray::from_vec(vec![self.bytes])),
            Arc::new(Int64Array::from(vec![self.number])),
        ];
        Ok(RecordBatch::try_new(arrow_schema(&columns()), arrays.into())?)
    }
}

/// Cuts the keys into `buckets` equal ranges, and returns the one at `index`.
pub fn bucket(index: u64, buckets: u64) -> Keys {
    let cut = |index: u64| (u128::from(index) << 64).div_ceil(u128::from(buckets));
    cut(index) as u64..=(cut(index + 1) - 1) as u64
}

/// Which of `buckets` equal buckets hold any of `keys`.
pub fn buckets_holding(keys: &Keys, buckets: u64) -> Range<u64> {
    let of = |key: u64| ((u128::from(key) * u128::from(buckets)) >> 64) as u64;
    of(*keys.start())..(of(*keys.end()) + 1).min(buckets)
}

/// A batch of records.
#[derive(Clone, Copy)]
pub struct View<'a> {
    keys: &'a [[u8; 16]],
    bytes: &'a BinaryArray,
    numbers: &'a [i64],
}

impl<'a> View<'a> {
    pub fn of(batch: &'a RecordBatch) -> Result<Self> {
        let view = || {
            let [keys, bytes, numbers] = batch.columns() else { return None };
            let (keys, _) = keys.as_fixed_size_binary_opt()?.value_data().as_chunks();
            Some(Self {
                keys: keys.get(..batch.num_rows())?,
                bytes: bytes.as_binary_opt()?,
                numbers: numbers.as_primitive_opt::<Int64Type>()?.values(),
            })
        };
        view().context("a batch does not hold records")
    }

    #[inline]
    pub fn key(&self, row: usize) -> u128 {
        u128::from_be_bytes(self.keys[row])
    }

    pub fn iter(self) -> impl Iterator<Item = Raw<'a>> {
        (0..self.keys.len()).map(move |row| Raw {
            key: self.key(row),
            bytes: self.bytes.value(row),
            number: self.numbers[row],
        })
    }

    /// The rows whose keys are in a range.
    pub fn rows_in(&self, keys: &Keys) -> Range<usize> {
        let top = |key: &[u8; 16]| (u128::from_be_bytes(*key) >> 64) as u64;
        self.keys.partition_point(|key| top(key) < *keys.start())
            ..self.keys.partition_point(|key| top(key) <= *keys.end())
    }

    /// The end of a slice that begins at row `start`, and holds about `bytes` but at least one row.
    pub fn slice_end(&self, start: usize, bytes: usize) -> usize {
        let offsets = self.bytes.value_offsets();
        let size =
            |end: usize| (offsets[end] - offsets[start]) as usize + FIXED_BYTES * (end - start);
        (start + 1..self.keys.len()).find(|&end| size(end) >= bytes).unwrap_or(self.keys.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_partition_the_keys() {
        for buckets in [1, 2, 3, 7, 1000] {
            assert_eq!(*bucket(0, buckets).start(), 0);
            assert_eq!(*bucket(buckets - 1, buckets).end(), u64::MAX);
            for index in 0..buckets {
                let keys = bucket(index, buckets);
                assert_eq!(buckets_holding(&keys, buckets), index..index + 1);
                assert!(index == 0 || *bucket(index - 1, buckets).end() + 1 == *keys.start());
            }
        }
        assert!(buckets_holding(&ALL_KEYS, 0).is_empty());
    }
}
