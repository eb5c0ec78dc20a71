//! `eval`: evaluates expressions without a sweep.

use std::path::PathBuf;

use anyhow::Result;
use gamesweep_games::{
    Arena, Error, Fault, Game, Player,
    notation::{Answer, Expression, Scope},
    solve::{Catalogue, Convention, Library},
};
use gamesweep_schemas::bad_input;
use serde_json::{Map, Value, json};

use crate::{
    describe::{as_json, describe, winner},
    draw,
    expressions::{Expressions, Reply, classified},
    false_rules::bad_rules,
    resources::Limits,
    rule_files::add_script_files,
};

/// A value's text is left out past this many characters.
pub const LONGEST_TEXT: usize = 1 << 22;

#[derive(clap::Args)]
pub struct Eval {
    #[command(flatten)]
    expressions: Expressions,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
struct Options {
    /// Print a line of JSON for each input, with `error` if it has no answer
    #[arg(long, group = "style")]
    json: bool,
    /// Draw the thermograph, and a position's board, as SVG
    #[arg(long, group = "style")]
    svg: bool,
    /// Draw the same as TikZ
    #[arg(long, group = "style")]
    tikz: bool,
    /// List each side's winning moves in a position or a sum
    #[arg(long)]
    moves: bool,
    /// A Lua ruleset, which becomes a function named after its file
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    #[command(flatten)]
    limits: Limits,
}

struct Evaluator {
    options: Options,
    arena: Arena,
    library: Library,
}

impl Eval {
    pub fn run(self, mut catalogue: Catalogue) -> Result<()> {
        let Self { expressions, options } = self;
        options.limits.limit_script_memory();
        add_script_files(&mut catalogue, &options.rules)?;
        let budget = options.limits.arena_budget();
        let mut evaluator =
            Evaluator { options, arena: Arena::with_budget(budget), library: catalogue.library() };
        expressions.each(evaluator.options.json, |text| evaluator.answer(text))
    }
}

impl Evaluator {
    fn answer(&mut self, text: &str) -> Result<Reply> {
        let scope = Scope { variables: &[], library: &mut self.library };
        let expression = Expression::parse(text, scope).map_err(|error| bad_input!("{error}"))?;
        let Self { options, arena, library } = self;
        let shown = arena.with_room(|arena| match expression.answer_or_search(arena, library)? {
            Answer::Value(game) => options.show(arena, library, game, &expression),
            _ if options.moves => Err("--moves takes a position or a sum".to_owned().into()),
            _ if options.svg || options.tikz => Err("only a value can be drawn".to_owned().into()),
            Answer::Truth(truth) if options.json => Ok(Reply::Json(json!({ "value": truth }))),
            Answer::Truth(truth) => Ok(Reply::Text(truth.to_string())),
            Answer::Fact(fact) => Ok(match as_json(arena, fact, LONGEST_TEXT)? {
                value if options.json => Reply::Json(json!({ "value": value })),
                Value::String(text) => Reply::Text(text),
                other => Reply::Text(other.to_string()),
            }),
            Answer::Values(games) => {
                let texts = games
                    .iter()
                    .map(|&game| Ok(arena.text(game, LONGEST_TEXT)?.unwrap_or_else(too_long)));
                let mut texts = texts.collect::<Result<Vec<_>, Error>>()?;
                texts.sort();
                Ok(if options.json {
                    Reply::Json(json!({ "values": texts }))
                } else {
                    Reply::Text(texts.join(", "))
                })
            }
        });
        library.check_what_was_met(arena).map_err(bad_rules)?;
        shown.map_err(classified)
    }
}

fn too_long() -> String {
    "(too long to print)".to_owned()
}

impl Options {
    fn show(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        game: Game,
        expression: &Expression,
    ) -> Result<Reply, Fault> {
        let position = expression.as_position();
        if self.svg || self.tikz {
            let board = position
                .map(|(rules, position)| library.open(rules)?.sketch(position))
                .transpose()?;
            let picture = draw::value(arena, game, board.as_ref())?;
            return Ok(Reply::Text(if self.svg { picture.svg() } else { picture.tikz() }));
        }
        let mut columns = describe(arena, game, &["atomic_weight", "reduced"], LONGEST_TEXT)?;
        if self.moves {
            for (player, key) in Player::BOTH.into_iter().zip(["left_moves", "right_moves"]) {
                let moves = winning_moves(arena, library, expression, player)?;
                columns.insert(key.to_owned(), moves.into());
            }
        }
        if self.json {
            return Ok(Reply::Json(columns.into()));
        }
        let quote = if position.is_some() { "\"" } else { "" };
        Ok(Reply::Text(summary(&columns, quote)))
    }
}

/// A player's winning moves. They are written as positions if the expression is one position, and
/// otherwise as expressions.
fn winning_moves(
    arena: &mut Arena,
    library: &mut Library,
    expression: &Expression,
    player: Player,
) -> Result<Vec<String>, Fault> {
    if let Some((rules, position)) = expression.as_position() {
        return library.open(rules)?.position(position)?.winning_moves(arena, player);
    }
    let sum = expression.as_sum(arena, library, &[], Convention::Normal)?;
    sum.winning_moves(&mut library.context(arena), player)
}

/// The value on a line of its own, then what is known of it.
fn summary(columns: &Map<String, Value>, quote: &str) -> String {
    let text = |key: &str| columns[key].as_str().map_or_else(too_long, str::to_owned);
    let mut lines = vec![
        ("outcome", format!("{} ({})", text("outcome"), winner(&text("outcome")))),
        ("birthday", columns["birthday"].to_string()),
        ("stops", format!("{} and {}", text("left_stop"), text("right_stop"))),
        ("mean", text("mean")),
        ("temperature", text("temperature")),
    ];
    if columns["is_all_small"] == true {
        lines.push(("atomic weight", text("atomic_weight")));
    } else if columns["reduced"] != columns["value"] {
        lines.push(("reduced", text("reduced")));
    }
    lines.push(("id", text("id")));
    for (key, label) in [("left_moves", "Left wins by"), ("right_moves", "Right wins by")] {
        if let Some(moves) = columns.get(key).and_then(Value::as_array) {
            let options = moves.iter().filter_map(Value::as_str);
            let options = Vec::from_iter(options.map(|option| format!("{quote}{option}{quote}")));
            let listed = options.join(&format!("\n{:17}", ""));
            lines.push((label, if options.is_empty() { "no move".to_owned() } else { listed }));
        }
    }
    text("value")
        + &String::from_iter(lines.iter().map(|(label, text)| format!("\n  {label:<15}{text}")))
}
