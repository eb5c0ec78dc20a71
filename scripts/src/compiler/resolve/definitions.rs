//! Finding the text of a function that Lua has made.

use std::{cell::OnceCell, rc::Rc};

use full_moon::{
    LuaVersion,
    ast::{self, FunctionBody, LocalAssignment, Parameter, Stmt},
    tokenizer::TokenReference,
    visitors::Visitor,
};
use mlua::FunctionInfo;

use super::text_of;
use crate::compiler::{Result, Unsupported, unsupported};

pub(super) struct Definition {
    pub body: FunctionBody,
    /// Whether it is declared with a colon, and so has the parameter `self`.
    pub is_method: bool,
}

/// The functions of one text, and its `<const>` variables.
#[derive(Default)]
pub(super) struct Definitions {
    functions: Vec<Definition>,
    is_next_a_method: bool,
    /// The names of the `<const>` variables. Lua may put the value of one straight in the code, and then
    /// it cannot be read from a function's upvalues.
    constant_names: Vec<String>,
    /// Those that are declared outside any block, with their lines and values.
    outermost_constants: Vec<(String, usize, ast::Expression)>,
}

fn line_of(token: &TokenReference) -> usize {
    token.token().start_position().line()
}

impl Visitor for Definitions {
    fn visit_function_declaration(&mut self, declaration: &ast::FunctionDeclaration) {
        self.is_next_a_method = declaration.name().method_name().is_some();
    }

    fn visit_function_body(&mut self, body: &FunctionBody) {
        let is_method = std::mem::take(&mut self.is_next_a_method);
        self.functions.push(Definition { body: body.clone(), is_method });
    }

    fn visit_local_assignment(&mut self, assignment: &LocalAssignment) {
        self.constant_names.extend(constants_in(assignment).map(|(name, _)| text_of(name)));
    }
}

/// The names that are declared with an attribute such as `<const>`, with their values.
fn constants_in(
    assignment: &LocalAssignment,
) -> impl Iterator<Item = (&TokenReference, Option<&ast::Expression>)> {
    let names = assignment.names().iter().zip(assignment.attributes()).enumerate();
    let marked = names.filter(|(_, (_, attribute))| attribute.is_some());
    marked.map(|(place, (name, _))| (name, assignment.expressions().iter().nth(place)))
}

impl Definitions {
    pub fn parse(text: &str) -> Result<Self> {
        // Lua takes a lone carriage return for the end of a line, and the parser does not.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let parsed = full_moon::parse_fallible(&text, LuaVersion::lua54()).into_result();
        let tree = match parsed.as_ref().map_err(|errors| errors.first()) {
            Ok(tree) => tree,
            Err(Some(error)) => {
                let reason = "the compiler cannot read this line; write it more plainly";
                return unsupported(error.range().0.line(), reason);
            }
            Err(None) => {
                return Err(Unsupported::at_no_line("the compiler cannot read the script"));
            }
        };
        let mut definitions = Self::default();
        definitions.visit_ast(tree);
        for statement in tree.nodes().stmts() {
            let Stmt::LocalAssignment(assignment) = statement else { continue };
            for (name, value) in constants_in(assignment) {
                let constant = value.map(|value| (text_of(name), line_of(name), value.clone()));
                definitions.outermost_constants.extend(constant);
            }
        }
        Ok(definitions)
    }

    /// The definitions in the text of `table.sort`, which each thread parses once.
    pub fn of_sort(text: &str) -> Result<Rc<Self>> {
        thread_local!(static PARSED: OnceCell<Rc<Definitions>> = const { OnceCell::new() });
        PARSED.with(|parsed| match parsed.get() {
            Some(definitions) => Ok(Rc::clone(definitions)),
            None => {
                let definitions = Rc::new(Self::parse(text)?);
                Ok(Rc::clone(parsed.get_or_init(|| definitions)))
            }
        })
    }

    /// The definition of a function, which Lua knows by its lines and its number of parameters.
    pub fn find(&self, info: &FunctionInfo) -> Result<&Definition, &'static str> {
        let fits = |Definition { body, is_method }: &&Definition| {
            let named = body.parameters().iter().filter(|it| matches!(it, Parameter::Name(_)));
            let start = line_of(body.parameters_parentheses().tokens().0);
            Some(start) == info.line_defined
                && Some(line_of(body.end_token())) == info.last_line_defined
                && named.count() + usize::from(*is_method) == usize::from(info.num_params)
        };
        let mut candidates = self.functions.iter().filter(fits);
        match (candidates.next(), candidates.next()) {
            (Some(only), None) => Ok(only),
            (Some(_), Some(_)) => Err("two functions share these lines; give each its own"),
            (None, _) => Err("this function is not compiled; define it with `function name(`"),
        }
    }

    pub fn is_constant_name(&self, name: &str) -> bool {
        self.constant_names.iter().any(|constant| constant == name)
    }

    /// The line and the value of a `<const>`. It is `None` unless just one has this name, and that is
    /// declared outside any block and before the given line.
    pub fn constant(&self, name: &str, before: usize) -> Option<(usize, &ast::Expression)> {
        let is_unique =
            self.constant_names.iter().filter(|constant| *constant == name).count() == 1;
        let (_, line, value) =
            self.outermost_constants.iter().find(|constant| constant.0 == name)?;
        (is_unique && *line < before).then_some((*line, value))
    }
}
