//! Why a pillar key is absent.

use std::collections::VecDeque;

use indexmap::IndexSet;

use super::merge_replay::definitions;
use super::{Mention, look_up, path_in};
use crate::base::{FileId, Place, did_you_mean};
use crate::salt::pillar::{Merger, Source};
use crate::salt::targeting::Verdict;
use crate::salt::top::Block;
use crate::value::{Map, Value, secret};
use crate::workspace::wording::counted;
use crate::workspace::{Compiled, Workspace};

/// A key in every host's own file is explained well enough by a few of them.
const MOST_FILES: usize = 5;

impl Workspace {
    /// It renders files that the minion does not get, so it costs about as much as a compile.
    pub(crate) fn why_absent(&self, compiled: &Compiled, path: &[Value]) -> Vec<Mention> {
        if look_up(&compiled.pillar.data, path).is_some() {
            return vec![];
        }
        let mut reasons = IndexSet::new();
        for definition in definitions(compiled, Merger::new(&self.site.options), path) {
            let rule =
                definition.lost_to.as_ref().map(|winner| self.why_lost(&definition, winner, path));
            reasons.extend(rule.map(|rule| {
                self.mention(definition.key.origin, format!("it is set here, and {rule}"))
            }));
        }
        reasons.extend(self.in_hidden_files(compiled, path));
        reasons.extend(self.in_other_files(compiled, path));
        reasons.extend(self.near_miss(compiled, path));
        let outcome = &compiled.pillar.outcome;
        for render in outcome.renders.iter().filter(|render| render.failed) {
            reasons.insert(
                self.mention(render.file.start(), "this file does not render, and might set it"),
            );
        }
        let mut asked = IndexSet::new();
        let hiding = outcome.all_gaps().filter(|gap| gap.hides_data());
        for gap in hiding.filter(|gap| asked.insert(gap.unknown.question())) {
            reasons.insert(self.mention(
                gap.place,
                format!("it might be set, given the answer to `{}`", gap.unknown.question()),
            ));
        }
        if reasons.is_empty() {
            reasons.extend(self.elsewhere(compiled, path));
        }
        if reasons.is_empty() {
            reasons.insert(self.mention(Place::NONE, "no pillar file sets it"));
        }
        reasons.into_iter().collect()
    }

    fn in_hidden_files(&self, compiled: &Compiled, path: &[Value]) -> Vec<Mention> {
        let mut reasons = vec![];
        for layer in &compiled.pillar.layers {
            let hidden = self.engine.hidden_layers(&compiled.minion, layer);
            for (key, value) in hidden.iter().filter_map(|hidden| look_up(&hidden.data, path)) {
                let (first, value) =
                    (self.name_of(layer), secret::under_key(&key, value).repr_for_message());
                let text = format!(
                    "it is set here, but {first} hides this whole file; merged key by key, the roots would give {value}"
                );
                reasons.push(self.mention(key.origin, text));
            }
        }
        reasons
    }

    /// Files under targets that the minion does not match, then files that no target lists.
    fn in_other_files(&self, compiled: &Compiled, path: &[Value]) -> Vec<Mention> {
        let (engine, top, roots) =
            (&self.engine, &compiled.pillar.top, &self.site.options.pillar_roots);
        let mut accounted: IndexSet<FileId> =
            compiled.pillar.outcome.renders.iter().map(|render| render.file).collect();
        let defined_by = |env: &str, names: Vec<Value>| {
            let layers = engine.pillar_of(&compiled.minion, env, names).layers;
            layers.into_iter().filter_map(|layer| match layer.source {
                Source::Sls { file, .. } => Some((file, look_up(&layer.data, path)?.0.origin)),
                _ => None,
            })
        };
        let mut reasons = vec![];
        let entries = top.entries();
        let missed =
            entries.iter().filter(|entry| !entry.is_match()).map(|entry| (&entry.block, None));
        for (block, dropped) in
            missed.chain(top.dropped().into_iter().map(|(block, why)| (block, Some(why))))
        {
            for (file, place) in defined_by(&block.env, block.names().cloned().collect()) {
                accounted.insert(file);
                let target = self
                    .locate(block.expression.pos)
                    .map(|location| location.to_string())
                    .unwrap_or_default();
                let why = dropped.map_or_else(
                    || self.why_no_match(compiled, block),
                    |why| format!("is not used: {why}"),
                );
                let text = format!(
                    "it is set here, but the target {} at {target} {why}",
                    block.expression.repr_for_message()
                );
                reasons.push(self.mention(place, text));
            }
        }
        if reasons.len() > MOST_FILES + 1 {
            let more = counted(reasons.split_off(MOST_FILES).len(), "more target");
            let text = format!("it is set under {more} that {} does not get", compiled.minion.id);
            reasons.push(self.mention(Place::NONE, text));
        }
        let word = path.last().map(Value::to_text).unwrap_or_default();
        let mentions_it = |file: FileId| matches!(engine.sources.read(file), Ok(Some(source)) if source.text.contains(&*word));
        for env in roots.names() {
            let listing = engine.listing(roots, env);
            let is_candidate = |sls: &&smol_str::SmolStr| {
                engine.find_sls(roots, env, sls).is_some_and(|found| {
                    !accounted.contains(&found.file) && mentions_it(found.file)
                })
            };
            let found = listing
                .states
                .iter()
                .filter(is_candidate)
                .flat_map(|sls| defined_by(env, vec![sls.clone().into()]));
            for (_, place) in found.filter(|(file, _)| !accounted.contains(file)).take(MOST_FILES) {
                reasons.push(self.mention(
                    place,
                    format!(
                        "it is set here, but no top file gives this file to {}",
                        compiled.minion.id
                    ),
                ));
            }
        }
        reasons
    }

