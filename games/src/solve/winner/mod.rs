//! Who wins a sum, found by searching its moves and with no canonical form of the whole.
//!
//! There are three searches: for partizan games, for impartial ones, and for misère play. Each is
//! generic over what it plays, and all share one bounded table. What that holds affects only how
//! long they take, so every answer depends on the question alone.

mod context;
mod impartial;
mod misere;
mod partizan;
mod summary;
mod table;
mod value_sum;

pub use self::context::{Context, SearchMemory};
pub(super) use self::{
    misere::effort as misere_effort,
    summary::Estimate,
    table::{SharedTable, Table, random_id, work_level},
    value_sum::ValueSum,
};
use super::{
    Fallible,
    one_pass::{Goal, Solution},
    scoring::Precision,
    tables::{Method, Question, by_best_method},
};
use crate::{Arena, Game, Player, rules::ValueBounds, shapes::Key};

/// What it means when the mover has no move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// The other player wins.
    Normal,
    /// The mover wins.
    Misere,
    /// Play ends, and the points are counted.
    Scoring,
}

/// What is known of a part's value before it is searched.
#[derive(Clone, Copy)]
pub(super) enum ValueRange {
    Unknown,
    AllSmall,
    Within([ValueBounds; 2]),
}

/// What a search needs of the games that it plays: the positions of one ruleset, or any mixture of
/// terms. Methods with no comment are those of [`SolverHints`](crate::rules::SolverHints).
pub(super) trait Searchable {
    type Part: Clone;

    const MAY_BE_IMPARTIAL: bool;
    const HAS_STRIPS: bool = false;

    fn options(
        &self,
        arena: &mut Arena,
        part: &Self::Part,
        player: Player,
        out: &mut Vec<Self::Part>,
    ) -> Fallible<()>;

    /// Appends parts whose sum can stand for the position under this convention.
    fn split(
        &self,
        position: &Self::Part,
        convention: Convention,
        out: &mut Vec<Self::Part>,
    ) -> Fallible<()>;

    /// A hash of the part and its ruleset. The key of a sum is the sum of its parts' keys.
    fn key(&self, part: &Self::Part) -> Key;

    /// A part that equals this one's negative in normal play, if that is cheap to find.
    fn negative(&self, part: &Self::Part) -> Fallible<Option<Self::Part>>;

    /// Whether play is sure to end. Only then does a part cancel with its negative.
    fn is_short(&self, part: &Self::Part) -> bool;

    fn size_hint(&self, part: &Self::Part) -> Fallible<u32>;

    fn range(&self, position: &Self::Part) -> ValueRange;

    fn move_order_score(&self, part: &Self::Part, size_hint: u32) -> Fallible<[i32; 2]>;

    /// A part's value, if that is known or is worth working out now.
    fn small_value(
        &self,
        context: &mut Context,
        part: &Self::Part,
        size_hint: u32,
    ) -> Fallible<Option<Game>>;

    /// Appends the values of some [strips](super::strips), as `player` sees them, whose sum is no better
    /// for that player than the position. Returns an estimate of that sum, or `None` if there is none.
    fn cut(
        &self,
        _: &mut Context,
        _: &Self::Part,
        _player: Player,
        _: &mut Vec<Game>,
    ) -> Fallible<Option<Estimate>> {
        Ok(None)
    }

    fn method(&self) -> Method {
        Method::Search
    }

    /// Whether a pass has met an option that is a sum.
    fn has_met_sums(&self) -> bool {
        false
    }

    /// Solves a sum [in one pass](super::one_pass), or returns `None` if these games cannot be.
    fn in_one_pass(
        &self,
        _: &mut Arena,
        _: &[Self::Part],
        _: Question,
    ) -> Fallible<Option<Solution>> {
        Ok(None)
    }

    /// What `mover` gains in scoring play, less the opponent, or `None` if these games have no points.
    fn score(
        &self,
        _: &mut Context,
        _: &[Self::Part],
        _: Player,
        _: Precision,
    ) -> Fallible<Option<i64>> {
        Ok(None)
    }

    /// Is called before a part's moves are listed, `depth` moves into the search. It fails if play
    /// is found never to end.
    fn enter(&self, arena: &mut Arena, part: &Self::Part, depth: u32) -> Fallible<()>;
}

/// The three searches, for parts that may be known only by their erased types. Where one pass over
/// a memo may be quicker, that is tried too.
pub(super) trait Searches {
    /// Whether `mover` wins the sum of the parts and some values, in normal play.
    fn wins(&self, context: &mut Context, values: &[Game], mover: Player) -> Fallible<bool>;

    /// Whether the first player wins impartial parts beside a nimber, in normal play.
    fn wins_beside_nimber(&self, context: &mut Context, nimber: u32) -> Fallible<bool>;

    /// The Grundy value of impartial parts, in normal play.
    fn grundy(&self, context: &mut Context) -> Fallible<u32>;

    /// The Grundy value of impartial parts in misère play, or `None` if only a search can find it.
    fn misere_grundy(&self, context: &mut Context) -> Fallible<Option<u32>>;

