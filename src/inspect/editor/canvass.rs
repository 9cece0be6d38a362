//! Asks the whole fleet for the value under a hover. What there is no time for at once is asked in the background,
//! and is there for the next hover on that place.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use smol_str::SmolStr;

use crate::inspect::Workspace;
use crate::salt::Minion;
use crate::source::FileId;
use crate::value::Value;

/// An answer waits for this many other minions, however long they take.
const SMALL_FLEET: usize = 8;
/// In a larger fleet, it waits no longer than this from the time of the question.
const PATIENCE: Duration = Duration::from_millis(10);

/// A fingerprint of the real value, since two secrets can differ and look the same, and the value as it is shown.
pub type Reply = (u64, String);

/// Gives nothing for a minion that the question does not apply to.
type Ask = Box<dyn Fn(&Workspace, Arc<Minion>) -> Option<Reply>>;

#[derive(PartialEq)]
pub enum Topic {
    Expression(Range<usize>),
    /// A key that a pillar file defines.
    Key(Vec<Value>),
}

/// How minions differ in the value at one place.
pub struct Canvass {
    about: (FileId, Topic),
    ask: Ask,
    waiting: std::vec::IntoIter<SmolStr>,
    /// By fingerprint: the value as it is shown, and who has it.
    pub values: IndexMap<u64, (String, Vec<SmolStr>)>,
}

impl Canvass {
    pub fn new(about: (FileId, Topic), own: (&SmolStr, Reply), others: Vec<SmolStr>, ask: Ask) -> Self {
        let mut canvass = Self { about, ask, waiting: others.into_iter(), values: IndexMap::new() };
        canvass.add(own.0.clone(), own.1);
        canvass
    }

    /// Whether it is the same question, put to the same minion first.
    pub fn is_about(&self, about: &(FileId, Topic), first: &SmolStr) -> bool {
        self.about == *about && self.values.first().and_then(|(_, (_, minions))| minions.first()) == Some(first)
    }

    pub fn unasked(&self) -> usize {
        self.waiting.len()
    }

    /// Goes on for as long as the one who asked at that time will not mind.
    pub fn advance_while_awaited(&mut self, workspace: &Workspace, asked_at: Instant) {
        let is_small = self.unasked() <= SMALL_FLEET;
        while self.unasked() > 0 && (is_small || asked_at.elapsed() < PATIENCE) {
            self.advance(workspace);
        }
    }

    /// Asks one more minion.
    pub fn advance(&mut self, workspace: &Workspace) {
        if let Some(id) = self.waiting.next()
            && let Some(reply) = workspace.site.minion(&id).ok().and_then(|minion| (self.ask)(workspace, minion))
        {
            self.add(id, reply);
        }
    }

    fn add(&mut self, minion: SmolStr, (fingerprint, shown): Reply) {
        self.values.entry(fingerprint).or_insert((shown, vec![])).1.push(minion);
    }
}
