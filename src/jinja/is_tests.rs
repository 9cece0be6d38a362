//! The tests that follow `is`: Jinja's, and Salt's `match` and `list`.

use std::cmp::Ordering;

use super::operators::{self, Arithmetic};
use super::python::{collections, concat, flag_or, string, strings};
use super::{TestFn, filters};
use crate::base::Result;
use crate::pystd::re;
use crate::pystd::re::{Flags, Regex};
use crate::value::{Args, Kind, Marks, Value};

/// A test that takes no argument.
macro_rules! plain {
    (|$value:ident| $answer:expr) => {
        |_, $value, args| {
            args.bind("this test", [], [])?;
            Ok($answer)
        }
    };
}

const TESTS: &[(&[&str], TestFn)] = &[
    (&["defined"], plain!(|value| !value.is_undefined())),
    (&["undefined"], plain!(|value| value.is_undefined())),
    (&["none"], plain!(|value| value.is_none())),
    (&["string"], plain!(|value| value.is_str())),
    (&["mapping"], plain!(|value| value.as_map().is_some())),
    (&["list"], plain!(|value| value.as_list().is_some())),
    (&["==", "eq", "equalto"], |_, value, args| equals(value, args)),
    (&["!=", "ne"], |_, value, args| Ok(!equals(value, args)?)),
    (&["boolean"], plain!(|value| matches!(value.kind, Kind::Bool(_)))),
    (&["true"], plain!(|value| matches!(value.kind, Kind::Bool(true)))),
    (&["false"], plain!(|value| matches!(value.kind, Kind::Bool(false)))),
    (&["integer"], plain!(|value| matches!(value.kind, Kind::Int(_) | Kind::BigInt(_)))),
    (&["float"], plain!(|value| matches!(value.kind, Kind::Float(_)))),
    (&["number"], plain!(|value| value.as_float().is_some())),
    (&["sequence"], plain!(|value| is_sequence(value))),
    (
        &["iterable"],
        plain!(|value| collections::is_iterable(value.strictly_defined()?)
            || value.type_name() == "LoopContext"),
    ),
    // The evaluator answers for its own objects. Python can call an undefined value, if only to
    // fail.
    (&["callable"], plain!(|value| value.is_undefined())),
    (&["escaped"], plain!(|value| concat::is_markup(value))),
    (&["lower"], plain!(|value| strings::is_lower(&value.strictly_defined()?.to_text()))),
    (&["upper"], plain!(|value| strings::is_upper(&value.strictly_defined()?.to_text()))),
    (&["odd"], plain!(|value| has_remainder(value, &2.into(), 1)?)),
    (&["even"], plain!(|value| has_remainder(value, &2.into(), 0)?)),
    (&["divisibleby"], |_, value, args| has_remainder(value, &only(args, "num")?, 0)),
    (&["sameas"], |_, value, args| Ok(is_same(value, &only(args, "other")?))),
    (&["in"], |_, value, args| Ok(operators::contains(&only(args, "seq")?, value)?.is_true())),
    (&["<", "lt", "lessthan"], |_, value, args| is_ordered(value, args, Ordering::is_lt)),
    (&["<=", "le"], |_, value, args| is_ordered(value, args, Ordering::is_le)),
    (&[">", "gt", "greaterthan"], |_, value, args| is_ordered(value, args, Ordering::is_gt)),
    (&[">=", "ge"], |_, value, args| is_ordered(value, args, Ordering::is_ge)),
    (&["test"], plain!(|value| value.hashable()?.as_str().and_then(test).is_some())),
    (&["filter"], |runtime, value, args| {
        args.bind("filter", [], [])?;
        Ok(value
            .hashable()?
            .as_str()
            .is_some_and(|name| filters::filter(name, runtime.settings()).is_some()))
    }),
    (&["match"], |_, value, args| {
        let ([pattern], flags) = args.bind("match", ["rgx"], ["ignorecase", "multiline"])?;
        salt_regex(&pattern, &flags)?.is_match_at_start(string(value)?)
    }),
];

pub fn test(name: &str) -> Option<TestFn> {
    TESTS.iter().find(|(names, _)| names.contains(&name)).map(|(_, test)| *test)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    TESTS.iter().flat_map(|(names, _)| names.iter().copied())
}

/// A pattern with the two flags that Salt's tests and filters take.
pub fn salt_regex(
    pattern: &Value,
    [ignorecase, multiline]: &[Option<Value>; 2],
) -> Result<std::sync::Arc<Regex>> {
    let mut flags = Flags::empty();
    flags.set(Flags::IGNORECASE, flag_or(ignorecase, false)?);
    flags.set(Flags::MULTILINE, flag_or(multiline, false)?);
    re::compile(string(pattern)?, flags)
}

fn only(args: Args, name: &str) -> Result<Value> {
    args.bind("this test", [name], []).map(|([value], [])| value)
}

fn equals(value: &Value, args: Args) -> Result<bool> {
    Ok(value.strictly_defined()? == only(args, "other")?.strictly_defined()?)
}

fn is_ordered(value: &Value, args: Args, accepts: fn(Ordering) -> bool) -> Result<bool> {
    Ok(value.compare(&only(args, "other")?)?.is_some_and(accepts))
}

fn has_remainder(value: &Value, divisor: &Value, remainder: i64) -> Result<bool> {
    Ok(operators::arithmetic(Arithmetic::Rem, value, divisor)? == remainder.into())
}

/// Whether it has a length and items, as a mapping also has.
fn is_sequence(value: &Value) -> bool {
    match &value.kind {
        Kind::List(list) => list.is_indexed(),
        Kind::Undefined(undefined) => !undefined.strict,
        other => matches!(other, Kind::Str(_) | Kind::Bytes(_) | Kind::Map(_)),
    }
}

/// Whether it is up to Python's memory if two equal scalars are one object. It keeps only one of each
/// small integer, and of each constant in a template.
pub fn may_be_same(a: &Value, b: &Value) -> bool {
    let has_twins = match &a.kind {
        Kind::Int(number) => !(-5..=256).contains(number),
        Kind::Str(_) | Kind::Bytes(_) => a.is_true(),
        other => matches!(other, Kind::BigInt(_) | Kind::Float(_)),
    };
    let are_constants =
        (a.marks & b.marks).contains(Marks::LITERAL) && a.pos.file() == b.pos.file();
    let is_one = !a.pos.is_none() && (a.pos == b.pos || are_constants);
    has_twins && !is_one && is_same(a, b)
}

/// Python's `is`, unless [`may_be_same`] holds.
fn is_same(a: &Value, b: &Value) -> bool {
    match (&a.kind, &b.kind) {
        (Kind::List(a), Kind::List(b)) => a.identity() == b.identity(),
        (Kind::Map(a), Kind::Map(b)) => a.identity() == b.identity(),
        (Kind::Undefined(a), Kind::Undefined(b)) => std::sync::Arc::ptr_eq(a, b),
        _ => a.type_name() == b.type_name() && a == b,
    }
}
