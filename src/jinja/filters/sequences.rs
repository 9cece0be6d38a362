//! Jinja's filters for lists and mappings, and `default`.

use std::borrow::Cow;

use super::Table;
use crate::base::{Result, limits};
use crate::formats::yaml::yamlex;
use crate::jinja::operators::Arithmetic;
use crate::jinja::python::collections::{as_generator, depth_checked, generator};
use crate::jinja::python::{
    collections, concat, flag_or, given, numbers, size, strict_flag, string, wrong_type,
};
use crate::jinja::{Runtime, UnknownPolicy, methods, operators};
use crate::value::{Args, Kind, Marks, Sequence, Value, exception, secret};

pub const FILTERS: Table = &[
    ("default", default, UnknownPolicy::Nothing),
    ("d", default, UnknownPolicy::Nothing),
    ("attr", attr, UnknownPolicy::Shape),
    ("batch", batch, UnknownPolicy::Shape),
    ("count", length, UnknownPolicy::Shape),
    ("length", length, UnknownPolicy::Shape),
    ("dictsort", dictsort, UnknownPolicy::Shape),
    ("first", first, UnknownPolicy::Shape),
    ("groupby", groupby, UnknownPolicy::Shape),
    ("items", items, UnknownPolicy::Nothing),
    ("join", join, UnknownPolicy::Shape),
    ("last", last, UnknownPolicy::Shape),
    ("list", list, UnknownPolicy::Shape),
    ("map", map, UnknownPolicy::Shape),
    ("random", random, UnknownPolicy::Shape),
    (
        "reject",
        |runtime, value, args| select(runtime, &value, args, false, false),
        UnknownPolicy::Shape,
    ),
    (
        "rejectattr",
        |runtime, value, args| select(runtime, &value, args, true, false),
        UnknownPolicy::Shape,
    ),
    (
        "select",
        |runtime, value, args| select(runtime, &value, args, false, true),
        UnknownPolicy::Shape,
    ),
    (
        "selectattr",
        |runtime, value, args| select(runtime, &value, args, true, true),
        UnknownPolicy::Shape,
    ),
    ("reverse", reverse, UnknownPolicy::Shape),
    ("slice", slice, UnknownPolicy::Shape),
    ("sort", sort, UnknownPolicy::Shape),
    ("sum", sum, UnknownPolicy::Shape),
];

/// The way to an attribute of each item, such as `address.0.city`.
#[derive(Default)]
struct Path {
    steps: Vec<Value>,
    default: Option<Value>,
    ignores_case: bool,
}

impl Path {
    fn new(attribute: Option<&Value>) -> Self {
        let step = |name: &str| match name.parse::<i64>() {
            Ok(index) if !name.starts_with(['+', '-']) => index.into(),
            _ => Value::from(name),
        };
        // A step that finds nothing is quoted where the result is used, long after the filter has
        // returned.
        let secrecy = attribute.map_or(Marks::empty(), |attribute| attribute.marks & Marks::SECRET);
        let steps = match attribute.and_then(Value::as_str) {
            Some(path) => path.split('.').map(|name| step(name).marked(secrecy)).collect(),
            None => attribute.into_iter().cloned().collect(),
        };
        Self { steps, ..Self::default() }
    }

    fn follow(&self, runtime: &mut dyn Runtime, item: &Value) -> Result<Value> {
        let mut found = item.clone();
        for step in &self.steps {
            found = runtime.item(&found, step)?;
            if let Some(default) = self.default.as_ref().filter(|_| found.is_undefined()) {
                found = default.clone();
            }
        }
        Ok(match found.as_str() {
            Some(text) if self.ignores_case => concat::rewritten(&found, text.to_lowercase()),
            _ => found,
        })
    }
}

/// Each item after what it is compared by, for a filter that takes `case_sensitive` and `attribute`.
pub fn keyed(runtime: &mut dyn Runtime, value: &Value, args: Args) -> Result<Vec<(Value, Value)>> {
    let ([], [case_sensitive, attribute]) =
        args.bind("this filter", [], ["case_sensitive", "attribute"])?;
    let path =
        Path { ignores_case: !flag_or(&case_sensitive, false)?, ..Path::new(given(&attribute)) };
    runtime
        .iterate(value)?
        .into_iter()
        .map(|item| Ok((path.follow(runtime, &item)?, item)))
        .collect()
}

