//! Who uses a pillar key or a grain: the lines that read it, and the lines and states that its
//! value ends up in.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::{look_up, path_in};
use crate::base::{Cache, Place};
use crate::salt::lowstate::Chunk;
use crate::salt::targeting::Target;
use crate::salt::top::Top;
use crate::salt::{Lowstate, Render};
use crate::value::{Extent, Input, Marks, Read, RunKind, Text, Value, each_value, hash_of};
use crate::workspace::{Compiled, Location, Redacted, Workspace};

pub struct Use {
    pub location: Location,
    /// The source line.
    pub text: Redacted,
    /// The IDs of the states that the line is part of.
    pub states: Vec<Redacted>,
    /// The minion gets to the line only if a guess is right.
    pub is_guess: bool,
}

/// By the start of a line: the place of the use in it, and the IDs of the states that it is a part
/// of.
type Lines = IndexMap<Place, (Place, IndexSet<Redacted>)>;

/// A render with more reads or runs of text than this is searched once for all who share it.
const LONG_RENDER: usize = 256;

/// The origins of a value and its parts, by its fingerprint.
#[derive(Default)]
struct Origins(Cache<u64, Arc<FxHashSet<Place>>, 64>);

/// By a hash of the render's address and the question. Holding the render keeps the address its own.
#[derive(Default)]
struct Searched(Cache<u64, (Arc<Render>, Arc<Sites>), 64>);

/// The places at which one render uses a key.
struct Sites {
    printed: IndexSet<Place>,
    read: IndexSet<Place>,
}

impl Workspace {
    /// The lines that print the value come first, then those that only read it.
    pub fn uses(&self, compiled: &Compiled, input: Input, path: &[Value]) -> Vec<Use> {
        let data = if input == Input::Pillar {
            &compiled.pillar.data
        } else {
            compiled.minion.grains_for_templates()
        };
        let value = look_up(data, path).map(|(_, value)| value);
        let (mut printed, mut read) = (Lines::default(), Lines::default());
        let mut guessed = FxHashSet::default();
        let pillar_renders = compiled.pillar.outcome.renders.len();
        for (index, render) in compiled.renders().enumerate() {
            let known = printed.len() + read.len();
            let is_pillar = index < pillar_renders;
            // In a pillar file, a value with that origin is the definition itself.
            let printable = value.as_ref().filter(|_| !is_pillar || input != Input::Pillar);
            let sites = self.sites_in(render, input, path, printable);
            let states = Some(&**render).filter(|_| !is_pillar);
            self.add_lines(&mut printed, &sites.printed, states);
            self.add_lines(&mut read, &sites.read, states);
            if printed.len() + read.len() > known {
                guessed.extend(guessed_lines(render));
            }
        }
        for chunk in compiled.lowstate.iter().flat_map(Lowstate::chunks) {
            let named = chunk
                .arguments()
                .flat_map(|(name, value)| keys_named_by(compiled, chunk, name, value));
            for key in named.filter(|key| {
                key.input == input && (key.path.starts_with(path) || path.starts_with(&key.path))
            }) {
                let (_, states) =
                    printed.entry(line_of(key.site)).or_insert((key.site, IndexSet::new()));
                states.insert(self.mask.message(&chunk.id().name_for_message()));
            }
        }
        for site in compiled.tops().flat_map(|top| targets_testing(top, input, path)) {
            read.entry(line_of(site)).or_insert((site, IndexSet::new()));
        }
        for tgt in compiled.steps().iter().flat_map(|step| &step.jobs).flat_map(|job| &job.tgt) {
            let site = tgt.expression.pos;
            if tgt.target(&self.engine.options, compiled.minion.release).tests_key(input, path) {
                read.entry(line_of(site)).or_insert((site, IndexSet::new()));
            }
        }
        read.retain(|line, _| !printed.contains_key(line));
        let describe = |(site, states): (Place, IndexSet<Redacted>)| {
            let mention = self.source_mention(site);
            Some(Use {
                location: mention.location?,
                text: mention.text,
                states: states.into_iter().collect(),
                is_guess: guessed.contains(&line_of(site)),
            })
        };
        printed.into_values().chain(read.into_values()).filter_map(describe).collect()
    }

    /// Where a render reads a key, and where it prints `value` or a part of it.
    fn sites_in(
        &self,
        render: &Arc<Render>,
        input: Input,
        path: &[Value],
        value: Option<&Value>,
    ) -> Arc<Sites> {
        let runs = || render.text.iter().flat_map(|text| text.runs());
        let touches = |read: &&Read| {
            read.input == input
                && !read.incidental
                && (read.path.starts_with(path)
                    || read.extent != Extent::Key && path.starts_with(&read.path))
        };
        let search = || {
            let origins = value.map(|value| self.origins_within(value)).unwrap_or_default();
            let printed = runs().filter(|run| origins.contains(&run.origin)).map(|run| run.pos);
            let read = render.record.reads.iter().filter(touches).map(|read| read.pos);
            Arc::new(Sites { printed: printed.collect(), read: read.collect() })
        };
        if render.record.reads.len() <= LONG_RENDER && runs().nth(LONG_RENDER).is_none() {
            return search();
        }
        let key = hash_of((Arc::as_ptr(render), input, path, value.map(Value::fingerprint)));
        let known = &self.engine.cache_for_revision.get::<Searched>().0;
        known.get_or_make(key, || (render.clone(), search())).1
    }

