//! Writes JSON byte for byte as Python's `json.dumps` does, with a run for every node.

use std::borrow::Cow;

use crate::source::{Problem, Result, limits};
use crate::value::{Entries, Kind, Run, Sequence, Text, Value, exception, repr};
use crate::yaml::dump::sorted_by_key;
use crate::yaml::origin::{NodeWriter, node_run};

const SPACES: &str = "                                ";

/// The default is that of `salt.utils.json.dumps`, which leaves characters beyond ASCII as they are.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub sort_keys: bool,
    /// Each item gets a line of its own, with this many spaces a level.
    pub indent: Option<usize>,
    /// What is repeated `indent` times, if not a space.
    pub indent_with: Option<String>,
    /// What follows an item, and a key.
    pub separators: Option<(String, String)>,
    pub ensure_ascii: bool,
    /// `<`, `>`, `&` and `'` are escaped, as `tojson` does.
    pub escapes_html: bool,
    pub skips_bad_keys: bool,
    pub refuses_nan: bool,
    /// The text is only to be printed, so it needs no runs.
    pub untraced: bool,
}

impl Options {
    /// Takes one keyword argument of Python's `json.dumps`.
    pub fn set(&mut self, option: &str, value: &Value) -> Result<()> {
        let invalid = || exception(format!("JSON cannot be written with `{option}={}`", value.shown()));
        match (option, &value.kind) {
            ("indent", Kind::None) => self.indent = None,
            ("indent", Kind::Str(text)) => (self.indent, self.indent_with) = (Some(1), Some(text.to_string())),
            ("indent", _) => self.indent = Some(usize::try_from(value.as_int().ok_or_else(invalid)?).unwrap_or(0)),
            ("separators" | "default" | "cls", Kind::None) | ("check_circular", _) => {}
            ("separators", Kind::List(list)) => {
                match list.inspect().iter().map(Value::as_str).collect::<Vec<_>>()[..] {
                    [Some(item), Some(key)] => self.separators = Some((item.into(), key.into())),
                    _ => return Err(invalid()),
                }
            }
            ("sort_keys", _) => self.sort_keys = value.is_true(),
            ("ensure_ascii", _) => self.ensure_ascii = value.is_true(),
            ("skipkeys", _) => self.skips_bad_keys = value.is_true(),
            ("allow_nan", _) => self.refuses_nan = !value.is_true(),
            _ => return Err(invalid()),
        }
        Ok(())
    }
}

/// An unknown is written as a string that holds its token.
pub fn dump(value: &Value, options: &Options) -> Result<Text> {
    let usual = (if options.indent.is_some() { "," } else { ", " }, ": ");
    let (after_item, after_key) = options.separators.as_ref().map_or(usual, |(item, key)| (item, key));
    let mut writer =
        Writer { options, after_item, after_key, out: NodeWriter::new(!options.untraced), scratch: String::new() };
    writer.value(value, &Run::default(), 0)?;
    Ok(writer.out.text)
}

