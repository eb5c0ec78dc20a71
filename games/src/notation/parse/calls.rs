//! Names: variables, and calls of functions, facts and rulesets.

use super::{Dialect, Operand, Parser, nodes_of};
use crate::{
    notation::{
        functions::{Apply, FUNCTIONS, Function, INCENTIVES},
        quantity::{Quantity, Type},
        scan::{Parsed, SyntaxError},
        tree::Node,
    },
    suggest::unknown,
    values::facts::{FACTS, Fact},
};

/// The functions that have a rule of their own in [`Parser::call`].
const SPECIAL: [&str; 3] = ["times", "if", "heap"];

impl Parser<'_> {
    pub(super) fn name(&mut self, word: &str, start: usize) -> Parsed<Operand> {
        if self.text.look_ahead(|text| text.accept("(")) {
            return self.bracketed(|parser| parser.call(word, start));
        }
        if let Some(index) = self.find_variable(word) {
            return Ok(self.variable(index, start));
        }
        if let Ok(truth) = word.to_lowercase().parse() {
            return Ok(self.constant(Quantity::Boolean(truth), Type::Boolean, start));
        }
        let starts_with_word =
            |name: &&str| name.split_once('-').is_some_and(|(first, _)| first == word);
        let message = match self.library.names().find(starts_with_word) {
            Some(rules) if self.text.sees("-") => {
                format!("in an expression, `{rules}` is `{}`", rules.replace('-', "_"))
            }
            _ if word.eq_ignore_ascii_case("null") => {
                "nothing compares with NULL: write `is null` or `is not null`".to_owned()
            }
            _ => {
                let noun = if self.dialect == Dialect::Columns { "column" } else { "variable" };
                unknown(noun, word, &Vec::from_iter(self.variables.iter().map(|known| known.name)))
            }
        };
        Err(self.text.error_at(start, message))
    }

    /// Parses what is between the brackets after `word`.
    fn call(&mut self, word: &str, start: usize) -> Parsed<Operand> {
        let rules = self.library.spelling(word).map(str::to_owned);
        // A ruleset of the user's may share its name with a function.
        if let Some(rules) = &rules
            && self.text.look_ahead(|text| text.quoted().is_ok() && text.accept(")"))
        {
            return Ok(Operand { start, ..self.quoted_position(rules)? });
        }
        let name = word.to_ascii_lowercase();
        if let Some(function) = FUNCTIONS.iter().find(|function| function.name == name) {
            return self.function(function, start);
        }
        if let Some(fact) = Fact::find(&name) {
            return self.fact(fact, start);
        }
        match (&*name, rules) {
            ("times", _) => self.multiple(start),
            ("heap", _) => Ok(Operand { start, ..self.heap()? }),
            ("if", _) => self.conditional(start, Self::expression),
            // The argument is not a quoted position, so this fails with a message that says why.
            (_, Some(rules)) => self.quoted_position(&rules),
            _ => Err(self.no_function(word, start)),
        }
    }

    fn no_function(&self, word: &str, start: usize) -> SyntaxError {
        if INCENTIVES.iter().any(|(name, _)| name.eq_ignore_ascii_case(word)) {
            let message = format!("`{word}` gives a set of values, so it stands alone, in `eval`");
            return self.text.error_at(start, message);
        }
        let mut known = Vec::from_iter(self.library.names().map(|name| name.replace('-', "_")));
        known.extend(FUNCTIONS.iter().map(|function| function.name.to_owned()));
        known.extend(FACTS.iter().map(|fact| fact.name.to_owned()));
        known.extend(INCENTIVES.iter().map(|&(name, _)| name.to_owned()));
        known.extend(SPECIAL.map(str::to_owned));
        known.sort();
        known.dedup();
        self.text.error_at(start, unknown("function", word, &known))
    }

    /// Parses one argument, of any type, for each of the `parameters`.
    fn arguments(&mut self, name: &str, parameters: &[&str], start: usize) -> Parsed<Vec<Operand>> {
        let arguments = self.list(")", Self::sum)?;
        if arguments.len() != parameters.len() {
            let parameters = parameters.join(", ");
            let message = format!("wrong number of arguments: write `{name}({parameters})`");
            return Err(self.text.error_at(start, message));
        }
        Ok(arguments)
    }

    fn function(&mut self, function: &Function, start: usize) -> Parsed<Operand> {
        let arguments = self.arguments(function.name, function.parameters, start)?;
        match function.apply {
            Apply::Operator(apply) => {
                let games = arguments.into_iter().map(|argument| self.as_game(argument));
                let games = games.collect::<Parsed<Vec<_>>>()?;
                Ok(self.add(Node::Call(apply, nodes_of(&games)), Type::Game, start, &games))
            }
            Apply::Arithmetic(apply) => {
                if function.name == "power" {
                    self.note_revision_2();
                }
                let numbers = arguments.into_iter().map(|argument| self.as_number(argument));
                let numbers = numbers.collect::<Parsed<Vec<_>>>()?;
                let result = self.arithmetic(apply, numbers[0], numbers[numbers.len() - 1])?;
                Ok(Operand { start, ..result })
            }
        }
    }

    fn fact(&mut self, fact: &'static Fact, start: usize) -> Parsed<Operand> {
        let argument = self.arguments(fact.name, &["g"], start)?[0];
        let game = self.as_game(argument)?;
        Ok(self.add(Node::Fact(fact, game.node), Type::of(fact), start, &[game]))
    }

    /// Parses the arguments of `times(n, g)`, which is undefined unless `n` is an integer.
    fn multiple(&mut self, start: usize) -> Parsed<Operand> {
        let arguments = self.arguments("times", &["n", "g"], start)?;
        let count = match arguments[0] {
            number @ Operand { kind: Type::Number, .. } => number,
            other => {
                let game = self.as_game(other)?;
                self.add(Node::NumberOfGame(game.node), Type::Number, game.start, &[game])
            }
        };
        let game = self.as_game(arguments[1])?;
        let node = Node::Multiple { count: count.node, game: game.node };
        Ok(self.add(node, Type::Game, start, &[count, game]))
    }
}
