//! Finding a *blind* condition in a script: one on the player that has the same answer for `"left"`
//! and for `"right"`, such as `player:sub(1, 1) == "L"` or `not player == "right"`.
//!
//! A script is refused on this evidence alone, without trying it on a position. So this looks only at
//! variables that certainly hold the player, and skips whatever it does not understand.

use std::ops::Range;

use super::{
    tokens::{
        Call, Definition, PlayerParameter, Token, calls, definitions, is_comparison, text_at,
        text_before,
    },
    wrong_players::resembles_a_player,
};

/// The player is followed as an argument through at least this many nested calls.
const CALLS_FOLLOWED: usize = 4;

/// Says whether a Lua condition on the variable `player` has the same truth for both players, or
/// gives `None` if the condition cannot be evaluated.
pub(super) type IsBlind<'a> = dyn Fn(&str) -> Option<bool> + 'a;

/// A variable that holds the player, or something made from the player alone.
struct Holder<'a> {
    name: &'a str,
    /// Its value, as Lua code on the variable `player`.
    value: String,
    scope: Range<usize>,
}

/// A condition that depends on the player alone.
struct Condition {
    line: usize,
    is_blind: bool,
    /// Whether it works on a value derived from the player, and has a string that resembles a player's
    /// name, as `player:sub(1, 1) == "L"` does.
    has_lookalike: bool,
    /// Whether it only compares the player itself with a constant, as `player == "Left"` does.
    is_plain: bool,
}

/// The message for the first blind condition, or for a variable that is compared with a player's name
/// but never set. It is `None` if the script has neither.
pub(super) fn find(tokens: &[Token], given: PlayerParameter, is_blind: &IsBlind) -> Option<String> {
    if let Some(Token { text, line }) = unset_player(tokens) {
        return Some(format!(
            "line {line} compares `{text}` with a player, but that variable is never set: the \
             player is parameter {} of `{}`",
            given.place + 1,
            given.function
        ));
    }
    let line = holders(tokens, given)
        .into_iter()
        .find_map(|holder| blind_line(tokens, holder, is_blind))?;
    Some(format!(
        "line {line} tests the player in a way that gives the same answer for \"left\" and for \
         \"right\", which are all that the player can be"
    ))
}

fn is_a_player(token: &str) -> bool {
    matches!(token, "\"left\"" | "\"right\"" | "'left'" | "'right'")
}

/// The places where a name stands for a variable, and not for a field or a method.
fn mentions(tokens: &[Token], name: &str, scope: Range<usize>) -> Vec<usize> {
    let is_field = |place: usize| {
        let is_concatenated = place >= 2 && tokens[place - 2].text == ".";
        matches!(text_before(tokens, place), "." | ":") && !is_concatenated
    };
    scope.filter(|&place| tokens[place].text == name && !is_field(place)).collect()
}

/// A variable that is compared with `"left"` or `"right"` and appears nowhere else, so it is never set.
fn unset_player<'a>(tokens: &[Token<'a>]) -> Option<Token<'a>> {
    let is_compared = |place: usize| {
        is_comparison(text_at(tokens, place + 1)) && is_a_player(text_at(tokens, place + 2))
    };
    let place = (0..tokens.len()).find(|&place| {
        let name = tokens[place].text;
        let is_variable =
            tokens[place].is_name() && !matches!(text_before(tokens, place), "." | ":");
        is_variable
            && is_compared(place)
            && (0..tokens.len()).all(|other| tokens[other].text != name || is_compared(other))
    })?;
    Some(tokens[place])
}

/// Whether a variable may be given another value, or be hidden by another of its name.
fn is_rebound(tokens: &[Token], name: &str, scope: Range<usize>) -> bool {
    let is_parameter = |function: &Definition| {
        scope.contains(&(function.body.start - 1)) && function.parameters.contains(&name)
    };
    let is_bound = |place: usize| {
        let is_in_list = |token: &&Token| token.is_name() && token.text != "in";
        let mut end = place + 1;
        while text_at(tokens, end) == "," && tokens.get(end + 1).filter(is_in_list).is_some() {
            end += 2;
        }
        matches!(text_at(tokens, end), "=" | "in") || text_before(tokens, place) == "local"
    };
    definitions(tokens).iter().any(is_parameter)
        || mentions(tokens, name, scope.clone()).into_iter().any(is_bound)
}

/// The parameters that are never anything but the player.
fn holders<'a>(tokens: &[Token<'a>], given: PlayerParameter) -> Vec<Holder<'a>> {
    let definitions = definitions(tokens);
    let calls = calls(tokens, &definitions);
    let mut holders = Vec::<Holder>::new();
    for _ in 0..=CALLS_FOLLOWED {
        for function in &definitions {
            let own_calls = Vec::from_iter(calls.iter().filter(|it| it.function == function.name));
            for (place, &name) in function.parameters.iter().enumerate() {
                let passes_the_player = |call: &&Call| {
                    let argument = call.arguments.get(place).copied().unwrap_or_default();
                    let is_recursive = argument == name && function.body.contains(&call.place);
                    let is_held =
                        |it: &Holder| it.name == argument && it.scope.contains(&call.place);
                    is_recursive || holders.iter().any(is_held)
                };
                let is_given_by_the_engine =
                    function.name == given.function && place == given.place;
                let is_called = own_calls.iter().any(|call| !function.body.contains(&call.place));
                // A function that is also used as a value could be called with anything.
                let is_only_called = || {
                    let uses = tokens.iter().filter(|token| token.text == function.name);
                    uses.count() == own_calls.len() + 1
                };
                if (is_given_by_the_engine || is_called)
                    && !holders.iter().any(|it| it.name == name && it.scope == function.body)
                    && own_calls.iter().all(passes_the_player)
                    && is_only_called()
                    && !is_rebound(tokens, name, function.body.clone())
                {
                    let scope = function.body.clone();
                    holders.push(Holder { name, value: "player".to_owned(), scope });
                }
            }
        }
    }
    holders
}

