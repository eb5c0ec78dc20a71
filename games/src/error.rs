//! Why a computation has no answer.

/// The result of an operation on values.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A limit of the engine, or an operation outside its domain. It is kept to one byte, since every
/// step of every recursion returns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("a number is out of range: numerators and denominators go up to 2^62, nimbers to 2^31")]
    Overflow,
    #[error("the computation goes more than 100,000 moves deep")]
    TooDeep,
    #[error("a position has more than 65,535 options a side")]
    TooWide,
    #[error("a heap has a Grundy value above 65,535")]
    LargeGrundyValue,
    #[error("the misère quotient does not close: it is infinite, or too large to verify")]
    LargeQuotient,
    #[error("a score is out of range: it goes up to 8,000,000 either way")]
    LargeScore,
    #[error("`followers` is out of range: a count goes up to 2^63 - 1")]
    TooManyFollowers,
    #[error("`stop_count` is out of range: a count goes up to 2^63 - 1")]
    TooManyStops,
    #[error("out of memory: give it more with --memory, or use fewer --threads")]
    OutOfMemory,
    #[error("out of time: it needs a longer `time_limit`")]
    OutOfTime,
    #[error("not a valid `form`")]
    BadForm,
    #[error("the atomic weight is defined only for all-small games")]
    NotAllSmall,
    #[error("a game can be cooled only by a number greater than -1")]
    BadCooling,
    #[error("the unit of a Norton product must be positive")]
    UnitNotPositive,
    #[error("in `times(n, g)` and `power(x, n)`, `n` must be an integer")]
    NotAnInteger,
    #[error("in `*n`, `n` must be a whole number, from 0")]
    NoSuchNimber,
    #[error("arithmetic is defined only for numbers")]
    NotANumber,
    #[error("division by zero")]
    DivisionByZero,
    #[error("a number in a game must have a power of two for its denominator")]
    NotDyadic,
    #[error("it is undefined")]
    Null,
}

impl Error {
    /// Whether the mathematics has no answer, as opposed to the engine not reaching it.
    pub fn is_undefined(self) -> bool {
        matches!(
            self,
            Self::NotAllSmall
                | Self::BadCooling
                | Self::UnitNotPositive
                | Self::NotAnInteger
                | Self::NoSuchNimber
                | Self::NotANumber
                | Self::NotDyadic
                | Self::DivisionByZero
                | Self::Null
        )
    }
}

/// What a fault comes from, which decides whether it is worth another try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultClass {
    /// The same input would fail in the same way on any machine.
    Input,
    /// More memory or time, or another machine, may get past it.
    Resources,
    /// A panic.
    Bug,
}

/// An error of the engine, or of the rules that it was evaluating.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Engine(#[from] Error),
    #[error("{0}")]
    Rules(Box<str>),
    /// Play under a user's rules goes round in a circle, or seems never to end.
    #[error("{0}")]
    Endless(Box<str>),
    #[error("panicked: {0}")]
    Panic(Box<str>),
    /// A failure outside the mathematics, such as a full disk under the code that stores values.
    #[error("{0}")]
    Machine(Box<str>),
    /// What was being computed, and the fault that stopped it.
    #[error("{}: {}", .0.0, .0.1)]
    At(Box<(String, Fault)>),
}

impl Fault {
    /// Puts a description of what was being computed before the message.
    #[cold]
    pub fn at(self, place: impl FnOnce() -> String) -> Self {
        Self::At(Box::new((place(), self)))
    }

    pub fn from_panic(payload: &(dyn std::any::Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Self::Panic(text.into())
    }

    pub fn class(&self) -> FaultClass {
        match self {
            Self::Engine(Error::OutOfMemory | Error::OutOfTime) | Self::Machine(_) => {
                FaultClass::Resources
            }
            Self::Engine(_) | Self::Rules(_) | Self::Endless(_) => FaultClass::Input,
            Self::Panic(_) => FaultClass::Bug,
            Self::At(placed) => placed.1.class(),
        }
    }

    pub fn is_of_the_input(&self) -> bool {
        self.class() == FaultClass::Input
    }

    /// Rewords an out-of-memory fault for the arenas that are used while a sweep is read. They have
    /// a fixed size, so the usual advice to raise `--memory` would not help.
    pub fn in_fixed_memory(self) -> Self {
        if self.engine_error() != Some(Error::OutOfMemory) {
            return self;
        }
        let advice = "this is too costly to work out while the sweep is read: find its value with \
                      `gamesweep eval`, and write that here";
        Self::Rules(advice.into())
    }

    /// The engine's error, if that is the cause.
    pub fn engine_error(&self) -> Option<Error> {
        match self {
            Self::Engine(error) => Some(*error),
            Self::Rules(_) | Self::Endless(_) | Self::Panic(_) | Self::Machine(_) => None,
            Self::At(placed) => placed.1.engine_error(),
        }
    }
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Self::Rules(message.into())
    }
}
