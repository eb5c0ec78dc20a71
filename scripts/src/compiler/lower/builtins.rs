//! Lowering calls of Lua's library and of the functions of the shapes.

use cranelift_codegen::ir::InstBuilder;
use gamesweep_games::shapes::ShapeKind;

use super::{Lowering, Operand, OperandList};
use crate::compiler::{
    Builtin, Result,
    runtime::{Helper, helper, numbers, positions, strings, tables},
    types::Type,
    unsupported,
};

/// The helper that does all the work of a function, and how many operands it reads.
fn helper_of(builtin: Builtin) -> Option<(Helper, usize)> {
    Some(match builtin {
        Builtin::Points => (helper!(positions::add_points), 1),
        Builtin::Copy => (helper!(positions::copy), 1),
        Builtin::Get => (helper!(positions::get), 3),
        Builtin::Set => (helper!(positions::set), 4),
        Builtin::Has => (helper!(positions::has), 2),
        Builtin::Adjacent => (helper!(positions::adjacent), 3),
        Builtin::Degree => (helper!(positions::degree), 2),
        Builtin::AddEdge => (helper!(positions::add_edge), 3),
        Builtin::RemoveEdge => (helper!(positions::remove_edge), 3),
        Builtin::RemoveVertex => (helper!(positions::remove_vertex), 2),
        Builtin::Next => (helper!(tables::first_entry), 2),
        Builtin::Remove => (helper!(tables::remove), 2),
        Builtin::Floor => (helper!(numbers::floor), 1),
        Builtin::Ceil => (helper!(numbers::ceil), 1),
        Builtin::Fmod => (helper!(numbers::fmod), 2),
        Builtin::Sqrt => (helper!(numbers::sqrt), 1),
        Builtin::Log => (helper!(numbers::log), 2),
        Builtin::ToInteger => (helper!(numbers::to_integer), 1),
        Builtin::UnsignedLess => (helper!(numbers::unsigned_less), 2),
        Builtin::ToString => (helper!(strings::to_string), 1),
        Builtin::Concat => (helper!(strings::join), 4),
        Builtin::Sub => (helper!(strings::sub), 3),
        Builtin::Upper => (helper!(strings::upper), 1),
        Builtin::Lower => (helper!(strings::lower), 1),
        Builtin::Len => (helper!(strings::length), 1),
        Builtin::Byte => (helper!(strings::byte), 3),
        Builtin::Find => (helper!(strings::find), 4),
        _ => return None,
    })
}

fn only(value: Operand) -> OperandList {
    OperandList { first: vec![value], rest: None }
}

impl Lowering<'_> {
    fn first_few(&mut self, arguments: &OperandList, count: usize) -> Vec<Operand> {
        (0..count).map(|place| self.nth(arguments, place)).collect()
    }

    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        arguments: OperandList,
    ) -> Result<OperandList> {
        let types = self.compilation.types;
        let first = self.nth(&arguments, 0);
        let later = types.values.only_if(arguments.rest.is_some());
        let all = arguments.first.iter().fold(later, |all, argument| all.or(argument.own_type));
        let results = builtin.results(first.own_type, all, [types.keys, types.values]);
        if builtin.is_method_of_shapes() && first.own_type == Type::TABLE {
            let reason = "a table's method has the name of a board's or a graph's; rename it";
            return unsupported(self.line, reason);
        }
        match builtin {
            Builtin::Move => self.record_move(arguments),
            Builtin::Split => self.record_split(&arguments),
            Builtin::Insert => self.insert(arguments),
            Builtin::Error => return Ok(only(self.give_up())),
            Builtin::Assert => {
                let holds = self.is_true(first);
                self.give_up_unless(holds);
                return Ok(arguments);
            }
            Builtin::Unpack => {
                let operands = self.first_few(&arguments, 3);
                let rest = self.call_helper(helper!(tables::unpack), &operands, Type::TABLE);
                return Ok(OperandList { first: Vec::new(), rest: Some(rest) });
            }
            Builtin::Abs => {
                let abs = |this: &mut Self, [a]: [_; 1]| this.builder.ins().iabs(a);
                return Ok(only(self.on_numbers([first], results[0], helper!(numbers::abs), abs)));
            }
            Builtin::Min | Builtin::Max => {
                return Ok(only(self.extreme(builtin == Builtin::Min, &arguments, results[0])));
            }
            Builtin::Floor | Builtin::Ceil if first.own_type == Type::INTEGER => {
                return Ok(only(first));
            }
            Builtin::Get if self.compilation.program.shape == ShapeKind::Grid => {
                let row = self.nth(&arguments, 1);
                let column = self.nth(&arguments, 2);
                return Ok(only(self.cell(first, row, column)));
            }
            Builtin::Set if self.compilation.program.shape == ShapeKind::Grid => {
                let operands = [0, 1, 2, 3].map(|place| self.nth(&arguments, place));
                self.set_cell(operands);
            }
            _ => return self.by_helper(builtin, &arguments, &results),
        }
        Ok(OperandList::default())
    }

    fn by_helper(
        &mut self,
        builtin: Builtin,
        arguments: &OperandList,
        results: &[Type],
    ) -> Result<OperandList> {
        let Some((helper, count)) = helper_of(builtin) else {
            let reason =
                "`ipairs`, `pairs` and `neighbours` are compiled only right after `for ... in`";
            return unsupported(self.line, reason);
        };
        let operands = self.first_few(arguments, count);
        let first =
            self.call_helper(helper, &operands, results.first().copied().unwrap_or(Type::NIL));
        let mut values = Vec::from_iter(results.first().map(|_| first));
        values.extend(results.get(1).map(|&second| self.result_of_helper(1, second)));
        Ok(OperandList { first: values, rest: None })
    }

    fn insert(&mut self, arguments: OperandList) {
        match self.counted(arguments, 2)[..] {
            [list, item] => self.append(list, item),
            [list, place, item] => {
                let item = self.storable(item);
                self.call_helper(helper!(tables::insert), &[list, place, item], Type::NIL);
            }
            _ => _ = self.give_up(),
        }
    }

    /// `math.min` or `math.max`.
    fn extreme(&mut self, is_least: bool, arguments: &OperandList, result: Type) -> Operand {
        let (of_two, of_list) = if is_least {
            (helper!(numbers::min), helper!(tables::least))
        } else {
            (helper!(numbers::max), helper!(tables::greatest))
        };
        let mut best = None;
        for &next in &arguments.first {
            // The first argument is paired with itself, which checks that it is a number.
            let operands = [best.unwrap_or(next), next];
            best = Some(self.on_numbers(operands, result, of_two, |this, [a, b]| {
                if is_least { this.builder.ins().smin(a, b) } else { this.builder.ins().smax(a, b) }
            }));
        }
        match (best, arguments.rest) {
            (Some(best), None) => best,
            (None, None) => self.give_up(),
            (best, Some(rest)) => {
                let best = best.unwrap_or_else(|| self.nil());
                self.call_helper(of_list, &[best, rest], result)
            }
        }
    }
}
