//! The checker: all that is wrong with a minion, a fleet or some files.
//!
//! The engine reports what it meets as it compiles, and [`rules`] add what Salt would find later or never. Then
//! problems are folded under their cause, silenced where the tree asks for it, and merged across minions.

pub mod catalogue;
mod coverage;
mod fold;
mod folders;
mod made_up;
mod merge;
mod review;
mod rules;
mod silence;

use rustc_hash::FxHashSet;

use super::{Compiled, Workspace};
use crate::source::{FileId, Note, Place, Problem, budget};
use made_up::Standing;
pub use merge::Finding;
pub(super) use merge::Likeness;
pub use review::{Progress, Review, Subjects};
pub(super) use rules::{assumed_grains, is_installed, state_keywords, uses_any};

/// A problem, with those that would probably go away with it.
struct Folded {
    problem: Problem,
    follows: Vec<Problem>,
}

impl Workspace {
    /// All that `check` says of one minion, the worst first. What follows from a problem is among its notes.
    pub fn findings(&self, compiled: &Compiled) -> Vec<Problem> {
        self.findings_as(compiled, Standing::Known)
    }

    /// The same for the minion that stands in for a site which names none.
    pub(super) fn findings_of_placeholder(&self, compiled: &Compiled) -> Vec<Problem> {
        self.findings_as(compiled, Standing::Placeholder)
    }

    /// The same for a file that no minion reaches, as `minion` would get it by itself.
    pub(super) fn findings_alone(&self, minion: &str, file: FileId) -> Vec<Problem> {
        let compiled = self.site.minion(minion).ok().and_then(|minion| self.compile_alone(&minion, file));
        compiled.map(|compiled| self.findings_as(&compiled, Standing::MadeUp)).unwrap_or_default()
    }

    fn findings_as(&self, compiled: &Compiled, standing: Standing) -> Vec<Problem> {
        let with_notes = |Finding { mut problem, follows, .. }| {
            let note = |later: Problem| Note { place: later.place, message: format!("and so {}", later.message) };
            problem.notes.extend(follows.into_iter().map(note));
            problem
        };
        let found = self.examine(compiled, standing).into_iter();
        let found = found.map(|Folded { problem, follows }| Finding { follows, ..Finding::new(problem, vec![]) });
        let mut problems: Vec<_> = self.under_folders(found.collect()).into_iter().map(with_notes).collect();
        problems.sort_by_key(|problem| problem.severity);
        problems
    }

    /// Puts one finding in place of those about the files of a folder that is not there.
    pub fn under_folders(&self, findings: Vec<Finding>) -> Vec<Finding> {
        folders::gather(self, findings)
    }

    fn examine(&self, compiled: &Compiled, standing: Standing) -> Vec<Folded> {
        let mut problems: Vec<_> = self.site.problems.iter().chain(compiled.problems()).cloned().collect();
        let applied = budget::step(Place::NONE, || rules::apply(self, compiled, &mut problems));
        problems.extend(applied.err().map(|problem| *problem));
        let mut seen = FxHashSet::default();
        problems.retain(|problem| seen.insert((problem.code, problem.place, problem.message.clone())));
        problems.iter_mut().for_each(|problem| standing.weigh(self, compiled, problem));
        let mut folded = fold::under_causes(self, compiled, problems);
        folded.retain(|found| !silence::is_silenced(self, &found.problem));
        folded
    }
}
