//! One person's look at a site over time: the minion in view, their what-ifs, and the last
//! compile that worked.

use std::collections::hash_map::Entry;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Snapshot;
use super::changes::{Comparison, History};
use super::outline::Outline;
use super::view::Basis;
use crate::base::{FileId, Problem, Result, Severity};
use crate::dashboard::View;
use crate::diff::{Against, Baseline, Difference};
use crate::site::CliOptions;
use crate::workspace::{LiveWorkspace, Mask, Redacted, Report, Saves, Stage, WhatIf, Workspace};

/// The first compile of this many minions is kept, for comparing with.
const MOST_REMEMBERED: usize = 16;
/// Of the files that were saved last, this many are checked in all their branches.
const MOST_AT_HAND: usize = 8;

pub struct Session {
    live: LiveWorkspace,
    minion: SmolStr,
    dashboard: Arc<DashboardState>,
    /// The first compile of each minion that has been in view.
    firsts: IndexMap<SmolStr, Arc<Snapshot>>,
    /// The snapshot before the newest that compiled, with what came between them.
    last: Option<(&'static str, Arc<Snapshot>)>,
    against: Option<Against>,
    /// Opened when it is first needed, and again whenever the site is.
    baseline: Option<Baseline>,
    /// When the master wrote the cached pillar that was last compared with.
    cached_at: Option<SystemTime>,
    is_history_due: bool,
    /// The files that have been saved in this session, and so are at hand.
    saved: IndexSet<FileId>,
    saves: usize,
    is_exploration_due: bool,
}

/// Something that calls for a new dashboard state.
#[derive(Clone, Debug)]
pub enum Request {
    Saved(Saves),
    /// Starts from nothing, and gives up what is stale.
    Rebuild,
    Minion(SmolStr),
    /// Another site of the repository.
    Site(PathBuf),
    Override(WhatIf),
    ClearOverrides,
    /// `None` stops comparing.
    Compare(Option<Against>),
    /// From masking secrets to masking all, and from anything else to masking secrets.
    NextMask,
}

/// All that is on show at one moment.
#[derive(Clone)]
pub struct DashboardState {
    pub live: Arc<Snapshot>,
    /// The newest snapshots in which pillar, and states, still compiled.
    pillar: Arc<Snapshot>,
    states: Arc<Snapshot>,
    /// Worst first.
    pub problems: Vec<Report>,
    /// Why the site could not be opened again, or else why Salt would refuse the minion.
    pub refusal: Option<Report>,
    /// How many saves have edited a file so far.
    pub saves: usize,
    pub what_ifs: Vec<Redacted>,
    pub took: Duration,
    /// The site could not be opened again.
    has_failure: bool,
    /// What led to this state, such as a save.
    occasion: &'static str,
}

impl Session {
    /// Without a name, it looks at the first minion that is known.
    pub fn open(cli_options: CliOptions, mask: Mask, minion: Option<&str>) -> Result<Self> {
        let started = Instant::now();
        let live = LiveWorkspace::open(cli_options, mask)?;
        let workspace = live.current();
        let snapshot = Arc::new(Snapshot::first(workspace, minion)?);
        let minion = SmolStr::new(snapshot.minion());
        Ok(Self {
            dashboard: Arc::new(DashboardState::new(snapshot.clone(), None, started)),
            firsts: IndexMap::from([(minion.clone(), snapshot)]),
            live,
            minion,
            last: None,
            against: None,
            baseline: None,
            cached_at: None,
            is_history_due: true,
            saved: IndexSet::new(),
            saves: 0,
            is_exploration_due: false,
        })
    }

    pub fn dashboard(&self) -> &Arc<DashboardState> {
        &self.dashboard
    }

    pub fn workspace(&self) -> &Arc<Workspace> {
        self.live.current()
    }

