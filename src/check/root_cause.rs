//! Folding problems under their cause: one absent pillar file, and not the forty missing keys that
//! follow from it.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::Folded;
use super::doubt::rests_on_data;
use super::pillar_layers::SET_HERE;
use crate::base::{Code, Doubt, FileId, Problem, Severity};
use crate::salt::managed_files::ManagedFile;
use crate::salt::{Gap, GapKind, Render, Sought, SoughtKind};
use crate::value::{Extent, Input};
use crate::workspace::{Compiled, Workspace};

/// The notes that say why a source of pillar could not be run.
const NOT_RUN: [Code; 7] = [
    Code::UnknownExtPillar,
    Code::MissingRemote,
    Code::UnknownRenderer,
    Code::PythonRefused,
    Code::PythonImport,
    Code::PythonGuess,
    Code::UntrustedPython,
];

/// Each problem is compared with this many causes at most, or thousands of both would take too
/// long.
const MOST_COMPARED: usize = 100;

/// The cause can be a root that is missing, or a part of pillar that is broken or was not run.
pub fn under_causes(
    workspace: &Workspace,
    compiled: &Compiled,
    mut problems: Vec<Problem>,
) -> Vec<Folded> {
    excuse_without_pillar(workspace, compiled, &mut problems);
    // A problem that moves under its cause leaves `None`, so that positions stay good.
    let mut all: Vec<_> =
        problems.into_iter().map(|problem| Some(Folded { problem, follows: vec![] })).collect();
    let positions = |is_wanted: &dyn Fn(&Problem) -> bool| -> Vec<usize> {
        let problems = all.iter().flatten().enumerate();
        problems.filter(|(_, found)| is_wanted(&found.problem)).map(|(index, _)| index).collect()
    };
    let pillar = &compiled.pillar.outcome;
    // Rules may have changed a problem's severity, help or notes since the engine raised it.
    let of_pillar: FxHashSet<_> = pillar.all_problems().map(|own| (own.code, own.place)).collect();
    let is_of_pillar = |problem: &Problem| of_pillar.contains(&(problem.code, problem.place));
    let lacks_root = |problem: &Problem, roots: &str| {
        let is_elsewhere = problem.code == Code::MissingRemote
            || problem.code == Code::MissingRoot && !workspace.site.is_whole;
        is_elsewhere && problem.missing.as_deref() == Some(roots)
    };
    let skipped_source = pillar.all_gaps().any(|gap| matches!(gap.kind, GapKind::Source));
    let breaks_pillar = |problem: &Problem| {
        let is_failure = pillar.failed
            && problem.severity() != Severity::Warning
            && !NOT_RUN.contains(&problem.code);
        let is_skipped = skipped_source && NOT_RUN.contains(&problem.code);
        (is_failure || is_skipped || problem.cause.is_some()) && is_of_pillar(problem)
    };
    let state_roots = positions(&|problem| lacks_root(problem, "file_roots"));
    let pillar_roots = positions(&|problem| lacks_root(problem, "pillar_roots"));
    let pillar_causes =
        if pillar_roots.is_empty() { positions(&breaks_pillar) } else { pillar_roots.clone() };
    let is_guessed = pillar.all_gaps().any(Gap::hides_data);
    if state_roots.is_empty() && pillar_causes.is_empty() && !is_guessed {
        return all.into_iter().flatten().collect();
    }

    let starved = starved_files(compiled);
    let lacks_pillar = |problem: &Problem| {
        problem.code == Code::MissingPillar
            || starved.contains(&problem.place.file()) && rests_on_data(workspace, problem)
    };
    for index in 0..all.len() {
        let Some(Folded { problem, .. }) = &mut all[index] else { continue };
        // In a clone, each name has been weighed by itself.
        let lacks_file =
            matches!(problem.code, Code::MissingSls | Code::MissingSource | Code::MissingTemplate)
                && !workspace.engine.host.is_clone();
        // A near miss is a mistake whatever else is missing.
        let causes = match (is_of_pillar(problem), lacks_file && problem.fix.is_none()) {
            (true, true) => &pillar_roots,
            (true, false) => continue,
            (false, true) if !state_roots.is_empty() => &state_roots,
            // No file that is missing would have a key that is misspelt.
            (false, _) if workspace.is_slip(problem) && workspace.is_unwritten_key(problem) => {
                continue;
            }
            (false, _) if is_own_mistake(problem) => continue,
            (false, _) if lacks_pillar(problem) => {
                if is_guessed && pillar_causes.is_empty() {
                    problem.value_doubt |= Doubt::GUESS;
                }
                &pillar_causes
            }
            (false, _) => continue,
        };
        let key = problem.missing.clone().unwrap_or_default();
        let is_namesake = |cause: &&usize| {
            all[**cause].as_ref().is_some_and(|cause| may_hold(&cause.problem, &key))
        };
        let cause = causes
            .iter()
            .take(MOST_COMPARED)
            .find(is_namesake)
            .or(causes.first())
            .filter(|cause| **cause != index);
        if let Some(Ok([Some(cause), later])) =
            cause.map(|cause| all.get_disjoint_mut([*cause, index]))
        {
            cause.follows.extend(later.take().map(|later| later.problem));
        }
    }
    all.into_iter().flatten().collect()
}

