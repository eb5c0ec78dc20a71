//! Listing the files whose names say that they belong to a stage.

use std::collections::BTreeSet;

use anyhow::Result;
use gamesweep_schemas::{
    MAX_UNITS, StageSpec,
    layout::{self, Blocks},
};

use crate::directory::RunDirectory;

/// A set of paths. A stage may have a file for each of millions of units, so a path that follows
/// from its unit is kept as one flag.
pub(crate) struct StageFiles<'a> {
    spec: &'a StageSpec,
    /// For each unit, whether its own final file is there.
    own: Vec<bool>,
    /// For each unit, whether its waiting file is there.
    waiting: Vec<bool>,
    others: BTreeSet<String>,
}

fn own_file(spec: &StageSpec, unit: u64) -> String {
    layout::final_file(spec, &Blocks::own_stem(unit))
}

/// The number that ends a file's name before its first dot.
fn unit_named_by(path: &str) -> Option<u64> {
    let stem = path.rsplit('/').next()?.split('.').next()?;
    stem.rsplit('-').next()?.parse().ok().filter(|&unit| unit < MAX_UNITS)
}

fn set_flag(flags: &mut Vec<bool>, unit: u64) {
    flags.resize(flags.len().max(unit as usize + 1), false);
    flags[unit as usize] = true;
}

fn flagged_units(flags: &[bool]) -> impl Iterator<Item = u64> {
    (0..).zip(flags).filter_map(|(unit, &is_set)| is_set.then_some(unit))
}

impl<'a> StageFiles<'a> {
    pub fn of(run: &RunDirectory, spec: &'a StageSpec) -> Result<Self> {
        let mut listing =
            Self { spec, own: Vec::new(), waiting: Vec::new(), others: BTreeSet::new() };
        let directory = layout::stage_directory(spec);
        // It is listed twice. If a block is compacted during one listing, that listing may miss both
        // the packs and the shared file that replaces them.
        for _ in 0..2 {
            for name in run.names(&directory)? {
                listing.insert(format!("{directory}/{}", name?));
            }
        }
        if let Some(table) = spec.table.as_deref().map(layout::table_directory) {
            for name in run.names(&table)? {
                let name = name?;
                if layout::is_named_for(spec, &name) {
                    listing.insert(format!("{table}/{name}"));
                }
            }
        }
        Ok(listing)
    }

    fn insert(&mut self, path: String) {
        match unit_named_by(&path) {
            Some(unit) if path == own_file(self.spec, unit) => set_flag(&mut self.own, unit),
            Some(unit) if path == layout::waiting_file(self.spec, unit) => {
                set_flag(&mut self.waiting, unit)
            }
            _ => _ = self.others.insert(path),
        }
    }

    /// Leaves out the paths that an `earlier` listing had.
    pub fn without(mut self, earlier: &Self) -> Self {
        for (flags, earlier) in
            [(&mut self.own, &earlier.own), (&mut self.waiting, &earlier.waiting)]
        {
            for (flag, &was_set) in flags.iter_mut().zip(earlier) {
                *flag &= !was_set;
            }
        }
        self.others.retain(|path| !earlier.others.contains(path));
        self
    }

    /// The paths, with those of shared files before those of the results that wait for them.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        let own = flagged_units(&self.own).map(|unit| own_file(self.spec, unit));
        let waiting =
            flagged_units(&self.waiting).map(|unit| layout::waiting_file(self.spec, unit));
        self.others.iter().cloned().chain(own).chain(waiting)
    }

    pub fn is_empty(&self) -> bool {
        self.paths().next().is_none()
    }
}
