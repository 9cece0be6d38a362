//! The state top, merged across environments by `top_file_merging_strategy`.

use std::sync::Arc;

use smol_str::SmolStr;

use super::file::{self, Reader, Section};
use super::plan::{Merged, Plan};
use super::{Block, Item, Top};
use crate::salt::{Found, Options, Render, Renderer, Side};
use crate::source::{Place, Problem, Severity, budget};
use crate::value::Value;

/// Each environment's top file and the files that it includes.
type Tops = Vec<(SmolStr, Vec<Arc<Render>>)>;

pub fn state_top(renderer: &mut Renderer) -> Top {
    let top = budget::step(Place::NONE, || matched(renderer));
    renderer.outcome.unless_stopped(top).unwrap_or_default()
}

fn matched(renderer: &mut Renderer) -> Top {
    let failed_before = renderer.outcome.failed;
    let tops = render_tops(renderer);
    if tops.iter().flat_map(|(_, renders)| renders).any(|render| render.failed) {
        // Salt only logs this, and carries on with no top at all.
        renderer.outcome.failed = failed_before;
        return Top::default();
    }
    let renders = tops.iter().flat_map(|(_, renders)| renders);
    let plan = Plan::shared(renderer, renders, None, |renderer| merge(renderer, &tops));
    let known = environments(&renderer.engine.options);
    Top::matching(plan, renderer, |top, renderer, block, position| collect(top, renderer, block, position, &known))
}

fn merge(renderer: &Renderer, tops: &Tops) -> Plan {
    let mut merge = Merge { renderer, plan: Plan::default(), merged: Merged::default() };
    merge.all(tops);
    let (Merge { mut plan, merged, .. }, saltenv) = (merge, renderer.engine.options.saltenv());
    for block in merged.blocks.into_values().flatten() {
        if saltenv.as_ref().is_some_and(|only| *only != block.env) {
            block.fatal.iter().for_each(|problem| plan.outcome.refuse(Box::new(problem.clone())));
            plan.dropped.push((block, "`saltenv` names another environment"));
        } else {
            plan.blocks.push(block);
        }
    }
    plan
}

/// The environments whose top files are read, and that states may name.
pub fn environments(options: &Options) -> Vec<SmolStr> {
    let order = options.names(Side::Minion, "env_order");
    if order.is_empty() {
        return options.file_roots.names().map(SmolStr::from).collect();
    }
    let served = order.iter().filter(|env| options.file_roots.environments.contains_key(*env));
    served.map(SmolStr::from).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

fn render_tops(renderer: &mut Renderer) -> Tops {
    let engine = renderer.engine;
    let (options, roots) = (&engine.options, &engine.options.file_roots);
    let only = options.saltenv().or_else(|| options.text(Side::Minion, "state_top_saltenv"));
    let mut tops = Tops::new();
    for env in only.map_or_else(|| environments(options), |env| vec![env.into()]) {
        let found = engine.find_file(roots, &env, &options.top_file(Side::Minion));
        let mut renders: Vec<_> = found.map(|found| file::render(renderer, roots, &env, found)).into_iter().collect();
        let includes = renders.first().map(|top| file::read(renderer, top).includes.clone()).unwrap_or_default();
        for sls in includes.iter().flat_map(|pattern| engine.expand_sls(roots, &env, &pattern.to_text())) {
            let is_new = |found: &Found| renders.iter().skip(1).all(|render| render.file != found.file);
            if let Some(found) = engine.find_sls(roots, &env, &sls).filter(is_new) {
                renders.push(file::render(renderer, roots, &env, found));
            }
        }
        tops.push((env, renders));
    }
    tops
}

fn collect(top: &mut Top, renderer: &mut Renderer, block: &Arc<Block>, position: usize, known: &[SmolStr]) {
    if !top.try_block(renderer, block, position) {
        return;
    }
    top.names_in(&block.env);
    for item in &block.items {
        match item {
            Item::Name(name) => top.names_in(&block.env).push(name.clone()),
            Item::InEnvironment(env, name) if env == "base" || known.contains(env) => {
                top.names_in(env).push(name.clone())
            }
            Item::InEnvironment(..) => {}
            Item::Nested(blocks) => blocks.iter().for_each(|nested| collect(top, renderer, nested, position, known)),
        }
    }
}

struct Merge<'r, 'a> {
    renderer: &'r Renderer<'a>,
    plan: Plan,
    merged: Merged,
}

impl Merge<'_, '_> {
    fn all(&mut self, tops: &Tops) {
        let options = &self.renderer.engine.options;
        let strategy = options.text(Side::Minion, "top_file_merging_strategy").unwrap_or_default();
        let default_top = options.text(Side::Minion, "default_top").unwrap_or_else(|| "base".into());
        let is_merge = !matches!(strategy.as_str(), "same" | "merge_all");
        let mut ordered: Vec<_> = tops.iter().collect();
        ordered.sort_by_key(|(env, _)| is_merge && env != "base");
        for (env, renders) in ordered {
            let is_blank = renders.iter().all(|render| file::read(self.renderer, render).is_empty);
            let fallback = tops.iter().find(|(env, _)| *env == default_top).filter(|_| strategy == "same" && is_blank);
            for render in fallback.map_or(renders, |(_, renders)| renders) {
                let file = file::read(self.renderer, render);
                file.fatal.iter().for_each(|problem| self.refuse(problem));
                for section in &file.sections {
                    let speaks_for_all = strategy == "merge_all" || is_merge && env == "base";
                    if section.env != *env && !speaks_for_all {
                        self.drop_section(section, "a top file of this environment speaks only for its own");
                    } else if is_merge && !speaks_for_all && self.merged.blocks.contains_key(env) {
                        self.drop_section(section, "an earlier top file already has a section for this environment");
                    } else {
                        self.add(section, strategy == "merge_all");
                    }
                }
            }
        }
    }

    fn refuse(&mut self, problem: &Problem) {
        self.plan.outcome.failed |= problem.severity == Severity::Error;
        self.plan.outcome.report(Box::new(problem.clone()));
    }

    fn drop_section(&mut self, section: &Section, reason: &'static str) {
        self.plan.dropped.extend(section.blocks.iter().map(|block| (block.clone(), reason)));
    }

    fn add(&mut self, section: &Section, concatenate: bool) {
        section.fatal.iter().for_each(|problem| self.refuse(problem));
        self.merged.add(section, |earlier, later| {
            if concatenate {
                let list = concatenated(&earlier.list, &later.list);
                return Reader::new(self.renderer).block(&section.env, &earlier.expression, &list).into();
            }
            self.plan.dropped.push((earlier.clone(), "a later top file has the same target"));
            later.clone()
        });
    }
}

/// The last setting of either list, then the names of both.
fn concatenated(first: &Value, second: &Value) -> Value {
    let [first, second] =
        [first, second].map(|list| list.as_sequence().map(|items| items.inspect().to_vec()).unwrap_or_default());
    let setting = first.iter().chain(&second).rfind(|item| item.as_map().is_some());
    let names =
        first.iter().chain(second.iter().filter(|name| !first.contains(name))).filter(|item| item.as_str().is_some());
    Value::list(setting.into_iter().chain(names))
}
