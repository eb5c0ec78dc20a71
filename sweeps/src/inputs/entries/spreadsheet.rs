//! What spreadsheets do to cells.

use chrono::Month;

pub(super) const DATE: &str = "a date, which a spreadsheet makes of a fraction such as `1/2`";
pub(super) const ERROR: &str =
    "a spreadsheet's error, from reading a game such as `+-1` as a formula";
pub(super) const RETYPE: &str = "Format the column as text and type it again";

/// A cell without the marks that keep a spreadsheet from changing it: `="1/2"` or `'1/2`.
pub(super) fn unwrapped(cell: &str) -> &str {
    let formula = cell.strip_prefix("=\"").and_then(|cell| cell.strip_suffix('"'));
    let quoted = || cell.strip_prefix('\'').map(|cell| cell.strip_suffix('\'').unwrap_or(cell));
    formula.or_else(quoted).unwrap_or(cell).trim()
}

/// `#NAME?`, `#DIV/0!`, `#N/A` and their like.
pub(super) fn is_error(cell: &str) -> bool {
    let shouted = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_uppercase())
            && !name.contains(|c: char| c.is_lowercase() || c == ' ')
    };
    cell.strip_prefix('#').is_some_and(|name| {
        matches!(name, "N/A" | "NV" | "N/D") || (name.ends_with(['!', '?']) && shouted(name))
    })
}

/// Whether three numbers are a day, a month and a year of two or four digits, in a usual order.
fn is_numbered_day(parts: &[&str]) -> bool {
    let within =
        |place: usize, last: u32| parts[place].parse().is_ok_and(|n| (1..=last).contains(&n));
    [(0, 1, 2), (1, 0, 2), (2, 1, 0)].into_iter().any(|(day, month, year)| {
        within(day, 31) && within(month, 12) && matches!(parts[year].len(), 2 | 4)
    })
}

/// Whether some pieces of text are the parts of a date, which had `mark` between them.
fn are_date(parts: &[&str], mark: char) -> bool {
    let is_number = |part: &str| {
        (1..=4).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit())
    };
    let is_month = |part: &str| part.trim_matches([' ', '.']).parse::<Month>().is_ok();
    let numbers = parts.iter().filter(|part| is_number(part)).count();
    let months = parts.iter().filter(|part| is_month(part)).count();
    match (parts.len(), numbers, months) {
        (2, 1, 1) | (3, 2, 1) => true,
        (3, 3, 0) => mark != ' ' && is_numbered_day(parts),
        (2, 2, 0) => mark == '-' && parts.iter().any(|it| it.len() == 2 && it.starts_with('0')),
        _ => false,
    }
}

/// Some dates, such as `2026-01-02`, would read as a difference of numbers.
fn is_date(cell: &str) -> bool {
    let day = match cell.split_once([' ', 'T']) {
        Some((day, time)) if time.contains(':') => day,
        _ => cell,
    };
    let is_parted_by = |mark| are_date(&Vec::from_iter(day.split(mark)), mark);
    day.len() <= 20 && ['-', '/', '.', ' '].into_iter().any(is_parted_by)
}

/// What a spreadsheet seems to have made of an entry, if anything.
pub(super) fn mangling(cell: &str) -> Option<&'static str> {
    if is_error(cell) { Some(ERROR) } else { is_date(cell).then_some(DATE) }
}
