//! The memory of one call: its tables, boards and graphs. Nothing is freed until the call ends, and
//! then all of it is. Compiled code reads and writes these layouts itself, so they are raw memory.

use std::{ptr::NonNull, slice};

use super::Value;
use crate::compiler::types::Tag;

/// A stretch of memory that is handed out from its start.
#[repr(C)]
pub(in crate::compiler) struct Heap {
    /// The address of the first free word. It is past `end` once the memory has run out.
    pub free: usize,
    pub end: usize,
}

/// A table. Its *items*, the values at the keys from 1 to `length`, are in an array, and none of them
/// is nil. The key `length + 1` is never present, and all other keys are in a hash table.
#[repr(C)]
pub(in crate::compiler) struct Table {
    pub items: *mut Value,
    pub length: usize,
    /// An item may simply be appended while `length` is less than this. It is zero if the table is
    /// read-only or has `strays`, and otherwise its `capacity`.
    pub room: usize,
    pub capacity: usize,
    pub is_read_only: usize,
    /// How many keys of the hash table are positive integers. If there is one, the table has several
    /// lengths by Lua's definition, and only Lua knows which `#` gives.
    pub strays: usize,
    /// The hash table, with a key and a value in each slot. It is null until it is needed.
    entries: *mut [Value; 2],
    /// The number of slots, which is zero or a power of two.
    pub slots: usize,
    /// How many slots have a key. A key keeps its slot when its value is set to nil.
    used: usize,
}

/// What comes before the words of a board or a graph.
#[repr(C)]
pub(in crate::compiler) struct Object {
    pub is_read_only: usize,
    words: usize,
}

impl Heap {
    /// The memory must outlive all that is made in it.
    pub fn over(memory: &mut [u64]) -> Self {
        let addresses = memory.as_mut_ptr_range();
        Self { free: addresses.start.expose_provenance(), end: addresses.end.addr() }
    }

    pub fn has_run_out(&self) -> bool {
        self.free > self.end
    }

    /// Allocates room for `count` values of `T`, whose size must be a whole number of words.
    #[inline]
    pub fn allocate<T>(&mut self, count: usize) -> Option<*mut T> {
        let start = self.free;
        self.free = start.saturating_add(count.saturating_mul(size_of::<T>()));
        (!self.has_run_out()).then(|| std::ptr::with_exposed_provenance_mut(start))
    }

    #[inline]
    pub fn new_table(&mut self, capacity: usize) -> Option<TableRef> {
        let table = self.allocate::<Table>(1)?;
        let empty = Table {
            items: self.allocate(capacity)?,
            length: 0,
            room: capacity,
            capacity,
            is_read_only: 0,
            strays: 0,
            entries: std::ptr::null_mut(),
            slots: 0,
            used: 0,
        };
        // Safety: the memory has just been allocated for a table.
        unsafe { table.write(empty) };
        NonNull::new(table).map(TableRef)
    }

    /// A list of values, none of which may be nil. It has room for a few more.
    #[inline]
    pub fn new_list(&mut self, items: impl ExactSizeIterator<Item = Value>) -> Option<TableRef> {
        let count = items.len();
        let mut list = self.new_table(count + 2)?;
        for (place, item) in items.take(count).enumerate() {
            // Safety: the array has room for `count` items.
            unsafe { list.table_mut().items.add(place).write(item) };
            list.table_mut().length = place + 1;
        }
        Some(list)
    }

    #[inline]
    pub fn new_object(&mut self, tag: Tag, words: &[u64], is_read_only: bool) -> Option<Value> {
        let object = self.allocate::<Object>(1)?;
        let own_words = self.allocate::<u64>(words.len())?;
        // Safety: both have just been allocated, one straight after the other.
        unsafe {
            object.write(Object { is_read_only: is_read_only.into(), words: words.len() });
            own_words.copy_from_nonoverlapping(words.as_ptr(), words.len());
        }
        Some(Value { tag, bits: object.expose_provenance() as u64 })
    }
}

impl Value {
    #[inline]
    pub(super) fn as_table(self) -> Option<TableRef> {
        let address = std::ptr::with_exposed_provenance_mut(self.bits as usize);
        NonNull::new(address).filter(|_| self.tag == Tag::Table).map(TableRef)
    }

