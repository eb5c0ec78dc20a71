//! The scan, which counts the down-sets of a slice.
//!
//! A *state* is the set of elements that are still undecided, with the [tracked](Slice) elements
//! that are not yet held and the number of ways to get there. Its first undecided element is either
//! held, which decides all below it, or not, which decides all above it. Each of the two new states
//! waits in the queue of its own first undecided element, and so costs nothing at the elements in
//! between. When a queue's turn comes, its equal states are added up.
//!
//! A state is stored as two words of count, followed by a key. From its lowest bit the key has
//! the tracked elements, an *end bit* that is always set, and the sequence from last to first. So
//! the highest set bit names the state's queue, and the words above it are not stored.

use std::mem::{replace, take};

use super::{Counts, Overflow, Slice};

const COUNT_WORDS: usize = 2;
/// Queues are made of blocks of this many words.
const BLOCK_WORDS: usize = 1024;
/// No block holds more states than this.
const BLOCK_STATES: usize = BLOCK_WORDS / (COUNT_WORDS + 1);

/// Why a scan has given up.
pub(super) enum Stop {
    OutOfMemory,
    Overflow,
}

impl From<Overflow> for Stop {
    fn from(_: Overflow) -> Self {
        Self::Overflow
    }
}

pub(super) fn scan(slice: &Slice, memory: usize) -> Result<Counts, Stop> {
    let layout = Layout::of(slice);
    let mut queues = Queues::new(layout.first_bit + 1);
    let mut merger = Merger::default();
    queues.block_with_room(layout.first_bit, layout.words).extend(layout.first_state());

    for (place, &element) in slice.sequence.iter().enumerate() {
        let bit = layout.first_bit - place;
        let words = words_up_to(bit);
        let blocks = queues.take(bit);
        if queues.bytes_after(&blocks) + merger.bytes_for(&blocks, words) > memory {
            return Err(Stop::OutOfMemory);
        }
        let masks = layout.masks(element);
        // With a constant number of words, the compiler unrolls the loops over a state.
        match words {
            3 => advance(3, blocks, masks, &mut merger, &mut queues),
            4 => advance(4, blocks, masks, &mut merger, &mut queues),
            5 => advance(5, blocks, masks, &mut merger, &mut queues),
            6 => advance(6, blocks, masks, &mut merger, &mut queues),
            7 => advance(7, blocks, masks, &mut merger, &mut queues),
            8 => advance(8, blocks, masks, &mut merger, &mut queues),
            9 => advance(9, blocks, masks, &mut merger, &mut queues),
            _ => advance(words, blocks, masks, &mut merger, &mut queues),
        }?;
    }

    let mut counts = Counts::default();
    let end_bit = layout.tracked_bits.len();
    let finished = queues.take(end_bit);
    for state in finished.iter().flat_map(|block| block.chunks_exact(COUNT_WORDS + 1)) {
        counts.add(slice.held | layout.held_in(state[COUNT_WORDS]), count_of(state))?;
    }
    Ok(counts)
}

/// Decides one element in all the states of its queue.
#[inline(always)]
fn advance(
    words: usize,
    blocks: Vec<Block>,
    masks: [&[u64]; 2],
    merger: &mut Merger,
    queues: &mut Queues,
) -> Result<(), Stop> {
    let masks = [&masks[0][..words], &masks[1][..words]];
    for state in merger.merge(words, blocks, &mut queues.spare)?.chunks_exact(words) {
        for mask in masks {
            // Find the new state's highest word that is not 0. The end bit ensures there is one.
            let mut top = words - 1;
            while state[top] & mask[top] == 0 {
                top -= 1;
            }
            let bit = 64 * (top - COUNT_WORDS) + (state[top] & mask[top]).ilog2() as usize;
            let block = queues.block_with_room(bit, words);
            let end = block.len() + top + 1;
            block.extend(state.iter().zip(mask).map(|(word, kept)| word & kept));
            block.truncate(end);
        }
    }
    Ok(())
}

/// The length of a state whose highest set bit is `bit`.
fn words_up_to(bit: usize) -> usize {
    COUNT_WORDS + bit / 64 + 1
}

