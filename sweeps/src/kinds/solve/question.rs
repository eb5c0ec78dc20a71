//! What `solve` asks of a position or a sum, and the columns of the answers.

use gamesweep_games::{
    Arena, Fault,
    solve::{Asked, Convention, Library, Position, Sum, Verdict, Wanted},
};

use crate::{
    file::document::Keys,
    positions::Question,
    rows::{Answer, Needs},
    table::{Cells, Heading, Own, Role, Text},
};

/// The columns that a search fills in.
pub(super) struct WhoWins {
    pub convention: Convention,
    moves: [Own<Text>; 2],
    /// Scoring play has the scores, and other play has the rest.
    scores: Option<[Own<i64>; 2]>,
    outcome: Option<Own<Text>>,
    grundy: Option<Own<i64>>,
    /// This is `None` in scoring play, or if the step has another column of that name.
    genus: Option<Own<Text>>,
}

impl WhoWins {
    pub fn new(heading: &mut Heading, convention: Convention) -> Self {
        let is_scoring = convention == Convention::Scoring;
        Self {
            convention,
            scores: is_scoring
                .then(|| ["left_score", "right_score"].map(|name| heading.add(name, Role::Found))),
            outcome: (!is_scoring).then(|| heading.add("outcome", Role::Found)),
            moves: ["left_move", "right_move"].map(|name| heading.add(name, Role::Found)),
            grundy: (!is_scoring).then(|| heading.add("grundy", Role::FoundOnRequest)),
            genus: None,
        }
    }

    /// Solves a sum, and returns the cells of its row. `write` gives the text of a move.
    pub fn cells(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        sum: &Sum,
        wanted: Wanted,
        write: fn(&mut Arena, &Sum) -> Result<String, Fault>,
    ) -> Result<Answer, Fault> {
        let answers = sum.solve_as_row(&mut library.context(arena), wanted)?;
        let mut found = Cells::default();
        if let Some((outcome, grundy)) = self.outcome.zip(self.grundy) {
            found.set_if_any(outcome, answers.outcome.map(|outcome| outcome.letter().into()));
            found.set_if_any(grundy, answers.grundy.map(i64::from));
        }
        if let Some((columns, scores)) = self.scores.zip(answers.scores) {
            columns.into_iter().zip(scores).for_each(|(column, score)| found.set(column, score));
        }
        if let (Some(column), Some(genus)) = (self.genus, answers.genus) {
            found.set(column, genus.to_string());
        }
        for (column, option) in self.moves.into_iter().zip(answers.moves) {
            if let Some(option) = option {
                found.set(column, write(arena, &option)?);
            }
        }
        Ok(Answer { game: None, found })
    }

    pub fn sum_of(&self, position: &Position) -> Sum {
        Sum::new(vec![position.term()], self.convention)
    }
}

fn as_position(_: &mut Arena, option: &Sum) -> Result<String, Fault> {
    Ok(option.position_text().unwrap_or_default())
}

impl Question for WhoWins {
    fn add_last_columns(&mut self, keys: Keys, heading: &mut Heading) {
        let computed =
            keys.get("with").and_then(|with| with.keys().ok()).into_iter().flat_map(Keys::items);
        let mut names = computed.map(|item| item.key).chain(heading.names());
        if self.scores.is_none() && !names.any(|name| name.eq_ignore_ascii_case("genus")) {
            self.genus = Some(heading.add("genus", Role::FoundOnRequest));
        }
    }

    fn asked(&self) -> Asked {
        Asked::Winners(self.convention)
    }

    fn wanted(&self, needs: &Needs) -> Wanted {
        Wanted {
            outcome: needs.has("outcome"),
            moves: needs.has("left_move") || needs.has("right_move"),
            grundy: needs.has("grundy"),
            genus: self.genus.is_some() && needs.has("genus"),
        }
    }

    #[inline]
    fn answer(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        position: &Position,
        wanted: Wanted,
    ) -> Result<Answer, Fault> {
        if !wanted.moves
            && !wanted.genus
            && self.scores.is_none()
            && (wanted.outcome || wanted.grundy)
            && let Some(verdict) =
                position.verdict_in_table(arena, self.convention, wanted.grundy)?
        {
            return self.answer_from(arena, verdict, wanted);
        }
        library.make_room_for_search(arena);
        self.cells(arena, library, &self.sum_of(position), wanted, as_position)
    }

    #[inline]
    fn answer_from(
        &self,
        _: &mut Arena,
        verdict: Verdict,
        wanted: Wanted,
    ) -> Result<Answer, Fault> {
        let mut found = Cells::default();
        if let Some((column, grundy)) = self.grundy.zip(verdict.grundy) {
            found.set(column, grundy);
        }
        if let Some(column) = self.outcome.filter(|_| wanted.outcome) {
            found.set(column, verdict.outcome.letter());
        }
        Ok(Answer { game: None, found })
    }
}
