//! The values that one render shares with a worker, and their form on the wire.
//! assets/worker/shared.py is the other half.
//!
//! Python's values have no origins or marks, so those are put back as values return. What Python
//! hands back unchanged is recognised. What it computed takes the marks of everything that the call
//! was given, unless a [rehearsal](super::decoy_run) shows that it owes nothing to a secret.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use num_bigint::BigInt;
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use super::decoy_run::{PublicValues, scalars};
use super::protocol::{self, Reply};
use crate::base::{Code, Place, Problem, Result, limits, secret_markers};
use crate::value::{
    Entries, Kind, List, Map, Mapping, Marks, Object, Sequence, StrKey, Unknown, Value, secret,
    unknown,
};

const SEQUENCES: [(&str, Sequence); 8] = [
    ("list", Sequence::List),
    ("tuple", Sequence::Tuple),
    ("set", Sequence::Set),
    ("range", Sequence::Range(None)),
    ("keys", Sequence::Keys),
    ("values", Sequence::Values),
    ("items", Sequence::Items),
    ("generator", Sequence::Generator),
];

/// An object that stays in the worker.
pub struct Handle {
    session: u64,
    number: u64,
    repr: String,
    text: String,
}

pub struct Shared {
    session: u64,
    /// Each list and mapping by its number, with its content as the worker knows it.
    containers: FxHashMap<i64, (Value, Arc<dyn Any + Send + Sync>)>,
    numbers: FxHashMap<usize, i64>,
    last_number: i64,
    /// Each string and integer that was sent, with what is known about it.
    scalars: Entries,
    /// What Python can hold but not look into.
    opaque: Vec<Value>,
    outgoing: Vec<Json>,
    /// What a rehearsal has cleared of secrecy, for the job that is ending.
    pub public_values: PublicValues,
}

/// What is known of the values that a job computes.
#[derive(Clone, Copy)]
pub struct Provenance {
    pub marks: Marks,
    pub site: Place,
    /// The values are written in the Python, as those of a `#!py` file are, and not just returned
    /// to a template.
    pub stands_in_python: bool,
}

impl Object for Handle {
    fn type_name(&self) -> &'static str {
        "Python object"
    }

    fn repr(&self) -> String {
        self.repr.clone()
    }

    fn text(&self) -> String {
        self.text.clone()
    }
}

impl Default for Shared {
    fn default() -> Self {
        static SESSIONS: AtomicU64 = AtomicU64::new(0);
        let session = SESSIONS.fetch_add(1, Relaxed);
        let (containers, numbers, last_number, scalars, opaque, outgoing, public_values) =
            Default::default();
        Self { session, containers, numbers, last_number, scalars, opaque, outgoing, public_values }
    }
}

pub fn garbled() -> Box<Problem> {
    Problem::error(Code::PythonError, "the Python worker sent a message that makes no sense")
}

pub fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// The content as it is now. A write replaces a snapshot that is held, so comparing pointers finds
/// writes.
fn snapshot(container: &Value) -> Arc<dyn Any + Send + Sync> {
    match &container.kind {
        Kind::List(list) => list.read(),
        Kind::Map(map) => map.read(),
        _ => Arc::new(()),
    }
}

fn identity(value: &Value) -> Option<usize> {
    value.as_map().map(Map::identity).or(value.as_sequence().map(List::identity))
}

