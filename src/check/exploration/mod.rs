//! Checks the lines that no known minion reaches. Each SLS file is compiled by itself, and again
//! until all its branches have been taken: on another built-in system where that leads there, and
//! else by force. Each template that a state names is then run through all its branches at once.
//!
//! No minion gets what these renders make, so only the problems that [`certainty`] vouches for are
//! kept. One round takes a new branch at every `if`, and a file that many import is steered by only
//! one of them, so the cost grows with the number of branches and not with their combinations.

mod certainty;
mod round;
pub(crate) mod sources;
mod steering;
mod templates;

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::{Code, FileId, Place, Problem, Severity};
use crate::jinja::{Fork, Plan, Template};
use crate::salt::{Minion, Role};
use crate::value::Value;
use crate::workspace::{Compiled, Workspace};
use round::{Round, Runner, Subject};
use sources::Source;
pub use templates::{TEMPLATE_ENDINGS, has_template_ending};

#[derive(Default)]
pub struct Exploration {
    pub problems: IndexSet<Problem>,
    /// Every file that was rendered or imported, with its template if it has one that parses.
    pub files: IndexMap<FileId, Option<Arc<Template>>>,
    /// The branches that were taken.
    pub visited: FxHashSet<Place>,
    /// What the states fetch from the file server.
    pub sources: IndexSet<Source>,
    /// The SLS files that Jinja or YAML alone cannot read.
    pub foreign: FxHashSet<FileId>,
    /// The files whose Jinja does not parse.
    pub broken: FxHashSet<FileId>,
    /// The first request for each managed template, which has the variables of its state.
    managed: IndexMap<FileId, Subject>,
    /// For each file, the first subject whose render read it.
    reached_from: FxHashMap<FileId, Subject>,
}

impl Workspace {
    /// Explores some SLS files and templates, with the grains and pillar of `minion` as examples.
    pub(crate) fn explore(&self, minion: &Minion, pillar: &Value, files: &[FileId]) -> Exploration {
        self.explore_with(Runner { workspace: self, minion, pillar, observe: &|_| {} }, files)
    }

    /// Takes every branch of every file, and shows `observe` each compile on the way.
    pub(crate) fn explore_tree(&self, example: &Compiled, observe: &(dyn Fn(&Compiled) + Sync)) {
        let (minion, pillar) = (&*example.minion, &example.pillar.data);
        self.explore_with(
            Runner { workspace: self, minion, pillar, observe },
            &self.all_sls_files(),
        );
    }

    fn explore_with(&self, runner: Runner, files: &[FileId]) -> Exploration {
        let users = self.users_of_templates(files);
        let (templates, sls): (Vec<_>, Vec<_>) = files
            .iter()
            .chain(&users)
            .filter_map(|file| runner.request_for(*file))
            .partition(|request| request.role == Role::Managed);
        let mut exploration = Exploration::default();
        exploration.steer(&runner, sls);

        let mut managed = std::mem::take(&mut exploration.managed);
        let copied = exploration.copied(self);
        let named = exploration.sources.iter().filter(|source| source.is_template);
        // A name that is partly unknown need not mean a file that another state copies as it is.
        let named = named.flat_map(|source| {
            let is_meant = |file: &FileId| !source.is_pattern() || !copied.contains(file);
            source.files(self).into_iter().filter(is_meant).collect::<Vec<_>>()
        });
        let templates = templates.into_iter().filter(|request| {
            !copied.contains(&request.found.file) && self.is_surely_template(request.found.file)
        });
        for request in named.filter_map(|file| runner.template_request(file)).chain(templates) {
            managed.entry(request.found.file).or_insert(request.into());
        }
        exploration.sweep(&runner, managed.into_values().map(with_own_file).collect());

        exploration.sweep_imports(&runner);
        exploration.keep_first_of_each_name();
        exploration.problems.retain(|problem| !users.contains(&problem.place.file()));
        exploration.files.retain(|file, _| !users.contains(file));
        exploration
    }

    /// Adds those of the templates that no render has led to, though some file has their name: in a
    /// default for pillar, say, or in a call that only a minion can make.
    pub(super) fn explore_mentioned(
        &self,
        minion: &Minion,
        pillar: &Value,
        templates: &[FileId],
        exploration: &mut Exploration,
    ) {
        let (runner, copied) = (
            Runner { workspace: self, minion, pillar, observe: &|_| {} },
            exploration.copied(self),
        );
        let is_left = |file: &&FileId| {
            let name = file.path().file_name().unwrap_or_default().to_string_lossy();
            !exploration.files.contains_key(*file)
                && !copied.contains(*file)
                && self.tree_text().has_file_name(&name)
        };
        let left = templates.iter().filter(is_left).filter_map(|it| runner.template_request(*it));
        let left = left.map(Subject::from).map(with_own_file).collect();
        exploration.sweep(&runner, left);
    }

    /// What `check` finds in these files themselves, beside what the compiles of minions show.
    pub(crate) fn explored_findings(&self, compiled: &Compiled, files: &[FileId]) -> Vec<Problem> {
        let files: Vec<_> = files.iter().copied().filter(|file| self.is_template(*file)).collect();
        let problems = self.explore(&compiled.minion, &compiled.pillar.data, &files).problems;
        let known = self.examine(compiled);
        let further = self.further_errors(compiled, &known).into_iter().map(|found| found.problem);
        let failing = known.iter().filter(|found| found.problem.severity() != Severity::Note);
        let failing: FxHashSet<_> = failing.map(|found| found.problem.place).collect();
        let is_news =
            |it: &Problem| files.contains(&it.place.file()) && !failing.contains(&it.place);
        problems.into_iter().chain(further).filter(is_news).collect()
    }