    /// What `mover` gains in scoring play, less what the opponent does.
    fn score(&self, context: &mut Context, mover: Player, precision: Precision) -> Fallible<i64>;

    /// Whether `mover` wins the parts beside a Nim heap, in misère play.
    fn wins_misere(
        &self,
        context: &mut Context,
        heap: u32,
        mover: Player,
        is_impartial: bool,
    ) -> Fallible<bool>;
}

/// Some parts, and what plays them.
pub(super) struct Parts<'a, S: Searchable> {
    pub games: &'a S,
    pub parts: Vec<S::Part>,
}

/// The message for asserting `MAY_BE_IMPARTIAL`. Since that is a constant, the assertion also keeps
/// the impartial search from being compiled for partizan rules.
const NOT_IMPARTIAL: &str = "impartial rules must set `MAY_BE_IMPARTIAL`";

impl<S: Searchable> Parts<'_, S> {
    /// Answers a question by `search`, or by `read` from the solution that one pass finds.
    fn answer<T>(
        &self,
        context: &mut Context,
        question: Question,
        read: impl Fn(Solution) -> T,
        search: impl Fn(&mut Context) -> Fallible<T>,
    ) -> Fallible<T> {
        if self.games.method() == Method::Search {
            return search(context);
        }
        let pass = |context: &mut Context| {
            let began = context.arena.steps();
            let solution = self.games.in_one_pass(context.arena, &self.parts, question);
            // A pass takes a step for each option.
            context.count_nodes(context.arena.steps() - began);
            Ok(solution?.map(&read))
        };
        by_best_method(context, self.games.method(), &|| self.games.has_met_sums(), &pass, &search)
    }

    /// Whether the first player wins impartial parts beside a Nim heap. In either convention, that
    /// is so just when the heap's size is not their Grundy value.
    fn wins_beside_heap(
        &self,
        context: &mut Context,
        convention: Convention,
        heap: u32,
        search: impl Fn(&mut Context) -> Fallible<bool>,
    ) -> Fallible<bool> {
        let goal = if heap == 0 { Goal::Outcome } else { Goal::Grundy };
        let question = Question { convention, mover: Player::Left, goal };
        let read = |solution: Solution| {
            if heap == 0 { solution.wins() } else { solution.grundy() != Some(heap) }
        };
        self.answer(context, question, read, search)
    }
}

impl<S: Searchable> Searches for Parts<'_, S> {
    fn wins(&self, context: &mut Context, values: &[Game], mover: Player) -> Fallible<bool> {
        let search =
            |context: &mut Context| partizan::wins(self.games, context, &self.parts, values, mover);
        if self.parts.len() > 1 || values.iter().any(|&value| value != Game::ZERO) {
            return search(context);
        }
        let question = Question { convention: Convention::Normal, mover, goal: Goal::Outcome };
        self.answer(context, question, Solution::wins, search)
    }

    fn wins_beside_nimber(&self, context: &mut Context, nimber: u32) -> Fallible<bool> {
        assert!(S::MAY_BE_IMPARTIAL, "{NOT_IMPARTIAL}");
        self.wins_beside_heap(context, Convention::Normal, nimber, |context| {
            Ok(!impartial::Search::new(self.games).loses(context, &self.parts, nimber)?)
        })
    }

    fn grundy(&self, context: &mut Context) -> Fallible<u32> {
        assert!(S::MAY_BE_IMPARTIAL, "{NOT_IMPARTIAL}");
        let question = Question::of_grundy(Convention::Normal);
        let read =
            |solution: Solution| solution.grundy().expect("a pass finds what it is asked for");
        self.answer(context, question, read, |context| {
            impartial::Search::new(self.games).grundy(context, &self.parts)
        })
    }

    fn score(&self, context: &mut Context, mover: Player, precision: Precision) -> Fallible<i64> {
        let refusal = "scoring play takes positions of one script with a `shape`, and their sums";
        Ok(self.games.score(context, &self.parts, mover, precision)?.ok_or(refusal.to_owned())?)
    }

    fn misere_grundy(&self, context: &mut Context) -> Fallible<Option<u32>> {
        if self.games.method() == Method::Search {
            return Ok(None);
        }
        self.answer(context, Question::of_grundy(Convention::Misere), Solution::grundy, |context| {
            let mut heap = 0;
            while misere::wins(self.games, context, &self.parts, heap, Player::Left, true)? {
                heap += 1;
            }
            Ok(Some(heap))
        })
    }

    fn wins_misere(
        &self,
        context: &mut Context,
        heap: u32,
        mover: Player,
        is_impartial: bool,
    ) -> Fallible<bool> {
        let search = |context: &mut Context| {
            misere::wins(self.games, context, &self.parts, heap, mover, is_impartial)
        };
        if is_impartial {
            return self.wins_beside_heap(context, Convention::Misere, heap, search);
        }
        if heap > 0 {
            return search(context);
        }
        let question = Question { convention: Convention::Misere, mover, goal: Goal::Outcome };
        self.answer(context, question, Solution::wins, search)
    }
}
