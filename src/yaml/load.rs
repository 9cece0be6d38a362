//! Builds values from libyaml's events, by the rules of Salt's loader.

use indexmap::map::Entry;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::libyaml::{Event, EventKind, Parser};
use super::origin::{Origins, Source};
use super::scalar::{self, Type};
use super::surprises::{self, Under};
use super::{diagnose, yamlex};
use crate::source::{Place, Problem, Result, limits};
use crate::value::{Date, Entries, Kind, List, Map, Mapping, Marks, Sequence, Text, Value, digest, secret};

const CORE_TAGS: &str = "tag:yaml.org,2002:";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Schema {
    #[default]
    Salt,
    /// PyYAML's own safe loader: the last of two equal keys wins, and `010` is octal.
    Stock,
    /// Salt's `yamlex`: equal keys are merged, and `!aggregate` and `!reset` say how.
    Yamlex,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LoadOptions {
    pub schema: Schema,
    /// Mappings are [`Mapping::Ordered`], as the `yaml` renderer makes them.
    pub ordered: bool,
    /// `!!binary` is padded before it is decoded.
    pub pads_binary: bool,
    /// A pasted value has its origin where it was pasted, as suits a pillar file.
    pub own_origins: bool,
}

#[derive(Clone, Debug)]
pub struct Document {
    pub value: Value,
    /// Whether some list or mapping may be in it twice, which only [`Value::deep_copy`] preserves.
    pub has_aliases: bool,
    pub warnings: Vec<Problem>,
}

/// Reads the one document in `text`. No document at all is null.
pub fn load(text: &Text, options: LoadOptions) -> Result<Document> {
    let mut loader = Loader::new(text, options);
    let mut value = Value::NONE;
    if loader.next_document()?.is_some() {
        value = loader.root()?;
        if let Some(start) = loader.next_document()? {
            let problem = diagnose::invalid("a second YAML document starts here, and Salt reads files of only one");
            return Err(diagnose::place(text, start, problem.with_help("remove this `---`")));
        }
    }
    Ok(Document { value, has_aliases: loader.has_aliases, warnings: loader.warnings })
}

/// Reads as `load_yaml` and `import_yaml` do, which then copy the data: aliases come apart, and bytes become text.
pub fn load_decoded(text: &Text, options: LoadOptions) -> Result<Document> {
    let document = load(text, options)?;
    // Only a tag can make bytes or a tuple.
    if !document.has_aliases && memchr::memchr(b'!', text.as_str().as_bytes()).is_none() {
        return Ok(document);
    }
    let mut failure = None;
    let value = document.value.transformed(&mut |value| match &value.kind {
        Kind::Bytes(bytes) => {
            let text = str::from_utf8(bytes).inspect_err(|_| failure = Some(value.site));
            Value { kind: Value::from(text.unwrap_or_default()).kind, ..value }
        }
        Kind::List(list) if list.flavour() == Sequence::Tuple => {
            Value { kind: Value::list(list.read().iter()).kind, ..value }
        }
        _ => value,
    });
    match failure {
        Some(site) => Err(diagnose::invalid("`!!binary` data that a template loads must be UTF-8 text").at(site)),
        None => Ok(Document { value, has_aliases: false, ..document }),
    }
}

/// Reads every document in `text`.
pub fn load_all(text: &Text, options: LoadOptions) -> Result<Vec<Value>> {
    let (mut loader, mut documents) = (Loader::new(text, options), vec![]);
    while loader.next_document()?.is_some() {
        documents.push(loader.root()?);
    }
    Ok(documents)
}

/// Reads an argument as Salt's command line does: a scalar or something in brackets is YAML, and all else is text.
pub fn load_scalar_or_flow(text: &str) -> Value {
    let is_number_with_underscores = text.contains('_') && text.trim().bytes().all(|b| b == b'_' || b.is_ascii_digit());
    if matches!(text.trim(), "" | "---" | "...") || is_number_with_underscores || text.contains(['\t', '\r', '\n']) {
        return text.into();
    }
    if text == "None" {
        return Value::NONE;
    }
    let Ok(Document { value, .. }) = load(&Text::literal(text, Place::NONE), LoadOptions::default()) else {
        return text.into();
    };
    let is_meant = match &value.kind {
        Kind::Str(_) | Kind::None => !text.contains('#') && !matches!(text, "|" | "!"),
        _ if text.contains('#') => true,
        Kind::Map(_) => text.starts_with('{'),
        Kind::List(_) => text.starts_with('[') && value.as_list().is_some(),
        Kind::Bytes(_) => false,
        _ => true,
    };
    if is_meant { value } else { text.into() }
}

struct Loader<'a> {
    text: &'a Text,
    options: LoadOptions,
    parser: Parser<'a>,
    origins: Origins<'a>,
    anchors: FxHashMap<SmolStr, Anchor>,
    /// The nodes so far, with every alias expanded.
    nodes: usize,
    depth: usize,
    /// The greatest depth inside the anchored node that is being read, with every alias expanded.
    deepest: usize,
    /// Those of all lists that are being read. Each list is then made at its full size, with no room to spare.
    open_items: Vec<Value>,
    has_aliases: bool,
    warnings: Vec<Problem>,
}

