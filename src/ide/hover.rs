//! What there is to say about the thing under a cursor: its value, where that comes from, and how
//! others have it.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use indexmap::IndexMap;
use smol_str::SmolStr;

use super::cursor::Cursor;
use super::evaluate::Seen;
use super::file_context::{
    Entry, FileContext, Redactor, is_bound_by_loop, states_declared, states_named,
};
use super::hover_fleet::{FleetValues, Reply, RequestContext, Topic};
use crate::base::{Cache, Place};
use crate::jinja::ProbeResult;
use crate::query::explain::{Link, OriginRole, look_up};
use crate::salt::lowstate::Chunk;
use crate::salt::{Minion, signatures};
use crate::syntax::jinja_lexer::Tag;
use crate::syntax::yaml_outline;
use crate::value::{Input, Kind, Marks, Value, hash_of};
use crate::workspace::wording::{and_more, counted, placed};
use crate::workspace::{Location, Redacted, Workspace, as_yaml, preview};

const WIDTH: usize = 72;
const MOST_LINES: usize = 24;
/// Of values, turns of a loop, states or requisites, this many are listed.
const MOST_LISTED: usize = 6;

#[derive(Default)]
pub struct Hover<Text = Redacted> {
    pub range: Range<usize>,
    /// Such as `pillar nginx:workers on web1`.
    pub title: Text,
    /// A value as YAML. It may be empty.
    pub value: Text,
    pub facts: Vec<Text>,
    /// The address of a page of Salt's manual. It holds no text of the tree.
    pub manual: Option<String>,
}

/// The replies to one question. Many minions have the same value, and it may be large.
struct Replies {
    redactor: Redactor,
    /// By the value's fingerprint.
    known: Cache<u64, Reply, 1024>,
}

