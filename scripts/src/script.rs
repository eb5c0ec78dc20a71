//! A script that works on strings, as a ruleset.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::BTreeSet,
    rc::Rc,
};

use gamesweep_games::{
    Player,
    rules::{Extras, Ruleset},
};
use gamesweep_schemas::grouped;
use mlua::{Function, IntoLuaMulti, Value};

use super::{
    budget::{self, LONG_STEPS, STEPS},
    message::{quoted, raised},
    players::{PLAYERS, PlayerUses},
    results::{self, Failure, LONGEST_POSITION},
    sandbox::Sandbox,
    tokens::PlayerParameter,
    wrong_players::Constant,
};

/// The functions that a script may define.
#[derive(Clone, Copy, PartialEq)]
enum Name {
    Options,
    Components,
    Normalize,
    Positions,
    Size,
    Neighbours,
}

/// Their names in Lua, indexed by `Name`.
const NAMES: [&str; 6] = ["options", "components", "normalize", "positions", "size", "neighbours"];

/// A script's state, with whatever it has cached.
struct Instance {
    /// The functions that the script defines, indexed by `Name`.
    functions: Vec<Option<Function>>,
    is_impartial: bool,
    sandbox: Sandbox,
    /// Whether no function has been called yet.
    is_fresh: Cell<bool>,
}

impl Instance {
    fn new(path: &str, text: &str) -> Result<Self, Failure> {
        let sandbox = Sandbox::new()?;
        let module = sandbox.run_script(path, text)?;
        let mut functions = Vec::new();
        for name in NAMES {
            functions.push(match module.raw_get(name)? {
                Value::Function(function) => Some(function),
                Value::Nil => None,
                _ => {
                    return Err(Failure::Wrong(format!(
                        "`{name}` must be a function; if it is a variable of your own, make it `local`"
                    )));
                }
            });
        }
        let is_impartial = results::flag(&module, "impartial")?.unwrap_or(false);
        Ok(Self { functions, is_impartial, sandbox, is_fresh: Cell::new(true) })
    }
}

pub(super) struct Script {
    path: String,
    text: String,
    /// The line of each function that is defined, by `Name`.
    lines: Vec<Option<usize>>,
    is_impartial: bool,
    /// `None` if it could not be loaded again after a failure.
    instance: RefCell<Option<Instance>>,
    /// It is filled when a check first needs it.
    player_uses: OnceCell<PlayerUses>,
}

impl Script {
    pub fn extras(&self) -> Extras<Self> {
        Extras {
            all_options: Self::all_options,
            own_mistake: Self::wrong_player,
            keeps_positions_whole: !self.defines(Name::Components)
                && !self.defines(Name::Normalize),
        }
    }

    pub fn load(path: &str, text: &str) -> Result<Self, String> {
        let instance = Instance::new(path, text).map_err(|failure| failure.in_loading(path))?;
        let line = |function: &Function| function.info().line_defined.unwrap_or_default();
        let lines = instance.functions.iter().map(|function| function.as_ref().map(line)).collect();
        let script = Self {
            path: path.to_owned(),
            text: text.to_owned(),
            lines,
            is_impartial: instance.is_impartial,
            instance: RefCell::new(Some(instance)),
            player_uses: OnceCell::new(),
        };
        if !script.defines(Name::Options) {
            return Err(format!(
                "{path} must set `shape` and define a global `function moves`, or define a global \
                 `function options(position, player)`"
            ));
        }
        Ok(script)
    }

    fn defines(&self, name: Name) -> bool {
        self.lines[name as usize].is_some()
    }

    /// Calls a function and reads its result. `spelled` writes the arguments for an error's message.
    fn call<T>(
        &self,
        name: Name,
        arguments: impl IntoLuaMulti + Copy,
        mut read: impl FnMut(Value) -> Result<T, Failure>,
        spelled: impl Fn() -> String,
    ) -> Result<T, String> {
        let mut slot = self.instance.borrow_mut();
        let failure = loop {
            let was_fresh = slot.as_ref().is_none_or(|instance| instance.is_fresh.get());
            let failure = match self.attempt(&mut slot, name, arguments).and_then(&mut read) {
                Ok(result) => return Ok(result),
                Err(failure) => failure,
            };
            // A call that was cut short may have left a cache half written, or the memory full, so
            // the script is loaded again. That is done now, so that it takes none of the next row's
            // time. The old state is dropped first, to give up its share of the memory.
            *slot = None;
            *slot = Instance::new(&self.path, &self.text).ok();
            // A call that ran out of memory is tried again in the fresh state, since what earlier
            // calls have cached must not decide whether it fits.
            if was_fresh || !failure.is_out_of_memory() {
                break failure;
            }
        };
        let path = &self.path;
        let line = self.lines[name as usize].unwrap_or_default();
        let call = format!("{}({})", NAMES[name as usize], spelled());
        Err(match failure {
            Failure::Raised(error) => format!("{}, in {call}", raised(path, &error)),
            Failure::Wrong(cause) => format!("{path}:{line}: {call} {cause}"),
        })
    }

