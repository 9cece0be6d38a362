//! Asks the whole fleet for the value under a hover, on a thread of its own. What there is no time for at once is
//! there for the next hover on that place.

use std::io;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use smol_str::SmolStr;

use crate::source::{FileId, fault, limits};
use crate::value::Value;

/// An answer waits for this many other minions, however long they take.
const SMALL_FLEET: usize = 8;
/// In a larger fleet, it waits no longer than this from the time of the question.
const PATIENCE: Duration = Duration::from_millis(10);

/// A fingerprint of the real value, since two secrets can differ and look the same, and the value as it is shown.
pub type Reply = (u64, String);

#[derive(PartialEq)]
pub enum Topic {
    Expression(Range<usize>),
    /// A key that a pillar file defines.
    Key(Vec<Value>),
}

/// How minions differ in the value at one place.
pub struct Canvass {
    about: (FileId, Topic),
    /// Dropping it ends the asking.
    replies: Receiver<(SmolStr, Option<Reply>)>,
    pub unasked: usize,
    /// By fingerprint: the value as it is shown, and who has it.
    pub values: IndexMap<u64, (String, Vec<SmolStr>)>,
}

impl Canvass {
    /// `ask` gives nothing for a minion that the question does not apply to.
    pub fn start(
        about: (FileId, Topic),
        own: (&SmolStr, Reply),
        others: Vec<SmolStr>,
        ask: impl Fn(&str) -> Option<Reply> + Send + 'static,
    ) -> io::Result<Self> {
        let (reply, replies) = mpsc::channel();
        let mut canvass = Self { about, replies, unasked: others.len(), values: IndexMap::new() };
        canvass.add(own.0.clone(), own.1);
        let ask_one = move |id: SmolStr| reply.send((id.clone(), fault::guarded(|| ask(&id)).ok().flatten()));
        let thread = std::thread::Builder::new().name("canvass".into()).stack_size(limits::STACK_BYTES);
        thread.spawn(move || others.into_iter().try_for_each(ask_one))?;
        Ok(canvass)
    }

    /// Whether it is the same question, put to the same minion first.
    pub fn is_about(&self, about: &(FileId, Topic), first: &SmolStr) -> bool {
        self.about == *about && self.values.first().and_then(|(_, (_, minions))| minions.first()) == Some(first)
    }

    /// Takes the replies so far, and waits for more as long as the one who asked at that time will not mind.
    pub fn collect(&mut self, asked_at: Instant) {
        let patience = if self.unasked <= SMALL_FLEET { Duration::MAX } else { PATIENCE };
        while self.unasked > 0
            && let Ok((id, reply)) = self.replies.recv_timeout(patience.saturating_sub(asked_at.elapsed()))
        {
            self.unasked -= 1;
            reply.into_iter().for_each(|reply| self.add(id.clone(), reply));
        }
    }

    fn add(&mut self, minion: SmolStr, (fingerprint, shown): Reply) {
        self.values.entry(fingerprint).or_insert((shown, vec![])).1.push(minion);
    }
}
