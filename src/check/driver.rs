//! Checking many minions: they stream through every core, and only their findings are kept.

use std::path::PathBuf;
use std::sync::OnceLock;

use indexmap::IndexSet;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::coverage::{Coverage, FleetCoverage};
use super::dedup::{DedupKey, Finding, Merged};
use super::exploration::{Exploration, TEMPLATE_ENDINGS};
use super::rule::WholeSite;
use super::rules::{resource_id_collision, unmatched_target};
use super::target_coverage::{TargetCoverage, Tried};
use super::usage::Usage;
use super::{Folded, hooks, shared_cause, source_urls, suppress, synthetic_minions};
use crate::base::{Code, Doubt, FileId, Place, Problem, Result, Severity};
use crate::salt::{GapKind, Side};
use crate::site::Evidence;
use crate::value::{Map, Value};
use crate::workspace::fleet::{CancelToken, FleetRun};
use crate::workspace::{CompileRequest, Compiled, Selection, Sharing, Workspace};

pub enum Subjects {
    /// Every known minion, and one made up for each target that none of them matches.
    Everyone,
    Minions(Vec<SmolStr>),
    /// The minions that these files or folders reach. The paths are absolute.
    Files(Vec<PathBuf>),
}

#[derive(Default)]
pub struct CheckReport {
    pub findings: Vec<Finding>,
    pub minions: usize,
    /// Compiles beside `minions`: minions made up for targets, and files that were checked on their
    /// own.
    pub made_up: usize,
    pub states: usize,
    /// Conditions, loops and targets on an unknown, each place counted once.
    pub guesses: usize,
    pub coverage: Coverage,
}

/// A callback that is told how many minions are done, and of how many.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// A callback that is shown each minion's compile, with its name, in no particular order.
pub type OnCompile<'a> = &'a (dyn Fn(&SmolStr, &Compiled) + Sync);

/// What one minion adds to what was known before its batch.
#[derive(Default)]
struct Visit {
    /// The minion has opaque grains, and something to say that is worded from its own.
    needs_real_grains: bool,
    /// `None` if the minion uses none of the files being checked.
    name: Option<SmolStr>,
    is_made_up: bool,
    found: Vec<Folded>,
    /// What an error or a guess hid from its compile.
    hidden: Vec<Problem>,
    states: usize,
    guesses: Vec<Place>,
    targets: TargetCoverage,
    usage: Usage,
    coverage: FleetCoverage,
    resources: Vec<resource_id_collision::Managed>,
}

struct Checker<'a> {
    workspace: &'a Workspace,
    on_compile: Option<OnCompile<'a>>,
    /// Only the minions that use one of these count.
    within: Option<FxHashSet<FileId>>,
    report: CheckReport,
    merged: Merged,
    /// For each finding that is not merged yet, the earliest turn of a minion that has it with its
    /// real grains.
    worded: Mutex<FxHashMap<(DedupKey, Severity), usize>>,
    /// Where a minion has an error or a warning.
    failing: FxHashSet<Place>,
    guesses: FxHashSet<Place>,
    targets: TargetCoverage,
    usage: Usage,
    coverage: FleetCoverage,
    /// The files that have been rendered on past an error, unless an exploration is to come.
    looked_past: Option<Mutex<FxHashSet<FileId>>>,
    /// The name of the first minion, and its pillar, which explorations take as an example.
    first: Option<SmolStr>,
    first_pillar: OnceLock<Value>,
    owners: resource_id_collision::Owners,
}

impl CheckReport {
    /// Adds all of another site's report but its findings.
    pub(crate) fn add_counts(&mut self, other: Self) {
        self.minions += other.minions;
        self.made_up += other.made_up;
        self.states += other.states;
        self.guesses += other.guesses;
        self.coverage.add(other.coverage);
    }
}

impl Workspace {
    pub fn check(&self, subjects: &Subjects, progress: Progress) -> Result<CheckReport> {
        self.check_with(None, subjects, progress)
    }

