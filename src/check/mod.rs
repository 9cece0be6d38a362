//! The checker: all that is wrong with a minion, a fleet or some files.
//!
//! The engine reports what it meets as it compiles, and [`rules`] add what Salt would find later or
//! never. Then problems are folded under their cause, silenced where the tree asks for it, and
//! merged across minions.

mod apply_fixes;
mod arguments;
pub mod catalogue;
mod coverage;
mod dedup;
mod doubt;
mod driver;
mod engine_rules;
mod execution_call;
mod exploration;
mod further_errors;
mod hooks;
mod job_functions;
mod new_findings;
mod pair;
mod pillar_layers;
mod proven_by_text;
mod root_cause;
mod rule;
mod rules;
mod shared_cause;
mod shared_findings;
mod source_urls;
mod state_call;
mod state_functions;
mod steps;
mod suppress;
mod synthetic_minions;
mod tag_layout;
mod target_coverage;
mod tree_text;
mod usage;
mod verdict_cache;

use rustc_hash::FxHashSet;

use crate::base::{Doubt, FileId, Note, Place, Problem, budget};
use crate::workspace::{Compiled, Workspace};
pub use coverage::{Coverage, Reach};
pub use dedup::Finding;
pub(super) use dedup::{DedupKey, Merged};
pub use driver::{CheckReport, Progress, Subjects};
pub(super) use rules::assumed_grains::assumed_grains;
pub(super) use source_urls::uses_any;
pub(super) use state_functions::{is_installed, state_keywords};
pub(super) use synthetic_minions::for_targets as synthetic_minions_for;
pub(super) use target_coverage::TargetCoverage;

/// A problem, with those that would probably go away with it.
struct Folded {
    problem: Problem,
    follows: Vec<Problem>,
}

impl Workspace {
    /// All that `check` says of one minion, the worst first. What follows from a problem is among
    /// its notes.
    pub fn findings(&self, compiled: &Compiled) -> Vec<Problem> {
        let with_notes = |Finding { mut problem, follows, .. }| {
            let note = |later: Problem| Note {
                place: later.place,
                message: format!("and so {}", later.message),
            };
            problem.notes.extend(follows.into_iter().map(note));
            problem
        };
        let found = self.examine(compiled).into_iter();
        let found = found.map(|Folded { problem, follows }| Finding {
            follows,
            ..Finding::new(problem, vec![])
        });
        let mut problems: Vec<_> =
            self.under_folders(found.collect()).into_iter().map(with_notes).collect();
        problems.sort_by_key(|problem| problem.severity());
        problems
    }

    /// The findings of a file that no minion reaches, as `minion` would get it by itself.
    pub(crate) fn findings_alone(&self, minion: &str, file: FileId) -> Vec<Problem> {
        let Some(request) = self.request_for_file(file) else { return vec![] };
        self.compile_id(minion, &request)
            .map(|compiled| self.findings(&compiled))
            .unwrap_or_default()
    }

    /// Puts one finding in place of those about one thing that is not there.
    pub(crate) fn under_folders(&self, findings: Vec<Finding>) -> Vec<Finding> {
        shared_cause::gather(self, findings)
    }

    /// Settles how far a problem of a compile is in doubt, and so its severity.
    pub(crate) fn weigh(&self, compiled: &Compiled, problem: &mut Problem) {
        synthetic_minions::weigh(self, compiled, problem);
        self.settle_by_text(compiled, problem);
        problem.reach_doubt |= Doubt::ABSENT.when(self.engine.is_example(problem.place.file()));
    }

    fn examine(&self, compiled: &Compiled) -> Vec<Folded> {
        let mut problems: Vec<_> =
            self.site.problems.iter().chain(compiled.problems()).cloned().collect();
        let applied =
            budget::step(Place::NONE, || hooks::check_compile(self, compiled, &mut problems));
        problems.extend(applied.err().map(|problem| *problem));
        let mut seen = FxHashSet::default();
        problems
            .retain(|problem| seen.insert((problem.code, problem.place, problem.message.clone())));
        problems.iter_mut().for_each(|problem| self.weigh(compiled, problem));
        if !self.site.assumes_release_of(&compiled.minion) {
            problems.iter_mut().for_each(|problem| problem.value_doubt -= Doubt::ASSUMED_RELEASE);
        }
        let mut folded = root_cause::under_causes(self, compiled, problems);
        folded.retain(|found| !suppress::is_silenced(self, &found.problem));
        folded
    }
}