impl Shared {
    pub fn encode(&mut self, value: &Value) -> Json {
        if matches!(value.kind, Kind::Str(_) | Kind::Int(_) | Kind::Bytes(_)) {
            let known = self.scalars.get_or_insert_with(value.clone(), || value.clone());
            // With two places to choose from, naming either might mislead.
            if known.origin != value.origin {
                (known.pos, known.origin) = (Place::NONE, Place::NONE);
            }
            known.marks |= value.marks;
        }
        match &value.kind {
            Kind::None => Json::Null,
            Kind::Bool(truth) => json!(truth),
            Kind::Int(number) => json!(number),
            Kind::BigInt(number) => json!(["int", number.to_str_radix(16)]),
            Kind::Float(number) => json!(["float", number.to_string()]),
            Kind::Str(text) => json!(&**text),
            Kind::Bytes(bytes) => json!(["bytes", BASE64.encode(bytes)]),
            Kind::List(_) | Kind::Map(_) => {
                let known =
                    identity(value).and_then(|identity| self.numbers.get(&identity).copied());
                let number = known.unwrap_or_else(|| {
                    self.last_number += 1;
                    self.send(self.last_number, value)
                });
                json!(["ref", number])
            }
            Kind::Object(_) if value.as_date().is_some() => json!(value.to_text()),
            Kind::Object(_) | Kind::Unknown(_) | Kind::Undefined(_) => match value
                .as_object::<Handle>()
            {
                Some(handle) if handle.session == self.session => json!(["handle", handle.number]),
                _ => {
                    self.opaque.push(value.clone());
                    let token = if let Kind::Unknown(unknown) = value.kind {
                        Some(unknown.token())
                    } else {
                        None
                    };
                    json!(["opaque", self.opaque.len() - 1, token])
                }
            },
        }
    }

    /// The content of every container that the worker has not seen as it is now.
    pub fn take_outgoing(&mut self) -> Json {
        let written = self
            .containers
            .iter()
            .filter(|(_, (value, agreed))| !Arc::ptr_eq(&snapshot(value), agreed));
        let written: Vec<_> =
            written.map(|(number, (value, _))| (*number, value.clone())).collect();
        for (number, value) in written {
            self.send(number, &value);
        }
        std::mem::take(&mut self.outgoing).into()
    }

    pub fn opaque(&self, number: usize) -> Option<&Value> {
        self.opaque.get(number)
    }

    /// Marks each secret that was sent wherever it shows in `text`.
    pub fn mark_secrets(&self, text: &str) -> String {
        let secrets: Vec<_> = self.secrets().filter(|secret| text.contains(secret)).collect();
        match secrets[..] {
            [] => text.into(),
            [secret] => text.replace(secret, &secret_markers::secret(secret)),
            // They might overlap.
            _ => secret_markers::secret(text),
        }
    }

    /// Takes in the containers that Python made or wrote to.
    pub fn receive(&mut self, contents: &Json, made: Provenance) -> Result<()> {
        for content in items(contents) {
            let (Some(number), Some(kind)) = (content[0].as_i64(), content[1].as_str()) else {
                return Err(garbled());
            };
            let known = self.containers.get(&number).map(|(value, _)| value.clone());
            let container = match SEQUENCES.iter().find(|(name, _)| *name == kind) {
                Some((_, flavour)) => {
                    self.receive_sequence(known, *flavour, items(&content[2]), made)?
                }
                None => {
                    let flavour = if kind == "odict" { Mapping::Ordered } else { Mapping::Plain };
                    self.receive_mapping(known, flavour, items(&content[2]), made)?
                }
            };
            self.remember(number, &container);
        }
        Ok(())
    }

    /// Forgets the containers that the worker has dropped. They are sent afresh if it is given them
    /// again.
    pub fn release(&mut self, numbers: &[i64]) {
        for number in numbers {
            if let Some(identity) =
                self.containers.remove(number).and_then(|(container, _)| identity(&container))
            {
                self.numbers.remove(&identity);
            }
        }
    }

