//! Printing values. The length of a text is worked out before it is written, since it can be
//! exponentially longer than the form.

use smallvec::SmallVec;

use crate::{
    Arena, Dyadic, Game, Leaf, Player, Result,
    values::known::{Layout, Style, Uptimal},
};

/// Past this many bars in a row, braces are easier to read.
const MAX_BARS: u8 = 4;

impl Arena {
    /// Returns the value as text, or `None` if that is longer than `limit`.
    pub fn text(&mut self, game: Game, limit: usize) -> Result<Option<String>> {
        let mut text = String::new();
        Ok(self.write_text(game, limit, &mut text)?.then_some(text))
    }

    /// Appends the value's text and returns true, unless it is longer than `limit`.
    pub fn write_text(&mut self, game: Game, limit: usize, out: &mut String) -> Result<bool> {
        let len = self.layout(game)?.len;
        let fits = len < u32::MAX && len as usize <= limit;
        if fits {
            self.write(game, out)?;
        }
        Ok(fits)
    }

    #[inline]
    fn layout(&mut self, game: Game) -> Result<Layout> {
        match self.known.layouts.of_game.get(game) {
            Some(layout) => Ok(layout),
            None => self.descend(|arena| arena.lay_out(game)),
        }
    }

    fn lay_out(&mut self, game: Game) -> Result<Layout> {
        let layout = match self.name(game)? {
            Some((style, text)) => {
                let names = &mut self.known.layouts.names;
                let name = u32::try_from(names.len()).map_err(|_| crate::Error::OutOfMemory)?;
                names.push_str(&text);
                Layout { len: text.len() as u32, style, name }
            }
            None => self.lay_out_options(game)?,
        };
        Ok(self.known.layouts.of_game.set(game, layout))
    }

    fn lay_out_options(&mut self, game: Game) -> Result<Layout> {
        let mut lens = [0u64; 2];
        let mut bars = 1;
        for player in Player::BOTH {
            let span = self.span(game, player)?;
            let len = &mut lens[player as usize];
            *len = span.len() as u64 - 1;
            for index in span {
                *len += u64::from(self.layout(self.pool[index])?.len);
            }
        }
        let (len, style) = if self.is_switch(game)? {
            (lens[0] + if self.needs_no_list_braces(game)? { 2 } else { 4 }, Style::Switch)
        } else {
            for player in Player::BOTH {
                if let Some((_, inner)) = self.unbraced_option(game, player)? {
                    // A saturated length stays so: more is added below than is taken off here.
                    lens[player as usize] -= 2;
                    bars = bars.max(inner + 1);
                }
            }
            (lens[0] + lens[1] + 2 + u64::from(bars), Style::Braces(bars))
        };
        Ok(Layout { len: u32::try_from(len).unwrap_or(u32::MAX), style, name: 0 })
    }

    fn sole_option(&self, game: Game, player: Player) -> Option<Game> {
        if self.as_leaf(game).is_some() {
            return None;
        }
        let side = self.sides(game)[player as usize];
        (side.len() == 1).then(|| side[0])
    }

    /// Returns a side's only option and its number of bars, if it is written without its braces.
    fn unbraced_option(&mut self, game: Game, player: Player) -> Result<Option<(Game, u8)>> {
        let Some(option) = self.sole_option(game, player) else { return Ok(None) };
        Ok(match self.layout(option)?.style {
            Style::Braces(bars) if bars < MAX_BARS => Some((option, bars)),
            _ => None,
        })
    }

    fn is_switch(&mut self, game: Game) -> Result<bool> {
        let node = self.nodes[game.index()];
        let sole = self.sole_option(game, Player::Left).and_then(|option| self.as_leaf(option));
        // `+-1^` could be read two ways.
        Ok(node.summary.stops[0] == -node.summary.stops[1]
            && node.counts[0] == node.counts[1]
            && sole.is_none_or(Leaf::is_number)
            && self.negate(game)? == game)
    }

    fn needs_no_list_braces(&mut self, switch: Game) -> Result<bool> {
        let Some(option) = self.sole_option(switch, Player::Left) else { return Ok(false) };
        Ok(matches!(self.layout(option)?.style, Style::Leaf | Style::Braces(_)))
    }

    /// Returns the style and text of a value that has a name, such as `^*` or `Tiny(2)`.
    fn name(&mut self, game: Game) -> Result<Option<(Style, String)>> {
        if let Some(leaf) = self.as_leaf(game) {
            return Ok(Some((Style::Leaf, leaf.to_string())));
        }
        let Some(number) = self.cold_stop(game)? else { return Ok(None) };
        let prefix = || if number == Dyadic::ZERO { String::new() } else { number.to_string() };
        for player in Player::BOTH {
            if let Some(threat) = self.tiny_threat(game, player, number) {
                let word = ["Tiny", "Miny"][player as usize];
                return Ok(Some((Style::Tiny(player), format!("{}{word}({threat})", prefix()))));
            }
            if let Some(style @ Style::Uptimal { family, index, starred, .. }) =
                self.uptimal(game, player, number)?
            {
                let [open, close] = family.brackets();
                let arrow = ["^", "v"][player as usize];
                let star = if starred { "*" } else { "" };
                let text = format!("{}{arrow}{open}{index}{close}{star}", prefix());
                return Ok(Some((style, text)));
            }
        }
        Ok(None)
    }

