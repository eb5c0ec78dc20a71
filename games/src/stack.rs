//! Deep recursion.

/// A new piece of stack is allocated when fewer bytes than this remain.
const RED_ZONE: usize = 256 << 10;
const NEW_STACK_BYTES: usize = 4 << 20;

/// Runs one level of a recursion whose depth the user controls, on the heap if the stack is low.
#[inline]
pub(crate) fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(RED_ZONE, NEW_STACK_BYTES, level)
}
