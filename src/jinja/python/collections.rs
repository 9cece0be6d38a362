//! Python's `len`, `sorted`, `set` and generators.

use std::cmp::Ordering;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::wrong_type;
use crate::base::{Problem, Result, limits};
use crate::value::{Kind, List, Map, Marks, Object, Sequence, Value, exception, sorted_by};

pub type Set = IndexSet<Value, FxBuildHasher>;

/// The last item of a generator that failed. Python would fail only if someone read that far.
struct Failure(Box<Problem>);

impl Object for Failure {
    fn type_name(&self) -> &'static str {
        "error"
    }
}

/// A generator of what `produce` adds to a list before it ends or fails.
pub fn generator(produce: impl FnOnce(&mut Vec<Value>) -> Result<()>) -> Result<Value> {
    let items = up_to_failure(produce)?;
    match items.first().and_then(Value::as_object) {
        Some(Failure(problem)) => Err(problem.clone()),
        None => Ok(Value::sequence(Sequence::Generator, items)),
    }
}

/// The content of such a generator.
pub fn up_to_failure(produce: impl FnOnce(&mut Vec<Value>) -> Result<()>) -> Result<Vec<Value>> {
    let mut items = vec![];
    match produce(&mut items) {
        Err(problem) if limits::is_exceeded(&problem) => return Err(problem),
        Err(problem) => items.push(Value::object(Failure(problem))),
        Ok(()) => {}
    }
    Ok(items)
}

/// A generator that fails as soon as it is read.
pub fn failing(problem: Box<Problem>) -> Value {
    Value::sequence(Sequence::Generator, [Value::object(Failure(problem))])
}

pub fn as_generator(value: &Value) -> Option<&List> {
    value.as_sequence().filter(|list| list.flavour() == Sequence::Generator)
}

/// Takes up to `count` items out of a generator.
pub fn advance(generator: &List, count: usize) -> Result<Vec<Value>> {
    let taken: Vec<_> = generator.write(|items| items.drain(..count.min(items.len())).collect());
    match taken.last().and_then(Value::as_object) {
        Some(Failure(problem)) => Err(problem.clone()),
        None => Ok(taken),
    }
}

/// Takes off the failure that ends a generator, for a filter that passes it on lazily.
pub fn take_failure(value: &Value) -> Option<Box<Problem>> {
    let last = as_generator(value)?
        .write(|items| items.pop_if(|last| last.as_object::<Failure>().is_some()))?;
    last.as_object().map(|Failure(problem)| problem.clone())
}

/// Checks a result that holds its input a level deeper, as a loop could make it do again and again.
pub fn depth_checked(result: Value) -> Result<Value> {
    result.check_size().map(|()| result)
}

pub fn length(value: &Value) -> Result<usize> {
    match &value.strictly_defined()?.kind {
        Kind::Str(text) => Ok(text.chars().count()),
        Kind::Bytes(bytes) => Ok(bytes.len()),
        Kind::List(list) if list.flavour() == Sequence::Generator => {
            Err(exception("a generator has no length").with_help("put `| list` before this"))
        }
        Kind::List(list) => Ok(list.len()),
        Kind::Map(map) => Ok(map.len()),
        Kind::Undefined(_) => Ok(0),
        _ => Err(wrong_type("something with a length", value)),
    }
}

/// Whether `iter` accepts it.
pub fn is_iterable(value: &Value) -> bool {
    matches!(
        value.kind,
        Kind::Str(_) | Kind::Bytes(_) | Kind::List(_) | Kind::Map(_) | Kind::Undefined(_)
    )
}

/// What a loop over a list, a mapping or a string would see, for code that has no
/// [`Runtime`](crate::jinja::Runtime).
pub fn members(value: &Value) -> Option<Vec<Value>> {
    Some(match &value.kind {
        Kind::List(list) => list.read().to_vec(),
        Kind::Map(map) => map.read_untracked().keys().cloned().collect(),
        Kind::Str(text) => {
            text.chars().map(|letter| Value::from(letter.to_string()).derived_from(value)).collect()
        }
        _ => return None,
    })
}

pub fn mapping(value: &Value) -> Result<&Map> {
    value.as_map().ok_or_else(|| wrong_type("a mapping", value))
}

/// The keys and values of a mapping, as tuples.
pub fn pairs(value: &Value) -> Result<Vec<Value>> {
    let marks = value.all_own_marks() & Marks::CONTAGIOUS;
    let pair = |(key, value): (&Value, &Value)| Value {
        origin: key.origin,
        ..Value::tuple([key, value]).marked(marks)
    };
    Ok(mapping(value)?.read().iter().map(pair).collect())
}

pub fn set_of(items: impl IntoIterator<Item = Value>) -> Result<Set> {
    items.into_iter().map(|item| item.hashable().map(drop).map(|()| item)).collect()
}

/// Python lists whole numbers by their slot in the table. Strings have no fixed order there, so
/// they keep theirs.
pub fn set_items(set: Set) -> Vec<Value> {
    let mut items: Vec<_> = set.into_iter().collect();
    if items.iter().all(|item| item.as_int().is_some()) {
        let slots = std::iter::successors(Some(8), |slots| Some(slots * 4))
            .find(|slots| items.len() as i64 * 5 < (slots - 1) * 3);
        items.sort_by_key(|item| {
            item.as_int().zip(slots).map(|(number, slots)| number.rem_euclid(slots))
        });
    }
    items
}

pub fn set_value(set: Set) -> Value {
    Value::sequence(Sequence::Set, set_items(set))
}

/// Sorts items by their keys.
pub fn sorted(keyed: Vec<(Value, Value)>, reverse: bool) -> Result<Vec<(Value, Value)>> {
    sorted_by(keyed, reverse, &|(key, _)| key)
}

/// The first of the least or the greatest items.
pub fn extreme(items: Vec<Value>, side: Ordering) -> Result<Option<Value>> {
    items.into_iter().try_fold(None, |best, item| match best {
        Some(best) if item.compare(&best)? != Some(side) => Ok(Some(best)),
        _ => Ok(Some(item)),
    })
}
