//! Scripts with a shape. They get their positions as data, and record their options with `move`
//! and `split`.
//!
//! `moves` keeps nothing from call to call. So compiled code may give a call up at any point, and
//! the interpreter then makes the same call afresh. That is how every error gets Lua's own message
//! and line, and how the compiler can leave out whatever is rare.

mod declaration;
pub(crate) mod edits;
mod interpreter;
mod lookup_check;
mod objects;
mod quick_move;
pub(crate) mod recorder;
pub(crate) mod upvalues;

use std::{
    cell::{OnceCell, RefCell},
    collections::BTreeSet,
    rc::Rc,
    sync::{Arc, Once},
};

use gamesweep_games::{
    Player,
    rules::{CodeArray, Marks, ShapedMoves, ShapedScript, is_checking},
    shapes::{OptionList, PackedShape},
};
use mlua::IntoLua;

use self::interpreter::Interpreter;
pub(crate) use self::interpreter::{SORT, TopLevel};
use super::{
    budget::{self, STEPS},
    compiler::{self, CodeCache, Compiled},
    message::{is_out_of_memory, quoted, raised},
    players::{PLAYERS, PlayerUses},
    results::Failure,
    tokens::{PlayerParameter, text_at, text_before, tokens},
    wrong_players::Constant,
};

/// The interpreter's limit on steps while the engine is checking the rules for mistakes. It is lower
/// than the usual one, and a position that needs more is not compared with compiled code.
const STEPS_WHILE_CHECKING: u64 = 20_000_000;

/// A script, with what the threads of a process share of it.
pub(crate) struct Source {
    pub path: String,
    pub text: String,
    /// Whether its text sets a `shape` anywhere.
    may_have_shape: bool,
    pub code: CodeCache,
    /// Each of these warnings is logged only once.
    slow_call_warning: Once,
    misspelling_warning: Once,
}

impl Source {
    pub fn new(path: &str, text: String) -> Self {
        let mut source = Self {
            path: path.to_owned(),
            text,
            may_have_shape: false,
            code: CodeCache::default(),
            slow_call_warning: Once::new(),
            misspelling_warning: Once::new(),
        };
        source.may_have_shape = source.line_of("shape").is_some();
        source
    }

    /// The first line on which a global or a field of this name is set.
    fn line_of(&self, name: &str) -> Option<usize> {
        let tokens = tokens(&self.text);
        let is_set = |&place: &usize| {
            tokens[place].text == name
                && matches!(text_at(&tokens, place + 1), "=" | ",")
                && text_before(&tokens, place) != "local"
        };
        (0..tokens.len()).find(is_set).map(|place| tokens[place].line)
    }

    /// The script's path, with a line if there is one.
    fn place(&self, line: Option<usize>) -> String {
        match line {
            Some(line) => format!("{}:{line}", self.path),
            None => self.path.clone(),
        }
    }
}

/// Loads a script with some of its parameters set. Returns `None` if it has no shape.
pub(crate) fn load(
    source: &Arc<Source>,
    parameters: &[(String, i64)],
) -> Result<Option<ShapedScript>, String> {
    if !source.may_have_shape {
        return Ok(None);
    }
    let Some(top_level) = TopLevel::run(source, parameters)? else { return Ok(None) };
    let shape = Rc::clone(&top_level.shape);
    let is_impartial = top_level.is_impartial;
    let (moves, why_interpreted) = Moves::new(source, top_level)?;
    let mentions_split = tokens(&source.text).iter().any(|token| token.text == "split");
    Ok(Some(ShapedScript {
        may_split: mentions_split || shape.declaration().regions.is_some(),
        parameters: moves.parameters.clone(),
        moves: Box::new(moves),
        shape,
        is_impartial,
        why_interpreted,
    }))
}

