//! `pillar.*`.

use super::{Needs, Table, delimiter, filter_by, given, is_wholly_unknown, look_up, pairs};
use crate::jinja::python::flag_or;
use crate::salt::{Scope, Side};
use crate::source::{Place, Problem, Result};
use crate::value::{Args, Kind, Map, Marks, Value, data, exception, secret};

pub const FUNCTIONS: Table = &[
    ("get", get, Needs::Some),
    ("fetch", get, Needs::Some),
    ("item", item, Needs::Some),
    ("items", items, Needs::Some),
    ("data", items, Needs::Some),
    ("ls", ls, Needs::All),
    ("keys", keys, Needs::All),
    ("raw", raw, Needs::Some),
    ("filter_by", by_pillar, Needs::Some),
];

/// What Salt puts in place of a value that it masks.
const ASTERISKS: &str = "**********";

/// A look-up that found nothing and took its default. The read log has only the path up to the first missing key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Miss {
    pub path: Vec<Value>,
    pub site: Place,
}

/// Pillar as functions see it.
pub fn visible(scope: &Scope) -> Value {
    let is_hidden = scope.side == Side::Master && !scope.minion.release.functions_see_pillar_in_progress();
    if is_hidden { Map::default().into() } else { scope.pillar.clone() }
}

fn get(scope: &mut Scope, mut args: Args) -> Result<Value> {
    let unmask = take_unmask(scope, &mut args);
    let optional = ["default", "merge", "merge_nested_lists", "delimiter", "pillarenv", "saltenv"];
    let ([key], [default, merge, merge_lists, separator, pillarenv, saltenv]) =
        args.bind("pillar.get", ["key"], optional)?;
    // Salt compares the default with a marker, so an undefined one fails even where it is not needed.
    default.as_ref().map(Value::strictly_defined).transpose()?;
    let (pillar, separator) = (of_environment(scope, pillarenv, saltenv), delimiter(&separator)?);
    let found = find(scope, &pillar, &key, separator)?;
    let default = match default {
        Some(default) => secret::default_for(&key, default),
        None if found.is_none() && scope.engine.options.flag(scope.side, "pillar_raise_on_missing", false) => {
            return Err(missing(scope, &key).with_help("`pillar_raise_on_missing` is set, so give it a default"));
        }
        None => "".into(),
    };
    let merged = if flag_or(&merge, false)? {
        let by_option = scope.engine.options.flag(scope.side, "pillar_merge_lists", false);
        merged(&default, found.as_ref(), flag_or(&given(merge_lists), by_option)?)?
    } else {
        None
    };
    let doubt = if found.is_none() { pillar.all_own_marks() & Marks::GUESSED } else { Marks::empty() };
    Ok(hand_out(merged.or(found).unwrap_or(default), unmask).marked(doubt))
}

/// What was found on top of a copy of the default, if both are mappings or both are lists.
fn merged(default: &Value, found: Option<&Value>, merge_lists: bool) -> Result<Option<Value>> {
    Ok(match found {
        None => default.is_container().then(|| default.deep_copy()),
        Some(found) if default.as_map().is_some() && (found.as_map().is_some() || is_wholly_unknown(found)) => {
            Some(data::merge(default, found, "recurse", merge_lists)?)
        }
        Some(found) => data::joined(default, found),
    })
}

fn item(scope: &mut Scope, mut args: Args) -> Result<Value> {
    let unmask = take_unmask(scope, &mut args);
    let default = args.take("default").filter(|default| !default.is_none() || !scope.minion.release.masks_pillar());
    let (default, separator) = (default.unwrap_or_else(|| "".into()), given(args.take("delimiter")));
    let pillar = of_environment(scope, args.take("pillarenv"), args.take("saltenv"));
    let found = Map::default();
    for key in &args.positional {
        let value = find(scope, &pillar, key.hashable()?, delimiter(&separator)?)?;
        found.insert(key, value.unwrap_or_else(|| default.clone()));
    }
    Ok(hand_out(found.into(), unmask))
}

/// It compiles pillar afresh, which on the minion gives what it has, and on the master would never end.
fn items(scope: &mut Scope, mut args: Args) -> Result<Value> {
    if !args.positional.is_empty() {
        return item(scope, args);
    }
    if scope.side == Side::Master || args.named.iter().any(|(name, value)| name == "pillar" && value.is_true()) {
        return Ok(scope.unknown("pillar.items", &args, scope.site()));
    }
    let unmask = take_unmask(scope, &mut args);
    let pillar = of_environment(scope, args.take("pillarenv"), args.take("saltenv"));
    Ok(hand_out(pillar.detached(), unmask))
}

fn ls(scope: &mut Scope, args: Args) -> Result<Value> {
    let items = items(scope, args)?;
    Ok(items.as_map().map_or_else(|| items.clone(), |map| Value::list(map.inspect().keys())))
}

