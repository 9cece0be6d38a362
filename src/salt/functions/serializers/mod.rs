//! `slsutil.serialize` and `slsutil.deserialize`, with the formats of Salt's serializers.

mod ini;
mod toml;

use super::{is_wholly_unknown, pairs, text, text_or};
use crate::jinja::python::{flag_or, pretty};
use crate::salt::Scope;
use crate::source::{Place, Problem, Result};
use crate::value::{Args, Map, Marks, Text, Value, exception, secret};
use crate::yaml::{self, DumpOptions, Dumper, LoadOptions, Schema, json};

const FORMATS: [&str; 6] = ["json", "yaml", "yamlex", "toml", "configparser", "msgpack"];
/// Those that only older releases ship.
const OLDER_FORMATS: [&str; 3] = ["keyvalue", "python", "plist"];

pub fn serialize(scope: &mut Scope, mut args: Args) -> Result<Value> {
    let asked = args.clone();
    let ([format, value], []) = args.bind_leading("slsutil.serialize", ["serializer", "obj"], [])?;
    if let Some(unknown) = [&format, &value].into_iter().find(|value| is_wholly_unknown(value)) {
        return Ok(unknown.clone());
    }
    args.named.retain(|(name, _)| !name.starts_with("__"));
    let written = match known_format(scope, &format)? {
        "json" => {
            let mut options = json::Options::default();
            args.named.iter().try_for_each(|(name, value)| options.set(name, value))?;
            json::dump(&value, &options)?
        }
        "yaml" | "yamlex" => {
            let mut options = DumpOptions::of(Dumper::Serializer);
            args.named.iter().try_for_each(|(name, value)| options.set(name, value))?;
            yaml::dump(&value, &options)?
        }
        "python" if args.named.is_empty() => {
            Text::of(&pretty::format(&json::load(&json::dump(&value, &json::Options::default())?)?)?)
        }
        "toml" if args.named.is_empty() => toml::write(&value)?,
        "configparser" if args.named.is_empty() => ini::write(&value)?,
        "keyvalue" if !flag_or(&args.take("quoting"), false)? => write_key_values(&value, args)?,
        _ => return Ok(scope.unknown("slsutil.serialize", &asked, scope.site())),
    };
    Ok(written.into())
}

pub fn deserialize(scope: &mut Scope, mut args: Args) -> Result<Value> {
    let asked = args.clone();
    let ([format, input], []) = args.bind_leading("slsutil.deserialize", ["serializer", "stream_or_string"], [])?;
    if let Some(unknown) = [&format, &input].into_iter().find(|value| is_wholly_unknown(value)) {
        return Ok(unknown.clone());
    }
    let format = known_format(scope, &format)?;
    let plain = || text(&input, "stream_or_string");
    let source = || plain().map(|_| Text::of(&input));
    let load =
        |schema| Ok::<_, Box<Problem>>(yaml::load(&source()?, LoadOptions { schema, ..LoadOptions::default() })?.value);
    let untraced = match format {
        "json" => return json::load(&source()?),
        "yaml" if input.marks.contains(Marks::MARKUP) => {
            return Err(exception("PyYAML cannot read the `Markup` that `| yaml`, `| json` and `| safe` give"));
        }
        "yaml" => return load(Schema::Stock),
        "yamlex" => return load(Schema::Yamlex),
        "toml" => return yaml::toml::load(&source()?),
        _ if input.is_unknown() => return Ok(input.first_unknown().unwrap_or(input)),
        "configparser" if args.named.is_empty() => ini::read(plain()?)?,
        "keyvalue" if args.take("quoting").is_none() => read_key_values(plain()?, &args.take("separator"))?,
        _ => return Ok(scope.unknown("slsutil.deserialize", &asked, scope.site())),
    };
    Ok(if input.is_secret() { untraced.all_secret() } else { secret::mark_by_look(&untraced) })
}

fn known_format<'a>(scope: &Scope, format: &'a Value) -> Result<&'a str> {
    let name = text(format, "serializer")?;
    if FORMATS.contains(&name) || OLDER_FORMATS.contains(&name) && scope.minion.release.has_older_serializers() {
        return Ok(name);
    }
    Err(exception(format!("Salt {} has no serializer `{name}`", scope.minion.release)).suggesting(name, FORMATS))
}

/// Adds Python's `str` of a value, with its origin and marks.
fn paste(out: &mut Text, value: &Value) {
    out.push_value(value, Place::NONE, Marks::empty());
}

/// Adds punctuation, which does not share the marks of what it follows.
fn punctuate(out: &mut Text, text: &str) {
    paste(out, &Value::from(text).marked(Marks::LITERAL));
}

fn write_key_values(value: &Value, mut args: Args) -> Result<Text> {
    let (separator, ending) = (args.take("separator"), args.take("line_ending"));
    let pair = |item: &Value| match item.as_sequence().map(|pair| pair.read()).as_deref().map(|pair| &pair[..]) {
        Some([key, value]) => Ok((key.clone(), value.clone())),
        _ => Err(exception(format!("{} is not a key and a value", item.shown()))),
    };
    let entries =
        value.as_sequence().map_or_else(|| pairs(value, "obj"), |list| list.read().iter().map(pair).collect())?;
    let mut out = Text::default();
    for (index, (key, value)) in entries.iter().enumerate() {
        punctuate(&mut out, if index == 0 { "" } else { text_or(&ending, "line_ending", "\n")? });
        paste(&mut out, key);
        punctuate(&mut out, text_or(&separator, "separator", "=")?);
        paste(&mut out, value);
    }
    Ok(out)
}

fn read_key_values(input: &str, separator: &Option<Value>) -> Result<Value> {
    let (separator, entries) = (text_or(separator, "separator", "=")?, Map::default());
    for (index, line) in input.lines().enumerate() {
        let refusal = || exception(format!("line {} of this text has no `{separator}`", index + 1));
        let (key, value) = line.split_once(separator).ok_or_else(refusal)?;
        entries.insert(key, value);
    }
    Ok(entries.into())
}
