//! Rules whose positions have a declared shape, so that a script gives only their moves.

mod claims;
mod lines_of_play;
mod positions;
mod schedule;
mod tabulate;

use std::{cell::RefCell, rc::Rc};

use hashbrown::HashMap;

pub(crate) use self::schedule::CheckSchedule;
use self::{claims::Claims, positions::Shaped, schedule::Report};
use super::{
    CodeArray, Marks, Moves, Parts, RecordHints, Sample, SolverHints,
    hints::{score_by_mobility, score_by_size},
    is_checking,
};
use crate::{
    Player,
    shapes::{Key, OptionList, OptionParts, Packed, PackedShape, Shape, ShapeKind, key_of_words},
};

/// A search orders moves by each player's number of moves. Those are cached for this many parts.
const REMEMBERED_MOBILITIES: usize = 1 << 15;

/// The moves of a script with a shape. An error is a message for the user, and names its line.
pub trait ShapedMoves: 'static {
    /// Replaces `out` by a player's options.
    fn list(&self, position: &[u64], player: Player, out: &mut OptionList) -> Result<(), String>;

    /// Adds the code of each of a tuple's options to `marks`, and says how many options it has.
    /// Under `symmetry = "any order"`, an option's numbers are sorted first. Returns `None` unless
    /// the script is compiled and every option is a tuple within the array.
    fn look_up(
        &self,
        tuple: &[u64],
        player: Player,
        array: CodeArray,
        marks: &mut Marks,
    ) -> Option<usize>;

    /// Where the script makes each of the options that `list` gives, as in `nim.lua:7`.
    fn places(&self, position: &[u64], player: Player) -> Result<Vec<String>, String>;

    /// The line on which the script sets a name such as `symmetry`, if that can be told.
    fn line_of(&self, name: &str) -> Option<usize>;

    /// Looks for a mistake at this position that the lists of options do not show, such as compiled
    /// code that disagrees with the interpreter.
    fn own_mistake(&self, position: &[u64]) -> Option<String>;
}

/// A script with a shape, loaded with some values of its parameters.
pub struct ShapedScript {
    pub shape: Rc<PackedShape>,
    pub is_impartial: bool,
    /// Whether a move may leave a sum.
    pub may_split: bool,
    pub parameters: Vec<(String, i64)>,
    /// Why the script is interpreted, or `None` if it is compiled.
    pub why_interpreted: Option<String>,
    pub moves: Box<dyn ShapedMoves>,
}

pub(crate) struct ShapedRules {
    shaped: Shaped,
    script: ShapedScript,
    sample: Rc<Sample>,
    claims: RefCell<Claims>,
    /// A buffer for the options of one position.
    listed: RefCell<OptionList>,
    /// How many moves Left and Right have in some parts.
    mobilities: RefCell<HashMap<Key, [i32; 2]>>,
}

impl ShapedRules {
    /// A mistake that is found in play goes to `sample`.
    pub fn new(script: ShapedScript, sample: Rc<Sample>) -> Self {
        Self {
            shaped: Shaped(Rc::clone(&script.shape)),
            script,
            sample,
            claims: RefCell::default(),
            listed: RefCell::default(),
            mobilities: RefCell::default(),
        }
    }

    /// Returns the number of a tuple's fields, or 0 for any other shape.
    fn fields(&self) -> usize {
        self.script.shape.fields().len()
    }

    /// Roughly how much play is left in a position. That is its `size`, except that a row's
    /// counters are added, since its `size` is only its length.
    #[inline]
    fn amount_of_play(&self, position: &[u64]) -> u64 {
        let size = self.script.shape.layout.size(position);
        match self.script.shape.declaration().shape {
            ShapeKind::Row => position.iter().copied().fold(size, u64::saturating_add),
            _ => size,
        }
    }

    /// Checks the script on a position, if a check is due. It is called before a position's options
    /// are listed or looked up, and before it is split.
    #[inline]
    fn check_if_due(&self, position: &[u64]) -> Result<(), String> {
        if self.sample.schedule.is_due() { self.check(position) } else { Ok(()) }
    }

    #[cold]
    fn check(&self, position: &[u64]) -> Result<(), String> {
        if is_checking() {
            return Ok(());
        }
        self.sample.note_use();
        let look = || self.mistake_at(position).or_else(|| self.mistake_in_an_option(position));
        let Some((position, message)) = self.sample.schedule.check(look) else { return Ok(()) };
        self.report(&position, &message);
        Err(message)
    }

    fn report(&self, position: &[u64], message: &str) {
        self.sample.note_use();
        self.sample.schedule.report(Report {
            parameters: self.script.parameters.clone(),
            position: self.script.shape.write(position),
            message: message.to_owned(),
        });
    }

    #[inline]
    fn list_options(
        &self,
        part: &[u64],
        player: Player,
        out: &mut OptionList,
    ) -> Result<(), String> {
        self.check_if_due(part)?;
        self.script.moves.list(part, player, out)
    }

