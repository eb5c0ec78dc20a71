//! Lowering `move` and `split`. Instructions look a tuple up or list it, and helpers do the rest.
//! The fields of [`Runtime`] explain what looking up means.

use std::mem::offset_of;

use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, condcodes::IntCC, types::I64};
use gamesweep_games::shapes::ShapeKind;

use super::{Lowering, Operand, OperandList, WORD_BYTES};
use crate::compiler::{
    runtime::{Runtime, helper, positions},
    types::Type,
};

impl Lowering<'_> {
    pub(super) fn record_move(&mut self, arguments: OperandList) {
        let ShapeKind::Tuple(fields) = &self.compilation.program.shape else {
            match self.counted(arguments, 1)[..] {
                [position] => {
                    self.call_helper(helper!(positions::add_option), &[position], Type::NIL)
                }
                _ => self.give_up(),
            };
            return;
        };
        let values = self.counted(arguments, fields.len());
        if values.len() != fields.len() {
            self.give_up();
            return;
        }
        let numbers = Vec::from_iter(values.into_iter().map(|value| self.whole(value)));
        let outside = self.cold_block();
        let next = self.builder.create_block();
        if self.compilation.types.has_scores {
            self.record_if_it_scores(&numbers, next);
        }
        self.look_up(numbers.clone(), outside);
        self.builder.ins().jump(next, []);
        self.builder.switch_to_block(outside);
        self.list_tuple(numbers);
        self.continue_in(next);
    }

    /// If `points` has given this move a score, records the tuple as `split` would and jumps to `done`.
    fn record_if_it_scores(&mut self, numbers: &[ir::Value], done: ir::Block) {
        let plain = self.builder.create_block();
        let points = self.load(self.runtime, offset_of!(Runtime, options.points));
        self.go_on_or(points, plain);
        let list = self.allocate_integers(numbers);
        self.call_helper(helper!(positions::add_option), &[list], Type::NIL);
        self.builder.ins().jump(done, []);
        self.builder.switch_to_block(plain);
    }

    fn allocate_integers(&mut self, numbers: &[ir::Value]) -> Operand {
        let items = Vec::from_iter(numbers.iter().map(|&number| self.known(Type::INTEGER, number)));
        self.new_table(&items, 0)
    }

    /// Marks a tuple's code, or jumps to a block if the tuple is outside the array. A negative number
    /// always is.
    fn look_up(&mut self, mut numbers: Vec<ir::Value>, outside: ir::Block) {
        if self.compilation.program.is_in_any_order {
            self.sort(&mut numbers);
        }
        let mut place = self.integer(0);
        for (field, number) in numbers.into_iter().enumerate() {
            let side =
                self.load_fixed(self.runtime, offset_of!(Runtime, sides) + WORD_BYTES * field);
            let is_within = self.builder.ins().icmp(IntCC::UnsignedLessThan, number, side);
            self.go_on_or(is_within, outside);
            place = self.builder.ins().imul(place, side);
            place = self.builder.ins().iadd(place, number);
        }
        let cells = self.load_fixed(self.runtime, offset_of!(Runtime, cells));
        // A cell has two bytes.
        let offset = self.builder.ins().ishl_imm_u(place, 1);
        let cell = self.builder.ins().iadd(cells, offset);
        // Another thread may be writing this cell. An aligned load of two bytes is atomic on every
        // processor that Cranelift serves, and both the old code and the new one are correct.
        let code = self.builder.ins().uload16(I64, MemFlagsData::trusted(), cell, 0);
        let marks = self.load_fixed(self.runtime, offset_of!(Runtime, marks));
        let mark = self.load_fixed(self.runtime, offset_of!(Runtime, mark));
        let byte = self.builder.ins().iadd(marks, code);
        self.builder.ins().istore8(MemFlagsData::trusted(), mark, byte, 0);
        let count = self.builder.use_var(self.looked_up);
        let count = self.builder.ins().iadd_imm_u(count, 1);
        self.builder.def_var(self.looked_up, count);
    }

    /// Sorts some numbers by insertion, with no branch.
    fn sort(&mut self, numbers: &mut [ir::Value]) {
        for last in 1..numbers.len() {
            for place in (0..last).rev() {
                let first = numbers[place];
                let second = numbers[place + 1];
                numbers[place] = self.builder.ins().umin(first, second);
                numbers[place + 1] = self.builder.ins().umax(first, second);
            }
        }
    }

    fn list_tuple(&mut self, numbers: Vec<ir::Value>) {
        let signs =
            numbers.iter().copied().reduce(|all, number| self.builder.ins().bor(all, number));
        let signs = signs.expect("a tuple has a field");
        let is_negative = self.builder.ins().icmp_imm_s(IntCC::SignedLessThan, signs, 0);
        self.give_up_if(is_negative);
        let address = self.load(self.runtime, offset_of!(Runtime, next_tuple));
        let next = self.builder.ins().iadd_imm_u(address, (WORD_BYTES * numbers.len()) as i64);
        self.store(next, self.runtime, offset_of!(Runtime, next_tuple));
        let end = self.load(self.runtime, offset_of!(Runtime, end_of_tuples));
        let has_run_out = self.builder.ins().icmp(IntCC::UnsignedGreaterThan, next, end);
        self.give_up_if(has_run_out);
        for (place, number) in numbers.into_iter().enumerate() {
            self.store(number, address, WORD_BYTES * place);
        }
    }

    pub(super) fn record_split(&mut self, parts: &OperandList) {
        for &part in &parts.first {
            self.call_helper(helper!(positions::add_part), &[part], Type::NIL);
        }
        if let Some(rest) = parts.rest {
            self.call_helper(helper!(positions::add_parts), &[rest], Type::NIL);
        }
        self.call_helper(helper!(positions::end_option), &[], Type::NIL);
    }
}