    fn all_options(
        &self,
        position: &Rc<str>,
        player: Player,
        whole: &mut Vec<Rc<str>>,
        split: &mut Vec<Vec<Rc<str>>>,
    ) -> Result<(), String> {
        let player = PLAYERS[player as usize];
        let spelled = || format!("{}, \"{player}\"", quoted(position));
        let read = |value| results::options(value, whole, split);
        self.call(Name::Options, (&**position, player), read, spelled)
    }

    /// Returns a message if the script compares the player with something that it never is.
    fn wrong_player(&self, position: &Rc<str>) -> Option<String> {
        let uses = self.player_uses.get_or_init(|| {
            let instance = self.instance.borrow();
            let given = PlayerParameter { function: "options", place: 1 };
            PlayerUses::read(&self.text, given, instance.as_ref().map(|it| &it.sandbox))
        });
        let moves = |player: &Constant| {
            let mut slot = self.instance.borrow_mut();
            let value = self.attempt(&mut slot, Name::Options, (&**position, player)).ok()?;
            let mut options = Vec::new();
            let mut whole = Vec::new();
            results::options(value, &mut whole, &mut options).ok()?;
            options.extend(whole.into_iter().map(|option| vec![option]));
            Some(BTreeSet::from_iter(options))
        };
        uses.mistake(|| quoted(position), moves)
    }

    /// Calls a function once, after loading the script into `slot` if that is empty.
    fn attempt(
        &self,
        slot: &mut Option<Instance>,
        name: Name,
        arguments: impl IntoLuaMulti,
    ) -> Result<Value, Failure> {
        let instance = match slot {
            Some(instance) => instance,
            None => slot.insert(Instance::new(&self.path, &self.text)?),
        };
        let function = instance.functions[name as usize].as_ref();
        let function = function.ok_or_else(|| Failure::Wrong("is not defined".to_owned()))?;
        instance.is_fresh.set(false);
        instance.sandbox.enter()?;
        budget::start_call(if name == Name::Positions { LONG_STEPS } else { STEPS });
        Ok(instance.sandbox.plain(function.call(arguments)?)?)
    }
}

impl Ruleset for Script {
    type Position = Rc<str>;

    fn parse(&self, text: &str) -> Result<Rc<str>, String> {
        if text.len() > LONGEST_POSITION {
            let most = grouped(LONGEST_POSITION as u64);
            return Err(format!("a position has at most {most} bytes"));
        }
        Ok(text.into())
    }

    fn write(&self, position: &Rc<str>) -> String {
        position.to_string()
    }

    fn size(&self, position: &Rc<str>) -> Result<u32, String> {
        if !self.defines(Name::Size) {
            return Ok(position.chars().count() as u32);
        }
        self.call(Name::Size, &**position, results::size, || quoted(position))
    }

    /// The trait requires this, but the engine never calls it. It gets the whole and the split options
    /// together from `all_options`, through [`Script::extras`]. So nothing is lost by dropping the
    /// split ones here.
    fn options(
        &self,
        position: &Rc<str>,
        player: Player,
        out: &mut Vec<Rc<str>>,
    ) -> Result<(), String> {
        self.all_options(position, player, out, &mut Vec::new())
    }

    fn is_impartial(&self) -> bool {
        self.is_impartial
    }

    fn components(&self, position: &Rc<str>, out: &mut Vec<Rc<str>>) -> Result<(), String> {
        if !self.defines(Name::Components) {
            out.push(position.clone());
            return Ok(());
        }
        let read = |value| results::list(value, out);
        self.call(Name::Components, &**position, read, || quoted(position))
    }

    fn normalize(&self, position: Rc<str>) -> Result<Rc<str>, String> {
        if !self.defines(Name::Normalize) {
            return Ok(position);
        }
        let read = |value| results::position(&value, None);
        self.call(Name::Normalize, &*position, read, || quoted(&position))
    }

    fn positions(&self, size: u32) -> Result<Vec<Rc<str>>, String> {
        if !self.defines(Name::Positions) {
            return Err(format!("{} does not define `positions(size)`", self.path));
        }
        let mut out = Vec::new();
        let read = |value| results::list(value, &mut out);
        self.call(Name::Positions, size, read, || size.to_string())?;
        Ok(out)
    }

