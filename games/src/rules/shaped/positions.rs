//! Adapts a [`PackedShape`] to the traits of a shape. A position is [`Parts`] here, since a move
//! may leave a sum.

use std::{ops::ControlFlow, rc::Rc};

use crate::{
    Dice,
    rules::Parts,
    shapes::{
        All, AnyCensus, Bounds, EachSize, Enumerate, Key, Mapped, Mutate, Mutated, Packed,
        PackedShape, Shape, ShapeKind, Share, Sketch, key_of, key_of_words, spilled_bytes,
    },
};

/// A check takes at most this many positions from each census of small ones.
const MOST_SMALL_POSITIONS: usize = 20_000;

pub(crate) struct Shaped(pub Rc<PackedShape>);

impl Shape for Shaped {
    type Position = Parts<Packed>;

    fn separator(&self) -> &'static str {
        match self.0.declaration().shape {
            ShapeKind::Tuple(_) | ShapeKind::Row | ShapeKind::Heaps => " ",
            ShapeKind::Grid | ShapeKind::Graph | ShapeKind::Digraph => "",
        }
    }

    fn parse(&self, text: &str) -> Result<Parts<Packed>, String> {
        self.0.parse(text).map(Parts::One)
    }

    #[inline]
    fn write(&self, position: &Parts<Packed>) -> String {
        position.write(|part| self.0.write(part))
    }

    fn size(&self, position: &Parts<Packed>) -> Result<u32, String> {
        let size = self.large_size(position)?;
        size.try_into().map_err(|_| format!("its size, {size}, is more than {}", u32::MAX))
    }

    fn large_size(&self, position: &Parts<Packed>) -> Result<i64, String> {
        let sizes = position.all().iter().map(|part| self.0.layout.size(part));
        let size = sizes.fold(0, u64::saturating_add);
        size.try_into().map_err(|_| format!("its size is more than {}", i64::MAX))
    }

    /// A table shows a graph as it was given, so that its row can be matched with its line in the
    /// input file.
    fn spelling<'a>(&self, text: &'a str) -> Option<&'a str> {
        let is_graph = matches!(self.0.declaration().shape, ShapeKind::Graph | ShapeKind::Digraph);
        is_graph.then(|| crate::shapes::graph::without_header(text))
    }

    fn sketch(&self, position: &Parts<Packed>) -> Sketch {
        position.all().first().map_or(Sketch::Grid(Vec::new()), |part| self.0.layout.sketch(part))
    }

    #[inline]
    fn allocated_bytes(&self, position: &Parts<Packed>) -> usize {
        position.all().iter().map(spilled_bytes).sum()
    }

    #[inline]
    fn key(&self, position: &Parts<Packed>) -> Key {
        match position {
            Parts::One(part) => key_of_words(part),
            Parts::Sum(parts) => key_of(parts),
        }
    }
}

impl Enumerate for Shaped {
    fn census(&self, all: &All) -> Result<AnyCensus<Parts<Packed>>, String> {
        Ok(Box::new(Mapped { census: self.0.layout.census(all)?, convert: Parts::One }))
    }

    /// Lists small positions by their degree, which `Layout::small_positions` defines. `each` is
    /// called for every census of a degree, and then with no positions, so that it can always stop.
    fn list(&self, degrees: Bounds, each: &mut EachSize<Parts<Packed>>) -> Result<(), String> {
        for degree in degrees.sizes() {
            for census in self.0.layout.small_positions(degree) {
                let mut positions = Vec::new();
                let _ = census.visit(Share::WHOLE, &mut |position, _| {
                    positions.push(Parts::One(position));
                    if positions.len() < MOST_SMALL_POSITIONS {
                        ControlFlow::Continue(())
                    } else {
                        ControlFlow::Break(())
                    }
                });
                if each(degree, &positions).is_break() {
                    return Ok(());
                }
            }
            if each(degree, &[]).is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl Mutate for Shaped {
    fn smallest(&self) -> Result<Vec<Parts<Packed>>, String> {
        Ok(self.0.layout.smallest().into_iter().map(Parts::One).collect())
    }

    fn change(&self, position: &Parts<Packed>, dice: &mut Dice) -> Mutated<Parts<Packed>> {
        let Parts::One(position) = position else { return Ok(None) };
        Ok(self.0.layout.change(position, dice).map(Parts::One))
    }

    fn join(
        &self,
        first: &Parts<Packed>,
        second: &Parts<Packed>,
        dice: &mut Dice,
    ) -> Mutated<Parts<Packed>> {
        let (Parts::One(first), Parts::One(second)) = (first, second) else { return Ok(None) };
        Ok(self.0.layout.join(first, second, dice).map(Parts::One))
    }
}
