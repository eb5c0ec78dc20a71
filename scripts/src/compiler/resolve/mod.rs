//! From a script's text to a [`Program`]. This starts at `moves`, and adds each function and table of
//! the top level that can be reached from there.

mod constants;
mod definitions;
mod expressions;
mod statements;

use std::{collections::HashMap, ffi::c_void, rc::Rc};

use full_moon::{
    ast::{FunctionBody, Parameter},
    tokenizer::TokenReference,
};
use mlua::Value;

use self::definitions::{Definition, Definitions};
use super::{
    Result, Unsupported,
    program::{Function, FunctionId, Program, Variable, VariableId},
    runtime::Constants,
    types::{MOST_FUNCTIONS, Type},
    unsupported,
};
use crate::shaped::{SORT, TopLevel};

/// Larger programs would take long to compile, and deeper ones much stack.
const MOST_NODES: usize = 20_000;
const MOST_DEPTH: usize = 200;

/// What a name stands for within a function.
#[derive(Clone)]
enum Binding {
    Variable(VariableId),
    /// A `local` that is another name for a function of Lua's library.
    Alias(Value),
}

/// The names, labels and `...` of one function of the top level, and of those within it.
#[derive(Default)]
struct Scope {
    definitions: Rc<Definitions>,
    /// The line on which the function of the top level starts.
    first_line: usize,
    /// Whether the function is part of our `table.sort`, whose lines mean nothing to the user.
    is_in_sort: bool,
    upvalues: Vec<(String, Value)>,
    /// The functions that are being resolved, outermost first.
    functions: Vec<FunctionId>,
    names: Vec<(String, Binding)>,
    labels: Vec<(String, usize)>,
}

struct Resolver<'a> {
    top_level: &'a TopLevel,
    script: Rc<Definitions>,
    program: Program,
    constants: Constants,
    /// The type and the bits of each function and table of the top level that has been met, by its
    /// address in Lua.
    known: HashMap<*const c_void, (Type, u64)>,
    /// Those of them whose contents are still to be resolved, each with a line that names it.
    waiting: Vec<(Value, usize)>,
    scope: Scope,
    line: usize,
    /// How many labels have been numbered.
    labels: usize,
    /// How many statements and expressions have been resolved, and how deep the current one is nested.
    nodes: usize,
    depth: usize,
}

impl From<mlua::Error> for Unsupported {
    fn from(error: mlua::Error) -> Self {
        Self::at_no_line(error)
    }
}

fn text_of(token: &TokenReference) -> String {
    token.token().to_string()
}

pub(super) fn resolve(text: &str, top_level: &TopLevel) -> Result<(Program, Constants)> {
    let mut resolver = Resolver {
        top_level,
        script: Rc::new(Definitions::parse(text)?),
        program: Program {
            shape: top_level.shape.declaration().shape.clone(),
            is_in_any_order: top_level.shape.declaration().symmetry.is_some(),
            functions: Vec::new(),
            variables: Vec::new(),
            constant_keys: Type::NEVER,
            constant_values: Type::NEVER,
        },
        constants: Constants::new(),
        known: HashMap::new(),
        waiting: Vec::new(),
        scope: Scope::default(),
        line: 1,
        labels: 0,
        nodes: 0,
        depth: 0,
    };
    resolver.constant_value(&Value::Function(top_level.moves.clone()))?;
    while let Some((value, line)) = resolver.waiting.pop() {
        resolver.line = line;
        match &value {
            Value::Function(function) => resolver.function_of_the_top_level(function)?,
            Value::Table(table) => resolver.fill_constant_table(table)?,
            _ => {}
        }
    }
    Ok((resolver.program, resolver.constants))
}

