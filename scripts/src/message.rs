//! A script's errors, as a user should see them.

use gamesweep_games::{Error, watch};
pub(super) use gamesweep_schemas::excerpt;
use gamesweep_schemas::shortened;

use super::budget;

/// A message is cut to this many characters.
const LONGEST: usize = 1000;

/// A position, as a message shows it.
pub(super) fn quoted(position: &str) -> String {
    format!("\"{}\"", excerpt(position))
}

/// The message for an error that was raised. Running out of memory is no fault of the rules, so in
/// that case this also stops the row with `OutOfMemory`.
pub(super) fn raised(path: &str, error: &mlua::Error) -> String {
    if is_out_of_memory(error) {
        watch::stop(Error::OutOfMemory);
        return format!("{path} is out of memory: it may use {} MiB", budget::memory() >> 20);
    }
    explain(path, error)
}

pub(super) fn is_out_of_memory(error: &mlua::Error) -> bool {
    match error {
        mlua::Error::CallbackError { cause, .. } => is_out_of_memory(cause),
        other => matches!(other, mlua::Error::MemoryError(_)),
    }
}

/// An error's message, with the script's line if the message lacks it.
fn explain(path: &str, error: &mlua::Error) -> String {
    let whole = match error {
        mlua::Error::RuntimeError(text) | mlua::Error::SyntaxError { message: text, .. } => text,
        mlua::Error::CallbackError { cause, traceback } => match &**cause {
            mlua::Error::RuntimeError(text) => &format!("{text}\n{traceback}"),
            other => &format!("{other}\n{traceback}"),
        },
        other => &other.to_string(),
    };
    let (message, traceback) = whole.rsplit_once("\nstack traceback:").unwrap_or((whole, ""));
    // A line in our own Lua code would mean nothing to the user.
    let message = match message.strip_prefix("sandbox:").and_then(|rest| rest.split_once(": ")) {
        Some((_line, cause)) => cause,
        None => message,
    };
    let message = if is_address(message) {
        "the error's value is not a string".to_owned()
    } else {
        shortened(message, LONGEST)
    };
    match traceback.lines().find_map(line_in_script) {
        _ if message.starts_with(path) || message.contains(".lua:") => message,
        Some(line) => format!("{path}:{line}: {message}"),
        None => format!("{path}: {message}"),
    }
}

/// The line in one frame of a traceback, or `None` if the frame is not the script's.
fn line_in_script(frame: &str) -> Option<u32> {
    let (source, line) = frame.trim().split_once(": in ")?.0.rsplit_once(':')?;
    // Our own Lua code has frames too, and so has that of `mlua`.
    line.parse().ok().filter(|_| source != "sandbox" && !source.contains("__mlua"))
}

/// Whether a message is how Lua spells a table or a function: `table: 0x55d0c0a81f20`.
fn is_address(message: &str) -> bool {
    let digits = message.rsplit_once(": 0x").map_or("", |(_, digits)| digits);
    digits.len() > 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
}