    /// The address of the words of a board or a graph, their number, and whether they may be changed.
    #[inline]
    fn object(self, tag: Tag) -> Option<(*mut u64, usize, bool)> {
        if self.tag != tag || !matches!(tag, Tag::Board | Tag::Graph) {
            return None;
        }
        let object = std::ptr::with_exposed_provenance_mut::<Object>(self.bits as usize);
        // Safety: by its tag, the value is the address of an object, which its words follow.
        unsafe { Some((object.add(1).cast(), (*object).words, (*object).is_read_only == 0)) }
    }

    /// The words of a board or a graph, if it is of this kind.
    #[inline]
    pub(super) fn words(&self, tag: Tag) -> Option<&[u64]> {
        let (words, count, _) = self.object(tag)?;
        // Safety: no helper changes one object while it reads another.
        Some(unsafe { slice::from_raw_parts(words, count) })
    }

    /// The words of a board or a graph, if it is of this kind and may be changed.
    #[inline]
    pub(super) fn words_mut(&mut self, tag: Tag) -> Option<&mut [u64]> {
        let (words, count, _) = self.object(tag).filter(|&(.., may_change)| may_change)?;
        // Safety: a helper that changes an object looks at no other.
        Some(unsafe { slice::from_raw_parts_mut(words, count) })
    }
}

/// A pointer to a table that is alive. If a method that changes it returns `None`, the change may be
/// half made, and the call of `moves` must be given up.
#[derive(Clone, Copy)]
pub(in crate::compiler) struct TableRef(NonNull<Table>);

/// A key as a table holds it, or `None` if no table can have it.
#[inline]
fn as_key(key: Value) -> Option<Value> {
    match key.tag {
        Tag::Nil => None,
        Tag::Float if key.as_float()?.is_nan() => None,
        Tag::Float => Some(key.as_whole().map_or(key, Value::integer)),
        _ => Some(key),
    }
}

impl TableRef {
    #[inline]
    fn table(&self) -> &Table {
        // Safety: the table is alive, and no reference to it outlasts a call of a method.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    fn table_mut(&mut self) -> &mut Table {
        // Safety: as above.
        unsafe { self.0.as_mut() }
    }

    #[inline]
    pub fn value(self) -> Value {
        Value { tag: Tag::Table, bits: self.0.as_ptr().expose_provenance() as u64 }
    }

    /// The values at the keys from 1 on, as far as there is no gap.
    #[inline]
    pub fn items(&self) -> &[Value] {
        // Safety: this many items have been written.
        unsafe { slice::from_raw_parts(self.table().items, self.table().length) }
    }

    /// Its items, or `None` if it is read-only.
    #[inline]
    pub fn items_mut(&mut self) -> Option<&mut [Value]> {
        let table = self.table_mut();
        // Safety: this many items have been written, and each table has its own.
        (table.is_read_only == 0)
            .then(|| unsafe { slice::from_raw_parts_mut(table.items, table.length) })
    }

    fn slots(&self) -> &[[Value; 2]] {
        match self.table().slots {
            0 => &[],
            // Safety: all the slots were written when they were allocated.
            slots => unsafe { slice::from_raw_parts(self.table().entries, slots) },
        }
    }

    /// The keys and values that are not among its items.
    pub fn other_entries(&self) -> impl Iterator<Item = [Value; 2]> {
        self.slots().iter().copied().filter(|[_, value]| !value.is_nil())
    }

    /// Its items, if `#` counts just those.
    #[inline]
    pub fn as_sequence(&self) -> Option<&[Value]> {
        (self.table().strays == 0).then(|| self.items())
    }

    /// Its items, if it has no other key.
    #[inline]
    pub fn as_list(&self) -> Option<&[Value]> {
        self.other_entries().next().is_none().then(|| self.items())
    }

    pub fn make_read_only(mut self) -> Self {
        self.table_mut().is_read_only = 1;
        self.set_room();
        self
    }

    fn set_room(&mut self) {
        let table = self.table_mut();
        table.room = if table.is_read_only == 0 && table.strays == 0 { table.capacity } else { 0 };
    }