/// Whether it is known what was meant, so that no more pillar would mend it.
fn is_own_mistake(problem: &Problem) -> bool {
    problem.fix.as_ref().is_some_and(|fix| fix.is_safe)
        || problem.code == Code::MissingPillar
            && problem.notes.iter().any(|note| note.message == SET_HERE)
}

/// Where the clone has no pillar, a template stumbles over the defaults of its look-ups.
fn excuse_without_pillar(workspace: &Workspace, compiled: &Compiled, problems: &mut [Problem]) {
    let (engine, starved) = (&workspace.engine, LazyCell::new(|| starved_files(compiled)));
    for problem in problems {
        let is_of_a_value =
            matches!(problem.code, Code::MissingKey | Code::JinjaError | Code::YamlSyntax)
                || problem.code == Code::MissingArgument
                    && workspace.asks_for_computed_argument(problem);
        if is_of_a_value
            && problem.fix.is_none()
            && starved.contains(&problem.place.file())
            && rests_on_data(workspace, problem)
        {
            let (kind, roots) = (SoughtKind::PillarKey, &engine.options.pillar_roots);
            let sought = Sought { kind, name: "", roots, env: "base", place: problem.place };
            *problem = *engine.excused(Box::new(problem.clone()), sought);
        }
    }
}

/// The files of each render of a state or template that looked for a pillar key in vain.
fn starved_files(compiled: &Compiled) -> FxHashSet<FileId> {
    let is_starved = |render: &Render| {
        let mut reads = render.record.reads.iter().filter(|read| read.input == Input::Pillar);
        reads.any(|read| read.extent == Extent::Absent || read.path.is_empty())
    };
    let renders = compiled.renders().skip(compiled.pillar.outcome.renders.len());
    let starved = renders.filter(|render| is_starved(render));
    let mut files: FxHashSet<_> = starved
        .flat_map(|render| render.record.files.iter().copied().chain([render.file]))
        .collect();
    // A template also gets pillar through the `context` of its state.
    if let Some((made, lowstate)) = compiled.files.as_ref().zip(compiled.lowstate.as_ref()) {
        let is_fed = |file: &&ManagedFile| is_starved(&lowstate.chunk(file.chunk).file().render);
        files.extend(made.all().filter(is_fed).filter_map(|file| Some(file.render.as_ref()?.file)));
    }
    files
}

/// Whether the name of what is missing or broken suggests that it defines a key, as `private.db`
/// does for `db:port`.
fn may_hold(cause: &Problem, key: &str) -> bool {
    let top = key.split(':').next().unwrap_or_default();
    let path = cause.place.file().path().to_string_lossy();
    let name = cause.missing.as_deref().filter(|_| cause.code == Code::MissingSls).unwrap_or(&path);
    !top.is_empty() && name.rsplit(['.', '/']).take(3).any(|part| part == top)
}
