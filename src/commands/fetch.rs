//! `fetch`: copies a run from its coordinator.

use std::{
    path::{Component, Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use gamesweep_schemas::{BadInput, Manifest, bad_input, counted, layout};
use gamesweep_store::{Depth, RunDirectory, Survey, check_file, has_contents};
use gamesweep_worker::{Target, Wire};

use super::worker::Join;
use crate::{preview, so_far, supervise};

/// How often the files are listed, if the run keeps gathering them as they are fetched.
const ATTEMPTS: u32 = 20;

/// A small result that was listed may since have been gathered into its block's file.
#[derive(Debug)]
struct Gathered;

impl std::fmt::Display for Gathered {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the run's files keep changing")
    }
}

#[derive(clap::Args)]
pub struct Fetch {
    #[command(flatten)]
    join: Join,
    /// Where to put the copy. Files that it already has are not fetched again
    #[arg(long, value_name = "RUN")]
    out: PathBuf,
    /// Wait for the run to end
    #[arg(long)]
    wait: bool,
}

async fn connect(target: &Target) -> Result<Wire> {
    let path = target.join_file.display();
    let join = target.read()?.ok_or_else(|| bad_input!("there is no join file {path}"))?;
    if join.complete && join.token.is_empty() {
        return Err(bad_input!(
            "{path} says that the run is complete and its coordinator gone: start one with --keep-serving"
        ));
    }
    Wire::dial(target, &join).await
}

/// A connection and the run's files. With `wait`, only once the run has ended, whatever becomes of
/// the coordinator or the tunnel until then.
async fn listing(target: &Target, wait: bool) -> Result<(Wire, Vec<String>)> {
    let mut said = String::new();
    loop {
        let listed = async {
            let wire = connect(target).await?;
            let (ended, paths) = wire.list().await?;
            ensure!(ended || !wait, "the run has not ended");
            Ok((wire, paths))
        };
        match listed.await {
            Err(error) if wait && !error.is::<BadInput>() => {
                if std::mem::replace(&mut said, format!("{error:#}")) != said {
                    tracing::info!("waiting: {said}");
                }
            }
            listed => return listed,
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

impl Fetch {
    pub fn run(self) -> Result<()> {
        let (run, target) = (RunDirectory::for_output(&self.out)?, self.join.target());
        let manifest = supervise::on_runtime(1, async {
            let mut attempts = 1..ATTEMPTS;
            loop {
                let (wire, paths) = listing(&target, self.wait).await?;
                match copy(&wire, &run, &paths).await {
                    Err(error) if error.is::<Gathered>() && attempts.next().is_some() => {}
                    copied => break copied,
                }
            }
        })?;
        let survey = Survey::of(&run.held_to(&manifest), manifest, Depth::Labels)?;
        so_far::write_views(&survey)?;
        ensure!(
            survey.is_complete(),
            "the run is not complete: what there is so far is in {}; fetch again, or add --wait",
            self.out.display()
        );
        preview::print_run(&survey)
    }
}

async fn copy(wire: &Wire, run: &RunDirectory, paths: &[String]) -> Result<Manifest> {
    let mut bytes = Vec::new();
    wire.download(layout::MANIFEST, &mut bytes).await?;
    let manifest = Manifest::from_json(&bytes)?;
    run.follow(&manifest)?;
    run.create()?;
    run.write(layout::MANIFEST, &bytes)?;
    let run = &run.held_to(&manifest);
    let (mut fetched, mut missed) = (0, None);
    for path in paths.iter().filter(|path| *path != layout::MANIFEST) {
        let inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        let (directory, name) = path
            .rsplit_once('/')
            .filter(|_| inside)
            .context("the coordinator named a file outside the run")?;
        // `None` for a stage's record, which is small, and changes when the stage is sealed.
        let check = |file: &Path| match directory {
            layout::STAGES => None,
            layout::INPUTS => {
                let input = manifest.sweep.files.values().find(|it| it.hash.to_string() == name);
                Some(input.is_some_and(|&input| has_contents(file, input).unwrap_or(false)))
            }
            _ => Some(check_file(file).is_ok()),
        };
        if check(&run.path(path)) != Some(true) {
            run.make_directory(directory)?;
            let mut file = run.temporary(layout::WORK)?;
            let downloaded = wire.download(path, file.as_file_mut()).await;
            if let Err(error) = downloaded.with_context(|| format!("cannot fetch {path}")) {
                if !name.ends_with(".pack") {
                    return Err(error);
                }
                missed = Some(error.context(Gathered));
                continue;
            }
            ensure!(
                check(file.path()) != Some(false),
                "{path} is damaged at the coordinator: restart it, and it computes the file again"
            );
            run.replace_with(file, path)?;
            fetched += 1;
        }
    }
    tracing::info!("fetched {}", counted(fetched, "file"));
    missed.map_or(Ok(manifest), Err)
}