    /// The place of the slot that has a key, or of the free one where it belongs. At least one is free.
    #[inline]
    fn slot_of(&self, key: Value) -> Option<usize> {
        let slots = self.slots();
        let last = slots.len().checked_sub(1)?;
        let hash = (key.bits ^ key.bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        let mut place = hash as usize & last;
        while slots[place][0] != key && !slots[place][0].is_nil() {
            place = (place + 1) & last;
        }
        Some(place)
    }

    #[inline]
    pub fn get(&self, key: Value) -> Value {
        let Some(key) = as_key(key) else { return Value::NIL };
        let place = key.as_integer().map(|number| (number as usize).wrapping_sub(1));
        match place.and_then(|place| self.items().get(place)) {
            Some(&item) => item,
            None => self.slot_of(key).map_or(Value::NIL, |place| self.slots()[place][1]),
        }
    }

    pub fn set(mut self, heap: &mut Heap, key: Value, value: Value) -> Option<()> {
        let key = as_key(key)?;
        let length = self.items_mut()?.len();
        match key.as_integer().map(|number| (number as usize).wrapping_sub(1)) {
            Some(place) if place < length && !value.is_nil() => self.items_mut()?[place] = value,
            // Removing an item leaves a gap, so the items after it move to the hash table.
            Some(place) if place < length => {
                for later in place + 1..length {
                    let item = self.items()[later];
                    self.set_entry(heap, Value::integer(later as i64 + 1), item)?;
                }
                self.table_mut().length = place;
            }
            // Appending may fill a gap, and then the entries after it move from the hash table.
            Some(place) if place == length => {
                let mut item = value;
                while !item.is_nil() {
                    self.push(heap, item)?;
                    let next = Value::integer(self.items().len() as i64 + 1);
                    item = self.get(next);
                    self.set_entry(heap, next, Value::NIL)?;
                }
            }
            _ => self.set_entry(heap, key, value)?,
        }
        Some(())
    }

    fn push(&mut self, heap: &mut Heap, item: Value) -> Option<()> {
        let table = self.table_mut();
        if table.length == table.capacity {
            let capacity = 2 * table.capacity + 4;
            let items = heap.allocate::<Value>(capacity)?;
            // Safety: the new array is larger than the old one, and apart from it.
            unsafe { items.copy_from_nonoverlapping(table.items, table.length) };
            table.items = items;
            table.capacity = capacity;
        }
        // Safety: the length is less than the capacity.
        unsafe { table.items.add(table.length).write(item) };
        table.length += 1;
        self.set_room();
        Some(())
    }

    fn set_entry(&mut self, heap: &mut Heap, key: Value, value: Value) -> Option<()> {
        let [old_key, old] = self.slot_of(key).map_or([Value::NIL; 2], |place| self.slots()[place]);
        if old_key.is_nil() {
            if value.is_nil() {
                return Some(());
            }
            if 2 * (self.table().used + 1) > self.table().slots {
                self.reserve_entries(heap, 2 * self.other_entries().count() + 2)?;
            }
            self.table_mut().used += 1;
        }
        let place = self.slot_of(key)?;
        // Safety: that is the place of a slot.
        unsafe { self.table_mut().entries.add(place).write([key, value]) };
        if key.as_integer().is_some_and(|number| number > 0) {
            let table = self.table_mut();
            table.strays = table.strays + usize::from(!value.is_nil()) - usize::from(!old.is_nil());
            self.set_room();
        }
        Some(())
    }

    /// How many slots a hash table needs for this many entries.
    pub fn slots_for(entries: usize) -> usize {
        (2 * entries).next_power_of_two().max(8)
    }

    /// Moves its other entries to a hash table that has room for this many, which must be enough.
    pub fn reserve_entries(&mut self, heap: &mut Heap, count: usize) -> Option<()> {
        let slots = Self::slots_for(count);
        let entries = heap.allocate::<[Value; 2]>(slots)?;
        let old = Vec::from_iter(self.other_entries());
        // Safety: they have just been allocated, and zeros are nils.
        unsafe { entries.write_bytes(0, slots) };
        let table = self.table_mut();
        table.entries = entries;
        table.slots = slots;
        table.used = old.len();
        for entry in old {
            let place = self.slot_of(entry[0])?;
            // Safety: that is the place of a slot.
            unsafe { entries.add(place).write(entry) };
        }
        Some(())
    }
}