#[inline(always)]
fn count_of(state: &[u64]) -> u128 {
    u128::from(state[0]) | u128::from(state[1]) << 64
}

/// Where the elements of a slice are in a key, and what each decision does to one.
struct Layout {
    /// Holds, for each of the key's lowest bits, the `tracked_bit` of the element that it stands
    /// for.
    tracked_bits: Vec<u64>,
    /// The bit of the first element of the sequence.
    first_bit: usize,
    /// The length of the longest state.
    words: usize,
    /// For each element, the bits of a state that remain if a down-set lacks it, and if it holds it.
    if_lacking: Vec<Vec<u64>>,
    if_held: Vec<Vec<u64>>,
}

impl Layout {
    fn of(slice: &Slice) -> Self {
        let len = slice.elements.len();
        let tracked = Vec::from_iter((0..len).filter(|&e| slice.elements[e].tracked_bit != 0));
        let first_bit = tracked.len() + len;
        let words = words_up_to(first_bit);
        let clear = |mask: &mut [u64], bit: usize| {
            mask[COUNT_WORDS + bit / 64] &= !(1 << (bit % 64));
        };
        let intersect = |masks: &mut [Vec<u64>], element: usize, other: usize| {
            let mut mask = take(&mut masks[element]);
            mask.iter_mut().zip(&masks[other]).for_each(|(word, kept)| *word &= kept);
            masks[element] = mask;
        };

        let mut if_lacking = vec![vec![u64::MAX; words]; len];
        for (place, &element) in slice.sequence.iter().enumerate() {
            clear(&mut if_lacking[element], first_bit - place);
        }
        let mut if_held = if_lacking.clone();
        for (bit, &element) in tracked.iter().enumerate() {
            clear(&mut if_held[element], bit);
        }
        for element in 0..len {
            for lower in slice.order.lower_covers(element) {
                intersect(&mut if_held, element, lower);
            }
        }
        for element in (0..len).rev() {
            for upper in slice.order.upper_covers(element) {
                intersect(&mut if_lacking, element, upper);
            }
        }
        let tracked_bits = tracked.iter().map(|&e| slice.elements[e].tracked_bit).collect();
        Self { tracked_bits, first_bit, words, if_lacking, if_held }
    }

    /// The state in which nothing is decided, with a count of 1.
    fn first_state(&self) -> Vec<u64> {
        let mut state = vec![0; self.words];
        state[0] = 1;
        for bit in 0..=self.first_bit {
            state[COUNT_WORDS + bit / 64] |= 1 << (bit % 64);
        }
        state
    }

    fn masks(&self, element: usize) -> [&[u64]; 2] {
        [&self.if_lacking[element], &self.if_held[element]]
    }

    /// Returns the tracked elements that are held: their bits are clear in the lowest word of a
    /// key.
    fn held_in(&self, key: u64) -> u64 {
        let cleared = self.tracked_bits.iter().enumerate().filter(|(bit, _)| key >> bit & 1 == 0);
        cleared.fold(0, |held, (_, bit)| held | bit)
    }
}

type Block = Vec<u64>;

/// The states that wait, by their highest set bit.
struct Queues {
    /// The block of each queue that is being filled.
    open: Vec<Block>,
    full: Vec<Vec<Block>>,
    /// Empty blocks, which are used again while they are still in the processor's cache.
    spare: Vec<Block>,
    blocks_made: usize,
}

impl Queues {
    fn new(bits: usize) -> Self {
        let open = vec![Block::new(); bits];
        Self { open, full: vec![Vec::new(); bits], spare: Vec::new(), blocks_made: 0 }
    }

    #[inline(always)]
    fn block_with_room(&mut self, bit: usize, words: usize) -> &mut Block {
        if self.open[bit].capacity() - self.open[bit].len() < words {
            self.open_block(bit);
        }
        &mut self.open[bit]
    }

    #[cold]
    fn open_block(&mut self, bit: usize) {
        let block = self.spare.pop().unwrap_or_else(|| {
            self.blocks_made += 1;
            Block::with_capacity(BLOCK_WORDS)
        });
        let filled = replace(&mut self.open[bit], block);
        if !filled.is_empty() {
            self.full[bit].push(filled);
        }
    }

