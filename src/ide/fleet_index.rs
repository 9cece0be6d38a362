//! Which files each minion reaches, and what is wrong with it. Minions are visited one at a time,
//! so the work can be left off after any of them, and an edit calls only for those that it can
//! affect.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smol_str::SmolStr;

use crate::base::{FileId, Problem};
use crate::check::DedupKey;

#[derive(Default)]
pub struct FleetIndex {
    minions: IndexMap<SmolStr, Option<Visit>, FxBuildHasher>,
    /// The minions still to visit, the next one last. `None` if the order has to be worked out
    /// again.
    queue: Option<Vec<usize>>,
    /// A fleet has few kinds of minion, so equal answers are kept once.
    file_sets: FxHashSet<Arc<Files>>,
    problems: FxHashSet<Arc<Problem>>,
}

pub type Found = (DedupKey, Arc<Problem>);

/// Sorted by [`order`].
type Files = [FileId];

struct Visit {
    files: Arc<Files>,
    found: Vec<Found>,
    is_stale: bool,
    /// Its findings hold, but a file has been opened since that one of its states might copy.
    is_incomplete: bool,
    /// It used none of the open files, so its files are not all known, and none of its findings.
    is_cut_short: bool,
    /// Equal for minions that had the same files and findings.
    kind: u64,
}

/// What a visit to a minion has shown.
pub struct Examined {
    files: Vec<FileId>,
    problems: Vec<Problem>,
    is_cut_short: bool,
}

impl Examined {
    pub fn new(mut files: Vec<FileId>, problems: Vec<Problem>) -> Self {
        files.sort_unstable_by_key(order);
        files.dedup();
        Self { files, problems, is_cut_short: false }
    }

    /// Of a minion that was compiled only far enough to see that it uses none of the open files.
    pub fn cut_short(files: Vec<FileId>) -> Self {
        Self { is_cut_short: true, ..Self::new(files, vec![]) }
    }
}

impl Visit {
    fn reaches(&self, file: FileId) -> bool {
        self.files.binary_search_by_key(&order(&file), order).is_ok()
    }
}

impl FleetIndex {
    pub fn new(minions: impl IntoIterator<Item = SmolStr>) -> Self {
        Self { minions: minions.into_iter().map(|id| (id, None)).collect(), ..Self::default() }
    }

    pub fn ids(&self) -> impl Iterator<Item = &SmolStr> {
        self.minions.keys()
    }

    /// A file that no minion is known to read can still matter to any, if it was looked for in
    /// vain.
    pub fn changed(&mut self, file: FileId) {
        let is_read = self.reached_by(file).next().is_some();
        self.outdate(|visit| !is_read || visit.reaches(file));
    }

    /// Has the minions visited again whose last visit does not tell enough about a file that has
    /// been opened. What is known is kept until then.
    pub fn opened(&mut self, file: FileId, may_be_copied: bool, is_only_sls: impl Fn() -> bool) {
        for visit in self.minions.values_mut().flatten() {
            visit.is_incomplete |=
                may_be_copied || visit.is_cut_short && (!is_only_sls() || visit.reaches(file));
        }
        self.queue = None;
    }

    pub fn changed_everywhere(&mut self) {
        self.outdate(|_| true);
    }

    fn outdate(&mut self, is_affected: impl Fn(&Visit) -> bool) {
        for visit in self.minions.values_mut().flatten() {
            visit.is_stale = visit.is_stale || is_affected(visit);
        }
        self.queue = None;
        self.problems.clear();
        self.file_sets.retain(|files| Arc::strong_count(files) > 1);
    }

    /// The next minions to visit. Each stays among them until its visit is stored.
    pub fn upcoming(&mut self, most: usize) -> Vec<SmolStr> {
        if self.queue.is_none() {
            self.queue = Some(self.unlike_first(is_due).into_iter().rev().collect());
        }
        let queued =
            self.queue.iter().flatten().rev().filter_map(|index| self.minions.get_index(*index));
        queued
            .filter(|(_, visit)| is_due(visit.as_ref()))
            .take(most)
            .map(|(id, _)| id.clone())
            .collect()
    }

    pub fn is_done(&self) -> bool {
        self.queue.as_ref().is_some_and(Vec::is_empty)
    }

