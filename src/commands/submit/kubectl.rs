//! `kubectl`, aimed at one namespace.

use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::call;
use crate::shell::quoted;

pub struct Kubectl<'a> {
    /// The namespace, or `None` for that of the user's context.
    pub namespace: Option<&'a str>,
}

impl Kubectl<'_> {
    pub fn call(&self, arguments: &[&str], input: &str) -> Result<String> {
        call(Command::new("kubectl").args(self.namespace_option()).args(arguments), input)
    }

    /// An object, if it exists.
    pub fn get(&self, kind: &str, name: &str) -> Result<Option<Value>> {
        let text = self.call(&["get", kind, name, "--ignore-not-found", "--output=json"], "")?;
        if text.is_empty() {
            return Ok(None);
        }
        serde_json::from_str(&text).with_context(|| format!("cannot read kubectl's {kind} {name}"))
    }

    /// The server's minor version, such as 34 for 1.34, if it reports one.
    pub fn minor_version(&self) -> Result<Option<u32>> {
        let text = self.call(&["version", "--output=json"], "")?;
        let versions: Value = serde_json::from_str(&text).unwrap_or_default();
        let minor = versions["serverVersion"]["minor"].as_str();
        Ok(minor.and_then(|minor| minor.trim_end_matches('+').parse().ok()))
    }

    /// Applies all the manifests, or none if the server would refuse one.
    pub fn apply(&self, manifests: &str) -> Result<()> {
        // Applying on the client would copy the Secret and the sweep into annotations.
        let apply = ["apply", "--server-side", "--force-conflicts", "--filename=-"];
        self.call(&[&apply[..], &["--dry-run=server"]].concat(), manifests)
            .context("nothing was changed")?;
        self.call(&apply, manifests)?;
        Ok(())
    }

    /// The start of a command for the user to paste.
    pub fn command_line(&self) -> String {
        match self.namespace_option() {
            Some(option) => format!("kubectl {}", quoted(option)),
            None => "kubectl".to_owned(),
        }
    }

    fn namespace_option(&self) -> Option<String> {
        self.namespace.map(|namespace| format!("--namespace={namespace}"))
    }
}