impl FileContext<'_> {
    /// It stops waiting for other minions once `has_moved_on` says so.
    pub fn hover(&self, offset: usize, has_moved_on: &dyn Fn() -> bool) -> Option<Hover> {
        let Hover { range, title, value, facts, manual } =
            self.draft_hover(offset, has_moved_on)?;
        let say = |text: String| self.workspace.say(text);
        // A constant of this file is a plain value until a template prints it where a credential
        // goes.
        let quote = |text: String| self.workspace.say_of(self.source.id, &text);
        let fact = |text: String| {
            if text.starts_with("then ") || text.starts_with("  ") {
                quote(text)
            } else {
                say(text)
            }
        };
        Some(Hover {
            range,
            title: say(title),
            value: quote(value),
            facts: facts.into_iter().map(fact).collect(),
            manual,
        })
    }

    fn draft_hover(&self, offset: usize, has_moved_on: &dyn Fn() -> bool) -> Option<Hover<String>> {
        let request_context = RequestContext { since: Instant::now(), has_moved_on };
        if let Some(tag) = self.tag_at(offset) {
            return self.hover_expression(tag, offset, request_context);
        }
        let place = self.source.place(offset);
        let written = || {
            let hover = self.hover_written(place)?;
            Some(Hover { range: self.line_range(offset), ..hover })
        };
        let Some((line, _)) = self.line_until(self.line_range(offset).end) else {
            return written();
        };
        let range = line.key.as_ref().map_or(line.value.start, |key| key.start)..line.value.end;
        let hover = self.hover_pillar(place, request_context).or_else(|| self.hover_states(place));
        let hover = hover.or_else(|| {
            self.hover_function(yaml_outline::unquoted(
                &self.text()[line.key.unwrap_or(line.value)],
            ))
        });
        hover.map(|hover| Hover { range, ..hover }).or_else(written)
    }

    pub(super) fn on_minion(&self, what: &str) -> String {
        if self.compiled.minion.is_master {
            return format!("{what} on the master");
        }
        let alone = if self.is_reached() { "" } else { ", which does not get this file" };
        format!("{what} on {}{alone}", self.compiled.minion.id)
    }

    fn hover_expression(
        &self,
        tag: &Tag,
        offset: usize,
        request_context: RequestContext,
    ) -> Option<Hover<String>> {
        let cursor = Cursor::new(self.text(), tag, offset);
        let (word, lookup) = (cursor.word()?, cursor.lookup_made());
        let is_bound = tag.bindings().iter().any(|(name, _)| name.start == word.start);
        let range = if is_bound { word.range() } else { cursor.expression()? };
        let is_syntax = tag
            .template()
            .is_some_and(|tokens| tokens.last().is_some_and(|last| word.start > last.start));
        if is_syntax && !is_bound {
            return None;
        }
        let entry = lookup.as_ref().and_then(|lookup| self.entry(tag, lookup));
        let name = Value::from(lookup.as_ref().map_or(word.text, |lookup| lookup.key.text));
        let (title, input) =
            (self.title_of(entry.as_ref()), entry.as_ref().and_then(|entry| entry.input.clone()));
        let mut hover = Hover { range: range.clone(), title, ..Hover::default() };

        let (expression, mut others) = (&self.text()[range.clone()], vec![]);
        // In the middle of a path such as 'a:b:c', the value is not that of the whole expression.
        let value = if lookup.is_some_and(|lookup| lookup.goes_on) {
            entry?.found.map(|(_, value)| value)
        } else {
            let Some(seen) =
                self.see(tag, is_bound || is_bound_by_loop(tag, expression), expression)
            else {
                return Some(Hover {
                    facts: vec!["the minion does not reach this line".into()],
                    ..hover
                });
            };
            let value = self.describe_turns(&name, &seen, &mut hover.facts);
            if let (Some(probed), Some(own)) = (seen.probed, seen.turns.first()) {
                let replies = Replies::new(self.redactor);
                let (own, name) = (replies.to_turn(&name, own), name.clone());
                let ask = move |_: &Workspace, minion| {
                    Some(replies.to_turn(&name, probed.look(minion).first()?))
                };
                others = self.across_minions(Topic::Expression(range), own, ask, request_context);
            }
            value
        };
        if let Some(value) = &value {
            let is_macro = matches!(value.kind, Kind::Object(_)) && value.type_name() == "Macro";
            hover.value = if is_macro {
                self.workspace.source_line(value.origin).trim().into()
            } else {
                in_full(&self.redactor.over(&name, value))
            };
            hover.facts.extend(doubts_about(value));
        }
        hover.facts.extend(match input {
            Some((Input::Pillar, path)) if !self.is_pillar() => self.origins(&path, Place::NONE),
            _ => value
                .iter()
                .filter_map(|value| self.workspace.locate(value.origin))
                .map(|at| format!("from {at}"))
                .collect(),
        });
        hover.facts.extend(others);
        Some(hover)
    }

    fn title_of(&self, entry: Option<&Entry>) -> String {
        self.on_minion(&match entry
            .filter(|entry| !entry.is_copy)
            .and_then(|entry| entry.input.as_ref())
        {
            Some((Input::Pillar, path)) => format!("pillar {}", self.workspace.key_text(path)),
            Some((Input::Grains, path)) => format!("grain {}", self.workspace.key_text(path)),
            _ => "value".into(),
        })
    }

    /// How the minions that may reach this file answer `ask`, as far as is known in time.
    fn across_minions(
        &self,
        topic: Topic,
        own: Reply,
        ask: impl Fn(&Workspace, Arc<Minion>) -> Option<Reply> + Send + Sync + 'static,
        request_context: RequestContext,
    ) -> Vec<String> {
        if self.compiled.minion.is_master {
            return vec![];
        }
        let (about, first, mut kept) = (
            (self.source.id, topic),
            &self.compiled.minion.id,
            self.editor.fleet.fleet_values.borrow_mut(),
        );
        let fleet_values =
            kept.take().filter(|kept| kept.is_about(&about, first)).unwrap_or_else(|| {
                let (mut others, workspace) = (
                    self.editor.fleet.fleet_index.may_reach(self.source.id),
                    self.editor.live.current().clone(),
                );
                others.retain(|id| id != first);
                let ask = move |id: &str| ask(&workspace, workspace.site.minion(id).ok()?);
                FleetValues::start(&self.editor.background, about, (first, own), others, ask)
            });
        let fleet_values = kept.insert(fleet_values);
        fleet_values.collect(request_context);
        variety(fleet_values)
    }

    /// Gives the value at the first turn.
    fn describe_turns(&self, name: &Value, seen: &Seen, facts: &mut Vec<String>) -> Option<Value> {
        let first = seen.turns.first()?;
        facts.extend(
            first
                .value
                .as_ref()
                .err()
                .map(|problem| self.workspace.report(problem).with_help().into()),
        );
        if seen.probed.is_none() {
            facts.push("the minion does not reach this line; this is the value further up".into());
        }
        let replies = Replies::new(self.redactor);
        let later: IndexMap<_, _> = seen.turns.iter().map(|it| replies.to_turn(name, it)).collect();
        facts.extend(listed(later.into_values().skip(1).map(|value| format!("then {value}"))));
        first.value.clone().ok()
    }

    fn hover_pillar(&self, place: Place, request_context: RequestContext) -> Option<Hover<String>> {
        let path = self.pillar_key_at(place)?;
        let (redactor, file, wanted) = (self.redactor, self.source.id, path.clone());
        let replies = Replies::new(redactor);
        let reply = move |pillar: &Value| match look_up(pillar, &wanted) {
            Some((key, value)) => replies.to_value(&key, &value),
            None => (0, "absent".into()),
        };
        let own = reply(&self.compiled.pillar.data);
        let ask = move |workspace: &Workspace, minion: Arc<Minion>| {
            let pillar = workspace.engine.pillar(&minion);
            pillar
                .outcome
                .renders
                .iter()
                .any(|render| render.record.files.contains(&file))
                .then(|| reply(&pillar.data))
        };
        let found = look_up(&self.compiled.pillar.data, &path);
        let others = self.across_minions(Topic::Key(path.clone()), own, ask, request_context);
        let value = found.map(|(key, value)| in_full(&redactor.over(&key, &value)));
        Some(Hover {
            title: self.on_minion(&format!("pillar {}", self.workspace.key_text(&path))),
            value: value.unwrap_or_default(),
            facts: [self.origins(&path, place), others].concat(),
            ..Hover::default()
        })
    }

    /// Each definition of a pillar key with its fate, or why there is none. The one on the line
    /// `here` comes first.
    fn origins(&self, path: &[Value], here: Place) -> Vec<String> {
        let mut origins = self.workspace.explain(self.compiled, path).origins;
        if origins.is_empty() {
            let reasons = self.workspace.why_absent(self.compiled, path).into_iter();
            return listed(
                reasons.map(|reason| format!("absent: {}", placed(reason.location, &reason.text))),
            );
        }
        let is_here = |place: Option<Location>| place.is_some_and(|at| at.place.same_line(here));
        origins.reverse();
        origins.sort_by_key(|origin| !is_here(origin.location));
        listed(origins.into_iter().map(|origin| {
            let rule = origin
                .rule
                .filter(|_| origin.role != OriginRole::Wins)
                .map(|rule| format!(" ({rule})"));
            let (role, rule) = (origin.role.name(), rule.unwrap_or_default());
            match origin.location {
                at if is_here(at) && origin.role == OriginRole::Wins => {
                    "this definition wins".into()
                }
                at if is_here(at) => format!("this definition is {role}{rule}"),
                Some(at) => format!("{role}: {at} = {}", preview(&origin.value, WIDTH / 2)),
                None => format!("{role}: {}", preview(&origin.value, WIDTH / 2)),
            }
        }))
    }

    fn hover_states(&self, place: Place) -> Option<Hover<String>> {
        let mut states = states_named(self.compiled, place);
        if states.is_empty() {
            states = states_declared(self.compiled, place);
            states.retain(|state| state.id().pos.same_line(place));
        }
        let explain = |state: &Chunk| self.workspace.explain_chunk(self.compiled, state.key);
        let first = explain(states.first()?)?;
        let arguments = first
            .arguments
            .iter()
            .map(|argument| Value::map([(argument.name.as_str(), &*argument.value)]));
        let value = in_full(&Value::map([(first.function.as_str(), Value::list(arguments))]));
        let link =
            |way: &str, link: &Link| format!("{way} {} {} ({})", link.function, link.id, link.kind);
        let mut facts: Vec<_> =
            first.location.iter().map(|at| format!("declared at {at}")).collect();
        facts.extend(self.written_by(states[0].key));
        facts.extend(listed(first.requires.iter().map(|one| link("needs", one))));
        facts.extend(listed(first.required_by.iter().map(|one| link("needed by", one))));
        facts.extend(listed(
            states[1..]
                .iter()
                .filter_map(explain)
                .map(|other| format!("also {} {}", other.function, other.name)),
        ));
        Some(Hover {
            title: self.on_minion(&format!("state {}", first.id)),
            value,
            facts,
            ..Hover::default()
        })
    }

    fn hover_function(&self, name: &str) -> Option<Hover<String>> {
        let ((module, function), release) = (name.split_once('.')?, self.compiled.minion.release);
        let signature =
            signatures::state_function(release, module, function).filter(|_| !self.is_pillar())?;
        let required: Vec<_> = signature.required().collect();
        let optional: Vec<_> =
            signature.parameters().filter(|name| !required.contains(name)).collect();
        let facts = [("required", &required), ("optional", &optional)]
            .into_iter()
            .filter(|(_, names)| !names.is_empty());
        let facts = facts.map(|(kind, names)| format!("{kind}: {}", names.join(", "))).collect();
        Some(Hover {
            title: format!("{name} in Salt {release}"),
            facts,
            manual: Some(signatures::manual_url(release, module, function)),
            ..Hover::default()
        })
    }
}

