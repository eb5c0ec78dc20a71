//! Lowering lists of values, and calls of the script's own functions.

use std::mem::offset_of;

use cranelift_codegen::ir::{self, InstBuilder, condcodes::IntCC};
use cranelift_module::Module;

use super::{Lowering, Operand, OperandList, receivers, result_offset};
use crate::compiler::{
    Result,
    program::{Call, Callee, FunctionId, List},
    runtime::heap::Table,
    types::{Tag, Type},
};

impl Lowering<'_> {
    pub(super) fn list(&mut self, list: &List) -> Result<OperandList> {
        self.list_after(Vec::new(), list)
    }

    /// The values of a list whose `first` few have been evaluated.
    fn list_after(&mut self, first: Vec<Operand>, list: &List) -> Result<OperandList> {
        let mut values = OperandList { first, rest: None };
        for expression in &list.single[values.first.len()..] {
            values.first.push(self.expression(expression)?);
        }
        if let Some(call) = &list.last_call {
            let last = self.call(call)?;
            values.first.extend(last.first);
            values.rest = last.rest;
        }
        Ok(values)
    }

    /// One value of a list, which is nil past its end.
    pub(super) fn nth(&mut self, values: &OperandList, place: usize) -> Operand {
        match (values.first.get(place), values.rest) {
            (Some(&value), _) => value,
            (None, None) => self.nil(),
            (None, Some(rest)) => {
                let key = self.literal(Tag::Integer, (1 + place - values.first.len()) as u64);
                self.index(rest, key)
            }
        }
    }

    /// The values of a list. If its length is known only at run time, the call is given up unless that
    /// is `count`, or the number of its `first` values if that is greater.
    pub(super) fn counted(&mut self, values: OperandList, count: usize) -> Vec<Operand> {
        let Some(rest) = values.rest else { return values.first };
        let count = count.max(values.first.len());
        let length = self.load(rest.bits, offset_of!(Table, length));
        let missing = (count - values.first.len()) as i64;
        let is_right = self.builder.ins().icmp_imm_u(IntCC::Equal, length, missing);
        self.give_up_unless(is_right);
        (0..count).map(|place| self.nth(&values, place)).collect()
    }

    pub(super) fn call(&mut self, Call { callee, arguments }: &Call) -> Result<OperandList> {
        match callee {
            &Callee::Builtin(builtin) => {
                let arguments = self.list(arguments)?;
                self.builtin(builtin, arguments)
            }
            Callee::Value(callee) => {
                let callee = self.expression(callee)?;
                let arguments = self.list(arguments)?;
                Ok(self.call_function(callee, &arguments))
            }
            // The method is looked up before the other arguments are evaluated.
            Callee::Method(name) => {
                let receiver = self.expression(&arguments.single[0])?;
                let name = self.expression(name)?;
                let callee = self.index(receiver, name);
                let arguments = self.list_after(vec![receiver], arguments)?;
                Ok(self.call_function(callee, &arguments))
            }
        }
    }

    /// Calls whichever of the script's functions a value is.
    pub(super) fn call_function(
        &mut self,
        callee: Operand,
        arguments: &OperandList,
    ) -> OperandList {
        let closure = self.expect(callee, Tag::Function);
        let results = self.compilation.types.of_call(callee.own_type).first;
        let registers = Vec::from_iter(results.iter().map(|_| self.new_registers()));
        let candidates = Vec::from_iter(callee.own_type.functions());
        let next = self.builder.create_block();
        for &function in &candidates {
            let other = self.builder.create_block();
            if candidates.len() > 1 {
                let id = self.load(closure, 0);
                let is_this = self.builder.ins().icmp_imm_u(IntCC::Equal, id, function as i64);
                self.go_on_or(is_this, other);
            }
            self.call_directly(function, closure, arguments);
            let own_results = &self.compilation.types.results[function].first;
            for (place, &registers) in registers.iter().enumerate() {
                let offset = result_offset(place);
                let value = match own_results.get(place) {
                    Some(&own_type) => self.load_value(own_type, self.runtime, offset),
                    None => self.nil(),
                };
                self.set_registers(registers, value);
            }
            self.builder.ins().jump(next, []);
            self.builder.switch_to_block(other);
        }
        self.give_up();
        self.continue_in(next);
        let values = registers.into_iter().zip(results);
        OperandList {
            first: values.map(|(at, own_type)| self.get_registers(at, own_type)).collect(),
            rest: None,
        }
    }

    fn call_directly(&mut self, function: FunctionId, closure: ir::Value, arguments: &OperandList) {
        let program = self.compilation.program;
        let named = program.functions[function].parameters.len();
        let mut words = vec![self.runtime, closure];
        for (place, variable) in receivers(program, function).enumerate() {
            let allowed = self.compilation.types.variables[variable];
            let value = if place < named {
                self.nth(arguments, place)
            } else {
                self.varargs(arguments, named)
            };
            let value = self.within(value, allowed);
            words.push(value.bits);
            words.extend(allowed.known_tag().is_none().then_some(value.tag));
        }
        self.store_registers();
        let id = self.compilation.ids[function];
        let callee = self.compilation.module.declare_func_in_func(id, self.builder.func);
        let call = self.builder.ins().call(callee, &words);
        let is_done = self.builder.inst_results(call)[0];
        self.go_on_or(is_done, self.failure);
        self.load_registers();
    }

    /// The arguments after the first few, as the list that stands for `...`. None may be nil, since a
    /// table would lose count of them.
    fn varargs(&mut self, arguments: &OperandList, skipped: usize) -> Operand {
        let Some(first) = arguments.first.get(skipped..) else {
            return if arguments.rest.is_some() { self.give_up() } else { self.new_table(&[], 0) };
        };
        let give_up = self.give_up_block();
        let not_nil =
            |&value: &Operand| self.test(value, value.own_type.without(Type::NIL), give_up);
        let first = Vec::from_iter(first.iter().map(not_nil));
        self.new_list(&first, arguments.rest, 0)
    }
}
