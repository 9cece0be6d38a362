//! Who uses a pillar key or a grain: the lines that read it, and the lines and states that its value ends up in.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::{look_up, path_in};
use crate::inspect::{Compiled, Location, Workspace};
use crate::salt::lowstate::Chunk;
use crate::salt::{Lowstate, Render};
use crate::source::Place;
use crate::value::{Extent, Input, Kind, Read, Value};

pub struct Use {
    pub location: Location,
    /// The masked source line.
    pub text: String,
    /// The IDs of the states that the line is part of.
    pub states: Vec<String>,
}

impl Workspace {
    /// The lines that print the value come first, then those that only read it.
    pub fn uses(&self, compiled: &Compiled, input: Input, path: &[Value]) -> Vec<Use> {
        let data = if input == Input::Pillar { &compiled.pillar.data } else { compiled.minion.grains_for_templates() };
        let mut origins = FxHashSet::default();
        if let Some((_, value)) = look_up(data, path) {
            each_value(&value, &mut |value| origins.extend([value.origin]));
        }
        origins.remove(&Place::NONE);
        let touches = |read: &&Read| {
            read.input == input
                && (read.path.starts_with(path) || read.extent != Extent::Key && path.starts_with(&read.path))
        };
        let line_of = |place: Place| Place::new(place.file(), place.line(), 1);

        let (mut printed, mut read): (IndexMap<Place, (Place, IndexSet<String>)>, IndexMap<_, _>) = Default::default();
        let pillar_renders = compiled.pillar.outcome.renders.len();
        for (index, render) in compiled.renders().enumerate() {
            let is_pillar = index < pillar_renders;
            // In a pillar file, a value with that origin is the definition itself.
            let runs = render
                .text
                .iter()
                .filter(|_| !is_pillar || input != Input::Pillar)
                .flat_map(|text| text.pieces())
                .map(|(_, run)| run);
            let printing: IndexMap<_, _> =
                runs.filter(|run| origins.contains(&run.origin)).map(|run| (line_of(run.site), run.site)).collect();
            let reading: IndexMap<_, _> =
                render.record.reads.iter().filter(touches).map(|read| (line_of(read.site), read.site)).collect();
            for (lines, found) in [(&printing, &mut printed), (&reading, &mut read)] {
                if lines.is_empty() {
                    continue;
                }
                for (line, site) in lines {
                    found.entry(*line).or_insert((*site, IndexSet::new()));
                }
                for (line, id) in states_on(render, |place| !is_pillar && lines.contains_key(&line_of(place))) {
                    found[&line_of(line)].1.insert(self.mask.message(&id.named()));
                }
            }
        }
        for chunk in compiled.lowstate.iter().flat_map(Lowstate::chunks) {
            let named = chunk.arguments().flat_map(|(name, value)| keys_named_by(compiled, chunk, name, value));
            for key in
                named.filter(|key| key.input == input && (key.path.starts_with(path) || path.starts_with(&key.path)))
            {
                let (_, states) = printed.entry(line_of(key.site)).or_insert((key.site, IndexSet::new()));
                states.insert(self.mask.message(&chunk.id().named()));
            }
        }
        read.retain(|line, _| !printed.contains_key(line));
        let describe = |(site, states): (Place, IndexSet<String>)| {
            let mention = self.source_mention(site);
            Some(Use { location: mention.location?, text: mention.text, states: states.into_iter().collect() })
        };
        printed.into_values().chain(read.into_values()).filter_map(describe).collect()
    }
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
pub(super) fn keys_named_by(compiled: &Compiled, chunk: Chunk, name: &Value, value: &Value) -> Vec<NamedKey> {
    let Some((input, data)) = name.as_str().and_then(|name| data_named_by(compiled, name)) else { return vec![] };
    let delimiter = chunk.argument("contents_delimiter").and_then(Value::as_str).unwrap_or(":");
    let named = |key: &Value| {
        let typed = key.as_str().filter(|_| !key.is_secret())?.replace(delimiter, ":");
        Some(NamedKey { input, path: path_in(data, &typed), site: key.site })
    };
    match value.as_list() {
        Some(keys) => keys.inspect().iter().filter_map(named).collect(),
        None => named(value).into_iter().collect(),
    }
}

/// Each place in a rendered SLS that is wanted, with the ID that it stands under.
fn states_on(render: &Render, is_wanted: impl Fn(Place) -> bool) -> Vec<(Place, Value)> {
    let mut found = vec![];
    if let Some(states) = render.data.as_map().filter(|_| render.sls().is_some()) {
        for (id, body) in states.inspect().iter() {
            let mut visit = |value: &Value| found.extend(is_wanted(value.site).then(|| (value.site, id.clone())));
            visit(id);
            each_value(body, &mut visit);
        }
    }
    found
}

pub fn each_value(value: &Value, visit: &mut impl FnMut(&Value)) {
    visit(value);
    match &value.kind {
        Kind::List(list) => list.inspect().iter().for_each(|item| each_value(item, visit)),
        Kind::Map(map) => map.inspect().iter().for_each(|(key, item)| {
            visit(key);
            each_value(item, visit);
        }),
        _ => {}
    }
}
