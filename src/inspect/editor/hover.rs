//! What there is to say about the thing under a cursor: its value, where that comes from, and how others have it.

use std::ops::Range;

use indexmap::IndexMap;
use smol_str::SmolStr;

use super::expression::Cursor;
use super::layout;
use super::probe::Seen;
use super::tags::Tag;
use super::view::{View, is_bound_by_loop, states_declared, states_named};
use crate::inspect::explain::{Link, OriginRole, look_up};
use crate::inspect::outline::counted;
use crate::inspect::preview;
use crate::jinja::Sighting;
use crate::salt::lowstate::Chunk;
use crate::salt::signatures;
use crate::source::Place;
use crate::value::{Input, Kind, Marks, Value};
use crate::yaml::{self, DumpOptions};

const WIDTH: usize = 72;
const MOST_LINES: usize = 24;
/// Of values, turns of a loop, states or requisites, this many are listed.
const MOST_LISTED: usize = 6;

pub struct Hover {
    pub range: Range<usize>,
    /// Such as `pillar nginx:workers on web1`.
    pub title: String,
    /// A value as YAML. It may be empty.
    pub value: String,
    pub facts: Vec<String>,
}

/// The minions that have each value, by the real value's fingerprint: two secrets can differ and look the same.
#[derive(Default)]
struct Variety(IndexMap<u64, (String, Vec<SmolStr>)>);

