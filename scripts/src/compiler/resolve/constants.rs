//! The values that the top level has built, as compiled code sees them.

use mlua::{Table, Value};

use super::Resolver;
use crate::{
    budget,
    compiler::{
        Builtin, Result,
        program::Expression,
        runtime,
        types::{Tag, Type},
    },
};

impl Resolver<'_> {
    /// The built-in function that a value is, or `None` if it is no function of Lua's library.
    pub(super) fn builtin(&self, value: &Value) -> Result<Option<Builtin>> {
        match self.top_level.library.get(&value.to_pointer()).filter(|_| value.is_function()) {
            Some((name, None)) => {
                self.refuse(format!("`{name}` is not compiled; {}", advice(name)))
            }
            Some((_, builtin)) => Ok(*builtin),
            None => Ok(None),
        }
    }

    /// The type and the bits of a constant. The contents of a table or a function are resolved later.
    pub(super) fn constant_value(&mut self, value: &Value) -> Result<(Type, runtime::Value)> {
        let plain = match value {
            Value::Nil => runtime::Value::NIL,
            &Value::Boolean(truth) => runtime::Value::boolean(truth),
            &Value::Integer(number) => runtime::Value::integer(number),
            &Value::Number(number) => runtime::Value::float(number),
            Value::String(text) => self.constants.string(&text.as_bytes()),
            Value::Table(_) | Value::Function(_) => return self.constant_object(value),
            other => return self.refuse(format!("a {} is not compiled", other.type_name())),
        };
        Ok((Type::of(plain.tag), plain))
    }

    fn constant_object(&mut self, value: &Value) -> Result<(Type, runtime::Value)> {
        let tag = if value.is_table() { Tag::Table } else { Tag::Function };
        if let Some(&(known, bits)) = self.known.get(&value.to_pointer()) {
            return Ok((known, runtime::Value { tag, bits }));
        }
        let (own_type, object) = match value {
            Value::Table(table) => {
                self.refuse_metatable(table)?;
                let mut entries = 0;
                table.for_each(|_: Value, _: Value| {
                    entries += 1;
                    Ok(())
                })?;
                let items = table.sequence_values::<Value>().count();
                (Type::TABLE, self.constants.new_table(items, entries - items))
            }
            _ if self.builtin(value)?.is_some() => {
                let name = &self.top_level.library[&value.to_pointer()].0;
                return self.refuse(format!("`{name}` is used as a value; call it by its name"));
            }
            _ => {
                let function = self.new_function()?;
                (Type::of_function(function), self.constants.new_function(function))
            }
        };
        if self.constants.bytes() > budget::memory() {
            return self.refuse("the constant tables are too large to copy; give more --memory");
        }
        self.known.insert(value.to_pointer(), (own_type, object.bits));
        self.waiting.push((value.clone(), self.line));
        Ok((own_type, object))
    }

    pub(super) fn refuse_metatable(&self, table: &Table) -> Result<()> {
        if table.metatable().is_some() {
            return self.refuse("a table with a metatable is not compiled; use a plain table");
        }
        Ok(())
    }

    pub(super) fn fill_constant_table(&mut self, table: &Table) -> Result<()> {
        let own = runtime::Value { tag: Tag::Table, bits: self.known[&table.to_pointer()].1 };
        let mut items = 0;
        for item in table.sequence_values::<Value>() {
            items += 1;
            self.add_constant_entry(own, &Value::Integer(items), &item?)?;
        }
        for pair in table.pairs::<Value, Value>() {
            let (key, value) = pair?;
            if !key.as_integer().is_some_and(|place| (1..=items).contains(&place)) {
                self.add_constant_entry(own, &key, &value)?;
            }
        }
        self.constants.freeze(own);
        Ok(())
    }

    fn add_constant_entry(
        &mut self,
        table: runtime::Value,
        key: &Value,
        value: &Value,
    ) -> Result<()> {
        let (key_type, key) = self.constant_value(key)?;
        let (value_type, value) = self.constant_value(value)?;
        self.program.constant_keys = self.program.constant_keys.or(key_type);
        self.program.constant_values = self.program.constant_values.or(value_type);
        self.constants.add_entry(table, key, value);
        Ok(())
    }

    /// A constant as an expression. Addresses are loaded as the code runs, since each thread has its
    /// own constants. So are numbers that may depend on parameters, so that the same machine code serves
    /// for all their values. `is_literal` says that the value is written in the code, and cannot vary.
    pub(super) fn constant(&mut self, value: &Value, is_literal: bool) -> Result<Expression> {
        let (own_type, value) = self.constant_value(value)?;
        let may_vary = !is_literal && !self.top_level.parameters.is_empty();
        let is_loaded = match value.tag {
            Tag::Integer | Tag::Float => may_vary,
            tag => tag >= Tag::Table,
        };
        if is_loaded {
            return Ok(Expression::Constant(self.constants.add_loaded(value.bits), own_type));
        }
        Ok(Expression::Literal(value.tag, value.bits))
    }
}

/// What to write in place of a function of Lua's library.
fn advice(name: &str) -> &'static str {
    match name.split_once('.').map_or(name, |(library, _)| library) {
        "print" => "take it out once the script works",
        "string" | "utf8" => "compare letters with `==`, or keep them in a list",
        "math" => "use whole numbers, or fill a table at the top level",
        "table" => "write a loop, or use `copy`",
        "setmetatable" | "getmetatable" => "use plain tables and functions",
        "select" => "put the values in a list, as in `{ ... }`",
        _ => "do without it, or use it only at the top level",
    }
}
