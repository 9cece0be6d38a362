//! Visits to some minions, which any thread can make while the editor goes on answering.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::fleet_index::Examined;
use crate::base::{FileId, Problem, Result, panic};
use crate::check::{self, DedupKey};
use crate::workspace::fleet::{CancelToken, FleetRun};
use crate::workspace::{CompileRequest, Compiled, Sharing, Workspace};

/// A job ends with the batch at which it has taken this long, so that its findings can be shown.
const LONG_ENOUGH: Duration = Duration::from_millis(10);

/// What it takes to visit a minion.
pub(super) struct MinionChecker {
    pub workspace: Arc<Workspace>,

    /// These also count as reached if a state only copies them.
    pub open: Vec<FileId>,
}

/// What the visits to a fleet have in common until the next change.
struct Common {
    sharing: Sharing,
    /// The findings that some minion has had with its real grains.
    known: Mutex<FxHashSet<DedupKey>>,
}

pub(super) struct CheckJob {
    pub(super) checker: MinionChecker,
    pub(super) run: FleetRun,
    /// If the open files are still to be explored: the minion to take as an example.
    pub(super) explore_as: Option<SmolStr>,
    /// Cancelled by the next change to the editor's workspace.
    pub(super) cancel: CancelToken,
}

pub struct CheckResults {
    pub(super) examined: Vec<(SmolStr, Examined)>,
    pub(super) explored: Option<Vec<Problem>>,
    pub(super) cancel: CancelToken,
}

impl CheckJob {
    pub fn run(self) -> CheckResults {
        let Self { checker, mut run, explore_as, cancel } = self;
        let explored = explore_as.filter(|_| !cancel.is_cancelled()).map(|id| checker.explore(&id));
        let (start, mut examined) = (Instant::now(), vec![]);
        let visit = |minion: &SmolStr| checker.visit_one_of_many(minion);
        while let Some(batch) = run.next_batch(&cancel, visit) {
            examined.extend(batch.into_iter().map(|(minion, found)| (minion.clone(), found)));
            if start.elapsed() > LONG_ENOUGH {
                break;
            }
        }
        CheckResults { examined, explored, cancel }
    }
}

impl MinionChecker {
    pub fn visit(&self, compile: impl FnOnce() -> Result<Arc<Compiled>>) -> Examined {
        guarded(|| compile().map(|compiled| self.examine(&compiled)))
    }

    /// Shares renders with the other minions, and goes no further than the open files call for.
    fn visit_one_of_many(&self, id: &str) -> Examined {
        let (workspace, open) = (&*self.workspace, self.open.iter().copied().collect());
        let Common { sharing, known } = workspace.engine.cache_for_revision.get_or_make(|| {
            let ids = workspace.minion_ids().unwrap_or_default();
            Common { sharing: Sharing::among(workspace, &ids), known: Mutex::default() }
        });
        let examine = |minion| {
            let compiled = workspace.compile_for_files(minion, &open);
            let examined = self.examine(&compiled);
            let mut keys = examined.problems().iter().map(DedupKey::of);
            if !compiled.minion.has_opaque_grains() {
                known.lock().extend(keys);
                return (examined, true);
            }
            let is_sound =
                !compiled.might_fail_for_opaque() && keys.all(|key| known.lock().contains(&key));
            (examined, is_sound)
        };
        guarded(|| {
            let minion = workspace.site.minion(id)?;
            Ok(sharing.run(minion, examine, |(_, is_sound)| *is_sound).0)
        })
    }

    fn explore(&self, minion: &str) -> Vec<Problem> {
        let explored = panic::guarded(|| {
            let compiled = self.workspace.compile_id(minion, &CompileRequest::default())?;
            Ok(self.workspace.explored_findings(&compiled, &self.open))
        });
        explored.flatten().unwrap_or_else(|problem| vec![*problem])
    }

    fn examine(&self, compiled: &Compiled) -> Examined {
        let read =
            compiled.renders().flat_map(|render| render.record.files.iter().chain([&render.file]));
        let mut files: Vec<_> = read.copied().collect();
        if compiled.files.is_none() {
            return Examined::cut_short(files);
        }
        let is_candidate = |file: &&FileId| may_be_copied(**file) && !files.contains(file);
        let is_copied = |file: &&FileId| {
            check::uses_any(&self.workspace, compiled, &[**file].into_iter().collect())
        };
        let copied: Vec<_> = self.open.iter().filter(is_candidate).filter(is_copied).collect();
        files.extend(copied);
        Examined::new(files, self.workspace.findings(compiled))
    }
}

fn guarded(visit: impl FnOnce() -> Result<Examined>) -> Examined {
    panic::guarded(visit).flatten().unwrap_or_else(|problem| Examined::new(vec![], vec![*problem]))
}

pub(super) fn may_be_copied(file: FileId) -> bool {
    file.path().extension().is_none_or(|end| end != "sls")
}

pub(super) fn compile(workspace: &Workspace, minion: &str) -> Result<Arc<Compiled>> {
    Ok(Arc::new(workspace.compile(workspace.site.minion(minion)?, &CompileRequest::default())))
}
