//! Lowering the size of a board or a graph, and the reading and writing of a board's cells.

use std::mem::offset_of;

use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, condcodes::IntCC, types::I64};

use super::{Lowering, Operand, WORD_BYTES};
use crate::compiler::{
    program::Expression,
    runtime::{
        Runtime,
        heap::Object,
        helper, positions,
        strings::{COLUMNS, ROWS, VERTICES},
    },
    types::{Tag, Type},
};

impl Lowering<'_> {
    /// The numbers of rows and of columns, from the first word of a board.
    fn sides(&mut self, board: ir::Value) -> [ir::Value; 2] {
        let word = self.load(board, size_of::<Object>());
        [self.builder.ins().band_imm_u(word, 0xFFFF_FFFF), self.builder.ins().ushr_imm_u(word, 32)]
    }

    /// Reads the field `rows`, `columns` or `vertices`. It returns `None` for any other key, or if the
    /// container may be a table.
    pub(super) fn dimension(&mut self, container: Operand, key: &Expression) -> Option<Operand> {
        let &Expression::Literal(Tag::String, name @ (ROWS | COLUMNS | VERTICES)) = key else {
            return None;
        };
        if container.own_type.has(Tag::Table) {
            return None;
        }
        let number = if name == VERTICES {
            let graph = self.expect(container, Tag::Graph);
            self.load(graph, size_of::<Object>())
        } else {
            let board = self.expect(container, Tag::Board);
            self.sides(board)[usize::from(name == COLUMNS)]
        };
        Some(self.known(Type::INTEGER, number))
    }

    /// The address of a cell. It jumps to a block if the cell is outside the board.
    fn cell_address(
        &mut self,
        board: ir::Value,
        cell: [ir::Value; 2],
        outside: ir::Block,
    ) -> ir::Value {
        let [row, column] = cell.map(|number| self.builder.ins().iadd_imm_s(number, -1));
        let [rows, columns] = self.sides(board);
        for (place, count) in [(row, rows), (column, columns)] {
            let is_inside = self.builder.ins().icmp(IntCC::UnsignedLessThan, place, count);
            self.go_on_or(is_inside, outside);
        }
        let above = self.builder.ins().imul(row, columns);
        let place = self.builder.ins().iadd(above, column);
        let address = self.builder.ins().iadd(board, place);
        // The cells come after the word that holds the sides.
        self.builder.ins().iadd_imm_u(address, (size_of::<Object>() + WORD_BYTES) as i64)
    }

    /// `board:get(row, column)`.
    pub(super) fn cell(&mut self, board: Operand, row: Operand, column: Operand) -> Operand {
        let board = self.expect(board, Tag::Board);
        let cell = [row, column].map(|number| self.whole(number));
        let letter = self.builder.declare_var(I64);
        let outside = self.integer(b'#'.into());
        self.builder.def_var(letter, outside);
        let next = self.builder.create_block();
        let address = self.cell_address(board, cell, next);
        let inside = self.builder.ins().uload8(I64, MemFlagsData::trusted(), address, 0);
        self.builder.def_var(letter, inside);
        self.continue_in(next);
        let letter = self.builder.use_var(letter);
        self.known(Type::STRING, letter)
    }

    /// `board:set(row, column, letter)`.
    pub(super) fn set_cell(&mut self, operands: [Operand; 4]) {
        let [board, row, column, letter] = operands;
        let fast = |this: &mut Self, slow| {
            let board = this.test(board, Type::of(Tag::Board), slow).bits;
            let cell = [row, column].map(|number| this.test(number, Type::INTEGER, slow).bits);
            let letter = this.test(letter, Type::STRING, slow).bits;
            let is_read_only = this.load(board, offset_of!(Object, is_read_only));
            this.jump_if(is_read_only, slow);
            let is_a_byte = this.builder.ins().icmp_imm_u(IntCC::UnsignedLessThan, letter, 256);
            this.go_on_or(is_a_byte, slow);
            let entry = this.builder.ins().iadd(this.runtime, letter);
            let letters = offset_of!(Runtime, is_letter) as i32;
            let is_letter = this.builder.ins().uload8(I64, MemFlagsData::trusted(), entry, letters);
            this.go_on_or(is_letter, slow);
            let address = this.cell_address(board, cell, slow);
            this.builder.ins().istore8(MemFlagsData::trusted(), letter, address, 0);
            this.nil()
        };
        self.fast_or_helper(fast, helper!(positions::set), &operands, Type::NIL);
    }
}