    pub fn is_fresh(&self, minion: &str) -> bool {
        let visit = self.minions.get(minion).and_then(Option::as_ref);
        !is_due(visit) && visit.is_some_and(|visit| !visit.is_cut_short)
    }

    pub fn store(&mut self, minion: &SmolStr, examined: Examined) {
        let Examined { files, problems, is_cut_short } = examined;
        let found: Vec<_> = problems
            .into_iter()
            .map(|problem| (DedupKey::of(&problem), shared(&mut self.problems, problem.into())))
            .collect();
        let rules: Vec<_> = found.iter().map(|(dedup_key, _)| dedup_key).collect();
        // A file of the minion's own would make each a kind by itself, so only their number counts.
        let kind = FxBuildHasher.hash_one((files.len(), rules, family(minion)));
        let files = shared(&mut self.file_sets, files.into());
        self.minions.insert(
            minion.clone(),
            Some(Visit { files, found, is_stale: false, is_incomplete: false, is_cut_short, kind }),
        );
        if let Some(queue) = &mut self.queue {
            while queue.pop_if(|index| !is_due(self.minions[*index].as_ref())).is_some() {}
        }
    }

    /// The minions that reached a file when they were last visited.
    pub fn reached_by(&self, file: FileId) -> impl Iterator<Item = &SmolStr> {
        self.ids()
            .zip(self.minions.values())
            .filter_map(move |(id, visit)| visit.as_ref()?.reaches(file).then_some(id))
    }

    pub fn reaches(&self, minion: &str, file: FileId) -> bool {
        self.minions.get(minion).and_then(Option::as_ref).is_some_and(|visit| visit.reaches(file))
    }

    /// The minions that reach a file or have not been visited, in the order that shows most variety
    /// soonest.
    pub fn may_reach(&self, file: FileId) -> Vec<SmolStr> {
        let may_reach = |it: &Visit| it.reaches(file) || it.is_cut_short && it.is_incomplete;
        let chosen = self.unlike_first(|visit| visit.is_none_or(may_reach));
        chosen
            .into_iter()
            .filter_map(|index| Some(self.minions.get_index(index)?.0.clone()))
            .collect()
    }

    /// What is up to date about `first`, and then about the others that reach any of the files.
    pub fn findings<'a>(
        &'a self,
        first: &'a str,
        files: &'a [FileId],
    ) -> impl Iterator<Item = (&'a SmolStr, &'a [Found])> {
        let others = self.minions.iter().filter(move |(id, visit)| {
            *id != first
                && visit.as_ref().is_some_and(|visit| files.iter().any(|file| visit.reaches(*file)))
        });
        let all = self.minions.get_key_value(first).into_iter().chain(others);
        all.filter_map(|(id, visit)| {
            Some((id, &visit.as_ref().filter(|visit| !visit.is_stale)?.found[..]))
        })
    }

    /// One minion of each kind, then a second of each, and so on.
    fn unlike_first(&self, is_wanted: impl Fn(Option<&Visit>) -> bool) -> Vec<usize> {
        let (mut met, mut ranked) = (FxHashMap::<u64, usize>::default(), vec![]);
        for (index, (id, visit)) in
            self.minions.iter().enumerate().filter(|(_, (_, visit))| is_wanted(visit.as_ref()))
        {
            let kind = visit
                .as_ref()
                .map_or_else(|| FxBuildHasher.hash_one(family(id)), |visit| visit.kind);
            let rank = met.entry(kind).or_default();
            ranked.push((*rank, index));
            *rank += 1;
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, index)| index).collect()
    }
}

fn is_due(visit: Option<&Visit>) -> bool {
    visit.is_none_or(|visit| visit.is_stale || visit.is_incomplete)
}

/// `web` of `web12.example.org`.
fn family(minion: &str) -> &str {
    minion
        .split('.')
        .next()
        .unwrap_or_default()
        .trim_end_matches(|last: char| last.is_ascii_digit())
}

fn order(file: &FileId) -> u64 {
    file.start().to_bits()
}

fn shared<T: Eq + Hash + ?Sized>(known: &mut FxHashSet<Arc<T>>, new: Arc<T>) -> Arc<T> {
    known.get(&new).cloned().unwrap_or_else(|| {
        known.insert(new.clone());
        new
    })
}
