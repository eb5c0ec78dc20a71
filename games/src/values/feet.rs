//! The `feet_*` columns, which describe the infinitesimals that lie at a value's stops.
//!
//! In a *fight* the players alternate, each using only options that achieve the stop. It ends at
//! the first position whose two stops agree. That position minus its stop is a *foot*.

use std::collections::BTreeSet;

use xxhash_rust::xxh3::xxh3_128;

use crate::{Arena, Game, Player, Report, Result};

/// A foot or a subtree with a longer text is written as its hash, so that reports stay short.
const LONGEST_PIECE: usize = 200;

fn initial(player: Player) -> &'static str {
    ["L", "R"][player as usize]
}

impl Arena {
    /// Writes a report as text, which is equal for two values exactly when their reports are. It
    /// has the stop and the result of the fight when Left starts, and then when Right starts.
    pub fn report(&mut self, game: Game, report: Report) -> Result<String> {
        let stops = self.stops(game)?;
        let left = self.fight(game, Player::Left, report)?.join("; ");
        let right = self.fight(game, Player::Right, report)?.join("; ");
        Ok(format!("{}: {left} / {}: {right}", stops[0], stops[1]))
    }

    /// Describes the fight that `mover` starts, as the members of a set or as one tree.
    fn fight(&mut self, game: Game, mover: Player, report: Report) -> Result<Vec<String>> {
        if let Some(pieces) = self.known.fights.pieces.get(&(game, mover, report)) {
            return Ok(pieces.clone());
        }
        let pieces = match self.cold_stop(game)? {
            Some(_) if report == Report::Mover => vec![initial(mover).to_owned()],
            Some(stop) => {
                let foot = self.add_number(game, -stop)?;
                vec![self.describe_foot(foot, mover, report)?]
            }
            None => self.descend(|arena| arena.describe_choices(game, mover, report))?,
        };
        let fights = &mut self.known.fights;
        fights.text_bytes += pieces.iter().map(|piece| piece.len() + 64).sum::<usize>();
        fights.pieces.insert((game, mover, report), pieces.clone());
        Ok(pieces)
    }

    fn describe_foot(&mut self, foot: Game, mover: Player, report: Report) -> Result<String> {
        if let (Report::Weight, Some(leaf)) = (report, self.as_leaf(foot)) {
            return Ok(leaf.ups.to_string());
        }
        let text = match self.text(foot, LONGEST_PIECE)? {
            Some(text) => text,
            None => format!("#{:032x}", self.id(foot)?),
        };
        Ok(if report == Report::Tree { format!("{text} {}", initial(mover)) } else { text })
    }

    /// Describes the fight in a hot game, from the fights in the options that achieve the stop.
    fn describe_choices(
        &mut self,
        game: Game,
        mover: Player,
        report: Report,
    ) -> Result<Vec<String>> {
        let opponent = mover.opponent();
        let stop = self.stop_handles(game)?[mover as usize];
        let mut pieces = BTreeSet::new();
        for option in self.options(game, mover)? {
            if self.stop_handles(option)?[opponent as usize] == stop {
                pieces.extend(self.fight(option, opponent, report)?);
            }
        }
        let pieces = Vec::from_iter(pieces);
        if pieces.len() == 1 || !matches!(report, Report::Chooser | Report::Tree) {
            return Ok(pieces);
        }
        let mut subtrees = pieces.join("; ");
        if subtrees.len() > LONGEST_PIECE {
            subtrees = format!("#{:032x}", xxh3_128(subtrees.as_bytes()));
        }
        Ok(vec![format!("{}({subtrees})", initial(mover))])
    }
}
