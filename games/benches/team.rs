//! One hard position on many workers, in virtual time.
//!
//! `cargo bench -p gamesweep-games --bench team -- SUM WORKERS...` solves a sum, which may start with
//! `misere:`, `grundy:` or both, once for each number of workers. `8x4` means 8 workers of 4 threads.

mod question;
#[path = "../tests/engine/simulation.rs"]
mod simulation;

use std::{env, error::Error, time::Duration};

use gamesweep_games::{clock::processor_time, solve::Catalogue};

use self::simulation::{Cluster, Problem};

/// The memory that all the simulated threads have together.
const MEMORY: usize = 16 << 30;
/// A message to the coordinator and its reply take this long, with the choice of a task.
const DELAY: Duration = Duration::from_millis(1);

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1).filter(|word| word != "--bench");
    let problem = arguments.next().ok_or("give a sum, and then some numbers of workers")?;
    let (text, convention, wanted) = question::parse(&problem);
    let problem = Problem { text, convention, wanted, catalogue: &Catalogue::default };
    // The clock is set by a search on one thread with no hub, which all else is compared with.
    let began = processor_time();
    let alone = problem.solve_alone(MEMORY);
    let time = processor_time() - began;
    let step = time.as_secs_f64() / alone.steps as f64;
    println!("alone: {:?}, {time:.2?}, {} nodes", alone.row, alone.nodes);
    println!("| Workers | Nodes, against one thread | Simulated time | Speed-up |");
    println!("|---:|---:|---:|---:|");
    for size in arguments {
        let (workers, threads) = size.split_once('x').unwrap_or((&size, "1"));
        let cluster = Cluster {
            workers: workers.parse()?,
            threads: threads.parse()?,
            memory: MEMORY,
            seconds_per_step: step,
            delay: if workers == "1" { DELAY / 50 } else { DELAY },
        };
        let solved = cluster.solve(&problem, &mut Default::default(), Duration::MAX);
        let solved = solved.ok_or("it was not solved")?;
        if solved.row != alone.row {
            return Err(format!("{size} workers give {:?}", solved.row).into());
        }
        let nodes = solved.nodes as f64 / alone.nodes as f64;
        let speed_up = time.div_duration_f64(solved.time);
        println!("| {size} | {nodes:.2} | {:.2?} | {speed_up:.1} |", solved.time);
    }
    Ok(())
}
