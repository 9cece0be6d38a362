//! Visits to some minions, which any thread can make while the editor goes on answering.

use std::sync::Arc;
use std::time::{Duration, Instant};

use smol_str::SmolStr;

use super::fleet_index::Examined;
use crate::base::{FileId, Problem, Result, panic};
use crate::check::{self};
use crate::workspace::fleet::{CancelToken, FleetRun};
use crate::workspace::{CompileRequest, Compiled, Workspace};

/// A job ends with the batch at which it has taken this long, so that its findings can be shown.
const LONG_ENOUGH: Duration = Duration::from_millis(10);

/// What it takes to visit a minion.
pub(super) struct MinionChecker {
    pub workspace: Arc<Workspace>,

    /// These also count as reached if a state only copies them.
    pub open: Vec<FileId>,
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
        guarded(|| {
            compile().map(|compiled| self.examine(&compiled, self.workspace.findings(&compiled)))
        })
    }

    /// Shares renders with the other minions, and goes no further than the open files call for.
    fn visit_one_of_many(&self, id: &str) -> Examined {
        let (workspace, open) = (&*self.workspace, self.open.iter().copied().collect());
        let compile = |minion| workspace.compile_for_files(minion, &open);
        guarded(|| {
            let examine = |compiled: &Compiled, found| self.examine(compiled, found);
            Ok(workspace.examine_among_many(workspace.site.minion(id)?, compile, examine))
        })
    }

    fn explore(&self, minion: &str) -> Vec<Problem> {
        let explored = panic::guarded(|| {
            let compiled = self.workspace.compile_id(minion, &CompileRequest::default())?;
            Ok(self.workspace.explored_findings(&compiled, &self.open))
        });
        explored.flatten().unwrap_or_else(|problem| vec![*problem])
    }

    fn examine(&self, compiled: &Compiled, findings: Vec<Problem>) -> Examined {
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
        Examined::new(files, findings)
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
