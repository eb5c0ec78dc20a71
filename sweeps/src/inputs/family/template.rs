//! An entry as it is written, and what it stands for with one tuple.

use std::borrow::Cow;

use gamesweep_games::{
    Arena, Fault,
    notation::{Dollars, Expression, Variable, may_be_pattern},
    solve::Library,
};

use crate::inputs::entries::Grammar;

/// How parameters appear in entries.
#[derive(Clone, Copy)]
pub(crate) enum Syntax {
    /// Parameters are variables of an expression, and the text stays as it is.
    Games,
    /// Parameters appear in repeats and after `$`. The text is written out, with `separator`
    /// between repeats.
    Patterns { separator: &'static str },
}

pub(super) struct Templates<'a, 'b> {
    pub syntax: Syntax,
    pub variables: Vec<Variable<'a>>,
    pub dollars: Dollars,
    /// The grammar of an entry once it is written out.
    pub grammar: &'a mut Grammar<'b>,
    pub arena: Arena,
    pub library: Library,
}

impl Templates<'_, '_> {
    /// Whether an entry may stand for others.
    pub fn may_be_template(&self, text: &str) -> bool {
        match self.syntax {
            Syntax::Games => !self.variables.is_empty(),
            Syntax::Patterns { .. } => may_be_pattern(text),
        }
    }

    /// Reads an entry as a template. Returns `None` if it stands only for itself.
    pub fn parse(&mut self, text: &str) -> Result<Option<Expression>, String> {
        if !self.may_be_template(text) {
            return Ok(None);
        }
        let Self { variables, library, .. } = self;
        let parsed = match self.syntax {
            Syntax::Games => Expression::parse_game(text, variables, library),
            Syntax::Patterns { separator } => {
                Expression::parse_pattern(text, separator, self.dollars, variables, library)
            }
        };
        parsed.map(Some).map_err(|error| error.to_string())
    }

    /// Whether a template uses any parameter.
    pub fn varies(&self, template: &Expression) -> bool {
        (0..self.variables.len()).any(|place| template.uses(place))
    }

    /// The entry that `template`, which was read from `text`, gives for a tuple.
    pub fn member<'t>(
        &mut self,
        text: &'t str,
        template: &Expression,
        tuple: &[i64],
        is_checked: bool,
    ) -> Result<Cow<'t, str>, Fault> {
        let Self { syntax, grammar, arena, library, .. } = self;
        let member = arena.with_room(|arena| match syntax {
            Syntax::Games if is_checked => {
                template.check_positions_at(arena, library, tuple).map(|()| text.into())
            }
            Syntax::Games => Ok(text.into()),
            Syntax::Patterns { .. } => {
                let check = |text: &str| if is_checked { (grammar.check)(text) } else { Ok(()) };
                template.write_at(arena, library, tuple, check).map(Cow::from)
            }
        });
        member.map_err(Fault::in_fixed_memory)
    }
}
