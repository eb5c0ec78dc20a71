//! Cram's Grundy values beside the crate `igs`. Neither side builds a database beforehand.

use std::process::ExitCode;

use gamesweep_games::{
    Arena,
    solve::{Convention, Library, Sum},
};
use igs::{
    games::cram::{Cram, LessMovesFirst, SmallerComponentsFirst},
    solver::{Solver, br::BRDecomposableGameSolver, lvb::LVBDecomposableGameSolver},
    transposition_table::{TTSuccinct64, bit_mixer::stafford13, cluster_policy::Fifo},
};

use crate::measure::cpu_seconds;

/// Rows and columns: a small board, on which the fastest method is picked, and the one that counts.
const WORKS: [[(u8, u8); 2]; 3] = [[(3, 11), (3, 13)], [(4, 7), (4, 9)], [(5, 6), (5, 7)]];

type Method = fn(u8, u8) -> u32;

/// One of its searches, with one of its orders of moves and its compact table.
macro_rules! method {
    ($search:ident, $order:ident) => {
        (concat!(stringify!($search), ", ", stringify!($order)), |rows, columns| {
            let cram = Cram::new(columns, rows);
            let table = TTSuccinct64::new(24, 2, 4, stafford13, Fifo);
            Solver::new(&cram, table, (), $order, ()).$search().into()
        })
    };
}

const METHODS: [(&str, Method); 4] = [
    method!(nimber_of_initial_br_aspset, SmallerComponentsFirst),
    method!(nimber_of_initial_br_aspset, LessMovesFirst),
    method!(nimber_of_initial_lvb, SmallerComponentsFirst),
    method!(nimber_of_initial_lvb, LessMovesFirst),
];

fn ours(rows: u8, columns: u8) -> u32 {
    let mut library = Library::default();
    let rules = library.open("cram").expect("it is built in");
    let board = rules.position(&format!("{rows}x{columns}")).expect("it fits").term();
    let sum = Sum::new(vec![board], Convention::Normal);
    let grundy = sum.grundy(&mut library.context(&mut Arena::default()));
    grundy.expect("it has room").expect("it is impartial")
}

fn timed(method: Method, (rows, columns): (u8, u8)) -> (f64, u32) {
    let start = cpu_seconds();
    let value = method(rows, columns);
    (cpu_seconds() - start, value)
}

pub fn compare() -> ExitCode {
    println!("| Board | igs | gamesweep | Ratio | Values |\n|---|---:|---:|---:|---|");
    let mut all_agree = true;
    for [trial, board] in WORKS {
        let trials = METHODS.map(|(name, method)| (timed(method, trial).0, name, method));
        let (_, name, best) = trials.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("four");
        let ((theirs, their_value), (ours, our_value)) = (timed(best, board), timed(ours, board));
        all_agree &= their_value == our_value;
        println!(
            "| {}×{} | {theirs:.2} s ({name}) | {ours:.2} s | {:.1}× | {} |",
            board.0,
            board.1,
            theirs / ours,
            if their_value == our_value { "agree" } else { "DIFFER" }
        );
    }
    if all_agree { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