    fn mobility(&self, part: &[u64]) -> Result<[i32; 2], String> {
        let key = key_of_words(part);
        if let Some(&known) = self.mobilities.borrow().get(&key) {
            return Ok(known);
        }
        let listed = &mut self.listed.borrow_mut();
        let mut moves = [0; 2];
        for player in Player::BOTH {
            self.script.moves.list(part, player, listed)?;
            moves[player as usize] = listed.count(self.fields()).min(1 << 16) as i32;
        }
        let mut mobilities = self.mobilities.borrow_mut();
        if mobilities.len() == REMEMBERED_MOBILITIES {
            mobilities.clear();
        }
        mobilities.insert(key, moves);
        Ok(moves)
    }
}

#[inline]
fn position_of(mut parts: OptionParts) -> Parts<Packed> {
    let all = parts.clone();
    match (parts.next(), parts.next()) {
        (Some(only), None) => Parts::One(Packed::from_slice(only)),
        _ => Parts::Sum(all.map(Packed::from_slice).collect()),
    }
}

impl Moves for ShapedRules {
    type Position = Parts<Packed>;
    type Shape = Shaped;

    fn shape(&self) -> &Shaped {
        &self.shaped
    }

    fn options(
        &self,
        position: &Parts<Packed>,
        player: Player,
        out: &mut Vec<Parts<Packed>>,
    ) -> Result<(), String> {
        let listed = &mut self.listed.borrow_mut();
        for (place, part) in position.all().iter().enumerate() {
            self.list_options(part, player, listed)?;
            for index in 0..listed.count(self.fields()) {
                out.push(position.after(place, position_of(listed.option(index, self.fields()))));
            }
        }
        Ok(())
    }

    fn gains(&self, position: &Parts<Packed>, player: Player) -> Result<Vec<i64>, String> {
        let listed = &mut self.listed.borrow_mut();
        let mut gains = Vec::new();
        for part in position.all() {
            self.script.moves.list(part, player, listed)?;
            gains.extend((0..listed.count(self.fields())).map(|index| listed.gain(index)));
        }
        Ok(gains)
    }

    fn is_impartial(&self) -> bool {
        self.script.is_impartial
    }

    fn summands(&self, position: &Parts<Packed>, out: &mut Vec<Parts<Packed>>) {
        out.extend(position.all().iter().cloned().map(Parts::One));
    }

    #[inline]
    fn components(
        &self,
        position: &Parts<Packed>,
        out: &mut Vec<Parts<Packed>>,
    ) -> Result<(), String> {
        for part in position.all() {
            self.check_if_due(part)?;
            let each = &mut |region: &[u64]| out.push(Parts::One(Packed::from_slice(region)));
            self.script.shape.layout.each_region(part, each);
        }
        Ok(())
    }

    #[inline]
    fn normalize(&self, position: Parts<Packed>) -> Result<Parts<Packed>, String> {
        Ok(match &position {
            Parts::One(part) => Parts::One(self.script.shape.layout.normal_form(part)),
            Parts::Sum(_) => position,
        })
    }

    #[inline]
    fn field(&self, position: &Parts<Packed>, place: usize) -> Option<i64> {
        self.as_tuple(position).map(|tuple| tuple[place] as i64)
    }

    fn own_mistake(&self, position: &Parts<Packed>) -> Option<String> {
        position.all().iter().find_map(|part| Some(self.mistake_at(part)?.1))
    }

    fn cause_of_endless_play(&self, line: &[Parts<Packed>]) -> Option<String> {
        self.endless_move(&Vec::from_iter(line.iter().flat_map(Parts::all)))
    }
}

impl SolverHints for ShapedRules {
    const SPLITS_IN_MISERE: bool = true;
    const MAY_BE_IMPARTIAL: bool = true;
    const MAY_CYCLE: bool = true;

    #[inline]
    fn as_tuple<'a>(&self, part: &'a Parts<Packed>) -> Option<&'a [u64]> {
        match part {
            Parts::One(tuple) if self.fields() > 0 => Some(tuple),
            _ => None,
        }
    }

    #[inline]
    fn size_hint(&self, part: &Parts<Packed>) -> Result<u32, String> {
        let total =
            part.all().iter().map(|part| self.amount_of_play(part)).fold(0, u64::saturating_add);
        Ok(u32::try_from(total).unwrap_or(u32::MAX))
    }

    fn move_order_score(&self, part: &Parts<Packed>, size_hint: u32) -> Result<[i32; 2], String> {
        match part {
            Parts::One(part) if !self.is_impartial() => {
                Ok(score_by_mobility(self.mobility(part)?, size_hint))
            }
            _ => Ok(score_by_size(size_hint)),
        }
    }
}

impl RecordHints for ShapedRules {
    fn difficulty(&self, position: &Parts<Packed>) -> Result<u32, String> {
        let size = self.size_hint(position)?;
        Ok(match self.script.shape.declaration().shape {
            ShapeKind::Tuple(_) => size.max(1).ilog2(),
            ShapeKind::Row | ShapeKind::Heaps => 2 + 2 * size.max(1).ilog2(),
            _ => 3 + self.shaped.size(position)? / 2,
        })
    }
}
