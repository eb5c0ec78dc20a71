//! What becomes of a run's results when the user's rules that made them fail a check.

use anyhow::Result;
use gamesweep_schemas::{Manifest, StageSpec, layout};

use crate::directory::RunDirectory;

impl RunDirectory {
    /// Records in the manifest that some rules are false, which stops every process that works on
    /// the run. Then sets aside the results of the stages that have the fingerprint or lineage of
    /// one of the `users`, and all that was made from them. Returns the manifest, or `None` if the
    /// run has no such stage.
    ///
    /// `users` are the stages that compute with the rules, and `read` gives the manifest in the
    /// present format.
    pub fn withdraw_rules(
        &self,
        name: &str,
        mistake: &str,
        users: &[&StageSpec],
        read: impl FnOnce() -> Result<Option<Manifest>>,
    ) -> Result<Option<Manifest>> {
        let _lock = self.lock();
        let Some(mut manifest) = read()? else { return Ok(None) };
        let is_user = |spec: &StageSpec| {
            users.iter().any(|user| {
                let same_lineage = user.lineage.is_some() && user.lineage == spec.lineage;
                same_lineage || user.fingerprint == spec.fingerprint
            })
        };
        let stages = manifest.all_stages();
        let direct = stages.iter().map(|stage| &stage.spec).filter(|spec| is_user(spec));
        let tainted = manifest.with_dependents(direct.map(|spec| spec.fingerprint).collect());
        if tainted.is_empty() {
            return Ok(None);
        }
        manifest.false_rules.insert(name.to_owned(), mistake.to_owned());
        self.remove(layout::VIEWS)?;
        self.write(layout::MANIFEST, &manifest.to_json()?)?;
        self.revoke_temporaries();
        self.remove_directory(layout::SO_FAR);
        self.set_aside(layout::FACTS)?;
        for stage in stages.iter().filter(|stage| tainted.contains(&stage.spec.fingerprint)) {
            self.withdraw(&stage.spec, "from rules that are wrong")?;
        }
        Ok(Some(manifest))
    }
}