    /// The dashboard state that would follow, or `None` if the request changes nothing. It counts
    /// once it is [shown](Session::show): one that was made from a half-written file can be
    /// dropped.
    pub fn prepare(&mut self, request: &Request) -> Result<Option<DashboardState>> {
        let started = Instant::now();
        let (minion, site_before) = (self.minion.clone(), self.workspace().site.clone());
        let has_minion = &|workspace: &Workspace| workspace.site.minion(&minion).map(drop);
        match request {
            Request::Saved(saves) => {
                let update = self.live.take_in(saves, has_minion);
                if update.is_empty() {
                    return Ok(None);
                }
                self.saves +=
                    usize::from(update.tried_reopening || !update.changes.files.is_empty());
                self.saved.retain(|file| !update.changes.files.contains(file));
                self.saved.extend(&update.changes.files);
                self.saved.drain(..self.saved.len().saturating_sub(MOST_AT_HAND));
            }
            Request::Rebuild => self.live.reopen(has_minion),
            Request::Minion(id) => self.minion = self.workspace().site.minion(id)?.id.clone(),
            Request::Site(name) => {
                self.live.switch_site(name)?;
                self.minion = Snapshot::first(self.workspace(), None)?.minion().into();
                self.saved.clear();
            }
            Request::Compare(against) => {
                self.baseline = against
                    .clone()
                    .map(|against| Baseline::open(self.workspace(), against))
                    .transpose()?;
                (self.against, self.is_history_due) = (against.clone(), true);
                return Ok(None);
            }
            Request::NextMask => return self.next_mask().map(Some),
            Request::ClearOverrides => self.live.set_what_ifs(vec![], has_minion)?,
            Request::Override(new) => {
                let kept = self.live.what_ifs().iter().filter(|old| !old.is_rival_of(new));
                self.live.set_what_ifs(kept.chain([new]).cloned().collect(), has_minion)?;
            }
        }
        if !Arc::ptr_eq(&site_before, &self.workspace().site) {
            self.baseline = None;
        }
        let (live, failure) = match Snapshot::take(self.workspace(), &self.minion) {
            Ok(snapshot) => (Arc::new(snapshot), self.live.failure().cloned().map(Box::new)),
            Err(problem) => (self.dashboard.live.clone(), Some(problem)),
        };
        let mut dashboard = DashboardState::new(live, failure.as_deref(), started);
        dashboard.saves = self.saves;
        dashboard.occasion = match request {
            Request::Override(_) | Request::ClearOverrides => "Last what-if",
            Request::Rebuild => "Last rebuild",
            _ => "Last save",
        };
        dashboard.what_ifs = self
            .live
            .what_ifs()
            .iter()
            .map(|what_if| what_if.describe(self.workspace().mask))
            .collect();
        if matches!(request, Request::Saved(_))
            && dashboard.live.minion() == self.dashboard.live.minion()
        {
            let (earlier, live) = (&self.dashboard, &dashboard.live);
            let newest_good = |earlier: &Arc<Snapshot>, stage| {
                if live.is_worse_than(earlier, stage) { earlier } else { live }.clone()
            };
            (dashboard.pillar, dashboard.states) = (
                newest_good(&earlier.pillar, Stage::Pillar),
                newest_good(&earlier.states, Stage::Highstate),
            );
        }
        Ok(Some(dashboard))
    }

    pub fn show(&mut self, dashboard: DashboardState) -> Arc<DashboardState> {
        let site = |state: &DashboardState| state.live.workspace.cli_options.site.clone();
        if site(&dashboard) != site(&self.dashboard) {
            self.last = None;
            self.firsts = IndexMap::from([(self.minion.clone(), dashboard.live.clone())]);
        } else if dashboard.live.minion() == self.dashboard.live.minion()
            && !Arc::ptr_eq(&dashboard.states.workspace, &self.dashboard.states.workspace)
        {
            self.last = Some((dashboard.occasion, self.dashboard.states.clone()));
        }
        (self.dashboard, self.is_history_due) = (Arc::new(dashboard), true);
        self.is_exploration_due = true;
        self.dashboard.clone()
    }

