//! What the `stateconf` renderer does to a file's states: IDs that start with a dot belong to the file, a goal state
//! waits for all the others, and the arguments of `stateconf.set` become variables of the template.

use crate::source::{Problem, Result};
use crate::value::{Entries, Map, Mapping, Value, regex};

const FUNCTION: &str = "stateconf.set";
const MODULE: &str = "stateconf";
const ORDERING: [&str; 5] = ["require", "watch", "listen", "onchanges", "onfail"];

/// The settings of the first line: `#!stateconf -G yaml . jinja`.
pub struct Usage<'a> {
    pub template: &'a str,
    pub format: &'a str,
    pub adds_goal: bool,
    pub adds_start: bool,
}

impl<'a> Usage<'a> {
    /// Nothing for `-o`, `-p` and renderers with options, which are left to an installed Salt.
    pub fn parse(arguments: &'a str) -> Option<Self> {
        let words: Vec<_> = arguments.split_whitespace().collect();
        let (flags, renderers) = words.split_at(words.iter().take_while(|word| word.starts_with('-')).count());
        let letters = flags.concat().replace('-', "");
        let (format, template) = match renderers {
            [] => ("yaml", "jinja"),
            [format, ".", template] => (*format, *template),
            _ => return None,
        };
        let usage = Self { template, format, adds_goal: !letters.contains('G'), adds_start: letters.contains('s') };
        letters.chars().all(|letter| "Gs".contains(letter)).then_some(usage)
    }
}

/// How much of a template comes before the line that ends its configuration.
pub fn configuration_length(text: &str) -> Result<Option<usize>> {
    let marker = regex::compile(r"#\s*-+\s*end of state config\s*-+", regex::Flags::empty())?;
    Ok(marker.search(text)?.map(|found| found.range().start))
}

fn failure(message: String, at: &Value) -> Box<Problem> {
    Problem::error("malformed-state", message).at(at.site)
}

fn module_of(function: &Value) -> Value {
    Value::from(function.to_text().split('.').next().unwrap_or_default()).at(function.site)
}

/// Each state's ID, function and list of arguments.
fn declarations(data: &Value) -> Vec<(Value, Value, Value)> {
    let is_state =
        |id: &Value| !matches!(&*id.to_text(), "include" | "exclude" | "extend") && !id.to_text().starts_with("__");
    let states = data.pairs().into_iter().filter(|(id, _)| is_state(id));
    let each = states
        .flat_map(|(id, body)| body.pairs().into_iter().map(move |(function, list)| (id.clone(), function, list)));
    each.filter(|(_, function, _)| !function.to_text().starts_with("__")).collect()
}

/// `.name` in the SLS `a.b` is `a.b::name`, `..c::name` is `a.c::name`, and a name of an SLS is relative to `a`.
fn absolute(name: &Value, sls: &str, is_id: bool) -> Result<Value> {
    let text = name.to_text();
    let rest = text.trim_start_matches('.');
    let is_own = is_id && !text.contains("::");
    let mut parts: Vec<_> = sls.split('.').chain(is_own.then_some("")).collect();
    let kept = parts.len().checked_sub(text.len() - rest.len());
    parts.truncate(kept.ok_or_else(|| failure(format!("`{}` leads above the top of the tree", name.named()), name))?);
    parts.push(rest);
    let full = parts.join(".");
    let full =
        full.rsplit_once('.').filter(|_| is_own).map_or_else(|| full.clone(), |(file, id)| format!("{file}::{id}"));
    Ok(Value { kind: Value::from(full).kind, ..*name })
}

fn is_relative(name: &Value) -> bool {
    name.as_str().is_some_and(|text| text.starts_with('.'))
}

