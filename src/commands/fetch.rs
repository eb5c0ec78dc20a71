//! `fetch`: copies a run from its coordinator.

use std::{
    path::{Component, Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use gamesweep_schemas::{BadInput, Class, Manifest, bad_input, counted, layout};
use gamesweep_store::{Depth, RunDirectory, Survey, check_file, has_contents};
use gamesweep_worker::{Connection, Target};

use super::worker::Join;
use crate::{preview, so_far, supervise};

/// How many times the files are listed, if the run keeps compacting them while they are fetched.
const ATTEMPTS: u32 = 20;

/// Marks the failure to fetch a small result, which may have been compacted since it was listed.
#[derive(Debug)]
struct Compacted;

impl std::fmt::Display for Compacted {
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
    /// Wait for the run to end. Its coordinator needs --keep-serving
    #[arg(long)]
    wait: bool,
}

async fn connect(target: &Target) -> Result<Connection> {
    let path = target.join_file.display();
    let join = target.read()?.ok_or_else(|| bad_input!("there is no join file {path}"))?;
    if join.complete && join.token.is_empty() {
        return Err(bad_input!(
            "{path} says that the run is complete and its coordinator gone: start one with --keep-serving"
        ));
    }
    let advice = "a coordinator stays up after its run has ended only with --keep-serving";
    Connection::open(target, &join).await.map_err(|error| {
        if Class::of(&error) == Class::Transport {
            return Class::Transport.error(format!("{error:#}; {advice}"));
        }
        error
    })
}

/// Connects, and lists the run's files. With `wait`, it tries until the run has ended, even if the
/// coordinator or the tunnel goes away meanwhile.
async fn listing(target: &Target, wait: bool) -> Result<(Connection, Vec<String>)> {
    let mut last_error = String::new();
    loop {
        let listed = async {
            let connection = connect(target).await?;
            let (ended, paths) = connection.list().await?;
            ensure!(ended || !wait, "the run has not ended");
            Ok((connection, paths))
        };
        match listed.await {
            Err(error) if wait && !error.is::<BadInput>() => {
                let message = format!("{error:#}");
                if message != last_error {
                    tracing::info!("waiting: {message}");
                    last_error = message;
                }
            }
            listed => return listed,
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

impl Fetch {
    pub fn run(self) -> Result<()> {
        let run = RunDirectory::for_output(&self.out)?;
        let target = self.join.target();
        let manifest = supervise::on_runtime(1, async {
            let mut attempt = 1;
            loop {
                let (connection, paths) = listing(&target, self.wait).await?;
                match copy(&connection, &run, &paths).await {
                    Err(error) if error.is::<Compacted>() && attempt < ATTEMPTS => attempt += 1,
                    copied => break copied,
                }
            }
        })?;
        let survey = Survey::of(&run.guarded_by(&manifest), manifest, Depth::Labels)?;
        so_far::write_views(&survey)?;
        ensure!(
            survey.is_complete(),
            "the run is not complete: what there is so far is in {}; fetch again, or add --wait",
            self.out.display()
        );
        preview::print_run(&survey)
    }
}

async fn copy(connection: &Connection, run: &RunDirectory, paths: &[String]) -> Result<Manifest> {
    let mut bytes = Vec::new();
    connection.download(layout::MANIFEST, &mut bytes).await?;
    let manifest = Manifest::from_json(&bytes)?;
    run.update_copy(&manifest)?;
    run.create()?;
    run.write(layout::MANIFEST, &bytes)?;
    let run = &run.guarded_by(&manifest);
    let mut fetched = 0;
    let mut missed = None;
    for path in paths.iter().filter(|path| *path != layout::MANIFEST) {
        let inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        let (directory, name) = path
            .rsplit_once('/')
            .filter(|_| inside)
            .context("the coordinator named a file outside the run")?;
        let is_sound = |file: &Path| {
            if directory != layout::INPUTS {
                return check_file(file).is_ok();
            }
            let input = manifest.sweep.files.values().find(|it| it.hash.to_string() == name);
            input.is_some_and(|&input| has_contents(file, input).unwrap_or(false))
        };
        // A stage record is always fetched: it is small, and changes when the stage is sealed.
        let is_stage_record = directory == layout::STAGES;
        if is_stage_record || !is_sound(&run.path(path)) {
            run.make_directory(directory)?;
            let mut file = run.temporary(layout::WORK)?;
            let downloaded = connection.download(path, file.as_file_mut()).await;
            if let Err(error) = downloaded.with_context(|| format!("cannot fetch {path}")) {
                if !name.ends_with(".pack") {
                    return Err(error);
                }
                missed = Some(error.context(Compacted));
                continue;
            }
            ensure!(
                is_stage_record || is_sound(file.path()),
                "{path} is damaged at the coordinator: restart it, and it computes the file again"
            );
            run.replace_with(file, path)?;
            fetched += 1;
        }
    }
    tracing::info!("fetched {}", counted(fetched, "file"));
    missed.map_or(Ok(manifest), Err)
}
