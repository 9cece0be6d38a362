//! Values as Python has them, each knowing where it came from and whether it is secret or unknown.
//! It knows nothing of templates.
//!
//! Lists and mappings are shared and mutable, as in Python. One rule keeps that safe across renders
//! and threads: **a finished value is never written to.** Whoever needs to write takes a
//! [`Value::cow_copy`] or a [`Value::deep_copy`] first.

mod args;
mod borrowed;
mod compare;
mod containers;
mod copy;
mod cow_cell;
mod date;
mod marks;
pub(crate) mod merge;
pub(crate) mod opaque;
mod ordered_map;
mod read_log;
pub(crate) mod repr;
pub(crate) mod secret;
mod text;
mod undefined;
pub(crate) mod unknown;
mod walk;

use std::any::Any;
use std::sync::Arc;

use num_bigint::BigInt;
use smol_str::SmolStr;

use crate::base::{Code, Place, Problem, budget};
pub use args::{Args, Keyword};
pub use compare::{fingerprinter, hash_of, sorted_by};
pub use containers::{List, Map, Mapping, Sequence};
pub use cow_cell::Snapshot;
pub use date::Date;
pub use marks::Marks;
pub use ordered_map::{Entries, StrKey};
pub use read_log::{Extent, Input, Read, ReadLog};
pub use secret::used_as_names::SecretNames;
pub use text::{Locator, Run, RunKind, Str, Text};
pub use undefined::Undefined;
pub use unknown::Unknown;
pub use walk::each_value;

#[derive(Clone, Default)]
pub struct Value {
    pub kind: Kind,
    /// Where it stands: its place in a YAML file, or the `{{ … }}` that pasted it there.
    pub pos: Place,
    /// Where it was first written down, however many imports, macros and merges ago.
    pub origin: Place,
    pub marks: Marks,
}

#[derive(Clone, Default)]
pub enum Kind {
    #[default]
    None,
    Bool(bool),
    Int(i64),
    /// Only for what does not fit in `Int`.
    BigInt(Arc<BigInt>),
    Float(f64),
    Str(Str),
    Bytes(Arc<[u8]>),
    List(List),
    Map(Map),
    /// What only a minion could answer.
    Unknown(Unknown),
    /// A name, key or attribute that is not there. It is an error only once it is used.
    Undefined(Arc<Undefined>),
    Object(Arc<dyn Object>),
}

/// Anything that is not plain data: a macro, a loop, a function. The layer that made it knows what
/// it can do.
pub trait Object: Any + Send + Sync {
    fn type_name(&self) -> &'static str;

    /// Python's `repr`, and its `str` unless `text` says otherwise.
    fn repr(&self) -> String {
        format!("<{}>", self.type_name())
    }

    fn text(&self) -> String {
        self.repr()
    }
}

/// A Python exception, such as a `TypeError`. Quote values in the message with
/// [`Value::repr_for_message`].
pub fn exception(message: impl Into<String>) -> Box<Problem> {
    Problem::error(Code::JinjaError, message)
}

impl Value {
    pub const NONE: Self = Self::new(Kind::None);

    pub const fn new(kind: Kind) -> Self {
        Self { kind, pos: Place::NONE, origin: Place::NONE, marks: Marks::empty() }
    }

