//! How a state came to be: the lines that brought it in, the source of each argument, and its
//! requisites.

use super::uses::keys_named_by;
use super::{Mention, Trace};
use crate::base::{Code, Problem};
use crate::query::Basis;
use crate::salt::highstate::SlsFile;
use crate::salt::lowstate::{Chunk, ChunkId, Edge, Via};
use crate::salt::{Highstate, Lowstate};
use crate::value::{Value, secret};
use crate::workspace::{Compiled, Location, Redacted, Workspace};

pub struct StateExplanation {
    pub chunk: ChunkId,
    pub id: Redacted,
    /// Such as `file.managed`.
    pub function: Redacted,
    pub name: Redacted,
    pub sls: Redacted,
    pub location: Option<Location>,
    /// Of the fact that the minion has it.
    pub basis: Basis,
    /// The target in the top file, then each include.
    pub via: Vec<Mention>,
    pub arguments: Vec<Argument>,
    pub requires: Vec<Link>,
    pub required_by: Vec<Link>,
}

pub struct Argument {
    pub name: Redacted,
    pub value: Redacted<Value>,
    pub location: Option<Location>,
    pub trace: Trace,
    /// What `extend` or `use` did to it.
    pub changes: Vec<Mention>,
}

/// A requisite, seen from one of its ends.
pub struct Link {
    /// The state at the other end.
    pub chunk: ChunkId,
    pub id: Redacted,
    pub function: Redacted,
    /// As it is written: `watch`, `require_in`.
    pub kind: Redacted,
    pub location: Option<Location>,
}

impl Workspace {
    /// One explanation for each call under the ID, or with that name. If there is none, the reason.
    pub(crate) fn explain_state(
        &self,
        compiled: &Compiled,
        id: &str,
    ) -> Result<Vec<StateExplanation>, Box<Problem>> {
        let chunks = || compiled.lowstate.iter().flat_map(Lowstate::chunks);
        let called = |label: for<'a> fn(Chunk<'a>) -> &'a Value| -> Vec<_> {
            chunks()
                .filter(|chunk| label(*chunk).to_text() == id)
                .filter_map(|chunk| self.explain_chunk(compiled, chunk.key))
                .collect()
        };
        let found = Some(called(|chunk| chunk.id()))
            .filter(|found| !found.is_empty())
            .unwrap_or_else(|| called(|chunk| chunk.name()));
        if !found.is_empty() {
            return Ok(found);
        }
        // `diff` names a call as `ID:module.function`.
        if let Some((state, function)) = id.rsplit_once(':')
            && let Ok(mut calls) = self.explain_state(compiled, state)
        {
            calls.retain(|call| *call.function == *function);
            if !calls.is_empty() {
                return Ok(calls);
            }
        }
        let problem = Problem::note(
            Code::NoState,
            format!("{} has no state called `{id}`", compiled.minion.id),
        );
        let mut declared =
            compiled.highstate.iter().flat_map(Highstate::states).map(|(_, state)| &state.id.value);
        Err(match declared.find(|declared| declared.to_text() == id) {
            Some(declared) => {
                problem.with_note(declared.pos, "it is declared here, but is excluded or malformed")
            }
            None => problem.suggesting(id, chunks().map(|chunk| chunk.id().name_for_message())),
        })
    }

    pub(crate) fn explain_chunk(
        &self,
        compiled: &Compiled,
        key: ChunkId,
    ) -> Option<StateExplanation> {
        let (highstate, lowstate) = (compiled.highstate.as_ref()?, compiled.lowstate.as_ref()?);
        let chunk = lowstate.chunk(key);
        let link = |edge: &Edge, other: ChunkId| {
            let other = lowstate.chunk(other);
            let kind = format!(
                "{}{}",
                edge.kind.keyword(),
                if edge.via == Via::Reverse { "_in" } else { "" }
            );
            Link {
                chunk: other.key,
                id: self.label(other.id()),
                function: self.function_of(other),
                kind: self.say(kind),
                location: self.locate(edge.place),
            }
        };
        Some(StateExplanation {
            chunk: key,
            id: self.label(chunk.id()),
            function: self.function_of(chunk),
            name: self.label(chunk.name()),
            sls: self.say(chunk.sls()),
            location: self.locate(chunk.id().pos),
            basis: Basis::of_state(chunk),
            via: self.brought_in_by(highstate, chunk),
            arguments: chunk
                .arguments()
                .map(|(name, value)| self.argument(compiled, chunk, name, value))
                .collect(),
            requires: chunk.requisites().map(|edge| link(edge, edge.target)).collect(),
            required_by: chunk.dependents().map(|edge| link(edge, edge.dependent)).collect(),
        })
    }

    fn argument(&self, compiled: &Compiled, chunk: Chunk, name: &Value, value: &Value) -> Argument {
        let changes = chunk.changes().filter(|change| change.key == *name).map(|change| {
            let how = if change.via == Via::Use { "use" } else { "extend" };
            let before = change.before.as_ref().map(|before| {
                format!("; it was {}", secret::under_key(name, before.clone()).repr_for_message())
            });
            self.mention(change.key.pos, format!("set by `{how}`{}", before.unwrap_or_default()))
        });
        let mut trace = self.trace(compiled, value);
        let named = keys_named_by(compiled, chunk, name, value);
        trace.inputs.extend(
            named.iter().map(|key| self.describe_read(compiled, key.input, &key.path, false)),
        );
        Argument {
            name: self.label(name),
            value: self.mask.value_under(name, value),
            location: self.locate(name.pos),
            trace,
            changes: changes.collect(),
        }
    }

    fn brought_in_by(&self, highstate: &Highstate, chunk: Chunk) -> Vec<Mention> {
        let files =
            std::iter::successors(Some(chunk.file()), |file| highstate.files.get(file.includer?));
        let describe = |file: &SlsFile| {
            let name = file.render.sls().cloned().unwrap_or_default();
            let mut blocks =
                highstate.top.iter().flat_map(|top| top.tried()).map(|entry| &entry.block);
            match blocks.find(|block| block.names().any(|listed| listed.pos == file.mention)) {
                _ if file.includer.is_some() => {
                    self.mention(file.mention, format!("includes {name}"))
                }
                Some(block) => self.mention(file.mention, block.expression.repr_for_message()),
                None => self.mention(file.mention, name),
            }
        };
        let mut via: Vec<_> = files.map(describe).collect();
        via.reverse();
        via
    }
}