    pub(crate) fn check_with(
        &self,
        on_compile: Option<OnCompile>,
        subjects: &Subjects,
        progress: Progress,
    ) -> Result<CheckReport> {
        let mut checker = Checker::new(self, on_compile);
        match subjects {
            Subjects::Minions(ids) => {
                checker.looked_past = Some(Mutex::default());
                checker.visit_named(ids.clone(), progress)?;
                checker.report.coverage = std::mem::take(&mut checker.coverage).of_minions();
            }
            Subjects::Everyone => {
                let first = checker.visit_everyone(progress)?;
                checker.visit_steps()?;
                let stranded = checker.stranded_files();
                let usage = checker.usage.clone();
                checker.visit_alone(&first, stranded.clone())?;
                let exploration = checker.explore(&first, &self.all_sls_files(), true)?;
                let (usage, exploration) = (&usage, &exploration);
                let site = WholeSite { workspace: self, usage, stranded: &stranded, exploration };
                hooks::check_site(site).into_iter().for_each(|note| checker.add(note));
            }
            Subjects::Files(paths) => {
                let mut files = self.files_under(paths);
                if !self.concerns_everyone(&files) {
                    checker.within = Some(files.iter().copied().collect());
                }
                let first = checker.visit_everyone(progress)?;
                files.retain(|file| !self.is_neighbours(*file));
                let unreached =
                    files.iter().copied().filter(|file| !checker.usage.reaches(*file)).collect();
                let is_for_all = checker.within.is_none();
                checker.visit_steps()?;
                checker.visit_alone(&first, unreached)?;
                // Of what is in a folder, only the roots and the reactions are for Salt.
                let is_named = |file: &FileId| paths.iter().any(|path| path == file.path());
                let is_wanted = |file: &FileId| {
                    if is_named(file) {
                        return self.is_template(*file);
                    }
                    self.home_of(*file).is_some() && self.engine.kind_of(*file).is_some()
                        || self.engine.reactor().files().any(|reaction| reaction == *file)
                };
                let mut wanted: IndexSet<_> = files.into_iter().filter(is_wanted).collect();
                if is_for_all {
                    wanted.extend(self.all_sls_files());
                }
                checker.explore(&first, &Vec::from_iter(wanted), is_for_all)?;
            }
        }
        self.site
            .problems
            .iter()
            .cloned()
            .chain(suppress::misspelt_rules(self))
            .for_each(|own| checker.add(own));
        let mut findings: Vec<_> = checker.merged.finish().collect();
        findings
            .sort_by_cached_key(|found| (found.problem.severity(), found.problem.place.sort_key()));
        let findings = shared_cause::first_of_each_name(shared_cause::gather(self, findings));
        let findings = shared_cause::habits(findings);
        Ok(CheckReport { findings, guesses: checker.guesses.len(), ..checker.report })
    }

    pub(super) fn all_sls_files(&self) -> Vec<FileId> {
        let files = self.engine.sls_files().into_iter().map(|(file, _)| file);
        let own = files.filter(|file| !self.is_neighbours(*file));
        Vec::from_iter(IndexSet::<_>::from_iter(own.chain(self.engine.reactor().files())))
    }

    fn files_under(&self, paths: &[PathBuf]) -> IndexSet<FileId> {
        let (sources, mut files) = (&self.engine.sources, IndexSet::new());
        let mut waiting: Vec<_> = paths.iter().rev().cloned().collect();
        while let Some(path) = waiting.pop() {
            if !path.is_dir() {
                files.insert(FileId::of(path));
                continue;
            }
            let entries = sources.list(FileId::of(&path));
            let followed = entries
                .iter()
                .filter(|entry| entry.name != ".git" && !(entry.is_link && entry.is_folder));
            waiting.extend(followed.rev().map(|entry| path.join(&entry.name)));
        }
        files
    }

    /// Settings, grains, stubs and the tree's Python can change any minion without being read by a
    /// template.
    fn concerns_everyone(&self, files: &IndexSet<FileId>) -> bool {
        let python = self.engine.python_code().files.iter().map(|file| file.id);
        self.site.inputs().iter().map(FileId::of).chain(python).any(|input| files.contains(&input))
    }
}

impl<'a> Checker<'a> {
    fn new(workspace: &'a Workspace, on_compile: Option<OnCompile<'a>>) -> Self {
        Self {
            workspace,
            on_compile,
            within: None,
            report: CheckReport::default(),
            merged: Merged::default(),
            worded: Mutex::default(),
            failing: FxHashSet::default(),
            guesses: FxHashSet::default(),
            targets: TargetCoverage::default(),
            usage: Usage::default(),
            coverage: FleetCoverage::default(),
            looked_past: None,
            first: None,
            first_pillar: OnceLock::new(),
            owners: resource_id_collision::Owners::default(),
        }
    }

