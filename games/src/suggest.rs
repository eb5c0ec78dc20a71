//! Parts of messages: what a mistyped name was probably meant to be, and the start of a long text.

/// Returns the candidate that `word` is probably a misspelling of, if any is close enough.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let scored = candidates.into_iter().map(|candidate| {
        let edits = strsim::damerau_levenshtein(&word, &candidate.to_lowercase());
        let is_abbreviation = word.len() > 2 && candidate.starts_with(&word);
        (if is_abbreviation { edits.min(1) } else { edits }, candidate)
    });
    // At least one letter must survive the edits, or any one-letter word would suggest any other.
    let most_edits = word.len().div_ceil(3).min(word.len().saturating_sub(1));
    scored.min().filter(|&(edits, _)| edits <= most_edits).map(|(_, candidate)| candidate)
}

/// The message for a `word` that is none of the `known` names of its kind.
pub fn unknown(kind: &str, word: &str, known: &[impl AsRef<str>]) -> String {
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let hint = match nearest(word, known.iter().copied()) {
        Some(near) => format!("; did you mean `{near}`?"),
        None => ".".to_owned(),
    };
    match known[..] {
        [] => format!("unknown {kind} `{word}`: there are none here"),
        _ => format!("unknown {kind} `{word}`{hint} Known: {}", known.join(", ")),
    }
}

/// A text cut to this many characters, with dots in place of the rest.
pub(crate) fn excerpt(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
