//! Sizes such as `5x7`, which stand for a ruleset's starting board of that size.

/// Reads the numbers of rows and columns, or returns `None` if `text` is not written this way. Both
/// are 0 for a board with no cells.
pub(super) fn parse(text: &str) -> Option<(usize, usize)> {
    let side = |digits: &str| {
        let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        if !is_number {
            return None;
        }
        digits.parse::<u32>().ok().map(|side| side as usize)
    };
    let (rows, columns) = text.split_once(['x', 'X', '×'])?;
    match (side(rows.trim())?, side(columns.trim())?) {
        (0, _) | (_, 0) => Some((0, 0)),
        sides => Some(sides),
    }
}
