//! Looks at values in the middle of a render, for an editor. The editor puts [`Probe::tag`] into a
//! copy of the text.

use parking_lot::Mutex;

use crate::base::Result;
use crate::value::{Input, Value};

/// It means something only in a render whose [host](super::TemplateHost) has a probe.
pub(super) const NAME: &str = "__probe__";
/// A tag in a loop is passed again and again, and the first turns show the pattern.
const MOST_TURNS: usize = 32;

#[derive(Default)]
pub struct Probe(Mutex<Vec<ProbeResult>>);

/// What one tag saw as the render passed it. Nothing in it is masked.
pub struct ProbeResult {
    pub label: usize,
    pub value: Result<Value>,
    /// What may follow it after a dot, each name knowing where it is defined. Without an
    /// expression, the variables.
    pub parts: Vec<(Value, Value)>,
    /// Where it stands in pillar, grains or options, if it is a mapping of theirs.
    pub path: Option<(Input, Vec<Value>)>,
}

impl Probe {
    /// A tag that prints nothing and cannot fail. `expression` may be empty.
    pub fn tag(label: usize, expression: &str) -> String {
        format!("{{% do {NAME}({label}, {}) %}}", expression.replace(['\r', '\n'], " "))
    }

    /// All that has been seen since the last time.
    pub fn take(&self) -> Vec<ProbeResult> {
        std::mem::take(&mut self.0.lock())
    }

    pub(super) fn wants(&self, label: usize) -> bool {
        self.0.lock().iter().filter(|seen| seen.label == label).count() < MOST_TURNS
    }

    pub(super) fn add(&self, sighting: ProbeResult) {
        self.0.lock().push(sighting);
    }
}
