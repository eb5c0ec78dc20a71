//! Type inference. A variable has one type throughout, which covers all that is ever assigned to it.
//! So does a parameter, over all calls, and so do the values of all tables together. The types are
//! widened until nothing changes.

use gamesweep_games::shapes::ShapeKind;

use super::{
    Builtin, Result,
    program::{
        Block, Call, Callee, Expression, FunctionId, Iteration, List, MOVES, Place, Program,
        Statement,
    },
    runtime::MOST_RESULTS,
    types::{Tag, Type},
    unsupported,
};

/// The types of a whole program.
#[derive(Clone, PartialEq)]
pub(super) struct Types {
    pub variables: Vec<Type>,
    /// Each function's results. Where it may give fewer than the most, the rest count as nil.
    pub results: Vec<ListType>,
    /// What any table may have as a key, and as a value. Neither includes nil.
    pub keys: Type,
    pub values: Type,
    /// Whether the script ever calls `points`, which gives the next move a score.
    pub has_scores: bool,
}

/// The types of a list of values.
#[derive(Clone, Default, PartialEq)]
pub(super) struct ListType {
    /// The types at its first few places.
    pub first: Vec<Type>,
    /// The type at every later place. It is nil if the list ends there.
    later: Type,
}

impl ListType {
    fn exactly(first: Vec<Type>) -> Self {
        Self { first, later: Type::NIL }
    }

    fn at(&self, place: usize) -> Type {
        self.first.get(place).copied().unwrap_or(self.later)
    }

    fn all(&self) -> Type {
        self.first.iter().fold(self.later, |all, &one| all.or(one))
    }

    fn or(&self, other: &Self) -> Self {
        let places = 0..self.first.len().max(other.first.len());
        let first = places.map(|place| self.at(place).or(other.at(place))).collect();
        Self { first, later: self.later.or(other.later) }
    }
}

impl Types {
    /// The type of `container[key]`, whatever the key.
    pub fn of_index(&self, container: Type) -> Type {
        let of_table = self.values.or(Type::NIL).only_if(container.has(Tag::Table));
        of_table.or(Type::INTEGER.only_if(container.overlaps(Type::OBJECT)))
    }

    /// The types of the results of a call of any of the functions that `callee` may be.
    pub fn of_call(&self, callee: Type) -> ListType {
        callee
            .functions()
            .fold(ListType::default(), |all, function| all.or(&self.results[function]))
    }
}

/// The types of the arguments that `moves` gets.
pub(super) fn argument_types(shape: &ShapeKind) -> Vec<Type> {
    let mut types = match shape {
        ShapeKind::Tuple(fields) => vec![Type::INTEGER; fields.len()],
        ShapeKind::Row | ShapeKind::Heaps => vec![Type::TABLE],
        ShapeKind::Grid => vec![Type::of(Tag::Board)],
        ShapeKind::Graph | ShapeKind::Digraph => vec![Type::of(Tag::Graph)],
    };
    types.push(Type::STRING);
    types
}

/// The type of the variable of a numeric `for`.
pub(super) fn counter_type(start: Type, step: Type) -> Type {
    Type::of_arithmetic(start, step)
}

pub(super) fn infer(program: &Program) -> Result<Types> {
    let has_list = matches!(program.shape, ShapeKind::Row | ShapeKind::Heaps);
    let types = Types {
        variables: vec![Type::NEVER; program.variables.len()],
        results: vec![ListType::default(); program.functions.len()],
        keys: program.constant_keys.or(Type::INTEGER),
        values: program.constant_values.or(Type::INTEGER.only_if(has_list)),
        has_scores: false,
    };
    let mut inference = Inference { program, types, function: MOVES, line: 0, calls_seen: 0 };
    loop {
        let before = inference.types.clone();
        inference.pass_arguments(MOVES, &ListType::exactly(argument_types(&program.shape)));
        for (id, function) in program.functions.iter().enumerate() {
            inference.function = id;
            inference.block(&function.body)?;
            if may_reach_the_end(&function.body) {
                inference.returns(&ListType::exactly(Vec::new()))?;
            }
        }
        if inference.types == before {
            return Ok(before);
        }
    }
}

/// Whether running a block may get past its last statement. In doubt it says true.
pub(super) fn may_reach_the_end(block: &Block) -> bool {
    match block.last().map(|line| &line.statement) {
        Some(Statement::Return(_)) => false,
        Some(Statement::If(_, yes, no)) => may_reach_the_end(yes) || may_reach_the_end(no),
        _ => true,
    }
}

