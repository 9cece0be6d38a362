//! Compares the selected minions of one site, and what stands in for those that are not known.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::baseline::Other;
use super::edits::Edits;
use super::fleet::{Collector, Compared, Kind, Presence};
use super::incremental::Incremental;
use super::side::DiffSide;
use super::{Baseline, Difference, FleetDiff, When, master_files, synthetic_minions};
use crate::base::{Code, Problem, Result};
use crate::salt::{Lowstate, Minion, MinionKind};
use crate::site::Evidence;
use crate::workspace::fleet::{self, CancelToken};
use crate::workspace::{CompileRequest, Selection, Sharing, Workspace};

/// The minions to compare, in order.
#[derive(Default)]
struct Selected {
    ids: Vec<SmolStr>,
    added: FxHashSet<SmolStr>,
    removed: FxHashSet<SmolStr>,
}

/// What the comparisons of one site's minions have in common.
struct SiteComparison<'a> {
    baseline: &'a Baseline,
    now: &'a Workspace,
    selected: &'a Selected,
    /// The side before, if it is a revision, with the edits since.
    revision: Option<(&'a Workspace, Arc<Edits>)>,
    incremental: Option<Incremental>,
    /// Only between revisions in which no Python runs.
    sharing: Option<Sharing>,
}

impl Baseline {
    /// Compares minions of this site alone. If it is cancelled, it ends in an error.
    pub(crate) fn compare_fleet_until(
        &self,
        workspace: &Workspace,
        selection: &Selection,
        cancel: &CancelToken,
    ) -> Result<FleetDiff> {
        let mut collector = Collector::default();
        collector.start_site(None, self);
        self.collect(workspace, selection, cancel, &mut collector)?;
        collector.finish(self)
    }

    pub fn compare_fleet(&self, workspace: &Workspace, selection: &Selection) -> Result<FleetDiff> {
        self.compare_fleet_until(workspace, selection, &CancelToken::NEVER)
    }

    pub(super) fn collect(
        &self,
        workspace: &Workspace,
        selection: &Selection,
        cancel: &CancelToken,
        collector: &mut Collector,
    ) -> Result<()> {
        let now = self.after(workspace);
        let selected = self.select(now, selection)?;
        let comparison = SiteComparison::new(self, now, &selected);
        let stand_ins = if selection.is_everyone() { comparison.stand_ins()? } else { vec![] };
        let compare = |id: &&SmolStr| {
            if cancel.is_cancelled() {
                return Err(Problem::error(Code::System, "the comparison was cancelled"));
            }
            comparison.minion(id)
        };
        fleet::for_each(&selected.ids, compare, |id, compared| -> Result<()> {
            collector.add(SmolStr::clone(id), compared);
            Ok(())
        })?;
        for (name, compared) in stand_ins {
            collector.add(name, compared);
        }
        if let Some((sides, edits)) = comparison.revisions() {
            let not_compared = edits.coverage.not_compared(sides, edits, selection.is_everyone());
            collector.add_edits(edits, not_compared);
            sides.into_iter().try_for_each(Workspace::require_fetched)?;
        }
        Ok(())
    }

    fn select(&self, workspace: &Workspace, selection: &Selection) -> Result<Selected> {
        let mut ids = match &self.other {
            Other::Saved(saved) if selection.is_everyone() && !saved.is_local() => {
                saved.answers.keys().cloned().collect()
            }
            _ => workspace.select(selection)?,
        };
        // Minions with like names tend to share their renders.
        ids.sort_unstable();
        match &self.other {
            Other::Saved(saved) if saved.is_local() && ids.len() > 1 => {
                let message =
                    "the file is from salt-call, so it does not say which minion it is of";
                let problem = Problem::error(Code::Usage, message);
                return Err(problem.with_help("name the minion as the target"));
            }
            Other::Minion(other) => ids.retain(|id| *id != other.id),
            Other::Revision(then) => {
                let [old, new] = [known(then)?, known(workspace)?];
                let is_added = |id: &&SmolStr| new.contains(*id) && !old.contains(*id);
                let added = ids.iter().filter(is_added).cloned().collect();
                let is_removed = |id: &SmolStr| old.contains(id) && !new.contains(id);
                // Selecting can be costly, and is needed only if a minion has gone.
                let mut removed = vec![];
                if old.iter().any(is_removed) {
                    removed = then.select(selection).unwrap_or_default();
                    removed.retain(is_removed);
                    ids.retain(|id| !is_removed(id));
                    ids.extend(removed.iter().cloned());
                }
                return Ok(Selected { ids, added, removed: removed.into_iter().collect() });
            }
            _ => {}
        }
        Ok(Selected { ids, ..Selected::default() })
    }
}

