//! Lowering operators. The usual cases of integers become instructions, and helpers do the rest.

use cranelift_codegen::ir::{self, InstBuilder, condcodes::IntCC};

use super::{Lowering, Operand};
use crate::compiler::{
    program::{Binary, Unary},
    runtime::{Helper, helper, numbers, strings},
    types::{Tag, Type},
};

impl Lowering<'_> {
    /// Uses the code of `on_integers` if all the operands are integers, and otherwise a helper. If none
    /// of them can be a float, the helper could only fail, and is left out.
    pub(super) fn on_numbers<const N: usize>(
        &mut self,
        operands: [Operand; N],
        result: Type,
        helper: Helper,
        on_integers: impl FnOnce(&mut Self, [ir::Value; N]) -> ir::Value,
    ) -> Operand {
        if operands.iter().all(|operand| !operand.own_type.has(Tag::Float)) {
            let integers = operands.map(|operand| self.expect(operand, Tag::Integer));
            let bits = on_integers(self, integers);
            return self.known(Type::INTEGER, bits);
        }
        self.on_some_integers(operands, result, helper, |this, integers, _| {
            on_integers(this, integers)
        })
    }

    /// Like [`Self::on_numbers`], but `on_integers` may leave some integers to the helper, by jumping to
    /// the block that it is given.
    fn on_some_integers<const N: usize>(
        &mut self,
        operands: [Operand; N],
        result: Type,
        helper: Helper,
        on_integers: impl FnOnce(&mut Self, [ir::Value; N], ir::Block) -> ir::Value,
    ) -> Operand {
        if !operands.iter().all(|operand| operand.own_type.has(Tag::Integer)) {
            return self.call_helper(helper, &operands, result);
        }
        let fast = |this: &mut Self, slow| {
            let integers = operands.map(|operand| this.test(operand, Type::INTEGER, slow).bits);
            let bits = on_integers(this, integers, slow);
            this.known(Type::INTEGER, bits)
        };
        self.fast_or_helper(fast, helper, &operands, result)
    }

    pub(super) fn unary(&mut self, operator: Unary, operand: Operand) -> Operand {
        match operator {
            Unary::Minus => {
                let result = operator.result(operand.own_type);
                let negate = |this: &mut Self, [a]: [_; 1]| this.builder.ins().ineg(a);
                self.on_numbers([operand], result, helper!(numbers::negate), negate)
            }
            Unary::Not => {
                let is_true = self.is_true(operand);
                let is_false = self.builder.ins().icmp_imm_u(IntCC::Equal, is_true, 0);
                self.boolean(is_false)
            }
            Unary::Length => self.length(operand),
            Unary::Complement => {
                let bits = self.whole(operand);
                let bits = self.builder.ins().bnot(bits);
                self.known(Type::INTEGER, bits)
            }
        }
    }

    pub(super) fn binary(&mut self, operator: Binary, left: Operand, right: Operand) -> Operand {
        let operands = [left, right];
        let result = operator.result(left.own_type, right.own_type);
        match operator {
            Binary::Add => {
                self.on_numbers(operands, result, helper!(numbers::add), |this, [a, b]| {
                    this.builder.ins().iadd(a, b)
                })
            }
            Binary::Subtract => {
                self.on_numbers(operands, result, helper!(numbers::subtract), |this, [a, b]| {
                    this.builder.ins().isub(a, b)
                })
            }
            Binary::Multiply => {
                self.on_numbers(operands, result, helper!(numbers::multiply), |this, [a, b]| {
                    this.builder.ins().imul(a, b)
                })
            }
            Binary::FloorDivide => {
                let helper = helper!(numbers::floor_divide);
                self.on_some_integers(operands, result, helper, |this, [a, b], slow| {
                    this.require_natural_division(a, b, slow);
                    this.builder.ins().udiv(a, b)
                })
            }
            Binary::Modulo => {
                let helper = helper!(numbers::modulo);
                self.on_some_integers(operands, result, helper, |this, [a, b], slow| {
                    this.require_natural_division(a, b, slow);
                    this.builder.ins().urem(a, b)
                })
            }
            Binary::ShiftLeft => {
                let helper = helper!(numbers::shift_left);
                self.on_some_integers(operands, result, helper, |this, [a, b], slow| {
                    this.require_short_shift(b, slow);
                    this.builder.ins().ishl(a, b)
                })
            }
            Binary::ShiftRight => {
                let helper = helper!(numbers::shift_right);
                self.on_some_integers(operands, result, helper, |this, [a, b], slow| {
                    this.require_short_shift(b, slow);
                    this.builder.ins().ushr(a, b)
                })
            }
            Binary::BitAnd | Binary::BitOr | Binary::BitXor => {
                let [a, b] = operands.map(|operand| self.whole(operand));
                let bits = match operator {
                    Binary::BitAnd => self.builder.ins().band(a, b),
                    Binary::BitOr => self.builder.ins().bor(a, b),
                    _ => self.builder.ins().bxor(a, b),
                };
                self.known(Type::INTEGER, bits)
            }
            Binary::Divide => self.call_helper(helper!(numbers::divide), &operands, result),
            Binary::Power => self.call_helper(helper!(numbers::power), &operands, result),
            Binary::Concatenate => {
                self.call_helper(helper!(strings::concatenate), &operands, result)
            }
            _ => {
                let truth = self.compare(operator, left, right);
                self.boolean(truth)
            }
        }
    }

    /// Jumps to `otherwise` unless `a >= 0` and `b > 0`, where Lua and the processor divide alike.
    fn require_natural_division(&mut self, a: ir::Value, b: ir::Value, otherwise: ir::Block) {
        let is_natural = self.builder.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, a, 0);
        self.go_on_or(is_natural, otherwise);
        let is_positive = self.builder.ins().icmp_imm_s(IntCC::SignedGreaterThan, b, 0);
        self.go_on_or(is_positive, otherwise);
    }

    fn require_short_shift(&mut self, count: ir::Value, otherwise: ir::Block) {
        let is_short = self.builder.ins().icmp_imm_u(IntCC::UnsignedLessThan, count, 64);
        self.go_on_or(is_short, otherwise);
    }

    /// Whether a comparison holds.
    pub(super) fn compare(&mut self, operator: Binary, left: Operand, right: Operand) -> ir::Value {
        let (condition, helper) = match operator {
            Binary::Greater => return self.compare(Binary::Less, right, left),
            Binary::AtLeast => return self.compare(Binary::AtMost, right, left),
            Binary::Unequal => {
                let is_equal = self.compare(Binary::Equal, left, right);
                return self.builder.ins().icmp_imm_u(IntCC::Equal, is_equal, 0);
            }
            Binary::Less => (IntCC::SignedLessThan, helper!(numbers::less)),
            Binary::AtMost => (IntCC::SignedLessThanOrEqual, helper!(numbers::at_most)),
            _ => (IntCC::Equal, helper!(numbers::equal)),
        };
        let either = left.own_type.or(right.own_type);
        if operator == Binary::Equal && !either.has(Tag::Float) {
            let have_same_tag = self.builder.ins().icmp(IntCC::Equal, left.tag, right.tag);
            let have_same_bits = self.builder.ins().icmp(IntCC::Equal, left.bits, right.bits);
            if either.known_tag().is_some() {
                return have_same_bits;
            }
            return self.builder.ins().band(have_same_tag, have_same_bits);
        }
        let may_be_strings = left.own_type.has(Tag::String) && right.own_type.has(Tag::String);
        if !either.has(Tag::Float) && !may_be_strings {
            let [a, b] = [left, right].map(|operand| self.expect(operand, Tag::Integer));
            return self.builder.ins().icmp(condition, a, b);
        }
        let fast = |this: &mut Self, slow| {
            let [a, b] = [left, right].map(|operand| this.test(operand, Type::INTEGER, slow).bits);
            let truth = this.builder.ins().icmp(condition, a, b);
            this.boolean(truth)
        };
        let truth = self.fast_or_helper(fast, helper, &[left, right], Type::BOOLEAN);
        self.is_true(truth)
    }
}
