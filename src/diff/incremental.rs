//! Compiles a minion at a git revision only as far as an edited file can reach it, and shares the
//! rest.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use smol_str::SmolStr;

use super::Difference;
use super::compare::written_files::reads_data_as_it_runs;
use super::compare::{self, static_files};
use super::edits::Edits;
use super::side::DiffSide;
use crate::base::{FileId, fnmatch};
use crate::salt::highstate::SlsFile;
use crate::salt::render::Reuse;
use crate::salt::top::Top;
use crate::salt::{Outcome, Render, Roots, Side, sls_name};
use crate::value::{Extent, Input, Read, Value};
use crate::vfs::Changes;
use crate::workspace::{Compiled, Workspace};

pub struct Incremental {
    /// The revision, with an engine that borrows the renders of the working tree.
    pub then: Workspace,
    edits: Arc<Edits>,
    pillar: Names,
    states: Names,
}

/// How the names in one side's roots differ. No render's record tells of an SLS that is looked for
/// by its name.
#[derive(Default)]
struct Names {
    differ: bool,
    /// The SLS files that some root has lost, and each ending of their names after a dot.
    gone: BTreeSet<SmolStr>,
    has_lost_top: bool,
}

impl Incremental {
    /// Nothing if the configuration, grains, stubs or Python differ, since those reach everything.
    pub fn new(then: &Workspace, now: &Workspace, edits: &Arc<Edits>) -> Option<Self> {
        if !is_set_up_alike([then, now], edits) {
            return None;
        }
        let options = &now.engine.options;
        let [pillar, states] =
            [&options.pillar_roots, &options.file_roots].map(|roots| Names::new(roots, then, now));
        let (relisted, own) = (pillar.differ || states.differ, edits.clone());
        // No record tells which folders the tree's Python has listed.
        if relisted && now.engine.host.runs_code() {
            return None;
        }
        let sources = then.engine.sources.without(&Changes::default());
        let engine = now.engine.fork(sources, move |render| !is_reached(render, &own, relisted));
        Some(Self { then: now.with_engine(engine), edits: edits.clone(), pillar, states })
    }

    /// Also says whether anything had to be compiled again.
    pub fn compare(&self, now: &Workspace, compiled: &Compiled) -> (Difference, bool) {
        let (after, engine, minion) =
            (DiffSide::new(now, compiled), &self.then.engine, &*compiled.minion);
        let mut before = DiffSide { workspace: &self.then, ..after };
        let (Some(new_high), Some(new_low), Some(new_files)) =
            (after.highstate, after.lowstate, after.files)
        else {
            return (Difference::default(), false);
        };
        // External pillar lists and reads folders of its own, so it is always asked again.
        let redo_pillar =
            engine.options.get(Side::Master, "ext_pillar").is_some_and(|sources| sources.is_true())
                || self.reaches(&after.pillar.outcome)
                || self.pillar.are_missed(Some(&after.pillar.top), &after.pillar.outcome);
        let pillar = redo_pillar.then(|| engine.pillar(minion));
        before.pillar = pillar.as_ref().unwrap_or(after.pillar);

        let redo_states = redo_pillar && notices_pillar([before, after])
            || self.reaches(&new_high.outcome)
            || self.states.are_missed(new_high.top.as_ref(), &new_high.outcome);
        let highstate =
            redo_states.then(|| engine.highstate(minion, before.pillar, &compiled.request));
        let old_high = highstate.as_ref().unwrap_or(new_high);
        before.highstate = Some(old_high);

        let is_shared = |(old, new): (&SlsFile, &SlsFile)| Arc::ptr_eq(&old.sls, &new.sls);
        let has_same_states = old_high.files.len() == new_high.files.len()
            && old_high.is_partial == new_high.is_partial
            && old_high.files.iter().zip(new_high.files.iter()).all(is_shared);
        let lowstate = (!has_same_states).then(|| engine.lowstate(minion, old_high));
        let old_low = lowstate.as_ref().unwrap_or(new_low);
        before.lowstate = Some(old_low);

        let sides = [&self.then, now];
        let redo_files = redo_states
            || self.reaches(&new_files.outcome)
            || self.states.differ
                && new_high
                    .files
                    .iter()
                    .any(|file| static_files::names_an_edit(&file.render, sides, &self.edits));
        let files = redo_files.then(|| engine.files(minion, old_high, old_low));
        before.files = Some(files.as_ref().unwrap_or(new_files));
        (compare::compare([before, after], Some(&self.edits)), redo_pillar || redo_files)
    }

    fn reaches(&self, outcome: &Outcome) -> bool {
        outcome
            .renders
            .iter()
            .any(|render| is_reached(render, &self.edits, self.pillar.differ || self.states.differ))
    }
}

fn is_reached(render: &Render, edits: &Edits, relisted: bool) -> bool {
    render.record.listed && relisted || render.record.files.iter().any(|file| edits.touches(*file))
}

