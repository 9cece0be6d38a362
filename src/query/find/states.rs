//! One minion's states and SLS files that go by a name.

use super::{Hit, HitKind, Sought};
use crate::base::fnmatch;
use crate::query::Basis;
use crate::salt::Lowstate;
use crate::salt::lowstate::Chunk;
use crate::salt::lowstate::effects::{Action, Effect, Part, Subject, without_last_slash};
use crate::salt::pillar::Source;
use crate::salt::top::{Top, TopEntry};
use crate::value::Value;
use crate::workspace::{Compiled, Redacted, Workspace};

pub fn hits(workspace: &Workspace, compiled: &Compiled, sought: &Sought) -> Vec<Hit> {
    let pattern = sought.name();
    let is_it = |name: &str| name == pattern || fnmatch::matches(pattern, name);
    let named: Vec<_> = match sought {
        Sought::Sls(_) => return sls_files(workspace, compiled, is_it),
        Sought::Path(_) => {
            let folder = pattern.trim_end_matches('/');
            let is_within =
                |path: &str| path.strip_prefix(folder).is_some_and(|it| it.starts_with('/'));
            states_at(workspace, compiled, pattern, |path| {
                path == folder || is_it(path) || is_within(path)
            })
        }
        _ => {
            let mut named = vec![];
            for chunk in compiled.lowstate.iter().flat_map(Lowstate::chunks) {
                let names = names_of(chunk, sought, &|name| fits(workspace, name, is_it));
                named.extend(names.into_iter().map(|name| (chunk, name)));
            }
            named
        }
    };
    let hit = |(chunk, name): (Chunk, Value)| {
        let mut text = workspace.label(&name);
        if name != *chunk.id() {
            text = text + "  (in " + workspace.label(chunk.id()) + ")";
        }
        let place = name.pos.or(chunk.id().pos);
        let hit = Hit::new(workspace, HitKind::State, workspace.function_of(chunk), place, text);
        Hit { basis: Basis::of_state(chunk).max(Basis::of(&name)), ..hit }
    };
    named.into_iter().map(hit).collect()
}

/// The states that make, edit or remove a wanted path, each with that path, in the order in which
/// they run. `pattern` is a glob that all the wanted paths start like.
pub(crate) fn states_at<'a>(
    workspace: &Workspace,
    compiled: &'a Compiled,
    pattern: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<(Chunk<'a>, Value)> {
    let is_it = |path: &Value| fits(workspace, path, |path| is_wanted(without_last_slash(path)));
    let (start, mut found) = (fnmatch::literal_start(pattern), vec![]);
    for chunk in compiled.lowstate.iter().flat_map(Lowstate::chunks) {
        let effects = chunk.effects();
        let own = || effects.iter().filter(|it| it.subject == Subject::Path && changes(it));
        if let Some(effect) = own().find(|effect| is_it(&effect.name)) {
            found.push((chunk, effect.name.clone()));
            continue;
        }
        // Only the tree can say which files a folder gets, and that takes longer.
        let may_hold = |effect: &Effect| {
            let folder = effect.name.to_text();
            effect.part == Part::Inside
                && (start.starts_with(&*folder) || folder.starts_with(start))
        };
        if own().any(may_hold) {
            let files = compiled.written_files(&workspace.engine).files.iter();
            let within =
                files.filter(|file| file.writers.contains(&chunk.key) && is_it(&file.path));
            found.extend(within.map(|file| (chunk, file.path.clone())));
        }
    }
    found
}

/// The names by which a state is one that is sought.
fn names_of(chunk: Chunk, sought: &Sought, is_it: &dyn Fn(&Value) -> bool) -> Vec<Value> {
    let touched = |subject: Option<Subject>| {
        let is_wanted = |effect: &&Effect| {
            subject.is_none_or(|it| it == effect.subject) && changes(effect) && is_it(&effect.name)
        };
        let mut names =
            Vec::from_iter(chunk.effects().iter().filter(is_wanted).map(|it| it.name.clone()));
        names.dedup();
        names
    };
    let own = || [chunk.name(), chunk.id()].into_iter().find(|name| is_it(name)).cloned();
    match sought {
        Sought::Thing(subject, _) => touched(Some(*subject)),
        Sought::Module(wanted, _) => {
            let (module, function) = wanted.split_once('.').unwrap_or((wanted, chunk.function()));
            if (module, function) != (chunk.module(), chunk.function())
                || chunk.has_secret_function()
            {
                return vec![];
            }
            let names = touched(None);
            if names.is_empty() { Vec::from_iter(own()) } else { names }
        }
        _ => Vec::from_iter(own()),
    }
}

fn changes(effect: &Effect) -> bool {
    effect.action != Action::Uses
}

/// Whether a name is wanted, and may be shown in full.
fn fits(workspace: &Workspace, name: &Value, is_wanted: impl Fn(&str) -> bool) -> bool {
    let text = name.to_text();
    is_wanted(&text) && **workspace.label(name) == *text
}

/// Where the top files list a sought SLS, under whichever target.
pub fn listed_in_tops(workspace: &Workspace, compiled: &Compiled, sought: &Sought) -> Vec<Hit> {
    let (Sought::Sls(pattern), mut hits) = (sought, vec![]) else { return vec![] };
    for TopEntry { block, .. } in compiled.tops().flat_map(Top::entries) {
        let is_it = |name: &&Value| fits(workspace, name, |name| fnmatch::matches(pattern, name));
        for name in block.names().filter(is_it) {
            let how = Redacted::from("listed for ") + workspace.label(&block.expression);
            hits.push(Hit::new(workspace, HitKind::Sls, workspace.label(name), name.pos, how));
        }
    }
    hits
}

/// Each at the line of the top file or the `include` that brings it in.
fn sls_files(workspace: &Workspace, compiled: &Compiled, is_it: impl Fn(&str) -> bool) -> Vec<Hit> {
    let mut hits = vec![];
    let files =
        compiled.highstate.iter().flat_map(|high| high.files.iter().map(|it| (it, &high.files)));
    for (file, all) in files.filter(|(file, _)| is_it(&file.sls.name)) {
        let how = match file.includer {
            Some(includer) => {
                Redacted::from("included by ") + workspace.say(&all[includer].sls.name)
            }
            None => "listed in the top file".into(),
        };
        let name = workspace.say(&file.sls.name);
        hits.push(Hit::new(workspace, HitKind::Sls, name, file.mention, how));
    }
    for layer in &compiled.pillar.layers {
        if let Source::Sls { name, .. } = &layer.source
            && is_it(name)
        {
            let how = match layer.via.len() {
                0 | 1 => "listed in the pillar top",
                _ => "included in pillar",
            };
            let place = layer.via.last().map(|name| name.pos).unwrap_or_default();
            hits.push(Hit::new(workspace, HitKind::Sls, workspace.say(name), place, how.into()));
        }
    }
    hits
}