    /// A problem of the site as a whole.
    fn add(&mut self, problem: Problem) {
        if !suppress::is_silenced(self.workspace, &problem) {
            self.merged.add(None, DedupKey::of(&problem), &problem, vec![]);
        }
    }

    /// Visits the known minions, and synthetic ones for the targets that those miss. Returns the
    /// name of the first minion.
    fn visit_everyone(&mut self, progress: Progress) -> Result<SmolStr> {
        let (workspace, site) = (self.workspace, &self.workspace.site);
        let mut ids = site.minion_ids()?;
        for named in site.named_in_tops(&workspace.engine.sources) {
            if named.evidence == Evidence::Example {
                ids.push(named.id);
            }
        }
        let Some(first) = ids.first().cloned() else {
            return Ok(workspace.select(&Selection::glob("*"))?.swap_remove(0));
        };
        // Minions with like names tend to share their files, and those are then still in the
        // processor's cache.
        self.first = Some(first.clone());
        ids.sort_unstable();
        ids.dedup();
        self.visit_named(ids, progress)?;

        let unmatched = self.targets.unmatched().map(|tried| tried.block.clone());
        let synthetic = synthetic_minions::for_targets(unmatched);
        if self.within.is_none() && !synthetic.is_empty() && !site.names_no_minion()? {
            for (minion, blocks) in &synthetic {
                for block in blocks {
                    self.add(unmatched_target::unmatched(block, &minion.id));
                }
            }
        }
        self.visit_all(synthetic, |(minion, _)| workspace.compile_synthetic(minion), &|_, _| {})?;
        Ok(first)
    }

    /// The files under targets that even a made-up minion does not match.
    fn stranded_files(&mut self) -> Vec<FileId> {
        let (engine, mut files, mut missing) = (&self.workspace.engine, IndexSet::new(), vec![]);
        for Tried { block, side, .. } in self.targets.unmatched() {
            let roots = if *side == Side::Master {
                &engine.options.pillar_roots
            } else {
                &engine.options.file_roots
            };
            for name in unmatched_target::plain_names(block) {
                match engine.find_sls(roots, &block.env, &name.to_text()) {
                    Some(found) => {
                        files.extend((!self.usage.reaches(found.file)).then_some(found.file))
                    }
                    // No minion fails over it for as long as none is matched.
                    None => missing.push(
                        *engine
                            .no_sls(roots, &block.env, &name.name_for_message())
                            .at(name.pos)
                            .reached_under(Doubt::UNMATCHED),
                    ),
                }
            }
        }
        missing.into_iter().for_each(|problem| self.add(problem));
        files.into_iter().collect()
    }

    fn visit_named(&mut self, ids: Vec<SmolStr>, progress: Progress) -> Result<()> {
        let (workspace, request) = (self.workspace, CompileRequest::default());
        let sharing = match self.on_compile {
            None => Sharing::among(workspace, &ids),
            Some(_) => Sharing::default(),
        };
        let visit = |this: &Self, (turn, id): &(usize, SmolStr)| {
            let compile = |minion| match &this.within {
                Some(files) if this.on_compile.is_none() => {
                    workspace.compile_for_files(minion, files)
                }
                _ => workspace.compile(minion, &request),
            };
            let visit = |minion| this.visit(&compile(minion), *turn);
            Ok(sharing.run(workspace.site.minion(id)?, visit, |visit| !visit.needs_real_grains))
        };
        self.visit_each(ids.into_iter().enumerate().collect(), visit, progress)
    }

    fn visit_alone(&mut self, minion: &SmolStr, files: Vec<FileId>) -> Result<()> {
        self.within = None;
        let workspace = self.workspace;
        let requests = files.into_iter().filter_map(|file| workspace.request_for_file(file));
        self.visit_all(requests.collect(), |alone| workspace.compile_id(minion, alone), &|_, _| {})
    }

