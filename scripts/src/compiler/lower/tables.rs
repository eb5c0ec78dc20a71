//! Lowering tables. The usual cases of a list's items become instructions, and helpers do the rest.

use std::mem::offset_of;

use cranelift_codegen::ir::{self, InstBuilder, condcodes::IntCC, types::I64};

use super::{Lowering, Operand, WORD_BYTES};
use crate::compiler::{
    Result,
    program::{Expression, List},
    runtime::{Value, heap::Table, helper, tables},
    types::{Tag, Type},
};

/// A table that is made empty has room for this many items.
const FIRST_CAPACITY: usize = 12;

impl Lowering<'_> {
    /// The address of a table's item, counting from 0.
    pub(super) fn item_address(&mut self, table: ir::Value, place: ir::Value) -> ir::Value {
        let items = self.load(table, offset_of!(Table, items));
        let offset = self.builder.ins().imul_imm_u(place, size_of::<Value>() as i64);
        self.builder.ins().iadd(items, offset)
    }

    /// Narrows a value that is about to be put in a table to the type that tables may hold.
    pub(super) fn storable(&mut self, value: Operand) -> Operand {
        self.within(value, self.compilation.types.values.or(Type::NIL))
    }

    /// A new table with some items.
    pub(super) fn new_table(&mut self, items: &[Operand], spare_room: usize) -> Operand {
        let capacity = items.len() + spare_room;
        let table = self.allocate(size_of::<Table>() + capacity * size_of::<Value>());
        let array = self.builder.ins().iadd_imm_u(table, size_of::<Table>() as i64);
        // Items that cannot be nil are simply written. From the first that can, they are set one by one.
        let plain = items.iter().take_while(|item| !item.own_type.has(Tag::Nil)).count();
        for offset in (0..size_of::<Table>()).step_by(WORD_BYTES) {
            let word = match offset {
                _ if offset == offset_of!(Table, items) => array,
                _ if offset == offset_of!(Table, length) => self.integer(plain as i64),
                _ if offset == offset_of!(Table, room) || offset == offset_of!(Table, capacity) => {
                    self.integer(capacity as i64)
                }
                _ => self.integer(0),
            };
            self.store(word, table, offset);
        }
        let table = self.known(Type::TABLE, table);
        for (place, &item) in items.iter().enumerate() {
            if place < plain {
                let item = self.storable(item);
                self.store_value(item, array, place * size_of::<Value>());
            } else {
                let key = self.literal(Tag::Integer, place as u64 + 1);
                self.set_field(table, key, item);
            }
        }
        table
    }

    /// A new table with some items, and then those of another table.
    pub(super) fn new_list(
        &mut self,
        first: &[Operand],
        rest: Option<Operand>,
        spare_room: usize,
    ) -> Operand {
        let Some(rest) = rest else { return self.new_table(first, spare_room) };
        let list = self.new_table(first, FIRST_CAPACITY);
        let length = self.literal(Tag::Integer, first.len() as u64);
        self.call_helper(helper!(tables::append_all), &[list, rest, length], Type::NIL);
        list
    }

    pub(super) fn table(&mut self, fields: &[[Expression; 2]], items: &List) -> Result<Operand> {
        let items = self.list(items)?;
        let is_empty = items.first.is_empty() && fields.is_empty();
        let table = match items.rest {
            // The list that `table.unpack` gives is new already.
            Some(rest) if items.first.is_empty() => rest,
            rest => self.new_list(&items.first, rest, if is_empty { FIRST_CAPACITY } else { 0 }),
        };
        for [key, value] in fields {
            let key = self.expression(key)?;
            let value = self.expression(value)?;
            self.set_field(table, key, value);
        }
        Ok(table)
    }

    /// The address of a table, and a key's place among its items from 0. It jumps to `otherwise` if
    /// `table` is not a table, or `key` is not an integer.
    fn table_and_place(
        &mut self,
        table: Operand,
        key: Operand,
        otherwise: ir::Block,
    ) -> [ir::Value; 2] {
        let table = self.test(table, Type::TABLE, otherwise).bits;
        let key = self.test(key, Type::INTEGER, otherwise).bits;
        [table, self.builder.ins().iadd_imm_s(key, -1)]
    }

    pub(super) fn index(&mut self, container: Operand, key: Operand) -> Operand {
        let result = self.compilation.types.of_index(container.own_type);
        if !container.own_type.has(Tag::Table) || !key.own_type.has(Tag::Integer) {
            return self.call_helper(helper!(tables::index), &[container, key], result);
        }
        let fast = |this: &mut Self, slow| {
            let [table, place] = this.table_and_place(container, key, slow);
            let length = this.load(table, offset_of!(Table, length));
            let is_an_item = this.builder.ins().icmp(IntCC::UnsignedLessThan, place, length);
            let beyond = this.cold_block();
            let next = this.builder.create_block();
            let registers = this.new_registers();
            this.go_on_or(is_an_item, beyond);
            let address = this.item_address(table, place);
            let item = this.load_value(this.compilation.types.values, address, 0);
            this.set_registers(registers, item);
            this.builder.ins().jump(next, []);
            this.builder.switch_to_block(beyond);
            // The key is not that of an item, so the value is nil unless there is a hash table.
            let slots = this.load(table, offset_of!(Table, slots));
            this.jump_if(slots, slow);
            let nil = this.nil();
            this.set_registers(registers, nil);
            this.continue_in(next);
            this.get_registers(registers, result)
        };
        self.fast_or_helper(fast, helper!(tables::index), &[container, key], result)
    }

    pub(super) fn set_field(&mut self, table: Operand, key: Operand, value: Operand) {
        let key = self.within(key, self.compilation.types.keys);
        let value = self.storable(value);
        if value.own_type == Type::NIL {
            return self.clear_field(table, key, value);
        }
        let fast = |this: &mut Self, slow| {
            let [table, place] = this.table_and_place(table, key, slow);
            let value = this.test(value, value.own_type.without(Type::NIL), slow);
            // Only a table that may be changed has any room.
            let room = this.load(table, offset_of!(Table, room));
            let has_room = this.builder.ins().icmp(IntCC::UnsignedLessThan, place, room);
            this.go_on_or(has_room, slow);
            let length = this.load(table, offset_of!(Table, length));
            let leaves_no_gap =
                this.builder.ins().icmp(IntCC::UnsignedLessThanOrEqual, place, length);
            this.go_on_or(leaves_no_gap, slow);
            let is_appended = this.builder.ins().icmp(IntCC::Equal, place, length);
            let added = this.builder.ins().uextend(I64, is_appended);
            let length = this.builder.ins().iadd(length, added);
            this.store(length, table, offset_of!(Table, length));
            let address = this.item_address(table, place);
            this.store_value(value, address, 0);
            this.nil()
        };
        self.fast_or_helper(fast, helper!(tables::set), &[table, key, value], Type::NIL);
    }

    /// `table[key] = nil`, which usually removes the last item.
    fn clear_field(&mut self, table: Operand, key: Operand, nil: Operand) {
        let fast = |this: &mut Self, slow| {
            let [table, place] = this.table_and_place(table, key, slow);
            let room = this.load(table, offset_of!(Table, room));
            let may_change = this.builder.ins().icmp(IntCC::UnsignedLessThan, place, room);
            this.go_on_or(may_change, slow);
            let length = this.load(table, offset_of!(Table, length));
            let last = this.builder.ins().iadd_imm_s(length, -1);
            let is_last = this.builder.ins().icmp(IntCC::Equal, place, last);
            this.go_on_or(is_last, slow);
            this.store(last, table, offset_of!(Table, length));
            nil
        };
        self.fast_or_helper(fast, helper!(tables::set), &[table, key, nil], Type::NIL);
    }

    /// `table.insert` at the end.
    pub(super) fn append(&mut self, list: Operand, item: Operand) {
        let item = self.storable(item);
        let fast = |this: &mut Self, slow| {
            let table = this.test(list, Type::TABLE, slow).bits;
            let item = this.test(item, item.own_type.without(Type::NIL), slow);
            let length = this.load(table, offset_of!(Table, length));
            let room = this.load(table, offset_of!(Table, room));
            let has_room = this.builder.ins().icmp(IntCC::UnsignedLessThan, length, room);
            this.go_on_or(has_room, slow);
            let address = this.item_address(table, length);
            this.store_value(item, address, 0);
            let length = this.builder.ins().iadd_imm_u(length, 1);
            this.store(length, table, offset_of!(Table, length));
            this.nil()
        };
        self.fast_or_helper(fast, helper!(tables::append), &[list, item], Type::NIL);
    }

    pub(super) fn length(&mut self, value: Operand) -> Operand {
        if value.own_type.has(Tag::String) {
            let fast = |this: &mut Self, slow| this.length_of_table(value, slow);
            return self.fast_or_helper(fast, helper!(tables::length), &[value], Type::INTEGER);
        }
        let give_up = self.give_up_block();
        self.length_of_table(value, give_up)
    }

    fn length_of_table(&mut self, value: Operand, otherwise: ir::Block) -> Operand {
        let table = self.test(value, Type::TABLE, otherwise).bits;
        let strays = self.load(table, offset_of!(Table, strays));
        self.jump_if(strays, otherwise);
        let length = self.load(table, offset_of!(Table, length));
        self.known(Type::INTEGER, length)
    }
}
