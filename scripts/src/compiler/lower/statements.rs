//! Lowering statements and expressions. Loops, operators, tables and calls have modules of their own.

use std::mem::offset_of;

use cranelift_codegen::ir::{self, InstBuilder};

use super::{Lowering, Operand, WORD_BYTES};
use crate::compiler::{
    Result,
    program::{Block, Expression, FunctionId, List, Place, Statement, Unary},
    runtime::Runtime,
    types::Type,
};

impl Lowering<'_> {
    pub(super) fn block(&mut self, block: &Block) -> Result<()> {
        for line in block {
            self.line = line.number;
            self.statement(&line.statement)?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match statement {
            Statement::Declare(variables, values) => {
                let values = self.list(values)?;
                for (place, &variable) in variables.iter().enumerate() {
                    let value = self.nth(&values, place);
                    self.declare(variable, value);
                }
            }
            &Statement::DeclareFunction(variable, function) => {
                self.create(variable);
                let closure = self.closure(function);
                self.assign(variable, closure);
            }
            Statement::Assign(places, values) => self.assignment(places, values)?,
            Statement::Call(call) => _ = self.call(call)?,
            Statement::If(condition, yes, no) => {
                let [if_true, if_false, next] = [(); 3].map(|()| self.builder.create_block());
                self.branch(condition, if_true, if_false)?;
                for (start, body) in [(if_true, yes), (if_false, no)] {
                    self.builder.switch_to_block(start);
                    self.block(body)?;
                    self.builder.ins().jump(next, []);
                }
                self.builder.switch_to_block(next);
            }
            Statement::While(condition, body) => self.while_loop(condition, body)?,
            Statement::Repeat(body, condition) => self.repeat_loop(body, condition)?,
            Statement::NumericFor(variable, bounds, body) => {
                self.numeric_for(*variable, bounds, body)?
            }
            Statement::ForEach(variables, iteration, body) => {
                self.for_each(variables, iteration, body)?;
            }
            Statement::Do(body) => self.block(body)?,
            Statement::Break => {
                let exit = *self.exits.last().expect("Lua has checked that `break` is in a loop");
                self.builder.ins().jump(exit, []);
                self.continue_unreached();
            }
            &Statement::Goto(label) => {
                self.burn_fuel();
                let target = self.label(label);
                self.builder.ins().jump(target, []);
                self.continue_unreached();
            }
            &Statement::Label(label) => {
                let target = self.label(label);
                self.continue_in(target);
            }
            Statement::Return(values) => {
                let values = self.list(values)?;
                // Inference has refused a list whose length is known only at run time, unless no
                // table ever holds a value. So any such rest of the list is empty.
                let values = self.counted(values, 0);
                self.leave(&values);
                self.continue_unreached();
            }
        }
        Ok(())
    }

    fn label(&mut self, label: usize) -> ir::Block {
        *self.labels.entry(label).or_insert_with(|| self.builder.create_block())
    }

    /// As in Lua, all is evaluated from left to right, and then assigned from right to left.
    fn assignment(&mut self, places: &[Place], values: &List) -> Result<()> {
        let mut fields = Vec::new();
        for place in places {
            if let Place::Field(table, key) = place {
                fields.push([self.expression(table)?, self.expression(key)?]);
            }
        }
        let values = self.list(values)?;
        let values = Vec::from_iter((0..places.len()).map(|place| self.nth(&values, place)));
        for (place, value) in places.iter().zip(values).rev() {
            match *place {
                Place::Variable(variable) => self.assign(variable, value),
                Place::Field(..) => {
                    let [table, key] = fields.pop().expect("it was evaluated above");
                    self.set_field(table, key, value);
                }
            }
        }
        Ok(())
    }

    /// A closure is the function's place in the program, and then the cell of each variable that it
    /// captures.
    fn closure(&mut self, function: FunctionId) -> Operand {
        let captured = &self.compilation.program.functions[function].captured;
        let closure = self.allocate(WORD_BYTES * (1 + captured.len()));
        let id = self.integer(function as i64);
        self.store(id, closure, 0);
        for (place, &variable) in captured.iter().enumerate() {
            let cell = self.cell_of(variable);
            self.store(cell, closure, WORD_BYTES * (1 + place));
        }
        self.known(Type::of_function(function), closure)
    }

    /// Jumps to one block if a condition is true, and otherwise to another.
    pub(super) fn branch(
        &mut self,
        condition: &Expression,
        yes: ir::Block,
        no: ir::Block,
    ) -> Result<()> {
        let truth = match condition {
            Expression::Unary(Unary::Not, inner) => return self.branch(inner, no, yes),
            Expression::And(operands) | Expression::Or(operands) => {
                let second = self.builder.create_block();
                match condition {
                    Expression::And(_) => self.branch(&operands[0], second, no)?,
                    _ => self.branch(&operands[0], yes, second)?,
                }
                self.builder.switch_to_block(second);
                return self.branch(&operands[1], yes, no);
            }
            Expression::Binary(operator, operands) if operator.is_comparison() => {
                let left = self.expression(&operands[0])?;
                let right = self.expression(&operands[1])?;
                self.compare(*operator, left, right)
            }
            other => {
                let value = self.expression(other)?;
                self.is_true(value)
            }
        };
        self.builder.ins().brif(truth, yes, [], no, []);
        Ok(())
    }

    pub(super) fn expression(&mut self, expression: &Expression) -> Result<Operand> {
        Ok(match expression {
            &Expression::Literal(tag, bits) => self.literal(tag, bits),
            &Expression::Constant(place, own_type) => {
                let all = self.load_fixed(self.runtime, offset_of!(Runtime, loaded_constants));
                let bits = self.load_fixed(all, WORD_BYTES * place);
                self.known(own_type, bits)
            }
            &Expression::Variable(variable) => self.read(variable),
            Expression::Index(operands) => {
                let container = self.expression(&operands[0])?;
                match self.dimension(container, &operands[1]) {
                    Some(dimension) => dimension,
                    None => {
                        let key = self.expression(&operands[1])?;
                        self.index(container, key)
                    }
                }
            }
            &Expression::Closure(function) => self.closure(function),
            Expression::Table(fields, items) => self.table(fields, items)?,
            Expression::Unary(operator, operand) => {
                let operand = self.expression(operand)?;
                self.unary(*operator, operand)
            }
            Expression::Binary(operator, operands) => {
                let left = self.expression(&operands[0])?;
                let right = self.expression(&operands[1])?;
                self.binary(*operator, left, right)
            }
            Expression::And(operands) => self.short_circuit(operands, false)?,
            Expression::Or(operands) => self.short_circuit(operands, true)?,
            Expression::Call(call) => {
                let results = self.call(call)?;
                self.nth(&results, 0)
            }
        })
    }

    /// `and` or `or`, whose value is the first operand if that has the truth `stops_at`.
    fn short_circuit(
        &mut self,
        [first, second]: &[Expression; 2],
        stops_at: bool,
    ) -> Result<Operand> {
        let registers = self.new_registers();
        let next = self.builder.create_block();
        let first = self.expression(first)?;
        self.set_registers(registers, first);
        let is_true = self.is_true(first);
        let kept = if stops_at {
            self.jump_if(is_true, next);
            first.own_type.without(Type::FALSY)
        } else {
            self.go_on_or(is_true, next);
            first.own_type.and(Type::FALSY)
        };
        let second = self.expression(second)?;
        self.set_registers(registers, second);
        self.continue_in(next);
        Ok(self.get_registers(registers, kept.or(second.own_type)))
    }
}