struct Anchor {
    start: usize,
    /// Nothing while its node is being read.
    value: Option<Value>,
    nodes: usize,
    height: usize,
}

#[derive(Clone, Copy, Default)]
struct Position<'a> {
    is_key: bool,
    in_yamlex_tag: bool,
    under: Option<&'a Under<'a>>,
}

impl<'a> Loader<'a> {
    fn new(text: &'a Text, options: LoadOptions) -> Self {
        Self {
            text,
            options,
            parser: Parser::new(text.as_str()),
            origins: Origins::new(text, options.own_origins),
            anchors: FxHashMap::default(),
            nodes: 0,
            depth: 0,
            deepest: 0,
            open_items: vec![],
            has_aliases: false,
            warnings: vec![],
        }
    }

    fn next(&mut self) -> Result<Event> {
        self.parser.next().map_err(|error| diagnose::syntax(self.text, error))
    }

    /// Where the next document starts, if there is one.
    fn next_document(&mut self) -> Result<Option<usize>> {
        self.anchors.clear();
        loop {
            let event = self.next()?;
            match event.kind() {
                EventKind::DocumentStart => return Ok(Some(event.span().start)),
                EventKind::StreamEnd => return Ok(None),
                _ => {}
            }
        }
    }

    fn root(&mut self) -> Result<Value> {
        let event = self.next()?;
        self.node(&event, Position::default())
    }

    #[cold]
    fn refuse(&self, event: &Event, problem: Box<Problem>) -> Box<Problem> {
        diagnose::place(self.text, event.span().start, problem)
    }

    /// The event's text as messages may quote it.
    #[cold]
    fn quote(&self, event: &Event, text: &str) -> String {
        diagnose::quote(self.text, event.span(), text)
    }

    fn node(&mut self, event: &Event, position: Position) -> Result<Value> {
        self.tagged_node(event, None, position)
    }

    fn tagged_node(&mut self, event: &Event, tag: Option<&str>, position: Position) -> Result<Value> {
        let (anchor, own_tag) = event.anchor_and_tag();
        let tag = tag.or(own_tag).filter(|tag| *tag != "!");
        let Some(name) = anchor else { return self.content(event, tag, position) };
        if event.kind() == EventKind::Alias {
            return self.alias(event, name).map(|value| if tag.is_some() { yamlex::tagged(value) } else { value });
        }
        let start = event.span().start;
        if let Some(first) = self.anchors.insert(name.into(), Anchor { start, value: None, nodes: 0, height: 0 }) {
            let problem = diagnose::invalid(format!("the anchor `&{}` is defined twice", self.quote(event, name)));
            return Err(self.refuse(event, problem.with_note(diagnose::site(self.text, first.start), "first here")));
        }
        let (nodes, deepest) = (self.nodes, std::mem::replace(&mut self.deepest, self.depth));
        let value = self.content(event, tag, position)?;
        let (nodes, height) = (self.nodes - nodes, self.deepest - self.depth);
        self.anchors.insert(name.into(), Anchor { start, value: Some(value.clone()), nodes, height });
        self.deepest = self.deepest.max(deepest);
        Ok(value)
    }

