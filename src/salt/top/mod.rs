//! Top files: which SLS files a minion gets. Pillar and states read and merge theirs by different rules.

mod file;
mod pillar;
mod plan;
mod state;

use std::any::Any;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashSet};
use smol_str::SmolStr;

use super::target::{Subject, Verdict};
use super::{Gap, GapKind, Renderer};
use crate::source::{Problem, budget};
use crate::value::Value;
pub use file::{Block, Item};
pub use pillar::{PillarTops, pillar_top};
use plan::Plan;
pub use state::{environments, state_top};

/// The merged top files, as they apply to one minion.
#[derive(Clone, Default)]
pub struct Top {
    plan: Arc<Plan>,
    /// The blocks that might have matched, each followed by those inside it.
    tried: Vec<TopEntry>,
    matches: Vec<(SmolStr, Vec<Value>)>,
}

#[derive(Clone)]
pub struct TopEntry {
    pub block: Arc<Block>,
    pub verdict: Verdict,
    /// Among the outermost blocks.
    position: usize,
}

impl Top {
    /// Stands in for the top files, as `state.sls` does.
    pub fn of(env: &str, names: Vec<Value>) -> Self {
        Self { matches: vec![(env.into(), names)], ..Self::default() }
    }

    /// The SLS names and globs that the minion gets, by environment, in order. Each knows its line.
    pub fn matches(&self) -> &[(SmolStr, Vec<Value>)] {
        &self.matches
    }

    /// Every block that Salt tries, in order. There may be one for each minion of the fleet.
    pub fn entries(&self) -> Vec<TopEntry> {
        let untried = self.plan.blocks.iter().zip(0..).filter(|(_, position)| !self.was_tried(*position));
        let untried =
            untried.map(|(block, position)| TopEntry { block: block.clone(), verdict: Verdict::No, position });
        let mut entries: Vec<_> = self.tried.iter().cloned().chain(untried).collect();
        entries.sort_by_key(|entry| entry.position);
        entries
    }

    /// The entries without some of the [outermost](Top::outermost) blocks that do not match.
    pub fn tried(&self) -> &[TopEntry] {
        &self.tried
    }

    /// The blocks that Salt tries on every minion with these top files.
    pub fn outermost(&self) -> &[Arc<Block>] {
        &self.plan.blocks
    }

    /// The other blocks that it tries on this one: those under the `subfilter` of a target that matches.
    pub fn nested(&self) -> impl Iterator<Item = &Arc<Block>> {
        let is_nested = |entry: &&TopEntry| !Arc::ptr_eq(&entry.block, &self.plan.blocks[entry.position]);
        self.tried.iter().filter(is_nested).map(|entry| &entry.block)
    }

    /// The same wherever the outermost blocks are.
    pub fn id(&self) -> u64 {
        struct Id(u64);
        self.derived(|| Id(FxBuildHasher.hash_one(Vec::from_iter(self.outermost().iter().map(|block| block.id))))).0
    }

    /// Works something out from the outermost blocks once, for all minions that share them. There is one per type.
    pub fn derived<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> &T {
        self.plan.derived.get_or_make(make)
    }

    /// Blocks that the merge of several top files threw away, with the reason.
    pub fn dropped(&self) -> &[(Arc<Block>, &'static str)] {
        &self.plan.dropped
    }

    /// Whether any block with `ignore_missing` names the SLS, be it one that matches or not.
    pub fn is_optional(&self, env: &SmolStr, sls: &str) -> bool {
        struct Optional(FxHashSet<(SmolStr, SmolStr)>);
        let optional = self.derived(|| {
            let lenient = self.outermost().iter().filter(|block| block.ignore_missing);
            let names = lenient.flat_map(|block| block.names().map(move |name| (&block.env, name)));
            Optional(names.filter_map(|(env, name)| Some((env.clone(), name.as_str()?.into()))).collect())
        });
        optional.0.contains(&(env.clone(), sls.into()))
    }

    /// Whether every target would give the same verdict on another subject.
    pub fn holds_for(&self, other: &Subject) -> bool {
        let mut untried = self.plan.worth_trying(other).into_iter().filter(|position| !self.was_tried(*position));
        self.tried.iter().all(|entry| entry.block.target.matches(other) == entry.verdict)
            && untried.all(|position| self.plan.blocks[position].target.matches(other) == Verdict::No)
    }

    /// The block that lists one of the names in [`Top::matches`].
    pub fn block_of(&self, name: &Value) -> Option<&Arc<Block>> {
        let lists = |block: &Block| block.names().any(|listed| listed.site == name.site && listed == name);
        self.tried.iter().filter(|entry| entry.is_match()).map(|entry| &entry.block).find(|block| lists(block))
    }

    fn was_tried(&self, position: usize) -> bool {
        self.tried.binary_search_by_key(&position, |entry| entry.position).is_ok()
    }

    /// Has `visit` try each block that might match the minion, and take its names if it does.
    fn matching(
        plan: Arc<Plan>,
        renderer: &mut Renderer,
        mut visit: impl FnMut(&mut Self, &mut Renderer, &Arc<Block>, usize),
    ) -> Self {
        let mut top = Self { plan: plan.clone(), tried: vec![], matches: vec![] };
        for position in plan.worth_trying(&renderer.subject()) {
            visit(&mut top, renderer, &plan.blocks[position], position);
        }
        top
    }

    fn names_in(&mut self, env: &str) -> &mut Vec<Value> {
        budget::spend(self.matches.len() * budget::ITEM);
        let index = self.matches.iter().position(|(known, _)| known == env).unwrap_or_else(|| {
            self.matches.push((env.into(), vec![]));
            self.matches.len() - 1
        });
        &mut self.matches[index].1
    }

    /// Tries a block on the minion. A target that rests on an unknown is taken not to match.
    fn try_block(&mut self, renderer: &mut Renderer, block: &Arc<Block>, position: usize) -> bool {
        budget::blame(block.expression.site);
        let (verdict, outcome) = (block.target.matches(&renderer.subject()), &mut renderer.outcome);
        if let Some(problem) = &block.fatal {
            outcome.refuse(Box::new(Problem::clone(problem)));
        }
        if let Verdict::Unknown(unknown) = verdict {
            outcome.gaps.push(Gap { place: block.expression.site, unknown, kind: GapKind::Guess });
        }
        let entry = TopEntry { block: block.clone(), verdict, position };
        let is_match = entry.is_match();
        self.tried.push(entry);
        is_match
    }
}

impl Renderer<'_> {
    fn subject(&self) -> Subject<'_> {
        Subject { id: &self.minion.id, grains: &self.grains, pillar: &self.pillar, assumed: self.minion.assumed }
    }
}

impl TopEntry {
    pub fn is_match(&self) -> bool {
        matches!(self.verdict, Verdict::Yes)
    }
}
