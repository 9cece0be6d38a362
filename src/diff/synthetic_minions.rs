//! Compares minions that are made up for the targets of the top files, where no inventory says
//! which minions there are.

use std::sync::Arc;

use smol_str::{SmolStr, format_smolstr};

use super::edits::Edits;
use super::side::DiffSide;
use super::{AFTER, Difference, When, compare};
use crate::base::Result;
use crate::check::{self, TargetCoverage};
use crate::salt::top::Block;
use crate::salt::{Engine, Side};
use crate::value::Value;
use crate::workspace::{CompileRequest, Stage, Workspace};

/// The made-up minions that an edit changes, breaks or mends.
pub fn differences(sides: [&Workspace; 2], edits: &Edits) -> Result<Vec<(SmolStr, Difference)>> {
    if sides[1].site.has_inventory() {
        return Ok(vec![]);
    }
    let blocks = unmatched_targets(sides)?;
    let Some(nodegroups) = supposed_nodegroups(sides[AFTER], &blocks) else {
        return compare_made_up(sides, edits, blocks);
    };
    let supposing = sides.map(|side| {
        let options = Arc::new(side.engine.options.with("nodegroups", &nodegroups));
        side.with_engine(Engine::new(side.engine.sources.clone(), options, side.site.host()))
    });
    let sides = supposing.each_ref();
    let found = compare_made_up(sides, edits, unmatched_targets(sides)?)?;
    edits.coverage.add_used(sides.iter().flat_map(|side| side.engine.sources.files_read()));
    Ok(found)
}

/// The targets of either side's top files that no known minion matches.
fn unmatched_targets(sides: [&Workspace; 2]) -> Result<Vec<Arc<Block>>> {
    let ids = sides[1].site.minion_ids()?;
    let mut unmatched = vec![];
    for side in sides {
        let mut targets = TargetCoverage::default();
        for id in &ids {
            let compiled = side.compile_id(id, &CompileRequest::until(Stage::Highstate))?;
            targets.absorb(targets.delta(&compiled));
        }
        unmatched.extend(targets.unmatched().map(|tried| tried.block.clone()));
    }
    Ok(unmatched)
}

/// A clone seldom has the configuration that defines its nodegroups. If it defines none, each is
/// given one member, which has its name.
fn supposed_nodegroups(workspace: &Workspace, blocks: &[Arc<Block>]) -> Option<Value> {
    if workspace.engine.options.get(Side::Master, "nodegroups").is_some() {
        return None;
    }
    let names = blocks.iter().filter_map(|block| block.target.undefined_nodegroup());
    Some(Value::map(names.map(|name| (name, format!("L@{name}"))))).filter(Value::is_true)
}

fn compare_made_up(
    sides: [&Workspace; 2],
    edits: &Edits,
    blocks: Vec<Arc<Block>>,
) -> Result<Vec<(SmolStr, Difference)>> {
    let mut found = vec![];
    for (minion, _) in check::synthetic_minions_for(blocks.into_iter()) {
        let [before, after] =
            [sides[0].compile_synthetic(&minion)?, sides[1].compile_synthetic(&minion)?];
        let mut difference = compare::compare(
            [DiffSide::new(sides[0], &before), DiffSide::new(sides[1], &after)],
            Some(edits),
        );
        // What fails on both sides may only lack the data that a real minion has. So may what
        // fails in a stage that the side before never got to.
        let old = difference.failures.iter().find(|failure| failure.when == When::Before);
        let reached = old.map_or(Stage::Files, |failure| failure.stage);
        difference
            .failures
            .retain(|failure| failure.when != When::Both && failure.stage <= reached);
        if !difference.changes.is_empty() || !difference.failures.is_empty() {
            let asked = [&minion.grains, &minion.pillar].into_iter().filter(|data| data.is_true());
            let asked: String =
                asked.map(|data| format!(" with {}", sides[1].mask.value(data).repr())).collect();
            found.push((format_smolstr!("{} (made up{asked})", minion.id), difference));
        }
    }
    Ok(found)
}