    fn origins_within(&self, value: &Value) -> Arc<FxHashSet<Place>> {
        let known = &self.engine.cache_for_revision.get::<Origins>().0;
        known.get_or_make(value.fingerprint(), || {
            let mut origins = FxHashSet::default();
            each_value(value, &mut |part| origins.extend([part.origin]));
            origins.remove(&Place::NONE);
            origins.into()
        })
    }

    /// Adds the lines of `sites`, each with the states of a render that it is a part of.
    fn add_lines(&self, found: &mut Lines, sites: &IndexSet<Place>, states: Option<&Render>) {
        let lines: IndexMap<_, _> = sites.iter().map(|site| (line_of(*site), *site)).collect();
        for (line, site) in &lines {
            found.entry(*line).or_insert((*site, IndexSet::new()));
        }
        let Some(render) = states.filter(|_| !lines.is_empty()) else { return };
        for (place, id) in states_on(render, |place| lines.contains_key(&line_of(place))) {
            found[&line_of(place)].1.insert(self.mask.message(&id.name_for_message()));
        }
    }
}

pub(super) fn line_of(place: Place) -> Place {
    Place::new(place.file(), place.line(), 1)
}

/// The places of a top file's targets that test a key, whether or not they match.
fn targets_testing(top: &Top, input: Input, path: &[Value]) -> Vec<Place> {
    /// Most of a long top file names minions, and tests no key at all.
    struct KeyTest(Place, Target);
    let outermost = top.findings(|block| {
        let tests_any = [Input::Pillar, Input::Grains].map(|it| block.target.tests_key(it, &[]));
        tests_any.contains(&true).then(|| KeyTest(block.expression.pos, block.target.clone()))
    });
    let outermost = outermost.into_iter().map(|KeyTest(site, target)| (*site, target));
    let all = outermost.chain(top.nested().map(|block| (block.expression.pos, &block.target)));
    all.filter(|(_, target)| target.tests_key(input, path)).map(|(site, _)| site).collect()
}

/// The lines whose own text a render printed under a guess.
fn guessed_lines(render: &Render) -> Vec<Place> {
    let guesses = render.text.iter().filter(|text| text.marks().contains(Marks::GUESSED));
    let mut lines = vec![];
    for (piece, run) in guesses.flat_map(Text::pieces) {
        if run.kind == RunKind::Literal && run.marks.contains(Marks::GUESSED) {
            let written = (run.pos.line()..).zip(piece.lines());
            let written = written.filter(|(_, line)| !line.trim().is_empty());
            lines.extend(written.map(|(number, _)| Place::new(run.pos.file(), number, 1)));
        }
    }
    lines
}

/// A key that a state function reads by itself as it runs.
pub(super) struct NamedKey {
    pub input: Input,
    pub path: Vec<Value>,
    pub site: Place,
}

/// The data in which an argument such as `contents_pillar` names keys.
pub fn data_named_by<'c>(compiled: &'c Compiled, argument: &str) -> Option<(Input, &'c Value)> {
    match argument {
        "contents_pillar" | "dataset_pillar" => Some((Input::Pillar, &compiled.pillar.data)),
        "contents_grains" => Some((Input::Grains, &compiled.minion.grains)),
        _ => None,
    }
}

/// The keys that an argument such as `contents_pillar` names.
pub(super) fn keys_named_by(
    compiled: &Compiled,
    chunk: Chunk,
    name: &Value,
    value: &Value,
) -> Vec<NamedKey> {
    let Some((input, data)) = name.as_str().and_then(|name| data_named_by(compiled, name)) else {
        return vec![];
    };
    let delimiter = chunk.argument("contents_delimiter").and_then(Value::as_str).unwrap_or(":");
    let named = |key: &Value| {
        let typed = key.as_str().filter(|_| !key.is_secret())?.replace(delimiter, ":");
        Some(NamedKey { input, path: path_in(data, &typed), site: key.pos })
    };
    match value.as_list() {
        Some(keys) => keys.read_untracked().iter().filter_map(named).collect(),
        None => named(value).into_iter().collect(),
    }
}

/// Each place in a rendered SLS that is wanted, with the ID that it stands under.
fn states_on(render: &Render, is_wanted: impl Fn(Place) -> bool) -> Vec<(Place, Value)> {
    let mut found = vec![];
    if let Some(states) = render.data.as_map().filter(|_| render.sls().is_some()) {
        for (id, body) in states.read_untracked().iter() {
            let mut visit =
                |value: &Value| found.extend(is_wanted(value.pos).then(|| (value.pos, id.clone())));
            visit(id);
            each_value(body, &mut visit);
        }
    }
    found
}