    fn why_no_match(&self, compiled: &Compiled, block: &Block) -> String {
        let minion = &compiled.minion;
        let parts = block.target.explain(&minion.subject(&Map::default().into()));
        // With a `not`, it is a part that does match that spoils it.
        let failed: Vec<_> =
            parts.iter().filter(|part| !matches!(part.verdict, Verdict::Yes)).collect();
        let telling = if failed.is_empty() { parts.iter().collect() } else { failed };
        let details: Vec<_> =
            telling.iter().map(|part| format!("`{}`: {}", part.text, part.reason)).collect();
        let details = block.target.flaw().map_or_else(|| details.join("; "), |flaw| flaw.message);
        format!("does not match {} ({details})", minion.id)
    }

    /// Keys whose path ends in the one that was typed, which may have dots in place of colons.
    fn elsewhere(&self, compiled: &Compiled, path: &[Value]) -> Vec<Mention> {
        let dotted: Vec<Value> = path
            .iter()
            .flat_map(|key| key.to_text().split('.').map(Value::from).collect::<Vec<_>>())
            .collect();
        let (mut found, mut queue) =
            (vec![], VecDeque::from([(vec![], compiled.pillar.data.clone())]));
        while let Some((above, here)) = queue.pop_front().filter(|_| found.len() < MOST_FILES) {
            found.extend([path, &dotted].into_iter().find_map(|tail| {
                let meant = || self.key_text(&[&above[..], tail].concat());
                Some(self.mention(
                    look_up(&here, tail)?.0.origin,
                    format!("did you mean `{}`?", meant()),
                ))
            }));
            if let Some(map) = here.as_map() {
                for (key, value) in
                    map.read_untracked().iter().filter(|(_, value)| value.as_map().is_some())
                {
                    queue.push_back((
                        [&above[..], std::slice::from_ref(key)].concat(),
                        value.clone(),
                    ));
                }
            }
        }
        found
    }

    fn near_miss(&self, compiled: &Compiled, path: &[Value]) -> Option<Mention> {
        let data = &compiled.pillar.data;
        let parts =
            path.iter().map(Value::to_text).collect::<Vec<_>>().join(":").replace(['.', '/'], ":");
        let with_colons = path_in(data, &parts);
        if let Some((key, _)) = look_up(data, &with_colons) {
            return Some(
                self.mention(
                    key.origin,
                    format!("did you mean `{}`?", self.key_text(&with_colons)),
                ),
            );
        }
        let (depth, (key, parent)) = (0..path.len())
            .rev()
            .find_map(|depth| Some((depth, look_up(data, &path[..depth])?)))?;
        if let Some(list) = parent.as_sequence() {
            let (above, lacking) = (self.key_text(&path[..depth]), path[depth].name_for_message());
            let text = format!(
                "`{above}` is a list of {}, and none of its items is or has `{lacking}`",
                list.read_untracked().len()
            );
            return Some(self.mention(key.origin, text));
        }
        let Some(map) = parent.as_map() else {
            return Some(self.mention(
                key.origin,
                format!(
                    "`{}` is {}, so it has no such key",
                    self.key_text(&path[..depth]),
                    parent.type_phrase()
                ),
            ));
        };
        let near = Value::from(did_you_mean::nearest(&path[depth].to_text(), map.names())?);
        let meant = [&path[..depth], std::slice::from_ref(&near), &path[depth + 1..]].concat();
        let meant = if look_up(data, &meant).is_some() { &meant[..] } else { &meant[..=depth] };
        Some(self.mention(
            look_up(data, meant)?.0.origin,
            format!("did you mean `{}`?", self.key_text(meant)),
        ))
    }
}
