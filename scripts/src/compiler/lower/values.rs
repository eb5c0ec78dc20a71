//! Values, their types and the variables that hold them.

use std::mem::offset_of;

use cranelift_codegen::ir::{
    self, Block, InstBuilder,
    condcodes::IntCC,
    types::{I8, I32, I64},
};
use cranelift_frontend::Variable;
use cranelift_module::Module;

use super::{Lowering, result_offset};
use crate::compiler::{
    program::VariableId,
    runtime::{Helper, MOST_OPERANDS, Runtime, Value, heap::Heap, helper, numbers},
    types::{Tag, Type},
};

/// A value in registers. Its tag is certain to be within its type.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub own_type: Type,
    pub tag: ir::Value,
    pub bits: ir::Value,
}

/// A list of values.
#[derive(Default)]
pub(super) struct OperandList {
    pub first: Vec<Operand>,
    /// If their number is known only at run time, a table whose items are the rest of them.
    pub rest: Option<Operand>,
}

/// Registers for a value that several paths may set.
#[derive(Clone, Copy)]
pub(super) struct Registers {
    tag: Variable,
    bits: Variable,
}

/// Where a variable is. One that other functions use is in a cell on the heap, and if it never
/// changes it is in registers too.
#[derive(Clone, Copy)]
pub(super) struct Storage {
    registers: Option<Registers>,
    cell: Option<Variable>,
}