impl<'a> SiteComparison<'a> {
    fn new(baseline: &'a Baseline, now: &'a Workspace, selected: &'a Selected) -> Self {
        let (mut revision, mut incremental, mut sharing) = (None, None, None);
        if let Other::Revision(then) = &baseline.other {
            let edits = Arc::new(Edits::new([then, now]));
            incremental = Incremental::new(then, now, &edits);
            if !then.engine.host.runs_code() {
                sharing = Some(Sharing::among(now, &selected.ids));
            }
            revision = Some((&**then, edits));
        }
        Self { baseline, now, selected, revision, incremental, sharing }
    }

    /// Both sides and the edits between them, if they are two versions of the tree.
    fn revisions(&self) -> Option<([&Workspace; 2], &Edits)> {
        let (then, edits) = self.revision.as_ref()?;
        let then = self.incremental.as_ref().map_or(*then, |incremental| &incremental.then);
        Some(([then, self.now], edits))
    }

    /// The made-up minions and the files of the master that the edits change, break or mend.
    fn stand_ins(&self) -> Result<Vec<(SmolStr, Compared)>> {
        let edited = self.revisions().filter(|(_, edits)| !edits.edited().is_empty());
        let Some((sides, edits)) = edited else { return Ok(vec![]) };
        let mut found = vec![];
        for (kind, differences) in [
            (Kind::MadeUp, synthetic_minions::differences(sides, edits)?),
            (Kind::MasterFile, master_files::differences(sides, edits)?),
        ] {
            for (name, difference) in differences {
                found.push((name, Compared { kind, ..Compared::new(difference, true) }));
            }
        }
        Ok(found)
    }

    /// The side whose inventory has a minion.
    fn home_of(&self, id: &SmolStr) -> &Workspace {
        match self.revision {
            Some((then, _)) if self.selected.removed.contains(id) => then,
            _ => self.now,
        }
    }

    fn minion(&self, id: &SmolStr) -> Result<Compared> {
        let minion = self.home_of(id).site.minion(id)?;
        let is_made_up = minion.kind == MinionKind::Placeholder;
        let compare = |minion| self.compare(minion);
        let fails_nowhere =
            |it: &Result<Compared>| it.as_ref().is_ok_and(|it| it.difference.failures.is_empty());
        let mut compared = match &self.sharing {
            Some(sharing) if self.has_same_grains(&minion) => {
                sharing.run(minion, compare, fails_nowhere)?
            }
            _ => compare(minion)?,
        };
        if is_made_up {
            compared.kind = Kind::MadeUp;
        }
        Ok(compared)
    }

    /// An opaque value must stand for the same real one on both sides.
    fn has_same_grains(&self, minion: &Minion) -> bool {
        let looks = |it: &Minion| (it.kind, it.grains_for_templates().fingerprint());
        let has_twin = |then: &Workspace| {
            then.site.minion(&minion.id).is_ok_and(|twin| looks(&twin) == looks(minion))
        };
        self.incremental.is_some() || self.revision.as_ref().is_some_and(|(then, _)| has_twin(then))
    }

    fn compare(&self, minion: Arc<Minion>) -> Result<Compared> {
        let (now, id) = (self.now, &minion.id.clone());
        let minion =
            if self.incremental.is_some() { Arc::new(minion.lending_renders()) } else { minion };
        let request = CompileRequest::until(self.baseline.last_stage(id));
        let (home, is_removed) = (self.home_of(id), self.selected.removed.contains(id));
        if is_removed && home.site.has_inventory() {
            // This reads the files that only it used, whose removal is thereby accounted for.
            home.compile(minion, &request);
            return Ok(Compared { presence: Presence::Removed, ..Compared::default() });
        }
        let compiled = now.compile(minion, &request);
        let edits = self.revision.as_ref().map(|(_, edits)| &**edits);
        let (mut difference, is_compiled_twice) = match &self.incremental {
            Some(incremental) => incremental.compare(now, &compiled),
            None => (self.baseline.compare_with(now, &compiled, edits)?, true),
        };
        let presence = if self.selected.added.contains(id) {
            Presence::Added { states: compiled.lowstate.as_ref().map_or(0, Lowstate::len) }
        } else if is_removed {
            Presence::Removed
        } else {
            Presence::Stays
        };
        // Without an inventory, a name that is new to a top file may be that of an old host.
        if presence != Presence::Stays && now.site.has_inventory() {
            let failures = DiffSide::new(now, &compiled).failures(When::After);
            difference = Difference { failures, ..Difference::default() };
        }
        Ok(Compared { presence, ..Compared::new(difference, is_compiled_twice) })
    }
}

/// The minions that an inventory or a top file names.
fn known(side: &Workspace) -> Result<FxHashSet<SmolStr>> {
    let all = side.site.known_minions()?.into_iter();
    Ok(all.filter(|known| known.evidence != Evidence::Placeholder).map(|known| known.id).collect())
}
