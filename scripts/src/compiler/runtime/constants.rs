//! One thread's copy of the constants that compiled code uses.

use super::{
    Value,
    heap::{Heap, Table, TableRef},
    strings::Strings,
};
use crate::compiler::types::Tag;

pub(in crate::compiler) struct Constants {
    /// The bits of the constants that the code loads, by their places.
    pub(super) loaded: Vec<u64>,
    pub(super) strings: Strings,
    /// The memory of the tables and functions. Each stays where it is until all are dropped.
    memory: Vec<Vec<u64>>,
    bytes: usize,
}

impl Constants {
    pub fn new() -> Self {
        Self { loaded: Vec::new(), strings: Strings::new(), memory: Vec::new(), bytes: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Adds a constant for the code to load, and returns its place.
    pub fn add_loaded(&mut self, bits: u64) -> usize {
        self.loaded.push(bits);
        self.loaded.len() - 1
    }

    pub fn string(&mut self, text: &[u8]) -> Value {
        self.bytes += text.len();
        self.strings.add_constant(text)
    }

    /// A new heap of this size, whose memory lasts as long as the constants do.
    fn heap(&mut self, bytes: usize) -> Heap {
        self.bytes += bytes;
        Heap::over(self.memory.push_mut(vec![0; bytes / size_of::<u64>()]))
    }

    /// Makes the closure of a function of the top level. That captures nothing, so it is just one word,
    /// which holds the function's place in the program.
    pub fn new_function(&mut self, function: usize) -> Value {
        let address = self.memory.push_mut(vec![function as u64]).as_ptr().expose_provenance();
        Value { tag: Tag::Function, bits: address as u64 }
    }

    /// A table that has room for this many items, and this many other entries.
    pub fn new_table(&mut self, items: usize, others: usize) -> Value {
        let slots = if others == 0 { 0 } else { TableRef::slots_for(others) };
        let heap = &mut self.heap(size_of::<Table>() + (items + 2 * slots) * size_of::<Value>());
        let mut table = heap.new_table(items).expect("its memory has been measured");
        if others > 0 {
            table.reserve_entries(heap, others).expect("its memory has been measured");
        }
        table.value()
    }

    /// Adds an entry that a table has room for. Its items must come first, and in order.
    pub fn add_entry(&mut self, table: Value, key: Value, value: Value) {
        let added =
            table.as_table().and_then(|table| table.set(&mut Heap::over(&mut []), key, value));
        added.expect("the table was made with room for it");
    }

    pub fn freeze(&mut self, table: Value) {
        table.as_table().map(TableRef::make_read_only);
    }
}
