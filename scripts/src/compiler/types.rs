//! The kinds of value that an expression may have.

/// What kind a value is. At run time a value is its tag and 64 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u64)]
pub(super) enum Tag {
    /// The bits of `Nil`, `False` and `True` are zero. Any tag above `False` counts as true.
    #[default]
    Nil,
    False,
    True,
    Integer,
    Float,
    /// Strings are interned, and the bits are the string's number. For one byte, that is the byte.
    String,
    /// For this tag and all later ones, the bits are an address.
    Table,
    Function,
    Board,
    Graph,
}

/// A set of tags. The empty set is the type of what is never reached, or always gives up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Type {
    tags: u16,
    /// The set of the functions that it may be, by their places in the program.
    functions: u64,
}

/// A [`Type`] has room for this many functions.
pub(super) const MOST_FUNCTIONS: usize = 64;

impl Type {
    pub const NEVER: Self = Self { tags: 0, functions: 0 };
    pub const ANY: Self = Self { tags: u16::MAX, functions: u64::MAX };
    pub const NIL: Self = Self::of(Tag::Nil);
    pub const BOOLEAN: Self = Self::of(Tag::False).or(Self::of(Tag::True));
    pub const FALSY: Self = Self::NIL.or(Self::of(Tag::False));
    pub const INTEGER: Self = Self::of(Tag::Integer);
    pub const FLOAT: Self = Self::of(Tag::Float);
    pub const NUMBER: Self = Self::INTEGER.or(Self::FLOAT);
    pub const STRING: Self = Self::of(Tag::String);
    pub const TABLE: Self = Self::of(Tag::Table);
    pub const OBJECT: Self = Self::of(Tag::Board).or(Self::of(Tag::Graph));

    pub const fn of(tag: Tag) -> Self {
        Self { tags: 1 << tag as u16, functions: 0 }
    }

    pub fn of_function(function: usize) -> Self {
        Self { functions: 1 << function, ..Self::of(Tag::Function) }
    }

    pub const fn or(self, other: Self) -> Self {
        Self { tags: self.tags | other.tags, functions: self.functions | other.functions }
    }

    /// Those of its tags that `other` has too.
    pub fn and(self, other: Self) -> Self {
        Self { tags: self.tags & other.tags, functions: self.functions & other.functions }
    }

    /// Those of its tags that `other` lacks. `other` must not include any function.
    pub fn without(self, other: Self) -> Self {
        Self { tags: self.tags & !other.tags, ..self }
    }

    pub fn has(self, tag: Tag) -> bool {
        self.overlaps(Self::of(tag))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.tags & other.tags != 0
    }

    pub fn is_within(self, other: Self) -> bool {
        self.or(other) == other
    }

    /// This type if the condition holds, and otherwise the empty type.
    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::NEVER }
    }

    /// The number of its only tag, or `None` if it has several. The empty type counts as nil.
    pub fn known_tag(self) -> Option<u64> {
        (self.tags.count_ones() <= 1).then(|| u64::from(self.tags.trailing_zeros() % u16::BITS))
    }

    /// Its tags, with a bit for each.
    pub fn tag_bits(self) -> u64 {
        self.tags.into()
    }

    pub fn functions(self) -> impl Iterator<Item = usize> {
        (0..MOST_FUNCTIONS).filter(move |function| self.functions >> function & 1 == 1)
    }

    /// The type of `+`, `-`, `*`, `//` or `%`, which give an integer just for two integers.
    pub fn of_arithmetic(left: Self, right: Self) -> Self {
        let are_numbers = left.overlaps(Self::NUMBER) && right.overlaps(Self::NUMBER);
        let integer = Self::INTEGER.only_if(left.has(Tag::Integer) && right.has(Tag::Integer));
        integer.or(Self::FLOAT.only_if(are_numbers && left.or(right).has(Tag::Float)))
    }
}