    fn alias(&mut self, event: &Event, name: &str) -> Result<Value> {
        let problem = match self.anchors.get(name) {
            Some(Anchor { value: Some(value), nodes, height, .. }) => {
                let value = value.clone();
                self.grow(event, *nodes, *height)?;
                self.has_aliases |= value.is_container();
                return Ok(value);
            }
            Some(_) => diagnose::invalid(format!("`*{}` is inside what it stands for", self.quote(event, name))),
            None => diagnose::invalid(format!("there is no anchor `&{}` before this alias", self.quote(event, name)))
                .with_help("put text that starts with `*` in quotes")
                .suggesting(name, self.anchors.keys()),
        };
        Err(self.refuse(event, problem))
    }

    fn grow(&mut self, event: &Event, nodes: usize, height: usize) -> Result<()> {
        self.nodes += nodes;
        self.deepest = self.deepest.max(self.depth + height);
        let problem = if self.deepest > limits::DATA_DEPTH {
            limits::too_deep()
        } else if self.nodes > limits::YAML_NODES {
            limits::exceeded(limits::YAML_NODES, "YAML nodes, counting each alias as all that it stands for")
        } else {
            return Ok(());
        };
        Err(problem.at(diagnose::site(self.text, event.span().start)))
    }

    fn content(&mut self, event: &Event, tag: Option<&str>, position: Position) -> Result<Value> {
        if let (Some(tag @ ("!aggregate" | "!reset")), Schema::Yamlex) = (tag, self.options.schema) {
            let value = match event.kind() {
                EventKind::Scalar => self.scalar(event, event.scalar(), scalar::resolve(event.scalar().0), position)?,
                _ => self.content(event, None, Position { in_yamlex_tag: true, ..position })?,
            };
            return Ok(if tag == "!aggregate" && !position.is_key { yamlex::tagged(value) } else { value });
        }
        let core_tag = tag.map(|tag| tag.strip_prefix(CORE_TAGS).unwrap_or("?"));
        if event.kind() == EventKind::Scalar {
            let (text, is_plain) = event.scalar();
            let found = match core_tag {
                None if is_plain => scalar::resolve(text),
                None | Some("str") => Type::Str,
                Some("python/unicode") if self.options.schema == Schema::Salt => Type::Str,
                Some("null") => Type::Null,
                Some("bool") => Type::Bool,
                Some("int") => Type::Int,
                Some("float") => Type::Float,
                Some("timestamp") => Type::Timestamp,
                Some("binary") => Type::Binary,
                Some(_) => return Err(self.bad_tag(event)),
            };
            return self.scalar(event, (text, is_plain), found, position);
        }
        self.grow(event, 1, 1)?;
        let source = self.origins.container(event.span().start, event.is_flow());
        let is_stock = self.options.schema == Schema::Stock;
        self.depth += 1;
        let value: Value = match (event.kind(), core_tag) {
            (EventKind::MappingStart, None | Some("map")) => self.mapping(position)?.into(),
            (EventKind::MappingStart, Some("omap")) if !is_stock => self.mapping(position)?.into(),
            (EventKind::MappingStart, Some("set")) => {
                Value::sequence(Sequence::Set, self.mapping(position)?.read().keys())
            }
            (EventKind::SequenceStart, None | Some("seq")) => List::new(Sequence::List, self.items(position)?).into(),
            (EventKind::SequenceStart, Some(tag)) if tag == "pairs" || tag == "omap" && is_stock => {
                let pairs: Option<Vec<_>> = self.items(position)?.iter().map(as_pair).collect();
                Value::list(pairs.ok_or_else(|| self.bad_tag(event))?)
            }
            _ => return Err(self.bad_tag(event)),
        };
        self.depth -= 1;
        let is_yamlex = self.options.schema == Schema::Yamlex && value.as_map().is_some();
        Ok(source.of(if is_yamlex { value.marked(Marks::SUBCLASS) } else { value }))
    }