/// The unknown in a string that is partly unknown, which has no known characters to count or pick.
fn unknown_text(value: &Value) -> Option<Value> {
    value.as_str().and_then(|_| value.first_unknown())
}

/// The marks that a condition on `value` leaves on whatever it picks.
fn doubt_of(value: &Value) -> Marks {
    let guessed =
        if matches!(value.kind, Kind::Unknown(_)) { Marks::GUESSED } else { Marks::empty() };
    value.marks & Marks::SOFT | guessed
}

fn default(_: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    let ([], [fallback, boolean]) = args.bind("default", [], ["default_value", "boolean"])?;
    let is_missing = value.is_undefined()
        || flag_or(&boolean, false)? && !value.is_unknown() && !value.is_true();
    let fallback = fallback.unwrap_or_else(|| "".into());
    Ok(match &value.kind {
        Kind::Undefined(undefined) => secret::default_for(&undefined.name, fallback),
        _ if is_missing => fallback,
        _ => value,
    })
}

fn attr(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    let ([name], []) = args.bind("attr", ["name"], [])?;
    if value.as_map().is_some() && !methods::has_method(&value, string(&name)?) {
        return Ok(runtime.undefined(&format!(
            "`attr` does not look at keys, so it finds no `{}`",
            name.name_for_message()
        )));
    }
    runtime.attribute(&value, string(&name)?)
}

fn length(_: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    args.bind("length", [], [])?;
    unknown_text(&value).map_or_else(|| Ok(collections::length(&value)?.into()), Ok)
}

fn list(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    args.bind("list", [], [])?;
    unknown_text(&value).map_or_else(|| Ok(Value::list(runtime.iterate(&value)?)), Ok)
}

fn items(_: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    args.bind("items", [], [])?;
    Ok(match value.kind {
        Kind::Unknown(_) => value,
        Kind::Undefined(_) => Value::sequence(Sequence::Generator, Vec::<Value>::new()),
        _ => Value::sequence(Sequence::Generator, collections::pairs(&value)?),
    })
}

fn first(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    args.bind("first", [], [])?;
    let found = match (as_generator(&value), &value.kind) {
        (Some(generator), _) => collections::advance(generator, 1)?.pop(),
        (_, Kind::List(list)) => list.get(0),
        _ if value.is_unknown() => value.first_unknown(),
        _ => runtime.iterate(&value)?.into_iter().next(),
    };
    Ok(found.unwrap_or_else(|| {
        runtime.undefined("there is no first item, since the sequence is empty")
    }))
}

fn is_reversible(value: &Value) -> bool {
    !value
        .as_sequence()
        .is_some_and(|list| matches!(list.flavour(), Sequence::Generator | Sequence::Set))
}

fn last(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    args.bind("last", [], [])?;
    if !is_reversible(&value) {
        return Err(exception(format!("a {} has no last item", value.type_name()))
            .with_help("put `| list` before this"));
    }
    let found =
        if value.is_unknown() { value.first_unknown() } else { runtime.iterate(&value)?.pop() };
    Ok(found
        .unwrap_or_else(|| runtime.undefined("there is no last item, since the sequence is empty")))
}

fn reverse(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    args.bind("reverse", [], [])?;
    if value.as_str().is_some() {
        return operators::slice(&value, [None, None, Some((-1).into())]);
    }
    let flavour = if is_reversible(&value) { Sequence::Generator } else { Sequence::List };
    Ok(Value::sequence(flavour, runtime.iterate(&value)?.into_iter().rev()))
}

fn random(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    args.bind("random", [], [])?;
    match collections::length(&value)? {
        0 => Ok(runtime.undefined("there is no random item, since the sequence is empty")),
        1 => runtime.item(&value, &0.into()),
        _ => runtime.ask_host("random", value, Args::default()),
    }
}

fn join(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    let ([], [separator, attribute]) = args.bind("join", [], ["d", "attribute"])?;
    if let Some(unknown) = unknown_text(&value) {
        return Ok(unknown);
    }
    let path = Path::new(given(&attribute));
    let mut parts = runtime.iterate(&value)?;
    for part in &mut parts {
        *part = path.follow(runtime, part)?;
        if let Cow::Owned(printed) = yamlex::printed(part)? {
            *part = printed;
        }
    }
    concat::joined_by(&concat::stringified(&separator.unwrap_or_else(|| "".into()))?, &parts)
}

