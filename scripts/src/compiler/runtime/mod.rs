//! Calling compiled code, and what that calls in turn.
//!
//! A *helper* is a Rust function that compiled code calls for all but the commonest operations. It
//! tests the tags of its operands itself, and returns `None` to give the call of `moves` up.

mod constants;
pub(super) mod heap;
pub(super) mod numbers;
pub(super) mod positions;
pub(super) mod strings;
pub(super) mod tables;
mod value;

use std::{cell::RefCell, rc::Rc, sync::Arc};

use gamesweep_games::{
    Player,
    rules::{CodeArray, Marks},
    shapes::{OptionList, PackedShape, ShapeKind},
};

use self::heap::Heap;
pub(crate) use self::value::float_as_integer;
pub(super) use self::{constants::Constants, value::Value};
use super::{machine::Code, types::Tag};
use crate::budget::{self, STEPS};

/// The most values that a function may return.
pub(super) const MOST_RESULTS: usize = 8;
/// `moves` gets at most the 16 fields of the longest tuple, and the player.
const MOST_ARGUMENTS: usize = 17;
/// The most operands that a helper may take.
pub(super) const MOST_OPERANDS: usize = 4;
/// Compiled code burns one unit of fuel for each turn of a loop and each call. It starts with this
/// much, and checks the limits on steps and time whenever it runs out.
const FUEL: u64 = 1 << 14;
/// Compiled code may use this many bytes of stack, if that leaves a margin for one frame and its
/// helpers.
const MOST_STACK: usize = 256 << 10;
pub(super) const LARGEST_FRAME: usize = 16 << 10;
const STACK_MARGIN: usize = 4 * LARGEST_FRAME;
const FIRST_HEAP_WORDS: usize = 1 << 10;

/// Runs `moves`, and returns whether it got to the end.
pub(super) type Entry = unsafe extern "C" fn(*mut Runtime) -> bool;
/// The operands of a helper. Any beyond those that it takes may hold anything.
pub(super) type Operands = [Value; MOST_OPERANDS];
/// A helper as compiled code calls it. Its operands and its result are in the runtime.
pub(super) type Helper = extern "C" fn(&mut Runtime) -> bool;

/// Makes a [`Helper`] of a function such as [`numbers::add`].
macro_rules! helper {
    ($function:path) => {{
        extern "C" fn helper(runtime: &mut $crate::compiler::runtime::Runtime) -> bool {
            let Some(result) = $function(runtime, runtime.operands) else { return false };
            runtime.results[0] = result;
            true
        }
        helper as $crate::compiler::runtime::Helper
    }};
}
pub(super) use helper;

/// All that compiled code works with. It reads and writes the public fields by their offsets.
#[repr(C)]
pub(super) struct Runtime {
    pub fuel: u64,
    /// The address at which the next tuple goes, and the end of the room for tuples. The first is
    /// past the second once that has run out.
    pub next_tuple: usize,
    pub end_of_tuples: usize,
    /// These four fields hold the [`CodeArray`] and the [`Marks`] of [`Compiled::look_up`]. A tuple that
    /// is within the sides is not listed. Its code is read from the array at `cells`, and the byte for
    /// that code at `marks` is set to `mark`. At other times the first side is zero, so no tuple is
    /// within them.
    pub sides: [u64; MOST_ARGUMENTS],
    pub cells: usize,
    pub marks: usize,
    pub mark: u64,
    /// How many options have been looked up in that way.
    pub looked_up: u64,
    pub heap: Heap,
    pub lowest_stack_address: usize,
    /// The bits of the constants that the code loads as it runs.
    pub loaded_constants: *const u64,
    /// The line on which the call was given up.
    pub line: usize,
    /// The address of the helper that the [trampoline](super::lower::Target::Trampoline) is to call.
    pub rare_helper: usize,
    /// Whether that helper succeeded. The trampoline changes no register, so it cannot return this.
    pub is_rare_helper_done: usize,
    pub operands: Operands,
    pub results: [Value; MOST_RESULTS],
    /// The bits of the arguments of `moves`.
    pub arguments: [u64; MOST_ARGUMENTS],
    /// For each byte, whether a board's cell may hold it.
    pub is_letter: [bool; 256],
    pub options: OptionList,
    shape: Rc<PackedShape>,
    constants: Constants,
    /// The memory that `heap` hands out.
    memory: Vec<u64>,
    most_bytes: usize,
    /// The steps that have not been charged to the [`budget`] yet.
    unpaid_steps: usize,
    /// Whether this call has charged any. A short call never touches the budget of steps.
    has_paid: bool,
}