    pub fn decode(&self, wire: &Json, made: Provenance) -> Result<Value> {
        let text = || wire[1].as_str().ok_or_else(garbled);
        let value: Value = match (wire, wire[0].as_str()) {
            (Json::Null, _) => return Ok(made.unrevealing(Value::NONE)),
            (Json::Bool(truth), _) => return Ok(made.unrevealing((*truth).into())),
            (Json::Number(number), _) => number.as_i64().ok_or_else(garbled)?.into(),
            (Json::String(text), _) => text.as_str().into(),
            (_, Some("constant")) => {
                return Ok(self.constant(text()?, protocol::place(&items(wire)[2..]), made));
            }
            (_, Some("int")) => {
                BigInt::parse_bytes(text()?.as_bytes(), 16).ok_or_else(garbled)?.into()
            }
            (_, Some("float")) => text()?.parse::<f64>().map_err(|_| garbled())?.into(),
            (_, Some("bytes")) => BASE64.decode(text()?).map_err(|_| garbled())?.as_slice().into(),
            (_, Some("opaque")) => {
                let number = wire[1].as_u64().ok_or_else(garbled)?;
                return self.opaque(number as usize).cloned().ok_or_else(garbled);
            }
            (_, Some("ref")) => {
                let known = wire[1].as_i64().and_then(|number| self.containers.get(&number));
                return known.map(|(container, _)| container.clone()).ok_or_else(garbled);
            }
            (_, Some("handle")) => {
                let [repr, text] =
                    [2, 3].map(|index| wire[index].as_str().unwrap_or_default().to_string());
                Value::object(Handle {
                    session: self.session,
                    number: wire[1].as_u64().ok_or_else(garbled)?,
                    repr,
                    text,
                })
            }
            _ => return Err(garbled()),
        };
        if value.as_str().is_some_and(|text| text.len() > limits::TEXT_BYTES) {
            return Err(limits::exceeded(limits::TEXT_BYTES >> 20, "MiB in a string"));
        }
        Ok(match self.scalars.get(&value) {
            // An equal number may be pure chance, so its place is not taken.
            Some(sent) if value.as_str().is_none() => {
                made.unrevealing(value).marked(sent.marks & Marks::CONTAGIOUS)
            }
            Some(sent) => {
                made.unrevealing(value).marked(sent.marks - Marks::MARKUP).with_origin(sent.origin)
            }
            None if self.public_values.include(wire) => made.unrevealing(by_look(value)),
            None => by_look(value).at(made.site).marked(made.marks),
        })
    }

    /// Whether a reply that has not been received yet holds or writes to anything of this session.
    pub fn is_concerned_by(&self, reply: &Reply) -> bool {
        let is_known =
            |number: &Json| number.as_i64().is_some_and(|it| self.containers.contains_key(&it));
        items(&reply.shared).iter().any(|content| is_known(&content[0]))
            || scalars(reply).any(|wire| match wire[0].as_str() {
                Some("ref") => is_known(&wire[1]),
                tag => matches!(tag, Some("handle" | "opaque")),
            })
    }

    /// Whether it is something that Python computed, and so might have computed from a secret.
    pub fn is_computed(&self, wire: &Json) -> bool {
        match wire {
            Json::Null | Json::Bool(_) => false,
            Json::String(text) => !self.scalars.contains_key(&StrKey(text)),
            Json::Number(number) => !self.scalars.contains_key(&Value::from(number.as_i64())),
            _ => !matches!(wire[0].as_str(), Some("ref" | "constant" | "opaque")),
        }
    }

    /// A string that is written in the Python gives nothing away, whatever secrets the call was
    /// given.
    fn constant(&self, text: &str, written: Place, made: Provenance) -> Value {
        let value = made.unrevealing(by_look(text.into()));
        match self.scalars.get(&value) {
            Some(sent) => value.marked(sent.marks - Marks::MARKUP),
            None if made.stands_in_python => value.at(written.or(made.site)),
            None => value.with_origin(written).marked(Marks::LITERAL),
        }
    }

    fn receive_sequence(
        &self,
        known: Option<Value>,
        flavour: Sequence,
        wire: &[Json],
        made: Provenance,
    ) -> Result<Value> {
        let container =
            known.clone().unwrap_or_else(|| made.unrevealing(List::new(flavour, vec![]).into()));
        let list = container.as_sequence().ok_or_else(garbled)?;
        let mut content = Vec::with_capacity(wire.len());
        for (index, item) in wire.iter().enumerate() {
            content.push(kept(known.as_ref(), list.get(index), self.decode(item, made)?)?);
        }
        list.write(|items| *items = content);
        Ok(container)
    }

