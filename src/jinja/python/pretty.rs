//! Python's `pprint`: a `repr` with sorted keys, broken over lines.

use super::{collections, compose, strings};
use crate::source::{Result, limits};
use crate::value::{Kind, Map, Mapping, Marks, Sequence, Value};

const WIDTH: usize = 80;

/// `pprint.pformat`, as a string with the marks of all that is in the value.
pub fn format(value: &Value) -> Result<Value> {
    let mut text = String::new();
    write(&mut text, value, 0, 0, true)?;
    Ok(compose::rewritten(value, text))
}

/// Keys that have no order among them are grouped by the name of their type.
fn in_order(keyed: Vec<(Value, Value)>) -> Vec<(Value, Value)> {
    let group = |key: &Value| Value::from(if key.as_float().is_some() { "int" } else { key.type_name() });
    let grouped = keyed.iter().map(|(key, value)| (Value::tuple([&group(key), key]), Value::tuple([key, value])));
    let Ok(sorted) = collections::sorted(grouped.collect(), false) else { return keyed };
    let pairs = sorted.iter().filter_map(|(_, pair)| pair.as_sequence());
    pairs.filter_map(|pair| pair.get(0).zip(pair.get(1))).collect()
}

fn entries(map: &Map) -> Vec<(Value, Value)> {
    in_order(map.pairs())
}

/// The value as it prints on one line. Python sorts nothing inside an `OrderedDict` or a set there.
fn with_sorted_keys(value: &Value) -> Value {
    match &value.kind {
        _ if value.is_masked_pillar() => value.clone(),
        Kind::Map(map) if map.flavour() == Mapping::Plain => {
            Value::map(entries(map).into_iter().map(|(key, value)| (key, with_sorted_keys(&value))))
        }
        Kind::List(list) if list.is_list_or_tuple() => {
            Value::sequence(list.flavour(), list.read().iter().map(with_sorted_keys))
        }
        _ => value.clone(),
    }
}

/// `indent` columns are taken on the left, and `reserved` on the right by closing brackets.
fn write(out: &mut String, value: &Value, indent: usize, reserved: usize, is_top: bool) -> Result<()> {
    let flat = with_sorted_keys(value).repr();
    limits::check_text(out.len() + flat.len())?;
    let unnamed = |items: &[Value]| items.iter().map(|item| (String::new(), item.clone())).collect();
    let (open, close, items): (_, _, Vec<_>) = match &value.kind {
        _ if flat.chars().count() + indent + reserved <= WIDTH || value.is_masked_pillar() => {
            (flat.as_str(), "", vec![])
        }
        Kind::Str(text) if !value.marks.contains(Marks::MARKUP) && !text.is_empty() => {
            let margin = usize::from(is_top);
            let pieces = string_pieces(text, WIDTH.saturating_sub(indent + margin), reserved + margin);
            let (open, close) = if is_top && pieces.len() > 1 { ("(", ")") } else { ("", "") };
            out.extend([open, &pieces.join(&format!("\n{}", " ".repeat(indent + margin))), close]);
            return Ok(());
        }
        Kind::Map(map) if map.flavour() == Mapping::Plain => {
            ("{", "}", entries(map).into_iter().map(|(key, value)| (key.repr() + ": ", value)).collect())
        }
        Kind::Map(map) if !map.is_empty() => ("OrderedDict(", ")", unnamed(&[Value::list(collections::pairs(value)?)])),
        Kind::List(list) => match list.flavour() {
            Sequence::List => ("[", "]", unnamed(&list.read())),
            Sequence::Tuple => ("(", if list.len() == 1 { ",)" } else { ")" }, unnamed(&list.read())),
            Sequence::Set if !list.is_empty() => {
                let sorted = in_order(list.read().iter().map(|item| (item.clone(), item.clone())).collect());
                ("{", "}", sorted.into_iter().map(|(item, _)| (String::new(), item)).collect())
            }
            _ => (flat.as_str(), "", vec![]),
        },
        _ => (flat.as_str(), "", vec![]),
    };
    out.push_str(open);
    for (index, (label, item)) in items.iter().enumerate() {
        if index > 0 {
            out.extend([",\n", &" ".repeat(indent + open.len())]);
        }
        out.push_str(label);
        let reserved = if index + 1 == items.len() { reserved + close.len() } else { 1 };
        write(out, item, indent + open.len() + label.chars().count(), reserved, false)?;
    }
    out.push_str(close);
    Ok(())
}

/// Quoted pieces of a string, cut after each line and, where a line is too long, after spaces.
fn string_pieces(text: &str, room: usize, reserved: usize) -> Vec<String> {
    let quoted = |piece: &str| Value::from(piece).repr();
    let mut pieces = vec![];
    for (line, line_end) in strings::lines(text) {
        let fits = |start: usize, end: usize| {
            quoted(&text[start..end]).chars().count() + if end == text.len() { reserved } else { 0 } <= room
        };
        let word_starts = text[line.start..line_end].char_indices().map(|(at, character)| (line.start + at, character));
        let word_starts = word_starts.filter(|(at, next)| {
            *at > line.start && !strings::is_space(*next) && text[..*at].ends_with(strings::is_space)
        });
        let (mut start, mut end) = (line.start, line.start);
        for next in word_starts.map(|(at, _)| at).chain([line_end]) {
            if end > start && !fits(start, next) {
                pieces.push(quoted(&text[start..end]));
                start = end;
            }
            end = next;
        }
        pieces.push(quoted(&text[start..end]));
    }
    pieces
}