fn sum(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    let ([], [attribute, start]) = args.bind("sum", [], ["attribute", "start"])?;
    let (path, start) = (Path::new(given(&attribute)), start.unwrap_or_else(|| 0.into()));
    if matches!(start.kind, Kind::Str(_) | Kind::Bytes(_)) {
        return Err(exception("`sum` cannot add up strings").with_help("use `join`"));
    }
    let items = runtime.iterate(&value)?;
    items.iter().try_fold(start, |total, item| {
        operators::arithmetic(Arithmetic::Add, &total, &path.follow(runtime, item)?)
    })
}

/// Calls `visit` on each item, as a generator that draws on `value` would: a failure waits until it
/// is reached.
fn lazily(
    runtime: &mut dyn Runtime,
    value: &Value,
    mut visit: impl FnMut(&mut dyn Runtime, Value) -> Result<Option<Value>>,
) -> Result<Value> {
    generator(|results| {
        let failure = collections::take_failure(value);
        for item in runtime.iterate(value)? {
            results.extend(visit(runtime, item)?);
        }
        failure.map_or(Ok(()), Err)
    })
}

fn take_name(args: &mut Args) -> Option<Value> {
    (!args.positional.is_empty()).then(|| args.positional.remove(0))
}

fn map(runtime: &mut dyn Runtime, value: Value, mut args: Args) -> Result<Value> {
    if !value.is_true() {
        return generator(|_| Ok(()));
    }
    if let Some(name) = take_name(&mut args) {
        return lazily(runtime, &value, |runtime, item| {
            runtime.filter(string(&name)?, item, args.clone()).map(Some)
        });
    }
    let ([attribute], [default]) = args.bind("map", ["attribute"], ["default"])?;
    let path = Path { default: given(&default).cloned(), ..Path::new(given(&Some(attribute))) };
    lazily(runtime, &value, |runtime, item| path.follow(runtime, &item).map(Some))
}

/// `select` and its kin. It keeps each item for which the answer of the test is `keeps`.
fn select(
    runtime: &mut dyn Runtime,
    value: &Value,
    mut args: Args,
    by_attribute: bool,
    keeps: bool,
) -> Result<Value> {
    if !value.is_true() {
        return generator(|_| Ok(()));
    }
    let attribute = by_attribute.then(|| {
        take_name(&mut args).ok_or_else(|| exception("this needs the name of an attribute"))
    });
    let (path, test) = (Path::new(given(&attribute.transpose()?)), take_name(&mut args));
    let mut doubt = Marks::empty();
    let selected = lazily(runtime, value, |runtime, item| {
        let tested = path.follow(runtime, &item)?;
        doubt |= doubt_of(&tested);
        let holds = match &test {
            Some(test) => runtime.test(string(test)?, &tested, args.clone())?,
            None => tested.strictly_defined()?.is_true(),
        };
        Ok((holds == keeps).then_some(item))
    })?;
    Ok(selected.marked(doubt))
}

/// The items in the order of their keys, each after its key; or the unknown that the order depends
/// on.
fn in_order(
    keyed: Vec<(Value, Value)>,
    reverse: bool,
) -> Result<Result<Vec<(Value, Value)>, Value>> {
    match keyed.iter().find_map(|(key, _)| key.first_unknown()).filter(|_| keyed.len() > 1) {
        Some(unknown) => Ok(Err(unknown)),
        None => collections::sorted(keyed, reverse).map(Ok),
    }
}

fn sorted_list(keyed: Vec<(Value, Value)>, reverse: &Option<Value>) -> Result<Value> {
    let sorted = in_order(keyed, strict_flag(reverse)?)?;
    Ok(sorted.map_or_else(
        |unknown| unknown,
        |sorted| Value::list(sorted.into_iter().map(|(_, item)| item)),
    ))
}

