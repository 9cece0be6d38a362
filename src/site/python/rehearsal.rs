//! Tells which of a job's results owe nothing to the secrets that it was given.
//!
//! A function that is handed a whole node's settings, password and all, mostly returns addresses and port numbers.
//! So the job is run again in a worker that gets decoys in place of the secrets, and may have no effects. What comes
//! out of that run too cannot give a secret away. If the run fails, all stays masked.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value as Json, json};

use super::process::Process;
use super::shared::{Provenance, Shared, items};
use crate::source::Place;
use crate::value::{Kind, Marks, Value};

/// What a job was given, as it was before the job wrote to it.
#[derive(Default)]
pub struct Script {
    values: Vec<Value>,
    answers: FxHashMap<String, Option<Value>>,
}

/// The strings, numbers and objects that a rehearsal made.
#[derive(Default)]
pub struct Innocents(FxHashSet<String>);

impl Script {
    pub fn new(values: &[Value]) -> Self {
        Self { values: values.iter().map(preserved).collect(), ..Self::default() }
    }

    /// Both ways in which a rehearsal might put a question: as it stands, and with decoys in it.
    pub fn wordings(question: &str, values: &[Value]) -> [String; 2] {
        let values = Value::tuple(values);
        [wording(question, &values), wording(question, &preserved(&values))]
    }

    pub fn add(&mut self, wordings: [String; 2], answer: Option<&Value>) {
        let answer = answer.map(preserved);
        for wording in wordings {
            self.answers.entry(wording).or_insert_with(|| answer.clone());
        }
    }

    /// `request` starts a session, and is complete but for its values.
    pub fn rehearse(&self, process: &Process, mut request: Json) -> Innocents {
        let (mut shared, mut innocents) = (Shared::default(), Innocents::default());
        let made = Provenance { marks: Marks::empty(), site: Place::NONE, stands_in_python: false };
        request["values"] = self.values.iter().map(|value| shared.encode(&with_decoys(value))).collect();
        let mut converse = |mut message: Json| loop {
            message["shared"] = shared.take_outgoing();
            let reply = process.exchange(&message).ok()?;
            innocents.0.extend(scalars(&reply).filter_map(name));
            let Some(question) = reply["ask"].as_str() else { return (reply["done"] != "late").then_some(()) };
            shared.receive(&reply["shared"], made).ok()?;
            let values: Option<Vec<_>> =
                items(&reply["values"]).iter().map(|wire| shared.decode(wire, made).ok()).collect();
            message = match self.answers.get(&wording(question, &Value::tuple(values?))) {
                Some(Some(answer)) => json!({ "value": shared.encode(&with_decoys(answer)) }),
                Some(None) => json!({}),
                None => json!({ "error": 0, "text": "" }),
            };
        };
        if converse(request).is_none() {
            process.stop();
        }
        innocents
    }
}

impl Innocents {
    pub fn include(&self, wire: &Json) -> bool {
        name(wire).is_some_and(|name| self.0.contains(&name))
    }
}

/// All values in a message, those in its containers included.
pub fn scalars(message: &Json) -> impl Iterator<Item = &Json> {
    items(&message["shared"]).iter().flat_map(|content| items(&content[2])).chain([&message["value"]])
}

/// An object has one only if the worker can see all that it holds.
fn name(wire: &Json) -> Option<String> {
    match wire[0].as_str() {
        Some("handle") => wire[4].as_str().map(|essence| format!("<{essence}>")),
        Some("ref") => None,
        _ => Some(wire.to_string()),
    }
}

fn wording(question: &str, values: &Value) -> String {
    format!("{question}{}", values.repr())
}

/// Most jobs meet no secret, and need no copy.
fn preserved(value: &Value) -> Value {
    if value.deep_marks().contains(Marks::SECRET) { with_decoys(value) } else { value.clone() }
}

fn with_decoys(value: &Value) -> Value {
    value.transformed(&mut |value| match value.kind {
        _ if !value.is_secret() => value,
        Kind::Str(_) => "decoy".into(),
        Kind::Int(_) => 1.into(),
        Kind::Bytes(_) => b"decoy".as_slice().into(),
        _ => Value::NONE,
    })
}
