//! The methods of lists, two of which tuples and ranges share.

use super::Call;
use crate::jinja::python::{collections, given, integer, integer_or, strict_flag};
use crate::source::{Result, budget, limits};
use crate::value::{Args, List, Value, exception};

pub const NAMES: [&str; 11] =
    ["append", "extend", "insert", "remove", "pop", "clear", "index", "count", "sort", "reverse", "copy"];

pub(super) fn call(mut call: Call, list: &List) -> Result<Value> {
    let clamped = |index: i64| {
        let length = list.len() as i64;
        (if index < 0 { index + length } else { index }).clamp(0, length) as usize
    };
    if matches!(call.name, "insert" | "remove" | "reverse" | "index")
        || call.name == "pop" && !call.args.positional.is_empty()
    {
        budget::spend(list.len() * budget::ITEM);
    }
    match call.name {
        "append" => {
            let item = call.only("object")?;
            let item = call.held(item)?;
            limits::check_items(list.len() + 1)?;
            list.push(item);
        }
        "extend" => {
            let source = call.only("iterable")?;
            let added = call.items_to_hold(&source)?;
            limits::check_items(list.len() + added.len())?;
            list.write(|items| items.extend(added));
        }
        "insert" => {
            let ([index, item], []) = call.positional(["index", "object"], [])?;
            let item = call.held(item)?;
            limits::check_items(list.len() + 1)?;
            let at = if index.is_unknown() { call.guessed(0) } else { clamped(integer(&index)?) };
            list.write(|items| items.insert(at, item));
        }
        "pop" => {
            let ([], [index]) = call.positional([], ["index"])?;
            if let Some(unknown) = index.as_ref().and_then(Value::first_unknown) {
                return Ok(call.guessed(unknown));
            }
            let (index, length) = (integer_or(&index, -1)?, list.len() as i64);
            if !(-length..length).contains(&index) {
                return Err(exception(format!("there is no item to pop there, since the list has {length}")));
            }
            let at = clamped(index);
            return Ok(list.write(|items| items.remove(at)));
        }
        "remove" => {
            let item = call.only("value")?;
            let position = find(list, &item, 0..usize::MAX)?;
            match position.as_int() {
                Some(at) => drop(list.write(|items| items.remove(at as usize))),
                None => call.guessed(()),
            }
        }
        "index" => {
            let ([item], [start, stop]) = call.positional(["value"], ["start", "stop"])?;
            return find(list, &item, clamped(integer_or(&start, 0)?)..clamped(integer_or(&stop, i64::MAX)?));
        }
        "count" => {
            let item = call.only("value")?;
            list.inspect().iter().chain([&item]).try_for_each(|value| value.strictly_defined().map(drop))?;
            let count = || list.inspect().iter().filter(|member| **member == item).count().into();
            return Ok(item.first_unknown().or_else(|| call.receiver.first_unknown()).unwrap_or_else(count));
        }
        "sort" => sort(call, list)?,
        name => {
            call.positional([], [])?;
            match name {
                "clear" => list.write(Vec::clear),
                "reverse" => list.write(|items| items.reverse()),
                _ => return Ok(Value::list(list.read().iter())),
            }
        }
    }
    Ok(Value::NONE)
}

/// The position of an item, or the unknown that it depends on.
fn find(list: &List, item: &Value, within: std::ops::Range<usize>) -> Result<Value> {
    let (items, item) = (list.inspect(), item.strictly_defined()?);
    let found = items.iter().enumerate().position(|(at, member)| within.contains(&at) && member == item);
    let found = found.map(Value::from).or_else(|| items.iter().chain([item]).find_map(Value::first_unknown));
    found.ok_or_else(|| exception(format!("{} is not in this list", item.shown())))
}

fn sort(mut call: Call, list: &List) -> Result<()> {
    if !call.args.positional.is_empty() {
        return Err(exception("`sort` takes only keyword arguments"));
    }
    let ([], [key, reverse]) = call.bind([], ["key", "reverse"])?;
    let mut keyed = vec![];
    for item in list.read().iter() {
        let key =
            given(&key).map_or_else(|| Ok(item.clone()), |key| call.runtime.call(key, Args::new([item.clone()])))?;
        if key.first_unknown().is_some() {
            return call.guessed(Ok(()));
        }
        keyed.push((key, item.clone()));
    }
    let sorted = collections::sorted(keyed, strict_flag(&reverse)?)?;
    list.write(|items| *items = sorted.into_iter().map(|(_, item)| item).collect());
    Ok(())
}
