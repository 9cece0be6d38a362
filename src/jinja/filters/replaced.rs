//! Jinja's own `max`, `min`, `tojson` and `unique`. Salt replaces them everywhere but in the files of
//! `stack`.

use std::cmp::Ordering;

use super::Table;
use super::sequences::keyed;
use crate::base::Result;
use crate::formats::json;
use crate::jinja::python::collections::{self, Set};
use crate::jinja::{Runtime, UnknownPolicy};
use crate::value::{Args, Marks, Value};

pub const FILTERS: Table = &[
    (
        "max",
        |runtime, value, args| extreme(runtime, &value, args, Ordering::Greater),
        UnknownPolicy::All,
    ),
    (
        "min",
        |runtime, value, args| extreme(runtime, &value, args, Ordering::Less),
        UnknownPolicy::All,
    ),
    ("tojson", tojson, UnknownPolicy::Shape),
    ("unique", unique, UnknownPolicy::Shape),
];

fn extreme(runtime: &mut dyn Runtime, value: &Value, args: Args, side: Ordering) -> Result<Value> {
    let keyed = keyed(runtime, value, args)?;
    let best = collections::extreme(keyed.iter().map(|(key, _)| key.clone()).collect(), side)?;
    let found = keyed.into_iter().find(|(key, _)| Some(key) == best.as_ref());
    Ok(found.map_or_else(|| runtime.undefined("the sequence is empty"), |(_, item)| item))
}

fn tojson(_: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    let ([], [indent]) = args.bind("tojson", [], ["indent"])?;
    let mut options = json::Options {
        sort_keys: true,
        ensure_ascii: true,
        escapes_html: true,
        ..Default::default()
    };
    options.set("indent", &indent.unwrap_or_default())?;
    Ok(Value::from(json::dump(&value, &options)?).marked(Marks::MARKUP))
}

fn unique(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    let mut seen = Set::default();
    collections::generator(|firsts| {
        for (key, item) in keyed(runtime, &value, args)? {
            if seen.insert(key.hashable()?.clone()) {
                firsts.push(item);
            }
        }
        Ok(())
    })
}
