//! What the rules about pillar ask of a minion's pillar files.

use std::sync::Arc;

use crate::base::{FileId, Place};
use crate::salt::pillar::{Layer, Source};
use crate::salt::{Render, Role};
use crate::value::Value;
use crate::workspace::Compiled;

/// The note that leads from a look-up which finds nothing to the key that it is meant for.
pub const SET_HERE: &str = "it is set here";

pub fn pillar_renders(compiled: &Compiled) -> impl Iterator<Item = &Arc<Render>> {
    compiled.pillar.outcome.renders.iter().filter(|render| render.role != Role::Managed)
}

/// Visits each key under `data` that only mappings lead to, with the keys above it and its value.
pub fn each_entry(
    data: &Value,
    above: &mut Vec<Value>,
    visit: &mut impl FnMut(&[Value], &Value, &Value),
) {
    let Some(map) = data.as_map() else { return };
    for (key, value) in map.read_untracked().iter() {
        visit(above, key, value);
        if value.as_map().is_some() {
            above.push(key.clone());
            each_entry(value, above, visit);
            above.pop();
        }
    }
}

/// The value at a path that leads through mappings only.
pub fn value_at(data: &Value, path: &[Value]) -> Option<Value> {
    path.iter().try_fold(data.clone(), |owner, key| owner.as_map()?.get(key))
}

/// The last key of such a path as it is written, with its value.
pub fn entry_at(data: &Value, path: &[Value]) -> Option<(Value, Value)> {
    let (last, above) = path.split_last()?;
    let owner = value_at(data, above)?;
    Some((owner.as_map()?.key(last)?, owner.as_map()?.get(last)?))
}

/// The path under which a layer holds the keys of `file`, if it is that file's.
pub fn under(layer: &Layer, wanted: FileId) -> Option<&[Value]> {
    match &layer.source {
        Source::Sls { file, under, .. } if *file == wanted => Some(under),
        _ => None,
    }
}

/// Where another pillar file sets a key. A file that reads its own key is leaving room for
/// `pillar=` to override it.
pub fn defined_elsewhere(layers: &[Layer], file: FileId, path: &[Value]) -> Option<Place> {
    let others = layers
        .iter()
        .filter(|layer| under(layer, file).is_none() && !matches!(layer.source, Source::Override));
    others.rev().find_map(|layer| Some(entry_at(&layer.data, path)?.0.pos))
}
