//! The walks on day four alone, on one thread:
//! `cargo bench -p gamesweep-games --bench lattice -- [draw|estimate]...`. With `PORTABLE=1` they do without
//! AVX2 and AVX-512.

use std::{convert::Infallible, env, error::Error, hint::black_box, time::Instant};

use gamesweep_games::{
    days::lattice::{DRAWS_IN_A_BATCH, Day, Estimate, Interval, Pieces},
    values::kernel::Instructions,
};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(env::args().skip(1).filter(|word| word != "--bench"));
    let wanted = |name: &str| arguments.is_empty() || arguments.iter().any(|word| word == name);
    let instructions =
        if env::var_os("PORTABLE").is_some() { Instructions::Portable } else { Instructions::Best };

    let start = Instant::now();
    let day = Day::shared(4).ok_or("no day four")?;
    let whole = Interval::whole(day.order());
    let pieces = Pieces::new(day.order(), &whole, Some(day.mirror()), instructions);
    println!("the order and its pieces: {:.2?}", start.elapsed());

    if wanted("draw") {
        let start = Instant::now();
        let draws = 4 * DRAWS_IN_A_BATCH;
        pieces.draw(1, 0..draws, |_, set| {
            black_box(set);
            Ok::<_, Infallible>(())
        })?;
        println!("{draws} down-sets: {:.2?}", start.elapsed());
    }
    if wanted("estimate") {
        let start = Instant::now();
        let mut estimate = Estimate::default();
        (0..5).flat_map(|share| pieces.tally(1, share)).for_each(|tally| estimate.add(tally));
        let count = estimate.count();
        let error = estimate.standard_error();
        println!("{count:.3e} ± {error:.1e}: {:.2?}", start.elapsed());
    }
    Ok(())
}
