//! What differs for many minions, of one site or several. Only what is distinct stays in memory.

use std::hash::BuildHasher;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use super::baseline::Other;
use super::edits::Edits;
use super::groups::{Group, group, identity, keep_what_is_common, named};
use super::{
    Baseline, Change, Consequence, Difference, Failure, NotCompared, Plan, Task, When, upgrade,
};
use crate::base::{FileId, Result};
use crate::query::explain::Mention;
use crate::workspace::{Location, Redacted, Shared, Tally};

#[derive(Default)]
pub struct FleetDiff {
    /// What to call each side: before, then after.
    pub sides: [String; 2],
    /// The largest first. A minion is in one group for each set of changes that it shares with
    /// others.
    pub groups: Vec<Group>,
    /// What is newly broken first.
    pub failures: Vec<Shared<Failure>>,
    pub guesses: Vec<Shared<Mention>>,
    /// The edits that neither the groups nor the failures account for.
    pub not_compared: Vec<NotCompared>,
    /// Those of the whole comparison have no minions.
    pub remarks: Vec<Shared<String>>,
    /// What the changes set off, where two versions of the tree are compared.
    pub plan: Plan,
    /// What there is to do, where two releases are compared.
    pub tasks: Vec<Task>,
    /// The minions that only the side after knows.
    pub added: Vec<Newcomer>,
    pub removed: Vec<SmolStr>,
    pub counts: Counts,
}

pub struct Newcomer {
    pub id: SmolStr,
    pub states: usize,
}

/// Numbers of minions, unless their names say otherwise. One that changes and also fails counts as
/// both.
#[derive(Default)]
pub struct Counts {
    pub sites: usize,
    /// A remark says why each was not compared.
    pub sites_left_out: usize,
    /// With `made_up` and `master_files`.
    pub all: usize,
    /// Those that stand in for minions of which nothing is known, not even a name.
    pub made_up: usize,
    /// The orchestrations and reactions that differ. Each counts as a minion.
    pub master_files: usize,
    pub changed: usize,
    /// With a failure that only the side after has.
    pub broken: usize,
    /// With a failure that only the side before has.
    pub mended: usize,
    /// With a failure that both sides have.
    pub still_failing: usize,
    /// Neither added nor removed, and in none of the others above.
    pub unchanged: usize,
    pub skipped: usize,
    /// How many rest on a guess.
    pub guessing: usize,
    /// How many an edit could reach, so that they were compiled for both sides.
    pub compiled_twice: usize,
}

