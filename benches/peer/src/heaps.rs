//! Grundy sequences beside ogsolve, whose solvers are the crate `ogs`.

use std::process::ExitCode;

use gamesweep_games::heaps::{Resources, Sequence};
use ogs::{NaiveSolver, RC2Solver, RCSolver, Solver};

use crate::measure::cpu_seconds;

const WORKS: [(&str, usize); 3] = [("0.6", 1 << 20), ("0.354", 2_000_000), ("0.007", 1 << 17)];

struct Timed {
    seconds: f64,
    values: Vec<u16>,
}

/// Takes a code, a number of heaps, and the seconds after which to give up.
type Method = fn(&str, usize, f64) -> Option<Timed>;

const METHODS: [(&str, Method); 5] = [
    ("rc", theirs::<RCSolver<true>>),
    ("rcs", theirs::<RCSolver<false>>),
    ("rc2", theirs::<RC2Solver<true>>),
    ("rc2s", theirs::<RC2Solver<false>>),
    ("naive", theirs::<NaiveSolver>),
];

fn theirs<S: Solver<Stats = ()>>(code: &str, heaps: usize, limit: f64) -> Option<Timed> {
    let start = cpu_seconds();
    let mut solver = S::with_capacity(code.parse().expect("an octal code"), heaps);
    for heap in 0..heaps {
        solver.next();
        if heap % 4096 == 0 && cpu_seconds() - start > limit {
            return None;
        }
    }
    let seconds = cpu_seconds() - start;
    (seconds < limit).then(|| Timed { seconds, values: solver.nimbers().to_vec() })
}

/// Runs every method, each for no longer than the best before it.
fn their_best(code: &str, heaps: usize) -> (&'static str, Timed) {
    let mut best = ("", Timed { seconds: f64::INFINITY, values: Vec::new() });
    for (name, method) in METHODS {
        if let Some(faster) = method(code, heaps, best.1.seconds) {
            best = (name, faster);
        }
    }
    best
}

fn ours(code: &str, heaps: usize) -> Timed {
    let start = cpu_seconds();
    let mut sequence = Sequence::new(code.parse().expect("an octal code"));
    sequence.extend_to(heaps, Resources::with_bytes(1 << 28)).expect("it fits");
    Timed { seconds: cpu_seconds() - start, values: sequence.terms().to_vec() }
}

pub fn compare() -> ExitCode {
    println!("| Work | ogsolve | gamesweep | Ratio | Values |\n|---|---:|---:|---:|---|");
    let mut all_agree = true;
    for (code, heaps) in WORKS {
        let (method, theirs) = their_best(code, heaps);
        let mut runs = [(); 3].map(|()| ours(code, heaps));
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let agree = runs.iter().all(|run| run.values == theirs.values);
        all_agree &= agree;
        println!(
            "| {code}, {heaps} heaps | {:.2} s (`{method}`) | {:.3} s | {:.1}× | {} |",
            theirs.seconds,
            runs[1].seconds,
            theirs.seconds / runs[1].seconds,
            if agree { "agree" } else { "DIFFER" }
        );
    }
    if all_agree { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
