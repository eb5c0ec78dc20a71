//! Finding out whether a script expects the player to be something other than `"left"` or `"right"`.

use super::{
    blind_conditions,
    budget::{self, STEPS},
    sandbox::Sandbox,
    tokens::{PlayerParameter, tokens},
    wrong_players::{Constant, Suspect, suspects},
};

/// The names that scripts are given for the players, indexed by `Player`.
pub(super) const PLAYERS: [&str; 2] = ["left", "right"];

/// What the text of a script shows about its use of the player.
pub(super) struct PlayerUses {
    /// The message for a mistake that is certain from the text alone.
    certain_mistake: Option<String>,
    /// The constants that the script may mistake for a player.
    suspects: Vec<Suspect>,
}

/// Whether a condition on the variable `player` has the same truth for both players.
fn is_blind(sandbox: &Sandbox, condition: &str) -> Option<bool> {
    sandbox.enter().ok()?;
    budget::start_call(STEPS);
    let code = format!("local player = ... return not ({condition})");
    let truth = |player| sandbox.lua.load(&code).call::<bool>(player).ok();
    Some(truth(PLAYERS[0])? == truth(PLAYERS[1])?)
}

impl PlayerUses {
    /// Reads a script that is loaded in `sandbox`.
    pub fn read(text: &str, given: PlayerParameter, sandbox: Option<&Sandbox>) -> Self {
        let tokens = tokens(text);
        Self {
            certain_mistake: blind_conditions::find(&tokens, given, &|code| {
                is_blind(sandbox?, code)
            }),
            suspects: suspects(&tokens, given),
        }
    }

    /// Returns a message if the script compares the player with something that it never is. `moves`
    /// gives a player's moves at one position, or `None` if the script fails. `text` writes that
    /// position.
    pub fn mistake<M: PartialEq>(
        &self,
        text: impl FnOnce() -> String,
        moves: impl Fn(&Constant) -> Option<M>,
    ) -> Option<String> {
        let Some(Suspect { constant, line }) = self.player_with_own_moves(moves) else {
            return self.certain_mistake.clone();
        };
        Some(format!(
            "line {line} compares the player with {constant}, but the player is always \"left\" or \
             \"right\". That changes the moves from {}",
            text()
        ))
    }

    /// The first suspect that, passed as the player, gets other moves than Left, Right and its own
    /// [near miss](Constant::near_miss) do.
    fn player_with_own_moves<M: PartialEq>(
        &self,
        moves: impl Fn(&Constant) -> Option<M>,
    ) -> Option<&Suspect> {
        if self.suspects.is_empty() {
            return None;
        }
        let real = PLAYERS.map(|player| moves(&Constant::Text(player.to_owned())));
        self.suspects.iter().find(|suspect| {
            let own = moves(&suspect.constant);
            let differs = |other: &Option<_>| other.is_some() && *other != own;
            own.is_some()
                && real.iter().all(differs)
                && differs(&moves(&suspect.constant.near_miss()))
        })
    }
}
