//! Top files once they are merged. All minions that share their renders share this, since a top file may well have a
//! line for each minion.
//!
//! One small file that reads the id gives each minion a plan of its own. So the large sections are merged apart from
//! the small ones, and those plans still share that layer.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexSet;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::file::{self, Block, Section};
use super::layer::{Layer, Placed, Position, Rules, Seat};
use crate::salt::target::Subject;
use crate::salt::{Outcome, Render, Renderer};
use crate::value::fingerprinter;

/// The targets of a large section. Rendering this many costs about as much as merging thousands.
const LARGE: usize = 64;
/// For one render, or one section. More mean that a later one differs from minion to minion.
const MOST_KEPT: usize = 16;

#[derive(Default)]
pub(super) struct Plan {
    large: Arc<Layer>,
    small: Layer,
    /// Blocks of large sections whose target a small one has too. They are merged there, and void in the large layer.
    moved: FxHashSet<Seat>,
    ignored: Vec<Ignored>,
    why_elsewhere: &'static str,
    /// What is wrong with the files, whichever minion is tried.
    pub outcome: Outcome,
}

/// The sections of some top files, in the order in which Salt reads them.
#[derive(Default)]
pub(super) struct Draft {
    used: Vec<Used>,
    ignored: Vec<Ignored>,
    envs: IndexSet<SmolStr>,
    pub outcome: Outcome,
}

struct Used {
    section: Arc<Section>,
    rank: usize,
    env: usize,
}

struct Ignored {
    section: Arc<Section>,
    rank: usize,
    reason: &'static str,
}

struct Made<T>(Mutex<FxHashMap<u64, Arc<T>>>);

impl Plan {
    /// What `merge` makes of some renders, unless it is known. Its problems become the minion's.
    pub fn shared<'r>(
        renderer: &mut Renderer,
        renders: impl Iterator<Item = &'r Arc<Render>> + Clone,
        only_env: Option<&str>,
        merge: impl FnOnce(&Renderer) -> Self,
    ) -> Arc<Self> {
        let Some(first) = renders.clone().next() else { return Arc::default() };
        let mut hasher = fingerprinter();
        only_env.hash(&mut hasher);
        renders.for_each(|render| file::read(renderer, render).serial.hash(&mut hasher));
        let plan = first.derived(Made::default).get(hasher.finish(), || merge(renderer));
        renderer.outcome.failed |= plan.outcome.failed;
        plan.outcome.problems.iter().for_each(|problem| renderer.outcome.report(Box::new(problem.clone())));
        plan
    }

    /// Each with whether what it has at a position counts.
    pub fn layers(&self) -> [(&Layer, impl Fn(&Position) -> bool + Copy); 2] {
        let counts = |is_small: bool| move |position: &Position| is_small || !self.moved.contains(&position.seat);
        [(&*self.large, counts(false)), (&self.small, counts(true))]
    }

    /// In order, all blocks but some that surely do not match and are not at fault.
    pub fn worth_trying(&self, subject: &Subject) -> Vec<&Placed> {
        self.pick(|layer| layer.worth_trying(subject))
    }

    /// The blocks outside the only environment that Salt cannot read.
    pub fn faulty_elsewhere(&self) -> Vec<&Placed> {
        struct Faulty(Vec<usize>);
        self.pick(|Layer { elsewhere, derived, .. }| {
            let find = || Faulty((0..elsewhere.len()).filter(|&at| elsewhere[at].block.fatal.is_some()).collect());
            derived.get_or_make(find).0.iter().map(|&at| &elsewhere[at])
        })
    }

    /// Each with the reason.
    pub fn dropped(&self) -> Vec<(&Arc<Block>, &'static str)> {
        let mut dropped = Vec::from_iter(
            (self.pick(|layer| layer.replaced.iter()).into_iter())
                .map(|placed| (placed.position.seat, &placed.block, "a later top file has the same target")),
        );
        for Ignored { section, rank, reason } in &self.ignored {
            let seat = |index| Seat { section: *rank, index };
            dropped.extend(section.blocks.iter().zip(0..).map(|(block, index)| (seat(index), block, *reason)));
        }
        dropped.sort_by_key(|(seat, ..)| *seat);
        let unmerged = dropped.into_iter().map(|(_, block, reason)| (block, reason));
        let outside = self.pick(|layer| layer.elsewhere.iter()).into_iter();
        unmerged.chain(outside.map(|placed| (&placed.block, self.why_elsewhere))).collect()
    }

    /// Those that count of some blocks of each layer, in order.
    fn pick<'p, I: Iterator<Item = &'p Placed>>(&'p self, some: impl Fn(&'p Layer) -> I) -> Vec<&'p Placed> {
        let counting = self.layers().map(|(layer, counts)| some(layer).filter(move |placed| counts(&placed.position)));
        let mut picked = Vec::from_iter(counting.into_iter().flatten());
        picked.sort_by_key(|placed| placed.position);
        picked
    }
}

