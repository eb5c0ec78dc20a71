//! A stage record on disk, and the receipts that it lists once the stage is sealed.

use std::{
    io::{BufReader, Seek, SeekFrom},
    ops::Range,
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use gamesweep_schemas::{
    Division, Fingerprint, Receipt, StageRecord, Totals, files, layout, read_receipt,
};

use crate::directory::RunDirectory;

/// A seal keeps the offset of one receipt in this many, and reads on from there.
const STRIDE: u64 = 16;

/// The receipts of a sealed stage. They stay in its stage record, and are read when they are wanted.
#[derive(Default)]
pub struct Seal {
    pub totals: Totals,
    path: PathBuf,
    offsets: Vec<u64>,
}

impl Seal {
    /// The receipts of some units, in order.
    pub fn receipts(&self, units: Range<u64>) -> Result<impl Iterator<Item = Result<Receipt>>> {
        let cannot_read = || format!("cannot read {}", self.path.display());
        let open = || {
            let offset = self.offsets.get((units.start / STRIDE) as usize);
            let mut input = BufReader::new(files::open(&self.path)?);
            input.seek(SeekFrom::Start(*offset.context("it lists fewer units")?))?;
            for _ in 0..units.start % STRIDE {
                read_receipt(&mut input)?;
            }
            anyhow::Ok(input)
        };
        // A stage with no units has no stage record, so the file is opened only if a unit is wanted.
        let mut input = (!units.is_empty()).then(open).transpose().with_context(cannot_read)?;
        Ok(units.map_while(move |_| {
            let receipt = read_receipt(input.as_mut()?).map(|(receipt, _)| receipt);
            Some(receipt.with_context(cannot_read))
        }))
    }

    pub fn all_receipts(&self) -> Result<impl Iterator<Item = Result<Receipt>>> {
        self.receipts(0..self.totals.size.units)
    }

    pub(crate) fn receipt(&self, unit: u64) -> Result<Receipt> {
        self.receipts(unit..unit + 1)?.next().context("a seal lacks a unit")?
    }
}

/// A stage record, as it was loaded from `stages/`.
#[derive(Default)]
pub struct LoadedStageRecord {
    pub division: Division,
    pub seal: Option<Seal>,
}

impl RunDirectory {
    /// Returns `None` if the stage is not yet divided.
    pub fn load_stage_record(&self, stage: Fingerprint) -> Result<Option<LoadedStageRecord>> {
        self.read_with(&layout::stage_record(stage), |path| {
            let mut offsets = Vec::new();
            let record = StageRecord::read(files::open(path)?, |listed| {
                if listed.unit % STRIDE == 0 {
                    offsets.push(listed.offset);
                }
            })?;
            ensure!(record.stage == stage, "it is another stage's");
            let seal = record.sealed.map(|totals| Seal { totals, path: path.to_owned(), offsets });
            Ok(LoadedStageRecord { division: record.division, seal })
        })
    }
}
