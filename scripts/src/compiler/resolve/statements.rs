//! Resolving statements.

use full_moon::{
    ast::{self, LastStmt, Stmt},
    node::Node,
};
use mlua::Value;

use super::{Binding, Resolver, expressions::Resolved, text_of};
use crate::compiler::{
    Builtin, Result,
    program::{Block, Call, Callee, Expression, Iteration, Line, List, Place, Statement},
};

impl Resolver<'_> {
    pub(super) fn block(&mut self, block: &ast::Block) -> Result<Block> {
        Ok(self.block_and_then(block, |_| Ok(()))?.0)
    }

    /// Resolves a block, and then something that still sees its variables.
    fn block_and_then<T>(
        &mut self,
        block: &ast::Block,
        then: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Block, T)> {
        let names = self.scope.names.len();
        let labels = self.scope.labels.len();
        for statement in block.stmts() {
            if let Stmt::Label(label) = statement {
                self.labels += 1;
                self.scope.labels.push((text_of(label.name()), self.labels));
            }
        }
        let mut lines = Vec::new();
        for statement in block.stmts() {
            let number = self.move_to_start_of(statement);
            lines.push(Line { number, statement: self.nested(|this| this.statement(statement))? });
        }
        if let Some(last) = block.last_stmt() {
            let number = self.move_to_start_of(last);
            let statement = match last {
                LastStmt::Return(values) => Statement::Return(self.list(values.returns())?),
                _ => Statement::Break,
            };
            lines.push(Line { number, statement });
        }
        let after = then(self)?;
        self.scope.names.truncate(names);
        self.scope.labels.truncate(labels);
        Ok((lines, after))
    }

    fn move_to_start_of(&mut self, node: &impl Node) -> usize {
        if let Some(start) = node.start_position().filter(|_| !self.scope.is_in_sort) {
            self.line = start.line();
        }
        self.line
    }

    fn label(&self, name: String) -> Result<usize> {
        match self.scope.labels.iter().rfind(|label| label.0 == name) {
            Some(label) => Ok(label.1),
            None => self.refuse(format!("the label `{name}` is not found")),
        }
    }

    fn statement(&mut self, statement: &Stmt) -> Result<Statement> {
        Ok(match statement {
            Stmt::LocalAssignment(declaration) => self.declaration(declaration)?,
            Stmt::LocalFunction(declaration) => {
                let variable = self.declare(text_of(declaration.name()))?;
                let function = self.new_function()?;
                self.function(function, declaration.body(), false)?;
                Statement::DeclareFunction(variable, function)
            }
            Stmt::FunctionDeclaration(declaration) => self.function_declaration(declaration)?,
            Stmt::Assignment(assignment) => {
                let places = assignment.variables().iter().map(|variable| self.place(variable));
                let places = places.collect::<Result<_>>()?;
                Statement::Assign(places, self.list(assignment.expressions())?)
            }
            Stmt::FunctionCall(call) => Statement::Call(self.call(call)?),
            Stmt::If(choice) => self.choice(choice)?,
            Stmt::While(repetition) => {
                let condition = self.expression(repetition.condition())?;
                Statement::While(condition, self.block(repetition.block())?)
            }
            Stmt::Repeat(repetition) => {
                let until = |this: &mut Self| this.expression(repetition.until());
                let (body, condition) = self.block_and_then(repetition.block(), until)?;
                Statement::Repeat(body, condition)
            }
            Stmt::NumericFor(count) => {
                let start = self.expression(count.start())?;
                let limit = self.expression(count.end())?;
                let step =
                    count.step().map_or(Ok(Expression::integer(1)), |it| self.expression(it))?;
                let variable = self.declare(text_of(count.index_variable()))?;
                let body = self.block(count.block())?;
                self.scope.names.pop();
                Statement::NumericFor(variable, Box::new([start, limit, step]), body)
            }
            Stmt::GenericFor(each) => {
                let iteration = self.iteration(each)?;
                let names = self.scope.names.len();
                let variables = each.names().iter().map(|name| self.declare(text_of(name)));
                let variables = variables.collect::<Result<_>>()?;
                let body = self.block(each.block())?;
                self.scope.names.truncate(names);
                Statement::ForEach(variables, iteration, body)
            }
            Stmt::Do(inner) => Statement::Do(self.block(inner.block())?),
            Stmt::Goto(jump) => Statement::Goto(self.label(text_of(jump.label_name()))?),
            Stmt::Label(label) => Statement::Label(self.label(text_of(label.name()))?),
            _ => return self.refuse("this statement is not compiled"),
        })
    }

    fn declaration(&mut self, declaration: &ast::LocalAssignment) -> Result<Statement> {
        if declaration.attributes().flatten().any(|it| text_of(it.name()) == "close") {
            return self.refuse("`<close>` is not compiled; leave it out");
        }
        let names = Vec::from_iter(declaration.names().iter().map(text_of));
        if let Some(values) = self.library_values(declaration)? {
            self.scope.names.extend(names.into_iter().zip(values.into_iter().map(Binding::Alias)));
            return Ok(Statement::Do(Block::new()));
        }
        let values = self.list(declaration.expressions())?;
        let variables = names.into_iter().map(|name| self.declare(name));
        Ok(Statement::Declare(variables.collect::<Result<_>>()?, values))
    }

    /// The values of a declaration such as `local min, max = math.min, math.max`, or `None` if it
    /// does anything but give names to functions of the library.
    fn library_values(&mut self, declaration: &ast::LocalAssignment) -> Result<Option<Vec<Value>>> {
        let mut values = Vec::new();
        for expression in declaration.expressions() {
            let ast::Expression::Var(variable) = expression else { return Ok(None) };
            let is_path =
                |suffix: &ast::Suffix| matches!(suffix, ast::Suffix::Index(ast::Index::Dot { .. }));
            if let ast::Var::Expression(path) = variable
                && !(matches!(path.prefix(), ast::Prefix::Name(_)) && path.suffixes().all(is_path))
            {
                return Ok(None);
            }
            match self.variable(variable)? {
                Resolved::Constant(value) if self.builtin(&value)?.is_some() => values.push(value),
                _ => return Ok(None),
            }
        }
        Ok((values.len() == declaration.names().len()).then_some(values))
    }

    /// `function name()` within a function assigns to a variable or a field.
    fn function_declaration(
        &mut self,
        declaration: &ast::FunctionDeclaration,
    ) -> Result<Statement> {
        let name = declaration.name();
        let mut path = name.names().iter().chain(name.method_name()).map(text_of);
        let first = path.next().unwrap_or_default();
        let fields = Vec::from_iter(path);
        let place = match fields.split_last() {
            None => self.assigned_variable(&first)?,
            Some((last, between)) => {
                let mut table = self.name(&first)?;
                for field in between {
                    table = self.field(table, field)?;
                }
                self.assigned_field(table, Resolved::Literal(self.string(last)?))?
            }
        };
        let function = self.new_function()?;
        self.function(function, declaration.body(), name.method_name().is_some())?;
        let value = List { single: vec![Expression::Closure(function)], last_call: None };
        Ok(Statement::Assign(vec![place], value))
    }

    fn place(&mut self, variable: &ast::Var) -> Result<Place> {
        match variable {
            ast::Var::Name(name) => self.assigned_variable(&text_of(name)),
            ast::Var::Expression(path) => {
                let suffixes = Vec::from_iter(path.suffixes());
                let Some((ast::Suffix::Index(index), before)) = suffixes.split_last() else {
                    return self.refuse("this assignment is not compiled");
                };
                let table = self.suffixed(path.prefix(), before)?;
                let key = self.key(index)?;
                self.assigned_field(table, key)
            }
            _ => self.refuse("this assignment is not compiled"),
        }
    }

    fn assigned_field(&mut self, table: Resolved, key: Resolved) -> Result<Place> {
        if let Resolved::Constant(_) = table {
            return self.refuse("this writes to a constant table; make the table inside `moves`");
        }
        Ok(Place::Field(self.as_expression(table)?, self.as_expression(key)?))
    }

    fn assigned_variable(&mut self, name: &str) -> Result<Place> {
        let Some(Binding::Variable(id)) = self.binding(name) else {
            return self
                .refuse(format!("this assigns to the constant `{name}`; declare a `local`"));
        };
        let function = self.current_function();
        let variable = &mut self.program.variables[id];
        variable.is_assigned = true;
        variable.is_assigned_from_within |= variable.owner != function;
        Ok(Place::Variable(id))
    }

    /// An `elseif` becomes an `if` within the `else`.
    fn choice(&mut self, choice: &ast::If) -> Result<Statement> {
        let condition = self.expression(choice.condition())?;
        let first = self.block(choice.block())?;
        let mut later = Vec::new();
        for branch in choice.else_if().into_iter().flatten() {
            let number = self.move_to_start_of(branch);
            later.push((number, self.expression(branch.condition())?, self.block(branch.block())?));
        }
        let mut otherwise = choice.else_block().map_or(Ok(Block::new()), |it| self.block(it))?;
        for (number, condition, body) in later.into_iter().rev() {
            otherwise = vec![Line { number, statement: Statement::If(condition, body, otherwise) }];
        }
        Ok(Statement::If(condition, first, otherwise))
    }

    fn iteration(&mut self, each: &ast::GenericFor) -> Result<Iteration> {
        let reason =
            "this `for` is not compiled; loop over `ipairs`, `pairs`, `neighbours` or numbers";
        let List { single, last_call: Some(call) } = self.list(each.expressions())? else {
            return self.refuse(reason);
        };
        let Call { callee: Callee::Builtin(builtin), arguments } = *call else {
            return self.refuse(reason);
        };
        // These take no further argument, so a call in the last place gives only its first result.
        let mut values =
            arguments.single.into_iter().chain(arguments.last_call.map(Expression::Call));
        match (single.is_empty(), builtin, values.next(), values.next(), values.next()) {
            (true, Builtin::Ipairs, Some(table), None, _) => Ok(Iteration::Ipairs(table)),
            (true, Builtin::Pairs, Some(table), None, _) => Ok(Iteration::Pairs(table)),
            (true, Builtin::Neighbours, Some(graph), Some(vertex), None) => {
                Ok(Iteration::Neighbours(graph, vertex))
            }
            _ => self.refuse(reason),
        }
    }
}