struct Inference<'a> {
    program: &'a Program,
    types: Types,
    function: FunctionId,
    line: usize,
    /// How many calls of the script's own functions have been visited so far. If it rises while an
    /// expression is visited, that expression has such a call in it.
    calls_seen: usize,
}

impl Inference<'_> {
    fn widen(&mut self, variable: usize, by: Type) {
        self.types.variables[variable] = self.types.variables[variable].or(by);
    }

    /// Notes that some table may hold such a key and such a value.
    fn store(&mut self, key: Type, value: Type) {
        self.types.keys = self.types.keys.or(key.without(Type::NIL));
        self.types.values = self.types.values.or(value.without(Type::NIL));
    }

    fn pass_arguments(&mut self, function: FunctionId, arguments: &ListType) {
        let function = &self.program.functions[function];
        for (place, &parameter) in function.parameters.iter().enumerate() {
            self.widen(parameter, arguments.at(place));
        }
        if let Some(varargs) = function.varargs {
            self.widen(varargs, Type::TABLE);
            self.store(Type::INTEGER, arguments.all());
        }
    }

    fn returns(&mut self, values: &ListType) -> Result<()> {
        if values.first.len() > MOST_RESULTS || !values.later.is_within(Type::NIL) {
            let reason =
                format!("a function may return at most {MOST_RESULTS} values; return a list");
            return unsupported(self.line, reason);
        }
        self.types.results[self.function] = self.types.results[self.function].or(values);
        Ok(())
    }

    fn block(&mut self, block: &Block) -> Result<()> {
        for line in block {
            self.line = line.number;
            self.statement(&line.statement)?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match statement {
            Statement::Declare(variables, values) => {
                let values = self.list(values)?;
                for (place, &variable) in variables.iter().enumerate() {
                    self.widen(variable, values.at(place));
                }
            }
            &Statement::DeclareFunction(variable, function) => {
                self.widen(variable, Type::of_function(function));
            }
            Statement::Assign(places, values) => self.assign(places, values)?,
            Statement::Call(call) => _ = self.call(call)?,
            Statement::If(condition, yes, no) => {
                self.expression(condition)?;
                self.block(yes)?;
                self.block(no)?;
            }
            Statement::While(condition, body) | Statement::Repeat(body, condition) => {
                self.expression(condition)?;
                self.block(body)?;
            }
            Statement::NumericFor(variable, bounds, body) => {
                let start = self.expression(&bounds[0])?;
                self.expression(&bounds[1])?;
                let step = self.expression(&bounds[2])?;
                self.widen(*variable, counter_type(start, step));
                self.block(body)?;
            }
            Statement::ForEach(variables, iteration, body) => {
                let given = self.iteration(iteration)?;
                for (place, &variable) in variables.iter().enumerate() {
                    self.widen(variable, given.at(place));
                }
                self.block(body)?;
            }
            Statement::Do(body) => self.block(body)?,
            Statement::Break | Statement::Goto(_) | Statement::Label(_) => {}
            Statement::Return(values) => {
                let values = self.list(values)?;
                self.returns(&values)?;
            }
        }
        Ok(())
    }

    fn iteration(&mut self, iteration: &Iteration) -> Result<ListType> {
        Ok(ListType::exactly(match iteration {
            Iteration::Ipairs(table) => {
                self.expression(table)?;
                vec![Type::INTEGER, self.types.values]
            }
            Iteration::Pairs(table) => {
                self.expression(table)?;
                vec![self.types.keys, self.types.values]
            }
            Iteration::Neighbours(graph, vertex) => {
                self.expression(graph)?;
                self.expression(vertex)?;
                vec![Type::INTEGER]
            }
        }))
    }

    fn assign(&mut self, places: &[Place], values: &List) -> Result<()> {
        let calls_before = self.calls_seen;
        let mut keys = Vec::new();
        for place in places {
            keys.push(match place {
                Place::Variable(_) => Type::NEVER,
                Place::Field(table, key) => {
                    self.expression(table)?;
                    self.expression(key)?
                }
            });
        }
        let values = self.list(values)?;
        for (index, (place, key)) in places.iter().zip(keys).enumerate() {
            match place {
                &Place::Variable(variable) => self.widen(variable, values.at(index)),
                Place::Field(table, own_key) => {
                    self.refuse_if_changed_since(calls_before, table)?;
                    self.refuse_if_changed_since(calls_before, own_key)?;
                    self.store(key, values.at(index));
                }
            }
        }
        Ok(())
    }

    /// In `n + f()`, Lua may read `n` before the call or after it. That matters if `f` can change
    /// `n`. So this fails if `operand` is a variable that an inner function assigns to, and a call has
    /// been visited since `calls_seen` was `calls_before`.
    fn refuse_if_changed_since(&self, calls_before: usize, operand: &Expression) -> Result<()> {
        match operand {
            &Expression::Variable(variable)
                if self.calls_seen > calls_before
                    && self.program.variables[variable].is_assigned_from_within =>
            {
                let reason = "a variable is used beside a call that may change it; put the call's \
                              result in a `local` first";
                unsupported(self.line, reason)
            }
            Expression::And(operands) | Expression::Or(operands) => {
                self.refuse_if_changed_since(calls_before, &operands[1])
            }
            _ => Ok(()),
        }
    }

    fn operands(&mut self, [left, right]: &[Expression; 2]) -> Result<[Type; 2]> {
        let left_type = self.expression(left)?;
        let calls_before = self.calls_seen;
        let right_type = self.expression(right)?;
        self.refuse_if_changed_since(calls_before, left)?;
        Ok([left_type, right_type])
    }

    fn expression(&mut self, expression: &Expression) -> Result<Type> {
        Ok(match expression {
            &Expression::Literal(tag, _) => Type::of(tag),
            &Expression::Constant(_, constant) => constant,
            &Expression::Variable(variable) => self.types.variables[variable],
            Expression::Index(operands) => {
                let [container, _] = self.operands(operands)?;
                self.types.of_index(container)
            }
            &Expression::Closure(function) => Type::of_function(function),
            Expression::Table(fields, items) => {
                for field in fields {
                    let [key, value] = self.operands(field)?;
                    self.store(key, value);
                }
                let items = self.list(items)?;
                self.store(Type::INTEGER, items.all());
                Type::TABLE
            }
            Expression::Unary(operator, operand) => operator.result(self.expression(operand)?),
            Expression::Binary(operator, operands) => {
                let [left, right] = self.operands(operands)?;
                operator.result(left, right)
            }
            Expression::And(operands) => {
                self.expression(&operands[0])?.and(Type::FALSY).or(self.expression(&operands[1])?)
            }
            Expression::Or(operands) => {
                let left = self.expression(&operands[0])?.without(Type::FALSY);
                left.or(self.expression(&operands[1])?)
            }
            Expression::Call(call) => self.call(call)?.at(0),
        })
    }

    fn list(&mut self, list: &List) -> Result<ListType> {
        let mut first = Vec::new();
        for expression in &list.single {
            first.push(self.expression(expression)?);
        }
        let Some(call) = &list.last_call else { return Ok(ListType::exactly(first)) };
        let last = self.call(call)?;
        first.extend(last.first);
        Ok(ListType { first, later: last.later })
    }

    fn call(&mut self, Call { callee, arguments }: &Call) -> Result<ListType> {
        let arguments = self.list(arguments)?;
        let callee = match callee {
            &Callee::Builtin(builtin) => return Ok(self.builtin(builtin, arguments)),
            Callee::Value(callee) => self.expression(callee)?,
            Callee::Method(_) => self.types.of_index(arguments.at(0)),
        };
        self.calls_seen += 1;
        callee.functions().for_each(|function| self.pass_arguments(function, &arguments));
        Ok(self.types.of_call(callee))
    }

    fn builtin(&mut self, builtin: Builtin, arguments: ListType) -> ListType {
        match builtin {
            Builtin::Assert => return arguments,
            Builtin::Error => return ListType::default(),
            // A move to a tuple that scores is recorded through a table of its numbers.
            Builtin::Points => {
                self.types.has_scores = true;
                self.store(Type::INTEGER, Type::INTEGER);
            }
            Builtin::Unpack => {
                return ListType { first: Vec::new(), later: self.types.values.or(Type::NIL) };
            }
            Builtin::Insert => {
                let is_appended = arguments.first.len() <= 2;
                self.store(Type::INTEGER, arguments.at(1).only_if(is_appended).or(arguments.at(2)));
            }
            _ => {}
        }
        let stored = [self.types.keys, self.types.values];
        ListType::exactly(builtin.results(arguments.at(0), arguments.all(), stored))
    }
}
