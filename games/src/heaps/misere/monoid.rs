//! Finite commutative monoids whose elements have labels.

use hashbrown::HashSet;

use super::meter::Meter;
use crate::{Error, Result};

pub(super) type Element = u16;

pub(super) const IDENTITY: Element = 0;
/// A larger quotient is given up.
pub(super) const MAX_ORDER: usize = 1 << 13;

/// What a quotient tells about each sum. A label is the mex of the options' labels, except that an
/// outcome is capped at 1, and that the empty sum has the label 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Labelling {
    /// 0 for a P-position, and 1 for an N-position.
    Outcome,
    /// The misère Grundy value.
    Grundy,
}

impl Labelling {
    /// The label of a position, given the least label that none of its options has.
    pub fn label(self, mex: usize) -> u16 {
        match self {
            Self::Outcome => mex.min(1) as u16,
            Self::Grundy => mex as u16,
        }
    }

    /// Whether a label stands for one Grundy value, so that every move changes it.
    #[inline]
    pub fn is_exact(self, label: u16) -> bool {
        self == Self::Grundy || label == 0
    }
}

pub(super) struct Monoid {
    labels: Vec<u16>,
    /// The multiplication table, row by row.
    products: Vec<Element>,
}

impl Monoid {
    /// The monoid in which generator `g` times `x` is `actions[g][x]`.
    ///
    /// # Panics
    /// If the actions do not commute, or do not lead from the identity to every element.
    pub fn from_actions(
        labels: Vec<u16>,
        actions: &[Vec<Element>],
        meter: &mut Meter,
    ) -> Result<Self> {
        let order = labels.len();
        if order > MAX_ORDER {
            return Err(Error::LargeQuotient);
        }
        meter.check_memory(order * order * size_of::<Element>())?;
        let mut products = vec![IDENTITY; order * order];
        for (element, product) in (0..).zip(&mut products[..order]) {
            *product = element;
        }
        let mut is_reached = vec![false; order];
        is_reached[0] = true;
        let mut reached = vec![0];
        for next in 0..order {
            let element: usize = reached[next];
            for action in actions {
                let product = usize::from(action[element]);
                if !std::mem::replace(&mut is_reached[product], true) {
                    reached.push(product);
                    for other in 0..order {
                        let partial = products[element * order + other];
                        products[product * order + other] = action[usize::from(partial)];
                    }
                }
            }
            meter.spend(order)?;
        }
        for (place, a) in actions.iter().enumerate() {
            meter.spend(place * order)?;
            for b in &actions[..place] {
                let commute = |x: usize| a[usize::from(b[x])] == b[usize::from(a[x])];
                assert!((0..order).all(commute), "a quotient is not commutative");
            }
        }
        Ok(Self { labels, products })
    }

    pub fn order(&self) -> usize {
        self.labels.len()
    }

    pub fn elements(&self) -> impl Iterator<Item = Element> + Clone + use<> {
        0..self.order() as Element
    }

    #[inline]
    pub fn label(&self, element: Element) -> u16 {
        self.labels[usize::from(element)]
    }

    /// The products of an element with each element in turn.
    #[inline]
    pub fn row(&self, element: Element) -> &[Element] {
        &self.products[usize::from(element) * self.order()..][..self.order()]
    }

    #[inline]
    pub fn times(&self, a: Element, b: Element) -> Element {
        self.products[usize::from(a) * self.order() + usize::from(b)]
    }

    /// Whether all elements are distinguishable: for each two, some multiplier gives different
    /// labels.
    pub fn is_reduced(&self) -> bool {
        // Equal rows have equal hashes, so this never overlooks a pair.
        let hash = |element| {
            let labels = self.row(element).iter().map(|&product| self.label(product).to_le_bytes());
            xxhash_rust::xxh3::xxh3_128(Vec::from_iter(labels).as_flattened())
        };
        HashSet::<u128>::from_iter(self.elements().map(hash)).len() == self.order()
    }

    /// Adds an element for a heap with these options, if the heap may act as a Nim heap whose Grundy
    /// value is the next power of two. This is the *tame extension* of Plambeck and Siegel.
    ///
    /// The *kernel* of a quotient is the group that large enough sums end up in, and there play is
    /// usually as in normal play. The options must reach all of it, and the extension adds a coset.
    pub fn tame_extension(
        &self,
        options: &[Element],
        labelling: Labelling,
        meter: &mut Meter,
    ) -> Result<Option<(Self, Element)>> {
        // The product of all the elements is in the kernel, and its multiples are all of it.
        let in_kernel = self.elements().fold(IDENTITY, |product, next| self.times(product, next));
        let mut kernel = self.row(in_kernel).to_vec();
        kernel.sort_unstable();
        kernel.dedup();
        let is_idempotent = |&element: &Element| self.times(element, element) == element;
        let kernel_identity =
            kernel.iter().copied().find(is_idempotent).expect("a group has an identity");
        let reached = options.iter().map(|&option| self.times(option, kernel_identity));
        if HashSet::<Element>::from_iter(reached).len() < kernel.len() {
            return Ok(None);
        }
        let in_coset = |element: Element| {
            let projected = self.times(element, kernel_identity);
            (self.order() + kernel.partition_point(|&other| other < projected)) as Element
        };
        let mut labels = self.labels.clone();
        for &element in &kernel {
            labels.push(labelling.label(kernel.len() + usize::from(self.label(element))));
        }
        let mut actions =
            Vec::from_iter(self.generators(self.elements()).into_iter().map(|generator| {
                let on_coset =
                    kernel.iter().map(|&element| in_coset(self.times(generator, element)));
                Vec::from_iter(self.row(generator).iter().copied().chain(on_coset))
            }));
        actions.push(self.elements().map(in_coset).chain(kernel.iter().copied()).collect());
        Ok(Some((Self::from_actions(labels, &actions, meter)?, in_coset(kernel_identity))))
    }

    /// Those of the candidates that are not products of earlier ones.
    pub fn generators(&self, candidates: impl IntoIterator<Item = Element>) -> Vec<Element> {
        let mut is_product = vec![false; self.order()];
        is_product[usize::from(IDENTITY)] = true;
        let mut products = vec![IDENTITY];
        let mut generators = Vec::new();
        for candidate in candidates {
            if is_product[usize::from(candidate)] {
                continue;
            }
            generators.push(candidate);
            let mut next = 0;
            while let Some(&element) = products.get(next) {
                let product = self.times(candidate, element);
                if !std::mem::replace(&mut is_product[usize::from(product)], true) {
                    products.push(product);
                }
                next += 1;
            }
        }
        generators
    }
}
