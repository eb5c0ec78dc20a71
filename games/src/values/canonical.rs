//! Simplifying `{L | R}` to its canonical form, in which no option is dominated or reversible.

use crate::{
    Arena, Dyadic, Game, Leaf, Options, Player, Result,
    values::{landmarks, order_summary::OrderSummary},
};

/// Caches how a value compares with the form that is being simplified. The low four bits are two
/// for each player: whether the answer is known, and the answer. The others are the form's *stamp*,
/// a serial number, so that nothing has to be cleared for the next form.
#[derive(Clone, Copy, Default)]
pub(crate) struct FormComparisons(u32);

impl FormComparisons {
    const ANSWER_BITS: u32 = 4;

    #[inline]
    fn get(self, stamp: u32, player: Player) -> Option<bool> {
        let bits = self.0 >> (2 * player as u32);
        (self.is_about(stamp) && bits & 2 != 0).then_some(bits & 1 != 0)
    }

    #[inline]
    fn set(&mut self, stamp: u32, player: Player, answer: bool) {
        if !self.is_about(stamp) {
            self.0 = stamp;
        }
        self.0 |= (2 | u32::from(answer)) << (2 * player as u32);
    }

    #[inline]
    fn is_about(self, stamp: u32) -> bool {
        self.0 & u32::MAX << Self::ANSWER_BITS == stamp
    }
}

/// A form that is being simplified. It is not a number, and has no handle yet.
struct Pending<'a> {
    sides: [&'a [Game]; 2],
    summary: OrderSummary,
    remote: u32,
    /// Tells the [`FormComparisons`] with this form from those with earlier ones.
    stamp: u32,
}

/// A form either is recognised at once as a leaf, or has to be simplified.
enum Recognised<'a> {
    Leaf(Game),
    Pending(Pending<'a>),
}

impl Arena {
    /// Returns the value of `{left | right}`.
    pub fn game(&mut self, left: &[Game], right: &[Game]) -> Result<Game> {
        // Dominated options do not affect how a form compares with the landmarks.
        let (summary, _) = self.summarize([left, right]);
        if let Some(landmark) = self.landmark(summary)? {
            return Ok(landmark);
        }
        let mut sides = [Options::new(), Options::new()];
        for (player, options) in [(Player::Left, left), (Player::Right, right)] {
            for &option in options {
                self.add_undominated(&mut sides[player as usize], player, option)?;
            }
        }
        self.simplify(&sides)
    }

    /// Adds an option to an antichain of `player`'s options, keeping only the best.
    #[inline]
    pub(crate) fn add_undominated(
        &mut self,
        kept: &mut Options,
        player: Player,
        option: Game,
    ) -> Result<()> {
        self.spend(1 + kept.len())?;
        if kept.iter().fold(false, |found, &other| found | (other == option)) {
            return Ok(());
        }
        let mut index = 0;
        let mut dominates = false;
        while let Some(&other) = kept.get(index) {
            // An option that dominates one member of an antichain is dominated by none.
            if !dominates && self.favours(player, other, option)? {
                return Ok(());
            }
            if self.favours(player, option, other)? {
                kept.swap_remove(index);
                dominates = true;
            } else {
                index += 1;
            }
        }
        kept.push(option);
        Ok(())
    }

    /// Returns the value of a form that has no dominated options, by bypassing the reversible ones.
    pub(crate) fn simplify(&mut self, sides: &[Options; 2]) -> Result<Game> {
        let form = match self.recognise([&sides[0], &sides[1]])? {
            Recognised::Leaf(leaf) => return Ok(leaf),
            Recognised::Pending(form) => form,
        };
        let mut left = Options::new();
        let mut right = Options::new();
        self.bypass_reversible(&form, Player::Left, &mut left)?;
        self.bypass_reversible(&form, Player::Right, &mut right)?;
        self.canonical(&mut left, &mut right)
    }

    /// Whether `player` likes a form at least as much as `other`. The form is not simplified, which
    /// for a wide one would take far longer.
    pub(crate) fn sides_favour(
        &mut self,
        sides: [&[Game]; 2],
        player: Player,
        other: Game,
    ) -> Result<bool> {
        match self.recognise(sides)? {
            Recognised::Leaf(leaf) => self.favours(player, leaf, other),
            Recognised::Pending(form) => self.form_favours(&form, player, other),
        }
    }

