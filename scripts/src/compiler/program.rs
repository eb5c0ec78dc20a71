//! A script's `moves` as a tree, with every name resolved. It holds no address, so equal programs
//! can share their machine code.

use gamesweep_games::shapes::ShapeKind;

use super::{
    Builtin,
    types::{Tag, Type},
};

/// These are places in [`Program::functions`] and [`Program::variables`].
pub(super) type FunctionId = usize;
pub(super) type VariableId = usize;

/// The function `moves` comes first.
pub(super) const MOVES: FunctionId = 0;

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Program {
    pub shape: ShapeKind,
    /// Whether a tuple's numbers are sorted before it is looked up.
    pub is_in_any_order: bool,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    /// The types of the keys, and of the values, in the constant tables.
    pub constant_keys: Type,
    pub constant_values: Type,
}

#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Function {
    pub line: usize,
    pub parameters: Vec<VariableId>,
    /// If it has `...`, this variable holds the further arguments as a list.
    pub varargs: Option<VariableId>,
    /// The variables of enclosing functions that it uses.
    pub captured: Vec<VariableId>,
    pub body: Block,
}

#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Variable {
    pub owner: FunctionId,
    /// Whether a function within its owner uses it.
    pub is_captured: bool,
    /// Whether a function within its owner assigns to it.
    pub is_assigned_from_within: bool,
    /// Whether anything but its declaration gives it a value.
    pub is_assigned: bool,
}

pub(super) type Block = Vec<Line>;

/// A statement, with the number of the line on which it starts.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Line {
    pub number: usize,
    pub statement: Statement,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Statement {
    Declare(Vec<VariableId>, List),
    /// `local function`, whose variable the function itself may use.
    DeclareFunction(VariableId, FunctionId),
    Assign(Vec<Place>, List),
    Call(Call),
    If(Expression, Block, Block),
    While(Expression, Block),
    Repeat(Block, Expression),
    /// The three expressions are its start, limit and step.
    NumericFor(VariableId, Box<[Expression; 3]>, Block),
    ForEach(Vec<VariableId>, Iteration, Block),
    Do(Block),
    Break,
    /// Labels are numbered within the program.
    Goto(usize),
    Label(usize),
    Return(List),
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Iteration {
    Ipairs(Expression),
    Pairs(Expression),
    /// A graph and a vertex.
    Neighbours(Expression, Expression),
}

/// What an assignment writes to.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Place {
    Variable(VariableId),
    /// A table and a key.
    Field(Expression, Expression),
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Expression {
    /// A value that is built into the code, as a tag and its bits. The bits are never an address.
    Literal(Tag, u64),
    /// One of the constants that are loaded as the code runs, by its place.
    Constant(usize, Type),
    Variable(VariableId),
    Index(Box<[Expression; 2]>),
    Closure(FunctionId),
    /// A table's named fields, and its items.
    Table(Vec<[Expression; 2]>, Box<List>),
    Unary(Unary, Box<Expression>),
    Binary(Binary, Box<[Expression; 2]>),
    And(Box<[Expression; 2]>),
    Or(Box<[Expression; 2]>),
    /// The first result of a call.
    Call(Box<Call>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Unary {
    Minus,
    Not,
    Length,
    Complement,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Concatenate,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// A list of expressions. Each gives one value, but a call in the last place gives all its results.
#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct List {
    pub single: Vec<Expression>,
    pub last_call: Option<Box<Call>>,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Call {
    pub callee: Callee,
    pub arguments: List,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Callee {
    Builtin(Builtin),
    Value(Expression),
    /// The field of this name in the first argument, as in `object:name()`.
    Method(Expression),
}

impl Expression {
    pub fn integer(number: i64) -> Self {
        Self::Literal(Tag::Integer, number as u64)
    }
}

impl Unary {
    pub fn result(self, operand: Type) -> Type {
        match self {
            Self::Minus => operand.and(Type::NUMBER),
            Self::Not => Type::BOOLEAN,
            Self::Length | Self::Complement => Type::INTEGER,
        }
    }
}

impl Binary {
    pub fn is_comparison(self) -> bool {
        use Binary::{AtLeast, AtMost, Equal, Greater, Less, Unequal};
        matches!(self, Equal | Unequal | Less | AtMost | Greater | AtLeast)
    }

    pub fn result(self, left: Type, right: Type) -> Type {
        match self {
            Self::Add | Self::Subtract | Self::Multiply | Self::FloorDivide | Self::Modulo => {
                Type::of_arithmetic(left, right)
            }
            Self::Divide | Self::Power => Type::FLOAT,
            Self::Concatenate => Type::STRING,
            _ if self.is_comparison() => Type::BOOLEAN,
            _ => Type::INTEGER,
        }
    }
}
