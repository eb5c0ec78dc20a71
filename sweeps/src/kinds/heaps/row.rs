//! The row of one rule.

use gamesweep_games::{
    Arena, Error, Fault,
    heaps::{HeapRules, Resources, Sequence, outcome_period},
    solve::Library,
    watch,
};
use gamesweep_schemas::grouped;

use crate::{
    inputs::entries::excerpt,
    rows::{Answer, Needs, Solver},
    table::{Cells, Heading, Own, Role, Text},
};

/// A sequence is *long* if its rules split heaps and no period is proved within this many heaps.
pub(super) const SHORT: usize = 1 << 17;

pub(super) fn read_rules(text: &str) -> Result<HeapRules, Fault> {
    Ok(text.parse()?)
}

/// How far a step's sequences go, unless a period is proved sooner.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub heaps: usize,
}

impl Reach {
    /// Extends a sequence to `end`. A long one that could not reach the step's bound fails at once,
    /// and not after the hours that would fill the memory.
    pub fn extend(self, sequence: &mut Sequence, end: usize, arena: &Arena) -> Result<(), Error> {
        let resources = Resources::with_bytes(arena.budget());
        if Sequence::bytes_for(self.heaps) > resources.bytes
            && end > SHORT
            && sequence.rules().splits()
        {
            sequence.extend_to(SHORT, resources)?;
            return if sequence.is_periodic() { Ok(()) } else { Err(Error::OutOfMemory) };
        }
        sequence.extend_to(end, resources)
    }

    /// How errors name a rule's sequence.
    pub fn describe(self, rules: &str) -> String {
        let rules = excerpt(rules);
        let heaps = grouped(self.heaps as u64);
        let megabytes = grouped(Sequence::bytes_for(self.heaps).div_ceil(1_000_000) as u64);
        format!("`{rules}` to {heaps} `heaps`, which take {megabytes} MB on one thread")
    }

    /// About how many rules make a second of work.
    pub fn rules_per_unit(self, splits: bool) -> u64 {
        if !splits {
            return 500_000;
        }
        // Splitting makes the work grow as the square of the number of heaps.
        (20_000_000_000 / self.heaps.saturating_mul(self.heaps)).clamp(1, 5000) as u64
    }
}

/// Which of the costly columns a stage reads.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    /// Whether any column needs the Grundy values. The outcomes of a subtraction game do not.
    pub sequence: bool,
    outcomes: bool,
    largest: bool,
}

impl Wanted {
    pub fn by(needs: &Needs) -> Self {
        let any = |names: &[&str]| names.iter().any(|name| needs.has(name));
        let largest = any(&["largest", "largest_at"]);
        Self {
            sequence: largest || any(&["heaps", "preperiod", "period", "saltus"]),
            outcomes: any(&["outcome_preperiod", "outcome_period"]),
            largest,
        }
    }
}

/// The columns of the step's own table. It is also the solver that fills them in.
pub(super) struct Columns {
    pub reach: Reach,
    pub rules: Own<Text>,
    pub heaps: Own<i64>,
    preperiod: Own<i64>,
    period: Own<i64>,
    outcome_preperiod: Own<i64>,
    outcome_period: Own<i64>,
    pub largest: Own<i64>,
    pub largest_at: Own<i64>,
    largest_move: Own<i64>,
    /// Only a step with rules that may have a saltus has this column.
    saltus: Option<Own<i64>>,
}

impl Columns {
    pub fn add_to(heading: &mut Heading, reach: Reach) -> Self {
        Self {
            reach,
            rules: heading.add("rules", Role::Name),
            heaps: heading.add("heaps", Role::Found),
            preperiod: heading.add("preperiod", Role::Found),
            period: heading.add("period", Role::Found),
            outcome_preperiod: heading.add("outcome_preperiod", Role::Found),
            outcome_period: heading.add("outcome_period", Role::Found),
            largest: heading.add("largest", Role::Found),
            largest_at: heading.add("largest_at", Role::Found),
            largest_move: heading.add("largest_move", Role::Found),
            saltus: None,
        }
    }

    /// Adds `saltus` after all other columns, so that those have the same places with it or without.
    pub fn add_saltus(&mut self, heading: &mut Heading) {
        self.saltus = Some(heading.add("saltus", Role::Found));
    }

    /// Takes a sequence as far as the wanted cells need.
    pub fn answer(
        &self,
        sequence: &mut Sequence,
        wanted: Wanted,
        arena: &Arena,
    ) -> Result<Answer, Fault> {
        let heaps = self.reach.heaps;
        let is_subtraction = matches!(sequence.rules(), HeapRules::Subtraction(_));
        if wanted.sequence || (wanted.outcomes && !is_subtraction) {
            self.reach.extend(sequence, heaps, arena)?;
        }
        let outcomes = if !wanted.outcomes {
            None
        } else if is_subtraction {
            outcome_period(sequence.rules(), heaps, Resources::with_bytes(arena.budget()))?
        } else {
            sequence.outcome_period()
        };
        let largest = if wanted.largest { sequence.largest() } else { None };
        let period = sequence.period();
        let mut found = Cells::default();
        // The last column is set first, so that the cells are allocated only once.
        for (column, number) in [
            (self.largest_move, sequence.rules().largest_move()),
            (self.heaps, Some(sequence.terms().len()).filter(|_| wanted.sequence)),
            (self.preperiod, period.map(|it| it.preperiod)),
            (self.period, period.map(|it| it.period)),
            (self.outcome_preperiod, outcomes.map(|it| it.preperiod)),
            (self.outcome_period, outcomes.map(|it| it.period)),
            (self.largest, largest.map(|it| it.value.into())),
            (self.largest_at, largest.map(|it| it.heap)),
        ] {
            if let Some(number) = number {
                found.set(column, number as i64);
            }
        }
        if let Some(column) = self.saltus {
            found.set_if_any(column, sequence.saltus().map(i64::from));
        }
        Ok(Answer { game: None, found })
    }
}

impl Solver for Columns {
    fn complete(&self, _: &mut Library, cells: &mut Cells) -> Result<(), Fault> {
        let usual = read_rules(cells.text(self.rules))?.to_string();
        cells.set(self.rules, usual);
        Ok(())
    }

    fn solve(
        &self,
        arena: &mut Arena,
        _: &mut Library,
        cells: &Cells,
        needs: &Needs,
    ) -> Result<Answer, Fault> {
        let text = cells.text(self.rules);
        watch::name(|| excerpt(text));
        self.answer(&mut Sequence::new(read_rules(text)?), Wanted::by(needs), arena)
    }

    fn describe(&self, cells: &Cells) -> String {
        self.reach.describe(cells.text(self.rules))
    }
}
