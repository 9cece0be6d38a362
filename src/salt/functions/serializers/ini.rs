//! INI files as Python's `configparser` reads and writes them with its default settings.

use indexmap::IndexMap;

use super::{paste, punctuate};
use crate::salt::functions::pairs;
use crate::source::{Result, limits};
use crate::value::{Text, Value, exception};

const DEFAULT: &str = "DEFAULT";
/// How many `%(name)s` may lead to one another.
const MOST_REFERENCES: usize = 10;

type Section = IndexMap<String, String>;

pub fn write(value: &Value) -> Result<Text> {
    let mut sections = pairs(value, "obj")?;
    sections.retain(|(name, options)| name.as_str() != Some(DEFAULT) || options.is_true());
    sections.sort_by_key(|(name, _)| name.as_str() != Some(DEFAULT));
    let mut out = Text::default();
    for (name, options) in sections {
        paste(&mut out, &Value::from(format!("[{}]\n", name.to_text())).derived_from(&name));
        let lowered =
            |(key, value): (Value, Value)| (Value::from(key.to_text().to_lowercase()).derived_from(&key), value);
        for (key, value) in pairs(&Value::map(pairs(&options, &name.named())?.into_iter().map(lowered)), "")? {
            let written = value.to_text();
            if value.is_none() || written.replace("%%", "").split('%').skip(1).any(|rest| reference(rest).is_none()) {
                return Err(exception(format!(
                    "`{}` is null or has a lone `%`, which configparser refuses",
                    key.named()
                )));
            }
            paste(&mut out, &key);
            punctuate(&mut out, " = ");
            paste(
                &mut out,
                &Value { kind: Value::from(written.replace('\n', "\n\t")).kind, marks: value.deep_marks(), ..value },
            );
            punctuate(&mut out, "\n");
        }
        punctuate(&mut out, "\n");
    }
    Ok(out)
}

pub fn read(text: &str) -> Result<Value> {
    let mut sections: IndexMap<&str, Section> = IndexMap::new();
    let (mut current, mut option_indent) = (None, None);
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim_start().starts_with(['#', ';'])) {
        let refusal = |reason: &str| exception(format!("line {} of this INI text {reason}", index + 1));
        let (content, indent) = (line.trim(), line.len() - line.trim_start().len());
        let section = current.and_then(|name| sections.get_mut(name));
        if content.is_empty() || option_indent.is_some_and(|option| indent > option) {
            if let Some((_, value)) = section.and_then(Section::last_mut) {
                value.extend(["\n", content]);
            }
        } else if let Some((name, _)) = content.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
            if name != DEFAULT && sections.contains_key(name) {
                return Err(refusal("repeats a section"));
            }
            sections.entry(name).or_default();
            (current, option_indent) = (Some(name), None);
        } else {
            let (key, value) = content.split_once(['=', ':']).ok_or_else(|| refusal("has no `=`"))?;
            let section = section.ok_or_else(|| refusal("comes before any section"))?;
            if section.insert(key.trim_end().to_lowercase(), value.trim_start().into()).is_some() {
                return Err(refusal("repeats an option"));
            }
            option_indent = Some(indent);
        }
    }
    let defaults = sections.shift_remove(DEFAULT).unwrap_or_default();
    let resolved = sections.into_iter().map(|(name, own)| {
        let all: Section = defaults.clone().into_iter().chain(own).collect();
        let options = all.iter().map(|(key, value)| Ok((key.as_str(), expanded(value, &all, 0)?)));
        Ok((name, Value::map(options.collect::<Result<Vec<_>>>()?)))
    });
    Ok(Value::map(resolved.collect::<Result<Vec<_>>>()?))
}

/// The name in `(name)s`, and what follows it.
fn reference(after_percent: &str) -> Option<(&str, &str)> {
    let (name, rest) = after_percent.strip_prefix('(')?.split_once(')')?;
    Some((name, rest.strip_prefix('s')?))
}

fn expanded(value: &str, section: &Section, depth: usize) -> Result<String> {
    let (mut out, mut rest) = (String::new(), value.trim_end());
    while let Some((before, after)) = rest.split_once('%') {
        out += before;
        if let Some(after) = after.strip_prefix('%') {
            out.push('%');
            rest = after;
            continue;
        }
        let target = reference(after).and_then(|(name, after)| Some((section.get(&name.to_lowercase())?, after)));
        let refusal = || exception("a `%` in this INI text is neither `%%` nor the `%(name)s` of another option");
        let (named, after) = target.filter(|_| depth < MOST_REFERENCES).ok_or_else(refusal)?;
        out += &expanded(named, section, depth + 1)?;
        limits::check_text(out.len())?;
        rest = after;
    }
    Ok(out + rest)
}
