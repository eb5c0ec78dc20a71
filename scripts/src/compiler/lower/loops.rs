//! Lowering loops. Each turn of one burns fuel, so that an endless loop meets the limits.

use std::mem::offset_of;

use cranelift_codegen::ir::{self, InstBuilder, condcodes::IntCC, types::I64};
use cranelift_frontend::Variable;

use super::{Lowering, Operand};
use crate::compiler::{
    Result,
    infer::counter_type,
    program::{Block, Expression, Iteration, VariableId},
    runtime::{heap::Table, helper, numbers, positions, tables},
    types::{Tag, Type},
};

#[derive(Clone, Copy)]
struct LoopBlocks {
    /// Where each turn starts.
    top: ir::Block,
    /// Where the code goes on after the loop.
    exit: ir::Block,
}

impl Lowering<'_> {
    /// Lowers the body of a loop, from which `break` goes to `exit`.
    fn loop_body(&mut self, body: &Block, exit: ir::Block) -> Result<()> {
        let line = self.line;
        self.exits.push(exit);
        self.block(body)?;
        self.exits.pop();
        self.line = line;
        self.burn_fuel();
        Ok(())
    }

    fn start_loop(&mut self) -> LoopBlocks {
        let top = self.builder.create_block();
        let exit = self.builder.create_block();
        self.continue_in(top);
        LoopBlocks { top, exit }
    }

    fn end_loop(&mut self, LoopBlocks { top, exit }: LoopBlocks) {
        self.builder.ins().jump(top, []);
        self.builder.switch_to_block(exit);
    }

    fn counter(&mut self, first: ir::Value) -> Variable {
        let counter = self.builder.declare_var(I64);
        self.builder.def_var(counter, first);
        counter
    }

    pub(super) fn while_loop(&mut self, condition: &Expression, body: &Block) -> Result<()> {
        let blocks = self.start_loop();
        let inside = self.builder.create_block();
        self.branch(condition, inside, blocks.exit)?;
        self.builder.switch_to_block(inside);
        self.loop_body(body, blocks.exit)?;
        self.end_loop(blocks);
        Ok(())
    }

    pub(super) fn repeat_loop(&mut self, body: &Block, condition: &Expression) -> Result<()> {
        let LoopBlocks { top, exit } = self.start_loop();
        self.loop_body(body, exit)?;
        self.branch(condition, exit, top)?;
        self.builder.switch_to_block(exit);
        Ok(())
    }

    pub(super) fn numeric_for(
        &mut self,
        variable: VariableId,
        bounds: &[Expression; 3],
        body: &Block,
    ) -> Result<()> {
        let start = self.expression(&bounds[0])?;
        let limit = self.expression(&bounds[1])?;
        let step = self.expression(&bounds[2])?;
        if start.own_type.or(step.own_type).has(Tag::Float) {
            return self.count_in_any_numbers(variable, [start, limit, step], body);
        }
        let first = self.expect(start, Tag::Integer);
        let stride = self.expect(step, Tag::Integer);
        let last = if limit.own_type.has(Tag::Float) {
            self.call_helper(helper!(numbers::last_count), &[limit, step], Type::INTEGER).bits
        } else {
            self.expect(limit, Tag::Integer)
        };
        let exit = self.builder.create_block();
        let last = self.exact_end([first, last, stride], &bounds[2], exit);
        let counter = self.counter(first);
        let top = self.builder.create_block();
        self.continue_in(top);
        let count = self.builder.use_var(counter);
        let value = self.known(Type::INTEGER, count);
        self.declare(variable, value);
        self.loop_body(body, exit)?;
        // Both sums may wrap round. Even so, they are equal just when `count` is `last`.
        let next = self.builder.ins().iadd(count, stride);
        let end = self.builder.ins().iadd(last, stride);
        self.builder.def_var(counter, next);
        let goes_on = self.builder.ins().icmp(IntCC::NotEqual, next, end);
        self.builder.ins().brif(goes_on, top, [], exit, []);
        self.builder.switch_to_block(exit);
        Ok(())
    }

    /// The last value that the variable of a `for` over integers takes, so that the loop can stop there
    /// and never overflow. If the loop has no turns, this jumps to `exit`.
    fn exact_end(
        &mut self,
        [first, limit, stride]: [ir::Value; 3],
        step: &Expression,
        exit: ir::Block,
    ) -> ir::Value {
        if let &Expression::Literal(Tag::Integer, bits) = step
            && matches!(bits as i64, 1 | -1)
        {
            let beyond = if bits == 1 { IntCC::SignedGreaterThan } else { IntCC::SignedLessThan };
            let is_empty = self.builder.ins().icmp(beyond, first, limit);
            self.jump_if(is_empty, exit);
            return limit;
        }
        self.give_up_unless(stride);
        let is_rising = self.builder.ins().icmp_imm_s(IntCC::SignedGreaterThan, stride, 0);
        let low = self.builder.ins().select(is_rising, first, limit);
        let high = self.builder.ins().select(is_rising, limit, first);
        let is_empty = self.builder.ins().icmp(IntCC::SignedGreaterThan, low, high);
        self.jump_if(is_empty, exit);
        let distance = self.builder.ins().isub(high, low);
        let size = self.builder.ins().iabs(stride);
        let steps = self.builder.ins().udiv(distance, size);
        let travelled = self.builder.ins().imul(steps, stride);
        self.builder.ins().iadd(first, travelled)
    }

    /// A numeric `for` whose start or step may be a float. Helpers do its arithmetic.
    fn count_in_any_numbers(
        &mut self,
        variable: VariableId,
        bounds: [Operand; 3],
        body: &Block,
    ) -> Result<()> {
        let [start, limit, step] = bounds;
        let own_type = counter_type(start.own_type, step.own_type);
        let counter = self.new_registers();
        let first = self.call_helper(helper!(numbers::first_count), &bounds, own_type);
        self.set_registers(counter, first);
        let blocks = self.start_loop();
        let count = self.get_registers(counter, own_type);
        let goes_on =
            self.call_helper(helper!(numbers::is_within), &[count, limit, step], Type::BOOLEAN);
        let goes_on = self.is_true(goes_on);
        self.go_on_or(goes_on, blocks.exit);
        self.declare(variable, count);
        self.loop_body(body, blocks.exit)?;
        let next = self.call_helper(helper!(numbers::next_count), &[count, step], own_type);
        self.set_registers(counter, next);
        self.end_loop(blocks);
        Ok(())
    }

    pub(super) fn for_each(
        &mut self,
        variables: &[VariableId],
        iteration: &Iteration,
        body: &Block,
    ) -> Result<()> {
        let (blocks, given) = match iteration {
            Iteration::Ipairs(table) => {
                let table = self.expression(table)?;
                let (blocks, place, item) = self.each_item(table, self.compilation.types.values);
                (blocks, vec![self.known(Type::INTEGER, place), item])
            }
            // Like the interpreter, this lists the keys first, and skips any that has been removed.
            Iteration::Pairs(table) => {
                let table = self.expression(table)?;
                let keys = self.call_helper(helper!(tables::keys), &[table], Type::TABLE);
                let (blocks, _, key) = self.each_item(keys, self.compilation.types.keys);
                let value = self.index(table, key);
                (blocks, vec![key, self.test(value, self.compilation.types.values, blocks.top)])
            }
            Iteration::Neighbours(graph, vertex) => {
                let operands = [self.expression(graph)?, self.expression(vertex)?];
                let all =
                    self.call_helper(helper!(positions::neighbours), &operands, Type::INTEGER);
                let (blocks, vertex) = self.each_bit(all.bits);
                (blocks, vec![self.known(Type::INTEGER, vertex)])
            }
        };
        for (place, &variable) in variables.iter().enumerate() {
            let value = given.get(place).copied().unwrap_or_else(|| self.nil());
            self.declare(variable, value);
        }
        self.loop_body(body, blocks.exit)?;
        self.end_loop(blocks);
        Ok(())
    }

    /// Starts a loop over a table's items, which may change meanwhile. Returns its blocks, an item's
    /// place from 1, and the item.
    fn each_item(&mut self, table: Operand, item_type: Type) -> (LoopBlocks, ir::Value, Operand) {
        let table = self.expect(table, Tag::Table);
        let zero = self.integer(0);
        let counter = self.counter(zero);
        let blocks = self.start_loop();
        let done = self.builder.use_var(counter);
        let length = self.load(table, offset_of!(Table, length));
        let has_more = self.builder.ins().icmp(IntCC::UnsignedLessThan, done, length);
        self.go_on_or(has_more, blocks.exit);
        let place = self.builder.ins().iadd_imm_u(done, 1);
        self.builder.def_var(counter, place);
        let address = self.item_address(table, done);
        (blocks, place, self.load_value(item_type, address, 0))
    }

    /// Starts a loop over the bits of a set. Returns its blocks, and a bit's place from 1.
    fn each_bit(&mut self, set: ir::Value) -> (LoopBlocks, ir::Value) {
        let left = self.counter(set);
        let blocks = self.start_loop();
        let set = self.builder.use_var(left);
        self.go_on_or(set, blocks.exit);
        let lower = self.builder.ins().iadd_imm_s(set, -1);
        let rest = self.builder.ins().band(set, lower);
        self.builder.def_var(left, rest);
        let bit = self.builder.ins().ctz(set);
        (blocks, self.builder.ins().iadd_imm_u(bit, 1))
    }
}