    /// What is wrong in some SLS files beyond the first error, on the way that a minion's values
    /// lead.
    pub(super) fn look_past_errors(&self, compiled: &Compiled, file: FileId) -> Vec<Problem> {
        let (minion, pillar) = (&*compiled.minion, &compiled.pillar.data);
        let runner = Runner { workspace: self, minion, pillar, observe: &|_| {} };
        let request = runner.request_for(file);
        request.map(|request| runner.run(&request.into(), None).problems).unwrap_or_default()
    }
}

impl Exploration {
    /// The files that states fetch as they are.
    fn copied(&self, workspace: &Workspace) -> FxHashSet<FileId> {
        let copied = self.sources.iter().filter(|source| !source.is_template);
        copied.flat_map(|source| source.files(workspace)).collect()
    }

    /// Renders each subject once, through all the branches of some files.
    fn sweep(&mut self, runner: &Runner, sweeps: Vec<(Subject, FxHashSet<FileId>)>) {
        let run = |(subject, files): &(Subject, FxHashSet<FileId>)| {
            let mut plan = Plan::sweeping(files.clone());
            // The arms of an SLS make sense only one at a time, and have had their rounds.
            if subject.request.role != Role::Managed {
                let templates = files.iter().filter_map(|file| self.files.get(file)?.as_ref());
                let branches = templates.flat_map(|it| &it.outline().branches).map(|it| it.start);
                plan.visited.extend(branches.filter(|start| self.visited.contains(start)));
            }
            runner.run(subject, Some(plan))
        };
        let rounds: Vec<_> = sweeps.par_iter().map(run).collect();
        for ((subject, _), round) in sweeps.iter().zip(rounds) {
            self.absorb(subject, round);
        }
    }

    /// Sweeps what is left: the macros that nothing calls, and the files that templates include.
    /// Each is run from a file that reads it, which gives it its variables, and else by itself.
    fn sweep_imports(&mut self, runner: &Runner) {
        let mut swept = FxHashSet::default();
        loop {
            let mut sweeps = IndexMap::<_, (Subject, FxHashSet<_>)>::new();
            for file in self.with_unvisited().filter(|file| swept.insert(*file)) {
                let Some(subject) = self.reached_from.get(&file) else { continue };
                let (_, files) = sweeps.entry(subject.file()).or_insert_with(|| {
                    // The way to an included file may lead through any branch of a template.
                    let is_on_the_way = |(_, from): &(&FileId, &Subject)| {
                        subject.request.role == Role::Managed && from.file() == subject.file()
                    };
                    let way = self.reached_from.iter().filter(is_on_the_way).map(|(file, _)| *file);
                    (subject.clone(), way.collect())
                });
                files.insert(file);
            }
            if sweeps.is_empty() {
                break;
            }
            self.sweep(runner, sweeps.into_values().collect());
        }
        let left = self.with_unvisited().filter_map(|file| runner.request_for(file));
        self.sweep(runner, left.map(Subject::from).map(with_own_file).collect());
    }

    /// A variable that a file uses on many lines, and never gets, is one mistake.
    fn keep_first_of_each_name(&mut self) {
        let (mut seen, mut lacking_at) = (FxHashSet::default(), FxHashSet::default());
        self.problems.sort_by_cached_key(|problem| problem.place.sort_key());
        self.problems.retain(|problem| match (problem.code, &problem.missing) {
            (Code::UndefinedVariable, Some(name)) => {
                seen.insert((problem.place.file(), name.clone()))
            }
            // One round may find the mapping in pillar, and another in the defaults.
            (Code::MissingKey | Code::MissingPillar, _) => lacking_at.insert(problem.place),
            _ => true,
        });
    }

    /// Returns the forks that the round met.
    fn absorb(&mut self, subject: &Subject, round: Round) -> Vec<Fork> {
        self.problems.extend(round.problems);
        self.visited.extend(round.visited);
        self.sources.extend(round.sources);
        self.foreign.extend(round.foreign);
        self.broken.extend(round.broken);
        for file in round.own_files {
            self.reached_from.entry(file).or_insert_with(|| subject.clone());
        }
        for (file, template) in round.files {
            let known = self.files.entry(file).or_default();
            *known = known.take().or(template);
        }
        for managed in round.managed {
            let has_all_variables = managed.has_all_variables;
            self.managed.entry(managed.file()).or_insert(managed).has_all_variables &=
                has_all_variables;
        }
        round.forks
    }

    /// The files with a branch that no round has taken.
    fn with_unvisited(&self) -> impl Iterator<Item = FileId> {
        let has_unvisited = |template: &Arc<Template>| {
            template.outline().branches.iter().any(|it| !self.visited.contains(&it.start))
        };
        let files = self.files.iter();
        files.filter(move |(_, it)| it.as_ref().is_some_and(has_unvisited)).map(|(file, _)| *file)
    }
}

fn with_own_file(subject: Subject) -> (Subject, FxHashSet<FileId>) {
    let files = FxHashSet::from_iter([subject.file()]);
    (subject, files)
}
