//! The type of all that has been through a [`Mask`](super::Mask). Only this folder makes one from a
//! tree's text. Others can take one apart, and join it with the program's own words.

use std::borrow::Borrow;
use std::fmt;
use std::ops::{Add, Deref};

use crate::value::{Kind, Value};
use crate::workspace::{preview, wording};

/// Text, or plain data, that may be shown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Redacted<T = String>(pub(super) T);

impl<T> Redacted<T> {
    pub(crate) fn into_inner(self) -> T {
        self.0
    }
}

impl Redacted {
    pub(crate) fn joined(pieces: impl IntoIterator<Item = Self>, separator: &'static str) -> Self {
        pieces.into_iter().reduce(|all, piece| all + separator + piece).unwrap_or_default()
    }

    pub(crate) fn counted(count: usize, noun: &'static str) -> Self {
        Self(wording::counted(count, noun))
    }

    pub(crate) fn trimmed(&self) -> Self {
        Self(self.0.trim().into())
    }

    /// Its lines without their endings. After a last line break there is an empty one.
    pub fn split_lines(&self) -> impl Iterator<Item = Self> {
        self.0.split('\n').map(|line| Self(line.trim_end_matches('\r').into()))
    }

    pub(crate) fn into_value(self) -> Redacted<Value> {
        Redacted(self.0.into())
    }
}

impl Redacted<Value> {
    /// As a template would print it.
    pub fn text(&self) -> Redacted {
        Redacted(self.0.to_text().into())
    }

    /// On one line of about `room` characters.
    pub(crate) fn preview(&self, room: usize) -> Redacted {
        Redacted(preview(&self.0, room))
    }

    /// The keys and values of a mapping, or the positions and items of a list.
    pub fn parts(&self) -> Vec<(Self, Self)> {
        let part = |key: Value, value: &Value| (Self(key), Self(value.clone()));
        match &self.0.kind {
            Kind::Map(map) => {
                map.read_untracked().iter().map(|(key, value)| part(key.clone(), value)).collect()
            }
            Kind::List(list) => list
                .read_untracked()
                .iter()
                .enumerate()
                .map(|(at, item)| part(at.into(), item))
                .collect(),
            _ => vec![],
        }
    }
}

/// What is written in the program holds no secret.
impl From<&'static str> for Redacted {
    fn from(words: &'static str) -> Self {
        Self(words.into())
    }
}

impl From<&Redacted> for Redacted {
    fn from(text: &Redacted) -> Self {
        text.clone()
    }
}

impl From<usize> for Redacted {
    fn from(number: usize) -> Self {
        Self(number.to_string())
    }
}

/// A file's name is never masked.
impl From<super::Location> for Redacted {
    fn from(location: super::Location) -> Self {
        Self(location.to_string())
    }
}

impl<T: Into<Redacted>> Add<T> for Redacted {
    type Output = Self;

    fn add(self, more: T) -> Self {
        Self(self.0 + more.into().as_str())
    }
}

impl<T: Into<Redacted>> FromIterator<T> for Redacted {
    fn from_iter<I: IntoIterator<Item = T>>(pieces: I) -> Self {
        pieces.into_iter().fold(Self::default(), Add::add)
    }
}

impl<T> Deref for Redacted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl Borrow<str> for Redacted {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl serde::Serialize for Redacted {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

impl From<Redacted> for String {
    fn from(text: Redacted) -> Self {
        text.0
    }
}

impl From<Redacted> for serde_json::Value {
    fn from(text: Redacted) -> Self {
        text.0.into()
    }
}

impl<T: Into<Value>> From<Redacted<T>> for Value {
    fn from(shown: Redacted<T>) -> Self {
        shown.0.into()
    }
}