impl Resolver<'_> {
    fn refuse<T>(&self, reason: impl Into<String>) -> Result<T> {
        unsupported(self.line, reason)
    }

    /// Notes the line of the token that is being resolved.
    fn move_to(&mut self, token: &TokenReference) {
        if !self.scope.is_in_sort {
            self.line = token.token().start_position().line();
        }
    }

    /// Resolves one statement or expression, and fails if the program is too large or too deep.
    fn nested<T>(&mut self, resolve: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.nodes += 1;
        self.depth += 1;
        if self.nodes > MOST_NODES || self.depth > MOST_DEPTH {
            return self.refuse("the code is too long; put data in tables at the top level");
        }
        let resolved = resolve(self);
        self.depth -= 1;
        resolved
    }

    fn new_function(&mut self) -> Result<FunctionId> {
        if self.program.functions.len() == MOST_FUNCTIONS {
            return self.refuse(format!("`moves` may use at most {MOST_FUNCTIONS} functions"));
        }
        self.program.functions.push(Function::default());
        Ok(self.program.functions.len() - 1)
    }

    fn current_function(&self) -> FunctionId {
        *self.scope.functions.last().expect("all code is within a function")
    }

    fn function_of_the_top_level(&mut self, function: &mlua::Function) -> Result<()> {
        let info = function.info();
        if info.source.as_deref() == Some(crate::sandbox::CHUNK_NAME) {
            return self
                .refuse("an iterator kept from `pairs` is not compiled; call `pairs` in the loop");
        }
        let is_in_sort = info.source.as_deref() == Some(crate::sandbox::SORT_CHUNK_NAME);
        let upvalues = self.top_level.upvalues.of(function)?;
        let definitions =
            if is_in_sort { Definitions::of_sort(SORT)? } else { Rc::clone(&self.script) };
        if !is_in_sort {
            self.line = info.line_defined.unwrap_or(self.line);
        }
        let Definition { body, is_method } = match definitions.find(&info) {
            Ok(definition) => definition,
            Err(reason) => return self.refuse(reason),
        };
        self.scope = Scope {
            definitions: Rc::clone(&definitions),
            first_line: self.line,
            is_in_sort,
            upvalues,
            ..Scope::default()
        };
        let id = self.known[&function.to_pointer()].0.functions().next();
        self.function(id.expect("it was met as a function"), body, *is_method)
    }

    fn function(&mut self, id: FunctionId, body: &FunctionBody, is_method: bool) -> Result<()> {
        let names = self.scope.names.len();
        let labels = std::mem::take(&mut self.scope.labels);
        self.scope.functions.push(id);
        self.program.functions[id].line = self.line;
        let mut parameters = Vec::new();
        if is_method {
            parameters.push(self.declare("self".to_owned())?);
        }
        for parameter in body.parameters() {
            match parameter {
                Parameter::Name(name) => parameters.push(self.declare(text_of(name))?),
                _ => self.program.functions[id].varargs = Some(self.declare("...".to_owned())?),
            }
        }
        self.program.functions[id].parameters = parameters;
        self.program.functions[id].body = self.block(body.block())?;
        self.scope.functions.pop();
        self.scope.labels = labels;
        self.scope.names.truncate(names);
        Ok(())
    }

    fn declare(&mut self, name: String) -> Result<VariableId> {
        if name == "_ENV" {
            return self.refuse("`_ENV` is not compiled; use ordinary variables");
        }
        let variable = self.program.variables.len();
        self.program
            .variables
            .push(Variable { owner: self.current_function(), ..Variable::default() });
        self.scope.names.push((name, Binding::Variable(variable)));
        Ok(variable)
    }

    /// What a local name stands for, or `None` if it comes from the top level. A variable of an
    /// outer function is captured by each function from there inwards.
    fn binding(&mut self, name: &str) -> Option<Binding> {
        let binding = self.scope.names.iter().rfind(|known| known.0 == name)?.1.clone();
        if let Binding::Variable(id) = binding {
            let variable = &mut self.program.variables[id];
            for &function in
                self.scope.functions.iter().rev().take_while(|&&it| it != variable.owner)
            {
                variable.is_captured = true;
                let captured = &mut self.program.functions[function].captured;
                if !captured.contains(&id) {
                    captured.push(id);
                }
            }
        }
        Some(binding)
    }
}
