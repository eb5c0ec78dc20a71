//! A digest of rows, whatever their encoding and however they are cut into batches.

use anyhow::{Result, bail};
use arrow_array::{Array, RecordBatch, cast::AsArray, types::Float64Type, types::Int64Type};
use arrow_schema::DataType;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use crate::{
    fingerprint::Fingerprint,
    notes::{Notes, Unsolved},
};

/// The size and digest of one unit's result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    pub rows: u64,
    /// The size of the values themselves, which is the same in every encoding.
    pub bytes: u64,
    pub digest: Fingerprint,
    #[serde(default, skip_serializing_if = "Unsolved::is_empty")]
    pub unsolved: Unsolved,
    /// Whether the result depends on timing, as it does under a `time_limit`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub timed: bool,
}

impl Receipt {
    pub fn with_notes(self, notes: &Notes) -> Self {
        Self {
            unsolved: notes.unsolved,
            timed: notes.checks.is_some() || notes.depends_on_timing,
            ..self
        }
    }

    /// Whether two whole results hold the same rows.
    pub fn has_rows_of(&self, other: &Self) -> bool {
        (self.rows, self.digest) == (other.rows, other.digest)
    }

    /// Whether another attempt at the unit may give other rows without either being wrong.
    pub fn may_vary(&self) -> bool {
        self.timed || !self.unsolved.is_empty()
    }
}

/// Computes a [`Receipt`] from batches.
///
/// Each column is hashed as three streams: the rows that are NULL, the lengths of values of varying
/// length, and the values. The digest is the hash of the row count and those streams' hashes.
#[derive(Default)]
pub struct RowDigest {
    columns: Vec<[Xxh3Default; 3]>,
    rows: u64,
    bytes: u64,
}

impl RowDigest {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn update(&mut self, batch: &RecordBatch) -> Result<()> {
        if batch.num_rows() == 0 {
            return Ok(());
        }
        self.columns.resize_with(batch.num_columns(), Default::default);
        for (column, [nulls, lengths, values]) in batch.columns().iter().zip(&mut self.columns) {
            let mut hash_run = |start, end| -> Result<()> {
                self.bytes += hash_values(&column.slice(start, end - start), lengths, values)?;
                Ok(())
            };
            let Some(validity) = column.nulls() else {
                hash_run(0, column.len())?;
                continue;
            };
            validity.valid_slices().try_for_each(|(start, end)| hash_run(start, end))?;
            for row in (0..column.len()).filter(|&row| validity.is_null(row)) {
                nulls.update(&(self.rows + row as u64).to_le_bytes());
            }
        }
        self.rows += batch.num_rows() as u64;
        Ok(())
    }

    pub fn finish(&self) -> Receipt {
        let mut all = Xxh3Default::new();
        all.update(&self.rows.to_le_bytes());
        for stream in self.columns.iter().flatten() {
            all.update(&stream.digest128().to_le_bytes());
        }
        Receipt {
            rows: self.rows,
            bytes: self.bytes,
            digest: Fingerprint(all.digest128()),
            ..Receipt::default()
        }
    }
}

// Arrow's buffers are hashed as they lie in memory.
const _: () = assert!(cfg!(target_endian = "little"));

/// Hashes an array that has no NULL, and returns how many bytes it hashed.
fn hash_values(
    array: &dyn Array,
    lengths: &mut Xxh3Default,
    values: &mut Xxh3Default,
) -> Result<u64> {
    let mut varying = |offsets: &[i32], data: &[u8], width: usize| {
        let sizes =
            Vec::from_iter(offsets.windows(2).map(|ends| (ends[1] - ends[0]).to_le_bytes()));
        lengths.update(sizes.as_flattened());
        let data = &data[offsets[0] as usize * width..offsets[sizes.len()] as usize * width];
        values.update(data);
        Ok((data.len() + 4 * sizes.len()) as u64)
    };
    let flags: Vec<u8>;
    let fixed = match array.data_type() {
        DataType::Utf8 => {
            let texts = array.as_string::<i32>();
            return varying(texts.value_offsets(), texts.value_data(), 1);
        }
        DataType::Binary => {
            let blobs = array.as_binary::<i32>();
            return varying(blobs.value_offsets(), blobs.value_data(), 1);
        }
        DataType::List(member) if *member.data_type() == DataType::FixedSizeBinary(16) => {
            let lists = array.as_list::<i32>();
            return varying(
                lists.value_offsets(),
                lists.values().as_fixed_size_binary().value_data(),
                16,
            );
        }
        DataType::FixedSizeBinary(16) => {
            &array.as_fixed_size_binary().value_data()[..16 * array.len()]
        }
        DataType::Int64 => array.as_primitive::<Int64Type>().values().inner(),
        DataType::Float64 => array.as_primitive::<Float64Type>().values().inner(),
        DataType::Boolean => {
            flags = array.as_boolean().values().iter().map(u8::from).collect();
            &flags
        }
        other => bail!("a column has the unexpected type {other}"),
    };
    values.update(fixed);
    Ok(fixed.len() as u64)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::{ArrayRef, BooleanArray, Int64Array, StringArray};

    use super::*;

    fn batch(texts: [Option<&str>; 3], last: i64) -> RecordBatch {
        let columns: [(&str, ArrayRef); 3] = [
            ("a", Arc::new(StringArray::from(texts.to_vec()))),
            ("b", Arc::new(Int64Array::from(vec![None, Some(1), Some(last)]))),
            ("c", Arc::new(BooleanArray::from(vec![true, false, true]))),
        ];
        RecordBatch::try_from_iter(columns).unwrap()
    }

    fn digest(batches: &[RecordBatch]) -> Receipt {
        let mut digest = RowDigest::default();
        batches.iter().for_each(|batch| digest.update(batch).unwrap());
        digest.finish()
    }

    #[test]
    fn it_sees_the_rows_and_not_the_batches() {
        let whole = batch([Some("ab"), None, Some("c")], 2);
        let receipt = digest(std::slice::from_ref(&whole));
        assert_eq!(receipt, digest(&[whole.slice(0, 1), whole.slice(1, 0), whole.slice(1, 2)]));
        for other in [
            batch([Some("a"), None, Some("bc")], 2),
            batch([Some("ab"), Some("c"), None], 2),
            batch([Some("ab"), Some(""), Some("c")], 2),
            batch([Some("ab"), None, Some("c")], 3),
        ] {
            assert_ne!(receipt.digest, digest(&[other]).digest);
        }
    }
}