impl Runtime {
    /// Counts the work of a helper. Each step here stands for at least one of the interpreter's.
    #[inline]
    fn work(&mut self, steps: usize) -> Option<()> {
        self.unpaid_steps = self.unpaid_steps.saturating_add(steps);
        if self.unpaid_steps < FUEL as usize { Some(()) } else { self.pay() }
    }

    /// Charges the unpaid steps to the budget, and fails if the call is out of steps or time.
    #[cold]
    fn pay(&mut self) -> Option<()> {
        if !std::mem::replace(&mut self.has_paid, true) {
            budget::start_call(STEPS);
        }
        budget::spend(std::mem::take(&mut self.unpaid_steps) as u64).ok()
    }

    /// Makes the arguments of `moves`.
    #[inline(always)]
    fn set_arguments(&mut self, position: &[u64], player: Player) -> Option<()> {
        let player = strings::LEFT + player as u64;
        let object = match self.shape.declaration().shape {
            ShapeKind::Tuple(_) => {
                for (argument, &number) in self.arguments.iter_mut().zip(position) {
                    *argument = number;
                }
                self.arguments[position.len()] = player;
                return Some(());
            }
            ShapeKind::Row | ShapeKind::Heaps => {
                let numbers = position.iter().map(|&number| Value::integer(number as i64));
                self.heap.new_list(numbers)?.make_read_only().value()
            }
            ShapeKind::Grid => self.heap.new_object(Tag::Board, position, true)?,
            ShapeKind::Graph | ShapeKind::Digraph => {
                self.heap.new_object(Tag::Graph, position, true)?
            }
        };
        self.arguments[0] = object.bits;
        self.arguments[1] = player;
        Some(())
    }

    /// Makes one attempt at a call, and says whether it got to the end.
    #[inline(always)]
    fn call(&mut self, entry: Entry, position: &[u64], player: Player) -> bool {
        self.options.clear();
        self.constants.strings.keep_only_constants();
        let tuples = self.options.tuple_room.as_mut_ptr_range();
        let first_tuple = tuples.start.expose_provenance();
        self.next_tuple = first_tuple;
        self.end_of_tuples = tuples.end.addr();
        self.heap = Heap::over(&mut self.memory);
        self.fuel = FUEL;
        self.looked_up = 0;
        self.unpaid_steps = 0;
        self.has_paid = false;
        let stack = stacker::remaining_stack().unwrap_or(0).saturating_sub(STACK_MARGIN);
        self.lowest_stack_address = std::ptr::from_ref(&stack).addr() - stack.min(MOST_STACK);
        // Safety: the code was compiled for this shape and these constants. It writes only within
        // the heap and the room for tuples, whose bounds are set above, and checks every index. It
        // uses `cells` and `marks` only within `sides`, which hold nothing except during `look_up`.
        if self.set_arguments(position, player).is_none() || !unsafe { entry(self) } {
            return false;
        }
        self.options.tuple_words = (self.next_tuple - first_tuple) / size_of::<u64>();
        // A call of `points` with no move after it is an error, which the interpreter reports.
        self.options.points == 0
    }