/// Skips suffixes such as `:sub(1, 1)` and `[1]` from `place` on, and returns the place after them.
/// It stops at the first suffix that has anything but constants in its brackets.
fn end_of_suffixes(tokens: &[Token], mut place: usize) -> usize {
    loop {
        let (first, closing) = match (text_at(tokens, place), text_at(tokens, place + 2)) {
            (":", "(") => (place + 3, ")"),
            ("[", _) => (place + 1, "]"),
            _ => return place,
        };
        let constants = tokens[first..].iter().take_while(|it| it.is_constant() || it.text == ",");
        let end = first + constants.count();
        if text_at(tokens, end) != closing {
            return place;
        }
        place = end + 1;
    }
}

/// Whether the token at `place` ends the condition before it, as `then` or `)` does.
fn ends_a_condition(tokens: &[Token], place: usize) -> bool {
    tokens.get(place).is_none_or(|next| next.is_name() || matches!(next.text, ")" | "," | ";"))
}

/// The condition that a mention of a holder is part of, or `None` if it is used in some other way.
/// The mention and its suffixes end before `end`, and `value` is the Lua code that they amount to.
fn condition_at(
    tokens: &[Token],
    mention: usize,
    end: usize,
    value: &str,
    is_blind: &IsBlind,
) -> Option<Condition> {
    let before = text_before(tokens, mention);
    let line = tokens[mention].line;
    // As in `strip:sub(i, i) == player`: one letter is never a whole name.
    if let [.., method, _, first, _, last, _, comparison] = &tokens[..mention]
        && method.text == "sub"
        && first.text == last.text
        && is_comparison(comparison.text)
        && value == "player"
        && ends_a_condition(tokens, end)
    {
        return Some(Condition { line, is_blind: true, has_lookalike: false, is_plain: false });
    }
    let starts_a_condition = matches!(before, "if" | "elseif" | "and" | "or");
    let mut last = end;
    let mut code = if before == "not" { format!("not {value}") } else { value.to_owned() };
    if is_comparison(text_at(tokens, end)) {
        let constant = tokens.get(end + 1).filter(|token| token.is_constant())?;
        if !starts_a_condition && !matches!(before, "not" | "(" | "=" | "," | "return") {
            return None;
        }
        code += &format!(" {} {}", tokens[end].text, constant.text);
        last += 2;
        // As in `if player == "left" or "Left" then`.
        let is_alternative = text_at(tokens, last) == "or" && text_at(tokens, last + 2) == "then";
        if is_alternative && tokens[last + 1].is_constant() {
            code += &format!(" or {}", tokens[last + 1].text);
        }
    } else {
        let is_a_choice = text_at(tokens, end) == "and" && matches!(before, "=" | "(" | "return");
        let is_a_branch = starts_a_condition && matches!(text_at(tokens, end), "then" | "and");
        if !is_a_choice && !is_a_branch {
            return None;
        }
    }
    if !ends_a_condition(tokens, last) {
        return None;
    }
    let strings = tokens[mention..last].iter().filter_map(Token::string);
    let mut words = strings.map(|text| text.trim_matches(['^', '$']));
    let has_lookalike = value != "player" && words.any(resembles_a_player);
    let comparison = format!("player {} {}", text_at(tokens, end), text_at(tokens, end + 1));
    let is_plain = code == comparison;
    Some(Condition { line, is_blind: is_blind(&code)?, has_lookalike, is_plain })
}

/// The line of a blind condition which shows that a function misreads its parameter for the player.
fn blind_line(tokens: &[Token], parameter: Holder, is_blind: &IsBlind) -> Option<usize> {
    let mut conditions = Vec::new();
    let mut has_other_uses = false;
    let mut pending = vec![parameter];
    while let Some(holder) = pending.pop() {
        for mention in mentions(tokens, holder.name, holder.scope.clone()) {
            let end = end_of_suffixes(tokens, mention + 1);
            let suffixes = String::from_iter(tokens[mention + 1..end].iter().map(|it| it.text));
            let value = holder.value.clone() + &suffixes;
            let scope = end..holder.scope.end;
            // As in `local initial = player:sub(1, 1)`.
            if let [.., local, name, equals] = &tokens[..mention]
                && local.text == "local"
                && equals.text == "="
                && ends_a_condition(tokens, end)
                && !matches!(text_at(tokens, end), "and" | "or")
                && !is_rebound(tokens, name.text, scope.clone())
            {
                pending.push(Holder { name: name.text, value, scope });
                continue;
            }
            match condition_at(tokens, mention, end, &value, is_blind) {
                Some(condition) => conditions.push(condition),
                None => has_other_uses = true,
            }
        }
    }
    if !has_other_uses && conditions.iter().all(|it| it.is_blind) {
        // The function can never tell the players apart. Plain comparisons are left to
        // `wrong_players`, whose message is better, since it names a position that they affect.
        return conditions.iter().find(|it| !it.is_plain).map(|it| it.line);
    }
    // A blind condition is harmless beside one that works, as in `initial == "l" or initial == "L"`.
    // So a line is reported only if all its conditions are blind.
    let is_line_blind = |line| conditions.iter().all(|it| it.line != line || it.is_blind);
    conditions.iter().find(|it| it.has_lookalike && is_line_blind(it.line)).map(|it| it.line)
}