impl Replies {
    fn new(redactor: Redactor) -> Self {
        Self { redactor, known: Cache::default() }
    }

    /// Equal values get one reply, wherever each is written.
    fn to_value(&self, name: &Value, value: &Value) -> Reply {
        self.known.get_or_make(value.fingerprint(), || {
            let shown = preview(&self.redactor.over(name, value), WIDTH);
            (hash_of((value.repr(), &shown)), shown)
        })
    }

    fn to_turn(&self, name: &Value, turn: &ProbeResult) -> Reply {
        match &turn.value {
            Ok(value) if matches!(value.kind, Kind::Object(_)) => (1, value.type_name().into()),
            Ok(value) => self.to_value(name, value),
            Err(_) => (0, "undefined".into()),
        }
    }
}

fn doubts_about(value: &Value) -> impl Iterator<Item = String> {
    let doubts =
        [(Marks::GUESSED, "it rests on a guess"), (Marks::ASSUMED, "it rests on an assumed grain")];
    doubts
        .into_iter()
        .filter(|(mark, _)| value.marks.contains(*mark))
        .map(|(_, words)| words.into())
}

fn variety(fleet_values: &FleetValues) -> Vec<String> {
    let asked: usize = fleet_values.values.values().map(|(_, minions)| minions.len()).sum();
    let line = |(shown, minions): &(String, Vec<SmolStr>)| {
        format!("  {}: {shown}", and_more(minions[0].to_string(), minions.len() - 1))
    };
    let mut facts = match (asked, fleet_values.values.len()) {
        (1, _) => vec![],
        (_, 1) => vec![format!("the same on {}", counted(asked, "minion"))],
        (_, values) => {
            let heading = format!("{} on {}:", counted(values, "value"), counted(asked, "minion"));
            [vec![heading], listed(fleet_values.values.values().map(line))].concat()
        }
    };
    if fleet_values.unasked > 0 {
        facts.push(format!(
            "still asking {}: hover again",
            counted(fleet_values.unasked, "more minion")
        ));
    }
    facts
}

fn in_full(masked: &Value) -> String {
    let Some(text) = as_yaml(masked).filter(|_| masked.is_true()) else {
        return preview(masked, WIDTH * MOST_LINES);
    };
    first_lines(&text)
}

pub(super) fn first_lines(text: &str) -> String {
    let (lines, all) = (text.lines().take(MOST_LINES), text.lines().count());
    let more =
        (all > MOST_LINES).then(|| format!("# … {}", counted(all - MOST_LINES, "more line")));
    lines.map(String::from).chain(more).collect::<Vec<_>>().join("\n")
}

pub(super) fn listed(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<_> = lines.collect();
    let more = lines.drain(MOST_LISTED.min(lines.len())..).count();
    lines.extend((more > 0).then(|| format!("… {more} more")));
    lines
}
