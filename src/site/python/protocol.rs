//! The messages between the engine and a worker, one line of JSON each. assets/worker/link.py is
//! the other half, and marshal.rs says how the values in them are written.
//!
//! The engine sends a [`Request`]. The worker asks any number of [`Question`]s, each of which gets
//! an answer or a nested request, and then reports an [`Ending`].

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::base::{FileId, Place};

#[derive(Serialize)]
pub struct Outgoing<'a> {
    #[serde(flatten)]
    pub message: &'a ToWorker,
    /// The containers that are new or have changed since the last message.
    pub shared: &'a Json,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum ToWorker {
    Request(Box<Request>),
    Value {
        value: Json,
    },
    /// What the worker asked for does not exist.
    Absent {},
    /// The call that the worker asked for failed. The engine keeps the problem under this number.
    Error {
        error: usize,
        text: String,
    },
}

#[derive(Serialize)]
pub struct Request {
    #[serde(rename = "do")]
    pub kind: JobKind,
    pub values: Vec<Json>,
    /// The effects that the worker's guard lets through.
    pub allowed: Vec<String>,
    pub seconds: f64,
    /// The text of the tree's Python by path, unless the worker has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tree: Option<BTreeMap<String, String>>,
    /// Only in the first request of a render.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionStart>,
}

/// Each is a `do_` method in assets/worker/jobs.py.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum JobKind {
    Call,
    CallExtension,
    Has,
    Operate,
    Render,
    ExtPillar,
    MasterTops,
    Runner,
    Grains,
}

#[derive(Serialize)]
pub struct SessionStart {
    /// The work trees that are read at a git revision.
    pub past: Vec<String>,
    /// Each path of the master's, and the folder that stands for it here.
    pub moved: Vec<(PathBuf, PathBuf)>,
    pub same_minion: bool,
    /// For each kind of module, the files that might go by each name.
    pub catalog: BTreeMap<&'static str, BTreeMap<String, Vec<String>>>,
    pub utility_folders: Vec<String>,
}

#[derive(Deserialize)]
pub struct Reply {
    #[serde(flatten)]
    pub message: FromWorker,
    /// The containers that are new or have changed since the last message.
    pub shared: Json,
    /// Where the tree's code is, innermost first.
    #[serde(default)]
    pub at: Vec<Frame>,
    /// The function that the job ran.
    pub entry: Option<Frame>,
    /// The numbers of the containers that the worker no longer holds.
    #[serde(default)]
    pub released: Vec<i64>,
    /// The files that the code opened for itself.
    #[serde(default)]
    pub opened: Vec<String>,
    /// Whether the job has used what a module remembers from call to call.
    pub uses_state: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum FromWorker {
    Ask { ask: Question, values: Vec<Json> },
    Done(Ending),
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// The result of a function of `__salt__`.
    Call,
    /// Whether `__salt__` has a function.
    Has,
    /// Pillar, grains or options: whole, or one key.
    Input,
    /// What another renderer makes of some data.
    Render,
    /// What was at a path at the git revision.
    Past,
    /// The text of a file on the file server.
    File,
}

#[derive(Deserialize)]
#[serde(tag = "done", rename_all = "kebab-case")]
pub enum Ending {
    Value {
        value: Json,
    },
    /// No module offers the function.
    Absent,
    /// The code needed the content of the unknown or undefined value with this number.
    Unknown {
        number: usize,
    },
    /// The guard stopped an effect of this kind.
    Refused {
        kind: String,
        what: String,
    },
    /// The interpreter lacks this module.
    Lacks {
        what: String,
    },
    Late,
    /// The code let the [`ToWorker::Error`] with this number through.
    PassedOn {
        number: usize,
    },
    /// An exception. Its text is `constant` if it is written out in the code.
    Raised {
        kind: String,
        what: String,
        constant: bool,
    },
}

/// A file, a line, and perhaps a column.
#[derive(Deserialize)]
pub struct Frame(Vec<Json>);

impl Frame {
    pub fn place(&self) -> Place {
        place(&self.0)
    }
}

/// The place that the parts of a [`Frame`] name.
pub fn place(parts: &[Json]) -> Place {
    let number = |index: usize| parts.get(index).and_then(Json::as_u64).unwrap_or(1) as u32;
    match parts.first().and_then(Json::as_str) {
        Some(path) => Place::new(FileId::of(path), number(1), number(2)),
        None => Place::NONE,
    }
}

impl Reply {
    /// Whether it ends the job with a value that owes nothing to a file or an earlier call.
    pub fn is_self_contained(&self) -> bool {
        self.value().is_some() && !self.uses_state && self.opened.is_empty()
    }

    /// The job's result, if it ended with one.
    pub fn value(&self) -> Option<&Json> {
        match &self.message {
            FromWorker::Done(Ending::Value { value }) => Some(value),
            _ => None,
        }
    }
}
