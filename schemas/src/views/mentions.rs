//! Which names a query mentions, and the order of views that follows from that.

use std::collections::BTreeMap;

use squawk_lexer::TokenKind;

use super::select::tokens;
use crate::Query;

/// How likely a word is to name a view, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mention {
    /// The word is in a string, such as a label.
    Text,
    /// The word is probably the name of a column, or an alias.
    Name,
    /// The word is in a FROM clause, perhaps as in `query_table('day3')`.
    Table,
}

/// The part of a SELECT that a token is in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Clause {
    From,
    /// A join condition, from `ON` or `USING` until a comma goes back to the tables.
    Condition,
    Other,
}

impl Clause {
    fn after(self, word: &str) -> Self {
        match word {
            "from" | "join" | "table" | "pivot" | "unpivot" | "describe" | "summarize" => {
                Self::From
            }
            "on" | "using" if self == Self::From => Self::Condition,
            "," if self == Self::Condition => Self::From,
            "select" | "with" | "values" | "where" | "group" | "having" | "window" | "qualify"
            | "order" | "limit" => Self::Other,
            _ => self,
        }
    }
}

/// Every word of some SQL outside its comments, in lower case.
pub fn mentions(sql: &str) -> BTreeMap<String, Mention> {
    let lower = sql.to_lowercase();
    let mut tokens = tokens(&lower);
    tokens.retain(|token| !token.is_blank());
    let text_at = |index: usize| tokens.get(index).map_or("", |token| token.text);
    let mut clause = Clause::Other;
    let mut outer_clauses = Vec::new();
    let mut found = BTreeMap::new();
    // The names that the query itself defines, as in `WITH name AS (...)`.
    let mut own_tables = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let before = index.checked_sub(1).map_or("", text_at);
        match token.kind {
            TokenKind::OpenParen => outer_clauses.push(clause),
            TokenKind::CloseParen => clause = outer_clauses.pop().unwrap_or(Clause::Other),
            // `IS DISTINCT FROM` starts no clause.
            _ if before == "distinct" => {}
            _ => clause = clause.after(token.text),
        }
        let mention = match token.kind {
            TokenKind::Literal { .. } if clause != Clause::From => Mention::Text,
            _ if clause != Clause::From || before == "as" => Mention::Name,
            _ if own_tables.contains(&token.text) => Mention::Name,
            _ => Mention::Table,
        };
        if text_at(index + 1) == "as" && text_at(index + 2) == "(" {
            own_tables.push(token.text);
        }
        for word in token.text.split(|c: char| !c.is_alphanumeric() && c != '_') {
            let known = found.entry(word.to_owned()).or_insert(mention);
            *known = mention.max(*known);
        }
    }
    found.remove("");
    found
}

/// Whether some SQL selects from the table function of this name, with no schema before it.
pub(super) fn selects_from_call(sql: &str, function: &str) -> bool {
    let function = function.to_lowercase();
    let mut tokens = tokens(sql);
    tokens.retain(|token| !token.is_blank());
    let is_called = tokens.windows(3).any(|three| {
        three[0].text != "."
            && three[1].text.trim_matches('"').eq_ignore_ascii_case(&function)
            && three[2].kind == TokenKind::OpenParen
    });
    is_called && mentions(sql).get(&function) == Some(&Mention::Table)
}

/// For each query, the indices of those that must come before it.
struct Dependencies(Vec<Vec<usize>>);

impl Dependencies {
    /// Appends a query to `order` after all that it needs, unless it is there.
    fn visit(&self, query: usize, order: &mut Vec<usize>) {
        if !order.contains(&query) {
            self.0[query].iter().for_each(|&needed| self.visit(needed, order));
            order.push(query);
        }
    }

    /// Records that `query` depends on `needed`, unless that would close a cycle.
    fn add(&mut self, query: usize, needed: usize) {
        let mut earlier = Vec::new();
        self.visit(needed, &mut earlier);
        if !earlier.contains(&query) {
            self.0[query].push(needed);
        }
    }
}

/// Sorts queries so that each comes after those that it mentions. A column may have a query's name,
/// so mentions can form a cycle. The least likely mention in a cycle is ignored.
pub(super) fn in_order(queries: &[Query]) -> Vec<&Query> {
    let mut links = Vec::new();
    for (index, query) in queries.iter().enumerate() {
        let words = mentions(&query.sql);
        for (other, Query { name, .. }) in queries.iter().enumerate() {
            if let Some(&mention) = words.get(&name.to_lowercase()) {
                links.push((mention, index, other));
            }
        }
    }
    // The likeliest links are added first. Within one kind of mention, a query more likely needs
    // an earlier query than a later one.
    links.sort_by_key(|&(mention, query, needed)| (std::cmp::Reverse(mention), needed > query));
    let mut needs = Dependencies(vec![Vec::new(); queries.len()]);
    links.into_iter().for_each(|(_, query, needed)| needs.add(query, needed));
    let mut order = Vec::new();
    (0..queries.len()).for_each(|query| needs.visit(query, &mut order));
    order.into_iter().map(|index| &queries[index]).collect()
}
