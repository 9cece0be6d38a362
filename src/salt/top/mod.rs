//! Top files: which SLS files a minion gets. Pillar and states read and merge theirs by different rules.

mod file;
mod pillar;
mod state;

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::target::{Subject, Verdict};
use super::{Gap, GapKind, Renderer};
use crate::source::{Problem, budget};
use crate::value::Value;
use file::Section;
pub use file::{Block, Item};
pub use pillar::{PillarTops, pillar_top};
pub use state::{environments, state_top};

/// The merged top files, as they apply to one minion.
#[derive(Clone, Default)]
pub struct Top {
    /// Every block that Salt tries, in order.
    pub entries: Vec<TopEntry>,
    /// Blocks that the merge of several top files threw away, with the reason.
    pub dropped: Vec<(Arc<Block>, &'static str)>,
    matches: Vec<(SmolStr, Vec<Value>)>,
}

#[derive(Clone)]
pub struct TopEntry {
    pub block: Arc<Block>,
    pub verdict: Verdict,
}

/// The blocks of several top files, by environment.
#[derive(Default)]
struct Merged {
    blocks: IndexMap<SmolStr, Vec<Arc<Block>>>,
    /// Where each target of the earlier sections stands among its environment's blocks.
    positions: FxHashMap<SmolStr, FxHashMap<Value, usize>>,
}

impl Merged {
    /// A target that is already there keeps its position, and `replace` says what stands there from now on.
    fn add(&mut self, section: &Section, mut replace: impl FnMut(&Arc<Block>, &Arc<Block>) -> Arc<Block>) {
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

impl Top {
    /// Stands in for the top files, as `state.sls` does.
    pub fn of(env: &str, names: Vec<Value>) -> Self {
        Self { matches: vec![(env.into(), names)], ..Self::default() }
    }

    /// The SLS names and globs that the minion gets, by environment, in order. Each knows its line.
    pub fn matches(&self) -> &[(SmolStr, Vec<Value>)] {
        &self.matches
    }

    /// The block that lists one of the names in [`Top::matches`].
    pub fn block_of(&self, name: &Value) -> Option<&Arc<Block>> {
        let lists = |block: &Block| block.names().any(|listed| listed.site == name.site && listed == name);
        self.entries.iter().filter(|entry| entry.is_match()).map(|entry| &entry.block).find(|block| lists(block))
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
    fn try_block(&mut self, renderer: &mut Renderer, block: &Arc<Block>) -> bool {
        budget::blame(block.expression.site);
        let Renderer { minion, grains, pillar, outcome, .. } = renderer;
        let verdict = block.target.matches(&Subject { id: &minion.id, grains, pillar, assumed: minion.assumed });
        if let Some(problem) = &block.fatal {
            outcome.refuse(Box::new(Problem::clone(problem)));
        }
        if let Verdict::Unknown(unknown) = verdict {
            outcome.gaps.push(Gap { place: block.expression.site, unknown, kind: GapKind::Guess });
        }
        let entry = TopEntry { block: block.clone(), verdict };
        let is_match = entry.is_match();
        self.entries.push(entry);
        is_match
    }
}

impl TopEntry {
    pub fn is_match(&self) -> bool {
        matches!(self.verdict, Verdict::Yes)
    }
}