/// What was found for one minion.
#[derive(Default)]
pub(super) struct Compared {
    pub difference: Difference,
    /// The [identity] of each change.
    pub identities: Vec<u64>,
    pub is_compiled_twice: bool,
    pub presence: Presence,
    pub kind: Kind,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Presence {
    #[default]
    Stays,
    Added {
        states: usize,
    },
    Removed,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Kind {
    #[default]
    Known,
    MadeUp,
    MasterFile,
}

/// A [`FleetDiff`] in the making. Its tallies hold indices into `names`.
#[derive(Default)]
pub(super) struct Collector {
    diff: FleetDiff,
    names: Vec<SmolStr>,
    /// The site at hand, unless it is the first. Its minions are named with it.
    site: Option<String>,
    changes: Tally<u64, Change, u32>,
    failures: Tally<(When, Option<Location>, Redacted), Failure, u32>,
    guesses: Tally<Option<Location>, Mention, u32>,
    remarks: Tally<String, String, u32>,
    consequences: Tally<u64, Consequence, u32>,
    /// All that the minions call each side. Between releases they may differ.
    sides: [IndexSet<String>; 2],
    /// The edited files that a minion of some site uses.
    used: FxHashSet<FileId>,
}

impl FleetDiff {
    /// Whether the sides are the same for every minion, and every edit is accounted for. Failures
    /// that both sides have do not count.
    pub(crate) fn is_clean(&self) -> bool {
        let Counts { changed, broken, mended, sites_left_out, .. } = self.counts;
        changed + broken + mended + sites_left_out + self.added.len() + self.removed.len() == 0
            && self.not_compared.is_empty()
    }
}

impl Compared {
    pub fn new(difference: Difference, is_compiled_twice: bool) -> Self {
        let identities = difference.changes.iter().map(identity).collect();
        Self { difference, identities, is_compiled_twice, ..Self::default() }
    }
}

impl Collector {
    /// The minions that are added from now on are of another site.
    pub fn start_site(&mut self, name: Option<String>, baseline: &Baseline) {
        self.site = name;
        self.diff.counts.sites += 1;
        baseline.remarks.iter().for_each(|remark| self.add_remark(remark.clone()));
    }

    pub fn leave_site_out(&mut self, why: String) {
        self.diff.counts.sites_left_out += 1;
        self.add_remark(why);
    }

    fn add_remark(&mut self, text: String) {
        self.remarks.entry(text.clone(), || text);
    }

    pub fn add(&mut self, id: SmolStr, compared: Compared) {
        let name = match &self.site {
            Some(site) => format_smolstr!("{id} (in {site})"),
            None => id,
        };
        let minion = &(self.names.len() as u32);
        self.diff.counts.add(&compared);
        let Compared { mut difference, identities, presence, .. } = compared;
        match presence {
            Presence::Added { states } => {
                self.diff.added.push(Newcomer { id: name.clone(), states });
            }
            Presence::Removed => {
                self.diff.removed.push(name.clone());
                // A host that is taken out has no next run.
                difference.consequences.clear();
            }
            Presence::Stays => {}
        }
        self.names.push(name);
        for consequence in difference.consequences {
            self.consequences.add(FxBuildHasher.hash_one(&consequence), consequence, minion);
        }
        for (change, identity) in difference.changes.iter().zip(identities) {
            let shared = self.changes.entry(identity, || change.clone());
            keep_what_is_common(&mut shared.what, change);
            shared.count(minion);
        }
        for mut failure in difference.failures {
            failure.site = self.diff.counts.sites - 1;
            let key = (failure.when, failure.report.location, failure.report.message.clone());
            self.failures.add(key, failure, minion);
        }
        for guess in difference.guesses {
            self.guesses.add(guess.location, guess, minion);
        }
        if let Some(remark) = difference.remark {
            self.remarks.add(remark.clone(), remark, minion);
        }
        for (all, name) in self.sides.iter_mut().zip(difference.sides) {
            if !name.is_empty() {
                all.insert(name);
            }
        }
    }

    /// Takes the edits of one site, with those that its minions have not accounted for.
    pub fn add_edits(&mut self, edits: &Edits, not_compared: Vec<NotCompared>) {
        let unused = not_compared.iter().filter(|edit| edit.is_unused);
        let unused: FxHashSet<_> = unused.map(|edit| edit.location.place.file()).collect();
        let edited = edits.edited().iter().map(|edited| FileId::of(&edited.path));
        self.used.extend(edited.filter(|file| !unused.contains(file)));
        self.diff.not_compared.extend(not_compared);
    }

    /// `baseline` is that of the first site.
    pub fn finish(self, baseline: &Baseline) -> Result<FleetDiff> {
        let Self { mut diff, names, .. } = self;
        if diff.counts.skipped == names.len() {
            return Err(baseline.other.nothing_to_compare());
        }
        diff.sides = baseline.sides(if let [only] = &names[..] { only } else { "the others" });
        diff.groups = group(self.changes, &names);
        diff.failures = named(self.failures, &names);
        diff.failures.sort_by_key(|failure| failure.what.when);
        diff.guesses = named(self.guesses, &names);
        diff.remarks = named(self.remarks, &names);
        diff.plan = Plan::new(named(self.consequences, &names));
        // Sites can share files, and one can lie within a root of another.
        let mut listed = FxHashSet::default();
        diff.not_compared.retain(|edit| {
            let file = edit.location.place.file();
            !(edit.is_unused && self.used.contains(&file)) && listed.insert(file)
        });
        if let Other::Release(_) = baseline.other {
            diff.sides = self.sides.map(|names| Vec::from_iter(names).join(" or "));
            diff.tasks = upgrade::tasks(&diff.failures, &diff.groups);
        }
        Ok(diff)
    }
}

impl Counts {
    fn add(&mut self, Compared { difference, is_compiled_twice, presence, kind, .. }: &Compared) {
        self.all += 1;
        self.made_up += usize::from(*kind == Kind::MadeUp);
        self.master_files += usize::from(*kind == Kind::MasterFile);
        self.guessing += usize::from(!difference.guesses.is_empty());
        if difference.is_skipped {
            self.skipped += 1;
            return;
        }
        let fails =
            |when| usize::from(difference.failures.iter().any(|failure| failure.when == when));
        self.changed += usize::from(!difference.changes.is_empty());
        self.broken += fails(When::After);
        self.mended += fails(When::Before);
        self.still_failing += fails(When::Both);
        let is_same = difference.changes.is_empty() && difference.failures.is_empty();
        self.unchanged += usize::from(is_same && *presence == Presence::Stays);
        self.compiled_twice += usize::from(*is_compiled_twice);
    }
}
