//! The options of one position, as a script records them.

use super::PackedGraph;

/// The most that one move may gain or lose. No line of play is long enough for a sum to overflow.
pub const MOST_POINTS: u64 = 1 << 32;

/// A list of options. It is filled again for each position, so that listing allocates nothing.
///
/// An option is a sum of *parts*, and in scoring play it may gain points. The commonest option is a
/// *single tuple*, which is one tuple that gains no points. Those are stored apart from the others,
/// so that compiled code can write them with no call.
#[derive(Default)]
pub struct OptionList {
    /// A buffer that starts with the single tuples, one after another.
    pub tuple_room: Vec<u64>,
    /// How many words of `tuple_room` are in use.
    pub tuple_words: usize,
    /// The parts of all the other options, one after another.
    words: Vec<u64>,
    /// Where each part ends in `words`.
    part_ends: Vec<usize>,
    /// Where each option ends in `part_ends`.
    option_ends: Vec<usize>,
    /// The points that the option which is being recorded gains.
    pub points: i64,
    /// The points that each recorded option gains. An option past the end of this list gains none.
    gains: Vec<i64>,
}

/// The positions that one option is the sum of.
#[derive(Clone)]
pub struct OptionParts<'a> {
    words: &'a [u64],
    start: usize,
    ends: &'a [usize],
    /// The option, if it is a single tuple that has not been given yet.
    tuple: Option<&'a [u64]>,
}

impl<'a> Iterator for OptionParts<'a> {
    type Item = &'a [u64];

    #[inline]
    fn next(&mut self) -> Option<&'a [u64]> {
        let Some((&end, later)) = self.ends.split_first() else { return self.tuple.take() };
        let part = &self.words[self.start..end];
        self.start = end;
        self.ends = later;
        Some(part)
    }
}

/// Where the item at `index` starts, given where each item ends.
#[inline]
fn start_of(ends: &[usize], index: usize) -> usize {
    index.checked_sub(1).map_or(0, |before| ends[before])
}

impl OptionList {
    #[inline]
    pub fn clear(&mut self) {
        self.tuple_words = 0;
        self.words.clear();
        self.part_ends.clear();
        self.option_ends.clear();
        self.points = 0;
        self.gains.clear();
    }

    /// Adds to what the next option gains. It returns `None` if that passes [`MOST_POINTS`].
    #[inline]
    pub fn add_points(&mut self, points: i64) -> Option<()> {
        self.points =
            self.points.checked_add(points).filter(|sum| sum.unsigned_abs() <= MOST_POINTS)?;
        Some(())
    }

    #[inline]
    pub fn gain(&self, option: usize) -> i64 {
        self.gains.get(option).copied().unwrap_or(0)
    }

    pub fn add_tuple(&mut self, tuple: &[u64]) {
        if self.points != 0 {
            self.add_part(tuple.iter().copied());
            return self.end_option();
        }
        let end = self.tuple_words + tuple.len();
        if self.tuple_room.len() < end {
            self.tuple_room.resize(2 * end, 0);
        }
        self.tuple_room[self.tuple_words..end].copy_from_slice(tuple);
        self.tuple_words = end;
    }

    /// Adds a part to the option that is being recorded: a tuple, a row or a board.
    #[inline]
    pub fn add_part(&mut self, words: impl IntoIterator<Item = u64>) {
        self.words.extend(words);
        self.part_ends.push(self.words.len());
    }

    /// Adds a part that is some heaps, which may be empty and in any order.
    #[inline(always)]
    pub fn add_heaps(&mut self, heaps: impl IntoIterator<Item = u64>) {
        let start = self.words.len();
        let mut previous = u64::MAX;
        let mut is_sorted = true;
        self.words.extend(heaps.into_iter().map(|heap| {
            is_sorted &= heap <= previous;
            previous = heap;
            previous
        }));
        if !is_sorted {
            self.words[start..].sort_unstable_by(|a, b| b.cmp(a));
        }
        while self.words.len() > start && self.words.last() == Some(&0) {
            self.words.pop();
        }
        self.part_ends.push(self.words.len());
    }

    /// Adds a part that is a graph. Its vertices are numbered again, without the removed ones.
    #[inline]
    pub fn add_graph(&mut self, graph: PackedGraph<&[u64]>) {
        graph.append_subgraph(graph.present(), &mut self.words);
        self.part_ends.push(self.words.len());
    }

    /// Makes an option of the parts that have been added since the last one.
    #[inline]
    pub fn end_option(&mut self) {
        if self.points != 0 {
            self.gains.resize(self.option_ends.len(), 0);
            self.gains.push(std::mem::take(&mut self.points));
        }
        self.option_ends.push(self.part_ends.len());
    }

    /// The options that are single tuples, one after another.
    #[inline]
    pub fn tuples(&self) -> &[u64] {
        &self.tuple_room[..self.tuple_words]
    }

    #[inline]
    pub fn has_only_tuples(&self) -> bool {
        self.option_ends.is_empty()
    }

    /// Counts the options. `fields` is the length of a tuple, or 0 for any other shape.
    #[inline]
    pub fn count(&self, fields: usize) -> usize {
        self.option_ends.len() + self.tuple_words.checked_div(fields).unwrap_or(0)
    }

    /// Returns the parts of one option. The single tuples come after all the other options.
    #[inline(always)]
    pub fn option(&self, index: usize, fields: usize) -> OptionParts<'_> {
        let Some(&end) = self.option_ends.get(index) else {
            let start = (index - self.option_ends.len()) * fields;
            let tuple = Some(&self.tuple_room[start..start + fields]);
            return OptionParts { words: &[], start: 0, ends: &[], tuple };
        };
        let first = start_of(&self.option_ends, index);
        OptionParts {
            words: &self.words,
            start: start_of(&self.part_ends, first),
            ends: &self.part_ends[first..end],
            tuple: None,
        }
    }

    /// The memory that the options take, in bytes.
    #[inline]
    pub fn bytes(&self) -> usize {
        8 * (self.tuple_words + self.words.len() + self.part_ends.len() + self.option_ends.len())
    }
}

impl PartialEq for OptionList {
    fn eq(&self, other: &Self) -> bool {
        self.tuples() == other.tuples()
            && self.words == other.words
            && self.part_ends == other.part_ends
            && self.option_ends == other.option_ends
            && self.gains == other.gains
    }
}
