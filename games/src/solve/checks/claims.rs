//! Whether `components` and `normalize` keep the value of a position.

use super::answers::{listed, quote, shortened};
use crate::{Arena, Fault, Game, Options, Player, solve::AnyRules};

/// A message shows a value of up to this many characters.
const LONGEST_VALUE: usize = 200;

/// How a value is found without trusting what the rules claim of the position.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evaluation {
    /// From its options, which are split and normalized as usual. That costs little once the
    /// position's own value is known, so it reaches the largest positions of a run. If every claim
    /// is true, this gives the true value; so a disagreement shows that a claim is false, at the
    /// position or at one of its subpositions.
    OneMove,
    /// From the moves alone, to the end of play.
    Plain,
}

impl Evaluation {
    fn value(self, rules: &AnyRules, arena: &mut Arena, text: &str) -> Result<Game, Fault> {
        let position = rules.position(text)?;
        if self == Self::Plain {
            return position.plain_value(arena);
        }
        let mut sides = [Options::new(), Options::new()];
        for player in Player::BOTH {
            for parts in position.options_in_parts(player)? {
                let mut sum = Game::ZERO;
                for part in &parts {
                    let value = rules.value(arena, part)?;
                    sum = arena.add(sum, value)?;
                }
                sides[player as usize].push(sum);
            }
        }
        Ok(arena.game(&sides[0], &sides[1])?)
    }

    /// Says what is false in how the rules split a position, or normalize its parts.
    pub fn false_claim(
        self,
        rules: &AnyRules,
        arena: &mut Arena,
        position: &str,
    ) -> Result<Option<String>, Fault> {
        let parts = rules.position(position)?.components()?;
        if parts != [rules.read(position)?] {
            let mut sum = Game::ZERO;
            for part in &parts {
                let value = self.value(rules, arena, part)?;
                sum = arena.add(sum, value)?;
            }
            if let Some(values) = self.contradiction(rules, arena, position, sum)? {
                let position = shortened(&quote(position));
                let parts = listed(&Vec::from_iter(parts.iter().map(|part| quote(part))));
                return Ok(Some(format!(
                    "`components` is wrong: components({position}) gives {parts}, whose sum {values}"
                )));
            }
        }
        for part in &parts {
            let normalized = rules.position(part)?.normalized()?;
            if normalized == *part {
                continue;
            }
            let claimed = self.value(rules, arena, &normalized)?;
            if let Some(values) = self.contradiction(rules, arena, part, claimed)? {
                let part = shortened(&quote(part));
                let normalized = shortened(&quote(&normalized));
                return Ok(Some(format!(
                    "`normalize` is wrong: normalize({part}) gives {normalized}, which {values}"
                )));
            }
        }
        Ok(None)
    }

    /// The end of a message, if the position's value is not the `claimed` one.
    fn contradiction(
        self,
        rules: &AnyRules,
        arena: &mut Arena,
        position: &str,
        claimed: Game,
    ) -> Result<Option<String>, Fault> {
        let found = self.value(rules, arena, position)?;
        if found == claimed {
            return Ok(None);
        }
        let mut text = |game| {
            let text = arena.text(game, LONGEST_VALUE).ok().flatten();
            text.unwrap_or_else(|| "a long value".to_owned())
        };
        let doubt = match self {
            Self::OneMove => " (unless the mistake is in splitting or normalizing a subposition)",
            Self::Plain => "",
        };
        let position = shortened(&quote(position));
        Ok(Some(format!("is {}, but {position} is {}{doubt}", text(claimed), text(found))))
    }
}