/// One thread's copy of a script.
struct Moves {
    source: Arc<Source>,
    parameters: Vec<(String, i64)>,
    shape: Rc<PackedShape>,
    compiled: Option<Compiled>,
    /// It is dropped when a call changes a variable of the script's top level, which is an error. The
    /// next call then loads the script again.
    interpreter: RefCell<Option<Interpreter>>,
    player_uses: OnceCell<PlayerUses>,
}

/// Why the interpreter has no list of options.
struct Refusal {
    message: String,
    /// Whether it ran out of steps, time, memory or stack, or could not be loaded again. Compiled code
    /// may rightly succeed in those cases.
    has_hit_a_limit: bool,
}

impl Moves {
    /// Prepares a script whose top level has run. If it cannot be compiled, the reason is returned too.
    fn new(source: &Arc<Source>, top_level: TopLevel) -> Result<(Self, Option<String>), String> {
        let compiled = compiler::compile(source, &top_level);
        let why_interpreted = compiled.as_ref().err().cloned();
        let moves = Self {
            source: Arc::clone(source),
            parameters: top_level.parameters.clone(),
            shape: Rc::clone(&top_level.shape),
            compiled: compiled.ok(),
            interpreter: RefCell::new(Some(Interpreter::new(source, top_level)?)),
            player_uses: OnceCell::new(),
        };
        Ok((moves, why_interpreted))
    }

    /// Replaces `out` by a player's options, and returns the line of each if `wants_lines`.
    fn interpret(
        &self,
        position: &[u64],
        player: impl IntoLua,
        out: &mut OptionList,
        wants_lines: bool,
    ) -> Result<Vec<usize>, Refusal> {
        let mut slot = self.interpreter.borrow_mut();
        if slot.is_none() {
            let loaded = TopLevel::run(&self.source, &self.parameters).and_then(|top_level| {
                Interpreter::new(&self.source, top_level.ok_or("the script has changed")?)
            });
            *slot = Some(loaded.map_err(|message| Refusal { message, has_hit_a_limit: true })?);
        }
        let interpreter = slot.as_ref().expect("it has just been loaded");
        let steps = if is_checking() { STEPS_WHILE_CHECKING } else { STEPS };
        let result = interpreter.call(position, player, steps, out, wants_lines);
        let has_run_out = budget::has_run_out();
        let changed = interpreter.changed_constant(&self.source);
        let line_of_moves = result.is_err().then(|| interpreter.line_of_moves()).flatten();
        if changed.is_some() {
            *slot = None;
        }
        match (result, changed) {
            (Ok(lines), None) => Ok(lines),
            (Err(Failure::Raised(error)), _) => {
                let message = raised(&self.source.path, &error);
                let has_hit_a_limit =
                    has_run_out || is_out_of_memory(&error) || message.contains("stack overflow");
                Err(Refusal { message, has_hit_a_limit })
            }
            (Err(Failure::Wrong(cause)), _) => {
                let place = self.source.place(line_of_moves);
                Err(Refusal { message: format!("{place}: {cause}"), has_hit_a_limit: false })
            }
            (Ok(_), Some(message)) => Err(Refusal { message, has_hit_a_limit: false }),
        }
    }

    /// Adds the position and the player to a message.
    fn in_call(&self, message: &str, position: &[u64], player: Player) -> String {
        let position = quoted(&self.shape.write(position));
        let name = PLAYERS[player as usize];
        format!("{message}, in `moves` at {position} for the player \"{name}\" ({player:?})")
    }

    /// Lists options with the interpreter. `given_up_at` is the line at which compiled code gave this
    /// call up, if it did.
    #[inline(never)]
    fn list_slowly(
        &self,
        position: &[u64],
        player: Player,
        out: &mut OptionList,
        given_up_at: Option<usize>,
    ) -> Result<(), String> {
        let listed = self.interpret(position, PLAYERS[player as usize], out, false);
        listed.map_err(|refusal| self.in_call(&refusal.message, position, player))?;
        if given_up_at.is_some() && !is_checking() {
            self.source.slow_call_warning.call_once(|| {
                let cause = "compiled code cannot do this with the values that it met, so such \
                             positions are interpreted, which is slower";
                let message = format!("{}: {cause}", self.source.place(given_up_at));
                tracing::warn!("{}", self.in_call(&message, position, player));
            });
        }
        Ok(())
    }

