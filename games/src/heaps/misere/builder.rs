//! Building a quotient a heap at a time.
//!
//! There are three ways to add a heap, and the cheapest that works is used:
//!
//! 1. The quotient stays as it is, and the heap has one of its elements.
//! 2. The heap acts as a new, larger Nim heap: see [`Monoid::tame_extension`].
//! 3. The quotient is worked out afresh, by [layers](super::layers).
//!
//! However it was found, a quotient is taken only when the [verifier](super::verifier) has passed
//! every heap.

use hashbrown::HashMap;

use super::{
    forms::{Forms, STAR_TWO},
    layers::Layers,
    meter::Meter,
    monoid::{Element, IDENTITY, Labelling, Monoid},
    verifier::Verifier,
};
use crate::{Fault, Result, heaps::HeapOptions};

/// The most sets of options whose elements are remembered.
const MAX_REMEMBERED: usize = 1 << 14;

/// A monoid with the elements of some heaps, for all of whose sums it has been verified.
pub(super) struct Verified {
    verifier: Verifier,
    /// The elements of `*` and `*2`, or of as many of them as are among the sums.
    pub nim_heaps: Vec<Element>,
    /// The element of each heap, from heap 0 on.
    pub heaps: Vec<Element>,
    /// Maps the elements of a verified heap's options to the element of that heap.
    by_options: HashMap<Vec<Element>, Element>,
}

impl Verified {
    pub fn monoid(&self) -> &Monoid {
        &self.verifier.monoid
    }

    fn product(&self, heaps: &[usize]) -> Element {
        let monoid = self.monoid();
        heaps.iter().fold(IDENTITY, |product, &heap| monoid.times(product, self.heaps[heap]))
    }

    /// The elements of the next heap's options, in ascending order.
    fn next_options(
        &self,
        rules: &dyn HeapOptions,
        meter: &mut Meter,
    ) -> Result<Vec<Element>, Fault> {
        let mut is_option = vec![false; self.monoid().order()];
        let mut options = Vec::new();
        let mut moves = 0;
        rules.each_option(self.heaps.len(), &mut |parts| {
            let element = self.product(parts);
            if !std::mem::replace(&mut is_option[usize::from(element)], true) {
                options.push(element);
            }
            moves += 1;
        })?;
        meter.spend(16 + moves)?;
        options.sort_unstable();
        Ok(options)
    }

    /// Finds the candidate that is the element of a new heap with these options, if there is one.
    /// The proof then covers the sums with that heap too.
    fn verify(
        &mut self,
        options: &[Element],
        mut candidates: impl Iterator<Item = Element>,
        meter: &mut Meter,
    ) -> Result<Option<Element>> {
        let known = if options.is_empty() { Some(&IDENTITY) } else { self.by_options.get(options) };
        if let Some(&known) = known {
            return Ok(candidates.find(|&candidate| candidate == known));
        }
        let reach = self.verifier.reach(options, meter)?;
        for candidate in candidates {
            if self.verifier.add(candidate, &reach, meter)? {
                if self.by_options.len() < MAX_REMEMBERED {
                    self.by_options.insert(options.to_vec(), candidate);
                }
                return Ok(Some(candidate));
            }
        }
        Ok(None)
    }
}

/// A quotient that has yet to be verified.
struct Candidate {
    monoid: Monoid,
    nim_heaps: Vec<Element>,
    heaps: Vec<Element>,
}

impl Candidate {
    /// Returns `None` if it is not the quotient of its heaps.
    fn verify(
        self,
        labelling: Labelling,
        rules: &dyn HeapOptions,
        meter: &mut Meter,
    ) -> Result<Option<Verified>, Fault> {
        let Self { monoid, nim_heaps, heaps } = self;
        if !monoid.is_reduced() {
            return Ok(None);
        }
        let mut verified = Verified {
            verifier: Verifier::new(monoid, labelling, meter)?,
            nim_heaps: Vec::new(),
            heaps: Vec::new(),
            by_options: HashMap::new(),
        };
        for element in nim_heaps {
            let options = [&[IDENTITY], &verified.nim_heaps[..]].concat();
            if verified.verify(&options, [element].into_iter(), meter)?.is_none() {
                return Ok(None);
            }
            verified.nim_heaps.push(element);
        }
        for element in heaps {
            let options = verified.next_options(rules, meter)?;
            if verified.verify(&options, [element].into_iter(), meter)?.is_none() {
                return Ok(None);
            }
            verified.heaps.push(element);
        }
        Ok(Some(verified))
    }
}

