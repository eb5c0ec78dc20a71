//! Tuples of named numbers, written as `3 5`.

use smallvec::smallvec;

use super::{
    BadDeclaration, Layout, Packed, bad,
    lists::{parse_numbers, similar_number, sketch_numbers, sum_of, write_numbers},
};
use crate::{
    Dice,
    shapes::{
        All, AnyCensus, Sketch,
        census::Filtered,
        tiles::{Tile, TileCensus},
    },
};

const MOST_FIELDS: usize = 16;

pub(super) struct Tuples {
    fields: Vec<String>,
    is_in_any_order: bool,
}

impl Tuples {
    pub fn new(fields: &[String], is_in_any_order: bool) -> Result<Self, BadDeclaration> {
        if !(1..=MOST_FIELDS).contains(&fields.len()) {
            return bad("shape", format!("a tuple has from 1 to {MOST_FIELDS} fields"));
        }
        for (place, field) in fields.iter().enumerate() {
            if fields[..place].contains(field) {
                return bad("shape", format!("`shape` has the field `{field}` twice"));
            }
        }
        Ok(Self { fields: fields.to_vec(), is_in_any_order })
    }
}

impl Layout for Tuples {
    fn parse(&self, text: &str) -> Result<Packed, String> {
        let numbers = parse_numbers(text)?;
        if numbers.len() != self.fields.len() {
            return Err(format!(
                "a position is written `{}`, with a number for each name, and this has {}",
                self.fields.join(" "),
                numbers.len()
            ));
        }
        Ok(numbers)
    }

    fn write(&self, tuple: &[u64]) -> String {
        write_numbers(tuple)
    }

    fn size(&self, tuple: &[u64]) -> u64 {
        sum_of(tuple)
    }

    fn sketch(&self, tuple: &[u64]) -> Sketch {
        sketch_numbers(tuple)
    }

    fn normal_form(&self, tuple: &[u64]) -> Packed {
        let mut tuple = Packed::from_slice(tuple);
        if self.is_in_any_order {
            tuple.sort_unstable();
        }
        tuple
    }

    /// Every order can be reached by swapping neighbours, so those swaps stand for them all.
    fn images(&self, tuple: &[u64], _: &mut Dice) -> Vec<Packed> {
        if !self.is_in_any_order {
            return Vec::new();
        }
        let mut images = vec![self.normal_form(tuple)];
        for place in 1..tuple.len() {
            let mut swapped = Packed::from_slice(tuple);
            swapped.swap(place - 1, place);
            images.push(swapped);
        }
        images
    }

    fn census(&self, all: &All) -> Result<AnyCensus<Packed>, String> {
        match all {
            All::Tuples(tiles) if tiles.iter().all(|tile| tile.fields() == self.fields.len()) => {
                Ok(Box::new(TileCensus::new(tiles.clone())?))
            }
            _ => {
                let bounds = Vec::from_iter(self.fields.iter().map(|name| format!("{name} = N")));
                Err(format!("for these rules `all` is `{{ {} }}`", bounds.join(", ")))
            }
        }
    }

    /// These are the tuples whose greatest number is the degree. Degree 1 also has the tuple of
    /// zeros.
    fn small_positions(&self, degree: u32) -> Vec<AnyCensus<Packed>> {
        let degree = u64::from(degree);
        let cube = Tile::new(vec![0..=degree; self.fields.len()]);
        let Ok(census) = TileCensus::new([cube].into()) else { return Vec::new() };
        let keeps = move |tuple: &Packed| degree == 1 || tuple.contains(&degree);
        vec![Box::new(Filtered { census: Box::new(census), keeps })]
    }

    fn smallest(&self) -> Vec<Packed> {
        vec![smallvec![1; self.fields.len()]]
    }

    fn change(&self, tuple: &[u64], dice: &mut Dice) -> Option<Packed> {
        let mut tuple = Packed::from_slice(tuple);
        let place = dice.below(tuple.len());
        tuple[place] = similar_number(tuple[place], dice);
        Some(tuple)
    }

    /// Each field is taken from one tuple or the other, or is their sum.
    fn join(&self, first: &[u64], second: &[u64], dice: &mut Dice) -> Option<Packed> {
        let field = |(&a, &b): (&u64, &u64)| match dice.below(3) {
            0 => a,
            1 => b,
            _ => (a + b).min(super::GREATEST_NUMBER),
        };
        Some(first.iter().zip(second).map(field).collect())
    }
}