    #[cold]
    fn bad_tag(&self, event: &Event) -> Box<Problem> {
        let tag = self.quote(event, &event.anchor_and_tag().1.unwrap_or_default().replace(CORE_TAGS, "!!"));
        let problem = diagnose::invalid(format!("Salt cannot read this with the tag `{tag}`"));
        self.refuse(event, problem.with_help("put text that starts with `!` in quotes"))
    }

    fn scalar(
        &mut self,
        event: &Event,
        (text, is_plain): (&str, bool),
        found: Type,
        position: Position,
    ) -> Result<Value> {
        let source = self.origins.scalar(event.span(), position.is_key);
        // A long text counts as many nodes, since each alias to it is printed in full.
        self.nodes += 1 + text.len() / 32;
        let value = match found {
            Type::Str if self.options.schema == Schema::Yamlex => source.string(text).marked(Marks::SUBCLASS),
            Type::Str => source.string(text),
            Type::Timestamp if self.options.schema == Schema::Salt => source.string(text),
            Type::Equals if position.is_key => source.string(text),
            _ => source.of(self.typed(text, found).ok_or_else(|| self.bad_scalar(event, found, &source))?),
        };
        if is_plain && let Some(warning) = surprises::in_scalar(text, &value, &source.run, position.under) {
            self.warnings.push(*warning);
        }
        Ok(value)
    }

    fn typed(&self, text: &str, found: Type) -> Option<Value> {
        match (found, self.options.schema) {
            (Type::Null, _) => Some(Value::NONE),
            (Type::Bool, _) => scalar::boolean(text).map(Value::from),
            (Type::Float, _) => scalar::float(text).map(Value::from),
            (Type::Timestamp, _) => Date::parse(text).map(Value::object),
            (Type::Int, Schema::Stock) => scalar::integer(text),
            (Type::Int, Schema::Salt) => scalar::integer(scalar::without_leading_zeros(text)),
            (Type::Int, Schema::Yamlex) => yamlex::integer(text),
            (Type::Binary, schema) if text.is_ascii() => {
                let pads = self.options.pads_binary && schema == Schema::Salt;
                let padding = &"==="[..if pads { text.len().next_multiple_of(4) - text.len() } else { 0 }];
                digest::decode_base64([text, padding].concat().as_bytes()).map(|bytes| bytes.as_slice().into())
            }
            _ => None,
        }
    }

    #[cold]
    fn bad_scalar(&self, event: &Event, found: Type, source: &Source) -> Box<Problem> {
        let text = event.scalar().0;
        let what = match found {
            Type::Int if text.len() as u64 > limits::INTEGER_BITS / 4 => {
                return limits::exceeded(limits::INTEGER_BITS, "bits in an integer").at(source.site());
            }
            Type::Int | Type::Float => "is not a valid number",
            Type::Bool => "is not a boolean",
            Type::Timestamp => "is not a day or time that exists",
            Type::Binary => "is not valid base 64",
            _ => "has a special meaning in YAML, and cannot be a value",
        };
        let problem = diagnose::invalid(format!("`{}` {what}", self.quote(event, text)));
        self.refuse(event, problem.with_help("if it is text, put it in quotes"))
    }

    fn items(&mut self, position: Position) -> Result<Vec<Value>> {
        let first = self.open_items.len();
        loop {
            let event = self.next()?;
            if event.kind() == EventKind::SequenceEnd {
                return Ok(self.open_items.drain(first..).collect());
            }
            let item = self.node(&event, Position { is_key: false, ..position })?;
            self.open_items.push(item);
        }
    }