impl Draft {
    pub fn add(&mut self, section: &Arc<Section>) {
        if !section.blocks.is_empty() {
            let env = self.envs.insert_full(section.env.clone()).0;
            self.used.push(Used { section: section.clone(), rank: self.rank(), env });
        }
    }

    pub fn ignore(&mut self, section: &Arc<Section>, reason: &'static str) {
        self.ignored.push(Ignored { section: section.clone(), rank: self.rank(), reason });
    }

    pub fn has_blocks_for(&self, env: &str) -> bool {
        self.envs.contains(env)
    }

    pub fn merge(self, rules: &Rules) -> Plan {
        let (large, small): (Vec<_>, Vec<_>) = self.used.iter().partition(|used| used.section.blocks.len() >= LARGE);
        let mut written = Vec::from_iter(small.iter().flat_map(|used| used.blocks()));
        let mut large_by_env = vec![vec![]; self.envs.len()];
        large.iter().for_each(|used| large_by_env[used.env].push(used));
        let namesakes = written.iter().flat_map(|Placed { position, block }| {
            let peers = large_by_env[position.env].iter();
            peers.filter_map(|used| Some(used.block(used.section.index_of(&block.expression)?)))
        });
        let mut moved = FxHashSet::default();
        written.extend(Vec::from_iter(namesakes.filter(|placed| moved.insert(placed.position.seat))));
        written.sort_by_key(|placed| placed.position.seat);
        let (large, small) = (shared_layer(&large, rules), Layer::merge(written.into_iter(), rules));
        Plan { large, small, moved, ignored: self.ignored, why_elsewhere: rules.why_elsewhere, outcome: self.outcome }
    }

    fn rank(&self) -> usize {
        self.used.len() + self.ignored.len()
    }
}

fn shared_layer(sections: &[&Used], rules: &Rules) -> Arc<Layer> {
    let Some(first) = sections.first() else { return Arc::default() };
    let mut hasher = fingerprinter();
    (rules.only_env, rules.joiner.is_some()).hash(&mut hasher);
    sections.iter().for_each(|used| (used.section.serial, used.rank, used.env).hash(&mut hasher));
    let merge = || Layer::merge(sections.iter().flat_map(|used| used.blocks()), rules);
    first.section.derived.get::<Made<Layer>>().get(hasher.finish(), merge)
}

impl Used {
    fn block(&self, index: usize) -> Placed {
        let position = Position { env: self.env, order: 0, seat: Seat { section: self.rank, index } };
        Placed { position, block: self.section.blocks[index].clone() }
    }

    fn blocks(&self) -> impl Iterator<Item = Placed> {
        (0..self.section.blocks.len()).map(|index| self.block(index))
    }
}

impl<T> Default for Made<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Made<T> {
    fn get(&self, key: u64, make: impl FnOnce() -> T) -> Arc<T> {
        let known = self.0.lock().get(&key).cloned();
        known.unwrap_or_else(|| {
            let (made, mut all) = (Arc::new(make()), self.0.lock());
            if all.len() >= MOST_KEPT {
                all.clear();
            }
            all.entry(key).or_insert(made).clone()
        })
    }
}