    fn receive_mapping(
        &self,
        known: Option<Value>,
        flavour: Mapping,
        wire: &[Json],
        made: Provenance,
    ) -> Result<Value> {
        let container = known
            .clone()
            .unwrap_or_else(|| made.unrevealing(Map::new(flavour, Entries::default()).into()));
        let map = container.as_map().ok_or_else(garbled)?;
        let mut content = Entries::default();
        for [key, value] in wire.as_chunks().0 {
            let key = self.decode(key, made)?;
            let mut value = self.decode(
                value,
                Provenance {
                    site: if made.stands_in_python { key.pos } else { made.site },
                    ..made
                },
            )?;
            if !value.is_container() {
                value = secret::under_key(&key, value);
            }
            let value = kept(known.as_ref(), map.get(&key), value)?;
            content.insert(map.key(&key).unwrap_or(key), value);
        }
        map.write(|entries| *entries = content);
        Ok(container)
    }

    fn secrets(&self) -> impl Iterator<Item = &str> {
        self.scalars
            .values()
            .filter(|sent| sent.is_secret())
            .filter_map(Value::as_str)
            .filter(|text| !text.is_empty())
    }

    fn send(&mut self, number: i64, container: &Value) -> i64 {
        self.remember(number, container);
        let (kind, content): (_, Vec<_>) = match &container.kind {
            Kind::Map(map) => {
                let pairs = map
                    .read()
                    .iter()
                    .flat_map(|(key, value)| [self.encode(key), self.encode(value)])
                    .collect();
                (if map.flavour() == Mapping::Ordered { "odict" } else { "dict" }, pairs)
            }
            Kind::List(list) => {
                let is_it =
                    |(_, flavour): &&(_, Sequence)| flavour.type_name() == container.type_name();
                let name = SEQUENCES.iter().find(is_it).map_or("list", |(name, _)| name);
                (name, list.read().iter().map(|item| self.encode(item)).collect())
            }
            _ => return number,
        };
        self.outgoing.push(Json::Array(vec![number.into(), kind.into(), content.into()]));
        number
    }

    fn remember(&mut self, number: i64, container: &Value) {
        self.numbers.extend(identity(container).map(|identity| (identity, number)));
        self.containers.insert(number, (container.clone(), snapshot(container)));
    }
}

impl Provenance {
    /// For what cannot give a secret away: a container, null, a boolean, or a value that is not
    /// new.
    fn unrevealing(self, value: Value) -> Value {
        value.at(self.site).marked(self.marks - Marks::SECRET)
    }
}

impl Value {
    fn with_origin(mut self, origin: Place) -> Self {
        self.origin = origin.or(self.origin);
        self
    }
}

/// What Python left alone in a container that it wrote to keeps all that is known about it.
fn kept(container: Option<&Value>, before: Option<Value>, now: Value) -> Result<Value> {
    let is_same = |before: &Value| match identity(before) {
        Some(same) => identity(&now) == Some(same),
        None => before.type_name() == now.type_name() && *before == now,
    };
    if let Some(before) = before.filter(is_same) {
        return Ok(before);
    }
    container.map(|container| container.check_can_hold(&now)).transpose()?;
    Ok(now)
}

fn by_look(value: Value) -> Value {
    let Some(text) = value.as_str() else { return value };
    if let Some(unknown) = Unknown::from_token(text) {
        return unknown.into();
    }
    let mut marks = Marks::empty();
    marks.set(Marks::UNKNOWN, unknown::tokens(text).next().is_some());
    marks.set(Marks::SECRET, secret::looks_secret(text));
    value.marked(marks)
}
