//! Conditions: comparisons, `and`, `or`, `not` and `if`.

use super::{Dialect, Operand, Parser};
use crate::{
    Arena, Error, Game,
    notation::{
        evaluate::{Evaluation, Memo},
        quantity::{Quantity, Relation, Type},
        scan::{Parsed, Scanner},
        tree::Node,
    },
    values::facts::Fact,
};

/// A condition's constant game is tried in this much memory, before any row is made. A game that
/// needs more is left to the rows, which have the memory that the user gives.
const TRIAL_BUDGET: usize = 1 << 25;

impl Scanner<'_> {
    fn relation(&mut self) -> Option<Relation> {
        self.skip_spaces();
        let mut spellings = Relation::SPELLINGS.into_iter();
        spellings.find(|(spelling, _)| self.eat(spelling)).map(|(_, relation)| relation)
    }

    /// Whether a comparison may end here.
    fn sees_boundary(&mut self, in_brackets: bool) -> bool {
        self.look_ahead(|text| {
            let joined = text.accept_word("and") || text.accept_word("or");
            joined || text.peek().is_none() || (in_brackets && (text.sees(")") || text.sees(",")))
        })
    }

    /// Finds the quote that closes the one here. Nothing is escaped and the text may hold quotes
    /// itself, as in `input = "col("Cf")"`. So this takes the first quote after which the
    /// comparison can end.
    fn closing_quote(&mut self, in_brackets: bool) -> Option<usize> {
        let quote = self.peek().filter(|c| matches!(c, '"' | '\''))?;
        self.look_ahead(|text| {
            text.cursor += 1;
            loop {
                text.take_while(|c| c != quote);
                text.peek()?;
                text.cursor += 1;
                if text.sees_boundary(in_brackets) {
                    return Some(text.cursor - 1);
                }
            }
        })
    }

    /// Steps over text with no quotes round it, up to the end of the comparison.
    fn skip_bare_text(&mut self, in_brackets: bool) {
        let mut open = 0;
        while let Some(c) = self.peek() {
            let is_joined = |text: &mut Self| {
                (text.accept("and") || text.accept("or"))
                    && text.peek().is_none_or(|c| c.is_whitespace() || c == '(')
            };
            match c {
                ')' | ',' if in_brackets && open == 0 => return,
                '(' | '{' => open += 1,
                ')' | '}' if open > 0 => open -= 1,
                _ if c.is_whitespace() && self.look_ahead(is_joined) => return,
                _ => {}
            }
            self.cursor += 1;
        }
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Operand> {
        self.joined("or", Node::Or, |parser| parser.joined("and", Node::And, Self::negation))
    }

    /// Parses one or more of `part`, with `word` between them, and joins them from the left.
    fn joined(
        &mut self,
        word: &str,
        join: fn(usize, usize) -> Node,
        part: fn(&mut Self) -> Parsed<Operand>,
    ) -> Parsed<Operand> {
        let mut whole = part(self)?;
        while self.text.accept_word(word) {
            let first = self.as_truth(whole)?;
            let next = part(self)?;
            let next = self.as_truth(next)?;
            whole =
                self.add(join(first.node, next.node), Type::Boolean, first.start, &[first, next]);
        }
        Ok(whole)
    }

    fn negation(&mut self) -> Parsed<Operand> {
        self.text.skip_spaces();
        let start = self.text.cursor;
        let word = self.text.word_ahead();
        if !word.eq_ignore_ascii_case("not") || self.find_variable(word).is_some() {
            return self.comparison();
        }
        self.text.cursor += word.len();
        let operand = self.nested(Self::negation)?;
        let operand = self.as_truth(operand)?;
        Ok(self.add(Node::Not(operand.node), Type::Boolean, start, &[operand]))
    }

    fn comparison(&mut self) -> Parsed<Operand> {
        let left = self.sum()?;
        if self.text.accept_word("is") {
            return self.null_test(left);
        }
        let here = self.text.cursor;
        let Some(relation) = self.text.relation() else { return Ok(left) };
        if left.kind.is_text() && matches!(self.nodes[left.node], Node::Constant(_)) {
            let message = "put the column first, and the text after it";
            return Err(self.text.error_at(left.start, message));
        }
        let is_ordered = left.kind.is_value() || left.kind == Type::Id;
        // If the type does not take this relation, the message lists those that it does take.
        let refusal = match relation {
            Relation::Equal | Relation::Unequal => None,
            _ if !is_ordered => Some("only = or !="),
            Relation::Confused if left.kind == Type::Id => Some("=, !=, <, <=, > or >="),
            _ => None,
        };
        if let Some(relations) = refusal {
            let message = format!("{} takes {relations}", left.kind.noun());
            return Err(self.text.error_at(here, message));
        }
        let right = self.right_operand(left.kind)?;
        if self.text.look_ahead(Scanner::relation).is_some() {
            return Err(self.error("comparisons do not chain: write `a < b and b < c`"));
        }
        if left.kind == Type::Game || right.kind == Type::Game {
            return self.compare_games(left, relation, right);
        }
        self.check_alike(left, right)?;
        if relation == Relation::Confused && self.dialect == Dialect::Columns {
            let message = "numbers are never confused: they take =, !=, <, <=, > or >=";
            return Err(self.text.error_at(here, message));
        }
        let node = match (&self.nodes[left.node], &self.nodes[right.node]) {
            _ if self.dialect != Dialect::Columns => Node::Compare(left.node, relation, right.node),
            (&Node::Variable(variable), Node::Constant(constant)) => {
                Node::Test { variable, relation, constant: constant.clone() }
            }
            (&Node::Variable(variable), &Node::Folded(number, _)) => {
                Node::Test { variable, relation, constant: Quantity::Number(number) }
            }
            _ => Node::Compare(left.node, relation, right.node),
        };
        Ok(self.add(node, Type::Boolean, left.start, &[left, right]))
    }

    /// Parses what follows `is`.
    fn null_test(&mut self, operand: Operand) -> Parsed<Operand> {
        let is_negated = self.text.accept_word("not");
        if !self.text.accept_word("null") {
            return Err(self.text.unexpected("`is null` or `is not null`"));
        }
        let test = self.add(Node::IsNull(operand.node), Type::Boolean, operand.start, &[operand]);
        if !is_negated {
            return Ok(test);
        }
        Ok(self.add(Node::Not(test.node), Type::Boolean, test.start, &[test]))
    }

    fn check_alike(&self, a: Operand, b: Operand) -> Parsed<()> {
        if a.kind == b.kind || (a.kind.is_text() && b.kind.is_text()) {
            return Ok(());
        }
        let mut error = self.mismatch(b, a.kind.noun());
        error.message.insert_str(0, "these are of different types: ");
        Err(error)
    }

    fn compare_games(&mut self, a: Operand, relation: Relation, b: Operand) -> Parsed<Operand> {
        // Where a game is being read, constants such as `3*2` can only be games.
        let is_plainly_games = self.dialect == Dialect::Games && a.is_constant && b.is_constant;
        if !is_plainly_games && self.shared_ambiguity(a, b).is_some() {
            self.refuse_ambiguous_game(a)?;
            self.refuse_ambiguous_game(b)?;
        }
        let a = self.comparison_side(a)?;
        let b = self.comparison_side(b)?;
        Ok(self.add(Node::Compare(a.node, relation, b.node), Type::Boolean, a.start, &[a, b]))
    }

    /// Converts one side of a comparison to a game. If it is the same in every row, it is
    /// evaluated now, to report any error early, and is marked to be cached from row to row.
    fn comparison_side(&mut self, operand: Operand) -> Parsed<Operand> {
        let game = self.as_game(operand)?;
        if !game.is_constant || self.dialect != Dialect::Columns {
            return Ok(game);
        }
        let mut trial = Evaluation::<[Game]> {
            nodes: &self.nodes,
            arena: &mut Arena::with_budget(TRIAL_BUDGET),
            library: self.library,
            variables: &[],
            memo: &mut Memo::default(),
        };
        if let Err(fault) = trial.game(game.node)
            && fault.engine_error() != Some(Error::OutOfMemory)
        {
            return Err(self.text.error_at(game.start, format!("this has no value: {fault}")));
        }
        self.cached += 1;
        Ok(self.add(Node::Cached(game.node, self.cached - 1), Type::Game, game.start, &[]))
    }

    /// Parses the right side of a comparison whose left side is of type `kind`. In a formula over
    /// columns anything may be in quotes, and text and ids need not be.
    fn right_operand(&mut self, kind: Type) -> Parsed<Operand> {
        self.text.skip_spaces();
        let start = self.text.cursor;
        let in_brackets = self.brackets > 0;
        let is_textual = kind.is_text() || kind == Type::Id;
        let may_be_quoted = is_textual || self.dialect == Dialect::Columns;
        let quote = self.text.closing_quote(in_brackets).filter(|_| may_be_quoted);
        if !is_textual {
            let Some(end) = quote else { return self.sum() };
            self.text.cursor += 1;
            return self.up_to(end, Self::sum);
        }
        if let Some(end) = quote {
            self.text.cursor = end;
            let text = self.text.since(start + 1);
            self.text.cursor += 1;
            return self.text_constant(kind, text, start);
        }
        if self.text.look_ahead(|text| text.accept_word("if") && text.accept("(")) {
            self.text.accept_word("if");
            let branch = move |parser: &mut Self| parser.right_operand(kind);
            return self
                .nested(|parser| parser.bracketed(|parser| parser.conditional(start, branch)));
        }
        if self.sees_fact_of(kind) {
            return self.term();
        }
        self.text.skip_bare_text(in_brackets);
        let text = self.text.since(start).trim_end();
        if text.is_empty() || ["null", "and", "or"].contains(&&*text.to_lowercase()) {
            return Err(self.text.error_at(start, "compare with a value, or write `is null`"));
        }
        // `N` is an outcome even where a parameter has that name.
        let is_letter = kind == Type::Outcome && text.len() == 1;
        match self.find_variable(text) {
            Some(index) if !is_letter || self.variables[index].kind.is_text() => {
                Ok(self.variable(index, start))
            }
            _ => self.text_constant(kind, text, start),
        }
    }

    /// Whether a call comes next that gives a `kind` of text or id, such as `outcome(g)`.
    fn sees_fact_of(&mut self, kind: Type) -> bool {
        let word = self.text.word_ahead();
        Fact::find(word).is_some_and(|fact| Type::of(fact) == kind)
            && self.text.look_ahead(|text| text.eat(word) && text.accept("("))
    }

    /// Makes a constant of the text, outcome or id that is spelled `text`.
    fn text_constant(&mut self, kind: Type, text: &str, start: usize) -> Parsed<Operand> {
        let quantity = match kind {
            Type::Id => {
                uuid::Uuid::try_parse(text).map(|id| Quantity::Id(id.as_u128())).map_err(|_| {
                    format!("compare an id with a UUID or a column, and `{text}` is neither")
                })
            }
            Type::Outcome => ["L", "R", "N", "P"]
                .into_iter()
                .find(|letter| letter.eq_ignore_ascii_case(text))
                .map(|letter| Quantity::Text(letter.into()))
                .ok_or_else(|| format!("an outcome is L, R, N or P, not `{text}`")),
            _ => Ok(Quantity::Text(text.to_owned().into())),
        };
        let quantity = quantity.map_err(|message| self.text.error_at(start, message))?;
        Ok(self.constant(quantity, kind, start))
    }

    /// Parses what is between the brackets of `if(condition, then, otherwise)`.
    pub(super) fn conditional(
        &mut self,
        start: usize,
        branch: impl Fn(&mut Self) -> Parsed<Operand>,
    ) -> Parsed<Operand> {
        let condition = self.expression()?;
        let condition = self.as_truth(condition)?;
        let next = |parser: &mut Self| {
            if !parser.text.accept(",") {
                return Err(parser.text.unexpected("`,`, as in `if(condition, then, otherwise)`"));
            }
            parser.branches += 1;
            let operand = branch(parser);
            parser.branches -= 1;
            operand
        };
        let mut then = next(self)?;
        let mut otherwise = next(self)?;
        let ambiguity = self.shared_ambiguity(then, otherwise);
        if then.kind == Type::Game || otherwise.kind == Type::Game {
            then = self.as_game(then)?;
            otherwise = self.as_game(otherwise)?;
        }
        self.check_alike(then, otherwise)?;
        let kind = if then.kind == otherwise.kind { then.kind } else { Type::Text };
        let node =
            Node::If { condition: condition.node, then: then.node, otherwise: otherwise.node };
        Ok(Operand { ambiguity, ..self.add(node, kind, start, &[condition, then, otherwise]) })
    }
}
