//! Top files once they are merged. All minions that share their renders share this, since a top file may well have a
//! line for each minion.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::file::{self, Block, Section};
use crate::salt::target::{Sieve, Subject};
use crate::salt::{Kept, Outcome, Render, Renderer};
use crate::value::{Value, fingerprinter};

/// For one render of the first top file. More mean that a later one differs from minion to minion.
const MOST_KEPT: usize = 16;

#[derive(Default)]
pub(super) struct Plan {
    /// In the order in which Salt tries them.
    pub blocks: Vec<Arc<Block>>,
    pub dropped: Vec<(Arc<Block>, &'static str)>,
    /// What is wrong with the files, whichever minion is tried.
    pub outcome: Outcome,
    pub derived: Kept,
    is_used: AtomicBool,
    sieve: OnceLock<Sieve>,
}

#[derive(Default)]
struct Plans(Mutex<FxHashMap<u64, Arc<Plan>>>);

/// The blocks of several top files, by environment.
#[derive(Default)]
pub(super) struct Merged {
    pub blocks: IndexMap<SmolStr, Vec<Arc<Block>>>,
    /// Where each target of the earlier sections stands among its environment's blocks.
    positions: FxHashMap<SmolStr, FxHashMap<Value, usize>>,
}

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
        let (key, plans) = (hasher.finish(), &first.derived(Plans::default).0);
        let known = plans.lock().get(&key).cloned();
        let plan = known.unwrap_or_else(|| {
            let (plan, mut plans) = (Arc::new(merge(renderer)), plans.lock());
            if plans.len() >= MOST_KEPT {
                plans.clear();
            }
            plans.entry(key).or_insert(plan).clone()
        });
        renderer.outcome.failed |= plan.outcome.failed;
        plan.outcome.problems.iter().for_each(|problem| renderer.outcome.report(Box::new(problem.clone())));
        plan
    }

    /// The positions, in order, of all blocks but some that surely do not match and are not at fault.
    pub fn worth_trying(&self, subject: &Subject) -> Vec<usize> {
        // Sorting the targets pays only if there is a second minion.
        if !self.is_used.swap(true, Relaxed) {
            return (0..self.blocks.len()).collect();
        }
        let targets = || self.blocks.iter().map(|block| block.fatal.is_none().then_some(&block.target));
        self.sieve.get_or_init(|| Sieve::new(targets())).passing(subject)
    }
}

impl Merged {
    /// A target that is already there keeps its position, and `replace` says what stands there from now on.
    pub fn add(&mut self, section: &Section, mut replace: impl FnMut(&Arc<Block>, &Arc<Block>) -> Arc<Block>) {
        if section.blocks.is_empty() {
            return;
        }
        let blocks = self.blocks.entry(section.env.clone()).or_default();
        // Most environments have one section, which may have a target for each minion. Then nothing is hashed.
        let earlier = self.positions.entry(section.env.clone()).or_default();
        let known = earlier.len();
        earlier.extend(blocks[known..].iter().map(|block| block.expression.clone()).zip(known..));
        for block in &section.blocks {
            match earlier.get(&block.expression) {
                Some(&index) => blocks[index] = replace(&blocks[index], block),
                None => blocks.push(block.clone()),
            }
        }
    }
}
