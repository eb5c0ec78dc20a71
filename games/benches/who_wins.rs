//! The search for the winner, on one thread and in CPU time.
//!
//! `cargo bench -p gamesweep-games --bench who_wins` solves the problems that took MCGS half a
//! second or more. With arguments it solves those sums instead, each of which may start with
//! `misere:`, `grundy:` or both.

mod question;

use std::{env, error::Error};

use gamesweep_games::{Arena, clock::processor_time, notation::read_sum, solve::Library};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const MEMORY: usize = 6 << 30;

struct Solved {
    answer: String,
    seconds: f64,
    nodes: u64,
    megabytes: usize,
}

/// Starts from nothing, and finds a winning move for each player as well as the outcome.
fn solve(problem: &str) -> Result<Solved> {
    let (text, convention, wanted) = question::parse(problem);
    let began = processor_time();
    let arena = &mut Arena::with_budget(MEMORY);
    let library = &mut Library::default();
    let sum = read_sum(arena, library, text, convention)?;
    let context = &mut library.context(arena);
    let answers = sum.solve(context, wanted)?;
    let seconds = (processor_time() - began).as_secs_f64();
    let answer = match (answers.outcome, answers.grundy) {
        (Some(outcome), _) => outcome.letter().to_owned(),
        (None, grundy) => grundy.ok_or("it is not impartial")?.to_string(),
    };
    Ok(Solved {
        answer,
        seconds,
        nodes: context.nodes(),
        megabytes: context.arena.bytes() / 1_000_000,
    })
}

fn beside_mcgs() -> Result<()> {
    println!("| Family | MCGS | gamesweep | Ratio |\n|---|---:|---:|---:|");
    let mut ratios = Vec::new();
    for line in include_str!("../tests/facts/who-wins.tsv").lines().skip(1) {
        let row = Vec::from_iter(line.split('\t'));
        let theirs: f64 = row[3].parse()?;
        if theirs < 0.5 {
            continue;
        }
        let Solved { answer, seconds, .. } = solve(row[1])?;
        if answer != row[2] {
            return Err(format!("{}: {answer}, and MCGS has {}", row[1], row[2]).into());
        }
        println!("| {} | {theirs:.2} s | {seconds:.4} s | {:.0}× |", row[0], theirs / seconds);
        ratios.push(theirs / seconds);
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let least = ratios.iter().copied().fold(f64::INFINITY, f64::min);
    println!(
        "{} problems: {mean:.0}× in the geometric mean, and {least:.0}× at least",
        ratios.len()
    );
    Ok(())
}

fn main() -> Result<()> {
    let problems = Vec::from_iter(env::args().skip(1).filter(|word| word != "--bench"));
    if problems.is_empty() {
        return beside_mcgs();
    }
    for problem in problems {
        let Solved { answer, seconds, nodes, megabytes } = solve(&problem)?;
        println!("{problem} is {answer}: {seconds:.2} s, {nodes} nodes, {megabytes} MB");
    }
    Ok(())
}