    /// Checks `reactor`, and what the steps of orchestrations and reactions run. A finding that a
    /// highstate has too is not repeated.
    fn visit_steps(&mut self) -> Result<()> {
        let (workspace, within) = (self.workspace, self.within.clone());
        let followed = workspace.follow_steps()?;
        if within.is_none() {
            workspace.engine.reactor_problems().into_iter().for_each(|found| self.add(found));
        }
        self.usage.absorb(followed.usage);
        let mut run = FleetRun::new(followed.applications);
        while let Some(batch) = run.next_batch(&CancelToken::NEVER, |application| {
            let is_wanted = |compiled: &Compiled| {
                within.as_ref().is_none_or(|files| {
                    files.contains(&application.step.file())
                        || source_urls::uses_any(workspace, compiled, files)
                })
            };
            let checked = application.check(workspace, is_wanted);
            checked.map(|(compiled, found)| (self.usage.delta(&compiled), found))
        }) {
            for (application, checked) in batch {
                let (usage, found) = checked?;
                self.usage.absorb(usage);
                for Folded { problem, follows } in found {
                    if !self.merged.has(&problem) {
                        let key = DedupKey::of(&problem);
                        self.merged.add(Some(&application.label()), key, &problem, follows);
                    }
                }
            }
        }
        Ok(())
    }

    /// With `is_whole_site`, the templates that none of the files leads to count too.
    fn explore(
        &mut self,
        minion: &str,
        files: &[FileId],
        is_whole_site: bool,
    ) -> Result<Exploration> {
        let workspace = self.workspace;
        let minion = workspace.site.minion(minion)?;
        let pillar = self.first_pillar.get().cloned().unwrap_or_else(|| Map::default().into());
        let mut exploration = workspace.explore(&minion, &pillar, files);
        let mut files = files.to_vec();
        if is_whole_site {
            let templates = workspace.engine.files_ending_in(&TEMPLATE_ENDINGS).into_iter();
            let templates: Vec<_> = templates.filter(|it| !workspace.is_neighbours(*it)).collect();
            workspace.explore_mentioned(&minion, &pillar, &templates, &mut exploration);
            files.extend(templates);
        }
        for problem in std::mem::take(&mut exploration.problems) {
            // A minion's own finding says more, in whatever words.
            if !self.failing.contains(&problem.place) {
                self.merged.add(None, DedupKey::of(&problem), &problem, vec![]);
            }
        }
        let coverage = std::mem::take(&mut self.coverage);
        self.report.coverage = coverage.finish(workspace, &files, &exploration);
        Ok(exploration)
    }

    /// What a minion's files hold beyond an error or under a guess.
    fn look_past_errors(&self, compiled: &Compiled, found: &[Folded]) -> Vec<Problem> {
        let Some(looked_past) = &self.looked_past else { return vec![] };
        let is_doubted = |problem: &&Problem| problem.severity() != problem.severity_if_certain;
        let doubted = found.iter().map(|found| &found.problem).filter(is_doubted);
        let doubted: FxHashSet<_> = doubted.map(|problem| problem.place.file()).collect();
        let renders = compiled.renders().filter(|render| {
            render.sls().is_some()
                && (render.failed || doubted.contains(&render.file))
                && looked_past.lock().insert(render.file)
        });
        renders.flat_map(|render| self.workspace.look_past_errors(compiled, render.file)).collect()
    }

    fn visit_all<T: Sync>(
        &mut self,
        items: Vec<T>,
        compile: impl Fn(&T) -> Result<Compiled> + Sync,
        progress: Progress,
    ) -> Result<()> {
        self.visit_each(items, |this, item| Ok(this.visit(&compile(item)?, 0)), progress)
    }

    fn visit_each<T: Sync>(
        &mut self,
        items: Vec<T>,
        visit: impl Fn(&Self, &T) -> Result<Visit> + Sync,
        progress: Progress,
    ) -> Result<()> {
        let mut run = FleetRun::new(items);
        while let Some(batch) = run.next_batch(&CancelToken::NEVER, |item| visit(self, item)) {
            for (_, visit) in batch {
                self.absorb(visit?);
            }
            self.usage.forget_dead_renders();
            let (done, all) = run.progress();
            progress(done, all);
        }
        Ok(())
    }

