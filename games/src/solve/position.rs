//! A position of any ruleset, as tables and commands use it.

use hashbrown::HashSet;

use super::{
    Asked, Context, Convention, Fallible, Piece, Term,
    erased::AnyPosition,
    one_pass::{Goal, Verdict},
    plain,
    tables::{FIRST_TURN, Method, Question},
    winner::ValueRange,
};
use crate::{
    Arena, Fault, Game, Player,
    rules::ValueBounds,
    shapes::Sketch,
    watch::{self, blame},
};

/// A position of any ruleset. It is not evaluated until [`value`](Self::value) is called.
pub struct Position {
    pub(super) erased: AnyPosition,
    /// The text that it was given as, if its shape keeps that.
    pub(super) spelling: Option<String>,
    /// Its size, if a census has given that.
    pub(super) size: Option<u32>,
    /// Whether its value may be wanted again.
    pub(super) keep: bool,
}

fn texts(positions: &[AnyPosition]) -> Vec<String> {
    positions.iter().map(|position| position.text()).collect()
}

impl Position {
    pub(super) fn new(erased: AnyPosition) -> Self {
        Self { erased, spelling: None, size: None, keep: true }
    }

    #[inline]
    pub fn text(&self) -> String {
        self.spelling.clone().unwrap_or_else(|| self.erased.text())
    }

    /// The `size` column. Only a user's rules can fail to give it.
    #[inline]
    pub fn size(&self) -> Fallible<u32> {
        match self.size {
            Some(size) => Ok(size),
            None => self.erased.size().map_err(blame),
        }
    }

    /// The `size` column, for a position whose size may pass 32 bits.
    #[inline]
    pub fn large_size(&self) -> Fallible<i64> {
        match self.size {
            Some(size) => Ok(size.into()),
            None => self.erased.large_size().map_err(blame),
        }
    }

    /// The number at one place of a position that is a tuple.
    #[inline]
    pub fn field(&self, place: usize) -> Option<i64> {
        self.erased.field(place)
    }

    /// One of the ruleset's own columns, or `None` if it has none of that name.
    pub fn column(&self, name: &str) -> Option<i64> {
        self.erased.column(name)
    }

    pub fn sketch(&self) -> Sketch {
        self.erased.sketch()
    }

    /// A guess at the time that its value takes, as the binary logarithm of the microseconds.
    pub fn difficulty(&self) -> Fallible<u32> {
        self.erased.difficulty().map_err(blame)
    }

    /// Its value. This never clears the arena.
    pub fn value(&self, arena: &mut Arena) -> Fallible<Game> {
        self.name_the_row();
        self.erased.value(arena, self.keep).map_err(blame)
    }

    /// Its outcome and, if that is wanted and it has one, its Grundy value. This is the short way
    /// for a row of a table, whose options are known. It gives `None` if a search may be needed.
    #[inline]
    pub fn verdict_in_table(
        &self,
        arena: &mut Arena,
        convention: Convention,
        wants_grundy: bool,
    ) -> Fallible<Option<Verdict>> {
        let about = self.erased.about();
        if about.method == Method::Search || about.has_cycle.get() {
            return Ok(None);
        }
        self.name_the_row();
        let wants_grundy = wants_grundy && about.is_impartial;
        let goal = if wants_grundy { Goal::Grundy } else { Goal::Outcome };
        let mut solve = |mover| {
            let question = Question { convention, mover, goal };
            let pass = |arena: &mut Arena| self.erased.in_one_pass(arena, question);
            match arena.within_steps(FIRST_TURN, pass) {
                Err(Fault::Endless(_)) => Ok(None),
                solution => solution.map(Option::flatten).map_err(blame),
            }
        };
        let Some(left) = solve(Player::Left)? else { return Ok(None) };
        let right = if about.is_impartial { Some(left) } else { solve(Player::Right)? };
        Ok(right.map(|right| Verdict::new([left, right], goal)))
    }

    /// Adds what the memos of a table know of it to a piece.
    #[inline]
    pub fn export(&self, asked: Asked, piece: &mut Piece) {
        self.erased.export(asked, piece);
    }

    /// The position as a term of a sum that is to be searched.
    pub fn term(&self) -> Term {
        self.name_the_row();
        Term::position(self.erased.clone())
    }

    /// Tells the [watch] that its row is about this position, unless the row has a name already.
    #[inline]
    fn name_the_row(&self) {
        if let Some(spelling) = &self.spelling {
            watch::name(|| spelling.clone());
        }
        watch::name_later(|| self.erased.clone());
    }

    pub fn options(&self, player: Player) -> Fallible<Vec<String>> {
        Ok(texts(&self.erased.options(player).map_err(blame)?))
    }

    /// The options, each as the positions that it is the sum of.
    pub fn options_in_parts(&self, player: Player) -> Fallible<Vec<Vec<String>>> {
        let options = self.erased.options(player).map_err(blame)?;
        Ok(options.iter().map(|option| texts(&option.summands())).collect())
    }

    pub fn components(&self) -> Fallible<Vec<String>> {
        Ok(texts(&self.erased.components().map_err(blame)?))
    }

    pub fn normalized(&self) -> Fallible<String> {
        Ok(self.erased.normalized().map_err(blame)?.text())
    }

    /// Left's and Right's bounds on its value, if its rules can tell them without a search.
    pub fn bounds(&self) -> Option<[ValueBounds; 2]> {
        let ValueRange::Within(bounds) = self.erased.range() else { return None };
        Some(bounds)
    }

    /// The values of the strips that a search would cut it into, as `player` sees them, and their total
    /// mean in 256ths of a move. It is `None` if the rules allow no such cut.
    pub fn strips(
        &self,
        context: &mut Context,
        player: Player,
    ) -> Fallible<Option<(Vec<Game>, i64)>> {
        context.review();
        let mut strips = Vec::new();
        Ok(self.erased.cut(context, player, &mut strips)?.map(|estimate| (strips, estimate.mean)))
    }

    /// Its value from the moves alone, with no splitting and no symmetry.
    pub fn plain_value(&self, arena: &mut Arena) -> Fallible<Game> {
        plain::value(arena, &self.erased).map_err(blame)
    }

    /// The distinct options from which `player` goes on to win, in the order that the rules give.
    pub fn winning_moves(&self, arena: &mut Arena, player: Player) -> Fallible<Vec<String>> {
        let mut winning = Vec::new();
        let mut seen = HashSet::new();
        for option in self.erased.options(player).map_err(blame)? {
            let value = option.value(arena, true).map_err(blame)?;
            if arena.favours(player, value, Game::ZERO)? && seen.insert(option.key()) {
                winning.push(option.text());
            }
        }
        Ok(winning)
    }
}