    /// Returns `t` if `game` is `x + {0 || 0 | -t}`, or for Right the mirror image of that.
    fn tiny_threat(&self, game: Game, player: Player, x: Dyadic) -> Option<Dyadic> {
        let number = |game, player| self.as_number(self.sole_option(game, player)?);
        let reply = self.sole_option(game, player.opponent())?;
        let threat = player.view(x - number(reply, player.opponent())?).checked().ok()?;
        (number(game, player)? == x && number(reply, player)? == x).then_some(threat)
    }

    /// Returns `n` if `game` is `x + ^[n]`, with a star if `star`, and with downs for Right.
    fn total_index(
        &mut self,
        game: Game,
        player: Player,
        x: Dyadic,
        star: bool,
    ) -> Result<Option<u32>> {
        let first = Leaf { number: x, ups: player.view(1), nimber: star.into() };
        Ok(match self.layout(game)?.style {
            Style::Leaf => (self.as_leaf(game) == Some(first)).then_some(1),
            Style::Uptimal { player: sign, family: Uptimal::Total, index, starred }
                if sign == player && starred == star && self.cold_stop(game)? == Some(x) =>
            {
                Some(index).filter(|&index| index < super::MAX_NESTING)
            }
            _ => None,
        })
    }

    /// Recognises `x` plus an uptimal. For Left, `^[n]` is `{^[n-1] | *}`, `^[n]*` is
    /// `{0, ^[n-1]* | 0}`, `^<n>` is `{0 | v[n-1]*}` and `^<n>*` is `{0, * | v[n-1]}`.
    fn uptimal(&mut self, game: Game, player: Player, x: Dyadic) -> Result<Option<Style>> {
        let Some(reply) = self.sole_option(game, player.opponent()) else { return Ok(None) };
        let is_star = |arena: &Self, game, nimber| {
            arena.as_leaf(game) == Some(Leaf { number: x, ups: 0, nimber })
        };
        let mut others = self.options(game, player)?;
        let count = others.len();
        others.retain(|option| !is_star(self, *option, 0));
        let (family, starred, index) = match (count, &others[..]) {
            (1, &[below]) if is_star(self, reply, 1) => {
                (Uptimal::Total, false, self.total_index(below, player, x, false)?)
            }
            (2, &[below]) if is_star(self, reply, 0) => {
                (Uptimal::Total, true, self.total_index(below, player, x, true)?)
            }
            (1, &[]) => {
                (Uptimal::Power, false, self.total_index(reply, player.opponent(), x, true)?)
            }
            (2, &[star]) if is_star(self, star, 1) => {
                (Uptimal::Power, true, self.total_index(reply, player.opponent(), x, false)?)
            }
            _ => return Ok(None),
        };
        Ok(index.map(|index| Style::Uptimal { player, family, index: index + 1, starred }))
    }

    fn write(&mut self, game: Game, out: &mut String) -> Result<()> {
        let layout = self.layout(game)?;
        let (open, close) = match layout.style {
            Style::Braces(_) => ("{", "}"),
            Style::Switch if self.needs_no_list_braces(game)? => ("+-", ""),
            Style::Switch => ("+-{", "}"),
            _ => {
                let names = &self.known.layouts.names;
                out.push_str(&names[layout.name as usize..][..layout.len as usize]);
                return Ok(());
            }
        };
        out.push_str(open);
        self.descend(|arena| match layout.style {
            Style::Braces(bars) => arena.write_sides(game, bars, out),
            _ => arena.write_list(game, Player::Left, out),
        })?;
        out.push_str(close);
        Ok(())
    }

    fn write_sides(&mut self, game: Game, bars: u8, out: &mut String) -> Result<()> {
        for player in Player::BOTH {
            if player == Player::Right {
                out.extend(std::iter::repeat_n('|', bars.into()));
            }
            match self.unbraced_option(game, player)? {
                Some((option, bars)) => self.write_sides(option, bars, out)?,
                None => self.write_list(game, player, out)?,
            }
        }
        Ok(())
    }

    /// Writes one side's options, simplest first, in an order that is the same in every arena.
    fn write_list(&mut self, game: Game, player: Player, out: &mut String) -> Result<()> {
        if let Some(option) = self.sole_option(game, player) {
            return self.write(option, out);
        }
        let mut options = SmallVec::<[_; 6]>::new();
        for index in self.span(game, player)? {
            let option = self.pool[index];
            let key = match self.as_leaf(option) {
                // Leaves come first, by their number of ups or downs, then nimber, then sign.
                Some(leaf) => {
                    let ups = u128::from(leaf.ups.unsigned_abs());
                    (0, ups << 64 | u128::from(leaf.nimber) << 1 | u128::from(leaf.ups < 0))
                }
                None => (self.layout(option)?.len, self.id(option)?),
            };
            options.push((key, option));
        }
        options.sort_unstable_by_key(|&(key, _)| key);
        for (index, (_, option)) in options.into_iter().enumerate() {
            out.extend((index > 0).then_some(','));
            self.write(option, out)?;
        }
        Ok(())
    }
}
