//! Runs the rules about single states. A declaration is judged once for all the minions that share its render.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::RwLock;
use rustc_hash::FxHashSet;

use super::paths::{self, Lookup};
use super::{arguments, functions, spaces};
use crate::inspect::{Compiled, Workspace};
use crate::salt::Release;
use crate::salt::highstate::{Call, Declaration, SlsFile};
use crate::salt::lowstate::Chunk;
use crate::source::{FileId, Problem, budget};
use crate::value::Value;

/// One call of a state function, as the rules see it.
#[derive(Clone, Copy)]
pub struct State<'a> {
    pub workspace: &'a Workspace,
    pub release: Release,
    pub env: &'a str,
    pub declaration: &'a Declaration,
    pub call: &'a Call,
}

#[derive(Default)]
struct Verdict {
    problems: Vec<Problem>,
    /// What is left to do for each minion.
    lookups: Vec<Lookup>,
}

/// The verdicts of a file that are not empty, sorted by declaration and call.
type Verdicts = Arc<[((usize, usize), Verdict)]>;

/// A render outlives a save, but verdicts also rest on other files: so they name the view that they are true of.
#[derive(Default)]
struct Judged(RwLock<Option<(u64, Verdicts)>>);

struct View(u64);

impl Default for View {
    fn default() -> Self {
        static VIEWS: AtomicU64 = AtomicU64::new(0);
        Self(VIEWS.fetch_add(1, Relaxed))
    }
}

impl<'a> State<'a> {
    fn of(workspace: &'a Workspace, release: Release, chunk: Chunk<'a>) -> Self {
        Self { workspace, release, env: chunk.env(), declaration: chunk.declaration, call: chunk.call() }
    }

    pub fn module(self) -> &'a str {
        self.declaration.module.text()
    }

    pub fn function(self) -> &'a str {
        self.declaration.function_name()
    }

    /// Such as `file.managed`, for a message.
    pub fn named(self) -> String {
        let function = self.declaration.function.as_ref().map(Value::named).unwrap_or_default();
        format!("{}.{function}", self.declaration.module.value.named())
    }

    /// Unless it is absent or null.
    pub fn argument(self, key: &str) -> Option<&'a Value> {
        self.declaration.argument(self.call, key).map(|(_, value)| value).filter(|value| !value.is_none())
    }

    fn judge(self) -> Verdict {
        budget::blame(self.declaration.place());
        budget::spend(budget::ITEM);
        let mut problems = vec![];
        let misindented = arguments::misindented(self, &mut problems);
        if let Some(parameters) = functions::resolve(self, &mut problems) {
            arguments::check(self, &parameters, &misindented, &mut problems);
        }
        paths::check(self, &mut problems);
        spaces::check_state(self, &mut problems);
        Verdict { problems, lookups: paths::lookups(self) }
    }
}

pub fn check(workspace: &Workspace, compiled: &Compiled, problems: &mut Vec<Problem>) {
    let (Some(highstate), Some(lowstate)) = (&compiled.highstate, &compiled.lowstate) else { return };
    let (release, view) = (compiled.minion.release, workspace.engine.kept_for_view.get::<View>().0);
    let by_file: Vec<_> = highstate.files.iter().map(|file| verdicts(workspace, release, view, file)).collect();
    let mut deliver = |verdict: &Verdict| {
        problems.extend(verdict.problems.iter().cloned());
        let failed = verdict.lookups.iter().filter_map(|lookup| lookup.failure(&highstate.pillar, &compiled.minion));
        problems.extend(failed);
    };
    for chunk in lowstate.chunks() {
        let Some(declared) = chunk.as_declared() else {
            deliver(&State::of(workspace, release, chunk).judge());
            continue;
        };
        let verdicts = &by_file[chunk.file_index()];
        if let Ok(found) = verdicts.binary_search_by_key(&(declared, chunk.call_index()), |(key, _)| *key) {
            deliver(&verdicts[found].1);
        }
    }
}

fn verdicts(workspace: &Workspace, release: Release, view: u64, file: &SlsFile) -> Verdicts {
    let judged = &file.render.derived(Judged::default).0;
    if let Some((_, verdicts)) = judged.read().as_ref().filter(|(of, _)| *of == view) {
        return verdicts.clone();
    }
    let (sls, mut verdicts) = (&file.sls, vec![]);
    for (env, index) in
        sls.states.iter().flat_map(|state| state.declarations.clone().map(|at| (sls.env_for(state), at)))
    {
        let declaration = &sls.declarations[index];
        for (position, call) in declaration.calls.iter().enumerate() {
            let verdict = State { workspace, release, env, declaration, call }.judge();
            if !verdict.problems.is_empty() || !verdict.lookups.is_empty() {
                verdicts.push(((index, position), verdict));
            }
        }
    }
    verdicts.sort_by_key(|(key, _)| *key);
    judged.write().insert((view, verdicts.into())).1.clone()
}

/// Whether a minion renders or imports one of the files, or has a state whose source it is.
pub fn uses_any(workspace: &Workspace, compiled: &Compiled, files: &FxHashSet<FileId>) -> bool {
    let mut read = compiled.renders().flat_map(|render| render.record.files.iter().chain([&render.file]));
    let mut chunks = compiled.lowstate.iter().flat_map(|lowstate| lowstate.chunks());
    read.any(|file| files.contains(file))
        || chunks.any(|chunk| paths::copies_any(State::of(workspace, compiled.minion.release, chunk), files))
}
