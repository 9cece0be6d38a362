//! Lets the minions of a fleet share the renders that only paste a host's own grains.

use std::sync::Arc;

use smol_str::SmolStr;

use super::{CompileRequest, Compiled, Workspace};
use crate::base::{Code, Result};
use crate::salt::{Minion, MinionKind, OwnGrains};
use crate::value::opaque;

/// A smaller fleet would spend more on finding the files that look at their opaque values than it gains.
const FEWEST_MINIONS: usize = 32;
/// Minions with like names tend to have the same role and site, so a run of them shows which
/// grains repeat.
const SAMPLE: usize = 32;

/// The default shares nothing more than usual.
#[derive(Clone, Default)]
pub struct Sharing(Option<Arc<OwnGrains>>);

impl Sharing {
    pub fn among(workspace: &Workspace, ids: &[SmolStr]) -> Self {
        // Code that can act on the world runs only once, and only on what Salt would give it.
        if ids.len() < FEWEST_MINIONS || workspace.engine.host.has_effects() {
            return Self::default();
        }
        let minions = ids.iter().take(SAMPLE).filter_map(|id| workspace.site.minion(id).ok());
        let sample: Vec<_> = minions.map(|minion| minion.grains_for_templates().clone()).collect();
        let own = OwnGrains::of(&sample);
        Self((!own.is_empty()).then(|| own.into()))
    }

    /// Returns what `work` makes of a minion. It is first tried with [opaque] grains, so it may run
    /// more than once, and its result must hold no value that it has not read. Unless that result
    /// `is_sound`, the real minion is taken. [`Compiled::might_fail_for_opaque`] is one reason.
    pub fn run<T>(
        &self,
        minion: Arc<Minion>,
        work: impl Fn(Arc<Minion>) -> T,
        is_sound: impl Fn(&T) -> bool,
    ) -> T {
        self.with_opaque_grains(&minion, &work).filter(is_sound).unwrap_or_else(|| work(minion))
    }

    /// [`Sharing::run`] for a question about one compile.
    pub fn ask<T>(
        &self,
        workspace: &Workspace,
        id: &str,
        request: &CompileRequest,
        question: impl Fn(&Compiled) -> T,
    ) -> Result<T> {
        let minion = workspace.site.minion(id)?;
        let shared = self.with_opaque_grains(&minion, |minion| {
            let compiled = workspace.compile(minion, request);
            (!compiled.might_fail_for_opaque()).then(|| question(&compiled))
        });
        Ok(shared.flatten().unwrap_or_else(|| question(&workspace.compile(minion, request))))
    }

    /// `None` if the minion has no grains to make opaque.
    fn with_opaque_grains<T>(&self, minion: &Minion, work: impl Fn(Arc<Minion>) -> T) -> Option<T> {
        let own = self.0.as_ref().filter(|_| minion.kind <= MinionKind::Named)?;
        let shared = Arc::new(minion.with_opaque_grains(own));
        // Each further turn follows the withdrawal of some file's opaque values, so the turns end.
        loop {
            let withdrawn = opaque::withdrawn_count();
            let result = work(shared.clone());
            if opaque::withdrawn_count() == withdrawn {
                return Some(result);
            }
        }
    }
}

impl Compiled {
    /// Whether a render failed in a way that an opaque value can cause without being looked at: it
    /// breaks some YAML that the real value would not. It cannot make a name go missing.
    pub(crate) fn might_fail_for_opaque(&self) -> bool {
        use Code::{MissingGrain, MissingKey, MissingPillar, MissingTemplate, UndefinedVariable};
        let missing = [MissingGrain, MissingKey, MissingPillar, MissingTemplate, UndefinedVariable];
        let mut failed = self.renders().filter(|render| render.failed);
        failed.any(|render| render.problems.last().is_none_or(|it| !missing.contains(&it.code)))
    }
}