    /// Returns a message if compiled code gives other options than the interpreter, or gives options
    /// where that finds an error. There is nothing to compare if compiled code gives the call up, or if
    /// the interpreter hits a limit.
    fn disagreement(&self, position: &[u64], player: Player) -> Option<String> {
        let compiled = &mut OptionList::default();
        self.compiled.as_ref()?.list(position, player, compiled).ok()?;
        let interpreted = &mut OptionList::default();
        let result = self.interpret(position, PLAYERS[player as usize], interpreted, false);
        let is_consistent = match result {
            Ok(_) => {
                interpreted == compiled && self.looks_up_rightly(position, player, interpreted)
            }
            Err(refusal) => refusal.has_hit_a_limit,
        };
        if is_consistent {
            return None;
        }
        let message =
            format!("{}: the compiled script and the interpreter disagree", self.source.path);
        Some(format!(
            "{}. This is a bug in gamesweep: please report it, and add `compiled = false` to the \
             script meanwhile",
            self.in_call(&message, position, player)
        ))
    }

    /// Returns a message if the script compares the player with something that it never is.
    fn wrong_player(&self, position: &[u64]) -> Option<String> {
        let fields = self.shape.fields().len();
        let uses = self.player_uses.get_or_init(|| {
            let interpreter = self.interpreter.borrow();
            // The player comes after a tuple's fields, or after the one position of any other shape.
            let given = PlayerParameter { function: "moves", place: fields.max(1) };
            PlayerUses::read(&self.source.text, given, interpreter.as_ref().map(|it| &it.sandbox))
        });
        let moves = |player: &Constant| {
            let listed = &mut OptionList::default();
            self.interpret(position, player, listed, false).ok()?;
            let parts = |index| Vec::from_iter(listed.option(index, fields).map(<[u64]>::to_vec));
            let options = (0..listed.count(fields)).map(|index| (parts(index), listed.gain(index)));
            Some(BTreeSet::from_iter(options))
        };
        uses.mistake(|| quoted(&self.shape.write(position)), moves)
    }
}

impl ShapedMoves for Moves {
    #[inline]
    fn list(&self, position: &[u64], player: Player, out: &mut OptionList) -> Result<(), String> {
        let Some(compiled) = &self.compiled else {
            return self.list_slowly(position, player, out, None);
        };
        match compiled.list(position, player, out) {
            Ok(()) => Ok(()),
            Err(line) => self.list_slowly(position, player, out, Some(line)),
        }
    }

    #[inline]
    fn look_up(
        &self,
        tuple: &[u64],
        player: Player,
        array: CodeArray,
        marks: &mut Marks,
    ) -> Option<usize> {
        self.compiled.as_ref()?.look_up(tuple, player, array, marks)
    }

    fn places(&self, position: &[u64], player: Player) -> Result<Vec<String>, String> {
        let listed = &mut OptionList::default();
        let lines = self.interpret(position, PLAYERS[player as usize], listed, true);
        let lines = lines.map_err(|refusal| refusal.message)?;
        Ok(lines.into_iter().map(|line| self.source.place(Some(line))).collect())
    }

    fn line_of(&self, name: &str) -> Option<usize> {
        self.source.line_of(name)
    }

    fn own_mistake(&self, position: &[u64]) -> Option<String> {
        let disagreement = Player::BOTH.into_iter().find_map(|it| self.disagreement(position, it));
        disagreement.or_else(|| self.wrong_player(position))
    }
}

#[cfg(test)]
mod tests;
