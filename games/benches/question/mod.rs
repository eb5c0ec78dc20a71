//! A question as a benchmark's command line asks it.

use gamesweep_games::solve::{Convention, Wanted};

/// Splits off the `misere:` or `grundy:`, or both, with which a sum may start.
pub fn parse(question: &str) -> (&str, Convention, Wanted) {
    let prefixed = question.rsplit_once(':').filter(|(prefix, _)| !prefix.contains('('));
    let (prefix, sum) = prefixed.unwrap_or(("", question));
    let convention =
        if prefix.contains("misere") { Convention::Misere } else { Convention::Normal };
    let grundy = prefix.contains("grundy");
    (sum, convention, Wanted { outcome: !grundy, moves: !grundy, grundy, genus: false })
}