/// Whether the states and files of the side after read anything in which the pillars differ.
fn notices_pillar([before, after]: [DiffSide; 2]) -> bool {
    let (old, new) = (&before.pillar.data, &after.pillar.data);
    let differs = |path: &[Value], whole: bool| {
        old.fingerprint_at(path, whole) != new.fingerprint_at(path, whole)
    };
    let notices = |read: &Read| match read.input {
        Input::Pillar => !read.covered && differs(&read.path, read.extent == Extent::Whole),
        Input::Options => read.path.first().is_none_or(|key| key.as_str() == Some("pillar")),
        Input::Grains => false,
    };
    let subject = after.minion.subject(old);
    let top = after.highstate.and_then(|highstate| highstate.top.as_ref());
    let mut renders = after.outcomes().skip(1).flat_map(|(_, outcome)| &outcome.renders);
    differs(&[], true)
        && (top.is_some_and(|top| !top.holds_for(&subject))
            || after.lowstate.is_some_and(|all| all.chunks().any(reads_data_as_it_runs))
            || renders.any(|render| {
                render.record.reuse == Reuse::Never || render.record.reads.iter().any(notices)
            }))
}

fn is_set_up_alike(sides: [&Workspace; 2], edits: &Edits) -> bool {
    let [then, now] = sides;
    let roots =
        sides.map(|side| [side.engine.options.file_roots.id, side.engine.options.pillar_roots.id]);
    let (inputs, folders) = (now.site.inputs(), now.roots());
    let is_same = |path: &PathBuf| {
        let [old, new] = sides.map(|side| side.engine.sources.list(FileId::of(path)));
        // A folder of grains stands for the files in it.
        let mut within = new
            .iter()
            .filter(|entry| !entry.is_folder)
            .map(|entry| FileId::of(path.join(&entry.name)));
        let is_root_or_above = folders.iter().any(|root| root.starts_with(path));
        // Grains may be past the size up to which files are compared.
        let differs = |file: FileId| now.engine.sources.read(file).is_err() || edits.touches(file);
        is_root_or_above || old == new && !differs(FileId::of(path)) && !within.any(differs)
    };
    let [old_python, new_python] =
        sides.map(|side| side.engine.python_code().files.iter().map(|file| (file.id, &file.text)));
    roots[0] == roots[1]
        && then.site.inputs() == inputs
        && inputs.iter().all(is_same)
        && old_python.eq(new_python)
}

impl Names {
    fn new(roots: &Roots, then: &Workspace, now: &Workspace) -> Self {
        let (mut names, top) = (Self::default(), now.engine.options.top_file(roots.side));
        let asked = [now.engine.options.saltenv(), now.engine.options.pillarenv()];
        for env in roots.names().chain(asked.iter().flatten().map(String::as_str)) {
            let [old, new] = [then, now].map(|side| side.engine.listing(roots, env));
            names.differ |= *old.files != *new.files || *old.folders != *new.folders;
            let has_several_roots = roots.folders(env).len() > 1;
            for name in old.files.iter() {
                // Where there are several roots, a name can stay and lead to another file.
                let found = |side: &Workspace| side.engine.find_file(roots, env, name);
                if !new.files.has(name) || has_several_roots && found(then) != found(now) {
                    names.differ = true;
                    names.has_lost_top |= *name == top;
                    if let Some(sls) = sls_name(name) {
                        let endings = sls.match_indices('.').map(|(dot, _)| sls[dot + 1..].into());
                        names.gone.extend(endings.chain([sls.clone()]));
                    }
                }
            }
        }
        // The folders of a dynamic environment cannot be listed ahead.
        if roots.environments.contains_key("__env__") {
            (names.differ, names.has_lost_top) = (true, true);
        }
        names
    }

    /// Whether a top file or an include might have led to a file that is gone.
    fn are_missed(&self, top: Option<&Top>, outcome: &Outcome) -> bool {
        if self.has_lost_top || self.gone.is_empty() {
            return self.has_lost_top;
        }
        let mut listed =
            top.into_iter().flat_map(Top::matches).flat_map(|(_, names)| names.iter().cloned());
        let mut included = outcome.renders.iter().filter_map(|render| render.data.get("include"));
        outcome.is_broken()
            || listed.any(|name| self.might_mean(&name))
            || included.any(|names| self.might_mean(&names))
    }

    /// A name may be relative, a glob or a path, and stand under or over an environment or options.
    fn might_mean(&self, written: &Value) -> bool {
        if let Some(list) = written.as_sequence() {
            return list.read_untracked().iter().any(|item| self.might_mean(item));
        }
        if written.as_map().is_some() {
            return written
                .pairs()
                .iter()
                .any(|(key, value)| self.might_mean(key) || self.might_mean(value));
        }
        let name = written.to_text().replace('/', ".");
        let name = name.trim_start_matches('.');
        let name = name.strip_suffix(".init").unwrap_or(name);
        ["", "init"].contains(&name)
            || self.gone.contains(name)
            || fnmatch::is_pattern(name) && self.gone.iter().any(|sls| fnmatch::matches(name, sls))
    }
}
