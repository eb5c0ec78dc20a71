//! `solve`: who wins, and how.

mod threads;

use std::path::PathBuf;

use anyhow::Result;
use gamesweep_games::{
    Arena, Fault,
    notation::read_sum,
    solve::{Catalogue, Convention, Library, Wanted, Winners},
};
use serde_json::json;

use self::threads::{Attempt, Threads};
use crate::{
    describe::winner,
    expressions::{Expressions, Reply, classified},
    false_rules::bad_rules,
    resources::Limits,
    rule_files::add_script_files,
};

#[derive(clap::Args)]
pub struct Solve {
    #[command(flatten)]
    expressions: Expressions,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
struct Options {
    /// A player who cannot move wins
    #[arg(long)]
    misere: bool,
    /// Find the scores and best moves of a script that calls `points`
    #[arg(long, conflicts_with_all = ["misere", "grundy", "genus"])]
    scoring: bool,
    /// Find the Grundy value too, if the game is impartial
    #[arg(long)]
    grundy: bool,
    /// Find the genus too, if the game is impartial
    #[arg(long)]
    genus: bool,
    /// Print a line of JSON for each input, with `error` if it has no answer
    #[arg(long)]
    json: bool,
    /// A Lua ruleset, which becomes a function named after its file
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    #[command(flatten)]
    limits: Limits,
}

impl Solve {
    pub fn run(self, mut catalogue: Catalogue) -> Result<()> {
        let Self { expressions, options } = self;
        options.limits.limit_script_memory();
        add_script_files(&mut catalogue, &options.rules)?;
        let convention = Solution::convention(options.misere, options.scoring);
        let wanted =
            Wanted { outcome: true, moves: true, grundy: options.grundy, genus: options.genus };
        let mut threads = Threads::new(catalogue, convention, options.limits);
        expressions.each(options.json, |text| {
            let Attempt { solution, nodes } = threads.solve(text, wanted).map_err(bad_rules)?;
            let mut reply = options.show(solution.map_err(classified)?);
            if let Reply::Json(object) = &mut reply {
                object["nodes"] = nodes.into();
            }
            Ok(reply)
        })
    }
}

/// Who wins a sum, and how.
pub struct Solution {
    /// In scoring play this is `None`, and there are scores instead.
    pub outcome: Option<&'static str>,
    pub scores: Option<[i64; 2]>,
    pub left_move: Option<String>,
    pub right_move: Option<String>,
    pub grundy: Option<u32>,
    pub genus: Option<String>,
}

impl Solution {
    pub fn convention(is_misere: bool, is_scoring: bool) -> Convention {
        if is_scoring {
            Convention::Scoring
        } else if is_misere {
            Convention::Misere
        } else {
            Convention::Normal
        }
    }

    pub fn find(
        arena: &mut Arena,
        library: &mut Library,
        text: &str,
        convention: Convention,
        wanted: Wanted,
    ) -> Result<Self, Fault> {
        library.make_room_for_search(arena);
        arena.with_room(|arena| {
            let sum = read_sum(arena, library, text, convention)?;
            let answers = sum.solve(&mut library.context(arena), wanted)?;
            let [left, right] =
                answers.moves.map(|option| option.map(|it| it.text(arena)).transpose());
            Ok(Self {
                outcome: answers.outcome.map(Winners::letter),
                scores: answers.scores,
                left_move: left?,
                right_move: right?,
                grundy: answers.grundy,
                genus: answers.genus.map(|genus| genus.to_string()),
            })
        })
    }
}

impl Options {
    fn show(&self, solution: Solution) -> Reply {
        let Solution { outcome, scores, left_move: left, right_move: right, grundy, genus } =
            solution;
        if let Some(scores) = scores {
            return self.show_scores(scores, [left, right]);
        }
        let outcome = outcome.unwrap_or_default();
        if self.json {
            let mut object = json!({ "outcome": outcome, "left_move": left, "right_move": right });
            if self.grundy {
                object["grundy"] = grundy.into();
            }
            if self.genus {
                object["genus"] = genus.into();
            }
            return Reply::Json(object);
        }
        let mut lines = vec![format!("{outcome} ({})", winner(outcome))];
        for (label, option, wins_in) in
            [("Left wins by", left, ["L", "LD", "N"]), ("Right wins by", right, ["R", "DR", "N"])]
        {
            let wins = wins_in.contains(&outcome);
            let option =
                option.as_deref().unwrap_or(if wins { "having no move" } else { "no move" });
            lines.push(format!("  {label:<15}{option}"));
        }
        lines.extend(grundy.map(|grundy| format!("  {:<15}{grundy}", "Grundy value")));
        lines.extend(genus.map(|genus| format!("  {:<15}{genus}", "Genus")));
        Reply::Text(lines.join("\n"))
    }

    fn show_scores(&self, scores: [i64; 2], moves: [Option<String>; 2]) -> Reply {
        if self.json {
            return Reply::Json(json!({
                "left_score": scores[0],
                "right_score": scores[1],
                "left_move": moves[0],
                "right_move": moves[1],
            }));
        }
        let mut lines =
            vec![format!("{} if Left starts, and {} if Right does", scores[0], scores[1])];
        for (label, option) in ["Left plays to", "Right plays to"].into_iter().zip(moves) {
            lines.push(format!("  {label:<15}{}", option.as_deref().unwrap_or("no move")));
        }
        Reply::Text(lines.join("\n"))
    }
}