/// Rewrites a private copy of a file's data.
pub fn rewrite(data: &Value, sls: &str, env: &str, usage: &Usage) -> Result<()> {
    let Some(states) = data.as_map() else { return Ok(()) };
    for (id, body) in states.pairs().into_iter().filter(|(_, body)| body.as_str().is_some()) {
        states.insert(id, Value::map([(&body, Value::list(Vec::<Value>::new()))]).at(body.site));
    }
    if let Some(includes) = data.get("include").filter(|includes| includes.as_list().is_some()) {
        let resolve = |item: Value| {
            let (env, name) = item.pairs().pop().unwrap_or_else(|| (env.into(), item.clone()));
            Ok(if is_relative(&name) { Value::map([(env, absolute(&name, sls, false)?)]).at(item.site) } else { item })
        };
        states.insert(
            "include",
            Value::list(includes.items().into_iter().map(resolve).collect::<Result<Vec<_>>>()?).at(includes.site),
        );
    }
    for excluded in data.get("exclude").unwrap_or_default().items() {
        if let (Some(map), Some(name)) = (excluded.as_map(), excluded.get("sls").filter(is_relative)) {
            map.insert("sls", absolute(&name, sls, false)?);
        }
    }
    let references = || {
        declarations(data).into_iter().map(|(id, function, _)| Value::map([(module_of(&function), &id)]).at(id.site))
    };
    let add = |id: &str, requisite: &str, targets: Vec<Value>| {
        let (id, arguments) =
            (Value::from(id).at(data.site), Value::list([Value::map([(requisite, Value::list(targets))])]));
        if let Some(taken) = states.key(&id) {
            return Err(failure(format!("stateconf needs the ID `{}` for a state of its own", id.named()), &taken));
        }
        states.insert(
            id,
            Map::new(Mapping::Plain, Entries::from_iter([(Value::from(FUNCTION).at(data.site), arguments)])),
        );
        Ok(())
    };
    if usage.adds_start && data.is_true() {
        add(".start", "require_in", references().take(1).collect())?;
    }
    if usage.adds_goal {
        add(".goal", "require", references().collect())?;
    }
    data.get("extend").into_iter().chain([data.clone()]).try_for_each(|states| rename(&states, sls))
}

fn rename(data: &Value, sls: &str) -> Result<()> {
    let is_requisite = |key: &Value| {
        let text = key.to_text();
        ORDERING.iter().chain(&["use"]).any(|kind| *kind == text.strip_suffix("_in").unwrap_or(&text))
    };
    for (id, function, list) in declarations(data) {
        let arguments: Vec<_> =
            list.items().iter().filter_map(|argument| argument.pairs().into_iter().next()).collect();
        for reference in arguments.iter().filter(|(key, _)| is_requisite(key)).flat_map(|(_, targets)| targets.items())
        {
            if let (Some(map), Some((module, target))) =
                (reference.as_map(), reference.pairs().first().filter(|(_, target)| is_relative(target)))
            {
                map.insert(module, absolute(target, sls, true)?);
            }
        }
        let has_name = arguments.iter().any(|(key, _)| key.as_str() == Some("name"));
        if let Some(list) =
            list.as_list().filter(|_| is_relative(&id) && !has_name && module_of(&function).as_str() != Some(MODULE))
        {
            let name = Value { kind: Value::from(&id.to_text()[1..]).kind, ..id };
            list.write(|list| list.insert(0, Value::map([(Value::from("name").at(id.site), name)])));
        }
    }
    let Some(states) = data.as_map() else { return Ok(()) };
    for (id, body) in states.pairs().into_iter().filter(|(id, _)| is_relative(id)) {
        let full = absolute(&id, sls, true)?;
        if states.key(&full).is_some() {
            return Err(failure(
                format!("`{}` would be renamed to `{}`, which is taken", id.named(), full.named()),
                &id,
            ));
        }
        states.remove(&id);
        states.insert(full, body);
    }
    Ok(())
}

/// The settings of every file so far, and what `extend` said of them. Salt keeps both for the whole run.
pub struct Memory {
    pub settings: Map,
    pub extensions: Map,
}

impl Memory {
    pub fn learn(&self, data: &Value) {
        let extended = declarations(&data.get("extend").unwrap_or_default()).into_iter().map(|found| (found, true));
        for ((id, function, list), is_extension) in
            extended.chain(declarations(data).into_iter().map(|found| (found, false)))
        {
            if !matches!(function.as_str(), Some(MODULE | FUNCTION)) {
                continue;
            }
            let store = if is_extension { &self.extensions } else { &self.settings };
            let own = list.items().into_iter().filter_map(|argument| argument.pairs().into_iter().next());
            let overrides = self.extensions.get(&id).filter(|_| !is_extension).unwrap_or_default();
            store.insert(
                &id,
                Value::map(store.get(&id).unwrap_or_default().pairs().into_iter().chain(own).chain(overrides.pairs())),
            );
        }
    }

    /// The template's variables: this file's settings go by their short names.
    pub fn variables(&self, sls: &str) -> impl Iterator<Item = (Value, Value)> {
        let prefix = format!("{sls}::");
        self.settings.pairs().into_iter().map(move |(id, settings)| {
            (id.to_text().strip_prefix(&prefix).map_or_else(|| id.clone(), Value::from), settings)
        })
    }
}