pub(super) struct Builder {
    labelling: Labelling,
    pub verified: Verified,
    /// `forms` and `layers` are brought up to date only when a heap has to be worked out by layers.
    forms: Forms,
    layers: Layers,
}

impl Builder {
    /// About how much memory it holds between heaps.
    pub fn bytes(&self) -> usize {
        let Verified { verifier, heaps, by_options, .. } = &self.verified;
        let remembered = by_options.len() * (32 + verifier.monoid.order().min(64));
        verifier.bytes()
            + size_of_val(&heaps[..])
            + remembered
            + self.forms.bytes
            + self.layers.bytes()
    }

    /// Starts a quotient with no heaps. One for Grundy values also has `*` and `*2` in its sums.
    pub fn new(
        labelling: Labelling,
        rules: &dyn HeapOptions,
        meter: &mut Meter,
    ) -> Result<Self, Fault> {
        let forms = match labelling {
            Labelling::Outcome => Forms::default(),
            Labelling::Grundy => Forms::with_star_two(),
        };
        let mut layers = Layers::new(labelling);
        let verified = by_layers(&mut layers, &forms, 0, labelling, rules, meter)?;
        Ok(Self { labelling, verified, forms, layers })
    }

    /// Adds the next heap. After an error the earlier heaps are still right, but no more can be added.
    pub fn add_heap(&mut self, rules: &dyn HeapOptions, meter: &mut Meter) -> Result<(), Fault> {
        meter.check_memory(self.bytes())?;
        let Self { labelling, verified, forms, layers } = self;
        let options = verified.next_options(rules, meter)?;
        if let Some(element) = verified.verify(&options, verified.monoid().elements(), meter)? {
            verified.heaps.push(element);
            return Ok(());
        }
        if let Some((monoid, element)) =
            verified.monoid().tame_extension(&options, *labelling, meter)?
        {
            let heaps = [&verified.heaps[..], &[element]].concat();
            let candidate = Candidate { monoid, nim_heaps: verified.nim_heaps.clone(), heaps };
            if let Some(extended) = candidate.verify(*labelling, rules, meter)? {
                *verified = extended;
                return Ok(());
            }
        }
        let heaps = verified.heaps.len() + 1;
        forms.extend_to(heaps, rules, meter)?;
        *verified = by_layers(layers, forms, heaps, *labelling, rules, meter)?;
        Ok(())
    }
}

/// Works out and verifies the quotient of the first `heaps` heaps, which are all that `forms` has.
fn by_layers(
    layers: &mut Layers,
    forms: &Forms,
    heaps: usize,
    labelling: Labelling,
    rules: &dyn HeapOptions,
    meter: &mut Meter,
) -> Result<Verified, Fault> {
    let (monoid, atom_elements) = layers.quotient(forms, meter)?;
    let heaps = Vec::from_iter((0..heaps).map(|heap| {
        let sum = forms.sum_of(&[heap]);
        sum.atoms()
            .iter()
            .fold(IDENTITY, |product, &atom| monoid.times(product, atom_elements[atom as usize]))
    }));
    // The first two atoms, if there are that many, are `*` and `*2`.
    let nim_heaps = atom_elements.iter().copied().take(STAR_TWO as usize + 1).collect();
    let verified = Candidate { monoid, nim_heaps, heaps }.verify(labelling, rules, meter)?;
    Ok(verified.expect("a quotient that was worked out by layers passes the verifier"))
}
