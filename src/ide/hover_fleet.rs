//! Asks the whole fleet for the value under a hover, in the background. What there is no time for
//! at once is there for the next hover on that place.

use std::ops::Range;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use rayon::ThreadPool;
use smol_str::SmolStr;

use crate::base::{FileId, panic};
use crate::value::Value;
use crate::workspace::fleet::{CancelOnDrop, FleetRun};

/// An answer waits for this many other minions, for as long as there is nothing else to do.
const SMALL_FLEET: usize = 8;
/// In a larger fleet, it waits no longer than this from the time of the question.
const WAIT_BUDGET: Duration = Duration::from_millis(10);

/// A hash of the real value, since two secrets can differ and look the same, and the value
/// as it is shown.
pub type Reply = (u64, String);

#[derive(PartialEq)]
pub enum Topic {
    Expression(Range<usize>),
    /// A key that a pillar file defines.
    Key(Vec<Value>),
}

/// Whoever has asked.
#[derive(Clone, Copy)]
pub struct RequestContext<'a> {
    pub since: Instant,
    /// Whether they have something else for the editor to do by now.
    pub has_moved_on: &'a dyn Fn() -> bool,
}

/// How minions differ in the value at one place.
pub struct FleetValues {
    about: (FileId, Topic),
    replies: Receiver<(SmolStr, Option<Reply>)>,
    wanted: CancelOnDrop,
    pub unasked: usize,
    /// By the hash: the value as it is shown, and who has it.
    pub values: IndexMap<u64, (String, Vec<SmolStr>)>,
}

impl FleetValues {
    /// `ask` returns `None` for a minion that the question does not apply to.
    pub fn start(
        background: &ThreadPool,
        about: (FileId, Topic),
        own: (&SmolStr, Reply),
        others: Vec<SmolStr>,
        ask: impl Fn(&str) -> Option<Reply> + Send + Sync + 'static,
    ) -> Self {
        let (reply, replies) = mpsc::channel();
        let mut fleet_values = Self {
            about,
            replies,
            wanted: CancelOnDrop::default(),
            unasked: others.len(),
            values: IndexMap::new(),
        };
        fleet_values.add(own.0.clone(), own.1);
        let (mut run, cancel) = (FleetRun::interactive(others), fleet_values.wanted.token());
        background.spawn(move || {
            let answer = |id: &SmolStr| {
                reply.send((id.clone(), panic::guarded(|| ask(id)).ok().flatten())).ok();
            };
            while run.next_batch(&cancel, answer).is_some() {}
        });
        fleet_values
    }

    /// Whether it is the same question, put to the same minion first.
    pub fn is_about(&self, about: &(FileId, Topic), first: &SmolStr) -> bool {
        self.about == *about
            && self.values.first().and_then(|(_, (_, minions))| minions.first()) == Some(first)
    }

    /// Takes the replies so far, and waits for more as long as the asker will not mind.
    pub fn collect(&mut self, request_context: RequestContext) {
        let (is_small, mut until) =
            (self.unasked <= SMALL_FLEET, request_context.since + WAIT_BUDGET);
        while self.unasked > 0 {
            match self.replies.recv_timeout(until.saturating_duration_since(Instant::now())) {
                Ok((id, reply)) => {
                    self.unasked -= 1;
                    reply.into_iter().for_each(|reply| self.add(id.clone(), reply));
                }
                Err(RecvTimeoutError::Timeout) if is_small && !(request_context.has_moved_on)() => {
                    until = Instant::now() + WAIT_BUDGET
                }
                Err(_) => return,
            }
        }
    }

    fn add(&mut self, minion: SmolStr, (hash, shown): Reply) {
        self.values.entry(hash).or_insert((shown, vec![])).1.push(minion);
    }
}
