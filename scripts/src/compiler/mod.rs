//! Compiles a script's `moves`, and all that it calls, to machine code.
//!
//! 1. [`resolve`] turns the script's text into a [tree](program). The top level has run by then, so
//!    every name from outside `moves` is a constant whose value is known.
//! 2. [`infer`] finds which [kinds of value](types) each variable may hold.
//! 3. [`lower`] makes Cranelift functions, which test a value's kind only where that is in doubt.
//! 4. [`machine`] has Cranelift compile them, and [`runtime`] calls the result.
//!
//! Compiled code never raises an error. Wherever Lua would, and wherever the right answer is hard to
//! be sure of, it *gives the call up*: it abandons the whole call of `moves`, and the interpreter makes
//! that again from the start.

mod builtins;
mod infer;
mod lower;
mod machine;
mod program;
mod resolve;
mod runtime;
mod types;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

pub(crate) use self::{
    builtins::{Builtin, library_functions},
    runtime::{Compiled, float_as_integer},
};
use self::{machine::Code, program::Program};
use crate::shaped::{Source, TopLevel};

/// The parser recurses, so it gets a large stack, and a script of more bytes than this is not compiled.
const LONGEST_SCRIPT: usize = 100_000;
const STACK_BYTES: usize = 128 << 20;
/// At most this many versions of one script's code are kept. Other values of its parameters may need
/// another version, but seldom do.
const MOST_VERSIONS: usize = 64;

/// What prevents compiling a script.
#[derive(Debug)]
struct Unsupported {
    line: Option<usize>,
    /// What the script does, and then what to write instead.
    reason: String,
}

type Result<T, E = Unsupported> = std::result::Result<T, E>;

fn unsupported<T>(line: usize, reason: impl Into<String>) -> Result<T> {
    Err(Unsupported { line: Some(line), reason: reason.into() })
}

impl Unsupported {
    /// A cause that has no line in the script.
    fn at_no_line(cause: impl std::fmt::Display) -> Self {
        Self { line: None, reason: cause.to_string() }
    }
}

/// One script's machine code, which all threads share. It never leaves the process.
#[derive(Default)]
pub(crate) struct CodeCache(Mutex<HashMap<Program, Arc<Code>>>);

impl CodeCache {
    fn code_of(&self, program: Program) -> Result<Arc<Code>> {
        let mut versions = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(code) = versions.get(&program) {
            return Ok(Arc::clone(code));
        }
        let code = Arc::new(machine::compile(&program, &infer::infer(&program)?)?);
        if versions.len() == MOST_VERSIONS {
            versions.clear();
        }
        versions.insert(program, Arc::clone(&code));
        Ok(code)
    }
}

/// Compiles a script, or says which line prevents that and what to write instead.
pub(crate) fn compile(source: &Source, top_level: &TopLevel) -> Result<Compiled, String> {
    if !top_level.wants_compiling {
        return Err(format!("{} sets `compiled = false`", source.path));
    }
    if source.text.len() > LONGEST_SCRIPT {
        return Err(format!("{} has more than {LONGEST_SCRIPT} bytes", source.path));
    }
    let compiled = stacker::grow(STACK_BYTES, || {
        let (program, constants) = resolve::resolve(&source.text, top_level)?;
        Ok(Compiled::new(source.code.code_of(program)?, constants, top_level.shape.clone()))
    });
    compiled.map_err(|Unsupported { line, reason }| match line {
        Some(line) => format!("{}:{line}: {reason}", source.path),
        None => format!("{}: {reason}", source.path),
    })
}