impl Lowering<'_> {
    /// A value of a type that has just one tag.
    pub(super) fn known(&mut self, own_type: Type, bits: ir::Value) -> Operand {
        let tag = self.integer(own_type.known_tag().expect("it has one tag") as i64);
        Operand { own_type, tag, bits }
    }

    pub(super) fn literal(&mut self, tag: Tag, bits: u64) -> Operand {
        let bits = self.integer(bits as i64);
        self.known(Type::of(tag), bits)
    }

    pub(super) fn nil(&mut self) -> Operand {
        self.literal(Tag::Nil, 0)
    }

    pub(super) fn boolean(&mut self, truth: ir::Value) -> Operand {
        let truth = self.builder.ins().uextend(I64, truth);
        let tag = self.builder.ins().iadd_imm_u(truth, Tag::False as i64);
        Operand { own_type: Type::BOOLEAN, tag, bits: self.integer(0) }
    }

    /// Whether a value has one of the tags of a type.
    pub(super) fn is_of(&mut self, value: Operand, wanted: Type) -> ir::Value {
        let own = value.own_type.tag_bits();
        let common = own & wanted.tag_bits();
        if common == own || common == 0 {
            return self.builder.ins().iconst(I8, i64::from(common != 0));
        }
        if common.is_power_of_two() {
            return self.builder.ins().icmp_imm_u(
                IntCC::Equal,
                value.tag,
                i64::from(common.ilog2()),
            );
        }
        let tags = self.integer(common as i64);
        let shifted = self.builder.ins().ushr(tags, value.tag);
        let bit = self.builder.ins().band_imm_u(shifted, 1);
        self.builder.ins().icmp_imm_u(IntCC::NotEqual, bit, 0)
    }

    /// Whether a value counts as true.
    pub(super) fn is_true(&mut self, value: Operand) -> ir::Value {
        if !value.own_type.overlaps(Type::FALSY) {
            return self.builder.ins().iconst(I8, 1);
        }
        self.builder.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, value.tag, Tag::False as i64)
    }

    /// The value with a narrower type, in code that runs only if it has that.
    pub(super) fn narrowed(&mut self, value: Operand, own_type: Type) -> Operand {
        match own_type.known_tag() {
            Some(_) => self.known(own_type, value.bits),
            None => Operand { own_type, ..value },
        }
    }

    /// Goes on if a value is of a type, and otherwise jumps to a block.
    pub(super) fn test(&mut self, value: Operand, wanted: Type, otherwise: Block) -> Operand {
        if value.own_type.tag_bits() & !wanted.tag_bits() == 0 && value.own_type != Type::NEVER {
            return value;
        }
        if value.own_type.overlaps(wanted) {
            let is_wanted = self.is_of(value, wanted);
            self.go_on_or(is_wanted, otherwise);
        } else {
            self.builder.ins().jump(otherwise, []);
            self.continue_unreached();
        }
        self.narrowed(value, wanted)
    }

    /// The bits of a value. The call is given up unless it has this tag.
    pub(super) fn expect(&mut self, value: Operand, tag: Tag) -> ir::Value {
        let give_up = self.give_up_block();
        self.test(value, Type::of(tag), give_up).bits
    }

    /// Narrows a value to the type of the place that is to hold it, and gives the call up if it does not
    /// fit. Inference has made that type wide enough, except for values that are never reached, so this
    /// seldom tests anything.
    pub(super) fn within(&mut self, value: Operand, allowed: Type) -> Operand {
        if value.own_type.is_within(allowed) {
            return value;
        }
        if value.own_type.functions().any(|it| !Type::of_function(it).is_within(allowed)) {
            return self.give_up();
        }
        let give_up = self.give_up_block();
        self.test(value, value.own_type.and(allowed), give_up)
    }

    /// A value as an integer. The call is given up unless it is one, or a float that equals one.
    pub(super) fn whole(&mut self, value: Operand) -> ir::Value {
        if !value.own_type.has(Tag::Float) {
            return self.expect(value, Tag::Integer);
        }
        let fast = |this: &mut Self, slow| this.test(value, Type::INTEGER, slow);
        self.fast_or_helper(fast, helper!(numbers::whole), &[value], Type::INTEGER).bits
    }

    pub(super) fn load_value(
        &mut self,
        own_type: Type,
        address: ir::Value,
        offset: usize,
    ) -> Operand {
        let bits = self.load(address, offset + offset_of!(Value, bits));
        match own_type.known_tag() {
            Some(_) => self.known(own_type, bits),
            None => {
                Operand { own_type, tag: self.load(address, offset + offset_of!(Value, tag)), bits }
            }
        }
    }

    pub(super) fn store_value(&mut self, value: Operand, address: ir::Value, offset: usize) {
        self.store(value.tag, address, offset + offset_of!(Value, tag));
        self.store(value.bits, address, offset + offset_of!(Value, bits));
    }

    /// Calls a helper. The call of `moves` is given up if that fails, or gives a result of another type.
    pub(super) fn call_helper(
        &mut self,
        helper: Helper,
        operands: &[Operand],
        result: Type,
    ) -> Operand {
        self.store_operands(operands);
        let address = self.integer(helper as usize as i64);
        let call =
            self.builder.ins().call_indirect(self.helper_signature, address, &[self.runtime]);
        let is_done = self.builder.inst_results(call)[0];
        self.after_helper(is_done, result)
    }

    /// Calls a helper through the [trampoline](super::Target::Trampoline). That is slower than
    /// [`Self::call_helper`], but lets the code around the call keep its variables in registers.
    pub(super) fn call_rare_helper(
        &mut self,
        helper: Helper,
        operands: &[Operand],
        result: Type,
    ) -> Operand {
        self.store_operands(operands);
        // The address is written in halves. Cranelift would hoist a constant of 64 bits out of a loop,
        // where it would tie up a register for the sake of a call that is seldom made.
        let address = (helper as usize as u64).to_ne_bytes();
        for (place, &half) in address.as_chunks().0.iter().enumerate() {
            let half = self.builder.ins().iconst(I32, i64::from(u32::from_ne_bytes(half)));
            let offset = offset_of!(Runtime, rare_helper) + place * size_of::<u32>();
            self.store(half, self.runtime, offset);
        }
        let id = self.compilation.trampoline;
        let trampoline = self.compilation.module.declare_func_in_func(id, self.builder.func);
        self.builder.ins().call(trampoline, &[self.runtime]);
        let is_done = self.load(self.runtime, offset_of!(Runtime, is_rare_helper_done));
        self.after_helper(is_done, result)
    }

    fn store_operands(&mut self, operands: &[Operand]) {
        assert!(operands.len() <= MOST_OPERANDS, "a helper is given too many operands");
        for (place, &operand) in operands.iter().enumerate() {
            let offset = offset_of!(Runtime, operands) + place * size_of::<Value>();
            self.store_value(operand, self.runtime, offset);
        }
    }

    fn after_helper(&mut self, is_done: ir::Value, result: Type) -> Operand {
        self.give_up_unless(is_done);
        if result == Type::NIL { self.nil() } else { self.result_of_helper(0, result) }
    }

    /// Loads one of a helper's results. A helper knows nothing of inferred types, so the tag is tested.
    pub(super) fn result_of_helper(&mut self, place: usize, own_type: Type) -> Operand {
        let offset = result_offset(place);
        let tag = self.load(self.runtime, offset + offset_of!(Value, tag));
        let bits = self.load(self.runtime, offset + offset_of!(Value, bits));
        let give_up = self.give_up_block();
        self.test(Operand { own_type: Type::ANY, tag, bits }, own_type, give_up)
    }

    /// Emits a fast path, with a helper as the slow path. `fast` emits the code for the usual case,
    /// which jumps to the block that it is given in any other.
    pub(super) fn fast_or_helper(
        &mut self,
        fast: impl FnOnce(&mut Self, Block) -> Operand,
        helper: Helper,
        operands: &[Operand],
        result: Type,
    ) -> Operand {
        let slow = self.cold_block();
        let next = self.builder.create_block();
        let registers = self.new_registers();
        let value = fast(self, slow);
        self.set_registers(registers, value);
        self.builder.ins().jump(next, []);
        self.builder.switch_to_block(slow);
        let value = self.call_rare_helper(helper, operands, result);
        self.set_registers(registers, value);
        self.continue_in(next);
        self.get_registers(registers, result)
    }

    pub(super) fn new_registers(&mut self) -> Registers {
        Registers { tag: self.builder.declare_var(I64), bits: self.builder.declare_var(I64) }
    }

    pub(super) fn set_registers(&mut self, registers: Registers, value: Operand) {
        self.builder.def_var(registers.tag, value.tag);
        self.builder.def_var(registers.bits, value.bits);
    }

    /// The value in some registers, whose type must cover all that has been put there.
    pub(super) fn get_registers(&mut self, registers: Registers, own_type: Type) -> Operand {
        let bits = self.builder.use_var(registers.bits);
        match own_type.known_tag() {
            Some(_) => self.known(own_type, bits),
            None => Operand { own_type, tag: self.builder.use_var(registers.tag), bits },
        }
    }

    /// The address of this many new bytes on the heap.
    pub(super) fn allocate(&mut self, bytes: usize) -> ir::Value {
        let heap = offset_of!(Runtime, heap);
        let start = self.load(self.runtime, heap + offset_of!(Heap, free));
        let free = self.builder.ins().iadd_imm_u(start, bytes as i64);
        self.store(free, self.runtime, heap + offset_of!(Heap, free));
        let end = self.load_fixed(self.runtime, heap + offset_of!(Heap, end));
        let has_run_out = self.builder.ins().icmp(IntCC::UnsignedGreaterThan, free, end);
        self.give_up_if(has_run_out);
        start
    }

    fn add_storage(&mut self, variable: VariableId, cell: Option<ir::Value>) -> Storage {
        let is_in_registers =
            cell.is_none() || !self.compilation.program.variables[variable].is_assigned;
        let registers = is_in_registers.then(|| self.new_registers());
        let cell = cell.map(|address| {
            let cell = self.builder.declare_var(I64);
            self.builder.def_var(cell, address);
            cell
        });
        *self.variables.entry(variable).insert_entry(Storage { registers, cell }).get()
    }

    /// Makes a new variable, which has no value yet.
    pub(super) fn create(&mut self, variable: VariableId) {
        let is_captured = self.compilation.program.variables[variable].is_captured;
        let cell = is_captured.then(|| self.allocate(size_of::<Value>()));
        self.add_storage(variable, cell);
    }

    pub(super) fn declare(&mut self, variable: VariableId, value: Operand) {
        self.create(variable);
        self.assign(variable, value);
    }

    /// Makes a variable of an outer function usable here, given the address of its cell.
    pub(super) fn capture(&mut self, variable: VariableId, cell: ir::Value) {
        if let Some(registers) = self.add_storage(variable, Some(cell)).registers {
            let value = self.load_value(self.compilation.types.variables[variable], cell, 0);
            self.set_registers(registers, value);
        }
    }

    pub(super) fn cell_of(&mut self, variable: VariableId) -> ir::Value {
        let cell = self.variables[&variable].cell.expect("a captured variable has a cell");
        self.builder.use_var(cell)
    }

    pub(super) fn assign(&mut self, variable: VariableId, value: Operand) {
        let value = self.within(value, self.compilation.types.variables[variable]);
        let Storage { registers, cell } = self.variables[&variable];
        if let Some(registers) = registers {
            self.set_registers(registers, value);
        }
        if cell.is_some() {
            let cell = self.cell_of(variable);
            self.store_value(value, cell, 0);
        }
    }

    pub(super) fn read(&mut self, variable: VariableId) -> Operand {
        let own_type = self.compilation.types.variables[variable];
        match self.variables[&variable].registers {
            Some(registers) => self.get_registers(registers, own_type),
            None => {
                let cell = self.cell_of(variable);
                self.load_value(own_type, cell, 0)
            }
        }
    }
}
