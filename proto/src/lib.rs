//! The gRPC contract, and the file that tells a worker where to use it.

use serde::{Deserialize, Serialize};

mod generated {
    tonic::include_proto!("gamesweep");
}
pub use generated::*;

/// The metadata key of the caller's release.
pub const VERSION_KEY: &str = "gamesweep-version";
/// The metadata key of `Bearer TOKEN`.
pub const TOKEN_KEY: &str = "authorization";
/// The metadata key of the class of an error, as JSON.
pub const CLASS_KEY: &str = "gamesweep-class";
/// The name in every coordinator's certificate. A worker trusts that one certificate, so the
/// coordinator may move between hosts.
pub const SERVER_NAME: &str = "gamesweep";

/// The contents of `join.toml`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct JoinFile {
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub complete: bool,
    /// Whether the coordinator has stopped, and taken its token and certificate out of the file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stopped: bool,
    /// The coordinator's address, as `HOST:PORT`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub address: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub token: String,
    /// The coordinator's certificate, in PEM.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub certificate: String,
}

impl JoinFile {
    /// No join file is larger than this.
    pub const MAX_BYTES: u64 = 64 << 10;

    /// Parses a join file. The error quotes none of it, since the file holds a secret.
    pub fn from_toml(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}');
        let file: Self = toml::from_str(text).map_err(|error| error.message().to_owned())?;
        let fields = [
            ("address", &file.address),
            ("token", &file.token),
            ("certificate", &file.certificate),
        ];
        match fields.iter().find(|(_, value)| value.is_empty()) {
            Some((key, _)) if !file.complete && !file.stopped => Err(format!("it has no `{key}`")),
            _ => Ok(file),
        }
    }

    pub fn to_toml(&self) -> Result<String, toml::ser::Error> {
        toml::to_string(self)
    }
}
