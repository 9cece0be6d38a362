//! Answers an editor's [`Probe`](crate::jinja::Probe).

use super::objects::{Native, native};
use super::{Evaluator, globals, lookup};
use crate::jinja::ProbeResult;
use crate::jinja::ast::{Expr, Form};
use crate::jinja::probe::NAME;
use crate::value::{Entries, Map, Value};

const LOOP_ATTRIBUTES: [&str; 9] =
    ["index", "index0", "first", "last", "length", "revindex", "revindex0", "previtem", "nextitem"];

impl Evaluator<'_> {
    /// Whether the expression of a `do` was a probe's, and so has been dealt with.
    pub fn answers_probe(&mut self, expression: &Expr) -> bool {
        let Form::Call(call) = &expression.form else { return false };
        let is_probe = matches!(&call.callee.form, Form::Variable(name) if name.text == NAME);
        let Some(probe) = is_probe.then(|| self.host.probe()).flatten() else { return false };
        let mut values = call.args.iter().map(|argument| &argument.value);
        let label =
            values.next().and_then(|label| self.evaluate(label).ok()?.as_int()).unwrap_or_default()
                as usize;
        if probe.wants(label) {
            probe.add(
                match values.next().map(|expression| self.evaluate(expression)?.defined().cloned())
                {
                    Some(Ok(value)) => ProbeResult {
                        label,
                        path: value.as_map().and_then(Map::watched_path),
                        parts: self.parts(&value),
                        value: Ok(self.snapshot(value)),
                    },
                    Some(failure) => {
                        ProbeResult { label, value: failure, parts: vec![], path: None }
                    }
                    None => ProbeResult {
                        label,
                        value: Ok(Value::NONE),
                        parts: self.variables(),
                        path: None,
                    },
                },
            );
        }
        true
    }

    fn parts(&mut self, owner: &Value) -> Vec<(Value, Value)> {
        let parts = match native(owner) {
            Some(Native::Module { frame, .. } | Native::Namespace(frame)) => {
                let Ok(frame) = self.scopes.index(*frame) else { return vec![] };
                let exported = self
                    .scopes
                    .frame(frame)
                    .variables
                    .iter()
                    .filter(|(_, variable)| !variable.is_imported);
                exported
                    .map(|(name, held)| {
                        (Value::from(name.text.clone()).at(held.set_at), held.value.clone())
                    })
                    .collect()
            }
            Some(Native::Loop(_)) => LOOP_ATTRIBUTES
                .iter()
                .map(|name| ((*name).into(), self.get_attribute(owner, name).unwrap_or_default()))
                .collect(),
            _ => owner.pairs(),
        };
        parts
            .into_iter()
            .map(|(key, part)| (key, self.snapshot(lookup::taken_from(owner, part))))
            .collect()
    }

    fn variables(&mut self) -> Vec<(Value, Value)> {
        let given = self.given_variables();
        let own = self.scopes.visible().map(|(name, held)| {
            (Value::from(name.text.clone()).at(held.set_at), held.value.clone())
        });
        let built_in = globals::NAMES
            .iter()
            .map(|(name, global)| ((*name).into(), Native::Global(*global).into()));
        let mut innermost = Entries::default();
        for (name, value) in own.chain(given).chain(built_in).collect::<Vec<_>>() {
            innermost.get_or_insert_with(name, || self.snapshot(value));
        }
        innermost.into_iter().collect()
    }

    /// The value as it is now, whatever the template goes on to do with it.
    fn snapshot(&mut self, value: Value) -> Value {
        let value = self.settle(value.clone()).unwrap_or(value);
        Value { marks: value.all_own_marks(), ..value.deep_copy() }
    }
}