struct Writer<'a> {
    options: &'a Options,
    after_item: &'a str,
    after_key: &'a str,
    out: NodeWriter,
    scratch: String,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value, parent: &Run, depth: usize) -> Result<()> {
        if depth > limits::DATA_DEPTH {
            return Err(limits::too_deep());
        }
        let run = node_run(value, parent);
        match &value.kind {
            Kind::Str(_) | Kind::Unknown(_) => self.string(&value.to_text(), run),
            Kind::Map(map) => self.mapping(&map.inspect(), run, depth)?,
            Kind::List(list) if list.is_list_or_tuple() => {
                self.each(["[", "]"], list.inspect().iter(), run, depth, |writer, item| {
                    writer.value(item, &run, depth + 1)
                })?;
            }
            _ => self.out.node(&self.bare(value)?, run),
        }
        limits::check_text(self.out.text.len()).map(drop)
    }

    fn mapping(&mut self, entries: &Entries, run: Run, depth: usize) -> Result<()> {
        let mut pairs = if self.options.sort_keys { sorted_by_key(entries)? } else { entries.iter().collect() };
        if self.options.skips_bad_keys {
            pairs.retain(|(key, _)| !matches!(key.kind, Kind::List(_) | Kind::Bytes(_) | Kind::Object(_)));
        }
        self.each(["{", "}"], pairs.into_iter(), run, depth, |writer, (key, value)| {
            let is_text = matches!(key.kind, Kind::Str(_) | Kind::Unknown(_));
            writer.string(&if is_text { key.to_text() } else { writer.bare(key)? }, node_run(key, &run));
            writer.out.punctuation(writer.after_key);
            writer.value(value, &run, depth + 1)
        })
    }

    fn each<T>(
        &mut self,
        [open, close]: [&str; 2],
        items: impl ExactSizeIterator<Item = T>,
        run: Run,
        depth: usize,
        write: impl Fn(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.out.node(open, run);
        let is_empty = items.len() == 0;
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.out.punctuation(self.after_item);
            }
            self.new_line(depth + 1)?;
            write(self, item)?;
        }
        if !is_empty {
            self.new_line(depth)?;
        }
        self.out.punctuation(close);
        Ok(())
    }

    fn new_line(&mut self, depth: usize) -> Result<()> {
        if let Some(indent) = self.options.indent {
            let (unit, count) = (self.options.indent_with.as_deref().unwrap_or(" "), indent.saturating_mul(depth));
            limits::check_text(count.saturating_mul(unit.len()).saturating_add(self.out.text.len()))?;
            self.scratch.clear();
            self.scratch.push('\n');
            match unit {
                " " if count <= SPACES.len() => self.scratch += &SPACES[..count],
                _ => self.scratch += &unit.repeat(count),
            }
            self.out.punctuation(&self.scratch);
        }
        Ok(())
    }

    /// A scalar that needs no quotes.
    fn bare<'v>(&self, value: &'v Value) -> Result<Cow<'v, str>> {
        Ok(match value.defined()?.kind {
            Kind::None => "null".into(),
            Kind::Bool(truth) => if truth { "true" } else { "false" }.into(),
            Kind::Int(_) | Kind::BigInt(_) => value.to_text(),
            Kind::Float(number) if number.is_finite() || !self.options.refuses_nan => {
                repr::float(number).replace("inf", "Infinity").replace("nan", "NaN").into()
            }
            _ => return Err(cannot_write(value)),
        })
    }

    fn string(&mut self, text: &str, run: Run) {
        let (out, options) = (&mut self.scratch, self.options);
        out.clear();
        out.push('"');
        let is_plain =
            |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\' | b'<' | b'>' | b'&' | b'\'');
        let (plain, rest) = text.split_at(text.bytes().take_while(is_plain).count());
        out.push_str(plain);
        for character in rest.chars() {
            match character {
                '"' | '\\' => out.extend(['\\', character]),
                '\n' => out.push_str("\\n"),
                '\r' => out.push_str("\\r"),
                '\t' => out.push_str("\\t"),
                '\u{8}' => out.push_str("\\b"),
                '\u{c}' => out.push_str("\\f"),
                _ if character < ' '
                    || options.ensure_ascii && character > '~'
                    || options.escapes_html && matches!(character, '<' | '>' | '&' | '\'') =>
                {
                    out.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
                }
                _ => out.push(character),
            }
        }
        out.push('"');
        self.out.node(out, run);
    }
}

fn cannot_write(value: &Value) -> Box<Problem> {
    let problem = exception(format!("a value of the type `{}` cannot be written as JSON here", value.type_name()));
    match value.as_sequence() {
        Some(list) if list.flavour() != Sequence::Tuple => problem.with_help("pass it through `| list` first"),
        _ => problem,
    }
}
