//! A stage record is the JSON file in `stages/` that says how a stage is divided. Once the stage is
//! sealed, it also lists every unit's receipt. There may be millions of those, so it is read and
//! written a receipt at a time.

use std::io::{BufRead, BufReader, Cursor, Read, Seek, Write};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use xxhash_rust::xxh3::Xxh3Default;

use crate::{
    checksum,
    digest::Receipt,
    fingerprint::Fingerprint,
    notes::Unsolved,
    plan::{Division, MAX_UNITS, Size},
};

const RECEIPTS_KEY: &str = ",\"receipts\":";
/// The most bytes before the receipts, which is room for the sizes of some 100,000 inputs.
const LONGEST_DIVISION: u64 = 8 << 20;
const LONGEST_RECEIPT: u64 = 320;

/// What some receipts add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    pub size: Size,
    pub unsolved: Unsolved,
}

impl Totals {
    pub fn of(receipt: &Receipt) -> Self {
        let Receipt { rows, bytes, unsolved, .. } = *receipt;
        Self { size: Size { units: 1, rows, bytes, unsolved: unsolved.rows }, unsolved }
    }

    pub fn add(&mut self, other: Self) {
        self.size = Size::total([&self.size, &other.size]);
        self.unsolved.add(other.unsolved);
    }
}

/// One digest of all the rows that some receipts are for.
#[derive(Default)]
pub struct ReceiptDigest(Xxh3Default);

impl ReceiptDigest {
    pub fn add(&mut self, receipt: &Receipt) {
        self.0.update(&receipt.digest.0.to_le_bytes());
    }

    pub fn finish(&self) -> Fingerprint {
        Fingerprint(self.0.digest128())
    }
}

/// A receipt, and where it was found in a stage record.
pub struct ListedReceipt {
    pub unit: u64,
    /// How many units the stage has.
    pub units: u64,
    /// Where it starts in the file, for [`read_receipt`].
    pub offset: u64,
    pub receipt: Receipt,
}

/// A stage record, with its receipts summed up.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct StageRecord {
    pub stage: Fingerprint,
    pub division: Division,
    /// The totals of its receipts, or `None` if the stage is not sealed yet.
    #[serde(skip)]
    pub sealed: Option<Totals>,
}

impl StageRecord {
    /// No stage record is larger than this.
    pub const MAX_BYTES: u64 = LONGEST_DIVISION + MAX_UNITS * LONGEST_RECEIPT;

    /// Reads and checks a stage record, and calls `each` with its receipts in the order of units.
    pub fn read(file: impl Read + Seek, mut each: impl FnMut(ListedReceipt)) -> Result<Self> {
        let mut input = BufReader::new(file);
        let mut head = Vec::new();
        let mut limited = input.by_ref().take(LONGEST_DIVISION);
        while !head.ends_with(RECEIPTS_KEY.as_bytes()) {
            ensure!(limited.read_until(b':', &mut head)? > 0, "it is not a stage's record");
        }
        // The first receipt comes after a `[`. The text so far is closed as if there were none.
        let mut offset = head.len() as u64 + 1;
        head.extend(b"null}");
        let mut record: Self = serde_json::from_slice(&head)?;
        let units = record.division.units;
        ensure!(units <= MAX_UNITS, "it has too many units");

        let mut opening = [0];
        input.read_exact(&mut opening).context("it is cut short")?;
        if opening == *b"[" {
            let mut totals = Totals::default();
            for unit in 0..units {
                let (receipt, length) = read_receipt(&mut input)?;
                totals.add(Totals::of(&receipt));
                each(ListedReceipt { unit, units, offset, receipt });
                offset += length;
            }
            record.sealed = Some(totals);
        }
        let size = input.seek(std::io::SeekFrom::End(0))?;
        ensure!(size <= offset + LONGEST_RECEIPT, "it goes on after its last receipt");
        checksum::check(&mut input)?;
        Ok(record)
    }

    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        Self::read(Cursor::new(bytes), drop)
    }

    /// The size of a sealed stage.
    pub fn size(&self) -> Option<Size> {
        self.sealed.map(|totals| totals.size)
    }

    /// The stage record of a stage that is not sealed.
    pub fn unsealed_json(stage: Fingerprint, division: &Division) -> Result<Vec<u8>> {
        let body = format!("{}null", head_json(stage, division)?);
        let closing = checksum::closing_text(Fingerprint::of(&body));
        Ok([body, closing].concat().into_bytes())
    }

    /// Writes the stage record of a sealed stage.
    pub fn write_sealed(
        stage: Fingerprint,
        division: &Division,
        receipts: impl Iterator<Item = Result<Receipt>>,
        out: &mut impl Write,
    ) -> Result<()> {
        let mut hash = Xxh3Default::new();
        let mut put = |bytes: &[u8]| {
            hash.update(bytes);
            out.write_all(bytes)
        };
        put(head_json(stage, division)?.as_bytes())?;
        put(b"[")?;
        for (unit, receipt) in receipts.enumerate() {
            if unit > 0 {
                put(b",")?;
            }
            put(&serde_json::to_vec(&receipt?)?)?;
        }
        put(b"]")?;
        out.write_all(checksum::closing_text(Fingerprint(hash.digest128())).as_bytes())?;
        Ok(out.flush()?)
    }
}

/// The text of a stage record up to its receipts.
fn head_json(stage: Fingerprint, division: &Division) -> Result<String> {
    let division = serde_json::to_string(division)?;
    Ok(format!("{{\"stage\":\"{stage}\",\"division\":{division}{RECEIPTS_KEY}"))
}

/// Reads one listed receipt and the comma or bracket after it, and says how many bytes they took.
pub fn read_receipt(input: &mut impl BufRead) -> Result<(Receipt, u64)> {
    let mut limited = input.take(LONGEST_RECEIPT);
    let mut text = Vec::with_capacity(LONGEST_RECEIPT as usize);
    limited.read_until(b'}', &mut text)?;
    // That brace may have closed the one object that a receipt can hold, its unsolved rows.
    if text.iter().skip(1).any(|&byte| byte == b'{') {
        limited.read_until(b'}', &mut text)?;
    }
    let receipt = serde_json::from_slice(&text)?;
    limited.read_exact(&mut [0]).context("it is cut short")?;
    Ok((receipt, text.len() as u64 + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_receipts_are_read_back_from_their_offsets() {
        let most = Some(u64::MAX);
        let unsolved =
            Unsolved { rows: u64::MAX, least_time: most, least_memory: most, bug: false };
        let longest = Receipt {
            rows: u64::MAX,
            bytes: u64::MAX,
            unsolved,
            timed: true,
            ..Receipt::default()
        };
        let receipts = [Receipt::default(), longest, longest];
        let division = Division { units: 3, inputs: Vec::new() };
        let mut json = Vec::new();
        StageRecord::write_sealed(
            Fingerprint(1),
            &division,
            receipts.map(Ok).into_iter(),
            &mut json,
        )
        .unwrap();

        let mut found = Vec::new();
        let record = StageRecord::read(Cursor::new(&json), |listed| {
            found.push(read_receipt(&mut &json[listed.offset as usize..]).unwrap().0);
        });
        assert_eq!(record.unwrap().division, division);
        assert_eq!(found, receipts);
        for length in 0..json.len() {
            assert!(StageRecord::from_json(&json[..length]).is_err());
        }
    }
}
