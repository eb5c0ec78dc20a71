//! Rules in Rust are checked as scripts are.

use std::cell::Cell;

use gamesweep_games::{Arena, Player, rules::Ruleset, solve::Catalogue};

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    Impartial,
    Components,
    Normalize,
    Memory,
}

/// From a heap, Left takes 1 or 3, and Right takes 2. Each flaw shows only from heap 50 on.
struct Subtraction {
    flaw: Flaw,
    calls: Cell<u32>,
}

impl Ruleset for Subtraction {
    type Position = u32;

    fn parse(&self, text: &str) -> Result<u32, String> {
        text.parse().map_err(|_| "not a heap".to_owned())
    }

    fn write(&self, heap: &u32) -> String {
        heap.to_string()
    }

    fn size(&self, heap: &u32) -> Result<u32, String> {
        Ok(*heap)
    }

    fn options(&self, &heap: &u32, player: Player, out: &mut Vec<u32>) -> Result<(), String> {
        self.calls.set(self.calls.get() + 1);
        let is_left = player == Player::Left || (self.flaw == Flaw::Impartial && heap < 50);
        let takes: &[u32] = if is_left { &[1, 3] } else { &[2] };
        out.extend(takes.iter().filter_map(|&take| heap.checked_sub(take)));
        if self.flaw == Flaw::Memory && heap >= 50 && self.calls.get() > 150 {
            out.push(0);
        }
        Ok(())
    }

    fn is_impartial(&self) -> bool {
        self.flaw == Flaw::Impartial
    }

    fn components(&self, &heap: &u32, out: &mut Vec<u32>) -> Result<(), String> {
        let splits = self.flaw == Flaw::Components && heap >= 50;
        out.extend(if splits { vec![1; heap as usize] } else { vec![heap] });
        Ok(())
    }

    fn normalize(&self, heap: u32) -> Result<u32, String> {
        Ok(if self.flaw == Flaw::Normalize && heap >= 50 { 0 } else { heap })
    }

    fn positions(&self, size: u32) -> Result<Vec<u32>, String> {
        Ok(vec![size])
    }
}

fn verdict(flaw: Flaw) -> Result<(), String> {
    let mut catalogue = Catalogue::default();
    catalogue.add("take", move || Subtraction { flaw, calls: Cell::new(0) });
    let mut library = catalogue.library();
    assert_eq!(library.check_small_positions("take"), Ok(()));
    let arena = &mut Arena::default();
    // What a sibling meets, as the formula of a column does, is checked too.
    library.sibling().open("take").unwrap().value(arena, "60").unwrap();
    library.open("take").unwrap().value(arena, "70").unwrap();
    library.check_what_was_met(arena).map_err(|rules| rules.message)
}

#[test]
fn right_rules_pass() {
    assert_eq!(verdict(Flaw::None), Ok(()));
}

#[test]
fn a_flaw_is_shown_at_the_smallest_position_that_has_it() {
    for (flaw, phrase) in [
        (Flaw::Impartial, "only Left can move from \"50\" to \"47\""),
        (Flaw::Components, "components(\"50\") gives [\"1\", "),
        (Flaw::Normalize, "normalize(\"50\") gives \"0\""),
        (Flaw::Memory, "options(\"50\", "),
    ] {
        let message = verdict(flaw).unwrap_err();
        assert!(
            message.starts_with("the ruleset `take`: ") && message.contains(phrase),
            "{message}"
        );
    }
}
