//! Whether an answer is a fact, or what it rests on.

use crate::salt::lowstate::Chunk;
use crate::value::{Marks, Value};

/// The weakest comes last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Basis {
    #[default]
    Fact,
    /// A grain of a built-in system.
    Assumed,
    /// A condition on an unknown, taken to be false.
    Guess,
}

impl Basis {
    pub(crate) fn of_marks(marks: Marks) -> Self {
        if marks.contains(Marks::GUESSED) {
            Self::Guess
        } else if marks.contains(Marks::ASSUMED) {
            Self::Assumed
        } else {
            Self::Fact
        }
    }

    /// Masking keeps the marks. An unknown says by itself that it is one.
    pub(crate) fn of(value: &Value) -> Self {
        Self::of_marks(value.deep_marks())
    }

    /// Of the fact that the minion has this state.
    pub(crate) fn of_state(chunk: Chunk) -> Self {
        Self::of_marks(chunk.id().marks | chunk.file().doubt)
    }

    /// `None` for a fact.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Fact => None,
            Self::Assumed => Some("assumed"),
            Self::Guess => Some("guess"),
        }
    }

    /// What follows an answer in text.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Fact => "",
            Self::Assumed => " (assumed)",
            Self::Guess => " (guess)",
        }
    }
}