    /// The dashboard state with what `check` finds in the saved files, on lines that this minion does not
    /// reach. `None` if that adds nothing. It is apart from `show`, which need not wait.
    pub fn explored(&mut self) -> Option<Arc<DashboardState>> {
        if !std::mem::take(&mut self.is_exploration_due) || self.saved.is_empty() {
            return None;
        }
        let (Snapshot { workspace, compiled, .. }, files) =
            (&*self.dashboard.live, self.saved.clone());
        let found = workspace.explored_findings(compiled, &Vec::from_iter(files));
        let key = |report: &Report| (report.code, report.location.map(|at| at.place));
        let mut dashboard = DashboardState::clone(&self.dashboard);
        let mut has_news = false;
        for report in found.iter().map(|problem| workspace.report(problem)) {
            let is_as_bad =
                |old: &Report| key(old) == key(&report) && old.severity <= report.severity;
            if !dashboard.problems.iter().any(is_as_bad) {
                dashboard.problems.retain(|old| key(old) != key(&report));
                dashboard.problems.push(report);
                has_news = true;
            }
        }
        dashboard.problems.sort_by_key(|report| report.severity);
        has_news.then(|| {
            self.dashboard = Arc::new(dashboard);
            self.dashboard.clone()
        })
    }

    /// What has changed, unless that is as it was when last asked. It is apart from the dashboard
    /// state, which need not wait.
    pub fn history(&mut self) -> Option<History> {
        if !std::mem::take(&mut self.is_history_due) {
            return None;
        }
        self.cached_at = self.cache_time();
        let now = self.dashboard.states.clone();
        let comparison = self.against.clone().map(|against| Comparison {
            title: now.workspace.mask.message(&format!("Against {against}")),
            result: self.compare(against, &now).map_err(|problem| now.workspace.report(&problem)),
        });
        self.recall(&now);
        let first = self.firsts.get(now.minion()).unwrap_or(&now);
        let last = self.last.as_ref().map(|(occasion, last)| (*occasion, &**last));
        let is_for_all = |against: &Against| matches!(against, Against::Git(_) | Against::Salt(_));
        let fleet_against = self.against.clone().filter(is_for_all);
        Some(History { fleet_against, ..History::new(&now, last, first, comparison) })
    }

    /// Compiles a minion that has just come into view from the files as they were at the start and
    /// before the last save, so that it has a history too.
    fn recall(&mut self, now: &Arc<Snapshot>) {
        let as_then = |then: &Snapshot| match &then.workspace {
            workspace if Arc::ptr_eq(workspace, &now.workspace) => now.clone(),
            workspace => Snapshot::take(workspace, now.minion()).map_or(now.clone(), Arc::new),
        };
        if !self.firsts.contains_key(now.minion()) {
            let first = self.firsts.first().map_or(now.clone(), |(_, first)| as_then(first));
            self.firsts.insert(now.minion().into(), first);
            if self.firsts.len() > MOST_REMEMBERED {
                self.firsts.shift_remove_index(0);
            }
        }
        if let Some((_, last)) = self.last.as_mut().filter(|(_, it)| it.minion() != now.minion()) {
            *last = as_then(last);
        }
    }

    /// Looks at what no watcher reports: the master's cache, and the revision that is compared
    /// with. Returns true if the site has to be opened again.
    pub(crate) fn look_around(&mut self) -> bool {
        if self.baseline.take_if(|baseline| baseline.has_moved()).is_some()
            || self.cached_at != self.cache_time()
        {
            self.is_history_due = true;
        }
        self.workspace().site.is_behind_master(&self.dashboard.live.compiled.minion)
    }

    fn cache_time(&self) -> Option<SystemTime> {
        if self.against != Some(Against::Cache) {
            return None;
        }
        self.workspace().site.cached_pillar(&self.minion).ok()??.written
    }

    fn compare(&mut self, against: Against, now: &Snapshot) -> Result<Difference> {
        let baseline =
            self.baseline.take().map_or_else(|| Baseline::open(&now.workspace, against), Ok)?;
        let baseline = self.baseline.insert(baseline);
        let mut difference = baseline.compare(&now.workspace, &now.compiled)?;
        difference.remark = difference
            .remark
            .into_iter()
            .chain(baseline.remarks.clone())
            .reduce(|all, more| format!("{all} {more}"));
        Ok(difference)
    }

