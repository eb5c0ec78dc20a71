//! Resolving expressions. A field of a constant table is looked up here, once and for all.

use full_moon::{
    ast::{self, BinOp, FunctionArgs, Prefix, Suffix, UnOp},
    tokenizer::TokenReference,
};
use mlua::Value;

use super::{Binding, Resolver, Scope, text_of};
use crate::compiler::{
    Builtin, Result,
    program::{Binary, Call, Callee, Expression, List, Unary},
    types::Tag,
};

/// An expression before it becomes an [`Expression`]. A constant is kept as a Lua value, so that its
/// fields can still be looked up, and a call is kept apart, since it may give several results.
pub(super) enum Resolved {
    /// A value that is written in the code.
    Literal(Value),
    /// A value from the top level.
    Constant(Value),
    Call(Call),
    Other(Expression),
}

fn binary_operator(operator: &BinOp) -> Option<Binary> {
    Some(match operator {
        BinOp::Plus(_) => Binary::Add,
        BinOp::Minus(_) => Binary::Subtract,
        BinOp::Star(_) => Binary::Multiply,
        BinOp::Slash(_) => Binary::Divide,
        BinOp::DoubleSlash(_) => Binary::FloorDivide,
        BinOp::Percent(_) => Binary::Modulo,
        BinOp::Caret(_) => Binary::Power,
        BinOp::Ampersand(_) => Binary::BitAnd,
        BinOp::Pipe(_) => Binary::BitOr,
        BinOp::Tilde(_) => Binary::BitXor,
        BinOp::DoubleLessThan(_) => Binary::ShiftLeft,
        BinOp::DoubleGreaterThan(_) => Binary::ShiftRight,
        BinOp::TwoDots(_) => Binary::Concatenate,
        BinOp::TwoEqual(_) => Binary::Equal,
        BinOp::TildeEqual(_) => Binary::Unequal,
        BinOp::LessThan(_) => Binary::Less,
        BinOp::LessThanEqual(_) => Binary::AtMost,
        BinOp::GreaterThan(_) => Binary::Greater,
        BinOp::GreaterThanEqual(_) => Binary::AtLeast,
        _ => return None,
    })
}

