//! The manifest of a run directory: its sweep, its plan and where it came from.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{BufReader, Cursor, Read, Seek},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    bad_input, checksum,
    fingerprint::Fingerprint,
    history::History,
    inheritance,
    plan::{Plan, StageSpec},
};

/// The version of the run directory's format.
pub const FORMAT: u32 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub sweep: StoredSweep,
    pub plan: Plan,
    /// The stages of earlier plans whose results are still there.
    #[serde(default)]
    pub former: Vec<FormerStage>,
    /// Users' rules that have failed a check in this run, by name, each with its mistake.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub false_rules: BTreeMap<String, String>,
    pub provenance: Provenance,
}

/// A stage that is no longer in the plan. Its `table` is set only if the whole table has left the
/// plan too, and then its files stay where they were.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FormerStage {
    pub spec: StageSpec,
    pub inputs: Vec<Fingerprint>,
}

impl Manifest {
    /// The largest manifest that is written or read.
    pub const MAX_BYTES: u64 = 256 << 20;

    /// The manifest of a run that starts now.
    pub fn new(sweep: StoredSweep, plan: Plan) -> Self {
        let provenance = Provenance {
            version: crate::VERSION.to_owned(),
            created: humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string(),
            platform: format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS),
        };
        Self {
            format: FORMAT,
            sweep,
            plan,
            former: Vec::new(),
            false_rules: BTreeMap::new(),
            provenance,
        }
    }

    /// Reads a manifest. One of a later format is a `BadInput`; any other error means damage.
    pub fn read(file: impl Read + Seek) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }
        // Nothing of the file is kept in memory until it has passed the checks of its format and its
        // checksum.
        let mut input = BufReader::new(file);
        let version = serde_json::from_reader(&mut input).map_err(std::io::Error::from);
        let Version { format } = version.context("it is not JSON")?;
        if format > FORMAT.into() {
            return Err(bad_input!(
                "the run is in format {format}, and this gamesweep reads up to {FORMAT}: upgrade it"
            ));
        }
        checksum::check(&mut input)?;
        input.rewind()?;
        let mut bytes = Vec::new();
        input.read_to_end(&mut bytes)?;
        Self::parse(&bytes)
    }

    /// This is apart from the generic `read`, so that the parser is compiled only in this crate.
    fn parse(json: &[u8]) -> Result<Self> {
        let mut manifest: Self = serde_json::from_slice(json)?;
        inheritance::fill_in_format_1(&mut manifest, json)?;
        manifest.check()?;
        Ok(manifest)
    }

    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        Self::read(Cursor::new(bytes))
    }

    /// Validates what was read. A run may come from anyone, and its tables' names become paths.
    fn check(&self) -> Result<()> {
        for (index, spec) in self.plan.stages.iter().enumerate() {
            ensure!(spec.awaited().all(|earlier| earlier < index), "its stages are out of order");
        }
        for name in self.all_stages().iter().filter_map(|stage| stage.spec.table.as_deref()) {
            let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            ensure!(plain && !name.is_empty(), "{name:?} cannot be the name of a table");
        }
        Ok(())
    }

    /// The stages of the plan and then the former ones, all with their inputs given by fingerprint.
    pub fn all_stages(&self) -> Vec<FormerStage> {
        let as_former = |spec: &StageSpec| FormerStage {
            spec: StageSpec { inputs: Vec::new(), after: Vec::new(), ..spec.clone() },
            inputs: spec.awaited().map(|input| self.plan.stages[input].fingerprint).collect(),
        };
        self.plan.stages.iter().map(as_former).chain(self.former.iter().cloned()).collect()
    }

    /// Extends `found` by every present or former stage that depends on a stage in it, directly or
    /// through others.
    pub fn with_dependents(&self, mut found: BTreeSet<Fingerprint>) -> BTreeSet<Fingerprint> {
        let stages = self.all_stages();
        loop {
            let before = found.len();
            for stage in &stages {
                if stage.inputs.iter().any(|input| found.contains(input)) {
                    found.insert(stage.spec.fingerprint);
                }
            }
            if found.len() == before {
                return found;
            }
        }
    }

    pub fn to_json(&self) -> Result<Vec<u8>> {
        let json = serde_json::to_string_pretty(self)?;
        let body = json.strip_suffix('}').context("not an object")?.trim_end();
        let bytes = [body, &checksum::closing_text(Fingerprint::of(body))].concat().into_bytes();
        if bytes.len() as u64 > Self::MAX_BYTES {
            return Err(bad_input!(
                "the sweep and its plan take more than 256 MiB: move its long lists to files"
            ));
        }
        Ok(bytes)
    }
}

/// A sweep file and the files that it names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredSweep {
    pub name: String,
    pub text: String,
    /// The files, keyed by the paths that the sweep file uses for them.
    pub files: BTreeMap<String, StoredFile>,
    #[serde(default)]
    pub history: History,
}

impl StoredSweep {
    pub fn from_json(json: &[u8]) -> Result<Self> {
        Ok(serde_json::from_slice(json)?)
    }

    /// Whether the two have the same text and files, whatever their histories.
    pub fn is_written_as(&self, other: &Self) -> bool {
        self.text == other.text && self.files == other.files
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredFile {
    pub hash: Fingerprint,
    pub bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// The release that started the run.
    pub version: String,
    /// When the run was started, in RFC 3339 and UTC.
    pub created: String,
    pub platform: String,
}
