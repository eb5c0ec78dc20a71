//! The canonical form of `{L | R}`: no option dominated and none reversible.

use crate::{
    Arena, Dyadic, Game, Leaf, Options, Player, Result,
    values::{glance::Glance, landmarks},
};

/// A form that is being simplified. It is no number, and has no handle yet.
struct Pending<'a> {
    sides: [&'a [Game]; 2],
    glance: Glance,
    remote: u32,
    /// Marks the verdicts about this form in `Node::verdicts`, above their four bits.
    stamp: u32,
}

/// What a form is seen to be before any option is changed.
enum Begun<'a> {
    Leaf(Game),
    Pending(Pending<'a>),
}

impl Arena {
    /// The value of `{left | right}`.
    pub fn game(&mut self, left: &[Game], right: &[Game]) -> Result<Game> {
        // The bearings of a form do not need its dominated options gone.
        let (glance, _) = self.summarize([left, right]);
        if let Some(landmark) = self.landmark(glance)? {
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
        let (mut place, mut dominates) = (0, false);
        while let Some(&other) = kept.get(place) {
            // An option that dominates one member of an antichain is dominated by none.
            if !dominates && self.favours(player, other, option)? {
                return Ok(());
            }
            if self.favours(player, option, other)? {
                kept.swap_remove(place);
                dominates = true;
            } else {
                place += 1;
            }
        }
        kept.push(option);
        Ok(())
    }

    /// The value of a form whose sides are antichains.
    pub(crate) fn simplify(&mut self, sides: &[Options; 2]) -> Result<Game> {
        let form = match self.begin([&sides[0], &sides[1]])? {
            Begun::Leaf(leaf) => return Ok(leaf),
            Begun::Pending(form) => form,
        };
        let (mut left, mut right) = (Options::new(), Options::new());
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
        match self.begin(sides)? {
            Begun::Leaf(leaf) => self.favours(player, leaf, other),
            Begun::Pending(form) => self.form_favours(&form, player, other),
        }
    }

    #[inline(always)]
    fn begin<'a>(&mut self, sides: [&'a [Game]; 2]) -> Result<Begun<'a>> {
        let (glance, remote) = self.summarize(sides);
        if let Some(landmark) = self.landmark(glance)? {
            return Ok(Begun::Leaf(landmark));
        }
        if glance.stops[0] <= glance.stops[1]
            && let Some(number) = self.number_that_fits(sides)?
        {
            return self.number(number).map(Begun::Leaf);
        }
        // The form itself may be the nimber just above its options.
        Ok(Begun::Pending(Pending { sides, glance, remote: remote + 1, stamp: self.next_stamp() }))
    }

    /// The leaf that a form equals, if it is a landmark.
    #[inline]
    fn landmark(&mut self, glance: Glance) -> Result<Option<Game>> {
        let Some((place, leaf)) = landmarks::leaf_at(glance.bearings) else { return Ok(None) };
        if self.landmarks[place] == Game::ZERO && place > 0 {
            self.landmarks[place] = self.leaf(leaf)?;
        }
        Ok(Some(self.landmarks[place]))
    }

    fn next_stamp(&mut self) -> u32 {
        if self.forms_made == u32::MAX >> 4 {
            self.nodes.iter_mut().for_each(|node| node.verdicts = 0);
            self.forms_made = 0;
        }
        self.forms_made += 1;
        self.forms_made << 4
    }

    /// The Simplicity Theorem: if some number `x` has `G^L ⧏ x ⧏ G^R` for all options, `G` is
    /// the simplest such. Those numbers lie between the options' stops, and may include either.
    fn number_that_fits(&mut self, sides: [&[Game]; 2]) -> Result<Option<Dyadic>> {
        let ends =
            [self.best_stop(Player::Left, sides[0])?, self.best_stop(Player::Right, sides[1])?];
        let [low, high] = ends.map(|end| end.and_then(|end| self.as_number(end)));
        let mut simplest = match (low, high) {
            (Some(low), Some(high)) if low > high => return Ok(None),
            (Some(low), Some(high)) if low == high => None,
            _ => Some(Dyadic::simplest_between(low, high)),
        };
        for (end, number) in [(ends[0], low), (ends[1], high)] {
            let (Some(end), Some(number)) = (end, number) else { continue };
            let wanted = !matches!(simplest, Some(Ok(other)) if !number.is_simpler_than(other));
            if wanted && self.fits(sides, end)? {
                simplest = Some(Ok(number));
            }
        }
        simplest.transpose()
    }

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
            for place in self.span(reply, player)? {
                if !replacements.contains(&self.pool[place]) {
                    replacements.push(self.pool[place]);
                }
            }
        }
        Ok(())
    }

    /// A reply to `option` that leaves `player` no better off than in the form itself.
    #[inline]
    fn reversing_reply(
        &mut self,
        form: &Pending,
        player: Player,
        option: Game,
    ) -> Result<Option<Game>> {
        for place in self.span(option, player.opponent())? {
            let reply = self.pool[place];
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
        let glance = match player {
            Player::Left => node.glance.le(&form.glance),
            Player::Right => form.glance.le(&node.glance),
        };
        if let Some(answer) = glance {
            return Ok(answer);
        }
        let shift = 2 * player as u32;
        if node.verdicts & !15 == form.stamp && node.verdicts >> shift & 2 != 0 {
            return Ok(node.verdicts >> shift & 1 != 0);
        }
        let answer = self.descend(|arena| arena.form_favours_by_definition(form, player, other))?;
        let verdicts = &mut self.nodes[other.index()].verdicts;
        if *verdicts & !15 != form.stamp {
            *verdicts = form.stamp;
        }
        *verdicts |= (2 | u32::from(answer)) << shift;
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
            for place in self.span(other, player)? {
                if self.form_favours(form, opponent, self.pool[place])? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// The value of a form that is already canonical.
    #[inline]
    pub(crate) fn canonical(&mut self, left: &mut [Game], right: &mut [Game]) -> Result<Game> {
        if left.iter().chain(&*right).all(|option| self.nodes[option.index()].is_leaf())
            && let Some(leaf) = self.leaf_with_options([left, right])?
        {
            return self.leaf(leaf);
        }
        self.intern(left, right)
    }

    /// The leaf whose canonical form this is, if any. All the options are leaves, so those of
    /// one side, being confused with each other, share their number.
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
        let stars_below = |player: Player, count: usize| {
            sides[player as usize].len() == count
                && leaves(player).all(|leaf| {
                    leaf.number == number && leaf.ups == 0 && (leaf.nimber as usize) < count
                })
        };
        let count = sides[0].len();
        if stars_below(Player::Left, count) && stars_below(Player::Right, count) {
            return Ok(Some(Leaf { nimber: count as u32, ..base }));
        }
        for (player, reply) in [(Player::Left, right), (Player::Right, left)] {
            let (Some(reply), [_]) = (reply, sides[player.opponent() as usize]) else { continue };
            // {0 | n·↑ + *m} is (n + 1)·↑ + *(m xor 1), and {0, * | 0} is ↑*.
            let chain = stars_below(player, 1) && player.view(reply.ups) >= 0;
            if chain || (stars_below(player, 2) && reply == base) {
                let ups = reply.ups + player.view(1);
                return Ok(Some(Leaf { number, ups, nimber: reply.nimber ^ 1 }));
            }
        }
        Ok(None)
    }
}
