//! Tells which of a job's results owe nothing to the secrets that it was given.
//!
//! A function that is handed a whole node's settings, password and all, mostly returns addresses
//! and port numbers. So the job is run again in a worker that gets decoys in place of the secrets,
//! and may have no effects. What comes out of that run too cannot give a secret away. If the run
//! fails, all stays masked.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use super::marshal::{Provenance, Shared, items};
use super::pool::Lease;
use super::protocol::{Ending, FromWorker, Question, Reply, Request, ToWorker};
use crate::base::{Cache, Place};
use crate::value::{Kind, Marks, Value, fingerprinter};

/// What a job was given, as it was before the job wrote to it.
#[derive(Default)]
pub struct Replay {
    values: Vec<Value>,
    answers: FxHashMap<String, Option<Value>>,
}

/// The strings, numbers and objects that a rehearsal made.
#[derive(Default)]
pub struct PublicValues(FxHashSet<String>);

/// What any rehearsal has made, by a hash of the job's name and the value. A function mostly gives
/// each minion the same few things, which need be cleared only once.
#[derive(Default)]
pub struct Cleared(Cache<u64, (), { 1 << 20 }>);

impl Replay {
    pub fn new(values: &[Value]) -> Self {
        Self { values: values.iter().map(Value::detached).collect(), ..Self::default() }
    }

    /// Both ways in which a rehearsal might put a question: as it stands, and with decoys in it.
    pub fn wordings(question: Question, values: &[Value]) -> [String; 2] {
        let values = Value::tuple(values);
        [wording(question, &values), wording(question, &with_decoys(&values))]
    }

    pub fn add(&mut self, wordings: [String; 2], answer: Option<&Value>) {
        let answer = answer.map(Value::detached);
        for wording in wordings {
            self.answers.entry(wording).or_insert_with(|| answer.clone());
        }
    }

    /// `request` starts a session, and is complete but for its values. `worker` gets one ready for
    /// it.
    pub fn rehearse(
        &self,
        mut request: Request,
        worker: impl FnOnce(&mut Request) -> Option<Lease>,
    ) -> PublicValues {
        let mut shared = Shared::default();
        request.values =
            self.values.iter().map(|value| shared.encode(&with_decoys(value))).collect();
        let mut outgoing = shared.take_outgoing();
        let Some(Lease { process, .. }) = &worker(&mut request) else {
            return PublicValues::default();
        };
        let made = Provenance { marks: Marks::empty(), site: Place::NONE, stands_in_python: false };
        let mut names = FxHashSet::default();
        let mut converse = |mut message: ToWorker| loop {
            let reply = process.exchange(&message, &outgoing).ok()?;
            names.extend(scalars(&reply).filter_map(name));
            let (question, values) = match &reply.message {
                FromWorker::Ask { ask, values } => (*ask, values),
                FromWorker::Done(Ending::Late) => return None,
                FromWorker::Done(_) => return Some(()),
            };
            shared.receive(&reply.shared, made).ok()?;
            let values: Option<Vec<_>> =
                values.iter().map(|wire| shared.decode(wire, made).ok()).collect();
            message = match self.answers.get(&wording(question, &Value::tuple(values?))) {
                Some(Some(answer)) => {
                    ToWorker::Value { value: shared.encode(&with_decoys(answer)) }
                }
                Some(None) => ToWorker::Absent {},
                None => ToWorker::Error { error: 0, text: String::new() },
            };
            outgoing = shared.take_outgoing();
        };
        if converse(ToWorker::Request(request.into())).is_none() {
            process.stop();
        }
        PublicValues(names)
    }
}

impl Cleared {
    /// Which of the `computed` values are public. `rehearse` is called unless all are known to be.
    pub fn among<'w>(
        &self,
        job: &str,
        computed: impl Iterator<Item = &'w Json>,
        rehearse: impl FnOnce() -> PublicValues,
    ) -> PublicValues {
        let key = |name: &String| {
            let mut hasher = fingerprinter();
            (job, name).hash(&mut hasher);
            hasher.finish()
        };
        let (mut public, open): (FxHashSet<_>, FxHashSet<_>) =
            computed.filter_map(name).partition(|name| self.0.get(&key(name)).is_some());
        if !open.is_empty() {
            for name in rehearse().0.into_iter().filter(|name| open.contains(name)) {
                self.0.insert(key(&name), (), 1);
                public.insert(name);
            }
        }
        PublicValues(public)
    }
}

impl PublicValues {
    pub fn include(&self, wire: &Json) -> bool {
        name(wire).is_some_and(|name| self.0.contains(&name))
    }
}

/// All values in a message, those in its containers included.
pub fn scalars(reply: &Reply) -> impl Iterator<Item = &Json> {
    items(&reply.shared).iter().flat_map(|content| items(&content[2])).chain(reply.value())
}

/// An object has one only if the worker can see all that it holds.
fn name(wire: &Json) -> Option<String> {
    match wire[0].as_str() {
        Some("handle") => wire[4].as_str().map(|essence| format!("<{essence}>")),
        Some("ref") => None,
        _ => Some(wire.to_string()),
    }
}

fn wording(question: Question, values: &Value) -> String {
    format!("{question:?}{}", values.repr())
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