    fn neighbours(&self, position: &Rc<str>, out: &mut Vec<Rc<str>>) -> Result<(), String> {
        if !self.defines(Name::Neighbours) {
            return Err(format!(
                "a search needs {} to define a global `function neighbours(position)`, which \
                 returns a list of the positions that differ from it a little",
                self.path
            ));
        }
        let read = |value| results::list(value, out);
        self.call(Name::Neighbours, &**position, read, || quoted(position))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use gamesweep_games::{
        Arena, Error, Fault,
        notation::{Expression, Scope},
        solve::{Catalogue, Library},
        watch,
    };

    use super::*;

    /// A script whose position `hard` runs some statements, after half writing a cache.
    fn library(statements: &str) -> Library {
        let text = format!(
            "local busy, cache = false, {{}}
            function options(p)
              assert(not busy, 'the state was kept') busy = true
              if p == 'hard' then {statements} end
              cache[#cache + 1] = p:rep(100000) busy = false
              return {{}}
            end"
        );
        let mut catalogue = Catalogue::default();
        crate::add_script(&mut catalogue, "mine", "mine.lua", text).unwrap();
        catalogue.library()
    }

    fn evaluate(library: &mut Library, position: &str) -> Result<(), Fault> {
        let text = format!("mine('{position}')");
        let expression = Expression::parse_value(&text, Scope { variables: &[], library }).unwrap();
        match expression.value(&mut Arena::with_budget(1 << 24), library, &[]) {
            Err(Fault::At(place)) => Err(place.1),
            other => other.map(drop),
        }
    }

    #[test]
    fn the_time_limit_stops_whatever_a_script_does() {
        for statements in [
            "while true do end",
            "local s = ('a'):rep(200) s:find('a*a*a*a*a*a*a*a*b')",
            "local s = ('a'):rep(200) s:match('(.-)(.-)(.-)(.-)(.-)(.-)(.-)b')",
            "for _ in ('a'):rep(50):gmatch(('a?'):rep(50) .. ('a'):rep(50) .. 'b') do end",
            "string.gsub(('('):rep(3000000), '%b()', '')",
            "local s = ('a'):rep(9000000) s:find(s:sub(4000000) .. 'b', 1, true)",
            "local s = ('a'):rep(3000000) while true do local t = s:upper() .. s end",
            "while true do string.rep('', math.maxinteger) end",
            "while true do (pcall or function(f) f() end)(function() while true do end end) end",
            "table.move({}, 1, 1 << 60, 2)",
            "table.insert(setmetatable({}, { __len = function() return 1 << 60 end }), 1, 0)",
            "local n = 0 table.insert(setmetatable({}, { __len = function() n = n + 1 return n << 59 end }), 1, 0)",
            "table.remove(setmetatable({}, { __len = function() return 1 << 60 end }), 1)",
        ] {
            let mut library = library(statements);
            let limit = Some(Duration::from_millis(20));
            let result = watch::within(limit, || evaluate(&mut library, "hard"));
            assert_eq!(result, Err(Error::OutOfTime.into()), "{statements}");
            assert_eq!(evaluate(&mut library, "easy"), Ok(()));
        }
    }

    #[test]
    fn a_match_is_cut_off_only_if_it_is_long() {
        let matching = |pattern: &str| {
            let sandbox = Sandbox::new().unwrap();
            budget::start_call(100_000);
            let search = "for _ in ('a'):rep(10000):gmatch(...) do end";
            sandbox.lua.load(search).call::<()>(pattern).map_err(|error| error.to_string())
        };
        assert_eq!(matching("a*a*a*a*$"), Ok(()));
        for pattern in ["a*a*a*b", ".-.-.-b", "%bab", "(a*)%1b", &("a?".repeat(40) + "b")] {
            assert!(matching(pattern).unwrap_err().contains("too many steps"), "{pattern}");
        }
    }

    #[test]
    fn a_time_limit_takes_the_place_of_the_step_limit() {
        budget::start_call(STEPS);
        assert_eq!(budget::spend(2 * STEPS), Err(budget::Spent::Steps));
        assert_eq!(watch::within(Some(Duration::MAX), || budget::spend(2 * STEPS)), Ok(()));
    }

    #[test]
    fn the_scripts_of_a_thread_share_its_allowance() {
        budget::set_script_memory(8 << 20);
        let (mut first, mut second) = (library("p:rep(500000)"), library(""));
        assert_eq!(evaluate(&mut first, "hard"), Ok(()));
        assert_eq!(evaluate(&mut second, "easy"), Ok(()));
        assert_eq!(evaluate(&mut first, "hard"), Err(Error::OutOfMemory.into()));
        second.close();
        assert_eq!(evaluate(&mut first, "hard"), Ok(()));
    }

    #[test]
    fn only_a_call_that_needs_too_much_by_itself_is_out_of_memory() {
        budget::set_script_memory(4 << 20);
        for statements in [
            "for i = 1, 1e9 do cache[i] = { i } end",
            "p:rep(1e7)",
            "local t, s = {}, p:rep(2000) for i = 1, 1000 do t[i] = s end return t",
        ] {
            let mut library = library(statements);
            assert_eq!(evaluate(&mut library, "hard"), Err(Error::OutOfMemory.into()));
            // Together, these cache many times the allowance.
            for number in 0..50 {
                assert_eq!(evaluate(&mut library, &format!("p{number}")), Ok(()));
            }
        }
    }
}