    /// Whether a minion has a finding that none before it has put into words with real grains.
    fn lacks_words(&self, found: &[Folded], turn: usize, is_opaque: bool) -> bool {
        let mut unmerged = found.iter().filter(|found| !self.merged.has(&found.problem));
        unmerged.any(|Folded { problem, .. }| {
            let (mut worded, key) =
                (self.worded.lock(), (DedupKey::of(problem), problem.severity()));
            let is_first = worded.get(&key).is_none_or(|earliest| turn < *earliest);
            if is_first && !is_opaque {
                worded.insert(key, turn);
            }
            is_first && is_opaque
        })
    }

    /// `turn` is the minion's place in the order in which visits are absorbed.
    fn visit(&self, compiled: &Compiled, turn: usize) -> Visit {
        let (workspace, name) = (self.workspace, compiled.label());
        let is_opaque = compiled.minion.has_opaque_grains();
        if is_opaque && self.first.as_ref() == Some(&name) {
            return Visit { needs_real_grains: true, ..Visit::default() };
        }
        self.on_compile.inspect(|on_compile| on_compile(&name, compiled));
        let (targets, usage) = (self.targets.delta(compiled), self.usage.delta(compiled));
        if self.first.as_ref() == Some(&name) {
            self.first_pillar.get_or_init(|| compiled.pillar.data.clone());
        }
        let coverage = self.coverage.delta(compiled, |render| self.usage.is_new(render));
        if self
            .within
            .as_ref()
            .is_some_and(|files| !source_urls::uses_any(workspace, compiled, files))
        {
            return Visit { targets, usage, ..Visit::default() };
        }
        let guesses =
            compiled.gaps().filter(|gap| matches!(gap.kind, GapKind::Guess)).map(|gap| gap.place);
        let is_real = !compiled.is_made_up();
        let mut found = workspace.examine(compiled);
        found.extend(workspace.further_errors(compiled, &found));
        if is_opaque && compiled.might_fail_for_opaque()
            || self.lacks_words(&found, turn, is_opaque)
        {
            return Visit { needs_real_grains: true, ..Visit::default() };
        }
        workspace.trace_secrets_for(compiled, found.iter().map(|found| &found.problem));
        if !is_real {
            found.retain(|found| found.problem.code != Code::AssumedGrains);
            // If the file is YAML for real minions, then it is this one's data that breaks it.
            let is_ours = |problem: &Problem| {
                problem.code == Code::YamlSyntax && self.usage.reaches(problem.place.file())
            };
            found
                .iter_mut()
                .filter(|found| is_ours(&found.problem))
                .for_each(|found| found.problem.value_doubt |= Doubt::MADE_UP);
        }
        let hidden = self.look_past_errors(compiled, &found);
        Visit {
            needs_real_grains: false,
            hidden,
            name: Some(name),
            is_made_up: !is_real,
            found,
            states: compiled.lowstate.as_ref().map_or(0, |lowstate| lowstate.len()),
            guesses: guesses.filter(|place| is_real && !self.guesses.contains(place)).collect(),
            resources: if is_real {
                resource_id_collision::managed(workspace, compiled)
            } else {
                vec![]
            },
            targets,
            usage,
            coverage,
        }
    }

    fn absorb(&mut self, visit: Visit) {
        self.targets.absorb(visit.targets);
        self.usage.absorb(visit.usage);
        self.coverage.absorb(visit.coverage);
        visit.hidden.into_iter().for_each(|problem| self.add(problem));
        let Some(name) = visit.name else { return };
        if visit.is_made_up {
            self.report.made_up += 1;
        } else {
            self.report.minions += 1;
        }
        self.report.states += visit.states;
        self.guesses.extend(visit.guesses);
        let collisions = self.owners.claim(&name, visit.resources).into_iter();
        let collisions =
            collisions.filter(|problem| !suppress::is_silenced(self.workspace, problem));
        let collisions = collisions.map(|problem| Folded { problem, follows: vec![] });
        for Folded { problem, follows } in visit.found.into_iter().chain(collisions) {
            if problem.severity() != Severity::Note {
                self.failing.insert(problem.place);
            }
            let is_of_site = self.workspace.site.problems.contains(&problem);
            let minion = if is_of_site { None } else { Some(&name) };
            self.merged.add(minion, DedupKey::of(&problem), &problem, follows);
        }
    }
}
