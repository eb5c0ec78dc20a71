//! Reading and printing values, and the one expression language: games, numbers, conditions and
//! patterns of positions.

mod evaluate;
mod expression;
mod functions;
mod literal;
mod number;
mod parse;
mod pattern;
mod print;
mod quantity;
mod scan;
mod searched;
mod tree;
mod typeset;
mod written;

pub use evaluate::{Memo, if_defined};
pub use expression::{Answer, Expression, Scope};
pub use number::Number;
pub use parse::Dollars;
pub use pattern::may_be_pattern;
pub use quantity::{Quantity, Relation, Type, Variable, Variables};
pub use scan::{MAX_NESTING, SyntaxError, is_keyword, is_variable_name};
pub use searched::read_sum;
pub use typeset::typeset;
pub use written::{Form, Part, Summand, Written};

pub use crate::suggest::{nearest, unknown};