    fn take(&mut self, bit: usize) -> Vec<Block> {
        let mut blocks = take(&mut self.full[bit]);
        if !self.open[bit].is_empty() {
            blocks.push(take(&mut self.open[bit]));
        }
        blocks
    }

    /// The bytes that it will have taken if each state of these blocks gives way to two.
    fn bytes_after(&self, blocks: &[Block]) -> usize {
        let new_blocks = blocks.len().saturating_sub(self.spare.len());
        (self.blocks_made + new_blocks) * BLOCK_WORDS * size_of::<u64>()
    }
}

/// Adds up equal states.
#[derive(Default)]
struct Merger {
    /// The distinct states, one after another.
    states: Vec<u64>,
    /// A hash table with linear probing. An entry's low bits number a state from 1, and its other
    /// bits are some of that state's hash. An empty entry is 0.
    table: Vec<u32>,
}

impl Merger {
    fn table_len(states: usize) -> usize {
        (2 * states).next_power_of_two()
    }

    /// The bytes that it will have taken once it has merged these blocks.
    fn bytes_for(&self, blocks: &[Block], words: usize) -> usize {
        let most_words = blocks.len() * BLOCK_WORDS;
        self.states.capacity().max(most_words) * size_of::<u64>()
            + self.table.capacity().max(Self::table_len(most_words / words)) * size_of::<u32>()
    }

    /// Returns the distinct states of some blocks, and moves the blocks to `spare`.
    #[inline(always)]
    fn merge(
        &mut self,
        words: usize,
        blocks: Vec<Block>,
        spare: &mut Vec<Block>,
    ) -> Result<&[u64], Stop> {
        let all_words: usize = blocks.iter().map(Vec::len).sum();
        let table_len = Self::table_len(all_words / words);
        // This masks a hash to a place in the table, and an entry to the number of its state.
        let low_mask = u32::try_from(table_len - 1).map_err(|_| Stop::OutOfMemory)?;
        let mut states = take(&mut self.states);
        states.clear();
        states.reserve_exact(all_words);
        self.table.clear();
        self.table.reserve_exact(table_len);
        self.table.resize(table_len, 0);
        let table = &mut self.table[..];

        let mut distinct = 0;
        let mut hashes = [0; BLOCK_STATES];
        for mut block in blocks {
            // A block is hashed in a loop of its own, which has no branch to mispredict.
            for (state, hash) in block.chunks_exact(words).zip(&mut hashes) {
                *hash = hash_of(&state[COUNT_WORDS..]);
            }
            for (state, &hash) in block.chunks_exact(words).zip(&hashes) {
                let tag = (hash >> 32) as u32 & !low_mask;
                let mut place = hash as u32 & low_mask;
                loop {
                    let entry = table[place as usize];
                    if entry == 0 {
                        distinct += 1;
                        table[place as usize] = tag | distinct;
                        states.extend_from_slice(state);
                        break;
                    }
                    if entry & !low_mask == tag {
                        let start = ((entry & low_mask) as usize - 1) * words;
                        let known = &mut states[start..start + words];
                        if have_same_key(known, state) {
                            add_count(known, count_of(state))?;
                            break;
                        }
                    }
                    place = place.wrapping_add(1) & low_mask;
                }
            }
            block.clear();
            spare.push(block);
        }
        self.states = states;
        Ok(&self.states)
    }
}

#[inline(always)]
fn hash_of(key: &[u64]) -> u64 {
    key.iter().fold(0, |hash, word| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    })
}

#[inline(always)]
fn have_same_key(one: &[u64], other: &[u64]) -> bool {
    (COUNT_WORDS..one.len()).fold(0, |differences, i| differences | (one[i] ^ other[i])) == 0
}

#[inline(always)]
fn add_count(state: &mut [u64], count: u128) -> Result<(), Overflow> {
    let sum = count_of(state).checked_add(count).ok_or(Overflow)?;
    state[0] = sum as u64;
    state[1] = (sum >> 64) as u64;
    Ok(())
}