impl Resolver<'_> {
    pub(super) fn expression(&mut self, expression: &ast::Expression) -> Result<Expression> {
        let resolved = self.resolve(expression)?;
        self.as_expression(resolved)
    }

    pub(super) fn as_expression(&mut self, resolved: Resolved) -> Result<Expression> {
        match resolved {
            Resolved::Literal(value) => self.constant(&value, true),
            Resolved::Constant(value) => self.constant(&value, false),
            Resolved::Call(call) => Ok(Expression::Call(Box::new(call))),
            Resolved::Other(expression) => Ok(expression),
        }
    }

    pub(super) fn list<'e>(
        &mut self,
        expressions: impl IntoIterator<Item = &'e ast::Expression>,
    ) -> Result<List> {
        let mut list = List::default();
        for expression in expressions {
            list.single.extend(list.last_call.take().map(Expression::Call));
            match self.resolve(expression)? {
                Resolved::Call(call) => list.last_call = Some(Box::new(call)),
                other => list.single.push(self.as_expression(other)?),
            }
        }
        Ok(list)
    }

    fn resolve(&mut self, expression: &ast::Expression) -> Result<Resolved> {
        self.nested(|this| match expression {
            ast::Expression::Number(token) | ast::Expression::String(token) => this.literal(token),
            ast::Expression::Symbol(token) if text_of(token) == "..." => this.varargs(),
            ast::Expression::Symbol(token) => this.literal(token),
            ast::Expression::Var(variable) => this.variable(variable),
            ast::Expression::FunctionCall(call) => this.call(call).map(Resolved::Call),
            ast::Expression::Parentheses { expression, .. } => match this.resolve(expression)? {
                Resolved::Call(call) => Ok(Resolved::Other(Expression::Call(Box::new(call)))),
                other => Ok(other),
            },
            ast::Expression::UnaryOperator { unop, expression } => this.unary(unop, expression),
            ast::Expression::BinaryOperator { lhs, binop, rhs } => {
                let operands = Box::new([this.expression(lhs)?, this.expression(rhs)?]);
                Ok(Resolved::Other(match (binop, binary_operator(binop)) {
                    (_, Some(operator)) => Expression::Binary(operator, operands),
                    (BinOp::And(_), _) => Expression::And(operands),
                    _ => Expression::Or(operands),
                }))
            }
            ast::Expression::TableConstructor(table) => this.table(table).map(Resolved::Other),
            ast::Expression::Function(definition) => {
                let function = this.new_function()?;
                this.function(function, definition.body(), false)?;
                Ok(Resolved::Other(Expression::Closure(function)))
            }
            _ => this.refuse("this expression is not compiled"),
        })
    }

    /// Lua itself reads all but the plainest literals, so that each means just what it does there.
    fn literal(&mut self, token: &TokenReference) -> Result<Resolved> {
        let text = text_of(token);
        Ok(Resolved::Literal(match text.parse() {
            Ok(number) => Value::Integer(number),
            Err(_) => self.top_level.sandbox.lua.load(format!("return {text}")).call(())?,
        }))
    }

    pub(super) fn string(&self, text: &str) -> Result<Value> {
        Ok(Value::String(self.top_level.sandbox.lua.create_string(text)?))
    }

    /// `...` becomes a call of `table.unpack` on the list that holds those arguments.
    fn varargs(&mut self) -> Result<Resolved> {
        let Some(list) = self.program.functions[self.current_function()].varargs else {
            return self.refuse("this `...` is not compiled");
        };
        let arguments = List { single: vec![Expression::Variable(list)], last_call: None };
        Ok(Resolved::Call(Call { callee: Callee::Builtin(Builtin::Unpack), arguments }))
    }

    fn unary(&mut self, operator: &UnOp, operand: &ast::Expression) -> Result<Resolved> {
        let operator = match operator {
            UnOp::Minus(_) => Unary::Minus,
            UnOp::Not(_) => Unary::Not,
            UnOp::Hash(_) => Unary::Length,
            _ => Unary::Complement,
        };
        Ok(Resolved::Other(match (operator, self.expression(operand)?) {
            (Unary::Minus, Expression::Literal(Tag::Integer, bits)) => {
                Expression::Literal(Tag::Integer, bits.wrapping_neg())
            }
            (_, operand) => Expression::Unary(operator, Box::new(operand)),
        }))
    }

    fn table(&mut self, table: &ast::TableConstructor) -> Result<Expression> {
        let mut fields = Vec::new();
        let mut items = Vec::new();
        for field in table.fields() {
            let (key, value) = match field {
                ast::Field::NoKey(item) => {
                    items.push(item);
                    continue;
                }
                ast::Field::NameKey { key, value, .. } => {
                    (self.constant(&self.string(&text_of(key))?, true)?, value)
                }
                ast::Field::ExpressionKey { key, value, .. } => (self.expression(key)?, value),
                _ => return self.refuse("this table is not compiled"),
            };
            fields.push([key, self.expression(value)?]);
        }
        // Compiled code fills in all the items and then all the fields, whatever their order in the
        // text. That could change the order of calls, or which of two entries for one key is kept. So
        // beside items, a field must have a constant value, and a key that no item can have.
        let is_plain_field = |[key, value]: &[Expression; 2]| {
            matches!(
                key,
                Expression::Literal(Tag::String, _) | Expression::Literal(Tag::Integer, 0)
            ) && matches!(value, Expression::Literal(..) | Expression::Constant(..))
        };
        let ends_in_an_item = matches!(table.fields().iter().last(), Some(ast::Field::NoKey(_)));
        if !items.is_empty() && !fields.iter().all(is_plain_field) {
            return self.refuse("a table mixes items and keys; set the keys after making it");
        }
        let mut items = self.list(items)?;
        if !ends_in_an_item {
            items.single.extend(items.last_call.take().map(Expression::Call));
        }
        Ok(Expression::Table(fields, Box::new(items)))
    }

    pub(super) fn name(&mut self, name: &str) -> Result<Resolved> {
        match self.binding(name) {
            Some(Binding::Variable(id)) => return Ok(Resolved::Other(Expression::Variable(id))),
            Some(Binding::Alias(value)) => return Ok(Resolved::Constant(value)),
            None => {}
        }
        let upvalue =
            |name| self.scope.upvalues.iter().find(|it| it.0 == name).map(|it| it.1.clone());
        if let Some(value) = upvalue(name) {
            return Ok(Resolved::Constant(value));
        }
        if self.scope.definitions.is_constant_name(name) {
            return self.marked_constant(name);
        }
        match upvalue("_ENV") {
            Some(globals) => self.field(Resolved::Constant(globals), name),
            None => self.refuse(format!("`{name}` is not found; declare it `local`")),
        }
    }

    /// Resolves a `<const>` of the top level from the text of its value, which has only literals and
    /// other such constants in it.
    fn marked_constant(&mut self, name: &str) -> Result<Resolved> {
        let definitions = self.scope.definitions.clone();
        let Some((line, value)) = definitions.constant(name, self.scope.first_line) else {
            return self.refuse(format!("`{name}` is not compiled here; leave out its `<const>`"));
        };
        let own_scope =
            Scope { definitions: definitions.clone(), first_line: line, ..Scope::default() };
        let scope = std::mem::replace(&mut self.scope, own_scope);
        let value = self.expression(value);
        self.scope = scope;
        value.map(Resolved::Other)
    }

    pub(super) fn variable(&mut self, variable: &ast::Var) -> Result<Resolved> {
        match variable {
            ast::Var::Name(name) => {
                self.move_to(name);
                self.name(&text_of(name))
            }
            ast::Var::Expression(path) => {
                self.suffixed(path.prefix(), &Vec::from_iter(path.suffixes()))
            }
            _ => self.refuse("this expression is not compiled"),
        }
    }

    pub(super) fn call(&mut self, call: &ast::FunctionCall) -> Result<Call> {
        match self.suffixed(call.prefix(), &Vec::from_iter(call.suffixes()))? {
            Resolved::Call(call) => Ok(call),
            _ => self.refuse("this call is not compiled"),
        }
    }

    /// A name or an expression in brackets, followed by any indices and calls.
    pub(super) fn suffixed(&mut self, prefix: &Prefix, suffixes: &[&Suffix]) -> Result<Resolved> {
        let mut value = match prefix {
            Prefix::Name(name) => {
                self.move_to(name);
                self.name(&text_of(name))?
            }
            Prefix::Expression(expression) => self.resolve(expression)?,
            _ => return self.refuse("this expression is not compiled"),
        };
        if suffixes.len() > super::MOST_DEPTH {
            return self.refuse("this expression is too long; break it up");
        }
        for suffix in suffixes {
            value = match suffix {
                Suffix::Index(index) => {
                    let key = self.key(index)?;
                    self.index(value, key)?
                }
                Suffix::Call(ast::Call::AnonymousCall(arguments)) => {
                    Resolved::Call(self.plain_call(value, arguments)?)
                }
                Suffix::Call(ast::Call::MethodCall(call)) => {
                    Resolved::Call(self.method_call(value, call)?)
                }
                _ => return self.refuse("this expression is not compiled"),
            };
        }
        Ok(value)
    }

    pub(super) fn key(&mut self, index: &ast::Index) -> Result<Resolved> {
        match index {
            ast::Index::Dot { name, .. } => Ok(Resolved::Literal(self.string(&text_of(name))?)),
            ast::Index::Brackets { expression, .. } => self.resolve(expression),
            _ => self.refuse("this index is not compiled"),
        }
    }

    pub(super) fn field(&mut self, table: Resolved, name: &str) -> Result<Resolved> {
        let key = Resolved::Literal(self.string(name)?);
        self.index(table, key)
    }

    fn index(&mut self, table: Resolved, key: Resolved) -> Result<Resolved> {
        if let (Resolved::Constant(Value::Table(table)), Resolved::Literal(key)) = (&table, &key) {
            self.refuse_metatable(table)?;
            return Ok(Resolved::Constant(table.raw_get(key)?));
        }
        let operands = [self.as_expression(table)?, self.as_expression(key)?];
        Ok(Resolved::Other(Expression::Index(Box::new(operands))))
    }

    fn arguments(&mut self, arguments: &FunctionArgs) -> Result<List> {
        let only = match arguments {
            FunctionArgs::Parentheses { arguments, .. } => return self.list(arguments),
            FunctionArgs::String(token) => self.literal(token)?,
            FunctionArgs::TableConstructor(table) => Resolved::Other(self.table(table)?),
            _ => return self.refuse("this call is not compiled"),
        };
        Ok(List { single: vec![self.as_expression(only)?], last_call: None })
    }

    fn plain_call(&mut self, callee: Resolved, arguments: &FunctionArgs) -> Result<Call> {
        let builtin = match &callee {
            Resolved::Constant(value) => self.builtin(value)?,
            _ => None,
        };
        let callee = match builtin {
            // The interpreter raises the error, so its message need not be compiled.
            Some(Builtin::Error) => {
                return Ok(Call {
                    callee: Callee::Builtin(Builtin::Error),
                    arguments: List::default(),
                });
            }
            Some(builtin) => Callee::Builtin(builtin),
            None => Callee::Value(self.as_expression(callee)?),
        };
        Ok(Call { callee, arguments: self.arguments(arguments)? })
    }

    /// A method is taken to be a board's, a graph's or a string's if one of those has its name.
    fn method_call(&mut self, receiver: Resolved, call: &ast::MethodCall) -> Result<Call> {
        let name = text_of(call.name());
        let is_of_a_table = matches!(receiver, Resolved::Constant(Value::Table(_)));
        let strings: mlua::Table = self.top_level.sandbox.lua.globals().raw_get("string")?;
        let of_strings: Value = strings.raw_get(&*name)?;
        let builtin = match Builtin::method_of_shapes(&name) {
            _ if is_of_a_table => None,
            Some(builtin) => Some(builtin),
            None => self.builtin(&of_strings)?,
        };
        let receiver = self.as_expression(receiver)?;
        let mut arguments = self.arguments(call.args())?;
        arguments.single.insert(0, receiver);
        let callee = match builtin {
            Some(builtin) => Callee::Builtin(builtin),
            None => Callee::Method(self.constant(&self.string(&name)?, true)?),
        };
        Ok(Call { callee, arguments })
    }
}
