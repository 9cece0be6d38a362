//! The findings of each minion of a fleet, from renders that it shares with the others.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::DedupKey;
use crate::base::Problem;
use crate::salt::Minion;
use crate::workspace::{Compiled, Sharing, Workspace};

/// What the visits to a fleet have in common until the next change.
struct Common {
    sharing: Sharing,
    /// The findings that some minion has had with its real grains.
    known: Mutex<FxHashSet<DedupKey>>,
}

impl Workspace {
    /// What `examine` makes of a compile and its findings, under the terms of [`Sharing::run`]. A
    /// compile that stops short of the files is given none.
    pub(crate) fn examine_among_many<T>(
        &self,
        minion: Arc<Minion>,
        compile: impl Fn(Arc<Minion>) -> Compiled,
        examine: impl Fn(&Compiled, Vec<Problem>) -> T,
    ) -> T {
        let Common { sharing, known } = self.engine.cache_for_revision.get_or_make(|| {
            let ids = self.minion_ids().unwrap_or_default();
            Common { sharing: Sharing::among(self, &ids), known: Mutex::default() }
        });
        let work = |minion| {
            let compiled = compile(minion);
            let found = if compiled.files.is_some() { self.findings(&compiled) } else { vec![] };
            let mut keys = found.iter().map(DedupKey::of);
            let is_sound = if compiled.minion.has_opaque_grains() {
                !compiled.might_fail_for_opaque() && keys.all(|key| known.lock().contains(&key))
            } else {
                known.lock().extend(keys);
                true
            };
            (examine(&compiled, found), is_sound)
        };
        sharing.run(minion, work, |(_, is_sound)| *is_sound).0
    }
}