    /// Doubles the memory that the last attempt ran out of. Returns false if that attempt failed for
    /// another reason, or if so much memory is not allowed.
    #[cold]
    fn grow(&mut self) -> bool {
        let memory = if self.heap.has_run_out() {
            &mut self.memory
        } else if self.next_tuple > self.end_of_tuples {
            &mut self.options.tuple_room
        } else {
            return false;
        };
        let words = (2 * memory.len()).max(MOST_ARGUMENTS);
        if words * size_of::<u64>() > self.most_bytes / 2 {
            return false;
        }
        *memory = vec![0; words];
        true
    }
}

/// The helper that compiled code calls when its fuel is used up.
pub(super) fn refuel(runtime: &mut Runtime, _: Operands) -> Option<Value> {
    runtime.fuel = FUEL;
    runtime.work(FUEL as usize).map(|()| Value::NIL)
}

/// A compiled script, as one thread runs it.
pub(crate) struct Compiled {
    code: Arc<Code>,
    runtime: RefCell<Runtime>,
}

impl Compiled {
    pub(super) fn new(code: Arc<Code>, constants: Constants, shape: Rc<PackedShape>) -> Self {
        let runtime = Runtime {
            fuel: 0,
            next_tuple: 0,
            end_of_tuples: 0,
            sides: [0; MOST_ARGUMENTS],
            cells: 0,
            marks: 0,
            mark: 0,
            looked_up: 0,
            heap: Heap { free: 0, end: 0 },
            lowest_stack_address: 0,
            loaded_constants: constants.loaded.as_ptr(),
            line: 0,
            rare_helper: 0,
            is_rare_helper_done: 0,
            operands: Operands::default(),
            results: Default::default(),
            arguments: [0; MOST_ARGUMENTS],
            is_letter: std::array::from_fn(|byte| shape.letters().contains(byte as u8)),
            options: OptionList::default(),
            shape,
            constants,
            memory: vec![0; FIRST_HEAP_WORDS],
            most_bytes: 0,
            unpaid_steps: 0,
            has_paid: false,
        };
        Self { code, runtime: RefCell::new(runtime) }
    }

    /// Replaces `out` by a player's options, or returns the line on which the call was given up.
    #[inline]
    pub fn list(
        &self,
        position: &[u64],
        player: Player,
        out: &mut OptionList,
    ) -> Result<(), usize> {
        let runtime = &mut *self.runtime.borrow_mut();
        runtime.most_bytes = budget::memory();
        std::mem::swap(&mut runtime.options, out);
        let mut is_done = runtime.call(self.code.entry, position, player);
        while !is_done && runtime.grow() {
            is_done = runtime.call(self.code.entry, position, player);
        }
        std::mem::swap(&mut runtime.options, out);
        if is_done { Ok(()) } else { Err(runtime.line) }
    }

    /// Adds the codes of a tuple's options to `marks`, and says how many options it has. Returns
    /// `None` if the call is given up, or some option is not a tuple within the array.
    #[inline]
    pub fn look_up(
        &self,
        tuple: &[u64],
        player: Player,
        CodeArray { sides, cells }: CodeArray,
        marks: &mut Marks,
    ) -> Option<usize> {
        let runtime = &mut *self.runtime.borrow_mut();
        let volume = sides.iter().try_fold(1u64, |volume, &side| volume.checked_mul(side))?;
        if sides.len() != runtime.shape.fields().len() || volume != cells.len() as u64 {
            return None;
        }
        for (own, &side) in runtime.sides.iter_mut().zip(sides) {
            *own = side;
        }
        let (bytes, mark) = marks.bytes();
        // Compiled code indexes these by any code of two bytes, with no check.
        assert!(bytes.len() > usize::from(u16::MAX));
        runtime.cells = cells.as_ptr().expose_provenance();
        runtime.marks = bytes.as_mut_ptr().expose_provenance();
        runtime.mark = mark.into();
        // The runtime's own list has no room for tuples, so one that is outside the array ends the call.
        let is_done = runtime.call(self.code.entry, tuple, player);
        runtime.sides[0] = 0;
        (is_done && runtime.options.has_only_tuples()).then_some(runtime.looked_up as usize)
    }
}