    #[inline(always)]
    fn recognise<'a>(&mut self, sides: [&'a [Game]; 2]) -> Result<Recognised<'a>> {
        let (summary, remote) = self.summarize(sides);
        if let Some(landmark) = self.landmark(summary)? {
            return Ok(Recognised::Leaf(landmark));
        }
        if summary.stops[0] <= summary.stops[1]
            && let Some(number) = self.number_that_fits(sides)?
        {
            return self.number(number).map(Recognised::Leaf);
        }
        // The form itself may equal `x + *remote`, so only the next star is sure to be remote.
        Ok(Recognised::Pending(Pending {
            sides,
            summary,
            remote: remote + 1,
            stamp: self.next_stamp(),
        }))
    }

    /// Returns the leaf that a form equals, if that is one of the landmarks.
    #[inline]
    fn landmark(&mut self, summary: OrderSummary) -> Result<Option<Game>> {
        let Some((index, leaf)) = landmarks::leaf_at(summary.masks) else { return Ok(None) };
        if self.landmarks[index] == Game::ZERO && index > 0 {
            self.landmarks[index] = self.leaf(leaf)?;
        }
        Ok(Some(self.landmarks[index]))
    }

    fn next_stamp(&mut self) -> u32 {
        if self.forms_made == u32::MAX >> FormComparisons::ANSWER_BITS {
            self.nodes
                .iter_mut()
                .for_each(|node| node.form_comparisons = FormComparisons::default());
            self.forms_made = 0;
        }
        self.forms_made += 1;
        self.forms_made << FormComparisons::ANSWER_BITS
    }

    /// The Simplicity Theorem: if some number `x` has `G^L ⧏ x ⧏ G^R` for all options, `G` is
    /// the simplest such. Those numbers lie between the options' stops, and may include either.
    fn number_that_fits(&mut self, sides: [&[Game]; 2]) -> Result<Option<Dyadic>> {
        let ends =
            [self.best_stop(Player::Left, sides[0])?, self.best_stop(Player::Right, sides[1])?];
        let [low, high] = ends.map(|end| end.and_then(|end| self.as_number(end)));
        // The simplest number strictly between the ends fits. An end wins if it is simpler and
        // fits.
        let mut simplest = match (low, high) {
            (Some(low), Some(high)) if low > high => return Ok(None),
            (Some(low), Some(high)) if low == high => None,
            _ => Some(Dyadic::simplest_between(low, high)),
        };
        for (end, number) in [(ends[0], low), (ends[1], high)] {
            let (Some(end), Some(number)) = (end, number) else { continue };
            let is_simpler = match simplest {
                Some(Ok(other)) => number.is_simpler_than(other),
                _ => true,
            };
            if is_simpler && self.fits(sides, end)? {
                simplest = Some(Ok(number));
            }
        }
        simplest.transpose()
    }

    /// Whether `G^L ⧏ number ⧏ G^R` for all the options.
    fn fits(&mut self, sides: [&[Game]; 2], number: Game) -> Result<bool> {
        for player in Player::BOTH {
            for &option in sides[player as usize] {
                if self.favours(player, option, number)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Fills `kept` with `player`'s canonical options.
    fn bypass_reversible(
        &mut self,
        form: &Pending,
        player: Player,
        kept: &mut Options,
    ) -> Result<()> {
        let mut replacements = Options::new();
        for &option in form.sides[player as usize] {
            match self.reversing_reply(form, player, option)? {
                Some(reply) => replacements.extend(self.options(reply, player)?),
                None => kept.push(option),
            }
        }
        let mut next = 0;
        while let Some(&option) = replacements.get(next) {
            next += 1;
            let Some(reply) = self.reversing_reply(form, player, option)? else {
                self.add_undominated(kept, player, option)?;
                continue;
            };
            for index in self.span(reply, player)? {
                if !replacements.contains(&self.pool[index]) {
                    replacements.push(self.pool[index]);
                }
            }
        }
        Ok(())
    }

    /// Finds the reply through which `option` is reversible, if it is: one that leaves `player` no
    /// better off than in the form itself.
    #[inline]
    fn reversing_reply(
        &mut self,
        form: &Pending,
        player: Player,
        option: Game,
    ) -> Result<Option<Game>> {
        for index in self.span(option, player.opponent())? {
            let reply = self.pool[index];
            if self.form_favours(form, player, reply)? {
                return Ok(Some(reply));
            }
        }
        Ok(None)
    }

    /// Whether `player` likes the form at least as much as `other`.
    #[inline]
    fn form_favours(&mut self, form: &Pending, player: Player, other: Game) -> Result<bool> {
        let node = &self.nodes[other.index()];
        let by_summaries = match player {
            Player::Left => node.summary.le(&form.summary),
            Player::Right => form.summary.le(&node.summary),
        };
        if let Some(answer) = by_summaries {
            return Ok(answer);
        }
        if let Some(answer) = node.form_comparisons.get(form.stamp, player) {
            return Ok(answer);
        }
        let answer = self.descend(|arena| arena.form_favours_by_definition(form, player, other))?;
        self.nodes[other.index()].form_comparisons.set(form.stamp, player, answer);
        Ok(answer)
    }

    fn form_favours_by_definition(
        &mut self,
        form: &Pending,
        player: Player,
        other: Game,
    ) -> Result<bool> {
        let opponent = player.opponent();
        for &reply in form.sides[opponent as usize] {
            if self.favours(opponent, reply, other)? {
                return Ok(false);
            }
        }
        if !self.is_number(other) {
            let other = self.nearest_remote_star(other, form.remote)?;
            for index in self.span(other, player)? {
                if self.form_favours(form, opponent, self.pool[index])? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Returns the handle of a form that is already canonical.
    #[inline]
    pub(crate) fn canonical(&mut self, left: &mut [Game], right: &mut [Game]) -> Result<Game> {
        if left.iter().chain(&*right).all(|option| self.nodes[option.index()].is_leaf())
            && let Some(leaf) = self.leaf_with_options([left, right])?
        {
            return self.leaf(leaf);
        }
        self.intern(left, right)
    }

    /// Returns the leaf whose canonical form this is, if any. All the options must be leaves. Those
    /// of one side are confused with each other, so they have the same number.
    fn leaf_with_options(&self, sides: [&[Game]; 2]) -> Result<Option<Leaf>> {
        let leaves =
            |player: Player| sides[player as usize].iter().filter_map(|&g| self.as_leaf(g));
        let [left, right] = Player::BOTH.map(|player| leaves(player).next());
        let [low, high] = [left, right].map(|leaf| leaf.map(|leaf| leaf.number));
        let number = match (low, high) {
            (Some(low), Some(high)) if low > high => return Ok(None),
            (Some(low), Some(high)) if low == high => low,
            _ => return Dyadic::simplest_between(low, high).map(|x| Some(Leaf::number(x))),
        };
        let base = Leaf::number(number);
        let are_first_nimbers = |player: Player, count: usize| {
            sides[player as usize].len() == count
                && leaves(player).all(|leaf| {
                    leaf.number == number && leaf.ups == 0 && (leaf.nimber as usize) < count
                })
        };
        let count = sides[0].len();
        if are_first_nimbers(Player::Left, count) && are_first_nimbers(Player::Right, count) {
            return Ok(Some(Leaf { nimber: count as u32, ..base }));
        }
        for (player, reply) in [(Player::Left, right), (Player::Right, left)] {
            let (Some(reply), [_]) = (reply, sides[player.opponent() as usize]) else { continue };
            // {0 | n·↑ + *m} is (n + 1)·↑ + *(m xor 1), and {0, * | 0} is ↑*.
            let chain = are_first_nimbers(player, 1) && player.view(reply.ups) >= 0;
            if chain || (are_first_nimbers(player, 2) && reply == base) {
                let ups = reply.ups + player.view(1);
                return Ok(Some(Leaf { number, ups, nimber: reply.nimber ^ 1 }));
            }
        }
        Ok(None)
    }
}
