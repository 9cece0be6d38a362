//! Salt's `xml` filter: scalars in a mapping become attributes, and lists and mappings become
//! elements.

use crate::base::{Problem, Result, limits};
use crate::jinja::filters::Table;
use crate::jinja::{Runtime, UnknownPolicy};
use crate::value::{Args, Kind, Marks, Value, exception};

pub const FILTERS: Table = &[("xml", xml, UnknownPolicy::All)];

fn xml(_: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    args.bind("xml", [], [])?;
    // A document has one root, and Salt keeps the last.
    let entries = value.as_map().ok_or_else(|| refusal(&value))?.read();
    let (tag, content) = entries
        .iter()
        .rfind(|(_, content)| content.as_list().is_none())
        .ok_or_else(|| refusal(&value))?;
    let mut document = String::from("<?xml version=\"1.0\" ?>\n");
    element(&mut document, tag, content, 0)?;
    Ok(Value::from(document).marked(Marks::MARKUP))
}

fn element(out: &mut String, tag: &Value, content: &Value, depth: usize) -> Result<()> {
    limits::check_text(out.len())?;
    let (name, indent) = (name(tag)?, " ".repeat(depth));
    match &content.kind {
        Kind::List(list) if list.is_list_or_tuple() && !list.is_empty() => {
            let items = list.read_untracked();
            // Salt takes a list that starts with a string for pairs, and asks each item for its
            // second part.
            let is_too_short =
                |item: &&Value| item.as_str().is_none_or(|text| text.chars().nth(1).is_none());
            if let Some(item) =
                items.iter().find(is_too_short).filter(|_| items[0].as_str().is_some())
            {
                return Err(refusal(item));
            }
            if content.as_list().is_some() {
                items.iter().try_for_each(|item| element(out, tag, item, depth))?;
            } else {
                // The items of a tuple are lost.
                out.extend([&indent, "<", name, "/>\n"]);
            }
        }
        Kind::Map(map) => {
            let entries = map.read_untracked();
            let (children, attributes): (Vec<_>, Vec<_>) = entries
                .iter()
                .partition(|(_, value)| value.as_map().is_some() || value.as_list().is_some());
            out.extend([&indent, "<", name]);
            for (key, value) in attributes {
                out.extend([" ", self::name(key)?, "=\"", &escaped(value), "\""]);
            }
            out.push_str(if children.is_empty() { "/>\n" } else { ">\n" });
            if !children.is_empty() {
                children
                    .into_iter()
                    .try_for_each(|(key, value)| element(out, key, value, depth + 1))?;
                out.extend([&indent, "</", name, ">\n"]);
            }
        }
        Kind::Str(text) if text.is_empty() => out.extend([&indent, "<", name, "/>\n"]),
        Kind::Str(_) | Kind::Bool(_) | Kind::Int(_) | Kind::BigInt(_) | Kind::Float(_) => {
            out.extend([&indent, "<", name, ">", &escaped(content), "</", name, ">\n"]);
        }
        _ => return Err(refusal(content)),
    }
    Ok(())
}

fn name(key: &Value) -> Result<&str> {
    let is_name = |name: &&str| {
        name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && name
                .chars()
                .all(|character| character.is_alphanumeric() || "_-.:".contains(character))
    };
    key.as_str()
        .filter(is_name)
        .ok_or_else(|| exception(format!("`{}` cannot be a name in XML", key.name_for_message())))
}

fn escaped(value: &Value) -> String {
    value
        .to_text()
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

fn refusal(value: &Value) -> Box<Problem> {
    exception(format!("`xml` cannot make an element of {}", value.repr_for_message()))
}
