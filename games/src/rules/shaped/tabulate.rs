//! [`Tabulate`] for a script with a shape. Options are looked up straight from the [`OptionList`].

use super::{ShapedRules, position_of};
use crate::{
    Player,
    rules::{Addresses, CodeArray, Marks, Moves, Parts, Tabulate},
    shapes::{OptionList, Packed},
};

#[derive(Default)]
pub(crate) struct Listed {
    options: OptionList,
    /// A copy of the single tuples with the numbers of each sorted, for `symmetry = "any order"`.
    sorted: Vec<u64>,
}

impl ShapedRules {
    #[inline]
    fn add_tuple(&self, tuple: &[u64], out: &mut Addresses) {
        let start = out.words.len();
        out.words.extend_from_slice(tuple);
        if self.is_in_any_order() {
            out.words[start..].sort_unstable();
        }
    }
}

impl Tabulate for ShapedRules {
    type Listed = Listed;

    #[inline]
    fn tuple_fields(&self) -> Option<usize> {
        Some(self.fields()).filter(|&fields| fields > 0)
    }

    fn of_tuple(&self, tuple: &[u64]) -> Option<Parts<Packed>> {
        self.tuple_fields().map(|_| Parts::One(Packed::from_slice(tuple)))
    }

    #[inline]
    fn is_in_any_order(&self) -> bool {
        self.script.shape.declaration().symmetry.is_some()
    }

    #[inline]
    fn look_up(
        &self,
        tuple: &[u64],
        player: Player,
        array: CodeArray,
        marks: &mut Marks,
    ) -> Result<Option<usize>, String> {
        self.check_if_due(tuple)?;
        Ok(self.script.moves.look_up(tuple, player, array, marks))
    }

    #[inline]
    fn split(
        &self,
        position: &Parts<Packed>,
        _: bool,
        out: &mut Vec<Parts<Packed>>,
    ) -> Result<(), String> {
        if self.script.shape.declaration().regions.is_none() {
            self.summands(position, out);
            return Ok(());
        }
        self.components(position, out)
    }

    #[inline]
    fn address(&self, part: &Parts<Packed>, out: &mut Addresses) {
        for part in part.all() {
            match self.fields() {
                0 => out.add_key(self.script.shape.layout.class_key(part)),
                _ => self.add_tuple(part, out),
            }
        }
    }

    #[inline]
    fn list(
        &self,
        part: &Parts<Packed>,
        player: Player,
        out: &mut Listed,
    ) -> Result<usize, String> {
        self.list_options(&part.all()[0], player, &mut out.options)?;
        Ok(out.options.count(self.fields()))
    }

    #[inline]
    fn as_tuples<'a>(&self, listed: &'a mut Listed) -> Option<&'a [u64]> {
        let fields = self.tuple_fields().filter(|_| listed.options.has_only_tuples())?;
        if !self.is_in_any_order() {
            return Some(listed.options.tuples());
        }
        listed.sorted.clear();
        listed.sorted.extend_from_slice(listed.options.tuples());
        if fields == 2 {
            for [a, b] in listed.sorted.as_chunks_mut().0 {
                let lesser = u64::min(*a, *b);
                *b = u64::max(*a, *b);
                *a = lesser;
            }
        } else {
            listed.sorted.chunks_mut(fields).for_each(<[u64]>::sort_unstable);
        }
        Some(&listed.sorted)
    }

    fn addresses(&self, listed: &mut Listed, _: bool, out: &mut Addresses) -> Result<(), String> {
        let fields = self.fields();
        let layout = &*self.script.shape.layout;
        let has_regions = self.script.shape.declaration().regions.is_some();
        for index in 0..listed.options.count(fields) {
            for part in listed.options.option(index, fields) {
                if fields > 0 {
                    self.add_tuple(part, out);
                } else if has_regions {
                    layout.each_region(part, &mut |region| out.add_key(layout.class_key(region)));
                } else {
                    out.add_key(layout.class_key(part));
                }
            }
            out.end_option();
        }
        Ok(())
    }

    fn parts_of(&self, listed: &Listed, option: usize, out: &mut Vec<Parts<Packed>>) {
        for part in listed.options.option(option, self.fields()) {
            let each = &mut |region: &[u64]| out.push(Parts::One(Packed::from_slice(region)));
            self.script.shape.layout.each_region(part, each);
        }
    }

    fn option(&self, listed: &Listed, option: usize) -> Parts<Packed> {
        position_of(listed.options.option(option, self.fields()))
    }

    #[inline]
    fn gain(&self, listed: &Listed, option: usize) -> i64 {
        listed.options.gain(option)
    }

    fn weight(&self, listed: &Listed, option: usize) -> u64 {
        let parts = listed.options.option(option, self.fields());
        parts.map(|part| self.amount_of_play(part)).fold(0, u64::saturating_add)
    }

    fn bytes(&self, listed: &Listed) -> usize {
        listed.options.bytes()
    }
}
