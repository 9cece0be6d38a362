//! What the Fleet view groups minions by, and what each minion has of it.

use super::Snapshot;
use super::outline::ids::child_id;
use super::outline::{Outline, Topic};
use crate::base::{Cache, Place};
use crate::query::explain::look_up;
use crate::query::rendered_lines;
use crate::salt::lowstate::Chunk;
use crate::value::{Input, Value};
use crate::workspace::{Compiled, Mask, Redacted, Stage, Workspace};

const VALUE_ROOM: usize = 200;

#[derive(Clone, Default, PartialEq)]
pub enum Grouping {
    #[default]
    Nothing,
    Key(Input, Vec<Value>),
    /// A state's ID and module.
    State(Value, String),
    Sls(String),
    /// The path of a file that states write.
    File(Value),
    /// What was typed for `find`, which makes groups of its own.
    Find(String),
}

/// Minions with equal holdings are one group.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holding {
    /// A hash of what they have.
    Has(u64),
    Absent,
    Broken,
}

/// What one minion has.
#[derive(Clone)]
pub struct Held {
    pub holding: Holding,
    /// A value on one line, the arguments of a state, the states of an SLS or the text of a file.
    pub lines: Vec<Redacted>,
    pub place: Place,
}

/// By the fingerprints of a key and its value. Many minions have the same, and it may be large.
#[derive(Default)]
struct HeldValues(Cache<(Mask, u64, u64), Held, 1024>);

impl Snapshot {
    /// What a row of one of this snapshot's outlines stands for.
    pub(crate) fn grouping_at(&self, outline: &Outline, index: usize) -> Grouping {
        let compiled = &self.compiled;
        let found = || match &outline.rows().get(index)?.topic {
            Topic::Key(_) => outline.key_at(index).map(|(input, path)| Grouping::Key(input, path)),
            Topic::State(key) | Topic::Argument(key) => {
                let chunk = compiled.lowstate.as_ref()?.chunk(*key);
                Some(Grouping::State(chunk.id().clone(), chunk.module().into()))
            }
            Topic::Sls(file) => Some(Grouping::Sls(
                compiled.highstate.as_ref()?.files.get(*file)?.sls.name.to_string(),
            )),
            Topic::File(file) => {
                let files = &compiled.written_files(&self.workspace.engine).files;
                Some(Grouping::File(files.get(*file)?.path.clone()))
            }
            _ => None,
        };
        found().unwrap_or_default()
    }
}

impl Grouping {
    /// Empty if there is no grouping.
    pub fn name(&self, workspace: &Workspace) -> Redacted {
        match self {
            Self::Nothing => "".into(),
            Self::Key(_, path) => workspace.key_text(path),
            Self::State(name, _) | Self::File(name) => workspace.label(name),
            Self::Sls(name) | Self::Find(name) => workspace.say(name),
        }
    }

    pub(super) fn held_by(&self, workspace: &Workspace, compiled: &Compiled) -> Held {
        let chunks = || compiled.lowstate.iter().flat_map(|lowstate| lowstate.chunks());
        let (stage, held) = match self {
            Self::Nothing | Self::Find(_) => return Held::without(Holding::Absent),
            Self::Key(Input::Pillar, path) => {
                (Stage::Pillar, value_at(workspace, &compiled.pillar.data, path))
            }
            Self::Key(_, path) => {
                let held = value_at(workspace, &compiled.minion.grains, path);
                return held.unwrap_or(Held::without(Holding::Absent));
            }
            Self::State(id, module) => {
                let own =
                    Vec::from_iter(chunks().filter(|it| it.id() == id && it.module() == module));
                let lines = own.iter().flat_map(|chunk| arguments(workspace, *chunk)).collect();
                (Stage::Highstate, own.first().map(|first| Held::of(lines, first.id().pos)))
            }
            Self::Sls(name) => {
                let mut files = compiled.highstate.iter().flat_map(|high| high.files.iter());
                let states = chunks().filter(|chunk| chunk.file().sls.name == *name);
                let line = |it: Chunk| workspace.label(it.id()) + "  " + workspace.function_of(it);
                let file = files.find(|file| file.sls.name == *name);
                (Stage::Highstate, file.map(|it| Held::of(states.map(line).collect(), it.mention)))
            }
            Self::File(path) => (Stage::Highstate, text_at(workspace, compiled, path)),
        };
        if compiled.refused_at().is_some_and(|refused| refused <= stage) {
            return Held::without(Holding::Broken);
        }
        held.unwrap_or(Held::without(Holding::Absent))
    }
}

impl Held {
    pub(super) fn without(holding: Holding) -> Self {
        Self { holding, lines: vec![], place: Place::NONE }
    }

    fn of(lines: Vec<Redacted>, place: Place) -> Self {
        Self { holding: Holding::Has(child_id(0, &lines)), lines, place }
    }
}

fn value_at(workspace: &Workspace, data: &Value, path: &[Value]) -> Option<Held> {
    let (key, value) = look_up(data, path)?;
    let known = &workspace.engine.cache_for_revision.get::<HeldValues>().0;
    let held = || Held {
        // Two secrets can differ and look the same, and so can two long values.
        holding: Holding::Has(child_id(0, value.repr())),
        lines: vec![workspace.mask.value_under(&key, &value).preview(VALUE_ROOM)],
        place: if value.is_container() { key.origin } else { value.origin },
    };
    Some(known.get_or_make((workspace.mask, key.fingerprint(), value.fingerprint()), held))
}

fn arguments(workspace: &Workspace, chunk: Chunk) -> Vec<Redacted> {
    let line = |(name, value): (&Value, &Value)| {
        workspace.label(name) + ": " + workspace.mask.value_under(name, value).preview(usize::MAX)
    };
    let first = workspace.function_of(chunk) + "  " + workspace.label(chunk.name());
    std::iter::once(first).chain(chunk.arguments().map(line)).collect()
}

fn text_at(workspace: &Workspace, compiled: &Compiled, path: &Value) -> Option<Held> {
    let files = &compiled.written_files(&workspace.engine).files;
    let file = files.iter().find(|file| file.path == *path)?;
    let place = file.content.place();
    workspace.trace_secrets_at(compiled, std::iter::once(place));
    let lines = match file.content.marked_text(&workspace.engine, file.is_private) {
        Some(text) => rendered_lines(workspace, &text).into_iter().map(|it| it.text).collect(),
        None => vec![workspace.file_summary(file)],
    };
    Some(Held::of(lines, place))
}
