//! The values of partizan tuples, shared among threads. Each thread has its own arena, so the memo
//! holds the place of a value's form in a list, and a thread reads each form once.

use std::sync::Arc;

use hashbrown::HashMap;

use super::{
    Memo, PARTIAL, Piece, PieceReader, UNKNOWN,
    pool::{Charge, lock},
};
use crate::{Arena, Game, Result};

/// The forms may take this many bytes. Beyond that, a thread keeps new values to itself.
const MOST_BYTES: usize = 64 << 20;
/// Memory for forms is taken in steps of this size.
const STEP_BYTES: usize = 1 << 16;
/// What a form takes beside its own bytes, in the list or in one thread's maps.
const ENTRY_BYTES: usize = 80;
const FIRST_CODE: u32 = PARTIAL + 1;

#[derive(Default)]
pub(super) struct Forms {
    all: Vec<Arc<[u8]>>,
    codes: HashMap<Arc<[u8]>, u32>,
    bytes: usize,
    charges: Vec<Charge>,
}

pub(in crate::solve) struct SharedValues {
    pub memo: Memo,
    /// The epoch of the arena in which the games of these two maps are.
    epoch: u64,
    games: HashMap<u32, Game>,
    codes: HashMap<Game, u32>,
    is_full: bool,
}

impl SharedValues {
    pub fn new(memo: Memo) -> Self {
        Self { memo, epoch: 0, games: HashMap::new(), codes: HashMap::new(), is_full: false }
    }

    /// Call this before the other methods, and again if the arena has been cleared or replaced.
    #[inline]
    pub fn prepare(&mut self, arena: &Arena) {
        self.memo.refresh();
        if self.epoch != arena.epoch() {
            self.epoch = arena.epoch();
            self.games = HashMap::new();
            self.codes = HashMap::new();
        }
    }

    /// A tuple's value, if it is in the memo and this thread has it too.
    #[inline]
    pub fn known(&self, tuple: &[u64]) -> Option<Game> {
        self.games.get(&self.memo.get(tuple)).copied()
    }

    /// A tuple's value, if it is in the memo.
    pub fn get(&mut self, arena: &mut Arena, tuple: &[u64]) -> Result<Option<Game>> {
        self.memo.refresh();
        let code = self.memo.get(tuple);
        if let Some(&game) = self.games.get(&code) {
            return Ok(Some(game));
        }
        let Some(form) = self.form(code) else { return Ok(None) };
        let game = arena.read_form(&form)?;
        self.pair(arena, code, game)?;
        Ok(Some(game))
    }

    /// Stores a tuple's value, and says whether there was room for it.
    pub fn set(&mut self, arena: &mut Arena, tuple: &[u64], game: Game) -> Result<bool> {
        let code = match self.codes.get(&game) {
            Some(&code) => code,
            None if self.is_full => return Ok(false),
            None => {
                let mut form = Vec::new();
                arena.write_form(game, &mut form)?;
                let Some(code) = self.code_of(arena, &form) else { return Ok(false) };
                self.pair(arena, code, game)?;
                code
            }
        };
        self.memo.set(arena, tuple, code)?;
        Ok(true)
    }

    /// Notes which of this thread's games a code stands for.
    fn pair(&mut self, arena: &mut Arena, code: u32, game: Game) -> Result<()> {
        arena.charge(ENTRY_BYTES)?;
        self.games.insert(code, game);
        self.codes.insert(game, code);
        Ok(())
    }

    fn form(&self, code: u32) -> Option<Arc<[u8]>> {
        let place = code.checked_sub(FIRST_CODE)?;
        lock(&self.memo.shared.forms).all.get(place as usize).cloned()
    }

    /// The code of a form, which is added to the list if it is new and there is room.
    fn code_of(&mut self, arena: &mut Arena, form: &[u8]) -> Option<u32> {
        let mut forms = lock(&self.memo.shared.forms);
        if let Some(&code) = forms.codes.get(form) {
            return Some(code);
        }
        let bytes = forms.bytes + form.len() + ENTRY_BYTES;
        while forms.charges.len() * STEP_BYTES < bytes {
            let has_room = bytes <= MOST_BYTES.min(arena.budget() / 8);
            let charge = has_room.then(|| self.memo.shared.charge(arena, STEP_BYTES));
            let Some(Ok(charge)) = charge else {
                self.is_full = true;
                return None;
            };
            forms.charges.push(charge);
        }
        let form = Arc::<[u8]>::from(form);
        let code = FIRST_CODE + forms.all.len() as u32;
        forms.bytes = bytes;
        forms.all.push(Arc::clone(&form));
        forms.codes.insert(form, code);
        Some(code)
    }

    /// Adds what is known of a tuple to a piece.
    pub fn export(&self, tuple: &[u64], piece: &mut Piece) {
        let code = self.memo.get(tuple);
        piece.add_value(code, || self.form(code));
    }

    /// Takes the next code of a piece as a tuple's.
    pub fn import(
        &mut self,
        arena: &mut Arena,
        tuple: &[u64],
        piece: &mut PieceReader,
    ) -> Result<()> {
        let Some(place) = piece.next_code().checked_sub(FIRST_CODE) else { return Ok(()) };
        let place = place as usize;
        let Some(code) = piece.memo_codes.get_mut(place) else { return Ok(()) };
        if *code == UNKNOWN {
            *code = self.code_of(arena, piece.forms[place]).unwrap_or(UNKNOWN);
        }
        if *code == UNKNOWN { Ok(()) } else { self.memo.set(arena, tuple, *code) }
    }
}
