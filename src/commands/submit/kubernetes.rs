//! `submit kubernetes`.

use std::{collections::BTreeMap, io::Write};

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use bytesize::ByteSize;
use gamesweep_coordinator::service::Credentials;
use gamesweep_games::solve::Catalogue;
use gamesweep_schemas::{Fingerprint, Manifest, Plan, bad_input};
use gamesweep_worker::Resources;
use minijinja::context;

use super::{claim::Claim, kubectl::Kubectl, render};
use crate::{
    resources::parse_size,
    room,
    shell::quoted,
    sources::{PlannedSweep, SweepSource},
};

const MANIFESTS: &str = include_str!("../../../deploy/kubernetes.yaml");
const PORT: u16 = 7457;
/// What a ConfigMap may hold, less room for its keys.
const MAX_SWEEP_BYTES: u64 = 1_000_000;
/// The first Kubernetes 1.x with a Job's `successPolicy`.
const SUCCESS_POLICY_SINCE: u32 = 31;

#[derive(clap::Args)]
pub struct Kubernetes {
    /// A sweep file, or the name of a built-in example
    sweep: std::path::PathBuf,
    /// An image of this release, built from deploy/Containerfile
    #[arg(long, value_name = "IMAGE")]
    image: String,
    /// How many workers
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..=50_000))]
    workers: u32,
    /// CPUs for each worker, such as 4 or 500m
    #[arg(long, value_name = "N", default_value = "1", value_parser = parse_millicores)]
    cpus: u32,
    /// Memory for each worker
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = parse_size)]
    memory: u64,
    /// CPUs for the coordinator, which encodes all the Parquet
    #[arg(long, value_name = "N", default_value = "250m", value_parser = parse_millicores)]
    coordinator_cpus: u32,
    /// Memory for the coordinator
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = parse_size)]
    coordinator_memory: u64,
    /// The size of the run's volume [default: what it has, or 10GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    storage: Option<u64>,
    /// The volume's storage class [default: what it has, or the cluster's]
    #[arg(long, value_name = "NAME")]
    storage_class: Option<String>,
    /// The namespace [default: kubectl's]
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,
    /// What the objects are named after [default: the sweep]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// Set aside the results of steps that have changed, and of what depends on them, and compute them again
    #[arg(long)]
    recompute: bool,
    /// Print the manifests, with their new credentials, and apply nothing
    #[arg(long)]
    dry_run: bool,
}

/// What is new in each submission of a run.
struct Submission {
    credentials: Credentials,
    /// New credentials need new pods, and a Job's pods cannot be changed.
    generation: String,
    has_success_policy: bool,
}

fn parse_millicores(text: &str) -> Result<u32, String> {
    let millicores = match text.strip_suffix('m') {
        Some(number) => number.parse().ok(),
        None => text.parse::<f64>().ok().map(|cpus| (cpus * 1000.0).ceil() as u32),
    };
    millicores
        .filter(|millicores| (1..=4_096_000).contains(millicores))
        .ok_or("write a number of CPUs, as in 4 or 500m".to_owned())
}

impl Kubernetes {
    pub fn run(self, catalogue: Catalogue) -> Result<()> {
        let source = SweepSource::find(&self.sweep, catalogue)?;
        let planned = source.plan_read_only()?;
        room::check_units(&planned.sweep)?;
        let kubectl = Kubectl { namespace: self.namespace.as_deref() };
        let (mut claim, has_success_policy) = if self.dry_run {
            (Claim::new(self.title(&planned)), true)
        } else {
            let claim = Claim::find(&kubectl, self.title(&planned), &planned.stored.name)?;
            (claim, kubectl.minor_version()?.is_some_and(|minor| minor >= SUCCESS_POLICY_SINCE))
        };
        claim.request(self.storage, self.storage_class.as_deref())?;
        let credentials = Credentials::generate()?;
        let generation = format!("{:06x}", Fingerprint::of(&credentials.certificate).0 as u32 >> 8);
        let submission = Submission { credentials, generation, has_success_policy };
        let manifests = self.manifests(&planned, &claim, &submission)?;
        let mut out = std::io::stdout().lock();
        if self.dry_run {
            return Ok(out.write_all(manifests.as_bytes())?);
        }
        kubectl.apply(&manifests)?;
        let name = &claim.name;
        let label = format!("app.kubernetes.io/instance={name}");
        let earlier = format!("--selector={label},gamesweep/generation!={}", submission.generation);
        kubectl.call(&["delete", "jobs", "--wait=false", &earlier], "")?;
        let kubectl = kubectl.command_line();
        let run = quoted(&source.default_out);
        Ok(writeln!(
            out,
            "Applied {name}.\n  \
             watch:   {kubectl} exec deployment/{name} -- /gamesweep status /data/run\n           \
             {kubectl} logs --follow deployment/{name}\n  \
             tunnel:  {kubectl} port-forward service/{name} {PORT}  # leave it running, for fetch\n  \
             fetch:   (umask 077; {kubectl} get secret {name} -o 'jsonpath={{.data.join\\.toml}}' | base64 -d > join.toml)\n           \
             gamesweep fetch --join join.toml --address 127.0.0.1:{PORT} --out {run} --wait\n  \
             stop:    {kubectl} delete deployment,job,service,secret,configmap --selector={label}\n  \
             discard: {kubectl} delete persistentvolumeclaim {name}"
        )?)
    }

    /// What the user calls the run.
    fn title<'a>(&'a self, planned: &'a PlannedSweep) -> &'a str {
        self.name.as_ref().unwrap_or(&planned.stored.name)
    }

    /// The sweep travels as a ConfigMap that is mounted in the shape of a run with no results.
    fn manifests(
        &self,
        planned: &PlannedSweep,
        claim: &Claim,
        submission: &Submission,
    ) -> Result<String> {
        let Submission { credentials, generation, has_success_policy } = submission;
        let name = &claim.name;
        let manifest = Manifest::new(planned.stored.clone(), Plan::default()).to_json()?;
        let bytes = manifest.len() as u64
            + planned.stored.files.values().map(|file| file.bytes).sum::<u64>();
        if bytes > MAX_SWEEP_BYTES {
            return Err(bad_input!(
                "the sweep and its files take {}, and a ConfigMap holds 1 MiB. Store entries as Parquet, \
                 or run the coordinator where the files are and only the workers in the cluster",
                ByteSize(bytes)
            ));
        }
        let mut inputs = BTreeMap::new();
        for (path, file) in &planned.stored.files {
            inputs.insert(file.hash.to_string(), BASE64_STANDARD.encode(planned.file(path)?));
        }
        let join = credentials.join_file(&format!("{name}:{PORT}")).to_toml()?;
        let worker = Resources { threads: self.cpus.div_ceil(1000) as usize, memory: self.memory };
        render(
            MANIFESTS,
            context! {
                name,
                generation,
                inputs,
                has_success_policy,
                title => self.title(planned),
                namespace => self.namespace,
                image => self.image,
                port => PORT,
                host_variable => format!("{}_SERVICE_HOST", name.to_uppercase().replace('-', "_")),
                manifest => BASE64_STANDARD.encode(manifest),
                credentials => BASE64_STANDARD.encode(credentials.to_toml()?),
                join => BASE64_STANDARD.encode(join),
                workers => self.workers,
                threads => worker.threads,
                millicores => self.cpus,
                memory => self.memory,
                thread_memory => worker.thread_memory(),
                coordinator_millicores => self.coordinator_cpus,
                coordinator_memory => self.coordinator_memory,
                storage => claim.bytes,
                storage_class => claim.class,
                recompute => self.recompute,
            },
        )
    }
}