    /// Compiles each snapshot that is kept again, from the files as they were then, so that history
    /// follows too.
    fn next_mask(&mut self) -> Result<DashboardState> {
        let mask = if self.workspace().mask == Mask::Secrets { Mask::All } else { Mask::Secrets };
        let workspace = Arc::new(self.workspace().with_mask(mask));
        let (mut dashboard, mut last, mut firsts) =
            (DashboardState::clone(&self.dashboard), self.last.clone(), self.firsts.clone());
        let shown = [&mut dashboard.live, &mut dashboard.pillar, &mut dashboard.states].into_iter();
        // Snapshots that were one must stay one: that is how a stale view and a first save are
        // told.
        let mut remade = FxHashMap::default();
        let mut workspaces =
            FxHashMap::from_iter([(Arc::as_ptr(self.workspace()), workspace.clone())]);
        for snapshot in
            shown.chain(last.iter_mut().map(|(_, last)| last)).chain(firsts.values_mut())
        {
            let old = Arc::as_ptr(snapshot);
            if let Entry::Vacant(vacant) = remade.entry(old) {
                let then = workspaces
                    .entry(Arc::as_ptr(&snapshot.workspace))
                    .or_insert_with(|| snapshot.workspace.with_mask(mask).into());
                vacant.insert(Arc::new(Snapshot::take(then, snapshot.minion())?));
            }
            *snapshot = remade[&old].clone();
        }
        let masked =
            DashboardState::new(dashboard.live.clone(), self.live.failure(), Instant::now());
        (dashboard.problems, dashboard.refusal) = (masked.problems, masked.refusal);
        dashboard.what_ifs =
            self.live.what_ifs().iter().map(|what_if| what_if.describe(mask)).collect();
        self.live.choose_mask(workspace);
        (self.baseline, self.is_exploration_due) = (None, true);
        (self.dashboard, self.last, self.firsts) = (Arc::new(dashboard.clone()), last, firsts);
        Ok(dashboard)
    }
}

impl DashboardState {
    fn new(live: Arc<Snapshot>, failure: Option<&Problem>, started: Instant) -> Self {
        let workspace = &live.workspace;
        let findings = workspace.findings(&live.compiled);
        let problems =
            failure.into_iter().chain(&findings).map(|problem| workspace.report(problem)).collect();
        let refusal = failure.map(|problem| workspace.report(problem));
        let refusal = refusal.or_else(|| Some(live.report(live.refusal()?)));
        let (pillar, states) = (live.clone(), live.clone());
        Self {
            live,
            pillar,
            states,
            problems,
            refusal,
            saves: 0,
            what_ifs: vec![],
            took: started.elapsed(),
            occasion: "",
            has_failure: failure.is_some(),
        }
    }

    pub fn mask(&self) -> Mask {
        self.live.workspace.mask
    }

    /// The snapshot that a view is drawn from.
    pub(crate) fn snapshot(&self, view: View) -> &Arc<Snapshot> {
        match view.spec().basis {
            Basis::LastGoodPillar => &self.pillar,
            Basis::LastGoodStates => &self.states,
            Basis::Newest => &self.live,
        }
    }

    /// `None` for changes and the fleet, which are worked out apart.
    pub(crate) fn outline(&self, view: View) -> Option<Arc<Outline>> {
        self.snapshot(view).outline(view).cloned()
    }

    /// Whether a view shows an earlier compile, because the newest is broken.
    pub(crate) fn is_stale(&self, view: View) -> bool {
        self.has_failure || !Arc::ptr_eq(self.snapshot(view), &self.live)
    }

    /// Whether a view shows only what did compile of a minion that Salt would refuse.
    pub(crate) fn is_partial(&self, view: View) -> bool {
        view.spec().needs.is_some_and(|stage| self.snapshot(view).is_refused(stage))
    }

    /// Whether this state has an error that `earlier` lacks.
    pub fn breaks(&self, earlier: &Self) -> bool {
        let mut errors = self.problems.iter().filter(|report| report.severity == Severity::Error);
        errors.any(|new| !earlier.problems.iter().any(|old| old.message == new.message))
    }
}