    fn mapping(&mut self, position: Position) -> Result<Map> {
        // Most mappings of a state tree are one argument or one requisite.
        let (mut entries, mut merged) = (Entries::with_capacity_and_hasher(1, Default::default()), vec![]);
        loop {
            let key_event = self.next()?;
            if key_event.kind() == EventKind::MappingEnd {
                break;
            }
            let key_tag = key_event.anchor_and_tag().1;
            if key_event.is_merge_key() || key_tag == Some("tag:yaml.org,2002:merge") {
                self.merge_sources(position, &mut merged)?;
                continue;
            }
            let key = self.node(&key_event, Position { is_key: true, ..position })?;
            if key.is_container() {
                return Err(self.refuse(&key_event, diagnose::container_as_key(&key)));
            }
            let (event, under) = (self.next()?, Under { key: &key, parent: position.under });
            let position = Position { is_key: false, under: Some(&under), ..position };
            // On a key, `!aggregate` takes the place of the value's own tag.
            let value = self.tagged_node(&event, key_tag.filter(|tag| *tag == "!aggregate"), position)?;
            let value = secret::beside_name(&entries, &key, secret::under_key(&key, value));
            let value = match self.options.schema {
                Schema::Yamlex
                    if key_tag != Some("!reset")
                        && let Some(earlier) = entries.get(&key) =>
                {
                    let is_tagged = position.in_yamlex_tag || key_tag.is_some() || event.anchor_and_tag().1.is_some();
                    yamlex::merge_repeated(earlier, &value, is_tagged)
                }
                _ => value,
            };
            self.insert(&mut entries, key, value)?;
        }
        if !merged.is_empty() {
            entries = self.merge(&merged, entries)?;
        }
        let is_ordered = self.options.ordered || self.options.schema == Schema::Yamlex;
        Ok(Map::new(if is_ordered { Mapping::Ordered } else { Mapping::Plain }, entries))
    }

    fn insert(&self, entries: &mut Entries, key: Value, value: Value) -> Result<()> {
        let (site, origin, marks) = (key.site, key.origin, key.marks);
        match (entries.entry(key), self.options.schema) {
            (Entry::Vacant(entry), _) => drop(entry.insert(value)),
            (Entry::Occupied(entry), Schema::Salt) => {
                return Err(diagnose::duplicate(entry.key(), &Value { site, origin, marks, ..entry.key().clone() }));
            }
            (Entry::Occupied(mut entry), _) => drop(entry.insert(value)),
        }
        Ok(())
    }

    fn insert_merged(&self, entries: &mut Entries, key: Value, value: Value) -> Result<()> {
        let earlier = entries.get(&key).filter(|_| self.options.schema == Schema::Yamlex);
        let joined = earlier.map(|earlier| yamlex::merge_repeated(earlier, &value, true));
        self.insert(entries, key, joined.unwrap_or(value))
    }

    /// Reads the value of a `<<` key, and adds its mappings from weakest to strongest.
    fn merge_sources(&mut self, position: Position, merged: &mut Vec<Map>) -> Result<()> {
        let event = self.next()?;
        let value = self.node(&event, Position { is_key: false, ..position })?;
        let sources = value.as_list().map_or_else(|| vec![value.clone()], |list| list.read().to_vec());
        if self.options.schema != Schema::Salt {
            // To PyYAML a second `<<` is a repeated key like any other.
            merged.clear();
        }
        for source in sources.iter().rev() {
            let Some(map) = source.as_map() else {
                let message = format!("`<<` merges a mapping or a list of mappings, not {}", source.described());
                return Err(self.refuse(&event, diagnose::invalid(message)));
            };
            merged.push(map.clone());
        }
        Ok(())
    }

    /// Merged keys come first. Salt lets a mapping's own key override a merged one, but not one merged key another.
    fn merge(&self, merged: &[Map], own: Entries) -> Result<Entries> {
        let mut entries = Entries::default();
        for map in merged {
            for (key, value) in map.read().iter() {
                if self.options.schema != Schema::Salt || !own.contains_key(key) {
                    self.insert_merged(&mut entries, key.clone(), value.clone()).map_err(|problem| {
                        problem.with_help("Salt refuses a key that `<<` brings in twice: set it beside the `<<` too")
                    })?;
                }
            }
        }
        for (key, value) in own {
            self.insert_merged(&mut entries, key, value)?;
        }
        Ok(entries)
    }
}

/// A mapping of one key, as a tuple.
fn as_pair(item: &Value) -> Option<Value> {
    let entries = item.as_map()?.read();
    entries.first().filter(|_| entries.len() == 1).map(|(key, value)| Value::tuple([key, value]).at(item.site))
}