fn sort(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    let ([], [reverse, case_sensitive, attribute]) =
        args.bind("sort", [], ["reverse", "case_sensitive", "attribute"])?;
    let ignores_case = !flag_or(&case_sensitive, false)?;
    let path = |attribute: Option<&Value>| Path { ignores_case, ..Path::new(attribute) };
    let paths = match attribute.as_ref().and_then(Value::as_str) {
        Some(names) => names.split(',').map(|name| path(Some(&name.into()))).collect(),
        None => vec![path(given(&attribute))],
    };
    let mut keyed = vec![];
    for item in runtime.iterate(&value)? {
        // As lists, keys that are equal need not have an order.
        let key: Vec<_> =
            paths.iter().map(|path| path.follow(runtime, &item)).collect::<Result<_>>()?;
        keyed.push((Value::list(key), item));
    }
    if keyed.len() > 1 {
        let mut parts = keyed.iter().filter_map(|(key, _)| key.as_sequence()?.get(0));
        parts.try_for_each(|part| part.strictly_defined().map(drop))?;
    }
    sorted_list(keyed, &reverse)
}

fn dictsort(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    let ([], [case_sensitive, by, reverse]) =
        args.bind("dictsort", [], ["case_sensitive", "by", "reverse"])?;
    let by = ["key", "value"]
        .iter()
        .position(|name| by.as_ref().is_none_or(|by| by.as_str() == Some(name)));
    let by = by.ok_or_else(|| exception("`dictsort` sorts by either 'key' or 'value'"))?;
    let path =
        Path { ignores_case: !flag_or(&case_sensitive, false)?, ..Path::new(Some(&by.into())) };
    let keyed = collections::pairs(&value)?
        .into_iter()
        .map(|pair| Ok((path.follow(runtime, &pair)?, pair)));
    sorted_list(keyed.collect::<Result<_>>()?, &reverse)
}

fn groupby(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    let ([attribute], [default, case_sensitive]) =
        args.bind("groupby", ["attribute"], ["default", "case_sensitive"])?;
    let (default, ignores_case) = (given(&default).cloned(), !flag_or(&case_sensitive, false)?);
    let mut path = Path { default, ignores_case, ..Path::new(given(&Some(attribute))) };
    let keyed =
        runtime.iterate(&value)?.into_iter().map(|item| Ok((path.follow(runtime, &item)?, item)));
    let sorted = match in_order(keyed.collect::<Result<_>>()?, false)? {
        Ok(sorted) => sorted,
        Err(unknown) => return Ok(unknown),
    };
    path.ignores_case = false;
    let groups = sorted.chunk_by(|(a, _), (b, _)| a == b).map(|group| {
        let members = Value::list(group.iter().map(|(_, item)| item));
        Ok(Value::tuple([path.follow(runtime, &group[0].1)?, members]).marked(Marks::SUBCLASS))
    });
    depth_checked(Value::list(groups.collect::<Result<Vec<_>>>()?))
}

fn batch(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    let ([count], [fill]) = args.bind("batch", ["linecount"], ["fill_with"])?;
    let items = runtime.iterate(&value)?;
    if given(&fill).is_some() && !items.is_empty() {
        numbers::real(&count)?;
    }
    let count =
        count.as_float().filter(|count| count.fract() == 0.0).map_or(-1, |count| count as i64);
    let full = usize::try_from(count).unwrap_or(0);
    // Jinja ends a batch when its length equals the count, which may happen only at the very start,
    // or never.
    let mut batches = if count == 0 && !items.is_empty() { vec![vec![]] } else { vec![] };
    batches.extend(items.chunks(if full == 0 { usize::MAX } else { full }).map(<[Value]>::to_vec));
    if let Some((last, fill)) = batches.last_mut().zip(given(&fill)) {
        limits::check_items(full)?;
        last.resize(full.max(last.len()), fill.clone());
    }
    depth_checked(Value::sequence(Sequence::Generator, batches.into_iter().map(Value::list)))
}

fn slice(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    let ([count], [fill]) = args.bind("slice", ["slices"], ["fill_with"])?;
    if !count.is_true() {
        return Err(wrong_type("a number of slices other than zero", &count));
    }
    let (mut items, count) = (runtime.iterate(&value)?.into_iter(), size(&count)?);
    limits::check_items(count)?;
    let total = items.len();
    let slices = (0..count).map(|index| {
        let is_long = index < total % count;
        let fill = given(&fill).filter(|_| !is_long).cloned();
        Value::list(items.by_ref().take(total / count + usize::from(is_long)).chain(fill))
    });
    depth_checked(Value::sequence(Sequence::Generator, slices))
}