    pub fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::sequence(Sequence::List, items)
    }

    pub fn tuple(items: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::sequence(Sequence::Tuple, items)
    }

    pub(crate) fn sequence(
        flavour: Sequence,
        items: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Self {
        List::new(flavour, items.into_iter().map(Into::into).collect()).into()
    }

    /// A plain `dict`.
    pub fn map(pairs: impl IntoIterator<Item = (impl Into<Value>, impl Into<Value>)>) -> Self {
        Map::new(
            Mapping::Plain,
            pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect(),
        )
        .into()
    }

    pub fn object(object: impl Object) -> Self {
        Self::new(Kind::Object(Arc::new(object)))
    }

    /// Says that it is written at `place`.
    pub fn at(mut self, place: Place) -> Self {
        (self.pos, self.origin) = (place, place);
        self
    }

    pub fn marked(mut self, marks: Marks) -> Self {
        self.marks |= marks;
        self
    }

    /// Says that it was computed from `input`: it takes on its marks, and its origin unless it has
    /// one in data.
    pub(crate) fn derived_from(mut self, input: &Value) -> Self {
        self.marks |= input.marks & Marks::CONTAGIOUS;
        let is_better = self.origin.is_none()
            || self.marks.contains(Marks::LITERAL) && !input.marks.contains(Marks::LITERAL);
        if is_better && !input.origin.is_none() {
            self.origin = input.origin;
            self.marks.set(Marks::LITERAL, input.marks.contains(Marks::LITERAL));
        }
        self
    }

    pub fn is_none(&self) -> bool {
        matches!(self.kind, Kind::None)
    }

    pub(crate) fn is_container(&self) -> bool {
        matches!(self.kind, Kind::List(_) | Kind::Map(_))
    }

    pub(crate) fn is_undefined(&self) -> bool {
        matches!(self.kind, Kind::Undefined(_))
    }

    /// Whether it is unknown, or is text with an unknown part.
    pub fn is_unknown(&self) -> bool {
        self.marks.contains(Marks::UNKNOWN)
    }

    pub fn is_secret(&self) -> bool {
        self.marks.contains(Marks::SECRET)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Kind::Str(text) = &self.kind { Some(text) } else { None }
    }

    pub(crate) fn is_str(&self) -> bool {
        matches!(self.kind, Kind::Str(_))
    }

    /// The size of a string or of bytes, and nothing for any other value.
    pub(crate) fn text_bytes(&self) -> usize {
        match &self.kind {
            Kind::Str(text) => text.for_pasting().len(),
            Kind::Bytes(bytes) => bytes.len(),
            _ => 0,
        }
    }

    /// As in Python, a `bool` is an integer.
    pub(crate) fn as_int(&self) -> Option<i64> {
        match self.kind {
            Kind::Int(number) => Some(number),
            Kind::Bool(truth) => Some(truth.into()),
            _ => None,
        }
    }

    pub(crate) fn as_big_int(&self) -> Option<BigInt> {
        if let Kind::BigInt(number) = &self.kind {
            Some((**number).clone())
        } else {
            self.as_int().map(BigInt::from)
        }
    }

    /// Any number.
    pub(crate) fn as_float(&self) -> Option<f64> {
        match &self.kind {
            Kind::Float(number) => Some(*number),
            Kind::BigInt(number) => num_traits::ToPrimitive::to_f64(&**number),
            _ => self.as_int().map(|number| number as f64),
        }
    }

    /// Any sequence: a list, a tuple, a set and so on.
    pub(crate) fn as_sequence(&self) -> Option<&List> {
        if let Kind::List(list) = &self.kind { Some(list) } else { None }
    }

    /// Only what Python calls a `list`.
    pub(crate) fn as_list(&self) -> Option<&List> {
        self.as_sequence().filter(|list| list.flavour() == Sequence::List)
    }

    pub(crate) fn as_map(&self) -> Option<&Map> {
        if let Kind::Map(map) = &self.kind { Some(map) } else { None }
    }

    pub fn as_object<T: Object>(&self) -> Option<&T> {
        if let Kind::Object(object) = &self.kind {
            (&**object as &dyn Any).downcast_ref()
        } else {
            None
        }
    }

    /// The value under `key`, if this is a mapping that has it.
    pub fn get(&self, key: &str) -> Option<Value> {
        self.as_map()?.get_str(key)
    }

    /// Each key with its value, if this is a mapping.
    pub fn pairs(&self) -> Vec<(Value, Value)> {
        self.as_map().map(Map::pairs).unwrap_or_default()
    }

    /// Each item, if this is a `list`.
    pub fn items(&self) -> Vec<Value> {
        self.as_list().map(|list| list.read().to_vec()).unwrap_or_default()
    }

    /// Like [`Value::items`] but cheaper, on the terms of [`List::read_untracked`].
    pub(crate) fn inspect_items(&self) -> Vec<Value> {
        self.as_list().map(|list| list.read_untracked().to_vec()).unwrap_or_default()
    }

    /// Like [`Value::inspect_items`], where Salt takes anything but a `list` for a list of one.
    pub(crate) fn items_or_itself(&self) -> Vec<Value> {
        self.as_list().map_or_else(|| vec![self.clone()], |list| list.read_untracked().to_vec())
    }

    /// Python's truth. An unknown or undefined value is false.
    pub(crate) fn is_true(&self) -> bool {
        match &self.kind {
            Kind::None | Kind::Unknown(_) | Kind::Undefined(_) => false,
            Kind::Bool(truth) => *truth,
            Kind::Int(number) => *number != 0,
            Kind::Float(number) => *number != 0.0,
            Kind::Str(text) => !text.for_pasting().is_empty(),
            Kind::Bytes(bytes) => !bytes.is_empty(),
            Kind::List(list) => list.flavour() == Sequence::Generator || !list.is_empty(),
            Kind::Map(map) => !map.is_empty(),
            Kind::BigInt(_) | Kind::Object(_) => true,
        }
    }

    /// The name of its type in Python.
    pub(crate) fn type_name(&self) -> &'static str {
        match &self.kind {
            Kind::None => "NoneType",
            Kind::Bool(_) => "bool",
            Kind::Int(_) | Kind::BigInt(_) => "int",
            Kind::Float(_) => "float",
            Kind::Str(_) => "str",
            Kind::Bytes(_) => "bytes",
            Kind::List(list) => list.flavour().type_name(),
            Kind::Map(map) if map.flavour() == Mapping::Ordered => "OrderedDict",
            Kind::Map(_) => "dict",
            Kind::Unknown(_) => "unknown",
            Kind::Undefined(_) => "undefined",
            Kind::Object(object) => object.type_name(),
        }
    }

    /// What it is, in the words of someone who writes YAML: "a mapping", "null".
    pub(crate) fn type_phrase(&self) -> &'static str {
        match &self.kind {
            Kind::None => "null",
            Kind::Bool(_) => "a boolean",
            Kind::Int(_) | Kind::BigInt(_) | Kind::Float(_) => "a number",
            Kind::Str(_) | Kind::Bytes(_) => "a string",
            Kind::List(_) => "a list",
            Kind::Map(_) => "a mapping",
            Kind::Unknown(_) | Kind::Undefined(_) | Kind::Object(_) => self.type_name(),
        }
    }
}

macro_rules! value_from {
    ($($from:ty => $kind:expr),* $(,)?) => {$(
        impl From<$from> for Value {
            fn from(from: $from) -> Self {
                budget::spend(budget::ITEM);
                Self::new($kind(from))
            }
        }
    )*};
}

value_from! {
    bool => Kind::Bool,
    i64 => Kind::Int,
    i32 => |number: i32| Kind::Int(number.into()),
    usize => |number| Kind::Int(number as i64),
    f64 => Kind::Float,
    BigInt => |number: BigInt| i64::try_from(&number).map_or_else(|_| Kind::BigInt(number.into()), Kind::Int),
    &str => |text| Kind::Str(Str::Plain(SmolStr::new(text))),
    String => |text: String| Kind::Str(Str::Plain(text.into())),
    SmolStr => |text| Kind::Str(Str::Plain(text)),
    &[u8] => |bytes: &[u8]| Kind::Bytes(bytes.into()),
    List => Kind::List,
    Map => Kind::Map,
}

impl From<&Value> for Value {
    fn from(value: &Value) -> Self {
        value.clone()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NONE, Into::into)
    }
}