impl View<'_> {
    pub fn hover(&self, offset: usize) -> Option<Hover> {
        if let Some(tag) = self.tag_at(offset) {
            return self.hover_expression(tag, offset);
        }
        let place = self.source.place(offset);
        let (line, _) = self.line_until(self.line_range(offset).end)?;
        let range = line.key.as_ref().map_or(line.value.start, |key| key.start)..line.value.end;
        let hover = self.hover_pillar(place).or_else(|| self.hover_states(place));
        let hover =
            hover.or_else(|| self.hover_function(layout::unquoted(&self.text()[line.key.unwrap_or(line.value)])));
        hover.map(|hover| Hover { range, ..hover })
    }

    fn on_minion(&self, what: &str) -> String {
        let alone = if self.is_reached() { "" } else { ", which does not get this file" };
        format!("{what} on {}{alone}", self.compiled.minion.id)
    }

    fn hover_expression(&self, tag: &Tag, offset: usize) -> Option<Hover> {
        let cursor = Cursor::new(self.text(), tag, offset);
        let (word, lookup) = (cursor.word()?, cursor.lookup_made());
        let is_bound = tag.bindings().iter().any(|(name, _)| name.start == word.start);
        let range = if is_bound { word.range() } else { cursor.expression()? };
        let is_syntax = tag.template().is_some_and(|tokens| tokens.last().is_some_and(|last| word.start > last.start));
        if is_syntax && !is_bound {
            return None;
        }
        let entry = lookup.as_ref().and_then(|lookup| self.entry(tag, lookup));
        let name = Value::from(lookup.as_ref().map_or(word.text, |lookup| lookup.key.text));
        let input = entry.as_ref().and_then(|entry| entry.input.clone());
        let title = match input.as_ref().filter(|_| entry.as_ref().is_some_and(|entry| !entry.is_copy)) {
            Some((Input::Pillar, path)) => format!("pillar {}", self.workspace.key_text(path)),
            Some((Input::Grains, path)) => format!("grain {}", self.workspace.key_text(path)),
            _ => "value".into(),
        };
        let mut hover =
            Hover { range: range.clone(), title: self.on_minion(&title), value: String::new(), facts: vec![] };
        let (expression, mut others) = (&self.text()[range], vec![]);
        let value = if lookup.is_some_and(|lookup| lookup.goes_on) {
            entry?.found.map(|(_, value)| value)
        } else {
            let Some(seen) = self.see(tag, is_bound || is_bound_by_loop(tag, expression), expression) else {
                return Some(Hover { facts: vec!["the minion does not reach this line".into()], ..hover });
            };
            others = self.across_minions(&name, &seen);
            self.describe_turns(&name, &seen, &mut hover.facts)
        };
        if let Some(value) = &value {
            hover.value = self.as_yaml(&self.masked(&name, value));
            if matches!(value.kind, Kind::Object(_)) && value.type_name() == "Macro" {
                hover.value = self.workspace.source_line(value.origin).trim().into();
            }
            let doubts = [(Marks::GUESSED, "it rests on a guess"), (Marks::ASSUMED, "it rests on an assumed grain")];
            hover.facts.extend(
                doubts.iter().filter(|(mark, _)| value.marks.contains(*mark)).map(|(_, words)| words.to_string()),
            );
        }
        match input {
            Some((Input::Pillar, path)) if !self.is_pillar() => hover.facts.extend(self.origins(&path, Place::NONE)),
            _ => hover
                .facts
                .extend(value.and_then(|value| self.workspace.locate(value.origin)).map(|at| format!("from {at}"))),
        }
        hover.facts.extend(others);
        Some(hover)
    }

    /// Gives the value at the first turn.
    fn describe_turns(&self, name: &Value, seen: &Seen, facts: &mut Vec<String>) -> Option<Value> {
        let first = seen.turns.first()?;
        facts.extend(first.value.as_ref().err().map(|problem| {
            let report = self.workspace.report(problem);
            [report.message].into_iter().chain(report.help).collect::<Vec<_>>().join("; ")
        }));
        if seen.probed.is_none() {
            facts.push("the minion does not reach this line; this is the value further up".into());
        }
        let later: IndexMap<_, _> = seen.turns.iter().map(|turn| self.summary(name, turn)).collect();
        facts.extend(listed(later.into_values().skip(1).map(|value| format!("then {value}"))));
        first.value.clone().ok()
    }

    fn summary(&self, name: &Value, turn: &Sighting) -> (u64, String) {
        match &turn.value {
            Ok(value) if matches!(value.kind, Kind::Object(_)) => (1, value.type_name().into()),
            Ok(value) => (value.fingerprint(), preview(&self.masked(name, value), WIDTH)),
            Err(_) => (0, "undefined".into()),
        }
    }

    fn across_minions(&self, name: &Value, seen: &Seen) -> Vec<String> {
        let (Some(probed), Some(own)) = (&seen.probed, seen.turns.first()) else { return vec![] };
        let mut variety = Variety::default();
        variety.add(&self.compiled.minion.id, self.summary(name, own));
        let unasked = self.ask_others(|minion| {
            if let Some(turn) = probed.look(minion.clone()).first() {
                variety.add(&minion.id, self.summary(name, turn));
            }
        });
        variety.facts(unasked)
    }

    fn hover_pillar(&self, place: Place) -> Option<Hover> {
        let path = self.pillar_key_at(place)?;
        let summary = |pillar: &Value| match look_up(pillar, &path) {
            Some((key, value)) => (value.fingerprint(), preview(&self.masked(&key, &value), WIDTH)),
            None => (0, "absent".into()),
        };
        let mut variety = Variety::default();
        variety.add(&self.compiled.minion.id, summary(&self.compiled.pillar.data));
        let unasked = self.ask_others(|minion| {
            let pillar = self.workspace.engine.pillar(&minion);
            if pillar.outcome.renders.iter().any(|render| render.record.files.contains(&self.source.id)) {
                variety.add(&minion.id, summary(&pillar.data));
            }
        });
        let value =
            look_up(&self.compiled.pillar.data, &path).map(|(key, value)| self.as_yaml(&self.masked(&key, &value)));
        Some(Hover {
            range: 0..0,
            title: self.on_minion(&format!("pillar {}", self.workspace.key_text(&path))),
            value: value.unwrap_or_default(),
            facts: [self.origins(&path, place), variety.facts(unasked)].concat(),
        })
    }

    /// Each definition of a pillar key with its fate, or why there is none. The one on the line `here` comes first.
    fn origins(&self, path: &[Value], here: Place) -> Vec<String> {
        let mut origins = self.workspace.explain(self.compiled, path).origins;
        if origins.is_empty() {
            let reasons = self.workspace.why_absent(self.compiled, path).into_iter();
            let at = |location: Option<_>| location.map(|location| format!("{location}: ")).unwrap_or_default();
            return listed(reasons.map(|reason| format!("absent: {}{}", at(reason.location), reason.text)));
        }
        let is_here = |place: Option<crate::inspect::Location>| place.is_some_and(|at| at.place.same_line(here));
        origins.reverse();
        origins.sort_by_key(|origin| !is_here(origin.location));
        listed(origins.into_iter().map(|origin| {
            let rule = origin.rule.filter(|_| origin.role != OriginRole::Wins).map(|rule| format!(" ({rule})"));
            let (role, rule) = (origin.role.name(), rule.unwrap_or_default());
            match origin.location {
                at if is_here(at) && origin.role == OriginRole::Wins => "this definition wins".into(),
                at if is_here(at) => format!("this definition is {role}{rule}"),
                Some(at) => format!("{role}: {at} = {}", preview(&origin.value, WIDTH / 2)),
                None => format!("{role}: {}", preview(&origin.value, WIDTH / 2)),
            }
        }))
    }

    fn hover_states(&self, place: Place) -> Option<Hover> {
        let mut states = states_named(self.compiled, place);
        if states.is_empty() {
            states = states_declared(self.compiled, place);
            states.retain(|state| state.id().site.same_line(place));
        }
        let explain = |state: &Chunk| self.workspace.explain_chunk(self.compiled, state.key);
        let first = explain(states.first()?)?;
        let arguments = first.arguments.iter().map(|argument| Value::map([(argument.name.as_str(), &argument.value)]));
        let value = self.as_yaml(&Value::map([(first.function.as_str(), Value::list(arguments))]));
        let link = |way: &str, link: &Link| format!("{way} {} {} ({})", link.function, link.id, link.kind);
        let mut facts: Vec<_> = first.location.iter().map(|at| format!("declared at {at}")).collect();
        facts.extend(listed(first.requires.iter().map(|one| link("needs", one))));
        facts.extend(listed(first.required_by.iter().map(|one| link("needed by", one))));
        facts.extend(listed(
            states[1..].iter().filter_map(explain).map(|other| format!("also {} {}", other.function, other.name)),
        ));
        Some(Hover { range: 0..0, title: self.on_minion(&format!("state {}", first.id)), value, facts })
    }

    fn hover_function(&self, name: &str) -> Option<Hover> {
        let ((module, function), release) = (name.split_once('.')?, self.compiled.minion.release);
        let signature = signatures::state_function(release, module, function).filter(|_| !self.is_pillar())?;
        let required: Vec<_> = signature.required().collect();
        let optional: Vec<_> = signature.parameters().filter(|name| !required.contains(name)).collect();
        let facts =
            [("required", &required), ("optional", &optional)].into_iter().filter(|(_, names)| !names.is_empty());
        let facts = facts.map(|(kind, names)| format!("{kind}: {}", names.join(", "))).collect();
        Some(Hover { range: 0..0, title: format!("{name} in Salt {release}"), value: String::new(), facts })
    }

    fn as_yaml(&self, masked: &Value) -> String {
        let mut options = DumpOptions { flow_style: Some(false), sort_keys: false, ..DumpOptions::default() };
        options.layout.allow_unicode = true;
        let is_block = masked.is_container() && masked.is_true();
        let Some(text) = is_block.then(|| yaml::dump(masked, &options).ok()).flatten() else {
            return preview(masked, WIDTH * MOST_LINES);
        };
        let (lines, all) = (text.as_str().lines().take(MOST_LINES), text.as_str().lines().count());
        let more = (all > MOST_LINES).then(|| format!("# … {}", counted(all - MOST_LINES, "more line")));
        lines.map(String::from).chain(more).collect::<Vec<_>>().join("\n")
    }
}

impl Variety {
    fn add(&mut self, minion: &SmolStr, (fingerprint, shown): (u64, String)) {
        self.0.entry(fingerprint).or_insert((shown, vec![])).1.push(minion.clone());
    }

    fn facts(self, unasked: usize) -> Vec<String> {
        let asked: usize = self.0.values().map(|(_, minions)| minions.len()).sum();
        let rest = if unasked > 0 { format!(" ({unasked} more were not asked)") } else { String::new() };
        match (asked, self.0.len()) {
            (1, _) => vec![],
            (_, 1) => vec![format!("the same on {asked} minions{rest}")],
            (_, values) => {
                let line = |(shown, minions): (String, Vec<SmolStr>)| {
                    let more = Some(minions.len() - 1).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
                    format!("  {}{}: {shown}", minions[0], more.unwrap_or_default())
                };
                [vec![format!("{values} values on {asked} minions{rest}:")], listed(self.0.into_values().map(line))]
                    .concat()
            }
        }
    }
}

fn listed(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<_> = lines.collect();
    let more = lines.drain(MOST_LISTED.min(lines.len())..).count();
    lines.extend((more > 0).then(|| format!("… {more} more")));
    lines
}
