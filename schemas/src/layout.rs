//! Where things are in a run directory, as paths relative to it.
//!
//! The store's own documentation explains blocks, packs and waiting results.

use std::ops::Range;

use crate::{
    digest::Receipt,
    fingerprint::Fingerprint,
    plan::{Retention, StageSpec},
};

pub const MANIFEST: &str = "manifest.json";
pub const VIEWS: &str = "views.sql";
pub const JOIN: &str = "join.toml";
pub const TABLES: &str = "tables";
pub const STAGES: &str = "stages";
pub const INPUTS: &str = "inputs";
pub const WORK: &str = "work";
pub const KEPT: &str = "kept";
/// The facts of searches for the winner: the entries of their tables that were costliest to prove.
pub const FACTS: &str = "kept/facts";
/// How many nodes each step has searched.
pub const NODES: &str = "kept/nodes";
/// The rows that unfinished tables had when the run last stopped, for `views.sql`.
pub const SO_FAR: &str = "work/so-far";
/// Earlier releases kept their credentials here. The file is never read, and is deleted when the
/// run is next opened.
pub const STALE_CREDENTIALS: &str = "work/credentials.toml";

/// Results of at most this many bytes share a file with the others of their block.
const SMALL_RESULT: u64 = 256 << 10;

pub fn stage_record(stage: Fingerprint) -> String {
    format!("{STAGES}/{stage}.json")
}

pub fn input(hash: Fingerprint) -> String {
    format!("{INPUTS}/{hash}")
}

pub fn table_directory(table: &str) -> String {
    format!("{TABLES}/{table}")
}

/// Matches all the files of a table, and none that a file manager leaves beside them.
pub fn table_glob(table: &str) -> String {
    format!("{}/part*.parquet", table_directory(table))
}

pub fn kept_directory(stage: Fingerprint) -> String {
    format!("{KEPT}/{stage}")
}

/// The directory of a stage's files, apart from those that are in a table's directory.
pub fn stage_directory(spec: &StageSpec) -> String {
    let lasts = spec.has_rows() || spec.retention == Retention::Lasting;
    if lasts && spec.table.is_none() {
        kept_directory(spec.fingerprint)
    } else {
        format!("{WORK}/{}", spec.fingerprint)
    }
}

/// The file of a small result that waits for the rest of its block.
pub fn waiting_file(spec: &StageSpec, unit: u64) -> String {
    format!("{}/{}.pack", stage_directory(spec), Blocks::own_stem(unit))
}

/// The file that results end up in. `stem` is a name from [`Blocks`], such as `part-0000007`.
pub fn final_file(spec: &StageSpec, stem: &str) -> String {
    if !spec.has_rows() {
        return format!("{}/{stem}.pack", stage_directory(spec));
    }
    let directory = spec.table.as_deref().map_or_else(|| stage_directory(spec), table_directory);
    match spec.retention {
        Retention::Inherited => format!("{directory}/{stem}.parquet"),
        Retention::Temporary | Retention::Lasting => {
            let units = stem.split_once('-').map_or(stem, |(_, units)| units);
            format!("{directory}/part-{:03}-{units}.{}.parquet", spec.rank, spec.fingerprint)
        }
    }
}

/// Whether a file in a table's directory is named as this part's would be.
pub fn is_named_for(spec: &StageSpec, name: &str) -> bool {
    let parts = Vec::from_iter(name.split('.'));
    match (spec.retention, &parts[..]) {
        (Retention::Inherited, [stem, "parquet"]) => stem.starts_with("part"),
        (Retention::Inherited, _) => false,
        (_, [_, stage, "parquet"]) => stage.parse() == Ok(spec.fingerprint),
        _ => false,
    }
}

/// Whether file managers, archivers or file servers create files of this name on their own. Such
/// files are not part of a run, and are ignored.
pub fn is_clutter(name: &str) -> bool {
    const NAMES: [&str; 20] = [
        ".DS_Store",
        ".AppleDouble",
        ".localized",
        ".fseventsd",
        ".Spotlight-V100",
        ".TemporaryItems",
        ".Trashes",
        "__MACOSX",
        "Icon\r",
        "Thumbs.db",
        "Thumbs.db:encryptable",
        "ehthumbs.db",
        "desktop.ini",
        "$RECYCLE.BIN",
        "System Volume Information",
        ".directory",
        ".dropbox",
        ".ipynb_checkpoints",
        "@eaDir",
        "lost+found",
    ];
    NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
        || name.starts_with("._")
        || name.starts_with(".Trash-")
        || name.ends_with("Zone.Identifier")
}

/// A stage's units are grouped into blocks of consecutive units, whose small results share a file.
/// The blocks depend only on the number of units, so every process makes the same files.
#[derive(Clone, Copy, Debug)]
pub struct Blocks {
    pub units: u64,
}

impl Blocks {
    const MAX_COUNT: u64 = 1024;
    const MIN_LENGTH: u64 = 64;

    /// The number of units in every block but the last, which may be shorter.
    fn length(self) -> u64 {
        self.units.div_ceil(Self::MAX_COUNT).max(Self::MIN_LENGTH)
    }

    pub fn count(self) -> u64 {
        self.units.div_ceil(self.length())
    }

    /// The block that a unit is in.
    pub fn of(self, unit: u64) -> u64 {
        unit / self.length()
    }

    pub fn units_of(self, block: u64) -> Range<u64> {
        block * self.length()..((block + 1) * self.length()).min(self.units)
    }

    /// Whether a result goes into its block's file. One made under a time limit never does: its
    /// size may vary, and two attempts must compete for the same file name.
    pub fn shares(self, unit: u64, receipt: &Receipt) -> bool {
        let block = self.units_of(self.of(unit));
        receipt.bytes <= SMALL_RESULT && !receipt.timed && block.end - block.start > 1
    }

    pub fn own_stem(unit: u64) -> String {
        format!("part-{unit:07}")
    }

    pub fn shared_stem(self, block: u64) -> String {
        let units = self.units_of(block);
        format!("parts-{:07}-{:07}", units.start, units.end - 1)
    }

    /// The name, without extension, of the file that a result ends up in.
    pub fn final_stem(self, unit: u64, receipt: &Receipt) -> String {
        if self.shares(unit, receipt) {
            self.shared_stem(self.of(unit))
        } else {
            Self::own_stem(unit)
        }
    }
}
