//! The keys that a minion lacks after the first. Salt stops there, and shows the next only once that
//! one is mended.

use rustc_hash::FxHashSet;

use super::Folded;
use crate::base::{Code, Problem, Severity};
use crate::workspace::{CompileRequest, Compiled, Stage, Workspace};

/// The errors after which a template can go on.
const SURVIVABLE: [Code; 6] = [
    Code::MissingPillar,
    Code::MissingGrain,
    Code::MissingKey,
    Code::UndefinedVariable,
    Code::MissingTemplate,
    Code::JinjaError,
];

impl Workspace {
    /// `found` are the minion's findings so far. Minions share these renders as they do any others.
    pub(super) fn further_errors(&self, compiled: &Compiled, found: &[Folded]) -> Vec<Folded> {
        let has_stopped = |Folded { problem, .. }: &Folded| {
            SURVIVABLE.contains(&problem.code) && problem.severity() == Severity::Error
        };
        if compiled.is_made_up() || !found.iter().any(has_stopped) {
            return vec![];
        }
        let minion = compiled.minion.going_on(compiled.renders()).into();
        let again = if compiled.pillar.outcome.failed {
            self.compile(minion, &CompileRequest::until(Stage::Pillar))
        } else {
            self.compile_states(minion, compiled.pillar.clone(), &compiled.request)
        };
        let failed = compiled.renders().filter(|render| render.failed);
        let failed: FxHashSet<_> = failed.flat_map(|render| &render.record.files).collect();
        // The rest may follow from the unknowns. What is wrong for all is for an exploration.
        let is_of_data = |problem: &Problem| match problem.code {
            Code::MissingPillar | Code::MissingGrain => true,
            Code::MissingKey => failed.contains(&problem.place.file()),
            _ => false,
        };
        let key = |problem: &Problem| (problem.code, problem.place.file(), problem.missing.clone());
        let mut seen: FxHashSet<_> = compiled.problems().map(key).collect();
        let mut further = self.examine(&again);
        further.retain(|Folded { problem, .. }| {
            problem.severity() == Severity::Error
                && is_of_data(problem)
                && seen.insert(key(problem))
        });
        self.trace_secrets_for(&again, further.iter().map(|found| &found.problem));
        further
    }
}
