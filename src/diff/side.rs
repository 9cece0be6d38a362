//! One side of a comparison: a minion's stages, with the workspace that made them.

use super::{Failure, When};
use crate::base::{Code, Place, Problem, Severity};
use crate::query::explain::Mention;
use crate::salt::managed_files::Compilation;
use crate::salt::{Highstate, Lowstate, ManagedFiles, Minion, Outcome, Pillar, Render};
use crate::workspace::{Compiled, Stage, Workspace};
use indexmap::{IndexMap, IndexSet};
use std::sync::Arc;

/// It can share stages with the other side.
#[derive(Clone, Copy)]
pub struct DiffSide<'a> {
    pub workspace: &'a Workspace,
    pub minion: &'a Minion,
    pub pillar: &'a Pillar,
    pub highstate: Option<&'a Highstate>,
    pub lowstate: Option<&'a Lowstate>,
    pub files: Option<&'a ManagedFiles>,
}

impl<'a> DiffSide<'a> {
    pub fn new(workspace: &'a Workspace, compiled: &'a Compiled) -> Self {
        let Compiled { minion, pillar, highstate, lowstate, files, .. } = compiled;
        Self {
            workspace,
            minion,
            pillar,
            highstate: highstate.as_ref(),
            lowstate: lowstate.as_ref(),
            files: files.as_ref(),
        }
    }

    /// `None` unless every stage has run.
    pub fn compilation(self) -> Option<Compilation<'a>> {
        let (minion, highstate, lowstate) = (self.minion, self.highstate?, self.lowstate?);
        Some(Compilation { minion, highstate, lowstate, templates: self.files? })
    }

    pub fn outcome(self, stage: Stage) -> Option<&'a Outcome> {
        match stage {
            Stage::Pillar => Some(&self.pillar.outcome),
            Stage::Highstate => self.highstate.map(|stage| &stage.outcome),
            Stage::Lowstate => self.lowstate.map(|stage| &stage.outcome),
            Stage::Files => self.files.map(|stage| &stage.outcome),
        }
    }

    pub fn outcomes(self) -> impl Iterator<Item = (Stage, &'a Outcome)> {
        let stages = [Stage::Pillar, Stage::Highstate, Stage::Lowstate, Stage::Files];
        stages.into_iter().filter_map(move |stage| Some((stage, self.outcome(stage)?)))
    }

    pub fn renders(self) -> impl Iterator<Item = &'a Arc<Render>> {
        self.outcomes().flat_map(|(_, outcome)| &outcome.renders)
    }

    /// Whether Salt gets through this stage and those before it.
    pub fn compiles(self, last: Stage) -> bool {
        self.outcomes().all(|(stage, outcome)| stage > last || !outcome.is_broken())
    }

    /// Why Salt would refuse the minion, or else why some of its files do not render.
    pub fn failures(self, when: When) -> Vec<Failure> {
        let has_errors = |outcome: &Outcome| {
            outcome.all_problems().any(|problem| problem.severity() == Severity::Error)
        };
        let fails = |(stage, outcome): &(Stage, &Outcome)| {
            outcome.is_broken()
                || *stage == Stage::Files
                    && (has_errors(outcome) || outcome.renders.iter().any(|render| render.failed))
        };
        let Some((stage, outcome)) = self.outcomes().find(fails) else { return vec![] };
        // An error that rests on a guess has become a note.
        let severity = if has_errors(outcome) { Severity::Error } else { Severity::Note };
        let unexplained =
            Problem::error(Code::Refused, format!("Salt would refuse its {}", stage.name()));
        let mut problems: IndexSet<_> =
            outcome.all_problems().filter(|problem| problem.severity() == severity).collect();
        problems.extend(problems.is_empty().then_some(&*unexplained));
        if self.workspace.is_any_untraced(problems.iter().map(|problem| problem.place)) {
            self.workspace.trace_secrets_in(self.pillar, self.renders());
        }
        problems
            .into_iter()
            .map(|problem| Failure::new(when, stage, self.workspace.report(problem)))
            .collect()
    }

    /// One for each place at which only the minion could answer.
    pub fn add_guesses(self, guesses: &mut IndexMap<Place, Mention>) {
        if self.minion.has_partial_grains() {
            guesses.insert(Place::NONE, Mention { location: None, text: "assumed grains".into() });
        }
        for gap in self.outcomes().flat_map(|(_, outcome)| outcome.all_gaps()) {
            let text = || self.workspace.mask.message(&gap.unknown.question());
            guesses.entry(gap.place).or_insert_with(|| Mention {
                location: self.workspace.locate(gap.place),
                text: text(),
            });
        }
    }
}