fn keys(scope: &mut Scope, mut args: Args) -> Result<Value> {
    take_unmask(scope, &mut args);
    let ([key], [separator]) = args.bind("pillar.keys", ["key"], ["delimiter"])?;
    let found = look_up(&visible(scope), &key, delimiter(&separator)?)?.ok_or_else(|| missing(scope, &key))?;
    match &found.kind {
        Kind::Unknown(_) => Ok(found),
        Kind::Map(map) => Ok(Value::list(map.inspect().keys()).derived_from(&found)),
        _ => Err(exception(format!("the pillar key `{}` holds {}, not a mapping", key.named(), found.described()))),
    }
}

fn raw(scope: &mut Scope, mut args: Args) -> Result<Value> {
    let unmask = take_unmask(scope, &mut args);
    let ([], [key]) = args.bind("pillar.raw", [], ["key"])?;
    let pillar = visible(scope);
    let found = match key {
        Some(key) if key.is_unknown() => return Ok(key.first_unknown().unwrap_or(key)),
        Some(key) if key.hashable()?.is_true() => {
            pillar.as_map().and_then(|map| map.get(&key)).unwrap_or_else(|| Map::default().into())
        }
        _ => Value::map(pairs(&pillar, "pillar")?),
    };
    Ok(hand_out(found, unmask))
}

fn by_pillar(scope: &mut Scope, args: Args) -> Result<Value> {
    let ([table, key], rest) =
        args.bind("pillar.filter_by", ["lookup_dict", "pillar"], ["merge", "default", "base"])?;
    let found = find(scope, &visible(scope), &key, ":")?;
    filter_by::choose(scope, &table, found, rest)
}

fn find(scope: &mut Scope, pillar: &Value, key: &Value, delimiter: &str) -> Result<Option<Value>> {
    let found = look_up(pillar, key, delimiter)?;
    if found.is_none() {
        let path = match (key.as_str(), key.as_sequence()) {
            (Some(path), _) => {
                path.split(delimiter).map(|step| Value::from(step).marked(key.marks & Marks::CONTAGIOUS)).collect()
            }
            (_, Some(steps)) => steps.inspect().to_vec(),
            _ => vec![key.clone()],
        };
        let miss = Miss { path, site: scope.site() };
        // A loop asks the same thing again and again; looking further back would make long ones quadratic.
        if !scope.record.misses.iter().rev().take(8).any(|known| *known == miss) {
            scope.record.misses.push(miss);
        }
    }
    Ok(found)
}

fn missing(scope: &Scope, key: &Value) -> Box<Problem> {
    let problem = Problem::error("missing-pillar", format!("there is no pillar key `{}`", key.named()));
    problem.missing(key.named()).doubted(scope.pillar.all_own_marks().in_doubt())
}

/// The pillar of the environment that a call names. Only the one that is being compiled with is known.
fn of_environment(scope: &mut Scope, pillarenv: Option<Value>, saltenv: Option<Value>) -> Value {
    let (options, pillarenv, saltenv) = (&scope.engine.options, given(pillarenv), given(saltenv));
    if pillarenv.is_none() && saltenv.is_none() {
        return visible(scope);
    }
    let asked = pillarenv.or(saltenv.filter(|_| options.flag(scope.side, "pillarenv_from_saltenv", false)));
    let is_current = |asked: &Value| match options.pillarenv() {
        Some(current) => asked.as_str() == Some(&current),
        None => options.pillar_roots.environments.keys().map(|env| Some(env.as_str())).eq([asked.as_str()]),
    };
    if scope.side == Side::Minion && asked.as_ref().is_none_or(is_current) {
        return scope.pillar.detached();
    }
    let args = Args { named: asked.into_iter().map(|env| ("pillarenv".into(), env)).collect(), ..Args::default() };
    scope.unknown("pillar.items", &args, scope.site())
}

/// Leaves the argument where the release has none of that name, so that it is refused.
fn take_unmask(scope: &Scope, args: &mut Args) -> bool {
    !scope.minion.release.masks_pillar() || given(args.take("unmask")).is_none_or(|unmask| unmask.is_true())
}

/// A release that masks pillar hands out copies of it, but not of a plain mapping that holds parts of it.
fn hand_out(value: Value, unmask: bool) -> Value {
    match unmask {
        false => masked(&value),
        true if value.is_masked_pillar() => value.detached(),
        true => value,
    }
}

fn masked(value: &Value) -> Value {
    match (value.as_map(), value.as_list()) {
        (Some(map), _) => Value::map(map.read().iter().map(|(key, value)| (key, masked(value)))),
        (_, Some(list)) => Value::list(list.read().iter().map(masked)),
        _ if value.is_true() && !value.is_container() => ASTERISKS.into(),
        _ => value.clone(),
    }
}
